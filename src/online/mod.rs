//! A single learner that is given its data in pieces.

mod excerpt;
mod learner;

pub use learner::Online;
