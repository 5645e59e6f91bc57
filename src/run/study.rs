//! Runs a study: reads every file, tunes each learner on each data set, and then runs its best setting on fresh shuffles.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use super::plan::Plan;
use super::stages::{self, Earlier};
use crate::data::{DataOptions, Dataset};
use crate::engine::{Engine, Event};
use crate::error::{ErrorKind, Result, input_error};
use crate::experiment::{Experiment, Learner, Search, Study, Sweep};
use crate::results::study::{Ranking, StudyResults, Trial};
use crate::results::{Metric, Results, warnings};
use crate::store::{SavedWork, StudyFolder, unpack_parts};

/// Runs a sweep elsewhere, and returns each shard's [`Results::part`].
pub type Remote<'a> = dyn FnMut(&Sweep) -> Result<Vec<Vec<u8>>> + 'a;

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
    folder: Option<StudyFolder>,
    observer: &'a mut dyn FnMut(Event),
    warnings: Vec<String>,
    /// The number of sweeps done, and the total.
    progress: [usize; 2],
}

/// Prepares the data as a sweep with no learners. The inner error is for unusable data, the outer for an unreadable file.
fn prepare(experiment: &Experiment, data: &Dataset, test: Option<&Dataset>) -> Result<Result<Sweep>> {
    let sweep =
        Sweep::without_test(&Experiment { learners: Vec::new(), ..experiment.clone() }, Cow::Borrowed(data));
    let read = sweep.as_ref().ok().map(Sweep::read_test).transpose()?.flatten();
    Ok(match test.or(read.as_ref()) {
        Some(test) => sweep.and_then(|sweep| sweep.with_test(test)),
        None => sweep,
    })
}

fn read_alike(a: &DataOptions, b: &DataOptions) -> bool {
    let reading = |own: &DataOptions| {
        format!(
            "{:?}",
            DataOptions {
                test: None,
                class_weight: None,
                costs: None,
                scale: a.scale,
                intercept: false,
                ..own.clone()
            }
        )
    };
    reading(a) == reading(b)
}

/// Reads each file once. The error lists every file that cannot be read.
fn read_all(entries: &[(String, Experiment)]) -> Result<Vec<Result<Sweep>>> {
    let (mut sweeps, mut faults) = (Vec::from_iter(entries.iter().map(|_| None)), Vec::new());
    let is_alike = |a: usize, b: usize| read_alike(&entries[a].1.data, &entries[b].1.data);
    for first in (0..entries.len()).filter(|&at| !(0..at).any(|earlier| is_alike(earlier, at))) {
        let read = Dataset::read_own(&entries[first].1.data).and_then(|data| {
            let mut users = (first..entries.len()).filter(|&at| is_alike(first, at));
            users
                .try_for_each(|at| prepare(&entries[at].1, &data, None).map(|sweep| sweeps[at] = Some(sweep)))
        });
        faults.extend(read.err().map(|fault| fault.message().to_owned()));
    }
    if faults.is_empty() {
        Ok(sweeps.into_iter().flatten().collect())
    } else {
        Err(input_error!("{}", faults.join("\n")))
    }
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
        let sweeps = match given {
            Some(given) => given
                .into_iter()
                .map(|(_, data, test)| prepare(&self.common, data, test))
                .collect::<Result<_>>()?,
            None => read_all(&self.entries)?,
        };
        let claim = || StudyFolder::claim(&self, sweeps.iter().map(|sweep| sweep.as_ref().ok()));
        let (folder, learners) = (conditions.writes.then(claim).transpose()?, self.common.labels());
        let progress = [0, 2 * sweeps.len() * learners.len()];
        let mut runner =
            Runner { conditions, folder, observer: &mut observer, warnings: Vec::new(), progress };
        for ((name, _), sweep) in self.entries.iter().zip(&sweeps) {
            match sweep {
                Ok(sweep) => {
                    sweep.warnings().iter().for_each(|warning| runner.warn(format!("{name}: {warning}")))
                }
                Err(fault) => runner.warn(format!("{name} is left out: {}", fault.message())),
            }
        }
        let mut trials = Vec::new();
        for ((name, experiment), sweep) in self.entries.iter().zip(sweeps) {
            runner.progress[0] = 2 * trials.len() * learners.len();
            trials.push(match sweep {
                Ok(sweep) => runner.try_all(name, experiment, self.tune, sweep)?,
                Err(fault) => vec![Err(fault.message().to_owned()); learners.len()],
            });
        }
        let data = Vec::from_iter(self.entries.into_iter().map(|(name, _)| name));
        let ranking = Ranking::of(&data, &trials);
        ranking.remarks.iter().for_each(|remark| runner.warn(remark.clone()));
        let (shuffles, warnings) = ([self.tune, self.common.permutations], runner.warnings);
        let studied = StudyResults { data, learners, trials, ranking, shuffles, text: self.text, warnings };
        runner.folder.iter().try_for_each(|folder| folder.write(&studied))?;
        Ok((studied, runner.folder.map(|folder| folder.path().into())))
    }
}

impl Runner<'_, '_> {
    fn warn(&mut self, warning: String) {
        (self.observer)(Event::Warning(&warning));
        self.warnings.push(warning);
    }

    fn try_all(
        &mut self,
        name: &str,
        experiment: &Experiment,
        tune: u32,
        mut fresh: Sweep,
    ) -> Result<Vec<Result<Trial, String>>> {
        fresh.notes().iter().for_each(|note| (self.observer)(Event::Note(note)));
        let mut tuning = fresh.clone();
        tuning.folding = None;
        if tuning.whole.held_out.is_some() {
            Arc::make_mut(&mut tuning.whole).held_out = None;
        }
        let mut trials = Vec::new();
        for (learner, label) in experiment.learners.iter().zip(experiment.labels()) {
            let (own, place) = (
                Experiment { learners: vec![learner.clone()], ..experiment.clone() },
                format!("{label} on {name}"),
            );
            let done = self.progress[0];
            let tried = self.tune(&mut tuning, &mut fresh, own.clone(), tune, &place).and_then(|best| {
                fresh.replan(Experiment {
                    learners: vec![best],
                    skip_permutations: tune,
                    search: Search::Grid,
                    ..own
                })?;
                self.run(&fresh, true).map(|results| Trial::of(&results))
            });
            let trial = match tried {
                Err(stop) if stop.kind == ErrorKind::Interrupted => return Err(stop),
                Err(fault) => Err(fault.message().to_owned()),
                Ok(trial) => trial,
            };
            trial.as_ref().err().inspect(|fault| self.warn(format!("{place} failed: {fault}")));
            trials.push(trial);
            self.progress[0] = done + 2;
        }
        Ok(trials)
    }

    /// The best setting of an experiment's one learner, by its online metric on the first shuffles.
    fn tune(
        &mut self,
        tuning: &mut Sweep,
        fresh: &mut Sweep,
        own: Experiment,
        shuffles: u32,
        place: &str,
    ) -> Result<Learner> {
        fresh.replan(own.clone())?;
        Metric::for_ranking(fresh)?;
        if fresh.settings() == 1 {
            return Ok(fresh.grids[0].learner_of(0));
        }
        let (rank_by, data) =
            (Some(Metric::online(fresh).name.into()), DataOptions { test: None, ..own.data.clone() });
        tuning.replan(Experiment {
            permutations: shuffles,
            folds: 0,
            rank_by,
            metrics: Vec::new(),
            data,
            ..own
        })?;
        let found = self.run(tuning, false)?.found;
        let best = found.ranking[0];
        warnings::on_edge(&found, best).inspect(|doubt| self.warn(format!("{place}: {doubt}")));
        Ok(tuning.grid_of(best).learner_of(best))
    }

    fn run(&mut self, sweep: &Sweep, has_curves: bool) -> Result<Results> {
        let plan = Plan { has_curves, is_whole: false, ..Plan::new(sweep)? };
        let Self { conditions: Conditions { engine, remote, .. }, folder, observer, progress, .. } = self;
        let [done, all] = *progress;
        progress[0] += 1;
        let show = &mut |event: Event| match event {
            Event::Progress(share) => observer(Event::Progress((done as f64 + share) / all as f64)),
            Event::Warning(_) => observer(event),
            Event::Note(_) => {}
        };
        if let Some(finished) = folder.as_mut().and_then(|folder| folder.finished(sweep)) {
            let checkpoint = SavedWork::of(finished);
            return stages::run(&plan, engine, Earlier { checkpoint, ..Earlier::default() }, None, show);
        }
        let remote = remote.as_mut().filter(|_| sweep.experiment.search == Search::Grid);
        let shards =
            unpack_parts(sweep, &remote.map(|remote| remote(sweep)).transpose()?.unwrap_or_default())?;
        let (mut checkpoints, checkpoint) =
            folder.as_ref().map(|folder| folder.checkpoints(sweep)).transpose()?.unzip();
        let earlier = Earlier { checkpoint: checkpoint.unwrap_or_default(), shards };
        let results = stages::run(&plan, engine, earlier, checkpoints.as_mut(), show)?;
        folder.iter_mut().try_for_each(|folder| folder.keep(&results))?;
        checkpoints.iter().try_for_each(|checkpoints| checkpoints.discard())?;
        Ok(results)
    }
}
