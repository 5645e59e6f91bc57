//! The streams of a pass that are still to run, and how they are cut into waves.

use std::collections::VecDeque;

use super::{Pass, Wave};
use crate::experiment::Sweep;

pub(super) struct Queue {
    /// Waves that are part of the way through. They go first.
    paused: VecDeque<Wave>,
    fresh: VecDeque<usize>,
    /// Waves that have reached the round that was asked for, short of their last.
    pub arrived: Vec<Wave>,
    /// The size that a wave last had to shrink to.
    most: usize,
}

impl Queue {
    pub fn new(sweep: &Sweep, pass: &Pass, mut fresh: Vec<usize>, paused: Vec<Wave>) -> Self {
        // Streams share rows if they have one order, and kernel values if they also have one kernel.
        if pass.grid.design.has_kernel() {
            fresh.sort_by_cached_key(|&stream| pass.grid.sharing_key(sweep.setting_of(stream)));
        }
        fresh.sort_by_key(|&stream| sweep.permutation_of(stream));
        Self { paused: paused.into(), fresh: fresh.into(), arrived: Vec::new(), most: usize::MAX }
    }

    pub fn streams(&self) -> usize {
        self.fresh.len() + self.paused.iter().map(|wave| wave.streams.len()).sum::<usize>()
    }

    /// The mean number of adjacent streams on one order.
    pub fn sharing(&self, sweep: &Sweep) -> usize {
        let streams = self.paused.iter().flat_map(|wave| &wave.streams).chain(&self.fresh);
        let orders = streams.map(|&stream| sweep.permutation_of(stream));
        self.streams() / (1 + orders.clone().zip(orders.skip(1)).filter(|(a, b)| a != b).count())
    }

    /// The stream that the next wave starts with.
    pub fn first(&self) -> Option<usize> {
        self.paused.front().and_then(|wave| wave.streams.first()).or(self.fresh.front()).copied()
    }

    /// The next wave, of at most `size` streams.
    pub fn take(&mut self, size: usize) -> Wave {
        let size = size.min(self.most);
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
        self.paused.push_front(wave);
    }

    /// No later wave has more streams than this.
    pub fn limit(&mut self, most: usize) {
        self.most = self.most.min(most);
    }

    /// Leaves a wave its first `kept` streams. The others start again later, since their state would take the memory.
    pub fn shrink(&mut self, wave: &mut Wave, kept: usize) {
        wave.split_off(kept).streams.into_iter().rev().for_each(|stream| self.fresh.push_front(stream));
        self.limit(kept);
    }

    /// The waves that have work to save, starting with the one that is `running`.
    pub fn under_way<'w>(&'w self, running: Option<&'w Wave>) -> Vec<&'w Wave> {
        running.into_iter().chain(&self.paused).chain(&self.arrived).filter(|wave| wave.rounds > 0).collect()
    }
}
