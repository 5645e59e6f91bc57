//! Feeds a backend one wave of streams after another, so that memory stays bounded.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Engine, Event, Mark, Outcome, Scoring};
use crate::backend::gpu::Gpu;
use crate::backend::{Batch, Function, Job, Processor, State, Stream};
use crate::data::Prepared;
use crate::error::{Error, Result};
use crate::experiment::{Backend, Grid, Sweep};
use crate::learner::Kernel;

/// The time between two looks at a batch, for progress, checkpoints and the size of its state.
const STRIDE: Duration = Duration::from_millis(200);
const FIRST_STRIDE: u32 = 256;

/// Some streams of one grid, on one data set.
pub(crate) struct Pass<'a> {
    pub grid: &'a Grid,
    pub data: &'a Prepared,
    /// Rounds at which to mark each stream's history, ascending.
    pub stops: &'a [u32],
    /// Whether the recorder wants a stream's function.
    pub wants_function: &'a dyn Fn(usize) -> bool,
}

/// Streams that have all done the same number of rounds.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Wave {
    pub streams: Vec<usize>,
    pub rounds: u32,
    /// Both are empty before the first round.
    pub states: Vec<State>,
    pub histories: Vec<Vec<Mark>>,
}

impl Wave {
    /// Leaves the first `count` streams, and returns the rest.
    fn split_off(&mut self, count: usize) -> Self {
        Self {
            streams: self.streams.split_off(count.min(self.streams.len())),
            rounds: self.rounds,
            states: self.states.split_off(count.min(self.states.len())),
            histories: self.histories.split_off(count.min(self.histories.len())),
        }
    }
}

/// Receives what a pass finds, and keeps its checkpoints.
pub(crate) trait Recorder {
    fn finish(&mut self, stream: usize, outcome: Outcome, function: Option<Function>);

    fn is_checkpoint_due(&self) -> bool {
        false
    }

    /// Stores all that has finished, and the waves under way. The work of gathering them `began` earlier.
    fn checkpoint(&mut self, _waves: &[&Wave], _began: Instant) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(usize, Outcome, Option<Function>)> Recorder for F {
    fn finish(&mut self, stream: usize, outcome: Outcome, function: Option<Function>) {
        self(stream, outcome, function);
    }
}

/// One run of a sweep, which may take several passes.
pub(crate) struct Run<'a> {
    engine: &'a Engine,
    sweep: &'a Sweep,
    observer: &'a mut dyn FnMut(Event),
    /// Estimated multiply-adds, for progress.
    pub done: f64,
    pub expected: f64,
    /// The backends and devices that did some of the work.
    pub used: Vec<(Backend, String)>,
    /// The time that backends spent advancing streams.
    pub advancing: Duration,
    gpu_failed: bool,
}

/// Why a wave did not end.
enum Halt {
    Backend(Error),
    Host(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Backend(error)
    }
}

impl<'a> Run<'a> {
    pub fn new(engine: &'a Engine, sweep: &'a Sweep, observer: &'a mut dyn FnMut(Event)) -> Self {
        let (used, advancing) = Default::default();
        Self { engine, sweep, observer, done: 0.0, expected: 1.0, used, advancing, gpu_failed: false }
    }

    pub fn tell(&mut self, event: Event) {
        (self.observer)(event);
    }

    pub fn report_progress(&mut self, beyond_done: f64) {
        self.tell(Event::Progress(((self.done + beyond_done) / self.expected).min(1.0)));
    }

    /// Goes on with the `resumed` waves, then runs the other `streams`.
    pub fn execute(
        &mut self,
        pass: &Pass,
        mut streams: Vec<usize>,
        resumed: Vec<Wave>,
        recorder: &mut dyn Recorder,
    ) -> Result<()> {
        let (sweep, count) =
            (self.sweep, streams.len() + resumed.iter().map(|wave| wave.streams.len()).sum::<usize>());
        if count == 0 {
            return Ok(());
        }
        let mut gpu = match self.engine.gpu_for(sweep, pass, count) {
            Ok(gpu) => gpu.filter(|_| !self.gpu_failed),
            Err(error) => self.fall_back(error)?,
        };
        // Streams share rows if they have one order, and kernel values if they also have one kernel.
        if pass.grid.design.memory.has_kernel() {
            let kernel = |stream| Kernel::new(&pass.grid.point(sweep.setting_of(stream)));
            streams.sort_by_cached_key(|&stream| kernel(stream).key());
        }
        streams.sort_by_key(|&stream| sweep.permutation_of(stream));

        let (mut fresh, mut resumed, mut most) =
            (VecDeque::from(streams), VecDeque::from(resumed), usize::MAX);
        while let Some(&first) = resumed.front().and_then(|wave| wave.streams.first()).or(fresh.front()) {
            let size =
                self.engine.wave_size(sweep, pass, sweep.setting_of(first), gpu.is_some())?.0.min(most);
            let mut wave = resumed.pop_front().unwrap_or_else(|| Wave {
                streams: fresh.drain(..size.min(fresh.len())).collect(),
                ..Wave::default()
            });
            if wave.streams.len() > size {
                resumed.push_front(wave.split_off(size));
            }
            let mut put_off = Vec::new();
            let ending = self.run_wave(gpu, pass, &mut wave, (&resumed, &mut put_off), recorder);
            if !put_off.is_empty() {
                most = wave.streams.len();
                put_off.into_iter().rev().for_each(|stream| fresh.push_front(stream));
            }
            match ending {
                Ok(()) => self.done += sweep.typical_cost(pass.grid) * wave.streams.len() as f64,
                Err(Halt::Backend(error))
                    if gpu.is_some() && self.engine.options.backend == Backend::Auto =>
                {
                    gpu = self.fall_back(error)?;
                    resumed.push_front(wave);
                }
                Err(Halt::Backend(error) | Halt::Host(error)) => {
                    // The error matters more than a failure to save.
                    let waves: Vec<_> =
                        [&wave].into_iter().chain(&resumed).filter(|wave| wave.rounds > 0).collect();
                    let _ = recorder.checkpoint(&waves, Instant::now());
                    return Err(error);
                }
            }
            if recorder.is_checkpoint_due() {
                recorder.checkpoint(&Vec::from_iter(&resumed), Instant::now())?;
            }
        }
        Ok(())
    }

    fn fall_back(&mut self, error: Error) -> Result<Option<&'a Gpu>> {
        if self.engine.options.backend != Backend::Auto {
            return Err(error);
        }
        if !std::mem::replace(&mut self.gpu_failed, true) {
            self.tell(Event::Warning(&format!("{error}. Going on with the CPU")));
        }
        Ok(None)
    }

    fn processor(&mut self, gpu: Option<&'a Gpu>) -> &'a dyn Processor {
        let (processor, used): (&dyn Processor, _) = match gpu {
            Some(gpu) => (gpu, (Backend::Gpu, gpu.description.clone())),
            None => (&self.engine.cpu, (Backend::Cpu, self.engine.cpu.describe())),
        };
        if !self.used.contains(&used) {
            let backend = used.0.to_string().to_uppercase();
            self.tell(Event::Note(&format!("running on the {backend}: {}", used.1)));
            self.used.push(used);
        }
        processor
    }

    /// Runs a wave to its end. `wave` is kept at the last point from which it could go on elsewhere.
    ///
    /// If its support sets outgrow the memory, its later streams are `put_off`, to start again in another wave.
    fn run_wave(
        &mut self,
        gpu: Option<&'a Gpu>,
        pass: &Pass,
        wave: &mut Wave,
        (waiting, put_off): (&VecDeque<Wave>, &mut Vec<usize>),
        recorder: &mut dyn Recorder,
    ) -> std::result::Result<(), Halt> {
        let (sweep, design, processor) = (self.sweep, &pass.grid.design, self.processor(gpu));
        let (grid, pool) = (pass.grid, &self.engine.cpu.pool);
        let streams: Vec<_> =
            pool.install(|| wave.streams.par_iter().map(|&stream| stream_of(sweep, grid, stream)).collect());
        let mut job = Job { data: &pass.data.examples, design, streams: &streams };
        let mut batch = processor.load(job, (wave.rounds > 0).then_some(&wave.states))?;
        let mut histories = wave.histories.clone();
        histories.resize(streams.len(), Vec::new());

        let (mut rounds, mut stride, total) = (wave.rounds, FIRST_STRIDE, sweep.rounds_on(pass.data));
        while rounds < total {
            let (stop, started) = (pass.stops.iter().find(|&&stop| stop > rounds).copied(), Instant::now());
            let ahead = stride.min(stop.unwrap_or(total) - rounds);
            rounds += ahead;
            batch.advance(rounds)?;
            self.advancing += started.elapsed();
            let fitting = f64::from(ahead) * STRIDE.as_secs_f64() / started.elapsed().as_secs_f64();
            // Support sets must not grow far between two looks.
            let longest = if design.memory.has_kernel() { rounds / 4 } else { rounds.saturating_mul(16) };
            stride = (fitting as u32).min(longest).clamp(1, 1 << 30).next_multiple_of(FIRST_STRIDE);
            if stop == Some(rounds) {
                let reached =
                    histories.iter_mut().zip(batch.tallies()?).filter(|(_, tally)| tally.rounds == rounds);
                reached.for_each(|(history, tally)| history.push(Mark::of(&tally)));
            }
            self.report_progress(
                sweep.typical_cost(pass.grid) * job.streams.len() as f64 * f64::from(rounds)
                    / f64::from(total),
            );

            let kept = match design.memory.has_kernel() {
                true => self.engine.streams_that_fit(job.streams.len(), batch.bytes(), gpu.is_some()),
                false => Ok(job.streams.len()),
            };
            let (kept, began) =
                (kept.and_then(|kept| self.engine.check_interrupt().map(|()| kept)), Instant::now());
            let reloads = kept != Ok(job.streams.len()) || self.engine.options.tuning.reload;
            let is_due = rounds < total && recorder.is_checkpoint_due();
            if reloads || is_due {
                (wave.states, wave.rounds) = (batch.states()?, rounds);
                wave.histories.clone_from(&histories);
                let kept = kept.map_err(Halt::Host)?;
                put_off.splice(..0, wave.split_off(kept).streams);
                histories.truncate(kept);
                job.streams = &streams[..kept];
            }
            if is_due {
                recorder
                    .checkpoint(&Vec::from_iter([&*wave].into_iter().chain(waiting)), began)
                    .map_err(Halt::Host)?;
            }
            if reloads {
                drop(batch);
                batch = processor.load(job, Some(&wave.states))?;
            }
        }
        Ok(conclude(processor, pass, (job, batch), (&wave.streams, histories), recorder)?)
    }
}

pub(crate) fn stream_of(sweep: &Sweep, grid: &Grid, stream: usize) -> Stream {
    Stream::new(&grid.design, &grid.point(sweep.setting_of(stream)), sweep.order_of(stream))
}

/// Reads a finished wave and scores it. Nothing is recorded unless all of that succeeds.
fn conclude(
    processor: &dyn Processor,
    pass: &Pass,
    (job, mut batch): (Job, Box<dyn Batch + '_>),
    (streams, histories): (&[usize], Vec<Vec<Mark>>),
    recorder: &mut dyn Recorder,
) -> Result<()> {
    let (mut outcomes, mut functions, mut histories) = (Vec::new(), Vec::new(), histories.into_iter());
    batch.read(&mut |state| {
        let at = outcomes.len();
        let is_needed = pass.data.held_out.is_some() || (pass.wants_function)(streams[at]);
        functions.push(if is_needed {
            Function::of(job, &job.streams[at], state)
        } else {
            Function::default()
        });
        let history = histories.next().unwrap_or_default().into();
        outcomes.push(Outcome {
            tally: state.tally,
            hash: state.hash(job.data),
            norm: state.norm(),
            test_error: None,
            history,
        });
    })?;
    drop(batch);
    if let Some(held_out) = &pass.data.held_out {
        let scoring = Scoring::new(job.design, &held_out.examples, job.data);
        for (outcome, error) in
            outcomes.iter_mut().zip(scoring.errors(processor, held_out, job.streams, &functions)?)
        {
            outcome.test_error = error.filter(|_| !outcome.failed());
        }
    }
    for ((&stream, outcome), function) in streams.iter().zip(outcomes).zip(functions) {
        recorder.finish(stream, outcome, (pass.wants_function)(stream).then_some(function));
    }
    Ok(())
}
