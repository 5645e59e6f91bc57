//! Replays every stream on the CPU, to check the theorems against it.

use std::collections::BTreeMap;
use std::time::Instant;

use rayon::prelude::*;

use super::Purpose;
use super::collect::Collector;
use super::metrics::Metric;
use crate::backend::{Job, Stream};
use crate::bounds::{Certificate, Comparator, Given, Subject, Witness, certify, has_statements};
use crate::data::{Prepared, Task};
use crate::engine::{Engine, Event, Outcome, Recorder, stream_of};
use crate::error::{Failure, Result};
use crate::experiment::{Grid, Sweep};
use crate::learner::{Design, Kernel};
use crate::model::Model;

pub(super) struct Certifier {
    given: Option<Given>,
    /// A hash of the options that choose the comparator.
    key: u64,
}

/// A comparator's loss on each example, and its scalings; or why there is none.
type Yardstick = std::result::Result<(Vec<f64>, Vec<[f64; 2]>), &'static str>;

impl Certifier {
    pub fn new(sweep: &Sweep) -> Result<Option<Self>> {
        let Some(path) = &sweep.experiment.comparator else {
            let key = xxhash_rust::xxh3::xxh3_64(
                sweep.experiment.rank_by.as_deref().unwrap_or_default().as_bytes(),
            );
            return Ok(sweep.wants_bounds().then_some(Self { given: None, key }));
        };
        let locate = |error: Failure| error.at(format!("--comparator {}", path.display()));
        let (given, key) = Given::read(path).map_err(locate)?;
        given.check(&*sweep.data_of(0)?).map_err(locate)?;
        Ok(Some(Self { given: Some(given), key }))
    }

    pub fn certify_all(&self, collector: &mut Collector, metric: &Metric) -> Result<()> {
        let sweep = collector.sweep;
        collector.run.tell(Event::Note("checking the bounds: streams are replayed on the CPU"));
        for fold in 0..sweep.folds() {
            let data = &*sweep.data_of(fold)?;
            let mut by_space: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for stream in (fold..sweep.streams()).step_by(sweep.folds()) {
                let (grid, learner) = learner(sweep, stream);
                by_space.entry(learner.kernel.key()).or_default().push((stream, grid));
            }
            for streams in by_space.values() {
                let is_done = |stream| {
                    collector.ledger.certificates.get(&stream).is_some_and(|(key, _)| *key == self.key)
                };
                let waiting = streams
                    .iter()
                    .filter(|&&(stream, grid)| has_statements(&grid.design) && !is_done(stream));
                let waiting: Vec<_> = waiting.map(|&(stream, _)| stream).collect();
                if !waiting.is_empty() {
                    let comparator = self.choose_comparator(collector, metric, data, streams)?;
                    self.certify_space(collector, data, comparator.as_ref(), waiting)?;
                }
            }
        }
        Ok(())
    }

    /// The user's, or else the function of the best of some streams, which all have one kernel.
    fn choose_comparator(
        &self,
        collector: &mut Collector,
        metric: &Metric,
        data: &Prepared,
        streams: &[(usize, &Grid)],
    ) -> Result<Option<Comparator>> {
        let pool = collector.engine.cpu.pool.clone();
        if let Some(given) = &self.given {
            return pool.install(|| given.comparator(data)).map(Some);
        }
        let badness = |&(stream, grid): &(usize, &Grid)| {
            let outcome = collector.ledger.outcomes[stream].as_ref().filter(|outcome| !outcome.failed());
            metric.badness(outcome.and_then(|outcome| metric.of(&grid.design, outcome).number()))
        };
        let Some(&(best, grid)) = streams.iter().min_by(|a, b| badness(a).total_cmp(&badness(b))) else {
            return Ok(None);
        };
        let function = collector.find_functions(Purpose::Comparator, data, &[best])?.remove(&best);
        let model =
            function.map(|function| Model::new(data, grid, collector.sweep.setting_of(best), &function));
        model.map(|model| pool.install(|| Comparator::of(&model, data, true))).transpose()
    }

    fn certify_space(
        &self,
        collector: &mut Collector,
        data: &Prepared,
        comparator: Option<&Comparator>,
        mut streams: Vec<usize>,
    ) -> Result<()> {
        let (sweep, engine) = (collector.sweep, collector.engine);
        // Only the loss of a regression depends on a parameter.
        let epsilon = |stream| {
            if sweep.task() == Task::Regression { learner(sweep, stream).1.setting.theta } else { 0.0 }
        };
        let sharing =
            |stream| (sweep.grid_of(sweep.setting_of(stream)).settings.start, sweep.permutation_of(stream));
        streams.sort_by_cached_key(|&stream| (epsilon(stream).to_bits(), sharing(stream)));
        for streams in streams.chunk_by(|&a, &b| epsilon(a) == epsilon(b)) {
            let (grid, first) = learner(sweep, streams[0]);
            let kernel = grid.design.has_kernel().then_some(first.kernel);
            let yardstick = engine
                .cpu
                .pool
                .install(|| measure(comparator, kernel, sweep, data, epsilon(streams[0]).into()));
            let together = if kernel.is_some() { 1 } else { engine.cpu.traced_together() };
            let groups: Vec<_> = streams
                .chunk_by(|&a, &b| sharing(a) == sharing(b))
                .flat_map(|all| all.chunks(together))
                .collect();
            for groups in groups.chunks(2 * engine.cpu.threads()) {
                let outcomes = &collector.ledger.outcomes;
                let replay = |group: &&[usize]| replay(sweep, engine, data, (group, outcomes), &yardstick);
                let found =
                    engine.cpu.pool.install(|| groups.par_iter().map(replay).collect::<Result<Vec<_>>>())?;
                for (&stream, certificates) in
                    groups.iter().copied().flatten().zip(found.into_iter().flatten())
                {
                    collector.ledger.certify(stream, self.key, certificates);
                }
                collector.run.done +=
                    sweep.typical_cost(grid) * groups.iter().map(|group| group.len()).sum::<usize>() as f64;
                collector.run.report_progress(0.0);
                let interrupt = engine.check_interrupt();
                if interrupt.is_err() || collector.ledger.is_checkpoint_due() {
                    collector.ledger.checkpoint(&[], Instant::now())?;
                }
                interrupt?;
            }
        }
        Ok(())
    }
}

fn learner(sweep: &Sweep, stream: usize) -> (&Grid, Stream) {
    let grid = sweep.grid_of(sweep.setting_of(stream));
    (grid, stream_of(sweep, grid, stream))
}

fn measure(
    comparator: Option<&Comparator>,
    kernel: Option<Kernel>,
    sweep: &Sweep,
    data: &Prepared,
    epsilon: f64,
) -> Yardstick {
    let comparator = comparator.ok_or("no stream with this kernel finished, to give a comparator")?;
    if !comparator.shares_space_with(kernel) {
        return Err("the comparator has another kernel");
    }
    let scalings = comparator.scalings(&data.examples, sweep.experiment.epochs, epsilon);
    Ok((comparator.losses(&data.examples, 1.0, epsilon).collect(), scalings))
}

/// The certificates of streams of one grid and one order.
fn replay(
    sweep: &Sweep,
    engine: &Engine,
    data: &Prepared,
    (group, outcomes): (&[usize], &[Option<Outcome>]),
    yardstick: &Yardstick,
) -> Result<Vec<Vec<Certificate>>> {
    let design = &Design { averages: false, ..learner(sweep, group[0]).0.design.clone() };
    let streams: Vec<_> = group.iter().map(|&stream| learner(sweep, stream).1).collect();
    let tallies: Vec<_> = group
        .iter()
        .map(|&stream| outcomes[stream].as_ref().map(|found| found.tally).unwrap_or_default())
        .collect();
    let mut witnesses: Vec<_> =
        streams.iter().map(|stream| Witness::new(sweep.task(), stream.setting.theta)).collect();
    let losses = yardstick.as_ref().map_or(&[][..], |(losses, _)| losses);
    engine.cpu.trace(
        Job { data: &data.examples, design, streams: &streams },
        sweep.rounds_on(data),
        &mut |at, round| {
            witnesses[at].see(round, losses.get(round.example as usize).copied().unwrap_or(0.0));
        },
    )?;
    let scalings = yardstick.as_ref().map(|(_, scalings)| &scalings[..]).map_err(|&reason| reason);
    let subject = |at: usize| Subject {
        design,
        stream: &streams[at],
        tally: &tallies[at],
        witness: &witnesses[at],
        scalings,
    };
    Ok((0..group.len()).map(|at| certify(&subject(at))).collect())
}
