//! Splits text into records, at the delimiter that suits it.

use std::collections::BTreeMap;

/// Records enough to tell the layout from.
pub(super) const SAMPLE: usize = 200;

pub(in crate::data) struct Record {
    pub line: usize,
    pub(super) cells: csv::StringRecord,
}

impl Record {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    /// Cells up to the last that is not empty.
    pub fn used(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty())
    }
}

/// The records that are not blank. Reading text from memory with flexible widths cannot fail.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(delimiter);
    let numbered = reader.from_reader(text.as_bytes()).into_records().map_while(|cells| {
        let cells = cells.ok()?;
        let start = cells.position()?;
        // The reader's position is before the blank lines that it skips.
        let blank =
            text.as_bytes()[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        Some(Record { line: start.line() as usize + blank, cells })
    });
    numbered.filter(|record| record.used() > 0)
}

/// The commonest value, the larger on a tie, and how often it occurs.
pub(super) fn mode(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default()
}

/// The delimiter that gives most records one width, and the records. A comma loses ties, as it may mark decimals.
pub(in crate::data) fn split(text: &str) -> (u8, impl Iterator<Item = Record>) {
    let agreement = |&delimiter: &u8| match mode(records(text, delimiter).take(SAMPLE).map(|r| r.cells.len()))
    {
        (0 | 1, _) => 0,
        (_, count) if delimiter == b',' => 2 * count,
        (_, count) => 3 * count,
    };
    let delimiter = [b',', b';', b'\t'].into_iter().max_by_key(agreement).unwrap_or(b',');
    (delimiter, records(text, delimiter))
}
