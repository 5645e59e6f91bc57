//! Learners that are given their data in pieces: a single one, or a whole grid.

mod cohort;
mod excerpt;
mod follow;
mod learner;
mod live;
mod settle;

pub use learner::Online;
pub use live::{Forecast, LiveOptions, LiveSweep};
