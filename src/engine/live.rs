//! The device of a live sweep: the GPU that `--backend gpu` or `both` names, or else the CPU.

use super::resources::Card;
use super::{Engine, Pass, Usage};
use crate::backend::gpu::Program;
use crate::data::Examples;
use crate::error::Result;
use crate::experiment::{Backend, Grid};

#[derive(Clone, Copy)]
pub(crate) struct LiveGpu<'a>(&'a Engine, &'a Card);

impl Engine {
    pub(crate) fn live_gpu(&self) -> Result<Option<LiveGpu<'_>>> {
        let is_wanted = matches!(self.options.backend, Backend::Gpu | Backend::Both);
        Ok(if is_wanted { self.cards()?.first().map(|card| LiveGpu(self, card)) } else { None })
    }

    pub(crate) fn usage_of_live(&self, stream_rounds: u64) -> Result<Usage> {
        let (backend, device) = self.describe(self.live_gpu()?.map(|LiveGpu(_, card)| card));
        Ok(Usage { backend, device, stream_rounds, ..Usage::default() })
    }
}

impl<'a> LiveGpu<'a> {
    /// Tested pipelines for some `streams` of a grid on a window's data.
    pub fn program(self, grid: &'a Grid, data: &'a Examples, streams: usize) -> Result<Program<'a>> {
        self.0.program(self.1, &Pass::new(grid, data), streams)
    }
}
