//! From bytes in any usual encoding to text, a few whole lines at a time.

use std::io::Read;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::meter::Meter;
use crate::error::{Error, Result, input_error, refuse};

const CHUNK: u64 = 1 << 17;
/// The layout is told from this many lines, or from fewer that are this long.
const HEAD_LINES: usize = 400;
const HEAD_BYTES: usize = 1 << 22;
const LEAST_HEAD_LINES: usize = 16;

pub(super) struct Text<'a> {
    reader: &'a mut dyn Read,
    pub meter: &'a Meter<'a>,
    /// None while it may be UTF-8 or Windows-1252.
    encoding: Option<&'static Encoding>,
    /// For UTF-16, whose lines cannot be found before it is decoded.
    decoder: Option<Decoder>,
    /// The start of a line.
    pending: Vec<u8>,
    head: String,
    lines: usize,
    /// What the next lines may start with, and is no part of them.
    leftover: char,
    has_ended: bool,
}

fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

impl<'a> Text<'a> {
    /// `reader` gives the `start` too.
    pub fn new(start: &[u8], reader: &'a mut dyn Read, meter: &'a Meter) -> Self {
        // Released runs depend on this choice, so it is not left to a detector's guess.
        let encoding = Encoding::for_bom(start).map(|(marked, _)| marked).or(match start {
            [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
            [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
            _ => None,
        });
        let decoder = encoding.filter(|&own| own != UTF_8).map(Encoding::new_decoder_without_bom_handling);
        let (pending, head, lines, has_ended) = Default::default();
        Self { reader, meter, encoding, decoder, pending, head, lines, leftover: '\u{feff}', has_ended }
    }

    /// The first lines, which are still to come from [`Self::next_lines`].
    pub fn head(&mut self) -> Result<&str> {
        let (mut head, mut lines) = (String::new(), 0);
        while lines < if head.len() < HEAD_BYTES { HEAD_LINES } else { LEAST_HEAD_LINES } {
            let Some(more) = self.next_lines()? else { break };
            let counts = |line: &&str| !line.trim().is_empty() && !line.starts_with(['#', '%']);
            lines += more.lines().filter(counts).take(HEAD_LINES).count();
            if head.is_empty() { head = more } else { head += &more }
        }
        self.head = head;
        Ok(&self.head)
    }

    /// Some lines, each of which ends in `\n` unless it is the file's last.
    pub fn next_lines(&mut self) -> Result<Option<String>> {
        if !self.head.is_empty() {
            return Ok(Some(std::mem::take(&mut self.head)));
        }
        let (mut complete, most) = (0, self.meter.limits.line);
        // What may yet be refused for its expansion takes less memory as bytes than as rows.
        while !self.has_ended && (complete == 0 || self.meter.is_suspect()) {
            let before = self.pending.len();
            self.fill()?;
            // No chunk is longer than the limit, so only a line that reaches across chunks can be.
            let fresh = &self.pending[before..];
            if (before + memchr::memchr2(b'\n', b'\r', fresh).unwrap_or(fresh.len()) - complete) as u64 > most
            {
                refuse!(
                    "{}: line {} is longer than {most} bytes; check the file, or raise --max-line",
                    self.meter.file,
                    self.lines + count_lines(&self.pending[..complete]) + 1
                );
            }
            complete = memchr::memrchr2(b'\n', b'\r', fresh).map_or(complete, |at| before + at + 1);
        }
        let rest = if self.has_ended { Vec::new() } else { self.pending.split_off(complete) };
        let bytes = std::mem::replace(&mut self.pending, rest);
        (!bytes.is_empty()).then(|| self.decode(bytes)).transpose()
    }

    fn fill(&mut self) -> Result<()> {
        let (mut wide, most) = (Vec::new(), CHUNK.min(self.meter.limits.line.max(1)));
        let target = if self.decoder.is_some() { &mut wide } else { &mut self.pending };
        let count = (target.try_reserve(most as usize).map_err(std::io::Error::other))
            .and_then(|()| self.reader.take(most).read_to_end(target));
        self.has_ended = count.map_err(|cause| self.meter.fault(cause))? == 0;
        if let Some(decoder) = &mut self.decoder {
            let mut text = String::with_capacity(2 * wide.len() + 16);
            let (result, _) = decoder.decode_to_string_without_replacement(&wide, &mut text, self.has_ended);
            if result != DecoderResult::InputEmpty {
                return Err(self.invalid());
            }
            self.pending.extend_from_slice(text.as_bytes());
        }
        Ok(())
    }

    fn invalid(&self) -> Error {
        let encoding = self.encoding.unwrap_or(UTF_8).name();
        input_error!("{}: the text is not valid {encoding}; save it again as UTF-8", self.meter.file)
    }

    fn decode(&mut self, bytes: Vec<u8>) -> Result<String> {
        let legacy = |bytes: &[u8]| WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned();
        let mut text = match String::from_utf8(bytes) {
            Ok(text) if self.encoding == Some(WINDOWS_1252) => legacy(text.as_bytes()),
            Ok(text) => text,
            Err(error) if *self.encoding.get_or_insert(WINDOWS_1252) == WINDOWS_1252 => {
                legacy(error.as_bytes())
            }
            Err(_) => return Err(self.invalid()),
        };
        if memchr::memchr(0, text.as_bytes()).is_some() {
            refuse!("{}: this is not a text file; save it as text in UTF-8", self.meter.file);
        }
        if text.starts_with(self.leftover) {
            text.remove(0);
        }
        self.leftover = if text.ends_with('\r') { '\n' } else { '\0' };
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        self.lines += count_lines(text.as_bytes());
        Ok(text)
    }
}

/// The line and column of a byte offset, both from 1.
pub(crate) fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, last_line.chars().count() + 1)
}
