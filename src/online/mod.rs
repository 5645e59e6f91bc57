//! One learner that takes its data in pieces.

mod excerpt;
mod learner;

pub use learner::Online;
