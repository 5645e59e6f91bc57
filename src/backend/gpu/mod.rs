//! The GPU backend: WGSL through wgpu, on Vulkan, Metal or DX12.

mod adapter;
mod bindings;
mod card;
mod device;
mod flight;
mod kernel;
mod linear;
#[cfg(test)]
mod lint;
mod pace;
mod pipelines;
mod primitives;
mod program;
mod shader;
#[cfg(test)]
mod shader_tests;
mod transfer;
mod visible;

pub(crate) use adapter::Adapter;
pub(crate) use device::Gpu;
pub(crate) use linear::Layout;
pub(crate) use program::{Outlook, Parameters, Program};

/// Threads in a workgroup, but for a linear learner's.
const WORKGROUP: usize = 64;
/// Along one axis of a dispatch.
const MOST_WORKGROUPS: usize = 65_535;
