//! All that running a sweep's streams gave.

use std::collections::BTreeMap;

use super::Metric;
use crate::backend::Function;
use crate::bounds::Certificate;
use crate::engine::Outcome;
use crate::experiment::Sweep;
use crate::model::Model;

#[derive(Debug, Clone)]
pub(crate) struct Findings {
    pub sweep: Sweep,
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
    /// By setting: those that come from a reused folder.
    pub reused_models: BTreeMap<usize, Model>,
}

impl Findings {
    /// The outcomes of a setting. Not for a shard.
    pub fn outcomes_of(&self, setting: usize) -> &[Outcome] {
        &self.outcomes[setting * self.sweep.orders()..][..self.sweep.orders()]
    }
}
