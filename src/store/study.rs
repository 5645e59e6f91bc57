//! The folder of a study: its tables and report, and in `work` the outcomes of each sweep that has finished.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::Steps;
use super::Stored;
use super::envelope::{self, version_of_json};
use super::folder::{Claim, draft, sync, unwritable};
use super::format::{Identity, with_original_names};
use super::names::{self, BOUNDS, CURVES, MANIFEST, PAGE, STUDY};
use crate::error::{Result, input_error, refuse};
use crate::experiment::{Entry, Experiment, OutputOptions, Protocol, Study, Sweep};
use crate::results::study::StudyResults;

const VERSION: u32 = 2;
const WORK: &str = "work";
const FILES: [&str; 11] = [
    "study.csv",
    "ranks.csv",
    "pairs.csv",
    "timing.csv",
    CURVES,
    BOUNDS,
    "study.md",
    "study.tex",
    "matrix.tex",
    PAGE,
    STUDY,
];

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    program_version: String,
    /// A hash of everything that determines the results.
    identity: String,
    warnings: Vec<String>,
    study_file: String,
    /// In the order of their streams. Version 1 has none.
    #[serde(default)]
    trials: Vec<StoredTrial>,
}

/// The sweep that a row of `study.csv` stands for.
#[derive(Clone, Serialize, Deserialize)]
struct StoredTrial {
    streams: usize,
    identity: Identity,
    experiment_file: String,
}

/// The folder of a finished study.
#[derive(Debug, Clone)]
pub struct StoredStudy(PathBuf);

impl StoredStudy {
    /// `None` unless the folder holds a finished study.
    pub fn at(folder: &Path) -> Option<Self> {
        // A sweep that was forced into a study's folder leaves the study's manifest there.
        (folder.join(STUDY).exists() && !folder.join(MANIFEST).exists()).then(|| Self(folder.into()))
    }

    fn read(&self, name: &str) -> Result<String> {
        let path = self.0.join(name);
        std::fs::read_to_string(&path).map_err(|cause| {
            input_error!(
                "{}: cannot be read: {cause}; run the study again in this folder, which reuses its work",
                path.display()
            )
        })
    }

    /// The matrix of data sets and learners in Markdown.
    pub fn markdown(&self) -> Result<String> {
        self.read("study.md")
    }

    /// The same matrix as a LaTeX table that needs no package.
    pub fn latex(&self) -> Result<String> {
        self.read("matrix.tex")
    }

    /// The path of `report.html`.
    pub fn page(&self) -> Result<PathBuf> {
        self.read(PAGE).map(|_| self.0.join(PAGE))
    }
}

/// One stream of a stored sweep or study, which can be run again.
#[derive(Debug)]
pub struct StoredStream {
    /// The experiment that has the stream. Its paths may be changed, if the data has moved.
    pub experiment: Experiment,
    /// The stream's number within that experiment.
    pub stream: usize,
    owner: Owner,
}

/// The stored work that a stream belongs to.
#[derive(Debug)]
enum Owner {
    Sweep(Box<Stored>),
    Trial(PathBuf, Identity),
}

impl StoredStream {
    /// `stream` is a number from a sweep's `streams.csv`, or counts on from a `first_stream` in a study's `study.csv`.
    pub fn open(folder: &Path, stream: usize) -> Result<Self> {
        let path = folder.join(STUDY);
        let Some(study) = StoredStudy::at(folder) else {
            let stored = Stored::open(folder)?;
            return Ok(Self { experiment: stored.experiment()?, stream, owner: Owner::Sweep(stored.into()) });
        };
        let manifest = serde_json::from_str::<Manifest>(&study.read(STUDY)?)
            .ok()
            .filter(|own| own.format_version == VERSION);
        let Some(Manifest { trials, .. }) = manifest else {
            refuse!(
                "{}: it is damaged or from another version; run the study again in this folder",
                path.display()
            );
        };
        let mut first = 0;
        for StoredTrial { streams, identity, experiment_file } in trials {
            if stream < first + streams {
                let experiment =
                    Experiment::parse(&experiment_file).map_err(|error| error.at(path.display()))?;
                return Ok(Self {
                    experiment,
                    stream: stream - first,
                    owner: Owner::Trial(folder.into(), identity),
                });
            }
            first += streams;
        }
        refuse!("there is no stream {stream}, as the study has {first}; see `first_stream` in study.csv")
    }

    /// Reads the data, and refuses it if it is not what the stream ran on.
    pub fn sweep(&self) -> Result<Sweep> {
        let sweep = Sweep::read(&self.experiment)?;
        match &self.owner {
            Owner::Sweep(stored) => stored.check_matches(&sweep)?,
            Owner::Trial(folder, identity) => identity.check_is(&Identity::of(&sweep), folder)?,
        }
        Ok(sweep)
    }
}

pub(crate) struct StudyFolder {
    claim: Claim,
    identity: String,
    options: OutputOptions,
    pub steps: Steps,
    trials: Vec<StoredTrial>,
}

fn identity_of<'a>(study: &Study, sweeps: impl Iterator<Item = Option<&'a Sweep>>) -> String {
    let describe = |(Entry { name, experiment, .. }, sweep): (&Entry, Option<&Sweep>)| {
        let mut experiment = Experiment { learners: study.learners(None), ..experiment.clone() };
        (experiment.data.path, experiment.data.test, experiment.data.costs) = (None, None, None);
        // Always hash `version = 1`, so that a change of file format does not change a study's identity.
        let text = experiment.to_toml().split_once('\n').map(|(_, rest)| format!("version = 1\n{rest}"));
        format!(
            "{name} {:?} {}",
            sweep.map(|sweep| Identity::of(sweep).data),
            with_original_names(text.unwrap_or_default())
        )
    };
    let protocols = study.entries.iter().map(|entry| match entry.protocol {
        Protocol::Shuffled(count) => count.to_string(),
        Protocol::FileOrder(share) => share.to_string(),
    });
    let mut parts = Vec::from_iter(protocols);
    parts.dedup();
    let text = String::from_iter(
        parts.into_iter().chain(study.by.clone()).chain(study.entries.iter().zip(sweeps).map(describe)),
    );
    format!("{:016x}", XxHash3_64::oneshot(text.as_bytes()))
}

impl StudyFolder {
    /// `sweeps` has an item for each of the study's entries: its prepared data, or `None` if preparing it failed.
    pub fn claim<'a>(study: &Study, sweeps: impl Iterator<Item = Option<&'a Sweep>>) -> Result<Self> {
        let (options, identity) = (study.common.output.clone(), identity_of(study, sweeps));
        let path = options
            .out
            .clone()
            .unwrap_or_else(|| Path::new("results").join(format!("{}-{}", study.stem, &identity[..8])));
        let claim = Claim::new(path.clone())?;
        let earlier = std::fs::read(path.join(STUDY)).unwrap_or_default();
        let foreign = match (version_of_json(&earlier), serde_json::from_slice::<Manifest>(&earlier)) {
            (Ok(version), _) if version > VERSION => {
                Some(format!("a study of format {version}, from a newer streamsweep"))
            }
            (_, Ok(manifest)) => (manifest.identity != identity).then(|| "another study".into()),
            // A study killed while replacing its files leaves no manifest, but does leave its `work` folder.
            _ if path.join(WORK).exists() && !path.join(MANIFEST).exists() => None,
            _ => claim.first_of(names::all().chain(FILES)),
        };
        claim.check_is_free(foreign.as_ref(), options.force)?;
        let steps = Steps::new(claim.path.join(WORK), options.checkpoint_seconds);
        Ok(Self { claim, identity, options, steps, trials: Vec::new() })
    }

    pub fn path(&self) -> &Path {
        &self.claim.path
    }

    /// Records the sweep of the next trial that finished, so that its streams can be traced.
    pub fn add_trial(&mut self, sweep: &Sweep) {
        let (streams, identity) = (sweep.streams(), Identity::of(sweep));
        self.trials.push(StoredTrial { streams, identity, experiment_file: sweep.experiment.to_toml() });
    }

    pub fn write(&self, found: &StudyResults) -> Result<()> {
        self.replace_files(found).map_err(|cause| unwritable(self.path(), cause))
    }

    fn replace_files(&self, found: &StudyResults) -> std::io::Result<()> {
        let manifest = Manifest {
            format_version: VERSION,
            program_version: env!("CARGO_PKG_VERSION").into(),
            identity: self.identity.clone(),
            warnings: found.warnings.clone(),
            study_file: found.study.text.clone(),
            trials: self.trials.clone(),
        };
        let bounds = found.bounds();
        let content = |name: &str, writer: &mut dyn Write| match name {
            "study.csv" => found.table().write_csv(writer),
            "ranks.csv" => found.ranks().write_csv(writer),
            "pairs.csv" => found.pairs().write_csv(writer),
            "timing.csv" => found.timing().write_csv(writer),
            BOUNDS => bounds.iter().try_for_each(|bounds| bounds.write_csv(&mut *writer)),
            "matrix.tex" => writer.write_all(found.matrix_latex().as_bytes()),
            CURVES => found.curves().write_csv(writer),
            "study.md" => writer.write_all(found.markdown().as_bytes()),
            "study.tex" => writer.write_all(found.latex().as_bytes()),
            PAGE => writer.write_all(found.html().as_bytes()),
            _ => writer.write_all((serde_json::to_string_pretty(&manifest)? + "\n").as_bytes()),
        };
        let mut drafts = Vec::new();
        let is_left_out =
            |name| (name == PAGE && self.options.no_report) || (name == BOUNDS && bounds.is_none());
        for name in FILES.into_iter().filter(|&name| !is_left_out(name)) {
            let (draft, file) = draft(self.path().join(name), |writer| content(name, writer))?;
            sync(&file)?;
            drafts.push(draft);
        }
        let others = names::all().filter(|name| !FILES.contains(name));
        self.claim
            .replace(FILES.into_iter().rev().chain(others).map(|name| self.path().join(name)), drafts)?;
        let work = std::fs::read_dir(self.path().join(WORK))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let is_stale = |path: &PathBuf| {
            !self.steps.used.contains(path)
                && std::fs::read(path).is_ok_and(|bytes| envelope::open(&bytes).is_ok())
        };
        work.filter(is_stale).try_for_each(std::fs::remove_file)
    }
}
