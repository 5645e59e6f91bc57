//! From a file or an array to the examples that learners see, and the orders that they see them in.

mod coding;
mod compression;
mod costs;
mod csv;
mod dataset;
mod distance;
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
mod weights;

pub(crate) use coding::{Coding, HeldOut, Prepared};
pub use dataset::Dataset;
pub(crate) use dataset::Remarks;
pub(crate) use examples::{Cost, Entry, Example, Examples, Problem, Row};
pub(crate) use labels::Label;
pub use labels::Labels;
pub use options::{ClassWeight, Costs, DataOptions, Format, Limits, Missing, Scale, Task};
pub(crate) use order::Order;
pub(crate) use prepare::prepare;
pub(crate) use source::{Column, Heading, Schema, Source};
pub(crate) use text::{position, read as read_text};
pub(crate) use transform::Transform;
pub(crate) use weights::is_weight;
