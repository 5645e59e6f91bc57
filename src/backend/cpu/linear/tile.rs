//! `N` vectors of streams on one order, whose state stays in cache while they run.

use std::array::from_fn;
use std::ops::Range;

use prefetch_index::prefetch_index;

use super::batch::{Block, Counts, Receiver, Unit};
use super::transpose::by_stream;
use crate::backend::cpu::logged::Logged;
use crate::backend::{Job, State};
use crate::data::{Entry, Example, Row, Task};
use crate::error::{Result, filled};
use crate::learner::confidence::{restored, stored};
use crate::learner::{Section, Setting, StateLayout, Tally};
use crate::math::{Lanes, SPAN};

/// Weights beyond this size are fetched a round ahead.
const CACHE_BYTES: usize = 1 << 19;

pub(super) struct Tile<'a, V: Lanes, const N: usize> {
    pub token: V::Token,
    pub job: Job<'a>,
    /// The settings for the current round. If rounds have weights, `unweighted` holds the settings before weighting.
    pub settings: [Setting<V>; N],
    unweighted: Option<Box<[Setting<V>; N]>>,
    /// True if a round without a loss still changes the weights, or adds to the log loss.
    pub plays_every_round: bool,
    pub tallies: [Tally<V>; N],
    /// For streams on one order: the rounds, and the positive examples among them, that the tallies have yet to get.
    pub shared_counts: Option<[u32; 2]>,
    /// True if any stream of the tile has stopped.
    pub has_stopped: bool,
    /// Every section of the streams' state.
    pub weights: Vec<[V; N]>,
    layout: StateLayout,
    /// The length of each section that has a word for every weight.
    pub section_length: usize,
    /// True if every feature value in an update is 1.
    pub are_ones: bool,
    /// Scratch buffers for the pairs of candidates that a round chose, and for the entries of their differences.
    pub pairs: Vec<(f32, f32, Row)>,
    pub difference: Vec<Entry>,
    /// Scratch buffer for Σv, with a full Σ.
    pub spread: Vec<[V; N]>,
    /// The number of the round, from 1, and a scratch buffer for a custom formula's intermediate results.
    pub round: u32,
    pub formula_values: Vec<[V; N]>,
    /// Scratch buffer for a round's log losses. As a local, it would slow the rules that have none.
    pub log_losses: [V; N],
    /// While observed: the latest rounds, with one item for each SIMD vector in each round.
    pub log: Option<Vec<Logged<V>>>,
}

/// The range of a stream's words that holds its variances σ. Empty if the rule keeps none.
pub(super) fn variances(job: Job) -> Range<usize> {
    let first = job.data.weights() * job.design.layout().place(Section::Rule(0));
    if job.design.rule.state().has_variances() { first..first + job.data.weights() } else { 0..0 }
}

impl<'a, V: Lanes, const N: usize> Tile<'a, V, N> {
    pub fn new(token: V::Token, job: Job<'a>, saved: Option<&[State]>) -> Result<Self> {
        let mut weights = filled([V::splat(token, 0.0); N], job.weights(), "the weights")?;
        // Every stream fills its lane of one block while that block is in the cache.
        const BLOCK: usize = 128;
        for (block, weights) in weights.chunks_mut(BLOCK).enumerate().take_while(|_| saved.is_some()) {
            for (stream, state) in saved.into_iter().flatten().enumerate() {
                let words = state.weights.iter().chain(&state.extra).skip(block * BLOCK);
                for (weight, &value) in weights.iter_mut().zip(words) {
                    weight[stream / V::LEN].set_lane(stream % V::LEN, value);
                }
            }
        }
        for variance in weights[variances(job)].as_flattened_mut() {
            *variance = V::from_fn(token, |lane| restored(variance.lane(lane)));
        }
        Ok(Self { weights, ..Self::without_weights(token, job, saved) })
    }

    /// The state of a stream with these words, which have its variances as a tile has them.
    pub fn state(&self, tally: Tally, mut words: Vec<f32>) -> State {
        words[variances(self.job)].iter_mut().for_each(|variance| *variance = stored(*variance));
        State::linear(self.job, tally, words)
    }

    /// Where a section starts in [`Self::weights`].
    #[inline(always)]
    pub fn start_of(&self, section: Section) -> usize {
        self.section_length * self.layout.place(section)
    }

    pub fn on_ones(self, are_ones: bool) -> Self {
        Self { are_ones: are_ones && !self.job.data.problem.candidates, ..self }
    }

    pub fn without_weights(token: V::Token, job: Job<'a>, saved: Option<&[State]>) -> Self {
        // Spare lanes repeat the last stream's setting.
        let stream = |vector: usize, lane: usize| (vector * V::LEN + lane).min(job.streams.len() - 1);
        let tally = |stream: usize| saved.map_or_else(Tally::default, |saved| saved[stream].tally);
        let settings =
            from_fn(|vector| Setting::gather(token, |lane| job.streams[stream(vector, lane)].setting));
        Self {
            token,
            job,
            settings,
            unweighted: job.design.is_weighted.then(|| Box::new(settings)),
            plays_every_round: job.design.rule.entry().moves_without_loss || job.design.has_log_loss,
            spread: Vec::new(),
            tallies: from_fn(|vector| Tally::gather(token, |lane| tally(stream(vector, lane)))),
            shared_counts: None,
            has_stopped: saved.into_iter().flatten().any(|state| !state.tally.running()),
            weights: Vec::new(),
            layout: job.design.layout(),
            section_length: job.data.weights(),
            are_ones: false,
            pairs: Vec::new(),
            difference: Vec::new(),
            round: 0,
            log_losses: [V::splat(token, 0.0); N],
            log: None,
            formula_values: vec![[V::splat(token, 0.0); N]; job.design.formula_length()],
        }
    }

    #[inline(always)]
    fn run_rounds(
        &mut self,
        block: Block,
        rounds: u32,
        task: Task,
        mut round: impl FnMut(&mut Self, &Example, Option<&Example>),
    ) {
        let overflows_cache = size_of_val(&self.weights[..]) > CACHE_BYTES && block.data.outputs == 1;
        (self.shared_counts, self.round) = (Some([0; 2]), rounds);
        for (at, example) in block.examples.iter().enumerate() {
            if overflows_cache && let Some(next) = block.examples.get(at + 1) {
                for entry in block.data.entries_of(&block.data.rows[next.first_row as usize]) {
                    for section in 0..self.layout.words_per_weight() {
                        let first = (section * self.section_length + entry.feature as usize) * N;
                        for vector in (0..N).step_by(16 / V::LEN) {
                            prefetch_index(self.weights.as_flattened(), first + vector);
                        }
                    }
                }
            }
            self.round += 1;
            self.weigh(V::splat(self.token, example.y), V::splat(self.token, example.weight));
            round(self, example, block.examples.get(at + 1));
            self.end_round(task);
        }
        self.hand_out_counts();
    }

    /// Fits the settings to a round's label and weight.
    #[inline(always)]
    pub fn weigh(&mut self, y: V, weight: V) {
        if let Some(unweighted) = &self.unweighted {
            for at in 0..N {
                self.settings[at] = unweighted[at].weighted(self.job.design.rule, y, weight);
            }
        }
    }

    #[inline(always)]
    pub fn end_round(&mut self, task: Task) {
        if self.round.is_multiple_of(SPAN) {
            for tally in &mut self.tallies {
                tally.fold(task, self.job.design.has_log_loss);
            }
        }
    }
}

impl<V: Lanes, const N: usize> Unit for Tile<'_, V, N> {
    fn run(&mut self, block: Block, rounds: Range<u32>) {
        let (mut scored, is_scaled) = (None, self.job.design.rule.state().words() > 0);
        // One copy of the loop for each task, in which the task is a constant.
        macro_rules! run {
            ($round:ident $(<$scaled:literal>)?, $task:expr $(, $carried:expr)?) => {
                V::vectorize(
                    self.token,
                    #[inline(always)]
                    || {
                        self.run_rounds(
                            block,
                            rounds.start,
                            $task,
                            #[inline(always)]
                            |tile, example, _next| tile.$round$(::<$scaled>)?($task, block.data, example $(, _next, $carried)?),
                        )
                    },
                )
            };
        }
        match self.job.design.problem.task {
            Task::Binary if is_scaled => run!(scaled_round, Task::Binary),
            Task::Regression if is_scaled => run!(scaled_round, Task::Regression),
            task if is_scaled => run!(contest_round<true>, task),
            Task::Binary => run!(one_score_round, Task::Binary, &mut scored),
            Task::Regression => run!(one_score_round, Task::Regression, &mut scored),
            Task::Multiclass | Task::Multilabel => run!(contest_round<false>, Task::Multilabel),
            Task::CostSensitive => run!(contest_round<false>, Task::CostSensitive),
        }
    }

    fn counts(&mut self) -> &mut dyn Counts {
        self
    }

    fn states(&self, receive: &mut dyn FnMut(State)) {
        for (vector, tallies) in self.tallies().chunks(V::LEN).enumerate() {
            let all = tallies.iter().zip(by_stream(self.token, &self.weights, vector, tallies.len()));
            all.for_each(|(&tally, words)| receive(self.state(tally, words)));
        }
    }
}

impl<V: Lanes, const N: usize> Counts for Tile<'_, V, N> {
    fn tallies(&self) -> Vec<Tally> {
        (0..self.job.streams.len())
            .map(|stream| self.tallies[stream / V::LEN].lane(stream % V::LEN))
            .collect()
    }

    fn start_log(&mut self, rounds: usize) {
        self.log = Some(Vec::with_capacity(N * rounds));
    }

    fn show_log(&mut self, rounds: Range<u32>, receive: &mut Receiver) {
        let (log, streams) = (self.log.take().unwrap_or_default(), self.job.streams);
        let (mut examples, mut shown) = (vec![0; rounds.len()], Vec::with_capacity(rounds.len()));
        for (at, stream) in streams.iter().enumerate() {
            if at == 0 || streams[at - 1].order != stream.order {
                stream.order.fill(rounds.start, self.job.data.len(), &mut examples);
            }
            let (vector, lane) = (at / V::LEN, at % V::LEN);
            let counted = V::count_lane(&self.tallies[vector].rounds, lane).saturating_sub(rounds.start);
            let own = log[vector..].iter().step_by(N).zip(&examples[..counted as usize]);
            shown.clear();
            shown.extend(own.map(|(logged, &example)| logged.lane(lane, example)));
            receive(at, &shown);
        }
    }
}
