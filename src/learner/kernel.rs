//! Kernels, in LIBSVM's terms.

use bytemuck::{Pod, Zeroable};

use super::Point;
use crate::math::{CARRY, Lanes, MOST_KERNEL, cap, carried_exp, snap};

/// exp(−gamma ‖x − s‖²) if the degree is 0, else (gamma x·s + coef0)^degree. The linear kernel has degree 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Kernel {
    pub gamma: f32,
    pub coef0: f32,
    pub degree: u32,
}

impl Kernel {
    /// ‖x‖² + ‖s‖² − 2x·s cancels badly far from the origin, so past this gamma (‖x‖² + ‖s‖²) differences are summed.
    pub const NEAR: f32 = 16.0;

    pub fn new(point: &Point) -> Self {
        let from_width = point.number("sigma2").map(|sigma2| 0.5 / sigma2);
        Self {
            gamma: point.number("gamma").or(from_width).unwrap_or(1.0) as f32,
            coef0: point.number("coef0").unwrap_or(0.0) as f32,
            degree: point.number("degree").map_or(u32::from(point.is("kernel", "linear")), |d| d as u32),
        }
    }

    pub fn is_gaussian(&self) -> bool {
        self.degree == 0
    }

    /// Sorts equal kernels together. Shards are cut along this order.
    pub fn key(&self) -> [u32; 3] {
        bytemuck::cast(*self)
    }

    /// k(x, s) in f64, from x·s and ‖x‖² + ‖s‖².
    pub fn exact(&self, dot: f64, norms: f64) -> f64 {
        let gamma = f64::from(self.gamma);
        match self.is_gaussian() {
            true => libm::exp(-gamma * (norms - 2.0 * dot).max(0.0)),
            false => libm::pow(gamma * dot + f64::from(self.coef0), self.degree.into()),
        }
    }

    /// What a carried value is multiplied by to give the true one.
    pub fn unit(&self) -> f32 {
        if self.is_gaussian() { 1.0 / CARRY } else { 1.0 }
    }

    /// The true value of a carried one.
    #[inline(always)]
    pub fn plain<V: Lanes>(&self, carried: V) -> V {
        snap(carried * carried.like(self.unit()))
    }

    /// k(x, x), from ‖x‖².
    pub fn own(&self, q: f32) -> f32 {
        if self.is_gaussian() { 1.0 } else { self.polynomial(q) }
    }

    /// `norms` is ‖x‖² + ‖s‖².
    #[inline(always)]
    pub fn is_near<V: Lanes>(&self, norms: V) -> V::Mask {
        (norms * norms.like(self.gamma)).le(norms.like(Self::NEAR))
    }

    /// The carried values at some squared distances.
    #[inline(always)]
    pub fn gaussian<V: Lanes, const N: usize>(&self, mut distances: [V; N]) -> [V; N] {
        for distance in &mut distances {
            *distance = *distance * distance.like(-self.gamma);
        }
        carried_exp(distances)
    }

    #[inline(always)]
    pub fn polynomial<V: Lanes>(&self, dot: V) -> V {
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
}
