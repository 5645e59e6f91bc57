//! Linear learners on the GPU: pipelines fitted to one data set, and its rows on the device.

mod batch;
mod cost;
mod layout;
mod packed;
mod part;
mod slots;

pub(super) use self::batch::LinearBatch;
use self::cost::Costs;
pub(crate) use self::layout::Layout;
#[cfg(test)]
pub(super) use self::layout::{Cache, Rows, Stage};
use self::packed::Packed;
#[cfg(test)]
pub(super) use self::part::{CURSOR_WORDS, LinearStream};
use self::slots::Slots;
use super::bindings::DataBuffers;
use super::shader::Shader;
use super::{Gpu, Outlook};
use crate::data::Examples;
use crate::error::Result;
use crate::learner::Design;

/// The plans for learning and for held-out scoring, which agree on where each weight lies.
pub(super) struct Plans<'a> {
    learning: Plan<'a>,
    scoring: Option<Plan<'a>>,
    slots: Slots,
}

/// How streams run through one set of examples.
struct Plan<'a> {
    data: &'a Examples,
    layout: Layout,
    pipeline: wgpu::ComputePipeline,
    /// The most rounds in a dispatch.
    most_rounds: u32,
    /// `None` where the data goes in windows.
    resident: Option<Window>,
}

/// Examples on the device.
struct Window {
    buffers: DataBuffers,
    costs: Costs,
}

impl<'a> Plans<'a> {
    pub fn new(gpu: &Gpu, outlook: &Outlook<'a>) -> Result<Self> {
        let (layout, slots) = Layout::for_learning(gpu, outlook);
        let scoring = |data| {
            let design = Design::evaluating(outlook.design.problem, false);
            Plan::new(gpu, data, layout.for_scoring(gpu, design, data), &slots)
        };
        let scoring = outlook.held_out.filter(|data| data.len() > 0).map(scoring).transpose()?;
        Ok(Self { learning: Plan::new(gpu, outlook.data, layout, &slots)?, scoring, slots })
    }

    pub fn layouts(&self) -> Vec<Layout> {
        [&self.learning].into_iter().chain(&self.scoring).map(|plan| plan.layout.clone()).collect()
    }
}

impl<'a> Plan<'a> {
    fn new(gpu: &Gpu, data: &'a Examples, layout: Layout, slots: &Slots) -> Result<Self> {
        let is_resident = Packed::fits(gpu, data, layout.rows);
        Ok(Self {
            pipeline: gpu.pipeline(&Shader::Linear(layout.clone()))?,
            most_rounds: cost::rounds_in_dispatch(gpu, data, &layout.design),
            resident: is_resident.then(|| Window::new(gpu, data, &layout, slots)).transpose()?,
            data,
            layout,
        })
    }
}

impl Window {
    fn new(gpu: &Gpu, data: &Examples, layout: &Layout, slots: &Slots) -> Result<Self> {
        let buffers = Packed::new(data, layout, slots)?.upload(gpu, data)?;
        Ok(Self { buffers, costs: Costs::of(data, &layout.design) })
    }
}
