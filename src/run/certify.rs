//! Checks the theorems against every stream, by advancing it again while a witness sees each round.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use xxhash_rust::xxh3::xxh3_64;

use super::advance::Run;
use super::ledger::Ledger;
use crate::backend::{Function, Stretch};
use crate::bounds::{Certificate, Comparator, Subject, Supplied, Witness, certify, has_statements};
use crate::data::{Prepared, Task};
use crate::engine::{Event, Outcome, Pass, Recorder, Wave, stream_of};
use crate::error::{Failure, Result};
use crate::experiment::{Grid, Sweep};
use crate::learner::Kernel;
use crate::model::Model;
use crate::results::Metric;
use crate::store::{Purpose, read_comparator};

/// Where the comparators come from.
pub(super) struct Yardstick {
    supplied: Option<Supplied>,
    /// A hash of the options that choose them.
    key: u64,
}

/// A comparator's loss on each example, and its scalings; or why there is none.
type Measured = Result<(Vec<f64>, Vec<[f64; 2]>), &'static str>;

fn kernel_of(sweep: &Sweep, stream: usize) -> Option<Kernel> {
    Kernel::new(&sweep.grid_of_stream(stream).point(sweep.setting_of(stream)))
}

impl Yardstick {
    pub fn new(sweep: &Sweep) -> Result<Option<Self>> {
        let Some(path) = &sweep.experiment.comparator else {
            let key = xxh3_64(sweep.experiment.rank_by.as_deref().unwrap_or_default().as_bytes());
            return Ok(sweep.experiment.bounds.then_some(Self { supplied: None, key }));
        };
        let locate = |error: Failure| error.at(format!("--comparator {}", path.display()));
        let (supplied, key) = read_comparator(path).map_err(locate)?;
        supplied.check(&*sweep.data_of(0)?).map_err(locate)?;
        Ok(Some(Self { supplied: Some(supplied), key }))
    }

    /// The streams of one fold and one kernel share a comparator.
    pub fn certify_all(&self, run: &mut Run, metric: &Metric) -> Result<()> {
        let sweep = run.session.sweep;
        run.session.tell(Event::Note("checking the bounds: streams are replayed on the CPU"));
        for fold in 0..sweep.folds() {
            let (data, mut by_kernel) = (&*sweep.data_of(fold)?, BTreeMap::<_, Vec<_>>::new());
            for stream in (fold..sweep.streams()).step_by(sweep.folds()) {
                by_kernel
                    .entry(kernel_of(sweep, stream).map(|kernel| kernel.key()))
                    .or_default()
                    .push(stream);
            }
            for streams in by_kernel.values() {
                let is_waiting = |stream: &usize| {
                    has_statements(&sweep.grid_of_stream(*stream).design)
                        && run.ledger.certificates.get(stream).is_none_or(|(key, _)| *key != self.key)
                };
                let waiting = Vec::from_iter(streams.iter().copied().filter(is_waiting));
                if !waiting.is_empty() {
                    let comparator = self.comparator(run, metric, data, streams)?;
                    self.certify_against(run, data, comparator.as_ref(), waiting)?;
                }
            }
        }
        Ok(())
    }

    /// The user's, or else the function of the best of some streams.
    fn comparator(
        &self,
        run: &mut Run,
        metric: &Metric,
        data: &Prepared,
        streams: &[usize],
    ) -> Result<Option<Comparator>> {
        let (sweep, pool) = (run.session.sweep, &run.session.engine.cpu.pool);
        if let Some(supplied) = &self.supplied {
            return pool.install(|| supplied.comparator(data)).map(Some);
        }
        let badness = |&stream: &usize| {
            let outcome = run.ledger.outcomes[stream].as_ref().filter(|outcome| !outcome.failed());
            metric.badness(
                outcome.and_then(|outcome| metric.of(&sweep.grid_of_stream(stream).design, outcome).number()),
            )
        };
        let Some(&best) = streams.iter().min_by(|a, b| badness(a).total_cmp(&badness(b))) else {
            return Ok(None);
        };
        let function = run.find_functions(Purpose::Comparator, data, &[best])?.remove(&best);
        let model = function
            .map(|function| Model::new(data, sweep.grid_of_stream(best), sweep.setting_of(best), &function));
        model.map(|model| pool.install(|| Comparator::of(&model, data, true))).transpose()
    }

    fn certify_against(
        &self,
        run: &mut Run,
        data: &Prepared,
        comparator: Option<&Comparator>,
        mut streams: Vec<usize>,
    ) -> Result<()> {
        let (sweep, pool) = (run.session.sweep, &run.session.engine.cpu.pool);
        // Only the loss of a regression depends on a parameter.
        let epsilon = |stream| match sweep.task() {
            Task::Regression => stream_of(sweep, sweep.grid_of_stream(stream), stream).setting.theta,
            _ => 0.0,
        };
        streams.sort_by_cached_key(|&stream| epsilon(stream).to_bits());
        for streams in streams.chunk_by(|&a, &b| epsilon(a) == epsilon(b)) {
            let (kernel, epsilon) = (kernel_of(sweep, streams[0]), epsilon(streams[0]).into());
            let measured = pool.install(|| measure(comparator, kernel, sweep, data, epsilon));
            for grid in &sweep.grids {
                self.witness(run, data, grid, sweep.within(grid, streams), &measured)?;
            }
        }
        Ok(())
    }

    /// `streams` ascend.
    fn witness(
        &self,
        run: &mut Run,
        data: &Prepared,
        grid: &Grid,
        streams: &[usize],
        measured: &Measured,
    ) -> Result<()> {
        let (sweep, mut grid) = (run.session.sweep, grid.clone());
        grid.design.averages = false;
        let witnesses = Vec::from_iter(streams.iter().map(|_| Mutex::new(None)));
        let witness_of = |stream: usize| {
            witnesses[streams.partition_point(|&other| other < stream)]
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let new_witness =
            |stream| Box::new(Witness::new(sweep.task(), stream_of(sweep, &grid, stream).setting.theta));
        let losses = measured.as_ref().map_or(&[][..], |(losses, _)| losses);
        let see = |stream: usize, Stretch { done, rounds, .. }: Stretch| {
            let mut place = witness_of(stream);
            place.take_if(|_| done == 0);
            let witness = place.get_or_insert_with(|| new_witness(stream));
            rounds.iter().for_each(|round| {
                witness.see(round, losses.get(round.example as usize).copied().unwrap_or(0.0))
            });
        };
        let conclude = |stream: usize, outcome: &Outcome| {
            certify(&Subject {
                design: &grid.design,
                stream: &stream_of(sweep, &grid, stream),
                tally: &outcome.tally,
                witness: &witness_of(stream).take().unwrap_or_else(|| new_witness(stream)),
                scalings: measured.as_ref().map(|(_, scalings)| &scalings[..]).map_err(|&reason| reason),
            })
        };
        let pass = Pass { observer: Some(&see), ..Pass::new(&grid, &data.examples) };
        let recorder = &mut Certifying { ledger: &mut run.ledger, key: self.key, conclude: &conclude };
        run.session
            .advance(&pass, (streams.into(), Vec::new()), sweep.rounds_on(pass.data), recorder)
            .map(drop)
    }
}

fn measure(
    comparator: Option<&Comparator>,
    kernel: Option<Kernel>,
    sweep: &Sweep,
    data: &Prepared,
    epsilon: f64,
) -> Measured {
    let comparator = comparator.ok_or("no stream with this kernel finished, to give a comparator")?;
    if !comparator.shares_space_with(kernel) {
        return Err("the comparator has another kernel");
    }
    let scalings = comparator.scalings(&data.examples, sweep.experiment.epochs, epsilon);
    Ok((comparator.losses(&data.examples, 1.0, epsilon).collect(), scalings))
}

struct Certifying<'a, 'k> {
    ledger: &'a mut Ledger<'k>,
    key: u64,
    conclude: &'a dyn Fn(usize, &Outcome) -> Vec<Certificate>,
}

impl Recorder for Certifying<'_, '_> {
    fn finish(&mut self, stream: usize, outcome: Outcome, _: Option<Function>) {
        self.ledger.certify(stream, self.key, (self.conclude)(stream, &outcome));
    }

    fn is_checkpoint_due(&self) -> bool {
        self.ledger.is_checkpoint_due()
    }

    /// A witness is not stored, so a wave could not go on.
    fn checkpoint(&mut self, _: &[&Wave], began: Instant) -> Result<()> {
        self.ledger.checkpoint(&[], began)
    }
}
