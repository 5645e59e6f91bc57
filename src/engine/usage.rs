//! What each device has done in a run.

use std::time::Duration;

use crate::experiment::Backend;

#[derive(Debug, Clone)]
pub(crate) struct Usage {
    /// Its place among the chosen GPUs; `None` is the CPU.
    pub(super) card: Option<usize>,
    pub backend: Backend,
    pub device: String,
    /// Those that it took, and those of them that were audited.
    pub waves: usize,
    pub audited_waves: usize,
    /// Those that it brought to their last round. Leaders that are run again count again.
    pub streams: usize,
    pub stream_rounds: u64,
    /// Why it was given up.
    pub failure: Option<String>,
    pub(super) advancing: Duration,
    pub(super) auditing: Duration,
    /// For a GPU, every stream that it has had.
    pub(super) touched: Vec<usize>,
}

impl Usage {
    pub(super) fn new(card: Option<usize>, (backend, device): (Backend, String)) -> Self {
        let (waves, audited_waves, streams, stream_rounds, failure, advancing, auditing, touched) =
            Default::default();
        Self {
            card,
            backend,
            device,
            waves,
            audited_waves,
            streams,
            stream_rounds,
            failure,
            advancing,
            auditing,
            touched,
        }
    }
}
