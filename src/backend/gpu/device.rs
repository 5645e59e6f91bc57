//! An open GPU: its limits, its pipelines, its buffers, and the ways in which it can fail.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::shader::{Dialect, Shader};
use super::{Adapter, bindings, primitives};
use crate::error::{Error, Result, run_error};
use crate::experiment::{Fault, Tuning};

/// Keeps indices well within 32 bits, and one copy to the host short.
const MOST_BINDING_BYTES: u64 = 1 << 30;
/// Lavapipe 22 silently ends loops after 65,535 iterations, shared by up to 16 lanes that may diverge.
const SOFTWARE_FUEL: u32 = 3500;
const HARDWARE_FUEL: u32 = 1 << 22;
/// A binding must hold at least one element, even when there is nothing to bind.
const LEAST_BUFFER_BYTES: u64 = 512;

const OUT_OF_MEMORY: &str = "it ran out of memory, which --memory can cap";

/// What has passed between the host and the device.
#[derive(Default)]
pub(crate) struct Traffic {
    pub submissions: u64,
    pub dispatches: u64,
    pub readbacks: u64,
    pub bytes_uploaded: u64,
    pub bytes_downloaded: u64,
}

pub(crate) struct Gpu {
    pub description: String,
    pub is_software: bool,
    pub(super) device: wgpu::Device,
    queue: wgpu::Queue,
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) binding_bytes: u64,
    /// The most loop iterations of one thread in a dispatch.
    pub(super) most_fuel: u32,
    /// The most rounds in a kernel learner's block.
    pub(super) block: usize,
    dialect: Dialect,
    pipelines: Mutex<HashMap<Shader, wgpu::ComputePipeline>>,
    fault: Arc<OnceLock<String>>,
    planned_fault: Option<(Fault, u32)>,
    traffic: Mutex<Traffic>,
}

impl Gpu {
    /// Opens the adapter, and checks its arithmetic against the CPU's.
    pub fn open(adapter: &Adapter, tuning: Tuning) -> Result<Self> {
        let (description, limits) = (adapter.describe(), adapter.limits());
        let required_features = adapter.handle.features() & wgpu::Features::MEMORY_DECORATION_COHERENT;
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: limits.clone(),
            required_features,
            ..Default::default()
        };
        let keeps_zero_signs = matches!(tuning.fault, Some((Fault::SignedZeros, _)));
        let (device, queue) = pollster::block_on(adapter.handle.request_device(&descriptor))
            .map_err(|cause| failure(&description, cause))?;
        let fault = Arc::new(OnceLock::new());
        let (lost, uncaptured) = (fault.clone(), fault.clone());
        device.set_device_lost_callback(move |_, cause| {
            drop(lost.set(format!("the device was lost: {cause}")))
        });
        device
            .on_uncaptured_error(Arc::new(move |cause: wgpu::Error| drop(uncaptured.set(cause.to_string()))));
        let mut gpu = Self {
            description,
            is_software: adapter.is_software(),
            layout: bindings::layout(&device),
            device,
            queue,
            binding_bytes: limits
                .max_storage_buffer_binding_size
                .min(limits.max_buffer_size)
                .min(MOST_BINDING_BYTES),
            most_fuel: if adapter.is_software() { SOFTWARE_FUEL } else { HARDWARE_FUEL },
            block: tuning.block.unwrap_or(usize::MAX).max(1),
            dialect: Dialect {
                has_coherent: !required_features.is_empty(),
                negative_zeros: keeps_zero_signs || tuning.negative_zeros == Some(true),
                keeps_zero_signs,
            },
            planned_fault: tuning.fault,
            pipelines: Mutex::default(),
            fault,
            traffic: Mutex::default(),
        };
        gpu.guarded(|| primitives::check(&gpu))?;
        gpu.binding_bytes = tuning.binding_bytes.unwrap_or(gpu.binding_bytes);
        gpu.most_fuel = tuning.fuel.unwrap_or(gpu.most_fuel).max(1);
        Ok(gpu)
    }

    /// Makes the device really fail, if a test asked for that by this round.
    pub(super) fn inject_fault(&self, until: u32) -> Option<Fault> {
        let (fault, _) = self.planned_fault.filter(|&(_, round)| until >= round)?;
        match fault {
            Fault::LostDevice => self.device.destroy(),
            // No portable call exhausts a device, so this takes the path of a caught error from there on.
            Fault::OutOfMemory => drop(self.fault.set(OUT_OF_MEMORY.into())),
            _ => {}
        }
        Some(fault)
    }

    pub(super) fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The traffic since this was last called.
    pub fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.traffic())
    }

    pub(super) fn submit(&self, encoder: wgpu::CommandEncoder) {
        self.traffic().submissions += 1;
        self.queue.submit([encoder.finish()]);
    }

    pub fn fail(&self, cause: impl std::fmt::Display) -> Error {
        failure(&self.description, cause)
    }

    /// Runs GPU work, and turns each way in which wgpu reports a failure into an error: scopes, callbacks and panics.
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let caught: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match (self.fault.get(), caught.first()) {
            (Some(cause), _) => Err(self.fail(cause)),
            (_, Some(wgpu::Error::OutOfMemory { .. })) => Err(self.fail(OUT_OF_MEMORY)),
            (_, Some(cause)) => Err(self.fail(cause)),
            (None, None) => outcome.unwrap_or_else(|_| Err(self.fail("the device stopped responding"))),
        }
    }

    pub(super) fn pipeline(&self, shader: &Shader) -> wgpu::ComputePipeline {
        let mut pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        pipelines.entry(shader.clone()).or_insert_with(|| self.compile(shader)).clone()
    }

    #[allow(unsafe_code)]
    fn compile(&self, shader: &Shader) -> wgpu::ComputePipeline {
        let source = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(shader.source(self.dialect).into()),
        };
        let checks =
            wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
        // SAFETY: without loop bounding, which slows every loop, each loop must end by itself. Ours run to a fixed
        // count, spend fuel, or follow a cycle of a finite permutation. Bounds checks stay on.
        let module = unsafe { self.device.create_shader_module_trusted(source, checks) };
        let layouts = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&self.layout)],
            ..Default::default()
        };
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.device.create_pipeline_layout(&layouts)),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions::default(),
            cache: None,
        })
    }

    pub(super) fn create_buffer(&self, bytes: u64, usage: BufferUsages) -> wgpu::Buffer {
        let (size, usage) = (bytes.max(LEAST_BUFFER_BYTES), usage | BufferUsages::COPY_DST);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A storage buffer of zeros.
    pub(super) fn zeros(&self, bytes: u64) -> wgpu::Buffer {
        self.create_buffer(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    pub(super) fn upload<T: Pod>(&self, values: &[T]) -> wgpu::Buffer {
        let buffer = self.zeros(size_of_val(values) as u64);
        self.write(&buffer, values);
        buffer
    }

    pub(super) fn write<T: Pod>(&self, buffer: &wgpu::Buffer, values: &[T]) {
        self.traffic().bytes_uploaded += size_of_val(values) as u64;
        self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(values));
    }

    /// The first `count` values of a buffer, once all submitted work is done.
    pub(super) fn download<T: Pod>(&self, buffer: &wgpu::Buffer, count: usize) -> Result<Vec<T>> {
        let bytes = count * size_of::<T>();
        let staging = self.create_buffer(bytes as u64, BufferUsages::MAP_READ);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, bytes as u64);
        self.submit(encoder);
        self.traffic().readbacks += 1;
        self.traffic().bytes_downloaded += bytes as u64;
        let (sender, receiver) = mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |mapped| drop(sender.send(mapped)));
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|cause| self.fail(cause))?;
        receiver.recv().map_err(|cause| self.fail(cause))?.map_err(|cause| self.fail(cause))?;
        let mapped = staging.get_mapped_range(..).map_err(|cause| self.fail(cause))?;
        let mut values = crate::error::filled(T::zeroed(), count, "the state of the GPU")?;
        bytemuck::cast_slice_mut(&mut values).copy_from_slice(&mapped[..bytes]);
        Ok(values)
    }
}

fn failure(description: &str, cause: impl std::fmt::Display) -> Error {
    run_error!("GPU {description}: {cause}; --backend cpu gives the same results")
}
