//! A support set that rows join by their novelty alone (Engel, Mannor and Meir, 2004), so that settings can share it.

use std::array::from_ref;

use super::decision::visible;
use super::projection::{FLOOR, between_classes, margin_step};
use super::task::Verdict;
use super::{
    Design, Direction, Interval, Kernel, Maintenance, Setting, Status, Tally, choose_step, gradient, settle,
};
use crate::math::{Lanes, MOST_KERNEL};

/// A score is summed in this many chains, coordinate j in chain j mod 16. Then the upper half of the chains is added to
/// the lower, until one is left.
pub(crate) const CHAINS: usize = 16;

/// What a dictionary made of a round's row, before any stream played the round.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Novelty {
    /// The rows that it held before.
    pub rows: u32,
    pub joins: bool,
    /// η alone would have let the row join.
    floor_decided: bool,
    /// The row's distance from the span of the earlier rows.
    pub delta: f32,
    /// k(x, x), and whether that was too small for the arithmetic.
    own: f32,
    is_faint: bool,
    /// p and δ of an update's direction, once the row has joined or not.
    projection: (f32, f32),
}

/// A vector of streams on one dictionary.
pub(crate) struct Members<V: Lanes> {
    /// As it is in the present round.
    pub setting: Setting<V>,
    pub max_support: V,
    pub tally: Tally<V>,
    /// Room for the values of a formula's operations.
    pub formula_values: Vec<[V; 1]>,
}

impl Novelty {
    /// For a row with ‖x‖² = `q`, whose projection onto a dictionary of so many `rows` has the squared norm `p`.
    pub fn new(
        design: &Design,
        (kernel, limits): (&Kernel, &Maintenance),
        rows: u32,
        [q, p]: [f32; 2],
    ) -> Self {
        let (own, has_classes) = (visible(kernel.own(q), q > 0.0), !design.problem.has_one_score());
        let delta = (own - p).max(0.0).sqrt();
        let outside = between_classes(has_classes, p, delta);
        let is_new = outside.1 > limits.eta && rows < limits.budget;
        let joins = is_new && delta > FLOOR * own.sqrt();
        let projection = if joins { between_classes(has_classes, own, 0.0) } else { outside };
        Self {
            rows,
            joins,
            floor_decided: is_new && !joins,
            delta,
            own,
            is_faint: own != kernel.own(q),
            projection,
        }
    }
}

impl<V: Lanes> Members<V> {
    /// What `decide` is to a stream with its own support set. Gives the steps with their signs, and ‖v‖².
    ///
    /// `f` is the score, or that of the class to raise. A rule with variances steps along `spread`, which is Σv.
    #[inline(always)]
    pub fn decide(
        &mut self,
        (design, maintenance): (&Design, &Maintenance),
        (round, novelty): (u32, &Novelty),
        (verdict, f): (&Verdict<V>, V),
        (classes_differ, spread): (Option<V::Mask>, Option<Direction<V>>),
    ) -> (V, V) {
        let (setting, tally, zero, (p, distance)) =
            (&self.setting, &mut self.tally, f.like(0.0), novelty.projection);
        if novelty.joins {
            tally.stop(f.like(novelty.rows as f32).ge(self.max_support), Status::MaxSupport);
        }
        if novelty.is_faint && novelty.rows > 0 {
            tally.stop(
                f.eq(zero) & verdict.loss.is_positive() & setting.weight.is_positive(),
                Status::Underflow,
            );
        }
        if novelty.own >= MOST_KERNEL {
            tally.stop(!f.nowhere(), Status::Overflow);
        }

        let mut direction = Direction::in_kernel_space(f.token(), novelty.own);
        if let Some(differ) = classes_differ {
            direction = direction.between_classes(differ);
        }
        let direction = spread.unwrap_or(direction);
        let (interval, mut proposal) = (Interval::new(setting, verdict, &direction), zero);
        if design.rule.is_paced() {
            proposal = zero.like(gradient::pace(round));
        }
        if let Some(formula) = &design.formula {
            [proposal] = formula.propose(from_ref(setting), &[interval], round, &mut self.formula_values);
        }
        let mut step = choose_step(design.rule, setting, verdict, interval, proposal);
        if p == 0.0 {
            (step.tau, step.is_due) = (zero, f.nowhere());
        } else if design.representation.learns_margins() {
            let is_margin_error = !verdict.mistake & verdict.loss.is_positive();
            step.tau =
                V::select(is_margin_error, margin_step(maintenance, verdict.loss, p, distance), step.tau);
        }

        let tau = settle(design.problem.task, verdict, &step, &direction, tally);
        let running = tally.running();
        if novelty.joins {
            V::count(&mut tally.support, running);
        } else if novelty.floor_decided {
            V::count(&mut tally.floor_decisions, running);
        }
        (verdict.sign * tau, direction.q)
    }
}

/// All that a dictionary depends on, beside the data and its order.
pub(crate) fn dictionary_key(kernel: &Kernel, maintenance: &Maintenance) -> ([u32; 4], [u32; 2]) {
    (kernel.key(), [maintenance.eta.to_bits(), maintenance.budget])
}
