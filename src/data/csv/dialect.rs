//! What separates the cells of a file.

use std::collections::BTreeMap;

use super::records::{Record, SAMPLE, records};
use crate::data::table::has_decimal_comma;

const MOST_TRIED_BYTES: usize = 1 << 25;

#[derive(Clone, Copy)]
pub(in crate::data) struct Dialect {
    /// A space means that both spaces and tabs separate cells.
    pub delimiter: u8,
    /// Consecutive delimiters count as one.
    merges: bool,
}

/// The commonest value, the larger on a tie, and how often it occurs.
pub(in crate::data) fn mode(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default()
}

/// Number of records that have the commonest width, or 0 if that width is under two cells.
fn agreement(records: &[Record]) -> usize {
    let (width, count) = mode(records.iter().map(|record| record.cells.len()));
    if width < 2 { 0 } else { count }
}

/// Whether splitting has left no comma, semicolon or pipe that might separate cells.
fn is_fully_split(records: &[Record]) -> bool {
    let (width, _) = mode(records.iter().map(|record| record.cells.len()));
    let is_whole =
        |cell: &str| !cell.contains([',', ';', '|']) || (has_decimal_comma(cell) && !cell.ends_with(','));
    records.iter().filter(|record| record.cells.len() == width).all(|record| record.filled().all(is_whole))
}

impl Dialect {
    pub fn split(self, text: &str, first_line: usize) -> impl Iterator<Item = Record> {
        self.split_all(text, first_line).filter(|record| record.used() > 0)
    }

    /// Like [`Self::split`], with the records whose cells are all empty.
    pub(super) fn split_all(self, text: &str, first_line: usize) -> impl Iterator<Item = Record> {
        records(text, first_line, self.delimiter, self.merges)
    }

    fn sample(self, head: &str) -> Vec<Record> {
        self.split(&head[..head.floor_char_boundary(MOST_TRIED_BYTES)], 1).take(SAMPLE).collect()
    }

    /// Whether text without quotes can simply be cut at each delimiter.
    pub(super) fn is_simple(self) -> bool {
        !self.merges && self.delimiter != b'|'
    }

    /// Picks the delimiter that gives the most leading records equal width. Spaces are tried only if `spaces_may_separate`.
    pub fn detect(head: &str, spaces_may_separate: bool) -> Self {
        let occurs = |dialect: &Self| head.contains(char::from(dialect.delimiter));
        let usual = [b',', b';', b'\t'].map(|delimiter| Self { delimiter, merges: false });
        let tried =
            usual.into_iter().filter(occurs).map(|dialect| (dialect, agreement(&dialect.sample(head))));
        // A comma loses ties, as it may mark decimals.
        let weighed =
            |&(dialect, count): &(Self, usize)| count * if dialect.delimiter == b',' { 2 } else { 3 };
        let (mut best, mut most) =
            tried.max_by_key(weighed).filter(|&(_, count)| count > 0).unwrap_or((usual[0], 0));
        // These delimiters also occur inside cells, so they must split the sample better than the usual ones.
        let others = [(b'|', false), (b'\t', true), (b' ', true)]
            .map(|(delimiter, merges)| Self { delimiter, merges });
        let is_tried = |other: &Self| match other.delimiter {
            b' ' => spaces_may_separate && head.contains([' ', '\t']),
            _ => occurs(other),
        };
        for other in others.into_iter().filter(is_tried) {
            let records = other.sample(head);
            let count = agreement(&records);
            let is_better = count > most || (count == most && best.delimiter == b',');
            let is_clear =
                most == 0 || is_fully_split(&records) || (other.delimiter == b'|' && 2 * count > 3 * most);
            if is_better && is_clear && 2 * count > records.len() {
                (best, most) = (other, count);
            }
        }
        best
    }
}
