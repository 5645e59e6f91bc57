//! Chooses the task, and turns labels into what its loss needs.

use std::ops::Range;

use super::FeatureKeys;
use super::costs::positive_cost;
use super::labels::{ClassIndex, Label, LabelType, Matcher};
use super::libsvm::WEIGHTED_LABELS;
use super::rules::{self, FEW_CLASSES, MOST_NUMBERED_CLASSES};
use super::{Coding, Cost, DataOptions, Dataset, Example, Examples, Problem, Remarks, Source, Task};
use crate::error::{Result, excerpt, refuse, shortlist};
use crate::math::{MOST_INPUT, snap};

/// The form of the problem, its classes if it has any, and its cost matrix.
pub(super) fn choose(
    data: &Dataset,
    groups: &[Range<usize>],
    options: &DataOptions,
    remarks: &mut Remarks,
) -> Result<(Problem, Vec<Label>, Vec<Cost>)> {
    let rows = groups.last().map_or(0, |group| group.end);
    let mut classes = data.labels.classes(rows, |row| data.place(row))?;
    if classes.is_empty() && rows > 0 && matches!(data.source, Source::Libsvm { .. }) {
        refuse!("{}: no row has a label; add them, or {WEIGHTED_LABELS}", data.name());
    }
    let task = options.task.map_or_else(|| infer_task(data, groups, &classes, options), Ok)?;
    check_fit(task, data, rows, &classes, options)?;
    if let Some(column) = data.remarks.counter.as_ref().filter(|_| task == Task::Regression) {
        refuse!(
            "{}: {column} holds consecutive whole numbers, which may count the rows or be years; leave it out with \
             --ignore, or keep it with --numeric",
            data.name()
        );
    }

    let has_classes = !options.candidates && task != Task::Regression;
    if has_classes && classes.len() > options.limits.classes {
        refuse!(
            "{}: there are {} classes, over the limit of {}; check --label and --task, or raise --max-classes",
            data.name(),
            classes.len(),
            options.limits.classes
        );
    }
    let mut costs = options.costs.as_ref().map_or(Ok(Vec::new()), |costs| costs.resolve(&classes))?;

    let has_positive =
        has_classes && classes.len() == 2 && matches!(task, Task::Binary | Task::CostSensitive);
    if options.positive.is_some() && !has_positive {
        refuse!(
            "--positive is for two classes, but this task is {task} with {} labels; leave it out",
            classes.len()
        );
    }
    if has_positive && is_first_positive(data, rows, &classes, options)? {
        classes.reverse();
        costs.reverse();
    }

    let detail = match task {
        _ if options.candidates => " over candidates".into(),
        Task::Regression => String::new(),
        _ if has_positive => format!(": {} is negative, {} is positive", classes[0], classes[1]),
        _ => format!(" with {} labels: {}", classes.len(), shortlist(&classes, 8)),
    };
    let chosen = match options.task {
        None if has_positive && options.positive.is_none() => " (--task and --positive choose others)",
        None => " (--task chooses another)",
        Some(_) => "",
    };
    remarks.notes.push(format!("the task is {task}{detail}{chosen}"));
    Ok((
        Problem { task, candidates: options.candidates },
        if has_classes { classes } else { Vec::new() },
        costs,
    ))
}

fn is_first_positive(data: &Dataset, rows: usize, classes: &[Label], options: &DataOptions) -> Result<bool> {
    if let Some(name) = &options.positive {
        let Some(class) = Matcher::of_classes(classes, true).find(name) else {
            refuse!(
                "--positive: there is no label `{}`; use one of {}",
                excerpt(name),
                shortlist(classes, 2)
            );
        };
        return Ok(class == 0);
    }
    let labels = data.clean_labels.as_ref().unwrap_or(&data.labels);
    let first = (0..rows).filter(|&row| labels.of(row).first() == classes.first()).count();
    Ok(!options.literal
        && rules::is_first_positive([&classes[0].text(), &classes[1].text()], [first, rows - first]))
}

/// Refuses held-out labels that cannot be scored at all.
pub(super) fn check_held_out(data: &Dataset, coding: &Coding) -> Result<()> {
    if !data.has_labels() && !data.labels.are_sets {
        refuse!("{}: there are no labels to score against; add them", data.name());
    }
    let rows = data.matrix.len();
    check_shape(coding.problem, data, rows, &data.labels.classes(rows, |row| data.place(row))?)
}

/// Builds the examples' labels and targets. Their feature rows are added later.
pub(super) struct Targets<'a> {
    coding: &'a Coding,
    index: ClassIndex<'a>,
    pub examples: Examples,
    rows: u32,
}

impl<'a> Targets<'a> {
    pub fn new(coding: &'a Coding) -> Self {
        let mut examples = Examples::empty(coding.problem, coding.transform.features(), coding.outputs());
        examples.costs.clone_from(&coding.costs);
        examples.feature_keys = FeatureKeys::new(&coding.transform.indices, coding.source.first_index());
        Self { coding, index: ClassIndex::new(&coding.classes), examples, rows: 0 }
    }

    /// Adds an example and returns true, or returns false if one of its labels is not among the classes.
    pub fn push(&mut self, data: &Dataset, group: &Range<usize>) -> Result<bool> {
        let is_class = |label| self.index.find(label).is_some();
        if !self.coding.classes.is_empty() && !data.labels.of(group.start).iter().all(is_class) {
            return Ok(false);
        }
        let mut y = 0.0;
        let marks = match self.examples.problem.candidates {
            true => mark_candidates(data, group.clone(), &mut self.examples)?,
            false => mark_row(data, group.start, self.coding, &self.index, &mut y, &mut self.examples)?,
        };
        if marks.end > u32::MAX as usize {
            refuse!("{}: there are more than 2^32 labels or costs; use fewer with --rows", data.name());
        }
        let (first_mark, marks, rows) = (marks.start as u32, marks.len() as u32, group.len() as u32);
        self.examples.examples.push(Example {
            first_row: self.rows,
            rows,
            first_mark,
            marks,
            y,
            weight: 1.0,
        });
        self.rows += rows;
        Ok(true)
    }

    /// Adds an example whose label was not seen in training, encoded as the first class.
    pub fn push_unseen(&mut self) {
        let (mut y, mut first_mark, mut marks) = (0.0, 0, 0);
        match self.examples.problem.task {
            Task::Binary | Task::Regression => y = -1.0,
            Task::CostSensitive => marks = self.coding.classes.len() as u32,
            Task::Multiclass | Task::Multilabel => {
                (first_mark, marks) = (self.examples.relevant.len() as u32, 1);
                self.examples.relevant.push(0);
            }
        }
        self.examples.examples.push(Example {
            first_row: self.rows,
            rows: 1,
            first_mark,
            marks,
            y,
            weight: 1.0,
        });
        self.rows += 1;
    }
}

fn infer_task(
    data: &Dataset,
    groups: &[Range<usize>],
    classes: &[Label],
    options: &DataOptions,
) -> Result<Task> {
    let is_relevant = |&row: &usize| data.labels.of(row).iter().any(|label| label.as_number() > Some(0.0));
    let declared = data.labels.declared.filter(|_| !options.literal);
    let numbers: Option<Vec<f64>> = classes.iter().map(Label::as_number).collect();
    Ok(if options.costs.is_some() {
        Task::CostSensitive
    } else if options.candidates {
        let one_each = groups.iter().all(|group| group.clone().filter(is_relevant).count() == 1);
        if one_each { Task::Multiclass } else { Task::Multilabel }
    } else if data.labels.are_sets {
        Task::Multilabel
    } else if declared == Some(LabelType::Amounts) {
        Task::Regression
    } else if classes.len() <= 2 {
        Task::Binary
    } else if let (Some(numbers), None) = (numbers, declared) {
        task_of_numbers(data, classes, &numbers, options)?
    } else {
        Task::Multiclass
    })
}

/// The task of three or more `classes` that are these ascending numbers, or that spell them.
fn task_of_numbers(
    data: &Dataset,
    classes: &[Label],
    numbers: &[f64],
    options: &DataOptions,
) -> Result<Task> {
    let (count, is_text) = (numbers.len(), classes[0].is_name());
    let are_whole = numbers.iter().all(|number| number.fract() == 0.0);
    let are_numbered = are_whole
        && [0.0, 1.0].contains(&numbers[0])
        && numbers[count - 1] - numbers[0] == (count - 1) as f64;
    let are_codes = is_text && classes.iter().any(|class| rules::has_leading_zero(class.text().as_bytes()));
    let is_clear = !(is_text || are_numbered) || options.literal;
    Ok(match () {
        () if are_codes || (is_text && count <= FEW_CLASSES) => Task::Multiclass,
        () if is_clear && (!are_whole || count > MOST_NUMBERED_CLASSES) => Task::Regression,
        () if options.literal || count <= FEW_CLASSES || (are_numbered && count <= MOST_NUMBERED_CLASSES) => {
            Task::Multiclass
        }
        () => refuse!(
            "{}: the labels are {count} {}numbers from {} to {}, which could be amounts or classes; pass \
             --task=regression or --task=multiclass",
            data.name(),
            if are_whole { "whole " } else { "" },
            classes[0],
            classes[count - 1]
        ),
    })
}

/// Refuses labels and options that do not fit the task.
fn check_fit(
    task: Task,
    data: &Dataset,
    rows: usize,
    classes: &[Label],
    options: &DataOptions,
) -> Result<()> {
    match (task, options.candidates, &options.costs) {
        (Task::Binary | Task::Regression, true, _) => {
            refuse!(
                "--candidates does not go with a {task} task; pass --task=multiclass, multilabel or cost-sensitive"
            )
        }
        (_, true, Some(_)) => {
            refuse!(
                "with --candidates each row's label is its cost; pass --task=cost-sensitive in place of --costs"
            )
        }
        (Task::CostSensitive, false, None) => {
            refuse!(
                "a cost-sensitive task needs costs; pass --costs absolute, --costs squared or --costs FILE"
            )
        }
        (Task::CostSensitive, ..) | (.., None) => {}
        (.., Some(_)) => refuse!("--costs does not go with a {task} task; leave out --costs or --task"),
    }
    check_shape(Problem { task, candidates: options.candidates }, data, rows, classes)?;
    let (name, labels) = (data.name(), shortlist(classes, 8));
    if options.candidates || task == Task::Regression {
        return Ok(());
    } else if classes.len() < 2 {
        let found = if classes.is_empty() { "no label".into() } else { format!("only one label, {labels}") };
        let way_out = match options.rows {
            _ if options.is_live => "check --label, or name the labels with --classes",
            Some(_) => "pass --sample in place of --rows",
            None => "check --label",
        };
        refuse!("{name}: the rows have {found}; give examples of at least two, and {way_out}");
    } else if task == Task::Binary && classes.len() > 2 {
        refuse!(
            "{name}: a binary task needs two labels, but there are {}: {labels}; pass --task=multiclass",
            classes.len()
        );
    }
    Ok(())
}

/// Refuses a row with the wrong number of labels, and non-numeric labels where the task needs numbers.
fn check_shape(
    Problem { task, candidates }: Problem,
    data: &Dataset,
    rows: usize,
    classes: &[Label],
) -> Result<()> {
    if (candidates || task != Task::Multilabel)
        && let Some(row) = (0..rows).find(|&row| data.labels.of(row).len() != 1)
    {
        let (place, labels) = (data.place(row), data.labels.of(row).len());
        let way_out = if candidates { "" } else { ", or pass --task=multilabel" };
        refuse!("{place}: this row has {labels} labels; give it exactly one{way_out}");
    }
    if (candidates || task == Task::Regression) && classes.iter().any(|label| label.as_number().is_none()) {
        let (user, labels) = (if candidates { "--candidates" } else { "regression" }, shortlist(classes, 8));
        refuse!(
            "{}: {user} needs numeric labels, but these are {labels}; use numbers or another task",
            data.name()
        );
    }
    Ok(())
}

pub(super) fn number_of(data: &Dataset, row: usize) -> f64 {
    data.labels.of(row).first().and_then(Label::as_number).unwrap_or_default()
}

fn mark_row(
    data: &Dataset,
    row: usize,
    Coding { classes, transform, .. }: &Coding,
    index: &ClassIndex,
    y: &mut f32,
    encoded: &mut Examples,
) -> Result<Range<usize>> {
    let class_of = |label: &Label| index.find(label).unwrap_or(0);
    let target = || number_of(data, row) - transform.target_mean;
    let labels = data.labels.of(row);
    match encoded.problem.task {
        Task::Binary => *y = if class_of(&labels[0]) == 0 { -1.0 } else { 1.0 },
        Task::Regression if target().abs() > f64::from(MOST_INPUT) => {
            refuse!(
                "{}: the target {} is beyond ±2^36; express targets in a larger unit",
                data.place(row),
                labels[0]
            )
        }
        Task::Regression => *y = snap(target() as f32),
        Task::CostSensitive => {
            let start = class_of(&labels[0]) * classes.len();
            return Ok(start..start + classes.len());
        }
        Task::Multiclass | Task::Multilabel => {
            let mut relevant: Vec<_> = labels.iter().map(|label| class_of(label) as u32).collect();
            relevant.sort_unstable();
            relevant.dedup();
            let start = encoded.relevant.len();
            encoded.relevant.extend(relevant);
            return Ok(start..encoded.relevant.len());
        }
    }
    Ok(0..0)
}

fn mark_candidates(data: &Dataset, group: Range<usize>, encoded: &mut Examples) -> Result<Range<usize>> {
    let place = || data.place(group.start);
    // The CPU backend holds option indices in f32, which is exact only up to 2^24.
    if group.len() > 1 << 24 {
        refuse!("{}: this example has more than 2^24 candidates; split it", place());
    }
    if encoded.problem.task != Task::CostSensitive {
        let start = encoded.relevant.len();
        let relevant = group.clone().filter(|&row| number_of(data, row) > 0.0);
        encoded.relevant.extend(relevant.map(|row| (row - group.start) as u32));
        return Ok(start..encoded.relevant.len());
    }
    let free = group.clone().filter(|&row| number_of(data, row) == 0.0).count();
    if free != 1 {
        refuse!(
            "{}: {free} candidates of this example cost 0; give the cost 0 to the true one alone",
            place()
        );
    }
    let start = encoded.costs.len();
    for row in group {
        encoded.costs.push(match number_of(data, row) {
            0.0 => Cost::default(),
            rho => positive_cost(rho).map_err(|error| error.at(data.place(row)))?,
        });
    }
    Ok(start..encoded.costs.len())
}
