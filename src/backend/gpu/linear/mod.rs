//! Linear learners on the GPU: pipelines fitted to one data set, and its rows on the device.

mod batch;
mod cost;
mod fit;
mod packed;
mod part;
mod plans;
mod slots;

pub(super) use self::batch::LinearBatch;
#[cfg(test)]
pub(super) use self::part::{CURSOR_WORDS, LinearStream};
pub(super) use self::plans::Plans;
