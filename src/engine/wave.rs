//! Streams between two rounds, off any backend.

use super::Mark;
use crate::backend::State;

/// Streams that have all done the same number of rounds.
#[derive(Clone, Default)]
pub(crate) struct Wave {
    pub streams: Vec<usize>,
    pub rounds: u32,
    /// Both are empty before the first round.
    pub states: Vec<State>,
    pub histories: Vec<Vec<Mark>>,
}

impl Wave {
    pub(super) fn fresh(streams: &[usize]) -> Self {
        Self { streams: streams.into(), ..Self::default() }
    }

    /// A copy of one of its streams.
    pub(super) fn only(&self, at: usize) -> Self {
        Self {
            streams: vec![self.streams[at]],
            rounds: self.rounds,
            states: Vec::from_iter(self.states.get(at).cloned()),
            histories: Vec::from_iter(self.histories.get(at).cloned()),
        }
    }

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
