//! A wave while it is on a backend.

use std::time::{Duration, Instant};

use super::memory::Footprint;
use super::stride::{FIRST_STRIDE, next_stride};
use super::{Learnt, Mark, Outcome, Pass, Scoring, Wave};
use crate::backend::cpu::Cpu;
use crate::backend::{Batch, Function, Job, Processor, State, Stream, gather};
use crate::error::Result;
use crate::learner::Tally;

/// Saving this many bytes counts as free. Beyond that, saving runs at about ten times this many bytes a second.
const SMALL_STATE_BYTES: u64 = 1 << 24;

/// The outcome of each stream of a wave, and what is wanted of its learning.
pub(super) type Findings = Vec<(Outcome, Learnt)>;

pub(super) struct Loaded<'a> {
    processor: &'a dyn Processor,
    pass: &'a Pass<'a>,
    job: Job<'a>,
    batch: Box<dyn Batch + 'a>,
    /// The streams' numbers.
    pub numbers: Vec<usize>,
    histories: Vec<Vec<Mark>>,
    first_epochs: Vec<Tally>,
    pub rounds: u32,
    stride: u32,
    /// When the wave was loaded, and at what round.
    start: (Instant, u32),
}

impl<'a> Loaded<'a> {
    /// `streams` must start with the wave's streams. Any after those are ignored.
    pub fn new(
        processor: &'a dyn Processor,
        pass: &'a Pass,
        streams: &'a [Stream],
        wave: &Wave,
    ) -> Result<Self> {
        let streams = &streams[..wave.streams.len()];
        let job = Job { data: pass.data, design: &pass.grid.design, streams };
        let batch = processor.load(job, (wave.rounds > 0).then_some(&wave.states))?;
        let mut histories = wave.histories.clone();
        histories.resize(streams.len(), Vec::new());
        let start = (Instant::now(), wave.rounds);
        let numbers = wave.streams.clone();
        Ok(Self {
            processor,
            pass,
            job,
            batch,
            numbers,
            histories,
            first_epochs: wave.first_epochs.clone(),
            rounds: wave.rounds,
            stride: FIRST_STRIDE,
            start,
        })
    }

    /// Frees the batch, and then loads the saved `wave`, which may hold only the first of the batch's streams.
    pub fn reload(self, wave: &Wave) -> Result<Self> {
        let Self { processor, pass, job, batch, stride, .. } = self;
        drop(batch);
        Ok(Self { stride, ..Self::new(processor, pass, job.streams, wave)? })
    }

    /// Advances by one stride, but not past a stop or round `until`. Returns the time that the backend took.
    pub fn advance(&mut self, until: u32) -> Result<Duration> {
        let stop = self.pass.stops.iter().find(|&&stop| stop > self.rounds).copied();
        let epoch_end =
            Some(self.job.data.len()).filter(|&end| self.pass.records_first_epoch && end > self.rounds);
        let pause = stop.into_iter().chain(epoch_end).fold(until, u32::min);
        let (ahead, started) = (self.stride.min(pause - self.rounds), Instant::now());
        let rounds = self.rounds + ahead;
        match self.pass.observer {
            None => self.batch.advance(rounds)?,
            Some(observe) => {
                self.batch.advance_observed(rounds, &|at, stretch| observe(self.numbers[at], stretch))?
            }
        }
        let took = started.elapsed();
        // Limit the stride, so that support sets cannot grow far between two memory checks.
        let longest = if self.job.design.layout().grows() { rounds / 4 } else { rounds.saturating_mul(64) };
        self.stride = next_stride(ahead, took, longest);
        self.rounds = rounds;
        if stop == Some(rounds) {
            let all = self.histories.iter_mut().zip(self.batch.tallies()?);
            all.filter(|(_, tally)| tally.rounds == rounds)
                .for_each(|(history, tally)| history.push(Mark::of(&tally)));
        }
        if epoch_end == Some(rounds) {
            self.first_epochs = self.batch.tallies()?;
        }
        Ok(took)
    }

    pub fn tallies(&mut self) -> Result<Vec<Tally>> {
        self.batch.tallies()
    }

    /// The memory that the support sets take now. Weights need no watching, since their size is known in advance.
    pub fn footprint(&self) -> Footprint {
        let all = if self.job.design.layout().grows() { self.batch.bytes() } else { 0 };
        Footprint { all, dictionary: self.batch.dictionary_bytes() }
    }

    /// Whether saving would take less time than running to round `last`. A fast GPU may finish a large wave sooner.
    pub fn is_worth_saving(&self, last: u32) -> bool {
        let (loaded, first) = self.start;
        let left =
            loaded.elapsed().as_secs_f64() * f64::from(last - self.rounds) / f64::from(self.rounds - first);
        self.rounds < last && (self.job.design.layout().grows() || left >= self.seconds_to_save())
    }

    pub fn seconds_to_save(&self) -> f64 {
        self.batch.bytes().saturating_sub(SMALL_STATE_BYTES) as f64 / (10 * SMALL_STATE_BYTES) as f64
    }

    /// Copies the first `kept` streams at this round, in a form that any backend can resume.
    pub fn save(&mut self, kept: usize) -> Result<Wave> {
        let keep = |at: usize, state| (at < kept).then_some(state);
        let states = gather(self.numbers.len(), |receive| self.batch.read(receive), keep)?;
        Ok(Wave {
            streams: self.numbers[..kept].into(),
            rounds: self.rounds,
            states: states.into_iter().flatten().collect(),
            histories: self.histories[..kept].into(),
            first_epochs: self.first_epochs.iter().take(kept).copied().collect(),
        })
    }

    /// Reads the finished wave and scores it.
    pub fn conclude(self, scoring: Option<&Scoring>, host: &Cpu) -> Result<Findings> {
        let Self { processor, pass, job, mut batch, numbers, histories, first_epochs, .. } = self;
        let in_place = scoring
            .map(|scoring| scoring.in_place(processor, &mut *batch, job.streams))
            .transpose()?
            .flatten();
        let needs_all = scoring.is_some_and(|scoring| in_place.is_none() || scoring.needs_every_round());
        let sum_up = |at: usize, state: State| {
            let (history, first_epoch) =
                (histories[at].as_slice().into(), first_epochs.get(at).copied().map(Box::new));
            let outcome = Outcome { first_epoch, history, ..Outcome::of(job.design, &state, job.data) };
            let wants_state = (pass.wants_state)(numbers[at]);
            let is_deferred = pass.defers_functions && state.dictionary.is_some();
            let wants_function = (pass.wants_function)(numbers[at]) && !is_deferred;
            // A projection's function takes long to work out.
            scoring.map_or(Ok(()), Scoring::heed_interrupt)?;
            let function = (needs_all || wants_function).then(|| Function::of(job, &job.streams[at], &state));
            Ok((
                outcome,
                (function.unwrap_or_default(), (wants_function, wants_state.then(|| Box::new(state)))),
            ))
        };
        let found = gather(job.streams.len(), |receive| batch.read(receive), sum_up)?;
        drop(batch);
        let (mut outcomes, (functions, wanted)): (Vec<_>, (Vec<_>, Vec<_>)) =
            found.into_iter().collect::<Result<_>>()?;
        if let Some((scoring, held_out)) = scoring.zip(pass.held_out) {
            let scored = in_place.map_or_else(|| scoring.of(processor, job.streams, &functions), Ok)?;
            scoring.enter(held_out, &mut outcomes, &scored);
            scoring.enter_observed(host, held_out, &mut outcomes, job.streams, &functions)?;
        }
        let learnt =
            |(function, (is_wanted, state))| Learnt { function: bool::then_some(is_wanted, function), state };
        Ok(outcomes.into_iter().zip(functions.into_iter().zip(wanted).map(learnt)).collect())
    }
}
