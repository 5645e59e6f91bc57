//! The label column, in which a comma may mark decimals or separate labels.

use super::cells::{Notation, has_decimal_comma};
use super::layout::Table;
use crate::data::Labels;
use crate::data::labels::Label;

fn lists_whole_numbers(table: &Table, column: usize) -> bool {
    table.cells(column).all(|cell| cell.split(',').all(|part| part.trim().parse::<u64>().is_ok()))
}

/// Whether some cell, such as `1,2,3`, is no number in any spelling.
pub(super) fn can_only_be_lists(table: &Table, column: usize) -> bool {
    let is_no_number =
        |cell: &str| cell.matches(',').count() > 1 && cell.split(',').skip(1).any(|part| part.len() != 3);
    table.cells(column).any(is_no_number) && lists_whole_numbers(table, column)
}

/// A warning where only the labels suggest decimal commas, and they could as well be lists.
pub(super) fn doubt(table: &Table, column: usize, features: &[usize]) -> Option<String> {
    let has_decimals = |&at: &usize| table.cells(at).any(has_decimal_comma);
    (lists_whole_numbers(table, column) && !features.iter().any(has_decimals)).then(|| {
        format!(
            "the commas in {} are read as decimal marks; if they separate labels, pass --task multilabel",
            table.describe(column)
        )
    })
}

pub(super) fn read(table: &Table, column: usize, notation: Notation, lists: bool) -> Labels {
    let lists = lists || (notation == Notation::Point && lists_whole_numbers(table, column));
    let mut labels = Labels::default();
    for cell in table.cells(column) {
        if lists {
            labels.push_list(cell);
        } else {
            labels
                .push([notation.parse(cell).map_or_else(|| Label::parse(cell), |x| Label::Number(x + 0.0))]);
        }
    }
    labels
}
