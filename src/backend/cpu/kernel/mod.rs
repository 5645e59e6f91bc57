//! Kernel learners, with a SIMD lane per round of a block. `shaders/tile.wgsl`, `solve.wgsl` and `scan.wgsl` are the twins.
//!
//! Future rows are known, so a block of them is taken at once: a tile of kernel values, for a projection a triangular
//! solve, and then a short scan through the rounds. Every sum runs down the support set in ascending order within one
//! column, so the block size does not change any bit of the results.

mod ahead;
mod batch;
mod dictionary;
mod discard;
mod frequencies;
mod line;
mod member;
mod play;
mod replace;
mod scaled;
mod scan;
mod sheet;
mod solve;
mod tile;

pub(super) use batch::{load, scores};
pub(super) use dictionary::DictionaryBatch;
