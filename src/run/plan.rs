//! What a run will do, settled before any stream starts.

use std::time::Duration;

use super::certify::Certifier;
use super::halving::share_of_rounds;
use crate::engine::{Engine, Forecast, Pass};
use crate::error::Result;
use crate::experiment::{Curves, Grid, Search, Sweep};
use crate::results::{Metric, curves};
use crate::store::Reused;
use crate::words::{counted, size_text, time_text};

/// How many of the best settings get curves, unless all settings do.
pub(super) const BEST_CURVES: usize = 100;
/// A grid up to these sizes records all its curves as it runs. For a larger grid it is cheaper to rerun the best settings.
/// Only the limit on streams applies to dictionaries, where rerunning a few streams repeats most of the work.
const MOST_RECORDED_SETTINGS: usize = 512;
const MOST_RECORDED_STREAMS: usize = 1 << 16;
/// A small grid also keeps each setting's function, if all fit in this many bytes and in an eighth of the memory cap.
const MOST_KEPT_BYTES: u64 = 1 << 26;
/// The time that a dry run spends on trials.
const TRIALS: Duration = Duration::from_millis(700);

pub(super) struct Plan<'a> {
    pub sweep: &'a Sweep,
    pub metric: &'static Metric,
    /// Present if bounds are to be checked.
    pub certifier: Option<Certifier>,
    pub reused: Reused,
    pub has_curves: bool,
    /// False for a sweep inside a study, which needs no models and gives its own warnings.
    pub is_whole: bool,
}

impl<'a> Plan<'a> {
    /// Fails early on errors that would otherwise show only after the streams have run.
    pub fn new(sweep: &'a Sweep) -> Result<Self> {
        let (metric, certifier) = (Metric::for_ranking(sweep)?, Certifier::new(sweep)?);
        Ok(Self { sweep, metric, certifier, reused: Reused::read(sweep)?, has_curves: true, is_whole: true })
    }

    /// A shard only advances its streams. The merge scores them.
    pub fn is_shard(&self) -> bool {
        self.sweep.experiment.output.shard.is_some()
    }

    /// Whether a stream's function is kept in case it wins, which saves running a long stream twice.
    pub fn keeps_function(&self, stream: usize, memory: u64) -> bool {
        let (sweep, grid) = (self.sweep, self.sweep.grid_of_stream(stream));
        if self.is_shard() || !self.is_whole || sweep.folds() > 1 || !stream.is_multiple_of(sweep.orders()) {
            return false;
        }
        // The shortlist keeps the states of streams on dictionaries, within its own memory limit.
        if grid.design.representation.is_shared() {
            return true;
        }
        let data = &sweep.whole.examples;
        let words =
            if grid.design.has_kernel() { data.examples.len() * (1 + data.outputs) } else { data.weights() };
        let most = MOST_KEPT_BYTES.min(memory / 8 / sweep.grids.len() as u64);
        grid.settings.len() <= MOST_RECORDED_SETTINGS
            && (sweep.settings() == 1 || (4 * words * grid.settings.len()) as u64 <= most)
    }
}

pub(super) fn records_curves(sweep: &Sweep, grid: &Grid) -> bool {
    let settings = grid.settings.len() / if sweep.experiment.search == Search::Halving { 16 } else { 1 };
    let streams = settings * sweep.orders().min(curves::MOST_ORDERS);
    let is_small = settings <= MOST_RECORDED_SETTINGS || grid.design.representation.is_shared();
    sweep.experiment.curves == Curves::All || (is_small && streams <= MOST_RECORDED_STREAMS)
}

/// The expected number of full stream runs, reruns included, for `streams` streams of a grid.
pub(super) fn runs_of(sweep: &Sweep, grid: &Grid, streams: usize) -> usize {
    if sweep.experiment.output.shard.is_some() {
        return streams;
    }
    let replays = if records_curves(sweep, grid) { 0 } else { (BEST_CURVES * sweep.orders()).min(streams) };
    let share = share_of_rounds(sweep, grid);
    let runs = (streams as f64 * share).ceil() as usize;
    runs * (1 + usize::from(sweep.experiment.wants_bounds())) + if share < 1.0 { 0 } else { replays }
}

/// The number of one grid's streams, and their forecast with any reruns. All the sweep's grids share the time for `trials`.
pub(super) fn forecast(
    sweep: &Sweep,
    number: usize,
    engine: &Engine,
    trials: Duration,
) -> Result<(usize, Forecast)> {
    let (grid, count) = (&sweep.grids[number], sweep.count_streams(number, sweep.experiment.output.shard));
    let pass = Pass { held_out: sweep.whole.held_out.as_ref(), ..Pass::new(grid, &sweep.whole.examples) };
    let once = engine.forecast(sweep, &pass, count, trials / sweep.grids.len() as u32)?;
    let runs = runs_of(sweep, grid, count) as f64 / count.max(1) as f64;
    Ok((count, Forecast { seconds: once.seconds * runs, ..once }))
}

/// For each learner: its streams, backend, waves, memory and time.
pub(super) fn describe(sweep: &Sweep, engine: &Engine) -> Result<Vec<String>> {
    let describe = |(number, grid): (usize, &Grid)| {
        let (count, forecast) = forecast(sweep, number, engine, TRIALS)?;
        let (backend, devices) = forecast.devices;
        Ok(format!(
            "{}: {} in {}; memory {} a wave{}, of at most {}; backend {backend} ({devices}); time about {}{}{}",
            grid.algorithm,
            counted(count, "stream"),
            counted(forecast.waves, "wave"),
            size_text(forecast.wave_bytes),
            if grid.design.layout().grows() { ", at a guess" } else { "" },
            size_text(forecast.most_bytes),
            time_text(forecast.seconds),
            if devices.contains(" + ") { " on the first device alone" } else { "" },
            if forecast.is_tried { ", from a short trial" } else { "" },
        ))
    };
    sweep.grids.iter().enumerate().map(describe).collect()
}
