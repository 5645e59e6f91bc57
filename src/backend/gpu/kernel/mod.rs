//! Drives the stages of a kernel learner's block: a tile, a solve and a scan, or for a dictionary `shaders/admit.wgsl`
//! and `member.wgsl` in place of the scan.
//!
//! The host repeats the dispatches without reading any state. A stream takes part in whichever stage it is ready for, so
//! streams of any sizes share a batch. When one runs short of room, the batch is laid out again with more.

pub(super) mod arena;
mod batch;
pub(super) mod members;
mod part;
mod room;
mod stages;
mod windows;

pub(super) use batch::KernelBatch;
pub(crate) use stages::KernelFit;
pub(super) use windows::WindowedBatch;
