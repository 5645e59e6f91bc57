//! The decimal mark of a whole table.

use crate::error::{Result, excerpt, refuse};
use crate::words::parse_number;

pub(super) const PLAIN: &str = "is not a plain number; use one decimal mark throughout, and no thousands separators, \
                                currency or percent signs";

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
}

pub(in crate::data) fn has_decimal_comma(cell: &str) -> bool {
    cell.contains(',') && Notation::Comma.parse(cell).is_some()
}

pub(in crate::data) fn has_point(cell: &str) -> bool {
    cell.contains('.') && parse_number(cell).is_some()
}

/// What the cells so far show.
#[derive(Default)]
pub(in crate::data) struct Evidence {
    pub has_point: bool,
    /// Its place and its text.
    first_comma: Option<(String, String)>,
    has_clear_comma: bool,
}

impl Evidence {
    /// A number with either mark.
    pub fn parse(&mut self, cell: &str, place: impl FnOnce() -> String) -> Option<f64> {
        let Some((whole, rest)) = cell.trim_start_matches(['-', '+']).split_once(',') else {
            return parse_number(cell);
        };
        let number = Notation::Comma.parse(cell)?;
        self.first_comma.get_or_insert_with(|| (place(), excerpt(cell)));
        self.has_clear_comma |= rest.len() != 3 || !(1..=3).contains(&whole.len()) || whole.starts_with('0');
        Some(number)
    }

    pub fn has_comma(&self) -> bool {
        self.first_comma.is_some()
    }

    /// Refuses numbers of both kinds.
    pub fn check_one_mark(&self) -> Result<()> {
        match &self.first_comma {
            Some((place, cell)) if self.has_point => refuse!("{place}: `{cell}` {PLAIN}"),
            _ => Ok(()),
        }
    }

    /// Decimal commas, where some number has one, none has a point, and they cannot be thousands separators.
    pub fn notation(&self, has_semicolons: bool) -> Result<Notation> {
        let Some((place, cell)) = self.first_comma.as_ref().filter(|_| !self.has_point) else {
            return Ok(Notation::Point);
        };
        if !has_semicolons && !self.has_clear_comma {
            refuse!(
                "{place}: the comma in `{cell}` could mark decimals or thousands; save the file with decimal points \
                 and no thousands separators"
            );
        }
        Ok(Notation::Comma)
    }
}
