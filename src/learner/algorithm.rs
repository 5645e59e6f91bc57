//! The named learners: the parameters that each takes, their defaults, and the code that they select.

use std::sync::Arc;

use super::{Formula, Parameter, Representation, Rule, Value};
use crate::data::{Problem, Task};
use crate::error::{Result, refuse};
use crate::words::word_enum;

word_enum! {
    pub(crate) enum Algorithm as "algorithm" {
        General = "general",
        Pa = "pa",
        Pa1 = "pa1",
        Pa2 = "pa2",
        Custom = "custom",
        Perceptron = "perceptron",
        Projectron = "projectron",
        ProjectronPlus = "projectron++",
        Stoptron = "stoptron",
        Rbp = "rbp",
        Forgetron = "forgetron",
        BudgetPerceptron = "budget-perceptron",
        TighterBudget = "tighter-budget",
        Norma = "norma",
        Silk = "silk",
    }
}

impl Algorithm {
    /// Its step rule, and its memory unless the parameters choose that.
    fn parts(self) -> (Rule, Option<Representation>) {
        let representation = match self {
            Self::General => return (Rule::General, None),
            Self::Pa => return (Rule::Pa, None),
            Self::Pa1 => return (Rule::Pa1, None),
            Self::Pa2 => return (Rule::Pa2, None),
            Self::Custom => return (Rule::Custom, None),
            Self::Perceptron => return (Rule::Perceptron, None),
            Self::Projectron => Representation::Projection,
            Self::ProjectronPlus => Representation::MarginProjection,
            Self::Stoptron => Representation::Stoptron,
            Self::Rbp => Representation::Rbp,
            Self::Forgetron => Representation::Forgetron,
            Self::BudgetPerceptron => Representation::BudgetPerceptron,
            Self::TighterBudget => Representation::TighterBudget,
            Self::Norma => Representation::Norma,
            Self::Silk => Representation::Silk,
        };
        (Rule::Perceptron, Some(representation))
    }
}

/// What the streams of a batch have in common: it selects their code.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Design {
    pub problem: Problem,
    pub rule: Rule,
    pub representation: Representation,
    pub formula: Option<Arc<Formula>>,
    /// It also keeps what is needed for the mean of its functions over all rounds.
    pub averages: bool,
}

impl Design {
    /// The design that scores a finished function: weights, or with a kernel an expansion.
    pub fn evaluating(problem: Problem, has_kernel: bool) -> Self {
        let representation = if has_kernel { Representation::Expansion } else { Representation::Weights };
        Self { problem, rule: Rule::Evaluate, representation, formula: None, averages: false }
    }

    /// The numbers that a linear learner keeps for each weight: itself, and its total if it averages.
    pub fn words_a_weight(&self) -> usize {
        1 + usize::from(self.averages)
    }
}

/// An algorithm and the values that it was given, which decide what else it takes.
#[derive(Debug, Clone)]
pub(crate) struct Outline {
    pub algorithm: Algorithm,
    pub formula: Option<Arc<Formula>>,
    pub axes: Vec<(String, Vec<Value<'static>>)>,
}

impl Outline {
    /// Empty for a parameter that is not there.
    pub fn values(&self, name: &str) -> &[Value<'static>] {
        self.axes.iter().find(|(own, _)| own == name).map_or(&[], |(_, values)| values)
    }

    fn has(&self, name: &str) -> bool {
        !self.values(name).is_empty()
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.formula.as_ref().is_some_and(|formula| formula.names.iter().any(|own| own == name))
    }

    fn representation(&self) -> Representation {
        self.algorithm.parts().1.unwrap_or(match () {
            () if self.has("eta") => Representation::Projection,
            () if self.has("kernel") || self.has("budget") => Representation::Expansion,
            () => Representation::Weights,
        })
    }

    /// Whether a parameter has an effect on a task, or on some task if none is known yet.
    fn takes(&self, name: &str, task: Option<Task>) -> bool {
        let ((rule, fixed), representation) = (self.algorithm.parts(), self.representation());
        let is_passive_aggressive = rule != Rule::Perceptron;
        let on = |tasks: &[Task]| task.is_none_or(|task| tasks.contains(&task));
        let uses = |kernel| self.values("kernel").contains(&Value::Word(kernel));
        let is_gaussian = representation.has_kernel() && (uses("gaussian") || !self.has("kernel"));
        match name {
            "step" => rule == Rule::Custom,
            "gamma1" | "kappa" => is_passive_aggressive,
            "epsilon" => is_passive_aggressive && on(&[Task::Regression]),
            "gamma2" => {
                is_passive_aggressive && on(&[Task::Multiclass, Task::Multilabel, Task::CostSensitive])
            }
            _ if self.mentions(name) || rule.parameter() == Some(name) => true,
            "c" => representation == Representation::Silk,
            "update" => !representation.is_rival() && on(&[Task::CostSensitive]),
            "kernel" | "budget" => true,
            "gamma" => is_gaussian || uses("polynomial"),
            "sigma2" => is_gaussian,
            "degree" | "coef0" => uses("polynomial"),
            "eta" => !representation.is_rival(),
            "u" | "match_budget" => fixed.is_some_and(Representation::projects) && on(&[Task::Binary]),
            "when_full" => representation.projects() && self.has("budget"),
            "max_support" => representation.has_kernel(),
            "beta" => representation.has_table(),
            "window" => representation == Representation::TighterBudget,
            "rate" | "lambda" => representation == Representation::Norma,
            "margin" => representation.decays(),
            "decay" => representation == Representation::Silk,
            _ => false,
        }
    }

    pub fn check_takes(&self, name: &str, task: Option<Task>) -> Result<()> {
        if self.takes(name, task) {
            return Ok(());
        }
        let (algorithm, representation) = (self.algorithm, self.representation());
        let needs = match name {
            "degree" | "coef0" => "kernel=polynomial",
            "sigma2" => "kernel=gaussian",
            "gamma" => "kernel=gaussian or kernel=polynomial",
            "max_support" => "a kernel",
            "when_full" if representation.projects() => "a budget",
            "when_full" if !representation.is_rival() => "eta and a budget",
            _ => {
                let names = Parameter::all().iter().map(|parameter| parameter.name);
                let taken = names.filter(|other| self.takes(other, task)).collect::<Vec<_>>().join(", ");
                let on_task = task.map(|task| format!(" on a {task} task")).unwrap_or_default();
                refuse!(NoEffect, name; "{algorithm} has no parameter `{name}`{on_task}; it takes {taken}")
            }
        };
        refuse!(NoEffect, name; "{algorithm} takes `{name}` only with {needs}; add that, or leave `{name}` out")
    }

    /// The faults that lie in no one parameter.
    pub fn check(&self) -> Result<()> {
        let algorithm = self.algorithm;
        for rivals in [&["gamma", "sigma2"][..], &["eta", "u", "match_budget"]] {
            if let [a, b, ..] = rivals.iter().filter(|name| self.has(name)).collect::<Vec<_>>()[..] {
                refuse!("`{a}` and `{b}` set the same thing; give one of them");
            }
        }
        if self.has("sigma2") && self.values("kernel").contains(&Value::Word("polynomial")) {
            refuse!("`sigma2` is for the Gaussian kernel alone; give `gamma`, or use two learners");
        }
        if self.representation().is_rival() && self.largest("budget").is_none() {
            refuse!("{algorithm} needs a budget, the most rows that it keeps; add one, such as budget=100");
        }
        if algorithm == Algorithm::Custom && self.formula.is_none() {
            refuse!("custom needs a formula; add one, such as 'step=loss/(q+a*sqrt(round))' a=1");
        }
        if let Some((rate, lambda)) = self.largest("rate").zip(self.largest("lambda"))
            && algorithm == Algorithm::Norma
            && rate * lambda >= 1.0
        {
            refuse!("rate is {rate} and lambda is {lambda}, but their product must be below 1; lower one");
        }
        Ok(())
    }

    /// The largest value or the default, unless that is a word.
    fn largest(&self, name: &str) -> Option<f64> {
        let default = self.default(name, 1).filter(|_| !self.has(name));
        self.values(name).iter().chain(&default).try_fold(
            None,
            |largest: Option<f64>, value| match *value {
                Value::Number(number) => Some(Some(largest.map_or(number, |largest| largest.max(number)))),
                Value::Word(_) => None,
            },
        )?
    }

    fn default(&self, name: &str, features: usize) -> Option<Value<'static>> {
        let representation = self.representation();
        let number = match name {
            "update" => return Some(Value::Word("prediction")),
            "kernel" if representation.has_kernel() => return Some(Value::Word("gaussian")),
            "when_full" => return Some(Value::Word("project")),
            "c" if representation == Representation::Silk => 0.5,
            "gamma1" | "gamma2" | "c" | "rate" | "margin" => 1.0,
            "kappa" | "coef0" | "beta" => 0.0,
            "blend" | "epsilon" => 0.1,
            "gamma" if !self.has("sigma2") => 1.0 / features.max(1) as f64,
            "degree" => 3.0,
            "eta" if representation.projects() && !self.has("u") && !self.has("match_budget") => 0.1,
            "window" => 1000.0,
            "lambda" | "decay" => 0.001,
            _ => return None,
        };
        Some(Value::Number(number))
    }

    /// Adds the parameters that were left at their defaults. `features` counts those that occur.
    pub fn fill_in_defaults(&mut self, task: Task, features: usize) {
        for &Parameter { name, .. } in Parameter::all() {
            if self.takes(name, Some(task)) && !self.has(name) {
                let default = self.default(name, features);
                self.axes.extend(default.map(|value| (name.into(), vec![value])));
            }
        }
    }

    pub fn design(&self, problem: Problem) -> Result<Design> {
        let (algorithm, rule, representation) =
            (self.algorithm, self.algorithm.parts().0, self.representation());
        if representation.is_rival() && problem.task != Task::Binary {
            refuse!(
                "{algorithm} is for the binary task, not {}; use projectron++ or pa1 with a budget",
                problem.task
            );
        }
        if rule == Rule::Perceptron && problem.task == Task::Regression {
            refuse!("{algorithm} cannot do regression; use pa, pa1, pa2 or general, or pass another --task");
        }
        if representation.has_kernel() && problem.candidates {
            refuse!("kernels do not work with --candidates; use a learner without a kernel");
        }
        Ok(Design { problem, rule, representation, formula: self.formula.clone(), averages: false })
    }
}
