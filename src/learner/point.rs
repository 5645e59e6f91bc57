//! The axes of a grid, and one point on them.

use super::catalogue::{FORMULA_RANGE, KernelKind, Parameter, Range, Value};
use crate::error::Result;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Name {
    Known(Parameter),
    /// A parameter that a formula introduces. It may be spelt like another algorithm's parameter, such as `c`.
    Own(String),
}

impl Name {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Known(parameter) => parameter.name(),
            Self::Own(name) => name,
        }
    }

    pub fn range(&self) -> &'static Range {
        match self {
            Self::Known(parameter) => &parameter.entry().range,
            Self::Own(_) => &FORMULA_RANGE,
        }
    }

    pub fn parse(&self, text: &str) -> Result<Value<'static>> {
        match self {
            Self::Known(Parameter::Kernel) => KernelKind::parse(text).map(|kind| Value::Word(kind.name())),
            _ => self.range().parse(self.as_str(), text),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Axis {
    pub name: Name,
    pub values: Vec<Value<'static>>,
    /// True if the user gave the values, false for a default.
    pub is_given: bool,
}

/// The values of one setting. Kernel parameters that the setting's kernel does not take are absent.
#[derive(Clone, Copy)]
pub(crate) struct Point<'a> {
    axes: &'a [Axis],
    index: usize,
    kernel: Option<KernelKind>,
}

impl<'a> Point<'a> {
    /// The last axis varies fastest.
    pub fn new(axes: &'a [Axis], index: usize) -> Self {
        let point = Self { axes, index, kernel: None };
        let is_named = |word, kind: &KernelKind| word == Value::Word(kind.name());
        let kind = |word| KernelKind::ALL.into_iter().find(|kind| is_named(word, kind));
        Self { kernel: point.get(Parameter::Kernel).and_then(kind), ..point }
    }

    pub fn kernel(&self) -> Option<KernelKind> {
        self.kernel
    }

    fn on_axis(&self, at: usize) -> Option<Value<'static>> {
        let Axis { name, values, .. } = &self.axes[at];
        match (name, self.kernel, &values[..]) {
            (&Name::Known(parameter), Some(kernel), _) if kernel.lacks(parameter) => None,
            (.., &[only]) => Some(only),
            _ => {
                let stride: usize = self.axes[at + 1..].iter().map(|axis| axis.values.len()).product();
                Some(values[self.index / stride % values.len()])
            }
        }
    }

    pub fn get(&self, parameter: Parameter) -> Option<Value<'static>> {
        self.on_axis(self.axes.iter().position(|axis| axis.name == Name::Known(parameter))?)
    }

    pub fn named(&self, name: &str) -> Option<Value<'static>> {
        self.on_axis(self.axes.iter().position(|axis| axis.name.as_str() == name)?)
    }

    pub fn number(&self, parameter: Parameter) -> Option<f64> {
        self.get(parameter)?.number()
    }

    pub fn is(&self, parameter: Parameter, word: &str) -> bool {
        self.get(parameter) == Some(Value::Word(word))
    }
}
