//! Reads a CSV file and passes its rows to the encoder.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::dialect::Dialect;
use super::layout::Layout;
use super::pieces::Pieces;
use super::plain::Plain;
use super::quotes::ColumnProfile;
use super::records::{Record, Rows, SAMPLE};
use crate::data::relay::relay;
use crate::data::table::{Batch, Corrections, Declared, Header, Table};
use crate::data::text::Text;
use crate::error::{Result, refuse};
use crate::words::counted;

/// Apart from the first few records, layout detection samples about this many bytes at most.
const SAMPLE_BYTES: usize = 1 << 23;
/// Extra records in the sample, to allow for titles and a header.
const FEW_RECORDS: usize = 16;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Returns corrections if the table must be read again.
pub(in crate::data) fn read(mut text: Text, table: &mut Table) -> Result<Option<Corrections>> {
    let wanted = table.wanted;
    let is_lone_text =
        wanted.known.is_some_and(|own| matches!(&own.columns[..], [only] if only.levels.is_some()));
    let (dialect, meter) = (Dialect::detect(text.head()?, !is_lone_text), text.meter);
    let (mut pieces, mut first, mut bytes) = (Pieces::new(text, dialect), Vec::new(), 0);
    while first.len() < FEW_RECORDS + if bytes < SAMPLE_BYTES { SAMPLE } else { 0 } {
        let Some(records) = pieces.next_records()? else { break };
        bytes +=
            records.iter().map(|record| record.cells.as_slice().len() + record.cells.len()).sum::<usize>();
        first.extend(records);
        if pieces.is_paused() && !first.is_empty() {
            break;
        }
    }
    let later = first.split_off(first.len().min(FEW_RECORDS + SAMPLE));
    let Layout { header, header_row, cells, mut records } =
        Layout::find(first, meter.file, dialect.delimiter, table)?;
    let (header, mut left) = (Arc::new(header), table.rows_left());
    let first_line = header_row.as_ref().map_or(0, |row| row.line) + 1;
    let shape = Shape {
        likeness: ColumnProfile::of(&records, header.width(), dialect.delimiter),
        spacers: Vec::from_iter(
            (0..header.width()).filter(|&column| header.declared[column] == Declared::Spacer),
        ),
        header: &header,
        header_row,
        cells,
    };
    records.extend(later);
    let (encoder, mut first, mut wider) = (table.start(header.clone())?, Some(records), None);
    let mut fault = None;
    let mut next_batch = |most: usize| -> Result<Option<Box<dyn Batch>>> {
        fault.take().map_or(Ok(()), Err)?;
        let split = |lines: &str, line| {
            Plain::split(lines, line, dialect.delimiter, cells).filter(|own| shape.admits(own))
        };
        if first.is_none()
            && let Some(mut plain) = pieces.next_plain(split)?
        {
            plain.truncate(most);
            return Ok(Some(Box::new(plain)));
        }
        let Some(mut records) = first.take().map_or_else(|| pieces.next_records(), |own| Ok(Some(own)))?
        else {
            return Ok(None);
        };
        records.retain(|record| !shape.is_header(record));
        records.truncate(most);
        let bad = records.iter().enumerate().find_map(|(at, record)| Some((at, shape.check(record).err()?)));
        if let Some((at, error)) = bad {
            let record = &records[at];
            let may_widen =
                record.cells.len() == cells && record.used() > header.width() && wanted.sink.is_none();
            wider = may_widen.then(|| (record.line, record.used()));
            if wanted.sink.is_none() {
                return Err(error);
            }
            // A live sweep takes the rows before the bad one first.
            fault = Some(error);
            records.truncate(at);
        }
        Ok(Some(Box::new(Rows(records))))
    };
    let next = || {
        let batch = if left > 0 { next_batch(left)? } else { None };
        Ok(batch.inspect(|batch| left -= batch.rows()).map(|batch| (batch, meter.share())))
    };
    let read = relay(next, |(batch, share)| encoder.take(&*batch, share).map(|()| true));
    match wider {
        Some((line, least_width)) => {
            let surprise = format!("line {line} fills a column that is empty at first");
            Ok(Some(Corrections { least_width, surprise, ..Corrections::default() }))
        }
        None => {
            // In a table of one column, a blank line is a row with an empty cell.
            let blank = pieces.blank_lines.into_iter().filter(|_| header.width() == 1);
            encoder.skip(BTreeSet::from_iter(blank.chain(pieces.empty_rows)).split_off(&first_line));
            read.map(|()| None)
        }
    }
}

/// What every row is checked against.
struct Shape<'a> {
    header: &'a Header,
    header_row: Option<Record>,
    cells: usize,
    likeness: ColumnProfile,
    spacers: Vec<usize>,
}

impl Shape<'_> {
    /// True if no row is blank and no row could fail [`Self::check`].
    fn admits(&self, plain: &Plain) -> bool {
        let (width, first_name) = (self.header.width(), self.header.name(0));
        let admits = |row: usize| {
            let is_empty = |column: usize| plain.cell(row, column).is_empty();
            first_name != Some(plain.cell(row, 0).trim_start_matches(BYTE_ORDER_MARK))
                && !(0..width).all(is_empty)
                && self.spacers.iter().copied().chain(width..self.cells).all(is_empty)
        };
        self.cells >= width && (0..plain.rows()).all(admits)
    }

    /// Whether a record repeats the header, as it does where files were joined.
    fn is_header(&self, record: &Record) -> bool {
        let cells = record
            .filled()
            .map(|cell| cell.trim_start_matches(BYTE_ORDER_MARK).trim_matches('"'))
            .filter(|cell| !cell.is_empty());
        self.header_row.as_ref().is_some_and(|header| header.filled().eq(cells))
    }

    fn check(&self, record: &Record) -> Result<()> {
        let header = self.header;
        let place = || header.origin.place(record.line);
        if let Some(column) =
            record.cells.as_slice().contains('\n').then(|| self.likeness.stray_quote(record)).flatten()
        {
            refuse!(
                "{}: a quote opens here, and takes in the rows below; remove it, or double it within a quoted cell",
                header.place(record.line, column)
            );
        }
        if record.cells.len() < header.width() || record.used() > header.width() {
            refuse!(
                "{}: this row has {}, but the table has {} columns; correct or remove it, and check that quotes are \
                 closed",
                place(),
                counted(record.cells.len(), "cell"),
                header.width()
            );
        }
        if let Some(&column) = self.spacers.iter().find(|&&column| !record.cell(column).is_empty()) {
            refuse!(
                "{}: this column is empty at first, but not here; empty it, or pass --missing=zero or mean",
                header.place(record.line, column)
            );
        }
        Ok(())
    }
}
