//! A support set that rows join by their novelty alone (Engel, Mannor and Meir, 2004), so that settings can share it.

use std::f32::consts::SQRT_2;

use super::decision::{Change, Encounter, decide, visible};
use super::projection::FLOOR;
use super::{Design, Kernel, Maintenance, Setting, Status, Tally};

/// A score is summed in this many chains, coordinate j in chain j mod 16. Then the upper half of the chains is added to
/// the lower, until one is left.
pub(crate) const CHAINS: usize = 16;

/// What a dictionary made of a round's row, before any stream played the round.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Novelty {
    pub joins: bool,
    /// η alone would have let the row join.
    pub floor_decided: bool,
    /// The row's distance from the span of the earlier rows.
    pub delta: f32,
    /// The squared norm of its projection, once it has joined or not.
    pub p: f32,
}

impl Novelty {
    /// For a row with ‖x‖² = `q`, whose projection onto a dictionary of so many `rows` has the squared norm `p`.
    pub fn new(
        design: &Design,
        (kernel, limits): (&Kernel, &Maintenance),
        rows: u32,
        [q, p]: [f32; 2],
    ) -> Self {
        let own = visible(kernel.own(q), q > 0.0);
        let delta = (own - p).max(0.0).sqrt();
        let distance = if design.problem.has_one_score() { delta } else { SQRT_2 * delta };
        let is_new = distance > limits.eta && rows < limits.budget;
        let joins = is_new && delta > FLOOR * own.sqrt();
        Self { joins, floor_decided: is_new && !joins, delta, p: if joins { own } else { p } }
    }

    /// One stream's part of the round.
    #[inline(always)]
    pub fn decide(
        &self,
        design: &Design,
        (setting, maintenance): (&Setting, &Maintenance),
        seen: &Encounter,
        tally: &mut Tally,
    ) -> Change {
        tally.stop(self.joins && tally.support >= maintenance.max_support, Status::MaxSupport);
        let change = decide(design, (setting, maintenance), seen, tally);
        tally.support += u32::from(self.joins && tally.running());
        tally.floor_decisions += u32::from(self.floor_decided && tally.running());
        Change { delta: self.delta, ..change }
    }
}

/// All that a dictionary depends on, beside the data and its order.
pub(crate) fn dictionary_key(kernel: &Kernel, maintenance: &Maintenance) -> ([u32; 4], [u32; 2]) {
    (kernel.key(), [maintenance.eta.to_bits(), maintenance.budget])
}
