//! From bytes in any usual encoding to text, a few whole lines at a time.

use std::io::{Cursor, Read};

use chardetng::EncodingDetector;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::meter::Meter;
use super::options::TextEncoding;
use super::pipe::read_until_pause;
use crate::error::{Error, Result, input_error, refuse};

const CHUNK: u64 = 1 << 17;
/// The encoding is detected from this many bytes.
const SAMPLE_BYTES: u64 = 1 << 20;
/// Layout detection reads `HEAD_LINES` lines, or as few as `LEAST_HEAD_LINES` once it has `HEAD_BYTES` bytes.
const HEAD_LINES: usize = 400;
const HEAD_BYTES: usize = 1 << 22;
const LEAST_HEAD_LINES: usize = 16;

pub(super) struct Text<'a> {
    /// The input, transcoded to UTF-8.
    reader: Box<dyn Read + 'a>,
    pub meter: &'a Meter<'a>,
    encoding: &'static Encoding,
    /// Bytes that have been read but not yet returned: the start of an incomplete line.
    pending: Vec<u8>,
    head: String,
    lines: usize,
    /// True if the previous lines ended in `\r`, so that a `\n` next would be part of the same line ending.
    ends_in_return: bool,
    has_ended: bool,
    /// True if a pipe had nothing more at the latest read. A reader then makes do without looking ahead.
    pub is_paused: bool,
}

fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

fn detect(sample: &[u8]) -> &'static Encoding {
    match sample {
        _ if let Some((marked, _)) = Encoding::for_bom(sample) => marked,
        [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
        // A stray byte must not change the meaning of the UTF-8 before it.
        _ if sample
            .utf8_chunks()
            .next()
            .is_none_or(|run| run.invalid().is_empty() || !run.valid().is_ascii()) =>
        {
            UTF_8
        }
        _ => {
            let mut detector = EncodingDetector::new();
            detector.feed(sample, false);
            // A few accented letters fit many encodings. The top-level domain hint `fr` makes Windows-1252 the likeliest.
            detector.guess(Some(b"fr"), true)
        }
    }
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a mut dyn Read, meter: &'a Meter) -> Result<Self> {
        let mut sample = Vec::new();
        read_until_pause(&mut *bytes, SAMPLE_BYTES, &mut sample).map_err(|cause| meter.fault(cause))?;
        let encoding = meter.encoding.map_or_else(|| detect(&sample), |TextEncoding(given)| given);
        // UTF-8 passes through as it is, and is checked line by line.
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding).filter(|&own| own != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(Cursor::new(sample).chain(bytes));
        let (pending, head, lines, has_ended, ends_in_return) = Default::default();
        Ok(Self {
            reader: Box::new(reader),
            meter,
            encoding,
            pending,
            head,
            lines,
            ends_in_return,
            has_ended,
            is_paused: false,
        })
    }

    /// Peeks at the first lines. [`Self::next_lines`] will still return them.
    pub fn head(&mut self) -> Result<&str> {
        let (mut head, mut lines) = (String::new(), 0);
        while lines
            < if self.is_paused {
                1
            } else if head.len() < HEAD_BYTES {
                HEAD_LINES
            } else {
                LEAST_HEAD_LINES
            }
        {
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
        // While the file may be refused for its expansion ratio, keep it as bytes, which take less memory than parsed rows.
        while !self.has_ended && (complete == 0 || self.meter.is_suspect()) {
            let before = self.pending.len();
            self.fill()?;
            // No chunk is longer than the line limit, so only a line that spans chunks can exceed it.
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
        let most = CHUNK.min(self.meter.limits.line.max(1));
        let before = self.pending.len();
        let read = (self.pending.try_reserve(most as usize).map_err(std::io::Error::other))
            .and_then(|()| read_until_pause(&mut self.reader, most, &mut self.pending));
        self.is_paused = read.map_err(|cause| self.meter.fault(cause))?;
        self.has_ended = !self.is_paused && self.pending.len() == before;
        Ok(())
    }

    /// The error for bytes that do not fit the encoding, after some `valid` ones.
    fn invalid(&self, valid: &[u8]) -> Error {
        let (file, line, encoding) =
            (&self.meter.file, self.lines + count_lines(valid) + 1, self.encoding.name());
        input_error!(
            "{file}, line {line}: the text is not valid {encoding}; name its encoding with --encoding, or save it as UTF-8"
        )
    }

    /// Validates the encoding of whole lines, and normalises their endings to `\n`.
    fn decode(&mut self, bytes: Vec<u8>) -> Result<String> {
        let mut text = String::from_utf8(bytes)
            .map_err(|error| self.invalid(&error.as_bytes()[..error.utf8_error().valid_up_to()]))?;
        if self.encoding != UTF_8
            && let Some(at) = text.find(char::REPLACEMENT_CHARACTER)
        {
            return Err(self.invalid(&text.as_bytes()[..at]));
        }
        if memchr::memchr(0, text.as_bytes()).is_some() {
            refuse!("{}: this is not a text file; save it as text in UTF-8", self.meter.file);
        }
        if self.ends_in_return && text.starts_with('\n') {
            text.remove(0);
        }
        self.ends_in_return = text.ends_with('\r');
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
