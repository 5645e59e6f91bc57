//! Rows of a table, as a reader hands them to the encoder.

use std::borrow::Cow;
use std::ops::Range;

pub(in crate::data) trait Batch: Send {
    fn rows(&self) -> usize;

    /// Writes the cells of `rows` and `columns` to `numbers`, row by row. A cell that is not a plain number gives NaN.
    fn numbers(&self, rows: Range<usize>, columns: &[usize], numbers: &mut [f64]);

    /// Whether some rows are sparse, and every cell of these `columns` that such a row omits is the number 0.
    fn omits_zeros(&self, _columns: &[usize]) -> bool {
        false
    }

    /// For a sparse row, the column of each cell that it has.
    fn written(&self, _row: usize) -> Option<&[usize]> {
        None
    }

    /// The cell's text, as a CSV file would have it. A null is empty.
    fn cell(&self, row: usize, column: usize) -> Cow<'_, str>;

    /// The row's line number in a text file, or else its index among all the rows.
    fn number(&self, row: usize) -> usize;

    /// Whether one of these cells is a number with a decimal point.
    fn has_point(&self, row: usize, columns: &[usize]) -> bool;
}
