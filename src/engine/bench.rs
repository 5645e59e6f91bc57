//! Times the workloads on either backend.

use std::collections::BTreeMap;
use std::time::Instant;

use super::workloads::{Effort, WORKLOADS, Workload};
use super::{Engine, Event, Mark, Outcome, Pass, Session};
use crate::backend::gpu::Gpu;
use crate::data::Examples;
use crate::error::{Result, unknown};
use crate::experiment::{Backend, Grid, RunOptions};

const POINTS: u32 = 16;

/// The benchmark of one backend.
#[derive(Debug)]
pub struct Bench {
    engine: Engine,
    effort: Effort,
    workloads: Vec<&'static Workload>,
}

/// What one workload took.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// The workload's name.
    pub workload: &'static str,
    /// Streams run.
    pub streams: usize,
    /// Rounds in each stream.
    pub rounds: u32,
    /// From loading the streams to reading their states. Generating data and compiling shaders are left out.
    pub seconds: f64,
    /// The part of `seconds` spent advancing the streams. The rates are based on this time.
    pub device_seconds: f64,
    /// The time that a GPU's dispatches took by its own timestamps, if it has them.
    pub timestamp_seconds: Option<f64>,
    /// The timestamp time of each stage.
    pub stage_seconds: BTreeMap<&'static str, f64>,
    /// The layout that a linear learner used on a GPU, in the syntax of `STREAMSWEEP_GPU`.
    pub layout: Option<String>,
    /// Total mistakes of all streams, which is the same on every backend.
    pub mistakes: u64,
    /// Streams × rounds, per second.
    pub stream_rounds_per_second: f64,
    /// Multiply-adds per second, estimated from what scores, updates, kernel values and solves need.
    pub multiply_adds_per_second: f64,
    /// Command buffers given to a GPU.
    pub submissions: u64,
    /// Compute dispatches in those command buffers.
    pub dispatches: u64,
    /// Copies from the GPU to the host.
    pub readbacks: u64,
    /// Bytes sent to the GPU.
    pub bytes_uploaded: u64,
    /// Bytes read from the GPU.
    pub bytes_downloaded: u64,
}

impl Bench {
    /// `auto` takes a hardware GPU if there is one. The default effort suits the device.
    pub fn new(options: &RunOptions, effort: Option<Effort>) -> Result<Self> {
        let mut options = options.clone();
        (options.tuning.timestamps, options.tuning.audit_percent) = (true, Some(0));
        let engine = Engine::on_one_device("bench", &options)?;
        let usual = match engine.first_gpu()? {
            None => Effort::Medium,
            Some(gpu) if gpu.is_software => Effort::Small,
            Some(_) => Effort::Large,
        };
        Ok(Self { engine, effort: effort.unwrap_or(usual), workloads: WORKLOADS.iter().collect() })
    }

    /// Keeps only the workload of this name.
    pub fn only(mut self, name: &str) -> Result<Self> {
        let names = WORKLOADS.each_ref().map(|workload| workload.name);
        self.workloads.retain(|workload| workload.name == name);
        if self.workloads.is_empty() { Err(unknown("workload", name, &names)) } else { Ok(self) }
    }

    fn gpu(&self) -> Option<&Gpu> {
        self.engine.first_gpu().ok().flatten()
    }

    /// The backend, and its device.
    pub fn device(&self) -> (Backend, String) {
        self.engine.describe(self.engine.cards().ok().and_then(<[_]>::first))
    }

    /// Whether the device is a GPU emulated on the CPU, whose times say nothing about hardware.
    pub fn is_software(&self) -> bool {
        self.gpu().is_some_and(|gpu| gpu.is_software)
    }

    /// Runs the workloads one by one.
    pub fn measurements(&self) -> impl Iterator<Item = Result<Measurement>> {
        self.workloads.iter().map(|workload| self.measure(workload))
    }

    /// The first workload as JSON, for other libraries to run. Not part of the stable interface.
    #[doc(hidden)]
    pub fn linear_grid(&self) -> Result<String> {
        WORKLOADS[0].as_json(self.effort)
    }

    fn measure(&self, workload: &Workload) -> Result<Measurement> {
        let sweep = workload.sweep(self.effort)?;
        let (grid, examples) = (&sweep.grids[0], &sweep.whole.examples);
        let points = if grid.design.has_kernel() { POINTS } else { 0 };
        let stops: Vec<_> = (1..=points).map(|point| examples.len() * point / POINTS).collect();
        let pass = Pass { stops: &stops, ..Pass::new(grid, examples) };
        let program = |card| self.engine.program(card, &pass, grid.settings.len());
        let program = self.engine.cards()?.first().map(program).transpose()?;
        let layout = program.and_then(|program| program.layouts().first().map(ToString::to_string));

        let mut ignore = |_: Event| {};
        let (mut session, mut work, mut mistakes) = (Session::new(&self.engine, &sweep, &mut ignore), 0.0, 0);
        let mut count = |_, outcome: Outcome, _| {
            work += multiply_adds(examples, grid, &outcome);
            mistakes += u64::from(outcome.tally.mistakes);
        };
        self.gpu().map(Gpu::take_traffic);
        let started = Instant::now();
        session.advance(&pass, sweep.streams_of(None), Vec::new(), examples.len(), &mut count)?;
        let seconds = started.elapsed().as_secs_f64();
        let traffic = self.gpu().map(Gpu::take_traffic).unwrap_or_default();
        // The host does not wait for a GPU's last submissions, so it may have spent less time than the device.
        let device_seconds = session.advancing().max(traffic.busy).as_secs_f64();
        Ok(Measurement {
            workload: workload.name,
            streams: sweep.streams(),
            rounds: examples.len(),
            seconds,
            device_seconds,
            timestamp_seconds: (!traffic.stamped.is_empty()).then(|| traffic.stamped.values().sum()),
            stage_seconds: traffic.stamped,
            layout,
            mistakes,
            stream_rounds_per_second: sweep.streams() as f64 * f64::from(examples.len()) / device_seconds,
            multiply_adds_per_second: work / device_seconds,
            submissions: traffic.submissions,
            dispatches: traffic.dispatches,
            readbacks: traffic.readbacks,
            bytes_uploaded: traffic.bytes_uploaded,
            bytes_downloaded: traffic.bytes_downloaded,
        })
    }
}

fn multiply_adds(data: &Examples, grid: &Grid, Outcome { tally: last, history, .. }: &Outcome) -> f64 {
    let (entries, outputs) = (data.entries.len() as f64 / f64::from(data.len()), data.outputs as f64);
    let design = &grid.design;
    let sharers = if design.representation.is_shared() { grid.settings_per_dictionary() as f64 } else { 1.0 };
    if !design.has_kernel() {
        return entries * (f64::from(last.rounds) * outputs + f64::from(last.updates) * outputs.min(2.0));
    }
    let stretch = |(before, now): (&Mark, &Mark)| {
        let support = f64::from(before.support + now.support) / 2.0;
        let solve = if design.representation.projects() { support / 2.0 } else { 0.0 };
        f64::from(now.rounds - before.rounds) * support * ((entries + solve) / sharers + outputs)
    };
    [Mark::default()].iter().chain(history).zip(history).map(stretch).sum()
}
