//! An engine's work on one sweep: the events that it reports, and what each device has done.

use std::time::{Duration, Instant};

use super::Engine;
use super::resources::Card;
use crate::error::{Error, Result};
use crate::experiment::{Backend, Sweep};

/// A session lasts for all the passes of a run.
pub(crate) struct Session<'a> {
    pub engine: &'a Engine,
    pub sweep: &'a Sweep,
    observer: &'a mut dyn FnMut(Event),
    pub(super) started: Instant,
    /// Estimated multiply-adds, done and in total, for reporting progress.
    pub done: f64,
    pub expected: f64,
    pub used: Vec<Usage>,
    /// Streams that ran on a GPU which then failed an audit.
    pub suspects: Vec<usize>,
}

/// Whether a card may still be given work.
pub(super) fn is_sound(used: &[Usage], card: &Card) -> bool {
    !used.iter().any(|usage| usage.card == Some(card.number) && usage.failure.is_some())
}

impl<'a> Session<'a> {
    pub fn new(engine: &'a Engine, sweep: &'a Sweep, observer: &'a mut dyn FnMut(Event)) -> Self {
        engine.interrupter.renew();
        let (used, suspects) = Default::default();
        Self { engine, sweep, observer, started: Instant::now(), done: 0.0, expected: 1.0, used, suspects }
    }

    pub fn tell(&mut self, event: Event) {
        (self.observer)(event);
    }

    pub(super) fn report_progress(&mut self, beyond_done: f64) {
        self.tell(Event::Progress(((self.done + beyond_done) / self.expected).min(1.0)));
    }

    /// The time that backends spent advancing streams.
    pub(super) fn advancing(&self) -> Duration {
        self.used.iter().map(|usage| usage.advancing).sum()
    }

    /// Reports each stage's time on each GPU, self-tests included, if the tuning asked for timestamps.
    pub fn report_stages(&mut self) {
        for gpu in self.engine.open_gpus().filter(|_| self.engine.options.tuning.timestamps) {
            let stages = gpu
                .take_traffic()
                .stamped
                .into_iter()
                .map(|(stage, seconds)| format!("{stage} {seconds:.4}"));
            let stages = Vec::from_iter(stages).join(", ");
            self.tell(Event::Note(&format!("seconds by stage: {stages}; on {}", gpu.description)));
        }
    }

    /// Warns of a failed audit, or returns it as the error if no device is left.
    pub fn go_on_after(&mut self, audit: Error) -> Result<()> {
        let is_sound = |card| is_sound(&self.used, card);
        if self.engine.options.backend == Backend::Gpu && !self.engine.cards()?.iter().any(is_sound) {
            return Err(audit);
        }
        self.tell(Event::Warning(&format!("{}. Doing them again without it", audit.message())));
        Ok(())
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Usage {
    /// Index among the chosen GPUs; `None` is the CPU.
    pub(super) card: Option<usize>,
    pub backend: Backend,
    pub device: String,
    /// The waves that the device took, and how many of them were audited.
    pub waves: usize,
    pub audited_waves: usize,
    /// Streams that the device ran to their last round. A stream that is rerun for its curves or model counts again.
    pub streams: usize,
    pub stream_rounds: u64,
    /// Why the device was dropped from the run.
    pub failure: Option<String>,
    pub(super) advancing: Duration,
    pub(super) auditing: Duration,
    /// For a GPU, every stream that it has worked on.
    pub(super) touched: Vec<usize>,
}

impl Usage {
    /// Adds what the same device did in another sweep.
    pub fn add(&mut self, other: Self) {
        (self.waves, self.audited_waves) =
            (self.waves + other.waves, self.audited_waves + other.audited_waves);
        (self.streams, self.stream_rounds) =
            (self.streams + other.streams, self.stream_rounds + other.stream_rounds);
        self.failure = self.failure.take().or(other.failure);
    }
}

/// What a running sweep reports.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The share of the work that is done, from 0 to 1.
    Progress(f64),
    /// A fact, such as the device in use.
    Note(&'a str),
    /// Something that the user may want to act on.
    Warning(&'a str),
}
