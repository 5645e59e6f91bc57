//! Data sets and experiments, from Python's arrays and keywords.

use std::path::PathBuf;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use streamsweep::{Labels, Learner, frontend};

use crate::OrRaise;

#[derive(FromPyObject)]
pub enum GivenLabels {
    Numbers(PyBuffer<f64>),
    Names(Vec<String>),
    Sets(Vec<Vec<String>>),
}

impl GivenLabels {
    pub fn into_labels(self, py: Python) -> PyResult<Labels> {
        Ok(match self {
            Self::Numbers(numbers) => Labels::numbers(numbers.to_vec(py)?),
            Self::Names(names) => Labels::names(names),
            Self::Sets(sets) => Labels::sets(sets),
        })
    }
}

#[pyclass(frozen, module = "streamsweep._native")]
pub struct Dataset(pub streamsweep::Dataset);

#[pymethods]
impl Dataset {
    /// From the three arrays of a CSR matrix.
    #[new]
    fn new(
        py: Python,
        csr: (PyBuffer<i64>, PyBuffer<i64>, PyBuffer<f64>),
        labels: Option<GivenLabels>,
        groups: Option<Vec<i64>>,
        weights: Option<PyBuffer<f64>>,
    ) -> PyResult<Self> {
        let (starts, indices, values) = (csr.0.to_vec(py)?, csr.1.to_vec(py)?, csr.2.to_vec(py)?);
        let is_within = |&start: &i64| (0..=indices.len().min(values.len()) as i64).contains(&start);
        if starts.is_empty()
            || !starts.is_sorted()
            || !starts.iter().all(is_within)
            || indices.iter().any(|&at| at < 0)
        {
            return Err(PyValueError::new_err(
                "the sparse matrix's index arrays are not valid; build it again",
            ));
        }
        let labels = labels.map_or(Ok(Labels::none(starts.len() - 1)), |labels| labels.into_labels(py))?;
        let row =
            |ends: &[i64]| (ends[0] as usize..ends[1] as usize).map(|at| (indices[at] as usize, values[at]));
        let mut data =
            py.detach(|| streamsweep::Dataset::from_sparse(starts.windows(2).map(row), labels)).or_raise()?;
        if let Some(weights) = weights {
            data = data.with_weights(weights.to_vec(py)?).or_raise()?;
        }
        Ok(Self(if let Some(groups) = groups { data.with_groups(&groups).or_raise()? } else { data }))
    }
}

#[pyclass(module = "streamsweep._native")]
pub struct Experiment(pub streamsweep::Experiment);

#[pymethods]
impl Experiment {
    #[new]
    fn new(path: Option<PathBuf>) -> PyResult<Self> {
        path.map_or(Ok(Default::default()), streamsweep::Experiment::read).map(Self).or_raise()
    }

    #[staticmethod]
    fn options() -> Vec<&'static str> {
        streamsweep::Experiment::options().into()
    }

    /// `value` is as in an experiment file.
    fn set(&mut self, name: &str, value: &str) -> PyResult<()> {
        frontend::set(&mut self.0, name, value).or_raise()
    }

    fn add_learner(&mut self, algorithm: String, parameters: Vec<(String, String)>) {
        let with = |learner: Learner, (name, values): (String, String)| learner.with(name, values);
        self.0.learners.push(parameters.into_iter().fold(Learner::new(algorithm), with));
    }
}
