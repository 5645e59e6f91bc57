//! The shapes of the shaders that are fitted to a device. `linear/fit.rs` and `kernel/stages.rs` choose them.

use std::fmt;

use super::Parameters;
use super::constants::STRIPE;
use crate::learner::{CHAINS, Design};

/// Everything that a linear pipeline is specialised for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(super) design: Design,
    pub(super) outputs: usize,
    pub(super) parameters: Parameters,
    pub(super) cache: Cache,
    pub(super) rows: Rows,
    pub(super) stage: Stage,
}

/// A workgroup's size, and the number of slots whose weights are cached in workgroup memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Cache {
    pub threads: usize,
    pub slots: usize,
    pub has_all: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Rows {
    /// Every value is 1.
    pub ones: bool,
    /// The length that every row is padded to, or 0 where each has its own.
    pub entries: usize,
    /// Some round is too long for one dispatch, or there is a full Σ.
    pub pauses: bool,
}

/// The rows that a workgroup fetches together. If `rounds` is 0, each thread reads its own rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Stage {
    pub rounds: usize,
    pub quads: usize,
    /// Some row is longer than `quads` groups of four entries.
    pub has_tails: bool,
}

impl Layout {
    /// Number of words in one slot: its weights, totals for averaging and rule state.
    pub(super) fn lanes(&self) -> usize {
        self.outputs * self.design.layout().words_per_weight()
    }
}

/// Uses the syntax of the `STREAMSWEEP_GPU` variable.
impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cache, rows, stage, .. } = self;
        let (threads, cached, unroll) = (cache.threads, cache.slots.saturating_sub(1), rows.entries > 0);
        write!(formatter, "workgroup={threads},cached={cached},staged={},unroll={unroll}", stage.rounds)?;
        formatter.write_str(if rows.pauses { ", pausing" } else { "" })
    }
}

/// A workgroup of streams on a dictionary.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MemberLayout {
    pub threads: usize,
    /// Number of stripes of weights and lines that workgroup memory holds. If 0, they stay in the storage buffer.
    pub stripes: usize,
}

impl MemberLayout {
    /// For a dictionary too large for workgroup memory. Small workgroups wait least at their barriers.
    pub const UNCACHED: Self = Self { threads: 64, stripes: 0 };
    const STAGED_LINES: usize = 2;
    /// With fewer streams, most of even one warp would idle.
    const LEAST_SEATS: usize = 2;

    /// Streams per workgroup, each with `lanes` lines of `rows` words. `count_seats` in `shaders/member_weights.wgsl` is
    /// the twin.
    pub fn seats(self, rows: usize, lanes: usize) -> usize {
        let fitting =
            (self.stripes / rows.div_ceil(STRIPE).max(1)).saturating_sub(Self::STAGED_LINES) / lanes;
        (self.threads / CHAINS).min(if self.stripes == 0 { usize::MAX } else { fitting })
    }

    /// Number of rows in the largest dictionary whose streams fit in workgroup memory.
    pub fn most_rows(self, lanes: usize) -> usize {
        self.stripes / (Self::STAGED_LINES + Self::LEAST_SEATS * lanes) * STRIPE
    }
}
