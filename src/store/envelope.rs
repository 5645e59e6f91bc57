//! The versioned wrapper of stored values. A binary file holds a signature, the format version, the value and a checksum.
//!
//! Checkpoints and shards hold the run's identity and their work, in postcard. Labels may be numbers or names, so values
//! that contain labels need a self-describing format, and use MessagePack.

use std::hash::Hasher;
use std::io::{BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_64;

use super::format::{Identity, VERSION};
use crate::error::{Error, run_error};

const SIGNATURE: &[u8; 12] = b"streamsweep\0";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error("it is damaged")]
    Damaged,
    #[error("it has format {0}, from a newer streamsweep")]
    Newer(u32),
}

pub(super) fn version_of_json(bytes: &[u8]) -> serde_json::Result<u32> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    serde_json::from_slice(bytes).map(|Versioned { format_version }| format_version)
}

/// A writer that hashes the bytes as they pass, so that a large value need not be serialised in memory first.
struct Summing<'a>(&'a mut dyn Write, XxHash3_64);

impl Write for Summing<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(bytes).inspect(|&count| self.1.write(&bytes[..count]))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

fn enclose(
    writer: &mut dyn Write,
    value: impl FnOnce(&mut BufWriter<Summing>) -> std::io::Result<()>,
) -> std::io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 16, Summing(writer, XxHash3_64::new()));
    buffered.write_all(&[&SIGNATURE[..], &VERSION.to_le_bytes()].concat())?;
    value(&mut buffered)?;
    let Summing(writer, sum) = buffered.into_inner().map_err(|error| error.into_error())?;
    writer.write_all(&sum.finish().to_le_bytes())
}

/// Checks the checksum and signature, and returns the version and the value's bytes.
pub(super) fn open(bytes: &[u8]) -> Result<(u32, &[u8]), Flaw> {
    let (content, _) = bytes
        .split_last_chunk()
        .filter(|(content, sum)| XxHash3_64::oneshot(content).to_le_bytes() == **sum)
        .ok_or(Flaw::Damaged)?;
    split_version(content)
}

fn split_version(content: &[u8]) -> Result<(u32, &[u8]), Flaw> {
    let (version, payload) =
        content.strip_prefix(SIGNATURE).and_then(<[u8]>::split_first_chunk).ok_or(Flaw::Damaged)?;
    match u32::from_le_bytes(*version) {
        known @ 1..=VERSION => Ok((known, payload)),
        other => Err(Flaw::Newer(other)),
    }
}

pub(super) fn write(
    writer: &mut dyn Write,
    identity: &Identity,
    value: &impl Serialize,
) -> std::io::Result<()> {
    // Postcard hides the cause of a failed write. Flushing the buffer fails again, and reports the cause.
    enclose(writer, |writer| match postcard::to_io(&(identity, value), &mut *writer) {
        Ok(_) => Ok(()),
        Err(cause) => writer.flush().and(Err(std::io::Error::other(cause))),
    })
}

pub(super) fn read<T: DeserializeOwned>(payload: &[u8]) -> Result<(Identity, T), Flaw> {
    postcard::from_bytes(payload).map_err(|_| Flaw::Damaged)
}

/// A value that is too large to be in memory beside its bytes, and so is read one part after another.
pub(super) struct Parts<'a>(BufReader<Box<dyn Read + 'a>>);

impl<'a> Parts<'a> {
    /// Checks the checksum and signature, and passes over the identity.
    pub fn open(mut source: impl Read + Seek + 'a) -> Result<Self, Flaw> {
        let (mut head, mut stored) = ([0; SIGNATURE.len() + size_of::<u32>()], [0; size_of::<u64>()]);
        let mut checksum = || {
            let (length, mut nowhere) =
                (source.seek(SeekFrom::End(-(stored.len() as i64)))?, std::io::sink());
            let mut summing = Summing(&mut nowhere, XxHash3_64::new());
            source.read_exact(&mut stored).and_then(|()| source.rewind())?;
            std::io::copy(&mut source.by_ref().take(length), &mut summing)?;
            source.rewind().and_then(|()| source.read_exact(&mut head)).map(|()| summing.1.finish())
        };
        if checksum().ok() != Some(u64::from_le_bytes(stored)) {
            return Err(Flaw::Damaged);
        }
        split_version(&head)?;
        let mut parts = Self(BufReader::with_capacity(1 << 16, Box::new(source)));
        parts.take::<Identity>().map(|_| parts)
    }

    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T, Flaw> {
        // Only the texts of the identity pass through this buffer.
        let scratch = &mut [0; 1 << 10];
        postcard::from_io((&mut self.0, scratch)).map(|(part, _)| part).map_err(|_| Flaw::Damaged)
    }
}

pub(super) fn pack(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    enclose(&mut bytes, |writer| rmp_serde::encode::write(writer, value).map_err(std::io::Error::other))
        .map_err(|cause| run_error!("cannot be stored: {cause}; use less data"))?;
    Ok(bytes)
}

pub(super) fn unpack<T: DeserializeOwned>(payload: &[u8]) -> Result<T, Flaw> {
    rmp_serde::from_slice(payload).map_err(|_| Flaw::Damaged)
}
