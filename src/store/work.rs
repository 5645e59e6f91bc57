//! The work that checkpoints and shards hold.

use crate::bounds::Certificate;
use crate::engine::Outcome;

/// By stream. A later entry for a stream replaces an earlier one.
#[derive(Default)]
pub(crate) struct Finished {
    pub outcomes: Vec<(usize, Outcome)>,
    pub certificates: Vec<Certified>,
}

/// A stream, a hash of the options that chose its comparator, and what the theorems said.
pub(crate) type Certified = (usize, u64, Vec<Certificate>);

/// Why some streams are running, since one stream may run for several reasons.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    #[default]
    Outcome,
    Model,
    Comparator,
}
