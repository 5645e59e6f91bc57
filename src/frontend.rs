//! What the command line, Python and the tests share beyond the stable API. It may change in any release.
//!
//! The functions are those of the stable API whose errors a front end acts on, with their kinds.

use std::borrow::Cow;

use crate::data::{DataOptions, Dataset, Labels};
#[cfg(feature = "arrow")]
pub use crate::data::{Encoded, Frame};
use crate::engine::{Engine, Event};
use crate::error::Result;
pub use crate::error::{Failure, Kind, interruption};
pub use crate::experiment::Study;
pub use crate::experiment::given::Given;
pub use crate::experiment::options::{Form, Group, OPTIONS, OptionEntry};
use crate::experiment::{Experiment, Sweep};
pub use crate::learner::cases::{Case, Samples, all_kernels, cases, kernel_cases};
pub use crate::learner::help::{algorithms, help, kernels, parameters};
use crate::model::Model;
use crate::online::Online;
use crate::report::Report;
pub use crate::results::study::Studied;
use crate::results::{Results, Table, bounds};
pub use crate::run::{Conditions, Remote};
use crate::store::Stored;

/// [`Experiment::set`]
pub fn set(experiment: &mut Experiment, name: &str, value: &str) -> Result<()> {
    experiment.assign(name, value)
}

/// [`Sweep::new`], on the experiment's own file if there is no `data`, and then [`Sweep::with_test`]. It uses
/// the data up, which halves the peak of memory.
pub fn sweep(experiment: &Experiment, data: Option<Dataset>, test: Option<&Dataset>) -> Result<Sweep> {
    experiment.validate()?;
    let data = data.map_or_else(|| Dataset::read(&experiment.data), Ok)?;
    let sweep = Sweep::prepare(experiment, Cow::Owned(data))?;
    let Some(test) = test else { return Ok(sweep) };
    sweep.holding_out(test).map_err(|failure| failure.at("`test`"))
}

/// [`Dataset::inspect`], of the options' own file.
pub fn inspect(options: &DataOptions) -> Result<Vec<(&'static str, String)>> {
    crate::data::inspect(Cow::Owned(Dataset::read(options)?), options)
}

/// What a data set's indices mean, as a `model.json` has it.
pub fn source(data: &Dataset) -> String {
    crate::store::source_json(&data.source)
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

/// The learner that goes on from a setting's last round. `columns` are those of the array that the data came from.
pub fn go_on(sweep: &Sweep, setting: usize, engine: &Engine, columns: Option<usize>) -> Result<Online> {
    Online::after(sweep, setting, engine, columns)
}

/// The tables of a report, by name.
pub fn tables<'r>(report: &'r Report) -> Vec<(&'static str, &'r Table<'r>)> {
    let Report { summary, curves, comparisons, importance, bounds, .. } = report;
    let tables =
        [("summary", summary), ("curves", curves), ("comparisons", comparisons), ("importance", importance)];
    tables.into_iter().chain(bounds.as_ref().map(|bounds| ("bounds", bounds))).collect()
}

/// A report's experiment file, notes and warnings.
pub fn remarks<'r>(Report { overview, .. }: &'r Report) -> (&'r str, &'r [String], &'r [String]) {
    (&overview.experiment_file, &overview.notes, &overview.warnings)
}

/// `streams.csv`
pub fn stored_streams(stored: &Stored) -> Result<Table<'static>> {
    stored.streams()
}

/// The winner's model, or that of a setting, if the folder has it.
pub fn stored_model(stored: &Stored, setting: Option<usize>) -> Result<Option<Model>> {
    Ok(stored.model(setting)?)
}

/// The settings whose models the folder has beside the winner's.
pub fn saved_settings(stored: &Stored) -> Vec<usize> {
    stored.saved_settings()
}
