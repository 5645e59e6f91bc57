//! What travels as bytes: a pickled learner, a sweep on its way to a worker, and a shard's part on its way back.

use super::envelope::Flaw;
use super::v1::{self, Identity, Wire};
use super::{Finished, envelope, v2};
use crate::error::{Result, input_error, refuse};
use crate::experiment::{Experiment, Search, Shard, Sweep};
use crate::model::Learnt;
use crate::results::Results;

pub(crate) fn pack_learner(experiment: &Experiment, learnt: &Learnt) -> Result<Vec<u8>> {
    let (text, first) = (experiment.to_toml(), v1::Learnt::freeze(learnt));
    match v2::Source::freeze(&learnt.coding.source) {
        Some(source) => envelope::pack(v2::VERSION, &(text, first, source)),
        None => envelope::pack(v1::VERSION, &(text, first)),
    }
}

pub(crate) fn unpack_learner(bytes: &[u8]) -> Result<(Experiment, Learnt)> {
    let unpacked: Result<(String, v1::Learnt, Option<v2::Source>), _> =
        match envelope::unpack(bytes, v1::VERSION) {
            Err(Flaw::Newer(v2::VERSION)) => envelope::unpack(bytes, v2::VERSION),
            first => first.map(|(text, first)| (text, first, None)),
        };
    let (text, first, source) =
        unpacked.map_err(|flaw| input_error!("the stored learner cannot be read: {flaw}; fit it again"))?;
    let mut learnt = first.thaw();
    learnt.coding.source = source.map_or(learnt.coding.source, v2::Source::thaw);
    Ok((Experiment::parse(&text)?, learnt))
}

/// This is never stored, and only the same release reads it, so it holds the library's own types.
pub(crate) fn pack_sweep(sweep: &Sweep) -> Result<Vec<u8>> {
    if sweep.experiment.search == Search::Halving || sweep.experiment.run.reuse.is_some() {
        refuse!(
            "a sweep with --search halving or --reuse cannot be split among workers; run it in one process"
        );
    }
    // Bounds are the merge's work.
    let experiment = Experiment { bounds: false, comparator: None, ..sweep.experiment.clone() };
    envelope::pack(
        v2::VERSION,
        &(env!("CARGO_PKG_VERSION"), experiment.to_toml(), &sweep.whole, &sweep.folding),
    )
}

pub(crate) fn unpack_sweep(bytes: &[u8], shard: Shard) -> Result<Sweep> {
    const ADVICE: &str = "install one version of streamsweep on every machine";
    let (version, text, whole, folding): (String, String, _, _) = envelope::unpack(bytes, v2::VERSION)
        .map_err(|flaw| input_error!("the packed sweep cannot be read: {flaw}; {ADVICE}"))?;
    if version != env!("CARGO_PKG_VERSION") {
        refuse!("the sweep was packed by streamsweep {version}; {ADVICE}");
    }
    let mut experiment = Experiment::parse(&text)?;
    experiment.run.shard = Some(shard);
    Sweep::assemble(experiment, whole, folding, Default::default())
}

/// The bytes of a `shard.bin`.
pub(crate) fn pack_part(results: &Results) -> Vec<u8> {
    let (found, mut bytes) = (&results.found, Vec::new());
    let part = Vec::from_iter(found.streams.iter().copied().zip(&found.outcomes));
    // Writing to memory does not fail.
    let _ = v2::write_finished(&mut bytes, &Identity::of(found.sweep), &part, &[]);
    bytes
}

/// Refuses parts of another sweep.
pub(crate) fn unpack_parts(sweep: &Sweep, parts: &[impl AsRef<[u8]>]) -> Result<Vec<Finished>> {
    let own = Identity::of(sweep);
    parts
        .iter()
        .zip(1..)
        .map(|(part, number)| match v2::read_finished(part.as_ref()) {
            Ok((theirs, finished)) if own.is_of_one_sweep_with(&theirs) => Ok(finished),
            Ok(_) => refuse!("part {number} is of another experiment or other data; leave it out"),
            Err(flaw) => refuse!("part {number}: {flaw}; run that shard again"),
        })
        .collect()
}
