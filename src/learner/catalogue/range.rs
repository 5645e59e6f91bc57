//! The values that a parameter may have.

use crate::error::{Result, excerpt, refuse, unknown};
use crate::words::{number_text, parse_number};

/// One checked value of a parameter.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub(crate) enum Value<'a> {
    Number(f64),
    Word(&'a str),
}

impl Value<'_> {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Word(_) => None,
        }
    }
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(value) => formatter.write_str(&number_text(*value)),
            Self::Word(word) => formatter.write_str(word),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Range {
    /// A description of the allowed numbers, which `accepts` tests for. Empty if only words are allowed.
    numbers: &'static str,
    accepts: fn(f64) -> bool,
    pub words: &'static [&'static str],
    /// The points of a `lin` or `log` range are rounded to whole numbers.
    pub is_whole: bool,
}

/// The range of the numbers in a formula, and of the parameters that a formula introduces.
pub(crate) static FORMULA_RANGE: Range =
    numbers("0, or from 1e-24 to 1e24 in size", |x| x == 0.0 || within(x.abs(), 1e-24, 1e24));

pub(super) const POSITIVE: Range = numbers("above 0, from 1e-12 to 1e12", |x| within(x, 1e-12, 1e12));
pub(super) const NOT_NEGATIVE: Range =
    numbers("0, or from 1e-12 to 1e12", |x| x == 0.0 || within(x, 1e-12, 1e12));

pub(super) const fn numbers(numbers: &'static str, accepts: fn(f64) -> bool) -> Range {
    Range { numbers, accepts, words: &[], is_whole: false }
}

pub(super) const fn whole(text: &'static str, accepts: fn(f64) -> bool) -> Range {
    Range { is_whole: true, ..numbers(text, accepts) }
}

pub(super) const fn words(words: &'static [&'static str]) -> Range {
    Range { words, ..numbers("", |_| false) }
}

pub(super) const fn count_or(words: &'static [&'static str]) -> Range {
    Range { words, ..whole("a whole number from 1 to 1e9", |x| within(x, 1.0, 1e9)) }
}

pub(super) fn within(x: f64, least: f64, most: f64) -> bool {
    (least..=most).contains(&x)
}

impl Range {
    pub fn contains(&self, number: f64) -> bool {
        (self.accepts)(number) && !(self.is_whole && number.fract() != 0.0)
    }

    /// The same range, keeping its words only if `words` is true.
    pub fn offering(&self, words: bool) -> Self {
        Self { words: if words { self.words } else { &[] }, ..*self }
    }

    pub fn parse(&self, name: &str, text: &str) -> Result<Value<'static>> {
        if let Some(word) = self.words.iter().find(|&&word| word == text) {
            return Ok(Value::Word(word));
        }
        match parse_number(text) {
            _ if self.numbers.is_empty() => Err(unknown(name, text, self.words)),
            Some(number) => self.check(name, number),
            None => refuse!(
                "{name} is `{}`, which is not a number; give one, a comma list, lin:FROM:TO:COUNT or log:FROM:TO:COUNT",
                excerpt(text)
            ),
        }
    }

    pub fn check(&self, name: &str, number: f64) -> Result<Value<'static>> {
        if self.contains(number) {
            return Ok(Value::Number(number + 0.0));
        }
        let allowed = match (self.numbers, self.words.join(", ")) {
            ("", words) => format!("one of {words}"),
            (numbers, words) if words.is_empty() => numbers.into(),
            (numbers, words) => format!("{numbers}, or {words}"),
        };
        refuse!("{name} is {}, but must be {allowed}", number_text(number))
    }
}
