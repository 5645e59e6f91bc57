//! A vector of streams that each have an order of their own, for tasks with one score.
//!
//! Each stream scores and updates its own row in scalar arithmetic. The steps are chosen in SIMD, and the streams'
//! cache misses overlap.

use std::ops::Range;
use std::sync::Arc;

use prefetch_index::prefetch_index;

use super::batch::{Block, Receiver, Unit};
use super::tile::Tile;
use super::weights::{Features, score_together, update};
use crate::backend::{Job, State};
use crate::data::Row;
use crate::error::{Result, filled};
use crate::learner::{Direction, Tally, task};
use crate::math::{Lanes, MOST_LANES};

/// Rounds whose examples are looked up together.
const STRETCH: usize = 124;
/// How many rounds ahead a row's entries are prefetched. The `Row` record is prefetched twice as far ahead.
const AHEAD: usize = 2;
const TOGETHER: usize = 4;

pub(super) struct Scattered<'a, V: Lanes> {
    /// Holds the settings and the tallies; its own weights are not used.
    tile: Tile<'a, V, 1>,
    weights: Vec<Vec<[f32; 1]>>,
    /// Each example's y, packed so that they stay in cache.
    labels: Arc<[f32]>,
}

impl<'a, V: Lanes> Scattered<'a, V> {
    pub fn new(token: V::Token, job: Job<'a>, saved: Option<&[State]>, labels: Arc<[f32]>) -> Result<Self> {
        let weights = |stream: usize| match saved {
            Some(saved) => Ok(saved[stream].weights.as_chunks().0.to_vec()),
            None => filled([0.0], job.weights(), "the weights"),
        };
        let weights = (0..job.streams.len()).map(weights).collect::<Result<_>>()?;
        Ok(Self { tile: Tile::without_weights(token, job, saved), weights, labels })
    }

    #[inline(always)]
    fn run_stretch(&mut self, first: u32, count: usize) {
        let Job { data, streams, design } = self.tile.job;
        let (token, task) = (self.tile.token, design.problem.task);
        let mut picks = [[0; STRETCH + 2 * AHEAD]; MOST_LANES];
        for (stream, picks) in streams.iter().zip(&mut picks) {
            stream.order.fill(first, data.len(), &mut picks[..count + 2 * AHEAD]);
        }
        let (mut rows, mut f, mut y) = ([Row::default(); MOST_LANES], [0.0; MOST_LANES], [0.0; MOST_LANES]);
        for at in 0..count {
            for (lane, picks) in picks.iter().enumerate().take(streams.len()) {
                // Without candidates, an example and its row have the same index.
                prefetch_index(&data.rows, picks[at + 2 * AHEAD] as usize);
                data.prefetch(&data.rows[picks[at + AHEAD] as usize]);
                (rows[lane], y[lane]) = (data.rows[picks[at] as usize], self.labels[picks[at] as usize]);
            }
            for (group, weights) in self.weights.chunks(TOGETHER).enumerate() {
                let (mut own, mut entries) = ([&[][..]; TOGETHER], [&[][..]; TOGETHER]);
                for (at, weights) in weights.iter().enumerate() {
                    (own[at], entries[at]) =
                        (weights.as_flattened(), data.entries_of(&rows[group * TOGETHER + at]));
                }
                f[group * TOGETHER..][..TOGETHER].copy_from_slice(&score_together(own, entries));
            }
            let direction = Direction {
                q: V::from_fn(token, |lane| rows[lane].q),
                inverse: V::from_fn(token, |lane| rows[lane].inverse),
                largest: V::from_fn(token, |lane| rows[lane].largest),
            };
            let (f, y) = (V::from_fn(token, |lane| f[lane]), V::from_fn(token, |lane| y[lane]));
            self.tile.round = first + at as u32 + 1;
            if design.is_weighted {
                self.tile.weigh(y, V::from_fn(token, |lane| data.examples[picks[lane][at] as usize].weight));
            }
            let [steps] = self.tile.settle(
                task,
                #[inline(always)]
                |_, setting| (task::one_score(task, f, y, setting), direction),
            );
            // Listing the lanes that move spares a branch that no processor could predict.
            let (mut movers, mut moving) = ([0; MOST_LANES + 1], 0);
            for lane in 0..self.weights.len() {
                movers[moving] = lane;
                moving += usize::from(steps.lane(lane) != 0.0);
            }
            for &lane in &movers[..moving] {
                let x = Features { entries: data.entries_of(&rows[lane]), are_ones: false };
                update(&mut self.weights[lane], x, &rows[lane], [steps.lane(lane)]);
            }
            self.tile.end_round(task);
        }
    }
}

impl<V: Lanes> Unit for Scattered<'_, V> {
    fn run(&mut self, _: Block, rounds: Range<u32>) {
        V::vectorize(
            self.tile.token,
            #[inline(always)]
            || {
                for first in rounds.clone().step_by(STRETCH) {
                    self.run_stretch(first, STRETCH.min((rounds.end - first) as usize));
                }
            },
        );
    }

    fn run_observed(&mut self, block: Block, rounds: Range<u32>, receive: &mut Receiver) {
        self.tile.log = Some(Vec::with_capacity(rounds.len()));
        self.run(block, rounds.clone());
        self.tile.show_log(rounds, receive);
    }

    fn tallies(&self) -> Vec<Tally> {
        self.tile.tallies()
    }

    fn states(&self, receive: &mut dyn FnMut(State)) {
        for (tally, weights) in self.tallies().into_iter().zip(&self.weights) {
            receive(State { tally, weights: weights.as_flattened().into(), ..State::default() });
        }
    }
}
