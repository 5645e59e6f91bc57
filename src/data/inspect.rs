//! How a data set was read, for a user to check.

use std::borrow::Cow;

use super::labels::ClassIndex;
use super::{DataOptions, Dataset, Format, Label, Task, arrange, prepare};
use crate::error::{Result, shortlist};
use crate::words::{number_text, to_digits};

fn rough(value: f64) -> String {
    number_text(to_digits(value, 4))
}

impl Dataset {
    /// (heading, value) pairs: rows, features, task, labels, norms, the range of κ that the norms allow, notes and warnings.
    pub fn inspect(self, options: &DataOptions) -> Result<Vec<(&'static str, String)>> {
        inspect(Cow::Owned(self), options)
    }
}

fn inspect(given: Cow<Dataset>, options: &DataOptions) -> Result<Vec<(&'static str, String)>> {
    let mut given = arrange(given, options, 0)?;
    // A sweep refuses data with only one label, but that is just when a user needs to see how the file was read.
    let rows = given.matrix.len().min(options.rows.unwrap_or(usize::MAX));
    let is_lone = |label: &[Label]| {
        matches!(label, [Label::Number(_)]) && (0..rows).all(|row| given.labels.of(row) == label)
    };
    if options.task.is_none()
        && options.costs.is_none()
        && !options.candidates
        && rows > 0
        && is_lone(given.labels.of(0))
    {
        let mut lines =
            inspect(given, &DataOptions { task: Some(Task::Regression), sample: None, ..options.clone() })?;
        lines.push((
            "warning",
            "there is only one label, so a sweep needs --task=regression; check --rows and --label".into(),
        ));
        return Ok(lines);
    }
    let is_sorted = !options.candidates && given.is_sorted(options.rows);
    let (prepared, remarks) = prepare(&mut given, options)?;
    let (data, coding) = (&prepared.examples, &prepared.coding);
    let format = given.origin.format().map_or("array", Format::title);
    let mut names = coding.source.feature_names(&coding.transform.indices);
    names.extend(options.intercept.then(|| "the intercept".into()));
    let mut lines = vec![("format", format.into()), ("rows", data.rows.len().to_string())];
    lines.extend(coding.problem.candidates.then(|| ("examples", data.len().to_string())));
    lines.push(("features", format!("{} ({})", data.features, shortlist(&names, 8))));
    lines.push((
        "values",
        format!(
            "{}, or {} a row",
            data.entries.len(),
            rough(data.entries.len() as f64 / data.rows.len() as f64)
        ),
    ));
    lines.push(("task", coding.problem.task.to_string()));

    let (mut counts, index) = (vec![0_usize; coding.classes.len()], ClassIndex::new(&coding.classes));
    for label in (0..data.rows.len()).flat_map(|row| given.labels.of(row)) {
        index.find(label).inspect(|&class| counts[class] += 1);
    }
    let labels: Vec<_> =
        coding.classes.iter().zip(counts).map(|(class, count)| format!("{class} ({count})")).collect();
    lines.extend((!labels.is_empty()).then(|| ("labels", shortlist(&labels, 30))));
    if coding.problem.task == Task::Regression {
        lines.push((
            "targets",
            spread(
                data.examples
                    .iter()
                    .map(|example| f64::from(example.y) + coding.transform.target_mean)
                    .collect(),
            ),
        ));
    }
    lines.push(("norms", spread(data.rows.iter().map(|row| f64::from(row.q).sqrt()).collect())));

    // An update direction's largest squared norm, relative to a row's. A difference of two candidates can be twice as long.
    let (stretch, theta) = match coding.problem.task {
        Task::Binary => (1.0, ""),
        Task::Regression => (1.0, " × epsilon"),
        _ => (if coding.problem.candidates { 4.0 } else { 2.0 }, " × gamma2"),
    };
    let most_q = stretch * data.rows.iter().fold(0.0, |most, row| f64::from(row.q).max(most));
    lines.push((
        "kappa",
        format!(
            "from 0 to {} × gamma1{theta} is met in every round of a linear learner",
            rough(1.0 / most_q)
        ),
    ));
    lines.extend(remarks.notes.into_iter().skip(1).map(|note| ("note", note)));
    lines
        .extend(is_sorted.then(|| ("note", "the rows are sorted by label, so a sweep shuffles them".into())));
    let empty = data.empty_rows();
    lines.extend(
        (empty > 0).then(|| ("warning", format!("rows without features: {empty}; --intercept helps"))),
    );
    lines.extend(remarks.warnings.into_iter().map(|warning| ("warning", warning)));
    Ok(lines)
}

fn spread(mut values: Vec<f64>) -> String {
    values.sort_unstable_by(f64::total_cmp);
    let [least, median, most] = [0, values.len() / 2, values.len() - 1].map(|at| rough(values[at]));
    format!("{least} to {most}, median {median}")
}
