//! Scores finished functions on held-out examples, on the backend that learnt them.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Instant;

use ndarray::Array2;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::figures::{Figures, Scored, count_classes};
use super::stride::{FIRST_STRIDE, next_stride};
use super::weighted::WeightedSums;
use super::{Interrupter, Outcome};
use crate::backend::cpu::{self, Cpu};
use crate::backend::{Batch, Function, Job, Processor, State, Stream, Stretch, gather};
use crate::data::{Examples, HeldOut, Order, Task, Widened};
use crate::error::{Result, run_error};
use crate::learner::{Design, Frequencies, Kernel, Maintenance, Section, Setting, Tally};

/// Streams per thread whose scores are sorted at once: enough to fill the widest tile.
const SORTED_TOGETHER: usize = 128;

/// Scores functions on some examples. `data` holds those examples, followed by the support rows of kernel functions.
pub(crate) struct Scoring<'a> {
    data: Cow<'a, Examples>,
    design: Design,
    first_support_row: usize,
    /// The number of examples whose label was seen in training, and the number of all examples.
    rounds: [u32; 2],
    /// Backends count predictions in f32, so the host collects the counts after this many rounds, while they are still exact.
    span: u32,
    /// The bytes that scores may take while they are sorted, or `None` if no metric needs them sorted.
    pub(super) sorting: Option<u64>,
    pub(super) interrupter: Option<&'a Interrupter>,
    is_weighted: bool,
}

impl<'a> Scoring<'a> {
    /// `support` holds the rows that kernel functions refer to, and is `None` for linear functions.
    pub fn new(examples: &'a Examples, support: Option<&Examples>) -> Self {
        let mut data = Cow::Borrowed(examples);
        support.inspect(|support| support.rows.iter().for_each(|row| data.to_mut().copy_row(support, row)));
        let design = Design::evaluating(examples.problem, support.is_some());
        Self {
            data,
            design,
            first_support_row: examples.rows.len(),
            rounds: [examples.len(); 2],
            span: 1 << f32::MANTISSA_DIGITS,
            sorting: None,
            interrupter: None,
            is_weighted: false,
        }
    }

    /// Like [`Self::new`], for rows that may have labels and features that training lacks.
    pub fn of_held_out(held_out: &'a HeldOut, support: Option<&Examples>) -> Self {
        let scoring = match support.zip(held_out.widened.as_ref()) {
            Some((support, Widened { examples, positions })) => {
                let mut scoring = Self::new(examples, Some(support));
                for entry in &mut scoring.data.to_mut().entries[examples.entries.len()..] {
                    entry.feature = positions[entry.feature as usize];
                }
                scoring
            }
            None => Self::new(&held_out.examples, support),
        };
        Self { is_weighted: !held_out.weights.is_empty(), ..scoring.knowing(held_out.known()) }
    }

    /// Also measures what suits the functions of this design, such as their log loss.
    pub fn after(self, design: &Design) -> Self {
        Self { design: design.evaluator(), ..self }
    }

    /// Whether some metric needs more than the counts that a backend keeps.
    pub(super) fn needs_every_round(&self) -> bool {
        self.sorting.is_some() || self.is_weighted
    }

    pub(super) fn heed_interrupt(&self) -> Result<()> {
        self.interrupter.map_or(Ok(()), Interrupter::fail_if_stopping)
    }

    /// Has `advance` reach the end of `rounds` in strides, and stops between two of them at an interrupt.
    fn in_strides(&self, rounds: Range<u32>, mut advance: impl FnMut(u32) -> Result<()>) -> Result<()> {
        let (mut done, mut stride) = (rounds.start, self.interrupter.map_or(u32::MAX, |_| FIRST_STRIDE));
        while done < rounds.end {
            self.heed_interrupt()?;
            let (ahead, started) = (stride.min(rounds.end - done), Instant::now());
            done += ahead;
            advance(done)?;
            stride = next_stride(ahead, started.elapsed(), u32::MAX);
        }
        Ok(())
    }

    /// Scores only the first examples.
    pub fn at_most(self, rounds: u32) -> Self {
        Self { rounds: self.rounds.map(|own| own.min(rounds)), ..self }
    }

    /// Declares that only the first `known` examples have labels seen in training.
    fn knowing(self, known: u32) -> Self {
        Self { rounds: [known, self.rounds[1]], ..self }
    }

    /// A stream in file order that scores a function with this kernel and these random features.
    pub fn stream(setting: Setting, kernel: Kernel, frequencies: Option<Frequencies>) -> Stream {
        let mut stream =
            Stream { setting, kernel, maintenance: Maintenance::unlimited(), order: Order::new(0, 0) };
        if let Some(Frequencies { key, count }) = frequencies {
            ([stream.order.key_low, stream.order.key_high], stream.maintenance.budget) = (key, 2 * count);
        }
        stream
    }

    pub fn job<'j>(&'j self, streams: &'j [Stream]) -> Job<'j> {
        Job { data: &self.data, design: &self.design, streams }
    }

    pub fn state(&self, function: &Function) -> State {
        let mut state = function.state(self.first_support_row);
        state.extra.resize((self.design.layout().words_per_weight() - 1) * state.weights.len(), 0.0);
        state
    }

    /// The scores that a function gives each row, on the CPU.
    pub fn scores(&self, stream: Stream, function: &Function) -> Result<Array2<f32>> {
        let (streams, rows) = ([stream], self.first_support_row);
        let scores = cpu::scores(self.job(&streams), &self.state(function))?;
        Array2::from_shape_vec((rows, self.data.outputs), scores)
            .map_err(|cause| run_error!("{cause}; please report this"))
    }

    /// Scores a batch's functions without copying them to the host. Returns `None` if the backend cannot.
    pub fn in_place(
        &self,
        processor: &dyn Processor,
        batch: &mut dyn Batch,
        learnt: &[Stream],
    ) -> Result<Option<Vec<Scored>>> {
        let streams = self.evaluators(learnt);
        batch.evaluator(self.job(&streams))?.map(|batch| self.finish(processor, &streams, batch)).transpose()
    }

    /// Scores functions that are in host memory.
    pub fn of(
        &self,
        processor: &dyn Processor,
        learnt: &[Stream],
        functions: &[Function],
    ) -> Result<Vec<Scored>> {
        let streams = self.evaluators(learnt);
        self.finish(processor, &streams, self.load(processor, &streams, functions)?)
    }

    fn evaluators(&self, learnt: &[Stream]) -> Vec<Stream> {
        learnt
            .iter()
            .map(|learnt| Self::stream(learnt.setting, learnt.kernel, learnt.frequencies(&self.design)))
            .collect()
    }

    fn load<'s>(
        &'s self,
        processor: &'s dyn Processor,
        streams: &'s [Stream],
        functions: &[Function],
    ) -> Result<Box<dyn Batch + 's>> {
        processor.load(self.job(streams), Some(&Vec::from_iter(functions.iter().map(|own| self.state(own)))))
    }

    /// Runs the examples with known labels, and then the others, which count only as predictions.
    fn finish<'s>(
        &'s self,
        processor: &'s dyn Processor,
        streams: &'s [Stream],
        mut batch: Box<dyn Batch + 's>,
    ) -> Result<Vec<Scored>> {
        let [known, all] = self.rounds;
        let classes = if self.design.counts_predictions() { self.data.outputs } else { 2 };
        let mut scored =
            vec![Scored { tally: Tally::default(), predictions: vec![[0; 2]; classes] }; streams.len()];
        let mut done = 0;
        while done < all {
            let end = done.saturating_add(self.span).min(if done < known { known } else { all });
            self.in_strides(done..end, |until| batch.advance(until))?;
            done = end;
            let is_known = done <= known;
            if !self.design.counts_predictions() {
                scored
                    .iter_mut()
                    .zip(batch.tallies()?)
                    .for_each(|(own, tally)| own.set_two_classes(tally, is_known));
                continue;
            }
            let take_counts = |_, mut state: State| {
                let counts = state.starting_at(self.design.layout(), Section::Predictions).to_vec();
                state.extra.fill(0.0);
                (state.tally, counts, (done < all).then_some(state))
            };
            let mut states = Vec::new();
            for (own, (tally, counts, state)) in
                scored.iter_mut().zip(gather(streams.len(), |receive| batch.read(receive), take_counts)?)
            {
                own.add_counts(tally, &counts, is_known);
                states.extend(state);
            }
            if done < all {
                drop(batch);
                batch = processor.load(self.job(streams), Some(&states))?;
            }
        }
        Ok(scored)
    }

    /// The error rate, and the mean absolute error or total cost, where the task has them. An example with an unseen
    /// label counts as a mistake at the highest cost. Both are `None` if a score overflowed or underflowed.
    pub fn errors(&self, tally: &Tally) -> [Option<f64>; 2] {
        let unseen = f64::from(self.rounds[1] - self.rounds[0]);
        let rate = Some((f64::from(tally.mistakes) + unseen) / (f64::from(tally.rounds) + unseen));
        match self.design.problem.task {
            _ if !tally.running() => [None, None],
            Task::Regression => [None, Some(tally.error.value() / f64::from(tally.rounds))],
            Task::CostSensitive if unseen > 0.0 => {
                [rate, Some(tally.error.value() + unseen * self.dearest())]
            }
            Task::CostSensitive => [rate, Some(tally.error.value())],
            _ => [rate, None],
        }
    }

    fn dearest(&self) -> f64 {
        self.data.costs.iter().fold(0.0, |most, cost| cost.rho.max(most)).into()
    }

    pub(super) fn enter(&self, held_out: &HeldOut, outcomes: &mut [Outcome], scored: &[Scored]) {
        let counts = count_classes(held_out);
        for (outcome, scored) in outcomes.iter_mut().zip(scored).filter(|(outcome, _)| !outcome.failed()) {
            [outcome.test_error, outcome.test_loss] = self.errors(&scored.tally);
            outcome.figures =
                scored.tally.running().then(|| Figures::new(held_out, &self.design, &counts, scored).into());
        }
    }

    /// Adds the metrics that need every round, which only the CPU reports: AUC and average precision, and all metrics of
    /// weighted examples. Chunks of streams bound the memory.
    pub(super) fn enter_observed(
        &self,
        cpu: &Cpu,
        held_out: &HeldOut,
        outcomes: &mut [Outcome],
        learnt: &[Stream],
        functions: &[Function],
    ) -> Result<()> {
        if !self.needs_every_round() {
            return Ok(());
        }
        let [known, all] = self.rounds;
        let sorted = &self.data.examples[..if self.sorting.is_some() { known as usize } else { 0 }];
        let sides = [false, true].map(|is_positive| {
            Vec::from_iter((0..sorted.len()).filter(|&at| (sorted[at].y > 0.0) == is_positive))
        });
        let fitting =
            self.sorting.map_or(usize::MAX, |room| room as usize / (size_of::<f32>() * sorted.len().max(1)));
        let is_plain = !(self.is_weighted || self.design.has_kernel() || self.design.problem.candidates);
        if is_plain && self.data.outputs == 1 && learnt.len().min(fitting / cpu.threads()) >= cpu.lanes() {
            return self.enter_linear_scores(cpu, &sides, outcomes, functions);
        }
        let size = fitting.clamp(1, SORTED_TOGETHER * cpu.threads());
        let (sums, dearest) =
            (self.is_weighted.then(|| WeightedSums::new(held_out, &self.design)), self.dearest());
        for ((outcomes, learnt), functions) in
            outcomes.chunks_mut(size).zip(learnt.chunks(size)).zip(functions.chunks(size))
        {
            let blank = |_| Mutex::new((Vec::with_capacity(sorted.len()), sums.clone()));
            let seen = Vec::from_iter(learnt.iter().map(blank));
            let note = |at: usize, Stretch { rounds, .. }: Stretch| {
                let (scores, sums) = &mut *seen[at].lock();
                scores.extend(rounds.iter().take(sorted.len() - scores.len()).map(|round| round.score));
                sums.iter_mut().for_each(|sums| rounds.iter().for_each(|round| sums.add(round)));
            };
            let streams = self.evaluators(learnt);
            let mut batch = self.load(cpu, &streams, functions)?;
            self.in_strides(0..all, move |until| batch.advance_observed(until, &note))?;
            type Seen<'a> = Mutex<(Vec<f32>, Option<WeightedSums<'a>>)>;
            let conclude = |(outcome, seen): (&mut Outcome, Seen)| {
                let (scores, sums) = seen.into_inner();
                sums.filter(|_| outcome.figures.is_some()).inspect(|sums| sums.enter(outcome, dearest));
                let Some(figures) = outcome.figures.as_mut().filter(|_| self.sorting.is_some()) else {
                    return;
                };
                let sides = sides.each_ref().map(|side| side.iter());
                if self.is_weighted {
                    let weighted = |&at: &usize| (scores[at], held_out.weight(at));
                    figures.add_weighted_scores(sides.map(|side| side.map(weighted).collect()));
                } else {
                    figures.add_scores(sides.map(|side| side.map(|&at| scores[at]).collect()));
                }
            };
            let all = outcomes.par_iter_mut().zip(seen);
            cpu.pool.install(|| all.try_for_each(|own| self.heed_interrupt().map(|()| conclude(own))))?;
        }
        Ok(())
    }

    /// Adds AUC and average precision straight from the weights, which is much quicker than to observe rounds. `sides` lists
    /// the negative and the positive examples.
    fn enter_linear_scores(
        &self,
        cpu: &Cpu,
        sides: &[Vec<usize>; 2],
        outcomes: &mut [Outcome],
        functions: &[Function],
    ) -> Result<()> {
        let row = |&at: &usize| self.data.rows[self.data.examples[at].first_row as usize];
        let rows = sides.each_ref().map(|side| Vec::from_iter(side.iter().map(row)));
        let all = outcomes.iter_mut().zip(functions);
        let mut scored =
            Vec::from_iter(all.filter_map(|(own, function)| Some((own.figures.as_mut()?, function))));
        let enter = |streams: &mut [(&mut Box<Figures>, &Function)]| {
            let weights = Vec::from_iter(streams.iter().map(|(_, function)| &function.weights[..]));
            let [negatives, positives] =
                rows.each_ref().map(|rows| cpu.scores_by_stream(&self.data, rows, &weights));
            let mut all = streams.iter_mut().zip(negatives.into_iter().zip(positives));
            all.try_for_each(|((figures, _), scores)| {
                self.heed_interrupt().map(|()| figures.add_scores(scores.into()))
            })
        };
        cpu.pool.install(|| scored.par_chunks_mut(cpu.lanes()).try_for_each(enter))
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;
    use crate::data::{Problem, synthetic};

    #[test]
    fn predictions_add_up_over_spans() {
        let data = synthetic::examples(Problem { task: Task::Multiclass, candidates: false }, 100).unwrap();
        let weights = (0..data.weights()).map(|at| (at * 7 % 5) as f32 - 2.0).collect();
        let (cpu, functions) =
            (Cpu::new(None, Some(1)).unwrap(), [Function { weights, ..Function::default() }]);
        let streams = [Scoring::stream(Setting::zeroed(), Kernel::UNUSED, None)];
        let [whole, in_spans] = [1000, 7].map(|span| {
            Scoring { span, ..Scoring::new(&data, None).knowing(90) }.of(&cpu, &streams, &functions).unwrap()
        });
        assert_eq!(whole[0].predictions.iter().map(|[_, all]| all).sum::<u32>(), 100);
        assert_eq!(whole, in_spans);
    }

    #[test]
    fn an_interrupt_ends_scoring_after_the_stride_under_way() {
        let data = synthetic::examples(Problem { task: Task::Binary, candidates: false }, 10).unwrap();
        let (interrupter, mut reached) = (Interrupter::new(), Vec::new());
        let scoring = Scoring { interrupter: Some(&interrupter), ..Scoring::new(&data, None) };
        let ended = scoring.in_strides(0..1_000_000, |until| {
            reached.push(until);
            interrupter.interrupt();
            Ok(())
        });
        assert_eq!((ended, reached), (Err(crate::error::interruption()), vec![FIRST_STRIDE]));
    }
}
