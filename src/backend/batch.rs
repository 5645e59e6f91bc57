//! The seam between the engine and a backend.

use super::{Job, Observer, State};
use crate::error::{Result, run_error};
use crate::learner::Tally;

/// The round at which states were read. Streams that stopped are behind it.
pub(super) fn rounds_reached(states: &[State]) -> u32 {
    states.iter().map(|state| state.tally.rounds).max().unwrap_or(0)
}

pub(crate) trait Processor: Sync {
    /// Starts the streams from zero, or from `saved` states that were read at one round.
    fn load<'a>(&'a self, job: Job<'a>, saved: Option<&[State]>) -> Result<Box<dyn Batch + 'a>>;
}

pub(crate) trait Batch: Send {
    /// Runs every stream until it has done `until` rounds in all, or has stopped.
    ///
    /// A GPU may still be at it when this returns. The other methods wait for it, and report its faults.
    fn advance(&mut self, until: u32) -> Result<()>;

    /// The same, and shows every round that counts.
    fn advance_observed(&mut self, _until: u32, _observe: &Observer) -> Result<()> {
        Err(run_error!("only the CPU can show each round; use --backend cpu"))
    }

    fn tallies(&mut self) -> Result<Vec<Tally>>;

    /// The memory that the streams' functions take now.
    fn bytes(&self) -> u64;

    /// What the largest dictionary would take with just one of its streams.
    fn dictionary_bytes(&self) -> u64 {
        0
    }

    /// Hands over the states in turn, some at a time, so that a large batch is never held twice.
    fn read(&mut self, receive: &mut dyn FnMut(&[State])) -> Result<()>;

    fn states(&mut self) -> Result<Vec<State>> {
        let mut states = Vec::new();
        self.read(&mut |some| states.extend_from_slice(some))?;
        Ok(states)
    }

    /// A batch for a job that evaluates these streams, if it can use their functions where they lie.
    fn evaluator<'s>(&'s mut self, _job: Job<'s>) -> Result<Option<Box<dyn Batch + 's>>> {
        Ok(None)
    }
}
