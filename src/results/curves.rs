//! Learning curves, averaged over a setting's streams.

use super::moments::Moments;
use crate::data::Task;
use crate::engine::{Mark, Outcome};
use crate::experiment::Sweep;
use crate::learner::Design;

const POINTS: u32 = 64;
/// Curves average no more of a setting's streams than this, which bounds the memory for their histories.
pub(super) const MOST_ORDERS: usize = 1024;

pub(super) const METRICS: [&str; 7] =
    ["error_rate", "window_error_rate", "mae", "window_mae", "cost", "window_cost", "support"];

/// Evenly spaced rounds that end with the last. Every fold has as many.
pub(super) fn stops_by_fold(sweep: &Sweep) -> Vec<Vec<u32>> {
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

/// The rounds at a point of a curve, and the [`METRICS`] over the streams that got that far.
pub(super) fn point(design: &Design, outcomes: &[Outcome], at: usize) -> (u32, [Moments; METRICS.len()]) {
    let (mut rounds, mut point) = (0, <[Moments; METRICS.len()]>::default());
    for history in
        outcomes.iter().take(MOST_ORDERS).map(|outcome| &outcome.history).filter(|marks| marks.len() > at)
    {
        let before = at.checked_sub(1).map_or_else(Mark::default, |before| history[before]);
        rounds = rounds.max(history[at].rounds);
        for (moments, value) in point.iter_mut().zip(values(design, &before, &history[at])) {
            value.inspect(|&value| moments.add(value));
        }
    }
    (rounds, point)
}

/// In the order of [`METRICS`]. A window is the rounds since the stop before.
fn values(design: &Design, before: &Mark, now: &Mark) -> [Option<f64>; METRICS.len()] {
    let (rounds, mistakes) = (f64::from(now.rounds), f64::from(now.mistakes));
    let window = rounds - f64::from(before.rounds);
    let window_error = (now.error - before.error).max(0.0) / window;
    let only = |wanted: Task, value: f64| (design.problem.task == wanted).then_some(value);
    [
        Some(mistakes / rounds),
        Some((mistakes - f64::from(before.mistakes)) / window),
        only(Task::Regression, now.error / rounds),
        only(Task::Regression, window_error),
        only(Task::CostSensitive, now.error),
        only(Task::CostSensitive, window_error),
        design.has_kernel().then_some(f64::from(now.support)),
    ]
}
