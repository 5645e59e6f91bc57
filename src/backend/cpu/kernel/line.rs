//! Dense lines along a dictionary: a row's coordinates, or a stream's weights. Each SIMD lane holds a partial sum, or chain.

use bytemuck::{Pod, Zeroable};

use crate::learner::CHAINS;
use crate::math::{Lanes, snap};

/// One term of each chain, in one cache line. Zeros fill the last run of a line.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Run(pub [f32; CHAINS]);

impl Run {
    /// The sum of its chains.
    #[inline(always)]
    pub fn sum(&self) -> f32 {
        halved::<1>(&halved::<2>(&halved::<4>(&halved::<8>(&self.0))))[0]
    }
}

/// w·z for `G` lines of weights, which share each load of z and hide each other's latency.
#[inline(always)]
pub(super) fn dots<V: Lanes, const G: usize>(
    token: V::Token,
    mut weights: [&[Run]; G],
    z: &[Run],
) -> [f32; G] {
    for line in &mut weights {
        *line = &line[..z.len()];
    }
    let mut chains = [Run::default(); G];
    for first in (0..CHAINS).step_by(V::LEN) {
        let mut sums = [V::splat(token, 0.0); G];
        for (run, z) in z.iter().enumerate() {
            let z = V::load(token, &z.0[first..]);
            for at in 0..G {
                sums[at] = sums[at] + V::load(token, &weights[at][run].0[first..]) * z;
            }
        }
        for at in 0..G {
            sums[at].store(&mut chains[at].0[first..]);
        }
    }
    let mut dots = [0.0; G];
    for at in 0..G {
        dots[at] = chains[at].sum();
    }
    dots
}

/// Adds the upper half of some chains to the lower.
#[inline(always)]
fn halved<const HALF: usize>(chains: &[f32]) -> [f32; HALF] {
    let mut sums = [0.0; HALF];
    for at in 0..HALF {
        sums[at] = chains[at] + chains[at + HALF];
    }
    sums
}

/// w += snap(step · z)
#[inline(always)]
pub(super) fn add_multiple<V: Lanes>(token: V::Token, weights: &mut [Run], step: f32, z: &[Run]) {
    let step = V::splat(token, step);
    for (Run(weights), Run(z)) in weights.iter_mut().zip(z) {
        for first in (0..CHAINS).step_by(V::LEN) {
            let sum = V::load(token, &weights[first..]) + snap(step * V::load(token, &z[first..]));
            sum.store(&mut weights[first..]);
        }
    }
}
