//! Dense lines along a dictionary: a row's coordinates, or a stream's weights. Each SIMD lane holds a partial sum, or chain.

use bytemuck::{Pod, Zeroable};

use crate::learner::CHAINS;
use crate::math::{LEAST_VALUE, Lanes, snap};

/// One term of each chain, in one cache line. Zeros fill the last run of a line.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Run(pub [f32; CHAINS]);

impl Run {
    /// One vector of its chains, from chain `first` on.
    #[inline(always)]
    pub fn get<V: Lanes>(&self, token: V::Token, first: usize) -> V {
        V::load(token, &self.0[first..])
    }

    #[inline(always)]
    pub fn set<V: Lanes>(&mut self, first: usize, values: V) {
        values.store(&mut self.0[first..]);
    }

    #[inline(always)]
    pub fn add<V: Lanes>(&mut self, first: usize, terms: V) {
        self.set(first, self.get::<V>(terms.token(), first) + terms);
    }

    /// The sum of its chains.
    #[inline(always)]
    pub fn sum(&self) -> f32 {
        self.reduce(|a, b| a + b)
    }

    #[inline(always)]
    pub fn largest(&self) -> f32 {
        self.reduce(Lanes::max)
    }

    /// Joins the upper half of the chains to the lower half, until one is left.
    #[inline(always)]
    fn reduce(&self, join: impl Fn(f32, f32) -> f32 + Copy) -> f32 {
        halved::<1>(&halved::<2>(&halved::<4>(&halved::<8>(&self.0, join), join), join), join)[0]
    }
}

/// The chains of `G` sums, in as many vectors as they need.
struct Sums<V, const G: usize>([[V; CHAINS]; G]);

impl<V: Lanes, const G: usize> Sums<V, G> {
    #[inline(always)]
    fn add(&mut self, at: usize, first: usize, terms: V) {
        self.0[at][first / V::LEN] = self.0[at][first / V::LEN] + terms;
    }

    #[inline(always)]
    fn totals(self) -> [f32; G] {
        let mut totals = [0.0; G];
        for (at, total) in totals.iter_mut().enumerate() {
            let mut chains = Run::default();
            for first in (0..CHAINS).step_by(V::LEN) {
                chains.set(first, self.0[at][first / V::LEN]);
            }
            *total = chains.sum();
        }
        totals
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
    let mut sums = Sums([[V::splat(token, 0.0); CHAINS]; G]);
    for run in 0..z.len() {
        for first in (0..CHAINS).step_by(V::LEN) {
            for (at, line) in weights.iter().enumerate() {
                sums.add(at, first, line[run].get::<V>(token, first) * z[run].get(token, first));
            }
        }
    }
    sums.totals()
}

/// [`add_multiple`] of `z` and then [`dots`] with `next`, which is as long, with one load of each weight.
#[inline(always)]
pub(super) fn add_and_dots<V: Lanes, const G: usize, const SNAPS: bool>(
    token: V::Token,
    mut weights: [&mut [Run]; G],
    steps: [f32; G],
    [z, next]: [&[Run]; 2],
) -> [f32; G] {
    let next = &next[..z.len()];
    for line in &mut weights {
        *line = &mut std::mem::take(line)[..z.len()];
    }
    let mut sums = Sums([[V::splat(token, 0.0); CHAINS]; G]);
    for run in 0..z.len() {
        for first in (0..CHAINS).step_by(V::LEN) {
            let [z, next]: [V; 2] = [z[run].get(token, first), next[run].get(token, first)];
            for (at, line) in weights.iter_mut().enumerate() {
                let increment = z.like(steps[at]) * z;
                let w = line[run].get::<V>(token, first) + if SNAPS { snap(increment) } else { increment };
                line[run].set(first, w);
                sums.add(at, first, w * next);
            }
        }
    }
    sums.totals()
}

/// The least magnitude in a line, zeros apart.
#[inline(always)]
pub(super) fn least<V: Lanes>(token: V::Token, line: &[Run]) -> f32 {
    let (most, mut all) = (V::splat(token, f32::MAX), Run::default());
    for first in (0..CHAINS).step_by(V::LEN) {
        let mut least = most;
        for run in line {
            let size = run.get::<V>(token, first).abs();
            least = least.min(V::select(size.is_positive(), size, most));
        }
        all.set(first, least);
    }
    all.reduce(Lanes::min)
}

/// Whether one of these steps along a line, whose [`least`] entry is given, makes an increment that snaps to 0.
#[inline(always)]
pub(super) fn may_snap<V: Lanes>(steps: V, least: f32) -> bool {
    V::any(steps.abs().is_positive() & (steps.abs() * steps.like(least)).lt(steps.like(LEAST_VALUE)))
}

#[inline(always)]
fn halved<const HALF: usize>(chains: &[f32], join: impl Fn(f32, f32) -> f32) -> [f32; HALF] {
    let mut sums = [0.0; HALF];
    for at in 0..HALF {
        sums[at] = join(chains[at], chains[at + HALF]);
    }
    sums
}

/// w += snap(step · z)
#[inline(always)]
pub(super) fn add_multiple<V: Lanes>(token: V::Token, weights: &mut [Run], step: f32, z: &[Run]) {
    for (weights, z) in weights.iter_mut().zip(z) {
        for first in (0..CHAINS).step_by(V::LEN) {
            weights.add(first, snap(V::splat(token, step) * z.get(token, first)));
        }
    }
}
