//! Streams between two rounds, off any backend.

use super::Mark;
use crate::backend::State;

/// Streams that have all done the same number of rounds.
#[derive(Default)]
pub(crate) struct Wave {
    pub streams: Vec<usize>,
    pub rounds: u32,
    /// Both are empty before the first round.
    pub states: Vec<State>,
    pub histories: Vec<Vec<Mark>>,
}

impl Wave {
    /// Leaves the first `count` streams, and returns the rest.
    pub(super) fn split_off(&mut self, count: usize) -> Self {
        Self {
            streams: self.streams.split_off(count.min(self.streams.len())),
            rounds: self.rounds,
            states: self.states.split_off(count.min(self.states.len())),
            histories: self.histories.split_off(count.min(self.histories.len())),
        }
    }
}
