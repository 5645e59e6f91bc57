//! A table's columns, in models and pickled learners: version 1's, with columns of words and the marks of missing cells.

use serde::{Deserialize, Serialize};

use crate::data;
use crate::store::v1::{Heading, Index, Wire, wire};

pub(in crate::store) const VERSION: u32 = 2;

wire! {
    struct Schema for data::Schema { width: Index, label: Heading, columns: Vec<Column>, na: Option<Vec<String>>, }
    struct Column for data::Column {
        #[serde(flatten)]
        heading: Heading,
        levels: Option<Vec<String>>,
        fill: Option<f64>,
        words: bool,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "format", rename_all = "lowercase")]
pub(in crate::store) enum Source {
    Csv(Schema),
}

impl Source {
    /// None for a source that version 1 can hold.
    pub fn freeze(live: &data::Source) -> Option<Self> {
        let data::Source::Csv(schema) = live else { return None };
        let is_new = schema.na.is_some() || schema.columns.iter().any(|column| column.words);
        is_new.then(|| Self::Csv(Schema::freeze(schema)))
    }

    pub fn thaw(self) -> data::Source {
        let Self::Csv(schema) = self;
        data::Source::Csv(schema.thaw())
    }
}
