//! The limits of the arithmetic, and the functions that keep numbers within them. `shaders/portable.wgsl` is the twin.

use super::Lanes;

pub(crate) const fn two_to(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// Inputs and increments below this become +0.
pub(crate) const LEAST_VALUE: f32 = two_to(-40);
/// Steps have a lower limit than values, so that learning still works with large features.
pub(crate) const LEAST_STEP: f32 = two_to(-80);
/// The largest norm of a row, and the largest target.
pub(crate) const MOST_INPUT: f32 = two_to(36);
/// A loss this large stops a stream.
pub(crate) const MOST_LOSS: f32 = two_to(40);
/// An increment this large stops a stream.
pub(crate) const MOST_INCREMENT: f32 = two_to(48);
/// The smallest coefficient of a kernel expansion. It is as low as the products with kernel values allow.
pub(crate) const LEAST_COEFFICIENT: f32 = two_to(-63);
/// A kernel value this large stops a stream.
pub(crate) const MOST_KERNEL: f32 = two_to(60);
/// Bounds the results of a triangular solve, which only rounding can make this large.
pub(crate) const MOST_COORDINATE: f32 = two_to(45);

/// "Snaps" x: a magnitude below `least` becomes +0.
#[inline(always)]
pub(crate) fn snap_at<V: Lanes>(x: V, least: f32) -> V {
    x.keep(x.abs().ge(x.like(least)))
}

#[inline(always)]
pub(crate) fn snap<V: Lanes>(x: V) -> V {
    snap_at(x, LEAST_VALUE)
}

#[inline(always)]
pub(crate) fn cap<V: Lanes>(x: V, most: f32) -> V {
    x.min(x.like(most)).max(x.like(-most))
}

/// Snaps a step, which is never negative.
#[inline(always)]
pub(crate) fn snap_step<V: Lanes>(tau: V) -> V {
    tau.keep(tau.ge(tau.like(LEAST_STEP)))
}

/// A bijection of 32 bits in which every input bit affects every output bit: MurmurHash3's finaliser.
#[inline(always)]
pub(crate) fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    bits ^ (bits >> 16)
}
