//! What the command line, Python and the tests share beyond the stable API. It may change in any release.
//!
//! The functions are those of the stable API whose errors a front end acts on, with their kinds.

use crate::data::{Dataset, Labels};
use crate::engine::{Engine, Event};
use crate::error::Result;
pub use crate::error::{Failure, Kind};
pub use crate::experiment::given::Given;
pub use crate::experiment::options::{Form, Group, OPTIONS, OptionEntry};
use crate::experiment::{Experiment, Sweep};
pub use crate::learner::cases::{Case, Samples, all_kernels, cases, kernel_cases};
pub use crate::learner::help::{algorithms, help, kernels, parameters};
use crate::online::Online;
use crate::results::{Results, bounds};

/// [`Experiment::set`]
pub fn set(experiment: &mut Experiment, name: &str, value: &str) -> Result<()> {
    experiment.assign(name, value)
}

/// [`Sweep::new`], on the experiment's own file if there is no `data`, and then [`Sweep::with_test`].
pub fn sweep(experiment: &Experiment, data: Option<&Dataset>, test: Option<&Dataset>) -> Result<Sweep> {
    experiment.validate()?;
    let sweep = match data {
        Some(data) => Sweep::prepare(experiment, data)?,
        None => Sweep::prepare(experiment, &Dataset::read(&experiment.data)?)?,
    };
    let Some(test) = test else { return Ok(sweep) };
    sweep.holding_out(test).map_err(|failure| failure.at("`test`"))
}

/// [`Online::new`]
pub fn online(experiment: &Experiment, columns: usize, classes: Labels) -> Result<Online> {
    Online::start(experiment, columns, classes)
}

/// [`Online::learn_epochs`] if the data `is_whole`, and else [`Online::learn`].
pub fn learn(
    learner: &mut Online,
    engine: &Engine,
    data: &Dataset,
    is_whole: bool,
    mut observer: impl FnMut(Event),
) -> Result<()> {
    learner.take(engine, data, is_whole, &mut observer)
}

/// The lines that end a run with bounds.
pub fn about_bounds(results: &Results) -> Vec<String> {
    bounds::digest(&results.found)
}

/// The scores of [`Online::model`], `[row][output]`.
pub fn scores(learner: &Online, engine: &Engine, data: &Dataset) -> Result<Vec<f32>> {
    learner.scores(engine, data)
}
