//! The results folder. A file appears whole or not at all, and another experiment's results are never overwritten
//! unasked.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::checkpoint::{Checkpoints, Remains};
use super::{MANIFEST, SHARD, Stored, draft, unwritable};
use crate::engine::{Engine, Event};
use crate::error::{Error, Result, refuse};
use crate::experiment::{Models, Sweep};
use crate::model::Model;
use crate::report::Report;
use crate::results::{Entries, Ledger, Results};

const LOCK: &str = ".lock";
const MODELS: &str = "models";
const MODEL: &str = "model.json";
const BOUNDS: &str = "bounds.csv";
/// Every file that a run may leave, but for those in [`MODELS`].
const FILES: [&str; 11] = [
    MANIFEST,
    SHARD,
    MODEL,
    "streams.csv",
    "summary.csv",
    "curves.csv",
    "comparisons.csv",
    BOUNDS,
    "report.html",
    "summary.md",
    "summary.tex",
];

/// A results folder, held for one run. Claim it before the run, so that a folder that cannot be used costs no work.
pub struct Folder<'a> {
    sweep: &'a Sweep,
    path: PathBuf,
    checkpoints: Checkpoints,
    remains: Remains,
    /// It holds a finished run of these streams, whose bounds and models are still true.
    is_rerun: bool,
    _lock: File,
}

impl<'a> Folder<'a> {
    /// Claims the folder that the sweep's [`out`](crate::RunOptions::out) names, or else one under `results/` that is
    /// named after the data and the experiment.
    pub fn claim(sweep: &'a Sweep) -> Result<Self, Error> {
        sweep.check_run()?;
        let (options, identity) = (&sweep.experiment.run, sweep.identity());
        let path = options.out.clone().unwrap_or_else(|| default_path(sweep));
        let shown = path.display();
        if path.is_file() {
            refuse!("{shown}: this is a file; name a folder with --out");
        }
        let mut opening = File::options();
        let lock = std::fs::create_dir_all(&path)
            .and_then(|()| opening.create(true).append(true).open(path.join(LOCK)));
        let lock = lock.map_err(|cause| unwritable(&path, cause))?;
        // Some network file systems have no locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            refuse!("{shown}: another run is using this folder; wait for it, or choose another with --out");
        }
        let checkpoints = Checkpoints::new(&path, identity.clone(), options.checkpoint_seconds)?;
        let mut remains = checkpoints
            .read()
            .or_else(|error| if options.force { Ok(Remains::default()) } else { Err(error) })?;
        let earlier = Stored::open(&path).ok().map(|stored| stored.identity);
        let is_rerun = !options.force && earlier.as_ref() == Some(&identity);
        // A run that was killed while it replaced its files has left no manifest, but a checkpoint.
        let owners =
            if remains.identities.is_empty() { Vec::from_iter(earlier) } else { remains.identities.clone() };
        let other = owners.iter().find(|&owner| *owner != identity);
        if !options.force {
            let what = match other {
                Some(other) if other.plan != identity.plan => Some("the work of another experiment".into()),
                Some(other) if other.data != identity.data => {
                    Some("work on other data, or the data has changed since".into())
                }
                Some(other) => {
                    Some(other.shard.as_ref().map_or("a whole run".into(), |shard| format!("shard {shard}")))
                }
                None if owners.is_empty() => {
                    FILES.iter().find(|name| path.join(name).exists()).map(|name| format!("another {name}"))
                }
                None => None,
            };
            if let Some(what) = what {
                refuse!("{shown}: this folder holds {what}; choose another --out, or pass --force");
            }
        }
        if other.is_some() || remains.identities.is_empty() {
            remains = Remains::with_damaged(remains.damaged);
            checkpoints.remove().map_err(|cause| unwritable(&path, cause))?;
        }
        Ok(Self { sweep, path, checkpoints, remains, is_rerun, _lock: lock })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs the sweep with checkpoints, going on from any that are there, and writes its results.
    pub fn run(&mut self, engine: &Engine, observer: impl FnMut(Event)) -> Result<Results<'a>, Error> {
        Ok(self.resume(engine, Vec::new(), observer)?)
    }

    /// Joins the shards of the sweep, and writes what one run would have written.
    pub fn merge(
        &mut self,
        shards: &[Stored],
        engine: &Engine,
        mut observer: impl FnMut(Event),
    ) -> Result<Results<'a>, Error> {
        Stored::check_shards(shards)?;
        Stored::disagreement(shards).inspect(|warning| observer(Event::Warning(warning)));
        let entries = shards.iter().map(|shard| {
            shard.check_matches(self.sweep)?;
            shard.entries()
        });
        Ok(self.resume(engine, entries.collect::<Result<_>>()?, observer)?)
    }

    fn resume(
        &mut self,
        engine: &Engine,
        merged: Vec<Entries>,
        mut observer: impl FnMut(Event),
    ) -> Result<Results<'a>> {
        let (mut ledger, remains) =
            (Ledger::new(self.sweep)?.kept_by(&mut self.checkpoints), std::mem::take(&mut self.remains));
        for path in &remains.damaged {
            observer(Event::Warning(&format!(
                "the checkpoint {} is damaged, so its work is done again",
                path.display()
            )));
        }
        remains.restore(&mut ledger).inspect(|note| observer(Event::Note(note)));
        merged.into_iter().for_each(|entries| ledger.restore(entries));
        let results = self.sweep.resume(engine, ledger, &mut observer)?;
        self.write(&results)?;
        Ok(results)
    }

    /// Writes results of the sweep that came from elsewhere, such as [`Sweep::merge`].
    pub fn write(&self, results: &Results) -> Result<(), Error> {
        if results.sweep.identity() != self.sweep.identity() {
            refuse!(
                "{}: this folder was claimed for another sweep; claim one for this sweep",
                self.path.display()
            );
        }
        Ok(self.replace_files(results).map_err(|cause| unwritable(&self.path, cause))?)
    }

    /// Earlier results stay whole until every new file is on disk. The manifest goes first and comes back last, so it
    /// never vouches for a mixture.
    fn replace_files(&self, results: &Results) -> std::io::Result<()> {
        let mut drafts = Vec::new();
        let mut add = |name: &str, must_last, write: &dyn Fn(&mut dyn Write) -> std::io::Result<()>| {
            let path = self.path.join(name);
            draft(&path, must_last, write).map(|draft| drafts.push((draft, path)))
        };
        add("streams.csv", true, &|writer| results.streams().write_csv(writer))?;
        if self.sweep.experiment.run.shard.is_some() {
            add(SHARD, true, &|writer| writer.write_all(&results.part()))?;
        } else {
            let tables = [
                ("summary.csv", results.summary()),
                ("curves.csv", results.curves()),
                ("comparisons.csv", results.comparisons()),
            ];
            for (name, table) in
                tables.into_iter().chain(self.sweep.wants_bounds().then(|| (BOUNDS, results.bounds())))
            {
                add(name, true, &|writer| table.write_csv(writer))?;
            }
            results
                .model()
                .map(|model| add(MODEL, true, &|writer| writer.write_all(model.to_json().as_bytes())))
                .transpose()?;
            for (setting, model) in results.saved_models() {
                std::fs::create_dir_all(self.path.join(MODELS))?;
                add(&format!("{MODELS}/setting-{setting}.json"), true, &|writer| {
                    writer.write_all(model.to_json().as_bytes())
                })?;
            }
            for (name, text) in Report::of(results).files() {
                add(name, false, &|writer| writer.write_all(text.as_bytes()))?;
            }
        }
        add(MANIFEST, true, &|writer| writeln!(writer, "{:#}", results.manifest()))?;

        self.checkpoints.mark()?;
        self.outdated().try_for_each(std::fs::remove_file)?;
        drafts.into_iter().try_for_each(|(draft, path)| draft.persist(path))?;
        self.checkpoints.remove()
    }

    /// The files of an earlier run, but for the bounds and models that a rerun does not ask for again.
    fn outdated(&self) -> impl Iterator<Item = PathBuf> {
        let keeps_bounds = self.is_rerun && !self.sweep.wants_bounds();
        // The same streams can come from data with other labels, columns or scales, which a model holds.
        let keeps_models = self.is_rerun
            && self.sweep.experiment.save_models == Models::Best(0)
            && self.path.join(MODELS).exists()
            && Model::read(self.path.join(MODEL))
                .is_ok_and(|earlier| earlier.coding.reads_like(&self.sweep.whole.coding));
        let files = FILES.into_iter().filter(move |&name| !(keeps_bounds && name == BOUNDS));
        let models = std::fs::read_dir(self.path.join(MODELS)).into_iter().flatten().flatten();
        let models = models
            .filter(move |entry| !keeps_models && entry.file_name().to_string_lossy().starts_with("setting-"))
            .map(|entry| entry.path());
        files.map(|name| self.path.join(name)).chain(models).filter(|path| path.exists())
    }
}

impl std::fmt::Debug for Folder<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Folder").field("path", &self.path).finish_non_exhaustive()
    }
}

fn default_path(sweep: &Sweep) -> PathBuf {
    let file =
        sweep.experiment.data.path.as_deref().and_then(Path::file_prefix).map(|name| name.to_string_lossy());
    let identity = sweep.identity();
    let hash = xxhash_rust::xxh3::xxh3_64([identity.plan, identity.data].concat().as_bytes()) >> 32;
    let shard =
        identity.shard.map(|shard| format!("-shard-{}", shard.replace('/', "-of-"))).unwrap_or_default();
    Path::new("results")
        .join(format!("{}-{hash:08x}{shard}", file.filter(|name| name != "-").unwrap_or("data".into())))
}
