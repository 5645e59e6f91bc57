//! Compiles each shader once.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::pipeline_cache::PipelineCache;
use super::shader::{Dialect, Shader};

#[derive(Clone)]
pub(super) struct Pipeline {
    /// The name of the pipeline's shader.
    pub stage: &'static str,
    pub handle: wgpu::ComputePipeline,
}

pub(super) struct Pipelines {
    pub layout: wgpu::BindGroupLayout,
    dialect: Dialect,
    checks_all: bool,
    on_disk: Option<PipelineCache>,
    pub compiled: Mutex<HashMap<Shader, Pipeline>>,
}

/// The bind group layout that every shader uses. It stays within the default limits of any device.
fn binding_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let entries = [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|binding| {
        let ty = match binding {
            0 => wgpu::BufferBindingType::Uniform,
            _ => wgpu::BufferBindingType::Storage { read_only: binding <= 4 },
        };
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: binding == 0, min_binding_size: None };
        wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

impl Pipelines {
    pub fn new(
        device: &wgpu::Device,
        dialect: Dialect,
        checks_all: bool,
        on_disk: Option<PipelineCache>,
    ) -> Self {
        Self { layout: binding_layout(device), dialect, checks_all, on_disk, compiled: Mutex::default() }
    }

    #[allow(unsafe_code)]
    pub fn compile(&self, device: &wgpu::Device, shader: &Shader) -> Pipeline {
        let text = shader.source(self.dialect);
        let source =
            wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl((&text).into()) };
        let is_checked = self.checks_all || !matches!(shader, Shader::Linear(_) | Shader::Member(..));
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            ..wgpu::ShaderRuntimeChecks::all(is_checked)
        };
        // SAFETY: each loop runs to a fixed count, spends fuel, or follows a cycle of a finite permutation. A linear
        // learner's indices and divisors all come from `linear::Packed` and `linear::Part`, which size its buffers.
        // For a dictionary's streams they come from `kernel::Room`, and from the rows that the admit stage found room for.
        let module = unsafe { device.create_shader_module_trusted(source, checks) };
        let layouts = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&self.layout)],
            ..Default::default()
        };
        let path = self.on_disk.as_ref().map(|on_disk| on_disk.path(&text, is_checked));
        let stored = path.as_deref().and_then(PipelineCache::read);
        let descriptor =
            wgpu::PipelineCacheDescriptor { label: None, data: stored.as_deref(), fallback: true };
        // SAFETY: the bytes are those that `get_data` gave below, for this card and driver, as their hash has shown.
        let cache = path.is_some().then(|| unsafe { device.create_pipeline_cache(&descriptor) });
        let handle = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: is_checked,
                ..Default::default()
            },
            cache: cache.as_ref(),
        });
        if let (Some(on_disk), Some(path), Some(data)) =
            (&self.on_disk, path, cache.and_then(|cache| cache.get_data()))
            && stored.as_ref() != Some(&data)
        {
            let _ = on_disk.write(&path, &data);
        }
        Pipeline { stage: shader.name(), handle }
    }
}
