//! A sweep with no algorithm: chooses the scaling, the learners and their first grids, from the data alone.

use super::{Experiment, Learner, Search};
use crate::data::{Dataset, Examples, Missing, Scale, Task};
use crate::words::{number_text, to_digits};

/// A binary task ranks by log loss if its rarer class has less than this share of the rows.
const RARE: f64 = 0.1;
/// The largest dictionary. With this bound, a round's time does not grow with the rows.
const MOST_BUDGET: usize = 500;
/// A kernel is tried on at most this many features, and a full Σ on at most so many.
const MOST_KERNEL_FEATURES: usize = 1000;
const MOST_FULL_FEATURES: usize = 64;

impl Experiment {
    /// An experiment that chooses its learners and its scaling when it meets its data, and refines their grids.
    ///
    /// It has an intercept, and fills in missing cells with their column's mean.
    pub fn automatic() -> Self {
        let mut experiment = Self { search: Search::Refine, is_automatic: true, ..Self::default() };
        (experiment.data.intercept, experiment.data.missing) = (true, Some(Missing::Mean));
        experiment
    }

    /// Whether the experiment comes from [`Experiment::automatic`], and has no learners of its own.
    pub fn chooses_learners(&self) -> bool {
        self.is_automatic && self.learners.is_empty()
    }

    pub(super) fn choose_scale(&mut self, data: &Dataset) {
        if self.chooses_learners() && !self.gives_scale && self.data.scale == Scale::None {
            self.data.scale = data.suitable_scale();
        }
    }

    /// Adds the learners. Returns a note on all that was chosen.
    pub(super) fn choose_learners(&mut self, data: &Examples) -> String {
        let (task, rows) = (data.problem.task, data.examples.len());
        let (is_rare, is_logistic) = (has_rare_class(data), self.ranks_by_log_loss(has_rare_class(data)));
        let has_full = data.problem.has_one_score() && data.features <= MOST_FULL_FEATURES;
        let covariance = if has_full { "covariance=diagonal,full" } else { "" };
        // Only in file order can a stream drift.
        let forget = if self.permutations == 0 && self.folds == 0 { "forget=0,1e-4,1e-3,1e-2" } else { "" };
        let times = in_units_of(data);
        let epsilon =
            if task == Task::Regression { format!("epsilon={}", times(0.01)) } else { String::new() };
        let rates = format!("rate=log:{}:{}:4", times(0.01), times(10.0));
        let mut learners = vec![format!("ftrl {rates} l1=0,{},{}", times(0.1), times(1.0))];
        let kernel = if is_logistic {
            learners.push(format!("adagrad surrogate=logistic {rates}"));
            "adagrad surrogate=logistic rate=0.3,1,3".into()
        } else {
            learners.push(format!("pa1 c=log:{}:{}:4 {epsilon}", times(1e-3), times(1.0)));
            learners.push(format!("arow r=log:0.1:1000:5 {forget} {covariance} {epsilon}"));
            if !matches!(task, Task::Regression | Task::CostSensitive) {
                learners.push(format!("scw c=log:0.01:10:4 confidence=0.6,0.75,0.9 {covariance}"));
            }
            format!("arow r=0.01,0.1,1 {epsilon}")
        };
        if !data.problem.candidates && data.features <= MOST_KERNEL_FEATURES && data.has_distinct_rows() {
            let budget = MOST_BUDGET.min(rows);
            learners.push(format!(
                "{kernel} gamma=log:auto*0.25:auto*4:3 eta=0.3,0.6 budget={budget} name=kernel-{}",
                if is_logistic { "adagrad" } else { "arow" }
            ));
        }
        self.learners = learners.iter().map(|words| Learner::from_words(words)).collect();
        let because = if is_rare && self.rank_by.is_none() { ", for a rare class" } else { "" };
        format!(
            "with no algorithm given, {} learners are tried{because}, with --scale={} and --search={}",
            learners.len(),
            self.data.scale,
            self.search
        )
    }

    /// Adds a live sweep's standard grid. If its labels were declared, the first rows' labels decide nothing.
    pub(crate) fn choose_live_learners(&mut self, first: &Examples, are_declared: bool) -> String {
        let (is_rare, times) = (!are_declared && has_rare_class(first), in_units_of(first));
        let epsilon = if first.problem.task == Task::Regression {
            format!("epsilon={}", times(0.01))
        } else {
            String::new()
        };
        let learners = match self.ranks_by_log_loss(is_rare) {
            true => [
                "ftrl rate=log:0.02:0.5:8 l1=0,0.5".into(),
                "ogd surrogate=logistic schedule=constant rate=log:0.002:0.2:16".into(),
            ]
            .into(),
            false => vec![
                format!("arow r=0.1,1,10,100 forget=0,0.001,0.01,0.1 {epsilon}"),
                format!("pa1 c=log:{}:{}:8 {epsilon}", times(1e-3), times(3.0)),
                format!("ftrl rate=log:{}:{}:8", times(0.02), times(3.0)),
            ],
        };
        self.learners = learners.iter().map(|words: &String| Learner::from_words(words)).collect();
        let because = if is_rare && self.rank_by.is_none() { " for a rare class" } else { "" };
        // The choice would have looked at labels before their rows were predicted.
        let is_unchecked = are_declared && self.rank_by.is_none() && first.problem.task == Task::Binary;
        let advice = if is_unchecked { "; if one class is rare, pass --rank-by=log_loss" } else { "" };
        format!(
            "with no algorithm given, the standard grid{because} runs, with --scale={}{advice}",
            self.data.scale
        )
    }

    fn ranks_by_log_loss(&self, has_rare_class: bool) -> bool {
        self.rank_by.as_ref().map_or(has_rare_class, |metric| metric.contains("log_loss"))
    }
}

fn has_rare_class(data: &Examples) -> bool {
    let (rows, positives) =
        (data.examples.len(), data.examples.iter().filter(|example| example.y > 0.0).count());
    data.problem.task == Task::Binary && (positives.min(rows - positives) as f64) < RARE * rows as f64
}

/// Writes a parameter that scales with a regression's targets, given its value for targets of deviation 1.
fn in_units_of(data: &Examples) -> impl Fn(f64) -> String + use<> {
    let unit = (data.problem.task == Task::Regression)
        .then(|| spread(data))
        .filter(|&spread| spread > 0.0)
        .unwrap_or(1.0);
    move |factor| number_text(to_digits(factor * unit, 2).clamp(1e-6, 1e12))
}

/// The standard deviation of a regression's targets.
fn spread(data: &Examples) -> f64 {
    let (count, targets) = (f64::from(data.len()), data.examples.iter().map(|example| f64::from(example.y)));
    let mean = targets.clone().sum::<f64>() / count;
    (targets.map(|y| (y - mean) * (y - mean)).sum::<f64>() / count).sqrt()
}
