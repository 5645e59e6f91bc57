//! One run of a sweep: its progress, and the backends that it has used.

use std::time::Duration;

use super::feed::Feed;
use super::queue::Queue;
use super::{Engine, Event, Pass, Recorder, Scoring, Wave};
use crate::backend::gpu::Gpu;
use crate::error::{Failure, Kind, Result};
use crate::experiment::{Backend, Sweep};

/// One run of a sweep, which may take several passes.
pub(crate) struct Run<'a> {
    pub(super) engine: &'a Engine,
    pub(super) sweep: &'a Sweep,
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
        let queue = Queue::new(self.sweep, pass, streams, resumed);
        if queue.streams() == 0 {
            return Ok(());
        }
        let mut program = None;
        if !self.gpu_failed {
            match self.engine.gpu_for(self.sweep, pass, queue.streams(), || queue.sharing(self.sweep)) {
                Ok(ready) => program = ready,
                Err(error) => self.fall_back(error)?,
            }
        }
        let held_out = pass.data.held_out.as_ref();
        let scoring =
            held_out.map(|held| Scoring::after(&pass.grid.design, &pass.data.examples, &held.examples));
        let (streams, scoring, program) = (queue.streams(), scoring.as_ref(), program.as_ref());
        Feed { run: self, pass, scoring, program, streams, queue, recorder }.run_all()
    }

    /// Gives up the GPU after its `error`, where the options allow that.
    pub(super) fn fall_back(&mut self, error: Failure) -> Result<()> {
        // An interrupt ends the wait for a slow device, which is no fault of it.
        self.engine.check_interrupt()?;
        if self.engine.options.backend != Backend::Auto || error.kind == Kind::Interrupted {
            return Err(error);
        }
        if !std::mem::replace(&mut self.gpu_failed, true) {
            self.tell(Event::Warning(&format!("{error}. Going on with the CPU")));
        }
        Ok(())
    }

    pub(super) fn note_use(&mut self, gpu: Option<&Gpu>) {
        let used = gpu.map_or_else(
            || (Backend::Cpu, self.engine.cpu.describe()),
            |gpu| (Backend::Gpu, gpu.description.clone()),
        );
        if !self.used.contains(&used) {
            let backend = used.0.to_string().to_uppercase();
            self.tell(Event::Note(&format!("running on the {backend}: {}", used.1)));
            self.used.push(used);
        }
    }
}
