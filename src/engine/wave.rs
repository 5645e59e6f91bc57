//! The terms of a run: a pass over some streams, a wave of them, and the recorder of what they find.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Mark, Outcome};
use crate::backend::{Function, State, Stream};
use crate::data::Prepared;
use crate::error::Result;
use crate::experiment::{Grid, Sweep};

/// Some streams of one grid, on one data set.
pub(crate) struct Pass<'a> {
    pub grid: &'a Grid,
    pub data: &'a Prepared,
    /// Rounds at which to mark each stream's history, ascending.
    pub stops: &'a [u32],
    /// Whether the recorder wants a stream's function.
    pub wants_function: &'a (dyn Fn(usize) -> bool + Sync),
}

/// Streams that have all done the same number of rounds.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Wave {
    pub streams: Vec<usize>,
    pub rounds: u32,
    /// Both are empty before the first round.
    pub states: Vec<State>,
    pub histories: Vec<Vec<Mark>>,
}

impl Wave {
    /// Leaves the first `count` streams, and returns the rest.
    pub(super) fn split_off(&mut self, count: usize) -> Self {
        Self {
            streams: self.streams.split_off(count.min(self.streams.len())),
            rounds: self.rounds,
            states: self.states.split_off(count.min(self.states.len())),
            histories: self.histories.split_off(count.min(self.histories.len())),
        }
    }
}

/// Receives what a pass finds, and keeps its checkpoints.
pub(crate) trait Recorder {
    fn finish(&mut self, stream: usize, outcome: Outcome, function: Option<Function>);

    fn is_checkpoint_due(&self) -> bool {
        false
    }

    /// Stores all that has finished, and the waves under way. The work of gathering them `began` earlier.
    fn checkpoint(&mut self, _waves: &[&Wave], _began: Instant) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(usize, Outcome, Option<Function>)> Recorder for F {
    fn finish(&mut self, stream: usize, outcome: Outcome, function: Option<Function>) {
        self(stream, outcome, function);
    }
}

pub(crate) fn stream_of(sweep: &Sweep, grid: &Grid, stream: usize) -> Stream {
    Stream::new(&grid.design, &grid.point(sweep.setting_of(stream)), sweep.order_of(stream))
}
