//! The self-test of a GPU's pipelines on short streams, and the list of devices with their results.

use super::compare::Trial;
use super::resources::Card;
use super::{Engine, Pass};
use crate::backend::cpu::{self, Cpu};
use crate::backend::gpu::{Adapter, Gpu, Program};
use crate::data::{Problem, synthetic};
use crate::error::Result;
use crate::experiment::{Experiment, Learner, Simd, Tuning};

/// Odd sizes, so that no tile or workgroup comes out even.
pub(super) const EXAMPLES: usize = 67;
const KERNEL_SETTINGS: usize = 11;
const LINEAR_SETTINGS: usize = 67;
/// Wide data gets fewer streams, and long rows fewer rounds.
const MOST_WEIGHTS: usize = 1 << 21;
const MOST_MULTIPLY_ADDS: usize = 1 << 17;

impl Engine {
    /// Builds a card's pipelines for `sharing` streams per order, and tests new ones against the CPU, bit for bit.
    pub(super) fn program<'a>(&self, card: &'a Card, pass: &Pass<'a>, sharing: usize) -> Result<Program<'a>> {
        let held_out = pass.held_out.map(|held_out| &held_out.examples);
        let trial = Trial { grid: pass.grid, data: pass.data, held_out };
        let program = trial.program(self.open(card)?, sharing)?;
        let key = (trial.grid.design.clone(), program.layouts(), program.fit, held_out.is_some());
        let mut tested = card.tested.lock();
        if !tested.contains(&key) {
            for program in [&program].into_iter().chain(&program.spilled()) {
                self_test(self.host()?, program, trial)?;
            }
            tested.insert(key);
        }
        Ok(program)
    }
}

/// A linear pipeline is specialised to its data, so it is tested on that data. Kernel learners get generated data.
pub(super) fn self_test(cpu: &Cpu, program: &Program, trial: Trial) -> Result<()> {
    let Trial { grid, data, held_out } = trial;
    let generated;
    let (trial, counts, rounds) = if grid.design.has_kernel() {
        generated = synthetic::examples(grid.design.problem, EXAMPLES)?;
        let trial = Trial { grid, data: &generated, held_out: held_out.and(Some(&generated)) };
        (trial, [KERNEL_SETTINGS.min(grid.settings.len()); 3], 2 * EXAMPLES)
    } else {
        let covariances = grid.design.layout().covariances(data.features);
        let settings = (MOST_WEIGHTS / (data.weights() + covariances).max(1)).clamp(1, LINEAR_SETTINGS);
        let round = 1 + data.entries.len() * data.outputs / data.examples.len() + covariances;
        (trial, [settings / 16, settings, settings / 16], (MOST_MULTIPLY_ADDS / round).clamp(2, 2 * EXAMPLES))
    };
    let streams = trial.streams(&counts);
    match trial.differing([cpu, program], &streams, rounds as u32)? {
        0 => Ok(()),
        differing => Err(program.gpu.fail(format!(
            "it failed the self-test: {differing} of {} short streams of {} differ from the CPU's",
            streams.len(),
            grid.algorithm
        ))),
    }
}

/// A GPU adapter, and how it fared in the self-test.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Device {
    /// The adapter's name, kind, graphics API and driver.
    pub description: String,
    /// Whether the adapter is emulated on the CPU, in which case `auto` never takes it.
    pub is_software: bool,
    /// Bytes of device memory, which only Vulkan reports.
    pub memory_bytes: Option<u64>,
    /// The most bytes in one storage binding.
    pub binding_bytes: u64,
    /// The most bytes of workgroup memory.
    pub workgroup_bytes: u32,
    /// Whether the adapter's arithmetic, and one learner's pipeline, matched the CPU bit for bit.
    pub self_test: Result<()>,
}

/// Every GPU adapter, in the order that [`RunOptions::device`](crate::RunOptions::device) numbers them from 0.
pub fn devices() -> Vec<Device> {
    let describe = |adapter: Adapter| Device {
        description: adapter.describe(),
        is_software: adapter.is_software(),
        memory_bytes: adapter.memory(),
        binding_bytes: adapter.binding_and_workgroup_bytes().0,
        workgroup_bytes: adapter.binding_and_workgroup_bytes().1,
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
