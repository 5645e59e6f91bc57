//! A matrix of costs in a CSV file.

use std::path::Path;

use ndarray::Array2;

use super::csv::{Dialect, Record, mode};
use super::input::read_text;
use super::labels::{Label, Matcher};
use super::table::{Evidence, has_point, looks_numeric};
use crate::error::{Result, excerpt, input_error, refuse};

/// The position of each class among (position, name) pairs. The error is the first class that is not named.
fn places<'a, 'c>(
    classes: &'c [Label],
    names: impl DoubleEndedIterator<Item = (usize, &'a str)>,
) -> Result<Vec<usize>, &'c Label> {
    let (positions, names): (Vec<_>, Vec<_>) = names.rev().unzip();
    let known = Matcher::new(names, true);
    classes.iter().map(|class| known.find(&class.text()).map(|at| positions[at]).ok_or(class)).collect()
}

/// Drops leading title rows, and adds an empty corner cell to a header that lacks one.
fn without_titles(mut records: Vec<Record>, classes: &[Label]) -> Vec<Record> {
    let (filled, _) = mode(records.iter().map(|record| record.filled().count()));
    let names_all =
        |record: &Record| places(classes, Vec::from_iter(record.filled().enumerate()).into_iter()).is_ok();
    let has_cost = |record: &Record| record.filled().any(looks_numeric);
    let is_title = |at: &usize| {
        let is_above_words = records.get(at + 1).is_some_and(|next| !has_cost(next) && names_all(next));
        !names_all(&records[*at]) && (is_above_words || records[*at].filled().count() < filled.max(2))
    };
    records.drain(..(0..records.len()).take_while(is_title).count());
    if let [first, second, ..] = &mut records[..]
        && first.cells.len() + 1 == second.cells.len()
        && first.used() < second.used()
    {
        first.cells = [""].into_iter().chain(&first.cells).collect();
    }
    records
}

/// The rows and columns that hold the costs, in the order of the classes if the file names them.
fn locate(records: &[Record], columns: Vec<usize>, classes: &[Label]) -> Result<(Vec<usize>, Vec<usize>)> {
    let [first, rest @ ..] = records else { return Ok(Default::default()) };
    let across = |corner: Option<usize>| {
        places(classes, columns.iter().filter(|&&at| Some(at) != corner).map(|&at| (at, first.cell(at))))
    };
    let down =
        |corner: usize| places(classes, (1..records.len()).map(|row| (row, records[row].cell(corner))));
    let corners = || columns.iter().copied().filter(|&at| !looks_numeric(first.cell(at)));
    let corner = corners().find(|&at| across(Some(at)).is_ok() && down(at).is_ok());
    if corner.is_none()
        && rest.len() == columns.len()
        && let Ok(found) = across(None)
    {
        // The rows have no names, so they are assumed to be in the header's order.
        return Ok((found.iter().map(|at| 1 + columns.partition_point(|own| own < at)).collect(), found));
    }
    let Some(corner) = corner.or_else(|| corners().next()) else {
        return Ok(((0..records.len()).collect(), columns));
    };
    let found = down(corner).and_then(|rows| Ok((rows, across(Some(corner))?)));
    found.map_err(|class| {
        input_error!("name the label `{class}`, spelt just so, in both the first row and the first column")
    })
}

pub(super) fn read_matrix(path: &Path, classes: &[Label]) -> Result<Array2<f64>> {
    let file = path.display();
    let text = read_text(path, Default::default())
        .map_err(|error| input_error!("{error}. --costs takes absolute, squared or a CSV file"))?;
    let dialect = Dialect::detect(&text, true);
    let records = without_titles(dialect.split(&text, 1).collect(), classes);
    let width = records.iter().map(Record::used).max().unwrap_or(0);
    let columns =
        Vec::from_iter((0..width).filter(|&at| records.iter().any(|record| !record.cell(at).is_empty())));
    let (usual, _) = mode(records.iter().map(Record::used));
    if let Some(record) = records.iter().skip(1).find(|record| record.used() != usual) {
        refuse!(
            "{file}, line {}: expected {usual} cells, as in the other rows; make the matrix square",
            record.line
        );
    }
    let (rows, columns) = locate(&records, columns, classes).map_err(|error| error.at(&file))?;
    let (mut matrix, mut evidence) = (Array2::zeros((rows.len(), columns.len())), Evidence::default());
    for ((row, column), cost) in matrix.indexed_iter_mut() {
        let (record, column) = (&records[rows[row]], columns[column]);
        let (cell, place) =
            (record.cell(column), || format!("{file}, line {}, column {}", record.line, column + 1));
        evidence.has_point |= has_point(cell);
        let unread = || input_error!("{}: `{}` is not a number; correct it", place(), excerpt(cell));
        *cost = evidence.parse(cell, place).ok_or_else(unread)?;
    }
    evidence.check_one_mark()?;
    evidence.notation(dialect.delimiter == b';').map(|_| matrix)
}
