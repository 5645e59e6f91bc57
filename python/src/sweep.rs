//! Runs sweeps, and opens finished ones.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use streamsweep::frontend::{self, Failure};
use streamsweep::{Engine, Folder, Report, Stored};

use crate::data::{Dataset, Experiment};
use crate::learner::{Online, cpu};
use crate::{OrRaise, export, watched};

#[pyclass(frozen, module = "streamsweep._native")]
pub struct Sweep {
    sweep: streamsweep::Sweep,
    options: streamsweep::RunOptions,
}

#[pymethods]
impl Sweep {
    /// Without `data`, it reads the experiment's file. It uses `data` up.
    #[new]
    fn new(
        py: Python,
        experiment: &Experiment,
        data: Option<PyRefMut<Dataset>>,
        test: Option<&Dataset>,
    ) -> PyResult<Self> {
        let (experiment, data) = (&experiment.0, data.map(|mut data| std::mem::take(&mut data.0)));
        let prepare = || frontend::sweep(experiment, data, test.map(|test| &test.0));
        Ok(Self { sweep: py.detach(prepare).or_raise()?, options: experiment.run.clone() })
    }

    fn streams(&self) -> usize {
        self.sweep.streams()
    }

    fn notes(&self) -> Vec<String> {
        self.sweep.notes().into()
    }

    fn warnings(&self) -> Vec<String> {
        self.sweep.warnings().into()
    }

    fn pack(&self, py: Python) -> PyResult<Vec<u8>> {
        py.detach(|| self.sweep.pack()).or_raise()
    }

    /// Runs it, or joins the `parts` of its shards.
    fn run<'py>(
        &self,
        py: Python<'py>,
        listener: Py<PyAny>,
        parts: Option<Vec<Vec<u8>>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let engine = py.detach(|| Engine::new(&self.options)).or_raise()?;
        let results = watched(py, &engine, listener, |observer| match (&parts, &self.options.out) {
            (None, None) => self.sweep.run_with(&engine, observer),
            (None, Some(_)) => Folder::claim(&self.sweep)?.run(&engine, observer),
            (Some(parts), None) => self.sweep.merge(&engine, parts, observer),
            (Some(parts), Some(_)) => {
                let folder = Folder::claim(&self.sweep)?;
                self.sweep
                    .merge(&engine, parts, observer)
                    .and_then(|results| folder.write(&results).map(|()| results))
            }
        })?;
        let (report, models) = (Report::of(&results), results.saved_models().collect());
        let exported = export::run(py, &report, &results.streams(), results.model(), models)?;
        if !exported.contains("bounds")? {
            exported.set_item("bounds", export::table(py, &results.bounds())?)?;
        }
        exported.set_item("about_bounds", frontend::about_bounds(&results))?;
        Ok(exported)
    }

    /// That of a finished folder, whose data must still be where it was.
    #[staticmethod]
    fn stored(py: Python, folder: PathBuf) -> PyResult<Self> {
        let prepare = || {
            let stored = Stored::open(folder)?;
            let sweep = frontend::sweep(&stored.experiment()?, None, None)?;
            Ok::<_, Failure>(stored.check_matches(&sweep).map(|()| sweep)?)
        };
        Ok(Self { sweep: py.detach(prepare).or_raise()?, options: Default::default() })
    }

    /// The learner that goes on from a setting's last round.
    fn go_on(&self, py: Python, setting: usize, columns: Option<usize>) -> PyResult<Online> {
        let engine = cpu(self.options.threads)?;
        py.detach(|| frontend::go_on(&self.sweep, setting, &engine, columns)).map(Online).or_raise()
    }
}

/// Runs one shard of a packed sweep, with the run options of `experiment`.
#[pyfunction]
pub fn run_shard(py: Python, packed: &[u8], shard: &str, experiment: &Experiment) -> PyResult<Vec<u8>> {
    let (shard, options) = (shard.parse().or_raise()?, &experiment.0.run);
    py.detach(|| {
        streamsweep::Sweep::unpack(packed, shard)?.run(&Engine::new(options)?).map(|results| results.part())
    })
    .or_raise()
}

/// The results in a finished folder, as [`Sweep::run`] gives them.
#[pyfunction]
pub fn load(py: Python<'_>, folder: PathBuf) -> PyResult<Bound<'_, PyDict>> {
    let stored = Stored::open(folder).or_raise()?;
    let (report, streams) =
        py.detach(|| Ok::<_, Failure>((stored.report()?, frontend::stored_streams(&stored)?))).or_raise()?;
    let (model, mut models) = (|setting| frontend::stored_model(&stored, setting).or_raise(), Vec::new());
    for setting in frontend::saved_settings(&stored) {
        models.extend(model(Some(setting))?.map(|model| (setting, model)));
    }
    export::run(py, &report, &streams, model(None)?, models)
}
