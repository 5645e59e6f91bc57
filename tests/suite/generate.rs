//! Seeded random problems, in a plain form that both the reference and the engine can take.

use streamsweep::catalogue::{Samples, algorithms, cases, kernel_cases};
use streamsweep::ndarray::Array2;
use streamsweep::{Costs, Dataset, Experiment, Labels, Sweep, Task};

use crate::support;

/// A linear congruential generator with Knuth's constants.
pub struct Random(pub u64);

impl Random {
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// From −1 to 1, and exact in f32.
    pub fn signed(&mut self) -> f64 {
        f64::from((2.0 * self.uniform() - 1.0) as f32)
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize
    }
}

/// A task, and whether its examples are lists of candidates.
pub type Form = (Task, bool);

pub const FORMS: [Form; 8] = [
    (Task::Binary, false),
    (Task::Regression, false),
    (Task::Multiclass, false),
    (Task::Multilabel, false),
    (Task::CostSensitive, false),
    (Task::Multiclass, true),
    (Task::Multilabel, true),
    (Task::CostSensitive, true),
];

pub const CLASSES: usize = 4;

#[derive(Clone, Debug)]
pub struct Example {
    /// One dense row, or one for each candidate.
    pub rows: Vec<Vec<f64>>,
    /// ±1, a target or a class.
    pub y: f64,
    /// For each class or candidate: 1 if it is relevant, or for a cost-sensitive task its cost.
    pub marks: Vec<f64>,
    pub weight: f64,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub form: Form,
    pub features: usize,
    pub examples: Vec<Example>,
}

fn cost(truth: usize, guess: usize) -> f64 {
    if truth == guess { 0.0 } else { 0.3 + 0.7 * guess as f64 + 0.17 * truth as f64 }
}

impl Problem {
    /// The first rows are dense and cover the classes. Later ones are sparse, and some are empty.
    pub fn random(form: Form, examples: usize, features: usize, seed: u64) -> Self {
        let (task, candidates) = form;
        let mut random = Random(seed);
        let example = |at: usize| {
            let class = if at < CLASSES { at } else { random.below(CLASSES) };
            let options = if candidates { (class + 1).max(2) + random.below(3) } else { CLASSES };
            let mark = |option: usize| match task {
                Task::CostSensitive => cost(class, option),
                Task::Multilabel if at >= CLASSES => {
                    f64::from(random.uniform() < if option == class { 0.8 } else { 0.35 })
                }
                _ => f64::from(option == class),
            };
            let marks: Vec<_> = (0..options).map(mark).collect();
            let mut row = |lean: usize| {
                let density =
                    if at < CLASSES { 1.0 } else { [0.0, 0.3, 0.7, 0.7, 1.0, 1.0][random.below(6)] };
                let value = |feature| match random.uniform() < density {
                    true => f64::from((random.signed() + f64::from(feature % CLASSES == lean)) as f32),
                    false => 0.0,
                };
                (0..features).map(value).collect()
            };
            let rows = if candidates {
                (0..options).map(|option| row(usize::from(option == class))).collect()
            } else {
                vec![row(class)]
            };
            let y = match task {
                Task::Binary => [-1.0, 1.0][class % 2],
                Task::Regression => class as f64 + random.signed(),
                _ => class as f64,
            };
            Example { rows, y, marks, weight: 1.0 }
        };
        Self { form, features, examples: (0..examples.max(CLASSES)).map(example).collect() }
    }

    /// Without duplicate or orthogonal rows, whose exact ties f32 and f64 would break differently.
    pub fn in_general_position(mut self) -> Self {
        let mut random = Random(1);
        for value in self.examples.iter_mut().flat_map(|example| &mut example.rows[0]).filter(|x| **x == 0.0)
        {
            *value = random.signed();
        }
        self
    }

    pub fn weighted(mut self) -> Self {
        let weights = [1.0, 0.25, 3.0, 0.0, 0.5].into_iter().cycle();
        self.examples.iter_mut().zip(weights).for_each(|(example, weight)| example.weight = weight);
        self
    }

    pub fn dataset(&self) -> Dataset {
        let examples = || self.examples.iter();
        let relevant =
            |example: &Example| (0..CLASSES).filter(|&class| example.marks[class] > 0.0).collect::<Vec<_>>();
        let labels = match self.form {
            (_, true) => Labels::numbers(examples().flat_map(|example| example.marks.clone())),
            (Task::Multilabel, _) => Labels::sets(examples().map(relevant)),
            _ => Labels::numbers(examples().map(|example| example.y)),
        };
        let rows = examples().flat_map(|example| &example.rows).map(|row| row.iter().copied().enumerate());
        let groups: Vec<_> =
            examples().enumerate().flat_map(|(at, example)| vec![at; example.rows.len()]).collect();
        let weights = examples().flat_map(|example| vec![example.weight; example.rows.len()]);
        Dataset::from_sparse(rows, labels)
            .unwrap()
            .with_candidates(&groups)
            .unwrap()
            .with_weights(weights)
            .unwrap()
    }

    /// `learners` are as on the command line, with semicolons between them.
    pub fn sweep(&self, learners: &str, change: impl FnOnce(&mut Experiment)) -> Sweep {
        support::sweep(&self.dataset(), learners, |experiment| {
            (experiment.data.task, experiment.data.candidates) = (Some(self.form.0), self.form.1);
            if self.form == (Task::CostSensitive, false) {
                experiment.data.costs =
                    Some(Costs::Matrix(Array2::from_shape_fn((CLASSES, CLASSES), |(y, s)| cost(y, s))));
            }
            change(experiment);
        })
    }
}

/// The names of the kernels that take `gamma`.
pub fn scaled_kernels() -> Vec<String> {
    let scaled = kernel_cases(Samples::Usual).into_iter().filter(|kernel| kernel.contains("gamma="));
    scaled.map(|kernel| kernel.split([' ', '=']).nth(1).unwrap().into()).collect()
}

/// The algorithms for the binary task alone, which keep to a budget by discarding rows.
pub fn rivals() -> Vec<&'static str> {
    let is_budget_learner =
        |(name, tasks): (&'static str, &[Task])| (tasks == [Task::Binary]).then_some(name);
    algorithms().into_iter().filter_map(is_budget_learner).collect()
}

/// Every kernel learner that fits a task. One that always has a kernel gets each in turn. The others get one kernel
/// and one setting of their step rule, and the next of them the next kernel.
pub fn kernel_learners(task: Task) -> Vec<String> {
    let (all, kernels) = (cases(task, Samples::Usual), kernel_cases(Samples::Usual));
    // The linear kernel soon spans every row. What is left of δ is rounding, on which Projectron++ would decide.
    let scaled = Vec::from_iter(kernels.iter().filter(|kernel| kernel.contains("gamma=")).cloned());
    let last_value = |word: &String| match word.split_once('=') {
        Some((name, values)) if name != "step" => format!("{name}={}", values.rsplit(',').next().unwrap()),
        _ => word.clone(),
    };
    let mut learners = Vec::new();
    for (case, turn) in all.iter().filter(|case| case.has_kernel).zip(task as usize..) {
        let can_be_linear = all.iter().any(|other| other.algorithm == case.algorithm && !other.has_kernel);
        let own = if can_be_linear { &kernels[turn % kernels.len()..][..1] } else { &scaled };
        let own = if case.own_kernels.is_some() { case.own_kernels.as_slice() } else { own };
        let words =
            Vec::from_iter(case.rule.iter().map(last_value).chain(case.representation.clone())).join(" ");
        learners.extend(own.iter().map(|kernel| format!("{} {words} {kernel}", case.algorithm)));
    }
    learners
}

/// Every linear learner that fits a task, each with a small grid of all its parameters.
pub fn linear_learners(task: Task) -> Vec<String> {
    let linear = cases(task, Samples::Usual).into_iter().filter(|case| !case.has_kernel);
    linear
        .map(|case| format!("{} {}", case.algorithm, [case.rule, case.representation].concat().join(" ")))
        .collect()
}
