//! What a caller asks of the engine, and how it hears back.

use std::time::Instant;

use super::{Learnt, Outcome, Wave};
use crate::backend::{Observer, Stream};
use crate::data::{Examples, HeldOut};
use crate::error::Result;
use crate::experiment::{Grid, Sweep};

/// Streams of one grid on one data set, and what is wanted of them.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub grid: &'a Grid,
    pub data: &'a Examples,
    /// Scores the functions of streams that reach their last round.
    pub held_out: Option<&'a HeldOut>,
    /// Streams end at this round, if they have so many.
    pub last: u32,
    /// Rounds at which to mark each stream's history, ascending.
    pub stops: &'a [u32],
    /// Whether the recorder wants a stream's function.
    pub wants_function: &'a (dyn Fn(usize) -> bool + Sync),
    /// A stream on a dictionary then gives its state, from which the recorder can work the function out.
    pub defers_functions: bool,
    /// Is shown every round, which keeps the pass on the CPU. A stream that is short of memory may start again.
    pub observer: Option<&'a Observer<'a>>,
}

impl<'a> Pass<'a> {
    /// One that wants nothing but outcomes.
    pub fn new(grid: &'a Grid, data: &'a Examples) -> Self {
        Self {
            grid,
            data,
            held_out: None,
            last: u32::MAX,
            stops: &[],
            wants_function: &|_| false,
            defers_functions: false,
            observer: None,
        }
    }
}

/// Receives what a pass finds, and keeps its checkpoints.
pub(crate) trait Recorder: Send {
    fn finish(&mut self, stream: usize, outcome: Outcome, function: Option<Learnt>);

    fn is_checkpoint_due(&self) -> bool {
        false
    }

    /// Stores all that has finished, and the waves under way. The work of gathering them `began` earlier.
    fn checkpoint(&mut self, _waves: &[&Wave], _began: Instant) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(usize, Outcome, Option<Learnt>) + Send> Recorder for F {
    fn finish(&mut self, stream: usize, outcome: Outcome, function: Option<Learnt>) {
        self(stream, outcome, function);
    }
}

pub(crate) fn stream_of(sweep: &Sweep, grid: &Grid, stream: usize) -> Stream {
    Stream::new(&grid.design, &grid.point(sweep.setting_of(stream)), sweep.order_of(stream))
}
