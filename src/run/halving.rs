//! `--search halving`: most settings stop after a share of their rounds.
//!
//! Surviving settings restart from round 0. That costs 3/16 of a full sweep where resuming would cost 5/32, but no state
//! stays in memory between two rungs, so any `--memory` cap can be met, and a checkpoint needs only outcomes.

use super::advance::Run;
use crate::engine::Outcome;
use crate::error::Result;
use crate::experiment::{Grid, Search, Sweep};
use crate::results::Metric;

/// Each rung runs a stream's rounds divided by this number.
const RUNGS: [u32; 2] = [16, 4];
const LEAST_KEPT: usize = 16;

fn kept_of(settings: usize) -> usize {
    settings.div_ceil(4).max(LEAST_KEPT).min(settings)
}

/// The share of a full sweep's rounds that a grid is expected to take.
pub(super) fn share_of_rounds(sweep: &Sweep, grid: &Grid) -> f64 {
    let own = sweep.grids.iter().filter(|other| other.learner == grid.learner);
    let all: usize = own.map(|grid| grid.settings.len()).sum();
    let (mut left, mut work) = (all, 0.0);
    for rung in RUNGS.into_iter().filter(|_| sweep.experiment.search == Search::Halving) {
        work += if kept_of(left) < left { left as f64 / f64::from(rung) } else { 0.0 };
        left = kept_of(left);
    }
    (work + left as f64) / all as f64
}

/// Runs the rungs, and returns the surviving streams in ascending order.
pub(super) fn halve(run: &mut Run) -> Result<Vec<usize>> {
    let sweep = run.session.sweep;
    let (metric, orders, rounds) = (Metric::online(sweep), sweep.orders(), sweep.rounds_by_fold());
    let streams_of = |&setting: &usize| setting * orders..(setting + 1) * orders;
    let settings_of = |grids: &[Grid]| Vec::from_iter(grids.iter().flat_map(|grid| grid.settings.clone()));
    let mut learners = Vec::from_iter(sweep.by_learner().map(settings_of));
    for rung in RUNGS.into_iter().filter(|_| !rounds.contains(&1)) {
        let last = Vec::from_iter(rounds.iter().map(|rounds| rounds.div_ceil(rung)));
        // After a resume, an outcome from a later rung may have replaced this rung's. If so, the setting survived this rung.
        let has_passed = |outcomes: &[Option<Outcome>], setting: &usize| {
            streams_of(setting).any(|at| {
                outcomes[at]
                    .as_ref()
                    .is_some_and(|own| own.tally.rounds + u32::from(own.failed()) > last[sweep.fold_of(at)])
            })
        };
        let outcomes = &run.work.outcomes;
        let contested = learners.iter().filter(|settings| kept_of(settings.len()) < settings.len()).flatten();
        let is_there = |&at: &usize| {
            outcomes[at]
                .as_ref()
                .is_some_and(|own| own.failed() || own.tally.rounds == last[sweep.fold_of(at)])
        };
        let open = contested.filter(|setting| !has_passed(outcomes, setting)).flat_map(streams_of);
        run.drop_at(&Vec::from_iter(open.filter(|at| !is_there(at))), &last)?;
        for settings in &mut learners {
            let outcomes = &run.work.outcomes;
            let merit = |setting: usize| {
                let (own, design) =
                    (outcomes[streams_of(&setting)].iter().flatten(), &sweep.grid_of(setting).design);
                let standing = (!has_passed(outcomes, &setting), own.clone().any(Outcome::failed));
                (standing, metric.merit(design, own), setting)
            };
            let mut merits = Vec::from_iter(settings.iter().copied().map(merit));
            merits.sort_unstable();
            *settings = merits.iter().take(kept_of(settings.len())).map(|&(.., setting)| setting).collect();
            settings.sort_unstable();
        }
    }
    Ok(learners.iter().flatten().flat_map(streams_of).collect())
}
