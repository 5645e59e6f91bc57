//! Counts a file's bytes as they are read and unpacked, and enforces the size limits.

use std::cell::Cell;
use std::io::{Read, Seek, SeekFrom};

use super::{DataOptions, Limits, TextEncoding};
use crate::error::{Error, Result, input_error, refuse};

/// Any compressed file may expand to this many bytes, whatever its compression ratio.
const FREE_EXPANSION: u64 = 1 << 28;

pub(super) struct Meter<'a> {
    pub file: &'a str,
    pub limits: Limits,
    /// The encoding that the user specified, if any.
    pub encoding: Option<TextEncoding>,
    size: Option<u64>,
    taken: Cell<u64>,
    unpacked: Cell<u64>,
    /// The innermost compression, archive or binary format found so far, for error messages.
    pub packing: Cell<Option<&'static str>>,
}

impl<'a> Meter<'a> {
    pub fn new(file: &'a str, size: Option<u64>, options: &DataOptions) -> Self {
        let DataOptions { limits, encoding, .. } = *options;
        let (taken, unpacked, packing) = Default::default();
        Self { file, limits, encoding, size, taken, unpacked, packing }
    }

    /// Wraps a reader of the file's raw bytes, before any unpacking.
    pub fn raw<R>(&self, reader: R) -> Metered<'_, R> {
        Metered { reader, meter: self, count: 0, is_raw: true }
    }

    pub fn unpacking<R>(&self, reader: R) -> Metered<'_, R> {
        Metered { is_raw: false, ..self.raw(reader) }
    }

    /// Counts the whole file as read, for a reader that bypasses the meter.
    #[cfg(feature = "arrow")]
    pub fn take_all(&self) {
        self.taken.set(self.size.unwrap_or(self.taken.get()));
    }

    /// Records that the unpacked content has at least `bytes` bytes, and checks the limits.
    pub fn reach(&self, bytes: u64) -> Result<()> {
        self.unpacked.set(self.unpacked.get().max(bytes));
        let (file, Limits { size, expansion, .. }) = (self.file, self.limits);
        if self.unpacked.get() > size {
            refuse!("{file}: it holds over {size} bytes; check the file, or raise --max-size");
        }
        if self.unpacked.get() > FREE_EXPANSION && self.is_suspect() {
            refuse!(
                "{file}: it expands to over {expansion} times its size; check the file, or raise --max-expansion"
            );
        }
        Ok(())
    }

    /// Whether the expansion ratio so far is over the limit, so that the file will be refused if the ratio holds.
    pub fn is_suspect(&self) -> bool {
        self.unpacked.get() > self.taken.get().saturating_mul(self.limits.expansion)
    }

    /// The fraction of the file that has been read, if its size is known.
    pub fn share(&self) -> Option<f64> {
        self.size.map(|size| (self.taken.get() as f64 / size.max(1) as f64).min(1.0))
    }

    /// The error for a failed read. An exceeded limit is reported in preference to `cause`.
    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        let (file, cause) =
            (self.file, String::from_iter(cause.to_string().chars().filter(|c| !c.is_control()).take(200)));
        self.reach(0).err().unwrap_or_else(|| match self.packing.get() {
            // Each library has its own error for a failed allocation, and they share only this word.
            _ if cause.contains("memory") => {
                input_error!("{file}: it does not fit in memory; unpack it first, or allow more memory")
            }
            Some(format) => {
                input_error!(
                    "{file}: the {format} data is damaged or cut short ({cause}); get the file again"
                )
            }
            None => input_error!("{file}: cannot be read: {cause}; check the path"),
        })
    }
}

pub(super) struct Metered<'a, R> {
    reader: R,
    meter: &'a Meter<'a>,
    count: u64,
    is_raw: bool,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.count += count as u64;
        if self.is_raw {
            self.meter.taken.set(self.count);
        }
        self.meter.reach(self.count).map(|()| count).map_err(std::io::Error::other)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> std::io::Result<u64> {
        self.reader.seek(position)
    }
}
