//! The user's own step rule: a formula, parsed once into a list of operations.

mod evaluate;
mod parse;
mod tree;

pub(crate) use evaluate::{LEAST_RESULT, MOST_FACTOR, MOST_RESULT};
pub(crate) use tree::{Formula, MOST_NAMES, Node};
