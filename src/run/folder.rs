//! Runs a sweep in a results folder, which holds its checkpoints and then its results.

use std::path::Path;

use super::plan::Plan;
use super::series::Series;
use super::stages::{self, Earlier};
use crate::engine::{Engine, Event};
use crate::error::Result;
use crate::experiment::{Search, Sweep};
use crate::results::Results;
use crate::store::{Finished, Output, SavedWork, Stored};

/// A results folder, held for one run. Claim it before the run, so that a folder that cannot be used costs no work.
pub struct Folder<'a> {
    plan: Plan<'a>,
    output: Output<'a>,
    saved: SavedWork,
}

impl<'a> Folder<'a> {
    /// Claims the folder that the sweep's [`out`](crate::OutputOptions::out) names, or else one under `results/` that is
    /// named after the data and the experiment.
    pub fn claim(sweep: &'a Sweep) -> Result<Self> {
        let plan = Plan::new(sweep)?;
        let (output, saved) = Output::claim(sweep)?;
        Ok(Self { plan, output, saved })
    }

    /// The folder's path.
    pub fn path(&self) -> &Path {
        self.output.path()
    }

    /// Runs the sweep, resuming from any checkpoints in the folder, and writes its results.
    pub fn run(&mut self, engine: &Engine, mut observer: impl FnMut(Event)) -> Result<Results> {
        if self.plan.sweep.experiment.search != Search::Refine {
            return self.run_after(Vec::new(), engine, &mut observer);
        }
        let mut steps = self.output.steps()?;
        let results =
            Series { engine, remote: None, steps: Some(&mut steps) }.run(&self.plan, &mut observer)?;
        // Until the results are on disk, the steps are all that there is to resume from.
        self.output.write(&results, Some(engine))?;
        steps.discard().and_then(|()| self.output.checkpoints.discard()).map(|()| results)
    }

    /// Joins the shards of the sweep, and writes what one run would have written.
    pub fn merge(
        &mut self,
        shards: &[Stored],
        engine: &Engine,
        mut observer: impl FnMut(Event),
    ) -> Result<Results> {
        let work = Stored::work_of(shards, self.plan.sweep)?;
        Stored::disagreement(shards).inspect(|warning| observer(Event::Warning(warning)));
        self.run_after(work, engine, &mut observer)
    }

    fn run_after(
        &mut self,
        shards: Vec<Finished>,
        engine: &Engine,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Results> {
        let earlier = Earlier { checkpoint: std::mem::take(&mut self.saved), shards };
        let results = stages::run(&self.plan, engine, earlier, Some(&mut self.output.checkpoints), observer)?;
        self.output.write(&results, Some(engine)).map(|()| results)
    }

    /// Writes results of the sweep that came from elsewhere, such as [`Sweep::merge`].
    pub fn write(&self, results: &Results) -> Result<()> {
        self.output.write(results, None)
    }
}

impl std::fmt::Debug for Folder<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Folder").field("path", &self.path()).finish_non_exhaustive()
    }
}
