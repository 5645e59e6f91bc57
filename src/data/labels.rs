//! Labels as they were given, before a task gives them a meaning.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::error::{Result, excerpt, refuse};
use crate::words::{number_text, parse_number};

const FEW_CLASSES: usize = 16;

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

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(*value),
            Self::Name(_) => None,
        }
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

/// Two names that differ only in case, in a final full stop, or in how Unicode spells them.
pub(super) fn lookalikes(classes: &[Label]) -> Option<(&Label, &Label)> {
    let mut seen = HashMap::new();
    classes.iter().find_map(|class| {
        let Label::Name(name) = class else { return None };
        let plain = name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
        Some((seen.insert(plain, class)?, class))
    })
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
}

impl Labels {
    /// One number a row: a class, a regression target, or a candidate's relevance or cost.
    pub fn numbers(values: impl IntoIterator<Item = impl Into<f64>>) -> Self {
        Self::from_rows(values.into_iter().map(|value| [Label::number(value.into())]))
    }

    /// One class name a row.
    pub fn names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::from_rows(names.into_iter().map(|name| [Label::parse(name.as_ref())]))
    }

    /// The relevant labels of each row, as numbers or names.
    pub fn sets(sets: impl IntoIterator<Item = impl IntoIterator<Item = impl ToString>>) -> Self {
        let rows = sets.into_iter().map(|set| set.into_iter().map(|label| Label::parse(&label.to_string())));
        Self { are_sets: true, ..Self::from_rows(rows) }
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
    pub(super) fn push_list(&mut self, list: &str) {
        self.are_sets |= list.contains(',');
        self.push(list.split(',').map(str::trim).filter(|label| !label.is_empty()).map(Label::parse));
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self {
            are_sets: self.are_sets,
            ..Self::from_rows(rows.iter().map(|&row| self.of(row).iter().cloned()))
        }
    }

    /// Gives names that are equivalent in Unicode the spelling of their first occurrence.
    pub(super) fn unify(&mut self) {
        if self.values.iter().all(|label| !matches!(label, Label::Name(name) if !name.is_ascii())) {
            return;
        }
        let mut firsts = HashMap::new();
        for label in &mut self.values {
            if let Label::Name(name) = label {
                *name = firsts.entry(composed(name).into_owned()).or_insert_with(|| name.clone()).clone();
            }
        }
    }

    /// A copy of the labels, respelt to match the sorted `classes`. `None` if there are no classes, or all labels match.
    pub(super) fn spelt_as(&self, classes: &[Label]) -> Option<Self> {
        let is_new = |label: &Label| classes.binary_search_by(|class| class.compare(label)).is_err();
        if classes.is_empty() || !self.values.iter().any(is_new) {
            return None;
        }
        let key = |label: &Label| meaning(&label.text()).into_owned();
        let known: HashMap<_, _> = classes.iter().map(|class| (key(class), class)).collect();
        let mut respelt = self.clone();
        for label in respelt.values.iter_mut().filter(|label| is_new(label)) {
            if let Some(&class) = known.get(&key(label)) {
                label.clone_from(class);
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
        if let Some((row, label)) = all().find(|(_, label)| label.as_number().is_some_and(|x| !x.is_finite()))
        {
            refuse!(
                "{}: the label `{label}` is not a finite number; correct it or remove the row",
                place(row)
            );
        }
        let numbers = all().filter(|(_, label)| label.as_number().is_some()).count();
        let mostly_numbers = 2 * numbers >= all().count();
        if let Some((row, label)) = all().find(|(_, label)| label.as_number().is_some() != mostly_numbers) {
            let (this, others) = if mostly_numbers { ("a word", "numbers") } else { ("a number", "words") };
            refuse!(
                "{}: the label `{label}` is {this}, but other labels are {others}; use one kind",
                place(row)
            );
        }
        let mut classes: Vec<&Label> = Vec::new();
        for (_, label) in all() {
            // Most data has few classes, and skipping duplicates here avoids a long sort.
            if classes.len() > FEW_CLASSES || !classes.contains(&label) {
                classes.push(label);
            }
        }
        classes.sort_unstable_by(|a, b| a.compare(b));
        classes.dedup();
        Ok(classes.into_iter().cloned().collect())
    }
}
