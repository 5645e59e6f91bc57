//! All that running a sweep's streams gave.

use std::collections::BTreeMap;

use super::Metric;
use crate::backend::Function;
use crate::bounds::Certificate;
use crate::engine::Outcome;
use crate::experiment::Sweep;

#[derive(Debug, Clone)]
pub(crate) struct Findings<'a> {
    pub sweep: &'a Sweep,
    /// The streams that ran, ascending, and their outcomes.
    pub streams: Vec<usize>,
    pub outcomes: Vec<Outcome>,
    pub metric: &'static Metric,
    /// Settings, best first: all, and those with curves. A shard has none.
    pub ranking: Vec<usize>,
    pub with_curves: Vec<usize>,
    /// By stream.
    pub certificates: BTreeMap<usize, Vec<Certificate>>,
    /// By setting.
    pub functions: BTreeMap<usize, Function>,
}

impl Findings<'_> {
    /// The outcomes of a setting. Not for a shard.
    pub(super) fn outcomes_of(&self, setting: usize) -> &[Outcome] {
        &self.outcomes[setting * self.sweep.orders()..][..self.sweep.orders()]
    }
}
