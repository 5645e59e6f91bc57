//! A learner as the user wrote it, not yet checked.

use super::Values;
use crate::data::Task;
use crate::error::{Failure, Result, excerpt, input_error, refuse};
use crate::learner::{Formula, Outline, Parameter};

/// An algorithm and the values of its parameters. Parameters multiply into a grid, the last varying fastest.
///
/// ```
/// let learner = streamsweep::Learner::new("general").with("gamma1", "lin:0.05:1.95:32").with("blend", [0.1, 1.0]);
/// assert!(streamsweep::Experiment::new([learner]).check().is_ok());
/// ```
#[derive(Debug, Clone)]
pub struct Learner {
    pub(super) algorithm: String,
    /// Where it stands in an experiment file.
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
    pub fn locate(&self, error: Failure) -> Failure {
        error.at(self.place.clone().unwrap_or_else(|| format!("parameter `{}`", excerpt(&self.name))))
    }
}

impl Learner {
    /// The named algorithm, with every parameter at its default.
    pub fn new(algorithm: impl Into<String>) -> Self {
        Self { algorithm: algorithm.into(), place: None, assignments: Vec::new() }
    }

    /// Sweeps a parameter over `values`.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, values: impl Into<Values>) -> Self {
        self.assignments.push(Assignment { name: name.into(), values: values.into(), place: None });
        self
    }

    /// One of the program's own, as on the command line.
    pub(crate) fn from_words(text: &str) -> Self {
        let (algorithm, parameters) = text.split_once(' ').unwrap_or((text, ""));
        let parameters = parameters.split(' ').filter_map(|word| word.split_once('='));
        parameters.fold(Self::new(algorithm), |learner, (name, values)| learner.with(name, values))
    }

    pub(super) fn locate(&self, error: Failure) -> Failure {
        match &self.place {
            Some(place) => error.at(place),
            None => error,
        }
    }

    /// In f64, because a mistyped grid can have more settings than an integer holds.
    pub(super) fn count_settings(&self) -> Result<f64> {
        self.lists().map(|given| given.values.count().map_err(|error| given.locate(error))).product()
    }

    /// Every assignment but a formula.
    fn lists(&self) -> impl Iterator<Item = &Assignment> {
        self.assignments.iter().filter(|given| given.name != "step")
    }

    /// Checks it for a task, or as far as can be done without one.
    pub(super) fn parse(&self, task: Option<Task>) -> Result<Outline> {
        let algorithm =
            self.algorithm.parse().map_err(|error: crate::error::Error| self.locate(error.into()))?;
        let mut outline = Outline { algorithm, formula: None, axes: Vec::new() };
        for (at, given) in self.assignments.iter().enumerate() {
            if self.assignments[..at].iter().any(|earlier| earlier.name == given.name) {
                return Err(
                    given.locate(input_error!("it is given twice; join the values in one comma list"))
                );
            }
        }
        let step = self.assignments.iter().find(|given| given.name == "step");
        if let Some(given) = step {
            let formula =
                outline.check_takes("step", None).and_then(|()| Formula::parse(given.values.text()));
            outline.formula = Some(formula.map_err(|error| given.locate(error))?.into());
        }
        for given in self.lists() {
            let values =
                parameter(&outline, &given.name).and_then(|parameter| given.values.expand(parameter));
            outline.axes.push((given.name.clone(), values.map_err(|error| given.locate(error))?));
        }
        for given in self.lists() {
            outline.check_takes(&given.name, task).map_err(|error| given.locate(error))?;
        }
        if let Some(given) = step {
            check_names_have_values(&outline, task).map_err(|error| given.locate(error))?;
        }
        outline.check().map_err(|error| self.locate(error))?;
        Ok(outline)
    }
}

fn parameter(outline: &Outline, name: &str) -> Result<&'static Parameter> {
    match &outline.formula {
        _ if outline.mentions(name) => Ok(Parameter::in_formula(name)),
        Some(formula) if Parameter::check_formula_name(name).is_ok() => Parameter::find(name).map_err(|_| {
            let names = if formula.names.is_empty() { "none".into() } else { formula.names.join(", ") };
            input_error!(
                "the formula does not mention it; correct the name. The formula's parameters: {names}"
            )
        }),
        _ => Parameter::find(name),
    }
}

fn check_names_have_values(outline: &Outline, task: Option<Task>) -> Result<()> {
    for name in outline.formula.iter().flat_map(|formula| &formula.names) {
        outline.check_takes(name, task)?;
        if outline.values(name).is_empty() && Parameter::in_formula(name).name != name {
            let (name, variables) = (excerpt(name), Formula::variables().join(", "));
            refuse!("the formula's `{name}` has no value; add {name}=VALUES, or use one of {variables}");
        }
    }
    Ok(())
}
