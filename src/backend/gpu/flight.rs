//! Keeps several submissions on the device, so that it never waits for the host, and checks that each ran in full.

use std::collections::VecDeque;
use std::mem::offset_of;
use std::time::{Duration, Instant};

use bytemuck::{bytes_of, pod_read_unaligned};
use wgpu::BufferUsages;

use super::Gpu;
use super::bindings::{Buffers, Channel, DataBuffers, MOST_REQUESTS, Progress, REQUEST_STRIDE, Request};
use super::pace::Pace;
use super::pipelines::Pipeline;
use super::staging::Readback;
use crate::error::Result;
use crate::experiment::Fault;

const IN_FLIGHT: usize = 3;
const PROGRESS_BYTES: u64 = size_of::<Progress>() as u64;
/// A start and an end timestamp for each dispatch of a submission. A request has up to five dispatches.
const MOST_STAMPS: u32 = 2 * 5 * MOST_REQUESTS;

/// The work of one submission.
pub(super) struct Submission<'s> {
    pub group: &'s wgpu::BindGroup,
    /// Each request gets all the stages in turn.
    pub requests: Vec<Request>,
    /// Pipelines, and their numbers of workgroups.
    pub stages: &'s [(Pipeline, [u32; 3])],
    /// `part` and `work` are returned unchanged in [`Landed`].
    pub part: usize,
    pub work: u64,
}

pub(super) struct Landed {
    pub part: usize,
    pub work: u64,
    pub took: Duration,
    pub progress: Progress,
}

struct Flying {
    readback: Readback,
    workgroups: u32,
    /// The stages of each request.
    stages: Vec<&'static str>,
    part: usize,
    work: u64,
    submitted: Instant,
}

pub(super) struct Flight<'a> {
    gpu: &'a Gpu,
    channel: Channel,
    flying: VecDeque<Flying>,
    /// The device's timestamps, and where they are resolved.
    clock: Option<(wgpu::QuerySet, wgpu::Buffer)>,
}

impl<'a> Flight<'a> {
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        let mut clock = None;
        if gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            let queries =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: MOST_STAMPS };
            let stamps = gpu.create_buffer(
                (MOST_STAMPS * wgpu::QUERY_SIZE).into(),
                BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
            )?;
            clock = Some((gpu.device.create_query_set(&queries), stamps));
        }
        Ok(Self { gpu, channel: Channel::new(gpu)?, flying: VecDeque::new(), clock })
    }

    pub fn bind(&self, buffers: &Buffers, data: &DataBuffers) -> wgpu::BindGroup {
        self.channel.bind(self.gpu, buffers, data)
    }

    pub fn is_full(&self) -> bool {
        self.flying.len() >= self.gpu.tuning.in_flight.map_or(IN_FLIGHT, usize::from)
    }

    pub fn launch(&mut self, Submission { group, requests, stages, part, work }: Submission) -> Result<()> {
        let gpu = self.gpu;
        let fault = requests.last().and_then(|last| gpu.inject_fault(last.until));
        let mut bytes = vec![0; requests.len() * REQUEST_STRIDE];
        for (place, request) in bytes.chunks_mut(REQUEST_STRIDE).zip(&requests) {
            place[..size_of::<Request>()].copy_from_slice(bytes_of(request));
        }
        if fault == Some(Fault::WrongArithmetic) {
            // Shaders pin each float result with this zero, so a 1 here corrupts the last bit of every result.
            gpu.write(&self.channel.progress, offset_of!(Progress, zero), &[1_u32])?;
        }
        gpu.write(&self.channel.requests, 0, &bytes)?;

        let (mut encoder, mut workgroups) = (gpu.encoder(), 0_u32);
        encoder.clear_buffer(&self.channel.progress, 0, Some(size_of::<u32>() as u64));
        let offsets = (0..bytes.len() as u32).step_by(REQUEST_STRIDE);
        let dispatches =
            Vec::from_iter(offsets.flat_map(|offset| stages.iter().map(move |stage| (offset, stage))));
        // Every device can take timestamps between passes, so a dispatch that is timed has a pass of its own.
        let in_a_pass = if self.clock.is_some() { 1 } else { usize::MAX };
        for (number, dispatches) in (0..).zip(dispatches.chunks(in_a_pass)) {
            let timestamp_writes =
                self.clock.as_ref().map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(2 * number),
                    end_of_pass_write_index: Some(2 * number + 1),
                });
            let mut pass =
                encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            for &(offset, &(ref pipeline, [x, y, z])) in dispatches {
                pass.set_bind_group(0, group, &[offset]);
                pass.set_pipeline(&pipeline.handle);
                if fault != Some(Fault::DroppedDispatch) {
                    pass.dispatch_workgroups(x, y, z);
                }
                workgroups = workgroups.wrapping_add(x.wrapping_mul(y).wrapping_mul(z));
            }
        }
        gpu.traffic().dispatches += dispatches.len() as u64;

        let mut sources = vec![(&self.channel.progress, 0..PROGRESS_BYTES)];
        if let Some((queries, stamps)) = &self.clock {
            let count = 2 * dispatches.len() as u32;
            encoder.resolve_query_set(queries, 0..count, stamps, 0);
            sources.push((stamps, 0..(count * wgpu::QUERY_SIZE).into()));
        }
        let stages = stages.iter().map(|(pipeline, _)| pipeline.stage).collect();
        let (submitted, readback) = (Instant::now(), gpu.submit(encoder, &sources)?);
        self.flying.push_back(Flying { readback, workgroups, stages, part, work, submitted });
        Ok(())
    }

    /// Waits for the oldest submission, if there is one.
    pub fn land(&mut self) -> Result<Option<Landed>> {
        let Some(Flying { readback, workgroups, stages, part, work, submitted }) = self.flying.pop_front()
        else {
            return Ok(None);
        };
        let gpu = self.gpu;
        let (progress, ticks) = gpu.receive(readback, |bytes| {
            let (progress, stamps) = bytes.split_at(PROGRESS_BYTES as usize);
            let pairs = stamps.chunks(size_of::<[u64; 2]>()).map(pod_read_unaligned::<[u64; 2]>);
            let ticks = Vec::from_iter(pairs.map(|[start, end]| end.saturating_sub(start)));
            (pod_read_unaligned::<Progress>(progress), ticks)
        })?;
        if progress.cut_short != 0 {
            return Err(gpu.fail("its driver ended a loop early"));
        }
        if progress.visits != workgroups {
            return Err(gpu.fail("a dispatch did not run to its end"));
        }
        let (mut traffic, now) = (gpu.traffic(), Instant::now());
        let took = now - submitted.max(traffic.busy_until.replace(now).unwrap_or(submitted));
        traffic.busy += took;
        for (ticks, &stage) in ticks.into_iter().zip(stages.iter().cycle()) {
            *traffic.stamped.entry(stage).or_default() +=
                ticks as f64 * f64::from(gpu.queue.get_timestamp_period()) / 1e9;
        }
        Ok(Some(Landed { part, work, took, progress }))
    }

    /// For shaders that pause by themselves: submits until all `streams` finish (true) or one needs more memory (false).
    pub fn run_to_end<'s>(
        &mut self,
        streams: u32,
        pace: &mut Pace,
        submission: impl Fn(u64) -> Submission<'s>,
    ) -> Result<bool> {
        self.gpu.write(&self.channel.progress, 0, &[Progress::default()])?;
        // One submission is often enough, so the host queues several only after the first has finished.
        self.launch(submission(pace.work()))?;
        let mut is_finished = false;
        while let Some(Landed { work, took, progress, .. }) = self.land()? {
            is_finished = progress.finished == streams;
            let is_over = is_finished || progress.cramped != 0;
            pace.observe(work, took, is_over);
            while !is_over && !self.is_full() {
                self.launch(submission(pace.work()))?;
            }
        }
        Ok(is_finished)
    }
}
