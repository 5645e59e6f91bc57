//! The pipelines of a pass, and its rows on the device.

use super::cost::{self, Costs};
use super::packed::Packed;
use super::slots::Slots;
use crate::backend::gpu::bindings::DataBuffers;
use crate::backend::gpu::pipelines::Pipeline;
use crate::backend::gpu::shader::Shader;
use crate::backend::gpu::{Gpu, Layout, PassInfo};
use crate::data::Examples;
use crate::error::Result;
use crate::learner::triangle;

/// The plans for learning and for held-out scoring, which agree on where each weight lies.
pub(in crate::backend::gpu) struct Plans<'a> {
    pub(super) learning: Plan<'a>,
    pub(super) scoring: Option<Plan<'a>>,
    pub(super) slots: Slots,
}

/// How streams run through one set of examples.
pub(super) struct Plan<'a> {
    pub(super) data: &'a Examples,
    pub(super) layout: Layout,
    pub(super) pipeline: Pipeline,
    /// The most rounds in a dispatch.
    pub(super) most_rounds: u32,
    /// `None` if the data is too large for a binding, and is uploaded in windows.
    pub(super) resident: Option<DeviceRows>,
}

/// Examples on the device.
pub(super) struct DeviceRows {
    pub(super) buffers: DataBuffers,
    pub(super) costs: Costs,
}

impl<'a> Plans<'a> {
    pub fn new(gpu: &Gpu, pass_info: &PassInfo<'a>) -> Result<Self> {
        let (layout, mut slots) = Layout::for_learning(gpu, pass_info);
        let (evaluating, features) = (pass_info.design.evaluator(), pass_info.data.features);
        if pass_info.design.rule.state().has_covariances() {
            // Σ below its diagonal, and u.
            slots.extra = triangle(features).div_ceil(layout.lanes());
        } else if pass_info.held_out.is_some() {
            slots.extra = evaluating.layout().predictions(1);
        }
        let scoring = |data| Plan::new(gpu, data, layout.for_scoring(gpu, evaluating.clone(), data), &slots);
        let scoring = pass_info.held_out.filter(|data| data.len() > 0).map(scoring).transpose()?;
        Ok(Self { learning: Plan::new(gpu, pass_info.data, layout, &slots)?, scoring, slots })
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
            resident: is_resident.then(|| DeviceRows::new(gpu, data, &layout, slots)).transpose()?,
            data,
            layout,
        })
    }
}

impl DeviceRows {
    pub fn new(gpu: &Gpu, data: &Examples, layout: &Layout, slots: &Slots) -> Result<Self> {
        let buffers = Packed::new(data, layout, slots)?.upload(gpu, data)?;
        Ok(Self { buffers, costs: Costs::of(data, &layout.design) })
    }
}
