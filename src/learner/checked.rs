//! Checks a learner's values against the catalogue: which parameters it takes or lacks, and which code it selects.

use std::sync::Arc;

use super::catalogue::{Algorithm, Fallback, KernelKind, Parameter, Representation, Rule, Slope, Value};
use super::confidence::{MOST_COVARYING_ROWS, check_covariance};
use super::point::{Axis, Name};
use super::{Design, Formula};
use crate::data::{Problem, Task};
use crate::error::{Result, refuse};

/// An algorithm with values that are within their ranges. The values decide which other parameters it takes.
#[derive(Debug, Clone)]
pub(crate) struct CheckedLearner {
    pub algorithm: Algorithm,
    pub formula: Option<Arc<Formula>>,
    pub axes: Vec<Axis>,
}

impl CheckedLearner {
    /// Empty if the parameter has no axis.
    pub fn values(&self, parameter: Parameter) -> &[Value<'static>] {
        self.axes.iter().find(|axis| axis.name == Name::Known(parameter)).map_or(&[], |axis| &axis.values)
    }

    fn has(&self, parameter: Parameter) -> bool {
        !self.values(parameter).is_empty()
    }

    /// The representations that the algorithm's parameters can select.
    fn choices(&self) -> impl Iterator<Item = (Representation, &'static [Parameter])> {
        self.algorithm
            .entry()
            .choices
            .iter()
            .copied()
            .filter(|_| self.algorithm.entry().representation.is_none())
    }

    pub fn representation(&self) -> Representation {
        let chosen = self.choices().filter(|(_, by)| by.iter().any(|&parameter| self.has(parameter))).last();
        let own = self.algorithm.entry().representation;
        chosen.map_or(own.unwrap_or(Representation::Weights), |(representation, _)| representation)
    }

    fn kernels(&self) -> impl Iterator<Item = KernelKind> {
        let used = self.values_or_default(Parameter::Kernel);
        let has_any = self.representation().has_kernel();
        KernelKind::ALL.into_iter().filter(move |kind| has_any && used.contains(&Value::Word(kind.name())))
    }

    /// Whether a parameter has an effect on a task, or on some task if none is known yet.
    fn uses(&self, parameter: Parameter, task: Option<Task>) -> bool {
        let entry = parameter.entry();
        (self.algorithm.takes(parameter, self.representation())
            || self.kernels().any(|kind| kind.takes(parameter)))
            && task.is_none_or(|task| entry.tasks.contains(&task))
            && entry.needs.is_none_or(|other| self.has(other))
    }

    fn takes(&self, parameter: Parameter, task: Option<Task>) -> bool {
        self.uses(parameter, task) || self.choices().any(|(_, by)| by.contains(&parameter))
    }

    pub fn check_takes(&self, parameter: Parameter, task: Option<Task>) -> Result<()> {
        if self.takes(parameter, task) {
            return Ok(());
        }
        let (algorithm, name) = (self.algorithm, parameter.name());
        if parameter == Parameter::PositiveWeight {
            algorithm.check_takes_weights()?;
        }
        if let Some(needs) = self.lacking_for(parameter) {
            refuse!(NoEffect, name; "{algorithm} takes `{name}` only with {needs}; add that, or leave `{name}` out");
        }
        let taken = Parameter::ALL.into_iter().filter(|&other| self.takes(other, task));
        let taken = Vec::from_iter(taken.map(Parameter::name)).join(", ");
        let on_task = task.map(|task| format!(" on a {task} task")).unwrap_or_default();
        refuse!(NoEffect, name; "{algorithm} has no parameter `{name}`{on_task}; it takes {taken}")
    }

    /// What the user must add for the parameter to have an effect.
    fn lacking_for(&self, parameter: Parameter) -> Option<String> {
        let kernels = Vec::from_iter(KernelKind::taking(parameter).map(|kind| format!("kernel={kind}")));
        if !kernels.is_empty() {
            let needs_eta = !self.takes(Parameter::Kernel, None);
            return Some(if needs_eta { "eta or frequencies".into() } else { kernels.join(" or ") });
        }
        let mut lacking = Vec::new();
        if !self.representation().takes(parameter) {
            let (_, by) = self.choices().find(|(representation, _)| representation.takes(parameter))?;
            lacking.push(*by.first()?);
        }
        lacking.extend(parameter.entry().needs);
        let phrase = |other| match other {
            Parameter::Kernel | Parameter::Budget => format!("a {other}"),
            _ => other.to_string(),
        };
        (!lacking.is_empty()).then(|| Vec::from_iter(lacking.into_iter().map(phrase)).join(" and "))
    }

    /// Checks for errors in the combination of parameters, rather than in any single value.
    pub fn check(&self) -> Result<()> {
        let algorithm = self.algorithm;
        for given in Parameter::ALL.into_iter().filter(|&parameter| self.has(parameter)) {
            let later = &Parameter::ALL[given as usize + 1..];
            if let Some(twin) = later.iter().find(|&&other| other.role() == given.role() && self.has(other)) {
                refuse!("`{given}` and `{twin}` set the same thing; give one of them");
            }
            if let Some(kind) = self.kernels().find(|kind| kind.takes(given.role()) && !kind.takes(given)) {
                refuse!(
                    "`{given}` is not for the {kind} kernel; give `{}`, or use two learners",
                    given.role()
                );
            }
        }
        self.check_sharing()?;
        self.check_random_features()?;
        self.check_room_for_covariance()?;
        if self.representation().is_budget_learner() && self.extremes(Parameter::Budget).is_none() {
            refuse!("{algorithm} needs a budget, the most rows that it keeps; add one, such as budget=100");
        }
        if algorithm.entry().rule.takes(Parameter::Step) && self.formula.is_none() {
            refuse!("{algorithm} needs a formula; add one, such as 'step=loss/(q+a*sqrt(round))' a=1");
        }
        (algorithm.entry().check)(&|parameter| self.extremes(parameter))
    }

    fn has_word(&self, parameter: Parameter, word: &str) -> bool {
        self.values(parameter).contains(&Value::Word(word))
    }

    fn check_room_for_covariance(&self) -> Result<()> {
        let is_full = self.has_word(Parameter::Covariance, "full");
        for limit in [Parameter::Budget, Parameter::MaxSupport].into_iter().filter(|_| is_full) {
            let most = self.values(limit).iter().filter_map(Value::number).fold(0.0, f64::max);
            let way_out = format!("lower `{limit}`");
            check_covariance(most as usize, MOST_COVARYING_ROWS, "rows of a dictionary", &way_out)?;
        }
        Ok(())
    }

    fn check_random_features(&self) -> Result<()> {
        let Some([_, most]) = self.extremes(Parameter::Frequencies) else { return Ok(()) };
        if let Some(other) = [Parameter::Eta, Parameter::Budget].into_iter().find(|&other| self.has(other)) {
            refuse!(
                "`{other}` limits a support set, and random features have none; give `{other}` or `frequencies`"
            );
        }
        if let Some(kind) = self.kernels().find(|kind| kind.entry().distance.is_none()) {
            refuse!("the {kind} kernel has no random features; use kernel=gaussian or kernel=laplacian");
        }
        let dimensions = if self.has_word(Parameter::Covariance, "full") { 2 * most as usize } else { 0 };
        check_covariance(dimensions, MOST_COVARYING_ROWS, "random features", "lower `frequencies`")
    }

    fn check_sharing(&self) -> Result<()> {
        if self.representation().is_shared() {
            let own = [(Parameter::Join, "update"), (Parameter::WhenFull, "replace")];
            if let Some((name, word)) = own.into_iter().find(|&(name, word)| self.has_word(name, word)) {
                let algorithm = self.algorithm;
                refuse!(
                    "{algorithm} runs only on a shared dictionary, which has no {name}={word}; leave `{name}` out"
                );
            }
        }
        let dependent = [
            (self.has(Parameter::U), "`u`", "give `eta`"),
            (self.has(Parameter::MatchBudget), "`match_budget`", "give `eta`"),
            (self.has_word(Parameter::WhenFull, "replace"), "when_full=replace", "use when_full=project"),
        ];
        match dependent.into_iter().find(|&(is_given, ..)| is_given) {
            Some((_, name, way_out)) if self.has_word(Parameter::Join, "novel") => refuse!(
                "join=novel does not work with {name}, which chooses rows by the learner's own function, so that no \
                 dictionary could be shared; {way_out}, or use join=update"
            ),
            _ => Ok(()),
        }
    }

    /// Splits the grid into one learner for each combination of the values that select code.
    pub fn split(self) -> Vec<Self> {
        let variant = self.algorithm.entry().rule.entry().variants.map(|(parameter, ..)| parameter);
        let parameters = [Parameter::Join].into_iter().chain(variant);
        parameters
            .fold(vec![self], |parts, by| parts.into_iter().flat_map(|part| part.split_by(by)).collect())
    }

    fn split_by(self, parameter: Parameter) -> Vec<Self> {
        let Some(at) = self.axes.iter().position(|axis| axis.name == Name::Known(parameter)) else {
            return vec![self];
        };
        let with = |&value: &Value<'static>| {
            let mut part = self.clone();
            part.axes[at].values = vec![value];
            part
        };
        self.axes[at].values.iter().map(with).collect()
    }

    fn values_or_default(&self, parameter: Parameter) -> Vec<Value<'static>> {
        if self.has(parameter) {
            self.values(parameter).into()
        } else {
            Vec::from_iter(self.default(parameter, Task::Binary, 1))
        }
    }

    /// The least and the largest of a parameter's values, or of its default. `None` if any value is a word.
    fn extremes(&self, parameter: Parameter) -> Option<[f64; 2]> {
        let numbers: Option<Vec<_>> = self.values_or_default(parameter).iter().map(Value::number).collect();
        numbers?.into_iter().map(|x| [x, x]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    fn default(&self, parameter: Parameter, task: Task, features: usize) -> Option<Value<'static>> {
        match self.algorithm.default_of(parameter) {
            Fallback::Absent => None,
            Fallback::Number(number) => Some(Value::Number(number)),
            Fallback::Word(word) => Some(Value::Word(word)),
            Fallback::SmoothLoss => Some(Value::Word(match task {
                Task::Regression => "squared",
                Task::CostSensitive => "hinge",
                _ => "logistic",
            })),
            Fallback::OverFeatures => Some(Value::Number(1.0 / features.max(1) as f64)),
        }
    }

    /// Adds the parameters that were left at their defaults. `features` is the number of features that occur in the data.
    pub fn fill_in_defaults(&mut self, task: Task, features: usize) {
        for parameter in Parameter::ALL {
            let sets_it = |axis: &Axis| match axis.name {
                Name::Known(other) => other.role() == parameter.role(),
                Name::Own(ref name) => name == parameter.name(),
            };
            if self.uses(parameter, Some(task)) && !self.axes.iter().any(sets_it) {
                let axis =
                    |value| Axis { name: Name::Known(parameter), values: vec![value], is_given: false };
                self.axes.extend(self.default(parameter, task, features).map(axis));
            }
        }
    }

    fn rule(&self, Problem { task, candidates }: Problem) -> Result<Rule> {
        let plain = self.algorithm.entry().rule;
        let chosen =
            |parameter| self.values(parameter).first().copied().or_else(|| self.default(parameter, task, 1));
        let variant =
            plain.variants().find(|&(parameter, word, _)| chosen(parameter) == Some(Value::Word(word)));
        let Some((parameter, word, rule)) = variant else { return Ok(plain) };
        let (tasks, need) = rule.entry().tasks;
        if !tasks.contains(&task) {
            let form = if candidates { " with candidates" } else { "" };
            refuse!(
                "{parameter}={word} needs {need}, which a {task} task{form} does not have; leave `{parameter}` out"
            );
        }
        Ok(rule)
    }

    pub fn design(&self, problem: Problem, averages: bool) -> Result<Design> {
        let (algorithm, task, representation) = (self.algorithm, problem.task, self.representation());
        if !algorithm.fits(task) {
            let others = Algorithm::ALL.into_iter().filter(|other| other.fits(task)).map(Algorithm::name);
            let others = Vec::from_iter(others).join(", ");
            match algorithm.entry().tasks {
                [only] => refuse!("{algorithm} is for the {only} task, not {task}; use one of {others}"),
                _ => refuse!("{algorithm} cannot do {task}; use one of {others}, or pass another --task"),
            }
        }
        if representation.has_kernel() && problem.candidates {
            refuse!("kernels do not work with --candidates; use a learner without a kernel");
        }
        let shared = representation.entry().shared.filter(|_| self.has_word(Parameter::Join, "novel"));
        let rule = self.rule(problem)?;
        Ok(Design {
            problem,
            rule,
            has_log_loss: task == Task::Binary && rule.entry().slope == Slope::Logistic,
            forgets: self.extremes(Parameter::Forget).is_some_and(|[_, most]| most > 0.0),
            representation: shared.unwrap_or(representation),
            formula: self.formula.clone(),
            averages,
            is_weighted: self.has(Parameter::PositiveWeight),
            has_two_classes: problem.task == Task::Binary,
        })
    }
}
