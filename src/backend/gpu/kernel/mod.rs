//! Drives the three stages of a kernel learner's block: `shaders/tile.wgsl`, `solve.wgsl` and `scan.wgsl`.
//!
//! The host repeats the three dispatches without looking. A stream takes part in whichever stage it is ready for, so
//! streams of any sizes share a batch. When one runs short of room, the batch is laid out again with more.

pub(super) mod arena;
mod batch;

pub(super) use batch::KernelBatch;
