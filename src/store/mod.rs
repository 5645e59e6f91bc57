//! Reads and writes all that is stored: experiments, results folders, checkpoints, shards, models and pickled learners.
//!
//! `format` has today's formats, which are the only ones written. `upgrade` reads those of earlier releases.

mod bytes;
mod checkpoint;
mod comparator;
mod envelope;
mod folder;
mod format;
mod model;
mod names;
mod output;
mod result_files;
mod reuse;
mod stored;
mod study;
mod tables;
mod upgrade;
mod work;

pub(crate) use bytes::{pack_learner, pack_part, pack_sweep, unpack_learner, unpack_parts, unpack_sweep};
pub(crate) use checkpoint::{Checkpoints, Remains};
pub(crate) use comparator::read_comparator;
pub(crate) use output::Output;
pub(crate) use reuse::Reused;
pub use stored::Stored;
pub(crate) use study::StudyFolder;
pub(crate) use work::{Finished, Purpose};
