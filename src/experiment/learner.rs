//! A learner as the user wrote it, not yet checked.

use super::{Values, formula_names};
use crate::data::Task;
use crate::error::{Error, ErrorKind, Result, excerpt, input_error, refuse};
use crate::learner::{Algorithm, Axis, CheckedLearner, Formula, Name, Parameter};
use crate::words::replace_word;

const NAME: &str = "name";

/// An algorithm and the values of its parameters. Parameters multiply into a grid, the last varying fastest.
///
/// ```
/// let learner = streamsweep::Learner::new("general").with("gamma1", "lin:0.05:1.95:32").with("blend", [0.1, 1.0]);
/// assert!(streamsweep::Experiment::new([learner]).check().is_ok());
/// ```
#[derive(Debug, Clone)]
pub struct Learner {
    pub(super) algorithm: String,
    /// The learner's location in the experiment file, for error messages.
    pub(super) place: Option<String>,
    pub(super) assignments: Vec<Assignment>,
}

#[derive(Debug, Clone)]
pub(super) struct Assignment {
    pub name: String,
    pub values: Values,
    pub place: Option<String>,
}

impl Assignment {
    pub fn locate(&self, error: Error) -> Error {
        error.at(self.place.clone().unwrap_or_else(|| format!("parameter `{}`", excerpt(&self.name))))
    }
}

impl Learner {
    /// The named algorithm, with every parameter at its default.
    pub fn new(algorithm: impl Into<String>) -> Self {
        Self { algorithm: algorithm.into(), place: None, assignments: Vec::new() }
    }

    /// Sweeps a parameter over `values`. The special key `"name"` sets the learner's label in tables and figures.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, values: impl Into<Values>) -> Self {
        self.assignments.push(Assignment { name: name.into(), values: values.into(), place: None });
        self
    }

    /// Adds `join=novel` to a projection of `general` without a budget, whose large grids then share their dictionaries.
    pub(crate) fn with_default_join(&self) -> Self {
        let shares =
            self.is(Algorithm::General) && self.gives(Parameter::Eta) && !self.gives(Parameter::Budget);
        if shares && !self.gives(Parameter::Join) {
            self.clone().with(Parameter::Join.name(), "novel")
        } else {
            self.clone()
        }
    }

    /// Replaces the values of a parameter that the learner gives.
    pub(crate) fn replace(&mut self, name: &str, values: impl Into<Values>) {
        if let Some(given) = self.assignments.iter_mut().find(|given| given.name == name) {
            given.values = values.into();
        }
    }

    pub(crate) fn unnamed(&self) -> Self {
        let mut learner = self.clone();
        learner.assignments.retain(|given| given.name != NAME);
        learner
    }

    /// Whether its parameters are valid on a task.
    pub(crate) fn fits(&self, task: Task) -> bool {
        self.check_without_data(Some(task)).is_ok()
    }

    /// Adds the catalogue's first grid for the main parameter, if the learner takes one and gives none.
    pub(super) fn with_start(&self, task: Task) -> Self {
        let start = Algorithm::find(&self.algorithm).ok().and_then(Algorithm::start);
        let started = start.map(|(parameter, values)| self.clone().with(parameter.name(), values));
        started.filter(|own| own.fits(task)).unwrap_or_else(|| self.clone())
    }

    pub(crate) fn is(&self, algorithm: Algorithm) -> bool {
        Algorithm::find(&self.algorithm).is_ok_and(|own| own == algorithm)
    }

    pub(crate) fn gives(&self, parameter: Parameter) -> bool {
        self.text_of(parameter.name()).is_some()
    }

    /// This learner at one value of a parameter that it gives, without the parameters that then have no effect.
    pub(crate) fn with_only(&self, name: &str, value: String, task: Task) -> Self {
        let mut learner = self.clone();
        learner.replace(name, value);
        learner.without_idle(0, Some(task))
    }

    /// Removes the parameters that have no effect, other than the first `kept`. Removing one can leave another idle.
    pub(super) fn without_idle(mut self, kept: usize, task: Option<Task>) -> Self {
        while let Err(error) = self.check_without_data(task)
            && error.kind == ErrorKind::NoEffect
            && let Some(idle) =
                self.assignments[kept..].iter().position(|given| error.option() == Some(&given.name))
        {
            self.assignments.remove(kept + idle);
        }
        self
    }

    fn check_without_data(&self, task: Option<Task>) -> Result<Vec<CheckedLearner>> {
        self.with_gamma(None)?.iter().map(|learner| learner.check(task, &[])).collect()
    }

    pub(crate) fn has_kernel(&self) -> bool {
        self.check_without_data(None).iter().flatten().any(|checked| checked.representation().has_kernel())
    }

    /// The names of the parameters that were set with [`Self::with`] or in an experiment file.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.assignments.iter().map(|given| given.name.as_str()).filter(|&name| name != NAME)
    }

    /// Parses a built-in learner, written as on the command line: `ALGORITHM NAME=VALUES ...`.
    pub(crate) fn from_words(text: &str) -> Self {
        let (algorithm, parameters) = text.split_once(' ').unwrap_or((text, ""));
        let parameters = parameters.split(' ').filter_map(|word| word.split_once('='));
        parameters.fold(Self::new(algorithm), |learner, (name, values)| learner.with(name, values))
    }

    pub(super) fn locate(&self, error: Error) -> Error {
        match &self.place {
            Some(place) => error.at(place),
            None => error,
        }
    }

    /// In f64, because a mistyped grid can have more settings than an integer holds.
    pub(super) fn count_settings(&self) -> Result<f64> {
        self.lists().map(|given| given.values.count().map_err(|error| given.locate(error))).product()
    }

    /// The learner's label in tables and figures, if the user gave one.
    pub(super) fn name(&self) -> Option<&Assignment> {
        self.assignments.iter().find(|given| given.name == NAME)
    }

    /// Every assignment except the formula and the name.
    fn lists(&self) -> impl Iterator<Item = &Assignment> {
        self.assignments.iter().filter(|given| ![Parameter::Step.name(), NAME].contains(&&*given.name))
    }

    /// Renames each formula parameter for which `rename` returns a new name. Returns the old names.
    pub(crate) fn rename_in_formula(&mut self, rename: impl Fn(&str) -> Option<String>) -> Vec<String> {
        let mut old_names = Vec::new();
        let Some(step) = self.assignments.iter().position(|given| given.name == Parameter::Step.name())
        else {
            return old_names;
        };
        for at in (0..self.assignments.len()).filter(|&at| at != step) {
            let (old, formula) = (&self.assignments[at].name, self.assignments[step].values.text());
            let Some(new) = rename(old) else { continue };
            let renamed = replace_word(formula, old, &new);
            if renamed != formula {
                self.assignments[step].values = renamed.into();
                old_names.push(std::mem::replace(&mut self.assignments[at].name, new));
            }
        }
        old_names
    }

    /// Checks the learner, as far as possible if `task` is unknown. `options` lists names easily mistaken for parameters.
    pub(super) fn check(&self, task: Option<Task>, options: &[&str]) -> Result<CheckedLearner> {
        let algorithm = Algorithm::find(&self.algorithm).map_err(|error| self.locate(error))?;
        let mut checked = CheckedLearner { algorithm, formula: None, axes: Vec::new() };
        for (at, given) in self.assignments.iter().enumerate() {
            if self.assignments[..at].iter().any(|earlier| earlier.name == given.name) {
                return Err(
                    given.locate(input_error!("it is given twice; join the values in one comma list"))
                );
            }
        }
        let step = self.assignments.iter().find(|given| given.name == Parameter::Step.name());
        if let Some(given) = step {
            let parse = |()| Formula::parse(given.values.text(), formula_names::check);
            let formula = checked.check_takes(Parameter::Step, None).and_then(parse);
            checked.formula = Some(formula.map_err(|error| given.locate(error))?.into());
        }
        for given in self.lists() {
            let needs_count =
                given.name == Parameter::Budget.name() && checked.representation().is_budget_learner();
            let axis =
                |name| Ok(Axis { values: given.values.expand(&name, !needs_count)?, name, is_given: true });
            let axis = name_of(&given.name, checked.formula.as_deref(), options).and_then(axis);
            checked.axes.push(axis.map_err(|error| given.locate(error))?);
        }
        for (given, axis) in self.lists().zip(&checked.axes) {
            if let Name::Known(parameter) = axis.name {
                checked.check_takes(parameter, task).map_err(|error| given.locate(error))?;
            }
        }
        if let Some(given) = step {
            check_names_have_values(&checked, task).map_err(|error| given.locate(error))?;
        }
        checked.check().map_err(|error| self.locate(error))?;
        Ok(checked)
    }
}

fn name_of(name: &str, formula: Option<&Formula>, options: &[&str]) -> Result<Name> {
    match (formula, Parameter::find(name)) {
        (Some(formula), _) if formula.names.iter().any(|own| own == name) => Ok(formula_names::meaning(name)),
        (_, Ok(parameter)) => Ok(Name::Known(parameter)),
        (Some(_), _) if Formula::variables().contains(&name) => {
            refuse!("`{name}` is a variable of formulas; choose another name")
        }
        _ if options.contains(&name) => refuse!(
            "`{name}` is an option, not a parameter; write --{}, or put it above the first [[learner]]",
            name.replace('_', "-")
        ),
        (Some(formula), _) => {
            let names = if formula.names.is_empty() { "none".into() } else { formula.names.join(", ") };
            refuse!("the formula does not mention it; correct the name. The formula's parameters: {names}")
        }
        (None, Err(unknown)) => Err(unknown.about(ErrorKind::UnknownName, name)),
    }
}

fn check_names_have_values(checked: &CheckedLearner, task: Option<Task>) -> Result<()> {
    for name in checked.formula.iter().flat_map(|formula| &formula.names) {
        match formula_names::meaning(name) {
            Name::Known(parameter) => checked.check_takes(parameter, task)?,
            own if checked.axes.iter().any(|axis| axis.name == own) => {}
            _ => {
                let (name, variables) = (excerpt(name), Formula::variables().join(", "));
                refuse!("the formula's `{name}` has no value; add {name}=VALUES, or use one of {variables}");
            }
        }
    }
    Ok(())
}
