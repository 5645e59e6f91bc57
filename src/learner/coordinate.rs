//! What a step does to one weight, under a rule that keeps state for each weight.

use super::confidence::shrink;
use super::gradient::adapt;
use super::{RuleState, Setting};
use crate::math::Lanes;

/// The words of rule state that belong to one weight. A rule uses the first [`RuleState::words`] of them.
pub(crate) type Words<V> = [V; RuleState::MOST_WORDS];

/// Updates a weight's rule state, and returns the weight's increment. `x` is the weight's entry of the direction.
#[inline(always)]
pub(crate) fn update_coordinate<V: Lanes>(
    state: RuleState,
    setting: &Setting<V>,
    words: &mut Words<V>,
    x: V,
    step: V,
    beta: V,
) -> V {
    if state.has_variances() {
        shrink(&mut words[0], x, step, beta)
    } else {
        adapt(&mut words[0], setting.shape, step * x)
    }
}

/// Evaluates `$body` with `$constant` as the rule's state, so that a loop over weights has no branch on it.
macro_rules! with_rule_state {
    ($state:expr, $constant:ident => $body:expr) => {
        with_rule_state!($state, $constant => $body; Gradients Variances)
    };
    ($state:expr, $constant:ident => $body:expr; $($variant:ident)+) => {
        match $state {
            $(RuleState::$variant => {
                const $constant: RuleState = RuleState::$variant;
                $body
            })+
            // The backends have separate loops for these two states.
            RuleState::Stateless | RuleState::Covariances => {}
        }
    };
}

pub(crate) use with_rule_state;
