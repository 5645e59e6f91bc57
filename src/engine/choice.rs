//! The choice of backend.

use super::compare::Trial;
use super::memory::WaveSize;
use super::{Engine, Pass};
use crate::backend::gpu::{Adapter, Gpu, Program};
use crate::error::{Error, Result};
use crate::experiment::{Backend, Grid, Sweep};
use crate::learner::Storage;
use crate::words::{counted, size_text};

/// A GPU thread is about this many times slower than a CPU core is for each of its streams.
const STREAMS_PER_CORE: usize = 256;
/// A kernel stream has a whole workgroup.
const KERNEL_STREAMS_PER_CORE: usize = 8;
/// Multiply-adds that take one core about as long as opening and testing a GPU does.
const WORK_PER_CORE: f64 = 5e9;

impl Engine {
    pub(super) fn adapter(&self) -> Result<Adapter> {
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

    /// The GPU, if these streams should run there and its pipeline for them gives the CPU's bits.
    pub(super) fn gpu_for<'a>(
        &'a self,
        sweep: &Sweep,
        pass: &Pass<'a>,
        streams: usize,
        sharing: impl FnOnce() -> usize,
    ) -> Result<Option<Program<'a>>> {
        self.interrupter.renew();
        let grid = pass.grid;
        let wanted = match self.options.backend {
            Backend::Auto => {
                self.options.tuning.eager || gains_from_gpu(sweep, grid, streams, self.cpu.threads())
            }
            Backend::Cpu => false,
            Backend::Gpu => true,
        };
        let Some(gpu) = (if wanted { self.gpu()? } else { None }) else { return Ok(None) };
        let held_out = pass.data.held_out.as_ref().map(|held_out| &held_out.examples);
        let trial = Trial { grid, data: &pass.data.examples, held_out };
        let program = trial.program(gpu, sharing())?;
        self.self_test_once(&program, trial)?;
        Ok(Some(program))
    }
}

impl Sweep {
    /// What a run would do: for each learner, its streams, backend, waves and memory.
    pub fn plan(&self, engine: &Engine) -> Result<Vec<String>, Error> {
        let streams = self.streams_of(self.experiment.run.shard);
        let describe = |grid: &Grid| {
            let count = self.within(grid, &streams).len();
            let pass = Pass { grid, data: &self.whole, stops: &[], wants_function: &|_| false };
            let gpu = engine.gpu_for(self, &pass, count / self.folds(), || count.min(grid.settings.len()));
            let gpu = if engine.options.backend == Backend::Auto { gpu.unwrap_or(None) } else { gpu? };
            let gpu = gpu.map(|program| program.gpu);
            let WaveSize { streams: wave, bytes, .. } =
                engine.wave_size(self, &pass, grid.settings.start, count, gpu)?;
            let backend = gpu.map_or_else(
                || format!("cpu ({})", engine.cpu.describe()),
                |gpu| format!("gpu ({})", gpu.description),
            );
            let guess = if grid.design.layout().grows() { ", at a guess" } else { "" };
            Ok(format!(
                "{}: {} in {}; memory {} a wave{guess}, of at most {}; backend {backend}",
                grid.algorithm,
                counted(count, "stream"),
                counted(count.div_ceil(wave), "wave"),
                size_text(bytes * wave.min(count) as u64),
                size_text(engine.memory(gpu)),
            ))
        };
        self.grids.iter().map(describe).collect()
    }
}

fn gains_from_gpu(sweep: &Sweep, grid: &Grid, streams: usize, cores: usize) -> bool {
    let least = match grid.design.storage() {
        Storage::Weights => STREAMS_PER_CORE,
        Storage::Support(_) => KERNEL_STREAMS_PER_CORE,
    };
    let work = sweep.typical_cost(grid) * streams as f64;
    streams >= least * cores && work >= WORK_PER_CORE * cores as f64
}
