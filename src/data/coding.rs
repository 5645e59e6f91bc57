//! Prepared data, and how it was taken.

use super::labels::nearest;
use super::{Cost, Dataset, Examples, Label, Problem, Scale, Source, Task, Transform};
use crate::error::{Result, excerpt, refuse, shortlist};
use crate::words::counted;

/// All that is needed to take other data as the training data was taken.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Coding {
    pub problem: Problem,
    /// Sorted. Empty for regression and for candidates.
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

    /// Makes each of an array's or a table's `columns` a feature, though it has not occurred, unless it would need a scale.
    pub fn widen(&mut self, columns: usize, examples: &mut Examples) {
        let first = self.source.first_index();
        let Transform { scale: Scale::None | Scale::Unit, indices, .. } = &mut self.transform else { return };
        for entry in &mut examples.entries {
            entry.feature =
                indices.get(entry.feature as usize).map_or(columns as u32, |&index| (index - first) as u32);
        }
        *indices = (first..first + columns as u64).collect();
        examples.features = self.transform.features();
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
    /// Those whose labels training never met. Each is a mistake. They come last, as if they were of the first class.
    pub unseen: usize,
    /// Their different labels.
    pub unseen_labels: Vec<String>,
}

impl HeldOut {
    /// The examples before the unseen.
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

    /// Refuses data on which every learner would be wrong throughout.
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
