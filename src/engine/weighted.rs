//! Held-out metrics of examples that have sample weights. The backends only count rounds, so these are summed from an
//! observer's rounds, in f64.

use super::figures::{ClassTotals, count_classes};
use super::{Figures, Outcome};
use crate::backend::Round;
use crate::data::{HeldOut, Task};
use crate::learner::Design;
use crate::learner::gradient::log_loss;

/// One stream's sums, each term multiplied by its example's weight.
#[derive(Clone)]
pub(super) struct WeightedSums<'a> {
    held_out: &'a HeldOut,
    design: &'a Design,
    classes: Vec<ClassTotals>,
    /// The total weights of the examples whose label was seen in training, and of the others.
    known: f64,
    unseen: f64,
    mistakes: f64,
    error: f64,
    squared_error: f64,
}

impl<'a> WeightedSums<'a> {
    pub fn new(held_out: &'a HeldOut, design: &'a Design) -> Self {
        let (known, unseen) = held_out.weights.split_at(held_out.known() as usize);
        let ([known, unseen], classes) =
            ([known, unseen].map(|own| own.iter().sum()), count_classes(held_out));
        Self { held_out, design, classes, known, unseen, mistakes: 0.0, error: 0.0, squared_error: 0.0 }
    }

    pub fn add(&mut self, round: &Round) {
        let (data, weight) = (&self.held_out.examples, self.held_out.weight(round.example as usize));
        let (example, is_known) =
            (&data.examples[round.example as usize], round.example < self.held_out.known());
        if !self.classes.is_empty() {
            let predicted = match data.class_of(example) {
                class if !round.mistake => class,
                _ if data.problem.task == Task::Multiclass => round.rival as usize,
                class => 1 - class,
            };
            self.classes[predicted].predicted += weight;
            self.classes[predicted].right += if is_known && !round.mistake { weight } else { 0.0 };
        }
        if is_known {
            let error =
                if self.design.has_log_loss { log_loss(example.y * round.score, true) } else { round.error };
            self.mistakes += if round.mistake { weight } else { 0.0 };
            self.error += weight * f64::from(error);
            self.squared_error += weight * f64::from(error) * f64::from(error);
        }
    }

    /// Replaces the outcome's held-out metrics. `dearest` is the cost of an example with an unseen label.
    pub fn enter(&self, outcome: &mut Outcome, dearest: f64) {
        let Self { known, unseen, error, .. } = *self;
        let loss = if self.design.problem.task == Task::Regression {
            error / known
        } else {
            error + unseen * dearest
        };
        outcome.test_error = outcome.test_error.and(Some((self.mistakes + unseen) / (known + unseen)));
        outcome.test_loss = outcome.test_loss.and(Some(loss));
        let means = [error, self.squared_error].map(|sum| sum / known);
        outcome.figures = Some(Figures::of_totals(self.held_out, self.design, &self.classes, means).into());
    }
}
