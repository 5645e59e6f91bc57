//! Runs sweeps, and hands their tables to Python column by column.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use streamsweep::{Cell, Engine, Folder, Report, Results, Table, frontend};

use crate::data::{Dataset, Experiment};
use crate::learner::Model;
use crate::{OrRaise, watched};

#[pyclass(frozen, module = "streamsweep._native")]
pub struct Sweep {
    sweep: streamsweep::Sweep,
    options: streamsweep::RunOptions,
}

#[pymethods]
impl Sweep {
    /// Without `data`, it reads the experiment's file.
    #[new]
    fn new(
        py: Python,
        experiment: &Experiment,
        data: Option<&Dataset>,
        test: Option<&Dataset>,
    ) -> PyResult<Self> {
        let experiment = &experiment.0;
        let prepare = || frontend::sweep(experiment, data.map(|data| &data.0), test.map(|test| &test.0));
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
        export(py, &results)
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

fn export<'py>(py: Python<'py>, results: &Results) -> PyResult<Bound<'py, PyDict>> {
    let exported = PyDict::new(py);
    let tables = [
        ("streams", results.streams()),
        ("summary", results.summary()),
        ("curves", results.curves()),
        ("comparisons", results.comparisons()),
        ("bounds", results.bounds()),
    ];
    for (name, table) in tables {
        let columns = PyDict::new(py);
        for (heading, column) in table.columns().iter().zip(py.detach(|| transpose(&table))) {
            columns.set_item(heading, (PyBytes::new(py, &column.numbers), column.is_whole, column.texts))?;
        }
        exported.set_item(name, columns)?;
    }
    exported.set_item("about_bounds", frontend::about_bounds(results))?;
    exported.set_item("html", py.detach(|| Report::of(results).html()))?;
    exported.set_item("model", results.model().map(Model))?;
    exported.set_item(
        "models",
        Vec::from_iter(results.saved_models().map(|(setting, model)| (setting, Model(model)))),
    )?;
    Ok(exported)
}

#[derive(Clone)]
struct Column {
    /// The bytes of an f64 for each row: NaN where the cell is no number.
    numbers: Vec<u8>,
    is_whole: bool,
    /// The cells of text, with their rows.
    texts: Vec<(usize, String)>,
}

fn transpose(table: &Table) -> Vec<Column> {
    let mut columns =
        vec![Column { numbers: Vec::new(), is_whole: true, texts: Vec::new() }; table.columns().len()];
    for (row, cells) in table.rows().enumerate() {
        for (column, cell) in columns.iter_mut().zip(cells) {
            column.numbers.extend(cell.number().unwrap_or(f64::NAN).to_ne_bytes());
            column.is_whole &= matches!(cell, Cell::Integer(_));
            if let Cell::Text(text) = cell {
                column.texts.push((row, text));
            }
        }
    }
    columns
}
