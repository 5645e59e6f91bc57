//! From separated cells to the encoder.

use super::dialect::Dialect;
use super::layout::Layout;
use super::quotes::Likeness;
use super::records::{Record, Rows, SAMPLE};
use crate::data::relay::relay;
use crate::data::table::{Declared, Encoder, Header, Hindsight, Reading, Wanted};
use crate::data::text::Text;
use crate::error::{Result, refuse};
use crate::words::counted;

/// Beyond the first few records, the layout is told from no more than this.
const SAMPLE_BYTES: usize = 1 << 23;

pub(in crate::data) fn read(mut text: Text, wanted: Wanted) -> Result<Reading> {
    let is_lone_text =
        wanted.known.is_some_and(|own| matches!(&own.columns[..], [only] if only.levels.is_some()));
    let (dialect, meter) = (Dialect::detect(text.head()?, !is_lone_text), text.meter);
    let (mut rest, mut first, mut bytes) = (dialect.split(|| text.next_lines()).fuse(), Vec::new(), 0);
    while first.len() < if bytes < SAMPLE_BYTES { SAMPLE + 16 } else { 16 } {
        let Some(record) = rest.next().transpose()? else { break };
        bytes += record.cells.as_slice().len() + record.cells.len();
        first.push(record);
    }
    let Layout { header, header_row, cells, records } =
        Layout::find(first, meter.file, dialect.delimiter, wanted)?;
    let likeness = Likeness::of(&records, header.width(), dialect.delimiter);
    let spacers =
        Vec::from_iter((0..header.width()).filter(|&column| header.declared[column] == Declared::Spacer));
    let (mut encoder, mut wider) = (Encoder::new(&header, wanted)?, None);
    let all = records.into_iter().map(Ok).chain(rest).take(wanted.options.rows.unwrap_or(usize::MAX));
    let mut checked = all.map(|record| {
        let record = record?;
        if record.cells.len() == cells && record.used() > header.width() {
            wider = Some((record.line, record.used()));
        }
        check(&record, (&header, header_row.as_ref()), &likeness, &spacers).map(|()| record)
    });
    let read = relay(
        || Ok(Rows::gather(&mut checked)?.map(|rows| (rows, meter.share()))),
        |(rows, share)| encoder.take(&rows, share).map(|()| true),
    );
    match wider {
        Some((line, least_width)) => {
            let surprise = format!("line {line} fills a column that is empty at first");
            Ok(Reading::Again(Hindsight { are_text: None, least_width, surprise }))
        }
        None => read.and_then(|()| encoder.finish()),
    }
}

fn check(
    record: &Record,
    (header, header_row): (&Header, Option<&Record>),
    likeness: &Likeness,
    spacers: &[usize],
) -> Result<()> {
    let place = || header.origin.place(record.line);
    if let Some(column) =
        record.cells.as_slice().contains('\n').then(|| likeness.stray_quote(record)).flatten()
    {
        refuse!(
            "{}: a quote opens here, and takes in the rows below; remove it, or write the cell as \"\"\"5 inch\"",
            header.place(record.line, column)
        );
    }
    if record.cells.len() < header.width() || record.used() > header.width() {
        refuse!(
            "{}: this row has {}, but the table has {} columns; correct or remove it, and check that quotes are closed",
            place(),
            counted(record.cells.len(), "cell"),
            header.width()
        );
    }
    if header_row.is_some_and(|header| header.filled().eq(record.filled())) {
        refuse!("{}: the header is repeated here; remove this row", place());
    }
    if let Some(&column) = spacers.iter().find(|&&column| !record.cell(column).is_empty()) {
        refuse!(
            "{}: this column is empty at first, but not here; empty it, or pass --missing zero or mean",
            header.place(record.line, column)
        );
    }
    Ok(())
}
