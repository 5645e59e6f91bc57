//! What a caller asks of the engine, and the outcomes that it gets back.

use std::time::Instant;

use super::{Figures, Wave};
use crate::backend::{Function, Observer, State, Stream};
use crate::data::{Examples, HeldOut, Task};
use crate::error::Result;
use crate::experiment::{Grid, Sweep};
use crate::learner::{Design, Status, Tally};

/// Streams of one grid on one data set, and what to record about them.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub grid: &'a Grid,
    pub data: &'a Examples,
    /// Examples on which to score each stream that reaches its last round.
    pub held_out: Option<&'a HeldOut>,
    /// Streams stop at this round, unless they end sooner.
    pub last: u32,
    /// Rounds at which to add a [`Mark`] to each stream's history, ascending.
    pub stops: &'a [u32],
    /// Whether each outcome also keeps its counts after the first epoch.
    pub records_first_epoch: bool,
    /// Whether the recorder wants a stream's function.
    pub wants_function: &'a (dyn Fn(usize) -> bool + Sync),
    /// Whether the recorder wants a stream's final state.
    pub wants_state: &'a (dyn Fn(usize) -> bool + Sync),
    /// If true, a stream on a dictionary gives no function. That takes a back-substitution, so the recorder works it out from
    /// the state on demand.
    pub defers_functions: bool,
    /// Sees every round, which confines the pass to the CPU. It may see a stream restart, if memory runs short.
    pub observer: Option<&'a Observer<'a>>,
}

impl<'a> Pass<'a> {
    /// A pass that records only outcomes.
    pub fn new(grid: &'a Grid, data: &'a Examples) -> Self {
        Self {
            grid,
            data,
            held_out: None,
            last: u32::MAX,
            stops: &[],
            records_first_epoch: false,
            wants_function: &|_| false,
            wants_state: &|_| false,
            defers_functions: false,
            observer: None,
        }
    }
}

/// Receives the results of a pass, and writes its checkpoints.
pub(crate) trait Recorder: Send {
    fn finish(&mut self, stream: usize, outcome: Outcome, learnt: Learnt);

    fn is_checkpoint_due(&self) -> bool {
        false
    }

    /// Saves the finished streams and the unfinished waves. `began` is when work on this checkpoint started.
    fn checkpoint(&mut self, _waves: &[&Wave], _began: Instant) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(usize, Outcome, Learnt) + Send> Recorder for F {
    fn finish(&mut self, stream: usize, outcome: Outcome, learnt: Learnt) {
        self(stream, outcome, learnt);
    }
}

pub(crate) fn stream_of(sweep: &Sweep, grid: &Grid, stream: usize) -> Stream {
    Stream::new(&grid.design, &grid.point(sweep.setting_of(stream)), sweep.order_of(stream))
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Outcome {
    pub tally: Tally,
    /// The counts after the first of several epochs.
    pub first_epoch: Option<Box<Tally>>,
    pub hash: u64,
    pub norm: f64,
    /// For FTRL, the number of weights that are not 0.
    pub nonzero: u64,
    /// On held-out data: the error rate, and the mean absolute error or total cost.
    pub test_error: Option<f64>,
    pub test_loss: Option<f64>,
    /// The other held-out metrics. An outcome read from disk may lack them.
    pub figures: Option<Box<Figures>>,
    /// A mark for each stop that the stream reached, if its pass had stops.
    pub history: Box<[Mark]>,
}

impl Outcome {
    /// What a state shows. Its support rows are in `data`.
    pub fn of(design: &Design, state: &State, data: &Examples) -> Self {
        let nonzero =
            state.weights.iter().take_while(|_| design.rule.is_sparse()).filter(|&&w| w != 0.0).count()
                as u64;
        Self { tally: state.tally, hash: state.hash(data), norm: state.norm(), nonzero, ..Self::default() }
    }

    /// The counts that online rates are taken from. Later epochs repeat rows that the learner has seen, and would flatter it.
    pub fn rated(&self) -> &Tally {
        self.first_epoch.as_deref().unwrap_or(&self.tally)
    }

    pub fn failed(&self) -> bool {
        !matches!(self.tally.status(), Status::Ok | Status::Dropped)
    }

    pub fn is_dropped(&self) -> bool {
        self.tally.status() == Status::Dropped
    }

    /// Drops AUC and average precision, which a run has only if it sorts scores.
    pub fn forget_sorted_figures(&mut self) {
        self.figures.iter_mut().for_each(|own| (own.auc, own.average_precision) = (None, None));
    }

    /// Whether the stream was scored on held-out data, but lacks a metric that this run needs.
    pub fn lacks_figures(&self, design: &Design, sorts_scores: bool) -> bool {
        let is_whole = |figures: &Figures| !sorts_scores || figures.average_precision.is_some();
        let has_figures = design.has_classes() || design.problem.task == Task::Regression;
        has_figures
            && self.test_error.or(self.test_loss).is_some()
            && !self.figures.as_deref().is_some_and(is_whole)
    }
}

/// What a finished stream has learnt, as far as its pass wants it.
pub(crate) struct Learnt {
    pub function: Option<Function>,
    pub state: Option<Box<State>>,
}

/// A stream's counts at one round: a point on its learning curves.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Mark {
    pub rounds: u32,
    pub mistakes: u32,
    pub support: u32,
    /// Σ|y − f|, Σρ or the sum of log losses.
    pub error: f64,
    pub loss: f64,
}

impl Mark {
    pub fn of(tally: &Tally) -> Self {
        Self {
            rounds: tally.rounds,
            mistakes: tally.mistakes,
            support: tally.support,
            error: tally.error.value(),
            loss: tally.loss.value(),
        }
    }
}
