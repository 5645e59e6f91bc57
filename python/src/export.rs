//! Converts results to Python objects. Tables are passed column by column.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use streamsweep::{Cell, Report, Table};

use crate::learner::Model;
use crate::{for_each_watched, respelt};

pub fn table<'py>(py: Python<'py>, table: &Table) -> PyResult<Bound<'py, PyDict>> {
    let columns = PyDict::new(py);
    for (heading, column) in table.columns().iter().zip(transpose(py, table)?) {
        columns.set_item(heading, (PyBytes::new(py, &column.numbers), column.is_whole, column.texts))?;
    }
    Ok(columns)
}

pub fn run<'py>(
    py: Python<'py>,
    report: &Report,
    streams: &Table,
    model: Option<streamsweep::Model>,
    models: Vec<(usize, streamsweep::Model)>,
) -> PyResult<Bound<'py, PyDict>> {
    let exported = PyDict::new(py);
    for (name, own) in report.tables() {
        exported.set_item(name, table(py, own)?)?;
    }
    exported.set_item("streams", table(py, streams)?)?;
    exported.set_item("experiment", report.experiment_file())?;
    exported.set_item("notes", respelt(report.notes()))?;
    exported.set_item("warnings", respelt(report.warnings()))?;
    exported.set_item("html", py.detach(|| report.html()))?;
    exported.set_item("model", model.map(Model))?;
    exported.set_item(
        "models",
        Vec::from_iter(models.into_iter().map(|(setting, model)| (setting, Model(model)))),
    )?;
    Ok(exported)
}

#[derive(Clone)]
struct Column {
    /// The bytes of an f64 for each row: NaN where the cell is not a number.
    numbers: Vec<u8>,
    is_whole: bool,
    /// The text cells, with their row numbers.
    texts: Vec<(usize, String)>,
}

fn transpose(py: Python, table: &Table) -> PyResult<Vec<Column>> {
    let mut columns =
        vec![Column { numbers: Vec::new(), is_whole: true, texts: Vec::new() }; table.columns().len()];
    for_each_watched(py, table.rows().enumerate(), |(row, cells)| {
        for (column, cell) in columns.iter_mut().zip(cells) {
            column.numbers.extend(cell.number().unwrap_or(f64::NAN).to_ne_bytes());
            column.is_whole &= matches!(cell, Cell::Integer(_));
            if let Cell::Text(text) = cell {
                column.texts.push((row, text));
            }
        }
        Ok(())
    })?;
    Ok(columns)
}
