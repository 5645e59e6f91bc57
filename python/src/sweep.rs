//! Runs sweeps, and opens finished ones.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use streamsweep::{Engine, Error, Folder, Report, Stored, Winner};

use crate::data::{Dataset, Experiment};
use crate::learner::{Online, cpu};
use crate::{OrRaise, export, respelt, worker};

/// A sweep that has been run may also have its winner.
#[pyclass(frozen, module = "streamsweep._native")]
pub struct Sweep(streamsweep::Sweep, Option<Winner>);

/// The winner as a learner on so many `columns`, if it can be had without learning again.
fn resumed(winner: Option<&Winner>, columns: Option<usize>) -> Result<Option<streamsweep::Online>, Error> {
    let bytes = winner.map(|winner| winner.learner(columns)).transpose()?.flatten();
    bytes.map(|bytes| streamsweep::Online::from_bytes(&bytes)).transpose()
}

#[pymethods]
impl Sweep {
    /// Consumes `data` and `test`, or reads the experiment's file if there is none.
    #[new]
    fn new(
        py: Python,
        experiment: &Experiment,
        data: Option<PyRefMut<Dataset>>,
        test: Option<PyRefMut<Dataset>>,
    ) -> PyResult<Self> {
        let experiment = experiment.0.clone();
        let [data, test] = [data, test].map(|own| own.map(|mut own| std::mem::take(&mut own.0)));
        worker::run(py, None, move |_| {
            let sweep = match data {
                Some(data) => streamsweep::Sweep::new(&experiment, data)?,
                None => streamsweep::Sweep::read_to_resume(&experiment)?,
            };
            let in_test = |error: Error| Error::new(error.kind(), format!("`test`: {}", error.message()));
            Ok(Self(test.iter().try_fold(sweep, streamsweep::Sweep::with_test).map_err(in_test)?, None))
        })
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
        let sweep = self.0.clone();
        let (results, winner, models) = worker::run(py, Some(engine.interrupter()), move |caller| {
            let folder = sweep.experiment().output.out.as_ref().map(|_| Folder::claim(&sweep)).transpose()?;
            let observer = caller.observer(listener);
            let results = match (remote, folder) {
                (None, None) => sweep.run_with(&engine, observer)?,
                (None, Some(mut folder)) => folder.run(&engine, observer)?,
                (Some(remote), folder) => {
                    let results = sweep.run_remotely(&engine, &mut caller.remote(remote), observer)?;
                    folder.iter().try_for_each(|folder| folder.write(&results)).map(|()| results)?
                }
            };
            let (winner, models) = (results.winner(), results.saved_models().collect());
            Ok((results, winner, models))
        })?;
        let report = py.detach(|| Report::of(&results));
        let exported = export::run(py, &report, &results.streams(), results.best_model(), models)?;
        if !exported.contains("bounds")? {
            exported.set_item("bounds", export::table(py, &results.bounds())?)?;
        }
        exported.set_item("about_bounds", results.about_bounds())?;
        Ok((exported, Self(results.sweep().clone(), winner)))
    }

    /// The sweep of a finished results folder. The data file must still be where it was.
    #[staticmethod]
    fn stored(py: Python, folder: PathBuf) -> PyResult<Self> {
        let prepare = move |_: &_| {
            let stored = Stored::open(folder)?;
            let sweep = streamsweep::Sweep::read(&stored.experiment()?)?;
            stored.check_matches(&sweep).map(|()| sweep)
        };
        worker::run(py, None, prepare).map(|sweep| Self(sweep, None))
    }

    /// A learner that continues from the last round of the winning `setting`.
    fn go_on(slf: Py<Self>, py: Python, setting: usize, columns: Option<usize>) -> PyResult<Online> {
        let engine = cpu(slf.get().0.experiment().run.threads)?;
        worker::run(py, Some(engine.interrupter()), move |_| {
            let Self(sweep, winner) = slf.get();
            let learn_again = || streamsweep::Online::after(sweep, setting, &engine, columns);
            resumed(winner.as_ref(), columns)?.map_or_else(learn_again, Ok).map(Online)
        })
    }
}

/// A learner that continues from the last round of a folder's winner, if the folder has that state.
#[pyfunction]
pub fn stored_winner(py: Python, folder: PathBuf, columns: Option<usize>) -> PyResult<Option<Online>> {
    worker::run(
        py,
        None,
        move |_| Ok(resumed(Stored::open(folder)?.winner()?.as_ref(), columns)?.map(Online)),
    )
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
    let read =
        move |_: &_| Ok((stored.report()?, stored.streams()?, stored.best_model()?, stored.saved_models()?));
    let (report, streams, best, others) = worker::run(py, None, read)?;
    export::run(py, &report, &streams, best, others)
}
