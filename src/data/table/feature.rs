//! A feature column: numbers, or text that becomes a feature for each distinct value or word.
//!
//! Until all rows are read, the column's entries in the matrix are provisional: NaN for a missing cell, and for a text
//! its index among the column's spellings, counted from 1.

use std::collections::{BTreeSet, HashMap};

use unicode_segmentation::UnicodeSegmentation;

use super::cells::looks_numeric;
use super::notation::{Evidence, PLAIN};
use super::spellings::Spellings;
use crate::data::Remarks;
use crate::data::dataset::check_value;
use crate::data::labels::{Label, composed, lookalikes, meaning, nearest};
use crate::data::source::Column;
use crate::error::{Error, excerpt, input_error};
use crate::words::counted;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// No value has been seen in the column yet.
    Unknown,
    Numbers,
    Levels,
    Words,
}

pub(super) struct Feature<'a> {
    pub kind: Kind,
    /// True if the kind is guessed from the column's first value.
    is_guessed: bool,
    known: Option<&'a Column>,
    pub spellings: Spellings,
    pub absent: usize,
    /// Number of cells in a numeric column that do not look like numbers.
    words: usize,
    /// The error for the first unreadable number. It is reported only if the column turns out to be numeric.
    pub complaint: Option<Error>,
}

fn truth(cell: &str) -> Option<usize> {
    ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word))
}

impl<'a> Feature<'a> {
    pub fn new(kind: Kind) -> Self {
        let (known, spellings, absent, words, complaint) = Default::default();
        Self { kind, is_guessed: kind == Kind::Unknown, known, spellings, absent, words, complaint }
    }

    pub fn like(known: &'a Column) -> Self {
        let kind = match known.levels {
            None => Kind::Numbers,
            Some(_) if known.words => Kind::Words,
            Some(_) => Kind::Levels,
        };
        Self { known: Some(known), ..Self::new(kind) }
    }

    /// Whether `cell` is a real value in this column, even if it looks like a marker for a missing value.
    pub fn claims(&self, cell: &str) -> bool {
        let levels = self.known.and_then(|known| known.levels.as_deref()).unwrap_or_default();
        (self.kind == Kind::Words && !cell.is_empty())
            || levels.binary_search_by(|level| level.as_str().cmp(cell)).is_ok()
    }

    /// Passes the provisional values of a non-missing cell to `give`. `number` is NaN unless the cell is a plain number.
    pub fn take(
        &mut self,
        cell: &str,
        number: f64,
        evidence: &mut Evidence,
        place: impl Fn() -> String,
        mut give: impl FnMut(f64),
    ) {
        if self.kind == Kind::Unknown {
            self.kind = if looks_numeric(cell) { Kind::Numbers } else { Kind::Levels };
        }
        let mut give_text = |text: &str| give((self.spellings.meet(text) + 1) as f64);
        match self.kind {
            Kind::Levels => give_text(cell),
            Kind::Words => composed(&cell.to_lowercase()).unicode_words().for_each(give_text),
            _ if !number.is_nan() => give(number),
            _ => {
                // A data frame's booleans become `true` and `false` when it is saved as CSV.
                let boolean = || truth(cell).filter(|_| self.known.is_some()).map(|truth| truth as f64);
                match evidence.parse(cell, &place).or_else(boolean).map(check_value) {
                    Some(Ok(number)) => give(number),
                    refused => self.complain(cell, refused.and_then(Result::err), place),
                }
            }
        }
    }

    fn complain(&mut self, cell: &str, cause: Option<Error>, place: impl Fn() -> String) {
        let is_word = !looks_numeric(cell);
        self.words += usize::from(is_word);
        self.complaint.get_or_insert_with(|| {
            let ways_out = "correct it, or pass --na for it, or --categorical or --ignore for the column";
            let unread = || match is_word {
                true => input_error!("`{}` is a word in a column of numbers; {ways_out}", excerpt(cell)),
                false => input_error!("`{}` {PLAIN}, or pass --categorical for the column", excerpt(cell)),
            };
            cause.unwrap_or_else(unread).at(place())
        });
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Levels | Kind::Words)
    }

    /// Whether the guessed kind was wrong. A column is numeric if at least half of its non-missing cells look like numbers.
    pub fn is_mistaken(&self, rows: usize) -> bool {
        let texts = || self.spellings.list().into_iter().filter(|(text, _)| !looks_numeric(text));
        let words = || if self.is_text() { texts().map(|(_, count)| count).sum() } else { self.words };
        self.is_guessed && self.is_text() != (2 * words() > rows - self.absent)
    }

    /// The column's sorted levels. Spellings that are equivalent in Unicode share one level, spelt as the first of them.
    pub fn levels(&self, name: &str, rows: usize, remarks: &mut Remarks) -> Vec<String> {
        let mut firsts = HashMap::new();
        let first = |(text, _)| *firsts.entry(composed(text)).or_insert(text);
        let levels = Vec::from_iter(BTreeSet::from_iter(self.spellings.list().into_iter().map(first)));
        if self.kind == Kind::Words {
            remarks.notes.push(format!("{name} becomes the counts of {}", counted(levels.len(), "word")));
        } else {
            let remark = format!("{name} is text, and becomes {}", counted(levels.len(), "one-hot feature"));
            if levels.len() > 10 && 2 * levels.len() > rows {
                remarks
                    .warnings
                    .push(format!("{remark}; --ignore leaves it out, and --text counts its words"));
            } else {
                remarks.notes.push(format!("{remark}; --ignore leaves it out"));
            }
            let names = Vec::from_iter(levels.iter().map(|&level| Label::Name(level.into())));
            remarks.warnings.extend(lookalikes(&names).map(|(a, b)| {
                format!("{name}: `{a}` and `{b}` count as two values; if they are one, spell them alike")
            }));
        }
        levels.into_iter().map(String::from).collect()
    }

    /// The level of each spelling, and a warning about spellings that match no level.
    pub fn match_to(&self, levels: &[String]) -> (Vec<Option<u64>>, Option<String>) {
        let mut by_meaning = None;
        let mut find = |text: &str| {
            levels.binary_search_by(|level| level.as_str().cmp(text)).ok().or_else(|| {
                let known = by_meaning.get_or_insert_with(|| self.by_meaning(levels));
                known.get(&self.key(text)).copied()
            })
        };
        let spellings = self.spellings.list();
        let found = Vec::from_iter(spellings.iter().map(|(text, _)| Some(find(text)? as u64)));
        let new = || {
            spellings.iter().zip(&found).filter(|(_, level)| level.is_none()).map(|(spelling, _)| spelling)
        };
        let commonest = new().rev().max_by_key(|(_, count)| count).filter(|_| self.kind == Kind::Levels);
        let warning = commonest.and_then(|(text, _)| {
            Some(format!(
                "training never met the value of {}, which sets no feature. The commonest is `{}`, and the nearest \
                 known value is `{}`",
                counted(new().map(|(_, count)| count).sum(), "cell"),
                excerpt(text),
                excerpt(nearest(text, levels)?)
            ))
        });
        (found, warning)
    }

    /// The key for matching levels. A category may be written `7` or `7.0`, but counted words are never read as numbers.
    fn key(&self, text: &str) -> String {
        if self.kind == Kind::Words { composed(text) } else { meaning(text) }.into_owned()
    }

    fn by_meaning(&self, levels: &[String]) -> HashMap<String, usize> {
        let mut known = HashMap::new();
        for (at, level) in levels.iter().enumerate() {
            known.entry(self.key(level)).or_insert(at);
            // pandas reads `true` and `false` as booleans, which arrive here as 1 and 0.
            if let Some(truth) = truth(level).filter(|_| self.kind == Kind::Levels) {
                known.entry(truth.to_string()).or_insert(at);
            }
        }
        known
    }
}
