//! What a run will do, settled before any stream starts.

use super::certify::Yardstick;
use crate::engine::{Engine, Pass};
use crate::error::Result;
use crate::experiment::{Curves, Grid, Sweep};
use crate::results::{Metric, curves};
use crate::words::{counted, size_text};

/// The leaders that get curves, unless all settings do.
pub(super) const BEST_CURVES: usize = 100;
/// A grid up to these sizes records all its curves as it runs. For a larger one it is cheaper to run the best again.
const MOST_RECORDED_SETTINGS: usize = 512;
const MOST_RECORDED_STREAMS: usize = 1 << 16;
/// Such a grid also keeps a function for each setting, if they take no more than this.
const MOST_KEPT_BYTES: u64 = 1 << 26;

pub(super) struct Plan<'a> {
    pub sweep: &'a Sweep,
    pub metric: &'static Metric,
    /// There is one if bounds are wanted.
    pub yardstick: Option<Yardstick>,
}

impl<'a> Plan<'a> {
    /// Finds the faults that would otherwise show only after the work.
    pub fn new(sweep: &'a Sweep) -> Result<Self> {
        Ok(Self { sweep, metric: Metric::for_ranking(sweep)?, yardstick: Yardstick::new(sweep)? })
    }

    /// A shard only advances its streams. The merge scores them.
    pub fn is_shard(&self) -> bool {
        self.sweep.experiment.run.shard.is_some()
    }

    pub fn records_curves(&self, grid: &Grid) -> bool {
        let streams = grid.settings.len() * self.sweep.orders().min(curves::MOST_ORDERS);
        self.sweep.experiment.curves == Curves::All
            || (grid.settings.len() <= MOST_RECORDED_SETTINGS && streams <= MOST_RECORDED_STREAMS)
    }

    /// Whether a stream's function is kept in case it wins, which saves running a long stream twice.
    pub fn keeps_function(&self, stream: usize) -> bool {
        let (sweep, grid) = (self.sweep, self.sweep.grid_of_stream(stream));
        let (data, settings) = (&sweep.whole.examples, grid.settings.len());
        let per_output = if grid.design.has_kernel() { data.examples.len() } else { data.features };
        let is_small = settings <= MOST_RECORDED_SETTINGS
            && (4 * per_output * data.outputs * settings) as u64 <= MOST_KEPT_BYTES;
        !self.is_shard() && sweep.folds() == 1 && stream.is_multiple_of(sweep.orders()) && is_small
    }

    /// How many times a stream will be run in all, for so many streams of a grid.
    pub fn runs_of(&self, grid: &Grid, streams: usize) -> usize {
        let replays =
            if self.records_curves(grid) { 0 } else { (BEST_CURVES * self.sweep.orders()).min(streams) };
        streams * (1 + usize::from(self.yardstick.is_some())) + replays
    }
}

/// For each learner: its streams, backend, waves and memory.
pub(super) fn describe(sweep: &Sweep, engine: &Engine) -> Result<Vec<String>> {
    let streams = sweep.streams_of(sweep.experiment.run.shard);
    let describe = |grid: &Grid| {
        let count = sweep.within(grid, &streams).len();
        let pass = Pass { held_out: sweep.whole.held_out.as_ref(), ..Pass::new(grid, &sweep.whole.examples) };
        let forecast = engine.forecast(sweep, &pass, count, count / sweep.folds())?;
        let (backend, device) = forecast.device;
        Ok(format!(
            "{}: {} in {}; memory {} a wave{}, of at most {}; backend {backend} ({device})",
            grid.algorithm,
            counted(count, "stream"),
            counted(forecast.waves, "wave"),
            size_text(forecast.wave_bytes),
            if grid.design.layout().grows() { ", at a guess" } else { "" },
            size_text(forecast.most_bytes),
        ))
    };
    sweep.grids.iter().map(describe).collect()
}
