//! The cost ρ(y, ŷ) of each mistake in a cost-sensitive task.

use std::path::Path;

use ndarray::Array2;

use super::csv::{Notation, Record, split};
use super::labels::Label;
use super::{Cost, Costs, text};
use crate::error::{Result, excerpt, filled, input_error, refuse, shortlist};
use crate::words::number_text;

impl Costs {
    /// The matrix, row after row.
    pub(super) fn resolve(&self, classes: &[Label]) -> Result<Vec<Cost>> {
        let size = classes.len();
        let (source, given) = match self {
            Self::File(path) => (path.display().to_string(), Some(read_matrix(path, classes)?)),
            Self::Matrix(matrix) => ("the cost matrix".into(), Some(matrix.clone())),
            Self::Absolute | Self::Squared => ("--costs".into(), None),
        };
        if let Some((rows, columns)) = given.as_ref().map(Array2::dim).filter(|&shape| shape != (size, size))
        {
            let labels = shortlist(classes, 12);
            refuse!(
                "{source}: the matrix is {rows} × {columns}; give {size} × {size} costs, for the labels {labels}"
            );
        }
        let mut costs = filled(Cost::default(), size * size, "the cost matrix")?;
        for (at, cost) in costs.iter_mut().enumerate() {
            let (row, column) = (at / size, at % size);
            let (truth, guess) = (&classes[row], &classes[column]);
            let rho = match (&given, truth.as_number().zip(guess.as_number())) {
                (Some(matrix), _) => matrix[[row, column]],
                (None, Some((a, b))) if *self == Self::Squared => (a - b) * (a - b),
                (None, Some((a, b))) => (a - b).abs(),
                (None, None) => {
                    refuse!("--costs absolute and squared need numeric labels; pass a matrix as --costs FILE")
                }
            };
            let place = || format!("{source}, true label {truth}, prediction {guess}");
            if row != column {
                *cost = positive_cost(rho).map_err(|error| error.at(place()))?;
            } else if rho != 0.0 {
                refuse!(
                    "{}: the diagonal holds {}; a right prediction must cost 0",
                    place(),
                    number_text(rho)
                );
            }
        }
        Ok(costs)
    }
}

pub(super) fn positive_cost(rho: f64) -> Result<Cost> {
    if !(1e-12..=1e12).contains(&rho) {
        refuse!("a mistake costs {}; make the cost positive, from 1e-12 to 1e12", number_text(rho));
    }
    Ok(Cost { rho: rho as f32, root: rho.sqrt() as f32 })
}

fn read_matrix(path: &Path, classes: &[Label]) -> Result<Array2<f64>> {
    let file = path.display();
    let text = text::read(path, &Default::default(), None)
        .map_err(|error| input_error!("{file}: {error}. --costs takes absolute, squared or a CSV file"))?;
    let (delimiter, records) = split(&text);
    let records: Vec<_> = records.collect();
    let width = records.first().map_or(0, Record::used);
    let place =
        |record: &Record, column: usize| format!("{file}, line {}, column {}", record.line, column + 1);
    if let Some(record) = records.iter().find(|record| record.used() != width) {
        refuse!(
            "{file}, line {}: expected {width} cells, as in the first row; make the matrix square",
            record.line
        );
    }
    let notation = Notation::detect(&records, &Vec::from_iter(0..width), &[], delimiter, place)?;
    let named = records.first().is_some_and(|record| notation.parse(record.cell(0)).is_none());
    let (mut rows, mut columns) = (Vec::from_iter(0..records.len()), Vec::from_iter(0..width));
    if named {
        let find = |class: &Label, names: &[&str]| {
            let at = (1..names.len()).find(|&at| Label::parse(names[at]) == *class);
            at.ok_or_else(|| {
                input_error!("{file}: name the label `{class}` in both the first row and the first column")
            })
        };
        let down: Vec<_> = records.iter().map(|record| record.cell(0)).collect();
        let across: Vec<_> = (0..width).map(|column| records[0].cell(column)).collect();
        rows = classes.iter().map(|class| find(class, &down)).collect::<Result<_>>()?;
        columns = classes.iter().map(|class| find(class, &across)).collect::<Result<_>>()?;
    }
    let mut matrix = Array2::zeros((rows.len(), columns.len()));
    for ((row, column), cost) in matrix.indexed_iter_mut() {
        let (record, column) = (&records[rows[row]], columns[column]);
        let cell = record.cell(column);
        *cost = notation.parse(cell).ok_or_else(|| {
            input_error!("{}: `{}` is not a number; correct it", place(record, column), excerpt(cell))
        })?;
    }
    Ok(matrix)
}
