//! From a data set to examples: selected, scaled, rounded to f32 and checked against the arithmetic's range.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use super::FeatureKeys;
use super::dataset::{ENTRY_BYTES, ROW_BYTES, check_room};
use super::matrix::Cursor;
use super::pitfalls::check_precision;
use super::selection::group_rows;
use super::splits::with_means_of;
use super::targets::{self, Targets};
use super::{
    ClassWeight, Coding, DataOptions, Dataset, Entry, Example, Examples, HeldOut, Label, Labels, Prepared,
    Remarks, Running, Scale, Source, Task, Transform, Widened,
};
use crate::error::{Result, input_error, refuse};
use crate::math::{MOST_INPUT, snap, two_to};
use crate::words::counted;

/// If the largest value is below this, `snap` would flush to zero values within a factor of 65,536 of it.
const LEAST_SCALE: f32 = two_to(-24);
/// Keeps every score finite, and every weight's index within 32 bits.
const MOST_WEIGHTS: usize = 1 << 30;

fn advice(scale: Scale) -> &'static str {
    if scale == Scale::None {
        "pass --scale=standard, maxabs or unit"
    } else {
        "check the values, or pass --scale=unit"
    }
}

/// What scoring needs of held-out data.
#[derive(Clone, Copy)]
pub(crate) struct ScoringNeeds {
    /// The metrics are weighted by the sample weights.
    pub weighs: bool,
    /// Some function may have a kernel.
    pub has_kernel: bool,
}

/// If `data` is owned, its rows are freed as they become examples. Its other fields are kept.
pub(crate) fn prepare(data: &mut Cow<Dataset>, options: &DataOptions) -> Result<(Prepared, Remarks)> {
    let groups = group_rows(data, options.candidates, options.rows)?;
    let mut remarks = data.remarks.clone();
    let (problem, classes, costs) = targets::choose(data, &groups, options, &mut remarks)?;
    check_precision(data, groups.len(), options)?;
    let transform = fit(data, &groups, problem.task, options)?;
    let mut coding = Coding { problem, classes, costs, source: data.source.clone(), transform };
    let mut running = Running::new(&coding, data.is_sparse, options);
    let blocks = if let Cow::Owned(data) = data { Some(data.matrix.take_blocks()) } else { None };
    let rows = blocks.map_or_else(|| data.matrix.cursor(), |blocks| data.matrix.using_up(blocks));
    let examples = coding.training_examples(data, rows, &groups, options, running.as_mut(), &mut remarks)?;
    running.inspect(|running| running.store_in(&mut coding));
    let size = format!("{}, {}", counted(groups.len(), "example"), counted(examples.features, "feature"));
    remarks.notes.insert(0, format!("{}: {size}", data.name()));
    Ok((Prepared { examples, coding, held_out: None }, remarks))
}

fn fit(data: &Dataset, groups: &[Range<usize>], task: Task, options: &DataOptions) -> Result<Transform> {
    let rows = Vec::from_iter(groups.iter().cloned().flatten());
    let mut transform = Transform::fit(data, &rows, options)?;
    if task == Task::Regression && options.scale == Scale::Standard {
        transform.target_mean =
            rows.iter().map(|&row| targets::number_of(data, row)).sum::<f64>() / rows.len() as f64;
    }
    if transform.features() == 0 {
        refuse!("{}: no row has a feature to learn from; check the values, or pass --intercept", data.name());
    }
    if transform.indices.len() > options.limits.features {
        refuse!(
            "{}: there are {} features, over the limit of {}; check the data, or raise --max-features",
            data.name(),
            transform.indices.len(),
            options.limits.features
        );
    }
    Ok(transform)
}

impl Coding {
    /// A coding for data that has not arrived yet: every column is a feature, and nothing is scaled.
    pub fn declared(options: &DataOptions, columns: usize, classes: Labels) -> Result<Self> {
        if options.scale != Scale::None || options.candidates {
            refuse!("data that comes in pieces cannot have --scale or --candidates; leave them out");
        }
        let transform = Transform::unscaled(columns, options.intercept);
        if !(1..=options.limits.features).contains(&transform.features()) {
            refuse!(
                "there are {columns} columns; give from 1 to {}, or raise --max-features",
                options.limits.features
            );
        }
        let groups = Vec::from_iter((0..classes.len()).map(|row| row..row + 1));
        let data = Dataset { labels: classes, ..Dataset::default() };
        // The list of classes does not show which is the rarer.
        let options = &DataOptions { literal: true, ..options.clone() };
        let (problem, classes, costs) = targets::choose(&data, &groups, options, &mut Remarks::default())?;
        Ok(Self { problem, classes, costs, source: Source::Array, transform })
    }

    /// Splits the examples into a training part and a held-out part. Scaling and means are fitted on the training part alone.
    pub fn split(
        &self,
        data: &Dataset,
        options: &DataOptions,
        is_held_out: impl Fn(usize) -> bool,
    ) -> Result<Prepared> {
        let mut parts = [Vec::new(), Vec::new()];
        for (at, group) in group_rows(data, options.candidates, options.rows)?.into_iter().enumerate() {
            parts[usize::from(is_held_out(at))].push(group);
        }
        let data = &*with_means_of(data, &parts[0], options);
        let (source, transform) = (data.source.clone(), fit(data, &parts[0], self.problem.task, options)?);
        let coding = Self { source, transform, ..self.clone() };
        let examples = coding.training_examples(
            data,
            data.matrix.cursor(),
            &parts[0],
            options,
            None,
            &mut Remarks::default(),
        )?;
        let clean = data.clean_labels.clone().map(|labels| Dataset { labels, ..data.clone() });
        let wanted = ScoringNeeds { weighs: !options.unweighted_scores, has_kernel: true };
        let held_out = Some(coding.held_out_part(clean.as_ref().unwrap_or(data), &parts[1], wanted)?);
        Ok(Prepared { examples, coding, held_out })
    }

    pub fn held_out(&self, data: &Dataset, wanted: ScoringNeeds) -> Result<HeldOut> {
        let groups = group_rows(data, self.problem.candidates, None)?;
        let respelt = data.labels.spelt_as(&self.classes).map(|labels| Dataset { labels, ..data.clone() });
        let data = respelt.as_ref().unwrap_or(data);
        targets::check_held_out(data, self)?;
        self.held_out_part(data, &groups, wanted)
    }

    /// Every example of `data`, without its label.
    pub fn unlabelled(&self, data: &Dataset, has_kernel: bool) -> Result<HeldOut> {
        let groups = group_rows(data, self.problem.candidates, None)?;
        let mut examples = Examples::empty(self.problem, self.transform.features(), self.outputs());
        // Only random features need these, and a wide model has many.
        if has_kernel {
            examples.feature_keys = FeatureKeys::new(&self.transform.indices, self.source.first_index());
        }
        let blank = |group: &Range<usize>| Example {
            first_row: group.start as u32,
            rows: group.len() as u32,
            weight: 1.0,
            ..Example::default()
        };
        examples.examples = groups.iter().map(blank).collect();
        self.with_rows(data, &groups, examples, has_kernel)
    }

    fn held_out_part(
        &self,
        data: &Dataset,
        groups: &[Range<usize>],
        wanted: ScoringNeeds,
    ) -> Result<HeldOut> {
        let (mut targets, mut known, mut unseen) = (Targets::new(self), Vec::new(), Vec::new());
        for group in groups {
            if targets.push(data, group)? { &mut known } else { &mut unseen }.push(group.clone());
        }
        unseen.iter().for_each(|_| targets.push_unseen());
        let labels = unseen.iter().flat_map(|group| data.labels.of(group.start)).map(Label::text);
        let (unseen_labels, count) = (Vec::from_iter(BTreeSet::from_iter(labels)), known.len());
        known.extend_from_slice(&unseen);
        let weighed = if wanted.weighs && data.has_weights() { &known[..] } else { &[] };
        let weights = weighed.iter().map(|group| data.weight_of(group)).collect::<Result<Vec<_>>>()?;
        if count > 0 && weights.get(..count).is_some_and(|own| own.iter().all(|&weight| weight == 0.0)) {
            refuse!(
                "{}: every held-out weight is zero; give some rows more, or pass --unweighted-scores",
                data.name()
            );
        }
        let rows = self.with_rows(data, &known, targets.examples, wanted.has_kernel)?;
        Ok(HeldOut { unseen: unseen.len(), unseen_labels, weights, ..rows })
    }

    /// Adds the features of the rows in `groups` to examples that are to be scored.
    fn with_rows(
        &self,
        data: &Dataset,
        groups: &[Range<usize>],
        targets: Examples,
        has_kernel: bool,
    ) -> Result<HeldOut> {
        let folded = data.folded(self.transform.bits);
        let data = folded.as_ref().unwrap_or(data);
        let (own, shift) = (&self.transform, self.shift_for(data)?);
        let wider = (has_kernel && own.counts_unseen && !self.problem.candidates)
            .then(|| own.widened(&data.matrix, groups.iter().cloned().flatten(), shift));
        let widen = |transform: Transform| {
            let positions =
                own.indices.iter().map(|index| transform.indices.partition_point(|other| other < index));
            let positions = positions.chain([transform.indices.len()]).map(|at| at as u32).collect();
            let feature_keys = FeatureKeys::new(&transform.indices, self.source.first_index());
            let targets = Examples { features: transform.features(), feature_keys, ..targets.clone() };
            let (examples, _) =
                add_rows(&transform, shift, data, data.matrix.cursor(), groups, targets, None)?;
            Result::Ok(Widened { examples, positions })
        };
        let widened = wider.flatten().map(widen).transpose()?;
        let (examples, _) = add_rows(own, shift, data, data.matrix.cursor(), groups, targets, None)?;
        Ok(HeldOut::unlabelled(examples, widened))
    }

    /// The offset that converts the indices of `data` to those of the training data.
    fn shift_for(&self, data: &Dataset) -> Result<i64> {
        let fits_either_way =
            self.transform.indices.last().is_some_and(|&last| data.matrix.largest_index() <= last);
        if self.source == Source::Array && data.guesses_first_index && fits_either_way {
            refuse!(
                "{}: index 0 does not occur, so either 0 or 1 could be the training array's first column; pass \
                 --first-index=0 or --first-index=1",
                data.name()
            );
        }
        self.source.shift_for(&data.source, data.name())
    }

    /// Encodes a further piece of training data.
    pub fn piece(&self, data: &Dataset, class_weight: Option<&ClassWeight>) -> Result<Examples> {
        let HeldOut { mut examples, unseen: 0, .. } =
            self.held_out(data, ScoringNeeds { weighs: false, has_kernel: false })?
        else {
            refuse!("the data has a label that is not among the classes; list every class at the start");
        };
        self.weigh(data, &group_rows(data, false, None)?, class_weight, &mut examples)?;
        Ok(examples)
    }

    fn training_examples(
        &self,
        data: &Dataset,
        rows: Cursor,
        groups: &[Range<usize>],
        options: &DataOptions,
        running: Option<&mut Running>,
        remarks: &mut Remarks,
    ) -> Result<Examples> {
        let mut targets = Targets::new(self);
        groups.iter().try_for_each(|group| targets.push(data, group).map(drop))?;
        self.weigh(data, groups, options.class_weight.as_ref(), &mut targets.examples)?;
        if targets.examples.examples.iter().all(|example| example.weight == 0.0) {
            refuse!("{}: every weight is zero, so nothing could be learnt; give some rows more", data.name());
        }
        let (examples, Survey { largest, erased }) =
            add_rows(&self.transform, 0, data, rows, groups, targets.examples, running)?;
        let advice = advice(options.scale);
        if largest > 0.0 && largest < f64::from(LEAST_SCALE) {
            refuse!(OutOfRange, "scale";
                "{}: the largest value is {largest:.1e}, too small for 32-bit learning; {advice}",
                data.name()
            );
        }
        if erased > 0 {
            let rows = counted(erased, "row");
            remarks.warnings.push(format!("all values are below 2^-40, and count as 0, in {rows}; {advice}"));
        }
        Ok(examples)
    }
}

/// Reserves memory for the rows' entries in advance, since a failed allocation later would abort the process. Scaling and
/// the intercept add up to `filled` entries to a row.
fn reserve(
    filled: usize,
    data: &Dataset,
    cursor: &Cursor,
    groups: &[Range<usize>],
    examples: &mut Examples,
) -> Result<()> {
    let entries = |row| examples.features.min(data.matrix.span(row).len() + filled);
    let count: usize = groups.iter().cloned().flatten().map(entries).sum();
    let (given, made) = (data.matrix.bytes(), ENTRY_BYTES * count);
    let resident = if cursor.frees() { given.max(made) } else { given + made };
    check_room(data.name(), resident + ROW_BYTES * data.matrix.len(), made, Some(1.0))?;
    examples.rows.reserve_exact(groups.iter().map(Range::len).sum());
    let refusal =
        |_| input_error!("{}: it does not fit in memory; use a part of it with --rows", data.name());
    examples.entries.try_reserve_exact(count).map_err(refusal)
}

pub(super) fn add_rows(
    transform: &Transform,
    shift: i64,
    data: &Dataset,
    mut cursor: Cursor,
    groups: &[Range<usize>],
    mut examples: Examples,
    mut running: Option<&mut Running>,
) -> Result<(Examples, Survey)> {
    let lookup = transform.lookup(data.matrix.entries());
    let constant = transform.intercept.then_some(Entry { feature: examples.features as u32 - 1, value: 1.0 });
    let (mut survey, mut values) = (Survey { largest: 0.0, erased: 0 }, Vec::new());
    reserve(lookup.centred.len() + usize::from(transform.intercept), data, &cursor, groups, &mut examples)?;
    for row in groups.iter().cloned().flatten() {
        lookup.apply(cursor.row(row), shift, &mut values);
        if running.is_some() || transform.scale == Scale::Running {
            let gaps = Vec::from_iter(data.gaps_of(row).filter_map(|index| lookup.find(index)));
            match &mut running {
                Some(running) => running.apply(
                    &mut values,
                    &gaps,
                    data.is_labelled(row, examples.problem.task) || examples.problem.candidates,
                ),
                None => values.retain(|(at, _)| !gaps.contains(at)),
            }
        }
        let magnitudes = values.iter().map(|(_, x)| x.abs().to_bits());
        let extremes =
            magnitudes.fold([u64::MAX, 0], |[least, most], bits| [least.min(bits), most.max(bits)]);
        let [least, largest] = extremes.map(f64::from_bits);
        let norm = || values.iter().map(|(_, x)| x * x).sum::<f64>().sqrt();
        if largest * values.len() as f64 > f64::from(MOST_INPUT) && norm() > f64::from(MOST_INPUT) {
            let (place, norm, advice) = (data.place(row), norm(), advice(transform.scale));
            refuse!(OutOfRange, "scale"; "{place}: this row's norm is {norm:.1e}, too large for 32-bit learning; {advice}");
        }
        if examples.weights() > MOST_WEIGHTS || examples.entries.len() + values.len() >= u32::MAX as usize {
            refuse!(
                "{}: there are more than 2^30 weights or 2^32 values; use fewer with --rows",
                data.name()
            );
        }
        survey.largest = survey.largest.max(largest);
        survey.erased += usize::from(largest > 0.0 && snap(largest as f32) == 0.0 && constant.is_none());
        let rounded = values.iter().map(|&(at, x)| Entry { feature: at as u32, value: x as f32 });
        if values.is_empty() || snap(least as f32) != 0.0 {
            examples.push_row(rounded.chain(constant));
        } else {
            examples.push_row(rounded.filter(|entry| snap(entry.value) != 0.0).chain(constant));
        }
    }
    Ok((examples, survey))
}

pub(super) struct Survey {
    largest: f64,
    /// Rows whose every value was too small to keep.
    erased: usize,
}
