//! A function that can still learn.

use crate::backend::State;
use crate::data::{Coding, Examples};

/// All that one stream needs to go on with data that it has not met.
#[derive(Debug, Clone)]
pub(crate) struct Learnt {
    pub coding: Coding,
    /// Which features have occurred.
    pub seen: Vec<bool>,
    /// The earlier examples that the state still refers to.
    pub kept: Examples,
    pub state: State,
}
