//! What the streams of a batch have in common.

use std::sync::Arc;

use super::Formula;
use super::catalogue::{Representation, Rule, Storage};
use crate::data::{Problem, Task};

/// The choices that select which code a stream runs.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Design {
    pub problem: Problem,
    pub rule: Rule,
    pub representation: Representation,
    pub formula: Option<Arc<Formula>>,
    /// True if streams also keep the totals needed to average their functions over all rounds.
    pub averages: bool,
    /// True if some round may have a weight other than 1.
    pub is_weighted: bool,
    /// True for two-class tasks, including cost-sensitive ones.
    pub has_two_classes: bool,
    /// True for a binary learner whose scores are log odds. Its streams sum their log loss.
    pub has_log_loss: bool,
    /// True if some setting has a `forget` above 0.
    pub forgets: bool,
}

impl Design {
    /// The design that scores a finished function: weights, or with a kernel an expansion.
    pub fn evaluating(problem: Problem, has_kernel: bool) -> Self {
        let representation = if has_kernel { Representation::Expansion } else { Representation::Weights };
        Self::plain(problem, Rule::Evaluate, representation)
    }

    /// The design that scores this design's functions.
    pub fn evaluator(&self) -> Self {
        let plain = Self::evaluating(self.problem, self.has_kernel());
        let representation =
            if self.representation.is_random() { self.representation } else { plain.representation };
        Self { has_log_loss: self.has_log_loss, representation, ..plain }
    }

    /// A design with no formula, averaging or example weights.
    pub fn plain(problem: Problem, rule: Rule, representation: Representation) -> Self {
        let (formula, averages, is_weighted, has_two_classes, has_log_loss, forgets) = Default::default();
        Self {
            problem,
            rule,
            representation,
            formula,
            averages,
            is_weighted,
            has_two_classes,
            has_log_loss,
            forgets,
        }
    }

    /// Whether streams score held-out multiclass rows, and count each class's right and wrong predictions.
    pub fn counts_predictions(&self) -> bool {
        self.rule == Rule::Evaluate && self.problem.task == Task::Multiclass && !self.problem.candidates
    }

    /// Whether the results include per-class metrics.
    pub fn has_classes(&self) -> bool {
        self.has_two_classes || (self.problem.task == Task::Multiclass && !self.problem.candidates)
    }

    /// The number of operations in the formula. Each needs scratch space for its value.
    pub fn formula_length(&self) -> usize {
        self.formula.as_ref().map_or(0, |formula| formula.nodes.len())
    }

    pub fn has_kernel(&self) -> bool {
        self.representation.has_kernel()
    }

    pub fn storage(&self) -> Storage {
        self.representation.entry().storage
    }
}
