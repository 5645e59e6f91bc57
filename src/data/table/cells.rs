//! Parses and classifies single cells.

use crate::data::dataset::is_in_range;
use crate::data::rules::has_leading_zero;
use crate::words::{WINDOW, leading_number, parse_number};

/// Whether the cell is one of the default markers for a missing value.
pub(in crate::data) fn is_missing(cell: &str) -> bool {
    ["", "?", "na", "n/a", "#n/a", "nan", "null"].iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// A number in any spelling, even one that is refused, such as `$1,200`, `5%` or `7-`.
pub(in crate::data) fn looks_numeric(cell: &str) -> bool {
    let decoration = |c: char| c.is_whitespace() || ",.'’%$€£¥()".contains(c);
    parse_number(cell).is_some() || parse_number(cell.replace(decoration, "").trim_end_matches('-')).is_some()
}

/// The cell's value if it is a plain number in f32's range, with no leading zero. Otherwise NaN, which sends the cell to the slow path.
#[inline]
pub(in crate::data) fn plain_number(cell: &[u8]) -> f64 {
    let cell = cell.trim_ascii();
    if has_leading_zero(cell) {
        return f64::NAN;
    }
    // `leading_number` would scan a long number and then fall back to the full parser anyway.
    let number =
        if cell.len() > WINDOW { fast_float2::parse_partial(cell).ok() } else { leading_number(cell) };
    let number = number.filter(|&(number, length)| length == cell.len() && is_in_range(number));
    number.map_or(f64::NAN, |(number, _)| number)
}
