//! Rows and labels as they were given.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;

use ndarray::ArrayView2;

use super::Scale;
use super::matrix::{Matrix, sort_row};
use super::{Format, Labels, Source};
use crate::error::{Result, refuse};
use crate::machine::has_room;
use crate::math::snap;
use crate::words::{number_text, size_text};

/// Bytes of memory per entry of the prepared examples, and per row over the whole of reading and preparation.
pub(super) const ENTRY_BYTES: usize = 8;
pub(super) const ROW_BYTES: usize = 176;

#[inline]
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

/// Notes and warnings for the user about how the data was read, and the choices that reading made.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// The columns that were chosen as the label, left out, or taken as categories, named as in an option.
    pub label: Option<String>,
    pub ignored: Vec<String>,
    pub categorical: Vec<String>,
    /// A description of a column that was left out for its consecutive numbers.
    pub counter: Option<String>,
}

/// Where rows came from.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Origin {
    /// The name of all the files together, if there are several.
    pub title: Option<String>,
    /// Each file's name and format, after the offset of its row numbers. Empty for an array or a frame.
    files: Vec<(usize, String, Format)>,
    /// Each row's line or row number in its file, plus that file's offset. Empty if the rows are those of a whole array.
    pub numbers: Vec<usize>,
    /// The numbers of the rows that were dropped or empty.
    pub skipped: Vec<usize>,
}

impl Origin {
    pub fn of_file(name: &str, format: Format) -> Self {
        Self { files: vec![(0, name.into(), format)], ..Self::default() }
    }

    /// Goes on with the file of `next`, if it has one.
    pub fn continue_in(&mut self, next: &Self) {
        let last = self.numbers.last().into_iter().chain(&self.skipped).max().map_or(0, |last| last + 1);
        let offset = last.max(self.offset());
        self.files.extend(next.files.iter().map(|(_, name, format)| (offset, name.clone(), *format)));
    }

    /// What is added to the row numbers of the latest file.
    pub fn offset(&self) -> usize {
        self.files.last().map_or(0, |&(offset, ..)| offset)
    }

    pub fn format(&self) -> Option<Format> {
        self.files.first().map(|&(.., format)| format)
    }

    pub fn name(&self) -> &str {
        self.title.as_deref().or(self.files.first().map(|(_, name, _)| name.as_str())).unwrap_or("the data")
    }

    pub fn number(&self, row: usize) -> usize {
        self.numbers.get(row).copied().unwrap_or(row)
    }

    pub fn place(&self, number: usize) -> String {
        match self.files.iter().rfind(|&&(offset, ..)| offset <= number) {
            Some((offset, name, Format::Parquet | Format::Arrow)) => {
                format!("{name}, row {}", number - offset + 1)
            }
            Some((offset, name, _)) => format!("{name}, line {}", number - offset),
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
    /// The first row of each example's candidates, if every row is a candidate.
    pub(super) group_starts: Option<Vec<usize>>,
    /// For each row, the number of the group that must stay in one fold. Empty without groups.
    pub(super) groups: Vec<u32>,
    /// The row and the index of each cell that `--missing mean` filled in, by row.
    pub(super) gaps: Vec<(usize, u64)>,
    /// True if nothing shows whether a LIBSVM file counts from 0 or from 1.
    pub(super) guesses_first_index: bool,
    /// True if the rows came as lists of the features that they have.
    pub(crate) is_sparse: bool,
    /// True if a row without labels is unlabelled even in a multilabel task.
    pub(super) is_only_predicted: bool,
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
            .map(Self::in_columns)
    }

    /// One example for each list of (index, value) pairs. Indices may come in any order, and need not be dense.
    pub fn from_sparse<T: Into<f64>>(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, T)>>,
        labels: Labels,
    ) -> Result<Self> {
        let (mut data, mut pairs) = (Self { labels, is_sparse: true, ..Self::default() }, Vec::new());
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
        data.check_length(data.labels.len(), "labels")?;
        Ok(data)
    }

    /// Declares sparse rows to be those of a dense array, so that `--scale running` standardises their columns.
    #[must_use]
    pub fn in_columns(self) -> Self {
        Self { is_sparse: false, ..self }
    }

    /// Checks memory for a reader that holds `own_bytes` of its own and has read the fraction `share` of the data.
    pub(super) fn check_room(&self, own_bytes: usize, share: Option<f64>) -> Result<()> {
        let (entries, rows) =
            (ENTRY_BYTES * self.matrix.entries(), ROW_BYTES * self.matrix.len() + own_bytes);
        check_room(self.name(), entries.max(self.matrix.bytes()) + rows, entries + rows, share)
    }

    /// A data set of the given rows, in the given order.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let group_starts = self.group_starts.as_ref().map(|starts| {
            let group = |at: usize| starts.partition_point(|&start| start <= rows[at]);
            (0..rows.len()).filter(|&at| at == 0 || group(at) != group(at - 1)).collect()
        });
        let numbers = rows.iter().map(|&row| self.origin.number(row)).collect();
        let gaps =
            rows.iter().enumerate().flat_map(|(at, &row)| self.gaps_of(row).map(move |index| (at, index)));
        Self {
            matrix: self.matrix.select(rows),
            labels: self.labels.select(rows),
            clean_labels: None,
            weights: rows.iter().filter_map(|&row| self.weights.get(row).copied()).collect(),
            group_starts,
            groups: rows.iter().filter_map(|&row| self.groups.get(row).copied()).collect(),
            gaps: gaps.collect(),
            guesses_first_index: self.guesses_first_index,
            is_sparse: self.is_sparse,
            is_only_predicted: self.is_only_predicted,
            origin: Origin { numbers, ..self.origin.clone() },
            source: self.source.clone(),
            remarks: self.remarks.clone(),
        }
    }

    /// The indices of a row's cells that were filled in with a mean.
    pub(super) fn gaps_of(&self, row: usize) -> impl Iterator<Item = u64> + Clone {
        let later = &self.gaps[self.gaps.partition_point(|&(own, _)| own < row)..];
        later.iter().take_while(move |&&(own, _)| own == row).map(|&(_, index)| index)
    }

    pub(super) fn check_length(&self, count: usize, noun: &str) -> Result<()> {
        if count != self.matrix.len() {
            refuse!("there are {} rows but {count} {noun}; give one for each row", self.matrix.len());
        }
        Ok(())
    }

    /// Gives each row a group. The rows of one group stay in one fold.
    pub fn with_groups<T: Eq + Hash>(mut self, groups: &[T]) -> Result<Self> {
        self.check_length(groups.len(), "groups")?;
        let mut numbers = HashMap::new();
        let number = |group| {
            let next = numbers.len() as u32;
            *numbers.entry(group).or_insert(next)
        };
        self.groups = groups.iter().map(number).collect();
        Ok(self)
    }

    /// Says which example each row is a candidate of, as `qid` does in a LIBSVM file, for
    /// [`DataOptions::candidates`](super::DataOptions). An example's rows are consecutive.
    pub fn with_candidates<T: PartialEq>(mut self, examples: &[T]) -> Result<Self> {
        self.check_length(examples.len(), "candidates")?;
        let starts = (0..examples.len()).filter(|&row| row == 0 || examples[row] != examples[row - 1]);
        self.group_starts = Some(starts.collect());
        Ok(self)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.matrix.len()
    }

    /// Standard scaling, unless centring would fill in sparse rows or every value is 1 already.
    pub(crate) fn suitable_scale(&self) -> Scale {
        let mut are_ones = true;
        self.matrix.for_each(0..self.rows(), |(_, value)| are_ones &= value == 1.0);
        let cells = self.rows() as f64 * (self.matrix.largest_index() as f64 + 1.0);
        match self.source {
            _ if are_ones => Scale::None,
            Source::Csv(_) => Scale::Standard,
            _ if self.matrix.entries() as f64 >= cells / 5.0 => Scale::Standard,
            _ => Scale::MaxAbs,
        }
    }

    pub(crate) fn has_weights(&self) -> bool {
        self.weights.iter().any(|&weight| weight != 1.0)
    }

    pub(crate) fn has_filled_means(&self) -> bool {
        !self.gaps.is_empty()
    }

    pub(crate) fn has_groups(&self) -> bool {
        !self.groups.is_empty()
    }

    /// For each row of the file in turn, whether it is in the data set. A row that is empty or lacks a value may not be.
    pub fn kept_rows(&self) -> Vec<bool> {
        let kept = (0..self.matrix.len()).map(|row| (self.origin.number(row), true));
        let mut rows = Vec::from_iter(kept.chain(self.origin.skipped.iter().map(|&number| (number, false))));
        rows.sort_unstable();
        rows.into_iter().map(|(_, is_kept)| is_kept).collect()
    }

    /// The rows that have a label. If labels `are_sets`, an empty set is one.
    pub(crate) fn labelled(&self, are_sets: bool) -> Cow<'_, Self> {
        let rows = Vec::from_iter((0..self.matrix.len()).filter(|&row| !self.labels.of(row).is_empty()));
        if are_sets || rows.len() == self.matrix.len() { self.into() } else { self.select(&rows).into() }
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
