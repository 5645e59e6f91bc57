//! What a step does to one weight, under a rule that keeps state for each weight.

use super::confidence::{relaxed, shrink};
use super::gradient::{adapt, follow_leader};
use super::{RuleState, Setting};
use crate::math::Lanes;

/// The words of rule state that belong to one weight. A rule uses the first [`RuleState::words`] of them.
pub(crate) type Words<V> = [V; RuleState::MOST_WORDS];

/// A step along a direction.
#[derive(Clone, Copy)]
pub(crate) struct Push<V> {
    /// τ or α, with its sign.
    pub step: V,
    /// β, under a rule with variances.
    pub beta: V,
    pub forgets: bool,
}

/// Updates the rule state of the weight `w`, and returns the weight's increment. `x` is the weight's entry of the direction.
#[inline(always)]
pub(crate) fn update_coordinate<V: Lanes>(
    state: RuleState,
    setting: &Setting<V>,
    words: &mut Words<V>,
    [w, x]: [V; 2],
    Push { step, beta, forgets }: Push<V>,
) -> V {
    match state {
        RuleState::Gradients => adapt(&mut words[0], setting.shape, step * x),
        RuleState::Proximal => follow_leader(words, setting, w, step * x),
        // No caller asks this of a stateless rule.
        RuleState::Variances | RuleState::Covariances | RuleState::Stateless => {
            let increment = shrink(&mut words[0], x, step, beta);
            if forgets {
                words[0] = relaxed(words[0], setting.forget().keep(step.abs().min(x.abs()).is_positive()));
            }
            increment
        }
    }
}

/// Evaluates `$body` with `$constant` as the rule's state, so that a loop over weights has no branch on it.
macro_rules! with_rule_state {
    ($state:expr, $constant:ident => $body:expr) => {
        with_rule_state!($state, $constant => $body; Gradients Variances Proximal)
    };
    ($state:expr, $constant:ident => $body:expr; $($variant:ident)+) => {
        match $state {
            $(RuleState::$variant => {
                const $constant: RuleState = RuleState::$variant;
                $body
            })+
            // The backends have separate loops for the other states.
            _ => {}
        }
    };
}

pub(crate) use with_rule_state;
