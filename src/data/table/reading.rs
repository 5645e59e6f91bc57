//! Column types and table width are guessed from the first rows. If later rows contradict the guess, the table is read again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Encoder, Header};
use crate::data::inflow::Sink;
use crate::data::source::Schema;
use crate::data::{DataOptions, Dataset};
use crate::error::{Result, refuse};

const MOST_PASSES: usize = 8;

/// What an earlier pass found out.
#[derive(Clone, Default)]
pub(in crate::data) struct Corrections {
    /// By column, whether it holds text. This includes a label column whose numbers must keep their spelling.
    pub are_text: HashMap<usize, bool>,
    /// Columns that will be left out, so their missing cells must drop no row.
    pub unused: HashSet<usize>,
    pub least_width: usize,
    /// What contradicted the earlier pass's guess, for an error message.
    pub surprise: String,
}

#[derive(Clone, Copy)]
pub(in crate::data) struct Wanted<'a> {
    pub options: &'a DataOptions,
    /// The training data's schema, if this table must be read to match it.
    pub known: Option<&'a Schema>,
    pub corrections: &'a Corrections,
    /// True if the labels are a column of the table, rather than passed separately.
    pub has_label: bool,
    /// Takes the rows as they come, in place of one data set at the end. It needs `known`.
    pub sink: Option<&'a Sink<'a>>,
}

/// One table, which may come in several files.
pub(in crate::data) struct Table<'a> {
    pub wanted: Wanted<'a>,
    pub encoder: Option<Encoder<'a>>,
}

impl<'a> Table<'a> {
    /// The encoder, ready for the rows of a file with this header.
    pub fn start(&mut self, header: Arc<Header>) -> Result<&mut Encoder<'a>> {
        let encoder = match self.encoder.take() {
            Some(encoder) => encoder.go_on_in(header)?,
            None => Encoder::new(header, self.wanted)?,
        };
        Ok(self.encoder.insert(encoder))
    }

    pub fn first_header(&self) -> Option<&Header> {
        Some(&self.encoder.as_ref()?.header)
    }

    /// How many more rows are wanted.
    pub fn rows_left(&self) -> usize {
        self.wanted.options.rows.unwrap_or(usize::MAX)
            - self.encoder.as_ref().map_or(0, |encoder| encoder.rows)
    }
}

pub(in crate::data) enum Reading {
    Done(Box<Dataset>),
    Again(Corrections),
}

pub(in crate::data) fn until_settled(
    name: &str,
    can_repeat: bool,
    mut read: impl FnMut(&Corrections) -> Result<Reading>,
) -> Result<Dataset> {
    let mut corrections = Corrections::default();
    for _ in 0..if can_repeat { MOST_PASSES } else { 1 } {
        match read(&corrections)? {
            Reading::Done(data) => return Ok(*data),
            Reading::Again(better) => corrections = better,
        }
    }
    let way_out =
        if can_repeat { "add a header" } else { "a large pipe is read only once, so save it to a file" };
    refuse!("{name}: {}; {way_out}", corrections.surprise)
}
