//! The rows of a table, by the names of their columns.

use crate::results::{Cell, Table};
use crate::words::{number_text, to_digits};

/// A row whose cells are found by name.
pub(super) struct Record<'t> {
    pub columns: &'t [String],
    pub cells: Vec<Cell>,
}

impl<'t> Record<'t> {
    pub fn at(table: &'t Table, row: usize) -> Self {
        Self { columns: table.columns(), cells: table.row(row) }
    }

    pub fn cell(&self, column: &str) -> &Cell {
        self.columns
            .iter()
            .zip(&self.cells)
            .find(|(name, _)| *name == column)
            .map_or(&Cell::Empty, |(_, cell)| cell)
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.cell(column).number().filter(|number| number.is_finite())
    }

    pub fn moments(&self, metric: &str) -> [Option<f64>; 2] {
        ["mean", "sd"].map(|moment| self.number(&format!("{metric}_{moment}")))
    }

    /// `label`, with this row's value of each of `parameters`. It replaces any list of values that the label has for one.
    pub fn name<'n>(&self, label: &str, parameters: impl Iterator<Item = &'n str>) -> String {
        let mut words =
            Vec::from_iter(label.replace(", ", ",\0").split(' ').map(|word| word.replace('\0', " ")));
        for name in parameters.filter(|name| *self.cell(name) != Cell::Empty) {
            let own = format!("{name}={}", short(self.cell(name)));
            match words.iter_mut().find(|word| word.split_once('=').is_some_and(|(key, _)| key == name)) {
                Some(word) => *word = own,
                None => words.push(own),
            }
        }
        words.join(" ")
    }
}

pub(super) fn records<'t>(table: &'t Table) -> impl ExactSizeIterator<Item = Record<'t>> {
    table.rows().map(|cells| Record { columns: table.columns(), cells })
}

/// A parameter's value, to four significant digits unless it is an integer.
pub(super) fn short(cell: &Cell) -> String {
    match cell {
        Cell::Number(value) if value.fract() != 0.0 => number_text(to_digits(*value, 4)),
        other => other.to_string(),
    }
}
