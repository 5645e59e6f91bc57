//! Weka's ARFF: declared attributes, and then rows that are dense or sparse.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::Format;
use super::csv::{Record, Rows};
use super::dataset::Origin;
use super::relay::relay;
use super::table::{Batch, Declared, Header, Table, has_point, plain_number};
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

/// A row's cells and, if it is sparse, the column of each.
type Cells = (csv::StringRecord, Option<Vec<usize>>);

/// Spaces separate values, as in Weka, unless the row is whole when they are taken as part of a value.
fn parse_row(line: &str, attributes: &[Attribute]) -> Result<Cells> {
    parse_row_by(ends_item, line, attributes).or_else(|by_commas| {
        parse_row_by(ends_token, line, attributes)
            .map_err(|by_spaces| if line.contains(',') { by_commas } else { by_spaces })
    })
}

fn parse_row_by(ends: fn(char) -> bool, line: &str, attributes: &[Attribute]) -> Result<Cells> {
    let width = attributes.len();
    let mut cells = csv::StringRecord::with_capacity(line.len(), width.min(line.len() / 2 + 1));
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
        return Ok((cells, None));
    };
    let mut columns: Vec<usize> = Vec::new();
    each_item(within_braces(sparse)?, |rest| {
        let index = take_value(rest, char::is_whitespace)?;
        let Some(at) = index.parse().ok().filter(|at: &usize| *at < width && Some(at) > columns.last())
        else {
            refuse!(
                "the index `{}` is out of order or range; give ascending ones from 0 to {}",
                excerpt(&index),
                width - 1
            );
        };
        columns.push(at);
        attributes[at].cell(&take_value(rest, ends)?).map(|cell| cells.push_field(cell))
    })?;
    Ok((cells, Some(columns)))
}

/// Rows of which the sparse ones hold only the cells that were written.
struct Written<'a> {
    rows: Rows,
    /// For each sparse row, the column of each of its cells.
    columns: Vec<Option<Vec<usize>>>,
    attributes: &'a [Attribute],
    /// Each attribute's omitted value as a number.
    zeros: &'a [f64],
    /// Whether an omitted value has a decimal point.
    omits_points: bool,
}

impl Batch for Written<'_> {
    fn rows(&self) -> usize {
        self.rows.rows()
    }

    fn numbers(&self, rows: Range<usize>, columns: &[usize], numbers: &mut [f64]) {
        let zeros = Vec::from_iter(columns.iter().map(|&column| self.zeros[column]));
        let mut slots = vec![None; self.zeros.len()];
        columns.iter().enumerate().for_each(|(slot, &column)| slots[column] = Some(slot));
        for (row, numbers) in rows.zip(numbers.chunks_mut(columns.len().max(1))) {
            let Some(own) = &self.columns[row] else {
                self.rows.numbers(row..row + 1, columns, numbers);
                continue;
            };
            numbers.copy_from_slice(&zeros);
            for (&column, cell) in own.iter().zip(&self.rows.0[row].cells) {
                slots[column].inspect(|&slot| numbers[slot] = plain_number(cell.as_bytes()));
            }
        }
    }

    fn omits_zeros(&self, columns: &[usize]) -> bool {
        self.columns.iter().any(Option::is_some) && columns.iter().all(|&column| self.zeros[column] == 0.0)
    }

    fn written(&self, row: usize) -> Option<&[usize]> {
        self.columns[row].as_deref()
    }

    fn cell(&self, row: usize, column: usize) -> Cow<'_, str> {
        match self.columns[row].as_ref().map_or(Ok(column), |own| own.binary_search(&column)) {
            Ok(at) => self.rows.cell(row, at),
            Err(_) => self.attributes[column].zero().into(),
        }
    }

    fn number(&self, row: usize) -> usize {
        self.rows.number(row)
    }

    fn has_point(&self, row: usize, columns: &[usize]) -> bool {
        let may_have = self.rows.0[row].cells.as_slice().contains('.') || self.omits_points;
        may_have && columns.iter().any(|&column| has_point(&self.cell(row, column)))
    }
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
    let mut lines = lines.take(table.rows_left()).peekable();
    let is_sparse = matches!(lines.peek(), Some(Ok((_, line))) if line.starts_with('{'));
    // A feature for the value 0 would be set in nearly every row. The last attribute is the usual label.
    let is_flag = |&(at, own): &(usize, &Attribute)| {
        is_sparse && !table.wanted.options.literal && own.values == ["0", "1"] && at + 1 < attributes.len()
    };
    let declare = |own| if is_flag(&own) { Declared::Open } else { own.1.declared.clone() };
    let names = attributes.iter().map(|own| own.name.clone()).collect();
    let mut header = Header::new(origin, Some(names), attributes.iter().enumerate().map(declare).collect());
    if header.declared.contains(&Declared::Open) {
        let note =
            "the rows are sparse, so a {0,1} attribute is one number; --categorical makes it two features";
        header.remarks.notes.push(note.into());
    }
    (header.is_literal, header.label_columns) = (true, label_columns);
    let header = Arc::new(header);
    let encoder = table.start(header.clone())?;
    let zeros = Vec::from_iter(attributes.iter().map(|own| plain_number(own.zero().as_bytes())));
    let omits_points = attributes.iter().any(|own| has_point(own.zero()));
    let next = || {
        let mut columns = Vec::new();
        let mut records = lines.by_ref().map(|line| {
            let (line, text) = line?;
            let (cells, own) =
                parse_row(&text, &attributes).map_err(|error| error.at(header.origin.place(line)))?;
            columns.push(own);
            Ok(Record { line, blank_above: 0, cells })
        });
        let rows = Rows::gather(&mut records)?;
        Ok(rows.map(|rows| {
            (Written { rows, columns, attributes: &attributes, zeros: &zeros, omits_points }, meter.share())
        }))
    };
    relay(next, |(rows, share)| encoder.take(&rows, share).map(|()| true))
}
