//! Version 1 of every stored format. No name, type or order of fields here may change.
//!
//! Nothing else is ever serialised into a stored file, so the library's own types are free to change. When one gains a
//! field, its conversion here stops compiling until it says what an old file means for it.

mod data;
mod fingerprint;
mod manifest;
mod model;
mod wire;
mod work;

pub(super) use data::{Heading, Learnt, Source};
pub(super) use fingerprint::Identity;
pub(super) use manifest::Manifest;
pub(super) use model::ModelFile;
pub(super) use wire::{Index, VERSION, Wire, wire};
pub(super) use work::{Each, Finished, Purpose, Wave, finished, wave};
