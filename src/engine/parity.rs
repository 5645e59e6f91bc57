//! Compares the GPU with the CPU, bit for bit, on generated data.

use super::Engine;
use super::compare::Trial;
use crate::backend::gpu::Gpu;
use crate::data::{DataOptions, Dataset, Examples, Problem, Task, prepare, synthetic};
use crate::error::{Error, Result};
use crate::experiment::{Backend, Experiment, Learner, RunOptions};
use crate::learner::Representation;

/// Odd sizes, so that no tile or workgroup comes out even. Kernel streams cost far more, so there are fewer.
const LINEAR: Size = Size { examples: 1001, settings: 97 };
const WITH_KERNEL: Size = Size { examples: 101, settings: 7 };
const EPOCHS: u32 = 2;
const ORDERS: usize = 3;

/// Data that gets another layout of the linear shader, and the settings on each order.
type Shape = (&'static str, fn() -> Result<Dataset>, usize);

const SHAPES: [Shape; 6] = [
    ("one-hot rows", || synthetic::census(1001), 193),
    ("few settings an order", || synthetic::census(1001), 3),
    ("dense classes", || synthetic::dense_classes(101), 37),
    ("text", || synthetic::text(301, 5000, 9, 9.0), 61),
    ("scattered features", || synthetic::text(301, 5000, 9, 1.0), 61),
    ("very long rows", || synthetic::text(3, 1 << 22, 70_000, 1.0), 2),
];
const ON_SHAPES: &str = "general gamma1=lin:0.05:1.95:97 kappa=0,0.01";

/// The extremes make some streams stop.
const STEP_RULES: [&str; 5] = [
    "general blend=0,0.1,1",
    "pa",
    "pa1 c=1e-13,0.05,10",
    "pa2 c=1e-13,0.05,10",
    "custom step=max(loss/(q+a*sqrt(round)),min(floor-a,upper)) a=-0.1,0,2",
];
const KERNELS: &str = "kernel=gaussian,polynomial,linear gamma=0.1,3 coef0=1";
const EXPANSION: &str = "budget=none,13";
const PROJECTION: &str = "eta=0,0.4 budget=none,13 when_full=project,replace";
const RIVALS: [&str; 9] = [
    "projectron u=1,4",
    "projectron++ match_budget=20,500",
    "stoptron budget=1,13",
    "rbp budget=1,13",
    "forgetron budget=1,13",
    "budget-perceptron budget=1,13 beta=0,0.5",
    "tighter-budget budget=1,13 window=1,70,all",
    "norma budget=1,13 lambda=0.01,0.3",
    "silk budget=1,13 decay=0,0.05",
];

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
    pub fn new(options: &RunOptions) -> Result<Self, Error> {
        Ok(Self { engine: Engine::new(&RunOptions { backend: Backend::Gpu, ..options.clone() })? })
    }

    /// The CPU and the GPU that are compared.
    pub fn devices(&self) -> (String, String) {
        let gpu = self.engine.gpu().ok().flatten();
        (self.engine.cpu.describe(), gpu.map(|gpu| gpu.description.clone()).unwrap_or_default())
    }

    /// Runs the cases one by one.
    pub fn cases(&self) -> impl Iterator<Item = Result<ParityCase, Error>> {
        let gpu = self.engine.gpu().ok().flatten();
        gpu.into_iter()
            .flat_map(move |gpu| {
                let all = Problem::ALL
                    .into_iter()
                    .flat_map(|problem| learners(problem).map(move |text| (problem, text)));
                let shapes = SHAPES.into_iter().map(move |shape| self.on_shape(gpu, shape));
                shapes.chain(all.map(move |(problem, text)| self.on_learner(gpu, problem, &text)))
            })
            .map(|case| Ok(case?))
    }

    fn on_shape(&self, gpu: &Gpu, (name, generate, settings): Shape) -> Result<ParityCase> {
        let data = &prepare(&generate()?, &DataOptions::default())?.0.examples;
        let grid = &Experiment::new([Learner::from_words(ON_SHAPES)]).grids(data.problem, 1)?[0];
        let name = format!("{}: {}, {name}", data.problem.task, grid.algorithm());
        self.compare(gpu, name, Trial { grid, data, held_out: Some(data) }, settings)
    }

    fn on_learner(&self, gpu: &Gpu, problem: Problem, text: &str) -> Result<ParityCase> {
        let average = text.starts_with("pa2") || text.starts_with("silk");
        let grid =
            &Experiment { average, ..Experiment::new([Learner::from_words(text)]) }.grids(problem, 1)?[0];
        let representation = grid.design.representation;
        let size = if representation.has_kernel() { WITH_KERNEL } else { LINEAR };
        let form = if problem.candidates { " with candidates" } else { "" };
        let kind = match representation {
            Representation::Expansion => ", kernel",
            _ if representation.projects() && text.contains("eta=") => ", eta",
            _ if representation.projects() => ", u",
            _ => "",
        };
        let name = format!("{}{form}: {}{kind}", problem.task, grid.algorithm());
        let data: &Examples = &synthetic::examples(problem, size.examples)?;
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

/// Every learner that fits a problem, as on the command line.
fn learners(problem: Problem) -> impl Iterator<Item = String> {
    let (margin, update) = match problem.task {
        Task::Binary => ("", ""),
        Task::Regression => ("epsilon=0.01,0.5", ""),
        Task::Multiclass | Task::Multilabel => ("gamma2=0.3,1", ""),
        Task::CostSensitive => ("gamma2=0.3,1", "update=prediction,max-loss"),
    };
    let classifies = problem.task != Task::Regression;
    let mut rules =
        STEP_RULES.map(|rule| format!("{rule} gamma1=0.3,1,1.9 kappa=0,0.01,0.4 {margin} {update}")).to_vec();
    rules.extend(classifies.then(|| format!("perceptron {update}")));
    let mut with_kernel = Vec::new();
    if !problem.candidates {
        with_kernel.extend(rules.iter().flat_map(|rule| {
            [EXPANSION, PROJECTION].map(|representation| format!("{rule} {representation}"))
        }));
        let projectrons = ["projectron", "projectron++"].into_iter().filter(|_| classifies);
        with_kernel.extend(projectrons.map(|name| format!("{name} {update} {PROJECTION}")));
        with_kernel.extend(RIVALS.into_iter().filter(|_| problem.task == Task::Binary).map(String::from));
    }
    rules.into_iter().chain(with_kernel.into_iter().map(|learner| format!("{learner} {KERNELS}")))
}
