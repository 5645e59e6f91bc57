//! `gamma=auto`: a kernel's scale from the distances in the data.

use super::learner::Assignment;
use super::{Experiment, Learner, Values};
use crate::data::Examples;
use crate::error::{Result, excerpt, input_error, refuse};
use crate::learner::{KernelKind, Parameter};
use crate::words::{number_text, parse_number, to_digits};

const AUTO: &str = "auto";

fn mentions_auto(given: &Assignment, parameter: Parameter) -> bool {
    given.name == parameter.name() && given.values.text().contains(AUTO)
}

/// Replaces each `auto` and `auto*FACTOR` with a number. Until the data is read each becomes 1, so the rest can be checked.
fn substituted(values: &Values, auto: Option<f64>) -> Result<Values> {
    let number = |part: &str| {
        let factor = match part.trim().strip_prefix(AUTO).map(str::trim) {
            None if !part.contains(AUTO) => return Ok(part.to_owned()),
            Some("") => Some(1.0),
            rest => rest.and_then(|rest| parse_number(rest.strip_prefix('*')?.trim())),
        };
        match factor.filter(|&factor| factor.is_finite() && factor > 0.0) {
            Some(factor) => Ok(number_text(auto.map_or(1.0, |auto| to_digits(auto * factor, 12)))),
            None => {
                refuse!("`{}` is not auto times a number above 0; write auto, or auto*0.1", excerpt(part))
            }
        }
    };
    let item = |item: &str| Ok(item.split(':').map(number).collect::<Result<Vec<_>>>()?.join(":"));
    Ok(values.text().split(',').map(item).collect::<Result<Vec<_>>>()?.join(",").into())
}

impl Learner {
    /// With `gamma=auto`, splits the learner into one per kernel, since each kernel measures distance differently.
    pub(super) fn with_gamma(&self, data: Option<&Examples>) -> Result<Vec<Self>> {
        if let Some(given) = self.assignments.iter().find(|given| mentions_auto(given, Parameter::Sigma2)) {
            return Err(given.locate(input_error!("sigma2 cannot be `auto`; give gamma=auto instead")));
        }
        let Some(gamma) = self.assignments.iter().position(|given| mentions_auto(given, Parameter::Gamma))
        else {
            return Ok(vec![self.clone()]);
        };
        let kernel = self.assignments.iter().position(|given| given.name == Parameter::Kernel.name());
        let with = |name: &str| {
            let kind = KernelKind::parse(name.trim())
                .map_err(|error| self.assignments[kernel.unwrap_or(gamma)].locate(error))?;
            let (mut learner, given) = (self.clone(), &self.assignments[gamma]);
            let values = auto_gamma(kind, data).and_then(|auto| substituted(&given.values, auto));
            learner.assignments[gamma].values = values.map_err(|error| given.locate(error))?;
            kernel.inspect(|&at| learner.assignments[at].values = name.into());
            Ok(learner)
        };
        kernel
            .map_or(KernelKind::Gaussian.name(), |at| self.assignments[at].values.text())
            .split(',')
            .map(with)
            .collect()
    }
}

fn auto_gamma(kind: KernelKind, data: Option<&Examples>) -> Result<Option<f64>> {
    let Some(term) = kind.entry().distance else {
        refuse!("gamma=auto is one over a distance, and the {kind} kernel measures none; give a number");
    };
    let Some(data) = data else { return Ok(None) };
    match data.median_distance(term) {
        Some(median) => Ok(Some(1.0 / median)),
        None => refuse!("gamma=auto needs rows that differ, but all are equal; give a number"),
    }
}

impl Experiment {
    pub(crate) fn has_auto_gamma(&self) -> bool {
        self.learners
            .iter()
            .flat_map(|learner| &learner.assignments)
            .any(|given| mentions_auto(given, Parameter::Gamma))
    }

    /// The learners, with numbers in place of `auto`.
    pub(crate) fn learners_on(&self, data: Option<&Examples>) -> Result<Vec<Learner>> {
        Ok(self.learners.iter().map(|learner| learner.with_gamma(data)).collect::<Result<Vec<_>>>()?.concat())
    }
}
