//! Splits text into records.

use std::borrow::Cow;
use std::io::Cursor;
use std::ops::Range;

use csv::StringRecord;

use crate::data::table::{Batch, has_point, plain_number};
use crate::error::Result;

/// Number of records sampled to detect the layout.
pub(super) const SAMPLE: usize = 200;

pub(in crate::data) struct Record {
    pub line: usize,
    pub cells: StringRecord,
    /// The number of blank lines just above the record.
    pub blank_above: usize,
}

impl Record {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    /// Number of cells up to and including the last non-empty one.
    pub fn used(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty())
    }

    /// True for a horizontal rule, such as `|---|---|` under a header.
    fn is_rule(&self) -> bool {
        self.filled().all(|cell| cell.len() > 2 && cell.bytes().all(|byte| b"-=+:".contains(&byte)))
    }
}

/// The records of `text`, which starts on line `first_line`, including those whose cells are all empty. With `merges`, consecutive delimiters count as one.
pub(super) fn records(
    text: &str,
    first_line: usize,
    delimiter: u8,
    merges: bool,
) -> impl Iterator<Item = Record> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(delimiter);
    let bytes: Cow<[u8]> =
        if delimiter == b' ' { text.replace('\t', " ").into_bytes().into() } else { text.as_bytes().into() };
    // Reading text from memory with flexible widths cannot fail.
    let numbered = reader.from_reader(Cursor::new(bytes)).into_records().map_while(move |cells| {
        let cells = cells.ok()?;
        let start = cells.position()?;
        // The reader's position is before the blank lines that it skips.
        let blank =
            text.as_bytes()[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        let line = first_line + start.line() as usize - 1 + blank;
        Some(Record {
            line,
            blank_above: blank,
            cells: if merges { cells.iter().filter(|cell| !cell.trim().is_empty()).collect() } else { cells },
        })
    });
    numbered.filter(move |record| !(b" |".contains(&delimiter) && record.used() > 0 && record.is_rule()))
}

pub(in crate::data) struct Rows(pub Vec<Record>);

impl Rows {
    /// Collects enough records to be worth sending to another thread.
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
