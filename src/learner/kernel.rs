//! The mathematics of the kernels. Each is a function of one sum over the features of two rows.

use super::Point;
use super::catalogue::KernelKind::{self, Gaussian, Laplacian, Linear, Polynomial};
use super::catalogue::Parameter::{Coef0, Degree, Gamma, Sigma2};
use crate::math::{CARRY, Lanes, MOST_KERNEL, cap, carried_exp, double_exp, snap};

/// A kernel and its parameters. A parameter that the kind of kernel does not take is 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Kernel {
    pub kind: KernelKind,
    pub gamma: f32,
    pub coef0: f32,
    pub degree: u32,
}

/// One row s against `N` vectors of rows x. Every sum runs over ascending features.
pub(crate) trait Pairs<V: Lanes, const N: usize> {
    /// ‖x‖² + ‖s‖², for one of the `N` vectors.
    fn norms(&self, vector: usize) -> V;
    /// The least and the largest ‖x‖² + ‖s‖² over all the rows x.
    fn extreme_norms(&self) -> [f32; 2];
    /// x·s, which visits only the features of s.
    fn dots(&self) -> [V; N];
    /// Σ term(xⱼ − sⱼ), where term(0) is 0.
    fn differences(&self, term: impl Fn(V) -> V) -> [V; N];
}

impl Kernel {
    /// A placeholder for streams that have no kernel.
    pub const UNUSED: Self = Self { kind: Gaussian, gamma: 0.0, coef0: 0.0, degree: 0 };
    pub const LINEAR: Self = Self { kind: Polynomial, gamma: 1.0, coef0: 0.0, degree: 1 };
    /// ‖x‖² + ‖s‖² − 2x·s cancels badly far from the origin. When gamma (‖x‖² + ‖s‖²) exceeds this, differences are summed.
    pub const NEAR: f32 = 16.0;

    pub fn new(point: &Point) -> Option<Self> {
        let (kind, number) = (point.kernel()?, |parameter| point.number(parameter).unwrap_or(0.0));
        let gamma = point.number(Sigma2).map_or(number(Gamma), |sigma2| 0.5 / sigma2) as f32;
        let kernel = Self { kind, gamma, coef0: number(Coef0) as f32, degree: number(Degree) as u32 };
        Some(if kind == Linear { Self::LINEAR } else { kernel })
    }

    /// A sort key that groups equal kernels. Shards are cut along this order, so the order must not change.
    pub fn key(&self) -> [u32; 4] {
        [self.gamma.to_bits(), self.coef0.to_bits(), self.degree, self.kind as u32]
    }

    /// Whether the kernel is exp(−gamma · a distance). Such values are "carried": multiplied by [`CARRY`].
    #[inline(always)]
    fn is_radial(&self) -> bool {
        !matches!(self.kind, Polynomial | Linear)
    }

    /// The factor that converts a carried value to the true value.
    #[inline(always)]
    pub fn unit(&self) -> f32 {
        if self.is_radial() { 1.0 / CARRY } else { 1.0 }
    }

    /// Converts a carried value to the true value.
    #[inline(always)]
    pub fn plain<V: Lanes>(&self, carried: V) -> V {
        snap(carried * carried.like(self.unit()))
    }

    /// k(x, x), from ‖x‖².
    pub fn own(&self, q: f32) -> f32 {
        if self.is_radial() { 1.0 } else { self.polynomial(q) }
    }

    #[inline(always)]
    pub fn sums<V: Lanes, const N: usize>(&self, pairs: &impl Pairs<V, N>) -> [V; N] {
        match self.kind {
            Gaussian => self.squared_distances(pairs),
            Laplacian => pairs.differences(
                #[inline(always)]
                |difference| difference.abs(),
            ),
            Polynomial | Linear => pairs.dots(),
        }
    }

    /// Turns the [`Self::sums`] of some rows into carried values.
    #[inline(always)]
    pub fn carry<V: Lanes, const N: usize>(&self, rows: &mut [[V; N]]) {
        if self.is_radial() {
            for row in rows {
                let mut exponents = *row;
                for exponent in &mut exponents {
                    *exponent = *exponent * exponent.like(-self.gamma);
                }
                *row = carried_exp(exponents);
            }
        } else {
            for dot in rows.as_flattened_mut() {
                *dot = self.polynomial(*dot);
            }
        }
    }

    #[inline(always)]
    fn is_near<V: Lanes>(&self, norms: V) -> V::Mask {
        (norms * norms.like(self.gamma)).le(norms.like(Self::NEAR))
    }

    #[inline(always)]
    fn squared_distances<V: Lanes, const N: usize>(&self, pairs: &impl Pairs<V, N>) -> [V; N] {
        let [least, largest] = pairs.extreme_norms();
        if !self.is_near(least) {
            return squared_differences(pairs);
        }
        let mut distances = pairs.dots();
        for (vector, distance) in distances.iter_mut().enumerate() {
            *distance = (pairs.norms(vector) - (*distance + *distance)).max(distance.like(0.0));
        }
        if !self.is_near(largest) {
            let differences = squared_differences(pairs);
            for at in 0..N {
                distances[at] = V::select(self.is_near(pairs.norms(at)), distances[at], differences[at]);
            }
        }
        distances
    }

    #[inline(always)]
    fn polynomial<V: Lanes>(&self, dot: V) -> V {
        let base = snap(cap(dot * dot.like(self.gamma) + dot.like(self.coef0), MOST_KERNEL));
        let mut power = base;
        for bit in (0..self.degree.max(1).ilog2()).rev() {
            power = snap(cap(power * power, MOST_KERNEL));
            if self.degree >> bit & 1 == 1 {
                power = snap(cap(power * base, MOST_KERNEL));
            }
        }
        power
    }

    /// The size of a row, for [`Self::exact`]: its L1 norm for the Laplacian kernel, otherwise its squared norm.
    pub fn exact_size(&self, values: impl Iterator<Item = f64>) -> f64 {
        values.map(|x| if self.kind == Laplacian { x.abs() } else { x * x }).sum()
    }

    /// k(x, s) in f64 for `N` rows x. `pairs` has (xⱼ, sⱼ) for the features of s; `own` and `other` are the sizes of x and s.
    #[inline(always)]
    pub fn exact<'x, const N: usize>(
        &self,
        pairs: impl Iterator<Item = (&'x [f64; N], f64)>,
        own: &[f64; N],
        other: f64,
    ) -> [f64; N] {
        let (gamma, mut sums) = (f64::from(self.gamma), [0.0; N]);
        for (x, s) in pairs {
            for at in 0..N {
                // The Laplacian distance starts from ‖x‖₁, which is already right for the features where s is 0.
                sums[at] += if self.kind == Laplacian { (x[at] - s).abs() - x[at].abs() } else { x[at] * s };
            }
        }
        if !self.is_radial() {
            return sums.map(|dot| libm::pow(gamma * dot + f64::from(self.coef0), self.degree.into()));
        }
        for (sum, own) in sums.iter_mut().zip(own) {
            let distance = if self.kind == Laplacian { own + *sum } else { own + other - 2.0 * *sum };
            *sum = -gamma * if distance > 0.0 { distance } else { 0.0 };
        }
        double_exp(&sums)
    }
}

#[inline(always)]
fn squared_differences<V: Lanes, const N: usize>(pairs: &impl Pairs<V, N>) -> [V; N] {
    pairs.differences(
        #[inline(always)]
        |difference| difference * difference,
    )
}
