//! An engine at work on one sweep: its progress, and the backends that it has used.

use std::time::Duration;

use super::{Engine, Event};
use crate::backend::gpu::Gpu;
use crate::error::{Failure, Kind, Result};
use crate::experiment::{Backend, Sweep};

/// It lasts for all the passes of a run.
pub(crate) struct Session<'a> {
    pub engine: &'a Engine,
    pub sweep: &'a Sweep,
    observer: &'a mut dyn FnMut(Event),
    /// Estimated multiply-adds, for progress.
    pub done: f64,
    pub expected: f64,
    /// The backends and devices that did some of the work.
    pub used: Vec<(Backend, String)>,
    /// The time that backends spent advancing streams.
    pub advancing: Duration,
    pub(super) gpu_failed: bool,
}

impl<'a> Session<'a> {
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
        let used = self.engine.describe(gpu);
        if !self.used.contains(&used) {
            let backend = used.0.to_string().to_uppercase();
            self.tell(Event::Note(&format!("running on the {backend}: {}", used.1)));
            self.used.push(used);
        }
    }
}
