//! Versions 1 and 2 of checkpoints, shards and pickled learners.

use serde::Deserialize;

use crate::data::Task;
use crate::engine::{Figures, Outcome, Wave};
use crate::experiment::Sweep;
use crate::learner::Tally;
use crate::model::Resumable;
use crate::store::envelope::{self, Flaw};
use crate::store::format::{self, Identity, Index, Wire};
use crate::store::{Finished, Purpose};

#[derive(Deserialize)]
struct OldOutcome {
    tally: format::Tally,
    hash: u64,
    norm: f64,
    /// The task's own held-out metric, whichever that is.
    held_out: Option<f64>,
    _history: OldHistory,
}

/// Old marks lack the loss, so they are dropped, and the streams whose curves are wanted run again.
type OldHistory = Vec<(u32, u32, u32, f64)>;
type OldWave = (Vec<Index>, u32, format::States, Vec<OldHistory>);

type OldFinished = (Vec<(Index, OldOutcome)>, Vec<format::Certified>);

/// Version 2 stores these metrics in a list after the outcomes.
type OldFigures = Option<[Option<f64>; 8]>;

/// Earlier releases did not sum the log loss, so the streams that have one must run again.
fn lacks_log_loss(sweep: &Sweep, stream: usize) -> bool {
    stream < sweep.streams() && sweep.grid_of_stream(stream).design.has_log_loss
}

/// The first release did not count positives in cost-sensitive tasks, so those streams must run again.
fn lacks_positives(sweep: &Sweep, tally: &Tally) -> bool {
    sweep.task() == Task::CostSensitive && sweep.grids[0].design.has_two_classes && tally.positives == 0
}

pub(in crate::store) fn finished(
    version: u32,
    payload: &[u8],
    sweep: &Sweep,
) -> Result<(Identity, Finished), Flaw> {
    let (identity, ((outcomes, certificates), figures)): (_, (OldFinished, Vec<OldFigures>)) = match version {
        1 => envelope::read(payload).map(|(identity, old)| (identity, (old, Vec::new())))?,
        _ => envelope::read(payload)?,
    };
    let is_loss = matches!(sweep.task(), Task::Regression | Task::CostSensitive);
    let upgrade = |((stream, old), figures): ((Index, OldOutcome), OldFigures)| {
        let figures =
            figures.map(|[balanced_error, f1, macro_f1, precision, recall, rmse, auc, average_precision]| {
                Figures {
                    false_predictions: None,
                    balanced_error,
                    f1,
                    macro_f1,
                    precision,
                    recall,
                    rmse,
                    log_loss: None,
                    auc,
                    average_precision,
                }
                .into()
            });
        let OldOutcome { tally, hash, norm, held_out, .. } = old;
        let (test_error, test_loss) = if is_loss { (None, held_out) } else { (held_out, None) };
        (
            stream.thaw(),
            Outcome {
                tally: tally.thaw(),
                first_epoch: None,
                hash,
                norm,
                nonzero: 0,
                test_error,
                test_loss,
                figures,
                history: Box::default(),
            },
        )
    };
    let outcomes = outcomes.into_iter().zip(figures.into_iter().chain(std::iter::repeat(None))).map(upgrade);
    let outcomes = outcomes
        .filter(|(stream, own)| {
            !(lacks_log_loss(sweep, *stream) || (lacks_positives(sweep, &own.tally) && own.tally.running()))
        })
        .collect();
    // The first release omitted some bounds for kernel learners. The second flipped a bit of their keys, so that only its own
    // certificates matched. Flipping the bit here makes version 2's keys match today's, and version 1's not.
    let mut certificates = certificates.thaw();
    for (stream, key, _) in certificates.iter_mut().filter(|(stream, ..)| *stream < sweep.streams()) {
        let design = &sweep.grid_of_stream(*stream).design;
        *key ^= u64::from(design.has_kernel() && design.rule.is_passive_aggressive());
    }
    Ok((super::identity(identity, sweep), Finished { outcomes, certificates }))
}

pub(in crate::store) fn waves(
    version: u32,
    payload: &[u8],
    sweep: &Sweep,
) -> Result<(Identity, (Purpose, Vec<Wave>)), Flaw> {
    let (identity, (purpose, waves)) = envelope::read::<(format::Purpose, Vec<OldWave>)>(payload)?;
    let upgrade = |(streams, rounds, states, old): OldWave| Wave {
        streams: streams.thaw(),
        rounds,
        states: states.thaw(),
        histories: vec![Vec::new(); old.len()],
        first_epochs: Vec::new(),
    };
    let is_whole = |wave: &Wave| {
        !wave.streams.iter().any(|&stream| lacks_log_loss(sweep, stream))
            && (version > 1 || !wave.states.iter().any(|state| lacks_positives(sweep, &state.tally)))
    };
    Ok((
        super::identity(identity, sweep),
        (purpose.thaw(), waves.into_iter().map(upgrade).filter(is_whole).collect()),
    ))
}

/// Version 2 stores the source a second time, with the fields of a table's columns that version 1 lacks.
pub(in crate::store) fn learner_of_version_2(payload: &[u8]) -> Result<(String, Resumable), Flaw> {
    let (text, mut learnt, source) =
        envelope::unpack::<(String, format::Resumable, format::Source)>(payload)?.thaw();
    learnt.coding.source = source;
    Ok((text, learnt))
}
