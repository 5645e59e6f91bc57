//! Estimates the time and memory of a pass, for a dry run.

use std::time::{Duration, Instant};

use super::advance::pays_for_opening;
use super::loaded::Loaded;
use super::{Engine, Pass, Wave, stream_of};
use crate::backend::Processor;
use crate::error::Result;
use crate::experiment::{Backend, Grid, Sweep};
use crate::learner::{Maintenance, Storage};

/// Assumed multiply-adds per second per thread, for a grid too cheap to be worth a timed trial.
const THREAD_RATE: f64 = 1e10;
/// A thread's time to start one stream, summarise it and write its rows.
const HOST_SECONDS: f64 = 3e-6;
/// The most streams in a trial, and the most settings searched for those that share a dictionary.
const MOST_TRIED: usize = 1 << 15;
const MOST_SEARCHED: usize = 1 << 17;

pub(crate) struct Forecast {
    /// The backend and the devices' names. The other fields describe the first device alone.
    pub devices: (Backend, String),
    pub waves: usize,
    pub wave_bytes: u64,
    pub most_bytes: u64,
    pub seconds: f64,
    pub is_tried: bool,
}

impl Engine {
    /// Forecasts a pass of `streams` streams. A costly grid is timed for about as long as `trial`.
    pub(crate) fn forecast(
        &self,
        sweep: &Sweep,
        pass: &Pass,
        streams: usize,
        trial: Duration,
    ) -> Result<Forecast> {
        let (grid, backend, threads) = (pass.grid, self.options.backend, self.cpu.threads());
        let card = if backend == Backend::Gpu { self.cards()?.first() } else { None };
        let program =
            card.map(|card| self.program(card, pass, streams.clamp(1, grid.settings.len()))).transpose()?;
        let holder = (program.as_ref().map(|program| program.gpu), self.memory());
        let size = self.wave_size(sweep, pass, grid.settings.start, streams, holder)?;
        let host = HOST_SECONDS * streams as f64 / threads as f64;
        let mut seconds =
            sweep.typical_cost(grid) * streams as f64 / THREAD_RATE / threads.min(streams.max(1)) as f64;
        let is_tried = seconds > trial.as_secs_f64();
        if is_tried {
            let (cpu, sample) =
                (self.cpu.for_pass(self.room(holder)), sample(sweep, grid, size.streams.min(streams)));
            let processor = program.as_ref().map_or(&cpu as &dyn Processor, |program| program);
            seconds = time_of(processor, sweep, pass, &sample, trial)? * streams as f64 / sample.len() as f64;
        }
        let joins = matches!(backend, Backend::Gpu | Backend::Both) || pays_for_opening(seconds);
        let cards = if joins { self.cards()? } else { &[] };
        let devices = (backend != Backend::Gpu).then_some(None).into_iter().chain(cards.iter().map(Some));
        let names = Vec::from_iter(devices.map(|card| self.describe(card).1)).join(" + ");
        let backend = match backend {
            Backend::Auto if cards.is_empty() => Backend::Cpu,
            Backend::Auto => Backend::Both,
            chosen => chosen,
        };
        Ok(Forecast {
            devices: (backend, names),
            waves: streams.div_ceil(size.streams),
            wave_bytes: size.bytes * size.streams.min(streams) as u64,
            most_bytes: self.memory(),
            seconds: seconds + host,
            is_tried,
        })
    }
}

/// Samples streams from across a grid, so that they share about as much work as the streams of a real wave.
fn sample(sweep: &Sweep, grid: &Grid, most: usize) -> Vec<usize> {
    let (all, most) =
        (&grid.settings, most.min(if grid.design.has_kernel() { MOST_TRIED / 16 } else { MOST_TRIED }));
    let settings = if grid.design.storage() == Storage::Dictionary {
        let middle = all.start + all.len() / 2;
        let near =
            middle.saturating_sub(MOST_SEARCHED / 2).max(all.start)..all.end.min(middle + MOST_SEARCHED / 2);
        let key = grid.sharing_key(middle);
        Vec::from_iter(near.filter(|&setting| grid.sharing_key(setting) == key).take(most))
    } else {
        let count = most.min(all.len());
        (0..count).map(|at| all.start + (2 * at + 1) * all.len() / (2 * count)).collect()
    };
    let orders = (0..sweep.orders()).step_by(sweep.folds());
    orders
        .flat_map(|order| settings.iter().map(move |setting| setting * sweep.orders() + order))
        .take(most)
        .collect()
}

/// Estimates the seconds that some streams would take, by timing their first rounds.
fn time_of(
    processor: &dyn Processor,
    sweep: &Sweep,
    pass: &Pass,
    numbers: &[usize],
    trial: Duration,
) -> Result<f64> {
    let (grid, began) = (pass.grid, Instant::now());
    let streams = Vec::from_iter(numbers.iter().map(|&stream| stream_of(sweep, grid, stream)));
    let mut loaded = Loaded::new(processor, pass, &streams, &Wave::fresh(numbers))?;
    let last = sweep.rounds_by_fold()[0];
    // The rounds, seconds and mean support size at the last two measurements.
    let (mut before, mut now) = ([0.0; 3], [0.0, began.elapsed().as_secs_f64(), 0.0]);
    while loaded.rounds < last && (loaded.rounds == 0 || began.elapsed() < trial / 2) {
        let until = last.min(loaded.rounds + (loaded.rounds / 2).max(16));
        while loaded.rounds < until {
            loaded.advance(until)?;
        }
        let support = loaded.tallies()?.iter().map(|tally| f64::from(tally.support)).sum::<f64>();
        (before, now) = (now, [until.into(), began.elapsed().as_secs_f64(), support / numbers.len() as f64]);
    }
    let most = streams.iter().map(|stream| f64::from(Maintenance::most_support(&stream.maintenance)));
    let power = if grid.design.representation.projects() { 1.5 } else { 1.0 };
    Ok(extrapolate([before, now], last.into(), most.sum::<f64>() / streams.len() as f64, power))
}

/// Assumes that the support size keeps growing as a power of the rounds, up to `most`, and that a round costs size^`power`.
fn extrapolate([before, now]: [[f64; 3]; 2], last: f64, most: f64, power: f64) -> f64 {
    const STEPS: u32 = 64;
    let ([rounds, seconds, support], a_round) = (now, (now[1] - before[1]) / (now[0] - before[0]));
    let growth = (support / before[2]).ln() / (rounds / before[0]).ln();
    let size = |round: f64| (support * (round / rounds).powf(growth.min(1.0))).min(most);
    let cost = |round: f64| match growth > 0.0 {
        true => a_round * (size(round) / support.midpoint(before[2])).powf(power),
        false => a_round,
    };
    let step = (last - rounds) / f64::from(STEPS);
    seconds + (0..STEPS).map(|at| step * cost(rounds + step * (f64::from(at) + 0.5))).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trial_is_carried_on_as_its_support_set_grows() {
        let weights = [[100.0, 1.0, 0.0], [200.0, 2.0, 0.0]];
        assert!((extrapolate(weights, 1000.0, 1e9, 1.0) - 10.0).abs() < 1e-9);
        // Round t has t rows, and takes t microseconds.
        let expansion = [[100.0, 0.005, 100.0], [200.0, 0.02, 200.0]];
        assert!((extrapolate(expansion, 1000.0, 1e9, 1.0) - 0.5).abs() < 1e-9);
        assert!((extrapolate(expansion, 1000.0, 200.0, 1.0) - 0.18).abs() < 1e-9);
    }
}
