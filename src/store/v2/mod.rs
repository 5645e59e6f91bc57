//! Version 2 of some stored formats. What version 1 can hold is still written in that. No name, type or order of fields
//! here may change.

mod source;
mod work;

pub(super) use source::{Source, VERSION};
pub(super) use work::{read_finished, write_finished};
