//! How many streams fit in a wave.

use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::{Engine, Mark, Pass};
use crate::backend::SMALLER_SUPPORT;
use crate::backend::gpu::Gpu;
use crate::error::{Result, refuse, run_error};
use crate::experiment::{Memory, Sweep};

/// For a device whose memory is not known. This fills a large card with streams, and fits a small one.
const GPU_MEMORY: u64 = 1 << 30;
/// So many linear streams fill the largest card. More waves let the host collect one while the next runs.
const GPU_STREAMS: u64 = 1 << 19;
/// Bookkeeping for each stream, beside its function.
const STREAM_BYTES: u64 = 384;
/// A CPU wave of this size for each thread stays in cache between stops.
const CACHE_BYTES: u64 = 1 << 20;
/// The widest tile, and the largest group of expansions.
const TILE_STREAMS: u64 = 128;
/// Projections for each thread: enough to even out their costs.
const PROJECTIONS: u64 = 8;
/// A wave holds whole dictionaries, with about this many streams for each thread.
const SHARING_STREAMS: u64 = 512;

/// A quarter of what the machine or its container has, which leaves room for the data and for a checkpoint's copy.
static MACHINE_SHARE: LazyLock<u64> = LazyLock::new(|| {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let total =
        system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory());
    (total / 4).max(1 << 27)
});

pub(super) struct WaveSize {
    pub streams: usize,
    /// Expected of each stream.
    pub bytes: u64,
    /// There is room to collect one wave while the next runs.
    pub overlaps: bool,
}

/// The memory that a wave's support sets take.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub all: u64,
    /// The largest dictionary with one of its streams, which no smaller wave would save.
    pub dictionary: u64,
}

impl Engine {
    /// The cap on learner state.
    pub(super) fn memory(&self, gpu: Option<&Gpu>) -> u64 {
        // The host holds a wave's state too, whenever it saves it.
        let on_card = gpu.map_or(u64::MAX, |gpu| gpu.memory.map_or(GPU_MEMORY, |memory| memory / 2));
        let default = || on_card.min(*MACHINE_SHARE);
        self.options.memory.map_or_else(default, |Memory(cap)| cap)
    }

    /// For a wave that starts with `setting`, in a pass of so many `streams`.
    pub(super) fn wave_size(
        &self,
        sweep: &Sweep,
        pass: &Pass,
        setting: usize,
        streams: usize,
        gpu: Option<&Gpu>,
    ) -> Result<WaveSize> {
        let (design, cap) = (&pass.grid.design, self.memory(gpu));
        let is_fixed = !design.layout().grows();
        // Held-out scoring holds a function twice, unless it can use it where it lies.
        let scores_in_place = gpu.is_some() && is_fixed && !design.averages;
        let copies = 1 + u64::from(pass.held_out.is_some() && !scores_in_place);
        let bytes = STREAM_BYTES + copies * sweep.estimate(pass.grid, setting).bytes;
        if cap < bytes && self.options.memory.is_some() && is_fixed {
            refuse!("--memory is {cap} bytes, but one stream needs {bytes}; raise it");
        }
        let most = (cap / (bytes + (pass.stops.len() * size_of::<Mark>()) as u64)).max(1);
        let threads = self.cpu.threads() as u64;
        let on_cpu = if design.representation.is_shared() {
            let group = pass.grid.settings_a_dictionary() as u64;
            group * (SHARING_STREAMS * threads / group).clamp(1, PROJECTIONS * threads)
        } else if design.representation.projects() {
            PROJECTIONS * threads
        } else {
            (CACHE_BYTES / bytes + 1).next_multiple_of(TILE_STREAMS) * threads
        };
        let streams = streams as u64;
        let overlaps = gpu.is_some() && is_fixed && most > 1 && streams > most.min(GPU_STREAMS);
        let size = match gpu {
            None => most.min(on_cpu),
            Some(_) if overlaps => streams.div_ceil(streams.div_ceil(GPU_STREAMS.min(most / 2))),
            Some(_) => most,
        };
        Ok(WaveSize { streams: size as usize, bytes, overlaps })
    }

    /// How many of a wave's kernel streams may go on, at their present size.
    pub(super) fn streams_that_fit(
        &self,
        streams: usize,
        now: Footprint,
        gpu: Option<&Gpu>,
    ) -> Result<usize> {
        let Footprint { all: bytes, dictionary } = now;
        match (streams, self.options.memory) {
            _ if bytes <= self.memory(gpu) => Ok(streams),
            (_, Some(Memory(cap))) if dictionary > cap => Err(run_error!(
                "a dictionary has grown to {dictionary} bytes, but --memory is {cap}; raise it to go on from here, \
                 or {SMALLER_SUPPORT}"
            )),
            // Fewer streams would only make the dictionary again.
            (_, None) if dictionary > self.memory(gpu) && bytes <= 2 * dictionary => Ok(streams),
            (1, Some(Memory(cap))) => Err(run_error!(
                "one stream has grown to {bytes} bytes, but --memory is {cap}; raise it, or {SMALLER_SUPPORT}"
            )),
            _ => Ok(streams.div_ceil(2)),
        }
    }
}
