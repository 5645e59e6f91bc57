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

/// What the cells read so far show about the decimal mark.
#[derive(Clone, Default)]
pub(in crate::data) struct Evidence {
    pub has_point: bool,
    /// The location and text of the first number with a comma.
    first_comma: Option<(String, String)>,
    has_clear_comma: bool,
}

impl Evidence {
    /// Parses a number with a decimal point or a decimal comma, and records any comma.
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

    /// Refuses a table that has both decimal points and decimal commas.
    pub fn check_one_mark(&self) -> Result<()> {
        match &self.first_comma {
            Some((place, cell)) if self.has_point => refuse!("{place}: `{cell}` {PLAIN}"),
            _ => Ok(()),
        }
    }

    /// Chooses decimal commas if some number has a comma and none has a point. Fails if the commas could mark thousands.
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
