//! Reads and writes all that is stored: experiments, results folders, checkpoints, shards, models and pickled learners.
//!
//! `format` defines the current formats, which are the only ones written. `upgrade` reads the formats of earlier releases.

mod bytes;
mod checkpoint;
mod envelope;
mod folder;
mod format;
mod live;
mod model;
mod names;
mod output;
mod reuse;
mod steps;
mod stored;
mod study;
mod upgrade;
mod winner;

pub(crate) use bytes::{pack_learner, pack_part, pack_sweep, unpack_learner, unpack_parts, unpack_sweep};
pub(crate) use checkpoint::{Checkpoints, Finished, Purpose, SavedWork};
pub(crate) use live::{Cohort, LiveFolder, LiveState, SavedLive, TakenFile};
pub(crate) use model::read_comparator;
pub(crate) use output::{Output, plan_of};
pub(crate) use reuse::Reused;
pub(crate) use steps::Steps;
pub use stored::Stored;
pub(crate) use study::StudyFolder;
pub use study::{StoredStream, StoredStudy};
pub use winner::Winner;
