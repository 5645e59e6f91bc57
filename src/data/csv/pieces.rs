//! Splits a file's text into pieces that end at record boundaries.

use super::dialect::Dialect;
use super::records::Record;
use crate::data::text::Text;
use crate::error::Result;

const PIECE_BYTES: usize = 1 << 18;

pub(super) struct Pieces<'a> {
    text: Text<'a>,
    dialect: Dialect,
    /// Buffered whole lines. The first `taken` bytes have been consumed.
    lines: String,
    taken: usize,
    has_ended: bool,
    /// The number of the next line.
    pub line: usize,
    /// The lines that were passed over: those with several cells that are all empty, and those with no more than one.
    pub empty_rows: Vec<usize>,
    pub blank_lines: Vec<usize>,
}

impl<'a> Pieces<'a> {
    pub fn new(text: Text<'a>, dialect: Dialect) -> Self {
        Self {
            text,
            dialect,
            lines: String::new(),
            taken: 0,
            has_ended: false,
            line: 1,
            empty_rows: Vec::new(),
            blank_lines: Vec::new(),
        }
    }

    /// The next `bytes` bytes, extended to the end of a line, and whether they reach the end of the file.
    fn peek(&mut self, bytes: usize) -> Result<(&str, bool)> {
        while !self.has_ended && self.lines.len() - self.taken <= if self.is_paused() { 0 } else { bytes } {
            let more = self.text.next_lines()?;
            self.has_ended = more.is_none();
            self.lines.drain(..std::mem::take(&mut self.taken));
            self.lines += &more.unwrap_or_default();
        }
        if !self.lines.is_empty() && !self.lines.ends_with('\n') {
            self.lines.push('\n');
        }
        let rest = &self.lines[self.taken.min(self.lines.len())..];
        let end = rest.as_bytes().get(bytes..).and_then(|after| memchr::memchr(b'\n', after));
        let end = end.map_or(rest.len(), |at| bytes + at + 1);
        Ok((&rest[..end], self.has_ended && end == rest.len()))
    }

    pub fn is_paused(&self) -> bool {
        self.text.is_paused
    }

    fn pass(&mut self, bytes: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.lines.as_bytes()[self.taken..][..bytes]).count();
        self.taken += bytes;
    }

    /// Passes the next piece to `take`. Returns `None` and consumes nothing if the piece is not plain or `take` declines it.
    pub fn next_plain<T>(&mut self, take: impl FnOnce(&str, usize) -> Option<T>) -> Result<Option<T>> {
        let (line, is_simple) = (self.line, self.dialect.is_simple());
        let (piece, _) = self.peek(PIECE_BYTES)?;
        let is_plain = is_simple && !piece.is_empty() && memchr::memchr(b'"', piece.as_bytes()).is_none();
        let (bytes, taken) = (piece.len(), is_plain.then(|| take(piece, line)).flatten());
        Ok(taken.inspect(|_| self.pass(bytes)))
    }

    pub fn next_records(&mut self) -> Result<Option<Vec<Record>>> {
        let (line, dialect, mut bytes) = (self.line, self.dialect, PIECE_BYTES);
        loop {
            let (piece, is_last) = self.peek(bytes)?;
            if piece.is_empty() {
                return Ok(None);
            }
            // Append a sentinel line. It parses as a record of its own unless the piece ends inside a quoted cell.
            let mut records = Vec::from_iter(dialect.split_all(&[piece, "x"].concat(), line));
            let last = records.pop();
            let whole = match last.as_ref().filter(|last| last.cells.as_slice() != "x") {
                None => piece.len(),
                Some(_) if is_last => {
                    records = dialect.split_all(piece, line).collect();
                    piece.len()
                }
                Some(cut) => piece.split_inclusive('\n').take(cut.line - line).map(str::len).sum(),
            };
            if whole > 0 {
                self.pass(whole);
                for Record { line, blank_above, .. } in records.iter().chain(&last) {
                    self.blank_lines.extend(line - blank_above..*line);
                }
                for empty in records.extract_if(.., |record| record.used() == 0) {
                    if empty.cells.len() > 1 { &mut self.empty_rows } else { &mut self.blank_lines }
                        .push(empty.line);
                }
                return Ok(Some(records));
            }
            bytes = 2 * piece.len();
            // An open quote needs the rest of its cell, however long that takes.
            self.text.is_paused = false;
        }
    }
}
