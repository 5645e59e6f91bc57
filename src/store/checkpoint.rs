//! The `checkpoint` folder: numbered files of finished work, and one file of the waves under way.
//!
//! Each file stands alone. Whatever is missing or damaged is simply done again, with the same bits.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::envelope::{self, Flaw};
use super::{draft, unwritable};
use crate::engine::{Engine, Wave};
use crate::error::{Error, Result, refuse};
use crate::experiment::{Identity, Sweep};
use crate::results::{Entries, Keeper, Ledger, Purpose, Results};

const WAVES: &str = "waves.bin";
/// A checkpoint waits this many times as long as the last one took.
const WORK_FOR_EACH: u32 = 30;

pub(super) struct Checkpoints {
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
pub(super) struct Remains {
    pub identities: Vec<Identity>,
    pub damaged: Vec<PathBuf>,
    entries: Vec<Entries>,
    waves: Option<(Purpose, Vec<Wave>)>,
}

impl Remains {
    pub fn with_damaged(damaged: Vec<PathBuf>) -> Self {
        Self { damaged, ..Self::default() }
    }

    /// Says what was there, if anything.
    pub fn restore(self, ledger: &mut Ledger) -> Option<String> {
        self.entries.into_iter().for_each(|entries| ledger.restore(entries));
        ledger.waves = self.waves.unwrap_or((Purpose::Outcome, Vec::new()));
        let finished = ledger.outcomes.iter().flatten().count();
        let under_way: usize = ledger.waves.1.iter().map(|wave| wave.streams.len()).sum();
        (finished + under_way > 0)
            .then(|| format!("resuming: {finished} streams are finished, and {under_way} under way"))
    }
}

impl Sweep {
    /// Runs on from the bytes of one checkpoint file, whoever wrote it. For fuzzing; not part of the stable interface.
    #[doc(hidden)]
    pub fn resume_from(&self, engine: &Engine, bytes: &[u8]) -> Result<Results<'_>, Error> {
        let entries = Vec::from_iter(envelope::read(bytes).ok().map(|(_, entries)| entries));
        let waves = envelope::read(bytes).ok().map(|(_, waves)| waves);
        let mut ledger = Ledger::new(self)?;
        if (Remains { entries, waves, ..Remains::default() }).restore(&mut ledger).is_none()
            && !bytes.is_empty()
        {
            refuse!("there is no work in this checkpoint; start again");
        }
        Ok(self.resume(engine, ledger, &mut |_| {})?)
    }
}

fn number_of(path: &Path) -> Option<u64> {
    path.file_name()?.to_str()?.strip_prefix("done-")?.strip_suffix(".bin")?.parse().ok()
}

impl Checkpoints {
    pub fn new(folder: &Path, identity: Identity, seconds: Option<f64>) -> Result<Self> {
        let Ok(interval) =
            seconds.map(|seconds| Duration::try_from_secs_f64(seconds.clamp(-1.0, 1e9))).transpose()
        else {
            refuse!("--checkpoint-seconds must be a number, 0 or more");
        };
        let (path, started) = (folder.join("checkpoint"), Instant::now());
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

    fn schedule(&mut self, cost: Duration) {
        let usual = (self.started.elapsed() / 10).clamp(Duration::from_secs(1), Duration::from_secs(20));
        self.due = Instant::now() + self.interval.unwrap_or(usual.max(WORK_FOR_EACH * cost));
    }

    /// Its own files alone, oldest first.
    fn files(&self) -> Vec<PathBuf> {
        let all = std::fs::read_dir(&self.path).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<_> =
            all.filter(|path| number_of(path).is_some() || path.ends_with(WAVES)).collect();
        files.sort_by_key(|path| number_of(path));
        files
    }

    pub fn read(&self) -> Result<Remains> {
        let mut remains = Remains::default();
        for path in self.files() {
            let bytes = std::fs::read(&path).unwrap_or_default();
            let identity = match path.ends_with(WAVES) {
                true => {
                    envelope::read(&bytes).map(|(identity, waves)| (identity, remains.waves = Some(waves)))
                }
                false => envelope::read(&bytes)
                    .map(|(identity, entries)| (identity, remains.entries.push(entries))),
            };
            match identity {
                Ok((identity, ())) => remains.identities.push(identity),
                Err(Flaw::Damaged) => remains.damaged.push(path),
                Err(flaw) => {
                    refuse!("{}: {flaw}; install that one, or pass --force to start again", path.display())
                }
            }
        }
        Ok(remains)
    }

    /// Makes sure that a file here says whose folder this is.
    pub fn mark(&self) -> std::io::Result<()> {
        if self.files().is_empty() {
            self.write(WAVES, false, &(Purpose::Outcome, Vec::<Wave>::new()))
        } else {
            Ok(())
        }
    }

    pub fn remove(&self) -> std::io::Result<()> {
        let all = std::fs::read_dir(&self.path).into_iter().flatten().flatten().map(|entry| entry.path());
        let drafts = all.filter(|path| path.to_string_lossy().ends_with(".bin.partial"));
        self.files().into_iter().chain(drafts).try_for_each(std::fs::remove_file)?;
        // It stays if somebody else has put files there.
        let _ = std::fs::remove_dir(&self.path);
        Ok(())
    }

    fn write(&self, name: &str, must_last: bool, value: &impl Serialize) -> std::io::Result<()> {
        std::fs::create_dir_all(&self.path)?;
        let path = self.path.join(name);
        Ok(draft(&path, must_last, |writer| envelope::write(writer, &self.identity, value))?.persist(path)?)
    }
}

impl Keeper for Checkpoints {
    fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    fn save(&mut self, entries: &Entries, waves: (Purpose, &[&Wave]), began: Instant) -> Result<()> {
        if !entries.outcomes.is_empty() || !entries.certificates.is_empty() {
            self.write(&format!("done-{:06}.bin", self.next), true, entries)
                .map_err(|cause| unwritable(&self.path, cause))?;
            self.next = self.next.saturating_add(1);
        }
        self.write(WAVES, true, &waves).map_err(|cause| unwritable(&self.path, cause))?;
        self.schedule(began.elapsed());
        Ok(())
    }
}
