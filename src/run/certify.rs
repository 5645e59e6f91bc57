//! Checks the theorems' bounds on every stream, by replaying the stream while an observer sees each round.

use std::collections::BTreeMap;
use std::time::Instant;

use twox_hash::XxHash3_64;

use super::advance::Run;
use super::observe::{Measured, Observations, measure};
use super::work::WorkDone;
use crate::backend::{Function, Stretch};
use crate::bounds::{Comparator, Loss, Space, Supplied, has_statements};
use crate::data::{Prepared, Task};
use crate::engine::{Event, Interrupter, Learnt, Outcome, Pass, Recorder, Wave, stream_of};
use crate::error::{Error, Result};
use crate::experiment::{Grid, Sweep};
use crate::model::Model;
use crate::results::{Metric, curves};
use crate::store::{Purpose, read_comparator};

/// Chooses the comparators, and checks the streams against them.
pub(super) struct Certifier {
    supplied: Option<Supplied>,
    /// A hash of the options that choose the comparators. Stored certificates are reused only if their key matches.
    key: u64,
}

fn space_of(sweep: &Sweep, stream: usize) -> Space {
    let grid = sweep.grid_of_stream(stream);
    let own = stream_of(sweep, grid, stream);
    (grid.design.has_kernel().then_some(own.kernel), own.frequencies(&grid.design))
}

impl Certifier {
    pub fn new(sweep: &Sweep) -> Result<Option<Self>> {
        let Some(path) = &sweep.experiment.comparator else {
            let key = XxHash3_64::oneshot(Metric::for_ranking(sweep)?.name.as_bytes());
            return Ok(sweep.experiment.bounds.then_some(Self { supplied: None, key }));
        };
        let locate = |error: Error| error.at(format!("--comparator={}", path.display()));
        let (supplied, key) = read_comparator(path).map_err(|error| error.at("--comparator"))?;
        supplied.check(&*sweep.data_of(0)?).map_err(locate)?;
        Ok(Some(Self { supplied: Some(supplied), key }))
    }

    /// The streams of one fold, kernel and draw of frequencies share a comparator. Returns its cumulative losses along the curves of the
    /// ascending streams `with_curves`.
    pub fn certify_all(
        &self,
        run: &mut Run,
        metric: &Metric,
        with_curves: &[usize],
    ) -> Result<BTreeMap<usize, Vec<f64>>> {
        let (sweep, mut losses) = (run.session.sweep, BTreeMap::new());
        run.session.tell(Event::Note("checking the bounds: streams are replayed on the CPU"));
        for fold in 0..sweep.folds() {
            let (data, mut by_kernel) = (&*sweep.data_of(fold)?, BTreeMap::<_, Vec<_>>::new());
            let is_kept =
                |&stream: &usize| !run.work.outcomes[stream].as_ref().is_some_and(Outcome::is_dropped);
            for stream in (fold..sweep.streams()).step_by(sweep.folds()).filter(is_kept) {
                let (kernel, frequencies) = space_of(sweep, stream);
                by_kernel.entry((kernel.map(|kernel| kernel.key()), frequencies)).or_default().push(stream);
            }
            for streams in by_kernel.values() {
                let mut wanted = streams.clone();
                wanted.retain(|stream| {
                    has_statements(&sweep.grid_of_stream(*stream).design)
                        && (self.is_waiting(run, *stream) || with_curves.binary_search(stream).is_ok())
                });
                if !wanted.is_empty() {
                    let comparator = self.comparator(run, metric, data, streams)?;
                    losses.extend(self.certify_against(
                        run,
                        data,
                        comparator.as_ref(),
                        wanted,
                        with_curves,
                    )?);
                }
            }
        }
        Ok(losses)
    }

    fn is_waiting(&self, run: &Run, stream: usize) -> bool {
        run.work.certificates.get(&stream).is_none_or(|(key, _)| *key != self.key)
    }

    /// The user's comparator, or else the function of the best stream in `streams`.
    fn comparator(
        &self,
        run: &mut Run,
        metric: &Metric,
        data: &Prepared,
        streams: &[usize],
    ) -> Result<Option<Comparator>> {
        let (sweep, engine) = (run.session.sweep, run.session.engine);
        let measured = |measure: &(dyn Fn(&Interrupter) -> Result<Comparator> + Sync)| {
            let found = engine.cpu.pool.install(|| measure(&engine.interrupter()));
            engine.check_interrupt().and(found)
        };
        if let Some(supplied) = &self.supplied {
            return measured(&|interrupter| supplied.comparator(data, interrupter)).map(Some);
        }
        let badness = |&stream: &usize| {
            let outcome = run.work.outcomes[stream].as_ref().filter(|outcome| !outcome.failed());
            metric.badness(
                outcome.and_then(|outcome| metric.of(&sweep.grid_of_stream(stream).design, outcome).number()),
            )
        };
        let Some(&best) = streams.iter().min_by(|a, b| badness(a).total_cmp(&badness(b))) else {
            return Ok(None);
        };
        let function = run.find_functions(Purpose::Comparator, data, &[best])?.0.remove(&best);
        let comparator = |function: Function| {
            let model = Model::new(data, sweep.grid_of_stream(best), sweep.setting_of(best), &function);
            measured(&|interrupter| Comparator::of(&model, data, Some(&function.rows), interrupter))
        };
        function.map(comparator).transpose()
    }

    fn certify_against(
        &self,
        run: &mut Run,
        data: &Prepared,
        comparator: Option<&Comparator>,
        mut streams: Vec<usize>,
        with_curves: &[usize],
    ) -> Result<Vec<(usize, Vec<f64>)>> {
        let (sweep, mut losses) = (run.session.sweep, Vec::new());
        let stops = &curves::stops_by_fold(sweep)[sweep.fold_of(streams[0])];
        // The only parts of a setting that the comparator's loss depends on.
        let terms = |stream| {
            let setting = stream_of(sweep, sweep.grid_of_stream(stream), stream).setting;
            (
                if sweep.task() == Task::Regression { setting.theta.to_bits() } else { 0 },
                setting.positive_weight == 0.0,
            )
        };
        streams.sort_by_cached_key(|&stream| terms(stream));
        for streams in streams.chunk_by(|&a, &b| terms(a) == terms(b)) {
            run.session.engine.check_interrupt()?;
            let (epsilon, skips_positives) = terms(streams[0]);
            let loss =
                Loss { data: &data.examples, epsilon: f32::from_bits(epsilon).into(), skips_positives };
            let measured = measure(comparator, space_of(sweep, streams[0]), loss, sweep.experiment.epochs);
            let waiting =
                Vec::from_iter(streams.iter().copied().filter(|&stream| self.is_waiting(run, stream)));
            for grid in &sweep.grids {
                self.replay(run, data, grid, sweep.within(grid, &waiting), &measured)?;
            }
            let Ok(measure) = &measured else { continue };
            let mut by_order = BTreeMap::new();
            for &stream in streams.iter().filter(|stream| with_curves.binary_search(stream).is_ok()) {
                run.session.engine.check_interrupt()?;
                let along = || measure.cumulative_losses(sweep.order_of(stream), stops);
                losses.push((
                    stream,
                    by_order.entry(sweep.permutation_of(stream)).or_insert_with(along).clone(),
                ));
            }
        }
        Ok(losses)
    }

    /// `streams` must be in ascending order.
    fn replay(
        &self,
        run: &mut Run,
        data: &Prepared,
        grid: &Grid,
        streams: &[usize],
        measured: &Measured,
    ) -> Result<()> {
        let (sweep, mut grid) = (run.session.sweep, grid.clone());
        grid.design.averages = false;
        let observations = Observations::new(sweep, &grid, streams, measured);
        let see = |stream, stretch: Stretch| observations.see(stream, stretch);
        let pass = Pass { observer: Some(&see), ..Pass::new(&grid, &data.examples) };
        let recorder = &mut Certifying { work: &mut run.work, key: self.key, observations: &observations };
        run.session.advance(&pass, streams.into(), Vec::new(), sweep.rounds_on(pass.data), recorder).map(drop)
    }
}

struct Certifying<'a, 'k> {
    work: &'a mut WorkDone<'k>,
    key: u64,
    observations: &'a Observations<'a>,
}

impl Recorder for Certifying<'_, '_> {
    fn finish(&mut self, stream: usize, outcome: Outcome, _: Learnt) {
        self.work.certify(stream, self.key, self.observations.conclude(stream, &outcome.tally));
    }

    fn is_checkpoint_due(&self) -> bool {
        self.work.is_checkpoint_due()
    }

    /// Saves no waves: the observations so far are not stored, so a wave could not be resumed.
    fn checkpoint(&mut self, _: &[&Wave], began: Instant) -> Result<()> {
        self.work.checkpoint(&[], began)
    }
}
