//! Prepared data, in the layout that both backends read. `shaders/data.wgsl` is the WGSL counterpart.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};

use super::{Order, Task};
use crate::math::scramble;

#[derive(Debug, Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Entry {
    pub feature: u32,
    pub value: f32,
}

impl Entry {
    /// Removes the lowest feature from the front of two sparse rows, and returns it with its value in each row.
    #[inline]
    pub fn next_pair(a: &mut &[Self], b: &mut &[Self]) -> Option<(u32, [f32; 2])> {
        let feature = a.first().into_iter().chain(b.first()).map(|entry| entry.feature).min()?;
        let take = |row: &mut &[Self]| match row.first() {
            Some(entry) if entry.feature == feature => row.split_off_first().map_or(0.0, |entry| entry.value),
            _ => 0.0,
        };
        Some((feature, [take(a), take(b)]))
    }
}

/// A range of entries, with precomputed values that learners need in every round.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Row {
    pub start: u32,
    pub end: u32,
    /// ‖x‖², summed in ascending order.
    pub q: f32,
    /// 1/q, or 0 for a row without features.
    pub inverse: f32,
    /// The smallest and largest magnitudes among the entries.
    pub smallest: f32,
    pub largest: f32,
}

impl Row {
    pub fn measure(start: u32, entries: &[Entry]) -> Self {
        // Non-negative floats sort like their bit patterns, and integer comparisons vectorise.
        let (mut q, mut smallest, mut largest) = (0.0, f32::MAX.to_bits(), 0);
        for entry in entries {
            q += entry.value * entry.value;
            smallest = smallest.min(entry.value.abs().to_bits());
            largest = largest.max(entry.value.abs().to_bits());
        }
        let (smallest, largest) = (f32::from_bits(smallest), f32::from_bits(largest));
        let inverse = if q > 0.0 { 1.0 / q } else { 0.0 };
        Self {
            start,
            end: start + entries.len() as u32,
            q,
            inverse,
            smallest: smallest.min(largest),
            largest,
        }
    }
}

/// The input of one round. Its *options* are the classes or, with candidates, its rows.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Example {
    pub first_row: u32,
    pub rows: u32,
    /// A range of `relevant`, or for a cost-sensitive task of `costs`.
    pub first_mark: u32,
    pub marks: u32,
    /// ±1 for a binary task, the target for regression.
    pub y: f32,
    /// The sample weight times the class weight.
    pub weight: f32,
}

/// ρ and √ρ for one option; zero for the true one.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Cost {
    pub rho: f32,
    pub root: f32,
}

/// The properties of the data that select a learner's code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Problem {
    pub task: Task,
    pub candidates: bool,
}

impl Problem {
    /// True if a round has a single score, rather than one score for each option.
    pub fn has_one_score(self) -> bool {
        matches!(self.task, Task::Binary | Task::Regression)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Examples {
    pub problem: Problem,
    pub features: usize,
    /// Number of functions that a learner keeps: one for each class, or just one.
    pub outputs: usize,
    pub entries: Vec<Entry>,
    pub rows: Vec<Row>,
    pub examples: Vec<Example>,
    /// The relevant options of each example, ascending.
    pub relevant: Vec<u32>,
    pub costs: Vec<Cost>,
    pub feature_keys: FeatureKeys,
}

/// Identifies each feature by its column in the source, so that its random frequencies do not depend on which others occur.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct FeatureKeys {
    /// Empty if each feature's number is its column.
    columns: Vec<u32>,
    intercept: Option<u32>,
}

impl FeatureKeys {
    /// For features with these ascending indices, which count from `first`.
    pub fn new(indices: &[u64], first: u64) -> Self {
        let has_gaps =
            indices.last().is_some_and(|last| last.wrapping_sub(first) != indices.len() as u64 - 1);
        let column = |index: &u64| index.wrapping_sub(first);
        let columns = indices
            .iter()
            .take_while(|_| has_gaps)
            .map(column)
            .map(|own| own as u32 ^ scramble((own >> 32) as u32));
        Self { columns: columns.collect(), intercept: Some(indices.len() as u32) }
    }

    #[inline]
    pub fn of(&self, feature: u32) -> u32 {
        if self.intercept == Some(feature) {
            u32::MAX
        } else {
            *self.columns.get(feature as usize).unwrap_or(&feature)
        }
    }
}

impl Examples {
    pub fn empty(problem: Problem, features: usize, outputs: usize) -> Self {
        let (entries, rows, examples, relevant, costs, feature_keys) = Default::default();
        Self { problem, features, outputs, entries, rows, examples, relevant, costs, feature_keys }
    }

    /// An empty set of examples with the same problem, features and outputs.
    pub fn empty_like(&self) -> Self {
        Self {
            feature_keys: self.feature_keys.clone(),
            ..Self::empty(self.problem, self.features, self.outputs)
        }
    }

    pub fn len(&self) -> u32 {
        self.examples.len() as u32
    }

    pub fn empty_rows(&self) -> usize {
        self.rows.iter().filter(|row| row.q == 0.0).count()
    }

    /// Whether every value is 1, so that multiplications by values can be skipped.
    pub fn are_ones(&self) -> bool {
        self.entries.iter().all(|entry| entry.value == 1.0)
    }

    pub fn has_distinct_rows(&self) -> bool {
        self.median_distance(f64::abs).is_some()
    }

    pub fn has_weights(&self) -> bool {
        self.examples.iter().any(|example| example.weight != 1.0)
    }

    /// Number of weights in one linear learner.
    pub fn weights(&self) -> usize {
        self.features * self.outputs
    }

    #[inline(always)]
    pub fn entries_of(&self, row: &Row) -> &[Entry] {
        &self.entries[row.start as usize..row.end as usize]
    }

    /// Prefetches the start of a row's entries. The hardware prefetcher handles the rest of a longer row.
    #[inline(always)]
    pub fn prefetch(&self, row: &Row) {
        const LINE: usize = 64 / size_of::<Entry>();
        let (start, last) = (row.start as usize, (row.end as usize).saturating_sub(1));
        for at in [start, start + LINE, last.min(start + 2 * LINE)] {
            prefetch_index(&self.entries, at);
        }
    }

    #[inline(always)]
    pub fn rows_of(&self, example: &Example) -> &[Row] {
        &self.rows[example.first_row as usize..][..example.rows as usize]
    }

    #[inline(always)]
    pub fn relevant_of(&self, example: &Example) -> &[u32] {
        &self.relevant[example.first_mark as usize..][..example.marks as usize]
    }

    #[inline(always)]
    pub fn costs_of(&self, example: &Example) -> &[Cost] {
        &self.costs[example.first_mark as usize..][..example.marks as usize]
    }

    /// The example's class, for tasks in which each example has exactly one.
    pub fn class_of(&self, example: &Example) -> usize {
        match self.problem.task {
            Task::Binary | Task::Regression => usize::from(example.y > 0.0),
            Task::CostSensitive => {
                self.costs_of(example).iter().position(|cost| cost.rho == 0.0).unwrap_or(0)
            }
            Task::Multiclass | Task::Multilabel => {
                self.relevant_of(example).first().map_or(0, |&class| class as usize)
            }
        }
    }

    pub fn push_row(&mut self, entries: impl IntoIterator<Item = Entry>) {
        let start = self.entries.len();
        self.entries.extend(entries);
        self.rows.push(Row::measure(start as u32, &self.entries[start..]));
    }

    #[inline(always)]
    pub fn copy_row(&mut self, source: &Self, row: &Row) {
        let start = self.entries.len() as u32;
        self.entries.extend_from_slice(source.entries_of(row));
        self.rows.push(Row { start, end: self.entries.len() as u32, ..*row });
    }

    /// Replaces the contents with the examples of `source` that `order` gives in `rounds`. Copies as many as fit in
    /// `most_bytes`, and at least one.
    pub fn lay_out(&mut self, source: &Self, order: Order, rounds: Range<u32>, most_bytes: usize) {
        // Each step is done for this many rounds at once, so that their cache misses overlap.
        const AHEAD: u32 = 32;
        self.entries.clear();
        self.rows.clear();
        self.examples.clear();
        self.relevant.clear();
        self.costs.clear();
        let mut bytes = 0;
        for start in rounds.clone().step_by(AHEAD as usize) {
            let count = AHEAD.min(rounds.end - start) as usize;
            let mut indices = [0; AHEAD as usize];
            order.fill(start, source.len(), &mut indices[..count]);
            let examples = indices.map(|index| source.examples[index as usize]);
            let sizes = examples.map(|example| source.bytes_of(&example));
            examples
                .iter()
                .take(count)
                .for_each(|example| source.prefetch(&source.rows[example.first_row as usize]));
            for (example, size) in examples.iter().zip(sizes).take(count) {
                bytes += size;
                if bytes > most_bytes && !self.examples.is_empty() {
                    return;
                }
                self.push_from(source, example);
            }
        }
    }

    /// An upper bound on the bytes that an example takes in any of the [`Self::sections`].
    pub fn bytes_of(&self, example: &Example) -> usize {
        let entries: usize = self.rows_of(example).iter().map(|row| (row.end - row.start) as usize).sum();
        let (rows, marks) = (example.rows as usize, example.marks as usize);
        size_of::<Example>()
            + rows * size_of::<Row>()
            + entries * size_of::<Entry>()
            + marks * size_of::<Cost>()
    }

    #[inline]
    pub fn push_from(&mut self, source: &Self, example: &Example) {
        let first_mark = (self.relevant.len() + self.costs.len()) as u32;
        self.examples.push(Example { first_row: self.rows.len() as u32, first_mark, ..*example });
        for row in source.rows_of(example) {
            self.copy_row(source, row);
        }
        match self.problem.task {
            Task::Binary | Task::Regression => {}
            Task::Multiclass | Task::Multilabel => self.relevant.extend(source.relevant_of(example)),
            Task::CostSensitive => self.costs.extend(source.costs_of(example)),
        }
    }

    /// The example at an index. Indices past the last example give unlabelled rows: the support set of an evaluated function.
    fn numbered(&self, number: u32) -> Example {
        let bare = Example { first_row: number, rows: 1, ..Example::default() };
        self.examples.get(number as usize).copied().unwrap_or(bare)
    }

    pub fn bytes_of_number(&self, number: u32) -> usize {
        self.bytes_of(&self.numbered(number))
    }

    pub fn push_number(&mut self, source: &Self, number: u32) {
        self.push_from(source, &source.numbered(number));
    }

    /// A copy of some of the examples.
    pub fn part(&self, examples: Range<u32>) -> Self {
        let mut part = self.empty_like();
        examples.for_each(|number| part.push_number(self, number));
        part
    }

    pub fn bytes(&self) -> usize {
        self.sections().iter().map(|section| section.len()).sum()
    }

    /// The entries, rows, examples and marks.
    pub fn sections(&self) -> [&[u8]; 4] {
        use bytemuck::cast_slice;
        let marks = if self.costs.is_empty() { cast_slice(&self.relevant) } else { cast_slice(&self.costs) };
        [cast_slice(&self.entries), cast_slice(&self.rows), cast_slice(&self.examples), marks]
    }
}
