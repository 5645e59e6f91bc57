//! A GPU made ready for the waves of one learner on one data set.

use super::kernel::KernelBatch;
use super::linear::{LinearBatch, Plans};
use super::{Gpu, Layout};
use crate::backend::{Batch, Job, Processor, State};
use crate::data::Examples;
use crate::error::Result;
use crate::learner::{Design, Setting, Storage};

/// What is known of some streams before any of them runs.
pub(crate) struct Outlook<'a> {
    pub data: &'a Examples,
    pub held_out: Option<&'a Examples>,
    pub design: &'a Design,
    pub parameters: Parameters,
    /// The streams on each order.
    pub sharing: usize,
}

/// The parameters that a shader cannot leave out. Their values are never constants, which a compiler might fold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Parameters {
    /// Some κ is not 0.
    pub has_floor: bool,
    /// Some γ₁ is not 1.
    pub has_gamma1: bool,
}

impl Parameters {
    pub(super) const ANY: Self = Self { has_floor: true, has_gamma1: true };

    pub(super) fn admit(self, setting: &Setting) -> bool {
        (self.has_floor || setting.kappa == 0.0) && (self.has_gamma1 || setting.gamma1 == 1.0)
    }
}

pub(crate) struct Program<'a> {
    pub gpu: &'a Gpu,
    /// Kernel learners have the same pipelines for all data.
    linear: Option<Plans<'a>>,
}

impl<'a> Program<'a> {
    pub fn new(gpu: &'a Gpu, outlook: &Outlook<'a>) -> Result<Self> {
        let linear = match outlook.design.storage() {
            Storage::Weights => Some(gpu.guarded(|| Plans::new(gpu, outlook))?),
            Storage::Support(_) => None,
        };
        Ok(Self { gpu, linear })
    }

    /// Those of a linear learner's pipelines: for learning, then any for held-out scoring.
    pub fn layouts(&self) -> Vec<Layout> {
        self.linear.as_ref().map_or_else(Vec::new, Plans::layouts)
    }
}

impl Processor for Program<'_> {
    fn load<'a>(&'a self, job: Job<'a>, saved: Option<&[State]>) -> Result<Box<dyn Batch + 'a>> {
        self.gpu.guarded(|| {
            Ok(match &self.linear {
                None => Box::new(KernelBatch::new(self.gpu, job, saved)?) as Box<dyn Batch>,
                Some(plans) => Box::new(LinearBatch::new(self.gpu, plans, job, saved)?),
            })
        })
    }
}
