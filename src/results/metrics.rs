//! The metrics of one stream, each declared once: its column, where it applies, its direction and its curve.

use std::cmp::{Ordering, Reverse};

use super::Cell;
use super::statistics::Moments;
use crate::data::Task;
use crate::engine::{Figures, Mark, Outcome};
use crate::error::{Result, refuse, unknown};
use crate::experiment::Sweep;
use crate::learner::catalogue::Basis;
use crate::learner::{Design, Storage, Tally};

#[derive(Debug)]
pub(crate) struct Metric {
    pub name: &'static str,
    pub is_higher_better: bool,
    pub(super) needs_held_out: bool,
    pub(super) applies: fn(&Design) -> bool,
    value: fn(&Outcome) -> Cell,
    pub(super) curve: Option<Curve>,
}

#[derive(Debug)]
pub(super) struct Curve {
    pub so_far: fn(&Mark) -> f64,
    /// The running total from which the mean over the rounds since the previous mark is computed.
    pub window: Option<fn(&Mark) -> f64>,
}

impl Metric {
    const fn new(name: &'static str, applies: fn(&Design) -> bool, value: fn(&Outcome) -> Cell) -> Self {
        Self { name, is_higher_better: false, needs_held_out: false, applies, value, curve: None }
    }

    const fn with_curve(self, so_far: fn(&Mark) -> f64, window: Option<fn(&Mark) -> f64>) -> Self {
        Self { curve: Some(Curve { so_far, window }), ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        METRICS.iter().chain(HELD_OUT).find(|metric| metric.name == name)
    }

    /// The metrics that appear in a sweep's tables.
    pub(super) fn shown(sweep: &Sweep) -> Vec<&'static Self> {
        METRICS.iter().chain(HELD_OUT.iter().filter(|_| sweep.has_held_out())).collect()
    }

    /// The held-out version of a task's default metric.
    pub fn held_out_of_task(task: Task) -> &'static Self {
        Self::of_task(task)[0].held_out_twin().unwrap_or(&HELD_OUT[0])
    }

    /// The same metric on held-out data.
    pub(super) fn held_out_twin(&self) -> Option<&'static Self> {
        Self::named(&format!(
            "test_{}",
            self.name.replace("error_rate", "error").replace("mean_cost", "cost")
        ))
    }

    /// A task's default ranking metric, and a second metric to show beside it.
    pub fn of_task(task: Task) -> [&'static Self; 2] {
        match task {
            Task::Regression => [&MAE, &RMSE],
            Task::CostSensitive => [&COST, &ERROR_RATE],
            Task::Binary | Task::Multiclass | Task::Multilabel => [&ERROR_RATE, &MISTAKES],
        }
    }

    /// The online metric that suits any learner. A total cost would reward memorising the rows over several epochs.
    pub fn of_any_learner(sweep: &Sweep) -> &'static Self {
        match sweep.task() {
            Task::CostSensitive if sweep.experiment.rates_first_epoch() => &MEAN_COST,
            task => Self::of_task(task)[0],
        }
    }

    /// The metric that ranks unless `--rank-by` names one. Folds exist to choose a setting, but a test file must stay unseen.
    pub fn by_default(sweep: &Sweep, are_all_logistic: bool) -> &'static Self {
        let online = if are_all_logistic { &LOG_LOSS } else { Self::of_any_learner(sweep) };
        online.held_out_twin().filter(|_| sweep.folds() > 1).unwrap_or(online)
    }

    /// A note if this ranking metric was chosen for the user, and is not simply the task's.
    pub fn note(&self, sweep: &Sweep) -> Option<String> {
        (sweep.experiment.rank_by.is_none() && self.name != Self::of_task(sweep.task())[0].name)
            .then(|| format!("the settings rank by {}; --rank-by chooses another metric", self.name))
    }

    /// The ranking metric if it is an online one, or else the online metric that stands in for it.
    pub fn online(sweep: &Sweep) -> &'static Self {
        match Self::for_ranking(sweep) {
            Ok(metric) if !metric.needs_held_out => metric,
            Ok(metric) if metric.name == "test_log_loss" => &LOG_LOSS,
            _ => Self::of_any_learner(sweep),
        }
    }

    /// Whether the metric is a proportion, which papers give as a percentage.
    pub fn is_share(&self) -> bool {
        let name = self.name.trim_start_matches("test_");
        [
            "error",
            "error_rate",
            "balanced_error",
            "f1",
            "macro_f1",
            "precision",
            "recall",
            "auc",
            "average_precision",
        ]
        .contains(&name)
    }

    /// Whether the metric judges the scores themselves, and not only the labels that they predict.
    pub fn judges_scores(&self) -> bool {
        ["log_loss", "auc", "average_precision"].contains(&self.name.trim_start_matches("test_"))
    }

    pub fn for_ranking(sweep: &Sweep) -> Result<&'static Self> {
        let name =
            sweep.experiment.rank_by.as_deref().unwrap_or(Self::by_default(sweep, sweep.has_log_loss()).name);
        let name = name.strip_suffix("_mean").unwrap_or(name);
        let Some(metric) = Self::named(name).or_else(|| Self::named(&format!("test_{name}"))) else {
            let names = Vec::from_iter(METRICS.iter().chain(HELD_OUT).map(|metric| metric.name));
            return Err(unknown("metric", name, &names).at("--rank-by"));
        };
        if metric.needs_held_out && !sweep.has_held_out() {
            refuse!("--rank-by={name} needs held-out data; pass --test FILE or --folds K");
        }
        if !sweep.grids.iter().any(|grid| (metric.applies)(&grid.design)) {
            let (task, own) = (sweep.task(), Self::of_task(sweep.task())[0]);
            let own = if metric.needs_held_out { Self::held_out_of_task(task) } else { own }.name;
            refuse!(
                "--rank-by={name}: none of these learners has that figure on a {task} task; choose another, such as {own}"
            );
        }
        if !sweep.experiment.metrics.is_empty() && !sweep.has_held_out() {
            refuse!("--metrics needs held-out data; pass --test FILE or --folds K");
        }
        if !sweep.experiment.metrics.is_empty() && sweep.task() != Task::Binary {
            refuse!("--metrics is for the binary task, but this one is {}; leave it out", sweep.task());
        }
        Ok(metric)
    }

    pub fn of(&self, design: &Design, outcome: &Outcome) -> Cell {
        if (self.applies)(design) { (self.value)(outcome) } else { Cell::Empty }
    }

    pub fn over<'o>(&self, design: &Design, outcomes: impl IntoIterator<Item = &'o Outcome>) -> Moments {
        if !(self.applies)(design) {
            return Moments::default();
        }
        outcomes.into_iter().filter_map(|outcome| self.of(design, outcome).number()).collect()
    }

    /// A sort key: lowest for the best value, and infinite for a missing value.
    pub fn badness(&self, value: Option<f64>) -> f64 {
        value.map_or(f64::INFINITY, |value| if self.is_higher_better { -value } else { value })
    }

    /// The sort key of a setting: the metric's mean over its streams, and for ties their mean loss.
    pub fn merit<'o>(&self, design: &Design, outcomes: impl Iterator<Item = &'o Outcome> + Clone) -> Merit {
        // Means of equal totals may differ in their last bits, which must not decide.
        let rounded = |mean: f64| f64::from_bits((mean.to_bits() + (1 << 11)) >> 12 << 12);
        Merit(
            [self, &LOSS]
                .map(|metric| metric.badness(metric.over(design, outcomes.clone()).mean().map(rounded))),
        )
    }

    /// The settings, best first. Finished settings lead, then dropped ones (latest dropped first), then any with a stream
    /// that failed. Settings of equal merit keep their order.
    pub fn rank(&self, sweep: &Sweep, outcomes: &[Option<Outcome>]) -> Vec<usize> {
        let online = Self::online(sweep);
        let merit = |(setting, streams): (usize, &[Option<Outcome>])| {
            let (own, design) = (streams.iter().flatten(), &sweep.grid_of(setting).design);
            let dropped =
                own.clone().find(|outcome| outcome.is_dropped()).map(|outcome| Reverse(outcome.tally.rounds));
            let metric = if dropped.is_some() { online } else { self };
            ((own.clone().any(Outcome::failed), dropped), metric.merit(design, own))
        };
        let merits: Vec<_> = outcomes.chunks(sweep.orders()).enumerate().map(merit).collect();
        let mut ranking = Vec::from_iter(0..sweep.settings());
        ranking.sort_by_key(|&setting| merits[setting]);
        ranking
    }
}

/// Figures that are compared in turn. The least is the best.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Merit([f64; 2]);

impl Merit {
    /// The figure of the ranking metric itself.
    pub fn badness(self) -> f64 {
        self.0[0]
    }
}

impl Eq for Merit {}

impl Ord for Merit {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0[0].total_cmp(&other.0[0]).then(self.0[1].total_cmp(&other.0[1]))
    }
}

impl PartialOrd for Merit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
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

fn has_two_classes(design: &Design) -> bool {
    design.has_two_classes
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

fn mean_error(outcome: &Outcome) -> Cell {
    ratio(outcome.rated().error.value(), outcome.rated().rounds).into()
}

const MISTAKES: Metric = Metric::new("mistakes", always, |o| count(o.tally.mistakes));
const ERROR_RATE: Metric =
    Metric::new("error_rate", always, |o| ratio(o.rated().mistakes, o.rated().rounds).into()).with_curve(
        |mark| f64::from(mark.mistakes) / f64::from(mark.rounds),
        Some(|mark| mark.mistakes.into()),
    );
const LOSS: Metric = Metric::new("loss", always, |o| Cell::Number(o.tally.loss.value()));
const MAE: Metric = Metric::new("mae", is_regression, mean_error)
    .with_curve(|mark| mark.error / f64::from(mark.rounds), Some(|mark| mark.error));
const LOG_LOSS: Metric = Metric { name: "log_loss", applies: |design| design.has_log_loss, ..MAE };
const MEAN_COST: Metric = Metric::new("mean_cost", is_costed, mean_error);
const RMSE: Metric = Metric::new("rmse", is_regression, |o| {
    ratio(o.rated().squared_error.value(), o.rated().rounds).map(f64::sqrt).into()
});
const COST: Metric = Metric::new("cost", is_costed, |o| Cell::Number(o.tally.error.value()))
    .with_curve(|mark| mark.error, Some(|mark| mark.error));
pub(crate) const UPDATES: Metric = Metric::new("updates", always, |o| count(o.tally.updates));
pub(crate) const SUPPORT: Metric = Metric::new("support", Design::has_kernel, |o| count(o.tally.support))
    .with_curve(|mark| mark.support.into(), None);

/// In the order of the columns.
pub(crate) const METRICS: &[Metric] = &[
    Metric::new("rounds", always, |o| count(o.tally.rounds)),
    MISTAKES,
    Metric::new("ties", |design| !is_regression(design) && !is_costed(design), |o| count(o.tally.ties)),
    ERROR_RATE,
    LOSS,
    UPDATES,
    SUPPORT,
    Metric::new("false_positives", has_two_classes, |o| count(false_positives(&o.tally))),
    Metric::new("false_negatives", has_two_classes, |o| count(o.tally.false_negatives)),
    Metric::new("balanced_error", has_two_classes, |o| balanced_error(o.rated()).into()),
    Metric { is_higher_better: true, ..Metric::new("f1", has_two_classes, |o| f1(o.rated()).into()) },
    LOG_LOSS,
    MAE,
    RMSE,
    COST,
    MEAN_COST,
    Metric::new("kappa_violations", |d| d.rule.is_passive_aggressive(), |o| count(o.tally.kappa_violations)),
    Metric::new("floor_decisions", |d| d.representation.projects(), |o| count(o.tally.floor_decisions)),
    Metric::new("weight_norm", |d| d.storage() != Storage::Support(Basis::Rows), |o| Cell::Number(o.norm)),
    Metric::new("nonzero", |d| d.rule.is_sparse(), |o| Cell::Integer(o.nonzero as _)),
];

/// Each line is a column, where it applies, whether higher is better, and its value.
macro_rules! held_out {
    ($($name:literal: $applies:expr, $is_higher_better:literal, $value:expr;)+) => {
        &[$(Metric { needs_held_out: true, is_higher_better: $is_higher_better, ..Metric::new($name, $applies, $value) }),+]
    };
}

fn figure(outcome: &Outcome, get: fn(&Figures) -> Option<f64>) -> Cell {
    outcome.figures.as_deref().and_then(get).into()
}

fn confusion(outcome: &Outcome, at: usize) -> Cell {
    match outcome.figures.as_ref().and_then(|own| Some(own.false_predictions?[at])) {
        Some(count) if count.fract() == 0.0 => Cell::Integer(count as u64),
        weight => weight.into(),
    }
}

const HELD_OUT: &[Metric] = held_out! {
    "test_error": |design| !is_regression(design), false, |o| o.test_error.into();
    "test_false_positives": has_two_classes, false, |o| confusion(o, 0);
    "test_false_negatives": has_two_classes, false, |o| confusion(o, 1);
    "test_balanced_error": Design::has_classes, false, |o| figure(o, |own| own.balanced_error);
    "test_f1": has_two_classes, true, |o| figure(o, |own| own.f1);
    "test_macro_f1": Design::has_classes, true, |o| figure(o, |own| own.macro_f1);
    "test_precision": has_two_classes, true, |o| figure(o, |own| own.precision);
    "test_recall": has_two_classes, true, |o| figure(o, |own| own.recall);
    "test_auc": is_binary, true, |o| figure(o, |own| own.auc);
    "test_average_precision": is_binary, true, |o| figure(o, |own| own.average_precision);
    "test_log_loss": |design| design.has_log_loss, false, |o| figure(o, |own| own.log_loss);
    "test_mae": is_regression, false, |o| o.test_loss.into();
    "test_rmse": is_regression, false, |o| figure(o, |own| own.rmse);
    "test_cost": is_costed, false, |o| o.test_loss.into();
};
