//! Finished models, and learners that go on.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use streamsweep::{Backend, Engine, RunOptions, frontend};

use crate::data::{Dataset, Experiment, GivenLabels};
use crate::{OrRaise, watched};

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

    /// Each example's prediction, and the bytes of all the f32 scores.
    fn predict(
        &self,
        py: Python,
        data: &Dataset,
        threads: Option<usize>,
    ) -> PyResult<(Vec<String>, Vec<u8>)> {
        let engine = cpu(threads)?;
        let predictions = py.detach(|| self.0.predict(&engine, &data.0)).or_raise()?;
        let scores = predictions
            .iter()
            .flat_map(|found| &found.scores)
            .flat_map(|score| score.to_ne_bytes())
            .collect();
        Ok((predictions.into_iter().map(|found| found.text).collect(), scores))
    }
}

#[pyclass(module = "streamsweep._native")]
pub struct Online(pub streamsweep::Online);

#[pymethods]
impl Online {
    /// From the bytes of a pickle.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        streamsweep::Online::from_bytes(bytes).map(Self).or_raise()
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().or_raise()?,))
    }

    #[staticmethod]
    fn start(py: Python, experiment: &Experiment, columns: usize, classes: GivenLabels) -> PyResult<Self> {
        frontend::online(&experiment.0, columns, classes.into_labels(py)?).map(Self).or_raise()
    }

    /// `whole` takes the experiment's epochs and shuffle; otherwise it is one pass in order.
    fn learn(
        &mut self,
        py: Python,
        data: &Dataset,
        whole: bool,
        threads: Option<usize>,
        listener: Py<PyAny>,
    ) -> PyResult<()> {
        let (engine, learner) = (cpu(threads)?, &mut self.0);
        watched(py, &engine, listener, |observer| frontend::learn(learner, &engine, &data.0, whole, observer))
    }

    /// The bytes of all the f32 scores.
    fn scores(&self, py: Python, data: &Dataset, threads: Option<usize>) -> PyResult<Vec<u8>> {
        let engine = cpu(threads)?;
        let scores = py.detach(|| frontend::scores(&self.0, &engine, &data.0)).or_raise()?;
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
