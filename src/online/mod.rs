//! One learner that takes its data in pieces.

mod learner;

pub use learner::Online;
