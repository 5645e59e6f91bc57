//! A function's held-out metrics, as scikit-learn defines them.

use crate::data::{HeldOut, Task};
use crate::learner::Tally;

/// A metric is `None` where the task lacks it, or where scikit-learn gives NaN.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Figures {
    /// The false positives and the false negatives.
    pub false_predictions: Option<[u32; 2]>,
    pub balanced_error: Option<f64>,
    pub f1: Option<f64>,
    pub macro_f1: Option<f64>,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub rmse: Option<f64>,
    /// AUC and average precision are present only if the scores were sorted.
    pub auc: Option<f64>,
    pub average_precision: Option<f64>,
}

/// A stream's counts on the held-out examples.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Scored {
    /// Counts only the examples whose label was seen in training.
    pub tally: Tally,
    /// For each class: its correct predictions, and all its predictions, including those on examples with unseen labels.
    pub predictions: Vec<[u32; 2]>,
}

impl Scored {
    /// Derives both classes' prediction counts from the tally of all rounds so far.
    pub(super) fn set_two_classes(&mut self, tally: Tally, are_labels_known: bool) {
        let (missed, false_alarms) = (tally.false_negatives, tally.mistakes - tally.false_negatives);
        let right = [(tally.rounds - tally.positives).saturating_sub(false_alarms), tally.positives - missed];
        for (own, (right, wrong)) in
            self.predictions.iter_mut().zip(right.into_iter().zip([missed, false_alarms]))
        {
            *own = [if are_labels_known { right } else { own[0] }, right + wrong];
        }
        self.tally = if are_labels_known { tally } else { self.tally };
    }

    /// Adds each class's right and wrong predictions from a further span of rounds.
    pub(super) fn add_counts(&mut self, tally: Tally, counts: &[f32], are_labels_known: bool) {
        for (own, &[right, wrong]) in self.predictions.iter_mut().zip(counts.as_chunks().0) {
            own[0] += if are_labels_known { right as u32 } else { 0 };
            own[1] += right as u32 + wrong as u32;
        }
        self.tally = if are_labels_known { tally } else { self.tally };
    }
}

/// `part / whole`, or 0 if both are 0.
fn share(part: u32, whole: impl Into<f64>) -> f64 {
    f64::from(part) / whole.into().max(1.0)
}

/// The number of held-out examples in each training class. Empty for a task without per-class metrics.
pub(super) fn count_classes(held_out: &HeldOut) -> Vec<u32> {
    let data = &held_out.examples;
    let classes = match data.problem.task {
        _ if data.problem.candidates => 0,
        Task::Binary => 2,
        Task::CostSensitive if data.outputs == 2 => 2,
        Task::Multiclass => data.outputs,
        _ => 0,
    };
    let mut counts = vec![0; classes];
    for example in data.examples.iter().take(if classes > 0 { held_out.known() as usize } else { 0 }) {
        counts[data.class_of(example)] += 1;
    }
    counts
}

impl Figures {
    /// `counts` comes from [`count_classes`].
    pub(super) fn new(held_out: &HeldOut, counts: &[u32], Scored { tally, predictions }: &Scored) -> Self {
        let task = held_out.examples.problem.task;
        if task == Task::Regression {
            let rmse = (tally.squared_error.value() / f64::from(tally.rounds)).sqrt();
            return Self { rmse: Some(rmse), ..Self::default() };
        }
        let predicted: u64 = predictions.iter().map(|&[_, all]| u64::from(all)).sum();
        // A stream may have stopped at an example with an unseen label.
        if counts.is_empty() || predicted != u64::from(held_out.examples.len()) {
            return Self::default();
        }
        let recall = |at: usize| share(predictions[at][0], counts[at]);
        let f1 = |at: usize| {
            2.0 * share(predictions[at][0], f64::from(counts[at]) + f64::from(predictions[at][1]))
        };
        // Each label unseen in training counts as a class that is never predicted, so it adds 0 to the mean.
        let mean = |of: &dyn Fn(usize) -> f64, occurs: &dyn Fn(usize) -> bool| {
            let classes = (0..counts.len()).filter(|&at| occurs(at));
            classes.clone().map(of).fold(0.0, |sum, own| sum + own)
                / (classes.count() + held_out.unseen_labels.len()) as f64
        };
        let macro_f1 = mean(&f1, &|at| counts[at] > 0 || predictions[at][1] > 0);
        let has_positive = task != Task::Multiclass;
        Self {
            balanced_error: Some(1.0 - mean(&recall, &|at| counts[at] > 0)),
            false_predictions: has_positive
                .then(|| [predictions[1][1], counts[1]].map(|all| all - predictions[1][0])),
            f1: has_positive.then(|| f1(1)),
            macro_f1: Some(macro_f1),
            precision: has_positive.then(|| share(predictions[1][0], predictions[1][1])),
            recall: has_positive.then(|| recall(1)),
            ..Self::default()
        }
    }

    /// Adds AUC and average precision, from the scores of the negative and of the positive examples, each in any order.
    pub(super) fn add_sorted(&mut self, [mut negatives, mut positives]: [Vec<f32>; 2]) {
        negatives.sort_unstable_by(f32::total_cmp);
        positives.sort_unstable_by(f32::total_cmp);
        // Visit the positives in groups of equal score, lowest first.
        let (mut below, mut passed, mut pairs_twice, mut precisions) = (0, 0, 0, 0.0);
        for tied in positives.chunk_by(|a, b| a == b) {
            below += negatives[below..].iter().take_while(|&&score| score < tied[0]).count();
            let level = negatives[below..].iter().take_while(|&&score| score == tied[0]).count();
            pairs_twice += tied.len() as u64 * (2 * below + level) as u64;
            let found = (positives.len() - passed) as f64;
            precisions += tied.len() as f64 * found / (found + (negatives.len() - below) as f64);
            passed += tied.len();
        }
        let pairs = positives.len() as f64 * negatives.len() as f64;
        self.auc = (pairs > 0.0).then(|| pairs_twice as f64 / (2.0 * pairs));
        self.average_precision = Some(precisions / positives.len().max(1) as f64);
    }
}
