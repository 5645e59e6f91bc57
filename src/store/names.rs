//! The files of a results folder.

use super::upgrade::OLD_OUTCOMES;
use crate::report::{LEADERS, Report};

pub(super) const MANIFEST: &str = "manifest.json";
pub(super) const STUDY: &str = "study.json";
/// The outcomes of the streams, for `--reuse` and for a merge.
pub(super) const OUTCOMES: &str = "outcomes.bin";
pub(super) const MODEL: &str = "model.json";
/// The winner as a stored online learner.
pub(super) const WINNER: &str = "winner.bin";
pub(super) const STREAMS: &str = "streams.csv";
pub(super) const SUMMARY: &str = "summary.csv";
pub(super) const CURVES: &str = "curves.csv";
pub(super) const COMPARISONS: &str = "comparisons.csv";
pub(super) const BOUNDS: &str = "bounds.csv";
pub(super) const IMPORTANCE: &str = "importance.csv";
/// The final grids of a refining search. It is not among [`all`], since users keep files of this name beside their results.
pub(super) const EXPERIMENT: &str = "experiment.toml";
pub(super) const LEADER: &str = "leader.csv";
/// It is not among [`all`], since it must outlive the results that are made from it.
pub(super) const LIVE_STATE: &str = "live.bin";
pub(super) const PAGE: &str = "report.html";
pub(super) const MODELS: &str = "models";
pub(super) const CHECKPOINT: &str = "checkpoint";

type Draw = fn(&Report) -> String;

/// The files that can be regenerated from the manifest and the tables.
pub(super) const DRAWN: [(&str, Draw); 3] = [
    (PAGE, |report| report.html()),
    ("summary.md", |report| report.markdown(LEADERS)),
    ("summary.tex", |report| report.latex_page()),
];

/// Every file that a run may write, except those in [`MODELS`].
pub(super) fn all() -> impl Iterator<Item = &'static str> {
    [
        MANIFEST,
        OUTCOMES,
        OLD_OUTCOMES,
        MODEL,
        WINNER,
        STREAMS,
        SUMMARY,
        CURVES,
        COMPARISONS,
        BOUNDS,
        IMPORTANCE,
        LEADER,
    ]
    .into_iter()
    .chain(DRAWN.map(|(name, _)| name))
}
