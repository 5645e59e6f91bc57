//! Where streams run. A backend loads a batch, advances it some rounds, and reads its state.

pub(crate) mod cpu;
mod function;
pub(crate) mod gpu;
mod state;

pub(crate) use self::function::Function;
pub(crate) use self::state::{Slot, State, Support};
use crate::data::{Examples, Order};
use crate::error::Result;
use crate::learner::{Design, Kernel, Maintenance, Point, Setting, Tally};

/// The way out when a support set outgrows its room.
pub(crate) const SMALLER_SUPPORT: &str = "keep the support set smaller with a larger `eta` or a `budget`";

/// One setting on one order.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stream {
    pub setting: Setting,
    pub kernel: Kernel,
    pub maintenance: Maintenance,
    pub order: Order,
}

impl Stream {
    pub fn new(design: &Design, point: &Point, order: Order) -> Self {
        Self {
            setting: Setting::new(design, point),
            kernel: Kernel::new(point).unwrap_or(Kernel::UNUSED),
            maintenance: Maintenance::new(design.representation, point),
            order,
        }
    }
}

/// Streams that run together. Those of one order should be adjacent, because they then share each row.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub data: &'a Examples,
    pub design: &'a Design,
    pub streams: &'a [Stream],
}

impl Job<'_> {
    /// The weights of one linear learner, followed by its totals if it averages.
    pub fn weights(&self) -> usize {
        self.data.weights() * self.design.layout().words_a_weight()
    }

    /// The state of a linear learner, from all of [`Self::weights`].
    fn linear_state(&self, tally: Tally, mut weights: Vec<f32>) -> State {
        State { tally, totals: weights.split_off(self.data.weights()), weights, ..State::default() }
    }

    /// Whether a stream keeps a total for the rows that have left its support set.
    pub fn retires(&self, stream: &Stream) -> bool {
        self.design.layout().retires(&stream.maintenance)
    }
}

/// The round at which states were read. Streams that stopped are behind it.
fn rounds_reached(states: &[State]) -> u32 {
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

    fn tallies(&mut self) -> Result<Vec<Tally>>;

    /// The memory that the streams' functions take now.
    fn bytes(&self) -> u64;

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
