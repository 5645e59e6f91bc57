//! The buffers that every shader is bound to.

use std::num::NonZeroU64;

use bytemuck::{Pod, Zeroable};

use super::Gpu;
use crate::data::Examples;
use crate::error::Result;

/// The largest alignment that a device may ask of a uniform's offset.
pub(super) const REQUEST_STRIDE: usize = 256;
/// The most requests in one submission.
pub(super) const MOST_REQUESTS: u32 = 256;

/// The twin of `Request` in `shaders/request.wgsl`, which explains the fields.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Request {
    pub streams: u32,
    pub start: u32,
    pub until: u32,
    pub fuel: u32,
    pub examples: u32,
    pub slots: u32,
    pub outputs: u32,
    pub width: u32,
    pub block: u32,
    pub parts: u32,
    pub part_features: u32,
    pub bands: u32,
    pub rule: u32,
    pub features: u32,
}

impl Request {
    pub fn on(data: &Examples) -> Self {
        Self {
            examples: data.len(),
            outputs: data.outputs as u32,
            features: data.features as u32,
            ..Self::default()
        }
    }
}

/// The twin of `Progress` in `shaders/progress.wgsl`.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Progress {
    /// This comes first, and is cleared before each submission.
    pub visits: u32,
    pub finished: u32,
    pub cut_short: u32,
    pub cramped: u32,
    pub zero: u32,
}

/// The entries, rows, examples and marks.
pub(super) struct DataBuffers([wgpu::Buffer; 4]);

impl DataBuffers {
    pub fn upload(gpu: &Gpu, sections: [&[u8]; 4]) -> Result<Self> {
        let [entries, rows, examples, marks] = sections.map(|section| gpu.upload(section));
        Ok(Self([entries?, rows?, examples?, marks?]))
    }
}

/// The buffers that hold the state of a set of streams.
pub(super) struct Buffers {
    pub streams: wgpu::Buffer,
    pub functions: wgpu::Buffer,
    /// Tallies of linear learners, or records of a dictionary's members. Separate, so that they can be read alone.
    pub tallies: wgpu::Buffer,
}

/// The buffers through which the host and the dispatches of a batch talk.
pub(super) struct Channel {
    pub requests: wgpu::Buffer,
    pub progress: wgpu::Buffer,
}

impl Channel {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let bytes = u64::from(MOST_REQUESTS) * REQUEST_STRIDE as u64;
        let requests = gpu.create_buffer(bytes, wgpu::BufferUsages::UNIFORM)?;
        Ok(Self { requests, progress: gpu.zeros(size_of::<Progress>())? })
    }

    pub fn bind(&self, gpu: &Gpu, own: &Buffers, data: &DataBuffers) -> wgpu::BindGroup {
        let written = [&own.streams, &own.functions, &self.progress, &own.tallies];
        let buffers = [&self.requests].into_iter().chain(&data.0).chain(written);
        let entry = |(buffer, binding)| {
            let size = NonZeroU64::new(size_of::<Request>() as u64).filter(|_| binding == 0);
            let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size });
            wgpu::BindGroupEntry { binding, resource }
        };
        let entries: Vec<_> = buffers.zip(0..).map(entry).collect();
        let layout = &gpu.pipelines.layout;
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}
