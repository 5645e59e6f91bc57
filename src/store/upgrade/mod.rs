//! Reads the formats of earlier releases, and converts them to the current ones. No other code knows the old formats.

mod experiment;
mod meaning;
mod results;
mod work;

pub(super) use experiment::original_name;
pub(super) use meaning::{check_identity, identity, is_corrected};
pub(super) use results::{OLD_OUTCOMES, columns, manifest, outcomes_of_table};
pub(super) use work::{finished, learner_of_version_2, waves};
