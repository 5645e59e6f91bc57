//! Values passed as bytes: a pickled learner, a sweep sent to a worker, and the outcomes that a shard sends back.

use std::collections::BTreeSet;
use std::io::Write;

use super::envelope::{self, Flaw};
use super::format::{self, Identity, VERSION, Wire};
use super::{Finished, upgrade};
use crate::error::{Result, input_error, refuse};
use crate::experiment::{Experiment, Search, Shard, Sweep};
use crate::model::Resumable;
use crate::results::Results;

pub(crate) fn pack_learner(experiment: &Experiment, learnt: &Resumable) -> Result<Vec<u8>> {
    envelope::pack(&(experiment.to_toml(), format::Resumable::freeze(learnt)))
}

pub(crate) fn unpack_learner(bytes: &[u8]) -> Result<(Experiment, Resumable)> {
    let unpacked = envelope::open(bytes).and_then(|(version, payload)| match version {
        2 => upgrade::learner_of_version_2(payload),
        _ => envelope::unpack::<(String, format::Resumable)>(payload).map(Wire::thaw),
    });
    let (text, learnt) =
        unpacked.map_err(|flaw| input_error!("the stored learner cannot be read: {flaw}; fit it again"))?;
    Ok((Experiment::parse_stored(&text)?, learnt))
}

/// A packed sweep is never stored, and only the same release reads it, so it uses the library's own types.
pub(crate) fn pack_sweep(sweep: &Sweep) -> Result<Vec<u8>> {
    if sweep.experiment.search == Search::Halving || sweep.experiment.output.reuse.is_some() {
        refuse!(
            "a sweep with --search=halving or --reuse cannot be split among workers; run it in one process"
        );
    }
    // Bounds are checked by the merge, not by the workers.
    let experiment = Experiment { bounds: false, comparator: None, ..sweep.experiment.clone() };
    envelope::pack(&(
        env!("CARGO_PKG_VERSION"),
        experiment.to_toml(),
        &*sweep.whole,
        sweep.folding.as_deref(),
    ))
}

pub(crate) fn unpack_sweep(bytes: &[u8], shard: Shard) -> Result<Sweep> {
    const ADVICE: &str = "install one version of streamsweep on every machine";
    let (version, text, whole, folding): (String, String, _, _) = envelope::open(bytes)
        .and_then(|(_, payload)| envelope::unpack(payload))
        .map_err(|flaw| input_error!("the packed sweep cannot be read: {flaw}; {ADVICE}"))?;
    if version != env!("CARGO_PKG_VERSION") {
        refuse!("the sweep was packed by streamsweep {version}; {ADVICE}");
    }
    let mut experiment = Experiment::parse(&text)?;
    experiment.output.shard = Some(shard);
    Sweep::assemble(experiment, whole, folding, Default::default())
}

/// Writes an `outcomes.bin`. A shard keeps every history; a whole run keeps them only for settings that have curves.
pub(super) fn write_outcomes(
    writer: &mut dyn Write,
    results: &Results,
    identity: &Identity,
) -> std::io::Result<()> {
    let found = &results.found;
    let with_curves = BTreeSet::from_iter(&found.with_curves);
    let keeps_history =
        |stream| identity.shard.is_some() || with_curves.contains(&found.sweep.setting_of(stream));
    let outcomes =
        found.streams.iter().zip(&found.outcomes).map(|(&stream, own)| (stream, own, keeps_history(stream)));
    envelope::write(writer, identity, &format::finished(outcomes, &[]))
}

pub(crate) fn pack_part(results: &Results) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to memory does not fail.
    let _ = write_outcomes(&mut bytes, results, &Identity::of(&results.found.sweep));
    bytes
}

/// Reads finished work of any version, with its run's identity. Old versions are upgraded as if they came from `sweep`.
pub(super) fn read_finished(bytes: &[u8], sweep: &Sweep) -> Result<(Identity, Finished), Flaw> {
    match envelope::open(bytes)? {
        (VERSION, payload) => {
            envelope::read::<format::Finished>(payload).map(|(identity, own)| (identity, own.thaw()))
        }
        (version, payload) => upgrade::finished(version, payload, sweep),
    }
}

/// Refuses parts of another sweep.
pub(crate) fn unpack_parts(sweep: &Sweep, parts: &[impl AsRef<[u8]>]) -> Result<Vec<Finished>> {
    let own = Identity::of(sweep);
    parts
        .iter()
        .zip(1..)
        .map(|(part, number)| match read_finished(part.as_ref(), sweep) {
            Ok((theirs, finished)) if own.is_of_one_sweep_with(&theirs) => Ok(finished),
            Ok(_) => refuse!("part {number} is of another experiment or other data; leave it out"),
            Err(flaw) => refuse!("part {number}: {flaw}; run that shard again"),
        })
        .collect()
}
