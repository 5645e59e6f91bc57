//! The engine: the threads and devices that runs share, and the handle that stops a run.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use crate::backend::cpu::Cpu;
use crate::backend::gpu::{Adapter, Gpu, KernelFit, Layout};
use crate::error::{Result, interruption, refuse};
use crate::experiment::{Backend, RunOptions, Tuning};
use crate::learner::Design;

/// Identifies pipelines that have passed the self-test. The flag says whether held-out scoring was tested too.
type Tested = (Design, Vec<Layout>, KernelFit, bool);

/// Threads and, when they are needed, open GPUs. Reusing one saves compiling and testing shaders again.
pub struct Engine {
    pub(crate) options: RunOptions,
    pub(crate) cpu: Cpu,
    pub(super) interrupter: Interrupter,
    cards: OnceLock<Result<Vec<Card>>>,
    /// A separate pool for GPUs' host-side work, which in the CPU backend's pool would wait behind its streams.
    host: OnceLock<Result<Cpu>>,
}

/// A GPU that the options chose. It is opened when it is first needed.
pub(super) struct Card {
    /// Index among the chosen GPUs.
    pub number: usize,
    pub adapter: Adapter,
    gpu: OnceLock<Result<Gpu>>,
    pub tested: Mutex<HashSet<Tested>>,
}

impl Engine {
    /// Fails if the options ask for a device or an instruction set that is not there.
    pub fn new(options: &RunOptions) -> Result<Self> {
        let mut cpu = Cpu::new(options.simd, options.threads)?;
        let tuning = options.tuning.with_environment()?;
        cpu.tune(tuning);
        let backend =
            if tuning.eager && options.backend == Backend::Auto { Backend::Both } else { options.backend };
        let engine = Self {
            options: RunOptions { tuning, backend, ..options.clone() },
            cpu,
            interrupter: Interrupter::new(),
            cards: OnceLock::new(),
            host: OnceLock::new(),
        };
        match backend {
            Backend::Gpu if let [only] = engine.cards()? => _ = engine.open(only)?,
            Backend::Both => _ = engine.cards()?,
            Backend::Auto if options.device.as_deref().is_some_and(|named| named != "first") => {
                _ = engine.cards()?
            }
            _ => {}
        }
        Ok(engine)
    }

    /// An engine with one CPU thread, which stops when this one is interrupted.
    pub(crate) fn on_one_core(&self) -> Result<Self> {
        let options =
            RunOptions { backend: Backend::Cpu, threads: Some(1), device: None, ..self.options.clone() };
        Ok(Self { interrupter: self.interrupter(), ..Self::new(&options)? })
    }

    /// An engine for a `command` that examines one device. Under `auto` that is the first hardware GPU, or else the CPU.
    pub(super) fn on_one_device(command: &str, options: &RunOptions) -> Result<Self> {
        let mut engine = Self::new(options)?;
        let cards = engine.cards()?.len();
        if options.backend == Backend::Both || (cards > 1 && options.device.is_some()) {
            refuse!("{command} takes one device at a time; pass --backend=cpu or gpu, and one --device");
        }
        engine.options.backend = if cards == 0 { Backend::Cpu } else { Backend::Gpu };
        engine.cards.get_mut().into_iter().flatten().for_each(|cards| cards.truncate(1));
        engine.first_gpu()?;
        Ok(engine)
    }

    /// A handle with which any thread can stop the run in progress.
    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    pub(crate) fn check_interrupt(&self) -> Result<()> {
        self.interrupter.take_request()
    }

    /// The backend and the device's description. `None` stands for the CPU.
    pub(super) fn describe(&self, card: Option<&Card>) -> (Backend, String) {
        card.map_or_else(
            || (Backend::Cpu, self.cpu.describe()),
            |card| (Backend::Gpu, card.adapter.describe()),
        )
    }

    /// The first call loads the drivers, which takes a while.
    pub(super) fn cards(&self) -> Result<&[Card]> {
        let card =
            |(number, adapter)| Card { number, adapter, gpu: OnceLock::new(), tested: Mutex::default() };
        let cards =
            self.cards.get_or_init(|| Ok(self.adapters()?.into_iter().enumerate().map(card).collect()));
        cards.as_deref().map_err(Clone::clone)
    }

    pub(super) fn open_gpus(&self) -> impl Iterator<Item = &Gpu> {
        self.cards.get().into_iter().flatten().flatten().filter_map(|card| card.gpu.get()?.as_ref().ok())
    }

    fn adapters(&self) -> Result<Vec<Adapter>> {
        let RunOptions { backend, device, tuning, .. } = &self.options;
        let hardware = |mut adapters: Vec<Adapter>| {
            adapters.retain(|adapter| !adapter.is_software() || tuning.as_hardware == Some(true));
            adapters
        };
        let found = |wanted| hardware(Adapter::choose(Some(wanted)).unwrap_or_default());
        let may_have_hardware = || Adapter::may_have_hardware() || tuning.as_hardware.is_some();
        match (backend, device.as_deref()) {
            (Backend::Cpu, _) => Ok(Vec::new()),
            (Backend::Auto, None | Some("first")) if !may_have_hardware() => Ok(Vec::new()),
            (Backend::Auto, None) => Ok(found("all")),
            (Backend::Auto, Some("first")) => Ok(found("first")),
            (Backend::Auto, named) => Adapter::choose(named).map(hardware),
            (Backend::Both, None) if let all @ [_, ..] = &found("all")[..] => Ok(all.into()),
            (_, named) => Adapter::choose(named),
        }
    }

    pub(super) fn host(&self) -> Result<&Cpu> {
        if self.options.backend == Backend::Gpu {
            return Ok(&self.cpu);
        }
        self.host
            .get_or_init(|| Cpu::new(self.options.simd, self.options.threads))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub(super) fn open<'a>(&self, card: &'a Card) -> Result<&'a Gpu> {
        let open = || {
            let tuning = self.options.tuning;
            let fault = tuning.fault.filter(|_| tuning.faulty.is_none_or(|faulty| faulty == card.number));
            let (pool, is_stopping) = (self.host()?.pool.clone(), self.interrupter.is_stopping.clone());
            Gpu::open(&card.adapter, Tuning { fault, ..tuning }, pool, is_stopping)
        };
        card.gpu.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    pub(super) fn first_gpu(&self) -> Result<Option<&Gpu>> {
        self.cards()?.first().map(|card| self.open(card)).transpose()
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Engine").field("options", &self.options).finish_non_exhaustive()
    }
}

/// Stops an [`Engine`](crate::Engine)'s run with an error, at its next check. A run in a folder first saves its work.
#[derive(Debug, Clone)]
pub struct Interrupter {
    is_unanswered: Arc<AtomicBool>,
    /// Stays set while the run saves its work, so that waiting for a hung GPU cannot delay the save.
    pub(super) is_stopping: Arc<AtomicBool>,
}

impl Interrupter {
    /// How long a front end waits for a run to notice a request. After that it may leave the run, as its checkpoints hold
    /// all but the latest work.
    pub const PATIENCE: Duration = Duration::from_millis(1500);

    pub(super) fn new() -> Self {
        Self { is_unanswered: Arc::default(), is_stopping: Arc::default() }
    }

    /// Requests a stop. Returns true if an earlier request is still pending.
    pub fn interrupt(&self) -> bool {
        let was_unanswered = self.is_unanswered.swap(true, Ordering::Relaxed);
        self.is_stopping.store(true, Ordering::Relaxed);
        was_unanswered
    }

    /// Consumes a pending request, if there is one, and returns it as an error.
    pub(super) fn take_request(&self) -> Result<()> {
        if self.is_unanswered.swap(false, Ordering::Relaxed) { Err(interruption()) } else { Ok(()) }
    }

    /// Fails from the request until the next pass begins. Unlike [`Self::take_request`], it tells every thread that asks.
    pub(crate) fn fail_if_stopping(&self) -> Result<()> {
        if self.is_stopping.load(Ordering::Relaxed) { Err(interruption()) } else { Ok(()) }
    }

    /// Whether a request has yet to be noticed. A run that has noticed it is saving its work.
    pub fn is_pending(&self) -> bool {
        self.is_unanswered.load(Ordering::Relaxed)
    }

    /// Clears `is_stopping`, unless a request is still pending.
    pub(super) fn renew(&self) {
        self.is_stopping.store(false, Ordering::Relaxed);
        self.is_stopping.fetch_or(self.is_unanswered.load(Ordering::Relaxed), Ordering::Relaxed);
    }
}
