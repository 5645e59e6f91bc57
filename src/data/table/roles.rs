//! Which column is the label, which the weight, and which are features.

use std::collections::HashSet;

use super::{Declared, Header, Wanted};
use crate::data::Remarks;
use crate::data::source::{Heading, Schema};
use crate::error::{Result, excerpt, refuse};
use crate::words::counted;

#[derive(Default)]
pub(super) struct Roles {
    pub features: Vec<usize>,
    pub label: Option<usize>,
    pub weight: Option<usize>,
    pub categorical: HashSet<usize>,
    pub text: HashSet<usize>,
}

impl Roles {
    pub fn assign(header: &Header, wanted: Wanted, remarks: &mut Remarks) -> Result<Self> {
        let mut roles = match wanted.known {
            Some(schema) => locate(header, schema, remarks)?,
            None => choose(header, wanted, remarks)?,
        };
        // For prediction, a label column of an unusable type is ignored rather than refused.
        let is_usable = |&label: &usize| !matches!(header.declared[label], Declared::Unusable(_));
        roles.label = roles.label.filter(|label| wanted.known.is_none() || is_usable(label));
        for column in roles.used() {
            if let Declared::Unusable(kind) = &header.declared[column] {
                let way_out = match roles.label == Some(column) {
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
        remarks.notes.extend(roles.label.map(|label| format!("the label is {}", header.describe(label))));
        Ok(roles)
    }

    /// The used columns: the features, then the label and the weight if present.
    pub fn used(&self) -> Vec<usize> {
        self.features.iter().copied().chain(self.label).chain(self.weight).collect()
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

fn choose(
    header: &Header,
    Wanted { options, has_label, .. }: Wanted,
    remarks: &mut Remarks,
) -> Result<Roles> {
    let (file, columns) = (header.file(), 0..header.width());
    let weight = options.weight.as_ref().map(|name| header.find(name)).transpose()?;
    let is_aside = |column: usize| matches!(header.declared[column], Declared::Index | Declared::Spacer);
    let label = match options.label.as_ref().filter(|_| has_label) {
        Some(name) => Some(header.find(name)?),
        None => columns.clone().rfind(|&column| has_label && Some(column) != weight && !is_aside(column)),
    };
    let [ignored, categorical, text] =
        [&options.ignore, &options.categorical, &options.text].map(|names| find_all(header, names));
    let (ignored, categorical, text) = (ignored?, categorical?, text?);
    if let Some(label) = label {
        if weight == Some(label) {
            refuse!("{file}: --weight names the label, {}; name another column", header.describe(label));
        }
        let flags = [("ignore", &ignored), ("categorical", &categorical), ("text", &text)];
        if let Some((flag, _)) = flags.iter().find(|(_, named)| named.contains(&label)) {
            refuse!(
                "{file}: --{flag} names the label, {}; choose another label with --label",
                header.describe(label)
            );
        }
    }
    if let Some(&both) = categorical.intersection(&text).min() {
        refuse!("{file}: --categorical and --text both name {}; keep one", header.describe(both));
    }
    let mut features = Vec::new();
    for column in
        columns.filter(|column| ![label, weight].contains(&Some(*column)) && !ignored.contains(column))
    {
        if !is_aside(column) || categorical.contains(&column) || text.contains(&column) {
            features.push(column);
        } else if header.declared[column] == Declared::Index {
            remarks
                .notes
                .push(format!("{} is a data frame's index, and is left out", header.describe(column)));
        }
    }
    if features.first() == Some(&0) && header.name(0) == Some("") {
        // A name wins over a number, and another column may be named 1.
        let name = if header.has("1") { "''" } else { "1" };
        remarks
            .warnings
            .push(format!("column 1 has no name; if it only names the rows, pass --ignore {name}"));
    }
    Ok(Roles { features, label, weight, categorical, text })
}

/// Finds the training data's feature columns in this table, and its label column if present.
fn locate(header: &Header, schema: &Schema, remarks: &mut Remarks) -> Result<Roles> {
    let (file, headings) = (header.file(), || schema.columns.iter().map(|column| &column.heading));
    let find = |Heading { position, name }: &Heading| match name.as_deref() {
        Some(name) if header.name(*position) == Some(name) => Ok(*position),
        Some(name) if !name.is_empty() && header.has(name) => header.find(name),
        _ => refuse!(
            "{file}: the training data's column `{}` is missing; add it",
            excerpt(name.as_deref().unwrap_or(""))
        ),
    };
    if header.name(0).is_some() && headings().all(|heading| heading.name.is_some()) {
        let is_of_frame = schema.label.name.is_none();
        if !is_of_frame || headings().any(|heading| find(heading).is_ok()) {
            let features = headings().map(find).collect::<Result<Vec<_>>>()?;
            let label = if is_of_frame { only_other(header, &features) } else { find(&schema.label).ok() };
            return Ok(Roles { features, label, ..Roles::default() });
        }
        remarks.warnings.push(format!(
            "{file}: no column has a name of the training frame's, so they are taken in order"
        ));
    }
    let (label, positions) = (schema.label.position, headings().map(|heading| heading.position));
    let (label, features) = match schema.width.checked_sub(header.width()) {
        Some(0) => (Some(label), positions.collect()),
        Some(1) => (None, positions.map(|position| position - usize::from(position > label)).collect()),
        _ => refuse!(
            "{file}: it has {}, but the training data has {}; give the same columns, with or without the label",
            counted(header.width(), "column"),
            schema.width
        ),
    };
    Ok(Roles { features, label, ..Roles::default() })
}

fn only_other(header: &Header, features: &[usize]) -> Option<usize> {
    let features: HashSet<_> = features.iter().collect();
    let is_aside = |column: usize| matches!(header.declared[column], Declared::Index | Declared::Spacer);
    let mut others = (0..header.width()).filter(|column| !features.contains(column) && !is_aside(*column));
    others.next().filter(|_| others.next().is_none())
}
