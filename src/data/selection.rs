//! Which rows make up the examples that are used.

use std::borrow::Cow;
use std::ops::Range;

use super::{DataOptions, Dataset, Order};
use crate::error::{Result, refuse};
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
        refuse!(NoGroups, "candidates"; "{}: --candidates needs groups; use a LIBSVM file with `qid:` on every row", data.name());
    };
    let ends = starts.iter().skip(1).chain([&rows]);
    Ok(starts.iter().zip(ends).map(|(&start, &end)| start..end).take(most).collect())
}

/// The examples that `--sample` draws, in their original order.
pub(crate) fn sample<'a>(
    data: Cow<'a, Dataset>,
    options: &DataOptions,
    seed: u64,
) -> Result<Cow<'a, Dataset>> {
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
