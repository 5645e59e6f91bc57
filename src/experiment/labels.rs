//! The label of each learner in tables and figures.

use super::{Experiment, Learner};
use crate::error::{Result, excerpt, input_error};

/// The most informative parameters, which are tried first to tell two learners apart.
const TELLING: [&str; 6] = ["kernel", "eta", "budget", "join", "surrogate", "covariance"];

impl Learner {
    pub(super) fn text_of(&self, parameter: &str) -> Option<&str> {
        self.assignments.iter().find(|given| given.name == parameter).map(|given| given.values.text())
    }
}

impl Experiment {
    pub(super) fn check_names(&self) -> Result<()> {
        let names = Vec::from_iter(self.learners.iter().filter_map(Learner::name));
        for (at, given) in names.iter().enumerate() {
            let text = given.values.text().trim();
            if text.is_empty() || text.contains(char::is_control) {
                return Err(given.locate(input_error!("a name is one line of text; correct it")));
            } else if names[..at].iter().any(|earlier| earlier.values.text().trim() == text) {
                return Err(
                    given.locate(input_error!("two learners are named `{}`; rename one", excerpt(text)))
                );
            }
        }
        Ok(())
    }

    /// Each learner's name, or else its algorithm and enough of its parameters to make the label unique.
    pub(crate) fn labels(&self) -> Vec<String> {
        let learners = &self.learners;
        let base = |learner: &Learner| {
            learner.name().map_or(&*learner.algorithm, |name| name.values.text().trim()).to_owned()
        };
        let mut labels = Vec::from_iter(learners.iter().map(base));
        let given = learners.iter().flat_map(|learner| &learner.assignments).map(|given| given.name.as_str());
        for parameter in TELLING.into_iter().chain(given) {
            let before = labels.clone();
            for (at, learner) in learners.iter().enumerate().filter(|(_, learner)| learner.name().is_none()) {
                let Some(text) = learner.text_of(parameter) else { continue };
                if before
                    .iter()
                    .zip(learners)
                    .any(|(label, other)| *label == before[at] && other.text_of(parameter) != Some(text))
                {
                    labels[at] += &format!(" {parameter}={}", excerpt(text));
                }
            }
        }
        let is_taken =
            |labels: &[String], at: usize| labels.iter().filter(|&label| *label == labels[at]).count() > 1;
        while let twins @ [_, ..] = &Vec::from_iter(
            (0..labels.len()).filter(|&at| learners[at].name().is_none() && is_taken(&labels, at)),
        )[..]
        {
            twins.iter().for_each(|&at| labels[at] += &format!(" #{}", at + 1));
        }
        labels
    }
}
