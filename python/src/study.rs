//! Runs a study.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use streamsweep::{Conditions, Engine, Remote, Study};

use crate::data::Dataset;
use crate::{OrRaise, export, worker};

/// A name, the rows to learn from, and any held-out ones.
type Given = (String, Py<Dataset>, Option<Py<Dataset>>);

/// `options` are written as in an experiment file. `remote` takes a packed sweep and its stream count, and runs its shards.
#[pyfunction]
pub fn study(
    py: Python<'_>,
    path: PathBuf,
    options: Vec<(String, String)>,
    data: Option<Vec<Given>>,
    listener: Py<PyAny>,
    remote: Option<Py<PyAny>>,
) -> PyResult<Bound<'_, PyDict>> {
    let change = |mut common: streamsweep::Experiment| {
        options.iter().try_for_each(|(name, value)| common.set(name, value)).map(|()| common)
    };
    let study = Study::read(&path, change).or_raise()?;
    let take = |data: Py<Dataset>| std::mem::take(&mut data.borrow_mut(py).0);
    let data = data.map(|all| {
        Vec::from_iter(all.into_iter().map(|(name, data, test)| (name, take(data), test.map(take))))
    });
    let engine = py.detach(|| Engine::new(&study.common.run)).or_raise()?;
    let found = worker::run(py, Some(engine.interrupter()), move |caller| {
        let mut send = remote.map(|remote| caller.remote(remote));
        let data = data.as_ref().map(|all| {
            Vec::from_iter(all.iter().map(|(name, data, test)| (name.clone(), data, test.as_ref())))
        });
        let (remote, writes) =
            (send.as_mut().map(|send| send as &mut Remote), study.common.output.out.is_some());
        Ok(study.run(Conditions { data, engine: &engine, remote, writes }, caller.observer(listener))?.0)
    })?;
    let exported = PyDict::new(py);
    let tables = [
        ("table", found.table()),
        ("ranks", found.ranks()),
        ("curves", found.curves()),
        ("pairs", found.pairs()),
        ("timing", found.timing()),
    ];
    for (name, table) in tables.into_iter().chain(found.bounds().map(|bounds| ("bounds", bounds))) {
        exported.set_item(name, export::table(py, &table)?)?;
    }
    for (name, text) in [("html", found.html()), ("latex", found.latex()), ("markdown", found.markdown())] {
        exported.set_item(name, text)?;
    }
    Ok(exported)
}
