//! Whether a table's first row is a header.

use std::collections::HashSet;

use super::records::{Record, SAMPLE};
use crate::data::DataOptions;
use crate::data::table::{Notation, is_missing, looks_numeric};
use crate::error::{Result, excerpt, refuse};
use crate::words::parse_number;

/// Whether at least half of the cells present in a column are numbers.
pub(super) fn is_numeric(records: &[Record], column: usize) -> bool {
    let present = || records.iter().map(|record| record.cell(column)).filter(|cell| !is_missing(cell));
    2 * present().filter(|cell| looks_numeric(cell)).count() >= present().count()
}

pub(super) fn has_fractions(records: &[Record], column: usize) -> bool {
    let number = |cell| parse_number(cell).or_else(|| Notation::Comma.parse(cell));
    records.iter().any(|record| number(record.cell(column)).is_some_and(|x| x.fract().abs() > 0.0))
}

pub(super) fn distinct(records: &[Record], column: usize) -> usize {
    HashSet::<&str>::from_iter(records.iter().map(|record| record.cell(column))).len()
}

pub(super) fn is_header(records: &[Record], width: usize, file: &str, options: &DataOptions) -> Result<bool> {
    let [first, rest @ ..] = records else { return Ok(false) };
    let rest = &rest[..rest.len().min(SAMPLE)];
    let names_column = |name: &String| !looks_numeric(name) && first.filled().any(|cell| cell == name);
    if options.named_columns().chain(&options.label).any(names_column) {
        return Ok(true);
    }
    let (numeric, text): (Vec<_>, Vec<_>) = (0..width).partition(|&column| is_numeric(rest, column));
    let recurs = |&column: &usize| rest.iter().any(|record| record.cell(column) == first.cell(column));
    let numbered =
        Vec::from_iter(numeric.iter().copied().filter(|&column| looks_numeric(first.cell(column))));
    let is_word = |&&column: &&usize| !is_missing(first.cell(column)) && !looks_numeric(first.cell(column));
    let counts_from =
        |start: usize| width > 3 && (start..width).all(|at| first.cell(at) == (at - start).to_string());
    let wholes: Option<Vec<u64>> = numbered.iter().map(|&column| first.cell(column).parse().ok()).collect();
    let wholes = wholes.filter(|own| own.len() > 1 && own.is_sorted_by(|a, b| a < b));
    let counts =
        wholes.as_ref().is_some_and(|own| own[0] <= 1 && own.windows(2).all(|pair| pair[1] - pair[0] == 1));
    let are_unlike =
        wholes.is_some() && numbered.iter().filter(|&&column| has_fractions(rest, column)).count() > 1;
    // True if the column has few distinct values, yet the first row's value never recurs.
    let is_lone = |column: &usize| !recurs(column) && 4 * distinct(rest, *column) <= rest.len();
    let doubt = |column: usize, cause: &str| {
        refuse!(
            "{file}, line {}, column {}: {cause}, so this row could be a header or an example; pass --header=true or \
             --header=false",
            first.line,
            column + 1
        )
    };
    match (numeric.iter().find(is_word), numbered.len()) {
        (Some(_), 0) => Ok(true),
        (Some(_), _) if counts => Ok(true),
        (Some(&column), _) => {
            doubt(column, &format!("`{}` is a word among numbers", excerpt(first.cell(column))))
        }
        // pandas writes such a header for a frame with an index and unnamed columns.
        (None, _) if first.cell(0).is_empty() && (counts_from(1) || counts) => Ok(true),
        (None, _) if counts && are_unlike && text.iter().any(is_lone) => Ok(true),
        (None, _) if counts_from(0) => doubt(0, "the cells count from 0"),
        (None, _)
            if (counts || are_unlike) && text.iter().any(is_lone)
                || counts && are_unlike && text.is_empty() =>
        {
            doubt(numbered[0], "the cells are whole numbers that go up")
        }
        (None, 0) => Ok(!text.is_empty() && !text.iter().any(recurs)),
        (None, _) => Ok(false),
    }
}
