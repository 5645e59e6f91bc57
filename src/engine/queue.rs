//! The streams of a pass that are still to run, and the waves that they are cut into.

use std::collections::VecDeque;

use super::{Mark, Pass};
use crate::backend::State;
use crate::experiment::Sweep;
use crate::learner::Tally;

/// Streams that have all done the same number of rounds.
#[derive(Debug, Clone, Default)]
pub(crate) struct Wave {
    pub streams: Vec<usize>,
    pub rounds: u32,
    /// `states` and `histories` are empty before the first round.
    pub states: Vec<State>,
    pub histories: Vec<Vec<Mark>>,
    /// Each stream's counts after its first epoch. Empty until then, and if the pass does not record them.
    pub first_epochs: Vec<Tally>,
}

impl Wave {
    pub fn fresh(streams: &[usize]) -> Self {
        Self { streams: streams.into(), ..Self::default() }
    }

    /// A wave that holds a copy of the stream at index `at`.
    pub(super) fn only(&self, at: usize) -> Self {
        Self {
            streams: vec![self.streams[at]],
            rounds: self.rounds,
            states: Vec::from_iter(self.states.get(at).cloned()),
            histories: Vec::from_iter(self.histories.get(at).cloned()),
            first_epochs: Vec::from_iter(self.first_epochs.get(at).copied()),
        }
    }

    /// Keeps the first `count` streams, and returns the rest.
    pub(super) fn split_off(&mut self, count: usize) -> Self {
        Self {
            streams: self.streams.split_off(count.min(self.streams.len())),
            rounds: self.rounds,
            states: self.states.split_off(count.min(self.states.len())),
            histories: self.histories.split_off(count.min(self.histories.len())),
            first_epochs: self.first_epochs.split_off(count.min(self.first_epochs.len())),
        }
    }
}

pub(super) struct Queue {
    /// Waves that have done some rounds. They run before the fresh streams.
    paused: VecDeque<Wave>,
    fresh: VecDeque<usize>,
    /// Waves that have reached the requested round, but not their last round.
    pub arrived: Vec<Wave>,
}

impl Queue {
    pub fn new(sweep: &Sweep, pass: &Pass, mut fresh: Vec<usize>, paused: Vec<Wave>) -> Self {
        // Streams share rows if they have one order, and kernel values if they also have one kernel.
        if pass.grid.design.has_kernel() {
            fresh.sort_by_cached_key(|&stream| pass.grid.sharing_key(sweep.setting_of(stream)));
        }
        fresh.sort_by_key(|&stream| sweep.permutation_of(stream));
        Self { paused: paused.into(), fresh: fresh.into(), arrived: Vec::new() }
    }

    pub fn streams(&self) -> usize {
        self.fresh.len() + self.paused.iter().map(|wave| wave.streams.len()).sum::<usize>()
    }

    /// The mean number of consecutive streams that share an order.
    pub fn sharing(&self, sweep: &Sweep) -> usize {
        let streams = self.paused.iter().flat_map(|wave| &wave.streams).chain(&self.fresh);
        let orders = streams.map(|&stream| sweep.permutation_of(stream));
        self.streams() / (1 + orders.clone().zip(orders.skip(1)).filter(|(a, b)| a != b).count())
    }

    /// The stream-rounds needed to bring every queued stream to round `until`.
    pub fn work(&self, until: u32) -> f64 {
        let left = |wave: &Wave| wave.streams.len() as f64 * f64::from(until.saturating_sub(wave.rounds));
        self.fresh.len() as f64 * f64::from(until) + self.paused.iter().map(left).sum::<f64>()
    }

    /// The stream that the next wave starts with, and the rounds that it has done.
    pub fn first(&self) -> Option<(usize, u32)> {
        let paused = self.paused.front().and_then(|wave| Some((*wave.streams.first()?, wave.rounds)));
        paused.or(self.fresh.front().map(|&stream| (stream, 0)))
    }

    /// The next wave, of at most `size` streams.
    pub fn take(&mut self, size: usize) -> Wave {
        let Some(mut wave) = self.paused.pop_front() else {
            return Wave {
                streams: self.fresh.drain(..size.min(self.fresh.len())).collect(),
                ..Wave::default()
            };
        };
        if wave.streams.len() > size {
            self.paused.push_front(wave.split_off(size));
        }
        wave
    }

    pub fn put_back(&mut self, wave: Wave) {
        if wave.rounds > 0 { self.paused.push_front(wave) } else { self.start_again(&wave.streams) }
    }

    pub fn start_again(&mut self, streams: &[usize]) {
        streams.iter().rev().for_each(|&stream| self.fresh.push_front(stream));
    }

    /// The waves whose progress a checkpoint must save.
    pub fn under_way(&self) -> impl Iterator<Item = &Wave> {
        self.paused.iter().chain(&self.arrived)
    }
}
