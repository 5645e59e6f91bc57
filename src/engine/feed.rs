//! Feeds a backend one wave of streams after another, so that memory stays bounded.

use std::thread::ScopedJoinHandle;
use std::time::Instant;

use rayon::prelude::*;

use super::loaded::{Findings, Loaded};
use super::queue::Queue;
use super::{Event, Pass, Recorder, Scoring, Session, Wave, stream_of};
use crate::backend::gpu::{Gpu, Program};
use crate::backend::{Processor, Stream};
use crate::error::{Failure, Result};
use crate::words::counted;

/// A pass while it runs.
pub(super) struct Feed<'p, 'r> {
    pub session: &'p mut Session<'r>,
    pub pass: &'p Pass<'p>,
    /// The round to reach, and the streams' last.
    pub until: u32,
    pub last: u32,
    pub scoring: Option<&'p Scoring<'p>>,
    /// `None` on the CPU.
    pub program: Option<&'p Program<'p>>,
    /// As many as the queue started with.
    pub streams: usize,
    pub queue: Queue,
    pub recorder: &'p mut dyn Recorder,
}

/// A wave whose rounds have all been handed to its backend.
struct Ended<'s> {
    wave: Wave,
    loaded: Loaded<'s>,
    gpu: Option<&'s Gpu>,
}

struct Collected<'s> {
    wave: Wave,
    findings: Result<Findings>,
    gpu: Option<&'s Gpu>,
}

/// The thread that collects the wave before.
type Collecting<'t> = Option<ScopedJoinHandle<'t, Collected<'t>>>;

/// Why a wave did not end.
enum Halt {
    Backend(Failure),
    Host(Failure),
}

impl From<Failure> for Halt {
    fn from(error: Failure) -> Self {
        Self::Backend(error)
    }
}

impl<'p> Feed<'p, '_> {
    /// Returns the waves that have rounds left.
    pub fn run_all(mut self) -> Result<Vec<Wave>> {
        // A wave borrows its streams until it is collected, so two lists take turns.
        let (mut even, mut odd) = (Vec::new(), Vec::new());
        let mut ended = None;
        while ended.is_some() || self.queue.first().is_some() {
            let between = self.step(&mut even, ended)?;
            ended = self.step(&mut odd, between)?;
        }
        Ok(self.queue.arrived)
    }

    /// Runs the next wave, if there is one, while another thread collects the one `before`.
    fn step<'s>(&mut self, streams: &'s mut Vec<Stream>, before: Option<Ended>) -> Result<Option<Ended<'s>>>
    where
        'p: 's,
    {
        let (scoring, pool) = (self.scoring, &*self.session.engine.cpu.pool);
        let (ran, recorded) = std::thread::scope(|scope| {
            let mut collecting = before.map(|ended| scope.spawn(move || ended.collect(scoring, pool)));
            let ran = self.run_next(streams, &mut collecting);
            (ran, self.join(collecting))
        });
        let uncollected = ran.as_ref().ok().and_then(Option::as_ref).map(|ended| &ended.wave);
        let mut saved = Ok(());
        if ran.is_err() || recorded.is_err() || self.recorder.is_checkpoint_due() {
            saved = self.recorder.checkpoint(&self.queue.under_way(uncollected), Instant::now());
        }
        // An error matters more than a failure to save.
        recorded.and(ran).and_then(|ended| saved.map(|()| ended))
    }

    /// Returns the wave if it is to be collected while the next one runs.
    fn run_next<'s>(
        &mut self,
        streams: &'s mut Vec<Stream>,
        before: &mut Collecting,
    ) -> Result<Option<Ended<'s>>>
    where
        'p: 's,
    {
        let Some(first) = self.queue.first() else { return Ok(None) };
        let (engine, sweep, grid) = (self.session.engine, self.session.sweep, self.pass.grid);
        let gpu = self.program.map(|program| program.gpu);
        let size = engine.wave_size(sweep, self.pass, sweep.setting_of(first), self.streams, gpu)?;
        let mut wave = self.queue.take(size.streams);
        let members = wave.streams.par_iter().map(|&stream| stream_of(sweep, grid, stream));
        engine.cpu.pool.install(|| members.collect_into_vec(streams));
        if self.pass.observer.is_none() {
            self.session.note_use(gpu);
        }
        let loaded = match self.run_wave(streams, &mut wave, before) {
            Ok(loaded) => loaded,
            Err(halt) => return self.recover(halt, wave, gpu).map(|()| None),
        };
        if self.until < self.last {
            self.queue.arrived.push(wave);
            return Ok(None);
        }
        self.session.done += self.cost_of(&wave);
        let ended = Ended { wave, loaded, gpu };
        if size.overlaps {
            return Ok(Some(ended));
        }
        self.record(ended.collect(self.scoring, &engine.cpu.pool)).map(|()| None)
    }

    /// Runs a wave as far as was asked. `wave` is kept at the last point from which it could go on elsewhere.
    fn run_wave<'s>(
        &mut self,
        streams: &'s [Stream],
        wave: &mut Wave,
        before: &mut Collecting,
    ) -> std::result::Result<Loaded<'s>, Halt>
    where
        'p: 's,
    {
        let (engine, until, last) = (self.session.engine, self.until, self.last);
        let gpu = self.program.map(|program| program.gpu);
        let processor = self.program.map_or(&engine.cpu as &dyn Processor, |program| program);
        let mut loaded = Loaded::new(processor, self.pass, streams, wave)?;
        while loaded.rounds < until {
            self.session.advancing += loaded.advance(until, &wave.streams)?;
            self.session.report_progress(self.cost_of(wave) * f64::from(loaded.rounds) / f64::from(last));
            self.join(before.take_if(|thread| thread.is_finished())).map_err(Halt::Host)?;

            let count = wave.streams.len();
            let fitting = engine.streams_that_fit(count, loaded.footprint(), gpu);
            let kept = fitting.and_then(|kept| engine.check_interrupt().map(|()| kept));
            let reloads = kept != Ok(count) || engine.options.tuning.reload;
            // A checkpoint would lack the wave that is being collected.
            let is_due =
                before.is_none() && self.recorder.is_checkpoint_due() && loaded.is_worth_saving(until);
            let began = Instant::now();
            if reloads || is_due {
                // An interrupt has been answered by now, so it must not be lost behind a fault in saving.
                loaded
                    .save(wave)
                    .map_err(|fault| kept.clone().map_or_else(Halt::Host, |_| Halt::Backend(fault)))?;
            }
            let kept = kept.map_err(Halt::Host)?;
            if kept < count {
                self.queue.shrink(wave, kept);
            }
            if is_due {
                self.recorder.checkpoint(&self.queue.under_way(Some(wave)), began).map_err(Halt::Host)?;
            }
            if reloads {
                loaded = loaded.reload(wave)?;
            }
        }
        if until < last {
            loaded.save(wave)?;
        }
        Ok(loaded)
    }

    fn cost_of(&self, wave: &Wave) -> f64 {
        self.session.sweep.typical_cost(self.pass.grid) * wave.streams.len() as f64
    }

    fn join(&mut self, collecting: Collecting) -> Result<()> {
        let joined =
            collecting.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.map_or(Ok(()), |collected| self.record(collected))
    }

    fn record(&mut self, Collected { wave, findings, gpu }: Collected) -> Result<()> {
        match findings {
            Ok(findings) => {
                for (&stream, (outcome, function)) in wave.streams.iter().zip(findings) {
                    self.recorder.finish(stream, outcome, function);
                }
                Ok(())
            }
            Err(error) => {
                self.session.done -= self.cost_of(&wave);
                self.recover(Halt::Backend(error), wave, gpu)
            }
        }
    }

    /// Puts a wave back, and finds a way to go on if there is one.
    fn recover(&mut self, halt: Halt, wave: Wave, gpu: Option<&Gpu>) -> Result<()> {
        let half = wave.streams.len() / 2;
        self.queue.put_back(wave);
        match (halt, gpu) {
            (Halt::Backend(error), Some(gpu)) if half > 0 && gpu.lacked_room(&error) => {
                self.queue.limit(half);
                let note =
                    format!("the GPU is short of memory; going on in waves of {}", counted(half, "stream"));
                self.session.tell(Event::Note(&note));
                Ok(())
            }
            (Halt::Backend(error), Some(_)) => {
                self.session.fall_back(error)?;
                self.program = None;
                Ok(())
            }
            (Halt::Backend(error) | Halt::Host(error), _) => Err(error),
        }
    }
}

impl<'s> Ended<'s> {
    fn collect(self, scoring: Option<&Scoring>, pool: &rayon::ThreadPool) -> Collected<'s> {
        let Self { wave, loaded, gpu } = self;
        Collected { findings: loaded.conclude(&wave, scoring, pool), wave, gpu }
    }
}
