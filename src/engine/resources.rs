//! The threads and devices that runs share.

use std::collections::HashSet;
use std::sync::{Mutex, OnceLock};

use super::Interrupter;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{Adapter, Gpu, KernelFit, Layout};
use crate::error::{Error, Result};
use crate::experiment::{Backend, RunOptions};
use crate::learner::Design;

/// Pipelines that have passed the self-test, and whether held-out scoring was tested too.
type Tested = (Design, Vec<Layout>, KernelFit, bool);

/// Threads and, when it is needed, an open GPU. Reusing one saves compiling and testing shaders again.
pub struct Engine {
    pub(crate) options: RunOptions,
    pub(crate) cpu: Cpu,
    pub(super) interrupter: Interrupter,
    /// `None` where `auto` finds no hardware.
    gpu: OnceLock<Result<Option<Gpu>>>,
    pub(super) tested: Mutex<HashSet<Tested>>,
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
            interrupter: Interrupter::new(),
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
        self.interrupter.check()
    }

    /// The backend and the device, which is the CPU if there is no `gpu`.
    pub(super) fn describe(&self, gpu: Option<&Gpu>) -> (Backend, String) {
        gpu.map_or_else(|| (Backend::Cpu, self.cpu.describe()), |gpu| (Backend::Gpu, gpu.description.clone()))
    }

    fn adapter(&self) -> Result<Adapter> {
        Adapter::choose(self.options.device.as_deref())
    }

    pub(super) fn gpu(&self) -> Result<Option<&Gpu>> {
        let opened = self.gpu.get_or_init(|| {
            let adapter = self.adapter();
            let is_unwanted = |adapter: &Adapter| adapter.is_software() && !self.options.tuning.eager;
            if self.options.backend == Backend::Auto && adapter.as_ref().ok().is_none_or(is_unwanted) {
                return Ok(None);
            }
            Gpu::open(
                &adapter?,
                self.options.tuning,
                self.cpu.pool.clone(),
                self.interrupter.is_stopping.clone(),
            )
            .map(Some)
        });
        opened.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Engine").field("options", &self.options).finish_non_exhaustive()
    }
}
