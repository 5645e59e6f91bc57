//! Buffers, and copies between the host and the device.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::mpsc;

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut};
use parking_lot::MutexGuard;
use wgpu::BufferUsages;

use super::Gpu;
use super::staging::{LEAST_BUFFER_BYTES, Readback, SENTINEL_BYTES, descriptor};
use crate::backend::Traffic;
use crate::error::{Result, filled};

/// Large copies go in pieces of about this size.
pub(super) const PIECE_BYTES: usize = 1 << 24;
/// wgpu holds a copy of each upload until a submission ends. A card may allow only 256 MiB of such copies, and the device
/// is lost when that runs out.
const PIECES_ON_THEIR_WAY: usize = 3;
/// The most readback staging memory that is kept for reuse. Half of it is in use at once.
const STAGING_BYTES: u64 = 1 << 28;
impl Gpu {
    pub(super) fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.transfers.traffic.lock()
    }

    /// The traffic since this was last called.
    pub fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.traffic())
    }

    pub(super) fn create_buffer(&self, bytes: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        if self.tuning.allocation_bytes.is_some_and(|most| bytes > most) {
            return Err(self.out_of_memory());
        }
        self.guarded(|| Ok(self.device.create_buffer(&descriptor(bytes, usage))))
    }

    /// A storage buffer of zeros.
    pub(super) fn zeros(&self, bytes: usize) -> Result<wgpu::Buffer> {
        self.create_buffer(bytes as u64, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    pub(super) fn upload<T: Pod>(&self, values: &[T]) -> Result<wgpu::Buffer> {
        let buffer = self.zeros(size_of_val(values))?;
        self.write(&buffer, 0, values)?;
        Ok(buffer)
    }

    /// The write takes effect after all work that has been submitted.
    pub(super) fn write<T: Pod>(&self, buffer: &wgpu::Buffer, offset: usize, values: &[T]) -> Result<()> {
        for (piece, at) in
            cast_slice::<T, u8>(values).chunks(PIECE_BYTES).zip((offset..).step_by(PIECE_BYTES))
        {
            self.queue.write_buffer(buffer, at as u64, piece);
            self.traffic().bytes_uploaded += piece.len() as u64;
            let mut uploads = self.transfers.uploads.lock();
            uploads.bytes += piece.len();
            if uploads.bytes >= PIECE_BYTES {
                uploads.bytes = 0;
                uploads.receipts.push_back(self.submit(self.encoder(), &[])?);
            }
            if uploads.receipts.len() >= PIECES_ON_THEIR_WAY
                && let Some(oldest) = uploads.receipts.pop_front()
            {
                self.receive(oldest, |_| ())?;
            }
        }
        Ok(())
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Submits commands, and after them copies of some bytes to the host.
    pub(super) fn submit(
        &self,
        mut encoder: wgpu::CommandEncoder,
        sources: &[(&wgpu::Buffer, Range<u64>)],
    ) -> Result<Readback> {
        let wanted: u64 = sources.iter().map(|(_, range)| range.end - range.start).sum();
        let (staging, mut bytes) = (self.staging(wanted + SENTINEL_BYTES)?, 0);
        if !self.transfers.drops_copies.load(Ordering::Relaxed) {
            for (source, range) in sources.iter().chain(&[(&self.transfers.sentinel, 0..SENTINEL_BYTES)]) {
                encoder.copy_buffer_to_buffer(source, range.start, &staging, bytes, range.end - range.start);
                bytes += range.end - range.start;
            }
        }
        let (sender, mapped) = mpsc::channel();
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |done| drop(sender.send(done)));
        let mut serial = self.transfers.serial.lock();
        *serial += 1;
        self.queue.write_buffer(&self.transfers.sentinel, 0, bytes_of(&*serial));
        self.guarded(|| Ok(self.queue.submit([encoder.finish()])))?;
        self.traffic().submissions += 1;
        Ok(Readback { staging, bytes: wanted, serial: *serial, mapped })
    }

    fn staging(&self, bytes: u64) -> Result<wgpu::Buffer> {
        let mut idle = self.transfers.idle_staging.lock();
        let suits =
            |buffer: &wgpu::Buffer| (bytes..=LEAST_BUFFER_BYTES.max(4 * bytes)).contains(&buffer.size());
        match idle.iter().position(suits) {
            Some(at) => Ok(idle.remove(at)),
            None => self.create_buffer(bytes, BufferUsages::MAP_READ),
        }
    }

    /// Waits for a readback, and lends its bytes to `read`.
    pub(super) fn receive<T>(&self, readback: Readback, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let Readback { staging, bytes, serial, mapped } = readback;
        self.wait(&mapped)?.map_err(|cause| self.explain(cause))?;
        let view = staging.get_mapped_range(..).map_err(|cause| self.explain(cause))?;
        let (payload, sentinel) = view.split_at(bytes as usize);
        if !sentinel.starts_with(bytes_of(&serial)) {
            return Err(self.fail("a copy to the host did not arrive"));
        }
        let result = read(payload);
        drop(view);
        staging.unmap();
        let mut idle = self.transfers.idle_staging.lock();
        idle.push(staging);
        while idle.iter().map(wgpu::Buffer::size).sum::<u64>() > STAGING_BYTES {
            idle.remove(0);
        }
        let mut traffic = self.traffic();
        traffic.readbacks += 1;
        traffic.bytes_downloaded += bytes;
        Ok(result)
    }

    /// Lends `read` the first `bytes` of a buffer, a `piece` at a time, while the next pieces are on their way.
    pub(super) fn read_pieces(
        &self,
        buffer: &wgpu::Buffer,
        bytes: usize,
        piece: usize,
        mut read: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        let (mut starts, mut coming) = ((0..bytes).step_by(piece), VecDeque::new());
        loop {
            while (coming.is_empty() || ((coming.len() + 1) * piece) as u64 <= STAGING_BYTES / 2)
                && let Some(start) = starts.next()
            {
                let range = start as u64..bytes.min(start + piece) as u64;
                coming.push_back((start, self.submit(self.encoder(), &[(buffer, range)])?));
            }
            let Some((start, readback)) = coming.pop_front() else { return Ok(()) };
            self.receive(readback, |bytes| read(start, bytes))?;
        }
    }

    /// The first `count` values of a buffer, once all submitted work is done.
    pub(super) fn download<T: Pod>(&self, buffer: &wgpu::Buffer, count: usize) -> Result<Vec<T>> {
        let mut values = filled(T::zeroed(), count, "the state of the GPU")?;
        let all: &mut [u8] = cast_slice_mut(&mut values);
        self.read_pieces(buffer, all.len(), PIECE_BYTES, |at, piece| {
            all[at..][..piece.len()].copy_from_slice(piece);
        })?;
        Ok(values)
    }
}
