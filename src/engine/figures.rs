//! A function's held-out metrics, as scikit-learn defines them.

use crate::data::{HeldOut, Task};
use crate::learner::{Design, Tally};

/// A metric is `None` where the task lacks it, or where scikit-learn gives NaN.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Figures {
    /// The false positives and the false negatives, by weight if the examples have weights.
    pub false_predictions: Option<[f64; 2]>,
    pub balanced_error: Option<f64>,
    pub f1: Option<f64>,
    pub macro_f1: Option<f64>,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub rmse: Option<f64>,
    pub log_loss: Option<f64>,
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

/// The held-out examples of one class: their number or, with sample weights, their total weight.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct ClassTotals {
    pub actual: f64,
    pub predicted: f64,
    pub right: f64,
}

/// `part / whole`, or 0 if both are 0.
fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// Each training class with its `actual` total. Empty for a task without per-class metrics.
pub(super) fn count_classes(held_out: &HeldOut) -> Vec<ClassTotals> {
    let data = &held_out.examples;
    let classes = match data.problem.task {
        _ if data.problem.candidates => 0,
        Task::Binary => 2,
        Task::CostSensitive if data.outputs == 2 => 2,
        Task::Multiclass => data.outputs,
        _ => 0,
    };
    let mut totals = vec![ClassTotals::default(); classes];
    let known = data.examples.iter().take(if classes > 0 { held_out.known() as usize } else { 0 });
    known.enumerate().for_each(|(at, example)| totals[data.class_of(example)].actual += held_out.weight(at));
    totals
}

impl Figures {
    /// The figures of unweighted examples. `classes` comes from [`count_classes`].
    pub(super) fn new(held_out: &HeldOut, design: &Design, classes: &[ClassTotals], scored: &Scored) -> Self {
        let (Scored { tally, predictions }, mut classes) = (scored, classes.to_vec());
        for (class, &[right, predicted]) in classes.iter_mut().zip(predictions) {
            (class.right, class.predicted) = (right.into(), predicted.into());
        }
        // A stream may have stopped at an example with an unseen label.
        if classes.iter().map(|class| class.predicted).sum::<f64>() != f64::from(held_out.examples.len()) {
            classes.clear();
        }
        let [error, squared_error] =
            [tally.error, tally.squared_error].map(|sum| sum.value() / f64::from(tally.rounds));
        Self::of_totals(held_out, design, &classes, [error, squared_error])
    }

    /// `error` and `squared_error` are the means of what a [`Tally`] sums under those names.
    pub(super) fn of_totals(
        held_out: &HeldOut,
        design: &Design,
        classes: &[ClassTotals],
        [error, squared_error]: [f64; 2],
    ) -> Self {
        let task = design.problem.task;
        if classes.is_empty() {
            return Self {
                rmse: (task == Task::Regression).then(|| squared_error.sqrt()),
                ..Self::default()
            };
        }
        let recall = |class: &ClassTotals| share(class.right, class.actual);
        let f1 = |class: &ClassTotals| 2.0 * share(class.right, class.actual + class.predicted);
        // Each label unseen in training counts as a class that is never predicted, so it adds 0 to the mean.
        let mean = |of: &dyn Fn(&ClassTotals) -> f64, occurs: fn(&&ClassTotals) -> bool| {
            let classes = classes.iter().filter(occurs);
            classes.clone().map(of).fold(0.0, |sum, own| sum + own)
                / (classes.count() + held_out.unseen_labels.len()) as f64
        };
        let positive = classes.last().filter(|_| task != Task::Multiclass);
        Self {
            balanced_error: Some(1.0 - mean(&recall, |class| class.actual > 0.0)),
            false_predictions: positive
                .map(|class| [class.predicted, class.actual].map(|all| all - class.right)),
            f1: positive.map(f1),
            macro_f1: Some(mean(&f1, |class| class.actual + class.predicted > 0.0)),
            precision: positive.map(|class| share(class.right, class.predicted)),
            recall: positive.map(recall),
            log_loss: design.has_log_loss.then_some(error),
            ..Self::default()
        }
    }

    /// Adds AUC and average precision, from the scores of the negative and of the positive examples.
    pub(super) fn add_scores(&mut self, mut scores: [Vec<f32>; 2]) {
        scores.iter_mut().for_each(|own| radsort::sort(own));
        self.add_sorted(&scores, |&score| score, |own| own.len() as f64);
    }

    /// Like [`Self::add_scores`], where each score comes with its example's weight.
    pub(super) fn add_weighted_scores(&mut self, mut scores: [Vec<(f32, f64)>; 2]) {
        scores.iter_mut().for_each(|own| own.sort_unstable_by(|a, b| a.0.total_cmp(&b.0)));
        self.add_sorted(&scores, |&(score, _)| score, |own| own.iter().map(|&(_, weight)| weight).sum());
    }

    /// `total` gives the weight of some examples.
    fn add_sorted<T>(
        &mut self,
        examples: &[Vec<T>; 2],
        score: impl Fn(&T) -> f32,
        total: impl Fn(&[T]) -> f64,
    ) {
        let [all_negative, all_positive] = examples.each_ref().map(|own| total(own));
        // Visit the positives in groups of equal score, lowest first.
        let (mut negatives, [mut below, mut passed, mut pairs, mut precisions]) =
            (&examples[0][..], [0.0; 4]);
        for tied in examples[1].chunk_by(|a, b| score(a) == score(b)) {
            let (level, weight) = (score(&tied[0]), total(tied));
            let lower;
            (lower, negatives) =
                negatives.split_at(negatives.iter().take_while(|own| score(own) < level).count());
            below += total(lower);
            let equal = total(&negatives[..negatives.iter().take_while(|own| score(own) == level).count()]);
            pairs += weight * (below + equal / 2.0);
            let found = all_positive - passed;
            precisions += share(weight * found, found + (all_negative - below));
            passed += weight;
        }
        self.auc = Some(pairs / (all_positive * all_negative)).filter(|auc| auc.is_finite());
        self.average_precision = Some(share(precisions, all_positive));
    }
}
