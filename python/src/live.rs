//! A live sweep, which learns from frames, sparse rows or named features as they come.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use streamsweep::{DataOptions, Engine, Labels, LiveOptions, LiveSweep, Report, RunOptions};

use crate::data::{Dataset, Experiment, Frame};
use crate::{OrRaise, export, respelt, watched};

/// One row of named features, and its label as text.
type Named = (Vec<(String, f64)>, Option<String>);

#[derive(FromPyObject)]
enum Rows<'py> {
    Named(Named),
    /// A frame, with its labels and weights beside it.
    Table(PyRef<'py, Frame>, PyRef<'py, Dataset>),
    Sparse(PyRef<'py, Dataset>),
}

impl Rows<'_> {
    /// Reads the first rows with `options`, or later rows as `live` read those.
    fn read(self, options: &DataOptions, live: Option<&LiveSweep>) -> PyResult<streamsweep::Dataset> {
        match (self, live) {
            (Self::Named((features, label)), _) => streamsweep::Dataset::from_named(
                [features],
                label.map_or(Labels::none(1), |label| Labels::parsed([label])),
                options,
            ),
            (Self::Table(frame, beside), Some(live)) => live.read_frame(&frame.0, &beside.0),
            (Self::Table(frame, beside), None) => frame.0.dataset(&beside.0, None, options),
            (Self::Sparse(data), _) => Ok(data.0.clone()),
        }
        .or_raise()
    }
}

#[pyclass(module = "streamsweep._native")]
pub struct Live {
    live: LiveSweep,
    engine: Engine,
}

impl Live {
    fn on(run: &RunOptions, make: impl FnOnce(&Engine) -> streamsweep::Result<LiveSweep>) -> PyResult<Self> {
        let engine = Engine::new(run).or_raise()?;
        Ok(Self { live: make(&engine).or_raise()?, engine })
    }
}

#[pymethods]
impl Live {
    #[new]
    fn new(
        experiment: &Experiment,
        half_life: Option<f64>,
        classes: Vec<String>,
        label: Option<String>,
        first: Rows,
    ) -> PyResult<Self> {
        let (mut options, reading) =
            (LiveOptions::default(), LiveSweep::reading_options(&experiment.0).or_raise()?);
        (options.half_life, options.classes) = (half_life, classes);
        let first = match first {
            Rows::Table(frame, beside) => frame.0.dataset(&beside.0, label, &reading).or_raise()?,
            other => other.read(&reading, None)?,
        };
        Self::on(&experiment.0.run, |engine| LiveSweep::new(&experiment.0, &options, &first, engine))
    }

    /// `experiment` has only the options that say where to run.
    #[staticmethod]
    fn from_bytes(bytes: &[u8], experiment: &Experiment) -> PyResult<Self> {
        Self::on(&experiment.0.run, |_| LiveSweep::from_bytes(bytes))
    }

    #[staticmethod]
    fn load(folder: PathBuf, experiment: &Experiment) -> PyResult<Self> {
        Self::on(&experiment.0.run, |_| LiveSweep::load(folder))
    }

    fn dump(&mut self, py: Python) -> PyResult<Vec<u8>> {
        py.detach(|| self.live.to_bytes(&self.engine)).or_raise()
    }

    fn save(&mut self, py: Python, folder: PathBuf) -> PyResult<()> {
        py.detach(|| self.live.save(folder, &self.engine)).or_raise()
    }

    fn learn(&mut self, py: Python, rows: Rows) -> PyResult<()> {
        let data = rows.read(self.live.data_options(), Some(&self.live))?;
        watched(py, &self.engine, None, |observer| self.live.learn(&self.engine, &data, observer))
    }

    /// Each row's prediction as text, and any probability of the positive class.
    fn predict(&mut self, py: Python, rows: Rows) -> PyResult<Vec<(String, Option<f64>)>> {
        let data = rows.read(self.live.data_options(), Some(&self.live))?;
        let forecasts = py.detach(|| self.live.predict(&self.engine, &data)).or_raise()?;
        Ok(forecasts.into_iter().map(|(prediction, chance)| (prediction.to_string(), chance)).collect())
    }

    fn warnings(&self) -> Vec<String> {
        respelt(self.live.warnings())
    }

    /// The task, and the labels with the positive one last.
    fn problem(&self) -> (String, Vec<String>) {
        (self.live.task().to_string(), self.live.labels())
    }

    /// The tables so far, the leading setting and the experiment file.
    fn results<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (results, exported) =
            (py.detach(|| self.live.results(&self.engine)).or_raise()?, PyDict::new(py));
        let report = Report::of(&results);
        report
            .tables()
            .into_iter()
            .try_for_each(|(name, table)| exported.set_item(name, export::table(py, table)?))?;
        exported.set_item("setting", self.live.leading_setting(&self.engine).or_raise()?)?;
        exported.set_item("experiment", report.experiment_file())?;
        Ok(exported)
    }
}
