//! What one cell says.

use super::Record;
use crate::error::{Result, refuse};
use crate::words::parse_number;

pub(super) fn is_missing(cell: &str) -> bool {
    ["", "?", "na", "n/a", "#n/a", "nan", "null"].iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// A number in any spelling, even one that is refused, such as `$1,200` or `5%`.
pub(super) fn looks_numeric(cell: &str) -> bool {
    let decoration = |c: char| c.is_whitespace() || ",.'’%$€£¥()".contains(c);
    parse_number(cell).is_some() || parse_number(&cell.replace(decoration, "")).is_some()
}

pub(super) fn has_decimal_comma(cell: &str) -> bool {
    cell.contains(',') && Notation::Comma.parse(cell).is_some()
}

/// The decimal mark of a whole file.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::data) enum Notation {
    Point,
    Comma,
}

impl Notation {
    pub fn parse(self, cell: &str) -> Option<f64> {
        match self {
            Self::Point => parse_number(cell),
            Self::Comma if cell.contains('.') => None,
            Self::Comma => parse_number(&cell.replacen(',', ".", 1)),
        }
    }

    /// Decimal commas, where some number has one, none has a point, and they cannot be thousands separators.
    pub fn detect(
        records: &[Record],
        columns: &[usize],
        plain_columns: &[usize],
        delimiter: u8,
        place: impl Fn(&Record, usize) -> String,
    ) -> Result<Self> {
        let cells =
            || records.iter().flat_map(|record| columns.iter().map(move |&at| (record, at, record.cell(at))));
        let with_comma = || cells().filter(|(.., cell)| has_decimal_comma(cell));
        let Some((record, column, cell)) = with_comma().next() else { return Ok(Self::Point) };
        let has_point = |cell: &str| cell.contains('.') && parse_number(cell).is_some();
        if records
            .iter()
            .any(|record| columns.iter().chain(plain_columns).any(|&at| has_point(record.cell(at))))
        {
            return Ok(Self::Point);
        }
        let could_be_thousands = |cell: &str| {
            let (whole, rest) = cell.trim_start_matches(['-', '+']).split_once(',').unwrap_or_default();
            rest.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0')
        };
        if delimiter != b';' && with_comma().all(|(.., cell)| could_be_thousands(cell)) {
            refuse!(
                "{}: the comma in `{cell}` could mark decimals or thousands; save the file with decimal points and \
                 no thousands separators",
                place(record, column)
            );
        }
        Ok(Self::Comma)
    }
}
