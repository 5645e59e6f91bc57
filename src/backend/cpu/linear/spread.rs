//! Vectors of streams that each have an order of their own, on data with few features, for tasks with one score.
//!
//! Each round's rows are spread out densely, one a lane, so that scores and updates are whole vectors again. A feature
//! that a row lacks adds +0, which changes no bit. Where every value is 1, a row is one bit for each feature.

use std::ops::Range;
use std::sync::Arc;

use prefetch_index::prefetch_index;

use super::batch::{Block, Counts, Unit};
use super::tile::Tile;
use super::transpose::transposed;
use super::weights::{Values, keep_in_registers};
use crate::backend::{Job, State};
use crate::data::{Examples, Task};
use crate::error::Result;
use crate::learner::{Direction, task};
use crate::math::{Lanes, MOST_LANES, snap};

/// Two chains of additions hide most of their latency, and the weights still fit the first-level cache.
pub(super) const VECTORS: usize = 2;
/// Rounds whose examples are looked up together.
const STRETCH: usize = 124;
/// How many rounds ahead a row is fetched.
const AHEAD: usize = 4;
/// A bitmap has y and q before its bits.
const HEAD: usize = 2;
const BITS: usize = u32::BITS as usize;

type Picks = [u32; STRETCH + AHEAD];

/// For data whose values are all 1: each example's y and q, and then its features as the bits of some words.
pub(super) fn bitmaps(data: &Examples) -> Arc<[f32]> {
    let length = HEAD + data.features.div_ceil(BITS);
    // Padded, because the bitmaps are read in whole SIMD vectors.
    let mut words = vec![0; length * data.rows.len() + MOST_LANES];
    for ((words, row), example) in words.chunks_mut(length).zip(&data.rows).zip(&data.examples) {
        words[..HEAD].copy_from_slice(&[example.y, row.q].map(f32::to_bits));
        for feature in data.entries_of(row).iter().map(|entry| entry.feature as usize) {
            words[HEAD + feature / BITS] |= 1 << (feature % BITS);
        }
    }
    bytemuck::cast_slice(&words).into()
}

pub(super) struct Spread<'a, V: Lanes> {
    tile: Tile<'a, V, VECTORS>,
    bitmaps: Option<Arc<[f32]>>,
}

/// One round's rows.
struct Rows<V: Lanes> {
    y: [V; VECTORS],
    directions: [Direction<V>; VECTORS],
    /// Each feature's values, or else the words of the bitmaps.
    lines: Vec<[V; VECTORS]>,
    /// For bitmaps: the union of each word over the streams, and each feature in it with the lanes that have it.
    unions: Vec<f32>,
    present: Vec<Present<V>>,
}

/// A feature, and the lanes in which it is 1.
#[derive(Clone, Copy)]
struct Present<V: Lanes>(u32, [V::Mask; VECTORS]);

impl<V: Lanes> Values<V, VECTORS> for Present<V> {
    #[inline(always)]
    fn get(&self, token: V::Token, _: usize) -> (usize, [V; VECTORS]) {
        let one = V::splat(token, 1.0);
        (self.0 as usize, [one.keep(self.1[0]), one.keep(self.1[1])])
    }
}

impl<V: Lanes> Values<V, VECTORS> for [V; VECTORS] {
    #[inline(always)]
    fn get(&self, _: V::Token, index: usize) -> (usize, [V; VECTORS]) {
        (index, *self)
    }
}

impl<V: Lanes> Rows<V> {
    #[inline(always)]
    fn new(zero: V, lines: usize) -> Self {
        let lines = lines.next_multiple_of(V::LEN);
        let directions = [Direction { q: zero, inverse: zero, largest: zero }; VECTORS];
        let (lines, unions) = (vec![[zero; VECTORS]; lines], vec![0.0; lines]);
        Self { y: [zero; VECTORS], directions, lines, unions, present: Vec::new() }
    }

    #[inline(always)]
    fn take_values(&mut self, data: &Examples, picks: &[Picks], at: usize) {
        self.lines.fill([self.y[0].like(0.0); VECTORS]);
        for (stream, picks) in picks.iter().enumerate() {
            // Without candidates, an example and its row have the same index.
            prefetch_index(&data.rows, picks[at + AHEAD] as usize);
            prefetch_index(&data.examples, picks[at + AHEAD] as usize);
            data.prefetch(&data.rows[picks[at + 1] as usize]);
            let (row, vector, lane) = (&data.rows[picks[at] as usize], stream / V::LEN, stream % V::LEN);
            self.y[vector].set_lane(lane, data.examples[picks[at] as usize].y);
            self.directions[vector].q.set_lane(lane, row.q);
            self.directions[vector].inverse.set_lane(lane, row.inverse);
            self.directions[vector].largest.set_lane(lane, row.largest);
            for entry in data.entries_of(row) {
                self.lines[entry.feature as usize][vector].set_lane(lane, entry.value);
            }
        }
    }

    #[inline(always)]
    fn take_bitmaps(&mut self, bitmaps: &[f32], length: usize, picks: &[Picks], at: usize) {
        let (zero, one) = (self.y[0].like(0.0), self.y[0].like(1.0));
        for first in (0..length).step_by(V::LEN) {
            let mut union = zero;
            for vector in 0..VECTORS {
                let mut square = [zero; MOST_LANES];
                for (lane, own) in square.iter_mut().enumerate().take(V::LEN) {
                    let picks = &picks[vector * V::LEN + lane];
                    prefetch_index(bitmaps, picks[at + AHEAD] as usize * length + first + HEAD);
                    *own = V::load(zero.token(), &bitmaps[picks[at] as usize * length + first..]);
                    union = union.or_bits(*own);
                }
                let square = transposed(square);
                for (word, line) in self.lines[first..][..V::LEN].iter_mut().enumerate() {
                    line[vector] = square[word];
                }
            }
            union.store(&mut self.unions[first..]);
        }
        self.y = self.lines[0];
        for (direction, q) in self.directions.iter_mut().zip(self.lines[1]) {
            *direction = Direction { q, inverse: q.min(one) / q.max(one), largest: q.min(one) };
        }
    }

    #[inline(always)]
    fn score_values(&self, weights: &[[V; VECTORS]]) -> [V; VECTORS] {
        let mut f = [self.y[0].like(0.0); VECTORS];
        for (w, x) in weights.iter().zip(&self.lines) {
            for at in 0..VECTORS {
                f[at] = f[at] + w[at] * x[at];
            }
        }
        keep_in_registers(f)
    }

    /// Visits only the features that some stream has, and notes them for the update.
    #[inline(always)]
    fn score_bitmaps(&mut self, weights: &[[V; VECTORS]]) -> [V; VECTORS] {
        let (mut f, mut count) = ([self.y[0].like(0.0); VECTORS], 0);
        let words = &self.unions[HEAD..][..weights.len().div_ceil(BITS)];
        let present = words.iter().map(|word| word.to_bits().count_ones() as usize).sum();
        self.present.resize(present, Present(0, [f[0].nowhere(); VECTORS]));
        let present = &mut self.present[..];
        for (word, (union, &[low, high])) in words.iter().zip(&self.lines[HEAD..]).enumerate() {
            let mut left = union.to_bits();
            while left != 0 {
                let (feature, bit) =
                    (word * BITS + left.trailing_zeros() as usize, left & left.wrapping_neg());
                let (w, lanes) = (&weights[feature], [low.has_bits(bit), high.has_bits(bit)]);
                f = [f[0].add_within(lanes[0], w[0]), f[1].add_within(lanes[1], w[1])];
                present[count] = Present(feature as u32, lanes);
                (left, count) = (left ^ bit, count + 1);
            }
        }
        keep_in_registers(f)
    }

    #[inline(always)]
    fn update(&self, weights: &mut [[V; VECTORS]], steps: [V; VECTORS], are_ones: bool) {
        if are_ones {
            for &Present(feature, lanes) in &self.present {
                let w = &mut weights[feature as usize];
                *w = [w[0].add_within(lanes[0], steps[0]), w[1].add_within(lanes[1], steps[1])];
            }
            return;
        }
        for (w, x) in weights.iter_mut().zip(&self.lines) {
            for at in 0..VECTORS {
                w[at] = w[at] + snap(steps[at] * x[at]);
            }
        }
    }
}

impl<'a, V: Lanes> Spread<'a, V> {
    pub fn new(
        token: V::Token,
        job: Job<'a>,
        saved: Option<&[State]>,
        bitmaps: Option<Arc<[f32]>>,
    ) -> Result<Self> {
        Ok(Self { tile: Tile::new(token, job, saved)?, bitmaps })
    }

    #[inline(always)]
    fn run_rounds<const SCALED: bool>(&mut self, rounds: Range<u32>, task: Task) {
        let (Self { tile, bitmaps }, mut picks) = (self, [[0; STRETCH + AHEAD]; VECTORS * MOST_LANES]);
        let Job { data, streams, design } = tile.job;
        let (features, length) = (data.features, HEAD + data.features.div_ceil(BITS));
        let mut rows =
            Rows::new(V::splat(tile.token, 0.0), if bitmaps.is_some() { length } else { features });
        let picks = &mut picks[..VECTORS * V::LEN];
        for first in rounds.clone().step_by(STRETCH) {
            let count = STRETCH.min((rounds.end - first) as usize);
            for at in 0..picks.len() {
                // Spare lanes repeat the last stream.
                match streams.get(at).filter(|stream| at == 0 || stream.order != streams[at - 1].order) {
                    Some(stream) => stream.order.fill(first, data.len(), &mut picks[at][..count + AHEAD]),
                    None => picks[at] = picks[at - 1],
                }
            }
            for at in 0..count {
                let f = if let Some(bitmaps) = bitmaps {
                    rows.take_bitmaps(bitmaps, length, picks, at);
                    rows.score_bitmaps(&tile.weights[..features])
                } else {
                    rows.take_values(data, picks, at);
                    rows.score_values(&tile.weights[..features])
                };
                tile.round = first + at as u32 + 1;
                if SCALED {
                    let verdicts = tile.verdicts(task, f, rows.y);
                    let (present, lines) =
                        (&rows.present, bitmaps.is_none().then(|| &rows.lines[..features]));
                    let directions = match lines {
                        Some(lines) => tile.directions(rows.directions, lines),
                        None => tile.directions(rows.directions, present),
                    };
                    let steps = tile.settle_scaled(task, &verdicts, &directions);
                    match lines {
                        Some(lines) => tile.add_scaled(0, lines, steps, &directions),
                        None => tile.add_scaled(0, present, steps, &directions),
                    }
                    tile.end_round(task);
                    continue;
                }
                let steps = tile.settle(
                    task,
                    #[inline(always)]
                    |at, setting| (task::one_score(task, f[at], rows.y[at], setting), rows.directions[at]),
                );
                rows.update(&mut tile.weights[..features], steps, bitmaps.is_some());
                if design.averages {
                    let earlier = steps[0].like((tile.round - 1) as f32);
                    let steps = [steps[0] * earlier, steps[1] * earlier];
                    rows.update(&mut tile.weights[features..], steps, bitmaps.is_some());
                }
                tile.end_round(task);
            }
        }
    }
}

impl<V: Lanes> Unit for Spread<'_, V> {
    fn run(&mut self, _: Block, rounds: Range<u32>) {
        V::vectorize(
            self.tile.token,
            #[inline(always)]
            || match self.tile.job.design.problem.task {
                task if self.tile.job.design.rule.state().words() > 0 => {
                    self.run_rounds::<true>(rounds, task)
                }
                Task::Binary => self.run_rounds::<false>(rounds, Task::Binary),
                _ => self.run_rounds::<false>(rounds, Task::Regression),
            },
        );
    }

    fn counts(&mut self) -> &mut dyn Counts {
        &mut self.tile
    }

    fn states(&self, receive: &mut dyn FnMut(State)) {
        self.tile.states(receive);
    }
}
