//! The capacity that a stream or a dictionary gets in an arena. When it outgrows that, it moves to a larger arena.

use super::arena::{KernelStream, Places, SLOT_WORDS, shared_words};
use crate::backend::Job;
use crate::backend::gpu::constants::{COLUMNS, NOTE_WORDS, STRIPE, WORKGROUP};
use crate::learner::Extent;

#[derive(Clone, Copy)]
pub(super) struct Room<'a> {
    job: Job<'a>,
    extent: Extent,
    /// Number of streams on the dictionary, or 0 without one.
    pub members: usize,
    /// The members' weights fit in workgroup memory.
    pub is_cached: bool,
}

impl<'a> Room<'a> {
    /// Room to grow by half, or as much of that as fits in `most_words`, but at least enough for a block.
    ///
    /// A dictionary gets room for more than `cached_rows` only once it needs it, since its streams then run more slowly.
    pub fn fitting(
        job: Job<'a>,
        record: &KernelStream,
        streams: usize,
        most_words: usize,
        cached_rows: usize,
    ) -> Self {
        let KernelStream { maintenance, tally, .. } = record;
        let most_rows = maintenance.most_support() as usize + 1;
        let is_cached = most_rows.min(tally.support as usize + COLUMNS) <= cached_rows;
        let members = if job.design.representation.is_shared() { streams } else { 0 };
        let with_spare = |spare: usize| {
            let grown =
                |now: u32, most: usize| most.min(now as usize + COLUMNS + ((now as usize / 2 + 64) >> spare));
            let extent = Extent {
                rows: grown(tally.support, if is_cached { most_rows.min(cached_rows) } else { most_rows }),
                window: grown(tally.rounds, maintenance.window as usize),
                retired: grown(
                    tally.rounds,
                    if job.design.layout().retires(maintenance) { usize::MAX } else { 0 },
                ),
            };
            Self { job, extent, members, is_cached }
        };
        (0..32).map(with_spare).find(|room| room.words() <= most_words).unwrap_or(with_spare(31))
    }

    /// The sizes of the state sections and of the scratch sections, in the order of [`Places`].
    fn sections(&self) -> ([usize; 6], [usize; 10]) {
        let (Extent { rows, window, .. }, Job { data, design, .. }) = (self.extent, self.job);
        let mut sizes = design.layout().sizes(data, self.extent);
        let (solved, recent) = (if sizes.factor > 0 { rows } else { 0 }, window - 1 + COLUMNS);
        let [values, recent_values, coordinates, scores] =
            [rows, recent, solved, data.outputs + 1].map(|n| n * COLUMNS);
        let sums = sizes.table_width + solved * data.outputs * (1 + usize::from(design.averages));
        let mut work = [recent, values, recent_values, coordinates, scores, sums, rows, WORKGROUP, 0, 0];
        if self.members > 0 {
            (sizes.weights, sizes.extra) = shared_words(self.job, rows, self.members);
            work[4..].copy_from_slice(&[
                COLUMNS,
                0,
                0,
                0,
                rows.next_multiple_of(STRIPE) * COLUMNS,
                NOTE_WORDS * COLUMNS,
            ]);
        }
        let slots = design.layout().slots(rows);
        if slots == 0 {
            work[1..3].fill(0);
        }
        let table = sizes.table_rows * sizes.table_width;
        ([slots * SLOT_WORDS, sizes.weights, sizes.factor, table, sizes.extra, sizes.retired], work)
    }

    pub fn state_words(&self) -> usize {
        self.sections().0.iter().sum()
    }

    pub fn words(&self) -> usize {
        self.state_words() + self.sections().1.iter().sum::<usize>()
    }

    /// The words that a dictionary would take with one stream; 0 for anything else.
    pub fn dictionary_words(&self) -> usize {
        if self.members == 0 { 0 } else { Self { members: 1, ..*self }.words() }
    }

    /// Number of lines in the kernel tile, or of frequencies.
    pub fn lines(&self) -> usize {
        if self.job.design.representation.is_random() {
            return self.extent.rows / 2;
        }
        self.extent.rows + self.extent.window - 1 + COLUMNS
    }

    /// Allocates the sections from the next free state word, scratch word and member record, and advances all three.
    pub fn claim(&self, [next_state, next_work, next_member]: &mut [usize; 3]) -> Places {
        let take = |next: &mut usize, words: usize| std::mem::replace(next, *next + words) as u32;
        let (state, work) = self.sections();
        let [slots, weights, factor, table, totals, retired] = state.map(|words| take(next_state, words));
        let [recent, values, recent_values, coordinates, scores, sums, keys, leaders, lines, notes] =
            work.map(|words| take(next_work, words));
        Places {
            capacity: self.extent.rows as u32,
            table_width: self.job.design.layout().sizes(self.job.data, self.extent).table_width as u32,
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
            lines,
            notes,
            members: self.members as u32,
            first_member: take(next_member, self.members),
            is_cached: self.is_cached.into(),
        }
    }
}
