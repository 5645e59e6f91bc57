//! The second half of the self-test: the pipelines that a grid is about to use, on short streams.

use super::compare::Trial;
use super::resources::Card;
use super::{Engine, Pass};
use crate::backend::cpu::Cpu;
use crate::backend::gpu::Program;
use crate::data::synthetic;
use crate::error::Result;

/// Odd sizes, so that no tile or workgroup comes out even.
pub(super) const EXAMPLES: usize = 67;
const KERNEL_SETTINGS: usize = 11;
const LINEAR_SETTINGS: usize = 67;
/// Wide data gets fewer streams, and long rows fewer rounds.
const MOST_WEIGHTS: usize = 1 << 21;
const MOST_MULTIPLY_ADDS: usize = 1 << 17;

impl Engine {
    /// A card's pipelines for so many streams on each order, once they have given the CPU's bits.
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

/// A linear pipeline is fitted to its data, so it is tested on that. Kernel learners get generated data.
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
