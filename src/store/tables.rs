//! Result tables, read back from their CSV files.

use std::fs::File;
use std::path::Path;

use crate::error::{Failure, Result, input_error};
use crate::results::{Cell, Table};
use crate::words::parse_number;

/// Their cells may look like numbers.
const TEXT_COLUMNS: [&str; 3] = ["state_hash", "learner", "step"];
const COUNT_COLUMNS: &str = "stream setting permutation fold streams failed dropped rounds mistakes ties updates support \
                             false_positives false_negatives kappa_violations floor_decisions";

pub(super) fn unreadable(path: &Path, cause: csv::Error) -> Failure {
    input_error!("{}: cannot be read: {cause}; run the experiment again", path.display())
}

/// The names of the columns, and the rows.
pub(super) fn open_table(path: &Path) -> Result<(Vec<String>, csv::StringRecordsIntoIter<File>)> {
    let mut reader = csv::Reader::from_path(path).map_err(|cause| unreadable(path, cause))?;
    let columns =
        reader.headers().map_err(|cause| unreadable(path, cause))?.iter().map(String::from).collect();
    Ok((columns, reader.into_records()))
}

/// How a column's text becomes the cells that it was written from.
pub(super) fn cell_reader(column: &str) -> fn(&str) -> Cell {
    fn text(text: &str) -> Cell {
        if text.is_empty() { Cell::Empty } else { Cell::text(text.trim_start()) }
    }
    fn number(cell: &str) -> Cell {
        parse_number(cell).map_or_else(|| text(cell), Cell::Number)
    }
    match column {
        _ if TEXT_COLUMNS.contains(&column) => text,
        _ if COUNT_COLUMNS.split(' ').any(|name| name == column) => {
            |cell| cell.parse().map_or_else(|_| number(cell), Cell::Integer)
        }
        _ => number,
    }
}

pub(super) fn read_table(path: &Path) -> Result<Table<'static>> {
    let (columns, records) = open_table(path)?;
    // One string a row takes a fraction of the memory that its cells would.
    let join = |record: csv::StringRecord| {
        Vec::from_iter(record.iter().map(|cell| cell.replace('\n', " "))).join("\n")
    };
    let rows = records
        .map(|record| record.map(join))
        .collect::<csv::Result<Vec<_>>>()
        .map_err(|cause| unreadable(path, cause))?;
    let readers = Vec::from_iter(columns.iter().map(|column| cell_reader(column)));
    let len = rows.len();
    Ok(Table::new(columns, len, None, move |at| {
        rows[at].split('\n').zip(&readers).map(|(text, read)| read(text)).collect()
    }))
}
