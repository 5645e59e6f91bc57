//! Labels as they were given, before a task gives them a meaning.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::rules::{folded, has_leading_zero, representatives};
use super::table::Spellings;
use crate::error::{Result, excerpt, refuse};
use crate::words::{number_text, parse_number};

/// Up to this many classes are told apart by comparing each label with all of them.
const SHORT_LIST: usize = 16;

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub(crate) enum Label {
    Number(f64),
    Name(Box<str>),
}

impl Label {
    pub fn parse(text: &str) -> Self {
        parse_number(text).map_or_else(|| Self::Name(text.into()), Self::number)
    }

    pub fn number(value: f64) -> Self {
        // Adding zero turns −0 into 0, so that they are one class.
        Self::Number(value + 0.0)
    }

    /// The number that the label is, or that its name spells.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(*value),
            Self::Name(name) => parse_number(name).filter(|value| value.is_finite()),
        }
    }

    pub fn is_name(&self) -> bool {
        matches!(self, Self::Name(_))
    }

    /// The full text. `Display` shortens long names.
    pub fn text(&self) -> String {
        match self {
            Self::Number(value) => number_text(*value),
            Self::Name(name) => name.to_string(),
        }
    }

    /// Numbers by value, then names by their bytes.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Name(a), Self::Name(b)) => a.cmp(b),
            (Self::Number(_), Self::Name(_)) => Ordering::Less,
            (Self::Name(_), Self::Number(_)) => Ordering::Greater,
        }
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(value) => formatter.write_str(&number_text(*value)),
            Self::Name(name) => formatter.write_str(&excerpt(name)),
        }
    }
}

/// Finds the position of a label among classes that may be in any order.
pub(crate) struct ClassIndex<'a>(Vec<(&'a Label, usize)>);

impl<'a> ClassIndex<'a> {
    pub fn new(classes: &'a [Label]) -> Self {
        let mut sorted = Vec::from_iter(classes.iter().zip(0..));
        sorted.sort_unstable_by(|a, b| a.0.compare(b.0));
        Self(sorted)
    }

    pub fn find(&self, label: &Label) -> Option<usize> {
        self.0.binary_search_by(|(class, _)| class.compare(label)).ok().map(|at| self.0[at].1)
    }

    pub fn has_repeats(&self) -> bool {
        self.0.windows(2).any(|pair| pair[0].0 == pair[1].0)
    }
}

/// Finds a text among known ones: as it is spelt, or else as the same number or the same word, if only one of them is.
pub(super) struct Matcher {
    places: HashMap<String, Option<usize>>,
    folds: bool,
    has_codes: bool,
}

impl Matcher {
    /// With `folds`, a word also matches in another case, and with or without a final full stop.
    pub fn new(known: impl IntoIterator<Item = impl AsRef<str>>, folds: bool) -> Self {
        let (mut exact, mut places) = (Vec::new(), HashMap::new());
        for (at, text) in known.into_iter().enumerate() {
            let text = text.as_ref();
            exact.push((text.to_owned(), Some(at)));
            for key in [meaning(text).into_owned()].into_iter().chain(folded(text).filter(|_| folds)) {
                places
                    .entry(key)
                    .and_modify(|own: &mut Option<usize>| *own = own.filter(|&own| own == at))
                    .or_insert(Some(at));
            }
        }
        let has_codes = exact.iter().any(|(text, _)| has_leading_zero(text.as_bytes()));
        places.extend(exact);
        Self { places, folds, has_codes }
    }

    pub fn of_classes(classes: &[Label], folds: bool) -> Self {
        Self::new(classes.iter().map(Label::text), folds)
    }

    pub fn find(&self, text: &str) -> Option<usize> {
        let place = |key: &str| *self.places.get(key)?;
        // `0031` is not the code `031`, though a frame's number 31 may be.
        let is_code = has_leading_zero(text.as_bytes()) && self.has_codes;
        place(text)
            .or_else(|| place(&meaning(text)).filter(|_| !is_code))
            .or_else(|| place(&folded(text).filter(|_| self.folds)?))
    }
}

/// Unicode NFC form, so that canonically equivalent texts compare equal.
pub(super) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// Like [`composed`], but all spellings of a number, such as `7` and `7.0`, also compare equal.
pub(super) fn meaning(text: &str) -> Cow<'_, str> {
    parse_number(text).map_or_else(|| composed(text), |number| number_text(number + 0.0).into())
}

/// The known text with the smallest edit distance to `text`.
pub(super) fn nearest<T: AsRef<str>>(text: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    const MOST_COMPARED: usize = 10_000;
    let plain = |text: &str| excerpt(text).to_lowercase();
    let text = plain(text);
    known
        .into_iter()
        .take(MOST_COMPARED)
        .min_by_key(|other| strsim::levenshtein(&text, &plain(other.as_ref())))
}

/// The label, or the set of labels, of each row of a [`Dataset`](super::Dataset).
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Labels {
    values: Vec<Label>,
    ends: Vec<usize>,
    /// True if the labels were given as sets, even if each set has one member.
    pub(super) are_sets: bool,
    pub(super) declared: Option<LabelType>,
    /// True if words that differ only in case or a final full stop are different labels.
    pub(super) keeps_spellings: bool,
}

/// What a format or the user says that the labels are.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) enum LabelType {
    Classes,
    Amounts,
}

impl Labels {
    /// One number a row: a class, a regression target, or a candidate's relevance or cost.
    pub fn numbers(values: impl IntoIterator<Item = impl Into<f64>>) -> Self {
        Self::from_rows(values.into_iter().map(|value| [Label::number(value.into())]))
    }

    /// One class name a row. A name keeps its spelling, even if it spells a number.
    pub fn names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::from_rows(names.into_iter().map(|name| [Label::Name(name.as_ref().into())]))
    }

    /// Declares that every distinct label is a class, whatever its value or spelling.
    #[must_use]
    pub fn categorical(self) -> Self {
        Self { declared: Some(LabelType::Classes), keeps_spellings: true, ..self }
    }

    /// The relevant labels of each row, as numbers or names.
    pub fn sets(sets: impl IntoIterator<Item = impl IntoIterator<Item = impl ToString>>) -> Self {
        let rows =
            sets.into_iter().map(|set| set.into_iter().map(|label| Label::Name(label.to_string().into())));
        let mut labels = Self { are_sets: true, ..Self::from_rows(rows) };
        if labels
            .values
            .iter()
            .all(|label| label.as_number().is_some() && !has_leading_zero(label.text().as_bytes()))
        {
            labels.values.iter_mut().for_each(|label| *label = Label::parse(&label.text()));
        }
        labels
    }

    /// One label for each row, as a file would have it: a number if it spells one, and else a name.
    pub fn parsed(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut labels = Self::default();
        texts.into_iter().for_each(|text| labels.push([Label::parse(text.as_ref())]));
        labels
    }

    /// No labels, for rows that are only to be predicted.
    pub fn none(rows: usize) -> Self {
        Self { ends: vec![0; rows], ..Self::default() }
    }

    fn from_rows(rows: impl Iterator<Item = impl IntoIterator<Item = Label>>) -> Self {
        let mut labels = Self::default();
        rows.for_each(|row| labels.push(row));
        labels
    }

    pub(super) fn push(&mut self, row: impl IntoIterator<Item = Label>) {
        self.values.extend(row);
        self.ends.push(self.values.len());
    }

    /// Adds a row from a comma-separated list.
    pub(super) fn push_list(&mut self, list: &str, read: impl Fn(&str) -> Label) {
        self.are_sets |= list.contains(',');
        self.push(list.split(',').map(str::trim).filter(|label| !label.is_empty()).map(read));
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let Self { values, ends, .. } = Self::from_rows(rows.iter().map(|&row| self.of(row).iter().cloned()));
        Self { values, ends, ..*self }
    }

    /// A copy in which all the spellings of one name are one, and two of those spellings. `None` if nothing would change.
    pub(super) fn merged(&self, folds: bool) -> Option<(Self, [String; 2])> {
        let mut spellings = Spellings::default();
        let names = self
            .values
            .iter()
            .filter_map(|label| if let Label::Name(name) = label { Some(name) } else { None });
        let places = Vec::from_iter(names.map(|name| spellings.meet(name)));
        let texts = spellings.list();
        let chosen = representatives(&texts, folds && !self.keeps_spellings);
        let changed = (0..texts.len()).find(|&at| chosen[at] != at)?;
        let mut merged = self.clone();
        for (label, at) in merged.values.iter_mut().filter(|label| label.is_name()).zip(places) {
            *label = Label::Name(texts[chosen[at]].0.into());
        }
        Some((merged, [changed, chosen[changed]].map(|at| excerpt(texts[at].0))))
    }

    /// A copy of the labels, respelt to match `classes`. `None` if there are no classes, or all labels match.
    pub(super) fn spelt_as(&self, classes: &[Label]) -> Option<Self> {
        let index = ClassIndex::new(classes);
        let is_new = |label: &Label| index.find(label).is_none();
        if classes.is_empty() || !self.values.iter().any(is_new) {
            return None;
        }
        let (known, mut respelt) = (Matcher::of_classes(classes, !self.keeps_spellings), self.clone());
        for label in respelt.values.iter_mut().filter(|label| is_new(label)) {
            match known.find(&label.text()) {
                Some(class) => label.clone_from(&classes[class]),
                None if classes[0].is_name() => *label = Label::Name(label.text().into()),
                None => *label = Label::parse(&label.text()),
            }
        }
        Some(respelt)
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn of(&self, row: usize) -> &[Label] {
        &self.values[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    /// The distinct labels of the first `rows` rows, sorted. They must be all names or all finite numbers.
    pub(super) fn classes(&self, rows: usize, place: impl Fn(usize) -> String) -> Result<Vec<Label>> {
        let all = || (0..rows).flat_map(|row| self.of(row).iter().map(move |label| (row, label)));
        if let Some((row, label)) =
            all().find(|(_, label)| matches!(label, Label::Number(x) if !x.is_finite()))
        {
            refuse!(
                "{}: the label `{label}` is not a finite number; correct it or remove the row",
                place(row)
            );
        }
        let numbers = all().filter(|(_, label)| !label.is_name()).count();
        let mostly_numbers = 2 * numbers >= all().count();
        if let Some((row, label)) = all().find(|(_, label)| label.is_name() == mostly_numbers) {
            let (this, others) = if mostly_numbers { ("a word", "numbers") } else { ("a number", "words") };
            refuse!(
                "{}: the label `{label}` is {this}, but other labels are {others}; use one kind, or pass --categorical for a table's label",
                place(row)
            );
        }
        let mut classes: Vec<&Label> = Vec::new();
        for (_, label) in all() {
            // Most data has few classes, and skipping duplicates here avoids a long sort.
            if classes.len() > SHORT_LIST || !classes.contains(&label) {
                classes.push(label);
            }
        }
        classes.sort_unstable_by(|a, b| a.compare(b));
        classes.dedup();
        // Names that are all numbers come in the order that they have in a format without types.
        if classes.iter().all(|class| class.is_name() && class.as_number().is_some()) {
            classes.sort_by(|a, b| a.as_number().unwrap_or(0.0).total_cmp(&b.as_number().unwrap_or(0.0)));
        }
        Ok(classes.into_iter().cloned().collect())
    }
}
