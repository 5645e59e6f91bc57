//! The user's own step rule: a formula, parsed once into a list of operations.

mod evaluate;
mod parse;

pub(crate) use evaluate::{LEAST_RESULT, MOST_FACTOR, MOST_RESULT};
pub(crate) use parse::{Formula, MOST_NAMES, Node};
