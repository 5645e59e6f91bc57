//! Where kernel streams keep their state on the device. `shaders/arena.wgsl` is the twin.
//!
//! The states of all streams come first, so that reading them leaves behind the room for work on a block.

use bytemuck::{Pod, Zeroable, cast_slice};

use crate::backend::gpu::sizes::{COLUMNS, WORKGROUP};
use crate::backend::{Job, Slot, State, Stream, Support};
use crate::data::{Examples, Order};
use crate::learner::{Extent, Maintenance, Setting, StateLayout, Tally};

const SLOT_WORDS: usize = size_of::<Slot>() / 4;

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
    /// These two are the shaders' own, and start as zeros.
    pub block: [u32; 6],
    pub cursor: [u32; 32],
}

/// How much one stream may hold before it has to move.
#[derive(Clone, Copy)]
pub(super) struct Room<'a> {
    layout: StateLayout,
    data: &'a Examples,
    extent: Extent,
}

impl<'a> Room<'a> {
    /// Room to grow by half, or as much of that as fits in `most_words`, but at least enough for a block.
    pub fn fitting(job: Job<'a>, stream: &Stream, tally: &Tally, most_words: usize) -> Self {
        let with_spare = |spare: usize| {
            let grown =
                |now: u32, most: usize| most.min(now as usize + COLUMNS + ((now as usize / 2 + 64) >> spare));
            let extent = Extent {
                rows: grown(tally.support, stream.maintenance.most_support() as usize + 1),
                window: grown(tally.rounds, stream.maintenance.window as usize),
                retired: grown(tally.rounds, if job.retires(stream) { usize::MAX } else { 0 }),
            };
            Self { layout: job.design.layout(), data: job.data, extent }
        };
        (0..32).map(with_spare).find(|room| room.words() <= most_words).unwrap_or(with_spare(31))
    }

    /// The sizes of the state's sections and of the work's, in the order of [`Places`].
    fn sections(&self) -> ([usize; 6], [usize; 8]) {
        let (Extent { rows, window, .. }, outputs) = (self.extent, self.data.outputs);
        let sizes = self.layout.sizes(self.data, self.extent);
        let (solved, recent) = (if sizes.factor > 0 { rows } else { 0 }, window - 1 + COLUMNS);
        let table = sizes.table_rows * sizes.table_width;
        let state = [rows * SLOT_WORDS, sizes.weights, sizes.factor, table, sizes.totals, sizes.retired];
        let [values, recent_values, coordinates, scores] =
            [rows, recent, solved, outputs + 1].map(|n| n * COLUMNS);
        let sums = sizes.table_width + solved * outputs * self.layout.functions();
        (state, [recent, values, recent_values, coordinates, scores, sums, rows, WORKGROUP])
    }

    pub fn state_words(&self) -> usize {
        self.sections().0.iter().sum()
    }

    pub fn words(&self) -> usize {
        self.state_words() + self.sections().1.iter().sum::<usize>()
    }

    /// The lines of the kernel tile.
    pub fn lines(&self) -> usize {
        self.extent.rows + self.extent.window - 1 + COLUMNS
    }

    /// Takes its places from the next free words for states and for work.
    pub fn claim(&self, next_state: &mut usize, next_work: &mut usize) -> Places {
        let take = |next: &mut usize, words: usize| std::mem::replace(next, *next + words) as u32;
        let (state, work) = self.sections();
        let [slots, weights, factor, table, totals, retired] = state.map(|words| take(next_state, words));
        let [recent, values, recent_values, coordinates, scores, sums, keys, leaders] =
            work.map(|words| take(next_work, words));
        Places {
            capacity: self.extent.rows as u32,
            table_width: self.layout.sizes(self.data, self.extent).table_width as u32,
            horizon: self.extent.retired as u32,
            slots,
            weights,
            factor,
            table,
            totals,
            retired,
            recent,
            values,
            recent_values,
            coordinates,
            scores,
            sums,
            keys,
            leaders,
        }
    }
}

impl KernelStream {
    pub fn new(stream: &Stream, places: Places, state: &State) -> Self {
        let Stream { setting, kernel, maintenance, order } = *stream;
        let kernel = Kernel {
            kind: kernel.kind as u32,
            gamma: kernel.gamma,
            coef0: kernel.coef0,
            degree: kernel.degree,
        };
        let (tally, slack) = (state.tally, state.support.slack);
        Self { setting, kernel, maintenance, order, places, tally, slack, ..Self::zeroed() }
    }

    fn table_row(&self, slot: usize) -> u32 {
        self.places.table + slot as u32 * self.places.table_width
    }

    pub fn write(&self, state: &State, arena: &mut [u32]) {
        let mut put = |at: u32, words: &[u32]| arena[at as usize..][..words.len()].copy_from_slice(words);
        put(self.places.slots, cast_slice(&state.support.slots));
        put(self.places.weights, cast_slice(&state.weights));
        put(self.places.totals, cast_slice(&state.totals));
        put(self.places.retired, cast_slice(&state.support.retired));
        put(self.places.factor, cast_slice(&state.support.factor));
        state
            .support
            .table
            .iter()
            .enumerate()
            .for_each(|(slot, row)| put(self.table_row(slot), cast_slice(row)));
    }

    pub fn read(&self, job: Job, arena: &[u32]) -> State {
        let (places, layout) = (&self.places, job.design.layout());
        let extent = layout.extent(&self.maintenance, &self.tally);
        let sizes = layout.sizes(job.data, extent);
        let floats = |at: u32, count: usize| cast_slice(&arena[at as usize..][..count]).to_vec();
        let support = Support {
            slots: cast_slice(&arena[places.slots as usize..][..extent.rows * SLOT_WORDS]).to_vec(),
            factor: floats(places.factor, sizes.factor),
            table: (0..sizes.table_rows)
                .map(|slot| floats(self.table_row(slot), sizes.table_width))
                .collect(),
            retired: floats(places.retired, sizes.retired),
            slack: self.slack,
        };
        let (weights, totals) = (floats(places.weights, sizes.weights), floats(places.totals, sizes.totals));
        State { tally: self.tally, weights, totals, support, dictionary: None }
    }
}
