//! An experiment as the user wrote it, not yet checked.

use std::path::PathBuf;

use super::{Learner, OutputOptions, RunOptions};
use crate::data::{DataOptions, Scale, Split, Task};
use crate::error::{Error, Result, excerpt, input_error};
use crate::words::word_enum;

word_enum! {
    /// Which settings get learning curves.
    #[derive(Default)]
    pub enum Curves as "choice of curves" {
        /// The 100 best, and the best of each learner.
        #[default]
        Best = "best",
        /// Every setting.
        All = "all",
    }
}

word_enum! {
    /// Which settings run all their rounds.
    #[derive(Default)]
    pub enum Search as "search" {
        /// Every setting.
        #[default]
        Grid = "grid",
        /// Keeps each learner's best quarter of settings after 1/16 of the rounds, and the best quarter of those after 1/4.
        Halving = "halving",
        /// Every setting, and then new ones beyond and between each learner's best values, up to six times.
        Refine = "refine",
    }
}

word_enum! {
    /// The rounds that online rates are taken from, where there are several epochs.
    #[derive(Default)]
    pub enum Rates as "choice of rounds" {
        /// The first epoch, in which every row is new to the learner.
        #[default]
        First = "first",
        /// All the epochs.
        All = "all",
    }
}

pub(super) const SORTED_METRICS: [&str; 2] = ["auc", "average_precision"];

/// A metric may be named with or without its column's `test_` and `_mean`.
pub(super) fn needs_sorting(name: &str) -> bool {
    SORTED_METRICS.contains(&name.trim_start_matches("test_").trim_end_matches("_mean"))
}

/// The settings whose models are saved, in addition to the winner's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Models {
    /// This number of the best settings.
    Best(usize),
    /// Every setting.
    All,
}

impl Models {
    pub(crate) fn count(self) -> usize {
        match self {
            Self::Best(count) => count,
            Self::All => usize::MAX,
        }
    }
}

impl std::str::FromStr for Models {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "all" => Ok(Self::All),
            _ => text
                .parse()
                .map(Self::Best)
                .map_err(|_| input_error!("`{}` is not a count; give one, or all", excerpt(text))),
        }
    }
}

impl std::fmt::Display for Models {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Best(count) => count.fmt(formatter),
            Self::All => formatter.write_str("all"),
        }
    }
}

/// The learners, the training data and its orders. Each field is the option of the same name.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Experiment {
    /// How the data is read and prepared.
    pub data: DataOptions,
    /// The learners, each with its grid of parameters.
    pub learners: Vec<Learner>,
    /// How many shuffles every setting runs on; 0 is file order, unless the rows are sorted by label.
    pub permutations: u32,
    /// Keeps the order even of rows that are sorted by label, as an explicit `--permutations 0` does.
    pub keep_order: bool,
    /// The number of shuffles to skip before the first one that is run.
    pub skip_permutations: u32,
    /// Which settings run all their rounds.
    pub search: Search,
    /// Selects the shuffles.
    pub seed: u64,
    /// Passes over the data.
    pub epochs: u32,
    /// The rounds that online rates are taken from.
    pub rates: Rates,
    /// The number of cross-validation folds; 0 means no cross-validation.
    pub folds: u32,
    /// How the rows are divided among the folds; by default [`Split::Distinct`], or with `time` [`Split::Blocks`].
    pub split: Option<Split>,
    /// The share of the rows that is held out, as a test file would be.
    pub holdout: Option<f64>,
    /// The share of the training labels to change, chosen by the seed.
    pub label_noise: Option<f64>,
    /// Score and save the mean of each stream's functions over all rounds, in place of the last.
    pub average: bool,
    /// The metric that settings are ranked by; the default depends on the task.
    pub rank_by: Option<String>,
    /// The held-out metrics that need sorting: `auc` and `average_precision`. Either gives both.
    pub metrics: Vec<String>,
    /// Which settings' models are saved in addition to the winner's.
    pub save_models: Models,
    /// Check the theorems against each stream.
    pub bounds: bool,
    /// The theorems' comparator: a model, or text with one weight a line. It implies `bounds`.
    pub comparator: Option<PathBuf>,
    /// Which settings get learning curves.
    pub curves: Curves,
    /// An experiment with more streams is refused.
    pub max_streams: u64,
    /// Which work is done, and where it is stored. These change no result.
    pub output: OutputOptions,
    /// The options for [`Engine::new`](crate::Engine::new). These change no result either.
    pub run: RunOptions,
    pub(crate) is_automatic: bool,
    /// True once the option `scale` has been set, even to its default.
    pub(crate) gives_scale: bool,
    /// The format version stated in the experiment file, if any.
    pub(crate) version: Option<u32>,
    /// For an experiment in an earlier format: the upgrade step that must wait until the task is known.
    pub(crate) upgrade: Option<fn(&mut Self, Task)>,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            data: DataOptions::default(),
            learners: Vec::new(),
            permutations: 0,
            keep_order: false,
            skip_permutations: 0,
            search: Search::default(),
            seed: 0,
            epochs: 1,
            rates: Rates::default(),
            folds: 0,
            split: None,
            holdout: None,
            label_noise: None,
            average: false,
            rank_by: None,
            metrics: Vec::new(),
            save_models: Models::Best(0),
            bounds: false,
            comparator: None,
            curves: Curves::default(),
            max_streams: 50_000_000,
            output: OutputOptions::default(),
            run: RunOptions::default(),
            is_automatic: false,
            gives_scale: false,
            version: None,
            upgrade: None,
        }
    }
}

impl Experiment {
    /// An experiment with these learners, and every option at its default.
    pub fn new(learners: impl IntoIterator<Item = Learner>) -> Self {
        Self { learners: learners.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn finish_upgrade(&mut self, task: Task) {
        if let Some(upgrade) = self.upgrade.take() {
            upgrade(self, task);
        }
    }

    /// The number of the first permutation; 0 is file order.
    pub(crate) fn first_permutation(&self) -> u32 {
        self.permutations.min(1) + self.skip_permutations
    }

    /// Whether the user has said that the rows' order is meant, even if they are sorted by label.
    pub(crate) fn keeps_order(&self) -> bool {
        self.keep_order || self.data.time.is_some() || self.data.scale == Scale::Running
    }

    pub(crate) fn rates_first_epoch(&self) -> bool {
        self.epochs > 1 && self.rates == Rates::First
    }

    /// Whether each stream's held-out scores are sorted.
    pub(crate) fn sorts_scores(&self) -> bool {
        !self.metrics.is_empty() || self.rank_by.as_deref().is_some_and(needs_sorting)
    }

    pub(crate) fn wants_bounds(&self) -> bool {
        self.bounds || self.comparator.is_some()
    }
}
