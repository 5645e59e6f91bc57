//! Finished models, and learners that can continue training.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use streamsweep::{Backend, Engine, RunOptions, Weights};

use crate::data::{Dataset, Experiment, GivenLabels};
use crate::{FEW_ROWS, OrRaise, for_each_watched, watched};

pub fn cpu(threads: Option<usize>) -> PyResult<Engine> {
    let mut options = RunOptions::default();
    (options.backend, options.threads) = (Backend::Cpu, threads);
    Engine::new(&options).or_raise()
}

#[pyclass(frozen, module = "streamsweep._native")]
pub struct Model(pub streamsweep::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        streamsweep::Model::from_json(json).map(Self).or_raise()
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.to_json(),)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn task(&self) -> String {
        self.0.task().to_string()
    }

    fn labels(&self) -> Vec<String> {
        self.0.labels()
    }

    fn probabilities(&self, scores: Vec<f32>) -> PyResult<Vec<f64>> {
        scores.into_iter().map(|score| self.0.probability(score).or_raise()).collect()
    }

    /// Each example's prediction.
    fn predict(&self, py: Python, data: &Dataset) -> PyResult<Vec<String>> {
        let (mut texts, all) = (Vec::new(), py.detach(|| self.0.predictions(&data.0)).or_raise()?);
        for_each_watched(py, all, |found| found.map(|(prediction, _)| texts.push(prediction.to_string())))?;
        Ok(texts)
    }

    /// The bytes of all the f32 scores.
    fn scores(&self, py: Python, data: &Dataset) -> PyResult<Vec<u8>> {
        let (mut bytes, all) = (Vec::new(), py.detach(|| self.0.predictions(&data.0)).or_raise()?);
        for_each_watched(py, all, |found| {
            found.map(|(_, own)| bytes.extend(own.into_iter().flat_map(f32::to_ne_bytes)))
        })?;
        Ok(bytes)
    }

    /// The columns that have weights, the bytes of their f64 coefficients, and the intercepts.
    fn weights(&self) -> Option<(Vec<u64>, Vec<u8>, Vec<f64>)> {
        let Weights { columns, coefficients, intercepts, .. } = self.0.weights()?;
        Some((columns, coefficients.iter().flat_map(|own| own.to_ne_bytes()).collect(), intercepts.to_vec()))
    }

    fn costs(&self) -> Option<Vec<Vec<f32>>> {
        Some(self.0.costs()?.rows().into_iter().map(|row| row.to_vec()).collect())
    }

    fn columns(&self) -> Vec<u64> {
        self.0.columns()
    }
}

#[pyclass(module = "streamsweep._native")]
pub struct Online(pub streamsweep::Online);

#[pymethods]
impl Online {
    /// Restores a learner from the bytes in a pickle.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        streamsweep::Online::from_bytes(bytes).map(Self).or_raise()
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().or_raise()?,))
    }

    #[staticmethod]
    fn start(py: Python, experiment: &Experiment, columns: usize, classes: GivenLabels) -> PyResult<Self> {
        streamsweep::Online::new(&experiment.0, columns, classes.into_labels(py)?).map(Self).or_raise()
    }

    /// With `whole`, uses the experiment's epochs and shuffle; otherwise makes one pass in order.
    fn learn(
        &mut self,
        py: Python,
        data: &Dataset,
        whole: bool,
        threads: Option<usize>,
        listener: Py<PyAny>,
    ) -> PyResult<()> {
        let (engine, learner) = (cpu(threads)?, &mut self.0);
        watched(py, &engine, listener, |observer| match whole {
            true => learner.learn_epochs(&engine, &data.0, observer),
            false => learner.learn(&engine, &data.0, observer),
        })
    }

    /// The bytes of all the f32 scores.
    fn scores(&self, py: Python, data: &Dataset) -> PyResult<Vec<u8>> {
        // A kernel model can be interrupted, but takes longer to build than a few rows take to score.
        if data.0.rows() > FEW_ROWS && self.0.counts()["support"] > 0 {
            return self.model().scores(py, data);
        }
        let scores = py.detach(|| self.0.scores(&data.0)).or_raise()?;
        Ok(scores.into_iter().flat_map(f32::to_ne_bytes).collect())
    }

    fn model(&self) -> Model {
        Model(self.0.model())
    }

    fn counts(&self) -> BTreeMap<&'static str, u32> {
        self.0.counts()
    }

    fn parameter(&self, name: &str) -> Option<f64> {
        self.0.parameter(name)
    }

    fn state_hash(&self) -> String {
        self.0.state_hash()
    }
}
