//! What to run: experiments as users write them, and the checked plan of streams that they expand to.

mod cost;
mod file;
mod formula_names;
mod grid;
mod learner;
mod run_options;
mod sweep;
mod text;
mod tuning;
mod values;

pub(crate) use grid::Grid;
pub use learner::Learner;
pub use run_options::{Backend, Memory, RunOptions, Shard, Simd};
pub(crate) use sweep::Identity;
pub use sweep::Sweep;
pub use tuning::{Fault, Tuning};
pub use values::Values;

use std::path::PathBuf;

use crate::data::{DataOptions, Problem};
use crate::error::{Error, Result, excerpt, input_error, refuse};
use crate::words::word_enum;

/// The version of the experiment file format.
const FORMAT_VERSION: u32 = 1;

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

/// The settings whose models are saved, beside the winner's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Models {
    /// So many of the best.
    Best(usize),
    /// Every setting.
    All,
}

impl std::str::FromStr for Models {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "all" => Ok(Self::All),
            _ => text
                .parse()
                .map(Self::Best)
                .map_err(|_| input_error!("`{}` is not a count; give one, or all", excerpt(text)).into()),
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

/// Learners, the data that they learn from, and its orders. Each field is the option of the same name.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Experiment {
    /// How the data is read and prepared.
    pub data: DataOptions,
    /// The learners, each with its grid of parameters.
    pub learners: Vec<Learner>,
    /// How many shuffles every setting runs on; 0 is file order.
    pub permutations: u32,
    /// Selects the shuffles.
    pub seed: u64,
    /// Passes over the data.
    pub epochs: u32,
    /// Cross-validate on so many folds; 0 is none.
    pub folds: u32,
    /// Score and save the mean of each stream's functions over all rounds, in place of the last.
    pub average: bool,
    /// The metric that settings rank by; by default the task's own.
    pub rank_by: Option<String>,
    /// Which other settings' models are saved.
    pub save_models: Models,
    /// Check the theorems against each stream.
    pub bounds: bool,
    /// The theorems' comparator: a model, or text with one weight a line. It implies `bounds`.
    pub comparator: Option<PathBuf>,
    /// Which settings get learning curves.
    pub curves: Curves,
    /// An experiment with more streams is refused.
    pub max_streams: u64,
    /// Where and how to run. These change no result.
    pub run: RunOptions,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            data: DataOptions::default(),
            learners: Vec::new(),
            permutations: 0,
            seed: 0,
            epochs: 1,
            folds: 0,
            average: false,
            rank_by: None,
            save_models: Models::Best(0),
            bounds: false,
            comparator: None,
            curves: Curves::default(),
            max_streams: 50_000_000,
            run: RunOptions::default(),
        }
    }
}

impl Experiment {
    /// An experiment with these learners, and every option at its default.
    pub fn new(learners: impl IntoIterator<Item = Learner>) -> Self {
        Self { learners: learners.into_iter().collect(), ..Self::default() }
    }

    /// Finds the faults that show without the data, so that a large file need not be read first.
    pub fn check(&self) -> Result<(), Error> {
        Ok(self.validate()?)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.learners.is_empty() {
            refuse!("the experiment has no learner; add a [[learner]] table with an `algorithm`");
        }
        if self.epochs == 0 {
            refuse!("--epochs is 0; it must be at least 1");
        }
        if self.folds == 1 {
            refuse!("--folds is 1, which leaves nothing to learn from; it must be at least 2");
        }
        let mut streams = 0.0;
        for learner in &self.learners {
            streams += learner.count_settings()?
                * f64::from(self.permutations.max(1))
                * f64::from(self.folds.max(1));
        }
        if streams > self.max_streams as f64 {
            refuse!(
                "the experiment has {} streams, over the limit of {}; use a smaller grid or fewer permutations, or \
                 raise --max-streams",
                crate::words::number_text(streams),
                self.max_streams
            );
        }
        self.learners.iter().try_for_each(|learner| learner.check(None, Self::options()).map(drop))
    }

    /// `features` counts those that occur.
    pub(crate) fn grids(&self, problem: Problem, features: usize) -> Result<Vec<Grid>> {
        let mut grids: Vec<Grid> = Vec::new();
        for learner in &self.learners {
            let mut checked = learner.check(Some(problem.task), &[])?;
            let design = checked.design(problem, self.average).map_err(|error| learner.locate(error))?;
            checked.fill_in_defaults(problem.task, features);
            grids.push(Grid::new(checked, design, grids.last().map_or(0, |grid| grid.settings.end)));
        }
        Ok(grids)
    }
}
