//! Column types and table width are guessed from the first rows. If later rows contradict the guess, the table is read again.

use crate::data::source::Schema;
use crate::data::{DataOptions, Dataset};
use crate::error::{Result, refuse};

const MOST_PASSES: usize = 8;

/// What an earlier pass found out.
#[derive(Clone, Default)]
pub(in crate::data) struct Corrections {
    /// For each feature column, whether it holds text.
    pub are_text: Option<Vec<bool>>,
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
