//! Splits text into records.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use csv::StringRecord;

use crate::data::table::{Batch, has_point, plain_number};
use crate::error::{Failure, Result};

/// Records enough to tell the layout from.
pub(super) const SAMPLE: usize = 200;

pub(in crate::data) struct Record {
    pub line: usize,
    pub cells: StringRecord,
}

impl Record {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    /// Cells up to the last that is not empty.
    pub fn used(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty())
    }

    /// Such as `|---|---|`, under a header.
    fn is_rule(&self) -> bool {
        self.filled().all(|cell| cell.len() > 2 && cell.bytes().all(|byte| b"-=+:".contains(&byte)))
    }
}

/// Text that comes in pieces, and always ends its last line.
struct Pieces<N> {
    next: N,
    piece: std::io::Cursor<String>,
    tabs_are_spaces: bool,
    failure: Option<Failure>,
}

impl<N: FnMut() -> Result<Option<String>>> Read for Pieces<N> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            if let count @ 1.. = self.piece.read(buffer)? {
                return Ok(count);
            }
            let next = (self.next)().map_err(|failure| self.failure = Some(failure));
            let Ok(Some(mut piece)) = next else { return Ok(0) };
            piece.extend((!piece.is_empty() && !piece.ends_with('\n')).then_some('\n'));
            self.piece =
                std::io::Cursor::new(if self.tabs_are_spaces { piece.replace('\t', " ") } else { piece });
        }
    }
}

/// The records that are not blank.
pub(in crate::data) struct Records<N> {
    reader: csv::Reader<Pieces<N>>,
    buffer: StringRecord,
    merges: bool,
    has_rules: bool,
}

impl<N: FnMut() -> Result<Option<String>>> Records<N> {
    /// Where it `merges`, a run of delimiters is one.
    pub(super) fn new(next: N, delimiter: u8, merges: bool) -> Self {
        let pieces =
            Pieces { next, piece: Default::default(), tabs_are_spaces: delimiter == b' ', failure: None };
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter).buffer_capacity(1 << 16);
        Self {
            reader: builder.from_reader(pieces),
            buffer: StringRecord::new(),
            merges,
            has_rules: b" |".contains(&delimiter),
        }
    }
}

impl<N: FnMut() -> Result<Option<String>>> Iterator for Records<N> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Result<Record>> {
        loop {
            let start = self.reader.position().line() as usize;
            // Reading text with flexible widths has no errors of its own.
            let is_read = self.reader.read_record(&mut self.buffer).unwrap_or(false);
            if let Some(failure) = self.reader.get_mut().failure.take() {
                return Some(Err(failure));
            }
            is_read.then_some(())?;
            // The reader started before any blank lines, so the record's own are counted back from its end.
            let last = self.reader.position().line() as usize - 1;
            let line = if last > start {
                start.max(last - self.buffer.as_slice().matches('\n').count())
            } else {
                start
            };
            let cells = match self.merges {
                true => self.buffer.iter().filter(|cell| !cell.trim().is_empty()).collect(),
                false => {
                    let fresh =
                        StringRecord::with_capacity(self.buffer.as_slice().len() + 64, self.buffer.len() + 1);
                    std::mem::replace(&mut self.buffer, fresh)
                }
            };
            let record = Record { line, cells };
            if record.used() > 0 && !(self.has_rules && record.is_rule()) {
                return Some(Ok(record));
            }
        }
    }
}

pub(in crate::data) struct Rows(Vec<Record>);

impl Rows {
    /// Enough of some records to be worth handing to another thread.
    pub fn gather(records: &mut impl Iterator<Item = Result<Record>>) -> Result<Option<Self>> {
        const BYTES: usize = 1 << 19;
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while let Some(record) = (bytes < BYTES).then(|| records.next()).flatten().transpose()? {
            bytes += record.cells.as_slice().len() + size_of::<usize>() * record.cells.len();
            rows.push(record);
        }
        Ok((!rows.is_empty()).then_some(Self(rows)))
    }
}

impl Batch for Rows {
    fn rows(&self) -> usize {
        self.0.len()
    }

    fn numbers(&self, rows: Range<usize>, columns: &[usize], numbers: &mut [f64]) {
        for (record, numbers) in self.0[rows].iter().zip(numbers.chunks_mut(columns.len().max(1))) {
            let cells = record.cells.as_byte_record();
            for (number, &column) in numbers.iter_mut().zip(columns) {
                *number = plain_number(cells.get(column).unwrap_or_default());
            }
        }
    }

    fn cell(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.0[row].cell(column).into()
    }

    fn number(&self, row: usize) -> usize {
        self.0[row].line
    }

    fn has_point(&self, row: usize, columns: &[usize]) -> bool {
        let record = &self.0[row];
        record.cells.as_slice().contains('.') && columns.iter().any(|&column| has_point(record.cell(column)))
    }
}
