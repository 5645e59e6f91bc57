//! Warning signs that a data set may give misleading results.

use super::{Coding, DataOptions, Dataset, Label, Remarks, Scale, Task};
use crate::error::excerpt;
use crate::math::scramble;
use crate::words::number_text;

pub(crate) const SHUFFLE: &str = "pass --permutations=5. Shuffling suits only data whose order means nothing";

pub(crate) struct Signs {
    pub remarks: Remarks,
    /// True if rows with the same label are grouped together.
    pub sorted_by_label: bool,
}

impl Signs {
    /// Checks the first `examples` examples.
    pub(super) fn new(
        data: &Dataset,
        examples: usize,
        coding: &Coding,
        options: &DataOptions,
        mut remarks: Remarks,
    ) -> Self {
        let (classes, task) = (&coding.classes, coding.problem.task);
        let sorted_by_label = !classes.is_empty() && is_sorted_by_label(data, examples, classes.len());
        let is_sorted = sorted_by_label || (task == Task::Regression && is_sorted_by_target(data, examples));
        if is_sorted && options.rows == Some(examples) && options.sample.is_none() {
            remarks.warnings.push(format!(
                "the rows are sorted by label, so the first {examples} are unlike the whole; to draw from all of \
                 it, pass --sample {examples} in place of --rows"
            ));
        }
        let are_numbers = classes.first().and_then(Label::as_number).is_some();
        if options.task.is_none()
            && task == Task::Multiclass
            && are_numbers
            && classes.len() > 10.max(examples / 3)
        {
            remarks.warnings.push(format!(
                "there are {} classes in {examples} rows; if the labels are amounts, pass --task=regression",
                classes.len()
            ));
        }
        remarks.warnings.extend(lost_digits(data, examples).filter(|_| options.scale != Scale::Standard));
        Self { remarks, sorted_by_label }
    }
}

/// Whether neighbours differ in label far less often than they would after a shuffle.
fn is_sorted_by_label(data: &Dataset, rows: usize, classes: usize) -> bool {
    let differ = |a: usize, b: usize| data.labels.of(a) != data.labels.of(b);
    let neighbours = (1..rows).filter(|&row| differ(row - 1, row)).count();
    let random_pairs = (0..rows).filter(|&row| differ(row, scramble(row as u32) as usize % rows));
    let enough = (4 * classes).max(4 * neighbours + 1);
    // The count of differing pairs cannot exceed `rows`, so skip counting if more are needed.
    enough <= rows && random_pairs.take(enough).count() == enough
}

fn is_sorted_by_target(data: &Dataset, rows: usize) -> bool {
    let targets = || (0..rows).filter_map(|row| data.labels.of(row).first()?.as_number());
    rows >= 10 && (targets().is_sorted() || targets().rev().is_sorted())
}

/// A warning if, in the first rows, a tenth of a feature's distinct values become equal to their neighbours in f32.
fn lost_digits(data: &Dataset, rows: usize) -> Option<String> {
    const MOST_ROWS: usize = 200;
    const MOST_ENTRIES: usize = 20_000;
    let (first, mut pairs) = (0..rows.min(MOST_ROWS), Vec::new());
    let first = first.take_while(|&row| data.matrix.span(row).start < MOST_ENTRIES);
    data.matrix.for_each(first, |pair| pairs.push(pair));
    pairs.iter().find(|&&(_, x)| f64::from(x as f32) != x)?;
    pairs.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    // Values closer than this differ only by rounding in the program that wrote them, so count them as one.
    pairs.dedup_by(|a, b| a.0 == b.0 && (a.1 - b.1).abs() <= 1e-12 * a.1.abs());
    pairs.chunk_by(|a, b| a.0 == b.0).find_map(|values| {
        let lost = || values.windows(2).filter(|pair| pair[0].1 as f32 == pair[1].1 as f32 && pair[0].1 as f32 != 0.0);
        let pair = lost().next().filter(|_| 10 * lost().count() >= values.len())?;
        Some(format!(
            "feature `{}`: {} and {} are one 32-bit number, so learners cannot tell them apart; pass --scale=standard",
            excerpt(data.source.feature_names(&[pair[0].0]).first()?),
            number_text(pair[0].1),
            number_text(pair[1].1)
        ))
    })
}
