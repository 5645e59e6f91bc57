//! Runs a study: tunes each learner on each data set, and then scores its best setting on other rounds.

use std::path::PathBuf;

use super::plan::Plan;
use super::replay;
use super::series::{Remote, Series};
use super::stages::{self, Earlier};
use super::study_data::{Prepared, check_order, prepare, read_all};
use crate::data::Dataset;
use crate::engine::{Engine, Event};
use crate::error::{ErrorKind, Result, run_error};
use crate::experiment::{Entry, Experiment, Learner, Protocol, Study, Sweep};
use crate::results::study::{StudyResults, StudyRow, Trial, distinct};
use crate::results::{Cell, Metric, Results, warnings};
use crate::store::StudyFolder;
use crate::words::to_digits;

/// Where a study gets its data, where it runs, and whether it writes files.
pub struct Conditions<'a> {
    /// Replaces the study file's `[[data]]`. Each entry has a name, the training rows and any held-out rows.
    pub data: Option<Vec<(String, &'a Dataset, Option<&'a Dataset>)>>,
    /// Runs whatever is not sent to `remote`.
    pub engine: &'a Engine,
    /// Runs every sweep that can be split into shards.
    pub remote: Option<&'a mut Remote<'a>>,
    /// Whether the study writes a results folder.
    pub writes: bool,
}

struct Runner<'a, 'c> {
    conditions: Conditions<'c>,
    /// Times the chosen settings.
    one_core: Engine,
    folder: Option<StudyFolder>,
    observer: &'a mut dyn FnMut(Event),
    warnings: Vec<String>,
    /// The share of the study that is done, and the share of the next sweep.
    progress: [f64; 2],
    /// The number of streams in the trials so far.
    streams: usize,
}

impl Study {
    /// Runs the study. Returns its results, and the path of its folder if it wrote one.
    pub fn run(
        mut self,
        mut conditions: Conditions,
        mut observer: impl FnMut(Event),
    ) -> Result<(StudyResults, Option<PathBuf>)> {
        let given = conditions.data.take();
        given.iter().for_each(|given| self.replace_data(given.iter().map(|(name, ..)| name.clone())));
        self.check()?;
        let all: Vec<Result<Prepared>> = match given {
            Some(given) => {
                let own = given.into_iter().zip(&self.entries);
                own.map(|((_, data, test), entry)| prepare(entry, data, test)).collect::<Result<_>>()?
            }
            None => read_all(&self.entries)?,
        };
        let one_core = conditions.engine.on_one_core()?;
        for (entry, data) in self.entries.iter().zip(&all).filter(|(entry, _)| !entry.has_chosen_order) {
            data.iter()
                .try_for_each(|data| check_order(&entry.name, data, &self.learners(None), &one_core))?;
        }
        let claim = || StudyFolder::claim(&self, all.iter().map(|data| Some(&data.as_ref().ok()?.scoring)));
        let (folder, observer) = (conditions.writes.then(claim).transpose()?, &mut observer);
        let mut runner = Runner {
            conditions,
            one_core,
            folder,
            observer,
            warnings: Vec::new(),
            progress: [0.0; 2],
            streams: 0,
        };
        for (Entry { name, .. }, data) in self.entries.iter().zip(&all) {
            match data {
                Ok(data) => {
                    data.scoring.warnings().iter().for_each(|own| runner.warn(format!("{name}: {own}")))
                }
                Err(fault) => runner.warn(format!("{name} is left out: {}", fault.message())),
            }
        }
        let mut rows = Vec::new();
        for (at, data) in all.into_iter().enumerate() {
            match data {
                Ok(mut data) => rows.extend(runner.try_all(&self, at, &mut data)?),
                Err(fault) => rows.extend((0..self.common.learners.len()).map(|learner| StudyRow {
                    data: at,
                    learner,
                    level: Cell::Empty,
                    trial: Err(fault.message().into()),
                })),
            }
        }
        let mut results = StudyResults::new(self, rows);
        let remarks = distinct(results.rankings.iter().flat_map(|(_, ranking)| &ranking.remarks));
        remarks.into_iter().for_each(|remark| runner.warn(remark.clone()));
        results.warnings = runner.warnings;
        runner.conditions.engine.check_interrupt()?;
        runner.folder.iter().try_for_each(|folder| folder.write(&results))?;
        Ok((results, runner.folder.map(|folder| folder.path().into())))
    }
}

/// Runs a sweep for its outcomes alone.
pub(super) fn run_quietly(sweep: &Sweep, engine: &Engine) -> Result<Results> {
    let plan = Plan { has_curves: false, is_whole: false, ..Plan::new(sweep)? };
    stages::run(&plan, engine, Earlier::default(), None, &mut |_| {})
}

/// The learner once for each of its values of `by`. A learner that gives none, or does not suit the data, comes once.
pub(super) fn levels(learner: Learner, by: Option<&str>, sweep: &mut Sweep) -> Vec<(Cell, Learner)> {
    let planned = |sweep: &mut Sweep| {
        sweep.replan(Experiment { learners: vec![learner.clone()], ..sweep.experiment.clone() })
    };
    let Some(by) = by.filter(|&by| learner.parameters().any(|own| own == by) && planned(sweep).is_ok())
    else {
        return vec![(Cell::Empty, learner)];
    };
    let values = distinct(sweep.grids.iter().flat_map(|grid| grid.values(by)));
    values
        .into_iter()
        .map(|value| (Cell::parameter(Some(value)), learner.with_only(by, value.to_string(), sweep.task())))
        .collect()
}

impl Runner<'_, '_> {
    fn warn(&mut self, warning: String) {
        (self.observer)(Event::Warning(&warning));
        self.warnings.push(warning);
    }

    fn try_all(&mut self, study: &Study, at: usize, data: &mut Prepared) -> Result<Vec<StudyRow>> {
        data.scoring.notes().iter().for_each(|note| (self.observer)(Event::Note(note)));
        let (mut entry, labels, mut rows) = (study.entries[at].clone(), study.common.labels(), Vec::new());
        // All the learners on a data set must be compared by one metric.
        let all =
            Experiment { learners: study.learners(Some(data.scoring.task())), ..entry.experiment.clone() };
        let are_all_logistic = data.scoring.replan(all).is_ok() && data.scoring.has_log_loss();
        entry
            .experiment
            .rank_by
            .get_or_insert(Metric::by_default(&data.scoring, are_all_logistic).name.into());
        let entry = &entry;
        let share = 1.0 / (study.entries.len() * labels.len()) as f64;
        for (number, learner) in study.learners(Some(data.scoring.task())).into_iter().enumerate() {
            let levels = levels(learner, study.by.as_deref(), &mut data.tuning);
            let part = share / levels.len() as f64;
            for (done, (level, learner)) in levels.into_iter().enumerate() {
                self.progress =
                    [(at * labels.len() + number) as f64 * share + done as f64 * part, part / 2.0];
                let by = study.by.as_ref().filter(|_| level != Cell::Empty);
                let by = by.map_or(String::new(), |by| format!(" at {by}={level}"));
                let place = format!("{}{by} on {}", labels[number], entry.name);
                let trial = match self
                    .tune(entry, data, learner, &place)
                    .and_then(|best| self.score(entry, data, best, &place))
                {
                    Err(stop) if stop.kind == ErrorKind::Interrupted => return Err(stop),
                    trial => trial.map_err(|fault| fault.message().to_owned()),
                };
                trial.as_ref().err().inspect(|fault| self.warn(format!("{place} failed: {fault}")));
                rows.push(StudyRow { data: at, learner: number, level, trial });
            }
        }
        Ok(rows)
    }

    /// The learner's best setting, by its online metric on the rounds that are for tuning.
    fn tune(&mut self, entry: &Entry, data: &mut Prepared, learner: Learner, place: &str) -> Result<Learner> {
        data.plan_tuning(entry, learner)?;
        let tuning = &data.tuning;
        if !data.needs_tuning() {
            return Ok(tuning.grids[0].learner_of(0));
        }
        let found = self.run(tuning, false)?.found;
        let best = found.ranking[0];
        warnings::on_edge(&found, best).inspect(|doubt| self.warn(format!("{place}: {doubt}")));
        Ok(found.sweep.grid_of(best).learner_of(best))
    }

    fn score(&mut self, entry: &Entry, data: &mut Prepared, best: Learner, place: &str) -> Result<Trial> {
        data.plan_scoring(entry, best)?;
        let sweep = &data.scoring;
        let mut results = self.run(sweep, true)?;
        let mut statuses = results.found.outcomes.iter().map(|own| own.tally.status());
        if let Some((status, advice)) =
            statuses.find_map(|status| Some((status, status.advice(sweep.is_scaled())?)))
        {
            return Err(run_error!("its best setting stopped with status {status}: {advice}"));
        }
        warnings::failed_bounds(&results.found).inspect(|failure| self.warn(format!("{place}: {failure}")));
        let mut skipped = 0;
        if let Protocol::FileOrder(_) = entry.protocol {
            skipped = data.tuning.whole.examples.len();
            let tally = &mut results.found.outcomes[0].tally;
            *tally = tally.since(&replay::tally_after(sweep, &self.one_core, skipped)?);
        }
        let seconds = to_digits(replay::seconds(sweep, &self.one_core)?, 3);
        let trial =
            Trial::of(&results, skipped, self.streams, seconds).map_err(|fault| run_error!("{fault}"))?;
        self.folder.iter_mut().for_each(|folder| folder.add_trial(sweep));
        self.streams += sweep.streams();
        Ok(trial)
    }

    fn run(&mut self, sweep: &Sweep, has_curves: bool) -> Result<Results> {
        let plan = Plan { has_curves, is_whole: false, ..Plan::new(sweep)? };
        let Self { conditions: Conditions { engine, remote, .. }, folder, observer, progress, .. } = self;
        let [done, step] = *progress;
        progress[0] += step;
        let show = &mut |event: Event| match event {
            Event::Progress(share) => observer(Event::Progress(done + share * step)),
            Event::Warning(_) => observer(event),
            Event::Note(_) => {}
        };
        let steps = folder.as_mut().map(|folder| &mut folder.steps);
        Series { engine, remote: remote.as_deref_mut(), steps }.run(&plan, show)
    }
}
