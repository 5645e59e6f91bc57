//! Bookkeeping for the copies in transit to and from a device.

use crate::backend::Traffic;
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc;

use parking_lot::Mutex;
use wgpu::BufferUsages;

/// A binding must hold at least one element, even when there is nothing to bind.
pub(super) const LEAST_BUFFER_BYTES: u64 = 512;
pub(super) const SENTINEL_BYTES: u64 = 8;

pub(super) struct Transfers {
    /// wgpu never asks whether Metal ran a copy, so each readback ends with the number of its submission.
    pub sentinel: wgpu::Buffer,
    pub serial: Mutex<u64>,
    pub idle_staging: Mutex<Vec<wgpu::Buffer>>,
    pub uploads: Mutex<Uploads>,
    pub traffic: Mutex<Traffic>,
    pub drops_copies: AtomicBool,
    pub flips_bits: AtomicBool,
}

#[derive(Default)]
pub(super) struct Uploads {
    /// Bytes uploaded since the last receipt.
    pub bytes: usize,
    /// Empty submissions, each made after one piece's worth of uploads, which show when those uploads have finished.
    pub receipts: VecDeque<Readback>,
}

impl Transfers {
    pub fn new(device: &wgpu::Device) -> Self {
        let sentinel = device.create_buffer(&descriptor(SENTINEL_BYTES, BufferUsages::COPY_SRC));
        let (serial, idle_staging, uploads, traffic, drops_copies, flips_bits) = Default::default();
        Self { sentinel, serial, idle_staging, uploads, traffic, drops_copies, flips_bits }
    }
}

pub(super) fn descriptor(bytes: u64, usage: BufferUsages) -> wgpu::BufferDescriptor<'static> {
    let (size, usage) = (bytes.max(LEAST_BUFFER_BYTES), usage | BufferUsages::COPY_DST);
    wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false }
}

/// Bytes on their way to the host.
pub(super) struct Readback {
    pub staging: wgpu::Buffer,
    pub bytes: u64,
    pub serial: u64,
    pub mapped: mpsc::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
}
