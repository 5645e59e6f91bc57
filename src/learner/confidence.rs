//! AROW (Crammer, Kulesza and Dredze, 2009) and SCW-I (Wang, Zhao and Hoi, 2012).
//!
//! Both keep a covariance matrix Σ. With u = Σv and V = v·u, a round makes w += αu and Σ −= βuuᵀ.

use super::{Direction, Rule, Setting};
use crate::error::{Result, refuse};
use crate::math::{Lanes, MOST_COORDINATE, cap, snap, snap_at, snap_step, two_to};

/// The most features, and dictionary rows, for a full Σ. On a dictionary, a GPU holds u in workgroup memory.
pub(crate) const MOST_COVARYING_FEATURES: usize = 2048;
pub(crate) const MOST_COVARYING_ROWS: usize = 512;

/// A product with an entry of Σ becomes +0 below this.
pub(crate) const LEAST_PRODUCT: f32 = two_to(-100);
/// An entry of √β u becomes +0 below this, so the product of two entries is never too small.
pub(crate) const LEAST_SHARE: f32 = two_to(-50);
pub(crate) const LEAST_VARIANCE: f32 = two_to(-80);
/// A diagonal σ keeps at least this fraction of its value in a round.
pub(crate) const LEAST_KEPT: f32 = two_to(-20);
/// The upper limit on α and β, which keeps their products finite.
pub(crate) const MOST_RATE: f32 = two_to(80);
/// No entry of u exceeds √V while Σ is positive definite. An entry this many times √V shows that V was lost to rounding.
pub(crate) const MOST_EXCESS: f32 = 32.0;

/// Refuses a full Σ with more than `most` dimensions. `kind` names the dimensions in the message.
pub(crate) fn check_covariance(dimensions: usize, most: usize, kind: &str, way_out: &str) -> Result<()> {
    if dimensions > most {
        let mebibytes = (size_of::<f32>() * dimensions * (dimensions + 1) / 2) as f64 / f64::from(1 << 20);
        refuse!(
            "covariance=full is for at most {most} {kind}, but for {dimensions} each stream would need \
             {mebibytes:.1} MiB, and visit all of it in every update; use covariance=diagonal, or {way_out}"
        );
    }
    Ok(())
}

/// A σ of 1 is stored as 0, so that the state starts as zeros, as it does for every other rule.
#[inline(always)]
pub(crate) fn stored(variance: f32) -> f32 {
    variance.keep(variance < 1.0)
}

#[inline(always)]
pub(crate) fn restored(stored: f32) -> f32 {
    if stored == 0.0 { 1.0 } else { stored }
}

#[inline(always)]
pub(crate) fn product<V: Lanes>(a: V, b: V) -> V {
    snap_at(a * b, LEAST_PRODUCT)
}

/// The [`product`] of u = σx and x, which is never negative.
#[inline(always)]
fn square<V: Lanes>(u: V, x: V) -> V {
    (u * x).keep((u * x).ge(x.like(LEAST_PRODUCT)))
}

/// Accumulators for V and for the largest |u|.
#[derive(Clone, Copy)]
pub(crate) struct Spread<V> {
    pub variance: V,
    pub largest: V,
}

impl<V: Lanes> Spread<V> {
    #[inline(always)]
    pub fn none(token: V::Token) -> Self {
        Self { variance: V::splat(token, 0.0), largest: V::splat(token, 0.0) }
    }

    /// Accumulates one coordinate of u and of v.
    #[inline(always)]
    pub fn add(&mut self, u: V, x: V) {
        (self.variance, self.largest) = (self.variance + product(u, x), self.largest.max(u.abs()));
    }

    /// Like [`Self::add`], where Σ is diagonal.
    #[inline(always)]
    pub fn add_diagonal(&mut self, variance: V, x: V) {
        let u = variance * x;
        (self.variance, self.largest) = (self.variance + square(u, x), self.largest.max(u.abs()));
    }

    /// Adds another output's accumulators, in `lanes`.
    #[inline(always)]
    pub fn join(&mut self, other: Self, lanes: V::Mask) {
        self.variance = self.variance + other.variance.keep(lanes);
        self.largest = self.largest.max(other.largest.keep(lanes));
    }

    /// The direction u in `lanes`, with V as its q. The direction is zero where V was lost to rounding.
    #[inline(always)]
    pub fn direction(self, lanes: V::Mask) -> Direction<V> {
        let (Self { variance, largest }, zero) = (self, self.variance.like(0.0));
        let q = snap_at(variance.max(zero), LEAST_PRODUCT);
        let is_sound =
            lanes & largest.lt((q.sqrt() * zero.like(MOST_EXCESS)).min(zero.like(MOST_COORDINATE)));
        Direction { q: q.keep(is_sound), inverse: zero, largest: largest.keep(is_sound) }
    }
}

/// β = 1/(V + r)
#[inline(always)]
fn arow_beta<V: Lanes>(setting: &Setting<V>, variance: V) -> V {
    snap_at(variance.like(1.0) / (variance + setting.shape), LEAST_PRODUCT)
}

#[inline(always)]
pub(super) fn arow_step<V: Lanes>(setting: &Setting<V>, loss: V, variance: V) -> V {
    snap_step((loss * arow_beta(setting, variance)).min(loss.like(MOST_RATE)))
        .keep(setting.weight.is_positive())
}

/// With n = m/√V, the paper's α is (√((nφ²/2)² + φ²ζ) − nψ)/(ζ√V). In this form every intermediate value stays in range.
#[inline(always)]
pub(super) fn scw_step<V: Lanes>(setting: &Setting<V>, margin: V, variance: V) -> V {
    let (phi, one) = (setting.phi, margin.like(1.0));
    let deviation = variance.max(one.like(LEAST_PRODUCT)).sqrt();
    let n = snap(cap(cap(margin, MOST_COORDINATE) / deviation, MOST_COORDINATE));
    let (half, zeta) = (phi * phi * one.like(0.5), one + phi * phi);
    let k = snap(n * half);
    let excess = ((k * k + phi * phi * zeta).sqrt() - n * (one + half)).max(one.like(0.0));
    snap_step((excess / (zeta * deviation)).min(setting.shape).min(one.like(MOST_RATE))).keep(n.lt(phi))
}

/// β, after a step of α. For SCW, with A = αφ√V and S = 2/(A + √(A² + 4)), it is A/((S + A)V).
#[inline(always)]
pub(crate) fn beta<V: Lanes>(rule: Rule, setting: &Setting<V>, alpha: V, variance: V) -> V {
    let beta = if matches!(rule, Rule::Arow | Rule::FullArow) {
        arow_beta(setting, variance)
    } else {
        let variance = variance.max(alpha.like(LEAST_PRODUCT));
        let a = snap(alpha * variance.sqrt()) * setting.phi;
        let s = a.like(2.0) / (a + (a * a + a.like(4.0)).sqrt());
        snap_at((a / (s + a) / variance).min(a.like(MOST_RATE)), LEAST_PRODUCT)
    };
    beta.keep(alpha.is_positive())
}

/// Shrinks a weight's diagonal σ, and returns the weight's increment. `step` is α with its sign.
#[inline(always)]
pub(crate) fn shrink<V: Lanes>(variance: &mut V, x: V, step: V, beta: V) -> V {
    let u = *variance * x;
    let kept = (x.like(1.0) - beta * square(u, x)).max(x.like(LEAST_KEPT));
    *variance = (*variance * kept).max(x.like(LEAST_VARIANCE));
    snap(step * u)
}

/// An entry of √β u. The update subtracts products of these entries from a full Σ, which keeps Σ exactly symmetric.
#[inline(always)]
pub(crate) fn factor<V: Lanes>(root_of_beta: V, u: V) -> V {
    snap_at(root_of_beta * u, LEAST_SHARE)
}

/// The updated value of a σ on the diagonal of a full Σ.
#[inline(always)]
pub(crate) fn lessened<V: Lanes>(variance: V, factor: V) -> V {
    (variance - factor * factor).max(factor.like(LEAST_VARIANCE))
}

/// A σ on the diagonal of Σ after Σ += forget · (I − Σ).
#[inline(always)]
pub(crate) fn relaxed<V: Lanes>(variance: V, forget: V) -> V {
    (variance + forget * (variance.like(1.0) - variance)).min(variance.like(1.0))
}

/// Likewise, an entry off the diagonal.
#[inline(always)]
pub(crate) fn faded<V: Lanes>(covariance: V, forget: V) -> V {
    covariance - product(covariance, forget)
}
