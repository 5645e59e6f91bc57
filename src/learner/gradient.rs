//! Online gradient descent (Zinkevich, 2003) and AdaGrad (Duchi, Hazan and Singer, 2011).

use super::Setting;
use super::task::Verdict;
use crate::math::{CARRY, LEAST_STEP, Lanes, carried_exp, log, snap};

/// 1/√t
#[inline(always)]
pub(crate) fn pace(round: u32) -> f32 {
    1.0 / (round as f32).sqrt()
}

/// The example's weight h times the slope g of the task's own loss, which is 0 or 1.
#[inline(always)]
pub(super) fn hinge<V: Lanes>(setting: &Setting<V>, verdict: &Verdict<V>) -> V {
    setting.weight.keep(verdict.loss.is_positive())
}

/// exp(−|m|), the odds of the less likely label.
#[inline(always)]
fn odds<V: Lanes>(margin: V) -> V {
    carried_exp([-margin.abs()])[0] * margin.like(1.0 / CARRY)
}

/// scikit-learn raises a probability to at least 2⁻⁵², so no held-out row loses more than this.
pub(crate) const MOST_HELD_OUT_LOG_LOSS: f32 = 52.0 * std::f32::consts::LN_2;

/// log(1 + e⁻ᵐ)
#[inline(always)]
pub(crate) fn log_loss<V: Lanes>(margin: V, is_held_out: bool) -> V {
    let (e, one) = (odds(margin), margin.like(1.0));
    // The second term restores what rounding took from a small e.
    let loss = snap((-margin).max(one.like(0.0)) + (log(one + e) + (e - ((one + e) - one))));
    if is_held_out { loss.min(one.like(MOST_HELD_OUT_LOG_LOSS)) } else { loss }
}

/// The example's weight h times the logistic slope g = 1/(1 + eᵐ), in a form whose exponential is at most 1.
#[inline(always)]
pub(super) fn logistic<V: Lanes>(setting: &Setting<V>, verdict: &Verdict<V>) -> V {
    let (margin, one) = (verdict.margin(), verdict.loss.like(1.0));
    let e = odds(margin);
    setting.weight * (V::select(margin.lt(one.like(0.0)), one, e) / (one + e))
}

/// Adds a weight's squared gradient to its G, and returns the weight's increment.
///
/// A gradient is below 2⁴⁸, so G stops growing at 2¹²¹, where no square changes it any more.
#[inline(always)]
pub(crate) fn adapt<V: Lanes>(squares: &mut V, rate: V, gradient: V) -> V {
    let gradient = snap(gradient);
    *squares = *squares + gradient * gradient;
    snap(rate * (gradient / squares.max(rate.like(LEAST_STEP)).sqrt()))
}
