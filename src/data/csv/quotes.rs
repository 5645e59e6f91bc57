//! Distinguishes a stray quote, which swallows the rows below it, from a quoted cell that really has line breaks.

use std::collections::HashSet;

use super::first_row::is_numeric;
use super::records::Record;
use crate::data::table::{is_missing, looks_numeric};

enum Usual {
    Numbers,
    Few(HashSet<String>),
    Anything,
}

/// The typical content of each column, used to recognise text that looks like a row.
pub(super) struct ColumnProfile {
    columns: Vec<Usual>,
    delimiter: char,
}

impl ColumnProfile {
    pub fn of(records: &[Record], width: usize, delimiter: u8) -> Self {
        let usual = |column| {
            if is_numeric(records, column) {
                return Usual::Numbers;
            }
            let values: HashSet<_> = records.iter().map(|record| record.cell(column).to_owned()).collect();
            if 3 * values.len() <= records.len() { Usual::Few(values) } else { Usual::Anything }
        };
        Self { columns: (0..width).map(usual).collect(), delimiter: delimiter.into() }
    }

    /// The column of a multi-line cell whose first lines would each be a valid row if the quotes were removed.
    pub fn stray_quote(&self, record: &Record) -> Option<usize> {
        let quoted = record.cells.iter().position(|cell| cell.contains('\n'))?;
        let text = Vec::from_iter(&record.cells).join(&self.delimiter.to_string());
        let is_row = |line: &str| {
            let cells = line.split(self.delimiter).filter(|cell| self.delimiter != ' ' || !cell.is_empty());
            let cells = Vec::from_iter(cells.map(str::trim));
            let fits = |(column, usual): (usize, &Usual)| match usual {
                _ if column == quoted => true,
                Usual::Numbers => looks_numeric(cells[column]) || is_missing(cells[column]),
                Usual::Few(values) => values.contains(cells[column]),
                Usual::Anything => true,
            };
            cells.get(self.columns.len()..).is_some_and(|rest| rest.iter().all(|cell| cell.is_empty()))
                && self.columns.iter().enumerate().all(fits)
        };
        let tells = |(column, usual): (usize, &Usual)| column != quoted && !matches!(usual, Usual::Anything);
        let needed = if self.columns.iter().enumerate().any(tells) { 2 } else { 3 };
        let lines = text.lines().filter(|line| !line.trim().is_empty()).take(needed);
        (self.columns.len() > 1 && lines.filter(|line| is_row(line)).count() == needed).then_some(quoted)
    }
}
