//! How far to step. Censor, Reich and Zaslavski (2008) admit any τ ≤ γ₁ℓ/q with τ ≥ κ whenever ℓ ≥ θ.

use super::task::Verdict;
use super::{Direction, Rule, Setting, confidence, gradient};
use crate::math::{Lanes, MOST_LOSS, snap_step};

/// A round's interval of admissible steps, with the loss and the q that it was computed from.
#[derive(Clone, Copy)]
pub(crate) struct Interval<V> {
    pub loss: V,
    pub q: V,
    pub upper: V,
    pub floor: V,
}

impl<V: Lanes> Interval<V> {
    #[inline(always)]
    pub fn new(setting: &Setting<V>, verdict: &Verdict<V>, direction: &Direction<V>) -> Self {
        let loss = verdict.loss.min(verdict.loss.like(MOST_LOSS));
        let upper = snap_step(setting.gamma1 * loss * direction.inverse);
        Self { loss, q: direction.q, upper, floor: setting.kappa.min(upper).keep(verdict.significant) }
    }
}

pub(crate) struct Step<V: Lanes> {
    pub tau: V,
    /// The rule requires a positive step, so a step that vanishes is an underflow.
    pub is_due: V::Mask,
    /// The admissible interval was empty, because κ exceeded the upper limit. The upper limit takes priority.
    pub violates_kappa: V::Mask,
}

/// `proposal` is the value of a custom rule's formula, or OGD's [`gradient::pace`].
#[inline(always)]
pub(crate) fn choose_step<V: Lanes>(
    rule: Rule,
    setting: &Setting<V>,
    verdict: &Verdict<V>,
    Interval { loss, q, upper, floor }: Interval<V>,
    proposal: V,
) -> Step<V> {
    let tau = match rule {
        Rule::General => upper.min(floor + snap_step(setting.shape * (upper - floor))),
        Rule::Pa => upper,
        Rule::Pa1 => floor.max(setting.shape.min(upper)),
        Rule::Pa2 => floor.max(snap_step(setting.gamma1 * loss / (q + setting.shape))),
        Rule::Perceptron => setting.weight.keep(verdict.mistake),
        Rule::Evaluate => upper.like(0.0),
        Rule::Custom => {
            let limit = upper.max(setting.shape.keep(loss.is_positive() & setting.weight.is_positive()));
            floor.max(snap_step(proposal).min(limit))
        }
        Rule::Ogd | Rule::LogisticOgd | Rule::SquaredOgd => {
            let pace = proposal.max(setting.named[0]);
            gradient::in_range(rule, setting.shape * pace * gradient::slope(rule, setting, verdict))
        }
        Rule::Adagrad
        | Rule::LogisticAdagrad
        | Rule::SquaredAdagrad
        | Rule::Ftrl
        | Rule::LogisticFtrl
        | Rule::SquaredFtrl => gradient::in_range(rule, gradient::slope(rule, setting, verdict)),
        Rule::Arow | Rule::FullArow => confidence::arow_step(setting, loss, q),
        Rule::Scw | Rule::FullScw => confidence::scw_step(setting, verdict.margin(), q),
    };
    let is_due = match rule {
        Rule::Perceptron => tau.is_positive(),
        Rule::Evaluate => tau.nowhere(),
        Rule::Custom => {
            verdict.significant
                & (setting.must_move.is_positive() | proposal.is_positive() & setting.weight.is_positive())
        }
        _ => verdict.significant & setting.must_move.is_positive(),
    };
    Step { tau, is_due, violates_kappa: verdict.significant & q.is_positive() & setting.kappa.gt(upper) }
}
