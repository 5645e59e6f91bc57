//! The current stored formats. Changing a field's name, type or position needs a new version, and a reader for the old one
//! in `upgrade`.
//!
//! Nothing else is ever serialised into a stored file, so the library's own types are free to change. When one gains a
//! field, its conversion here stops compiling until the field is stored too.

mod data;
mod fingerprint;
mod live;
mod manifest;
mod model;
mod wire;
mod work;

pub(super) use data::{Resumable, Source};
pub(super) use fingerprint::{Identity, counts_unseen, with_original_names};
pub(super) use live::LiveHeader;
pub(super) use manifest::{MANIFEST_VERSION, Manifest};
pub(super) use model::ModelFile;
pub(super) use wire::{Index, VERSION, Wire};
pub(super) use work::{
    Certified, Finished, Purpose, States, Tally, Wave, finished, read_wave, wave, wave_with,
};
