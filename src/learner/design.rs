//! What the streams of a batch have in common.

use std::sync::Arc;

use super::Formula;
use super::catalogue::{Representation, Rule, Storage};
use crate::data::Problem;

/// It selects the code that streams run.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Design {
    pub problem: Problem,
    pub rule: Rule,
    pub representation: Representation,
    pub formula: Option<Arc<Formula>>,
    /// It also keeps what is needed for the mean of its functions over all rounds.
    pub averages: bool,
}

impl Design {
    /// The design that scores a finished function: weights, or with a kernel an expansion.
    pub fn evaluating(problem: Problem, has_kernel: bool) -> Self {
        let representation = if has_kernel { Representation::Expansion } else { Representation::Weights };
        Self { problem, rule: Rule::Evaluate, representation, formula: None, averages: false }
    }

    pub fn has_kernel(&self) -> bool {
        self.representation.has_kernel()
    }

    pub fn storage(&self) -> Storage {
        self.representation.entry().storage
    }
}
