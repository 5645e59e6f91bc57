//! A finished results folder, opened again.

use std::path::{Path, PathBuf};

use super::{MANIFEST, SHARD, draft, envelope, unwritable};
use crate::error::{Error, Failure, Result, input_error, refuse, shortlist};
use crate::experiment::{Experiment, Identity, Shard, Sweep};
use crate::report::Report;
use crate::results::{Entries, FORMAT_VERSION, Table};

/// The results of an earlier run, or of one of its shards.
#[derive(Debug, Clone)]
pub struct Stored {
    path: PathBuf,
    manifest: serde_json::Value,
    pub(super) identity: Identity,
}

impl Stored {
    /// Opens a folder of this release or an earlier one.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, Error> {
        let path = path.into();
        let shown = path.display();
        let bytes =
            std::fs::read(path.join(MANIFEST)).map_err(|cause| match path.join("checkpoint").exists() {
                true => {
                    input_error!("{shown}: the run has not finished; give its command again to resume it")
                }
                false => {
                    input_error!("{shown}: cannot read {MANIFEST}: {cause}; give the results folder of a run")
                }
            })?;
        let damaged =
            |cause| input_error!("{shown}: {MANIFEST} is damaged ({cause}); run the experiment again");
        let manifest: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if let Some(version) =
            manifest["format_version"].as_u64().filter(|&version| version != FORMAT_VERSION)
        {
            refuse!(
                "{shown}: it has format {version}, but this streamsweep reads {FORMAT_VERSION}; install a newer one"
            );
        }
        let identity = serde_json::from_value(manifest["identity"].clone()).map_err(damaged)?;
        Ok(Self { path, manifest, identity })
    }

    /// The experiment that made it, with every run option at its default.
    pub fn experiment(&self) -> Result<Experiment, Error> {
        let text = self.manifest["experiment_file"].as_str().unwrap_or_default();
        Experiment::parse(text)
            .map_err(|error| Failure::from(error).at(self.path.join(MANIFEST).display()).into())
    }

    /// Refuses a sweep whose streams are not those stored here.
    pub fn check_matches(&self, sweep: &Sweep) -> Result<(), Error> {
        let (identity, shown) = (sweep.identity(), self.path.display());
        if identity.data != self.identity.data {
            refuse!("{shown}: the data is not what this run had; give that with --data and --test");
        }
        if identity.plan != self.identity.plan {
            refuse!("{shown}: this is the work of another experiment; give the right folder");
        }
        Ok(())
    }

    /// Its report, from its CSV files alone.
    pub fn report(&self) -> Result<Report<'static>, Error> {
        if let Some(shard) = &self.identity.shard {
            refuse!(
                "{}: this is shard {shard}; join the shards first, with `streamsweep merge`",
                self.path.display()
            );
        }
        let read = |name: &str| Table::read_csv(&self.path.join(name));
        let bounds = self.path.join("bounds.csv").exists().then(|| read("bounds.csv")).transpose()?;
        Ok(Report::new(
            self.manifest.clone(),
            [read("summary.csv")?, read("curves.csv")?, read("comparisons.csv")?],
            bounds,
        ))
    }

    /// Writes `report.html`, `summary.md` and `summary.tex` again.
    pub fn redraw(&self) -> Result<(), Error> {
        let write = |(name, text): (&str, String)| {
            let path = self.path.join(name);
            Ok(draft(&path, false, |writer| writer.write_all(text.as_bytes()))?.persist(path)?)
        };
        Ok(self
            .report()?
            .files()
            .into_iter()
            .try_for_each(write)
            .map_err(|cause| unwritable(&self.path, cause))?)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses shards that are foreign, repeated or missing.
    pub fn check_shards(shards: &[Self]) -> Result<(), Error> {
        let Some(first) = shards.first() else {
            refuse!("there is nothing to merge; give the shards' folders")
        };
        let (mut found, mut parts) = (std::collections::BTreeMap::new(), None);
        for stored in shards {
            let (shown, others) = (stored.path.display(), first.path.display());
            let Some(shard) = stored.identity.shard.as_ref().and_then(|shard| shard.parse::<Shard>().ok())
            else {
                refuse!(
                    "{shown}: this is a whole run, not a shard; give folders that were written with --shard"
                );
            };
            if (&stored.identity.plan, &stored.identity.data) != (&first.identity.plan, &first.identity.data)
            {
                refuse!(
                    "{shown}: this shard is foreign, of another experiment or other data than {others}; leave one out"
                );
            }
            if *parts.get_or_insert(shard.parts) != shard.parts {
                refuse!("{shown}: shard {shard} is foreign, from another split than {others}; leave one out");
            }
            if let Some(earlier) = found.insert(shard.part, &stored.path) {
                refuse!("{shown}: shard {shard} is repeated, after {}; give it once", earlier.display());
            }
        }
        let parts = parts.unwrap_or(0);
        let missing: Vec<_> = (1..=parts)
            .filter(|part| !found.contains_key(part))
            .map(|part| format!("{part}/{parts}"))
            .collect();
        if !missing.is_empty() {
            refuse!("shard {} is missing; run it with --shard, and add its folder", shortlist(&missing, 20));
        }
        Ok(())
    }

    /// A warning if shards ask for different results from their streams.
    pub(super) fn disagreement(shards: &[Self]) -> Option<String> {
        let wishes = |stored: &Self| {
            let Experiment { curves, save_models, bounds, comparator, .. } = stored.experiment().ok()?;
            Some((stored.manifest["ranked_by"].clone(), curves, save_models, bounds, comparator.is_some()))
        };
        let (first, others) = shards.split_first()?;
        let own = wishes(first);
        let other = others.iter().find(|&other| wishes(other) != own)?;
        Some(format!(
            "{} and {} differ in --rank-by, --curves, --save-models or --bounds; name first the shard whose \
             options you want",
            first.path.display(),
            other.path.display()
        ))
    }

    pub(super) fn entries(&self) -> Result<Entries> {
        let path = self.path.join(SHARD);
        let unusable =
            |cause: &dyn std::fmt::Display| input_error!("{}: {cause}; run this shard again", path.display());
        match envelope::read(&std::fs::read(&path).map_err(|cause| unusable(&cause))?) {
            Ok((identity, entries)) if identity == self.identity => Ok(entries),
            Ok(_) => Err(unusable(&"it belongs to another run")),
            Err(flaw) => Err(unusable(&flaw)),
        }
    }
}
