//! Prepared data, and how it was encoded.

use std::ops::Range;

use super::FeatureKeys;
use super::labels::nearest;
use super::{Cost, Dataset, Examples, Label, Problem, Scale, Source, Task, Transform};
use crate::error::{Result, excerpt, refuse, shortlist};
use crate::words::counted;

/// All that is needed to encode other data in the same way as the training data.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Coding {
    pub problem: Problem,
    /// Sorted, except that the positive one of two comes last. Empty for regression and for candidates.
    pub classes: Vec<Label>,
    /// The cost matrix, if the task has one.
    pub costs: Vec<Cost>,
    pub source: Source,
    pub transform: Transform,
}

impl Coding {
    pub fn reads_like(&self, other: &Self) -> bool {
        (&self.classes, &self.source, &self.transform) == (&other.classes, &other.source, &other.transform)
    }

    /// Makes all `columns` of an array or table features, even if unseen so far. Does nothing under per-feature scaling.
    pub fn widen(&mut self, columns: usize, examples: &mut Examples) {
        let first = self.source.first_index();
        let Transform { scale: Scale::None | Scale::Unit, indices, .. } = &mut self.transform else { return };
        for entry in &mut examples.entries {
            entry.feature =
                indices.get(entry.feature as usize).map_or(columns as u32, |&index| (index - first) as u32);
        }
        *indices = (first..first + columns as u64).collect();
        (examples.features, examples.feature_keys) =
            (self.transform.features(), FeatureKeys::new(&self.transform.indices, first));
    }

    pub fn outputs(&self) -> usize {
        if self.problem.candidates || self.problem.task == Task::Binary {
            1
        } else {
            self.classes.len().max(1)
        }
    }
}

/// Examples to score but not to learn from.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct HeldOut {
    pub examples: Examples,
    /// Number of examples whose label was not seen in training. They come last, encoded as class 0, and count as mistakes.
    pub unseen: usize,
    /// The distinct labels of the unseen examples.
    pub unseen_labels: Vec<String>,
    /// Each example's sample weight. Empty if all count alike.
    pub weights: Vec<f64>,
    /// The form that kernel functions score, if some row has a feature that training lacks.
    pub widened: Option<Widened>,
}

/// Held-out examples with all their features, including those that training lacks.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Widened {
    pub examples: Examples,
    /// The number here of each feature of the training examples.
    pub positions: Vec<u32>,
}

impl HeldOut {
    pub fn unlabelled(examples: Examples, widened: Option<Widened>) -> Self {
        Self { examples, unseen: 0, unseen_labels: Vec::new(), weights: Vec::new(), widened }
    }

    /// Some of the examples, to be predicted.
    pub fn part(&self, examples: Range<u32>) -> Self {
        let part = |own: &Widened| Widened {
            examples: own.examples.part(examples.clone()),
            positions: own.positions.clone(),
        };
        Self::unlabelled(self.examples.part(examples.clone()), self.widened.as_ref().map(part))
    }

    pub fn weight(&self, example: usize) -> f64 {
        self.weights.get(example).copied().unwrap_or(1.0)
    }

    /// Number of examples whose label was seen in training.
    pub fn known(&self) -> u32 {
        self.examples.len() - self.unseen as u32
    }

    pub fn warning(&self, data: &Dataset, classes: &[Label]) -> Option<String> {
        let label = self.unseen_labels.first()?;
        Some(format!(
            "{}: training never met the label of {}; each counts as a mistake. `{}` is nearest to `{}`",
            data.name(),
            counted(self.unseen, "example"),
            excerpt(label),
            excerpt(&nearest(label, classes.iter().map(Label::text))?)
        ))
    }

    /// Refuses data with no label that was seen in training, since every prediction would be wrong.
    pub fn check(&self, data: &Dataset, classes: &[Label]) -> Result<()> {
        if self.known() == 0 {
            refuse!(
                "{}: training met none of its labels: it has {}, where training has {}; spell them alike",
                data.name(),
                shortlist(&self.unseen_labels, 8),
                shortlist(classes, 8)
            );
        }
        Ok(())
    }
}

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Prepared {
    pub examples: Examples,
    pub coding: Coding,
    pub held_out: Option<HeldOut>,
}
