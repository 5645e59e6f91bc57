//! Random Fourier features (Rahimi and Recht, 2007): a row x becomes z = (cos uⱼ·x, sin uⱼ·x)/√D.

use std::f32::consts::TAU;

use super::{Kernel, KernelKind};
use crate::math::{CARRY, Lanes, MOST_INPUT, cap, cosine_and_sine, log, scramble, snap, two_to};

pub(crate) const MOST_FREQUENCIES: f64 = 1e5;
pub(crate) const TURNS_PER_RADIAN: f32 = 1.0 / TAU;

/// One draw of the frequencies u₁ to u_D. Saved models keep only this, so no constant of the draw may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frequencies {
    /// The key of the stream's order, which comes from the seed and the permutation.
    pub key: [u32; 2],
    /// D
    pub count: u32,
}

impl Frequencies {
    /// The entries that the frequencies from `first` on have for one feature, in turns for each unit of the feature.
    #[inline(always)]
    pub fn draw<V: Lanes>(&self, token: V::Token, kernel: &Kernel, feature_key: u32, first: u32) -> V {
        let seed = scramble(scramble(feature_key ^ self.key[0]).wrapping_add(self.key[1]));
        // An odd multiple of 2⁻²⁴, so neither 0 nor 1, nor an angle whose cosine is 0.
        let uniform = |lane: usize, which: u32| {
            (scramble(seed ^ scramble(2 * (first + lane as u32) + which)) >> 8 | 1) as f32 * two_to(-24)
        };
        let [cosine, sine] = cosine_and_sine(V::from_fn(token, |lane| uniform(lane, 1)));
        let radians = if kernel.kind == KernelKind::Laplacian {
            sine / cosine * sine.like(kernel.gamma)
        } else {
            // Box and Muller's method, for a variance of 2·gamma.
            let logarithm = log(V::from_fn(token, |lane| uniform(lane, 2)));
            (logarithm * sine.like(-4.0) * sine.like(kernel.gamma)).sqrt() * cosine
        };
        snap(cap(radians * sine.like(TURNS_PER_RADIAN), MOST_INPUT))
    }

    /// The two carried coordinates of z for the phase uⱼ·x.
    #[inline(always)]
    pub fn coordinates<V: Lanes>(&self, turns: V) -> [V; 2] {
        let ([cosine, sine], scale) = (cosine_and_sine(turns), turns.like(1.0 / (self.count as f32).sqrt()));
        [snap(cosine * scale) * turns.like(CARRY), snap(sine * scale) * turns.like(CARRY)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_features_of_two_rows_multiply_to_their_kernel_value() {
        let (frequencies, rows) = (Frequencies { key: [5, 9], count: 100_000 }, [[1.0, 0.5], [0.2, -0.5]]);
        for (kind, distance) in [(KernelKind::Gaussian, 1.64), (KernelKind::Laplacian, 1.8)] {
            let kernel = Kernel { kind, gamma: 0.4, ..Kernel::UNUSED };
            let product = |j: u32| {
                let u = [0, 1].map(|feature| frequencies.draw::<f32>((), &kernel, feature, j));
                let [a, b] = rows.map(|x| frequencies.coordinates(u[0] * x[0] + u[1] * x[1]));
                f64::from(a[0] * b[0] + a[1] * b[1]) / f64::from(CARRY).powi(2)
            };
            let found: f64 = (0..frequencies.count).map(product).sum();
            assert!((found - f64::exp(-0.4 * distance)).abs() < 0.006, "{kind}: {found}");
        }
    }
}
