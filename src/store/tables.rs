//! Result tables, read back from their CSV files.

use std::path::Path;

use crate::error::{Result, input_error};
use crate::results::{Cell, Table};
use crate::words::parse_number;

/// Their cells may look like numbers.
const TEXT_COLUMNS: [&str; 3] = ["state_hash", "learner", "step"];
const COUNT_COLUMNS: &str = "stream setting permutation fold streams failed dropped rounds mistakes ties updates support \
                             false_positives false_negatives kappa_violations floor_decisions";

/// How a column's text becomes the cells that it was written from.
fn cell_reader(column: &str) -> fn(&str) -> Cell {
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

/// `choose` is given the file's columns. It gives the table's, each with the position of its cells in the file.
pub(super) fn read_table(
    path: &Path,
    choose: impl FnOnce(Vec<String>) -> Vec<(String, usize)>,
) -> Result<Table<'static>> {
    let read = || {
        let mut reader = csv::Reader::from_path(path)?;
        let (columns, places): (Vec<_>, Vec<_>) =
            choose(reader.headers()?.iter().map(String::from).collect()).into_iter().unzip();
        // One string a row takes a fraction of the memory that its cells would.
        let join = |record: csv::StringRecord| {
            Vec::from_iter(places.iter().map(|&at| record[at].replace('\n', " "))).join("\n")
        };
        Ok((columns, reader.into_records().map(|record| record.map(join)).collect::<csv::Result<Vec<_>>>()?))
    };
    let (columns, rows): (Vec<String>, _) = read().map_err(|cause: csv::Error| {
        input_error!("{}: cannot be read: {cause}; run the experiment again", path.display())
    })?;
    let (readers, len) = (Vec::from_iter(columns.iter().map(|column| cell_reader(column))), rows.len());
    Ok(Table::new(columns, len, None, move |at| {
        rows[at].split('\n').zip(&readers).map(|(text, read)| read(text)).collect()
    }))
}
