//! The `checkpoint` folder: numbered files of finished work, and one file of the waves under way.
//!
//! Each file stands alone. Whatever is missing or damaged is simply done again, with the same bits.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::bytes::read_finished;
use super::envelope::{self, Flaw};
use super::folder::{draft, sync, unwritable};
use super::format::{self, Identity, Wire};
use super::names::CHECKPOINT;
use super::upgrade;
use crate::bounds::Certificate;
use crate::engine::{Outcome, Wave};
use crate::error::{Result, refuse};
use crate::experiment::Sweep;

const WAVES: &str = "waves.bin";
/// The time until the next checkpoint is at least this multiple of the time that the last one took.
const WORK_FOR_EACH: u32 = 30;

pub(crate) struct Checkpoints {
    path: PathBuf,
    identity: Identity,
    /// The number of the next file of finished work.
    next: u64,
    interval: Option<Duration>,
    started: Instant,
    due: Instant,
}

/// What an earlier run left.
#[derive(Default)]
pub(crate) struct SavedWork {
    pub(super) identities: Vec<Identity>,
    pub damaged: Vec<PathBuf>,
    pub finished: Vec<Finished>,
    pub waves: (Purpose, Vec<Wave>),
}

impl SavedWork {
    pub fn of(finished: Finished) -> Self {
        Self { finished: vec![finished], ..Self::default() }
    }

    /// Parses one checkpoint file from any run, holding either finished work or waves.
    pub fn of_bytes(bytes: &[u8], sweep: &Sweep) -> Self {
        let mut saved = Self::default();
        let _ = [false, true].map(|has_waves| saved.take_in(bytes, has_waves, sweep));
        saved
    }

    fn take_in(&mut self, bytes: &[u8], has_waves: bool, sweep: &Sweep) -> Result<(), Flaw> {
        if has_waves {
            let (identity, waves) = match envelope::open(bytes)? {
                (format::VERSION, payload) => envelope::read::<(format::Purpose, Vec<format::Wave>)>(payload)
                    .map(|(identity, own)| (identity, own.thaw()))?,
                (version, payload) => upgrade::waves(version, payload, sweep)?,
            };
            self.identities.push(identity);
            self.waves = waves;
        } else {
            let (identity, finished) = read_finished(bytes, sweep)?;
            self.identities.push(identity);
            self.finished.push(finished);
        }
        Ok(())
    }
}

fn number_of(path: &Path) -> Option<u64> {
    path.file_name()?.to_str()?.strip_prefix("done-")?.strip_suffix(".bin")?.parse().ok()
}

impl Checkpoints {
    pub(super) fn new(folder: &Path, identity: Identity, seconds: Option<f64>) -> Result<Self> {
        let Ok(interval) =
            seconds.map(|seconds| Duration::try_from_secs_f64(seconds.clamp(-1.0, 1e9))).transpose()
        else {
            refuse!("--checkpoint-seconds must be a number, 0 or more");
        };
        let (path, started) = (folder.join(CHECKPOINT), Instant::now());
        let mut checkpoints = Self { path, identity, next: 0, interval, started, due: started };
        checkpoints.next = checkpoints
            .files()
            .iter()
            .filter_map(|path| number_of(path))
            .max()
            .map_or(0, |last| last.saturating_add(1));
        checkpoints.schedule(Duration::ZERO);
        Ok(checkpoints)
    }

    /// The identity of the run in `folder`, if an earlier release left checkpoints of one there.
    pub(super) fn old_identity(folder: &Path) -> Option<Identity> {
        let mut files = std::fs::read_dir(folder.join(CHECKPOINT)).ok()?.flatten().map(|entry| entry.path());
        let bytes =
            files.find_map(|path| std::fs::read(path).ok().filter(|bytes| envelope::open(bytes).is_ok()))?;
        let (_, payload) = envelope::open(&bytes).ok().filter(|&(version, _)| version < format::VERSION)?;
        envelope::read::<()>(payload).ok().map(|(identity, ())| identity)
    }

    fn schedule(&mut self, cost: Duration) {
        let usual = (self.started.elapsed() / 10).clamp(Duration::from_secs(1), Duration::from_secs(20));
        self.due = Instant::now() + self.interval.unwrap_or(usual.max(WORK_FOR_EACH * cost));
    }

    /// The checkpoint files, oldest first. Other files in the folder are ignored.
    fn files(&self) -> Vec<PathBuf> {
        let all = std::fs::read_dir(&self.path).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<_> =
            all.filter(|path| number_of(path).is_some() || path.ends_with(WAVES)).collect();
        files.sort_by_key(|path| number_of(path));
        files
    }

    pub(super) fn read(&self, sweep: &Sweep) -> Result<SavedWork> {
        let mut saved = SavedWork::default();
        for path in self.files() {
            match saved.take_in(&std::fs::read(&path).unwrap_or_default(), path.ends_with(WAVES), sweep) {
                Ok(()) => {}
                Err(Flaw::Damaged) => saved.damaged.push(path),
                Err(flaw) => {
                    refuse!("{}: {flaw}; install that one, or pass --force to start again", path.display())
                }
            }
        }
        Ok(saved)
    }

    /// Ensures that a checkpoint file exists, so that the folder's owner can be identified.
    pub(super) fn mark(&self) -> std::io::Result<()> {
        if self.files().is_empty() { self.write_waves(false, Purpose::Outcome, &[]) } else { Ok(()) }
    }

    pub(super) fn remove(&self) -> std::io::Result<()> {
        let all = std::fs::read_dir(&self.path).into_iter().flatten().flatten().map(|entry| entry.path());
        let drafts = all.filter(|path| path.to_string_lossy().ends_with(".bin.partial"));
        self.files().into_iter().chain(drafts).try_for_each(std::fs::remove_file)?;
        // The folder stays if it holds other files.
        let _ = std::fs::remove_dir(&self.path);
        Ok(())
    }

    /// Removes work that cannot be trusted, or is no longer needed.
    pub fn discard(&self) -> Result<()> {
        self.remove().map_err(|cause| unwritable(&self.path, cause))
    }

    fn write(
        &self,
        name: &str,
        must_last: bool,
        content: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> std::io::Result<()> {
        std::fs::create_dir_all(&self.path)?;
        let (draft, file) = draft(self.path.join(name), content)?;
        if must_last {
            sync(&file)?;
        }
        drop(file);
        draft.persist()
    }

    fn write_waves(&self, must_last: bool, purpose: Purpose, waves: &[&Wave]) -> std::io::Result<()> {
        let value =
            (format::Purpose::freeze(&purpose), Vec::from_iter(waves.iter().map(|wave| format::wave(wave))));
        self.write(WAVES, must_last, |writer| envelope::write(writer, &self.identity, &value))
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// Adds what has finished since the last checkpoint, and replaces the waves. `began` is when this checkpoint was started.
    pub fn save(
        &mut self,
        outcomes: &[(usize, &Outcome)],
        certificates: &[Certified],
        purpose: Purpose,
        waves: &[&Wave],
        began: Instant,
    ) -> Result<()> {
        if !outcomes.is_empty() || !certificates.is_empty() {
            let value =
                format::finished(outcomes.iter().map(|&(stream, own)| (stream, own, true)), certificates);
            let content = |writer: &mut dyn Write| envelope::write(writer, &self.identity, &value);
            self.write(&format!("done-{:06}.bin", self.next), true, content)
                .map_err(|cause| unwritable(&self.path, cause))?;
            self.next = self.next.saturating_add(1);
        }
        self.write_waves(true, purpose, waves).map_err(|cause| unwritable(&self.path, cause))?;
        self.schedule(began.elapsed());
        Ok(())
    }
}

/// Finished work, keyed by stream. A later entry for a stream replaces an earlier one.
#[derive(Default)]
pub(crate) struct Finished {
    pub outcomes: Vec<(usize, Outcome)>,
    pub certificates: Vec<Certified>,
}

/// A stream's number, a hash of the options that chose its comparator, and its certificates.
pub(crate) type Certified = (usize, u64, Vec<Certificate>);

/// Why some streams are running, since one stream may run for several reasons.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    #[default]
    Outcome,
    Model,
    Comparator,
}
