//! Stub GPU backend for builds without the `gpu` feature. It finds no adapter, so no `Gpu` or `Program` ever exists.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::{Batch, Job, PassInfo, Processor, State, Traffic};
use crate::error::{Error, Result, run_error};
use crate::experiment::Tuning;

#[derive(Clone)]
pub(crate) enum Adapter {}

impl Adapter {
    pub fn all() -> Vec<Self> {
        Vec::new()
    }

    pub fn may_have_hardware() -> bool {
        false
    }

    pub fn choose(_: Option<&str>) -> Result<Vec<Self>> {
        Err(run_error!("this build has no GPU backend; turn on its `gpu` feature, or use --backend=cpu"))
    }

    pub fn memory(&self) -> Option<u64> {
        match *self {}
    }

    pub fn is_software(&self) -> bool {
        match *self {}
    }

    pub fn binding_and_workgroup_bytes(&self) -> (u64, u32) {
        match *self {}
    }

    pub fn describe(&self) -> String {
        match *self {}
    }
}

pub(crate) struct Gpu {
    adapter: Adapter,
    pub description: String,
    pub is_software: bool,
    pub is_discrete: bool,
    pub memory: Option<u64>,
}

impl Gpu {
    pub fn open(adapter: &Adapter, _: Tuning, _: Arc<rayon::ThreadPool>, _: Arc<AtomicBool>) -> Result<Self> {
        match *adapter {}
    }

    pub fn fail(&self, _: impl std::fmt::Display) -> Error {
        match self.adapter {}
    }

    pub fn lacked_room(&self, _: &Error) -> bool {
        match self.adapter {}
    }

    pub fn take_traffic(&self) -> Traffic {
        match self.adapter {}
    }
}

pub(crate) type KernelFit = ();
pub(crate) type Layout = String;

pub(crate) struct Program<'a> {
    pub gpu: &'a Gpu,
    pub fit: KernelFit,
}

impl<'a> Program<'a> {
    pub fn new(gpu: &'a Gpu, _: &PassInfo) -> Result<Self> {
        match gpu.adapter {}
    }

    pub fn spilled(&self) -> Option<Self> {
        match self.gpu.adapter {}
    }

    pub fn layouts(&self) -> Vec<Layout> {
        match self.gpu.adapter {}
    }
}

impl Processor for Program<'_> {
    fn load<'a>(&'a self, _: Job<'a>, _: Option<&[State]>) -> Result<Box<dyn Batch + 'a>> {
        match self.gpu.adapter {}
    }
}

pub(crate) fn has_cached_pipelines() -> bool {
    false
}
