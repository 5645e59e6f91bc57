//! An open GPU: its limits, and the ways in which it can fail.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use rayon::prelude::*;
use wgpu::wgc::device::WaitIdleError;

use super::pipelines::{Pipeline, Pipelines};
use super::shader::Shader;
use super::staging::Transfers;
use crate::error::{Error, ErrorKind, Result, interruption, run_error};
use crate::experiment::{Fault, Tuning};

/// A software driver may spend minutes on compiling a shader at its first dispatch.
const SOFTWARE_TIMEOUT: Duration = Duration::from_secs(600);
const HARDWARE_TIMEOUT: Duration = Duration::from_secs(30);
const INJECTED_TIMEOUT: Duration = Duration::from_millis(250);
/// The wait for a device after an interrupt, or when it is closed.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(1);
/// If one poll takes longer than this, the process was suspended, so the excess does not count against the device.
const LONGEST_TURN: Duration = Duration::from_millis(100);
/// A driver holds megabytes for each pipeline. Clearing them is safe, since a running batch keeps its own handles.
const MOST_PIPELINES: usize = 64;

const OUT_OF_MEMORY: &str = "it ran out of memory, which --memory can cap";

pub(crate) struct Gpu {
    pub description: String,
    pub is_software: bool,
    pub is_discrete: bool,
    /// Bytes of device memory, if known.
    pub memory: Option<u64>,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) binding_bytes: u64,
    /// The most loop iterations of one thread in a dispatch, where threads may diverge.
    pub(super) most_fuel: u32,
    pub(super) tuning: Tuning,
    pub(super) pipelines: Pipelines,
    pub(super) transfers: Transfers,
    pub(super) pool: Arc<ThreadPool>,
    /// Set from an interrupt until the next pass.
    pub(super) is_stopping: Arc<AtomicBool>,
    /// The reason that the device became unusable, once it has.
    pub(super) fault: Arc<OnceLock<String>>,
    pub(super) seems_hung: AtomicBool,
}

impl Gpu {
    pub(super) fn pipeline(&self, shader: &Shader) -> Result<Pipeline> {
        if let Some(known) = self.pipelines.compiled.lock().get(shader) {
            return Ok(known.clone());
        }
        let pipeline = self.guarded(|| Ok(self.pipelines.compile(&self.device, shader)))?;
        let mut compiled = self.pipelines.compiled.lock();
        if compiled.len() >= MOST_PIPELINES {
            compiled.clear();
        }
        compiled.insert(shader.clone(), pipeline.clone());
        Ok(pipeline)
    }

    /// Compiles several shaders at once, so that [`Self::pipeline`] finds them ready.
    pub(super) fn compile_together<'s>(&self, shaders: impl Iterator<Item = &'s Shader>) -> Result<()> {
        let is_new = |shader: &&Shader| !self.pipelines.compiled.lock().contains_key(shader);
        let new = Vec::from_iter(shaders.filter(is_new));
        self.pool.install(|| new.into_par_iter().try_for_each(|shader| self.pipeline(shader).map(drop)))
    }

    /// Makes the device fail, if a test asked for that by this round.
    pub(super) fn inject_fault(&self, until: u32) -> Option<Fault> {
        let (fault, _) = self.tuning.fault.filter(|&(_, round)| until >= round)?;
        match fault {
            Fault::LostDevice => self.device.destroy(),
            // No portable call exhausts or hangs a device, so these set the state that the real faults would lead to.
            Fault::OutOfMemory => drop(self.fault.set(OUT_OF_MEMORY.into())),
            Fault::Hang => self.seems_hung.store(true, Ordering::Relaxed),
            Fault::DroppedCopy => self.transfers.drops_copies.store(true, Ordering::Relaxed),
            Fault::WrongBit => self.transfers.flips_bits.store(true, Ordering::Relaxed),
            Fault::DroppedDispatch | Fault::WrongArithmetic | Fault::SignedZeros => {}
        }
        Some(fault)
    }

    pub fn fail(&self, cause: impl std::fmt::Display) -> Error {
        failure(&self.description, cause)
    }

    /// True if the error was only a failed buffer allocation, so that fewer streams may still run.
    pub fn lacked_room(&self, error: &Error) -> bool {
        self.fault.get().is_none() && error.kind == ErrorKind::DeviceMemory
    }

    pub(super) fn out_of_memory(&self) -> Error {
        self.fail(OUT_OF_MEMORY).about(ErrorKind::DeviceMemory, "memory")
    }

    /// Runs GPU work, and turns each way in which wgpu reports a failure into an error: scopes, callbacks and panics.
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        self.check_health()?;
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let caught: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        self.check_health()?;
        match caught.first() {
            Some(wgpu::Error::OutOfMemory { .. }) => Err(self.out_of_memory()),
            Some(cause) => Err(self.explain(cause)),
            None => outcome.unwrap_or_else(|_| Err(self.fail("the device stopped responding"))),
        }
    }

    /// wgpu reports a lost device only once its queue is empty, which may be after the first call has failed.
    pub(super) fn explain(&self, symptom: impl std::fmt::Display) -> Error {
        if self.device.as_core().is_some_and(|device| !device.is_valid()) {
            let _ = self.fault.set(loss(""));
        }
        self.check_health().err().unwrap_or_else(|| self.fail(symptom))
    }

    fn check_health(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |cause| Err(self.fail(cause)))
    }

    /// Waits for a callback's message, but not for ever.
    pub(super) fn wait<T>(&self, answer: &Receiver<T>) -> Result<T> {
        let seems_hung = self.seems_hung.load(Ordering::Relaxed);
        let usual = match self.is_software {
            _ if seems_hung => INJECTED_TIMEOUT,
            true => SOFTWARE_TIMEOUT,
            false => HARDWARE_TIMEOUT,
        };
        let timeout = self.tuning.timeout_ms.map_or(usual, |most| Duration::from_millis(most.get().into()));
        let mut waited = Duration::ZERO;
        loop {
            let turn = Instant::now();
            if seems_hung {
                std::thread::sleep(POLL);
            } else {
                match answer.try_recv() {
                    Ok(message) => return Ok(message),
                    Err(TryRecvError::Disconnected) => return Err(self.explain("it dropped a submission")),
                    Err(TryRecvError::Empty) => drop(self.poll(POLL)),
                }
            }
            waited += turn.elapsed().min(LONGEST_TURN);
            if waited > timeout {
                let _ = self.fault.set(format!("it hung, with no answer for {} s", timeout.as_secs_f64()));
            }
            self.check_health()?;
            if waited > GRACE && self.is_stopping.load(Ordering::Relaxed) {
                return Err(interruption());
            }
        }
    }

    /// Says whether work is still running after the wait. wgpu's own `poll` panics when the device is lost.
    fn poll(&self, most: Duration) -> bool {
        let wait = wgpu::wgt::PollType::Wait { submission_index: None, timeout: Some(most) };
        match self.device.as_core().map(|device| device.poll(wait)) {
            Some(Err(WaitIdleError::Timeout)) => return true,
            Some(Err(cause)) => drop(self.fault.set(loss(&cause.to_string()))),
            _ => {}
        }
        false
    }
}

impl Drop for Gpu {
    /// Dropping a queue waits for its work, which a hung device never finishes, so a busy queue is leaked.
    fn drop(&mut self) {
        if self.poll(GRACE) {
            std::mem::forget(self.queue.clone());
        }
    }
}

pub(super) fn loss(cause: &str) -> String {
    if cause.is_empty() { "the device was lost".into() } else { format!("the device was lost: {cause}") }
}

pub(super) fn failure(description: &str, cause: impl std::fmt::Display) -> Error {
    run_error!("GPU {description}: {cause}; --backend=cpu gives the same results")
}
