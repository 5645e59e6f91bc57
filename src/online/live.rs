//! [`LiveSweep`]: a whole grid that learns from rows as they come, and predicts with its leader.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use super::cohort::{Replica, Runner};
use super::settle::{FIRST_ROWS, UNFIT, assemble, check_size, for_stream, settle};
use crate::backend::cpu::Resident;
use crate::backend::{Picks, State, Stream};
use crate::data::{DataOptions, Dataset, Examples, Label, Piece, Prepared, Task};
use crate::engine::{Engine, Event, Mark, Outcome, Scoring, stream_of};
use crate::error::{Result, refuse, run_error};
use crate::experiment::{Curves, Experiment, Grid, Sweep};
use crate::learner::Tally;
use crate::model::{Model, Prediction, probability_of};
use crate::results::leader::{Leader, Record, is_kept, next_choice, summand};
use crate::results::{Findings, Metric, Results, curves};
use crate::store::{Cohort, LiveFolder, LiveState, SavedLive};

/// Limits on a window: its rounds, its entries, the tallies that are read in it, and its multiply-adds.
const MOST_ROUNDS: usize = 1 << 13;
const MOST_ENTRIES: usize = 1 << 18;
const MOST_TALLIES: usize = 1 << 16;
const MOST_WORK: f64 = 2e9;
const LEAST_ROUNDS: u32 = 64;

/// What only a live sweep has.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct LiveOptions {
    /// The rounds in which a setting's record fades by half. Without it, the record never fades.
    pub half_life: Option<f64>,
    /// The labels, of which the last of two is positive. Without them, the first rows' labels are taken.
    pub classes: Vec<String>,
}

impl LiveOptions {
    /// The options of a sweep that a live sweep refuses, as the command line spells them.
    pub fn refused() -> impl Iterator<Item = &'static str> {
        UNFIT.iter().map(|&(option, _)| option)
    }
}

/// The leader's prediction for a row, and for a binary logistic learner the probability of the positive class.
pub type Forecast = (Prediction, Option<f64>);

/// A grid of learners that take each row once, in memory that does not grow with the rows.
///
/// Its results do not depend on how the rows are cut into batches, on the threads or on the backend.
#[derive(Debug, Clone)]
pub struct LiveSweep {
    pub(super) sweep: Sweep,
    pub(super) state: LiveState,
    /// The streams of each cohort.
    streams: Vec<Vec<Stream>>,
    summand: fn(&Tally) -> f64,
    /// Encoded rows that have yet to be learnt.
    pending: Examples,
    /// The number of rows that a window holds, if they are like the latest.
    window: u32,
    /// An error left some streams ahead of others, so the state must not be used.
    is_broken: bool,
    elapsed: Duration,
}

fn blank_tiles(sweep: &Sweep, grid: &Grid, engine: &Engine) -> Result<Option<Resident>> {
    let streams = Vec::from_iter(grid.settings.clone().map(|setting| stream_of(sweep, grid, setting)));
    Runner { grid, streams: &streams }.blank_tiles(engine, &sweep.whole.examples)
}

impl LiveSweep {
    /// Settles the task, the labels, the columns, `gamma` and any balanced weights from the first 10,000 rows of `first`, and learns nothing yet.
    ///
    /// An [automatic](Experiment::automatic) experiment gets a standard grid. Read a file with [`Self::reading_options`].
    pub fn new(
        experiment: &Experiment,
        options: &LiveOptions,
        first: &Dataset,
        engine: &Engine,
    ) -> Result<Self> {
        if let Some(life) = options.half_life.filter(|&life| !(life > 0.0 && life.is_finite())) {
            refuse!("--half-life is {life}; give a number of rounds above 0");
        }
        let first = &first.part(0..first.rows().min(FIRST_ROWS));
        let (sweep, running) = settle(for_stream(experiment)?, first, &options.classes)?;
        check_size(&sweep, engine.memory())?;
        let start = |grid: &Grid| {
            let mut settings = Vec::from_iter(grid.settings.clone());
            settings.sort_by_cached_key(|&setting| grid.sharing_key(setting));
            let (kept, states) = (sweep.whole.examples.empty_like(), vec![State::default(); settings.len()]);
            Ok(match blank_tiles(&sweep, grid, engine)? {
                None => Cohort::blank(&grid.design, &settings, kept),
                resident => Cohort { resident, ..Cohort::of(&settings, states, kept) },
            })
        };
        let state = LiveState {
            request: Self::request(experiment, options),
            experiment: sweep.experiment.to_toml(),
            coding: sweep.whole.coding.clone(),
            notes: sweep.notes().into(),
            running,
            leader: Leader::new(sweep.settings(), options.half_life),
            cohorts: sweep.grids.iter().map(start).collect::<Result<_>>()?,
            taken: Default::default(),
        };
        Self::of(sweep, state)
    }

    /// The options to read this experiment's rows with. They hash text, and let a row lack its label.
    pub fn reading_options(experiment: &Experiment) -> Result<DataOptions> {
        Ok(for_stream(experiment)?.data)
    }

    /// All that the user asked for and that changes a result, as text.
    pub(super) fn request(
        experiment: &Experiment,
        LiveOptions { half_life, classes }: &LiveOptions,
    ) -> String {
        let mut own = experiment.clone();
        own.data.set_paths([]);
        own.data.source = None;
        serde_json::json!([own.to_toml(), half_life, classes]).to_string()
    }

    fn of(sweep: Sweep, state: LiveState) -> Result<Self> {
        let (summand, pending) =
            (summand(&sweep, Metric::for_ranking(&sweep)?)?, sweep.whole.examples.clone());
        let streams_of = |(grid, cohort): (&Grid, &Cohort)| {
            cohort.wave.streams.iter().map(|&setting| stream_of(&sweep, grid, setting)).collect()
        };
        let streams = sweep.grids.iter().zip(&state.cohorts).map(streams_of).collect();
        Ok(Self {
            sweep,
            state,
            streams,
            summand,
            pending,
            window: LEAST_ROUNDS,
            is_broken: false,
            elapsed: Duration::ZERO,
        })
    }

    /// With an engine, the weights are read straight into the form that it learns with.
    pub(super) fn resume(mut saved: SavedLive, engine: Option<&Engine>) -> Result<Self> {
        let LiveState { experiment, coding, notes, cohorts, .. } = &mut saved.state;
        let remarks = crate::data::Remarks { notes: notes.clone(), ..Default::default() };
        let sweep = assemble(for_stream(&Experiment::parse(experiment)?)?, coding.clone(), remarks)?;
        for (grid, cohort) in sweep.grids.iter().zip(cohorts) {
            cohort.resident = engine.map_or(Ok(None), |engine| blank_tiles(&sweep, grid, engine))?;
        }
        saved.finish(&sweep).and_then(|state| Self::of(sweep, state))
    }

    /// Opens the state in a folder that `streamsweep live` or [`Self::save`] wrote.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        match SavedLive::open(folder.as_ref())? {
            Some(saved) => Self::resume(saved, None),
            None => refuse!("{}: there is no live sweep there; check the path", folder.as_ref().display()),
        }
    }

    /// Writes the state and the results to a folder, which must be new or hold this same sweep.
    pub fn save(&mut self, folder: impl AsRef<Path>, engine: &Engine) -> Result<()> {
        let folder = LiveFolder::claim(folder.as_ref(), false)?;
        folder.earlier(&self.state.request)?;
        let results = self.results(engine)?;
        folder.save(&self.state).and_then(|()| folder.write(&results))
    }

    /// Serialises all that the sweep needs to go on, in the versioned format of a folder's state.
    pub fn to_bytes(&mut self, engine: &Engine) -> Result<Vec<u8>> {
        self.catch_up(engine).and_then(|()| self.state.to_bytes())
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::resume(SavedLive::of_bytes(bytes)?, None)
    }

    /// Reads a data frame with the columns of the first rows. `beside` has each row's label, and any weight.
    #[cfg(feature = "arrow")]
    pub fn read_frame(&self, frame: &crate::data::Frame, beside: &Dataset) -> Result<Dataset> {
        frame.dataset_like(beside, &self.sweep.experiment.data, &self.state.coding.source)
    }

    /// The task, as given or as the first rows showed it.
    pub fn task(&self) -> Task {
        self.sweep.task()
    }

    /// The labels, in the order of [`Model::labels`].
    pub fn labels(&self) -> Vec<String> {
        self.state.coding.classes.iter().map(Label::text).collect()
    }

    /// Signs in the first rows that the results may mislead, each with advice. A sweep that was loaded has none.
    pub fn warnings(&self) -> &[String] {
        self.sweep.warnings()
    }

    /// The options that its rows are read with.
    pub fn data_options(&self) -> &DataOptions {
        &self.sweep.experiment.data
    }

    /// The leading setting's number, which is its `setting` in the tables.
    pub fn leading_setting(&mut self, engine: &Engine) -> Result<usize> {
        self.catch_up(engine).map(|()| self.state.leader.chosen.setting)
    }

    /// The number of rows that it has been given to learn from.
    pub fn rounds(&self) -> u32 {
        self.learnt() + self.pending.len()
    }

    fn learnt(&self) -> u32 {
        self.state.cohorts[0].wave.rounds
    }

    /// Learns from each row that has a label. After a bad row's error or an interrupt, the rows before it have been learnt.
    pub fn learn(&mut self, engine: &Engine, data: &Dataset, mut observer: impl FnMut(Event)) -> Result<()> {
        self.take(engine, data, None, &mut observer).1
    }

    /// Like [`Self::learn`], and returns the leader's prediction for each row before it saw that row's label.
    pub fn predict_and_learn(&mut self, engine: &Engine, data: &Dataset) -> Result<Vec<Forecast>> {
        let mut forecasts = Vec::new();
        self.take(engine, data, Some(&mut forecasts), &mut |_| {}).1.map(|()| forecasts)
    }

    /// The leader's prediction for each row. Nothing is learnt, and any labels are ignored.
    pub fn predict(&mut self, engine: &Engine, data: &Dataset) -> Result<Vec<Forecast>> {
        // Until the next choice of leader, only the leader's copy need learn the pending rows.
        if self.is_broken || self.rounds() >= next_choice(self.learnt()) {
            self.catch_up(engine)?;
        }
        let asked = self.state.coding.unlearnt(data, &self.sweep.experiment.data, &mut self.state.running)?;
        let (mut rows, pending) = (self.pending.clone(), self.pending.len());
        (0..asked.len()).for_each(|row| rows.push_number(&asked, row));
        let (runner, cohort, at) = self.leading_stream();
        let mut replica = runner.copy(cohort, at, &mut rows);
        if pending > 0 {
            let next = Picks { source: &rows, examples: (0..pending).collect() };
            replica.learn(&engine.cpu, &next, |batch| batch.advance(self.rounds()))?;
        }
        self.predict_with(&replica, &rows, pending..rows.len())
    }

    /// Returns how many of the rows were taken, and the error of the next one.
    pub(super) fn take(
        &mut self,
        engine: &Engine,
        data: &Dataset,
        mut forecasts: Option<&mut Vec<Forecast>>,
        observer: &mut dyn FnMut(Event),
    ) -> (usize, Result<()>) {
        let (mut count, before) = (0, self.rounds());
        let mut take_all = || {
            if u64::from(before) + data.rows() as u64 > 4_000_000_000 {
                refuse!("a live sweep can take 4e9 rows in all; start a new one");
            }
            // The scaling has counted every row that is encoded, so an interrupt must come between two parts.
            while count < data.rows() {
                if count > 0 {
                    observer(Event::Progress(count as f64 / data.rows() as f64));
                    engine.check_interrupt()?;
                }
                let size = 2 * self.window as usize;
                let part = (count > 0 || data.rows() > size).then(|| data.part(count..count + size));
                let LiveState { coding, running, .. } = &mut self.state;
                let (pieces, ended) =
                    coding.pieces(part.as_ref().unwrap_or(data), &self.sweep.experiment.data, running);
                for piece in pieces {
                    self.take_piece(engine, &piece, forecasts.as_deref_mut())?;
                    count += piece.are_labelled.len();
                }
                ended?;
            }
            Ok(())
        };
        let ended = take_all();
        let unlabelled = (count as u64).saturating_sub((self.rounds() - before).into());
        let taken = &mut self.state.taken;
        (taken.rows, taken.unlabelled) = (taken.rows + count as u64, taken.unlabelled + unlabelled);
        (count, ended)
    }

    fn take_piece(
        &mut self,
        engine: &Engine,
        piece: &Piece,
        mut forecasts: Option<&mut Vec<Forecast>>,
    ) -> Result<()> {
        let (Piece { examples, are_labelled }, mut next) = (piece, 0);
        while next < examples.len() {
            self.window = self.window_for(examples);
            let mut room = self.window.saturating_sub(self.pending.len()).max(1);
            // A prediction needs the leader, so then a window ends at each choice.
            if forecasts.is_some() {
                self.catch_up(engine)?;
                room = next_choice(self.learnt()) - self.learnt();
            }
            let rows = next..examples.len().min(next + room);
            if let Some(forecasts) = &mut forecasts {
                let (mut own, labelled) =
                    (examples.empty_like(), &are_labelled[rows.start as usize..rows.end as usize]);
                rows.clone().for_each(|row| own.push_number(examples, row));
                forecasts.extend(self.forecast(engine, own, labelled).inspect_err(|_| self.give_up())?);
            }
            next = rows.end;
            rows.filter(|&row| are_labelled[row as usize])
                .for_each(|row| self.pending.push_number(examples, row));
            if self.pending.len() >= self.window {
                self.catch_up(engine)?;
            }
        }
        Ok(())
    }

    /// How many rows like those of `sample` a window holds.
    fn window_for(&self, sample: &Examples) -> u32 {
        let (entries, settings) =
            (1 + sample.entries.len() / sample.rows.len().max(1), self.sweep.settings());
        let state = |cohort: &Cohort| cohort.wave.states[0].tally.support as usize;
        let support = self.state.cohorts.iter().map(state).max().unwrap_or(0);
        let work = (settings * (entries + support) * sample.outputs + support * support) as f64;
        let most = [
            MOST_ROUNDS,
            MOST_ENTRIES / entries,
            64 * (MOST_TALLIES / settings),
            (MOST_WORK / work) as usize,
        ];
        (most.into_iter().min().unwrap_or(0) as u32).max(LEAST_ROUNDS)
    }

    /// The leader's runner and cohort, and its place in them.
    fn leading_stream(&self) -> (Runner<'_>, &Cohort, usize) {
        let setting = self.state.leader.chosen.setting;
        let number = self.sweep.grids.partition_point(|grid| grid.settings.end <= setting);
        let cohort = &self.state.cohorts[number];
        let at = cohort.wave.streams.iter().position(|&own| own == setting).unwrap_or(0);
        (Runner { grid: &self.sweep.grids[number], streams: &self.streams[number] }, cohort, at)
    }

    /// What the leaders have counted over the rows that have been learnt.
    pub(super) fn record(&self) -> Record {
        let (_, cohort, at) = self.leading_stream();
        self.state.leader.at(self.learnt(), &cohort.wave.states[at].tally)
    }

    /// Learns from the pending rows, and chooses the leader wherever that is due.
    pub(super) fn catch_up(&mut self, engine: &Engine) -> Result<()> {
        if self.is_broken {
            return Err(run_error!(
                "an earlier error left the live sweep unusable; load its last saved state"
            ));
        } else if self.pending.len() == 0 {
            return Ok(());
        }
        let (end, started, fresh) = (self.rounds(), Instant::now(), self.pending.empty_like());
        let choices =
            std::iter::successors(Some(next_choice(self.learnt())), |&rounds| Some(next_choice(rounds)));
        let choices = Vec::from_iter(choices.take_while(|&rounds| rounds <= end));
        let (fresh, pauses) = (std::mem::replace(&mut self.pending, fresh), [&choices[..], &[end]].concat());
        let mut tallies = vec![vec![Tally::default(); self.sweep.settings()]; choices.len()];
        self.is_broken = true;
        for ((grid, streams), cohort) in
            self.sweep.grids.iter().zip(&self.streams).zip(&mut self.state.cohorts)
        {
            let found = Runner { grid, streams }.advance(engine, cohort, &fresh, &pauses)?;
            for ((all, own), &rounds) in tallies.iter_mut().zip(found).zip(&choices) {
                let has_marks = is_kept(rounds, rounds, curves::POINTS);
                for ((&setting, tally), history) in
                    cohort.wave.streams.iter().zip(own).zip(&mut cohort.wave.histories)
                {
                    all[setting] = tally;
                    if has_marks && tally.rounds == rounds {
                        history.retain(|mark| is_kept(mark.rounds, rounds, curves::POINTS));
                        history.push(Mark::of(&tally));
                    }
                }
            }
        }
        choices.iter().zip(&tallies).for_each(|(&rounds, all)| {
            self.state.leader.choose(rounds, self.summand, |setting| all[setting])
        });
        (self.is_broken, self.elapsed) = (false, self.elapsed + started.elapsed());
        Ok(())
    }

    /// The predictions of the leader's copy for some of the `rows` that it was made for.
    fn predict_with(&self, replica: &Replica, rows: &Examples, asked: Range<u32>) -> Result<Vec<Forecast>> {
        let mut own = rows.empty_like();
        asked.for_each(|row| own.push_number(rows, row));
        let scores = replica.scores(Scoring::new(&own, replica.support()), false)?;
        Ok(scores.rows().into_iter().map(|own| self.forecast_from(replica, &own.to_vec())).collect())
    }

    fn forecast_from(&self, replica: &Replica, scores: &[f32]) -> Forecast {
        (
            Prediction::of(&self.state.coding, scores),
            replica.design().has_log_loss.then(|| probability_of(scores[0])),
        )
    }

    /// Predicts some rows, among which the leader does not change, with a copy of the leader that learns as it goes.
    fn forecast(&self, engine: &Engine, mut rows: Examples, are_labelled: &[bool]) -> Result<Vec<Forecast>> {
        let ((runner, cohort, at), coding) = (self.leading_stream(), &self.state.coding);
        let (mut replica, mut forecasts) = (runner.copy(cohort, at, &mut rows), Vec::new());
        // An observer sees a round's one score, but not the scores of all its classes.
        let is_seen = |row: u32| are_labelled[row as usize] && coding.problem.has_one_score();
        let go_together = |&a: &u32, &b: &u32| {
            (is_seen(a) && is_seen(b)) || !(are_labelled[a as usize] || are_labelled[b as usize])
        };
        for run in Vec::from_iter(0..rows.len()).chunk_by(go_together) {
            let next = Picks { source: &rows, examples: run.into() };
            let seen =
                if is_seen(run[0]) { replica.scores_while_learning(&engine.cpu, &next)? } else { Vec::new() };
            forecasts.extend(seen.chunks(1).map(|score| self.forecast_from(&replica, score)));
            if seen.len() < run.len() {
                forecasts.extend(self.predict_with(
                    &replica,
                    &rows,
                    run[seen.len()]..run[run.len() - 1] + 1,
                )?);
            }
            if are_labelled[run[0] as usize] && !is_seen(run[0]) {
                replica.scores_while_learning(&engine.cpu, &next)?;
            }
        }
        Ok(forecasts)
    }

    pub(super) fn give_up(&mut self) {
        self.is_broken = true;
    }

    /// The present leader's model, with the present statistics of the rows.
    pub fn model(&mut self, engine: &Engine) -> Result<Model> {
        self.catch_up(engine)?;
        let setting = self.state.leader.chosen.setting;
        let ((runner, cohort, at), mut coding) = (self.leading_stream(), self.state.coding.clone());
        self.state.running.iter().for_each(|running| running.store_in(&mut coding));
        let data = Prepared { examples: cohort.kept.clone(), coding, held_out: None };
        Ok(Model::new(&data, runner.grid, setting, &runner.function(cohort, at)).without_idle_features())
    }

    /// The tables of every setting so far. [`Results::best_model`] is the leader's, and [`Results::leader`] its record.
    pub fn results(&mut self, engine: &Engine) -> Result<Results> {
        let (model, rounds, mut outcomes) =
            (self.model(engine)?, self.learnt(), vec![None; self.sweep.settings()]);
        for (grid, cohort) in self.sweep.grids.iter().zip(&self.state.cohorts) {
            for (at, (&setting, history)) in
                cohort.wave.streams.iter().zip(&cohort.wave.histories).enumerate()
            {
                let state = &*cohort.state(at);
                let is_later = state.tally.running()
                    && history.last().is_none_or(|last| last.rounds < rounds)
                    && rounds > 0;
                let history =
                    history.iter().copied().chain(is_later.then(|| Mark::of(&state.tally))).collect();
                outcomes[setting] =
                    Some(Outcome { history, ..Outcome::of(&grid.design, state, &cohort.kept) });
            }
        }
        let (mut sweep, leader) = (self.sweep.clone(), &self.state.leader);
        let metric = Metric::for_ranking(&sweep)?;
        let ranking = metric.rank(&sweep, &outcomes);
        let outcomes = Vec::from_iter(outcomes.into_iter().flatten());
        let leader = Some(leader.table(&sweep, rounds, &outcomes[leader.chosen.setting].tally));
        sweep.live_rounds = Some(rounds);
        if self.state.taken.unlabelled > 0 {
            sweep.note(format!(
                "{} had no label, and taught nothing",
                crate::words::counted(self.state.taken.unlabelled as usize, "row")
            ));
        }
        let found = Findings {
            streams: (0..sweep.settings()).collect(),
            with_curves: ranking
                .iter()
                .copied()
                .take(if sweep.experiment.curves == Curves::All { usize::MAX } else { 100 })
                .collect(),
            // With a half-life, the leader need not be the best over all the rounds.
            reused_models: BTreeMap::from([(ranking[0], model)]),
            certificates: BTreeMap::new(),
            comparator_losses: BTreeMap::new(),
            functions: BTreeMap::new(),
            sweep,
            outcomes,
            metric,
            ranking,
            leader,
        };
        let used =
            vec![engine.usage_of_live(found.outcomes.iter().map(|own| u64::from(own.tally.rounds)).sum())?];
        Ok(Results::summarise(found, used, self.elapsed, u64::MAX, engine.cpu.pool.clone()))
    }
}
