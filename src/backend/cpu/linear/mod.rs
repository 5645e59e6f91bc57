//! Linear learners, with one stream in each SIMD lane. `shaders/linear.wgsl` is the twin.
//!
//! Streams on one order see the same row, so weights lie `[output][feature][stream]`: a score or an update is a
//! run of whole vectors, with no gathers and no sums across lanes.

mod batch;
mod candidates;
mod covariance;
mod cuts;
mod resident;
mod rounds;
mod scaled;
mod scattered;
mod scores;
mod spread;
mod steps;
mod tile;
mod transpose;
mod weights;

pub(super) use batch::LinearBatch;
pub(crate) use resident::Resident;
pub(super) use scores::{scores, scores_by_stream};
