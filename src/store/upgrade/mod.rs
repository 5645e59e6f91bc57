//! Reads what earlier releases stored, and gives it the meaning that it has today. No other code knows of them.

mod experiment;
mod results;
mod work;

pub(super) use experiment::original_name;
pub(super) use results::{OLD_OUTCOMES, columns, manifest, outcomes_of_table};
pub(super) use work::{finished, learner_of_version_2, waves};
