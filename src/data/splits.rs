//! Divides a data set into what is learnt and what is held out: folds, `--holdout`, and the means that each part may know.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use twox_hash::XxHash3_64;

use super::matrix::Matrix;
use super::selection::group_rows;
use super::{DataOptions, Dataset, Examples, Label, Missing, Order, Remarks, Source, Split, Task};
use crate::error::{Result, refuse};
use crate::math::scramble;
use crate::words::counted;

/// The unit of each example, numbered from 0 in order of first appearance. A split never divides a unit.
struct Units {
    of_example: Vec<u32>,
    count: usize,
}

impl Units {
    fn by_key<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> Self {
        let mut numbers = HashMap::new();
        let number = |key| {
            let next = numbers.len() as u32;
            *numbers.entry(key).or_insert(next)
        };
        Self { of_example: keys.map(number).collect(), count: numbers.len() }
    }

    /// The groups if the data has any, else with `joins_repeats` the sets of identical examples, or else single examples.
    fn new(data: &Dataset, examples: &[Range<usize>], joins_repeats: bool) -> Self {
        if data.has_groups() {
            return Self::by_key(examples.iter().map(|rows| data.groups[rows.start]));
        }
        let (mut cursor, labels) = (data.matrix.cursor(), data.clean_labels.as_ref().unwrap_or(&data.labels));
        let mut bytes = Vec::new();
        // A collision of hashes would only put two different rows in one fold.
        let hash = |rows: &Range<usize>| {
            bytes.clear();
            for row in rows.clone() {
                bytes.extend(
                    cursor
                        .row(row)
                        .iter()
                        .flat_map(|&(index, x)| [index, x.to_bits()])
                        .flat_map(u64::to_le_bytes),
                );
                for label in labels.of(row) {
                    match label {
                        Label::Number(number) => bytes.extend(number.to_le_bytes()),
                        Label::Name(name) => bytes.extend(name.bytes().chain([0])),
                    }
                }
            }
            XxHash3_64::oneshot(&bytes)
        };
        // Where under a tenth of the rows are distinct, new data would repeat them too.
        let distinct = joins_repeats
            .then(|| Self::by_key(examples.iter().map(hash)))
            .filter(|own| 10 * own.count >= examples.len());
        distinct.unwrap_or_else(|| Self {
            of_example: (0..examples.len() as u32).collect(),
            count: examples.len(),
        })
    }
}

/// The fold of each of the `prepared` examples of `data`.
pub(crate) fn assign_folds(
    data: &Dataset,
    prepared: &Examples,
    options: &DataOptions,
    split: Split,
    folds: u32,
    seed: u64,
    remarks: &mut Remarks,
) -> Result<Vec<u32>> {
    let examples = group_rows(data, options.candidates, options.rows)?;
    let units = Units::new(data, &examples, split == Split::Distinct);
    let is_single = units.count == examples.len();
    if (folds as usize) > units.count {
        let noun = if data.has_groups() {
            "group"
        } else if is_single {
            "example"
        } else {
            "distinct example"
        };
        refuse!("--folds is {folds}, but there are only {}; lower it", counted(units.count, noun));
    }
    if !is_single && !data.has_groups() {
        let repeats = counted(examples.len() - units.count, "repeated row");
        remarks
            .notes
            .push(format!("the folds keep {repeats} with their twins; --split=dealt deals them apart"));
    }
    let has_classes =
        !options.candidates && !matches!(prepared.problem.task, Task::Regression | Task::Multilabel);
    let of_unit = match split {
        Split::Blocks if has_classes && !data.has_groups() => stratified_blocks(
            &Units::by_key(prepared.examples.iter().map(|own| prepared.class_of(own))),
            folds as usize,
        ),
        Split::Blocks => {
            stratified_blocks(&Units { of_example: vec![0; units.count], count: 1 }, folds as usize)
        }
        Split::Distinct | Split::Dealt => deal(units.count as u32, folds, seed),
    };
    Ok(units.of_example.iter().map(|&unit| of_unit[unit as usize]).collect())
}

/// Gives each run of `folds` consecutive units one to each fold, starting at a random fold. A file sorted by label is
/// then stratified, and one whose labels alternate is not split by label.
fn deal(units: u32, folds: u32, seed: u64) -> Vec<u32> {
    let key = Order::new(seed, 0).key_low;
    (0..units)
        .map(|at| ((u64::from(at) + u64::from(scramble((at / folds) ^ key))) % u64::from(folds)) as u32)
        .collect()
}

/// scikit-learn's `StratifiedKFold`, which with one class is `KFold`. A fold gets as many of a class as it would if the rows
/// were sorted by class and dealt in turn, but it gets them as one block.
fn stratified_blocks(classes: &Units, folds: usize) -> Vec<u32> {
    let mut by_class = Vec::from_iter(0..classes.of_example.len());
    by_class.sort_by_key(|&at| classes.of_example[at]);
    let (mut assigned, mut dealt) = (vec![0; by_class.len()], 0);
    for members in by_class.chunk_by(|&a, &b| classes.of_example[a] == classes.of_example[b]) {
        let mut own = Vec::from_iter((dealt..dealt + members.len()).map(|turn| (turn % folds) as u32));
        own.sort_unstable();
        members.iter().zip(own).for_each(|(&at, fold)| assigned[at] = fold);
        dealt += members.len();
    }
    assigned
}

/// Splits off `share` of the examples as test data: the last ones, or with `seed` a sample that is spread evenly over them.
pub(crate) fn hold_out(
    data: &Dataset,
    options: &DataOptions,
    share: f64,
    seed: Option<u64>,
) -> Result<[Dataset; 2]> {
    let examples = group_rows(data, options.candidates, options.rows)?;
    let units = Units::new(data, &examples, seed.is_some());
    let (all, held) = (units.count, (share * units.count as f64).round() as usize);
    if held == 0 || held == all {
        let noun = if data.has_groups() { "group" } else { "example" };
        refuse!(
            "--holdout={share} of {} leaves none to learn from or to score; change it",
            counted(all, noun)
        );
    }
    let mut is_held = vec![false; all];
    for draw in 0..held {
        // One unit from each of `held` equal stretches stratifies rows that are sorted by label.
        let stretch = draw * all / held..(draw + 1) * all / held;
        let drawn = |seed| {
            stretch.start + scramble(draw as u32 ^ Order::new(seed, 0).key_high) as usize % stretch.len()
        };
        is_held[seed.map_or(all - held + draw, drawn)] = true;
    }
    let mut parts = [Vec::new(), Vec::new()];
    for (rows, &unit) in examples.iter().zip(&units.of_example) {
        parts[usize::from(is_held[unit as usize])].push(rows.clone());
    }
    let data = with_means_of(data, &parts[0], options);
    let [mut training, mut test] = parts.map(|part| data.select(&Vec::from_iter(part.into_iter().flatten())));
    let which =
        if seed.is_some() { "a stratified sample, since the rows are sorted" } else { "the last rows" };
    training.remarks.notes.push(format!("--holdout takes {which}"));
    test.remarks = Remarks::default();
    Ok([training, test])
}

/// The data with its missing cells filled by the means of the `training` rows alone, if the options ask for means.
pub(crate) fn with_means_of<'a>(
    data: &'a Dataset,
    training: &[Range<usize>],
    options: &DataOptions,
) -> Cow<'a, Dataset> {
    let (Source::Csv(schema), Some(Missing::Mean)) = (&data.source, options.missing) else {
        return data.into();
    };
    let (mut schema, numeric, mut cursor) = (schema.clone(), schema.numeric_indices(), data.matrix.cursor());
    let place = |index: u64| numeric.binary_search_by_key(&index, |own| own.0).ok();
    let rows: usize = training.iter().map(Range::len).sum();
    let (mut sums, mut counts) = (vec![0.0; numeric.len()], vec![rows; numeric.len()]);
    for row in training.iter().cloned().flatten() {
        let gaps = Vec::from_iter(data.gaps_of(row));
        gaps.iter().filter_map(|&index| place(index)).for_each(|at| counts[at] -= 1);
        for &(index, x) in cursor.row(row).iter().filter(|(index, _)| gaps.binary_search(index).is_err()) {
            place(index).into_iter().for_each(|at| sums[at] += x);
        }
    }
    let means = Vec::from_iter(sums.iter().zip(counts).map(|(sum, count)| sum / count.max(1) as f64));
    numeric.iter().zip(&means).for_each(|(&(_, column), &mean)| schema.columns[column].fill = Some(mean));
    let mut refilled = Dataset { source: Source::Csv(schema), ..data.clone() };
    if !data.gaps.is_empty() {
        refilled.matrix = Matrix::default();
        for row in 0..data.matrix.len() {
            let mut pairs =
                Vec::from_iter(data.gaps_of(row).filter_map(|index| Some((index, means[place(index)?]))));
            pairs.extend(cursor.row(row));
            // The sort is stable, so a new mean comes before the old one, and replaces it.
            pairs.sort_by_key(|&(index, _)| index);
            pairs.dedup_by_key(|&mut (index, _)| index);
            refilled.matrix.push(pairs);
        }
    }
    refilled.into()
}
