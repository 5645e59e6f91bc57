//! The results folder of a run. A file appears whole or not at all, and another experiment's results are never
//! overwritten unasked.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use super::draft::{Draft, set_aside, sync_folder, unwritable};
use super::names::{self, BOUNDS, LOCK, MODEL, MODELS};
use super::result_files::draft_results;
use super::v1::Identity;
use super::{Checkpoints, Remains, Stored};
use crate::error::{Result, refuse};
use crate::experiment::{Models, Sweep};
use crate::model::Model;
use crate::results::Results;

pub(crate) struct Output<'a> {
    sweep: &'a Sweep,
    identity: Identity,
    pub path: PathBuf,
    pub checkpoints: Checkpoints,
    /// It holds a finished run of these streams, whose bounds and models are still true.
    is_rerun: bool,
    _lock: File,
}

pub(super) fn lock(path: &Path) -> Result<File> {
    let shown = path.display();
    if path.is_file() {
        refuse!("{shown}: this is a file; name a folder with --out");
    }
    // Windows cannot lock a file that is open only to append.
    let open = |()| File::options().create(true).write(true).truncate(false).open(path.join(LOCK));
    let lock = std::fs::create_dir_all(path).and_then(open).map_err(|cause| unwritable(path, cause))?;
    // Some network file systems have no locks, which is no reason not to run.
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        refuse!("{shown}: another run is using this folder; wait for it, or choose another with --out");
    }
    Ok(lock)
}

/// What a folder holds that is not this run's.
fn foreign_work(path: &Path, owners: &[Identity], own: &Identity) -> Option<String> {
    match owners.iter().find(|&owner| owner != own) {
        Some(other) if other.plan != own.plan => Some("the work of another experiment".into()),
        Some(other) if other.data != own.data => {
            Some("work on other data, or the data has changed since".into())
        }
        Some(other) => {
            Some(other.shard.as_ref().map_or("a whole run".into(), |shard| format!("shard {shard}")))
        }
        None if owners.is_empty() => {
            names::all().find(|name| path.join(name).exists()).map(|name| format!("another {name}"))
        }
        None => None,
    }
}

impl<'a> Output<'a> {
    /// Locks the sweep's folder, and gives what an earlier run of the same streams left there.
    pub fn claim(sweep: &'a Sweep) -> Result<(Self, Remains)> {
        let (options, identity) = (&sweep.experiment.run, Identity::of(sweep));
        let path = options.out.clone().unwrap_or_else(|| default_path(sweep, &identity));
        let lock = lock(&path)?;
        let checkpoints = Checkpoints::new(&path, identity.clone(), options.checkpoint_seconds)?;
        let mut remains = checkpoints
            .read()
            .or_else(|error| if options.force { Ok(Remains::default()) } else { Err(error) })?;
        let earlier = Stored::open(&path).ok().map(|stored| stored.manifest.identity);
        let is_rerun = !options.force && earlier.as_ref() == Some(&identity);
        // A run that was killed while it replaced its files has left no manifest, but a checkpoint.
        let owners =
            if remains.identities.is_empty() { Vec::from_iter(earlier) } else { remains.identities.clone() };
        let foreign = foreign_work(&path, &owners, &identity);
        if let Some(what) = foreign.as_ref().filter(|_| !options.force) {
            refuse!("{}: this folder holds {what}; choose another --out, or pass --force", path.display());
        }
        if foreign.is_some() || remains.identities.is_empty() {
            remains = Remains { damaged: remains.damaged, ..Remains::default() };
            checkpoints.remove().map_err(|cause| unwritable(&path, cause))?;
        }
        Ok((Self { sweep, identity, path, checkpoints, is_rerun, _lock: lock }, remains))
    }

    pub fn write(&self, results: &Results) -> Result<()> {
        let theirs = results.found.sweep;
        if !std::ptr::eq(theirs, self.sweep) && Identity::of(theirs) != self.identity {
            refuse!(
                "{}: this folder was claimed for another sweep; claim one for this sweep",
                self.path.display()
            );
        }
        self.replace_files(results).map_err(|cause| unwritable(&self.path, cause))
    }

    /// Earlier results stay whole until every new file is on disk. The manifest goes first and comes back last, so it
    /// never vouches for a mixture.
    fn replace_files(&self, results: &Results) -> std::io::Result<()> {
        let drafts = draft_results(&self.path, results, &self.identity)?;
        self.checkpoints.mark()?;
        let _deleted_on_return = set_aside(self.outdated())?;
        drafts.into_iter().try_for_each(Draft::persist)?;
        let folders = [self.path.join(MODELS), self.path.clone()];
        folders.iter().filter(|folder| folder.exists()).try_for_each(|folder| sync_folder(folder))?;
        self.checkpoints.remove()
    }

    /// The files of an earlier run, but for the bounds and models that a rerun does not ask for again.
    fn outdated(&self) -> impl Iterator<Item = PathBuf> {
        let keeps_bounds = self.is_rerun && !self.sweep.experiment.wants_bounds();
        // The same streams can come from data with other labels, columns or scales, which a model holds.
        let keeps_models = self.is_rerun
            && self.sweep.experiment.save_models == Models::Best(0)
            && self.path.join(MODELS).exists()
            && Model::read(self.path.join(MODEL))
                .is_ok_and(|earlier| earlier.coding.reads_like(&self.sweep.whole.coding));
        let files = names::all().filter(move |&name| !(keeps_bounds && name == BOUNDS));
        let models = std::fs::read_dir(self.path.join(MODELS)).into_iter().flatten().flatten();
        let models = models
            .filter(move |entry| !keeps_models && entry.file_name().to_string_lossy().starts_with("setting-"))
            .map(|entry| entry.path());
        files.map(|name| self.path.join(name)).chain(models).filter(|path| path.exists())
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
