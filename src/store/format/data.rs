//! Stored forms of data and its encoding, for models and pickled learners. Earlier versions lack the fields with defaults.

use serde::{Deserialize, Serialize};

use super::wire::{Index, Wire, wire};
use super::work::State;
use crate::data::{self, Scale, Task};
use crate::model;

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Columns(Vec<Column>);

impl Wire for Columns {
    type Live = data::Columns;

    fn freeze(live: &data::Columns) -> Self {
        Self(live.iter().map(Column::freeze).collect())
    }

    fn thaw(self) -> data::Columns {
        self.0.thaw().into()
    }
}

wire! {
    struct Resumable for model::Resumable { coding: Coding, seen: Vec<bool>, kept: Examples, state: State, }
    struct Coding for data::Coding {
        problem: Problem,
        classes: Vec<Label>,
        costs: Vec<Cost>,
        source: Source,
        transform: Transform,
    }
    struct Problem for data::Problem { task: Task, candidates: bool, }
    struct Cost for data::Cost { rho: f32, root: f32, }
    struct Transform for data::Transform {
        scale: Scale,
        indices: Vec<u64>,
        centres: Vec<f64>,
        spreads: Vec<f64>,
        intercept: bool,
        #[serde(default)]
        target_mean: f64,
        #[serde(default)]
        counts_unseen: bool,
        #[serde(default)]
        constants: Vec<(u64, f64)>,
        #[serde(default)]
        bits: Option<u8>,
    }
    struct Schema for data::Schema { width: Index, label: Heading, columns: Columns, #[serde(default)] na: Option<Vec<String>>, #[serde(default)] more_labels: Vec<Heading>, #[serde(default)] has_text_labels: bool, #[serde(default)] hashing: Option<Hashing>, }
    struct Hashing for data::Hashing { bits: u8, crosses: Vec<(String, String)>, }
    struct Heading for data::Heading { position: Index, name: Option<String>, }
    struct Column for data::Column {
        #[serde(flatten)]
        heading: Heading,
        levels: Option<Vec<String>>,
        fill: Option<f64>,
        #[serde(default)]
        words: bool,
        #[serde(default)]
        folds_case: bool,
    }
    struct Examples for data::Examples {
        problem: Problem,
        features: Index,
        outputs: Index,
        entries: Vec<Entry>,
        rows: Vec<Row>,
        examples: Vec<Example>,
        relevant: Vec<u32>,
        costs: Vec<Cost>,
        #[serde(skip)]
        feature_keys: Unstored,
    }
    struct Entry for data::Entry { feature: u32, value: f32, }
    struct Row for data::Row { start: u32, end: u32, q: f32, inverse: f32, smallest: f32, largest: f32, }
    struct Example for data::Example { first_row: u32, rows: u32, first_mark: u32, marks: u32, y: f32, #[serde(default = "unweighted")] weight: f32, }
}

fn unweighted() -> f32 {
    1.0
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(in crate::store) enum Label {
    Number(f64),
    Name(Box<str>),
}

impl Wire for Label {
    type Live = data::Label;

    fn freeze(live: &data::Label) -> Self {
        match live {
            data::Label::Number(number) => Self::Number(*number),
            data::Label::Name(name) => Self::Name(name.clone()),
        }
    }

    fn thaw(self) -> data::Label {
        match self {
            Self::Number(number) => data::Label::Number(number),
            Self::Name(name) => data::Label::Name(name),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "format", rename_all = "lowercase")]
pub(in crate::store) enum Source {
    Array,
    Libsvm { first_index: u8 },
    Csv(Schema),
}

impl Wire for Source {
    type Live = data::Source;

    fn freeze(live: &data::Source) -> Self {
        match *live {
            data::Source::Array => Self::Array,
            data::Source::Libsvm { first_index } => Self::Libsvm { first_index },
            data::Source::Csv(ref schema) => Self::Csv(Schema::freeze(schema)),
        }
    }

    fn thaw(self) -> data::Source {
        match self {
            Self::Array => data::Source::Array,
            Self::Libsvm { first_index } => data::Source::Libsvm { first_index },
            Self::Csv(schema) => data::Source::Csv(schema.thaw()),
        }
    }
}

/// Stored examples are only support rows, and random features have none.
#[derive(Default)]
struct Unstored;

impl Wire for Unstored {
    type Live = data::FeatureKeys;

    fn freeze(_: &Self::Live) -> Self {
        Self
    }

    fn thaw(self) -> Self::Live {
        Self::Live::default()
    }
}
