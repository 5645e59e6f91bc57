//! Counts a file's bytes as they are read and unpacked, and holds them to the limits.

use std::cell::Cell;
use std::io::{Read, Seek, SeekFrom};

use super::{DataOptions, Limits, TextEncoding};
use crate::error::{Error, Result, input_error, refuse};

/// Any compressed file may expand to this.
const FREE_EXPANSION: u64 = 1 << 28;

pub(super) struct Meter<'a> {
    pub file: &'a str,
    pub limits: Limits,
    /// The one that the user named.
    pub encoding: Option<TextEncoding>,
    size: Option<u64>,
    taken: Cell<u64>,
    unpacked: Cell<u64>,
    /// The innermost format that has been met.
    pub packing: Cell<Option<&'static str>>,
}

impl<'a> Meter<'a> {
    pub fn new(file: &'a str, size: Option<u64>, options: &DataOptions) -> Self {
        let DataOptions { limits, encoding, .. } = *options;
        let (taken, unpacked, packing) = Default::default();
        Self { file, limits, encoding, size, taken, unpacked, packing }
    }

    /// For the file's own bytes.
    pub fn raw<R>(&self, reader: R) -> Metered<'_, R> {
        Metered { reader, meter: self, count: 0, is_raw: true }
    }

    pub fn unpacking<R>(&self, reader: R) -> Metered<'_, R> {
        Metered { is_raw: false, ..self.raw(reader) }
    }

    /// For a reader that goes to the file by itself.
    #[cfg(feature = "arrow")]
    pub fn take_all(&self) {
        self.taken.set(self.size.unwrap_or(self.taken.get()));
    }

    /// Says that the contents come to at least so many bytes.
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

    /// Whether it will be refused if it goes on like this.
    pub fn is_suspect(&self) -> bool {
        self.unpacked.get() > self.taken.get().saturating_mul(self.limits.expansion)
    }

    /// How much of the file has been read.
    pub fn share(&self) -> Option<f64> {
        self.size.map(|size| (self.taken.get() as f64 / size.max(1) as f64).min(1.0))
    }

    /// Why a read failed.
    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        let file = self.file;
        self.reach(0).err().unwrap_or_else(|| match self.packing.get() {
            Some(format) => {
                let cause: String = cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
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
