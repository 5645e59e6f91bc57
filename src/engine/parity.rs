//! Compares the GPU with the CPU, bit for bit, on generated data.

use super::Engine;
use super::compare::Trial;
use crate::backend::gpu::Gpu;
use crate::data::{DataOptions, Dataset, Examples, Problem, prepare, synthetic};
use crate::error::Result;
use crate::experiment::{Backend, Experiment, Grid, Learner, RunOptions};
use crate::learner::Algorithm;
use crate::learner::cases::{Case, Samples, all_kernels, cases};

/// Odd sizes, so that no tile or workgroup comes out even. Kernel streams cost far more, so there are fewer.
const LINEAR: Size = Size { examples: 1001, settings: 97 };
const WITH_KERNEL: Size = Size { examples: 101, settings: 7 };
const EPOCHS: u32 = 2;
const WEIGHTS: [f32; 7] = [1.0, 0.3, 0.0, 7.0, 1e-6, 1.0, 400.0];
const ORDERS: usize = 3;

/// A name, data that selects a particular layout of the linear shader, and the number of settings per order.
type Shape = (&'static str, fn() -> Result<Dataset>, usize);
type ShapeCase = (&'static str, Shape);

const SHAPES: [Shape; 6] = [
    ("one-hot rows", || synthetic::census(1001), 193),
    ("few settings an order", || synthetic::census(1001), 3),
    ("dense classes", || synthetic::dense_classes(101), 37),
    ("text", || synthetic::text(301, 5000, 9, 9.0), 61),
    ("scattered features", || synthetic::text(301, 5000, 9, 1.0), 61),
    ("very long rows", || synthetic::text(3, 1 << 22, 70_000, 1.0), 2),
];
const ON_SHAPES: &str = "general gamma1=lin:0.05:1.95:97 kappa=0,0.01";
/// Sparse rows use a different kernel tile. These settings share two dictionaries.
const SPARSE_DICTIONARY: ShapeCase = (
    "general kernel=gaussian gamma=0.1 eta=0.5,0.9 join=novel gamma1=lin:0.05:1.95:9",
    ("dictionaries on text", || synthetic::text(101, 5000, 9, 9.0), 18),
);

#[derive(Clone, Copy)]
struct Size {
    examples: usize,
    settings: usize,
}

/// A check of every learner on a GPU against the CPU.
#[derive(Debug)]
pub struct Parity {
    engine: Engine,
}

/// The outcome for one learner on one task.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ParityCase {
    /// The task and the learner.
    pub name: String,
    /// Streams compared.
    pub streams: usize,
    /// Streams in which any bit of the function or the counts differed.
    pub differing: usize,
}

impl Parity {
    /// Opens the GPU that `options` selects, even a software one.
    pub fn new(options: &RunOptions) -> Result<Self> {
        Ok(Self {
            engine: Engine::on_one_device(
                "parity",
                &RunOptions { backend: Backend::Gpu, ..options.clone() },
            )?,
        })
    }

    /// The CPU and the GPU that are compared.
    pub fn devices(&self) -> (String, String) {
        let gpu = self.engine.first_gpu().ok().flatten();
        (self.engine.cpu.describe(), gpu.map(|gpu| gpu.description.clone()).unwrap_or_default())
    }

    /// Runs the cases one by one.
    pub fn cases(&self) -> impl Iterator<Item = Result<ParityCase>> {
        let gpu = self.engine.first_gpu().ok().flatten();
        gpu.into_iter().flat_map(move |gpu| {
            let all = Problem::ALL.into_iter().flat_map(|problem| {
                let fitting = cases(problem.task, Samples::Harsh).into_iter();
                fitting
                    .filter(move |case| !(case.has_kernel && problem.candidates))
                    .map(move |case| (problem, case))
            });
            let shapes = SHAPES.map(|shape| (ON_SHAPES, shape)).into_iter().chain([SPARSE_DICTIONARY]);
            let shapes = shapes.map(move |shape| self.on_shape(gpu, shape));
            shapes.chain(all.map(move |(problem, case)| self.on_learner(gpu, problem, case)))
        })
    }

    fn on_shape(&self, gpu: &Gpu, (learner, (name, generate, settings)): ShapeCase) -> Result<ParityCase> {
        let data = &prepare(&mut std::borrow::Cow::Owned(generate()?), &DataOptions::default())?.0.examples;
        let grid = &Experiment::new([Learner::from_words(learner)]).grids(data.problem, 1)?[0];
        let name = format!("{}: {}, {name}", data.problem.task, grid.algorithm);
        self.compare(gpu, name, Trial { grid, data, held_out: Some(data) }, settings)
    }

    fn on_learner(&self, gpu: &Gpu, problem: Problem, case: Case) -> Result<ParityCase> {
        let kernels =
            Vec::from_iter(case.own_kernels.or_else(|| case.has_kernel.then(|| all_kernels(Samples::Harsh))));
        let words = [vec![case.algorithm.into()], case.rule, case.representation, kernels].concat();
        let average =
            [Algorithm::Pa2, Algorithm::Silk, Algorithm::Scw].map(Algorithm::name).contains(&case.algorithm);
        let experiment = Experiment { average, ..Experiment::new([Learner::from_words(&words.join(" "))]) };
        let grid = &mut experiment.grids(problem, 1)?[0];
        // This gives example weights to some learners of each kind, and none to others, on every task.
        let is_weighted = grid.algorithm.check_takes_weights().is_ok()
            && (problem.task as usize + grid.design.rule as usize).is_multiple_of(2);
        let size = if case.has_kernel { WITH_KERNEL } else { LINEAR };
        let form = if problem.candidates { " with candidates" } else { "" };
        let marks = [case.variant, case.form.as_deref(), is_weighted.then_some("weighted")];
        let marks = String::from_iter(marks.iter().flatten().map(|mark| format!(", {mark}")));
        let name = format!("{}{form}: {}{marks}", problem.task, case.algorithm);
        let data = &mut synthetic::examples(problem, size.examples)?;
        if is_weighted {
            data.examples
                .iter_mut()
                .zip(WEIGHTS.iter().cycle())
                .for_each(|(example, &weight)| example.weight = weight);
        }
        grid.fit_to(data)?;
        let (grid, data): (&Grid, &Examples) = (grid, data);
        self.compare(
            gpu,
            name,
            Trial { grid, data, held_out: Some(data) },
            size.settings.min(grid.settings.len()),
        )
    }

    fn compare(&self, gpu: &Gpu, name: String, trial: Trial, settings: usize) -> Result<ParityCase> {
        let (program, streams) = (trial.program(gpu, settings)?, trial.streams(&[settings; ORDERS]));
        let differing = trial.differing([&self.engine.cpu, &program], &streams, EPOCHS * trial.data.len())?;
        Ok(ParityCase { name, streams: streams.len(), differing })
    }
}
