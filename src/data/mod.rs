//! From a file or an array to the examples that learners see, and the orders that they see them in.

mod costs;
mod csv;
mod dataset;
mod examples;
mod inspect;
mod labels;
mod libsvm;
mod options;
mod order;
mod prepare;
mod read;
mod source;
pub(crate) mod synthetic;
mod targets;
mod text;
mod transform;

pub use costs::Costs;
pub use dataset::Dataset;
pub(crate) use examples::{Cost, Entry, Example, Examples, Problem, Row};
pub(crate) use labels::Label;
pub use labels::Labels;
pub use options::{DataOptions, Format, Limits, Missing, Scale, Task};
pub(crate) use order::Order;
pub(crate) use prepare::{Coding, HeldOut, Prepared, prepare};
pub(crate) use source::{Column, Heading, Schema, Source};
pub(crate) use text::{position, read as read_text};
pub(crate) use transform::Transform;

/// What a user should know about how their data was taken.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}
