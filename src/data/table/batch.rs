//! Rows of a table, as a reader hands them to the encoder.

use std::borrow::Cow;
use std::ops::Range;

pub(in crate::data) trait Batch: Send {
    fn rows(&self) -> usize;

    /// The cells of some rows and columns, row after row: each is a plain number, or else NaN.
    fn numbers(&self, rows: Range<usize>, columns: &[usize], numbers: &mut [f64]);

    /// As a CSV file would spell it. A null is empty.
    fn cell(&self, row: usize, column: usize) -> Cow<'_, str>;

    /// The row's line, or its place among all the rows.
    fn number(&self, row: usize) -> usize;

    /// Whether one of these cells is a number with a decimal point.
    fn has_point(&self, row: usize, columns: &[usize]) -> bool;
}
