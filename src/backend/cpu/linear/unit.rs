//! Adjacent streams that take their rounds together.

use std::ops::Range;

use crate::backend::{Round, State};
use crate::data::{Example, Examples};
use crate::learner::Tally;

/// Is shown a stream's position in its unit, and its rounds.
pub(super) type Receiver<'a> = dyn FnMut(usize, &[Round]) + 'a;

/// Examples in the order of some rounds, and the data that has their rows.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub data: &'a Examples,
    pub examples: &'a [Example],
}

pub(super) trait Unit: Send + Sync {
    /// A unit with one order finds the examples of the rounds laid out in `block`.
    fn run(&mut self, block: Block, rounds: Range<u32>);
    fn run_observed(&mut self, block: Block, rounds: Range<u32>, receive: &mut Receiver);
    fn tallies(&self) -> Vec<Tally>;
    fn states(&self, receive: &mut dyn FnMut(State));
}
