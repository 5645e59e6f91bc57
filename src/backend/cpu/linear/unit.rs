//! Adjacent streams that take their rounds together.

use std::ops::Range;

use crate::backend::{Round, State};
use crate::data::Examples;
use crate::learner::Tally;

/// Is shown a stream's position in its unit, and its rounds.
pub(super) type Receiver<'a> = dyn FnMut(usize, &[Round]) + 'a;

pub(super) trait Unit: Send + Sync {
    /// A unit with one order finds the examples of the rounds laid out in `block`.
    fn run(&mut self, block: &Examples, rounds: Range<u32>);
    fn run_observed(&mut self, block: &Examples, rounds: Range<u32>, receive: &mut Receiver);
    fn tallies(&self) -> Vec<Tally>;
    fn states(&self) -> Vec<State>;
}
