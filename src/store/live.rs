//! The state and the folder of a live sweep.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::envelope::{self, Flaw, Parts};
use super::folder::{Claim, draft, sync, unwritable};
use super::format::{self, Identity};
use super::names::{self, LEADER, LIVE_STATE};
use super::output::draft_results;
use crate::backend::cpu::Resident;
use crate::backend::{Job, State};
use crate::data::{Coding, Examples, Running};
use crate::engine::{Wave, stream_of};
use crate::error::{Error, Result, excerpt, input_error, run_error};
use crate::experiment::Sweep;
use crate::learner::{Design, Extent};
use crate::results::Results;
use crate::results::leader::Leader;

/// All that a live sweep needs to go on.
#[derive(Debug, Clone)]
pub(crate) struct LiveState {
    /// What the user asked for, to recognise the same command by.
    pub request: String,
    /// An experiment file with all that the first rows settled.
    pub experiment: String,
    pub coding: Coding,
    pub notes: Vec<String>,
    pub running: Option<Running>,
    pub leader: Leader,
    /// One for each grid.
    pub cohorts: Vec<Cohort>,
    pub taken: Taken,
}

/// The streams of one grid, and the earlier rows that their states refer to.
#[derive(Debug, Clone)]
pub(crate) struct Cohort {
    pub wave: Wave,
    pub kept: Examples,
    /// While the CPU holds the words of linear streams, the wave's states have only their tallies.
    pub resident: Option<Resident>,
}

impl Cohort {
    /// Streams that have no history yet.
    pub fn of(settings: &[usize], states: Vec<State>, kept: Examples) -> Self {
        let wave = Wave { states, histories: vec![Vec::new(); settings.len()], ..Wave::fresh(settings) };
        Self { wave, kept, resident: None }
    }

    /// Streams that have learnt nothing. `kept` has the shape of the data, and no examples.
    pub fn blank(design: &Design, settings: &[usize], kept: Examples) -> Self {
        let sizes = design.layout().sizes(&kept, Extent::default());
        let blank = |_| State {
            weights: vec![0.0; sizes.weights],
            extra: vec![0.0; sizes.extra],
            ..State::default()
        };
        Self::of(settings, settings.iter().map(blank).collect(), kept)
    }

    pub fn state(&self, at: usize) -> Cow<'_, State> {
        let state = &self.wave.states[at];
        self.resident.as_ref().map_or(Cow::Borrowed(state), |own| Cow::Owned(own.state(at, state.tally)))
    }
}

/// The input that is in the state.
#[derive(Debug, Clone, Default)]
pub(crate) struct Taken {
    pub rows: u64,
    pub unlabelled: u64,
    pub files: Vec<TakenFile>,
    /// The file of predictions, and its length after those rows.
    pub predictions: Option<(String, u64)>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct TakenFile {
    pub path: String,
    /// How many of its rows were taken, a hash of them all, and one of the first.
    pub rows: u64,
    pub hash: u64,
    pub first_hash: u64,
    /// A hash of its bytes, once it has been read to its end.
    pub whole: Option<u64>,
}

/// A stored state, of which all but the streams has been read.
pub(crate) struct SavedLive<'a> {
    pub state: LiveState,
    waves: Parts<'a>,
    /// The file, unless the state came as bytes.
    path: Option<PathBuf>,
}

fn unusable(path: Option<&Path>, cause: impl Display) -> Error {
    match path {
        Some(path) => {
            input_error!("{}: {cause}; restore it from a copy, or start again with --force", path.display())
        }
        None => input_error!("the live sweep cannot be read: {cause}; save it again"),
    }
}

impl<'a> SavedLive<'a> {
    /// `None` if the folder has no state.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(LIVE_STATE);
        let Some(file) = path.exists().then(|| std::fs::File::open(&path)) else { return Ok(None) };
        Self::of(file.map_err(|cause| unusable(Some(&path), cause))?, Some(path)).map(Some)
    }

    pub fn of_bytes(bytes: &'a [u8]) -> Result<Self> {
        Self::of(Cursor::new(bytes), None)
    }

    fn of(source: impl Read + Seek + 'a, path: Option<PathBuf>) -> Result<Self> {
        let read = || {
            let mut waves = Parts::open(source)?;
            let header =
                envelope::unpack::<format::LiveHeader>(envelope::open(&waves.take::<Vec<u8>>()?)?.1)?;
            Ok((header.thaw(), waves))
        };
        let (state, waves) = read().map_err(|flaw: Flaw| unusable(path.as_deref(), flaw))?;
        Ok(Self { state, waves, path })
    }

    /// Reads the streams, which must have the shape of the sweep's. A cohort that has tiles gets their words there.
    pub fn finish(self, sweep: &Sweep) -> Result<LiveState> {
        let Self { mut state, mut waves, path } = self;
        let ensure = |fits: bool| if fits { Ok(()) } else { Err(Flaw::Damaged) };
        let mut read = || {
            ensure([waves.take()?, state.cohorts.len()] == [sweep.grids.len(); 2])?;
            for (grid, Cohort { wave, kept, resident }) in sweep.grids.iter().zip(&mut state.cohorts) {
                let (job, count) =
                    (Job { data: kept, design: &grid.design, streams: &[] }, grid.settings.len());
                *wave = format::read_wave(&mut waves, |wave, at, own| {
                    let setting =
                        wave.streams.get(at).filter(|own| at < count && grid.settings.contains(own));
                    ensure(
                        setting.is_some_and(|&at| own.fits(job, &stream_of(sweep, grid, at), wave.rounds)),
                    )?;
                    resident.iter_mut().for_each(|resident| resident.put(at, own));
                    Ok(())
                })?;
                ensure([wave.streams.len(), wave.states.len(), wave.histories.len()] == [count; 3])?;
            }
            ensure(state.leader.sums.len() == sweep.settings())
        };
        read().map_err(|flaw| unusable(path.as_deref(), flaw)).map(|()| state)
    }
}

impl LiveState {
    /// The header has labels, and so is in MessagePack. The waves are converted as they are written, to save memory.
    fn write(&self, writer: &mut dyn Write) -> std::io::Result<()> {
        let header = envelope::pack(&format::LiveHeader::new(self)).map_err(std::io::Error::other)?;
        let waves =
            Vec::from_iter(self.cohorts.iter().map(|own| format::wave_with(&own.wave, |at| own.state(at))));
        envelope::write(
            writer,
            &Identity { plan: "live".into(), data: String::new(), shard: None },
            &(header, waves),
        )
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write(&mut bytes)
            .map(|()| bytes)
            .map_err(|cause| run_error!("cannot be stored: {cause}; use fewer settings"))
    }
}

/// Names a line that an earlier request had and the present one lacks, and one for the reverse.
fn difference(earlier: &str, present: &str) -> String {
    let [earlier, present] = [earlier, present].map(|request| {
        let (experiment, half_life, classes): (String, Option<f64>, Vec<String>) =
            serde_json::from_str(request).unwrap_or_default();
        let mut lines =
            Vec::from_iter(experiment.lines().filter(|line| line.contains('=')).map(String::from));
        lines.extend(half_life.map(|rounds| format!("half_life = {rounds}")));
        lines.extend((!classes.is_empty()).then(|| format!("classes = {classes:?}")));
        lines
    });
    let only_in = |own: &[String], other: &[String]| {
        own.iter().find(|line| !other.contains(line)).map(|line| excerpt(line))
    };
    match (only_in(&earlier, &present), only_in(&present, &earlier)) {
        (Some(was), Some(is)) => format!(" (it has `{was}`, and not `{is}`)"),
        (Some(was), None) => format!(" (it has `{was}`)"),
        (None, Some(is)) => format!(" (it lacks `{is}`)"),
        (None, None) => String::new(),
    }
}

pub(crate) struct LiveFolder {
    claim: Claim,
    force: bool,
}

impl LiveFolder {
    pub fn claim(path: &Path, force: bool) -> Result<Self> {
        let claim = Claim::new(path.into())?;
        let is_own = path.join(LIVE_STATE).exists()
            && (path.join(LEADER).exists() || !path.join(names::MANIFEST).exists());
        claim.check_is_free(
            claim.first_of(names::all().chain([names::CHECKPOINT])).filter(|_| !is_own).as_ref(),
            force,
        )?;
        Ok(Self { claim, force })
    }

    /// The state that the same request saved here. `--force` starts again.
    pub fn earlier(&self, request: &str) -> Result<Option<SavedLive<'static>>> {
        let saved = if self.force { None } else { SavedLive::open(&self.claim.path)? };
        let theirs = saved.as_ref().map(|saved| &saved.state.request).filter(|theirs| *theirs != request);
        let other = theirs.map(|theirs| {
            format!("a live sweep with other learners or options{}", difference(theirs, request))
        });
        self.claim.check_is_free(other.as_ref(), false).map(|()| saved)
    }

    pub fn save(&self, state: &LiveState) -> Result<()> {
        let save = || {
            let (draft, file) = draft(self.claim.path.join(LIVE_STATE), |writer| state.write(writer))?;
            sync(&file)?;
            drop(file);
            self.claim.replace(std::iter::empty(), vec![draft])
        };
        save().map_err(|cause| unwritable(&self.claim.path, cause))
    }

    pub fn write(&self, results: &Results) -> Result<()> {
        let path = &self.claim.path;
        let drafts = draft_results(path, results, &Identity::of(&results.found.sweep), &|| false);
        drafts
            .and_then(|drafts| self.claim.replace(names::all().map(|name| path.join(name)), drafts))
            .map_err(|cause| unwritable(path, cause))
    }
}
