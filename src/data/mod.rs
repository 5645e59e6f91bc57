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
mod dates;
mod distance;
mod examples;
mod files;
mod hashing;
mod inflow;
mod input;
mod inspect;
mod labels;
mod libsvm;
mod matrix;
mod meter;
mod options;
mod order;
mod pipe;
mod pitfalls;
mod prepare;
mod read;
mod relay;
mod rules;
mod running;
mod selection;
mod source;
mod splits;
pub(crate) mod synthetic;
mod table;
mod targets;
mod text;
mod transform;
mod vw;
mod weights;

pub(crate) use coding::{Coding, HeldOut, Prepared, Widened};
#[cfg(feature = "arrow")]
pub use columnar::{Encoded, Frame, FrameCoding};
pub use dataset::Dataset;
pub(crate) use dataset::Remarks;
pub(crate) use examples::{Cost, Entry, Example, Examples, FeatureKeys, Problem, Row};
pub(crate) use hashing::{Hashing, USUAL_BITS};
pub(crate) use inflow::{Inflow, Piece};
pub(crate) use input::read_text;
pub use labels::Labels;
pub(crate) use labels::{ClassIndex, Label};
pub use options::{
    ClassWeight, Costs, DataOptions, Format, Limits, Missing, Scale, Split, Task, TextEncoding,
};
pub(crate) use order::Order;
pub(crate) use pipe::IsStopped;
pub(crate) use prepare::{ScoringNeeds, prepare};
pub(crate) use running::{Moments, Running};
pub(crate) use selection::{add_label_noise, arrange};
pub(crate) use source::{Column, Columns, Heading, Schema, Source};
pub(crate) use splits::{assign_folds, hold_out, with_means_of};
pub(crate) use text::position;
pub(crate) use transform::Transform;
pub(crate) use weights::is_weight;
