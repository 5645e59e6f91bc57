//! A file's text, in pieces that each end with a record.

use super::dialect::Dialect;
use super::records::Record;
use crate::data::text::Text;
use crate::error::Result;

const PIECE_BYTES: usize = 1 << 18;

pub(super) struct Pieces<'a> {
    text: Text<'a>,
    dialect: Dialect,
    /// Whole lines, the first `taken` bytes of which have been handed on.
    lines: String,
    taken: usize,
    has_ended: bool,
    /// The number of the next line.
    pub line: usize,
}

impl<'a> Pieces<'a> {
    pub fn new(text: Text<'a>, dialect: Dialect) -> Self {
        Self { text, dialect, lines: String::new(), taken: 0, has_ended: false, line: 1 }
    }

    /// The next lines, to the end of the one that has so many bytes before it, and whether they are the last.
    fn peek(&mut self, bytes: usize) -> Result<(&str, bool)> {
        while !self.has_ended && self.lines.len() - self.taken <= bytes {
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

    fn pass(&mut self, bytes: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.lines.as_bytes()[self.taken..][..bytes]).count();
        self.taken += bytes;
    }

    /// What `take` makes of the next piece, unless that has quotes or `take` declines it.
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
            // A last line is a record of its own, unless a quote is still open.
            let mut records = Vec::from_iter(dialect.split(&[piece, "x"].concat(), line));
            let cut = records.pop().filter(|last| last.cells.as_slice() != "x");
            let whole = match cut {
                None => piece.len(),
                Some(_) if is_last => {
                    records = dialect.split(piece, line).collect();
                    piece.len()
                }
                Some(cut) => piece.split_inclusive('\n').take(cut.line - line).map(str::len).sum(),
            };
            if whole > 0 {
                self.pass(whole);
                return Ok(Some(records));
            }
            bytes = 2 * piece.len();
        }
    }
}
