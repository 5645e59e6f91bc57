//! Keeps the states of the best streams. The winner's lets it go on learning. On a dictionary it also gives the model without a
//! second run, which would repeat all of the dictionary's work.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::backend::{Function, Job, State};
use crate::data::Examples;
use crate::engine::{Outcome, stream_of};
use crate::experiment::Sweep;
use crate::results::Metric;

/// The most bytes that the states may take. An eighth of the memory cap applies instead, if that is less.
const MOST_BYTES: u64 = 1 << 27;

pub(super) struct Shortlist<'a> {
    sweep: &'a Sweep,
    metric: &'a Metric,
    /// Ordered by each stream's own metric, best first, and then by stream number.
    states: BTreeMap<(i64, usize), Box<State>>,
    /// The number of states that hold each dictionary, keyed by the dictionary's address.
    holders: BTreeMap<usize, usize>,
    bytes: u64,
    most_bytes: u64,
}

impl<'a> Shortlist<'a> {
    pub fn new(sweep: &'a Sweep, metric: &'a Metric, memory: u64) -> Self {
        let (states, holders) = Default::default();
        Self { sweep, metric, states, holders, bytes: 0, most_bytes: MOST_BYTES.min(memory / 8) }
    }

    /// Adds a stream, and evicts the worst streams while the states take too much memory. The best one always stays.
    pub fn offer(&mut self, stream: usize, outcome: &Outcome, state: Box<State>) {
        let figure = self.metric.of(&self.sweep.grid_of_stream(stream).design, outcome).number();
        // As integers, the bits sort like the floats once a negative float's bits, apart from the sign, are flipped.
        let bits = self.metric.badness(figure).to_bits() as i64;
        let key = (if bits < 0 { bits ^ i64::MAX } else { bits }, stream);
        if self.states.contains_key(&key) {
            return;
        }
        self.bytes += self.count(&state, 1);
        self.states.insert(key, state);
        while self.bytes > self.most_bytes
            && self.states.len() > 1
            && let Some((_, worst)) = self.states.pop_last()
        {
            self.bytes -= self.count(&worst, -1);
        }
    }

    /// Counts a state in (1) or out (-1). Returns its bytes, plus its dictionary's if no other state holds that.
    fn count(&mut self, state: &State, change: isize) -> u64 {
        let mut bytes = size_of::<State>() + state.sections().map(<[u8]>::len).sum::<usize>();
        if let Some(dictionary) = &state.dictionary {
            bytes -= size_of_val(state.slots()) + size_of_val(state.factor());
            let holders = self.holders.entry(Arc::as_ptr(dictionary).addr()).or_default();
            let before = std::mem::replace(holders, holders.saturating_add_signed(change));
            if before.min(*holders) == 0 {
                bytes += size_of_val(&dictionary.factor[..]) + size_of_val(&dictionary.slots[..]);
            }
        }
        bytes as u64
    }

    /// The functions of whichever ascending `streams` are on the shortlist. `data` is what they learnt from.
    pub fn functions(&self, data: &Examples, streams: &[usize]) -> Vec<(usize, Function)> {
        let wanted = self.states.iter().filter(|((_, stream), _)| streams.binary_search(stream).is_ok());
        let function = |stream: usize, state: &State| {
            let grid = self.sweep.grid_of_stream(stream);
            let job = Job { data, design: &grid.design, streams: &[] };
            (stream, Function::of(job, &stream_of(self.sweep, grid, stream), state))
        };
        wanted.map(|(&(_, stream), state)| function(stream, state)).collect()
    }

    pub fn get(&self, stream: usize) -> Option<State> {
        self.states.iter().find(|((_, own), _)| *own == stream).map(|(_, state)| State::clone(state))
    }

    pub fn clear(&mut self) {
        (self.states, self.holders, self.bytes) = Default::default();
    }
}
