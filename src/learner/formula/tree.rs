//! A parsed formula: a list of operations.

pub(crate) const MOST_NAMES: usize = 8;
pub(super) const MOST_NODES: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Variable {
    Loss,
    Q,
    Upper,
    Floor,
    Round,
    Weight,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
}

/// Operands are the positions of earlier nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// The bits of an f32.
    Number(u32),
    Variable(Variable),
    /// A position in [`Formula::names`].
    Named(usize),
    Root(usize),
    Binary(Operator, usize, usize),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Formula {
    pub text: String,
    /// The parameters that it mentions.
    pub names: Vec<String>,
    /// The last is the result.
    pub nodes: Vec<Node>,
}
