//! The rows of a table, by the names of their columns.

use super::plot::Line;
use crate::results::{Cell, Table};
use crate::words::{number_text, to_digits};

/// A row whose cells are found by name.
pub(super) struct Record<'t> {
    pub columns: &'t [String],
    pub cells: Vec<Cell>,
}

impl Record<'_> {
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

    /// `label`, followed by `name=value` for each of `parameters` that the label does not already mention.
    pub fn name<'n>(&self, label: &str, parameters: impl Iterator<Item = &'n str>) -> String {
        let own = parameters.filter(|name| *self.cell(name) != Cell::Empty);
        let words = own.map(|name| format!("{name}={}", short(self.cell(name))));
        words
            .filter(|word| label.split(' ').all(|own| own != word))
            .fold(label.into(), |text, word| format!("{text} {word}"))
    }

    /// A metric along the points of a curve.
    pub fn line(name: String, curve: &[Self], metric: &str) -> Line {
        let x = curve.iter().map(|point| point.number("rounds").into()).collect();
        Line { name, x, y: curve.iter().map(|point| point.moments(metric)).collect() }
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
