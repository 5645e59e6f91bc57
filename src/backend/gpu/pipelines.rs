//! Compiles each shader once.

use std::collections::HashMap;
use std::sync::Mutex;

use super::device::locked;
use super::shader::{Dialect, Shader};
use super::{Gpu, bindings};
use crate::error::Result;

pub(super) struct Pipelines {
    pub layout: wgpu::BindGroupLayout,
    dialect: Dialect,
    checks_all: bool,
    compiled: Mutex<HashMap<Shader, wgpu::ComputePipeline>>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, dialect: Dialect, checks_all: bool) -> Self {
        Self { layout: bindings::layout(device), dialect, checks_all, compiled: Mutex::default() }
    }

    #[allow(unsafe_code)]
    fn compile(&self, device: &wgpu::Device, shader: &Shader) -> wgpu::ComputePipeline {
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

impl Gpu {
    pub(super) fn pipeline(&self, shader: &Shader) -> Result<wgpu::ComputePipeline> {
        let mut compiled = locked(&self.pipelines.compiled);
        if !compiled.contains_key(shader) {
            compiled
                .insert(shader.clone(), self.guarded(|| Ok(self.pipelines.compile(&self.device, shader)))?);
        }
        Ok(compiled[shader].clone())
    }
}
