//! Stops a run from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Result, interruption};

/// Stops an [`Engine`](crate::Engine)'s run with an error, at its next look at the streams. A run in a folder first saves its work.
#[derive(Debug, Clone)]
pub struct Interrupter {
    is_unanswered: Arc<AtomicBool>,
    /// Stays set while the run saves its work, so that no wait for a hung GPU holds that up.
    pub(super) is_stopping: Arc<AtomicBool>,
}

impl Interrupter {
    pub(super) fn new() -> Self {
        Self { is_unanswered: Arc::default(), is_stopping: Arc::default() }
    }

    /// Asks for the stop, and says whether an earlier request is still unanswered.
    pub fn interrupt(&self) -> bool {
        let was_unanswered = self.is_unanswered.swap(true, Ordering::Relaxed);
        self.is_stopping.store(true, Ordering::Relaxed);
        was_unanswered
    }

    /// Answers a request, if there is one, with an error.
    pub(super) fn check(&self) -> Result<()> {
        if self.is_unanswered.swap(false, Ordering::Relaxed) { Err(interruption()) } else { Ok(()) }
    }

    /// Forgets a request that has been answered.
    pub(super) fn renew(&self) {
        self.is_stopping.store(false, Ordering::Relaxed);
        self.is_stopping.fetch_or(self.is_unanswered.load(Ordering::Relaxed), Ordering::Relaxed);
    }
}
