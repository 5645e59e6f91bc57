//! `manifest.json`. `docs/results.md` describes it.

use serde::{Deserialize, Serialize};

use super::data::Label;
use super::fingerprint::{Identity, Plan};
use super::wire::Wire;
use crate::data::Task;
use crate::engine::Usage;
use crate::error::Spelling;
use crate::results::{Overview, Results};

pub(in crate::store) const MANIFEST_VERSION: u32 = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::store) struct Manifest {
    /// The format version of the whole folder.
    pub format_version: u32,
    program_version: String,
    pub identity: Identity,
    /// The plan that a refining search began with, so that the same command knows the folder as its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refined_from: Option<String>,
    streams: u64,
    pub ranked_by: String,
    swept: Vec<String>,
    labels: Vec<String>,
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
            (results.overview(), &results.found.sweep, results.elapsed().as_secs_f64());
        let stream_rounds: u64 =
            results.found.outcomes.iter().map(|outcome| u64::from(outcome.tally.rounds)).sum();
        let own_rounds = stream_rounds.saturating_sub(results.earlier_rounds);
        let as_flags = |texts: Vec<String>| texts.iter().map(|text| Spelling::Flag.apply(text)).collect();
        let rate = (own_rounds > 0).then(|| own_rounds as f64 / run_seconds);
        Self {
            format_version: MANIFEST_VERSION,
            program_version: overview.program_version,
            streams: overview.streams as u64,
            ranked_by: overview.ranked_by,
            swept: overview.swept,
            labels: overview.labels,
            devices: results.used.iter().map(Device::new).collect(),
            timings: Timings { run_seconds, stream_rounds, stream_rounds_per_second: rate },
            data: Data {
                hash: identity.data.clone(),
                examples: sweep.live_rounds.unwrap_or(sweep.whole.examples.len()),
                features: sweep.whole.examples.features as u64,
                labels: Wire::freeze(&sweep.whole.coding.classes),
            },
            identity,
            refined_from: sweep.refined_from.clone(),
            notes: as_flags(overview.notes),
            warnings: as_flags(overview.warnings),
            command: overview.command,
            experiment_file: overview.experiment_file,
            experiment: Plan::new(sweep, overview.learners),
        }
    }

    pub fn task(&self) -> Task {
        self.experiment.task
    }

    /// The numbers of examples and of features.
    pub fn size(&self) -> (u32, u64) {
        (self.data.examples, self.data.features)
    }

    pub fn into_overview(self) -> Overview {
        let contributors = self.devices.iter().filter(|own| own.stream_rounds > 0);
        Overview {
            labels: self.labels,
            program_version: self.program_version,
            device: Vec::from_iter(contributors.map(|own| own.device.as_str())).join(" + "),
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
