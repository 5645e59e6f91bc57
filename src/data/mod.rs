//! From a file or an array to the examples that learners see, and the orders that they see them in.

#[cfg(feature = "archives")]
mod archive;
mod arff;
mod block;
mod coding;
#[cfg_attr(not(feature = "arrow"), path = "columnar/absent.rs")]
mod columnar;
mod compression;
mod cost_file;
mod costs;
mod csv;
mod dataset;
mod distance;
mod examples;
mod input;
mod inspect;
mod labels;
mod libsvm;
mod matrix;
mod meter;
mod options;
mod order;
mod prepare;
mod read;
mod relay;
mod selection;
mod signs;
mod source;
pub(crate) mod synthetic;
mod table;
mod targets;
mod text;
mod transform;
mod weights;

pub(crate) use coding::{Coding, HeldOut, Prepared};
#[cfg(feature = "arrow")]
pub use columnar::{Encoded, Frame};
pub use dataset::Dataset;
pub(crate) use dataset::Remarks;
pub(crate) use examples::{Cost, Entry, Example, Examples, Problem, Row};
pub(crate) use input::read_text;
pub(crate) use labels::Label;
pub use labels::Labels;
pub use options::{ClassWeight, Costs, DataOptions, Format, Limits, Missing, Scale, Task, TextEncoding};
pub(crate) use order::Order;
pub(crate) use prepare::prepare;
pub(crate) use selection::{add_label_noise, sample};
pub(crate) use signs::SHUFFLE;
pub(crate) use source::{Column, Heading, Schema, Source};
pub(crate) use text::position;
pub(crate) use transform::Transform;
pub(crate) use weights::is_weight;
