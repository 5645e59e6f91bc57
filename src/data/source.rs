//! What a data set's feature indices mean, so that a second one can be matched to it.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Hashing;
use crate::error::{Result, refuse};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "format", rename_all = "lowercase")]
pub(crate) enum Source {
    /// Columns count from 0.
    #[default]
    Array,
    /// `first_index` is 0 if the file has that index, and else 1.
    Libsvm { first_index: u8 },
    /// Any table. Features count from 1, along the columns and the levels of each.
    Csv(Schema),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    /// Number of columns, including the label and ignored columns.
    pub width: usize,
    /// The label column. A data frame's labels are passed separately, and count as a last column that may be unnamed.
    pub label: Heading,
    pub columns: Columns,
    /// The cell values that mean missing, if they differ from the defaults.
    pub na: Option<Vec<String>>,
    /// The other label columns, if each label has a 0/1 column of its own.
    pub more_labels: Vec<Heading>,
    /// True if the labels keep their spelling, even where they spell numbers.
    pub has_text_labels: bool,
    /// If present, a text column lists no levels. Its values share the features that follow those of the numeric columns.
    pub hashing: Option<Hashing>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heading {
    /// Counted from 0.
    pub position: usize,
    pub name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    #[serde(flatten)]
    pub heading: Heading,
    /// The sorted values of a text column, which has a feature for each.
    pub levels: Option<Vec<String>>,
    /// The value that replaces a missing cell, or `None` if a missing cell is an error.
    pub fill: Option<f64>,
    /// True if the levels are words, and each feature counts one word's occurrences in a cell.
    #[serde(default)]
    pub words: bool,
    /// True if a word matches a level in any case, and with or without a final full stop.
    #[serde(default)]
    pub folds_case: bool,
}

/// Copies share the columns, which may have a million levels, until one of them is changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<Column>", into = "Vec<Column>")]
pub(crate) struct Columns(Arc<Vec<Column>>);

impl From<Vec<Column>> for Columns {
    fn from(columns: Vec<Column>) -> Self {
        Self(columns.into())
    }
}

impl From<Columns> for Vec<Column> {
    fn from(columns: Columns) -> Self {
        Arc::unwrap_or_clone(columns.0)
    }
}

impl FromIterator<Column> for Columns {
    fn from_iter<I: IntoIterator<Item = Column>>(columns: I) -> Self {
        Vec::from_iter(columns).into()
    }
}

impl<'a> IntoIterator for &'a Columns {
    type Item = &'a Column;
    type IntoIter = std::slice::Iter<'a, Column>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl Deref for Columns {
    type Target = [Column];

    fn deref(&self) -> &[Column] {
        &self.0
    }
}

impl DerefMut for Columns {
    fn deref_mut(&mut self) -> &mut [Column] {
        Arc::<Vec<_>>::make_mut(&mut self.0)
    }
}

impl Heading {
    /// The name that is hashed. A column without one goes by its place `at` among the feature columns.
    pub fn key(&self, at: usize) -> String {
        self.name.as_deref().map_or_else(|| at.to_string(), |name| name.trim().into())
    }
}

impl Column {
    /// A column of numbers.
    pub fn named(name: String, fill: Option<f64>) -> Self {
        Self {
            heading: Heading { position: 0, name: Some(name) },
            levels: None,
            fill,
            words: false,
            folds_case: false,
        }
    }

    pub fn features(&self) -> u64 {
        self.levels.as_ref().map_or(1, |levels| levels.len() as u64)
    }
}

impl Schema {
    /// The schema of a data frame: the feature columns in order, followed by an unnamed label column.
    pub fn of_frame(mut columns: Vec<Column>, na: Option<Vec<String>>) -> Self {
        columns.iter_mut().enumerate().for_each(|(position, column)| column.heading.position = position);
        let (width, label) = (columns.len() + 1, Heading { position: columns.len(), name: None });
        Self {
            width,
            label,
            columns: columns.into(),
            na,
            more_labels: Vec::new(),
            has_text_labels: false,
            hashing: None,
        }
    }

    /// The number of features that a row can have.
    pub fn features(&self) -> u64 {
        let are_all_numbers =
            !self.columns.is_empty() && self.columns.iter().all(|column| column.levels.is_none());
        let hashing = self.hashing.as_ref().filter(|hashing| !are_all_numbers || !hashing.crosses.is_empty());
        self.columns.iter().map(Column::features).sum::<u64>()
            + hashing.map_or(0, |hashing| 1 << hashing.bits)
    }

    /// The name of every feature, from index 1 on.
    pub fn feature_names(&self) -> impl Iterator<Item = String> {
        self.columns.iter().flat_map(|Column { heading, levels, .. }| {
            let name = heading.name.clone().unwrap_or_else(|| format!("column {}", heading.position + 1));
            match levels {
                Some(levels) => levels.iter().map(|level| format!("{name}={level}")).collect(),
                None => vec![name],
            }
        })
    }

    /// The feature index of each column of numbers, ascending, with the column's position in [`Self::columns`].
    pub fn numeric_indices(&self) -> Vec<(u64, usize)> {
        let firsts = self
            .columns
            .iter()
            .scan(1, |next, column| Some(std::mem::replace(next, *next + column.features())));
        firsts.zip(0..).filter(|&(_, at)| self.columns[at].levels.is_none()).collect()
    }
}

impl Source {
    pub fn first_index(&self) -> u64 {
        match self {
            Self::Array => 0,
            Self::Libsvm { first_index } => u64::from(*first_index),
            Self::Csv(_) => 1,
        }
    }

    /// The offset that converts the indices of `other` to this source's indices. `name` is for the error message.
    pub(super) fn shift_for(&self, other: &Self, name: &str) -> Result<i64> {
        match (self, other) {
            // LIBSVM indices are used as they are, whether or not the second file happens to have index 0.
            (Self::Libsvm { .. }, Self::Libsvm { .. }) => Ok(0),
            (Self::Csv(own), Self::Csv(other)) if own != other => refuse!(
                "{name}: its columns were not matched to the training file's; read it with Model::read_data or as `test`"
            ),
            (own, other) => Ok(own.first_index() as i64 - other.first_index() as i64),
        }
    }

    /// The feature name for each of the `indices`, which must be ascending.
    pub fn feature_names(&self, indices: &[u64]) -> Vec<String> {
        let Self::Csv(schema) = self else { return indices.iter().map(u64::to_string).collect() };
        schema
            .feature_names()
            .zip(1..)
            .filter(|(_, index)| indices.binary_search(index).is_ok())
            .map(|(name, _)| name)
            .collect()
    }
}
