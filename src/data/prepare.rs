//! From a data set to examples: selected, scaled, rounded to f32 and checked against the arithmetic's range.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use super::dataset::{ENTRY_BYTES, ROW_BYTES, check_room};
use super::matrix::Cursor;
use super::selection::group_rows;
use super::signs::Signs;
use super::targets::{self, Targets};
use super::{
    ClassWeight, Coding, DataOptions, Dataset, Entry, Examples, HeldOut, Label, Labels, Prepared, Remarks,
    Scale, Source, Transform,
};
use crate::error::{Result, input_error, refuse};
use crate::math::{MOST_INPUT, snap, two_to};
use crate::words::counted;

/// If the largest value is below this, `snap` would flush to zero values within a factor of 65,536 of it.
const LEAST_SCALE: f32 = two_to(-24);
/// Keeps every score finite, and every weight's index within 32 bits.
const MOST_WEIGHTS: usize = 1 << 30;
const ADVICE: &str = "pass --scale=standard, maxabs or unit";

/// If `data` is owned, its rows are freed as they become examples. Its other fields are kept.
pub(crate) fn prepare(data: &mut Cow<Dataset>, options: &DataOptions) -> Result<(Prepared, Signs)> {
    let groups = group_rows(data, options.candidates, options.rows)?;
    let mut remarks = data.remarks.clone();
    let (problem, classes, costs) = targets::choose(data, &groups, options, &mut remarks)?;
    let transform = fit(data, &groups, options)?;
    let coding = Coding { problem, classes, costs, source: data.source.clone(), transform };
    let mut signs = Signs::new(data, groups.len(), &coding, options, remarks);
    let blocks = if let Cow::Owned(data) = data { Some(data.matrix.take_blocks()) } else { None };
    let rows = blocks.map_or_else(|| data.matrix.cursor(), |blocks| data.matrix.using_up(blocks));
    let examples = coding.training_examples(data, rows, &groups, options, &mut signs.remarks)?;
    let size = format!("{}, {}", counted(groups.len(), "example"), counted(examples.features, "feature"));
    signs.remarks.notes.insert(0, format!("{}: {size}", data.name()));
    Ok((Prepared { examples, coding, held_out: None }, signs))
}

fn fit(data: &Dataset, groups: &[Range<usize>], options: &DataOptions) -> Result<Transform> {
    let transform = Transform::fit(&data.matrix, &Vec::from_iter(groups.iter().cloned().flatten()), options)?;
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
        let (problem, classes, costs) = targets::choose(&data, &groups, options, &mut Remarks::default())?;
        Ok(Self { problem, classes, costs, source: Source::Array, transform })
    }

    /// Splits the examples into a training part and a held-out part. Scaling is fitted on the training part alone.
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
        let coding = Self { transform: fit(data, &parts[0], options)?, ..self.clone() };
        let examples = coding.training_examples(
            data,
            data.matrix.cursor(),
            &parts[0],
            options,
            &mut Remarks::default(),
        )?;
        let clean = data.clean_labels.clone().map(|labels| Dataset { labels, ..data.clone() });
        let held_out = Some(coding.held_out_part(clean.as_ref().unwrap_or(data), &parts[1])?);
        Ok(Prepared { examples, coding, held_out })
    }

    pub fn held_out(&self, data: &Dataset) -> Result<HeldOut> {
        let groups = group_rows(data, self.problem.candidates, None)?;
        let respelt = data.labels.spelt_as(&self.classes).map(|labels| Dataset { labels, ..data.clone() });
        let data = respelt.as_ref().unwrap_or(data);
        targets::check_held_out(data, self)?;
        self.held_out_part(data, &groups)
    }

    /// A warning if the training data was an array, and nothing shows which index of a file is its first column.
    pub fn doubt_about(&self, data: &Dataset) -> Option<String> {
        let is_guessed = self.source == Source::Array && data.source == Source::Libsvm { first_index: 1 };
        let last = self.transform.indices.last()?;
        (is_guessed && data.matrix.largest_index() <= *last).then(|| {
            format!(
                "{}: index 0 does not occur, so index 1 is taken for the training array's first column; if the \
                 file counts from 0, write it again counting from 1",
                data.name()
            )
        })
    }

    /// Every example of `data`, without its label.
    pub fn unlabelled(&self, data: &Dataset) -> Result<Examples> {
        let groups = group_rows(data, self.problem.candidates, None)?;
        let mut targets = Targets::new(self);
        groups.iter().for_each(|group| targets.push_blank(group));
        Ok(self.add_rows(data, data.matrix.cursor(), &groups, targets.examples)?.0)
    }

    fn held_out_part(&self, data: &Dataset, groups: &[Range<usize>]) -> Result<HeldOut> {
        let (mut targets, mut known, mut unseen) = (Targets::new(self), Vec::new(), Vec::new());
        for group in groups {
            if targets.push(data, group)? { &mut known } else { &mut unseen }.push(group.clone());
        }
        unseen.iter().for_each(|_| targets.push_unseen());
        let labels = unseen.iter().flat_map(|group| data.labels.of(group.start)).map(Label::text);
        let unseen_labels = Vec::from_iter(BTreeSet::from_iter(labels));
        known.extend_from_slice(&unseen);
        let (examples, _) = self.add_rows(data, data.matrix.cursor(), &known, targets.examples)?;
        Ok(HeldOut { examples, unseen: unseen.len(), unseen_labels })
    }

    /// Encodes a further piece of training data.
    pub fn piece(&self, data: &Dataset, class_weight: Option<&ClassWeight>) -> Result<Examples> {
        let HeldOut { mut examples, unseen: 0, .. } = self.held_out(data)? else {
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
        remarks: &mut Remarks,
    ) -> Result<Examples> {
        let mut targets = Targets::new(self);
        groups.iter().try_for_each(|group| targets.push(data, group).map(drop))?;
        self.weigh(data, groups, options.class_weight.as_ref(), &mut targets.examples)?;
        if targets.examples.examples.iter().all(|example| example.weight == 0.0) {
            refuse!("{}: every weight is zero, so nothing could be learnt; give some rows more", data.name());
        }
        let (examples, Survey { largest, erased }) = self.add_rows(data, rows, groups, targets.examples)?;
        if largest > 0.0 && largest < f64::from(LEAST_SCALE) {
            refuse!(OutOfRange, "scale";
                "{}: the largest value is {largest:.1e}, too small for 32-bit learning; {ADVICE}",
                data.name()
            );
        }
        if erased > 0 {
            let rows = counted(erased, "row");
            remarks.warnings.push(format!("all values are below 2^-40, and count as 0, in {rows}; {ADVICE}"));
        }
        Ok(examples)
    }

    /// Reserves memory for the rows' entries in advance, since a failed allocation later would abort the process.
    fn reserve(
        &self,
        data: &Dataset,
        cursor: &Cursor,
        groups: &[Range<usize>],
        examples: &mut Examples,
    ) -> Result<()> {
        let Transform { scale, intercept, .. } = self.transform;
        let entries = |row| match scale {
            Scale::Standard => examples.features,
            _ => data.matrix.span(row).len() + usize::from(intercept),
        };
        let count: usize = groups.iter().cloned().flatten().map(entries).sum();
        let (given, made) = (data.matrix.bytes(), ENTRY_BYTES * count);
        let resident = if cursor.frees() { given.max(made) } else { given + made };
        check_room(data.name(), resident + ROW_BYTES * data.matrix.len(), made, Some(1.0))?;
        examples.rows.reserve_exact(groups.iter().map(Range::len).sum());
        let refusal =
            |_| input_error!("{}: it does not fit in memory; use a part of it with --rows", data.name());
        examples.entries.try_reserve_exact(count).map_err(refusal)
    }

    fn add_rows(
        &self,
        data: &Dataset,
        mut cursor: Cursor,
        groups: &[Range<usize>],
        mut examples: Examples,
    ) -> Result<(Examples, Survey)> {
        let (lookup, shift) = (self.transform.lookup(), self.source.shift_for(&data.source, data.name())?);
        let constant =
            self.transform.intercept.then_some(Entry { feature: examples.features as u32 - 1, value: 1.0 });
        let (mut survey, mut values) = (Survey { largest: 0.0, erased: 0 }, Vec::new());
        self.reserve(data, &cursor, groups, &mut examples)?;
        for row in groups.iter().cloned().flatten() {
            lookup.apply(cursor.row(row), shift, &mut values);
            let magnitudes = values.iter().map(|(_, x)| x.abs().to_bits());
            let extremes =
                magnitudes.fold([u64::MAX, 0], |[least, most], bits| [least.min(bits), most.max(bits)]);
            let [least, largest] = extremes.map(f64::from_bits);
            let norm = || values.iter().map(|(_, x)| x * x).sum::<f64>().sqrt();
            if largest * values.len() as f64 > f64::from(MOST_INPUT) && norm() > f64::from(MOST_INPUT) {
                refuse!(OutOfRange, "scale";
                    "{}: this row's norm is {:.1e}, too large for 32-bit learning; {ADVICE}",
                    data.place(row),
                    norm()
                );
            }
            if examples.weights() > MOST_WEIGHTS || examples.entries.len() + values.len() >= u32::MAX as usize
            {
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
}

struct Survey {
    largest: f64,
    /// Rows whose every value was too small to keep.
    erased: usize,
}
