//! The mathematics of the Projectron (Orabona, Keshet and Caputo, 2008), and of replacing a support row.
//!
//! With L the Cholesky factor of the support set's kernel matrix and k a row's kernel values, z = L⁻¹k, p = z·z and
//! δ = √(k(x,x) − p).

use super::Maintenance;
use crate::math::{Lanes, MOST_COORDINATE, MOST_KERNEL, cap, snap, snap_at, snap_step, two_to};

/// Below this fraction of √k(x,x), δ is rounding noise.
pub(crate) const FLOOR: f32 = two_to(-6);
/// How fast a row's usage follows its squared kernel value.
pub(crate) const USAGE_RATE: f32 = 0.03;

/// Projectron++'s step on a margin error, where p is not 0.
#[inline(always)]
pub(super) fn margin_step<V: Lanes>(
    &Maintenance { eta, u, .. }: &Maintenance,
    loss: V,
    p: f32,
    delta: f32,
) -> V {
    let (zero, p) = (loss.like(0.0), loss.like(p));
    let tau = snap_step(loss / p).min(loss.like(1.0));
    if u > 0.0 {
        return tau.keep((loss + loss - snap(tau * p) - loss.like((u + u) * delta)).ge(zero));
    }
    let gain = if eta > 0.0 { (loss - loss.like(delta / eta)).max(zero) } else { zero };
    snap_step(tau.min((gain + gain) / p))
}

/// The last step of a row of a triangular solve.
#[inline(always)]
pub(crate) fn coordinate<V: Lanes>(residual: V, diagonal: f32) -> V {
    snap(cap(residual / residual.like(diagonal), MOST_COORDINATE))
}

/// A running mean of k².
pub(crate) fn update_usage(usage: f32, k: f32) -> f32 {
    snap_step(usage + USAGE_RATE * ((k * k).min(MOST_KERNEL) - usage))
}

/// A row's importance: its usage times Σ (α Lᵢᵢ)² over the outputs. The least important row is removed.
pub(crate) fn worth(usage: f32, shares: impl Iterator<Item = f32>) -> f32 {
    let shares = shares.map(|share| snap(cap(share, MOST_COORDINATE)));
    let squares = shares.fold(0.0, |sum: f32, share| (sum + share * share).min(MOST_KERNEL));
    snap_at(usage * squares, two_to(-100))
}

/// A Givens rotation.
#[derive(Clone, Copy)]
pub(crate) struct Rotation {
    cosine: f32,
    sine: f32,
}

impl Rotation {
    /// The rotation that sends (a, b) to (length, 0), and that length. `b` is a diagonal entry, so never 0.
    pub fn clearing(a: f32, b: f32) -> (Self, f32) {
        let length = (a * a + b * b).sqrt();
        (Self { cosine: snap(a / length), sine: snap(b / length) }, length)
    }

    #[inline(always)]
    pub fn apply(self, x: f32, y: f32) -> (f32, f32) {
        (snap(self.cosine * x + self.sine * y), snap(self.cosine * y - self.sine * x))
    }
}
