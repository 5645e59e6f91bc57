//! The figures of one stream.

use super::Cell;
use super::moments::Moments;
use crate::data::Task;
use crate::engine::Outcome;
use crate::error::{Result, refuse, unknown};
use crate::experiment::Sweep;
use crate::learner::catalogue::Basis;
use crate::learner::{Design, Storage, Tally};

#[derive(Debug)]
pub(super) struct Metric {
    pub name: &'static str,
    applies: fn(&Design) -> bool,
    value: fn(&Outcome) -> Cell,
}

impl Metric {
    pub fn of(&self, design: &Design, outcome: &Outcome) -> Cell {
        if (self.applies)(design) { (self.value)(outcome) } else { Cell::Empty }
    }

    pub fn over<'o>(&self, design: &Design, outcomes: impl IntoIterator<Item = &'o Outcome>) -> Moments {
        outcomes.into_iter().filter_map(|outcome| self.of(design, outcome).number()).collect()
    }

    /// Least for the best value, and most where there is none.
    pub fn badness(&self, value: Option<f64>) -> f64 {
        value.map_or(f64::INFINITY, |value| if self.name == "f1" { -value } else { value })
    }

    pub fn for_ranking(sweep: &Sweep) -> Result<&'static Self> {
        let name = sweep.experiment.rank_by.as_deref().unwrap_or(own_metric(sweep.task()));
        let name = name.strip_suffix("_mean").unwrap_or(name);
        let Some(metric) = METRICS.iter().find(|metric| metric.name == name) else {
            return Err(unknown("metric", name, &Vec::from_iter(METRICS.iter().map(|metric| metric.name)))
                .at("--rank-by"));
        };
        if name == "test_error" && !sweep.has_held_out() {
            refuse!("--rank-by test_error needs held-out data; pass --test FILE or --folds K");
        }
        if !sweep.grids.iter().any(|grid| (metric.applies)(&grid.design)) {
            refuse!(
                "--rank-by {name}: none of these learners has that figure on a {} task; choose another",
                sweep.task()
            );
        }
        Ok(metric)
    }
}

/// A task's own figure of merit, which its curves have and its settings rank by unless the user says otherwise.
pub(crate) fn own_metric(task: Task) -> &'static str {
    match task {
        Task::Regression => "mae",
        Task::CostSensitive => "cost",
        Task::Binary | Task::Multiclass | Task::Multilabel => "error_rate",
    }
}

const fn metric(name: &'static str, applies: fn(&Design) -> bool, value: fn(&Outcome) -> Cell) -> Metric {
    Metric { name, applies, value }
}

fn count(value: u32) -> Cell {
    Cell::Integer(value.into())
}

fn ratio(part: impl Into<f64>, whole: impl Into<f64>) -> Option<f64> {
    Some(part.into() / whole.into()).filter(|ratio| ratio.is_finite())
}

fn always(_: &Design) -> bool {
    true
}

fn is_binary(design: &Design) -> bool {
    design.problem.task == Task::Binary
}

fn is_regression(design: &Design) -> bool {
    design.problem.task == Task::Regression
}

fn is_costed(design: &Design) -> bool {
    design.problem.task == Task::CostSensitive
}

fn false_positives(tally: &Tally) -> u32 {
    tally.mistakes - tally.false_negatives
}

fn balanced_error(tally: &Tally) -> Option<f64> {
    let missed = ratio(tally.false_negatives, tally.positives)?;
    Some((missed + ratio(false_positives(tally), tally.rounds - tally.positives)?) / 2.0)
}

fn f1(tally: &Tally) -> Option<f64> {
    let found_twice = 2.0 * f64::from(tally.positives - tally.false_negatives);
    ratio(found_twice, found_twice + f64::from(tally.mistakes))
}

/// In the order of the columns.
pub(super) const METRICS: &[Metric] = &[
    metric("rounds", always, |o| count(o.tally.rounds)),
    metric("mistakes", always, |o| count(o.tally.mistakes)),
    metric("ties", |design| !is_regression(design) && !is_costed(design), |o| count(o.tally.ties)),
    metric("error_rate", always, |o| ratio(o.tally.mistakes, o.tally.rounds).into()),
    metric("loss", always, |o| Cell::Number(o.tally.loss.value())),
    metric("updates", always, |o| count(o.tally.updates)),
    metric("support", |design| design.has_kernel(), |o| count(o.tally.support)),
    metric("false_positives", is_binary, |o| count(false_positives(&o.tally))),
    metric("false_negatives", is_binary, |o| count(o.tally.false_negatives)),
    metric("balanced_error", is_binary, |o| balanced_error(&o.tally).into()),
    metric("f1", is_binary, |o| f1(&o.tally).into()),
    metric("mae", is_regression, |o| ratio(o.tally.error.value(), o.tally.rounds).into()),
    metric("rmse", is_regression, |o| {
        ratio(o.tally.squared_error.value(), o.tally.rounds).map(f64::sqrt).into()
    }),
    metric("cost", is_costed, |o| Cell::Number(o.tally.error.value())),
    metric(
        "kappa_violations",
        |design| design.rule.is_passive_aggressive(),
        |o| count(o.tally.kappa_violations),
    ),
    metric("floor_decisions", |design| design.representation.projects(), |o| count(o.tally.floor_decisions)),
    metric(
        "weight_norm",
        |design| design.storage() != Storage::Support(Basis::Rows),
        |o| Cell::Number(o.norm),
    ),
    metric("test_error", always, |o| o.test_error.into()),
];
