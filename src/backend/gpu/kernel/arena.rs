//! Where kernel streams keep their state on the device. `shaders/arena.wgsl` is the twin.
//!
//! The states of all streams come first, so that reading them leaves behind the room for work on a block.

use bytemuck::{Pod, Zeroable, cast_slice};

use super::COLUMNS;
use crate::backend::gpu::WORKGROUP;
use crate::backend::{Job, Slot, State, Stream, Support, triangle};
use crate::data::Order;
use crate::learner::{Kernel, Maintenance, Representation, Setting, Tally};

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
pub(super) struct Room {
    representation: Representation,
    outputs: usize,
    rows: usize,
    /// The columns of the Tighter Budget Perceptron's table.
    window: usize,
    averages: bool,
    /// The rounds that have a place among the retired rows.
    horizon: usize,
}

impl Room {
    /// Room to grow by half, or as much of that as fits in `most_words`, but at least enough for a block.
    pub fn fitting(job: Job, stream: &Stream, tally: &Tally, most_words: usize) -> Self {
        let with_spare = |spare: usize| {
            let grown =
                |now: u32, most: usize| most.min(now as usize + COLUMNS + ((now as usize / 2 + 64) >> spare));
            Self {
                representation: job.design.representation,
                outputs: job.data.outputs,
                rows: grown(tally.support, stream.maintenance.most_support() as usize + 1),
                window: grown(tally.rounds, stream.maintenance.window as usize),
                averages: job.design.averages,
                horizon: grown(tally.rounds, if job.retires(stream) { usize::MAX } else { 0 }),
            }
        };
        (0..32).map(with_spare).find(|room| room.words() <= most_words).unwrap_or(with_spare(31))
    }

    fn table_width(&self) -> usize {
        match self.representation {
            Representation::BudgetPerceptron => self.rows,
            Representation::TighterBudget => self.window,
            _ => 0,
        }
    }

    /// The sizes of the state's sections and of the work's, in the order of [`Places`].
    fn sections(&self) -> ([usize; 6], [usize; 8]) {
        let Self { rows, outputs, .. } = *self;
        let (solved, recent) =
            (if self.representation.projects() { rows } else { 0 }, self.window - 1 + COLUMNS);
        let (table, totals) = (rows * self.table_width(), 2 * rows * outputs * usize::from(self.averages));
        let state =
            [rows * SLOT_WORDS, rows * outputs, triangle(solved), table, totals, self.horizon * outputs];
        let [values, recent_values, coordinates, scores] =
            [rows, recent, solved, outputs + 1].map(|n| n * COLUMNS);
        let sums = self.table_width() + solved * outputs * (1 + usize::from(self.averages));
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
        self.rows + self.window - 1 + COLUMNS
    }

    /// Takes its places from the next free words for states and for work.
    pub fn claim(&self, next_state: &mut usize, next_work: &mut usize) -> Places {
        let take = |next: &mut usize, words: usize| std::mem::replace(next, *next + words) as u32;
        let (state, work) = self.sections();
        let [slots, weights, factor, table, totals, retired] = state.map(|words| take(next_state, words));
        let [recent, values, recent_values, coordinates, scores, sums, keys, leaders] =
            work.map(|words| take(next_work, words));
        let (capacity, table_width) = (self.rows as u32, self.table_width() as u32);
        Places {
            capacity,
            table_width,
            horizon: self.horizon as u32,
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
        let (representation, rows) = (job.design.representation, self.tally.support as usize);
        let floats = |at: u32, count: usize| cast_slice(&arena[at as usize..][..count]).to_vec();
        let table_rows = if representation.has_table() { rows } else { 0 };
        let window = self.maintenance.window.min(self.tally.rounds) as usize;
        let width = if representation == Representation::TighterBudget { window } else { rows };
        let support = Support {
            slots: cast_slice(&arena[self.places.slots as usize..][..rows * SLOT_WORDS]).to_vec(),
            factor: floats(self.places.factor, if representation.projects() { triangle(rows) } else { 0 }),
            table: (0..table_rows).map(|slot| floats(self.table_row(slot), width)).collect(),
            retired: floats(
                self.places.retired,
                self.places.horizon.min(self.tally.rounds) as usize * job.data.outputs,
            ),
            slack: self.slack,
        };
        let totals =
            floats(self.places.totals, 2 * rows * job.data.outputs * usize::from(job.design.averages));
        State {
            tally: self.tally,
            totals,
            weights: floats(self.places.weights, rows * job.data.outputs),
            support,
        }
    }
}
