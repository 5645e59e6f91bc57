//! Runs sweeps, and opens finished ones.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use streamsweep::{Engine, Error, Folder, Report, Stored};

use crate::call_remote;
use crate::data::{Dataset, Experiment};
use crate::learner::{Online, cpu};
use crate::{OrRaise, export, respelt, watched};

#[pyclass(frozen, module = "streamsweep._native")]
pub struct Sweep(streamsweep::Sweep);

#[pymethods]
impl Sweep {
    /// Consumes `data`, or reads the experiment's file if there is none.
    #[new]
    fn new(
        py: Python,
        experiment: &Experiment,
        data: Option<PyRefMut<Dataset>>,
        test: Option<&Dataset>,
    ) -> PyResult<Self> {
        let (experiment, data) = (&experiment.0, data.map(|mut data| std::mem::take(&mut data.0)));
        let prepare = || match data {
            Some(data) => streamsweep::Sweep::new(experiment, data),
            None => streamsweep::Sweep::read_to_resume(experiment),
        };
        let sweep = py.detach(prepare).or_raise()?;
        let Some(Dataset(test)) = test else { return Ok(Self(sweep)) };
        let in_test = |error: Error| Error::new(error.kind(), format!("`test`: {}", error.message()));
        py.detach(|| sweep.with_test(test)).map(Self).map_err(in_test).or_raise()
    }

    fn streams(&self) -> usize {
        self.0.streams()
    }

    fn notes(&self) -> Vec<String> {
        respelt(self.0.notes())
    }

    fn warnings(&self) -> Vec<String> {
        respelt(self.0.warnings())
    }

    /// Runs the sweep, here or through `remote`. Also returns the sweep that was run, which a refining search changes.
    fn run<'py>(
        &self,
        py: Python<'py>,
        listener: Py<PyAny>,
        remote: Option<Py<PyAny>>,
    ) -> PyResult<(Bound<'py, PyDict>, Self)> {
        let engine = py.detach(|| Engine::new(&self.0.experiment().run)).or_raise()?;
        let mut raised = None;
        let results = watched(py, &engine, listener, |observer| {
            let folder =
                self.0.experiment().output.out.as_ref().map(|_| Folder::claim(&self.0)).transpose()?;
            match (remote.as_ref(), folder) {
                (None, None) => self.0.run_with(&engine, observer),
                (None, Some(mut folder)) => folder.run(&engine, observer),
                (remote, folder) => {
                    let results = self.0.run_remotely(
                        &engine,
                        &mut |sweep| call_remote(remote, sweep, &mut raised),
                        observer,
                    )?;
                    folder.iter().try_for_each(|folder| folder.write(&results)).map(|()| results)
                }
            }
        });
        let results = raised.map_or(results, Err)?;
        let (report, models) = (Report::of(&results), results.saved_models().collect());
        let exported = export::run(py, &report, &results.streams(), results.best_model(), models)?;
        if !exported.contains("bounds")? {
            exported.set_item("bounds", export::table(py, &results.bounds())?)?;
        }
        exported.set_item("about_bounds", results.about_bounds())?;
        Ok((exported, Self(results.sweep().clone())))
    }

    /// The sweep of a finished results folder. The data file must still be where it was.
    #[staticmethod]
    fn stored(py: Python, folder: PathBuf) -> PyResult<Self> {
        let prepare = || {
            let stored = Stored::open(folder)?;
            let sweep = streamsweep::Sweep::read(&stored.experiment()?)?;
            stored.check_matches(&sweep).map(|()| sweep)
        };
        py.detach(prepare).map(Self).or_raise()
    }

    /// A learner that continues from a setting's last round.
    fn go_on(&self, py: Python, setting: usize, columns: Option<usize>) -> PyResult<Online> {
        let engine = cpu(self.0.experiment().run.threads)?;
        py.detach(|| streamsweep::Online::after(&self.0, setting, &engine, columns)).map(Online).or_raise()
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
    let read = || Ok((stored.report()?, stored.streams()?, stored.best_model()?, stored.saved_models()?));
    let (report, streams, best, others) = py.detach(read).or_raise()?;
    export::run(py, &report, &streams, best, others)
}
