//! From a data set to examples: selected, scaled, rounded to f32 and checked against the arithmetic's range.

use std::collections::BTreeSet;
use std::ops::Range;

use super::targets::{self, Targets};
use super::{
    ClassWeight, Coding, DataOptions, Dataset, Entry, Examples, HeldOut, Label, Labels, Prepared, Remarks,
    Scale, Source, Transform,
};
use crate::error::{Result, refuse};
use crate::math::{MOST_INPUT, snap, two_to};
use crate::words::counted;

/// Below this, snapping would erase values within a factor of 65,536 of the data's largest.
const LEAST_SCALE: f32 = two_to(-24);
/// Keeps every score finite, and every weight's index within 32 bits.
const MOST_WEIGHTS: usize = 1 << 30;
const ADVICE: &str = "pass --scale standard, maxabs or unit";

/// Signs that a data set may mislead.
pub(crate) struct Signs {
    pub remarks: Remarks,
    /// Rows of one label stand together.
    pub sorted_by_label: bool,
}

pub(crate) fn prepare(data: &Dataset, options: &DataOptions) -> Result<(Prepared, Signs)> {
    let groups = group_rows(data, options.candidates, options.rows)?;
    let mut remarks = data.remarks.clone();
    let (problem, classes, costs) = targets::choose(data, &groups, options, &mut remarks)?;
    let transform = fit(data, &groups, options)?;
    let coding = Coding { problem, classes, costs, source: data.source.clone(), transform };
    let examples = coding.training_examples(data, &groups, options, &mut remarks)?;
    let size = format!("{}, {}", counted(groups.len(), "example"), counted(examples.features, "feature"));
    remarks.notes.insert(0, format!("{}: {size}", data.name()));
    let sorted_by_label =
        !coding.classes.is_empty() && is_sorted_by_label(data, groups.len(), coding.classes.len());
    Ok((Prepared { examples, coding, held_out: None }, Signs { remarks, sorted_by_label }))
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
    /// For rows that are yet to come: every one of their columns is a feature, and nothing is scaled.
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

    /// Learns from some examples and holds out the rest. Scaling sees the training part alone.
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
        let examples = coding.training_examples(data, &parts[0], options, &mut Remarks::default())?;
        let held_out = Some(coding.held_out_part(data, &parts[1])?);
        Ok(Prepared { examples, coding, held_out })
    }

    pub fn held_out(&self, data: &Dataset) -> Result<HeldOut> {
        let groups = group_rows(data, self.problem.candidates, None)?;
        targets::check_held_out(data, self)?;
        self.held_out_part(data, &groups)
    }

    /// A warning if the training data was an array, and nothing shows which index of a file is its first column.
    pub fn doubt_about(&self, data: &Dataset) -> Option<String> {
        let is_guessed = self.source == Source::Array && data.source == Source::Libsvm { first_index: 1 };
        let last = self.transform.indices.last()?;
        (is_guessed && data.matrix.entries.iter().all(|(index, _)| index <= last)).then(|| {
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
        Ok(self.add_rows(data, &groups, targets.examples)?.0)
    }

    fn held_out_part(&self, data: &Dataset, groups: &[Range<usize>]) -> Result<HeldOut> {
        let (mut targets, mut known, mut strangers) = (Targets::new(self), Vec::new(), Vec::new());
        for group in groups {
            if targets.push(data, group)? { &mut known } else { &mut strangers }.push(group.clone());
        }
        strangers.iter().for_each(|_| targets.push_stranger());
        let labels = strangers.iter().flat_map(|group| data.labels.of(group.start)).map(Label::text);
        let strange_labels = BTreeSet::from_iter(labels).len();
        known.extend_from_slice(&strangers);
        let (examples, _) = self.add_rows(data, &known, targets.examples)?;
        Ok(HeldOut { examples, strangers: strangers.len(), strange_labels })
    }

    /// One more piece of the data that is learnt from.
    pub fn piece(&self, data: &Dataset, class_weight: Option<&ClassWeight>) -> Result<Examples> {
        let HeldOut { mut examples, strangers: 0, .. } = self.held_out(data)? else {
            refuse!("the data has a label that is not among the classes; list every class at the start");
        };
        self.weigh((data, &group_rows(data, false, None)?), class_weight, &mut examples)?;
        Ok(examples)
    }

    fn training_examples(
        &self,
        data: &Dataset,
        groups: &[Range<usize>],
        options: &DataOptions,
        remarks: &mut Remarks,
    ) -> Result<Examples> {
        let mut targets = Targets::new(self);
        groups.iter().try_for_each(|group| targets.push(data, group).map(drop))?;
        self.weigh((data, groups), options.class_weight.as_ref(), &mut targets.examples)?;
        if targets.examples.examples.iter().all(|example| example.weight == 0.0) {
            refuse!("{}: every weight is zero, so nothing could be learnt; give some rows more", data.name());
        }
        let (examples, Survey { largest, erased }) = self.add_rows(data, groups, targets.examples)?;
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

    fn add_rows(
        &self,
        data: &Dataset,
        groups: &[Range<usize>],
        mut examples: Examples,
    ) -> Result<(Examples, Survey)> {
        let (lookup, shift) = (self.transform.lookup(), self.source.shift_for(&data.source, data.name())?);
        let constant =
            self.transform.intercept.then_some(Entry { feature: examples.features as u32 - 1, value: 1.0 });
        let (mut survey, mut values) = (Survey { largest: 0.0, erased: 0 }, Vec::new());
        let rows = || groups.iter().cloned().flatten();
        examples
            .entries
            .reserve(rows().map(|row| data.matrix.row(row).len() + usize::from(constant.is_some())).sum());
        for row in rows() {
            lookup.apply(data.matrix.row(row), shift, &mut values);
            let norm = values.iter().map(|(_, x)| x * x).sum::<f64>().sqrt();
            if norm > f64::from(MOST_INPUT) {
                refuse!(OutOfRange, "scale";
                    "{}: this row's norm is {norm:.1e}, too large for 32-bit learning; {ADVICE}",
                    data.place(row)
                );
            }
            if examples.weights() > MOST_WEIGHTS || examples.entries.len() + values.len() >= u32::MAX as usize
            {
                refuse!(
                    "{}: there are more than 2^30 weights or 2^32 values; use fewer with --rows",
                    data.name()
                );
            }
            let largest =
                values.iter().fold(0.0, |largest, &(_, x)| if x.abs() > largest { x.abs() } else { largest });
            survey.largest = survey.largest.max(largest);
            survey.erased += usize::from(largest > 0.0 && snap(largest as f32) == 0.0 && constant.is_none());
            let rounded = values.iter().map(|&(at, x)| Entry { feature: at as u32, value: snap(x as f32) });
            examples.push_row(rounded.filter(|entry| entry.value != 0.0).chain(constant));
        }
        Ok((examples, survey))
    }
}

struct Survey {
    largest: f64,
    /// Rows whose every value was too small to keep.
    erased: usize,
}

/// The rows of each of the first `most` examples.
fn group_rows(data: &Dataset, candidates: bool, most: Option<usize>) -> Result<Vec<Range<usize>>> {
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

/// Whether neighbours differ in label far less often than they would after a shuffle.
fn is_sorted_by_label(data: &Dataset, rows: usize, classes: usize) -> bool {
    let differ = |a: usize, b: usize| data.labels.of(a) != data.labels.of(b);
    let neighbours = (1..rows).filter(|&row| differ(row - 1, row)).count();
    let strangers =
        (0..rows).filter(|&row| differ(row, crate::math::scramble(row as u32) as usize % rows)).count();
    strangers >= 4 * classes && 4 * neighbours < strangers
}
