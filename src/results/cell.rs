//! The values in a table.

use crate::learner::Value;
use crate::words::{Shortest, parse_number};

/// One cell of a [`Table`](crate::Table). It displays as it stands in a CSV file.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// The column does not apply.
    Empty,
    /// A count or an index.
    Integer(u64),
    /// Any other number.
    Number(f64),
    /// A name, a status or a hash.
    Text(String),
}

impl Cell {
    /// The value of an integer or a number.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Number(value) => Some(value),
            Self::Empty | Self::Text(_) => None,
        }
    }

    pub(crate) fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    /// With the digits that a 32-bit number has, and no more.
    pub(crate) fn single(value: f32) -> Self {
        parse_number(ryu::Buffer::new().format(value + 0.0)).into()
    }

    pub(super) fn parameter(value: Option<Value>) -> Self {
        match value {
            None => Self::Empty,
            Some(Value::Number(number)) => Self::Number(number),
            Some(word) => Self::text(word),
        }
    }
}

impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        value.map_or(Self::Empty, Self::Number)
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Integer(value) => value.fmt(formatter),
            Self::Number(value) => Shortest(*value).fmt(formatter),
            Self::Text(text) => formatter.write_str(text),
        }
    }
}
