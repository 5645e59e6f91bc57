//! The shape of a linear shader. `linear/fit.rs` chooses it.

use std::fmt;

use super::Parameters;
use crate::learner::Design;

/// All that a linear pipeline is specialised to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(super) design: Design,
    pub(super) outputs: usize,
    pub(super) parameters: Parameters,
    pub(super) cache: Cache,
    pub(super) rows: Rows,
    pub(super) stage: Stage,
}

/// A workgroup, and the slots whose weights lie in its memory.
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

/// The rows that a workgroup fetches together. With no rounds, each thread reads its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Stage {
    pub rounds: usize,
    pub quads: usize,
    /// Some row has more quads than that.
    pub has_tails: bool,
}

impl Layout {
    /// The weights, totals and scales of one slot.
    pub(super) fn lanes(&self) -> usize {
        self.outputs * self.design.layout().words_a_weight()
    }
}

/// In the words of `STREAMSWEEP_GPU`.
impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cache, rows, stage, .. } = self;
        let (threads, cached, unroll) = (cache.threads, cache.slots.saturating_sub(1), rows.entries > 0);
        write!(formatter, "workgroup={threads},cached={cached},staged={},unroll={unroll}", stage.rounds)?;
        formatter.write_str(if rows.pauses { ", pausing" } else { "" })
    }
}
