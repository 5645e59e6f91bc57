//! A vector of streams that each have an order of their own.
//!
//! Each stream scores and updates its own row: in scalar arithmetic if the task has one score, and otherwise with a class in
//! each SIMD lane. The steps are chosen with a stream in each lane, and the streams' cache misses overlap.

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::batch::{Block, Counts, Unit};
use super::tile::Tile;
use super::transpose::transposed;
use super::weights::{Features, score, score_together};
use crate::backend::{Job, State};
use crate::data::{Example, Row, Task};
use crate::error::{Result, filled};
use crate::learner::Direction;
use crate::learner::confidence::Spread;
use crate::learner::task::{self, Contest, Verdict};
use crate::math::{Lanes, MOST_LANES};

/// Rounds whose examples are looked up together.
const STRETCH: usize = 124;
/// How many rounds ahead a row's entries are prefetched. The `Row` record is prefetched twice as far ahead.
const AHEAD: usize = 2;
const TOGETHER: usize = 4;

/// `W` holds one weight of a stream: f32 for a task with one score, and with `CLASSES` a vector.
pub(super) struct Scattered<'a, V: Lanes, W: Lanes, const CLASSES: bool> {
    /// Holds the settings and the tallies; its own weights are not used.
    tile: Tile<'a, V, 1>,
    /// Each stream's weights. An output of such a tile is a *group* of classes, one in each lane.
    streams: Vec<Tile<'a, W, 1>>,
    /// Each stream's example and row in the present round.
    examples: [Example; MOST_LANES],
    rows: [Row; MOST_LANES],
    /// Scratch buffers with a vector of streams for each class.
    scores: Vec<V>,
    marks: Vec<[V; 2]>,
}

impl<'a, V: Lanes, W: Lanes, const CLASSES: bool> Scattered<'a, V, W, CLASSES> {
    pub fn new(
        tokens: (V::Token, W::Token),
        job: Job<'a>,
        saved: Option<&[State]>,
        are_ones: bool,
    ) -> Result<Self> {
        let (features, outputs, zero) = (job.data.features, job.data.outputs, V::splat(tokens.0, 0.0));
        let stream = |at: usize| {
            let job = Job { streams: &job.streams[at..=at], ..job };
            let words = Tile::<f32, 1>::new((), job, saved.map(|saved| &saved[at..=at]))?.weights;
            let mut own = Tile::without_weights(tokens.1, job, None).on_ones(are_ones);
            own.section_length = outputs.div_ceil(W::LEN) * features;
            let length = own.section_length * job.design.layout().words_per_weight();
            own.weights = filled([W::splat(tokens.1, 0.0)], length, "the weights")?;
            for (line, words) in words.chunks(features).enumerate() {
                let (first, lane) = Self::place_of(&own, line);
                own.weights[first..].iter_mut().zip(words).for_each(|([w], &[word])| w.set_lane(lane, word));
            }
            Ok(own)
        };
        Ok(Self {
            tile: Tile::without_weights(tokens.0, job, saved),
            streams: (0..job.streams.len()).map(stream).collect::<Result<_>>()?,
            examples: Default::default(),
            rows: Default::default(),
            scores: vec![zero; outputs.next_multiple_of(V::LEN)],
            marks: vec![[zero; 2]; outputs],
        })
    }

    /// Where a line of a [`State`], which is one output's words of one section, starts in a stream's tile, and its lane there.
    fn place_of(own: &Tile<W, 1>, line: usize) -> (usize, usize) {
        let (section, output) = (line / own.job.data.outputs, line % own.job.data.outputs);
        (section * own.section_length + output / W::LEN * own.job.data.features, output % W::LEN)
    }

    #[inline(always)]
    fn run_stretch(&mut self, first: u32, count: usize) {
        let Job { data, streams, design } = self.tile.job;
        let (token, task) = (self.tile.token, design.problem.task);
        let mut picks = [[0; STRETCH + 2 * AHEAD]; MOST_LANES];
        for (stream, picks) in streams.iter().zip(&mut picks) {
            stream.order.fill(first, data.len(), &mut picks[..count + 2 * AHEAD]);
        }
        for at in 0..count {
            for (lane, picks) in picks.iter().enumerate().take(streams.len()) {
                // Without candidates, an example and its row have the same index.
                prefetch_index(&data.rows, picks[at + 2 * AHEAD] as usize);
                prefetch_index(&data.examples, picks[at + 2 * AHEAD] as usize);
                data.prefetch(&data.rows[picks[at + AHEAD] as usize]);
                (self.rows[lane], self.examples[lane]) =
                    (data.rows[picks[at] as usize], data.examples[picks[at] as usize]);
            }
            let (rows, y) = (&self.rows, V::from_fn(token, |lane| self.examples[lane].y));
            let along = Direction {
                q: V::from_fn(token, |lane| rows[lane].q),
                inverse: V::from_fn(token, |lane| rows[lane].inverse),
                largest: V::from_fn(token, |lane| rows[lane].largest),
            };
            self.tile.round = first + at as u32 + 1;
            if design.is_weighted {
                self.tile.weigh(y, V::from_fn(token, |lane| self.examples[lane].weight));
            }
            let (verdict, classes, along) = if CLASSES {
                let (Contest { r, s, .. }, verdict) = self.contest(task);
                (verdict, [r, s], along.between_classes(!r.eq(s)))
            } else {
                (task::one_score(task, self.score(), y, &self.tile.settings[0]), [y.like(0.0); 2], along)
            };
            self.step(task, verdict, classes, along);
            self.tile.end_round(task);
        }
    }

    /// Each stream's score, in a task with one.
    #[inline(always)]
    fn score(&self) -> V {
        let mut f = [0.0; MOST_LANES];
        for (group, streams) in self.streams.chunks(TOGETHER).enumerate() {
            let (mut weights, mut entries) = ([&[][..]; TOGETHER], [&[][..]; TOGETHER]);
            for (at, own) in streams.iter().enumerate() {
                let row = &self.rows[group * TOGETHER + at];
                (weights[at], entries[at]) = (own.weights.as_flattened(), self.tile.job.data.entries_of(row));
            }
            f[group * TOGETHER..][..TOGETHER].copy_from_slice(&score_together(weights, entries));
        }
        V::from_fn(self.tile.token, |lane| f[lane])
    }

    #[inline(always)]
    fn contest(&mut self, task: Task) -> (Contest<V>, Verdict<V>) {
        let (data, zero) = (self.tile.job.data, V::splat(self.tile.token, 0.0));
        self.marks.fill([zero; 2]);
        for (lane, example) in self.examples[..self.streams.len()].iter().enumerate() {
            if task == Task::CostSensitive {
                for ([rho, root], cost) in self.marks.iter_mut().zip(data.costs_of(example)) {
                    rho.set_lane(lane, cost.rho);
                    root.set_lane(lane, cost.root);
                }
            } else {
                data.relevant_of(example)
                    .iter()
                    .for_each(|&class| self.marks[class as usize][0].set_lane(lane, 1.0));
            }
        }
        for (group, scores) in self.scores.chunks_exact_mut(V::LEN).enumerate() {
            let mut square = [zero; MOST_LANES];
            for ((own, row), line) in self.streams.iter().zip(&self.rows).zip(&mut square) {
                let (x, mut values) =
                    (Features { entries: data.entries_of(row), are_ones: false }, [0.0; MOST_LANES]);
                score(own.token, &own.weights[group * data.features..], x)[0].store(&mut values);
                *line = V::load(zero.token(), &values);
            }
            scores.copy_from_slice(&transposed(square)[..V::LEN]);
        }
        task::contest_apart(task, &self.scores, &self.marks, &self.tile.settings[0])
    }

    /// Counts the round, and updates each stream that moves. `classes` are the one to raise and the one to lower.
    #[inline(always)]
    fn step(&mut self, task: Task, verdict: Verdict<V>, classes: [V; 2], mut direction: Direction<V>) {
        let Job { data, design, .. } = self.tile.job;
        let is_scaled = design.rule.state().words() > 0;
        if design.rule.state().has_variances() {
            let always = V::uniform(self.tile.token, self.tile.plays_every_round || self.tile.log.is_some());
            let may_step = always | verdict.loss.is_positive() | verdict.significant;
            let spread = self.spread(verdict.loss.like(1.0).keep(may_step), classes);
            direction = spread.direction(!classes[0].eq(classes[1]) | V::uniform(self.tile.token, !CLASSES));
        }
        let [steps] = self.tile.settle(
            task,
            #[inline(always)]
            |_, _| (verdict, direction),
        );
        let Some([betas]) = self.tile.betas([steps], &[direction]) else { return };
        let (movers, count) = self.lanes_of(steps);
        for &lane in &movers[..count] {
            let (own, row, [r, s]) =
                (&mut self.streams[lane], &self.rows[lane], [classes[0].lane(lane), classes[1].lane(lane)]);
            let (step, groups) =
                (W::splat(own.token, steps.lane(lane)), [r as usize / W::LEN, s as usize / W::LEN]);
            own.round = self.tile.round;
            for &group in &groups[..1 + usize::from(groups[0] != groups[1])] {
                let class = W::from_fn(own.token, |lane| lane as f32) + step.like((group * W::LEN) as f32);
                let steps = match CLASSES {
                    true => step.keep(class.eq(step.like(r))) - step.keep(class.eq(step.like(s))),
                    false => step,
                };
                if is_scaled {
                    let betas = step.like(betas.lane(lane)).keep(steps.abs().is_positive());
                    own.push(group, data.entries_of(row), [steps], [betas]);
                } else {
                    own.add(group, row, data.entries_of(row), [steps]);
                }
            }
        }
    }

    /// The variance along each stream's row, in the lanes where `wanted` is not 0.
    #[inline(always)]
    fn spread(&self, wanted: V, classes: [V; 2]) -> Spread<V> {
        let (mut all, (lanes, count)) = (Spread::<V>::none(self.tile.token), self.lanes_of(wanted));
        for &lane in &lanes[..count] {
            let (entries, mut both) = (self.tile.job.data.entries_of(&self.rows[lane]), Spread::none(()));
            for class in &classes[..1 + usize::from(CLASSES)] {
                let (group, at) = (class.lane(lane) as usize / W::LEN, class.lane(lane) as usize % W::LEN);
                let [Spread { variance, largest }] = self.streams[lane].spreads(group, entries);
                both.join(Spread { variance: variance.lane(at), largest: largest.lane(at) }, true);
            }
            all.variance.set_lane(lane, both.variance);
            all.largest.set_lane(lane, both.largest);
        }
        all
    }

    /// The streams whose value is not 0, and their number. Listing them spares a branch that no processor could predict.
    #[inline(always)]
    fn lanes_of(&self, values: V) -> ([usize; MOST_LANES + 1], usize) {
        let (mut lanes, mut count) = ([0; MOST_LANES + 1], 0);
        for lane in 0..self.streams.len() {
            lanes[count] = lane;
            count += usize::from(values.lane(lane) != 0.0);
        }
        (lanes, count)
    }
}

impl<V: Lanes, W: Lanes, const CLASSES: bool> Unit for Scattered<'_, V, W, CLASSES> {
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

    fn counts(&mut self) -> &mut dyn Counts {
        &mut self.tile
    }

    fn states(&self, receive: &mut dyn FnMut(State)) {
        let Job { data, design, .. } = self.tile.job;
        for (tally, own) in self.tile.tallies().into_iter().zip(&self.streams) {
            let mut words = Vec::with_capacity(own.job.weights());
            for line in 0..data.outputs * design.layout().words_per_weight() {
                let (first, lane) = Self::place_of(own, line);
                words.extend(own.weights[first..][..data.features].iter().map(|[w]| w.lane(lane)));
            }
            receive(self.tile.state(tally, words));
        }
    }
}
