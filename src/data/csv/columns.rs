//! Feature columns: numbers, or text that becomes one feature for each distinct value.

use std::collections::BTreeSet;

use super::cells::{Notation, is_missing, looks_numeric};
use super::layout::Table;
use super::records::Record;
use crate::data::dataset::check_value;
use crate::data::labels::{Label, lookalikes};
use crate::data::source::{Column, Heading, Schema};
use crate::data::{Missing, Remarks};
use crate::error::{Result, excerpt, refuse};
use crate::words::counted;

/// Works out what a column holds.
pub(super) fn infer(
    table: &Table,
    column: usize,
    notation: Notation,
    missing: Option<Missing>,
    remarks: &mut Remarks,
) -> Column {
    let cells = || table.cells(column).filter(|cell| !is_missing(cell));
    let is_numeric = table.is_plain(column) || table.is_numeric(&table.records, column);
    let fill = match missing {
        Some(Missing::Mean) if is_numeric => {
            let numbers = cells().filter_map(|cell| notation.parse(cell));
            let (sum, count) = numbers.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
            Some(sum / f64::max(count, 1.0))
        }
        Some(Missing::Mean | Missing::Zero) => Some(0.0),
        Some(Missing::Drop) | None => None,
    };
    let levels =
        (!is_numeric).then(|| Vec::from_iter(BTreeSet::from_iter(cells()).into_iter().map(String::from)));
    if let Some(levels) = &levels {
        let (name, features) = (table.describe(column), counted(levels.len(), "one-hot feature"));
        let remark = format!("{name} is text, and becomes {features}; --ignore leaves it out");
        let like_an_identifier = levels.len() > 10 && 2 * levels.len() > table.records.len();
        if like_an_identifier { &mut remarks.warnings } else { &mut remarks.notes }.push(remark);
        let names: Vec<_> = levels.iter().map(|level| Label::Name(level.as_str().into())).collect();
        let twins = lookalikes(&names).map(|(a, b)| {
            format!("{name}: `{a}` and `{b}` count as two values; if they are one, spell them alike")
        });
        remarks.warnings.extend(twins);
    }
    Column { heading: table.heading(column), levels, fill }
}

/// Where a table has the training file's label, if it does, and its feature columns.
pub(super) fn locate(table: &Table, schema: &Schema) -> Result<(Option<usize>, Vec<usize>)> {
    let headings = schema.columns.iter().map(|column| &column.heading);
    if table.heading(0).name.is_some() && schema.label.name.is_some() {
        let find = |heading: &Heading| match &heading.name {
            Some(name) if table.heading(heading.position) != *heading => table.find_by_name(name),
            _ => Ok(heading.position),
        };
        return Ok((find(&schema.label).ok(), headings.map(find).collect::<Result<_>>()?));
    }
    let label = schema.label.position;
    match schema.width.checked_sub(table.width) {
        Some(0) => Ok((Some(label), headings.map(|heading| heading.position).collect())),
        Some(1) => Ok((
            None,
            headings.map(|heading| heading.position - usize::from(heading.position > label)).collect(),
        )),
        _ => refuse!(
            "{}: it has {}, but the training file has {}; give the same columns, with or without the label",
            table.file,
            counted(table.width, "column"),
            schema.width
        ),
    }
}

/// The feature that a cell sets within its column, and its value. Text that is missing or new sets none.
pub(super) fn entry(
    table: &Table,
    record: &Record,
    at: usize,
    column: &Column,
    notation: Notation,
) -> Result<(u64, f64)> {
    let (cell, place) = (record.cell(at), || table.place(record, at));
    if let Some(levels) = &column.levels {
        return Ok(levels
            .binary_search_by(|level| level.as_str().cmp(cell))
            .map_or((0, 0.0), |level| (level as u64, 1.0)));
    }
    match notation.parse(cell) {
        _ if is_missing(cell) => Ok((0, column.fill.unwrap_or(0.0))),
        Some(value) => Ok((0, check_value(value).map_err(|error| error.at(place()))?)),
        None if looks_numeric(cell) => refuse!(
            "{}: `{}` is not a plain number; use one decimal mark throughout, and no thousands separators, currency \
             or percent signs",
            place(),
            excerpt(cell)
        ),
        None => refuse!(
            "{}: `{}` is a word in a column of numbers; correct it, or leave the column out with --ignore",
            place(),
            excerpt(cell)
        ),
    }
}
