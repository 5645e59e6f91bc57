//! The learners that keep to a budget by discarding rows. `docs/kernels.md` gives their rules and sources.

use super::{Maintenance, Representation};
use crate::data::Order;
use crate::math::{Lanes, MOST_KERNEL, cap, scramble, snap, snap_step};

/// The amount by which each mistake raises the Forgetron's limit on the damage from shrinking.
pub(crate) const ALLOWANCE: f32 = 15.0 / 32.0;

/// τ, given the margin y f.
pub(super) fn step(
    representation: Representation,
    maintenance: &Maintenance,
    margin: f32,
    own: f32,
    is_full: bool,
) -> f32 {
    match representation {
        Representation::Stoptron if is_full => 0.0,
        Representation::Silk if own == 0.0 => 0.0,
        Representation::Silk => {
            snap_step((maintenance.margin - snap(maintenance.retention * margin)) / own).min(maintenance.rate)
        }
        _ => maintenance.rate.keep(margin <= maintenance.margin),
    }
}

/// The slot that RBP empties, which depends on the order and the round alone.
pub(crate) fn random_slot(order: Order, round: u32, slots: u32) -> u32 {
    scramble(scramble(round ^ order.key_high).wrapping_add(order.key_low)) % slots
}

/// The self-tuned Forgetron's factor φ, for an oldest row with |α| = `sigma` and margin `mu`.
///
/// `slack` is 15M/32 − Q, of which the shrinking uses up aφ² + bφ.
pub(crate) fn shrinking(sigma: f32, mu: f32, slack: &mut f32) -> f32 {
    let (sigma, mu) = (snap(sigma), cap(mu, MOST_KERNEL));
    let b = sigma + sigma;
    let a = sigma * sigma - b * mu;
    if a + b <= *slack {
        *slack = (*slack - (a + b)).min(MOST_KERNEL);
        return 1.0;
    }
    let twice = *slack + *slack;
    *slack = 0.0;
    snap(twice / (b + (b * b + (a + a) * twice).max(0.0).sqrt())).min(1.0)
}

/// An integer sort key that puts the largest margin first.
pub(crate) fn largest_first(margin: f32) -> u32 {
    let bits = margin.to_bits();
    if bits >> 31 == 1 { bits } else { 0x7fff_ffff - bits }
}
