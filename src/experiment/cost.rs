//! Estimates the time and memory of streams, and splits a sweep into shards of equal cost.

use super::{Grid, Shard, Sweep};
use crate::learner::Extent;
use crate::learner::catalogue::{Basis, TableOf};
use crate::learner::{Maintenance, Parameter, Storage};

/// The number of multiply-adds that one core does in about ten seconds.
const LONG_RUN: f64 = 2e11;
/// The smallest speed-up that is worth a warning.
const LEAST_GAIN: f64 = 8.0;

/// A kernel grid with more settings is not sorted just to count a shard's streams.
const MOST_LINED_UP: usize = 1 << 18;

pub(crate) struct Estimate {
    pub multiply_adds: f64,
    pub bytes: u64,
}

impl Sweep {
    /// A rough estimate, since a support set's size is not known in advance. Every machine gets the same estimate.
    pub(crate) fn estimate(&self, grid: &Grid, setting: usize) -> Estimate {
        let (data, rounds) = (&self.whole.examples, f64::from(self.rounds_on(&self.whole.examples)));
        let (entries, outputs) = (data.entries.len() as f64 / f64::from(data.len()), data.outputs as f64);
        let (representation, layout) = (grid.design.representation, grid.design.layout());
        let (basis, sharers) = match grid.design.storage() {
            Storage::Weights => {
                let bytes = (size_of::<f32>() * layout.linear_words(data)) as u64;
                let round = 16.0 + entries * outputs + layout.covariances(data.features) as f64;
                return Estimate { multiply_adds: rounds * round, bytes };
            }
            Storage::Support(basis) => (basis, 1.0),
            Storage::Dictionary if representation.is_random() => {
                let count = Maintenance::new(representation, &grid.point(setting)).budget as usize;
                let sizes = layout.sizes(data, Extent { rows: count, ..Extent::default() });
                let (words, shared) = (
                    sizes.weights + sizes.extra + layout.covariances(count),
                    count as f64 * (8.0 + entries / 2.0),
                );
                let round = 64.0 + 2.0 * words as f64 + shared / grid.settings_per_dictionary() as f64;
                return Estimate { multiply_adds: rounds * round, bytes: (size_of::<f32>() * words) as u64 };
            }
            Storage::Dictionary => (Basis::Orthonormal, grid.settings_per_dictionary() as f64),
        };
        let maintenance = Maintenance::new(representation, &grid.point(setting));
        let unbounded = match basis {
            Basis::Rows => rounds / 4.0,
            Basis::Orthonormal => (rounds.sqrt() / (f64::from(maintenance.eta) + 0.1)).min(rounds / 4.0),
        };
        let support = unbounded.min(maintenance.most_support().into());
        let beside = match (representation.entry().table, basis) {
            (Some(TableOf::Window), _) => rounds.min(maintenance.window.into()),
            (Some(TableOf::Support), _) | (_, Basis::Orthonormal) => support / 2.0,
            (None, Basis::Rows) => 0.0,
        };
        let [work, words] =
            [16.0 + entries + outputs + beside, 3.0 + layout.words_per_weight() as f64 * outputs + beside];
        // With a shared support set, a stream pays in full for its own weights, and splits the other costs.
        let borne = |all: f64, own: f64| all / sharers + own * (1.0 - 1.0 / sharers);
        let square = 2.0 * layout.covariances(support as usize) as f64;
        Estimate {
            multiply_adds: rounds * (64.0 + support * borne(work, 2.0 * outputs) + square),
            bytes: (4.0 * (support * borne(words, layout.words_per_weight() as f64 * outputs) + square))
                as u64,
        }
    }

    pub(crate) fn typical_cost(&self, grid: &Grid) -> f64 {
        self.estimate(grid, grid.settings.start + grid.settings.len() / 2).multiply_adds
    }

    /// Suggests `join=novel` for a slow grid whose settings could share their triangular solves.
    pub(super) fn advice_to_share(&self, grid: &Grid) -> Option<String> {
        let (mut shared, sharers) = (grid.clone(), grid.settings_per_dictionary());
        shared.design.representation = grid.design.representation.entry().shared?;
        let is_given = |parameter: Parameter| grid.values(parameter.name()).next().is_some();
        let (cost, streams) = (self.typical_cost(grid), grid.settings.len() * self.orders());
        let is_slow = cost * streams as f64 >= LONG_RUN && cost >= LEAST_GAIN * self.typical_cost(&shared);
        (is_slow && is_given(Parameter::Eta) && !is_given(Parameter::Join) && !grid.replaces()).then(|| {
            format!(
                "each setting of {} pays for its own projection; with join=novel {sharers} of them would share one, \
                 and run far faster with about the same error",
                grid.algorithm
            )
        })
    }

    /// The streams of a shard, ascending.
    ///
    /// Each grid's streams are sorted by fold, permutation and kernel, so that streams which share work are adjacent. Each
    /// grid is then cut into parts of equal cost, so a wrong estimate of one learner against another does no harm.
    pub(crate) fn streams_of(&self, shard: Option<Shard>) -> Vec<usize> {
        let Some(shard) = shard else { return (0..self.streams()).collect() };
        let mut streams = Vec::new();
        (0..self.grids.len()).for_each(|grid| self.visit_shard(grid, shard, |stream| streams.push(stream)));
        streams.sort_unstable();
        streams
    }

    /// The number of a shard's streams in one grid. For a huge kernel grid, returns the mean over shards.
    pub(crate) fn count_streams(&self, grid: usize, shard: Option<Shard>) -> usize {
        let (Grid { settings, design, .. }, mut count) = (&self.grids[grid], 0);
        match shard {
            Some(shard) if !design.has_kernel() || settings.len() <= MOST_LINED_UP => {
                self.visit_shard(grid, shard, |_| count += 1);
                count
            }
            _ => settings.len() * self.orders() / shard.map_or(1, |shard| shard.parts),
        }
    }

    fn visit_shard(&self, turn: usize, Shard { part, parts }: Shard, mut visit: impl FnMut(usize)) {
        let (grid, folds, orders) = (&self.grids[turn], self.folds(), self.orders());
        let cost = |setting| self.estimate(grid, setting).multiply_adds;
        // Linear settings all cost the same, and stay in their order.
        let listed = grid.settings.clone().take_while(|_| grid.design.has_kernel());
        let mut listed = Vec::from_iter(listed.map(|setting| (setting, cost(setting))));
        listed.sort_by_cached_key(|&(at, _)| grid.sharing_key(at));
        let linear = cost(grid.settings.start);
        let settings =
            || grid.settings.clone().enumerate().map(|(at, own)| *listed.get(at).unwrap_or(&(own, linear)));
        let (total, mut before) = (settings().map(|(_, cost)| cost).sum::<f64>() * orders as f64, 0.0);
        // Rotate the shards from grid to grid, or all small grids would go to the same shards.
        let own = (part - 1 + parts - turn % parts) % parts;
        for order in (0..folds).flat_map(|fold| (fold..orders).step_by(folds)) {
            for (setting, cost) in settings() {
                if (((before + cost / 2.0) / total * parts as f64) as usize).min(parts - 1) == own {
                    visit(setting * orders + order);
                }
                before += cost;
            }
        }
    }
}
