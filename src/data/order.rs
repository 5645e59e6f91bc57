//! The order in which a stream sees the examples. `shaders/order.wgsl` is the WGSL counterpart.
//!
//! A shuffle is a keyed Feistel network, so any position can be computed alone and a million shuffles take no
//! memory. Stored results depend on every constant here: none may change.

use bytemuck::{Pod, Zeroable};

use crate::math::scramble;

/// A network on fewer bits reaches too few of the permutations.
const LEAST_BITS: u32 = 8;
const GOLDEN: u32 = 0x9e37_79b9;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Order {
    pub key_low: u32,
    pub key_high: u32,
    /// 0 is file order.
    pub permutation: u32,
}

impl Order {
    pub fn new(seed: u64, permutation: u32) -> Self {
        let key = twox_hash::XxHash3_64::oneshot_with_seed(seed, &permutation.to_le_bytes());
        Self { key_low: key as u32, key_high: (key >> 32) as u32, permutation }
    }

    /// File order with the same keys, which still seed the Randomized Budget Perceptron.
    pub fn unshuffled(self) -> Self {
        Self { permutation: 0, ..self }
    }

    /// Fills `examples` with the example indices, below `count`, for the rounds from `first` on. Each epoch is reshuffled.
    ///
    /// Inlined so that it is compiled for the caller's instruction set.
    #[inline(always)]
    pub fn fill(&self, first: u32, count: u32, mut examples: &mut [u32]) {
        let (mut epoch, mut start) = (first / count, first % count);
        while !examples.is_empty() {
            let (positions, later) = examples.split_at_mut(examples.len().min((count - start) as usize));
            positions.iter_mut().zip(start..).for_each(|(position, at)| *position = at);
            if self.permutation != 0 {
                self.shuffle(epoch, count, positions);
            }
            (examples, epoch, start) = (later, epoch + 1, 0);
        }
    }

    #[inline(always)]
    fn shuffle(&self, epoch: u32, count: u32, positions: &mut [u32]) {
        let keys = [scramble(self.key_low ^ scramble(epoch)), scramble(self.key_high.wrapping_add(epoch))];
        let bits = (u32::BITS - (count - 1).leading_zeros()).max(LEAST_BITS);
        for position in &mut *positions {
            *position = feistel(*position, bits, keys);
        }
        // The network permutes a power-of-two range. Reapplying it until the result is below `count` permutes `0..count`.
        for position in positions {
            while *position >= count {
                *position = feistel(*position, bits, keys);
            }
        }
    }
}

#[inline(always)]
fn feistel(position: u32, bits: u32, keys: [u32; 2]) -> u32 {
    let low_bits = bits / 2;
    let (mut low, mut high) = (position & ((1 << low_bits) - 1), position >> low_bits);
    for stage in 0..3_u32 {
        let offset = stage.wrapping_mul(GOLDEN);
        low ^= scramble(high ^ keys[0].wrapping_add(offset)) >> (32 - low_bits);
        high ^= scramble(low ^ keys[1].wrapping_add(offset)) >> (32 - (bits - low_bits));
    }
    high << low_bits | low
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn shuffle(seed: u64, permutation: u32, epoch: u32, count: u32) -> Vec<u32> {
        let mut examples = vec![0; count as usize];
        Order::new(seed, permutation).fill(epoch * count, count, &mut examples);
        examples
    }

    #[test]
    fn every_epoch_visits_every_example_once() {
        for count in [1, 2, 3, 255, 256, 257, 1000, 65_537] {
            for epoch in 0..3 {
                let mut seen = shuffle(7, 2, epoch, count);
                seen.sort_unstable();
                assert_eq!(seen, Vec::from_iter(0..count));
            }
        }
    }

    #[test]
    fn seed_permutation_and_epoch_each_change_the_shuffle() {
        let first = shuffle(0, 1, 0, 100);
        for other in [shuffle(1, 1, 0, 100), shuffle(0, 2, 0, 100), shuffle(0, 1, 1, 100)] {
            assert!(first.iter().zip(&other).filter(|(a, b)| a == b).count() < 8);
        }
        assert_eq!(shuffle(9, 0, 2, 5), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn all_orders_of_five_examples_are_equally_likely() {
        let mut counts = HashMap::new();
        (1..=60_000)
            .for_each(|permutation| *counts.entry(shuffle(0, permutation, 0, 5)).or_insert(0.0) += 1.0);
        let chi_squared: f64 = counts.values().map(|count| (count - 500.0) * (count - 500.0) / 500.0).sum();
        assert_eq!(counts.len(), 120);
        assert!(chi_squared < 173.0, "{chi_squared} is past the 99.9% point for 119 degrees of freedom");
    }

    #[test]
    fn a_sorted_file_is_mixed_as_a_random_shuffle_would_mix_it() {
        for permutation in 1..=20 {
            let order = shuffle(0, permutation, 0, 40_000);
            let changes = order.windows(2).filter(|pair| (pair[0] < 20_000) != (pair[1] < 20_000)).count();
            assert!(changes.abs_diff(20_000) < 400, "{changes} label changes is over 4 sd from the mean");
        }
    }

    /// Stored results name their shuffles by seed and number alone.
    #[test]
    fn shuffles_never_change() {
        assert_eq!(shuffle(0, 1, 0, 10), [3, 7, 5, 9, 2, 0, 6, 4, 1, 8]);
        assert_eq!(shuffle(42, 3, 1, 32_561)[..4], [27191, 7927, 20592, 9184]);
    }
}
