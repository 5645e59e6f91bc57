//! `manifest.json`. `docs/results.md` describes it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::data::Label;
use super::fingerprint::{Identity, Plan};
use super::wire::{VERSION, Wire};
use crate::data::Task;
use crate::engine::Usage;
use crate::experiment::Experiment;
use crate::results::{Overview, Results};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::store) struct Manifest {
    format_version: u32,
    program_version: String,
    pub identity: Identity,
    streams: u64,
    pub ranked_by: String,
    swept: Vec<String>,
    backend: String,
    device: String,
    /// The first release wrote neither of these.
    #[serde(default)]
    labels: Vec<String>,
    #[serde(default)]
    devices: Vec<Device>,
    timings: Timings,
    data: Data,
    notes: Vec<String>,
    warnings: Vec<String>,
    command: String,
    pub experiment_file: String,
    experiment: Plan,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Device {
    backend: String,
    device: String,
    streams: u64,
    stream_rounds: u64,
    waves: u64,
    audited_waves: u64,
    failure: Option<String>,
}

impl Device {
    fn new(usage: &Usage) -> Self {
        Self {
            backend: usage.backend.to_string(),
            device: usage.device.clone(),
            streams: usage.streams as u64,
            stream_rounds: usage.stream_rounds,
            waves: usage.waves as u64,
            audited_waves: usage.audited_waves as u64,
            failure: usage.failure.clone(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Timings {
    run_seconds: f64,
    stream_rounds: u64,
    stream_rounds_per_second: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Data {
    hash: String,
    examples: u32,
    features: u64,
    labels: Vec<Label>,
}

impl Manifest {
    pub fn new(results: &Results, identity: Identity) -> Self {
        let (overview, sweep, run_seconds) =
            (results.overview(), results.found.sweep, results.elapsed().as_secs_f64());
        let stream_rounds: u64 =
            results.found.outcomes.iter().map(|outcome| u64::from(outcome.tally.rounds)).sum();
        let own_rounds = stream_rounds.saturating_sub(results.earlier_rounds);
        let rate = (own_rounds > 0).then(|| own_rounds as f64 / run_seconds);
        let backends = BTreeSet::from_iter(results.contributors().map(|usage| usage.backend.to_string()));
        Self {
            format_version: VERSION,
            program_version: overview.program_version,
            streams: overview.streams as u64,
            ranked_by: overview.ranked_by,
            swept: overview.swept,
            labels: overview.labels,
            backend: Vec::from_iter(backends).join("+"),
            device: overview.device,
            devices: results.used.iter().map(Device::new).collect(),
            timings: Timings { run_seconds, stream_rounds, stream_rounds_per_second: rate },
            data: Data {
                hash: identity.data.clone(),
                examples: sweep.whole.examples.len(),
                features: sweep.whole.examples.features as u64,
                labels: Wire::freeze(&sweep.whole.coding.classes),
            },
            identity,
            notes: overview.notes,
            warnings: overview.warnings,
            command: overview.command,
            experiment_file: overview.experiment_file,
            experiment: Plan::new(sweep, overview.learners),
        }
    }

    pub fn task(&self) -> Task {
        self.experiment.task
    }

    /// The examples and the features.
    pub fn size(&self) -> (u32, u64) {
        (self.data.examples, self.data.features)
    }

    pub fn into_overview(self) -> Overview {
        let of_file = || Experiment::parse(&self.experiment_file).map(|own| own.labels()).unwrap_or_default();
        Overview {
            labels: if self.labels.is_empty() { of_file() } else { self.labels },
            program_version: self.program_version,
            device: self.device,
            task: self.experiment.task,
            streams: self.streams as usize,
            ranked_by: self.ranked_by,
            swept: self.swept,
            learners: self.experiment.learner,
            notes: self.notes,
            warnings: self.warnings,
            command: self.command,
            experiment_file: self.experiment_file,
        }
    }
}
