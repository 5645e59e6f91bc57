//! The streams of one grid, which go through the data one window at a time. An `Online` learner is a cohort of one.

use std::borrow::Cow;

use ndarray::Array2;
use parking_lot::Mutex;

use super::excerpt::Excerpt;
use crate::backend::cpu::{Cpu, Resident};
use crate::backend::{Batch, Function, Job, Picks, Processor, State, Stream, Stretch, Window};
use crate::data::{Examples, Order};
use crate::engine::{Engine, LiveGpu, Scoring, Wave};
use crate::error::Result;
use crate::experiment::Grid;
use crate::learner::{Design, Storage, Tally};
use crate::store::Cohort;

/// A GPU takes so many bytes of linear streams at a time, which bounds the memory for copies; but never fewer than so many.
const LOADED_BYTES: usize = 1 << 24;
const LEAST_LOADED: usize = 8;

/// What a cohort needs to run: its grid, and a stream in file order for each of its states.
#[derive(Clone, Copy)]
pub(super) struct Runner<'a> {
    pub grid: &'a Grid,
    pub streams: &'a [Stream],
}

/// A copy of one stream of a cohort, which can learn while the cohort stays as it is.
pub(super) struct Replica<'a> {
    runner: Runner<'a>,
    cohort: Cohort,
    /// Present if the copy has only the features of some rows.
    excerpt: Option<Excerpt>,
}

impl<'a> Runner<'a> {
    /// Tiles of streams that have learnt nothing, if the CPU is to hold their words. `kept` has the shape of the data.
    pub fn blank_tiles(self, engine: &Engine, kept: &Examples) -> Result<Option<Resident>> {
        let job = Job { data: kept, design: &self.grid.design, streams: self.streams };
        let make = || engine.cpu.make_resident(job, &mut vec![State::default(); self.streams.len()]);
        (engine.live_gpu()?.is_none() && !job.design.has_kernel()).then(make).transpose()
    }

    /// The runner's grid, or a copy that expects the weights that `fresh` has.
    fn grid_for(self, fresh: &Examples) -> Result<Cow<'a, Grid>> {
        let mut grid = Cow::Borrowed(self.grid);
        if fresh.has_weights() {
            grid.to_mut().fit_to(fresh)?;
        }
        Ok(grid)
    }

    /// Learns from `fresh`. Returns each stream's tally at each of the `pauses`, of which the last must be the end of `fresh`.
    pub fn advance(
        self,
        engine: &Engine,
        cohort: &mut Cohort,
        fresh: &Examples,
        pauses: &[u32],
    ) -> Result<Vec<Vec<Tally>>> {
        let (grid, gpu) = (self.grid_for(fresh)?, engine.live_gpu()?);
        if gpu.is_none() && !grid.design.has_kernel() {
            let (Cohort { wave, resident, .. }, job) =
                (cohort, Job { data: fresh, design: &grid.design, streams: self.streams });
            let tallies =
                engine.cpu.advance_resident(resident, job, &mut wave.states, wave.rounds, pauses)?;
            wave.rounds += fresh.len();
            return Ok(tallies);
        }
        let mut tallies = vec![Vec::with_capacity(self.streams.len()); pauses.len()];
        let run = |batch: &mut dyn Batch| {
            for (&pause, all) in pauses.iter().zip(&mut tallies) {
                batch.advance(pause)?;
                all.extend(batch.tallies()?);
            }
            Ok(())
        };
        Runner { grid: &grid, ..self }.run_window(&engine.cpu, gpu, cohort, &Picks::all(fresh), run)?;
        Ok(tallies)
    }

    /// Loads the streams with a window of the `next` examples, one batch after another, and has `run` take each batch to its end.
    fn run_window(
        self,
        cpu: &Cpu,
        gpu: Option<LiveGpu>,
        cohort: &mut Cohort,
        next: &Picks,
        mut run: impl FnMut(&mut dyn Batch) -> Result<()>,
    ) -> Result<()> {
        let (Cohort { wave, kept, resident }, design) = (cohort, &self.grid.design);
        if let Some(resident) = resident.take() {
            wave.states
                .iter_mut()
                .enumerate()
                .for_each(|(at, state)| *state = resident.state(at, state.tally));
        }
        let Window { mut data, rounds, .. } = self.window(wave, kept, next);
        let excerpt = gpu.and_then(|_| Excerpt::take(design, &mut data));
        let together = match design.storage() {
            Storage::Weights => (LOADED_BYTES / (4 * design.layout().linear_words(&data))).max(LEAST_LOADED),
            _ => self.streams.len(),
        };
        for (streams, states) in self.streams.chunks(together).zip(wave.states.chunks_mut(together)) {
            let parts = excerpt.as_ref().map(|own| Vec::from_iter(states.iter().map(|state| own.of(state))));
            let program = gpu.map(|gpu| gpu.program(self.grid, &data, streams.len())).transpose()?;
            let processor = program.as_ref().map_or(cpu as &dyn Processor, |program| program);
            let mut batch = processor
                .load(Job { data: &data, design, streams }, Some(parts.as_deref().unwrap_or(states)))?;
            drop(parts);
            run(&mut *batch)?;
            for (state, advanced) in states.iter_mut().zip(batch.states(streams.len())?) {
                Excerpt::restore(excerpt.as_ref(), advanced, state);
            }
        }
        wave.rounds = rounds.end;
        if design.has_kernel() {
            *kept = self.window(wave, &data, &Picks::none(&data)).data;
        }
        Ok(())
    }

    /// The window with the `next` examples, and with those of the `earlier` ones that some stream still needs.
    fn window(self, wave: &mut Wave, earlier: &Examples, next: &Picks) -> Window {
        // The averaged function of a budgeted learner refers to every row that was ever in its support set.
        let looks_back =
            |Stream { maintenance, .. }: &Stream| match self.grid.design.layout().retires(maintenance) {
                true => wave.rounds,
                false => maintenance.window.saturating_sub(1),
            };
        let first = wave.rounds.saturating_sub(self.streams.iter().map(looks_back).max().unwrap_or(0));
        let recent = Picks::of_rounds(earlier, Order::new(0, 0), first..wave.rounds, usize::MAX);
        Window::new(&mut wave.states, wave.rounds, &recent, next)
    }

    /// A copy of stream `at` that is fit for these `rows` and no others. Their features may be renumbered to match it.
    pub fn copy(self, cohort: &Cohort, at: usize, rows: &mut Examples) -> Replica<'a> {
        let (design, whole) = (&self.grid.design, &cohort.wave.states[at]);
        let excerpt = Excerpt::take(design, rows);
        let state = match (&excerpt, &cohort.resident) {
            (Some(own), Some(resident)) => {
                own.of_resident(resident, at, whole.tally, [rows.outputs, design.layout().words_per_weight()])
            }
            (Some(own), None) => own.of(whole),
            (None, _) => cohort.state(at).into_owned(),
        };
        let mut own = Cohort::of(&cohort.wave.streams[at..=at], vec![state], cohort.kept.clone());
        own.wave.rounds = cohort.wave.rounds;
        Replica { runner: Self { streams: &self.streams[at..=at], ..self }, cohort: own, excerpt }
    }

    pub fn function(self, cohort: &Cohort, at: usize) -> Function {
        let job = Job { data: &cohort.kept, design: &self.grid.design, streams: &[] };
        Function::of(job, &self.streams[at], &cohort.state(at))
    }
}

impl Replica<'_> {
    /// Learns from the `next` examples on the CPU. `run` must take the batch through them all.
    pub fn learn(
        &mut self,
        cpu: &Cpu,
        next: &Picks,
        run: impl FnMut(&mut dyn Batch) -> Result<()>,
    ) -> Result<()> {
        let grid = self.runner.grid_for(next.source)?;
        Runner { grid: &grid, ..self.runner }.run_window(cpu, None, &mut self.cohort, next, run)
    }

    /// Learns from the `next` examples, and returns the score that the stream gave each until it stopped.
    pub fn scores_while_learning(&mut self, cpu: &Cpu, next: &Picks) -> Result<Vec<f32>> {
        let (scores, end) = (Mutex::new(Vec::new()), self.cohort.wave.rounds + next.examples.len() as u32);
        let observe =
            |_, Stretch { rounds, .. }: Stretch| scores.lock().extend(rounds.iter().map(|round| round.score));
        self.learn(cpu, next, |batch| batch.advance_observed(end, &observe))?;
        Ok(scores.into_inner())
    }

    pub fn design(&self) -> &Design {
        &self.runner.grid.design
    }

    pub fn tally(&self) -> &Tally {
        &self.cohort.wave.states[0].tally
    }

    /// The rows that a kernel function refers to.
    pub fn support(&self) -> Option<&Examples> {
        self.design().has_kernel().then_some(&self.cohort.kept)
    }

    /// The scores of the stream's present function or, if it `averages`, of the mean of its functions so far.
    pub fn scores(&self, scoring: Scoring, averages: bool) -> Result<Array2<f32>> {
        let (design, stream) = (&Design { averages, ..self.design().clone() }, &self.runner.streams[0]);
        let function = Function::of(
            Job { data: &self.cohort.kept, design, streams: &[] },
            stream,
            &self.cohort.wave.states[0],
        );
        scoring
            .after(design)
            .scores(Scoring::stream(stream.setting, stream.kernel, function.frequencies), &function)
    }

    /// Makes a cohort of one stream, of which this is the copy, what the copy has become.
    pub fn replace(self, original: &mut Cohort) {
        let Cohort { mut wave, kept, .. } = self.cohort;
        Excerpt::restore(
            self.excerpt.as_ref(),
            wave.states.remove(0).unshared(),
            &mut original.wave.states[0],
        );
        (original.wave.rounds, original.kept) = (wave.rounds, kept);
    }
}
