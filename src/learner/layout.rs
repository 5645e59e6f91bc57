//! The layout of a stream's state.

use super::catalogue::{Basis, Scales, Storage, TableOf};
use super::{Design, Maintenance, NO_LIMIT, Tally};
use crate::data::Examples;

/// The sections of a stream's state. Backends, checkpoints and the memory cap all size a state by this.
#[derive(Debug, Clone, Copy)]
pub(crate) struct StateLayout {
    storage: Storage,
    /// The words that are kept with each weight, for averaging or for the step rule.
    beside_a_weight: usize,
    scales: Scales,
    table: Option<TableOf>,
    averages: bool,
    counts_predictions: bool,
}

/// How far a state has grown.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Extent {
    pub rows: usize,
    /// The rounds that a table remembers.
    pub window: usize,
    /// The rounds that have a place among the rows that left.
    pub retired: usize,
}

/// The words in each section.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sizes {
    pub weights: usize,
    pub totals: usize,
    pub retired: usize,
    pub table_rows: usize,
    pub table_width: usize,
    /// This follows from the support set alone, so streams with the same set have the same one.
    pub factor: usize,
}

/// Where a row of a Cholesky factor starts.
pub(crate) fn triangle(row: usize) -> usize {
    row * (row + 1) / 2
}

impl Design {
    pub fn layout(&self) -> StateLayout {
        let for_averaging = match self.storage() {
            _ if !self.averages => 0,
            Storage::Weights | Storage::Dictionary => 1,
            // A total, and what it has rounded off.
            Storage::Support(_) => 2,
        };
        let table = self.representation.entry().table;
        let scales = self.rule.scales();
        let beside_a_weight = for_averaging + usize::from(scales != Scales::Unscaled);
        StateLayout {
            storage: self.storage(),
            beside_a_weight,
            scales,
            table,
            averages: self.averages,
            counts_predictions: self.counts_predictions(),
        }
    }
}

impl StateLayout {
    pub fn words_a_weight(self) -> usize {
        1 + self.beside_a_weight
    }

    /// Its present function, and the sum of all so far if it averages.
    pub fn functions(self) -> usize {
        1 + usize::from(self.averages)
    }

    /// The entries of Σ below its diagonal, for so many features or rows.
    pub fn covariances(self, dimensions: usize) -> usize {
        if self.scales == Scales::Covariances { triangle(dimensions.saturating_sub(1)) } else { 0 }
    }

    /// The counts of held-out predictions, for so many outputs.
    pub fn predictions(self, outputs: usize) -> usize {
        if self.counts_predictions { 2 * outputs } else { 0 }
    }

    /// All the words of a linear learner's state.
    pub fn linear_words(self, data: &Examples) -> usize {
        data.weights() * self.words_a_weight()
            + self.covariances(data.features)
            + self.predictions(data.outputs)
    }

    pub fn grows(self) -> bool {
        self.storage != Storage::Weights
    }

    /// Whether a stream keeps a total for the rows that have left its support set.
    pub fn retires(self, maintenance: &Maintenance) -> bool {
        self.averages && maintenance.budget != NO_LIMIT && self.storage != Storage::Dictionary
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
        let totals =
            weights * self.beside_a_weight + self.covariances(weights) + self.predictions(data.outputs);
        let retired = retired * data.outputs;
        Sizes { weights, totals, retired, table_rows, table_width, factor }
    }
}
