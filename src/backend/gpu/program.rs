//! A GPU made ready for the waves of one learner on one data set.

use super::kernel::{KernelBatch, KernelFit, WindowedBatch};
use super::linear::{LinearBatch, Plans};
use super::{Gpu, Layout};
use crate::backend::{Batch, Job, PassInfo, Processor, State};
use crate::error::Result;
use crate::learner::Storage;

pub(crate) struct Program<'a> {
    pub gpu: &'a Gpu,
    linear: Option<Plans<'a>>,
    pub fit: KernelFit,
}

impl<'a> Program<'a> {
    pub fn new(gpu: &'a Gpu, pass_info: &PassInfo<'a>) -> Result<Self> {
        let linear = match pass_info.design.storage() {
            Storage::Weights => Some(gpu.guarded(|| Plans::new(gpu, pass_info))?),
            Storage::Support(_) | Storage::Dictionary => None,
        };
        Ok(Self { gpu, linear, fit: KernelFit::new(gpu, pass_info) })
    }

    /// The same program as it runs once its dictionaries have outgrown workgroup memory, if they can.
    pub fn spilled(&self) -> Option<Self> {
        Some(Self { gpu: self.gpu, linear: None, fit: self.fit.spilled()? })
    }

    /// Those of a linear learner's pipelines: for learning, then any for held-out scoring.
    pub fn layouts(&self) -> Vec<Layout> {
        self.linear.as_ref().map_or_else(Vec::new, Plans::layouts)
    }
}

impl Processor for Program<'_> {
    fn load<'a>(&'a self, job: Job<'a>, saved: Option<&[State]>) -> Result<Box<dyn Batch + 'a>> {
        let fits = job.data.sections().iter().all(|section| section.len() as u64 <= self.gpu.binding_bytes);
        self.gpu.guarded(|| {
            Ok(match &self.linear {
                None if fits => Box::new(KernelBatch::new(self.gpu, job, self.fit, saved)?) as Box<dyn Batch>,
                None => Box::new(WindowedBatch::new(self, job, saved)),
                Some(plans) => Box::new(LinearBatch::new(self.gpu, plans, job, saved)?),
            })
        })
    }
}
