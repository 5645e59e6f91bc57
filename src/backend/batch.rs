//! The interface between the engine and a backend: batches of streams, and the rounds that an observer sees.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::{Job, State};
use crate::error::{Result, run_error};
use crate::learner::Tally;

/// The round at which states were read. Streams that stopped are behind it.
pub(super) fn rounds_reached(states: &[State]) -> u32 {
    states.iter().map(|state| state.tally.rounds).max().unwrap_or(0)
}

/// Callback for a stream's index in its job and its state. Streams arrive in any order, and on any thread.
pub(crate) type Receive<'a> = dyn Fn(usize, State) + Sync + 'a;

pub(crate) trait Processor: Sync {
    /// Starts the streams from zero, or from `saved` states that were read at one round.
    fn load<'a>(&'a self, job: Job<'a>, saved: Option<&[State]>) -> Result<Box<dyn Batch + 'a>>;
}

pub(crate) trait Batch: Send {
    /// Runs every stream until it has done `until` rounds in all, or has stopped.
    ///
    /// A GPU may still be running when this returns. The other methods wait for the GPU, and report its faults.
    fn advance(&mut self, until: u32) -> Result<()>;

    /// Like [`Self::advance`], and passes every counted round to the observer.
    fn advance_observed(&mut self, _until: u32, _observe: &Observer) -> Result<()> {
        Err(run_error!("only the CPU can show each round; use --backend=cpu"))
    }

    fn tallies(&mut self) -> Result<Vec<Tally>>;

    /// The memory that the streams' functions take now.
    fn bytes(&self) -> u64;

    /// The bytes that the largest dictionary would take with just one of its streams.
    fn dictionary_bytes(&self) -> u64 {
        0
    }

    /// Hands over each state as it is made, so that a large batch is never held twice.
    fn read(&mut self, receive: &Receive) -> Result<()>;

    /// The states of all the batch's `streams`, in job order.
    fn states(&mut self, streams: usize) -> Result<Vec<State>> {
        gather(streams, |receive| self.read(receive), |_, state| state)
    }

    /// A batch that evaluates these streams' functions without copying them, if the backend can do that.
    fn evaluator<'s>(&'s mut self, _job: Job<'s>) -> Result<Option<Box<dyn Batch + 's>>> {
        Ok(None)
    }
}

/// Applies `map` to each state that `read` hands over, and returns the results in stream order.
pub(crate) fn gather<T: Send + Sync>(
    streams: usize,
    read: impl FnOnce(&Receive) -> Result<()>,
    map: impl Fn(usize, State) -> T + Sync,
) -> Result<Vec<T>> {
    let places = Vec::from_iter((0..streams).map(|_| OnceLock::new()));
    read(&|at, state| drop(places[at].set(map(at, state))))?;
    let all = places.into_iter().map(OnceLock::into_inner).collect::<Option<_>>();
    all.ok_or_else(|| run_error!("a backend gave no state for a stream; please report this"))
}

/// One round of one stream.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Round {
    pub example: u32,
    /// f, or f_r − f_s.
    pub score: f32,
    pub loss: f32,
    /// |y − f| for regression, ρ(y, ŷ) for a cost-sensitive task.
    pub error: f32,
    pub mistake: bool,
    /// ℓ ≥ θ.
    pub significant: bool,
    pub tau: f32,
    pub q: f32,
    pub delta: f32,
    /// The round's weight, h.
    pub weight: f32,
    /// In a multiclass task, the best-scored wrong class.
    pub rival: u32,
}

/// Consecutive rounds of one stream.
#[derive(Clone, Copy)]
pub(crate) struct Stretch<'a> {
    /// Number of rounds before these.
    pub done: u32,
    pub rounds: &'a [Round],
    /// For a projection that keeps its rows: φ in one of these rounds, which is z and then δ if the row joined.
    pub coordinates: &'a dyn Fn(usize) -> Vec<f32>,
}

/// Callback for a stream's index and its next rounds. It may be called on any thread.
pub(crate) type Observer<'a> = dyn Fn(usize, Stretch) + Sync + 'a;

/// Counts and timings of the traffic between the host and the device.
#[derive(Default)]
pub(crate) struct Traffic {
    pub submissions: u64,
    pub dispatches: u64,
    pub readbacks: u64,
    pub bytes_uploaded: u64,
    pub bytes_downloaded: u64,
    /// The time in which the device had dispatches to run, by the host's clock.
    pub busy: Duration,
    pub busy_until: Option<Instant>,
    /// The seconds that each stage took, by the device's timestamps.
    pub stamped: BTreeMap<&'static str, f64>,
}
