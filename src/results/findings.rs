//! All that a sweep found, with its statistics and warnings.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::statistics::{self, Comparison};
use super::{Cell, Metric, Table, warnings};
use crate::backend::{Function, State};
use crate::bounds::Certificate;
use crate::data::Task;
use crate::engine::{Outcome, Usage};
use crate::experiment::{Experiment, Learner, Sweep};
use crate::model::Model;

#[derive(Debug, Clone)]
pub(crate) struct Findings {
    pub sweep: Sweep,
    /// The streams that ran, ascending, and their outcomes.
    pub streams: Vec<usize>,
    pub outcomes: Vec<Outcome>,
    pub metric: &'static Metric,
    /// All settings, and the settings with curves, each best first. Both are empty for a shard.
    pub ranking: Vec<usize>,
    pub with_curves: Vec<usize>,
    /// By stream.
    pub certificates: BTreeMap<usize, Vec<Certificate>>,
    /// For each stream with curves and bounds, the comparator's cumulative loss at each point of the curve.
    pub comparator_losses: BTreeMap<usize, Vec<f64>>,
    /// By setting.
    pub functions: BTreeMap<usize, Function>,
    /// Models taken from a reused folder, by setting.
    pub reused_models: BTreeMap<usize, Model>,
    /// For a live sweep, the columns and rows of `leader.csv`.
    pub leader: Option<(Vec<String>, Vec<Vec<Cell>>)>,
}

impl Findings {
    /// The outcomes of a setting's streams. Not valid for a shard, which lacks some streams.
    pub fn outcomes_of(&self, setting: usize) -> &[Outcome] {
        &self.outcomes[setting * self.sweep.orders()..][..self.sweep.orders()]
    }
}

/// The outcome of every stream of a [`Sweep`](crate::Sweep). Its tables and models depend only on the experiment and
/// the data.
///
/// For a shard only [`Results::streams`] has rows.
#[derive(Debug, Clone)]
pub struct Results {
    pub(crate) found: Findings,
    /// The final state of the stream that gave the best model, unless it had to make room or was learnt in an earlier run.
    pub(crate) best_state: Option<State>,
    pub(super) comparisons: Vec<Comparison>,
    warnings: Vec<String>,
    /// The devices that did some of the work, or that failed.
    pub(crate) used: Vec<Usage>,
    elapsed: Duration,
    /// The rounds that were already done in a checkpoint or in the shards.
    pub(crate) earlier_rounds: u64,
    pub(super) pool: Arc<rayon::ThreadPool>,
}

impl Results {
    /// The sweep that gave these results. After a refining search, it is a plain sweep of the final grids.
    pub fn sweep(&self) -> &Sweep {
        &self.found.sweep
    }

    /// Counts the time and the devices of the sweeps that a refining search ran before this one.
    pub(crate) fn after_steps(mut self, used: Vec<Usage>, earlier_rounds: u64, elapsed: Duration) -> Self {
        for step in used {
            match self.used.iter_mut().find(|own| own.device == step.device) {
                Some(own) => own.add(step),
                None => self.used.push(step),
            }
        }
        Self { earlier_rounds, elapsed, ..self }
    }

    pub(crate) fn summarise(
        found: Findings,
        used: Vec<Usage>,
        elapsed: Duration,
        earlier_rounds: u64,
        pool: Arc<rayon::ThreadPool>,
    ) -> Self {
        let comparisons = statistics::compare_leaders(&found);
        Self {
            warnings: warnings::about(&found, &comparisons),
            found,
            best_state: None,
            comparisons,
            used,
            elapsed,
            earlier_rounds,
            pool,
        }
    }
}

impl Results {
    /// For a live sweep, `leader.csv`: which setting led when, and how its predictions fared.
    pub fn leader(&self) -> Option<Table<'static>> {
        self.found.leader.clone().map(|(columns, rows)| Table::of_rows(columns, rows))
    }

    /// The metric that settings rank by.
    pub fn ranked_by(&self) -> &'static str {
        self.found.metric.name
    }

    /// The time spent running streams.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// What a user should know before relying on these results, each with advice.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether every stream stopped early, so that no setting has won.
    pub fn has_failed(&self) -> bool {
        !self.found.ranking.is_empty() && self.found.outcomes.iter().all(Outcome::failed)
    }

    /// The best setting's `algorithm` and parameters. A shard has none.
    pub fn best_params(&self) -> BTreeMap<String, Cell> {
        let Some(&best) = self.found.ranking.first() else { return BTreeMap::new() };
        let grid = self.found.sweep.grid_of(best);
        let point = grid.point(best);
        let values = grid
            .names()
            .filter_map(|name| Some((name.into(), Cell::parameter(Some(grid.value(&point, name)?)))));
        values.chain([("algorithm".into(), Cell::text(grid.algorithm))]).collect()
    }

    /// The best setting's model, from its first permutation. There is none if that stream stopped early.
    pub fn best_model(&self) -> Option<Model> {
        self.model_of(*self.found.ranking.first()?)
    }

    /// The models that [`save_models`](crate::Experiment::save_models) asks for, with their settings, best first.
    pub fn saved_models(&self) -> impl Iterator<Item = (usize, Model)> {
        let settings = self.found.ranking.iter().take(self.found.sweep.experiment.save_models.count());
        settings.filter_map(|&setting| Some((setting, self.model_of(setting)?)))
    }

    fn model_of(&self, setting: usize) -> Option<Model> {
        let Findings { sweep, functions, reused_models, .. } = &self.found;
        let learnt =
            functions.get(&setting).map(|own| Model::new(&sweep.whole, sweep.grid_of(setting), setting, own));
        learnt.or_else(|| reused_models.get(&setting).cloned())
    }

    /// The devices whose work is in the results.
    pub(crate) fn contributors(&self) -> impl Iterator<Item = &Usage> {
        self.used.iter().filter(|usage| usage.stream_rounds > 0)
    }

    pub(crate) fn overview(&self) -> Overview {
        let (sweep, labels) = (&self.found.sweep, self.found.sweep.experiment.labels());
        let explicit = Experiment {
            learners: sweep.experiment.learners.iter().map(Learner::with_default_join).collect(),
            rank_by: Some(self.ranked_by().into()),
            ..sweep.experiment.clone()
        };
        Overview {
            labels: sweep.grids.iter().map(|grid| labels[grid.learner].clone()).collect(),
            program_version: env!("CARGO_PKG_VERSION").into(),
            device: Vec::from_iter(self.contributors().map(|usage| usage.device.as_str())).join(" + "),
            task: sweep.task(),
            streams: sweep.streams(),
            ranked_by: self.ranked_by().into(),
            swept: sweep.swept_parameters().into_iter().map(String::from).collect(),
            learners: sweep.grids.iter().map(|grid| grid.resolved(|_| true)).collect(),
            notes: sweep.notes().iter().cloned().chain(self.found.metric.note(sweep)).collect(),
            warnings: [sweep.warnings(), &self.warnings].concat(),
            command: match sweep.live_rounds {
                Some(_) => "streamsweep live FILE... --experiment experiment.toml --out DIR".into(),
                None => explicit.command(),
            },
            experiment_file: explicit.to_toml(),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Overview {
    pub program_version: String,
    pub device: String,
    pub task: Task,
    pub streams: usize,
    pub ranked_by: String,
    /// The parameters that take more than one value.
    pub swept: Vec<String>,
    /// One entry per grid, with ranges expanded and defaults filled in.
    pub learners: Vec<serde_json::Value>,
    /// For each entry of `learners`, the label of the experiment's learner that it comes from.
    pub labels: Vec<String>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// Two ways to repeat the run: a command, and an experiment file.
    pub command: String,
    pub experiment_file: String,
}
