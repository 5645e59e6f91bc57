//! Weka's ARFF: declared attributes, and then rows that are dense or sparse.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::Format;
use super::csv::{Record, Rows};
use super::dataset::Origin;
use super::relay::relay;
use super::table::{Declared, Header, Table};
use super::text::Text;
use crate::error::{Result, excerpt, input_error, refuse, shortlist};
use crate::words::counted;

fn is_content(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('%')
}

fn after_keyword<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    word.eq_ignore_ascii_case(keyword).then_some(rest)
}

pub(super) fn is_arff(head: &str) -> bool {
    let first = head.lines().map(str::trim).find(|line| is_content(line));
    first.and_then(|line| after_keyword(line, "@relation")).is_some()
}

/// Removes one value from the front of `rest`: a quoted string, or the text up to the first character that `ends` accepts.
fn take_value<'a>(rest: &mut &'a str, ends: impl Fn(char) -> bool) -> Result<Cow<'a, str>> {
    let text = rest.trim_start();
    let Some(quote) = text.chars().next().filter(|first| ['\'', '"'].contains(first)) else {
        let (value, after) = text.split_at(text.find(ends).unwrap_or(text.len()));
        *rest = after;
        return Ok(value.trim_end().into());
    };
    let (mut value, mut letters) = (String::new(), text[1..].chars());
    loop {
        match letters.next() {
            None => refuse!("a quote is not closed; close it"),
            Some('\\') => {
                value.extend(letters.next().map(|letter| if "nrt".contains(letter) { ' ' } else { letter }))
            }
            Some(letter) if letter == quote => break,
            Some(letter) => value.push(letter),
        }
    }
    *rest = letters.as_str();
    Ok(value.trim().to_owned().into())
}

/// Calls `take` for each item of a list. Each call must remove one item from the front of the text.
fn each_item<'a>(mut rest: &'a str, mut take: impl FnMut(&mut &'a str) -> Result<()>) -> Result<()> {
    while is_content(rest.trim_start()) {
        take(&mut rest)?;
        rest = rest.trim_start();
        rest = rest.strip_prefix(',').unwrap_or(rest);
    }
    Ok(())
}

fn ends_item(letter: char) -> bool {
    letter == ',' || letter == '\t'
}

/// Weka also separates values by spaces.
fn ends_token(letter: char) -> bool {
    letter == ',' || letter.is_whitespace()
}

/// The text up to a closing brace that only a comment follows.
fn within_braces(text: &str) -> Result<&str> {
    if let Some(inside) = text.trim_end().strip_suffix('}').filter(|_| !text.contains('%')) {
        return Ok(inside);
    }
    let mut rest = text;
    while is_content(rest.trim_start()) {
        take_value(&mut rest, |letter| ends_token(letter) || letter == '}')?;
        match rest.trim_start().strip_prefix('}') {
            Some(after) if !is_content(after.trim()) => return Ok(&text[..text.len() - rest.len()]),
            Some(after) => rest = after,
            None => rest = rest.trim_start().strip_prefix(',').unwrap_or(rest),
        }
    }
    refuse!("the list in braces is not closed at the end of the line; close it")
}

/// The number of label columns that MEKA writes into the relation's name, as in `Music: -C 6`.
fn meka_labels(relation: &str) -> Option<isize> {
    let mut words = relation.split_once(':')?.1.split([' ', '\t', '\'', '"']).filter(|word| !word.is_empty());
    words.find(|&word| word == "-C").and_then(|_| words.next()?.parse().ok())
}

struct Attribute {
    name: String,
    declared: Declared,
    /// The values of a nominal attribute in declared order. `allowed` holds the same values as a set.
    values: Vec<String>,
    allowed: HashSet<String>,
}

impl Attribute {
    fn parse(mut rest: &str) -> Result<Self> {
        let name = take_value(&mut rest, |letter| letter.is_whitespace() || letter == '{')?.into_owned();
        let (kind, mut values) =
            (rest.trim_start().split([' ', '\t', '%']).next().unwrap_or_default().to_lowercase(), Vec::new());
        let declared = match (rest.trim().strip_prefix('{'), kind.as_str()) {
            (Some(list), _) => {
                let list = within_braces(list)?;
                each_item(list, |rest| {
                    take_value(rest, if list.contains(',') { ends_item } else { ends_token })
                        .map(|own| values.push(own.into_owned()))
                })?;
                Declared::Categories { are_text: true }
            }
            (_, "numeric" | "real" | "integer") => Declared::Numbers,
            (_, "string") => Declared::Text,
            (_, "date") => Declared::Dates,
            _ => {
                refuse!("the type `{}` is not read; use numeric, string or values in braces", excerpt(&kind))
            }
        };
        Ok(Self { name, declared, allowed: values.iter().cloned().collect(), values })
    }

    /// Converts a value to a cell. A missing value, which is a `?` without quotes, becomes an empty cell.
    #[expect(clippy::ptr_arg, reason = "a copy shows that the value was quoted")]
    fn cell<'a>(&self, value: &'a Cow<str>) -> Result<&'a str> {
        let (is_missing, value) = (matches!(value, Cow::Borrowed("?")), &**value);
        if !self.values.is_empty() && !is_missing && !self.allowed.contains(value) {
            let (value, name, values) = (excerpt(value), excerpt(&self.name), shortlist(&self.values, 8));
            refuse!("`{value}` is not among the values of `{name}`: {values}; correct it, or declare it");
        }
        Ok(if is_missing { "" } else { value })
    }

    /// The value of this attribute when a sparse row omits it.
    fn zero(&self) -> &str {
        self.values.first().map_or(if self.declared == Declared::Numbers { "0" } else { "" }, String::as_str)
    }
}

/// Spaces separate values, as in Weka, unless the row is whole when they are taken as part of a value.
fn parse_row(line: &str, attributes: &[Attribute]) -> Result<csv::StringRecord> {
    parse_row_by(ends_item, line, attributes).or_else(|by_commas| {
        parse_row_by(ends_token, line, attributes)
            .map_err(|by_spaces| if line.contains(',') { by_commas } else { by_spaces })
    })
}

fn parse_row_by(ends: fn(char) -> bool, line: &str, attributes: &[Attribute]) -> Result<csv::StringRecord> {
    let (mut cells, width) =
        (csv::StringRecord::with_capacity(line.len(), attributes.len()), attributes.len());
    let Some(sparse) = line.strip_prefix('{') else {
        each_item(line, |rest| {
            let value = take_value(rest, |letter| ends(letter) || letter == '%')?;
            let cell = attributes.get(cells.len()).map_or(Ok(""), |attribute| attribute.cell(&value));
            cell.map(|cell| cells.push_field(cell))
        })?;
        if cells.len() != width {
            refuse!(
                "this row has {}, but there are {width} attributes; correct or remove it",
                counted(cells.len(), "value")
            );
        }
        return Ok(cells);
    };
    each_item(within_braces(sparse)?, |rest| {
        let index = take_value(rest, char::is_whitespace)?;
        let Some(at) = index.parse().ok().filter(|at| (cells.len()..width).contains(at)) else {
            refuse!(
                "the index `{}` is out of order or range; give ascending ones from 0 to {}",
                excerpt(&index),
                width - 1
            );
        };
        cells.extend(attributes[cells.len()..at].iter().map(Attribute::zero));
        attributes[at].cell(&take_value(rest, ends)?).map(|cell| cells.push_field(cell))
    })?;
    cells.extend(attributes[cells.len()..].iter().map(Attribute::zero));
    Ok(cells)
}

/// The lines that are neither blank nor comments, with their line numbers.
fn lines(mut text: Text<'_>) -> impl Iterator<Item = Result<(usize, String)>> {
    let split = |piece: Result<String>| match piece {
        Ok(piece) => Vec::from_iter(piece.lines().map(|line| Ok(line.trim().to_owned()))),
        Err(failure) => vec![Err(failure)],
    };
    let numbered = std::iter::from_fn(move || text.next_lines().transpose()).flat_map(split).zip(1..);
    numbered
        .map(|(line, number)| Ok((number, line?)))
        .filter(|line| !line.as_ref().is_ok_and(|(_, own)| !is_content(own)))
}

pub(super) fn read(text: Text, table: &mut Table) -> Result<()> {
    let (meter, origin) = (text.meter, Origin::of_file(text.meter.file, Format::Arff));
    let (mut lines, mut attributes, mut label_columns) = (lines(text), Vec::new(), None);
    loop {
        let cut = || input_error!("{}: it ends before `@data`; get the file again", meter.file);
        let (number, line) = lines.next().ok_or_else(cut)??;
        if let Some(rest) = after_keyword(&line, "@attribute") {
            attributes.push(Attribute::parse(rest).map_err(|error| error.at(origin.place(number)))?);
        } else if after_keyword(&line, "@data").is_some() && !attributes.is_empty() {
            break;
        } else if let Some(relation) = after_keyword(&line, "@relation") {
            label_columns = meka_labels(relation);
        } else {
            refuse!(
                "{}: expected `@attribute`, found `{}`; correct it",
                origin.place(number),
                excerpt(&line)
            );
        }
    }
    let (names, declared) = attributes.iter().map(|own| (own.name.clone(), own.declared.clone())).unzip();
    let mut header = Header::new(origin, Some(names), declared);
    (header.is_literal, header.label_columns) = (true, label_columns);
    let (header, left) = (Arc::new(header), table.rows_left());
    let encoder = table.start(header.clone())?;
    let mut records = lines.take(left).map(|line| {
        let (line, text) = line?;
        Ok(Record {
            line,
            blank_above: 0,
            cells: parse_row(&text, &attributes).map_err(|error| error.at(header.origin.place(line)))?,
        })
    });
    relay(
        || Ok(Rows::gather(&mut records)?.map(|rows| (rows, meter.share()))),
        |(rows, share)| encoder.take(&rows, share).map(|()| true),
    )
}
