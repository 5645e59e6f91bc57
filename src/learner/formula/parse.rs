//! Parses a step formula into a list of operations.

use crate::error::{Error, Result, input_error, unknown};
use crate::learner::catalogue::FORMULA_RANGE;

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
    Score,
    Mistakes,
    Support,
    Delta,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    Root,
    Exp,
    Log,
    Abs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    Power,
}

/// Operands are the positions of earlier nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// The bits of an f32.
    Number(u32),
    Variable(Variable),
    /// A position in [`Formula::names`].
    Named(usize),
    Unary(Function, usize),
    Binary(Operator, usize, usize),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Formula {
    pub text: String,
    /// The parameters that the formula mentions.
    pub names: Vec<String>,
    /// The last node is the result.
    pub nodes: Vec<Node>,
    /// For each [`Variable`], the first node that reads it.
    pub first_uses: [Option<usize>; VARIABLES.len()],
}

const MOST_DEPTH: usize = 64;
const FUNCTIONS: [&str; 7] = ["min", "max", "pow", "sqrt", "exp", "log", "abs"];
const UNARY: [(&str, Function); 4] =
    [("sqrt", Function::Root), ("exp", Function::Exp), ("log", Function::Log), ("abs", Function::Abs)];
/// In the order of [`Variable`].
const VARIABLES: [(&str, Variable); 10] = [
    ("loss", Variable::Loss),
    ("q", Variable::Q),
    ("upper", Variable::Upper),
    ("floor", Variable::Floor),
    ("round", Variable::Round),
    ("weight", Variable::Weight),
    ("score", Variable::Score),
    ("mistakes", Variable::Mistakes),
    ("support", Variable::Support),
    ("delta", Variable::Delta),
];

impl Formula {
    /// `check_name` refuses the names that a formula may not use for its own parameters.
    pub fn parse(text: &str, check_name: fn(&str) -> Result<()>) -> Result<Self> {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('\u{2212}', "-");
        let mut parser =
            Parser { text: &text, check_name, at: 0, depth: 0, names: Vec::new(), nodes: Vec::new() };
        parser.sum()?;
        match parser.peek() {
            None => {
                let Parser { names, nodes, .. } = parser;
                let first_use = |variable| nodes.iter().position(|&node| node == Node::Variable(variable));
                Ok(Self {
                    first_uses: VARIABLES.map(|(_, variable)| first_use(variable)),
                    names,
                    nodes,
                    text,
                })
            }
            Some(',') => Err(parser.fault("`step` is one formula, not a list; give each its own learner")),
            Some(')') => Err(parser.fault("this `)` closes nothing; remove it")),
            Some(_) => Err(parser.expected_operator()),
        }
    }

    pub fn variables() -> [&'static str; 10] {
        VARIABLES.map(|(name, _)| name)
    }

    pub fn is_function(name: &str) -> bool {
        FUNCTIONS.contains(&name)
    }
}

struct Parser<'a> {
    text: &'a str,
    check_name: fn(&str) -> Result<()>,
    at: usize,
    depth: usize,
    names: Vec<String>,
    nodes: Vec<Node>,
}

impl<'a> Parser<'a> {
    /// An error that shows the formula, with a mark under the current position.
    fn fault(&self, cause: impl std::fmt::Display) -> Error {
        const AROUND: usize = 50;
        let column = self.text[..self.at].chars().count();
        let shown = self.text.chars().skip(column.saturating_sub(AROUND)).take(2 * AROUND);
        let shown: String = shown.map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
        let indent = " ".repeat(column.min(AROUND));
        input_error!("column {} of the formula: {cause}\n    {shown}\n    {indent}^", column + 1)
    }

    fn expected_operator(&self) -> Error {
        self.fault("expected one of + - * /; write a product with *, and a power as pow(x, 2)")
    }

    fn peek(&mut self) -> Option<char> {
        self.take_while(|c| c == ' ');
        self.text[self.at..].chars().next()
    }

    fn take(&mut self, wanted: char) -> bool {
        let is_next = self.peek() == Some(wanted);
        self.at += usize::from(is_next);
        is_next
    }

    fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let taken = &rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn push(&mut self, node: Node) -> Result<usize> {
        if self.nodes.len() == MOST_NODES {
            return Err(self.fault(format!("it has over {MOST_NODES} terms and operations; shorten it")));
        }
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    /// Operands joined from the left by either of two operators.
    fn chain(
        &mut self,
        signs: [(char, Operator); 2],
        operand: fn(&mut Self) -> Result<usize>,
    ) -> Result<usize> {
        let mut left = operand(self)?;
        while let Some(&(_, operator)) = signs.iter().find(|&&(sign, _)| self.take(sign)) {
            let right = operand(self)?;
            left = self.push(Node::Binary(operator, left, right))?;
        }
        Ok(left)
    }

    fn sum(&mut self) -> Result<usize> {
        self.chain([('+', Operator::Add), ('-', Operator::Subtract)], |parser| {
            parser.chain([('*', Operator::Multiply), ('/', Operator::Divide)], Self::factor)
        })
    }

    fn factor(&mut self) -> Result<usize> {
        if self.depth == MOST_DEPTH {
            return Err(self.fault(format!("it is nested over {MOST_DEPTH} deep; simplify it")));
        }
        self.depth += 1;
        let node = if self.take('+') {
            self.factor()?
        } else if self.take('-') {
            let (zero, operand) = (self.push(Node::Number(0))?, self.factor()?);
            self.push(Node::Binary(Operator::Subtract, zero, operand))?
        } else if self.take('(') {
            let inner = self.sum()?;
            self.close()?;
            inner
        } else {
            match self.peek() {
                Some('0'..='9' | '.') => self.number()?,
                Some('a'..='z' | 'A'..='Z' | '_') => self.name()?,
                _ => return Err(self.fault("expected a number, a name in Latin letters or `(`; add one")),
            }
        };
        self.depth -= 1;
        Ok(node)
    }

    fn close(&mut self) -> Result<()> {
        match self.peek() {
            _ if self.take(')') => Ok(()),
            None | Some(',') => Err(self.fault("expected `)`; close the bracket")),
            Some(_) => Err(self.expected_operator()),
        }
    }

    fn number(&mut self) -> Result<usize> {
        let Ok((value, length)) = fast_float2::parse_partial::<f64, _>(&self.text[self.at..]) else {
            return Err(self.fault("this is not a number; write it like 0.5 or 1e-3"));
        };
        if !FORMULA_RANGE.contains(value) {
            return Err(self.fault("a number must be 0, or from 1e-24 to 1e24; correct it"));
        }
        self.at += length;
        self.push(Node::Number((value as f32).to_bits()))
    }

    fn name(&mut self) -> Result<usize> {
        let start = self.at;
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        if FUNCTIONS.contains(&name) {
            return self.call(name);
        }
        let is_called = self.peek() == Some('(');
        if let Some(&(_, variable)) = VARIABLES.iter().find(|(known, _)| *known == name && !is_called) {
            return self.push(Node::Variable(variable));
        }
        let known = self.names.iter().position(|known| known == name);
        let fault = match (self.check_name)(name) {
            _ if is_called => unknown("function", name, &FUNCTIONS),
            Err(error) => error,
            Ok(()) if known.is_none() && self.names.len() == MOST_NAMES => {
                input_error!("it names over {MOST_NAMES} parameters; write some as numbers")
            }
            Ok(()) => {
                let position = known.unwrap_or(self.names.len());
                self.names.extend(known.is_none().then(|| name.into()));
                return self.push(Node::Named(position));
            }
        };
        self.at = start;
        Err(self.fault(fault))
    }

    fn call(&mut self, function: &str) -> Result<usize> {
        if !self.take('(') {
            return Err(self.fault(format!("`{function}` is a function; follow it with `(`")));
        }
        let mut result = self.sum()?;
        if let Some(&(_, unary)) = UNARY.iter().find(|(name, _)| *name == function) {
            self.close()?;
            return self.push(Node::Unary(unary, result));
        }
        if function == "pow" {
            if !self.take(',') {
                return Err(self.fault("`pow` takes a base and an exponent; add the exponent after a comma"));
            }
            let exponent = self.sum()?;
            self.close()?;
            return self.push(Node::Binary(Operator::Power, result, exponent));
        }
        if self.peek() == Some(')') {
            return Err(self.fault(format!("`{function}` takes at least two values; add one after a comma")));
        }
        while self.take(',') {
            let (operator, next) =
                (if function == "min" { Operator::Min } else { Operator::Max }, self.sum()?);
            result = self.push(Node::Binary(operator, result, next))?;
        }
        self.close()?;
        Ok(result)
    }
}
