//! Rows and labels as they were given.

use ndarray::ArrayView2;

use super::{Labels, Source};
use crate::error::{Error, Result, refuse};
use crate::math::snap;
use crate::words::number_text;

/// Sparse rows in f64. Indices ascend within a row, and no value is zero.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Matrix {
    pub entries: Vec<(u64, f64)>,
    pub ends: Vec<usize>,
}

impl Matrix {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn row(&self, row: usize) -> &[(u64, f64)] {
        &self.entries[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    /// Adds a row in any order of indices. A repeated index is the error.
    pub fn push(&mut self, row: &mut [(u64, f64)]) -> std::result::Result<(), u64> {
        if !row.is_sorted_by(|a, b| a.0 < b.0) {
            row.sort_unstable_by_key(|&(index, _)| index);
            if let Some(pair) = row.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                return Err(pair[0].0);
            }
        }
        self.push_sorted(row.iter().copied());
        Ok(())
    }

    pub fn push_sorted(&mut self, row: impl IntoIterator<Item = (u64, f64)>) {
        self.entries.extend(row.into_iter().filter(|&(_, value)| value != 0.0));
        self.ends.push(self.entries.len());
    }
}

pub(super) fn is_in_range(value: f64) -> bool {
    value.abs() <= f64::from(f32::MAX)
}

/// Refuses a value that f32 cannot hold.
pub(super) fn check_value(value: f64) -> Result<f64> {
    if is_in_range(value) {
        return Ok(value);
    }
    refuse!("the value {} is not a finite 32-bit number; correct it or remove the row", number_text(value))
}

/// What a user should know about how their data was taken.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Labelled rows, from a file, an array or a sparse matrix. The same numbers give the same results from each.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Dataset {
    pub(super) matrix: Matrix,
    pub(super) labels: Labels,
    /// One for each row, or none.
    pub(super) weights: Vec<f64>,
    /// The first row of each group of candidates, if every row has a group.
    pub(super) group_starts: Option<Vec<usize>>,
    /// The file, and the line of each row in it.
    pub(super) origin: Option<(String, Vec<usize>)>,
    pub(super) source: Source,
    pub(crate) remarks: Remarks,
}

impl Dataset {
    /// One example for each row of an array.
    pub fn from_dense<T: Copy + Into<f64>>(
        features: ArrayView2<'_, T>,
        labels: Labels,
    ) -> Result<Self, Error> {
        Self::from_sparse(features.rows().into_iter().map(|row| row.into_iter().copied().enumerate()), labels)
    }

    /// One example for each list of (index, value) pairs. Indices may come in any order, and need not be dense.
    pub fn from_sparse<T: Into<f64>>(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, T)>>,
        labels: Labels,
    ) -> Result<Self, Error> {
        let mut matrix = Matrix::default();
        let mut pairs = Vec::new();
        for (row, entries) in rows.into_iter().enumerate() {
            pairs.clear();
            for (index, value) in entries {
                let value = check_value(value.into())
                    .map_err(|error| error.at(format!("row {row}, column {index}")))?;
                pairs.push((index as u64, value));
            }
            if let Err(index) = matrix.push(&mut pairs) {
                refuse!("row {row}: index {index} is repeated; give each feature once");
            }
        }
        if labels.len() != matrix.len() {
            refuse!("there are {} rows but {} labels; give one for each row", matrix.len(), labels.len());
        }
        Ok(Self { matrix, labels, ..Self::default() })
    }

    /// Gives each row a group, as `qid` does in a LIBSVM file, for [`DataOptions::candidates`](super::DataOptions).
    pub fn with_groups<T: PartialEq>(mut self, groups: &[T]) -> Result<Self, Error> {
        if groups.len() != self.matrix.len() {
            refuse!(
                "there are {} rows but {} groups; give one for each row",
                self.matrix.len(),
                groups.len()
            );
        }
        self.group_starts =
            Some((0..groups.len()).filter(|&row| row == 0 || groups[row] != groups[row - 1]).collect());
        Ok(self)
    }

    /// Whether any row has a label.
    pub fn has_labels(&self) -> bool {
        (0..self.labels.len()).any(|row| !self.labels.of(row).is_empty())
    }

    /// The rows that have values, but none large enough to keep unscaled.
    pub(crate) fn faint_rows(&self) -> usize {
        let rows = (0..self.matrix.len()).map(|row| self.matrix.row(row));
        rows.filter(|row| !row.is_empty() && row.iter().all(|&(_, x)| snap(x as f32) == 0.0)).count()
    }

    /// The whole of the data, for an error message.
    pub(crate) fn name(&self) -> &str {
        self.origin.as_ref().map_or("the data", |(file, _)| file)
    }

    /// Where a row came from, for an error message.
    pub(super) fn place(&self, row: usize) -> String {
        match &self.origin {
            Some((file, lines)) => format!("{file}, line {}", lines[row]),
            None => format!("row {row}"),
        }
    }
}
