//! Which column is the label, the weight, the time or the group, and which are features.

use std::collections::{BTreeSet, HashSet};

use super::screening::Reason;
use super::{Declared, Header, Wanted};
use crate::data::source::{Heading, Schema};
use crate::data::{DataOptions, Remarks};
use crate::error::{Result, excerpt, refuse};
use crate::words::counted;

#[derive(Default)]
pub(super) struct Roles {
    pub features: Vec<usize>,
    /// One column, or several of 0 and 1 that each stand for a label. None if the labels come separately.
    pub labels: Vec<usize>,
    pub weight: Option<usize>,
    pub time: Option<usize>,
    pub group: Option<usize>,
    pub categorical: HashSet<usize>,
    pub numeric: HashSet<usize>,
    pub text: HashSet<usize>,
}

impl Roles {
    pub fn assign(header: &Header, wanted: Wanted, remarks: &mut Remarks) -> Result<Self> {
        let mut roles = match wanted.known {
            Some(schema) => locate(header, schema, wanted.options)?,
            None => choose(header, wanted, remarks)?,
        };
        // For prediction, a label column of an unusable type is ignored rather than refused.
        let is_usable = |&label: &usize| !matches!(header.declared[label], Declared::Unusable(_));
        roles.labels.retain(|label| wanted.known.is_none() || is_usable(label));
        for column in roles.used() {
            if let Declared::Unusable(kind) = &header.declared[column] {
                let way_out = match roles.labels.contains(&column) {
                    true => "name the label with --label, and leave this out with --ignore",
                    false => "leave it out with --ignore",
                };
                refuse!(
                    "{}: {} is a {kind} column; turn it into numbers or text, or {way_out}",
                    header.file(),
                    header.describe(column)
                );
            }
        }
        remarks.notes.extend(match roles.labels[..] {
            [] => None,
            [label] => Some(format!("the label is {}", header.describe(label))),
            [first, ref rest @ ..] => {
                Some(format!("the labels are {} and {} more", header.describe(first), rest.len()))
            }
        });
        Ok(roles)
    }

    /// The used columns: the features and the labels, then the weight, the time and the group if present.
    pub fn used(&self) -> Vec<usize> {
        self.features
            .iter()
            .chain(&self.labels)
            .chain(&self.weight)
            .chain(&self.time)
            .chain(&self.group)
            .copied()
            .collect()
    }

    /// Whether the user has said how to take this column, so that no rule may guess.
    pub fn is_named(&self, column: usize) -> bool {
        [&self.categorical, &self.numeric, &self.text].iter().any(|named| named.contains(&column))
    }
}

fn find_all(header: &Header, names: &[String]) -> Result<HashSet<usize>> {
    // An experiment file may list columns in one string, as the command line does.
    let names = names.iter().flat_map(|name| match header.has(name) {
        true => vec![name.as_str()],
        false => name.split(',').map(str::trim).collect(),
    });
    names.map(|name| header.find(name)).collect()
}

fn is_aside(header: &Header, column: usize) -> bool {
    matches!(header.declared[column], Declared::Index | Declared::Spacer)
}

/// `others` are the columns that have another role.
fn choose_labels(header: &Header, options: &DataOptions, others: &[Option<usize>]) -> Result<Vec<usize>> {
    let width = header.width();
    Ok(match (&options.label, header.label_columns.filter(|_| !options.literal)) {
        (Some(names), _) => {
            BTreeSet::from_iter(find_all(header, std::slice::from_ref(names))?).into_iter().collect()
        }
        (None, Some(count)) if !(1..width).contains(&count.unsigned_abs()) => {
            refuse!(
                "{}: `-C {count}` does not fit its {width} attributes; correct it, or pass --label",
                header.file()
            )
        }
        (None, Some(count @ 0..)) => (0..count.unsigned_abs()).collect(),
        (None, Some(count)) => (width - count.unsigned_abs()..width).collect(),
        (None, None) => Vec::from_iter(
            (0..width).rfind(|&column| !others.contains(&Some(column)) && !is_aside(header, column)),
        ),
    })
}

fn choose(
    header: &Header,
    Wanted { options, has_label, .. }: Wanted,
    remarks: &mut Remarks,
) -> Result<Roles> {
    let file = header.file();
    let [weight, time, group] = [&options.weight, &options.time, &options.group]
        .map(|name| name.as_ref().map(|name| header.find(name)).transpose());
    let others @ [weight, time, group] = [weight?, time?, group?];
    let labels = if has_label { choose_labels(header, options, &others)? } else { Vec::new() };
    let [ignored, categorical, text, numeric] =
        [&options.ignore, &options.categorical, &options.text, &options.numeric]
            .map(|names| find_all(header, names));
    let (ignored, categorical, text, numeric) = (ignored?, categorical?, text?, numeric?);
    for &label in &labels {
        if let Some((flag, _)) =
            ["weight", "time", "group"].iter().zip(others).find(|&(_, own)| own == Some(label))
        {
            refuse!("{file}: --{flag} names the label, {}; name another column", header.describe(label));
        }
        if let Some((flag, _)) =
            [("ignore", &ignored), ("text", &text)].iter().find(|(_, named)| named.contains(&label))
        {
            refuse!(
                "{file}: --{flag} names the label, {}; choose another label with --label",
                header.describe(label)
            );
        }
    }
    let kinds = [("categorical", &categorical), ("text", &text), ("numeric", &numeric)];
    for [(one, these), (other, those)] in [[0, 1], [0, 2], [1, 2]].map(|pair| pair.map(|at| kinds[at])) {
        if let Some(&both) = these.intersection(those).min() {
            refuse!("{file}: --{one} and --{other} both name {}; keep one", header.describe(both));
        }
    }
    if options.label.is_none() && !labels.is_empty() {
        remarks.label = Some(Vec::from_iter(labels.iter().map(|&label| header.option_name(label))).join(","));
    }
    let mut roles = Roles { features: Vec::new(), labels, weight, time, group, categorical, numeric, text };
    let is_free = |column: &usize| {
        !others.contains(&Some(*column))
            && roles.labels.binary_search(column).is_err()
            && !ignored.contains(column)
    };
    let mut features = Vec::new();
    for column in (0..header.width()).filter(is_free) {
        match header.declared[column] {
            _ if roles.is_named(column) => features.push(column),
            Declared::Index => remarks
                .notes
                .push(format!("{} is a data frame's index, and is left out", header.describe(column))),
            Declared::Dates => Reason::Dates.record(header, column, options, remarks),
            Declared::Spacer => {}
            _ => features.push(column),
        }
    }
    if features.first() == Some(&0) && header.name(0) == Some("") {
        // A name wins over a number, and another column may be named 1.
        let name = if header.has("1") { "''" } else { "1" };
        remarks.notes.push(format!(
            "column 1 has no name, and is a feature; if it only names the rows, pass --ignore={name}"
        ));
    }
    roles.features = features;
    Ok(roles)
}

/// Finds the training data's feature columns in this table, and its labels and weights if present.
fn locate(header: &Header, schema: &Schema, options: &DataOptions) -> Result<Roles> {
    let (file, headings) = (header.file(), || schema.columns.iter().map(|column| &column.heading));
    let labels = || [&schema.label].into_iter().chain(&schema.more_labels);
    let find = |Heading { position, name }: &Heading| match name.as_deref() {
        Some(name) if header.name(*position) == Some(name) => Ok(*position),
        Some(name) if !name.is_empty() && header.has(name) => header.find(name),
        _ => refuse!(
            "{file}: the training data's column `{}` is missing; add it",
            excerpt(name.as_deref().unwrap_or(""))
        ),
    };
    let is_of_frame = schema.label.name.is_none();
    // An array's columns are named by their numbers, which say nothing of a file's.
    let is_of_array = is_of_frame
        && headings().all(|own| own.name.as_ref().is_some_and(|name| name.parse::<usize>().is_ok()));
    let by_name = header.name(0).is_some() && headings().all(|heading| heading.name.is_some());
    let (features, labels) = if by_name && !(is_of_array && headings().any(|heading| find(heading).is_err()))
    {
        let features = headings().map(find).collect::<Result<Vec<_>>>()?;
        let labels = match is_of_frame {
            true => Vec::from_iter(only_other(header, &features)),
            false => labels().map(find).collect::<Result<_>>().unwrap_or_default(),
        };
        (features, labels)
    } else {
        let (labels, positions) =
            (Vec::from_iter(labels().map(|own| own.position)), headings().map(|own| own.position));
        match schema.width.checked_sub(header.width()) {
            Some(0) => (positions.collect(), labels),
            Some(fewer) if fewer == labels.len() => (
                positions.map(|at| at - labels.iter().filter(|&&label| label < at).count()).collect(),
                Vec::new(),
            ),
            _ => refuse!(
                "{file}: it has {}, but the training data has {}; give the same columns, with or without the label",
                counted(header.width(), "column"),
                schema.width
            ),
        }
    };
    let weight = options.weight.as_ref().filter(|_| !options.is_predicting && !options.unweighted_scores);
    let is_whole = header.width() == schema.width;
    let weight = weight.filter(|name| is_whole || header.has(name)).and_then(|name| header.find(name).ok());
    Ok(Roles { features, labels, weight, ..Roles::default() })
}

fn only_other(header: &Header, features: &[usize]) -> Option<usize> {
    let features: HashSet<_> = features.iter().collect();
    let mut others =
        (0..header.width()).filter(|column| !features.contains(column) && !is_aside(header, *column));
    others.next().filter(|_| others.next().is_none())
}
