//! Linear streams that share their buffers, and the transfer of their state to and from the device.

use std::ops::Range;
use std::sync::atomic::Ordering;

use bytemuck::{Pod, Zeroable, cast_slice};
use rayon::prelude::*;

use super::plans::Plan;
use super::slots::Slots;
use crate::backend::gpu::Gpu;
use crate::backend::gpu::bindings::Buffers;
use crate::backend::gpu::layout::Layout;
use crate::backend::gpu::transfer::PIECE_BYTES;
use crate::backend::{Job, Receive, State, Stream};
use crate::data::Order;
use crate::error::{Result, filled};
use crate::learner::{Setting, Tally};

/// Streams whose weights are interleaved: a warp's worth.
pub(super) const WIDTH: usize = 32;
/// Number of words that `shaders/paused.wgsl` keeps after each record. All zeros means the start of a round.
pub(in crate::backend::gpu) const CURSOR_WORDS: usize = 24;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::backend::gpu) struct LinearStream {
    pub setting: Setting,
    pub order: Order,
    /// In record i: the first stream of workgroup i, and that workgroup's number of streams.
    pub members: [u32; 2],
}

/// The most bytes that a stream takes in any buffer other than the weights' buffer.
pub(super) const RECORD_BYTES: usize = size_of::<LinearStream>() + CURSOR_WORDS * size_of::<u32>();

/// The streams of each workgroup.
pub(super) fn workgroups<'s>(
    streams: &'s [Stream],
    layout: &'s Layout,
) -> impl Iterator<Item = &'s [Stream]> {
    let sharing = streams.chunk_by(|a, b| layout.stage.rounds == 0 || a.order == b.order);
    sharing.flat_map(|sharing| sharing.chunks(layout.cache.threads))
}

pub(super) struct Part<'a> {
    pub job: Job<'a>,
    pub buffers: Buffers,
    pub workgroups: u32,
    slots: &'a Slots,
    lanes: usize,
}

impl<'a> Part<'a> {
    /// The weights start as zeros, or use the `shared` buffer of a part with the same number of streams.
    pub fn new(
        gpu: &Gpu,
        job: Job<'a>,
        plan: &Plan,
        slots: &'a Slots,
        shared: Option<&wgpu::Buffer>,
    ) -> Result<Self> {
        let layout = &plan.layout;
        let record = |&Stream { setting, order, .. }: &Stream| {
            // A window has its examples in order already.
            let order = if plan.resident.is_some() { order } else { order.unshuffled() };
            LinearStream { setting, order, members: [0; 2] }
        };
        let mut records: Vec<_> = job.streams.iter().map(record).collect();
        let (mut first, mut count) = (0, 0);
        for (record, members) in records.iter_mut().zip(workgroups(job.streams, layout)) {
            record.members = [first, members.len() as u32];
            (first, count) = (first + members.len() as u32, count + 1);
        }
        let streams = if layout.rows.pauses {
            let padded =
                |record| [bytemuck::bytes_of(record), &[0; CURSOR_WORDS * size_of::<u32>()]].concat();
            gpu.upload(&records.iter().flat_map(padded).collect::<Vec<_>>())?
        } else {
            gpu.upload(&records)?
        };
        let (lanes, places) = (layout.lanes(), records.len().next_multiple_of(records.len().min(WIDTH)));
        let functions = shared
            .cloned()
            .map_or_else(|| gpu.zeros(places * slots.count() * lanes * size_of::<f32>()), Ok)?;
        let buffers = Buffers { streams, functions, tallies: gpu.zeros(records.len() * size_of::<Tally>())? };
        Ok(Self { job, buffers, workgroups: count, slots, lanes })
    }

    pub fn width(&self) -> usize {
        self.job.streams.len().min(WIDTH)
    }

    /// The words of [`Self::width`] streams.
    fn block_words(&self) -> usize {
        self.width() * self.slots.count() * self.lanes
    }

    fn blocks_in_piece(&self) -> usize {
        (PIECE_BYTES / (self.block_words() * size_of::<f32>())).max(1)
    }

    /// For each word of a [`State`] in turn, the range of a block that holds that word for all the block's streams.
    fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let line = |line: usize| line * self.width()..(line + 1) * self.width();
        let slots = self.slots.by_feature();
        let own = (0..self.lanes)
            .flat_map(move |lane| slots.iter().map(move |&slot| slot as usize * self.lanes + lane));
        own.chain((slots.len() + 1) * self.lanes..).take(self.job.weights()).map(line)
    }

    pub fn write(&self, gpu: &Gpu, states: &[State]) -> Result<()> {
        gpu.write(&self.buffers.tallies, 0, &states.iter().map(|state| state.tally).collect::<Vec<_>>())?;
        let interleave = |(block, states): (&mut [f32], &[State])| {
            let mut sources: Vec<_> =
                states.iter().map(|state| state.weights.iter().chain(&state.extra)).collect();
            for line in self.lines() {
                let next = sources.iter_mut().flat_map(Iterator::next);
                block[line].iter_mut().zip(next).for_each(|(place, &weight)| *place = weight);
            }
        };
        let mut offset = 0;
        for states in states.chunks(self.blocks_in_piece() * self.width()) {
            let mut piece =
                filled(0.0, states.len().div_ceil(self.width()) * self.block_words(), "the weights")?;
            let blocks = piece.par_chunks_mut(self.block_words()).zip(states.par_chunks(self.width()));
            gpu.pool.install(|| blocks.for_each(interleave));
            gpu.write(&self.buffers.functions, offset, &piece)?;
            offset += size_of_val(&piece[..]);
        }
        Ok(())
    }

    pub fn tallies(&self, gpu: &Gpu) -> Result<Vec<Tally>> {
        gpu.download(&self.buffers.tallies, self.job.streams.len())
    }

    pub fn read(&self, gpu: &Gpu, receive: &Receive) -> Result<()> {
        let (tallies, block_bytes) = (self.tallies(gpu)?, self.block_words() * size_of::<f32>());
        let separate = |first: usize, block: &[f32]| {
            let streams = first..tallies.len().min(first + self.width());
            let mut all: Vec<_> = streams.clone().map(|_| Vec::with_capacity(self.job.weights())).collect();
            for line in self.lines() {
                all.iter_mut().zip(&block[line]).for_each(|(weights, &weight)| weights.push(weight));
            }
            if gpu.transfers.flips_bits.load(Ordering::Relaxed) {
                all.iter_mut().for_each(|weights| weights[0] = f32::from_bits(weights[0].to_bits() ^ 1));
            }
            streams
                .zip(all)
                .for_each(|(at, weights)| receive(at, State::linear(self.job, tallies[at], weights)));
        };
        let (bytes, piece) =
            (tallies.len().div_ceil(self.width()) * block_bytes, self.blocks_in_piece() * block_bytes);
        gpu.read_pieces(&self.buffers.functions, bytes, piece, |offset, piece| {
            let blocks = cast_slice(piece).par_chunks(self.block_words()).enumerate();
            let first = |block: usize| (offset / block_bytes + block) * self.width();
            gpu.pool.install(|| blocks.for_each(|(block, words)| separate(first(block), words)));
        })
    }
}
