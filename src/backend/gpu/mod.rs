//! The GPU backend: WGSL through wgpu, on Vulkan, Metal or DX12.

mod adapter;
mod bindings;
mod constants;
mod device;
mod flight;
mod kernel;
mod layout;
mod linear;
#[cfg(test)]
mod lint;
mod open;
mod pace;
mod pipeline_cache;
mod pipelines;
mod primitives;
mod program;
mod shader;
#[cfg(test)]
mod shader_tests;
mod staging;
mod transfer;
mod visible;

use super::{Parameters, PassInfo};
pub(crate) use adapter::Adapter;
pub(crate) use device::Gpu;
pub(crate) use kernel::KernelFit;
pub(crate) use layout::Layout;
pub(crate) use pipeline_cache::has_cached_pipelines;
pub(crate) use program::Program;
