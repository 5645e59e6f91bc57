//! A feature column: numbers, or text that becomes a feature for each distinct value or word.
//!
//! Until all rows are read, the column's entries in the matrix are provisional: NaN for a missing cell, and for a text
//! its index among the column's spellings, counted from 1.

use std::collections::BTreeSet;

use unicode_segmentation::UnicodeSegmentation;

use super::cells::looks_numeric;
use super::notation::{Evidence, PLAIN};
use super::roles::Roles;
use super::spellings::Spellings;
use super::{Declared, Header, Wanted};
use crate::data::Remarks;
use crate::data::dataset::check_value;
use crate::data::dates::is_date;
use crate::data::hashing::hash;
use crate::data::labels::{Matcher, composed, meaning, nearest};
use crate::data::rules::{are_dates, folded, has_leading_zero, is_id_name, representatives};
use crate::data::source::Column;
use crate::error::{Error, excerpt, input_error};
use crate::words::{counted, parse_number};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    /// No value has been seen in the column yet.
    #[default]
    Unknown,
    Numbers,
    Levels,
    Words,
}

#[derive(Default)]
pub(super) struct Feature<'a> {
    pub kind: Kind,
    /// True if the kind is guessed from the column's name or its first value.
    is_guessed: bool,
    /// True if the [rules](crate::data::rules) apply, since neither `--literal` nor another option says what the column is.
    pub is_open: bool,
    /// True if the column is named like an id.
    pub is_id: bool,
    /// True if the format or the user declares the categories, so that every spelling is one of its own.
    pub is_declared: bool,
    has_leading_zeros: bool,
    known: Option<&'a Column>,
    pub spellings: Spellings,
    pub absent: usize,
    /// Number of cells in a numeric column that do not look like numbers.
    words: usize,
    /// The error for the first unreadable number, or for a gap in text. It is reported only if the column is used as it was read.
    pub complaint: Option<Error>,
}

pub(super) fn truth(cell: &str) -> Option<usize> {
    ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word))
}

impl<'a> Feature<'a> {
    /// A feature column of a training table.
    pub fn new(header: &Header, roles: &Roles, column: usize, wanted: Wanted) -> Self {
        let (declared, is_open) =
            (&header.declared[column], !wanted.options.literal && !roles.is_named(column));
        let is_id = is_open && header.name(column).is_some_and(is_id_name);
        // Only ARFF's nominal attributes are categories under `--literal`.
        let is_declared = roles.categorical.contains(&column)
            || (matches!(declared, Declared::Categories { .. })
                && (!wanted.options.literal || header.is_literal));
        let (kind, is_guessed) = match wanted.corrections.are_text.get(&column) {
            _ if roles.text.contains(&column) => (Kind::Words, false),
            _ if roles.numeric.contains(&column) => (Kind::Numbers, false),
            _ if is_declared => (Kind::Levels, false),
            Some(&is_text) => (if is_text { Kind::Levels } else { Kind::Numbers }, false),
            None if is_id => (Kind::Levels, true),
            None if *declared == Declared::Numbers => (Kind::Numbers, false),
            None => (Kind::Unknown, true),
        };
        Self { kind, is_guessed, is_open, is_id, is_declared, ..Self::default() }
    }

    pub fn like(known: &'a Column) -> Self {
        let kind = match known.levels {
            None => Kind::Numbers,
            Some(_) if known.words => Kind::Words,
            Some(_) => Kind::Levels,
        };
        Self { known: Some(known), kind, ..Self::default() }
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
            let is_code =
                self.is_open && number.is_nan() && (has_leading_zero(cell.as_bytes()) || is_date(cell));
            self.kind = if looks_numeric(cell) && !is_code { Kind::Numbers } else { Kind::Levels };
        }
        let mut give_text = |text: &str| give((self.spellings.meet(text) + 1) as f64);
        match self.kind {
            // pandas writes whole numbers as `7.0` if their column has a gap.
            Kind::Levels if self.is_id && !number.is_nan() => {
                give_text(cell.strip_suffix(".0").unwrap_or(cell))
            }
            Kind::Levels => give_text(cell),
            Kind::Words => composed(&cell.to_lowercase()).unicode_words().for_each(give_text),
            _ if !number.is_nan() => give(number),
            _ => {
                self.has_leading_zeros |= self.is_open && has_leading_zero(cell.as_bytes());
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

    /// Whether the guessed kind was wrong. A column is numeric if at least half of its non-missing cells look like numbers,
    /// unless they are dates, ids or codes with leading zeros.
    pub fn is_mistaken(&self, rows: usize) -> bool {
        let are_most = |words: usize| 2 * words > rows - self.absent;
        if !self.is_guessed || !self.is_text() {
            return self.is_guessed && (are_most(self.words) || self.has_leading_zeros);
        }
        let texts = self.spellings.list();
        let words = texts.iter().filter(|(text, _)| !looks_numeric(text)).map(|(_, count)| count).sum();
        !(are_most(words) || self.codes(&texts).is_some() || (self.is_open && are_dates(&texts)))
    }

    /// What makes these texts categories, if they spell numbers.
    fn codes(&self, texts: &[(&str, usize)]) -> Option<&'static str> {
        let is_whole = |(text, _): &(&str, usize)| {
            !looks_numeric(text) || parse_number(text).is_some_and(|x| x.fract() == 0.0)
        };
        match texts.iter().any(|(text, _)| has_leading_zero(text.as_bytes())) {
            _ if !self.is_open || self.is_declared => None,
            true => Some("has leading zeros"),
            false => (self.is_id && texts.iter().all(is_whole)).then_some("is named like an id"),
        }
    }

    /// Whether variants of a word, such as `Paris` and `PARIS`, are one value.
    pub fn folds_case(&self) -> bool {
        self.kind == Kind::Levels && self.is_open && !self.is_declared
    }

    /// The column's sorted levels.
    pub fn levels(&self, header: &Header, column: usize, remarks: &mut Remarks) -> Vec<String> {
        let (texts, name) = (self.spellings.list(), header.describe(column));
        let chosen = representatives(&texts, self.folds_case());
        let levels = Vec::from_iter(BTreeSet::from_iter(chosen.iter().map(|&at| texts[at].0)));
        let features = counted(levels.len(), "one-hot feature");
        remarks.notes.push(match self.codes(&texts).filter(|_| texts.iter().all(|(text, _)| looks_numeric(text))) {
            _ if self.kind == Kind::Words => format!("{name} becomes the counts of {}", counted(levels.len(), "word")),
            Some(sign) => {
                remarks.categorical.push(header.option_name(column));
                format!("{name} {sign}, and becomes {features}; --numeric makes it one number")
            }
            None => format!("{name} is text, and becomes {features}; --ignore leaves it out, and --text counts its words"),
        });
        if let Some(at) = (0..texts.len()).find(|&at| composed(texts[at].0) != composed(texts[chosen[at]].0))
        {
            let [variant, usual] = [at, chosen[at]].map(|at| excerpt(texts[at].0));
            remarks
                .notes
                .push(format!("in {name}, `{variant}` counts as `{usual}`; --categorical keeps them apart"));
        }
        levels.into_iter().map(String::from).collect()
    }

    /// The hash of each spelling, given that of the column. Spellings that would be one level have one hash.
    pub fn hashes(&self, column: u64, folds_case: bool) -> Vec<Option<u64>> {
        let of = |(text, _): (&str, usize)| {
            let word = folds_case.then(|| folded(text)).flatten();
            // pandas writes whole numbers as `7.0` if their column has a gap.
            let whole = text.strip_suffix(".0").filter(|whole| parse_number(whole).is_some());
            Some(hash(column, &word.map_or_else(|| composed(whole.unwrap_or(text)), Into::into)))
        };
        self.spellings.list().into_iter().map(of).collect()
    }

    /// The level of each spelling, and a warning about spellings that match no level.
    pub fn match_to(&self, levels: &[String], folds_case: bool) -> (Vec<Option<u64>>, Option<String>) {
        let mut matcher = None;
        let exactly = |text: &str| levels.binary_search_by(|level| level.as_str().cmp(text)).ok();
        // pandas reads `true` and `false` as booleans, which arrive here as 1 and 0.
        let mut booleans = None;
        let mut loosely = |text: &str| {
            let found = matcher.get_or_insert_with(|| Matcher::new(levels, folds_case)).find(text);
            let places = || [0, 1].map(|value| levels.iter().position(|level| truth(level) == Some(value)));
            found.or_else(|| {
                booleans.get_or_insert_with(places)
                    [["0", "1"].iter().position(|&own| own == meaning(text))?]
            })
        };
        // Counted words are never read as numbers.
        let mut find = |text: &str| {
            exactly(text).or_else(|| if self.kind == Kind::Levels { loosely(text) } else { None })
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
}
