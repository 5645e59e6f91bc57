//! The random choices about a data set: which rows are used, and which of their labels are changed.

use std::borrow::Cow;
use std::ops::Range;

use super::Source;
use super::{DataOptions, Dataset, Order};
use crate::error::{Result, refuse};
use crate::math::scramble;
use crate::words::counted;

/// The rows of each of the first `most` examples.
pub(super) fn group_rows(data: &Dataset, candidates: bool, most: Option<usize>) -> Result<Vec<Range<usize>>> {
    let (rows, most) = (data.matrix.len(), most.unwrap_or(usize::MAX));
    if most == 0 {
        refuse!("--rows is 0; it must be at least 1");
    }
    if rows == 0 {
        refuse!("{}: there are no examples; give at least one", data.name());
    }
    if !candidates {
        return Ok((0..rows.min(most)).map(|row| row..row + 1).collect());
    }
    let Some(starts) = &data.group_starts else {
        refuse!(NoGroups, "candidates"; "{}: --candidates needs the example of each row; use a LIBSVM file with `qid:` on every row", data.name());
    };
    let ends = starts.iter().skip(1).chain([&rows]);
    Ok(starts.iter().zip(ends).map(|(&start, &end)| start..end).take(most).collect())
}

/// The rows that are in use, with one spelling for each label.
pub(crate) fn arrange<'a>(
    mut data: Cow<'a, Dataset>,
    options: &DataOptions,
    seed: u64,
) -> Result<Cow<'a, Dataset>> {
    if let Some((labels, [variant, usual])) = data.labels.merged(!options.literal) {
        let data = data.to_mut();
        data.labels = labels;
        data.remarks.notes.push(format!(
            "the label `{variant}` counts as `{usual}`; --categorical for the label keeps them apart"
        ));
    }
    if !options.cross.is_empty() && !matches!(data.source, Source::Csv(_)) {
        refuse!(
            "{}: --cross names columns or namespaces, and these rows have none; leave it out",
            data.name()
        );
    }
    sample(data.folded(options.bits).map_or(data, Cow::Owned), options, seed)
}

/// The examples that `--sample` draws, in their original order.
fn sample<'a>(data: Cow<'a, Dataset>, options: &DataOptions, seed: u64) -> Result<Cow<'a, Dataset>> {
    /// The permutation number for sampling. No stream uses it unless a sweep has four billion shuffles.
    const DRAW: u32 = u32::MAX;
    let Some(wanted) = options.sample else { return Ok(data) };
    if wanted == 0 {
        refuse!("--sample is 0; it must be at least 1");
    }
    let groups = group_rows(&data, options.candidates, options.rows)?;
    let Ok(count) = u32::try_from(groups.len()) else {
        refuse!("{}: there are more than 2^32 examples; use fewer with --rows", data.name());
    };
    let mut drawn = vec![0; wanted.min(groups.len())];
    Order::new(seed, DRAW).fill(0, count, &mut drawn);
    drawn.sort_unstable();
    let mut part = data.select(&Vec::from_iter(drawn.iter().flat_map(|&at| groups[at as usize].clone())));
    part.remarks.notes.push(format!("--sample drew {} of {}", drawn.len(), counted(groups.len(), "example")));
    Ok(Cow::Owned(part))
}

/// Changes the labels of exactly this share of the rows, rounded. Each gets one of the data's other labels, all equally likely.
pub(crate) fn add_label_noise(
    data: &mut Dataset,
    options: &DataOptions,
    share: f64,
    seed: u64,
) -> Result<()> {
    /// The permutation number for choosing the rows, next to that for sampling.
    const DRAW: u32 = u32::MAX - 1;
    if options.candidates {
        refuse!(
            "--label-noise changes a row's label, which a candidate lacks; leave out one of it and --candidates"
        );
    }
    let count = group_rows(data, false, options.rows)?.len();
    let labels = &data.labels;
    let compare = |&a: &usize, &b: &usize| {
        let orders = labels.of(a).iter().zip(labels.of(b)).map(|(a, b)| a.compare(b));
        orders.fold(labels.of(a).len().cmp(&labels.of(b).len()), std::cmp::Ordering::then)
    };
    // One row for each distinct label, or set of labels.
    let mut kinds = Vec::from_iter(0..count);
    kinds.sort_unstable_by(compare);
    kinds.dedup_by(|a, b| compare(a, b).is_eq());
    let (order, mut drawn) = (Order::new(seed, DRAW), vec![0; (share * count as f64).round() as usize]);
    order.fill(0, count as u32, &mut drawn);
    let mut sources = Vec::from_iter(0..labels.len());
    for &row in drawn.iter().filter(|_| kinds.len() > 1) {
        let own = kinds.partition_point(|kind| compare(kind, &(row as usize)).is_lt());
        let step = 1 + scramble(row ^ order.key_low) as usize % (kinds.len() - 1);
        sources[row as usize] = kinds[(own + step) % kinds.len()];
    }
    let noisy = labels.select(&sources);
    data.clean_labels = Some(std::mem::replace(&mut data.labels, noisy));
    data.remarks.notes.push(format!("--label-noise changed {} of {}", drawn.len(), counted(count, "label")));
    Ok(())
}
