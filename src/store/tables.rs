//! Result tables, read back from their CSV files.

use std::path::Path;

use crate::error::{Result, input_error};
use crate::results::{Cell, Table};
use crate::words::parse_number;

pub(super) fn read_table(path: &Path) -> Result<Table<'static>> {
    let unusable = |cause: csv::Error| {
        input_error!("{}: cannot be read: {cause}; run the experiment again", path.display())
    };
    let mut reader = csv::Reader::from_path(path).map_err(unusable)?;
    let columns = reader.headers().map_err(unusable)?.iter().map(String::from).collect();
    // One string a row takes a fraction of the memory that its cells would.
    let join = |record: csv::StringRecord| {
        Vec::from_iter(record.iter().map(|cell| cell.replace('\n', " "))).join("\n")
    };
    let rows = reader
        .into_records()
        .map(|record| record.map(join))
        .collect::<csv::Result<Vec<_>>>()
        .map_err(unusable)?;
    let cell = |text: &str| match parse_number(text) {
        None if !text.is_empty() => Cell::text(text.trim_start()),
        number => number.into(),
    };
    Ok(Table::new(columns, rows.len(), None, move |at| rows[at].split('\n').map(cell).collect()))
}
