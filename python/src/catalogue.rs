//! The library's lists of algorithms, parameters and kernels, for the Python package.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use streamsweep::{Task, catalogue};

type Lists = BTreeMap<&'static str, Vec<String>>;

fn with_tasks(entries: Vec<(&'static str, &[Task])>) -> Lists {
    entries.into_iter().map(|(name, tasks)| (name, tasks.iter().map(Task::to_string).collect())).collect()
}

/// The tasks that each algorithm supports.
#[pyfunction]
pub fn algorithms() -> Lists {
    with_tasks(catalogue::algorithms())
}

/// The tasks on which each parameter has an effect.
#[pyfunction]
pub fn parameters() -> Lists {
    with_tasks(catalogue::parameters())
}

/// For each kernel, the parameters that it lacks and other kernels have.
#[pyfunction]
pub fn kernels() -> BTreeMap<&'static str, Vec<&'static str>> {
    catalogue::kernels().into_iter().collect()
}
