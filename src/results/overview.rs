//! What a report says of a run beside its tables. A results folder keeps it in its manifest.

use crate::data::Task;

#[derive(Debug, Clone)]
pub(crate) struct Overview {
    pub program_version: String,
    pub device: String,
    pub task: Task,
    pub streams: usize,
    pub ranked_by: String,
    /// The parameters that take more than one value.
    pub swept: Vec<String>,
    /// Each with its ranges expanded and its defaults filled in.
    pub learners: Vec<serde_json::Value>,
    /// For each of those, the label of the learner that it is all or a part of.
    pub labels: Vec<String>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// Two ways to run it again.
    pub command: String,
    pub experiment_file: String,
}
