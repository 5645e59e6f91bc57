//! Compares the GPU with the CPU, bit for bit, on generated data.

use super::{Engine, Scoring};
use crate::backend::cpu::Cpu;
use crate::backend::gpu::Gpu;
use crate::backend::{Function, Job, Processor, Stream};
use crate::data::{HeldOut, Order, Problem, Task, prepare, synthetic};
use crate::error::Result;
use crate::experiment::{Backend, Experiment, Grid, Learner, RunOptions};
use crate::learner::{Memory, NO_LIMIT};
use crate::math::scramble;

/// Odd sizes, so that no tile or workgroup comes out even.
const SELF_TEST: Size = Size { examples: 67, settings: 11 };
const FULL: Size = Size { examples: 1001, settings: 97 };
const EPOCHS: u32 = 2;
const ORDERS: u32 = 3;
const SHORT_BUDGET: u32 = 13;

/// Kernel streams cost far more, so there are fewer.
const FULL_WITH_KERNEL: Size = Size { examples: 101, settings: 7 };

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
    pub fn new(options: &RunOptions) -> Result<Self> {
        Ok(Self { engine: Engine::new(&RunOptions { backend: Backend::Gpu, ..options.clone() })? })
    }

    /// The CPU and the GPU that are compared.
    pub fn devices(&self) -> (String, String) {
        let gpu = self.engine.gpu().ok().flatten();
        (self.engine.cpu.describe(), gpu.map(|gpu| gpu.description.clone()).unwrap_or_default())
    }

    /// Runs the cases one by one.
    pub fn cases(&self) -> impl Iterator<Item = Result<ParityCase>> {
        let gpu = self.engine.gpu().ok().flatten();
        gpu.into_iter().flat_map(move |gpu| {
            Problem::ALL
                .into_iter()
                .flat_map(|problem| learners(problem).map(move |learner| (problem, learner)))
                .map(move |(problem, text)| {
                    let average = text.starts_with("pa2") || text.starts_with("silk");
                    let grid = Experiment { average, ..Experiment::new([Learner::from_words(&text)]) }
                        .grids(problem, 1)?
                        .remove(0);
                    let memory = grid.design.memory;
                    let size = if memory.has_kernel() { FULL_WITH_KERNEL } else { FULL };
                    let (streams, differing) = compare(&self.engine.cpu, gpu, &grid, size, true)?;
                    let form = if problem.candidates { " with candidates" } else { "" };
                    let kind = match memory {
                        Memory::Expansion => ", kernel",
                        _ if memory.projects() => {
                            if text.contains("eta=") {
                                ", eta"
                            } else {
                                ", u"
                            }
                        }
                        _ => "",
                    };
                    let name = format!("{}{form}: {}{kind}", problem.task, grid.algorithm());
                    Ok(ParityCase { name, streams, differing })
                })
        })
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
        with_kernel.extend(
            rules.iter().flat_map(|rule| [EXPANSION, PROJECTION].map(|memory| format!("{rule} {memory}"))),
        );
        let projectrons = ["projectron", "projectron++"].into_iter().filter(|_| classifies);
        with_kernel.extend(projectrons.map(|name| format!("{name} {update} {PROJECTION}")));
        with_kernel.extend(RIVALS.into_iter().filter(|_| problem.task == Task::Binary).map(String::from));
    }
    rules.into_iter().chain(with_kernel.into_iter().map(|learner| format!("{learner} {KERNELS}")))
}

/// The second half of the self-test: the pipelines that a grid is about to use, on short streams.
pub(super) fn self_test(cpu: &Cpu, gpu: &Gpu, grid: &Grid, scores: bool) -> Result<()> {
    match compare(cpu, gpu, grid, SELF_TEST, scores)? {
        (_, 0) => Ok(()),
        (streams, differing) => Err(gpu.fail(format!(
            "it failed the self-test: {differing} of {streams} short streams of {} differ from the CPU's",
            grid.algorithm()
        ))),
    }
}

/// Runs settings from across a grid on both, and counts the streams and those that differ.
fn compare(
    cpu: &dyn Processor,
    gpu: &dyn Processor,
    grid: &Grid,
    size: Size,
    scores: bool,
) -> Result<(usize, usize)> {
    let (data, options) = synthetic::generate(grid.design.problem, size.examples)?;
    let data = prepare(&data, &options)?.0.examples;
    let (count, all) = (size.settings.min(grid.settings.len()), grid.settings.len());
    let stream = |permutation: u32, at: usize| {
        let scattered =
            if count == all { at } else { scramble(permutation << 16 | at as u32) as usize % all };
        let mut stream = Stream::new(
            &grid.design,
            &grid.point(grid.settings.start + scattered),
            Order::new(0, permutation),
        );
        // A short stream would never fill a real budget.
        if stream.keeping.budget != NO_LIMIT {
            stream.keeping.budget = stream.keeping.budget.min(SHORT_BUDGET);
        }
        stream
    };
    let streams: Vec<_> = (0..ORDERS).flat_map(|order| (0..count).map(move |at| stream(order, at))).collect();
    let (job, held_out) = (
        Job { data: &data, design: &grid.design, streams: &streams },
        HeldOut { examples: data.clone(), strangers: 0 },
    );
    let run = |processor: &dyn Processor| -> Result<Vec<_>> {
        let mut batch = processor.load(job, None)?;
        batch.advance(EPOCHS * data.len())?;
        let (states, mut errors) = (batch.states()?, vec![None; streams.len()]);
        if scores {
            let functions: Vec<_> =
                streams.iter().zip(&states).map(|(stream, state)| Function::of(job, stream, state)).collect();
            errors = Scoring::after(job.design, &data, &data)
                .errors(processor, &held_out, &streams, &functions)?;
        }
        Ok(states.into_iter().zip(errors).collect())
    };
    let same = run(cpu)?.iter().zip(run(gpu)?).filter(|(a, b)| a.0.has_same_bits(&b.0) && a.1 == b.1).count();
    Ok((streams.len(), streams.len() - same))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Batch, State};

    /// The CPU, on settings that are one ulp off.
    struct Skewed(Cpu);

    impl Processor for Skewed {
        fn load<'a>(&'a self, job: Job<'a>, saved: Option<&[State]>) -> Result<Box<dyn Batch + 'a>> {
            let mut streams = job.streams.to_vec();
            streams[1].setting.gamma1 = streams[1].setting.gamma1.next_up();
            self.0.load(Job { streams: streams.leak(), ..job }, saved)
        }
    }

    #[test]
    fn one_ulp_in_one_stream_is_a_difference() {
        let cpu = || Cpu::new(None, Some(1)).unwrap();
        let grid = Experiment::new([Learner::new("pa").with("gamma1", [0.5, 1.0])])
            .grids(Problem::ALL[0], 1)
            .unwrap()
            .remove(0);
        assert_eq!(compare(&cpu(), &cpu(), &grid, SELF_TEST, true), Ok((6, 0)));
        assert_eq!(compare(&cpu(), &Skewed(cpu()), &grid, SELF_TEST, true), Ok((6, 1)));
    }
}
