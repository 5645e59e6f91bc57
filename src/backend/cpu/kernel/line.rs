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

    /// Joins the upper half of the chains to the lower half, until one is left.
    #[inline(always)]
    fn reduce(&self, join: impl Fn(f32, f32) -> f32 + Copy) -> f32 {
        halved::<1>(&halved::<2>(&halved::<4>(&halved::<8>(&self.0, join), join), join), join)[0]
    }
}

/// A way to join chains, which serves vectors and single numbers alike.
#[derive(Clone, Copy)]
pub(super) enum Join {
    Sum,
    Largest,
}

impl Join {
    #[inline(always)]
    fn of<V: Lanes>(self, a: V, b: V) -> V {
        match self {
            Self::Sum => a + b,
            Self::Largest => a.max(b),
        }
    }

    /// [`Run::reduce`] for each of some runs. Four runs share their vectors, which saves most of the shuffling.
    #[inline(always)]
    pub fn reduce<V: Lanes, const G: usize>(self, token: V::Token, runs: &[Run; G]) -> [f32; G] {
        let mut totals = [0.0; G];
        if G != 4 || V::LEN < 4 {
            for at in 0..G {
                totals[at] = runs[at].reduce(|a, b| self.of(a, b));
            }
            return totals;
        }
        let mut folded = [V::splat(token, 0.0); G];
        for at in 0..G {
            let part = |first: usize| runs[at].get::<V>(token, first);
            folded[at] = match V::LEN {
                4 => self.of(self.of(part(0), part(8)), self.of(part(4), part(12))),
                8 => self.of(part(0), part(8)),
                _ => part(0),
            };
        }
        // Interleaving two vectors also brings the lower and the upper half of each together.
        let ([a, b], [c, d]) = (folded[0].interleave(folded[2]), folded[1].interleave(folded[3]));
        let ([low, high], mut all) = (self.of(a, b).interleave(self.of(c, d)), Run::default());
        all.set(0, self.of(low, high));
        let (join, mut all) = (|a, b| self.of(a, b), all.0);
        if V::LEN > 8 {
            let half = halved::<8>(&all, join);
            all[..8].copy_from_slice(&half);
        }
        if V::LEN > 4 {
            let half = halved::<4>(&all, join);
            all[..4].copy_from_slice(&half);
        }
        totals.copy_from_slice(&all[..G]);
        totals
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
        let mut runs = [Run::default(); G];
        for (at, run) in runs.iter_mut().enumerate() {
            for first in (0..CHAINS).step_by(V::LEN) {
                run.set(first, self.0[at][first / V::LEN]);
            }
        }
        Join::Sum.reduce::<V, G>(self.0[0][0].token(), &runs)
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
