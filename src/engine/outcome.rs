//! What is kept of a stream once its function is let go.

use super::Figures;
use crate::backend::{Function, State};
use crate::data::Task;
use crate::learner::{Design, Status, Tally};

#[derive(Debug, Clone, Default)]
pub(crate) struct Outcome {
    pub tally: Tally,
    pub hash: u64,
    pub norm: f64,
    /// On held-out data: the error rate, and the mean absolute error or total cost.
    pub test_error: Option<f64>,
    pub test_loss: Option<f64>,
    /// The other held-out figures. Stored work may lack them.
    pub figures: Option<Box<Figures>>,
    /// A mark for each stop that the stream reached, if its pass had stops.
    pub history: Box<[Mark]>,
}

impl Outcome {
    pub fn failed(&self) -> bool {
        !matches!(self.tally.status(), Status::Ok | Status::Dropped)
    }

    pub fn is_dropped(&self) -> bool {
        self.tally.status() == Status::Dropped
    }

    /// Drops the figures that a run which sorts no scores would not have.
    pub fn forget_sorted_figures(&mut self) {
        self.figures.iter_mut().for_each(|own| (own.auc, own.average_precision) = (None, None));
    }

    /// Whether it was scored on held-out data, but lacks a figure that is wanted now.
    pub fn lacks_figures(&self, design: &Design, sorts_scores: bool) -> bool {
        let is_whole = |figures: &Figures| !sorts_scores || figures.average_precision.is_some();
        let has_figures = design.has_classes() || design.problem.task == Task::Regression;
        has_figures
            && self.test_error.or(self.test_loss).is_some()
            && !self.figures.as_deref().is_some_and(is_whole)
    }
}

/// What a finished stream has learnt.
pub(crate) enum Learnt {
    Function(Function),
    /// A stream on a dictionary. Its function takes a back-substitution, which is worth doing only for the few that are used.
    Member(Box<State>),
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
