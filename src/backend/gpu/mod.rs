//! The GPU backend: WGSL through wgpu, on Vulkan, Metal or DX12.

mod adapter;
mod bindings;
mod device;
mod kernel;
mod linear;
#[cfg(test)]
mod lint;
mod pace;
mod primitives;
mod shader;
#[cfg(test)]
mod shader_tests;

pub(crate) use adapter::Adapter;
pub(crate) use device::Gpu;

use super::{Batch, Job, Processor, State};
use crate::error::Result;

/// Threads in a workgroup.
const WORKGROUP: usize = 64;

impl Processor for Gpu {
    fn load<'a>(&'a self, job: Job<'a>, saved: Option<&[State]>) -> Result<Box<dyn Batch + 'a>> {
        self.guarded(|| {
            Ok(match job.design.memory.has_kernel() {
                true => Box::new(kernel::KernelBatch::new(self, job, saved)?) as Box<dyn Batch>,
                false => Box::new(linear::LinearBatch::new(self, job, saved)?),
            })
        })
    }
}
