//! Checks an experiment and expands its learners into grids.

use super::description::{SORTED_METRICS, needs_sorting};
use super::{Experiment, Grid, Learner, Search, options};
use crate::data::{Examples, Hashing, Problem, Scale};
use crate::error::{Result, excerpt, refuse};
use crate::machine::has_room;
use crate::words::{number_text, size_text};

/// The least memory that a run takes for each stream's outcome, and to rank and report each setting.
const STREAM_BYTES: f64 = 190.0;
const SETTING_BYTES: f64 = 150.0;

impl Experiment {
    /// Finds the errors that need no data to detect, so that a large file need not be read first.
    pub fn check(&self) -> Result<()> {
        if self.learners.is_empty() && !self.is_automatic {
            refuse!("the experiment has no learner; add a [[learner]] table with an `algorithm`");
        }
        if self.epochs == 0 {
            refuse!("--epochs is 0; it must be at least 1");
        }
        if self.skip_permutations > 0
            && (self.permutations == 0 || self.permutations.checked_add(self.skip_permutations).is_none())
        {
            refuse!("--skip-permutations needs shuffles, fewer than 2^32 in all; set --permutations");
        }
        if self.search != Search::Grid && self.output.shard.is_some() {
            refuse!(
                "--search={} compares all the settings at once, so it cannot be split; leave out --shard",
                self.search
            );
        }
        Hashing::of(&self.data)?;
        if self.data.scale == Scale::Running && (self.permutations > 0 || self.folds > 0 || self.epochs > 1) {
            refuse!(
                "--scale=running is for one pass in file order; leave out --permutations, --folds and --epochs, or use --scale=standard"
            );
        }
        self.check_names()?;
        if let Some(share) = self.label_noise.filter(|share| !(0.0..=1.0).contains(share)) {
            refuse!("--label-noise is {share}; give a share from 0 to 1, such as 0.1");
        }
        self.check_held_out()?;
        if self.folds == 1 {
            refuse!("--folds is 1, which leaves nothing to learn from; it must be at least 2");
        }
        if let Some(other) =
            self.metrics.iter().flat_map(|list| list.split(',')).find(|name| !needs_sorting(name))
        {
            let names = SORTED_METRICS.join(" and ");
            refuse!(
                "--metrics takes {names}, not `{}`; the other metrics come without asking",
                excerpt(other)
            );
        }
        let learners = self.learners_on(None)?;
        let settings = learners.iter().map(Learner::count_settings).sum::<Result<f64>>()?;
        let streams = settings * f64::from(self.permutations.max(1)) * f64::from(self.folds.max(1));
        if streams > self.max_streams as f64 {
            refuse!(
                "the experiment has {} streams, over the limit of {}; use a smaller grid or fewer permutations, or \
                 raise --max-streams",
                number_text(streams),
                self.max_streams
            );
        }
        let ranked = if self.output.shard.is_some() { 0.0 } else { settings };
        let bytes = (STREAM_BYTES * streams + SETTING_BYTES * ranked) as usize;
        if !has_room(bytes, bytes) {
            refuse!(
                "the results of {} streams need over {}, and do not fit in memory; use a smaller grid or fewer \
                 permutations, or allow more memory",
                number_text(streams),
                size_text(bytes as u64)
            );
        }
        learners.iter().try_for_each(|learner| learner.check(None, options::NAMES).map(drop))
    }

    fn check_held_out(&self) -> Result<()> {
        if let Some(share) = self.holdout.filter(|&share| !(share > 0.0 && share < 1.0)) {
            refuse!("--holdout is {share}; give a share between 0 and 1, such as 0.2");
        } else if self.holdout.is_some() && (self.folds > 0 || self.data.test.is_some()) {
            refuse!("--holdout, --test and --folds each give the held-out scores; pass one of them");
        } else if self.split.is_some() && self.folds == 0 {
            refuse!("--split says how to divide the folds; pass --folds K too, or leave it out");
        }
        Ok(())
    }

    /// The grids before any data is seen, when `gamma=auto` cannot be computed. `features` counts the features that occur.
    pub(crate) fn grids(&self, problem: Problem, features: usize) -> Result<Vec<Grid>> {
        self.grids_of(None, problem, features)
    }

    pub(crate) fn grids_on(&self, data: &Examples, features: usize) -> Result<Vec<Grid>> {
        let mut grids = self.grids_of(Some(data), data.problem, features)?;
        grids.iter_mut().try_for_each(|grid| grid.fit_to(data))?;
        Ok(grids)
    }

    fn grids_of(&self, data: Option<&Examples>, problem: Problem, features: usize) -> Result<Vec<Grid>> {
        let mut grids: Vec<Grid> = Vec::new();
        for (number, given) in self.learners.iter().enumerate() {
            let check = |learner: &Learner| Ok(learner.check(Some(problem.task), &[])?.split());
            for mut checked in given
                .with_default_join()
                .with_gamma(data)?
                .iter()
                .map(check)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
            {
                let design = checked.design(problem, self.average).map_err(|error| given.locate(error))?;
                checked.fill_in_defaults(problem.task, features);
                grids.push(Grid::new(
                    checked,
                    design,
                    number,
                    grids.last().map_or(0, |grid| grid.settings.end),
                ));
            }
        }
        Ok(grids)
    }
}
