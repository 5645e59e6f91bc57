//! The properties of an update's direction v that the step size depends on.

use crate::data::Row;
use crate::math::{LEAST_COEFFICIENT, LEAST_VALUE, Lanes};

/// All fields are 0 where there is no direction.
#[derive(Clone, Copy)]
pub(crate) struct Direction<V> {
    /// ‖v‖²
    pub q: V,
    pub inverse: V,
    /// The largest increment that a step of 1 would make.
    pub largest: V,
}

impl<V: Lanes> Direction<V> {
    #[inline(always)]
    pub fn along(token: V::Token, row: &Row) -> Self {
        Self {
            q: V::splat(token, row.q),
            inverse: V::splat(token, row.inverse),
            largest: V::splat(token, row.largest),
        }
    }

    /// The direction k(x, ·), where k(x, x) is `own`.
    #[inline(always)]
    pub fn in_kernel_space(token: V::Token, own: f32) -> Self {
        Self {
            q: V::splat(token, own),
            inverse: V::splat(token, if own > 0.0 { 1.0 / own } else { 0.0 }),
            // The cap ensures that a step that passes `moves` is not snapped to 0 when stored as a coefficient.
            largest: V::splat(token, own.sqrt().min(LEAST_VALUE / LEAST_COEFFICIENT)),
        }
    }

    /// Whether a step of `tau` makes any increment that survives snapping.
    #[inline(always)]
    pub fn moves(&self, tau: V) -> V::Mask {
        (tau * self.largest).ge(tau.like(LEAST_VALUE))
    }

    /// This direction in `lanes`, and `other` elsewhere.
    #[inline(always)]
    pub fn or_else(self, lanes: V::Mask, other: &Self) -> Self {
        Self {
            q: V::select(lanes, self.q, other.q),
            inverse: V::select(lanes, self.inverse, other.inverse),
            largest: V::select(lanes, self.largest, other.largest),
        }
    }

    /// The same row added to one class and taken from another, in the lanes where the two differ.
    #[inline(always)]
    pub fn between_classes(self, differ: V::Mask) -> Self {
        Self {
            q: (self.q + self.q).keep(differ),
            inverse: (self.inverse * self.q.like(0.5)).keep(differ),
            largest: self.largest.keep(differ),
        }
    }
}
