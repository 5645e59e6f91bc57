//! The native part of the Python package: conversions, and no algorithm of its own. `_native.pyi` has its types.

mod catalogue;
mod data;
mod export;
mod learner;
mod study;
mod sweep;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use streamsweep::frontend::Failure;
use streamsweep::{Engine, Error, Event};

trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<Failure>> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| Python::attach(|py| exception(py, error.into()).unwrap_or_else(|other| other)))
    }
}

/// It has the failure's `kind` and `option`, by which the package adds advice of its own.
fn exception(py: Python, failure: Failure) -> PyResult<PyErr> {
    let exception = match failure.clone().into() {
        Error::Input(message) => PyValueError::new_err(message),
        other => PyRuntimeError::new_err(other.to_string()),
    };
    exception.value(py).setattr("kind", format!("{:?}", failure.kind))?;
    exception.value(py).setattr("option", failure.option)?;
    Ok(exception)
}

/// Does `work` without the GIL. Each event looks for Ctrl-C, and goes to `listener` as a kind and a value.
fn watched<T: Send, E: Into<Failure> + Send>(
    py: Python,
    engine: &Engine,
    listener: Py<PyAny>,
    work: impl FnOnce(&mut dyn FnMut(Event)) -> Result<T, E> + Send,
) -> PyResult<T> {
    let mut raised = None;
    let tell = |py: Python, event: Event| match event {
        Event::Progress(share) => listener.call1(py, ("progress", share)).map(drop),
        Event::Warning(warning) => listener.call1(py, ("warning", warning)).map(drop),
        _ => Ok(()),
    };
    let outcome = py.detach(|| {
        work(&mut |event| {
            if let Err(error) = Python::attach(|py| py.check_signals().and_then(|()| tell(py, event))) {
                raised.get_or_insert(error);
                engine.interrupter().interrupt();
            }
        })
    });
    raised.map_or_else(|| outcome.or_raise(), Err)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::catalogue::{algorithms, kernels, parameters};
    #[pymodule_export]
    use super::data::{Dataset, Experiment, Frame};
    #[pymodule_export]
    use super::learner::{Model, Online};
    #[pymodule_export]
    use super::study::study;
    #[pymodule_export]
    use super::sweep::{Sweep, load, run_shard};
}
