//! The native part of the Python package: conversions, and no algorithm of its own. `_native.pyi` has its types.

mod catalogue;
mod data;
mod export;
mod learner;
mod live;
mod study;
mod sweep;
mod worker;

use std::time::Instant;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use streamsweep::{Engine, Error, ErrorKind, Event, Spelling};

/// Work on no more rows than this is too brief to need watching for Ctrl-C.
const FEW_ROWS: usize = 1000;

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

/// The kind that [`exception`] gave an error, or `None` if the error is not the library's own.
fn kind_of(py: Python, error: &PyErr) -> Option<ErrorKind> {
    let name: String = error.value(py).getattr("kind").ok()?.extract().ok()?;
    ErrorKind::ALL.iter().copied().find(|kind| format!("{kind:?}") == name)
}

/// What a listener hears of.
enum Message {
    Progress(f64),
    Warning(String),
}

fn message_of(event: Event) -> Option<Message> {
    match event {
        Event::Progress(share) => Some(Message::Progress(share)),
        Event::Warning(warning) => Some(Message::Warning(Spelling::Name.apply(warning))),
        _ => None,
    }
}

impl Message {
    fn tell(self, py: Python, listener: &Py<PyAny>) -> PyResult<()> {
        match self {
            Self::Progress(share) => listener.call1(py, ("progress", share)).map(drop),
            Self::Warning(warning) => listener.call1(py, ("warning", warning)).map(drop),
        }
    }
}

/// Runs `work` without the GIL, and checks for Ctrl-C on each event. It suits work that may be too brief for a [`worker`].
fn watched<T: Send>(
    py: Python,
    engine: &Engine,
    listener: impl Into<Option<Py<PyAny>>>,
    work: impl FnOnce(&mut dyn FnMut(Event)) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let (mut raised, listener) = (None, listener.into());
    let outcome = py.detach(|| {
        work(&mut |event| {
            let heard = message_of(event).zip(listener.as_ref());
            let tell = |py: Python| heard.map_or(Ok(()), |(message, listener)| message.tell(py, listener));
            if let Err(error) = Python::attach(|py| py.check_signals().and_then(|()| tell(py))) {
                raised.get_or_insert(error);
                engine.interrupter().interrupt();
            }
        })
    });
    raised.map_or_else(|| outcome.or_raise(), Err)
}

/// Goes through `items` without the GIL, and checks for Ctrl-C several times a second.
fn for_each_watched<T>(
    py: Python,
    items: impl Iterator<Item = T> + Send,
    mut take: impl FnMut(T) -> Result<(), Error> + Send,
) -> PyResult<()> {
    py.detach(|| {
        let mut looked = Instant::now();
        for (at, item) in items.enumerate() {
            take(item).or_raise()?;
            if at % 64 == 0 && looked.elapsed().as_millis() > 100 {
                Python::attach(|py| py.check_signals())?;
                looked = Instant::now();
            }
        }
        Ok(())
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
    use super::data::{Dataset, Experiment, Frame, FrameCoding};
    #[pymodule_export]
    use super::learner::{Model, Online};
    #[pymodule_export]
    use super::live::Live;
    #[pymodule_export]
    use super::study::study;
    #[pymodule_export]
    use super::sweep::{Sweep, load, run_shard, stored_winner};
}
