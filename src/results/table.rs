//! A table whose rows are computed on demand, so that even a million rows take no memory.

use std::cell::LazyCell;

use ndarray::Array1;
use rayon::prelude::*;

use super::lines::csv_lines;
use crate::learner::Value;
use crate::words::{Shortest, parse_number};

/// One of the tables of [`Results`](crate::Results), with the columns of its CSV file.
pub struct Table<'a> {
    columns: Vec<String>,
    len: usize,
    pool: Option<&'a rayon::ThreadPool>,
    row: Box<dyn Fn(usize) -> Vec<Cell> + Send + Sync + 'a>,
    shortcut: Option<Box<Shortcut<'a>>>,
}

/// Computes one cell from its row and column, if that is cheaper than computing the whole row.
type Shortcut<'a> = dyn Fn(usize, usize) -> Option<Cell> + Send + Sync + 'a;

impl<'a> Table<'a> {
    /// `pool` has the threads that compute its rows.
    pub(crate) fn new(
        columns: Vec<String>,
        len: usize,
        pool: Option<&'a rayon::ThreadPool>,
        row: impl Fn(usize) -> Vec<Cell> + Send + Sync + 'a,
    ) -> Self {
        Self { columns, len, pool, row: Box::new(row), shortcut: None }
    }

    pub(crate) fn of_rows(
        columns: impl IntoIterator<Item = impl Into<String>>,
        rows: Vec<Vec<Cell>>,
    ) -> Self {
        Self::new(columns.into_iter().map(Into::into).collect(), rows.len(), None, move |at| rows[at].clone())
    }

    pub(super) fn with_shortcut(
        self,
        cell: impl Fn(usize, usize) -> Option<Cell> + Send + Sync + 'a,
    ) -> Self {
        Self { shortcut: Some(Box::new(cell)), ..self }
    }
}

impl Table<'_> {
    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    pub(crate) fn row(&self, row: usize) -> Vec<Cell> {
        (self.row)(row)
    }

    /// Returns a function from a column's index to the number that this row has there.
    pub(crate) fn numbers_at(&self, row: usize) -> impl Fn(usize) -> Option<f64> {
        let whole = LazyCell::new(move || self.row(row));
        move |column| match self.shortcut.as_ref().and_then(|cell| cell(row, column)) {
            Some(cell) => cell.number(),
            None => whole.get(column)?.number(),
        }
    }

    /// Maps each row's numbers in the named columns, in parallel on the table's pool, and keeps the row order.
    pub(crate) fn filter_map<T: Send, const N: usize>(
        &self,
        columns: [&str; N],
        map: impl Fn(usize, [Option<f64>; N]) -> Option<T> + Sync,
    ) -> Vec<T> {
        let columns = columns.map(|column| self.position(column));
        let map = |row: usize| {
            let number = self.numbers_at(row);
            map(row, columns.map(|column| number(column?)))
        };
        match self.pool {
            Some(pool) => pool.install(|| (0..self.len).into_par_iter().filter_map(map).collect()),
            None => (0..self.len).filter_map(map).collect(),
        }
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Vec<Cell>> {
        (0..self.len).map(&self.row)
    }

    /// One cell, if the row and the column exist.
    pub fn cell(&self, row: usize, column: &str) -> Option<Cell> {
        let at = self.position(column)?;
        (row < self.len).then(|| (self.row)(row).swap_remove(at))
    }

    /// A column as numbers, with NaN where a cell has none.
    pub fn numbers(&self, column: &str) -> Option<Array1<f64>> {
        let at = self.position(column)?;
        Some(self.rows().map(|row| row[at].number().unwrap_or(f64::NAN)).collect())
    }

    /// Writes the header and the rows as CSV.
    pub fn write_csv(&self, mut writer: impl std::io::Write) -> std::io::Result<()> {
        const ROWS_A_TASK: usize = 1024;
        let header = self.columns.iter().map(Cell::text).collect();
        writer.write_all(&csv_lines([header]))?;
        let starts: Vec<_> = (0..self.len).step_by(ROWS_A_TASK).collect();
        for starts in starts.chunks(4 * self.pool.map_or(1, rayon::ThreadPool::current_num_threads)) {
            let lines = |&start: &usize| csv_lines((start..self.len.min(start + ROWS_A_TASK)).map(&self.row));
            let texts: Vec<_> = match self.pool {
                Some(pool) => pool.install(|| starts.par_iter().map(lines).collect()),
                None => starts.iter().map(lines).collect(),
            };
            texts.iter().try_for_each(|text| writer.write_all(text))?;
        }
        writer.flush()
    }

    pub(crate) fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|name| name == column)
    }
}

impl std::fmt::Debug for Table<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Table")
            .field("columns", &self.columns)
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

/// One cell of a [`Table`](crate::Table). It displays as its value in a CSV file.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// The column does not apply.
    Empty,
    /// A count or an index.
    Integer(u64),
    /// Any other number.
    Number(f64),
    /// A name, a status or a hash.
    Text(String),
}

impl Cell {
    /// The value of an integer or a number.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Number(value) => Some(value),
            Self::Empty | Self::Text(_) => None,
        }
    }

    pub(crate) fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    /// A number with only as many digits as an f32 needs.
    pub(crate) fn single(value: f32) -> Self {
        parse_number(ryu::Buffer::new().format(value + 0.0)).into()
    }

    pub(crate) fn parameter(value: Option<Value>) -> Self {
        match value {
            None => Self::Empty,
            Some(Value::Number(number)) => Self::Number(number),
            Some(word) => Self::text(word),
        }
    }
}

impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        value.map_or(Self::Empty, Self::Number)
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Integer(value) => value.fmt(formatter),
            Self::Number(value) => Shortest(*value).fmt(formatter),
            Self::Text(text) => formatter.write_str(text),
        }
    }
}
