//! What is kept of a stream once its function is let go.

use crate::learner::{Status, Tally};

#[derive(Debug, Clone, Default)]
pub(crate) struct Outcome {
    pub tally: Tally,
    pub hash: u64,
    pub norm: f64,
    pub test_error: Option<f64>,
    /// A mark for each stop that the stream reached, if its pass had stops.
    pub history: Box<[Mark]>,
}

impl Outcome {
    pub fn failed(&self) -> bool {
        self.tally.status() != Status::Ok
    }
}

/// A stream's figures so far, for its curves.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Mark {
    pub rounds: u32,
    pub mistakes: u32,
    pub support: u32,
    /// Σ|y − f| or Σρ.
    pub error: f64,
}

impl Mark {
    pub fn of(tally: &Tally) -> Self {
        Self {
            rounds: tally.rounds,
            mistakes: tally.mistakes,
            support: tally.support,
            error: tally.error.value(),
        }
    }
}
