//! What a round does to the support set of a kernel learner.

use super::catalogue::{Representation, Rule};
use super::projection::{self, Placement};
use super::task::Verdict;
use super::{Design, Direction, Interval, Maintenance, Setting, Status, Tally, budget, choose_step, settle};
use crate::math::{LEAST_VALUE, MOST_KERNEL};

/// What a round has found out about its row.
pub(crate) struct Encounter {
    pub verdict: Verdict<f32>,
    /// The score, or that of the class to raise.
    pub f: f32,
    /// k(x, x), and whether the row has any features.
    pub own: f32,
    pub has_features: bool,
    /// The squared norm of the row's projection onto the support set.
    pub p: f32,
    /// For a task with classes, whether the one to raise differs from the one to lower.
    pub classes_differ: Option<bool>,
}

/// What is to be done to the function.
#[derive(Default)]
pub(crate) struct Change {
    /// τ, with its sign.
    pub step: f32,
    pub joins: bool,
    /// The row's distance from the span of the support set.
    pub delta: f32,
    /// ‖v‖²
    pub q: f32,
}

/// k(x, x), or for a row that is too faint the least that the arithmetic has.
#[inline(always)]
pub(super) fn visible(own: f32, has_features: bool) -> f32 {
    if has_features && own == 0.0 { LEAST_VALUE } else { own }
}

/// Chooses the step, decides whether the row joins the support set, and counts the round or stops the stream.
pub(crate) fn decide(
    design: &Design,
    (setting, maintenance): (&Setting, &Maintenance),
    seen: &Encounter,
    tally: &mut Tally,
) -> Change {
    let (representation, verdict) = (design.representation, &seen.verdict);
    // One faint row among others does no harm, but a stream that sees nothing of it is too faint to learn.
    let is_faint = seen.has_features && seen.own == 0.0;
    let learns = design.rule != Rule::Evaluate && setting.weight > 0.0;
    tally.stop(
        learns && is_faint && tally.support > 0 && seen.f == 0.0 && verdict.loss > 0.0,
        Status::Underflow,
    );
    tally.stop(seen.own >= MOST_KERNEL, Status::Overflow);

    let own = visible(seen.own, seen.has_features);
    let mut direction = Direction::in_kernel_space((), own);
    if let Some(differ) = seen.classes_differ {
        direction = direction.between_classes(differ);
    }
    let interval = Interval::new(setting, verdict, &direction);
    let proposal =
        design.formula.as_ref().map_or(0.0, |f| f.propose_one(setting, interval, tally.rounds + 1));
    let mut step = choose_step(design.rule, setting, verdict, interval, proposal);

    let is_full = tally.support >= maintenance.budget;
    let mut placement = Placement { joins: true, ..Default::default() };
    if representation.projects() {
        placement = projection::place(
            representation,
            maintenance,
            verdict,
            (seen.p, own),
            seen.classes_differ.is_some(),
            is_full,
            &mut step,
        );
    } else if representation.is_rival() {
        step.tau = budget::step(representation, maintenance, verdict.sign * seen.f, own, is_full);
        step.is_due = step.tau > 0.0
            && (representation != Representation::Silk || verdict.mistake && maintenance.margin >= 1.0);
    }
    let grows = placement.joins && direction.moves(step.tau) && !is_full;
    tally.stop(grows && tally.support >= maintenance.max_support, Status::MaxSupport);

    let tau = settle(design.problem.task, verdict, &step, &direction, tally);
    tally.support += u32::from(tau > 0.0 && grows);
    tally.floor_decisions += u32::from(tau > 0.0 && placement.floor_decided);
    Change {
        step: verdict.sign * tau,
        joins: tau > 0.0 && placement.joins,
        delta: placement.delta,
        q: direction.q,
    }
}
