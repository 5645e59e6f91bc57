//! Finished work, in checkpoints and shards: version 1's, and then the held-out figures of each outcome.

use std::io::Write;

use super::VERSION;
use crate::engine::{self, Outcome};
use crate::store::envelope::{self, Flaw};
use crate::store::v1::{self, Each, Identity, Wire, wire};
use crate::store::work::{Certified, Finished};

wire! {
    struct Figures for engine::Figures {
        balanced_error: Option<f64>,
        f1: Option<f64>,
        macro_f1: Option<f64>,
        precision: Option<f64>,
        recall: Option<f64>,
        rmse: Option<f64>,
        auc: Option<f64>,
        average_precision: Option<f64>,
    }
}

pub(in crate::store) fn write_finished(
    writer: &mut dyn Write,
    identity: &Identity,
    outcomes: &[(usize, &Outcome)],
    certificates: &[Certified],
) -> std::io::Result<()> {
    let first = v1::finished(outcomes, certificates);
    if outcomes.iter().all(|(_, outcome)| outcome.figures.is_none()) {
        return envelope::write(writer, v1::VERSION, identity, &first);
    }
    let figures = outcomes.iter().map(|(_, outcome)| outcome.figures.as_deref().map(Figures::freeze));
    envelope::write(writer, VERSION, identity, &(first, Each(figures)))
}

/// Of either version.
pub(in crate::store) fn read_finished(bytes: &[u8]) -> Result<(Identity, Finished), Flaw> {
    let (identity, (first, figures)): (_, (v1::Finished, Vec<Option<Figures>>)) =
        match envelope::read(bytes, v1::VERSION) {
            Err(Flaw::Newer(VERSION)) => envelope::read(bytes, VERSION)?,
            first => first.map(|(identity, first)| (identity, (first, Vec::new())))?,
        };
    let mut finished = first.thaw();
    for ((_, outcome), figures) in finished.outcomes.iter_mut().zip(figures) {
        outcome.figures = figures.thaw().map(Box::new);
    }
    Ok((identity, finished))
}
