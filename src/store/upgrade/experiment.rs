//! Experiment and study files, and the copies of their text in manifests and pickled learners.
//!
//! In version 1, a formula's parameter could have a name that is now reserved. `test_error` also meant mean absolute error or
//! total cost, depending on the task, and `test_f1` also meant the macro average.

use std::path::Path;

use super::meaning::with_old_defaults;
use crate::data::{Task, read_text};
use crate::error::Result;
use crate::experiment::formula_names::other_meaning;
use crate::experiment::{Experiment, Study};

/// The prefix for an old parameter whose name is now reserved.
const PREFIX: &str = "v1_";

pub(super) fn new_name(name: &str) -> String {
    format!("{PREFIX}{name}")
}

pub(in crate::store) fn original_name(name: &str) -> Option<&str> {
    name.strip_prefix(PREFIX).filter(|original| other_meaning(original).is_some())
}

/// The current name of a version 1 metric or its column.
pub(super) fn metric_name(name: &str, task: Task) -> String {
    match task {
        Task::Regression => name.replace("test_error", "test_mae"),
        Task::CostSensitive => name.replace("test_error", "test_cost"),
        Task::Multiclass => name.replace("test_f1", "test_macro_f1"),
        _ => name.into(),
    }
}

/// Upgrades a version 1 experiment, and returns the old names of the parameters that were renamed.
pub(super) fn upgrade(experiment: &mut Experiment) -> Vec<String> {
    if experiment.version != Some(1) {
        return Vec::new();
    }
    experiment.upgrade = Some(|experiment, task| {
        let in_full = |name: String| {
            if name.trim_end_matches("_mean") == "error" { format!("test_{name}") } else { name }
        };
        experiment.rank_by = experiment.rank_by.take().map(|name| metric_name(&in_full(name), task));
    });
    let rename = |name: &str| other_meaning(name).map(|_| new_name(name));
    experiment.learners.iter_mut().flat_map(|learner| learner.rename_in_formula(rename)).collect()
}

fn upgraded(mut experiment: Experiment) -> Experiment {
    upgrade(&mut experiment);
    experiment
}

impl Experiment {
    /// Reads an experiment file of this release or an earlier one. Paths in it are relative to the file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse_as_written(&read_text(path.as_ref(), Default::default())?, path.as_ref()).map(upgraded)
    }

    /// Like [`Experiment::read`], but from the file's text. Paths in it are relative to the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_as_written(text, Path::new("the experiment")).map(upgraded)
    }

    /// Parses the copy of an experiment that was stored with its work, which keeps the meaning that it was run with.
    pub(in crate::store) fn parse_stored(text: &str) -> Result<Self> {
        Self::parse(text).map(|own| if own.version == Some(1) { with_old_defaults(own) } else { own })
    }
}

impl Study {
    /// Reads a study file of this release or an earlier one. `change` overrides the file's top-level options.
    pub fn read(
        path: impl AsRef<Path>,
        change: impl FnOnce(Experiment) -> Result<Experiment>,
    ) -> Result<Self> {
        Self::read_as_written(path.as_ref(), |common| change(upgraded(common)))
    }
}
