//! What a round does to a kernel learner: whether its row joins the support set, and how far the function steps.
//!
//! The same code serves a stream with its own support set, and a vector of streams on a shared dictionary. A row joins a
//! dictionary by its novelty alone (Engel, Mannor and Meir, 2004).

use std::array::from_ref;
use std::f32::consts::SQRT_2;

use super::catalogue::{Representation, Rule};
use super::formula::Inputs;
use super::projection::{FLOOR, margin_step};
use super::task::Verdict;
use super::{
    Design, Direction, Interval, Kernel, Maintenance, Setting, Status, Tally, budget, choose_step, gradient,
    settle,
};
use crate::math::{LEAST_VALUE, Lanes, MOST_KERNEL};

/// A round's row in the kernel's space.
#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    /// k(x, x), raised to the arithmetic's least value if the row `is_faint`.
    own: f32,
    /// The row has features, but k(x, x) is too small for the arithmetic.
    is_faint: bool,
    /// For a projection: the squared norm of the row's projection, and the row's distance from the support set's span.
    p: f32,
    pub delta: f32,
    has_classes: bool,
}

/// Whether a row is to join the support set.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub joins: bool,
    /// η alone would have let the row join, but the floor under η kept it out.
    floor_decided: bool,
}

impl Geometry {
    /// For a row with ‖x‖² = `q`.
    #[inline(always)]
    pub fn new(design: &Design, kernel: &Kernel, q: f32, p: f32) -> Self {
        let is_faint = q > 0.0 && kernel.own(q) == 0.0;
        let own = if is_faint { LEAST_VALUE } else { kernel.own(q) };
        let delta = if design.representation.projects() { (own - p).max(0.0).sqrt() } else { 0.0 };
        Self { own, is_faint, p, delta, has_classes: !design.problem.has_one_score() }
    }

    /// p and δ of the update's direction. Between two classes, that direction is √2 times as long as the row.
    #[inline(always)]
    fn of_direction(&self, has_joined: bool) -> (f32, f32) {
        let (p, delta) = if has_joined { (self.own, 0.0) } else { (self.p, self.delta) };
        if self.has_classes { (p + p, SQRT_2 * delta) } else { (p, delta) }
    }

    /// The Projectron's test: a row that `may_join` joins if it is further than η from the span.
    #[inline(always)]
    pub fn place(&self, eta: f32, may_join: bool) -> Placement {
        let is_new = may_join && self.of_direction(false).1 > eta;
        let joins = is_new && self.delta > FLOOR * self.own.sqrt();
        Placement { joins, floor_decided: is_new && !joins }
    }

    /// [`Self::place`] for a stream with its own support set, of size `rows`. An expansion adds every row that it steps on.
    #[inline(always)]
    pub fn place_for_one(
        &self,
        design: &Design,
        limits: &Maintenance,
        verdict: &Verdict<f32>,
        rows: u32,
    ) -> Placement {
        if !design.representation.projects() {
            return Placement { joins: true, floor_decided: false };
        }
        let &Maintenance { eta, u, budget, replaces, .. } = limits;
        let eta = if u > 0.0 {
            (verdict.loss + verdict.loss - self.of_direction(false).0 - 0.5) / (u + u)
        } else {
            eta
        };
        let is_margin_error = design.representation.learns_margins() && !verdict.mistake;
        self.place(eta, !is_margin_error && (rows < budget || replaces != 0))
    }
}

/// The inputs to a round's decision: the row, and how the prediction fared.
pub(crate) struct RoundInputs<'a, V: Lanes> {
    /// The round's number, counted from 1.
    pub round: u32,
    pub row: Geometry,
    pub placement: Placement,
    /// The size of the support set before the round.
    pub rows: u32,
    pub verdict: &'a Verdict<V>,
    /// The score. With several classes, the score of the class to raise.
    pub f: V,
    /// For a task with classes, whether the class to raise differs from the class to lower.
    pub classes_differ: Option<V::Mask>,
    /// The direction Σv, under a rule with variances.
    pub spread: Option<Direction<V>>,
}

/// The streams that decide together: a single stream, or a SIMD vector of streams on one dictionary.
pub(crate) struct Streams<'a, V: Lanes> {
    /// The setting, adjusted for this round's example weight.
    pub setting: &'a Setting<V>,
    pub max_support: V,
    pub tally: &'a mut Tally<V>,
    /// Scratch space for the values of a formula's operations.
    pub formula_values: &'a mut [[V; 1]],
}

pub(crate) struct Change<V> {
    /// τ, with its sign.
    pub step: V,
    /// ‖v‖²
    pub q: V,
}

/// Chooses the step, and counts the round or stops the stream.
#[inline(always)]
pub(crate) fn decide<V: Lanes>(
    design: &Design,
    maintenance: &Maintenance,
    streams: Streams<V>,
    seen: &RoundInputs<V>,
) -> Change<V> {
    let Streams { setting, max_support, tally, formula_values } = streams;
    let &RoundInputs { round, row, placement, rows, verdict, f, .. } = seen;
    let (representation, zero, token) = (design.representation, f.like(0.0), f.token());
    let is_at_limit = f.like(rows as f32).ge(max_support);
    // A dictionary adds its row before the round, whether or not the stream steps.
    if representation.is_shared() && placement.joins {
        tally.stop(is_at_limit, Status::MaxSupport);
    }
    // One faint row among others does no harm, but a loss on it with a score of exactly 0 counts as an underflow.
    if row.is_faint && rows > 0 && design.rule != Rule::Evaluate {
        tally.stop(f.eq(zero) & verdict.loss.is_positive() & setting.weight.is_positive(), Status::Underflow);
    }
    if row.own >= MOST_KERNEL {
        tally.stop(!f.nowhere(), Status::Overflow);
    }

    let mut direction = Direction::in_kernel_space(token, row.own);
    if let Some(differ) = seen.classes_differ {
        direction = direction.between_classes(differ);
    }
    let direction = seen.spread.unwrap_or(direction);
    let (interval, mut proposal) = (Interval::new(setting, verdict, &direction), zero);
    if design.rule.is_paced() {
        proposal = zero.like(gradient::pace(round));
    }
    if let Some(formula) = &design.formula {
        let inputs = Inputs::new(design.problem.task, interval, verdict, tally, row.delta);
        [proposal] = formula.propose(from_ref(setting), |_| inputs, round, formula_values);
    }
    let mut step = choose_step(design.rule, setting, verdict, interval, proposal);

    let (is_full, (p, distance)) = (rows >= maintenance.budget, row.of_direction(placement.joins));
    if representation.projects() && p == 0.0 {
        (step.tau, step.is_due) = (zero, f.nowhere());
    } else if representation.learns_margins() {
        let is_margin_error = !verdict.mistake & verdict.loss.is_positive();
        step.tau = V::select(is_margin_error, margin_step(maintenance, verdict.loss, p, distance), step.tau);
    } else if representation.is_budget_learner() {
        // A budget learner never shares its support set, so there is one lane.
        step.tau = zero.like(budget::step(
            representation,
            maintenance,
            (verdict.sign * f).lane(0),
            row.own,
            is_full,
        ));
        step.is_due = step.tau.is_positive();
        if representation == Representation::Silk {
            step.is_due = step.is_due & verdict.mistake & V::uniform(token, maintenance.margin >= 1.0);
        }
    }
    let grows = placement.joins && !is_full;
    if grows && !representation.is_shared() {
        tally.stop(direction.moves(step.tau) & is_at_limit, Status::MaxSupport);
    }

    let tau = settle(design, design.problem.task, verdict, &step, &direction, tally);
    let counts = if representation.is_shared() { tally.running() } else { tau.is_positive() };
    if representation.is_random() {
        V::set_count(&mut tally.support, counts, rows);
    } else if grows {
        V::count(&mut tally.support, counts);
    } else if placement.floor_decided {
        V::count(&mut tally.floor_decisions, counts);
    }
    Change { step: verdict.sign * tau, q: direction.q }
}
