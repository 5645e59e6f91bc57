//! How far to step. Censor, Reich and Zaslavski (2008) admit any τ ≤ γ₁ℓ/q with τ ≥ κ whenever ℓ ≥ θ.

use super::task::Verdict;
use super::{Direction, Setting};
use crate::math::{Lanes, MOST_LOSS, snap_step};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Rule {
    /// τ = floor + blend · (upper − floor)
    General,
    /// τ = upper
    Pa,
    /// τ = max(floor, min(c, upper))
    Pa1,
    /// τ = max(floor, γ₁ℓ / (q + 1/(2c)))
    Pa2,
    /// τ = 1 on a mistake
    Perceptron,
    /// τ = max(floor, min(the user's formula, upper))
    Custom,
    /// τ = 0, for scoring held-out rows.
    Evaluate,
}

impl Rule {
    pub const ALL: [Self; 7] =
        [Self::General, Self::Pa, Self::Pa1, Self::Pa2, Self::Perceptron, Self::Custom, Self::Evaluate];

    /// The name of its own parameter, if it has one.
    pub fn parameter(self) -> Option<&'static str> {
        match self {
            Self::General => Some("blend"),
            Self::Pa1 | Self::Pa2 => Some("c"),
            Self::Pa | Self::Perceptron | Self::Custom | Self::Evaluate => None,
        }
    }

    /// That parameter in the form that a round uses: [`Setting::shape`].
    pub fn shape(self, value: f64) -> f64 {
        if self == Self::Pa2 { 0.5 / value } else { value }
    }

    /// Whether it may choose τ = 0 though ℓ ≥ θ, where κ allows that.
    pub fn may_rest(self, shape: f64) -> bool {
        self == Self::Custom || (self == Self::General && shape == 0.0)
    }
}

/// The admissible steps of a round, and what they were worked out from.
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
    /// The rule means to move, so a step that vanishes is an underflow.
    pub is_due: V::Mask,
    /// The admissible interval was empty, and its upper end won.
    pub violates_kappa: V::Mask,
}

/// `proposal` is the value of a custom rule's formula.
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
        Rule::Perceptron => upper.like(1.0).keep(verdict.mistake),
        Rule::Evaluate => upper.like(0.0),
        Rule::Custom => floor.max(snap_step(proposal).min(upper)),
    };
    let is_due = match rule {
        Rule::Perceptron => verdict.mistake,
        Rule::Evaluate => tau.nowhere(),
        Rule::Custom => verdict.significant & (setting.must_move.is_positive() | proposal.is_positive()),
        _ => verdict.significant & setting.must_move.is_positive(),
    };
    Step { tau, is_due, violates_kappa: verdict.significant & q.is_positive() & setting.kappa.gt(upper) }
}
