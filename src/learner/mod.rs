//! The mathematics of a learner: a task (which loss, which direction) × a step rule (how far) × a representation (how the
//! function is stored).
//!
//! Each file that computes has a twin of the same name in `shaders/`.

mod algorithm;
pub(crate) mod budget;
pub(crate) mod formula;
mod kernel;
mod parameter;
pub(crate) mod projection;
mod representation;
mod round;
mod setting;
mod step;
mod tally;
pub(crate) mod task;

pub(crate) use algorithm::{Algorithm, Design, Outline};
pub(crate) use formula::Formula;
pub(crate) use kernel::Kernel;
pub(crate) use parameter::{Parameter, Point, Value};
pub(crate) use representation::{Change, Encounter, Maintenance, NO_LIMIT, Representation, decide};
pub(crate) use round::{Direction, settle};
pub(crate) use setting::Setting;
pub(crate) use step::{Interval, Rule, Step, choose_step};
pub(crate) use tally::{Status, Tally};
