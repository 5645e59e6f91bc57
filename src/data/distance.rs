//! How far apart rows typically are.

use super::{Entry, Examples};
use crate::math::scramble;

/// Number of row pairs sampled; smaller data has all its pairs measured. Results depend on the sample, so it is fixed.
const PAIRS: u64 = 10_000;
/// Pairs of equal rows are skipped, so up to this many pairs are drawn.
const MOST_TRIES: u64 = 100 * PAIRS;

/// Σ term(aⱼ − bⱼ)
fn distance(mut a: &[Entry], mut b: &[Entry], term: fn(f64) -> f64) -> f64 {
    let mut sum = 0.0;
    while let Some((_, [a, b])) = Entry::next_pair(&mut a, &mut b) {
        sum += term(f64::from(a) - f64::from(b));
    }
    sum
}

impl Examples {
    /// The median distance between rows that differ, or `None` if all rows are equal.
    pub fn median_distance(&self, term: fn(f64) -> f64) -> Option<f64> {
        let rows = self.rows.len() as u64;
        let row = |at: u64| self.entries_of(&self.rows[at as usize]);
        let measured = |pairs: &mut dyn Iterator<Item = [u64; 2]>| {
            let distances = pairs.map(|[a, b]| distance(row(a), row(b), term));
            Vec::from_iter(distances.filter(|&distance| distance > 0.0).take(PAIRS as usize))
        };
        let drawn = |draw: u64| (u64::from(scramble(draw as u32 + 1)) * rows) >> 32;
        let mut distances = match rows * rows.saturating_sub(1) / 2 <= PAIRS {
            true => measured(&mut (0..rows).flat_map(|a| (0..a).map(move |b| [a, b]))),
            false => measured(&mut (0..MOST_TRIES).map(|pair| [2 * pair, 2 * pair + 1].map(drawn))),
        };
        if distances.is_empty() {
            // A sample can miss the few rows that differ from the rest.
            distances = measured(&mut (1..rows).map(|other| [0, other]));
        }
        distances.sort_by(f64::total_cmp);
        let last = distances.len().checked_sub(1)?;
        Some(distances[last / 2].midpoint(distances[last.div_ceil(2)]))
    }
}
