//! Runs the streams of a sweep: chooses a backend, checks it, and feeds it waves.

mod bench;
mod choice;
mod compare;
mod devices;
mod feed;
mod held_out;
mod loaded;
mod memory;
mod outcome;
mod parity;
mod queue;
mod run;
mod self_test;
mod wave;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

pub use bench::{Bench, Effort, Measurement};
pub use devices::{Device, devices, instruction_sets};
pub(crate) use held_out::Scoring;
pub(crate) use outcome::{Mark, Outcome};
pub use parity::{Parity, ParityCase};
pub(crate) use run::Run;
pub(crate) use wave::{Pass, Recorder, Wave, stream_of};

use crate::backend::cpu::Cpu;
use crate::backend::gpu::{Gpu, Layout};
use crate::error::{Error, Result, interruption};
use crate::experiment::{Backend, RunOptions};
use crate::learner::Design;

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

/// Threads and, when it is needed, an open GPU. Reusing one saves compiling and testing shaders again.
pub struct Engine {
    pub(crate) options: RunOptions,
    pub(crate) cpu: Cpu,
    interrupter: Interrupter,
    /// `None` where `auto` finds no hardware.
    gpu: OnceLock<Result<Option<Gpu>>>,
    /// The pipelines that have passed the self-test, and whether held-out scoring was tested too.
    tested: Mutex<HashSet<(Design, Vec<Layout>, bool)>>,
}

/// Stops an [`Engine`]'s run with an error, at its next look at the streams. A run in a folder first saves its work.
#[derive(Debug, Clone)]
pub struct Interrupter {
    is_unanswered: Arc<AtomicBool>,
    /// Stays set while the run saves its work, so that no wait for a hung GPU holds that up.
    is_stopping: Arc<AtomicBool>,
}

impl Interrupter {
    /// Asks for the stop, and says whether an earlier request is still unanswered.
    pub fn interrupt(&self) -> bool {
        let was_unanswered = self.is_unanswered.swap(true, Ordering::Relaxed);
        self.is_stopping.store(true, Ordering::Relaxed);
        was_unanswered
    }

    /// Forgets a request that has been answered.
    fn renew(&self) {
        self.is_stopping.store(false, Ordering::Relaxed);
        self.is_stopping.fetch_or(self.is_unanswered.load(Ordering::Relaxed), Ordering::Relaxed);
    }
}

impl Engine {
    /// Fails if the options ask for a device or an instruction set that is not there.
    pub fn new(options: &RunOptions) -> Result<Self, Error> {
        let mut cpu = Cpu::new(options.simd, options.threads)?;
        let tuning = options.tuning.with_environment()?;
        cpu.tune(tuning);
        let engine = Self {
            options: RunOptions { tuning, ..options.clone() },
            cpu,
            interrupter: Interrupter { is_unanswered: Arc::default(), is_stopping: Arc::default() },
            gpu: OnceLock::new(),
            tested: Mutex::default(),
        };
        match options.backend {
            Backend::Gpu => drop(engine.gpu()?),
            Backend::Auto if options.device.is_some() => drop(engine.adapter()?),
            Backend::Auto | Backend::Cpu => {}
        }
        Ok(engine)
    }

    /// A handle with which any thread can stop the run in progress.
    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    pub(crate) fn check_interrupt(&self) -> Result<()> {
        match self.interrupter.is_unanswered.swap(false, Ordering::Relaxed) {
            true => Err(interruption()),
            false => Ok(()),
        }
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Engine").field("options", &self.options).finish_non_exhaustive()
    }
}
