//! Runs long work on a thread of its own, while the calling thread serves it and answers Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use streamsweep::{Error, ErrorKind, Event, Interrupter, Sweep};

use crate::{OrRaise, kind_of, message_of};

/// The time between two checks for a signal.
const LOOK: Duration = Duration::from_millis(20);
/// As much as the main thread has.
const STACK_BYTES: usize = 1 << 23;

/// Python code for the calling thread to run, which is the only one that signals reach. An exception stops the work.
type Errand = Box<dyn FnOnce(Python) -> PyResult<()> + Send>;

/// The worker's way back to the calling thread.
pub struct Caller(Sender<Errand>);

impl Caller {
    /// An observer that calls `listener` with a kind and a value.
    pub fn observer(&self, listener: Py<PyAny>) -> impl FnMut(Event) {
        let listener = std::sync::Arc::new(listener);
        move |event| {
            let (Some(message), listener) = (message_of(event), listener.clone()) else { return };
            // Nobody listens once the work has been stopped.
            let _ = self.0.send(Box::new(move |py| message.tell(py, &listener)));
        }
    }

    /// A function that has `remote` run a packed sweep. An exception that is not the library's own stops the work.
    pub fn remote(&self, remote: Py<PyAny>) -> impl FnMut(&Sweep) -> Result<Vec<Vec<u8>>, Error> {
        let remote = std::sync::Arc::new(remote);
        move |sweep| {
            let (packed, streams, remote, (reply, answer)) =
                (sweep.pack()?, sweep.streams(), remote.clone(), channel());
            let _ = self.0.send(Box::new(move |py| {
                let parts = match remote.call1(py, (PyBytes::new(py, &packed), streams)) {
                    Ok(parts) => Ok(parts.extract(py)?),
                    Err(error) => match kind_of(py, &error) {
                        Some(kind) => Err(Error::new(kind, error.value(py).to_string())),
                        None => return Err(error),
                    },
                };
                let _ = reply.send(parts);
                Ok(())
            }));
            answer
                .recv()
                .unwrap_or_else(|_| Err(Error::new(ErrorKind::Interrupted, "the run was interrupted")))
        }
    }
}

/// Runs `work` without the GIL. At Ctrl-C, work that has an `interrupter` gets the time to notice it, and then to save what it
/// has done. Any other work, and work that does not notice, is left to end by itself.
pub fn run<T: Send + 'static>(
    py: Python,
    interrupter: Option<Interrupter>,
    work: impl FnOnce(&Caller) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (sender, mut errands) = channel::<Errand>();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || work(&Caller(sender)))?;
    let stop = loop {
        let own = &mut errands;
        let served = match py.detach(move || own.recv_timeout(LOOK)) {
            Ok(errand) => errand(py),
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Err(RecvTimeoutError::Disconnected) => {
                return py
                    .detach(|| worker.join())
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                    .or_raise();
            }
        };
        if let Err(stop) = served.and_then(|()| py.check_signals()) {
            break stop;
        }
    };
    drop(errands);
    if let (Some(interrupter), asked) = (interrupter, Instant::now()) {
        interrupter.interrupt();
        while !worker.is_finished() && (!interrupter.is_pending() || asked.elapsed() < Interrupter::PATIENCE)
        {
            py.detach(|| std::thread::sleep(LOOK));
            py.check_signals()?;
        }
    }
    Err(stop)
}
