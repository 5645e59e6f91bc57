//! Fits the linear shader to the data, the grid and the device. No choice here changes a result.

use super::cost::rounds_in_dispatch;
use super::packed::{HEAD_BYTES, Packed};
use super::slots::{Ranking, Slots};
use crate::backend::gpu::layout::{Cache, Layout, Rows, Stage};
use crate::backend::gpu::{Gpu, Parameters, PassInfo};
use crate::data::Examples;
use crate::learner::Design;

/// Workgroup sizes. Two warps share staged rows. One warp caches twice the weights per thread, and idles less on a small grid.
const WIDE: usize = 64;
const NARROW: usize = 32;
/// Half of a warp idles at this size, which should still beat reading every weight of many classes from storage.
const SLIM: usize = 16;
/// A smaller weight cache for when many accesses go to storage, since only more resident workgroups can hide that latency.
const MODEST_CACHE_BYTES: usize = 1 << 14;
const LEAST_STAGE_BYTES: usize = 512;
const MOST_STAGE_BYTES: usize = 4096;
const LEAST_STAGED: usize = 4;
const MOST_STAGED: usize = 32;
/// The weights of a longer row would not fit in registers.
const MOST_UNROLLED: usize = 24;

impl Layout {
    pub(super) fn for_learning(gpu: &Gpu, pass_info: &PassInfo) -> (Self, Slots) {
        let &PassInfo { data, design, parameters, sharing, .. } = pass_info;
        let rows = Rows::of(gpu, data, design);
        let (cache, slots) = Cache::choose(gpu, pass_info, rows);
        let layout = Self {
            design: design.clone(),
            outputs: data.outputs,
            parameters,
            cache,
            rows,
            stage: Stage::default(),
        };
        // A workgroup that stages its rows has one order, so with few settings most of its threads would idle.
        (layout.staged_if(gpu, data, 2 * sharing >= cache.threads), slots)
    }

    pub(super) fn for_scoring(&self, gpu: &Gpu, design: Design, data: &Examples) -> Self {
        let rows = Rows::of(gpu, data, &design);
        let cache = if rows.pauses { Cache::none(self.cache.threads) } else { self.cache };
        let (outputs, parameters) = (self.outputs, Parameters::ANY);
        Self { design, outputs, parameters, cache, rows, stage: Stage::default() }.staged_if(gpu, data, true)
    }

    fn staged_if(self, gpu: &Gpu, data: &Examples, is_shared: bool) -> Self {
        let (Self { cache, rows, .. }, wanted) = (&self, gpu.tuning.staged);
        if rows.pauses || data.problem.candidates || !wanted.map_or(is_shared, |rounds| rounds > 0) {
            return self;
        }
        let mut lengths: Vec<_> = data.rows.iter().map(|row| rows.quads_in(row)).collect();
        let widest = lengths.iter().copied().max().unwrap_or(0);
        let usual = *lengths.select_nth_unstable(data.rows.len() * 19 / 20).1;
        let left =
            workgroup_bytes(gpu) - (cache.slots * self.lanes()).max(1) * cache.threads * size_of::<f32>();
        let room = if wanted.is_some() { left } else { left.min(MOST_STAGE_BYTES) };
        let fitting = (room / (HEAD_BYTES + usual * rows.quad_bytes())).clamp(LEAST_STAGED, MOST_STAGED);
        let rounds = wanted.unwrap_or(1 << fitting.ilog2());
        let rounds = rounds.min(cache.threads).min(room / (HEAD_BYTES + rows.quad_bytes()));
        let quads = widest.min((room / rounds - HEAD_BYTES) / rows.quad_bytes());
        Self { stage: Stage { rounds, quads, has_tails: quads < widest }, ..self }
    }
}

fn workgroup_bytes(gpu: &Gpu) -> usize {
    gpu.device.limits().max_compute_workgroup_storage_size as usize
}

impl Rows {
    fn of(gpu: &Gpu, data: &Examples, design: &Design) -> Self {
        let (pauses, is_plain) = (rounds_in_dispatch(gpu, data, design) == 0, !data.problem.candidates);
        let ones = is_plain && data.are_ones();
        let widest = data.rows.iter().map(|row| (row.end - row.start) as usize).max().unwrap_or(0);
        let is_even = 4 * widest * data.rows.len() <= 5 * data.entries.len() + 8 * data.rows.len();
        let padded = Self { ones, entries: widest, pauses };
        let unrolls = is_plain && !pauses && widest <= MOST_UNROLLED && gpu.tuning.unroll.unwrap_or(is_even);
        if unrolls && Packed::fits(gpu, data, padded) { padded } else { Self { entries: 0, ..padded } }
    }
}

impl Cache {
    fn none(threads: usize) -> Self {
        Self { threads, slots: 0, has_all: false }
    }

    fn choose(gpu: &Gpu, &PassInfo { data, design, sharing, .. }: &PassInfo, rows: Rows) -> (Self, Slots) {
        let limits = gpu.device.limits();
        let most_threads =
            limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
        let is_wasteful = sharing >= NARROW / 2
            && 7 * sharing.next_multiple_of(WIDE) > 8 * sharing.next_multiple_of(NARROW);
        let sizes @ [first, ..] = match gpu.tuning.workgroup {
            Some(threads) => [threads.get().min(most_threads as usize); 3],
            None => [if is_wasteful { NARROW } else { WIDE }, NARROW, SLIM],
        };
        let slot_bytes = data.outputs * design.layout().words_per_weight() * size_of::<f32>();
        let within = |threads: usize, bytes: usize| {
            let fitting = (bytes.min(workgroup_bytes(gpu)) - LEAST_STAGE_BYTES) / (threads * slot_bytes);
            let features =
                fitting.saturating_sub(1).min(gpu.tuning.cached.unwrap_or(usize::MAX)).min(data.features);
            match features {
                1.. if !rows.pauses => {
                    Self { threads, slots: features + 1, has_all: features == data.features }
                }
                _ => Self::none(threads),
            }
        };
        let [wide, narrow, slim] = sizes.map(|threads| within(threads, usize::MAX));
        // Candidate rows are merged in slot order, so their features cannot be reordered by frequency.
        if wide.has_all || narrow.has_all || data.problem.candidates {
            let whole = [wide, narrow, slim].into_iter().find(|cache| cache.has_all);
            return (whole.unwrap_or(Self::none(first)), Slots::starting_with(&[], data.features));
        }
        // Each cache, with the least fraction of all entries that it must serve to be worthwhile.
        let choices = [(wide, 0.9), (narrow, 0.9), (slim, 1.0), (within(first, MODEST_CACHE_BYTES), 0.5)];
        let ranking = Ranking::of(data);
        let is_worthwhile = |&(cache, least): &(Self, f64)| {
            gpu.tuning.cached.is_some() || ranking.coverage(cache.slots) >= least
        };
        let cache = choices.into_iter().find(is_worthwhile).map_or(Self::none(first), |(cache, _)| cache);
        (cache, Slots::starting_with(ranking.best(cache.slots), data.features))
    }
}
