//! The binary formats: a signature, a format version, a value, and a checksum.
//!
//! Checkpoints and shards hold the run's identity and their work, in postcard. Whatever holds labels, which may be
//! numbers or names, needs a format that describes itself, and is in MessagePack.

use std::io::Write;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Failure, run_error};
use crate::experiment::Identity;

const SIGNATURE: &[u8; 12] = b"streamsweep\0";
const FORMAT_VERSION: u32 = 1;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("it is damaged")]
    Damaged,
    #[error("it has format {0}, from a newer streamsweep")]
    Newer(u32),
}

fn header() -> Vec<u8> {
    [&SIGNATURE[..], &FORMAT_VERSION.to_le_bytes()].concat()
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

fn payload(bytes: &[u8]) -> Result<&[u8], Flaw> {
    let (content, _) = bytes
        .split_last_chunk()
        .filter(|(content, sum)| xxh3_64(content).to_le_bytes() == **sum)
        .ok_or(Flaw::Damaged)?;
    let (version, payload) =
        content.strip_prefix(SIGNATURE).and_then(<[u8]>::split_first_chunk).ok_or(Flaw::Damaged)?;
    match u32::from_le_bytes(*version) {
        FORMAT_VERSION => Ok(payload),
        other => Err(Flaw::Newer(other)),
    }
}

pub(super) fn write(
    writer: &mut dyn Write,
    identity: &Identity,
    value: &impl Serialize,
) -> std::io::Result<()> {
    let bytes = postcard::to_extend(&(identity, value), header()).map_err(std::io::Error::other)?;
    writer.write_all(&with_checksum(bytes))
}

pub(super) fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<(Identity, T), Flaw> {
    postcard::from_bytes(payload(bytes)?).map_err(|_| Flaw::Damaged)
}

pub(crate) fn pack(value: &impl Serialize) -> Result<Vec<u8>, Failure> {
    let mut bytes = header();
    rmp_serde::encode::write(&mut bytes, value)
        .map_err(|cause| run_error!("cannot be stored: {cause}; use less data"))?;
    Ok(with_checksum(bytes))
}

pub(crate) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Flaw> {
    rmp_serde::from_slice(payload(bytes)?).map_err(|_| Flaw::Damaged)
}
