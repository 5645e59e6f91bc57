//! What predictions that ignore the features would score: the best constant, and repeating the previous label.

use super::Metric;
use crate::data::{Example, Examples, Task};
use crate::engine::Outcome;
use crate::experiment::Sweep;
use crate::learner::Tally;
use crate::math::Total;

#[derive(Clone, Copy)]
enum Guess<'a> {
    Value(f32),
    Class(usize),
    /// All the labels, most relevant first.
    Ranking(&'a [u32]),
    Set(&'a [u32]),
}

fn label_of<'a>(data: &'a Examples, example: &Example) -> Guess<'a> {
    match data.problem.task {
        Task::Regression => Guess::Value(example.y),
        Task::Binary => Guess::Class((example.y > 0.0).into()),
        Task::Multiclass => Guess::Class(data.relevant_of(example)[0] as usize),
        Task::Multilabel => Guess::Set(data.relevant_of(example)),
        Task::CostSensitive => {
            Guess::Class(data.costs_of(example).iter().position(|cost| cost.rho == 0.0).unwrap_or(0))
        }
    }
}

/// The rows that a metric is measured on, and the online metric that measures them in the same way.
pub(crate) struct Baselines<'a> {
    sweep: &'a Sweep,
    metric: &'static Metric,
    data: &'a Examples,
    rows: std::ops::Range<usize>,
    /// How often a stream meets each of the rows, on average. It scales the metrics that are totals.
    passes: f64,
    /// Held-out rows with a label that training lacks. Every prediction misses them.
    unseen: u32,
}

impl<'a> Baselines<'a> {
    /// `skipped` rounds at the start are not scored. There is no baseline for a metric of the learner, such as `updates`.
    pub fn new(sweep: &'a Sweep, metric: &Metric, skipped: u32) -> Option<Self> {
        let (data, name) = (&sweep.whole.examples, metric.name.strip_prefix("test_"));
        let online = name.map_or(metric.name, |name| if name == "error" { "error_rate" } else { name });
        let is_of_predictions =
            ["mistakes", "error_rate", "balanced_error", "f1", "mae", "rmse", "cost", "mean_cost"]
                .contains(&online);
        let metric = Metric::named(online)
            .filter(|_| is_of_predictions && !data.problem.candidates && sweep.live_rounds.is_none())?;
        let held_out = if sweep.folds() > 1 { 1.0 / sweep.folds() as f64 } else { 0.0 };
        let all = Self { sweep, metric, data, rows: 0..data.len() as usize, passes: 1.0, unseen: 0 };
        match (name, &sweep.whole.held_out) {
            (None, _) => Some(Self {
                rows: skipped as usize..all.rows.end,
                passes: f64::from(sweep.experiment.epochs) * (1.0 - held_out),
                ..all
            }),
            (_, Some(own)) => Some(Self {
                data: &own.examples,
                rows: 0..own.known() as usize,
                unseen: own.unseen as u32,
                ..all
            }),
            // The folds together hold each row out once. The labels that they hold out have no noise.
            _ => sweep.experiment.label_noise.is_none().then_some(Self { passes: held_out, ..all }),
        }
    }

    fn figure<'g>(&self, guess_at: impl Fn(usize) -> Guess<'g>) -> Option<f64> {
        let (mut counts, mut errors) = ([self.unseen, self.unseen, 0, 0], [0.0; 2]);
        for row in self.rows.clone() {
            let example = &self.data.examples[row];
            let (is_wrong, is_positive, error) = match (label_of(self.data, example), guess_at(row)) {
                (Guess::Value(y), Guess::Value(guess)) => {
                    (false, false, (f64::from(y) - f64::from(guess)).abs())
                }
                (Guess::Class(y), Guess::Class(guess)) => {
                    let has_costs = self.data.problem.task == Task::CostSensitive;
                    (
                        y != guess,
                        y == 1,
                        if has_costs { self.data.costs_of(example)[guess].rho.into() } else { 0.0 },
                    )
                }
                (Guess::Set(y), Guess::Ranking(all)) => {
                    (all[..y.len()].iter().any(|own| !y.contains(own)), false, 0.0)
                }
                (Guess::Set(y), Guess::Set(guess)) => (y != guess, false, 0.0),
                _ => return None,
            };
            let events = [true, is_wrong, is_positive, is_positive && is_wrong];
            counts.iter_mut().zip(events).for_each(|(count, event)| *count += u32::from(event));
            errors = [errors[0] + error, errors[1] + error * error];
        }
        let [rounds, mistakes, positives, false_negatives] = counts;
        let [error, squared_error] = errors.map(Total::of);
        let tally =
            Tally { rounds, mistakes, positives, false_negatives, error, squared_error, ..Tally::default() };
        let figure =
            self.metric.of(&self.sweep.grids.first()?.design, &Outcome { tally, ..Outcome::default() });
        Some(
            figure.number()?
                * if ["mistakes", "cost"].contains(&self.metric.name) { self.passes } else { 1.0 },
        )
    }

    /// The figure of the constant prediction that is best on the scored rows.
    pub fn constant(&self) -> Option<f64> {
        let examples = &self.data.examples[self.rows.clone()];
        let mut commonest = Vec::from_iter(0..self.data.outputs as u32);
        if matches!(self.data.problem.task, Task::Multiclass | Task::Multilabel) {
            let mut counts = vec![0_u32; self.data.outputs];
            examples
                .iter()
                .flat_map(|own| self.data.relevant_of(own))
                .for_each(|&class| counts[class as usize] += 1);
            commonest.sort_by_key(|&class| std::cmp::Reverse(counts[class as usize]));
        }
        let guesses = match self.data.problem.task {
            Task::Binary => vec![Guess::Class(0), Guess::Class(1)],
            Task::CostSensitive => (0..self.data.outputs).map(Guess::Class).collect(),
            Task::Multiclass => commonest.iter().take(2).map(|&class| Guess::Class(class as usize)).collect(),
            Task::Multilabel => vec![Guess::Ranking(&commonest)],
            // The median has the least absolute error, and the mean the least squared error.
            Task::Regression => {
                let mut targets = Vec::from_iter(examples.iter().map(|example| example.y));
                let mean = targets.iter().copied().map(f64::from).sum::<f64>() / targets.len() as f64;
                let median =
                    *targets.select_nth_unstable_by(examples.len().checked_sub(1)? / 2, f32::total_cmp).1;
                vec![Guess::Value(median), Guess::Value(mean as f32)]
            }
        };
        let figures = guesses.into_iter().filter_map(|guess| self.figure(|_| guess));
        figures.min_by(|&a, &b| self.metric.badness(Some(a)).total_cmp(&self.metric.badness(Some(b))))
    }

    /// The figure of repeating the previous row's label, if the scored rows follow others in file order.
    pub fn previous_label(&self) -> Option<f64> {
        self.rows.start.checked_sub(1)?;
        self.figure(|row| label_of(self.data, &self.data.examples[row - 1]))
    }
}
