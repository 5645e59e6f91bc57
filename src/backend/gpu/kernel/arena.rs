//! Where kernel streams keep their state on the device. `shaders/arena.wgsl` is the twin.
//!
//! The states of all streams come first, so that they can be read without the scratch space for a block.

use bytemuck::{Pod, Zeroable, cast_slice};

use crate::backend::gpu::constants::STRIPE;
use crate::backend::{Job, Slot, State, Stream, Support};
use crate::data::Order;
use crate::learner::{CHAINS, Maintenance, Setting, Sizes, Tally};

pub(super) const SLOT_WORDS: usize = size_of::<Slot>() / 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::backend::gpu) struct Places {
    pub capacity: u32,
    pub table_width: u32,
    pub horizon: u32,
    pub slots: u32,
    pub weights: u32,
    pub factor: u32,
    pub table: u32,
    pub totals: u32,
    pub retired: u32,
    pub recent: u32,
    pub values: u32,
    pub recent_values: u32,
    pub coordinates: u32,
    pub scores: u32,
    pub sums: u32,
    pub keys: u32,
    pub leaders: u32,
    pub lines: u32,
    pub notes: u32,
    pub members: u32,
    pub first_member: u32,
    pub is_cached: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::backend::gpu) struct Handout {
    pub ration: u32,
    pub first: u32,
    pub end: u32,
    pub turns: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::backend::gpu) struct Kernel {
    pub kind: u32,
    pub gamma: f32,
    pub coef0: f32,
    pub degree: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::backend::gpu) struct KernelStream {
    pub setting: Setting,
    pub kernel: Kernel,
    pub maintenance: Maintenance,
    pub order: Order,
    pub places: Places,
    pub tally: Tally,
    pub slack: f32,
    pub handout: Handout,
    /// Only the shaders use this field and the following ones, which start as zeros.
    pub is_wanted: u32,
    pub block: [u32; 6],
    pub solved: [u32; 2],
    pub cursor: [u32; 32],
}

impl KernelStream {
    /// The record of one stream, or of a dictionary that several share. `places` is filled in later.
    pub fn new(group: &[Stream], tally: Tally, slack: f32) -> Self {
        let Stream { setting, kernel, mut maintenance, order } = group[0];
        maintenance.max_support =
            group.iter().fold(0, |most, stream| stream.maintenance.max_support.max(most));
        let kernel = Kernel {
            kind: kernel.kind as u32,
            gamma: kernel.gamma,
            coef0: kernel.coef0,
            degree: kernel.degree,
        };
        Self { setting, kernel, maintenance, order, tally, slack, ..Self::zeroed() }
    }

    fn table_row(&self, slot: usize) -> u32 {
        self.places.table + slot as u32 * self.places.table_width
    }

    pub fn write(&self, state: &State, arena: &mut [u32]) {
        let mut put = |at: u32, words: &[u32]| arena[at as usize..][..words.len()].copy_from_slice(words);
        put(self.places.slots, cast_slice(state.slots()));
        if self.places.members == 0 {
            put(self.places.weights, cast_slice(&state.weights));
            put(self.places.totals, cast_slice(&state.extra));
        }
        put(self.places.retired, cast_slice(&state.support.retired));
        put(self.places.factor, cast_slice(state.factor()));
        state
            .support
            .table
            .iter()
            .enumerate()
            .for_each(|(slot, row)| put(self.table_row(slot), cast_slice(row)));
    }

    pub fn support(&self, job: Job, arena: &[u32]) -> Support {
        let (places, sizes) = (&self.places, self.sizes(job));
        Support {
            slots: cast_slice(
                &arena[places.slots as usize..]
                    [..job.design.layout().slots(self.tally.support as usize) * SLOT_WORDS],
            )
            .to_vec(),
            factor: floats(arena, places.factor, sizes.factor),
            table: (0..sizes.table_rows)
                .map(|slot| floats(arena, self.table_row(slot), sizes.table_width))
                .collect(),
            retired: floats(arena, places.retired, sizes.retired),
            slack: self.slack,
        }
    }

    /// Reads the state of a stream that has its own support set.
    pub fn read(&self, job: Job, arena: &[u32]) -> State {
        let (places, sizes) = (&self.places, self.sizes(job));
        let (weights, extra) =
            (floats(arena, places.weights, sizes.weights), floats(arena, places.totals, sizes.extra));
        State { tally: self.tally, weights, extra, support: self.support(job, arena), dictionary: None }
    }

    fn sizes(&self, job: Job) -> Sizes {
        let layout = job.design.layout();
        layout.sizes(job.data, layout.extent(&self.maintenance, &self.tally))
    }

    /// The copies that move the state to the places of `moved`, as (source, destination, number of words).
    pub fn moves(&self, job: Job, moved: &Self) -> Vec<(u32, u32, usize)> {
        let (from, to, rows, mut sizes) =
            (&self.places, &moved.places, self.tally.support as usize, self.sizes(job));
        if from.members > 0 {
            (sizes.weights, sizes.extra) = shared_words(job, rows, from.members as usize);
        }
        let sections = [
            (from.slots, to.slots, job.design.layout().slots(rows) * SLOT_WORDS),
            (from.weights, to.weights, sizes.weights),
            (from.totals, to.totals, sizes.extra),
            (from.retired, to.retired, sizes.retired),
            (from.factor, to.factor, sizes.factor),
        ];
        let table = (0..sizes.table_rows)
            .map(|slot| (self.table_row(slot), moved.table_row(slot), sizes.table_width));
        sections.into_iter().chain(table).filter(|&(.., words)| words > 0).collect()
    }
}

/// Words needed by all the streams on a dictionary: for their weights, totals and rule state, and for any full Σ.
pub(super) fn shared_words(job: Job, rows: usize, members: usize) -> (usize, usize) {
    let side = if job.design.rule.state().has_covariances() { rows.next_multiple_of(CHAINS) } else { 0 };
    (rows.next_multiple_of(STRIPE) * members * lanes(job), side * side * members)
}

/// Number of words that a stream on a dictionary has for each row.
pub(super) fn lanes(job: Job) -> usize {
    job.data.outputs * job.design.layout().words_per_weight()
}

fn floats(arena: &[u32], at: u32, count: usize) -> Vec<f32> {
    cast_slice(&arena[at as usize..][..count]).to_vec()
}
