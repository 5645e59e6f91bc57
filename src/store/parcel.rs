//! Shards without a shared file system: a sweep goes out as bytes, and each part comes back as bytes.

use super::envelope;
use crate::engine::{Engine, Event};
use crate::error::{Error, Result, input_error, refuse};
use crate::experiment::{Experiment, Shard, Sweep};
use crate::results::{Entries, Ledger, Results};

impl Sweep {
    /// The sweep with its data, for [`Sweep::unpack`] in the same release.
    pub fn pack(&self) -> Result<Vec<u8>, Error> {
        // Bounds are the merge's work.
        let experiment = Experiment { bounds: false, comparator: None, ..self.experiment.clone() };
        Ok(envelope::pack(&(env!("CARGO_PKG_VERSION"), experiment.to_toml(), &self.whole, &self.folding))?)
    }

    /// One shard of a packed sweep.
    pub fn unpack(bytes: &[u8], shard: Shard) -> Result<Self, Error> {
        const ADVICE: &str = "install one version of streamsweep on every machine";
        let (version, text, whole, folding): (String, String, _, _) = envelope::unpack(bytes)
            .map_err(|flaw| input_error!("the packed sweep cannot be read: {flaw}; {ADVICE}"))?;
        if version != env!("CARGO_PKG_VERSION") {
            refuse!("the sweep was packed by streamsweep {version}; {ADVICE}");
        }
        let mut experiment = Experiment::parse(&text)?;
        experiment.run.shard = Some(shard);
        Ok(Self::assemble(experiment, whole, folding, Default::default())?)
    }

    /// Joins the [`Results::part`] of every shard into the results of one run.
    pub fn merge(
        &self,
        engine: &Engine,
        parts: &[impl AsRef<[u8]>],
        mut observer: impl FnMut(Event),
    ) -> Result<Results<'_>, Error> {
        let (mut ledger, own) = (Ledger::new(self)?, self.identity());
        for (part, number) in parts.iter().zip(1..) {
            match envelope::read::<Entries>(part.as_ref()) {
                Ok((theirs, entries)) if (&theirs.plan, &theirs.data) == (&own.plan, &own.data) => {
                    ledger.restore(entries)
                }
                Ok(_) => refuse!("part {number} is of another experiment or other data; leave it out"),
                Err(flaw) => refuse!("part {number}: {flaw}; run that shard again"),
            }
        }
        if let Some(stream) = ledger.outcomes.iter().position(Option::is_none) {
            refuse!("no part has stream {stream}; give the part of every shard");
        }
        Ok(self.resume(engine, ledger, &mut observer)?)
    }
}

impl Results<'_> {
    /// A shard's outcomes, for [`Sweep::merge`]: the bytes of its `shard.bin`.
    pub fn part(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        // Writing to memory does not fail.
        let _ = envelope::write(&mut bytes, &self.sweep.identity(), &self.entries());
        bytes
    }
}
