//! The columns that say something about a row other than its features: its label, and its time.

use super::notation::Notation;
use super::spellings::Spellings;
use crate::data::dates::{self, Convention};
use crate::error::{Result, excerpt, refuse};

#[derive(Clone, Copy)]
pub(super) enum Cell {
    Number(f64),
    /// An index into the column's spellings.
    Text(usize),
    Missing,
}

/// A column's cells, kept until all the rows show what they mean.
#[derive(Default)]
pub(super) struct KeyColumn {
    pub cells: Vec<Cell>,
    pub spellings: Spellings,
    /// The number of the row in which each spelling first occurs.
    pub first_rows: Vec<usize>,
}

impl KeyColumn {
    pub fn push_text(&mut self, text: &str, row: usize) {
        let place = self.spellings.meet(text);
        self.first_rows.extend((place == self.first_rows.len()).then_some(row));
        self.cells.push(Cell::Text(place));
    }

    pub fn is_text(&self) -> bool {
        !self.first_rows.is_empty()
    }

    /// The rows in order of time, with equals in their own order. `place` names a row's cell.
    pub fn chronological(&self, place: impl Fn(usize) -> String) -> Result<Vec<usize>> {
        let texts = self.spellings.list();
        let number = |text: &str| Notation::Point.parse(text).or_else(|| Notation::Comma.parse(text));
        let has_numbers = self.cells.iter().any(|cell| matches!(cell, Cell::Number(_)));
        let has_dates = !has_numbers && texts.first().is_some_and(|(text, _)| number(text).is_none());
        // The error is the first spelling that cannot be read.
        let order = |convention| {
            let read = |text| if has_dates { dates::seconds(text, convention) } else { number(text) };
            let times = texts
                .iter()
                .enumerate()
                .map(|(at, (text, _))| read(text).ok_or(at))
                .collect::<Result<Vec<_>, _>>()?;
            let time = |row: usize| match self.cells[row] {
                Cell::Number(time) => time + 0.0,
                Cell::Text(at) => times[at],
                Cell::Missing => f64::INFINITY,
            };
            let mut rows = Vec::from_iter(0..self.cells.len());
            rows.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
            Result::<_, usize>::Ok(rows)
        };
        let (at, cause) = match Convention::ALL.map(order) {
            [Ok(one), Ok(other)] if one != other => {
                (0, "could start with the day or with the month, which changes the order")
            }
            [Ok(rows), _] | [_, Ok(rows)] => return Ok(rows),
            [Err(one), Err(other)] => (one.max(other), "is not a number or a date like the others"),
        };
        refuse!(
            "{}: `{}` {cause}; write dates like 2025-06-01",
            place(self.first_rows[at]),
            excerpt(texts[at].0)
        )
    }
}
