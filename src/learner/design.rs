//! What the streams of a batch have in common.

use std::sync::Arc;

use super::Formula;
use super::catalogue::{Representation, Rule, Storage};
use crate::data::{Problem, Task};

/// It selects the code that streams run.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Design {
    pub problem: Problem,
    pub rule: Rule,
    pub representation: Representation,
    pub formula: Option<Arc<Formula>>,
    /// It also keeps what is needed for the mean of its functions over all rounds.
    pub averages: bool,
    /// Some round may have a weight other than 1.
    pub is_weighted: bool,
    /// True for two-class tasks, including cost-sensitive ones.
    pub has_two_classes: bool,
}

impl Design {
    /// The design that scores a finished function: weights, or with a kernel an expansion.
    pub fn evaluating(problem: Problem, has_kernel: bool) -> Self {
        let representation = if has_kernel { Representation::Expansion } else { Representation::Weights };
        Self::plain(problem, Rule::Evaluate, representation)
    }

    /// One with no formula, averaging or weights.
    pub fn plain(problem: Problem, rule: Rule, representation: Representation) -> Self {
        let (formula, averages, is_weighted, has_two_classes) = Default::default();
        Self { problem, rule, representation, formula, averages, is_weighted, has_two_classes }
    }

    /// Whether it scores held-out rows of several classes, and counts the right and the wrong predictions of each.
    pub fn counts_predictions(&self) -> bool {
        self.rule == Rule::Evaluate && self.problem.task == Task::Multiclass && !self.problem.candidates
    }

    /// Whether it has figures by class.
    pub fn has_classes(&self) -> bool {
        self.has_two_classes || (self.problem.task == Task::Multiclass && !self.problem.candidates)
    }

    /// The operations in its formula, each of which needs room for its value.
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
