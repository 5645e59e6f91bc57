//! The slot of each feature's weight. Slot 0 is spare, and the next ones are those that workgroup memory holds.

use std::cmp::Reverse;

use crate::data::Examples;

/// No workgroup caches the weights of more features than this.
const MOST_CACHED: usize = 1 << 14;

pub(super) struct Slots {
    by_feature: Vec<u32>,
    /// Number of slots after the features' slots, for a full Σ or for counts of predictions.
    pub extra: usize,
}

impl Slots {
    /// The `first` features, and then the others in their own order.
    pub fn starting_with(first: &[u32], features: usize) -> Self {
        let mut slots = vec![0; features];
        first.iter().zip(1..).for_each(|(&feature, slot)| slots[feature as usize] = slot);
        let others = slots.iter_mut().filter(|slot| **slot == 0);
        others.zip(first.len() as u32 + 1..).for_each(|(slot, next)| *slot = next);
        Self { by_feature: slots, extra: 0 }
    }

    pub fn by_feature(&self) -> &[u32] {
        &self.by_feature
    }

    pub fn count(&self) -> usize {
        1 + self.by_feature.len() + self.extra
    }
}

/// The features, most frequent first, and the number of entries of each feature.
pub(super) struct Ranking {
    features: Vec<u32>,
    counts: Vec<u32>,
    entries: usize,
}

impl Ranking {
    pub fn of(data: &Examples) -> Self {
        let mut counts = vec![0; data.features];
        data.entries.iter().for_each(|entry| counts[entry.feature as usize] += 1);
        let rank = |&feature: &u32| (Reverse(counts[feature as usize]), feature);
        let mut features: Vec<_> = (0..data.features as u32).collect();
        if features.len() > MOST_CACHED {
            features.select_nth_unstable_by_key(MOST_CACHED, rank);
            features.truncate(MOST_CACHED);
        }
        features.sort_unstable_by_key(rank);
        Self { features, counts, entries: data.entries.len() }
    }

    /// The most frequent features that fit in a cache of `slots` slots.
    pub fn best(&self, slots: usize) -> &[u32] {
        &self.features[..slots.saturating_sub(1).min(self.features.len())]
    }

    /// The fraction of all entries that a cache of `slots` slots serves.
    pub fn coverage(&self, slots: usize) -> f64 {
        let served: f64 =
            self.best(slots).iter().map(|&feature| f64::from(self.counts[feature as usize])).sum();
        served / self.entries as f64
    }
}
