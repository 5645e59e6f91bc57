//! Feeds a backend one wave of streams after another, so that memory stays bounded.

use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::loaded::Loaded;
use super::queue::Queue;
use super::{Engine, Event, Pass, Recorder, Scoring, Wave, stream_of};
use crate::backend::Processor;
use crate::backend::gpu::Gpu;
use crate::error::{Error, Result};
use crate::experiment::{Backend, Sweep};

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
        streams: Vec<usize>,
        resumed: Vec<Wave>,
        recorder: &mut dyn Recorder,
    ) -> Result<()> {
        let (sweep, mut queue) = (self.sweep, Queue::new(self.sweep, pass, streams, resumed));
        if queue.streams() == 0 {
            return Ok(());
        }
        let mut gpu = match self.engine.gpu_for(sweep, pass, queue.streams()) {
            Ok(gpu) => gpu.filter(|_| !self.gpu_failed),
            Err(error) => self.fall_back(error)?,
        };
        let held_out = pass.data.held_out.as_ref();
        let scoring =
            held_out.map(|held| Scoring::after(&pass.grid.design, &pass.data.examples, &held.examples));
        while let Some(first) = queue.first() {
            let (size, _) = self.engine.wave_size(sweep, pass, sweep.setting_of(first), gpu.is_some())?;
            let mut wave = queue.take(size);
            match self.run_wave(gpu, (pass, scoring.as_ref()), &mut wave, &mut queue, recorder) {
                Ok(()) => {}
                Err(Halt::Backend(error))
                    if gpu.is_some() && self.engine.options.backend == Backend::Auto =>
                {
                    gpu = self.fall_back(error)?;
                    queue.put_back(wave);
                }
                Err(Halt::Backend(error) | Halt::Host(error)) => {
                    // The error matters more than a failure to save.
                    let _ = recorder.checkpoint(&queue.under_way(Some(&wave)), Instant::now());
                    return Err(error);
                }
            }
            if recorder.is_checkpoint_due() {
                recorder.checkpoint(&queue.under_way(None), Instant::now())?;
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
    fn run_wave(
        &mut self,
        gpu: Option<&'a Gpu>,
        (pass, scoring): (&Pass, Option<&Scoring>),
        wave: &mut Wave,
        queue: &mut Queue,
        recorder: &mut dyn Recorder,
    ) -> std::result::Result<(), Halt> {
        let (engine, sweep, grid) = (self.engine, self.sweep, pass.grid);
        let (last, cost) = (sweep.rounds_on(pass.data), sweep.typical_cost(grid));
        let streams = wave.streams.par_iter().map(|&stream| stream_of(sweep, grid, stream));
        let streams: Vec<_> = engine.cpu.pool.install(|| streams.collect());
        let mut loaded = Loaded::new(self.processor(gpu), pass, &streams, wave)?;
        while loaded.rounds < last {
            self.advancing += loaded.advance(last)?;
            let count = wave.streams.len();
            self.report_progress(cost * count as f64 * f64::from(loaded.rounds) / f64::from(last));

            let fitting = engine.streams_that_fit(count, loaded.support_bytes(), gpu.is_some());
            let kept = fitting.and_then(|kept| engine.check_interrupt().map(|()| kept));
            let reloads = kept != Ok(count) || engine.options.tuning.reload;
            let (is_due, began) = (loaded.rounds < last && recorder.is_checkpoint_due(), Instant::now());
            if reloads || is_due {
                loaded.save(wave)?;
            }
            let kept = kept.map_err(Halt::Host)?;
            if kept < count {
                queue.shrink(wave, kept);
            }
            if is_due {
                recorder.checkpoint(&queue.under_way(Some(wave)), began).map_err(Halt::Host)?;
            }
            if reloads {
                loaded = loaded.reload(wave)?;
            }
        }
        loaded.conclude(wave, scoring, recorder)?;
        self.done += cost * wave.streams.len() as f64;
        Ok(())
    }
}
