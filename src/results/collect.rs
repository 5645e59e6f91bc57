//! Runs a sweep into its results: every stream once, then again the few whose curves or functions are wanted.

use std::collections::BTreeMap;
use std::time::Instant;

use super::certify::Certifier;
use super::metrics::Metric;
use super::{Ledger, Purpose, Results, curves, statistics, warnings};
use crate::backend::Function;
use crate::data::Prepared;
use crate::engine::{Engine, Event, Outcome, Pass, Run};
use crate::error::{Error, Result, run_error};
use crate::experiment::{Curves, Grid, Models, Sweep};

const BEST_CURVES: usize = 100;
/// A grid up to these sizes records all its curves as it runs. For a larger one it is cheaper to run the best again.
const MOST_RECORDED_SETTINGS: usize = 512;
const MOST_RECORDED_STREAMS: usize = 1 << 16;
/// Such a grid also keeps a function for each setting, if they take no more than this.
const MOST_KEPT_BYTES: u64 = 1 << 26;

impl Sweep {
    /// Runs every stream, or those of the experiment's [`shard`](crate::RunOptions::shard).
    pub fn run(&self, engine: &Engine) -> Result<Results<'_>, Error> {
        self.run_with(engine, |_| {})
    }

    /// The same, and tells `observer` how it is going.
    pub fn run_with(&self, engine: &Engine, mut observer: impl FnMut(Event)) -> Result<Results<'_>, Error> {
        Ok(self.resume(engine, Ledger::new(self)?, &mut observer)?)
    }

    /// Does whatever the ledger lacks.
    pub(crate) fn resume(
        &self,
        engine: &Engine,
        ledger: Ledger,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Results<'_>> {
        let (started, metric, certifier) =
            (Instant::now(), Metric::for_ranking(self)?, Certifier::new(self)?);
        let (streams, is_shard) =
            (self.streams_of(self.experiment.run.shard), self.experiment.run.shard.is_some());
        let mut collector = Collector { sweep: self, engine, run: Run::new(engine, self, observer), ledger };
        collector.expect(&streams, certifier.is_some());

        let recording: Vec<_> =
            self.grids.iter().filter(|grid| self.records_curves(grid)).map(|grid| &grid.settings).collect();
        let is_recorded = |setting| recording.iter().any(|settings| settings.contains(&setting));
        let keeps = |stream: usize| !is_shard && self.keeps_function(stream);
        collector.find_outcomes(&streams, &is_recorded, &keeps)?;

        let (mut ranking, mut with_curves, mut functions) = Default::default();
        if !is_shard {
            ranking = self.rank(metric, &collector.ledger.outcomes);
            with_curves = self.settings_with_curves(&ranking);
            let firsts: Vec<_> =
                ranking.iter().take(self.models_to_save().max(1)).map(|at| at * self.orders()).collect();
            let mut wanted: Vec<_> =
                with_curves.iter().flat_map(|at| at * self.orders()..(at + 1) * self.orders()).collect();
            wanted.sort_unstable();
            collector
                .find_outcomes(&wanted, &|_| true, &|stream| self.folds() == 1 && stream == firsts[0])?;
            functions = collector.find_functions(Purpose::Model, &self.whole, &firsts)?;
            certifier.map(|certifier| certifier.certify_all(&mut collector, metric)).transpose()?;
        }

        let Collector { mut run, ledger: Ledger { outcomes, certificates, .. }, .. } = collector;
        let outcomes: Vec<_> = outcomes
            .into_iter()
            .enumerate()
            .filter(|(at, _)| streams.binary_search(at).is_ok())
            .filter_map(|(_, outcome)| outcome)
            .collect();
        if outcomes.len() != streams.len() {
            return Err(run_error!("some streams gave no outcome; run again with --force"));
        }
        let wants_bounds = self.wants_bounds() && !is_shard;
        let mut results = Results {
            sweep: self,
            streams,
            outcomes,
            metric,
            ranking,
            with_curves,
            comparisons: Vec::new(),
            certificates: certificates
                .into_iter()
                .filter(|_| wants_bounds)
                .map(|(at, (_, found))| (at, found))
                .collect(),
            functions: functions
                .into_iter()
                .map(|(stream, function)| (self.setting_of(stream), function))
                .collect(),
            warnings: Vec::new(),
            used: std::mem::take(&mut run.used),
            elapsed: started.elapsed(),
            pool: engine.cpu.pool.clone(),
        };
        results.comparisons = statistics::compare_leaders(&results);
        results.warnings = warnings::about(&results);
        run.tell(Event::Progress(1.0));
        results.warnings.iter().for_each(|warning| run.tell(Event::Warning(warning)));
        Ok(results)
    }

    /// Finds the faults that would otherwise show only when the run starts.
    pub(crate) fn check_run(&self) -> Result<()> {
        Metric::for_ranking(self).and(Certifier::new(self)).map(drop)
    }

    fn records_curves(&self, grid: &Grid) -> bool {
        let streams = grid.settings.len() * self.orders().min(curves::MOST_ORDERS);
        self.experiment.curves == Curves::All
            || (grid.settings.len() <= MOST_RECORDED_SETTINGS && streams <= MOST_RECORDED_STREAMS)
    }

    /// Whether a stream's function is kept in case it wins, which saves running a long stream twice.
    fn keeps_function(&self, stream: usize) -> bool {
        let grid = self.grid_of(self.setting_of(stream));
        let (data, settings) = (&self.whole.examples, grid.settings.len());
        let per_output = if grid.design.has_kernel() { data.examples.len() } else { data.features };
        let is_small = settings <= MOST_RECORDED_SETTINGS
            && (4 * per_output * data.outputs * settings) as u64 <= MOST_KEPT_BYTES;
        self.folds() == 1 && stream.is_multiple_of(self.orders()) && is_small
    }

    pub(super) fn models_to_save(&self) -> usize {
        match self.experiment.save_models {
            Models::Best(count) => count,
            Models::All => usize::MAX,
        }
    }

    pub(crate) fn wants_bounds(&self) -> bool {
        self.experiment.bounds || self.experiment.comparator.is_some()
    }

    /// Best first. A setting with a stopped stream ranks after all that have none; equals keep their grid order.
    fn rank(&self, metric: &Metric, outcomes: &[Option<Outcome>]) -> Vec<usize> {
        let merit = |(setting, streams): (usize, &[Option<Outcome>])| {
            let mean = metric.over(&self.grid_of(setting).design, streams.iter().flatten()).mean();
            (streams.iter().flatten().any(Outcome::failed), metric.badness(mean))
        };
        let merits: Vec<_> = outcomes.chunks(self.orders()).enumerate().map(merit).collect();
        let mut ranking = Vec::from_iter(0..self.settings());
        ranking.sort_by(|&a, &b| merits[a].0.cmp(&merits[b].0).then(merits[a].1.total_cmp(&merits[b].1)));
        ranking
    }

    fn settings_with_curves(&self, ranking: &[usize]) -> Vec<usize> {
        let most = if self.experiment.curves == Curves::All { usize::MAX } else { BEST_CURVES };
        let leaders: Vec<_> = self
            .grids
            .iter()
            .filter_map(|grid| ranking.iter().find(|at| grid.settings.contains(at)))
            .collect();
        ranking
            .iter()
            .enumerate()
            .filter(|(rank, at)| *rank < most || leaders.contains(at))
            .map(|(_, &at)| at)
            .collect()
    }
}

pub(super) struct Collector<'a, 'k> {
    pub sweep: &'a Sweep,
    pub engine: &'a Engine,
    pub run: Run<'a>,
    pub ledger: Ledger<'k>,
}

impl Collector<'_, '_> {
    fn expect(&mut self, streams: &[usize], certifies: bool) {
        let sweep = self.sweep;
        self.run.expected = 0.0;
        for grid in &sweep.grids {
            let (own, cost) = (sweep.within(grid, streams), sweep.typical_cost(grid));
            let replays =
                if sweep.records_curves(grid) { 0 } else { (BEST_CURVES * sweep.orders()).min(own.len()) };
            self.run.expected += cost * (own.len() * (1 + usize::from(certifies)) + replays) as f64;
            self.run.done +=
                cost * own.iter().filter(|&&stream| self.ledger.outcomes[stream].is_some()).count() as f64;
        }
    }

    fn execute(&mut self, purpose: Purpose, pass: &Pass, mut streams: Vec<usize>) -> Result<()> {
        self.ledger.purpose = purpose;
        let resumed = self.ledger.take_waves(self.sweep, pass, &mut streams);
        self.run.execute(pass, streams, resumed, &mut self.ledger)
    }

    /// Runs those of some ascending streams that have no outcome, or no history where their setting has curves.
    fn find_outcomes(
        &mut self,
        streams: &[usize],
        has_curves: &dyn Fn(usize) -> bool,
        wants_function: &(dyn Fn(usize) -> bool + Sync),
    ) -> Result<()> {
        let (sweep, stops) = (self.sweep, curves::stops_by_fold(self.sweep));
        let has_history = |stream: usize| {
            stream % sweep.orders() < curves::MOST_ORDERS && has_curves(sweep.setting_of(stream))
        };
        let mut by_fold = vec![Vec::new(); sweep.folds()];
        for &stream in streams {
            let is_whole = |outcome: &Outcome| {
                let reached =
                    stops[sweep.fold_of(stream)].partition_point(|&stop| stop <= outcome.tally.rounds);
                !has_history(stream) || outcome.history.len() == reached
            };
            by_fold[sweep.fold_of(stream)]
                .extend((!self.ledger.outcomes[stream].as_ref().is_some_and(is_whole)).then_some(stream));
        }
        for (fold, streams) in by_fold.iter().enumerate().filter(|(_, streams)| !streams.is_empty()) {
            let data = &sweep.data_of(fold)?;
            for grid in &sweep.grids {
                let (with, without) =
                    sweep.within(grid, streams).iter().partition(|&&stream| has_history(stream));
                for (streams, stops) in [(with, &stops[fold][..]), (without, &[])] {
                    self.execute(Purpose::Outcome, &Pass { grid, data, stops, wants_function }, streams)?;
                }
            }
        }
        Ok(())
    }

    /// The functions that some streams learn from `data`. A stream that stops early has none.
    pub fn find_functions(
        &mut self,
        purpose: Purpose,
        data: &Prepared,
        streams: &[usize],
    ) -> Result<BTreeMap<usize, Function>> {
        let mut missing: Vec<_> =
            streams.iter().copied().filter(|stream| !self.ledger.functions.contains_key(stream)).collect();
        missing.sort_unstable();
        for grid in &self.sweep.grids {
            let pass = Pass { grid, data, stops: &[], wants_function: &|_| true };
            self.execute(purpose, &pass, self.sweep.within(grid, &missing).into())?;
        }
        let found = streams
            .iter()
            .filter_map(|&stream| Some((stream, self.ledger.functions.get(&stream)?.clone())))
            .collect();
        // With folds, one stream's number stands for functions of different data.
        if self.sweep.folds() > 1 {
            self.ledger.functions.clear();
        }
        Ok(found)
    }
}
