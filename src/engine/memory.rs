//! How many streams fit in a wave.

use std::sync::LazyLock;

use super::{Engine, Mark, Pass};
use crate::backend::SMALLER_SUPPORT;
use crate::backend::gpu::Gpu;
use crate::error::{Result, refuse, run_error};
use crate::experiment::{Grid, Memory, Sweep};
use crate::learner::Storage;
use crate::machine::MEMORY;

/// Bytes to use on a GPU whose memory size is unknown. They hold enough streams for a large card, and fit on a small one.
const GPU_MEMORY: u64 = 1 << 30;
/// This many linear streams saturate the largest card. Splitting there lets the host collect one wave while the next runs.
const GPU_STREAMS: u64 = 1 << 19;
/// Bytes of bookkeeping for each stream, on top of its function.
const STREAM_BYTES: u64 = 384;
/// A CPU wave with this many bytes per thread stays in cache between stops.
const CACHE_BYTES: u64 = 1 << 21;
/// Streams in the widest tile, and in the largest group of expansions.
pub(super) const TILE_STREAMS: u64 = 128;
/// Projections per thread in a wave: enough to balance their uneven costs.
const PROJECTIONS: u64 = 8;
/// A wave holds whole dictionaries, with about this many streams for each thread.
const SHARING_STREAMS: u64 = 512;
/// Linear streams that keep a vector unit or a workgroup busy.
const LINEAR_GRAIN: usize = 64;
/// Grains in a software adapter's first wave, which is small because such an adapter is likely to be slow.
const TRIAL_GRAINS: usize = 4;

/// The default cap is half of the machine's memory, which leaves room for the data and the results.
static MACHINE_SHARE: LazyLock<u64> = LazyLock::new(|| (MEMORY.unwrap_or(0) / 2).max(1 << 28));

pub(super) struct WaveSize {
    pub streams: usize,
    /// Estimated bytes per stream.
    pub bytes: u64,
    /// Whether there is room to collect one wave while the next runs.
    pub overlaps: bool,
    grows: bool,
}

impl WaveSize {
    /// The most bytes that a wave of `streams` streams may need, including its copies.
    pub fn reserved(&self, streams: usize) -> u64 {
        if self.grows || self.overlaps { u64::MAX } else { 3 * self.bytes * streams as u64 }
    }
}

/// A GPU, or `None` for the CPU, and its share of the memory cap in bytes.
pub(super) type Holder<'a> = (Option<&'a Gpu>, u64);

/// The memory that a wave's support sets take.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub all: u64,
    /// Bytes of the largest dictionary plus one of its streams. Shrinking the wave cannot go below this.
    pub dictionary: u64,
}

impl Engine {
    /// The cap on learner state and its copies, for all devices together.
    pub(crate) fn memory(&self) -> u64 {
        self.options.memory.map_or_else(|| *MACHINE_SHARE, |Memory(cap)| cap)
    }

    /// Bytes for the wave itself. The rest is for the host's copy from the last checkpoint, or at times two for a GPU's wave.
    pub(super) fn room(&self, (gpu, cap): Holder) -> u64 {
        let Some(gpu) = gpu else { return cap / 2 };
        let on_card = gpu.memory.map_or(GPU_MEMORY, |memory| memory / 2);
        (cap / if gpu.is_discrete { 2 } else { 3 }).min(self.options.memory.map_or(on_card, |_| u64::MAX))
    }

    /// The fewest streams of a grid that keep a device busy.
    pub(super) fn grain(&self, grid: &Grid, is_gpu: bool) -> usize {
        match grid.design.storage() {
            Storage::Dictionary => grid.settings_per_dictionary(),
            Storage::Support(_) if is_gpu => 1,
            Storage::Support(_) => self.cpu.threads(),
            Storage::Weights => LINEAR_GRAIN * if is_gpu { 1 } else { self.cpu.threads() },
        }
    }

    pub(super) fn trial_piece(&self, grid: &Grid) -> usize {
        TRIAL_GRAINS * self.grain(grid, true).min(LINEAR_GRAIN)
    }

    /// The size of a wave that starts with `setting`. `streams` is the number in the whole pass.
    pub(super) fn wave_size(
        &self,
        sweep: &Sweep,
        pass: &Pass,
        setting: usize,
        streams: usize,
        holder @ (gpu, _): Holder,
    ) -> Result<WaveSize> {
        let (design, cap) = (&pass.grid.design, self.memory());
        let is_fixed = !design.layout().grows();
        // Held-out scoring needs a second copy of each function, unless the backend can score in place.
        let scores_in_place = gpu.is_some()
            && is_fixed
            && design.layout().words_per_weight() == 1
            && !sweep.experiment.sorts_scores();
        let copies = 1 + u64::from(pass.held_out.is_some() && !scores_in_place);
        let bytes = STREAM_BYTES + copies * sweep.estimate(pass.grid, setting).bytes;
        if cap < bytes && self.options.memory.is_some() && is_fixed {
            refuse!("--memory is {cap} bytes, but one stream needs {bytes}; raise it");
        }
        // The allocator keeps one checkpoint's copy for a while after the next is made, so allow for three copies.
        let room = if gpu.is_none() && is_fixed { holder.1 / 3 } else { self.room(holder) };
        let most = (room / (bytes + (pass.stops.len() * size_of::<Mark>()) as u64)).max(1);
        let threads = self.cpu.threads() as u64;
        let on_cpu = if design.representation.is_shared() {
            let group = pass.grid.settings_per_dictionary() as u64;
            group * (SHARING_STREAMS * threads / group).clamp(1, PROJECTIONS * threads)
        } else if design.representation.projects() {
            PROJECTIONS * threads
        } else {
            (CACHE_BYTES / bytes / TILE_STREAMS).max(1) * TILE_STREAMS * threads
        };
        let streams = streams as u64;
        let overlaps = gpu.is_some() && is_fixed && most > 1 && streams > most.min(GPU_STREAMS);
        let size = match gpu {
            None => most.min(on_cpu),
            Some(_) if overlaps => streams.div_ceil(streams.div_ceil(GPU_STREAMS.min(most / 2))),
            Some(_) => most,
        };
        Ok(WaveSize { streams: size as usize, bytes, overlaps, grows: !is_fixed })
    }

    /// How many of a wave's kernel streams still fit in memory, at their present size.
    pub(super) fn streams_that_fit(&self, streams: usize, now: Footprint, holder: Holder) -> Result<usize> {
        // Support sets grow by up to a half between two checks, and leave their outgrown buffers behind.
        let (Footprint { all: bytes, dictionary }, room) = (now, self.room(holder) / 2);
        let cap = self.options.memory.map_or(u64::MAX, |Memory(cap)| cap);
        match streams {
            _ if bytes <= room => Ok(streams),
            _ if dictionary > cap => Err(run_error!(
                "a dictionary has grown to {dictionary} bytes, but --memory is {cap}; raise it to go on from here, \
                 or {SMALLER_SUPPORT}"
            )),
            1 if bytes > cap => Err(run_error!(
                "one stream has grown to {bytes} bytes, but --memory is {cap}; raise it, or {SMALLER_SUPPORT}"
            )),
            // The dictionary dominates, so dropping streams would save little, and they would have to rebuild it later.
            _ if bytes <= cap.min(dictionary + room.min(dictionary)) => Ok(streams),
            _ => Ok(streams.div_ceil(2)),
        }
    }
}
