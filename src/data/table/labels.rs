//! The labels of a table: one column, in which a comma may mark decimals or separate labels, or a 0/1 column for each label.

use super::keys::{Cell, KeyColumn};
use super::notation::{Evidence, Notation};
use super::{Declared, Encoder};
use crate::data::labels::{Label, LabelType};
use crate::data::rules::{are_dates, has_leading_zero};
use crate::data::{Format, Labels, Task};
use crate::error::{Result, excerpt, refuse};

impl KeyColumn {
    fn lists_whole_numbers(&self, texts: &[(&str, usize)]) -> bool {
        texts.iter().all(|(text, _)| text.split(',').all(|part| part.trim().parse::<u64>().is_ok()))
            && self.cells.iter().all(|cell| !matches!(cell, Cell::Number(x) if *x < 0.0 || x.fract() != 0.0))
    }
}

impl Encoder<'_> {
    /// Whether the labels must be numbers, or be read as if they had no type.
    fn reads_labels_plainly(&self, column: usize) -> bool {
        let options = self.wanted.options;
        options.literal || options.task == Some(Task::Regression) || self.roles.numeric.contains(&column)
    }

    /// Whether the labels keep their spelling, as far as is known before the rows are read.
    pub(super) fn expects_text_labels(&self) -> bool {
        let [column] = self.roles.labels[..] else { return false };
        match self.wanted.known {
            Some(schema) => schema.has_text_labels,
            None if self.roles.categorical.contains(&column) => true,
            None if self.reads_labels_plainly(column) => false,
            None => {
                matches!(
                    self.header.declared[column],
                    Declared::Text | Declared::Categories { are_text: true }
                ) || self.wanted.corrections.are_text.get(&column) == Some(&true)
            }
        }
    }

    /// Whether labels that were read as numbers include a code such as `031`.
    pub(super) fn has_label_codes(&self) -> bool {
        let [column] = self.roles.labels[..] else { return false };
        let is_code = |(text, _): &(&str, usize)| has_leading_zero(text.as_bytes());
        !self.has_text_labels
            && self.wanted.known.is_none()
            && !self.reads_labels_plainly(column)
            && self.labels[0].spellings.list().iter().any(is_code)
    }

    fn label_place(&self, slot: usize, spelling: usize) -> String {
        self.place(self.labels[slot].first_rows[spelling], self.roles.labels[slot])
    }

    /// Builds the labels. `evidence` is what the other columns show about the decimal mark.
    pub(super) fn conclude_labels(&self, evidence: Evidence) -> Result<Labels> {
        let mut labels = match self.roles.labels[..] {
            [column] => self.labels_of_column(column, evidence)?,
            [] => {
                evidence.notation(self.header.has_semicolons).map(|_| Labels::none(self.data.matrix.len()))?
            }
            _ => evidence.notation(self.header.has_semicolons).and_then(|_| self.labels_of_indicators())?,
        };
        labels.keeps_spellings |= self.wanted.options.literal;
        Ok(labels)
    }

    fn labels_of_column(&self, column: usize, mut evidence: Evidence) -> Result<Labels> {
        let (header, own, options) = (&self.header, &self.labels[0], self.wanted.options);
        let (texts, others_have_commas, task) = (own.spellings.list(), evidence.has_comma(), options.task);
        let is_guessed = options.label.is_none() && !options.literal && self.wanted.known.is_none();
        if is_guessed && (header.declared[column] == Declared::Dates || are_dates(&texts)) {
            refuse!(
                "{}: the label would be {}, which holds dates; name the label with --label",
                header.file(),
                header.describe(column)
            );
        }
        let is_declared = self.roles.categorical.contains(&column)
            || (matches!(header.declared[column], Declared::Categories { .. }) && !options.literal);
        let may_be_lists = own.is_text()
            && own.lists_whole_numbers(&texts)
            && !is_declared
            && texts.iter().any(|(text, _)| text.contains(','));
        // True for text such as `1,2,3`, whose commas can be neither decimal marks nor thousands separators.
        let is_no_number =
            |text: &str| text.matches(',').count() > 1 && text.split(',').skip(1).any(|part| part.len() != 3);
        let are_lists = task
            .map_or(may_be_lists && texts.iter().any(|(text, _)| is_no_number(text)), |task| {
                task == Task::Multilabel
            });
        for (at, (text, _)) in texts.iter().enumerate().filter(|_| !are_lists && !is_declared) {
            evidence.parse(text, || self.label_place(0, at));
        }
        let notation = evidence.notation(header.has_semicolons)?;
        if notation == Notation::Comma
            && task.is_none()
            && may_be_lists
            && !others_have_commas
            && !options.literal
        {
            let at = texts.iter().position(|(text, _)| text.contains(',')).unwrap_or(0);
            refuse!(
                "{}: `{}` could be a decimal or a list of labels; pass --task=regression or --task=multilabel",
                self.label_place(0, at),
                excerpt(texts[at].0)
            );
        }
        let are_lists = are_lists || (may_be_lists && notation == Notation::Point);
        let keeps_text =
            self.has_text_labels && (is_declared || notation == Notation::Point || !others_have_commas);
        let read = |text: &str| match notation.parse(text) {
            _ if keeps_text => Label::Name(text.into()),
            Some(number) => Label::number(number),
            None => Label::parse(text),
        };
        let (singles, mut labels) =
            (Vec::from_iter(texts.iter().map(|&(text, _)| read(text))), Labels::default());
        for cell in &own.cells {
            match *cell {
                Cell::Number(number) => labels.push([Label::number(number)]),
                Cell::Text(place) if are_lists => labels.push_list(texts[place].0, read),
                Cell::Text(place) => labels.push([singles[place].clone()]),
                Cell::Missing => labels.push([]),
            }
        }
        if header.declared[column] == Declared::Numbers && header.origin.format() == Some(Format::Arff) {
            labels.declared = Some(LabelType::Amounts);
        }
        Ok(if is_declared && self.wanted.known.is_none() { labels.categorical() } else { labels })
    }

    /// Each row's set of the columns in which it has a 1. A label is named after its column.
    fn labels_of_indicators(&self) -> Result<Labels> {
        let mut sets = vec![Vec::new(); self.data.matrix.len()];
        let known = self
            .wanted
            .known
            .map(|schema| Vec::from_iter([&schema.label].into_iter().chain(&schema.more_labels)));
        for (slot, (own, &column)) in self.labels.iter().zip(&self.roles.labels).enumerate() {
            let heading = known
                .as_ref()
                .and_then(|all| all.get(slot).copied().cloned())
                .unwrap_or_else(|| self.header.heading(column));
            let (name, texts) =
                (heading.name.unwrap_or_else(|| (heading.position + 1).to_string()), own.spellings.list());
            for (row, (set, &cell)) in sets.iter_mut().zip(&own.cells).enumerate() {
                let mark = match cell {
                    Cell::Number(mark) => Some(mark),
                    Cell::Text(at) => super::feature::truth(texts[at].0).map(|truth| truth as f64),
                    Cell::Missing => Some(0.0),
                };
                match mark {
                    Some(0.0) => {}
                    Some(1.0) => set.push(Label::Name(name.as_str().into())),
                    _ => refuse!(
                        "{}: with several label columns, each cell is 0 or 1; correct it, or name one column with --label",
                        self.place(self.data.origin.number(row), column)
                    ),
                }
            }
        }
        let mut labels = Labels::default().categorical();
        sets.into_iter().for_each(|set| labels.push(set));
        labels.are_sets = true;
        Ok(labels)
    }
}
