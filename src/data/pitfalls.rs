//! Finds data that would give misleading results as it stands: rows sorted by label, and values too close for 32 bits.

use std::collections::HashMap;

use super::{DataOptions, Dataset, Label};
use crate::error::{Result, excerpt, refuse};
use crate::words::number_text;

impl Dataset {
    /// Whether the first `rows` rows are sorted by label or target: in a few long runs, which chance would hardly give.
    pub(crate) fn is_sorted(&self, rows: Option<usize>) -> bool {
        let rows = self.matrix.len().min(rows.unwrap_or(usize::MAX));
        has_few_runs(self, rows) || has_monotone_targets(self, rows)
    }
}

/// A sorted file may be a few sorted files joined, or have a few rows out of place.
const RUNS_PER_LABEL: usize = 5;

fn has_few_runs(data: &Dataset, rows: usize) -> bool {
    /// Until the later labels have come, the first ones may have more than their share of the runs.
    const SLACK: usize = 50;
    let starts = (0..rows).filter(|&row| row == 0 || data.labels.of(row) != data.labels.of(row - 1));
    let runs = starts.clone().count();
    if runs < 2 || 2 * runs > rows {
        return false;
    }
    let mut counts = HashMap::<Vec<String>, f64>::new();
    for (run, (start, end)) in starts.clone().zip(starts.skip(1).chain([rows])).enumerate() {
        *counts.entry(data.labels.of(start).iter().map(Label::text).collect()).or_default() +=
            (end - start) as f64;
        if run > RUNS_PER_LABEL * counts.len() + SLACK {
            return false;
        }
    }
    // Whole counts sum exactly in any order, but their logarithms do not.
    let (mut counts, rows) = (Vec::from_iter(counts.into_values()), rows as f64);
    counts.sort_unstable_by(f64::total_cmp);
    let changes_if_shuffled = rows - counts.iter().map(|count| count * count).sum::<f64>() / rows;
    let log_factorial = |count: f64| libm::lgamma(count + 1.0);
    let log_chance_of_one_run_each = log_factorial(runs as f64)
        + counts.iter().copied().map(log_factorial).sum::<f64>()
        - log_factorial(rows);
    (runs == counts.len() && log_chance_of_one_run_each < libm::log(1e-3))
        || (runs <= RUNS_PER_LABEL * counts.len() && 4.0 * runs as f64 <= changes_if_shuffled)
}

fn has_monotone_targets(data: &Dataset, rows: usize) -> bool {
    let targets = (0..rows).filter_map(|row| match data.labels.of(row) {
        [label] => label.as_number(),
        _ => None,
    });
    let mut steps = [0, 0];
    for (before, after) in targets.clone().zip(targets.skip(1)).filter(|(before, after)| before != after) {
        steps[usize::from(after > before)] += 1;
        if steps[0].min(steps[1]) >= RUNS_PER_LABEL {
            return false;
        }
    }
    steps[0].max(steps[1]) >= 9 * (1 + steps[0].min(steps[1]))
}

/// Refuses a feature whose values 32-bit numbers cannot tell apart, unless centring will bring them near 0.
pub(super) fn check_precision(data: &Dataset, rows: usize, options: &DataOptions) -> Result<()> {
    match (options.literal || options.scale.centres(), lost_digits(data, rows)) {
        (false, Some(example)) => refuse!(
            "{}: {example} are one 32-bit number, so learners cannot tell them apart; pass --scale=standard, leave a \
             column out with --ignore or --time, or pass --literal to go on",
            data.name()
        ),
        _ => Ok(()),
    }
}

/// A feature and two of its values if, in the first rows, a tenth of a feature's distinct values become equal to their neighbours in f32.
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
        let lost = || {
            values.windows(2).filter(|pair| pair[0].1 as f32 == pair[1].1 as f32 && pair[0].1 as f32 != 0.0)
        };
        let pair = lost().next().filter(|_| 10 * lost().count() >= values.len())?;
        Some(format!(
            "in feature `{}`, {} and {}",
            excerpt(data.source.feature_names(&[pair[0].0]).first()?),
            number_text(pair[0].1),
            number_text(pair[1].1)
        ))
    })
}
