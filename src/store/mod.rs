//! Reads and writes all that is stored: results folders, checkpoints, shards, models and pickled learners.

mod bytes;
mod checkpoint;
mod comparator;
mod draft;
mod envelope;
mod model;
mod names;
mod output;
mod result_files;
mod reuse;
mod stored;
mod study;
mod tables;
mod v1;
mod v2;
mod work;

pub(crate) use self::bytes::{
    pack_learner, pack_part, pack_sweep, unpack_learner, unpack_parts, unpack_sweep,
};
pub(crate) use self::checkpoint::{Checkpoints, Remains};
pub(crate) use self::comparator::read_comparator;
pub(crate) use self::output::Output;
pub(crate) use self::reuse::Reused;
pub use self::stored::Stored;
pub(crate) use self::study::StudyFolder;
pub(crate) use self::work::{Finished, Purpose};
pub(crate) use model::source_json;
