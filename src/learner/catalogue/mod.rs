//! Every algorithm, step rule, representation, kernel and parameter, declared once.
//!
//! Validation, defaults, the help, Python's lists and the cases of `parity` and of the tests are all read from here.

mod algorithms;
mod declare;
mod kernels;
mod parameters;
mod range;
mod representations;
mod rules;

pub(crate) use algorithms::Algorithm;
pub(crate) use kernels::KernelKind;
pub(crate) use parameters::{Fallback, Parameter, Spacing};
pub(crate) use range::{FORMULA_RANGE, Range, Value};
pub(crate) use representations::{Basis, Choices, Representation, Storage, TableOf};
pub(crate) use rules::{Rule, RuleState, Slope};
