//! The results folder of a sweep.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::{Claim, unwritable};
use super::format::Identity;
use super::names::{self, BOUNDS, MODEL, MODELS};
use super::result_files::draft_results;
use super::{Checkpoints, Remains, Stored};
use crate::error::{Result, refuse};
use crate::experiment::{Models, Sweep};
use crate::model::Model;
use crate::results::Results;

pub(crate) struct Output<'a> {
    sweep: &'a Sweep,
    identity: Identity,
    claim: Claim,
    pub checkpoints: Checkpoints,
    /// It holds a finished run of these streams, whose bounds and models are still true.
    is_rerun: bool,
}

/// What a folder holds that is not this run's.
fn foreign_work(claim: &Claim, owners: &[Identity], own: &Identity) -> Option<String> {
    match owners.iter().find(|&owner| owner != own) {
        Some(other) if other.plan != own.plan => Some("the work of another experiment".into()),
        Some(other) if other.data != own.data => {
            Some("work on other data, or the data has changed since".into())
        }
        Some(other) => {
            Some(other.shard.as_ref().map_or("a whole run".into(), |shard| format!("shard {shard}")))
        }
        None if owners.is_empty() => claim.first_of(names::all()),
        None => None,
    }
}

impl<'a> Output<'a> {
    /// Locks the sweep's folder, and gives what an earlier run of the same streams left there.
    pub fn claim(sweep: &'a Sweep) -> Result<(Self, Remains)> {
        let (options, identity) = (&sweep.experiment.output, Identity::of(sweep));
        let path = options.out.clone().unwrap_or_else(|| default_path(sweep, &identity));
        let claim = Claim::new(path.clone())?;
        let checkpoints = Checkpoints::new(&path, identity.clone(), options.checkpoint_seconds)?;
        let mut remains = checkpoints
            .read(sweep)
            .or_else(|error| if options.force { Ok(Remains::default()) } else { Err(error) })?;
        let earlier = Stored::open(&path).ok().map(|stored| stored.manifest.identity);
        let is_rerun = !options.force && earlier.as_ref() == Some(&identity);
        // A run that was killed while it replaced its files has left no manifest, but a checkpoint.
        let owners =
            if remains.identities.is_empty() { Vec::from_iter(earlier) } else { remains.identities.clone() };
        let foreign = foreign_work(&claim, &owners, &identity);
        claim.check_is_free(foreign.as_ref(), options.force)?;
        if foreign.is_some() || remains.identities.is_empty() {
            remains = Remains { damaged: remains.damaged, ..Remains::default() };
            checkpoints.remove().map_err(|cause| unwritable(&path, cause))?;
        }
        Ok((Self { sweep, identity, claim, checkpoints, is_rerun }, remains))
    }

    pub fn path(&self) -> &Path {
        &self.claim.path
    }

    pub fn write(&self, results: &Results) -> Result<()> {
        let theirs = &results.found.sweep;
        let is_same = Arc::ptr_eq(&theirs.whole, &self.sweep.whole)
            && theirs.experiment.output.shard == self.sweep.experiment.output.shard;
        if !is_same && Identity::of(theirs) != self.identity {
            refuse!(
                "{}: this folder was claimed for another sweep; claim one for this sweep",
                self.path().display()
            );
        }
        self.replace_files(results).map_err(|cause| unwritable(self.path(), cause))
    }

    /// Earlier results stay whole until every new file is on disk.
    fn replace_files(&self, results: &Results) -> std::io::Result<()> {
        let drafts = draft_results(self.path(), results, &self.identity)?;
        self.checkpoints.mark()?;
        self.claim.replace(self.outdated(), drafts)?;
        self.checkpoints.remove()
    }

    /// The files of an earlier run, but for the bounds and models that a rerun does not ask for again.
    fn outdated(&self) -> impl Iterator<Item = PathBuf> {
        let keeps_bounds = self.is_rerun && !self.sweep.experiment.wants_bounds();
        // The same streams can come from data with other labels, columns or scales, which a model holds.
        let keeps_models = self.is_rerun
            && self.sweep.experiment.save_models == Models::Best(0)
            && self.path().join(MODELS).exists()
            && Model::read(self.path().join(MODEL))
                .is_ok_and(|earlier| earlier.coding.reads_like(&self.sweep.whole.coding));
        let files = names::all().filter(move |&name| !(keeps_bounds && name == BOUNDS));
        let models = std::fs::read_dir(self.path().join(MODELS)).into_iter().flatten().flatten();
        let models = models
            .filter(move |entry| !keeps_models && entry.file_name().to_string_lossy().starts_with("setting-"))
            .map(|entry| entry.path());
        files.map(|name| self.path().join(name)).chain(models)
    }
}

fn default_path(sweep: &Sweep, identity: &Identity) -> PathBuf {
    let file =
        sweep.experiment.data.path.as_deref().and_then(Path::file_prefix).map(|name| name.to_string_lossy());
    let hash = twox_hash::XxHash3_64::oneshot(format!("{}{}", identity.plan, identity.data).as_bytes()) >> 32;
    let shard = identity
        .shard
        .as_ref()
        .map(|shard| format!("-shard-{}", shard.replace('/', "-of-")))
        .unwrap_or_default();
    Path::new("results")
        .join(format!("{}-{hash:08x}{shard}", file.filter(|name| name != "-").unwrap_or("data".into())))
}
