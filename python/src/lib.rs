//! The native part of the Python package: conversions, and no algorithm of its own. `_native.pyi` has its types.

mod catalogue;
mod data;
mod export;
mod learner;
mod live;
mod study;
mod sweep;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use streamsweep::{Engine, Error, Event, Spelling};

trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| Python::attach(|py| exception(py, &error).unwrap_or_else(|other| other)))
    }
}

/// The exception carries the error's `kind` and `option`, which the Python package uses to add its own advice.
fn exception(py: Python, error: &Error) -> PyResult<PyErr> {
    let message = error.to_string();
    let exception = if error.kind().is_input() {
        PyValueError::new_err(message)
    } else {
        PyRuntimeError::new_err(message)
    };
    exception.value(py).setattr("kind", format!("{:?}", error.kind()))?;
    exception.value(py).setattr("option", error.option())?;
    Ok(exception)
}

/// Runs `work` without the GIL. On each event, checks for Ctrl-C and calls any `listener` with a kind and a value.
fn watched<T: Send>(
    py: Python,
    engine: &Engine,
    listener: impl Into<Option<Py<PyAny>>>,
    work: impl FnOnce(&mut dyn FnMut(Event)) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let (mut raised, listener) = (None, listener.into());
    let tell = |py: Python, event: Event| match (event, &listener) {
        (Event::Progress(share), Some(listener)) => listener.call1(py, ("progress", share)).map(drop),
        (Event::Warning(warning), Some(listener)) => {
            listener.call1(py, ("warning", Spelling::Name.apply(warning))).map(drop)
        }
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

/// Has `remote` run a packed sweep. An exception that is not the library's own interrupts the caller, and is left in `raised`.
fn call_remote(
    remote: Option<&Py<PyAny>>,
    sweep: &streamsweep::Sweep,
    raised: &mut Option<PyErr>,
) -> Result<Vec<Vec<u8>>, Error> {
    let packed = sweep.pack()?;
    let call = |py: Python| {
        remote.map_or(Ok(Vec::new()), |remote| {
            remote.call1(py, (pyo3::types::PyBytes::new(py, &packed), sweep.streams()))?.extract(py)
        })
    };
    Python::attach(call).map_err(|error: PyErr| {
        let (is_own, kind, message) = Python::attach(|py| {
            let is_own = error.value(py).hasattr("kind").unwrap_or(false);
            let kind = match is_own {
                true if error.is_instance_of::<pyo3::exceptions::PyValueError>(py) => {
                    streamsweep::ErrorKind::Input
                }
                true => streamsweep::ErrorKind::Run,
                false => streamsweep::ErrorKind::Interrupted,
            };
            (is_own, kind, error.value(py).to_string())
        });
        let stop = Error::new(kind, message);
        *raised = (!is_own).then_some(error);
        stop
    })
}

/// Notes or warnings, with option names spelt as Python keywords.
fn respelt(texts: &[String]) -> Vec<String> {
    texts.iter().map(|text| Spelling::Name.apply(text)).collect()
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
    use super::live::Live;
    #[pymodule_export]
    use super::study::study;
    #[pymodule_export]
    use super::sweep::{Sweep, load, run_shard};
}
