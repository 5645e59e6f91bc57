//! Generated data for self-tests, parity checks and benchmarks, the same on every machine.

use super::{Costs, DataOptions, Dataset, Examples, Labels, Problem, Task, prepare};
use crate::error::Result;
use crate::math::scramble;

const FEATURES: usize = 23;
const OPTIONS: usize = 5;

impl Problem {
    /// Every combination of task and candidates that has its own learner code.
    pub const ALL: [Self; 8] = [
        Self { task: Task::Binary, candidates: false },
        Self { task: Task::Regression, candidates: false },
        Self { task: Task::Multiclass, candidates: false },
        Self { task: Task::Multilabel, candidates: false },
        Self { task: Task::CostSensitive, candidates: false },
        Self { task: Task::Multiclass, candidates: true },
        Self { task: Task::Multilabel, candidates: true },
        Self { task: Task::CostSensitive, candidates: true },
    ];
}

/// Uniform numbers in [0, 1).
struct Noise(u32);

impl Noise {
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(1);
        f64::from(scramble(self.0)) / 4_294_967_296.0
    }

    /// A row biased towards the features of `class`. Some rows are empty, and some values are tiny enough to flush to zero.
    fn row(&mut self, class: usize) -> Vec<(usize, f64)> {
        let density = if self.next() < 0.04 { 0.0 } else { 0.4 };
        let mut row = Vec::new();
        for feature in 0..FEATURES {
            if self.next() < density {
                let scale = if row.len() > 2 && self.next() < 0.05 { 1e-11 } else { 1.0 };
                let lean = if feature % OPTIONS == class { 0.9 } else { 0.0 };
                row.push((feature, scale * (2.0 * self.next() - 1.0 + lean)));
            }
        }
        row
    }
}

pub(crate) fn examples(problem: Problem, count: usize) -> Result<Examples> {
    let Problem { task, candidates } = problem;
    let mut noise = Noise(0);
    let (mut rows, mut labels, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    for example in 0..count {
        let options = if task == Task::Binary { 2 } else { OPTIONS };
        let class = (noise.next() * options as f64) as usize;
        let relevant: Vec<_> = match task {
            Task::Multilabel => {
                (0..options).filter(|&at| noise.next() < if at == class { 0.9 } else { 0.3 }).collect()
            }
            _ => vec![class],
        };
        if !candidates {
            rows.push(noise.row(class));
            let jitter = if task == Task::Regression { noise.next() } else { 0.0 };
            labels.push(relevant.iter().map(|&label| label as f64 + jitter).collect());
            continue;
        }
        for option in 0..options.min(class + 1 + example % 4) {
            let is_relevant = relevant.contains(&option);
            rows.push(noise.row(usize::from(is_relevant)));
            let cost = option.abs_diff(class) as f64;
            labels.push(vec![if task == Task::CostSensitive { cost } else { f64::from(is_relevant) }]);
            groups.push(example);
        }
    }
    let data = Dataset::from_sparse(rows, Labels::sets(labels))?;
    let costs = (task == Task::CostSensitive && !candidates).then_some(Costs::Absolute);
    let options = DataOptions { task: Some(task), candidates, costs, ..DataOptions::default() };
    Ok(prepare(
        &mut std::borrow::Cow::Owned(if candidates { data.with_candidates(&groups)? } else { data }),
        &options,
    )?
    .0
    .examples)
}

/// The shape of Adult9: 14 one-hot attributes with skewed values, 123 features, and noisy binary labels.
pub(crate) fn census(count: usize) -> Result<Dataset> {
    const LEVELS: [usize; 14] = [5, 8, 5, 16, 5, 7, 14, 6, 5, 2, 2, 2, 5, 41];
    let (mut noise, mut labels) = (Noise(0), Vec::new());
    let row = |_| {
        let (mut first, mut score) = (0, 2.0 * (noise.next() + noise.next()) - 2.0);
        let row = LEVELS.map(|levels| {
            let level = (-0.62 * libm::log(1.0 - noise.next()) * libm::log(levels as f64)) as usize;
            let feature = first + level.min(levels - 1);
            first += levels;
            score += Noise(feature as u32 * 7919).next() - 0.5;
            (feature, 1.0)
        });
        labels.push(f64::from(score > 0.8));
        row
    };
    let rows: Vec<_> = (0..count).map(row).collect();
    Dataset::from_sparse(rows, Labels::numbers(labels))
}

/// Ten classes in 64 dense features.
pub(crate) fn dense_classes(count: usize) -> Result<Dataset> {
    let mut noise = Noise(0);
    let value = |(row, feature)| noise.next() + if feature % 10 == row % 10 { -0.2 } else { -0.5 };
    let rows = ndarray::Array2::from_shape_fn((count, 64), value);
    Dataset::from_dense(rows.view(), Labels::numbers((0..count).map(|row| (row % 10) as f64)))
}

/// Counts of words from a vocabulary. With a `skew` over 1 a few words are common, and a few rows are long.
pub(crate) fn text(count: usize, vocabulary: usize, length: usize, skew: f64) -> Result<Dataset> {
    let mut noise = Noise(0);
    let row = |row: usize| {
        let mut counts = std::collections::BTreeMap::new();
        for _ in 0..(length as f64 * (1.0 + skew * libm::pow(noise.next(), skew))) as usize {
            let word = (libm::pow(noise.next(), skew) * vocabulary as f64) as usize;
            *counts.entry(word ^ (row % 2)).or_insert(0.0) += 1.0;
        }
        counts
    };
    let rows: Vec<_> = (0..count).map(row).collect();
    Dataset::from_sparse(rows, Labels::numbers((0..count).map(|row| (row % 2) as f64)))
}
