//! A pipe that a live sweep reads. Its first rows can be read again, and a reader is told when no more has arrived.

use std::io::{Error, ErrorKind, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use super::compression::compression;

/// A pipe that is silent for this long has paused.
const PAUSE: Duration = Duration::from_millis(5);
const CHUNK: usize = 1 << 16;

/// Whether to stop waiting for input.
pub(crate) type IsStopped = Arc<dyn Fn() -> bool + Send + Sync>;

pub(super) struct Pipe {
    chunks: Receiver<std::io::Result<Vec<u8>>>,
    is_stopped: IsStopped,
    /// The bytes that have arrived, of which the first `at` have been read. While `is_recording`, none are dropped.
    kept: Vec<u8>,
    at: usize,
    is_recording: bool,
    /// The lines so far, and how many must have come before a pause is reported.
    lines: usize,
    least_lines: usize,
    /// Only the readers of plain text can go on after a pause.
    is_text: Option<bool>,
}

impl Pipe {
    /// A thread does the reading, since a read that waits cannot be called off.
    pub fn new(mut source: impl Read + Send + 'static, is_stopped: IsStopped) -> Self {
        let (sender, chunks) = sync_channel(4);
        std::thread::spawn(move || {
            let mut buffer = vec![0; CHUNK];
            loop {
                match source.read(&mut buffer) {
                    Ok(0) => break,
                    Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                    Ok(count) if sender.send(Ok(buffer[..count].to_vec())).is_ok() => {}
                    ended => break drop(sender.send(ended.map(|_| Vec::new()))),
                }
            }
        });
        Self {
            chunks,
            is_stopped,
            kept: Vec::new(),
            at: 0,
            is_recording: true,
            lines: 0,
            least_lines: 0,
            is_text: None,
        }
    }

    /// Goes back to the start, to read `rows` rows; or with `None`, all of them for the last time.
    pub fn rewind(&mut self, rows: Option<usize>) {
        (self.at, self.is_recording, self.least_lines) = (0, rows.is_some(), rows.unwrap_or(0));
    }
}

impl Read for Pipe {
    /// Fails with `WouldBlock` at a pause.
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        while self.at == self.kept.len() {
            match self.chunks.recv_timeout(PAUSE) {
                Ok(chunk) => {
                    let chunk = chunk?;
                    // A writer may send its first few bytes alone, so any chunk may be the first to look binary.
                    *self.is_text.get_or_insert_with(|| compression(&chunk).is_none()) &= !chunk.contains(&0);
                    self.lines += memchr::memchr_iter(b'\n', &chunk).count();
                    if self.is_recording {
                        self.kept.extend(chunk)
                    } else {
                        (self.kept, self.at) = (chunk, 0)
                    }
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(_) if (self.is_stopped)() => return Err(Error::other("the reading was stopped")),
                Err(_) if self.is_text == Some(true) && self.lines > self.least_lines => {
                    return Err(ErrorKind::WouldBlock.into());
                }
                Err(_) => {}
            }
        }
        (&self.kept[self.at..]).read(buffer).inspect(|count| self.at += count)
    }
}

/// Appends up to `most` bytes. Returns whether it stopped at a pause.
pub(super) fn read_until_pause(reader: impl Read, most: u64, bytes: &mut Vec<u8>) -> std::io::Result<bool> {
    match reader.take(most).read_to_end(bytes) {
        Err(cause) if cause.kind() == ErrorKind::WouldBlock => Ok(true),
        ended => ended.map(|_| false),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn only_text_is_told_of_a_pause() {
        for (second, is_text) in [(b"b\nc\n", true), (b"\0\n\n\n", false)] {
            let (reader, mut writer) = std::io::pipe().unwrap();
            let (mut pipe, mut bytes) = (Pipe::new(reader, Arc::new(|| false)), [0; 4]);
            for chunk in [b"PAR1", second] {
                writer.write_all(chunk).and_then(|()| pipe.read_exact(&mut bytes)).unwrap();
            }
            pipe.is_stopped = Arc::new({
                let waits = std::sync::atomic::AtomicUsize::new(0);
                move || waits.fetch_add(1, std::sync::atomic::Ordering::Relaxed) > 2
            });
            assert_eq!(pipe.read(&mut bytes).unwrap_err().kind() == ErrorKind::WouldBlock, is_text);
        }
    }
}
