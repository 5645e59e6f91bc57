//! The state and the folder of a live sweep.

use std::borrow::Cow;
use std::io::{Cursor, Read, Seek, Write};
use std::path::Path;

use super::envelope;
use super::folder::{Claim, draft, sync, unwritable};
use super::format::{self, Identity, Wire};
use super::names::{self, LEADER, LIVE_STATE};
use super::output::draft_results;
use crate::backend::cpu::Resident;
use crate::backend::{Job, State};
use crate::data::{Coding, Examples, Running};
use crate::engine::{Wave, stream_of};
use crate::error::{Result, input_error, refuse, run_error};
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

impl LiveState {
    /// `None` if the folder has no state.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(LIVE_STATE);
        let Some(file) = path.exists().then(|| std::fs::File::open(&path)) else { return Ok(None) };
        let unusable = |cause: &dyn std::fmt::Display| {
            input_error!("{}: {cause}; restore it from a copy, or start again with --force", path.display())
        };
        Self::parse(file.map_err(|cause| unusable(&cause))?).map(Some).map_err(|flaw| unusable(&flaw))
    }

    fn parse(source: impl Read + Seek) -> Result<Self, envelope::Flaw> {
        let (header, waves) = envelope::read_large::<(Vec<u8>, Vec<format::Wave>)>(source)?;
        Ok(envelope::unpack::<format::LiveHeader>(envelope::open(&header)?.1)?.with(waves.thaw()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::parse(Cursor::new(bytes))
            .map_err(|flaw| input_error!("the live sweep cannot be read: {flaw}; save it again"))
    }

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

    /// Refuses a state that does not have the shape of its own sweep's.
    pub fn check_fits(&self, sweep: &Sweep) -> Result<()> {
        let fits = |(grid, Cohort { wave, kept, .. }): (&crate::experiment::Grid, &Cohort)| {
            let job = Job { data: kept, design: &grid.design, streams: &[] };
            let is_whole =
                [wave.streams.len(), wave.states.len(), wave.histories.len()] == [grid.settings.len(); 3];
            is_whole
                && wave.streams.iter().zip(&wave.states).all(|(setting, state)| {
                    grid.settings.contains(setting)
                        && state.fits(job, &stream_of(sweep, grid, *setting), wave.rounds)
                })
        };
        let has_all = self.cohorts.len() == sweep.grids.len() && self.leader.sums.len() == sweep.settings();
        if !has_all || !sweep.grids.iter().zip(&self.cohorts).all(fits) {
            refuse!(
                "the saved state does not fit its experiment; restore it from a copy, or start again with --force"
            );
        }
        Ok(())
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
    pub fn earlier(&self, request: &str) -> Result<Option<LiveState>> {
        let state = if self.force { None } else { LiveState::read(&self.claim.path)? };
        let other = state
            .as_ref()
            .filter(|state| state.request != request)
            .map(|_| "a live sweep with other learners or options".into());
        self.claim.check_is_free(other.as_ref(), false).map(|()| state)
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
