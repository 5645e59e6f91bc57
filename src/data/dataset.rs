//! Rows and labels as they were given.

use std::borrow::Cow;

use ndarray::ArrayView2;

use super::matrix::{Matrix, sort_row};
use super::{Format, Labels, Source};
use crate::error::{Result, refuse};
use crate::machine::has_room;
use crate::math::snap;
use crate::words::{number_text, size_text};

/// Bytes of memory per entry of the prepared examples, and per row over the whole of reading and preparation.
pub(super) const ENTRY_BYTES: usize = 8;
pub(super) const ROW_BYTES: usize = 176;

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

/// Notes and warnings for the user about how the data was read.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Where rows came from.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Origin {
    pub file: Option<(String, Format)>,
    /// Each row's line or row number in its source. Empty if the rows are those of a whole array.
    pub numbers: Vec<usize>,
}

impl Origin {
    pub fn of_file(name: &str, format: Format) -> Self {
        Self { file: Some((name.into(), format)), numbers: Vec::new() }
    }

    pub fn name(&self) -> &str {
        self.file.as_ref().map_or("the data", |(name, _)| name)
    }

    pub fn number(&self, row: usize) -> usize {
        self.numbers.get(row).copied().unwrap_or(row)
    }

    pub fn place(&self, number: usize) -> String {
        match &self.file {
            Some((name, Format::Parquet | Format::Arrow)) => format!("{name}, row {}", number + 1),
            Some((name, _)) => format!("{name}, line {number}"),
            None => format!("row {number}"),
        }
    }
}

/// Refuses data that does not fit in memory. The byte counts cover the fraction `share` of the data, if that is known.
pub(super) fn check_room(name: &str, resident: usize, more: usize, share: Option<f64>) -> Result<()> {
    if has_room(resident, more) {
        return Ok(());
    }
    let size = size_text((resident as f64 / share.unwrap_or(1.0)) as u64);
    refuse!(
        "{name}: it does not fit in memory: it needs {} {size}, and up to twice that in address space; use a part \
         of it with --rows, or allow more memory",
        if share.is_some() { "about" } else { "over" }
    )
}

/// Labelled rows, from a file, an array or a sparse matrix. The same numbers give the same results from each.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Dataset {
    pub(super) matrix: Matrix,
    pub(super) labels: Labels,
    /// The labels before `--label-noise` changed some, for the rows that a fold holds out.
    pub(super) clean_labels: Option<Labels>,
    /// One weight for each row, or empty.
    pub(super) weights: Vec<f64>,
    /// The first row of each group of candidates, if every row has a group.
    pub(super) group_starts: Option<Vec<usize>>,
    pub(super) origin: Origin,
    pub(crate) source: Source,
    pub(crate) remarks: Remarks,
}

impl From<Dataset> for Cow<'_, Dataset> {
    fn from(data: Dataset) -> Self {
        Self::Owned(data)
    }
}

impl<'a> From<&'a Dataset> for Cow<'a, Dataset> {
    fn from(data: &'a Dataset) -> Self {
        Self::Borrowed(data)
    }
}

impl Dataset {
    /// One example for each row of an array.
    pub fn from_dense<T: Copy + Into<f64>>(features: ArrayView2<'_, T>, labels: Labels) -> Result<Self> {
        Self::from_sparse(features.rows().into_iter().map(|row| row.into_iter().copied().enumerate()), labels)
    }

    /// One example for each list of (index, value) pairs. Indices may come in any order, and need not be dense.
    pub fn from_sparse<T: Into<f64>>(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, T)>>,
        labels: Labels,
    ) -> Result<Self> {
        let (mut data, mut pairs) = (Self { labels, ..Self::default() }, Vec::new());
        for (row, entries) in rows.into_iter().enumerate() {
            pairs.clear();
            pairs.extend(entries.into_iter().map(|(index, value)| (index as u64, value.into())));
            for &(index, value) in pairs.iter().filter(|pair| !is_in_range(pair.1)) {
                check_value(value).map_err(|error| error.at(format!("row {row}, column {index}")))?;
            }
            if let Err(index) = sort_row(&mut pairs) {
                refuse!("row {row}: index {index} is repeated; give each feature once");
            }
            data.matrix.push(pairs.iter().copied());
            if row % 1024 == 1023 {
                data.check_room(0, Some(row as f64 / data.labels.len().max(row) as f64))?;
            }
        }
        if data.labels.len() != data.matrix.len() {
            refuse!(
                "there are {} rows but {} labels; give one for each row",
                data.matrix.len(),
                data.labels.len()
            );
        }
        data.labels.unify();
        Ok(data)
    }

    /// Checks memory for a reader that holds `own_bytes` of its own and has read the fraction `share` of the data.
    pub(super) fn check_room(&self, own_bytes: usize, share: Option<f64>) -> Result<()> {
        let (entries, rows) =
            (ENTRY_BYTES * self.matrix.entries(), ROW_BYTES * self.matrix.len() + own_bytes);
        check_room(self.name(), entries.max(self.matrix.bytes()) + rows, entries + rows, share)
    }

    /// A data set of the given rows, which must be in ascending order.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let (mut matrix, mut cursor) = (Matrix::default(), self.matrix.cursor());
        rows.iter().for_each(|&row| matrix.push(cursor.row(row).iter().copied()));
        let group_starts = self.group_starts.as_ref().map(|starts| {
            let group = |at: usize| starts.partition_point(|&start| start <= rows[at]);
            (0..rows.len()).filter(|&at| at == 0 || group(at) != group(at - 1)).collect()
        });
        let numbers = rows.iter().map(|&row| self.origin.number(row)).collect();
        Self {
            matrix,
            labels: self.labels.select(rows),
            clean_labels: None,
            weights: rows.iter().filter_map(|&row| self.weights.get(row).copied()).collect(),
            group_starts,
            origin: Origin { file: self.origin.file.clone(), numbers },
            source: self.source.clone(),
            remarks: self.remarks.clone(),
        }
    }

    /// Gives each row a group, as `qid` does in a LIBSVM file, for [`DataOptions::candidates`](super::DataOptions).
    pub fn with_groups<T: PartialEq>(mut self, groups: &[T]) -> Result<Self> {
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

    /// Warnings that the file may have been misread, each with advice.
    pub fn warnings(&self) -> &[String] {
        &self.remarks.warnings
    }

    /// Number of non-empty rows whose values are all so small that, unscaled, they would be flushed to zero.
    pub(crate) fn faint_rows(&self) -> usize {
        let mut cursor = self.matrix.cursor();
        let is_faint =
            |row: &[(u64, f64)]| !row.is_empty() && row.iter().all(|&(_, x)| snap(x as f32) == 0.0);
        (0..self.matrix.len()).filter(|&row| is_faint(cursor.row(row))).count()
    }

    /// The data set's name, for an error message.
    pub(crate) fn name(&self) -> &str {
        self.origin.name()
    }

    /// Where a row came from, for an error message.
    pub(super) fn place(&self, row: usize) -> String {
        self.origin.place(self.origin.number(row))
    }
}
