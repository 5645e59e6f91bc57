//! The label of each learner in tables and figures.

use std::collections::{HashMap, HashSet};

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
        let mut names = HashSet::new();
        for given in self.learners.iter().filter_map(Learner::name) {
            let text = given.values.text().trim();
            if text.is_empty() || text.contains(char::is_control) {
                return Err(given.locate(input_error!("a name is one line of text; correct it")));
            } else if !names.insert(text) {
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
        let mut tried = HashSet::new();
        for parameter in TELLING.into_iter().chain(given).filter(|&name| tried.insert(name)) {
            let before = labels.clone();
            let mut texts = HashMap::<_, HashSet<_>>::new();
            for (label, learner) in before.iter().zip(learners) {
                texts.entry(label).or_default().insert(learner.text_of(parameter));
            }
            for (at, learner) in learners.iter().enumerate().filter(|(_, learner)| learner.name().is_none()) {
                if let Some(text) = learner.text_of(parameter).filter(|_| texts[&before[at]].len() > 1) {
                    labels[at] += &format!(" {parameter}={}", excerpt(text));
                }
            }
        }
        loop {
            let mut counts = HashMap::<_, usize>::new();
            labels.iter().for_each(|label| *counts.entry(label).or_default() += 1);
            let is_twin = |&at: &usize| learners[at].name().is_none() && counts[&labels[at]] > 1;
            match &Vec::from_iter((0..labels.len()).filter(is_twin))[..] {
                [] => return labels,
                twins => twins.iter().for_each(|&at| labels[at] += &format!(" #{}", at + 1)),
            }
        }
    }
}
