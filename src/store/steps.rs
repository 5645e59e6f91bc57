//! The saved work of a run that is made of several sweeps: a study, or a refining search.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::bytes::read_finished;
use super::folder::{Draft, draft, unwritable};
use super::format::Identity;
use super::{Checkpoints, Finished, SavedWork, pack_part};
use crate::error::Result;
use crate::experiment::Sweep;
use crate::results::Results;

/// A folder with a file for each finished sweep, and the checkpoints of the sweep under way.
pub(crate) struct Steps {
    path: PathBuf,
    checkpoint_seconds: Option<f64>,
    /// The files that belong to this run.
    pub(super) used: BTreeSet<PathBuf>,
}

impl Steps {
    pub(super) fn new(path: PathBuf, checkpoint_seconds: Option<f64>) -> Self {
        Self { path, checkpoint_seconds, used: BTreeSet::new() }
    }

    fn file_of(&mut self, identity: &Identity) -> PathBuf {
        let path = self.path.join(format!("{}-{}.bin", identity.plan, identity.data));
        self.used.insert(path.clone());
        path
    }

    /// The stored outcomes of a sweep that finished earlier. If they are missing or unreadable, the sweep runs again.
    pub fn finished(&mut self, sweep: &Sweep) -> Option<Finished> {
        let identity = Identity::of(sweep);
        let (owner, finished) = read_finished(&std::fs::read(self.file_of(&identity)).ok()?, sweep).ok()?;
        (owner == identity).then_some(finished)
    }

    /// The checkpoints and saved work of `sweep`. Only one sweep has checkpoints at a time, so another's are discarded.
    pub fn checkpoints(&self, sweep: &Sweep) -> Result<(Checkpoints, SavedWork)> {
        let identity = Identity::of(sweep);
        let checkpoints = Checkpoints::new(&self.path, identity.clone(), self.checkpoint_seconds)?;
        let saved = checkpoints
            .read(sweep)
            .ok()
            .filter(|saved| saved.identities.iter().all(|owner| *owner == identity));
        if saved.is_none() {
            checkpoints.discard()?;
        }
        Ok((checkpoints, saved.unwrap_or_default()))
    }

    /// Stores a finished sweep's outcomes. The file is not synced, since losing it only means running that sweep again.
    pub fn keep(&mut self, results: &Results) -> Result<()> {
        let place = self.file_of(&Identity::of(&results.found.sweep));
        let write = |()| draft(place, |writer| writer.write_all(&pack_part(results))).map(|(draft, _)| draft);
        std::fs::create_dir_all(&self.path)
            .and_then(write)
            .and_then(Draft::persist)
            .map_err(|cause| unwritable(&self.path, cause))
    }

    /// Removes this run's files, and then the folder if it is empty.
    pub fn discard(self) -> Result<()> {
        self.used.iter().try_for_each(std::fs::remove_file).map_err(|cause| unwritable(&self.path, cause))?;
        let _ = std::fs::remove_dir(&self.path);
        Ok(())
    }
}
