//! The GPU against the CPU, with parameters and data at the ends of their ranges.
//!
//! Each case follows from its number. `STREAMSWEEP_CASES=FIRST..END` runs a campaign in place of the quick slice.

use std::num::NonZeroUsize;
use std::ops::Range;

use streamsweep::{Backend, DataOptions, Dataset, Sweep, Task, ThreadOrder, Tuning};

use crate::cases::case;
use crate::generate::{FORMS, Problem, Random, linear_learners, scaled_kernels};
use crate::support::{
    Workspace, assert_same_lines, cpu, engine, gpu, rotation, shipped, stride, sweep, tables,
};

const TINY_TO_HUGE: &[&str] = &["1e-12", "1e-6", "0.3", "1", "1e6", "1e12"];
const ZERO_TO_HUGE: &[&str] = &["0", "1e-12", "0.02", "0.5", "1", "1e12"];
const STEPS: &[&str] = &["1e-24", "1e-12", "3e-12", "1e-10", "0.05", "1", "1e12", "1e24"];
const FORMULAS: &[&str] = &[
    "loss/(q+a*sqrt(round))",
    "a*upper-floor",
    "0-a*(floor-floor)",
    "max(a/(q-q),min(-loss,a))",
    "sqrt(a*loss*loss)/q",
    "upper/(0*a)+1*a",
];
const MOST_FEATURES: usize = 400;

struct Case(Random);

impl Case {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len())]
    }

    /// A parameter with one or two of some values.
    fn axis(&mut self, name: &str, values: &[&str]) -> String {
        let mut chosen = vec![self.pick(values), self.pick(values)];
        chosen.dedup();
        format!(" {name}={}", chosen[..1 + self.0.below(chosen.len())].join(","))
    }

    fn step_rule(&mut self, task: Task) -> String {
        let mut text = match self.0.below(6) {
            0 => format!("general{}", self.axis("blend", &["0", "1e-12", "0.1", "1"])),
            1 => "pa".into(),
            2 => format!("pa2{}", self.axis("c", STEPS)),
            3 => {
                let values = ["0", "-1e24", "-1e-24", "1e-24", "0.1", "1e24"];
                format!("custom step={}{}", self.pick(FORMULAS), self.axis("a", &values))
            }
            4 if task != Task::Regression => return "perceptron".into(),
            _ => format!("pa1{}", self.axis("c", STEPS)),
        };
        text += &self.axis("gamma1", &["1e-12", "1e-6", "1", "1", "1.9999999"]);
        text += &self.axis("kappa", &["0", "0", "1e-24", "1e-11", "0.1", "1e24"]);
        match task {
            Task::Binary => text,
            Task::Regression => text + &self.axis("epsilon", TINY_TO_HUGE),
            _ => text + &self.axis("gamma2", &["1e-6", "0.5", "1"]),
        }
    }

    /// A rule that is no Passive-Aggressive one.
    fn gradient_or_confidence_rule(&mut self, task: Task, features: usize) -> String {
        let has_margin = task != Task::Regression;
        let surrogate = if has_margin { self.pick(&["", " surrogate=logistic"]) } else { "" };
        let may_covary = matches!(task, Task::Binary | Task::Regression) && features <= 40;
        let covariance = if may_covary { self.pick(&["", "", " covariance=full"]) } else { "" };
        match self.0.below(4) {
            0 => format!("ogd{surrogate}{}", self.axis("rate", TINY_TO_HUGE)),
            1 => format!("adagrad{surrogate}{}", self.axis("rate", &TINY_TO_HUGE[1..])),
            2 if has_margin => {
                let confidence = self.axis("confidence", &["0.500001", "0.75", "0.999999"]);
                format!("scw{covariance}{confidence}{}", self.axis("c", STEPS))
            }
            _ => format!("arow{covariance}{}", self.axis("r", TINY_TO_HUGE)),
        }
    }

    fn rival(&mut self) -> String {
        match self.pick(&[
            "stoptron",
            "rbp",
            "forgetron",
            "budget-perceptron",
            "tighter-budget",
            "norma",
            "silk",
        ]) {
            "budget-perceptron" => format!("budget-perceptron{}", self.axis("beta", ZERO_TO_HUGE)),
            "tighter-budget" => {
                format!(
                    "tighter-budget{}{}",
                    self.axis("beta", ZERO_TO_HUGE),
                    self.axis("window", &["1", "9", "all"])
                )
            }
            "norma" => {
                let pairs = ["1e-12 lambda=0,9e11", "1 lambda=1e-12,0.999999", "1e12 lambda=0"];
                format!("norma rate={}{}", self.pick(&pairs), self.axis("margin", ZERO_TO_HUGE))
            }
            "silk" => {
                let decay = self.axis("decay", &["0", "1e-9", "0.1", "0.999999"]);
                format!("silk{decay}{}{}", self.axis("c", STEPS), self.axis("margin", ZERO_TO_HUGE))
            }
            plain => plain.into(),
        }
    }

    fn kernel(&mut self) -> String {
        let gamma = self.axis("gamma", &["1e-24", "1e-9", "0.01", "0.1", "0.1", "3", "50", "1e15"]);
        match self.0.below(5) {
            0 => " kernel=linear".into(),
            1 => {
                let degree = self.axis("degree", &["1", "2", "7", "1000"]);
                format!(" kernel=polynomial{gamma}{degree}{}", self.axis("coef0", ZERO_TO_HUGE))
            }
            other => {
                let radial = Vec::from_iter(scaled_kernels().into_iter().filter(|name| name != "polynomial"));
                format!(" kernel={}{gamma}", radial[other % radial.len()])
            }
        }
    }

    fn kernel_learner(&mut self, task: Task) -> String {
        let (kernel, budget) = (self.kernel(), self.axis("budget", &["1", "2", "7", "1e9"]));
        let projection = format!("{} when_full=project,replace", self.axis("eta", ZERO_TO_HUGE));
        let projectron = self.pick(&["projectron", "projectron++"]);
        let own = match (self.0.below(14), task) {
            (10 | 11, _) => self.step_rule(task) + &self.axis("eta", ZERO_TO_HUGE) + " join=novel",
            (12.., _) => self.gradient_or_confidence_rule(task, 0) + &self.axis("eta", ZERO_TO_HUGE),
            (0..5, Task::Binary) => self.rival(),
            (5, Task::Binary) => format!("{projectron}{}", self.axis("u", TINY_TO_HUGE)),
            (6 | 7, task) if task != Task::Regression => format!("{projectron}{projection}"),
            (0 | 1 | 8, _) => self.step_rule(task) + &self.axis("max_support", &["3", "none", "none"]),
            _ => self.step_rule(task) + &projection,
        };
        own + &kernel + &budget
    }

    /// Values that are all 1, or whole so that sums cancel, or anywhere from the least that counts to the largest.
    fn problem(&mut self, form: (Task, bool), features: usize) -> Problem {
        let examples = self.pick(&[4, 9, 40, 70, 150]);
        let mut problem = Problem::random(form, examples, features, self.0.below(1 << 30) as u64);
        let (kind, spread) = (self.0.below(4), self.pick(&[0.0, 0.0, 6.0, 45.0]));
        let (centre, targets) =
            (self.pick(&[0.0, 0.0, 0.0, -20.0, 28.0]), self.pick(&[1.0, 1.0, 1e-11, 1e10]));
        for at in 0..problem.examples.len() {
            for row in &mut problem.examples[at].rows {
                let scale = (centre + spread * self.0.signed() * f64::from(at > 0)).min(30.0).exp2();
                for value in row.iter_mut().filter(|value| **value != 0.0) {
                    *value = match kind {
                        0 => f64::from(at == 0 || *value > 0.0),
                        1 => {
                            (2.0 * *value).round().max(f64::from(at == 0) * 4.0 - 3.0)
                                * scale.log2().round().exp2()
                        }
                        2 => *value * scale,
                        _ => *value * scale * if at == 0 { 1.0 } else { self.pick(&[1.0, 1.0, 1e-6, 1e-12]) },
                    };
                }
            }
            if form.0 == Task::Regression {
                problem.examples[at].y *= targets;
            }
            if !form.1 && at > 0 && self.0.below(6) == 0 {
                problem.examples[at].rows = problem.examples[self.0.below(at)].rows.clone();
            }
        }
        problem
    }

    fn sweep(&mut self, has_kernel: bool) -> (String, Sweep) {
        let form = FORMS[if has_kernel { self.pick(&[0, 0, 0, 0, 1, 2, 2, 3, 4]) } else { self.0.below(8) }];
        let most_features = self.pick(&[3, 20, 100, MOST_FEATURES]);
        let features = 1 + self.0.below(most_features);
        let mut text = match self.0.below(3) {
            _ if has_kernel => self.kernel_learner(form.0),
            0 => self.gradient_or_confidence_rule(form.0, features),
            _ => self.step_rule(form.0),
        };
        if form.0 == Task::CostSensitive {
            text += &self.axis("update", &["prediction", "max-loss"]);
        }
        if !has_kernel && self.0.below(2) == 0 && !text.starts_with("perceptron") {
            // Enough settings to fill a workgroup.
            text = text.replace(" kappa=", " kappa=log:1e-20:1e20:21,");
        }
        let problem = self.problem(form, features);
        let sweep = problem.sweep(&text, |experiment| {
            experiment.permutations = if has_kernel { self.pick(&[0, 2]) } else { self.pick(&[0, 3, 37]) };
            (experiment.epochs, experiment.average) = (self.pick(&[1, 1, 3]), self.0.below(3) == 0);
        });
        (text, if self.0.below(3) == 0 { sweep.with_test(&problem.dataset()).unwrap() } else { sweep })
    }

    fn tuning(&mut self, is_linear: bool) -> Tuning {
        let mut tuning = Tuning::default();
        tuning.negative_zeros = Some(self.0.below(2) == 0);
        tuning.default_limits = self.pick(&[None, Some(true)]);
        tuning.checked = self.pick(&[None, Some(true)]);
        tuning.workgroup = NonZeroUsize::new(self.pick(&[0, 0, 0, 8, 96]));
        tuning.cached = self.pick(&[None, None, Some(0), Some(2)]);
        tuning.cached_stripes = self.pick(&[None, None, Some(0), Some(9)]);
        tuning.thread_order = self.pick(&[None, Some(ThreadOrder::Reversed), Some(ThreadOrder::Scattered)]);
        tuning.staged = self.pick(&[None, None, Some(0), Some(3)]);
        tuning.unroll = self.pick(&[None, Some(true), Some(false)]);
        tuning.fuel = self.pick(&[None, None, None, None, Some(40)]);
        tuning.binding_bytes = self.pick(&[None, None, None, Some(1 << 15)]).filter(|_| is_linear);
        tuning
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn linear_sweeps_at_the_ends_of_their_ranges_have_the_same_bits_on_the_gpu() {
    campaign(false);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn kernel_sweeps_at_the_ends_of_their_ranges_have_the_same_bits_on_the_gpu() {
    campaign(true);
}

fn chosen_cases() -> Option<Range<u64>> {
    let cases = std::env::var("STREAMSWEEP_CASES").ok()?;
    let (first, end) = cases.split_once("..").expect("STREAMSWEEP_CASES is FIRST..END");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

/// The odd cases have a kernel.
fn campaign(has_kernel: bool) {
    let Some(_) = gpu() else { return };
    let first = (rotation() % stride(2) * 24) as u64;
    let usual = first..first + 48 / stride(2) as u64;
    let cases = chosen_cases().unwrap_or(usual.clone());
    let (mut statuses, mut failures) =
        ([",ok,", ",overflow,", ",underflow,"].map(|status| (status, 0)), Vec::new());
    for number in cases.clone().filter(|number| number % 2 == u64::from(has_kernel)) {
        let mut case = Case(Random(number.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let (text, sweep) = case.sweep(has_kernel);
        let tuning = case.tuning(!has_kernel);
        let (expected, gpu) =
            (tables(&sweep, cpu()), engine(Backend::Gpu, |options| options.tuning = tuning));
        statuses.iter_mut().for_each(|(status, count)| *count += expected.matches(*status).count());
        let compare =
            || assert_same_lines(&tables(&sweep, &gpu), &expected, &format!("case {number}: {text}"));
        failures
            .extend(std::panic::catch_unwind(std::panic::AssertUnwindSafe(compare)).err().map(|_| number));
    }
    println!("streams by status: {statuses:?}");
    assert_eq!(failures, [0_u64; 0]);
    // A short range of one's own choice may lack a status by chance.
    assert!(cases != usual || statuses.iter().all(|&(_, count)| count > 0), "the cases are too tame");
}

/// The layout of a linear shader follows from the number of features, the rule and averaging. Here the number of features
/// follows a case's number, so a thorough campaign meets every boundary between layouts with every rule.
#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn every_number_of_features_has_the_same_bits_on_the_gpu_with_every_rule() {
    let Some(gpu) = gpu() else { return };
    let learners = linear_learners(Task::Binary);
    for number in
        chosen_cases().unwrap_or(rotation() as u64..rotation() as u64 + 1).map(|number| number as usize)
    {
        let features = 1 + number % MOST_FEATURES;
        let problem = Problem::random(FORMS[0], 40, features, features as u64);
        let cases =
            [false, true].into_iter().flat_map(|average| learners.iter().map(move |own| (own, average)));
        for (learner, average) in
            cases.skip((number + number / MOST_FEATURES) % stride(11)).step_by(stride(11))
        {
            let sweep =
                problem.sweep(&learner.replace(",full", ""), |experiment| experiment.average = average);
            let what = format!("{learner} on {features} features, average {average}");
            assert_same_lines(&tables(&sweep, gpu), &tables(&sweep, cpu()), &what);
        }
    }
}

/// Lavapipe 22 specialises a shader to the values of its uniforms. These sweeps differ if it can see that the pin is 0.
#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn linear_sweeps_that_tempt_a_driver_to_simplify_the_loss_have_the_same_bits() {
    let Some(_) = gpu() else { return };
    for (file, learner) in [("ninety-features.svm", "adagrad --average"), ("large-values.svm", "scw")] {
        let workspace = Workspace::new().with(file, case(file));
        let [on_gpu, on_cpu] = ["gpu", "cpu"].map(|backend| {
            workspace.succeed(&format!("sweep {file} {learner} --backend {backend} --out {backend}"));
            workspace.read(&format!("{backend}/streams.csv"))
        });
        assert_eq!(on_gpu, on_cpu);
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_class_that_is_lowered_by_nothing_keeps_a_positive_zero() {
    let Some(gpu) = gpu() else { return };
    let sweep = sweep(
        &Dataset::read(shipped("data/zoo.svm"), &DataOptions::default()).unwrap(),
        "pa1 c=1e-12 gamma=0.1 eta=0.02",
        |_| {},
    );
    let found = tables(&sweep, gpu);
    assert_same_lines(&found, &tables(&sweep, cpu()), "gpu");
    assert!(found.contains("c7b90d5c697c3706"), "the hash is not that of the first release's CPU");
}
