//! Online gradient descent (Zinkevich, 2003), AdaGrad (Duchi, Hazan and Singer, 2011) and FTRL-Proximal (McMahan et al., 2013).

use super::catalogue::Slope;
use super::confidence::MOST_RATE;
use super::task::Verdict;
use super::{Rule, Setting};
use crate::math::{
    CARRY, LEAST_STEP, Lanes, MOST_INCREMENT, MOST_LOSS, cap, carried_exp, log, snap, snap_step,
};

/// 1/√t
#[inline(always)]
pub(crate) fn pace(round: u32) -> f32 {
    1.0 / (round as f32).sqrt()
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

/// The example's weight h times the slope g of the rule's loss.
#[inline(always)]
pub(super) fn slope<V: Lanes>(rule: Rule, setting: &Setting<V>, verdict: &Verdict<V>) -> V {
    let (margin, one) = (verdict.margin(), verdict.loss.like(1.0));
    match rule.entry().slope {
        Slope::Hinge => setting.weight.keep(verdict.loss.is_positive()),
        Slope::Squared => setting.weight * verdict.error.min(one.like(MOST_LOSS)),
        // 1/(1 + eᵐ), in a form whose exponential is at most 1.
        Slope::Logistic => {
            let e = odds(margin);
            setting.weight * (V::select(margin.lt(one.like(0.0)), one, e) / (one + e))
        }
    }
}

/// Brings a step within the range of the arithmetic. Only the squared loss has slopes that may be too steep.
#[inline(always)]
pub(super) fn in_range<V: Lanes>(rule: Rule, tau: V) -> V {
    snap_step(if rule.entry().slope == Slope::Squared { tau.min(tau.like(MOST_RATE)) } else { tau })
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

/// Updates a weight's −z and √n under FTRL, and returns the increment that takes the weight `w` to its new value.
///
/// `descent` is −ĝ. Keeping √n in place of n saves a square root.
#[inline(always)]
pub(crate) fn follow_leader<V: Lanes>([sum, root]: &mut [V; 2], setting: &Setting<V>, w: V, descent: V) -> V {
    let ([beta, l1, l2, ..], descent, before) = (setting.named, snap(descent), *root);
    *root = (before * before + descent * descent).sqrt();
    *sum = cap(*sum + descent + snap(w * ((*root - before) * setting.shape)), MOST_RATE);
    let (shrunk, divisor) = (*sum - sum.min(l1).max(-l1), l2 + (beta + *root) * setting.shape);
    (snap(cap(shrunk / divisor.max(w.like(LEAST_STEP)), MOST_INCREMENT)) - w)
        .keep(descent.abs().is_positive())
}
