//! A wave while it is on a backend.

use std::time::{Duration, Instant};

use super::{Mark, Outcome, Pass, Recorder, Scoring, Wave};
use crate::backend::{Batch, Function, Job, Processor, Stream};
use crate::error::Result;

/// The time between two looks at a batch, for progress, checkpoints and the size of its state.
const STRIDE: Duration = Duration::from_millis(200);
const FIRST_STRIDE: u32 = 256;

pub(super) struct Loaded<'a> {
    processor: &'a dyn Processor,
    pass: &'a Pass<'a>,
    job: Job<'a>,
    batch: Box<dyn Batch + 'a>,
    histories: Vec<Vec<Mark>>,
    pub rounds: u32,
    /// The rounds that are expected to take one [`STRIDE`].
    stride: u32,
}

impl<'a> Loaded<'a> {
    /// `streams` starts with those of the wave.
    pub fn new(
        processor: &'a dyn Processor,
        pass: &'a Pass,
        streams: &'a [Stream],
        wave: &Wave,
    ) -> Result<Self> {
        let streams = &streams[..wave.streams.len()];
        let job = Job { data: &pass.data.examples, design: &pass.grid.design, streams };
        let batch = processor.load(job, (wave.rounds > 0).then_some(&wave.states))?;
        let mut histories = wave.histories.clone();
        histories.resize(streams.len(), Vec::new());
        Ok(Self { processor, pass, job, batch, histories, rounds: wave.rounds, stride: FIRST_STRIDE })
    }

    /// Lets go of the batch, and then loads the wave as it was saved, which may have lost its later streams.
    pub fn reload(self, wave: &Wave) -> Result<Self> {
        let Self { processor, pass, job, batch, stride, .. } = self;
        drop(batch);
        Ok(Self { stride, ..Self::new(processor, pass, job.streams, wave)? })
    }

    /// Goes on for one stride, but not past a stop or the `last` round. Says how long the backend took.
    pub fn advance(&mut self, last: u32) -> Result<Duration> {
        let stop = self.pass.stops.iter().find(|&&stop| stop > self.rounds).copied();
        let (ahead, started) = (self.stride.min(stop.unwrap_or(last) - self.rounds), Instant::now());
        let rounds = self.rounds + ahead;
        self.batch.advance(rounds)?;
        let took = started.elapsed();
        let fitting = f64::from(ahead) * STRIDE.as_secs_f64() / took.as_secs_f64();
        // Support sets must not grow far between two looks.
        let longest =
            if self.job.design.memory.has_kernel() { rounds / 4 } else { rounds.saturating_mul(16) };
        self.stride = (fitting as u32).min(longest).clamp(1, 1 << 30).next_multiple_of(FIRST_STRIDE);
        self.rounds = rounds;
        if stop == Some(rounds) {
            let all = self.histories.iter_mut().zip(self.batch.tallies()?);
            all.filter(|(_, tally)| tally.rounds == rounds)
                .for_each(|(history, tally)| history.push(Mark::of(&tally)));
        }
        Ok(took)
    }

    /// The memory that the support sets take now. Weights need no watching, since their size is known in advance.
    pub fn support_bytes(&self) -> u64 {
        if self.job.design.memory.has_kernel() { self.batch.bytes() } else { 0 }
    }

    /// Brings the wave up to this round, so that it can go on from here on any backend.
    pub fn save(&mut self, wave: &mut Wave) -> Result<()> {
        (wave.states, wave.rounds) = (self.batch.states()?, self.rounds);
        wave.histories.clone_from(&self.histories);
        Ok(())
    }

    /// Reads the finished wave and scores it. Nothing is recorded unless all of that succeeds.
    pub fn conclude(self, wave: &Wave, scoring: Option<&Scoring>, recorder: &mut dyn Recorder) -> Result<()> {
        let Self { processor, pass, job, mut batch, histories, .. } = self;
        let (mut outcomes, mut functions, mut histories) = (Vec::new(), Vec::new(), histories.into_iter());
        batch.read(&mut |state| {
            let at = outcomes.len();
            let is_needed = scoring.is_some() || (pass.wants_function)(wave.streams[at]);
            functions.push(if is_needed {
                Function::of(job, &job.streams[at], state)
            } else {
                Function::default()
            });
            let (hash, history) = (state.hash(job.data), histories.next().unwrap_or_default().into());
            outcomes.push(Outcome {
                tally: state.tally,
                hash,
                norm: state.norm(),
                test_error: None,
                history,
            });
        })?;
        drop(batch);
        if let Some((scoring, held_out)) = scoring.zip(pass.data.held_out.as_ref()) {
            let errors = scoring.errors(processor, held_out, job.streams, &functions)?;
            for (outcome, error) in outcomes.iter_mut().zip(errors) {
                outcome.test_error = error.filter(|_| !outcome.failed());
            }
        }
        for ((&stream, outcome), function) in wave.streams.iter().zip(outcomes).zip(functions) {
            recorder.finish(stream, outcome, (pass.wants_function)(stream).then_some(function));
        }
        Ok(())
    }
}
