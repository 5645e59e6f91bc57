//! A full covariance Σ, stored as its diagonal and then its lower triangle. `shaders/covariance.wgsl` is the twin.

use super::scaled::add_to_average;
use super::tile::Tile;
use crate::data::Entry;
use crate::learner::confidence::{Spread, factor, faded, lessened, product, relaxed};
use crate::learner::{Direction, Section, triangle};
use crate::math::{Lanes, snap};

impl<V: Lanes, const N: usize> Tile<'_, V, N> {
    /// Works out u = Σx, and keeps it for the update.
    #[inline(always)]
    pub fn covarying_directions(&mut self, entries: &[Entry]) -> [Direction<V>; N] {
        let (features, zero, first) =
            (self.job.data.features, V::splat(self.token, 0.0), self.start_of(Section::Rule(0)));
        let (diagonal, below) = self.weights[first..].split_at(features);
        self.spread.clear();
        self.spread.resize(features, [zero; N]);
        for entry in entries {
            let (own, x) = (entry.feature as usize, zero.like(entry.value));
            let row = triangle(own) - own;
            // The rest of a row of Σ is a column of the triangle.
            let mut column = row + 2 * own;
            for (other, u) in self.spread.iter_mut().enumerate() {
                let value = if other < own {
                    &below[row + other]
                } else if other == own {
                    &diagonal[own]
                } else {
                    column += other;
                    &below[column - other]
                };
                for at in 0..N {
                    u[at] = u[at] + product(value[at], x);
                }
            }
        }
        let (mut spreads, mut directions) =
            ([Spread::none(self.token); N], [Direction::along(self.token, &Default::default()); N]);
        for at in 0..N {
            for entry in entries {
                spreads[at].add(self.spread[entry.feature as usize][at], zero.like(entry.value));
            }
            for u in &self.spread {
                spreads[at].largest = spreads[at].largest.max(u[at].abs());
            }
            directions[at] = spreads[at].direction(!zero.nowhere());
        }
        directions
    }

    #[inline(always)]
    pub fn add_covarying(&mut self, steps: [V; N], directions: &[Direction<V>; N]) {
        let Some(mut roots) = self.betas(steps, directions) else { return };
        for root in &mut roots {
            *root = root.sqrt();
        }
        let (features, first) = (self.job.data.features, self.start_of(Section::Rule(0)));
        for own in 0..features {
            let (u, mut increments) = (&mut self.spread[own], steps);
            for at in 0..N {
                (increments[at], u[at]) = (snap(steps[at] * u[at]), factor(roots[at], u[at]));
            }
            let (factors, variance) = (*u, &mut self.weights[first + own]);
            for at in 0..N {
                variance[at] = lessened(variance[at], factors[at]);
            }
            let row = &mut self.weights[first + features + triangle(own) - own..][..own];
            for (value, others) in row.iter_mut().zip(&self.spread) {
                for at in 0..N {
                    value[at] = value[at] - factors[at] * others[at];
                }
            }
            for (w, increment) in self.weights[own].iter_mut().zip(increments) {
                *w = *w + increment;
            }
            let (totals, age) = (&mut self.weights[features..first], steps[0].like((self.round - 1) as f32));
            add_to_average(totals.get_mut(own), increments, age);
        }
        for at in 0..if self.job.design.forgets { N } else { 0 } {
            let forget = self.settings[at].forget().keep(steps[at].abs().is_positive());
            let (diagonal, below) = self.weights[first..].split_at_mut(features);
            for variance in diagonal {
                variance[at] = relaxed(variance[at], forget);
            }
            for covariance in below {
                covariance[at] = faded(covariance[at], forget);
            }
        }
    }
}
