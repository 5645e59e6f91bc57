//! The mathematics of a learner: a task (which loss, which direction) × a step rule (how far) × a representation (how the
//! function is stored).
//!
//! Each file that computes has a twin of the same name in `shaders/`.

pub(crate) mod budget;
pub(crate) mod cases;
pub(crate) mod catalogue;
mod checked;
pub(crate) mod confidence;
mod coordinate;
mod decision;
mod design;
mod direction;
pub(crate) mod formula;
pub(crate) mod frequencies;
pub(crate) mod gradient;
pub(crate) mod help;
mod kernel;
mod layout;
mod maintenance;
mod point;
pub(crate) mod projection;
mod round;
mod setting;
mod step;
mod tally;
pub(crate) mod task;

pub(crate) use catalogue::{
    Algorithm, KernelKind, Parameter, Representation, Rule, RuleState, Storage, Value,
};
pub(crate) use checked::CheckedLearner;
pub(crate) use coordinate::{Push, update_coordinate, with_rule_state};
pub(crate) use decision::{Change, Geometry, Placement, RoundInputs, Streams, decide};
pub(crate) use design::Design;
pub(crate) use direction::Direction;
pub(crate) use formula::Formula;
pub(crate) use frequencies::Frequencies;
pub(crate) use kernel::{Kernel, Pairs};
pub(crate) use layout::{CHAINS, Extent, Section, Sizes, StateLayout, triangle};
pub(crate) use maintenance::{Maintenance, NO_LIMIT, dictionary_key};
pub(crate) use point::{Axis, Name, Point};
pub(crate) use round::{count_step, overflows, settle};
pub(crate) use setting::Setting;
pub(crate) use step::{Interval, Step, choose_step};
pub(crate) use tally::{Status, Tally};
