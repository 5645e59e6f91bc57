//! Learning curves, averaged over a setting's streams.

use super::Findings;
use super::metrics::{Curve, METRICS, Metric};
use super::statistics::Moments;
use crate::engine::{Mark, Outcome};
use crate::experiment::Sweep;
use crate::learner::Design;

pub(crate) const POINTS: u32 = 64;
/// A curve averages at most this many of a setting's streams, which bounds the memory for their histories.
pub(crate) const MOST_ORDERS: usize = 1024;

/// The metrics that have curves: those with a window, then the rest.
fn curves() -> impl Iterator<Item = (&'static Metric, &'static Curve)> {
    let all = || METRICS.iter().filter_map(|metric| Some((metric, metric.curve.as_ref()?)));
    all().filter(|(_, curve)| curve.window.is_some()).chain(all().filter(|(_, curve)| curve.window.is_none()))
}

/// The columns of `curves.csv` that follow the parameters.
pub(crate) fn columns() -> impl Iterator<Item = String> {
    let names = curves().flat_map(|(metric, curve)| {
        [metric.name.into()].into_iter().chain(curve.window.map(|_| format!("window_{}", metric.name)))
    });
    let figures = names.flat_map(|name: String| Moments::columns(&name));
    ["rounds".into()]
        .into_iter()
        .chain(figures)
        .chain(["streams".into()])
        .chain(["loss", "regret"].into_iter().flat_map(Moments::columns))
}

/// For each fold, evenly spaced rounds that end with its last round. All folds get the same number of points.
pub(crate) fn stops_by_fold(sweep: &Sweep) -> Vec<Vec<u32>> {
    let rounds = sweep.rounds_by_fold();
    let points = u64::from(rounds.iter().fold(POINTS, |points, &rounds| points.min(rounds)));
    rounds
        .iter()
        .map(|&rounds| (1..=points).map(|at| (u64::from(rounds) * at).div_ceil(points) as u32).collect())
        .collect()
}

/// How many points a setting's curve has.
pub(super) fn length(outcomes: &[Outcome]) -> usize {
    outcomes.iter().take(MOST_ORDERS).map(|outcome| outcome.history.len()).max().unwrap_or(0)
}

/// The histories that are long enough to include point `at`.
fn reaching(outcomes: &[Outcome], at: usize) -> impl Iterator<Item = &[Mark]> {
    outcomes
        .iter()
        .take(MOST_ORDERS)
        .map(|outcome| &outcome.history[..])
        .filter(move |marks| marks.len() > at)
}

pub(super) fn streams_at(outcomes: &[Outcome], at: usize) -> usize {
    reaching(outcomes, at).count()
}

/// The round number at a point of a curve, and the metrics over the streams that got that far.
pub(super) fn point(design: &Design, outcomes: &[Outcome], at: usize) -> (u32, Vec<Moments>) {
    let before = |history: &[Mark]| at.checked_sub(1).map_or_else(Mark::default, |before| history[before]);
    let mut point = Vec::new();
    for (metric, curve) in curves() {
        let histories = || reaching(if (metric.applies)(design) { outcomes } else { &[] }, at);
        point.push(histories().map(|history| (curve.so_far)(&history[at])).collect());
        if let Some(sum) = curve.window {
            let mean = |now: Mark, before: Mark| {
                (sum(&now) - sum(&before)).max(0.0) / (f64::from(now.rounds) - f64::from(before.rounds))
            };
            point.push(histories().map(|history| mean(history[at], before(history))).collect());
        }
    }
    (reaching(outcomes, at).map(|history| history[at].rounds).max().unwrap_or(0), point)
}

/// A setting's cumulative loss at a point of its curve, and its regret: that loss less the comparator's.
pub(super) fn loss_and_regret(found: &Findings, setting: usize, at: usize) -> [Moments; 2] {
    let streams = found.outcomes_of(setting).iter().take(MOST_ORDERS).zip(setting * found.sweep.orders()..);
    let losses = streams.filter_map(|(outcome, stream)| Some((outcome.history.get(at)?.loss, stream)));
    let regrets = losses
        .clone()
        .filter_map(|(loss, stream)| Some(loss - found.comparator_losses.get(&stream)?.get(at)?));
    [losses.map(|(loss, _)| loss).collect(), regrets.collect()]
}
