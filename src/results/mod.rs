//! What a sweep found: tables, curves, statistics, bounds and models.

mod certify;
mod collect;
mod curves;
mod ledger;
mod metrics;
mod moments;
mod replay;
mod statistics;
mod table;
mod tables;
mod warnings;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

pub(crate) use self::ledger::{Entries, Keeper, Ledger, Purpose};
use self::metrics::Metric;
pub(crate) use self::metrics::own_metric;
use self::statistics::Comparison;
pub(crate) use self::statistics::LEVEL;
pub use self::table::{Cell, Table};
use crate::backend::Function;
use crate::bounds::Certificate;
use crate::engine::Outcome;
use crate::experiment::{Backend, Sweep};
use crate::model::Model;

/// The version of the results folder's format.
pub(crate) const FORMAT_VERSION: u64 = 1;

/// The outcome of every stream of a [`Sweep`]. Its tables and models depend only on the experiment and the data.
///
/// For a shard only [`Results::streams`] has rows.
#[derive(Debug, Clone)]
pub struct Results<'a> {
    pub(crate) sweep: &'a Sweep,
    /// The streams that ran, ascending, and their outcomes.
    streams: Vec<usize>,
    outcomes: Vec<Outcome>,
    metric: &'static Metric,
    /// Settings, best first: all, and those with curves.
    ranking: Vec<usize>,
    with_curves: Vec<usize>,
    comparisons: Vec<Comparison>,
    certificates: BTreeMap<usize, Vec<Certificate>>,
    /// By setting.
    functions: BTreeMap<usize, Function>,
    warnings: Vec<String>,
    used: Vec<(Backend, String)>,
    elapsed: Duration,
    pool: Arc<rayon::ThreadPool>,
}

impl Results<'_> {
    /// The metric that settings rank by.
    pub fn ranked_by(&self) -> &'static str {
        self.metric.name
    }

    /// The time spent running streams.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// What a user should know before relying on these results, each with advice.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The best setting's model, from its first permutation. There is none if that stream stopped early.
    pub fn model(&self) -> Option<Model> {
        self.model_of(*self.ranking.first()?)
    }

    /// The models that [`save_models`](crate::Experiment::save_models) asks for, with their settings, best first.
    pub fn saved_models(&self) -> impl Iterator<Item = (usize, Model)> {
        let settings = self.ranking.iter().take(self.sweep.models_to_save());
        settings.filter_map(|&setting| Some((setting, self.model_of(setting)?)))
    }

    fn model_of(&self, setting: usize) -> Option<Model> {
        Some(Model::new(
            &self.sweep.whole,
            self.sweep.grid_of(setting),
            setting,
            self.functions.get(&setting)?,
        ))
    }

    /// The outcomes of a setting. Not for a shard.
    fn outcomes_of(&self, setting: usize) -> &[Outcome] {
        &self.outcomes[setting * self.sweep.orders()..][..self.sweep.orders()]
    }

    /// All that a merge needs of a shard.
    pub(crate) fn entries(&self) -> Entries {
        Entries {
            outcomes: self.streams.iter().copied().zip(self.outcomes.iter().cloned()).collect(),
            ..Entries::default()
        }
    }

    pub(crate) fn manifest(&self) -> serde_json::Value {
        let (sweep, seconds) = (self.sweep, self.elapsed.as_secs_f64());
        let rounds: u64 = self.outcomes.iter().map(|outcome| u64::from(outcome.tally.rounds)).sum();
        let (backends, devices): (Vec<_>, Vec<_>) =
            self.used.iter().map(|(kind, name)| (kind.to_string(), name.as_str())).unzip();
        let data = &sweep.whole;
        json!({
            "format_version": FORMAT_VERSION,
            "program_version": env!("CARGO_PKG_VERSION"),
            "identity": sweep.identity(),
            "streams": sweep.streams(),
            "ranked_by": self.ranked_by(),
            "swept": sweep.swept_parameters(),
            "backend": backends.join("+"),
            "device": devices.join(" + "),
            "timings": { "run_seconds": seconds, "stream_rounds": rounds, "stream_rounds_per_second": rounds as f64 / seconds },
            "data": {
                "hash": sweep.data_hash,
                "examples": data.examples.len(),
                "features": data.examples.features,
                "labels": data.coding.classes,
            },
            "notes": sweep.notes(),
            "warnings": sweep.warnings().iter().chain(&self.warnings).collect::<Vec<_>>(),
            "command": sweep.experiment.command(),
            "experiment_file": sweep.experiment.to_toml(),
            "experiment": sweep.resolved(),
        })
    }
}
