//! What this machine can run on.

use super::compare::Trial;
use super::self_test::{EXAMPLES, self_test};
use crate::backend::cpu::{self, Cpu};
use crate::backend::gpu::{Adapter, Gpu};
use crate::data::{Problem, synthetic};
use crate::error::Result;
use crate::experiment::{Experiment, Learner, Simd, Tuning};

/// A GPU adapter, and how it fared in the self-test.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Device {
    /// Its name, kind, graphics API and driver.
    pub description: String,
    /// It is emulated on the CPU, so `auto` never takes it.
    pub is_software: bool,
    /// The bytes of its own memory, which only Vulkan tells.
    pub memory_bytes: Option<u64>,
    /// The most bytes in one storage binding.
    pub binding_bytes: u64,
    /// The most bytes of workgroup memory.
    pub workgroup_bytes: u32,
    /// Whether its arithmetic, and a learner's pipeline, gave the CPU's bits.
    pub self_test: Result<()>,
}

/// Every GPU adapter, in the order that [`RunOptions::device`](crate::RunOptions::device) numbers them from 0.
pub fn devices() -> Vec<Device> {
    let describe = |adapter: Adapter| Device {
        description: adapter.describe(),
        is_software: adapter.is_software(),
        memory_bytes: adapter.memory(),
        binding_bytes: adapter.limits().max_storage_buffer_binding_size,
        workgroup_bytes: adapter.limits().max_compute_workgroup_storage_size,
        self_test: test(&adapter),
    };
    Adapter::all().into_iter().map(describe).collect()
}

/// The instruction sets that the CPU backend can use here, narrowest first.
pub fn instruction_sets() -> Vec<Simd> {
    cpu::available()
}

fn test(adapter: &Adapter) -> Result<()> {
    let (cpu, tuning) = (Cpu::new(None, Some(1))?, Tuning::default().with_environment()?);
    let gpu = Gpu::open(adapter, tuning, cpu.pool.clone(), Default::default())?;
    let grid =
        &Experiment::new([Learner::new("pa2").with("c", "log:0.01:10:64")]).grids(Problem::ALL[0], 1)?[0];
    let trial = Trial { grid, data: &synthetic::examples(Problem::ALL[0], EXAMPLES)?, held_out: None };
    self_test(&cpu, &trial.program(&gpu, grid.settings.len())?, trial)
}
