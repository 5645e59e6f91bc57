//! Opens a device, and checks its arithmetic.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use rayon::ThreadPool;
use wgpu::Features;

use super::bindings::{Buffers, DataBuffers, Request};
use super::constants::WORKGROUP;
use super::device::{failure, loss};
use super::flight::{Flight, Submission};
use super::pipeline_cache::PipelineCache;
use super::pipelines::Pipelines;
use super::primitives::{CASES, case, disagreement};
use super::shader::{Dialect, Shader};
use super::staging::{SENTINEL_BYTES, Transfers};
use super::{Adapter, Gpu};
use crate::error::Result;
use crate::experiment::{Fault, Tuning};

/// Keeps indices well within 32 bits.
const MOST_BINDING_BYTES: u64 = 1 << 30;
/// Lavapipe 22 silently ends loops after 65,535 iterations, shared by up to 16 lanes that may diverge.
const SOFTWARE_FUEL: u32 = 3500;
const HARDWARE_FUEL: u32 = 1 << 22;

impl Gpu {
    pub fn open(
        adapter: &Adapter,
        tuning: Tuning,
        pool: Arc<ThreadPool>,
        is_stopping: Arc<AtomicBool>,
    ) -> Result<Self> {
        let description = adapter.describe();
        let limits =
            if tuning.default_limits == Some(true) { wgpu::Limits::default() } else { adapter.limits() };
        let mut wanted = Features::empty();
        // Metal and DX12 keep a workgroup's writes coherent anyway, so there `@coherent` would only bypass a cache.
        wanted.set(Features::MEMORY_DECORATION_COHERENT, adapter.info.backend == wgpu::Backend::Vulkan);
        wanted.set(Features::TIMESTAMP_QUERY, tuning.timestamps);
        wanted.set(Features::PIPELINE_CACHE, tuning.pipeline_cache != Some(false));
        let required_features = adapter.handle.features() & wanted;
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: limits.clone(),
            required_features,
            // Allocate in small blocks, so that a halved wave fits in what little memory is left.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.handle.request_device(&descriptor))
            .map_err(|cause| failure(&description, cause))?;
        let fault = Arc::new(OnceLock::new());
        let (lost, uncaptured) = (fault.clone(), fault.clone());
        device.set_device_lost_callback(move |_, cause| drop(lost.set(loss(&cause))));
        device
            .on_uncaptured_error(Arc::new(move |cause: wgpu::Error| drop(uncaptured.set(cause.to_string()))));
        let keeps_zero_signs = matches!(tuning.fault, Some((Fault::SignedZeros, _)));
        let dialect = Dialect {
            has_coherent: required_features.contains(Features::MEMORY_DECORATION_COHERENT),
            negative_zeros: keeps_zero_signs || tuning.negative_zeros == Some(true),
            keeps_zero_signs,
            thread_order: tuning.thread_order.unwrap_or_default(),
            dropped_barrier: tuning.dropped_barrier,
        };
        let on_disk = PipelineCache::new(&adapter.info)
            .filter(|_| required_features.contains(Features::PIPELINE_CACHE));
        let mut gpu = Self {
            description,
            is_software: adapter.is_software(),
            is_discrete: adapter.info.device_type == wgpu::DeviceType::DiscreteGpu,
            memory: adapter.memory(),
            binding_bytes: limits
                .max_storage_buffer_binding_size
                .min(limits.max_buffer_size - SENTINEL_BYTES)
                .min(MOST_BINDING_BYTES),
            most_fuel: if adapter.is_software() { SOFTWARE_FUEL } else { HARDWARE_FUEL },
            tuning: Tuning { allocation_bytes: None, ..tuning },
            pipelines: Pipelines::new(&device, dialect, tuning.checked == Some(true), on_disk),
            transfers: Transfers::new(&device),
            device,
            queue,
            pool,
            is_stopping,
            fault,
            seems_hung: AtomicBool::new(false),
        };
        gpu.guarded(|| check_primitives(&gpu))?;
        gpu.tuning = tuning;
        gpu.binding_bytes = gpu.binding_bytes.min(tuning.binding_bytes.unwrap_or(u64::MAX));
        gpu.most_fuel = tuning.fuel.unwrap_or(gpu.most_fuel).clamp(1, HARDWARE_FUEL);
        Ok(gpu)
    }
}

fn check_primitives(gpu: &Gpu) -> Result<()> {
    let cases: Vec<_> = (0..CASES as u32).map(case).collect();
    let buffers = Buffers { streams: gpu.zeros(0)?, functions: gpu.upload(&cases)?, tallies: gpu.zeros(0)? };
    let (mut flight, requests) = (Flight::new(gpu)?, vec![Request::default()]);
    let group = &flight.bind(&buffers, &DataBuffers::upload(gpu, [&[]; 4])?);
    let stages = &[(gpu.pipeline(&Shader::Primitives)?, [(CASES / WORKGROUP) as u32, 1, 1])];
    flight.launch(Submission { group, requests, stages, part: 0, work: 0 })?;
    // A wrong result is the most informative failure, so it is reported before any error from the submission.
    let landed = flight.land();
    match gpu.download(&buffers.functions, CASES)?.iter().find_map(disagreement) {
        Some(cause) => Err(gpu.fail(cause)),
        None => landed.map(drop),
    }
}
