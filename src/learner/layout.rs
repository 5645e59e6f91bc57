//! The layout of a stream's state.

use super::catalogue::{Basis, RuleState, Storage, TableOf};
use super::{Design, Maintenance, NO_LIMIT, Tally};
use crate::data::Examples;

/// On a dictionary, a score has this many partial sums (chains), with coordinate j in chain j mod 16. The upper half of the
/// chains is then added to the lower half, repeatedly, until one sum is left.
pub(crate) const CHAINS: usize = 16;

/// A part of a stream's state. The sections follow the weights in this order, and a stream has only those that it needs.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Section {
    /// For the averaged function. Weights and dictionaries keep Σ (t − 1) Δw over the rounds t. Other kernel learners keep a
    /// pair for each weight: its sum over the rounds before the latest, and the rounding error of that sum.
    Average,
    /// One of the words that the rule keeps for each weight.
    Rule(usize),
    /// The rows of a full Σ, each up to its diagonal.
    Covariances,
    /// In held-out scoring: how often each class was predicted rightly, and how often wrongly.
    Predictions,
}

/// The offsets and sizes of the sections. Backends, checkpoints and the memory cap all compute a state's size from this.
#[derive(Debug, Clone, Copy)]
pub(crate) struct StateLayout {
    storage: Storage,
    /// The words of [`Section::Average`] for each weight.
    average_words: usize,
    rule: RuleState,
    table: Option<TableOf>,
    counts_predictions: bool,
    is_random: bool,
}

/// How far a state has grown.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Extent {
    pub rows: usize,
    /// The number of recent rounds that the table of kernel values covers.
    pub window: usize,
    /// The number of rounds with an entry in the totals of removed rows, which are indexed by the round that added the row.
    pub retired: usize,
}

/// The number of words in each section.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sizes {
    pub weights: usize,
    /// The total for the sections after the weights.
    pub extra: usize,
    pub retired: usize,
    pub table_rows: usize,
    pub table_width: usize,
    /// The Cholesky factor. It depends only on the support set, so streams with the same set have the same factor.
    pub factor: usize,
}

/// Where a row of a Cholesky factor starts.
pub(crate) fn triangle(row: usize) -> usize {
    row * (row + 1) / 2
}

impl Design {
    pub fn layout(&self) -> StateLayout {
        let average_words = match self.storage() {
            _ if !self.averages => 0,
            Storage::Weights | Storage::Dictionary => 1,
            Storage::Support(_) => 2,
        };
        StateLayout {
            storage: self.storage(),
            average_words,
            rule: self.rule.state(),
            table: self.representation.entry().table,
            counts_predictions: self.counts_predictions(),
            is_random: self.representation.is_random(),
        }
    }
}

impl StateLayout {
    /// The number of words per weight before a section. Multiply by the number of weights to get the section's offset.
    #[inline]
    pub fn place(self, section: Section) -> usize {
        match section {
            Section::Average => 1,
            Section::Rule(word) => 1 + self.average_words + word,
            Section::Predictions if self.is_random => 1,
            // No stream has both.
            Section::Covariances | Section::Predictions => self.words_per_weight(),
        }
    }

    #[inline]
    pub fn words_per_weight(self) -> usize {
        // Shared coordinates have room only for words of each weight, so there the first of those words count predictions.
        1 + self.average_words + self.rule.words() + usize::from(self.is_random && self.counts_predictions)
    }

    /// The number of entries of Σ below its diagonal. `dimensions` counts features or dictionary rows.
    pub fn covariances(self, dimensions: usize) -> usize {
        if self.rule.has_covariances() { triangle(dimensions.saturating_sub(1)) } else { 0 }
    }

    /// The number of words that count held-out predictions.
    pub fn predictions(self, outputs: usize) -> usize {
        if self.counts_predictions && !self.is_random { 2 * outputs } else { 0 }
    }

    /// The total number of words in a linear learner's state.
    pub fn linear_words(self, data: &Examples) -> usize {
        data.weights() * self.words_per_weight()
            + self.covariances(data.features)
            + self.predictions(data.outputs)
    }

    /// The number of support rows among `rows` coordinates. Random features have none.
    pub fn slots(self, rows: usize) -> usize {
        if self.is_random { 0 } else { rows }
    }

    pub fn grows(self) -> bool {
        self.storage != Storage::Weights
    }

    /// Whether a stream keeps a total for the rows that have left its support set.
    pub fn retires(self, maintenance: &Maintenance) -> bool {
        self.average_words > 0 && maintenance.budget != NO_LIMIT && self.storage != Storage::Dictionary
    }

    pub fn extent(self, maintenance: &Maintenance, tally: &Tally) -> Extent {
        Extent {
            rows: tally.support as usize,
            window: maintenance.window.min(tally.rounds) as usize,
            retired: if self.retires(maintenance) { tally.rounds as usize } else { 0 },
        }
    }

    pub fn sizes(self, data: &Examples, Extent { rows, window, retired }: Extent) -> Sizes {
        let (weights, factor) = match self.storage {
            Storage::Weights => (data.weights(), 0),
            Storage::Dictionary if self.is_random => (rows * data.outputs, 0),
            Storage::Support(Basis::Rows) => (rows * data.outputs, 0),
            Storage::Support(Basis::Orthonormal) | Storage::Dictionary => {
                (rows * data.outputs, triangle(rows))
            }
        };
        let (table_rows, table_width) = match self.table {
            None => (0, 0),
            Some(TableOf::Support) => (rows, rows),
            Some(TableOf::Window) => (rows, window),
        };
        let extra = weights * (self.words_per_weight() - 1)
            + self.covariances(weights)
            + self.predictions(data.outputs);
        let retired = retired * data.outputs;
        Sizes { weights, extra, retired, table_rows, table_width, factor }
    }
}
