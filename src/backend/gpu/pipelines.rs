//! Compiles each shader once.

use std::collections::HashMap;
use std::sync::Mutex;

use super::shader::{Dialect, Shader};

pub(super) struct Pipelines {
    pub layout: wgpu::BindGroupLayout,
    dialect: Dialect,
    checks_all: bool,
    pub compiled: Mutex<HashMap<Shader, wgpu::ComputePipeline>>,
}

/// The one that every shader uses. It stays within the default limits of any device.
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
    pub fn new(device: &wgpu::Device, dialect: Dialect, checks_all: bool) -> Self {
        Self { layout: binding_layout(device), dialect, checks_all, compiled: Mutex::default() }
    }

    #[allow(unsafe_code)]
    pub fn compile(&self, device: &wgpu::Device, shader: &Shader) -> wgpu::ComputePipeline {
        let source = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(shader.source(self.dialect).into()),
        };
        let is_checked = self.checks_all || !matches!(shader, Shader::Linear(_));
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            ..wgpu::ShaderRuntimeChecks::all(is_checked)
        };
        // SAFETY: each loop runs to a fixed count, spends fuel, or follows a cycle of a finite permutation. A linear
        // learner's indices and divisors all come from `linear::Packed` and `linear::Part`, which size its buffers.
        let module = unsafe { device.create_shader_module_trusted(source, checks) };
        let layouts = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&self.layout)],
            ..Default::default()
        };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: is_checked,
                ..Default::default()
            },
            cache: None,
        })
    }
}
