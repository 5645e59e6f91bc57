//! An experiment checked against its data: the plan of streams.

use std::borrow::Cow;
use std::sync::Arc;

use super::preparation::Preparation;
use super::{Experiment, Grid, Learner};
use crate::data::{DataOptions, Dataset, Examples, Order, Prepared, Remarks, ScoringNeeds, Task};
use crate::error::{Result, refuse};
use crate::learner::Parameter;
use crate::words::counted;

/// An experiment joined to its data and checked, ready for [`Sweep::run`].
///
/// A *setting* is one point of a learner's grid, and a *stream* is one setting on one order of the data. Both are
/// numbered from 0 in grid order. A setting's streams are consecutive: by permutation, and within that by fold.
#[derive(Debug, Clone)]
pub struct Sweep {
    pub(crate) experiment: Experiment,
    /// All the training data, and the test file if there is one.
    pub(crate) whole: Arc<Prepared>,
    pub(crate) grids: Vec<Grid>,
    /// For cross-validation: the data, and the fold of each example.
    pub(crate) folding: Option<Arc<(Dataset, Vec<u32>)>>,
    pub(crate) is_sorted_by_label: bool,
    /// For the final grids of a refining search: the fingerprint of the plan that it began with.
    pub(crate) refined_from: Option<String>,
    /// For the results of a live sweep, which keeps no rows: how many it has learnt.
    pub(crate) live_rounds: Option<u32>,
    remarks: Remarks,
}

impl Sweep {
    /// Prepares `data` as the experiment says, reads its test file if it names one, and expands its grids.
    ///
    /// `data` is a [`Dataset`] or a reference to one. Owned data is consumed, which halves peak memory.
    pub fn new<'a>(experiment: &Experiment, data: impl Into<Cow<'a, Dataset>>) -> Result<Self> {
        experiment.check()?;
        let sweep = Self::without_test(experiment, data.into())?;
        match sweep.read_test()? {
            Some(test) => sweep.with_test(&test),
            None => Ok(sweep),
        }
    }

    /// Like [`Sweep::new`], but reads the data from the experiment's file.
    pub fn read(experiment: &Experiment) -> Result<Self> {
        experiment.check()?;
        Self::new(experiment, Dataset::read_own(&experiment.data)?)
    }

    /// The experiment may have no learners yet.
    pub(crate) fn without_test(experiment: &Experiment, data: Cow<Dataset>) -> Result<Self> {
        let Preparation { experiment, whole, folding, held_out, is_sorted, remarks } =
            Preparation::new(experiment, data)?;
        let shares = experiment
            .learners
            .iter()
            .any(|own| own.with_default_join().parameters().count() > own.parameters().count());
        let mut sweep = Self::assemble(experiment, whole, folding, remarks)?;
        sweep.is_sorted_by_label = is_sorted;
        sweep.remarks.notes.extend(shares.then(|| "general takes join=novel, so that its settings share their projections; join=update gives each its own".into()));
        let advice = Vec::from_iter(sweep.grids.iter().filter_map(|grid| sweep.advice_to_share(grid)));
        sweep.remarks.notes.extend(advice);
        sweep.remarks.warnings.extend(sweep.about_empty_rows());
        held_out.iter().try_fold(sweep, Self::with_test)
    }

    pub(crate) fn read_test(&self) -> Result<Option<Dataset>> {
        let options = DataOptions { task: Some(self.task()), ..self.experiment.data.clone() };
        let read = || Dataset::read_like(&options.tests(), &options, &self.whole.coding.source);
        options.test.is_some().then(read).transpose()
    }

    fn about_empty_rows(&self) -> Option<String> {
        let examples = &self.whole.examples;
        let empty = examples.empty_rows();
        let has_weights =
            !examples.problem.candidates && self.grids.iter().any(|grid| !grid.design.has_kernel());
        (has_weights && empty >= (examples.rows.len() / 100).max(1)).then(|| {
            format!(
                "there are no features in {}, where the score is always 0; --intercept helps",
                counted(empty, "row")
            )
        })
    }

    pub(crate) fn assemble(
        experiment: Experiment,
        whole: Prepared,
        folding: Option<(Dataset, Vec<u32>)>,
        remarks: Remarks,
    ) -> Result<Self> {
        let mut sweep = Self {
            experiment: Experiment::default(),
            whole: whole.into(),
            grids: Vec::new(),
            folding: folding.map(Arc::new),
            is_sorted_by_label: false,
            refined_from: None,
            live_rounds: None,
            remarks,
        };
        sweep.replan(experiment).map(|()| sweep)
    }

    /// Plans the sweep again with other learners and orders. `experiment` must prepare the data in the same way.
    pub(crate) fn replan(&mut self, mut experiment: Experiment) -> Result<()> {
        experiment.finish_upgrade(self.task());
        let mut grids =
            experiment.grids_on(&self.whole.examples, self.whole.coding.transform.indices.len())?;
        // Classes that are balanced in the whole data set may be unbalanced in a fold.
        if experiment.data.class_weight.is_some() {
            grids.iter_mut().try_for_each(Grid::expect_weights)?;
        }
        (self.experiment, self.grids) = (experiment, grids);
        Ok(())
    }

    /// The learners that a refining search begins with. They have numbers in place of `auto`.
    pub(crate) fn starting_learners(&self) -> Result<Vec<Learner>> {
        let mut learners = Vec::new();
        for given in &self.experiment.learners {
            let by_kernel = given.with_start(self.task()).with_gamma(Some(&self.whole.examples))?;
            // No two learners may have one name.
            learners.extend(
                by_kernel
                    .iter()
                    .enumerate()
                    .map(|(at, own)| if at == 0 { own.clone() } else { own.unnamed() }),
            );
        }
        Ok(learners)
    }

    /// Scores each stream's final function on `test`, as the option `test` does for a file.
    pub fn with_test(mut self, test: &Dataset) -> Result<Self> {
        if self.folding.is_some() || (self.whole.held_out.is_some() && self.experiment.holdout.is_some()) {
            let other = if self.folding.is_some() { "folds" } else { "holdout" };
            refuse!("--test and --{other} both give `test_error`; pass one of them");
        }
        // A study adds its learners later.
        let has_kernel = self.grids.is_empty() || self.grids.iter().any(|grid| grid.design.has_kernel());
        let needs = ScoringNeeds { weighs: !self.experiment.data.unweighted_scores, has_kernel };
        let (held_out, coding) = (self.whole.coding.held_out(test, needs)?, &self.whole.coding);
        held_out.check(test, &coding.classes)?;
        let count = counted(held_out.examples.len() as usize, "held-out example");
        self.remarks.notes.push(format!("{}: {count}", test.name()));
        self.remarks
            .warnings
            .extend(test.warnings().iter().cloned().chain(held_out.warning(test, &coding.classes)));
        Arc::make_mut(&mut self.whole).held_out = Some(held_out);
        Ok(self)
    }

    /// The experiment that this sweep runs, with an explicit option for each choice that was made about its data.
    pub fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    /// The task, as given or as inferred from the labels.
    pub fn task(&self) -> Task {
        self.whole.examples.problem.task
    }

    /// How many settings there are.
    pub fn settings(&self) -> usize {
        self.grids.last().map_or(0, |grid| grid.settings.end)
    }

    /// How many streams there are.
    pub fn streams(&self) -> usize {
        self.settings() * self.orders()
    }

    /// How the data was interpreted: its size, the task, the meaning of labels and columns.
    pub fn notes(&self) -> &[String] {
        &self.remarks.notes
    }

    pub(crate) fn note(&mut self, note: String) {
        self.remarks.notes.push(note);
    }

    /// Signs that the results may mislead, each with advice.
    pub fn warnings(&self) -> &[String] {
        &self.remarks.warnings
    }

    /// The parameters that take more than one value across the settings.
    pub fn swept_parameters(&self) -> Vec<&str> {
        let varies = |name: &&str| {
            let mut values = self.grids.iter().flat_map(|grid| grid.values(name));
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        self.parameters().into_iter().filter(varies).collect()
    }

    /// The parameters that at least one learner has.
    pub(crate) fn parameters(&self) -> Vec<&str> {
        let mut names = Vec::from(Parameter::ALL.map(Parameter::name));
        let formulas = self.grids.iter().filter_map(|grid| grid.design.formula.as_deref());
        for name in formulas.flat_map(|formula| &formula.names) {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        names.retain(|name| self.grids.iter().any(|grid| grid.values(name).next().is_some()));
        names
    }

    /// The grids of each of the experiment's learners.
    pub(crate) fn by_learner(&self) -> impl Iterator<Item = &[Grid]> {
        self.grids.chunk_by(|a, b| a.learner == b.learner)
    }

    pub(crate) fn folds(&self) -> usize {
        self.experiment.folds.max(1) as usize
    }

    /// The number of streams per setting: permutations times folds.
    pub(crate) fn orders(&self) -> usize {
        self.experiment.permutations.max(1) as usize * self.folds()
    }

    pub(crate) fn setting_of(&self, stream: usize) -> usize {
        stream / self.orders()
    }

    pub(crate) fn permutation_of(&self, stream: usize) -> u32 {
        self.experiment.first_permutation() + (stream % self.orders() / self.folds()) as u32
    }

    /// Folds are numbered from 0.
    pub(crate) fn fold_of(&self, stream: usize) -> usize {
        stream % self.folds()
    }

    pub(crate) fn order_of(&self, stream: usize) -> Order {
        Order::new(self.experiment.seed, self.permutation_of(stream))
    }

    pub(crate) fn grid_of(&self, setting: usize) -> &Grid {
        &self.grids[self.grids.partition_point(|grid| grid.settings.end <= setting)]
    }

    pub(crate) fn grid_of_stream(&self, stream: usize) -> &Grid {
        self.grid_of(self.setting_of(stream))
    }

    pub(crate) fn check_stream(&self, stream: usize) -> Result<()> {
        if stream >= self.streams() {
            refuse!("there is no stream {stream}; they are numbered from 0 to {}", self.streams() - 1);
        }
        Ok(())
    }

    /// Whether every setting is binary and logistic.
    pub(crate) fn has_log_loss(&self) -> bool {
        !self.grids.is_empty() && self.grids.iter().all(|grid| grid.design.has_log_loss)
    }

    pub(crate) fn is_scaled(&self) -> bool {
        self.experiment.data.scale != crate::data::Scale::None
    }

    pub(crate) fn has_held_out(&self) -> bool {
        self.folding.is_some() || self.whole.held_out.is_some()
    }

    /// The data that a fold's streams learn from and are scored on.
    pub(crate) fn data_of(&self, fold: usize) -> Result<Cow<'_, Prepared>> {
        let Some((data, folds)) = self.folding.as_deref() else { return Ok(Cow::Borrowed(&self.whole)) };
        let split = self.whole.coding.split(data, &self.experiment.data, |at| folds[at] as usize == fold);
        split.map(Cow::Owned).map_err(|error| error.at(format!("fold {}", fold + 1)))
    }

    pub(crate) fn rounds_on(&self, data: &Examples) -> u32 {
        data.len() * self.experiment.epochs
    }

    /// For each fold, the number of rounds in one stream.
    pub(crate) fn rounds_by_fold(&self) -> Vec<u32> {
        let mut rounds = vec![self.rounds_on(&self.whole.examples); self.folds()];
        self.folding
            .iter()
            .flat_map(|folding| &folding.1)
            .for_each(|&fold| rounds[fold as usize] -= self.experiment.epochs);
        rounds
    }

    /// The part of `streams`, which must be ascending, that belongs to `grid`.
    pub(crate) fn within<'s>(&self, grid: &Grid, streams: &'s [usize]) -> &'s [usize] {
        let first = |setting: usize| streams.partition_point(|&stream| stream < setting * self.orders());
        &streams[first(grid.settings.start)..first(grid.settings.end)]
    }
}
