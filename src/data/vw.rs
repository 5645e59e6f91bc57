//! Vowpal Wabbit's text format: `label [weight] ['tag]|namespace[:scale] feature[:value] ...`.
//!
//! Each feature is a numeric column of a table, named `namespace^feature`, so models and test files match them by name.

use super::dataset::{Origin, check_value};
use super::hashing::{hash, products};
use super::inflow::Sink;
use super::relay::relay;
use super::source::{Column, Schema};
use super::table::Spellings;
use super::text::Text;
use super::weights::read_weight;
use super::{DataOptions, Dataset, Format, Hashing, Label, Source};
use crate::error::{Result, excerpt, input_error, refuse};
use crate::words::parse_number;

/// The first words of the labels of examples that span several lines.
const MULTILINE: [(&str, &str); 3] = [
    ("shared", "an action-dependent label"),
    ("ccb", "a conditional contextual bandit label"),
    ("slates", "a slates label"),
];

/// Whether every first line has a label's words before a `|`, and some have what no table with pipes between its cells has.
pub(super) fn is_vw(head: &str) -> bool {
    let has_shape = |line: &str| {
        line.split_once('|').is_some_and(|(label, rest)| {
            let words = Vec::from_iter(label.split_whitespace());
            let is_number = |word: &str| word.split([':', ',']).all(|part| parse_number(part).is_some());
            let is_apart = words.len() != 1 || label.ends_with([' ', '\t']) || label.starts_with('\'');
            let is_framed = words.is_empty() && rest.trim_end().ends_with('|');
            let is_name = |word: &&str| words.len() < 3 && !word.contains([',', ';', '"']);
            is_apart
                && !is_framed
                && words.first().is_none_or(|word| is_number(word) || is_name(word) || is_multiline(word))
        })
    };
    let is_telling = |line: &str| {
        let sections = Vec::from_iter(line.split('|').skip(1));
        let has_value = |word: &str| {
            word.rsplit_once(':').is_some_and(|(name, value)| {
                parse_number(value).is_some()
                    && (sections.len() == 1 || !name.contains(':') && parse_number(name).is_none())
            })
        };
        let is_namespace =
            |section: &&str| !section.starts_with([' ', '\t']) && section.split_whitespace().count() > 1;
        let is_bag = sections.len() == 1 && sections[0].split_whitespace().count() > 1;
        is_bag
            || sections.iter().any(is_namespace)
            || sections.iter().flat_map(|own| own.split_whitespace()).any(has_value)
    };
    let lines = || head.lines().filter(|line| !line.trim().is_empty()).take(100);
    // A header over a table would start with a name.
    let starts_well =
        lines().next().is_some_and(|line| is_telling(line) || !line.starts_with(char::is_alphabetic));
    starts_well && lines().all(has_shape) && lines().any(is_telling)
}

fn is_multiline(word: &str) -> bool {
    MULTILINE.iter().any(|&(first, _)| first == word)
}

/// The label and the weight, from the text before the first `|`.
fn parse_label(text: &str) -> Result<(Option<Label>, f64)> {
    let mut words = Vec::from_iter(text.split_whitespace());
    // A tag starts with a quote, or touches the `|`.
    words.pop_if(|last| last.starts_with('\'') || !text.ends_with(char::is_whitespace));
    let kind = match words[..] {
        [] => return Ok((None, 1.0)),
        [first, ..] if let Some((_, kind)) = MULTILINE.iter().find(|own| own.0 == first) => kind,
        _ if words.iter().any(|word| word.matches(':').count() > 1) => "a contextual bandit label",
        _ if words.iter().any(|word| word.contains(':')) => "a cost-sensitive label",
        [first, ..] if first.contains(',') => "a multilabel label",
        [label] => return Ok((Some(Label::parse(label)), 1.0)),
        [label, weight] => {
            return Ok((Some(Label::parse(label)), read_weight(weight, parse_number(weight))?));
        }
        _ => "a label with an initial prediction",
    };
    refuse!(
        "`{}` is {kind}, which is not read; give a plain label, with any weight and tag",
        excerpt(text.trim())
    )
}

pub(super) struct Reader<'a> {
    options: &'a DataOptions,
    known: Option<&'a Schema>,
    sink: Option<&'a Sink<'a>>,
    hashing: Option<Hashing>,
    data: Dataset,
    /// A feature's index is one more than its place here.
    names: Spellings,
    number: usize,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a DataOptions, known: Option<&'a Schema>, sink: Option<&'a Sink<'a>>) -> Self {
        let mut names = Spellings::default();
        for (at, name) in known.iter().flat_map(|schema| schema.feature_names()).enumerate() {
            // A repeated name must still take a place of its own. No feature's name has a `|`.
            if names.meet(&name) < at {
                names.meet(&format!("|{at}"));
            }
        }
        Self { options, known, sink, hashing: None, data: Dataset::default(), names, number: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.options.rows == Some(self.data.matrix.len())
    }

    /// Adds the rows of one file.
    pub fn read(&mut self, mut text: Text) -> Result<()> {
        let (file, options) = (text.meter.file, self.options);
        if self.known.is_none()
            && options.named_columns().chain(&options.label).count() > options.ignore.len()
        {
            refuse!(
                "{file}: Vowpal Wabbit's format has no columns to name, though --ignore leaves out a namespace; leave out the other options"
            );
        }
        self.hashing =
            self.known.map_or_else(|| Hashing::of(options), |schema| Ok(schema.hashing.clone()))?;
        if self.hashing.is_some() && self.known.is_some_and(|schema| !schema.columns.is_empty()) {
            refuse!(
                "{file}: this is Vowpal Wabbit's format, but the training data was a table; give a table"
            );
        }
        self.data.origin.continue_in(&Origin::of_file(file, Format::Vw));
        self.number = self.data.origin.offset();
        let take_lines = |(lines, share): (String, Option<f64>)| {
            let taken = self.take_lines(&lines, share);
            if let Some((sink, schema)) = self.sink.zip(self.known) {
                self.data.pass_on(Source::Csv(schema.clone()), sink)?;
            }
            taken
        };
        relay(|| Ok(text.next_lines()?.map(|lines| (lines, text.meter.share()))), take_lines)
    }

    /// Returns whether more lines are wanted.
    fn take_lines(&mut self, lines: &str, share: Option<f64>) -> Result<bool> {
        for line in lines.lines() {
            self.number += 1;
            if self.is_full() {
                return Ok(false);
            } else if !line.trim().is_empty() {
                self.take(line).map_err(|error| error.at(self.data.origin.place(self.number)))?;
            }
        }
        self.data.check_room(self.names.bytes, share.filter(|_| self.options.rows.is_none())).map(|()| true)
    }

    fn take(&mut self, line: &str) -> Result<()> {
        let (label, sections) = line
            .split_once('|')
            .ok_or_else(|| input_error!("there is no `|` before the features; add one"))?;
        let ((label, weight), mut pairs, mut name) = (parse_label(label)?, Vec::new(), String::new());
        let mut namespaces = Vec::new();
        let is_ignored = |name: &str| self.options.ignore.iter().any(|own| own == name);
        for section in sections.split('|') {
            let (namespace, features) = section.split_once(char::is_whitespace).unwrap_or((section, ""));
            let (namespace, scale) = namespace.split_once(':').unwrap_or((namespace, "1"));
            let Some(scale) = parse_number(scale) else {
                refuse!("the namespace's scale `{}` is not a number; write it like 1.5", excerpt(scale));
            };
            for feature in features.split_whitespace().filter(|_| !is_ignored(namespace)) {
                let (own, value) = feature.split_once(':').unwrap_or((feature, "1"));
                name.clear();
                name.extend([namespace, if namespace.is_empty() { "" } else { "^" }, own]);
                if own.is_empty() || value.is_empty() {
                    refuse!("`{}` lacks a name or a value; write it like width:1.5", excerpt(feature));
                } else if is_ignored(&name) {
                    continue;
                }
                // A value that is a word makes a category.
                let value = parse_number(value).unwrap_or_else(|| {
                    name.extend(["=", value]);
                    1.0
                });
                let index =
                    if self.hashing.is_some() { hash(0, &name) } else { self.names.meet(&name) as u64 + 1 };
                pairs.push((index, check_value(scale * value)?));
                namespaces.push(namespace);
            }
        }
        if let Some(hashing) = &self.hashing {
            let within = |wanted| {
                pairs.iter().zip(&namespaces).filter(move |(_, own)| **own == wanted).map(|(&pair, _)| pair)
            };
            let crossed = Vec::from_iter(
                hashing.crosses.iter().flat_map(|(a, b)| products(within(a.as_str()), within(b))),
            );
            pairs.extend(crossed);
            pairs.iter_mut().for_each(|(hash, _)| *hash = hashing.index(0, *hash));
        }
        self.data.matrix.push_summed(&mut pairs);
        self.data.labels.push(label);
        self.data.weights.push(weight);
        self.data.origin.numbers.push(self.number);
        Ok(())
    }

    pub fn finish(mut self) -> Dataset {
        if self.data.weights.iter().all(|&weight| weight == 1.0) {
            self.data.weights.clear();
        }
        let columns =
            || self.names.list().into_iter().map(|(name, _)| Column::named(name.into(), Some(0.0))).collect();
        self.data.source = Source::Csv(
            self.known
                .cloned()
                .unwrap_or_else(|| Schema { hashing: self.hashing, ..Schema::of_frame(columns(), None) }),
        );
        self.data
    }
}
