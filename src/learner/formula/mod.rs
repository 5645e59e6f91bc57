//! The user's own step rule: a formula, parsed once into a list of operations.

mod evaluate;
mod parse;

pub(crate) use evaluate::{Inputs, LEAST_RESULT, MOST_EXPONENT, MOST_FACTOR, MOST_RESULT};
pub(crate) use parse::{Formula, MOST_NAMES, Node};
