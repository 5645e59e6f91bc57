//! The choice of backend.

use super::compare::Trial;
use super::{Engine, Pass};
use crate::backend::gpu::Program;
use crate::error::Result;
use crate::experiment::{Backend, Grid, Sweep};
use crate::learner::Storage;

/// A GPU thread is about this many times slower than a CPU core is for each of its streams.
const STREAMS_PER_CORE: usize = 256;
/// A kernel stream has a whole workgroup.
const KERNEL_STREAMS_PER_CORE: usize = 8;
/// Multiply-adds that take one core about as long as opening and testing a GPU does.
const WORK_PER_CORE: f64 = 5e9;

pub(crate) struct Forecast {
    pub device: (Backend, String),
    pub waves: usize,
    pub wave_bytes: u64,
    pub most_bytes: u64,
}

impl Engine {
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
        let held_out = pass.held_out.map(|held_out| &held_out.examples);
        let trial = Trial { grid, data: pass.data, held_out };
        let program = trial.program(gpu, sharing())?;
        self.self_test_once(&program, trial)?;
        Ok(Some(program))
    }

    /// What advancing so many streams would take, where `on_a_fold` of them go at once.
    pub(crate) fn forecast(
        &self,
        sweep: &Sweep,
        pass: &Pass,
        streams: usize,
        on_a_fold: usize,
    ) -> Result<Forecast> {
        let settings = &pass.grid.settings;
        let program = self.gpu_for(sweep, pass, on_a_fold, || streams.min(settings.len()));
        let program = if self.options.backend == Backend::Auto { program.unwrap_or(None) } else { program? };
        let gpu = program.map(|program| program.gpu);
        let size = self.wave_size(sweep, pass, settings.start, streams, gpu)?;
        Ok(Forecast {
            device: self.describe(gpu),
            waves: streams.div_ceil(size.streams),
            wave_bytes: size.bytes * size.streams.min(streams) as u64,
            most_bytes: self.memory(gpu),
        })
    }
}

fn gains_from_gpu(sweep: &Sweep, grid: &Grid, streams: usize, cores: usize) -> bool {
    let least = match grid.design.storage() {
        Storage::Weights => STREAMS_PER_CORE,
        Storage::Support(_) => KERNEL_STREAMS_PER_CORE,
        Storage::Dictionary => STREAMS_PER_CORE.min(KERNEL_STREAMS_PER_CORE * grid.settings_a_dictionary()),
    };
    let work = sweep.typical_cost(grid) * streams as f64;
    streams >= least * cores && work >= WORK_PER_CORE * cores as f64
}
