//! The streams of one grid in a live sweep, which go through the data one window at a time.

use std::borrow::Cow;

use ndarray::Array2;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::excerpt::Excerpt;
use crate::backend::{Function, Job, Observer, Picks, State, Stream, Stretch, Window};
use crate::data::Examples;
use crate::engine::{Engine, Scoring, Wave, stream_of};
use crate::error::Result;
use crate::experiment::{Grid, Sweep};
use crate::learner::{Design, Extent, Storage, Tally};
use crate::store::Cohort;

/// Linear streams are loaded so many bytes at a time, which bounds the memory for copies; but never fewer than so many.
const LOADED_BYTES: usize = 1 << 23;
const LEAST_LOADED: usize = 8;
const MOST_ON_A_THREAD: usize = 64;
/// Fewer multiply-adds than this take less time than waking a thread.
const LEAST_FOR_THREADS: usize = 1 << 18;

/// A cohort with what it needs to run.
pub(super) struct Runner<'a> {
    pub sweep: &'a Sweep,
    pub grid: &'a Grid,
    pub engine: &'a Engine,
}

/// The window with the `next` examples, and with those of the `earlier` ones that some states still need.
pub(super) fn window(
    states: &mut [State],
    rounds: u32,
    looks_back: u32,
    earlier: &Examples,
    next: &Picks,
) -> Window {
    let recent = Picks::of_rounds(
        earlier,
        crate::data::Order::new(0, 0),
        rounds.saturating_sub(looks_back)..rounds,
        usize::MAX,
    );
    Window::new(states, rounds, &recent, next)
}

impl Runner<'_> {
    pub fn start(&self) -> Cohort {
        let (mut settings, kept) =
            (Vec::from_iter(self.grid.settings.clone()), self.sweep.whole.examples.empty_like());
        settings.sort_by_cached_key(|&setting| self.grid.sharing_key(setting));
        let sizes = self.grid.design.layout().sizes(&kept, Extent::default());
        let blank = |_| State {
            weights: vec![0.0; sizes.weights],
            extra: vec![0.0; sizes.extra],
            ..State::default()
        };
        let (states, histories) = (settings.iter().map(blank).collect(), vec![Vec::new(); settings.len()]);
        Cohort { wave: Wave { states, histories, ..Wave::fresh(&settings) }, kept }
    }

    fn streams(&self, settings: &[usize]) -> Vec<Stream> {
        settings.iter().map(|&setting| stream_of(self.sweep, self.grid, setting)).collect()
    }

    /// Learns from `fresh`. Returns each stream's tally at each of the `pauses`, of which the last must be the end of `fresh`.
    pub fn advance(
        &self,
        cohort: &mut Cohort,
        fresh: &Examples,
        pauses: &[u32],
        observe: Option<&Observer>,
    ) -> Result<Vec<Vec<Tally>>> {
        let (Cohort { wave, kept }, mut grid) = (cohort, Cow::Borrowed(self.grid));
        if fresh.has_weights() {
            grid.to_mut().fit_to(fresh)?;
        }
        let (streams, design) = (self.streams(&wave.streams), &grid.design);
        let looks_back = streams.iter().map(|stream| stream.maintenance.window - 1).max().unwrap_or(0);
        let next = Picks { source: fresh, examples: (0..fresh.len()).collect() };
        let Window { mut data, rounds, .. } = window(&mut wave.states, wave.rounds, looks_back, kept, &next);
        let excerpt = Excerpt::take(design, &mut data);
        let is_split = design.storage() == Storage::Weights && self.engine.is_live_on_cpu()?;
        let together = match design.storage() {
            Storage::Weights => (LOADED_BYTES / (4 * design.layout().linear_words(&data)))
                .next_multiple_of(LEAST_LOADED)
                .clamp(LEAST_LOADED, if is_split { MOST_ON_A_THREAD } else { usize::MAX }),
            _ => streams.len(),
        };
        let advance = |(streams, states): (&[Stream], &mut [State])| -> Result<Vec<Vec<Tally>>> {
            if !states.iter().any(|state| state.tally.running()) {
                return Ok(vec![states.iter().map(|state| state.tally).collect(); pauses.len()]);
            }
            let parts =
                excerpt.as_ref().map(|excerpt| Vec::from_iter(states.iter().map(|state| excerpt.of(state))));
            let (tallies, advanced) =
                self.engine.with_processor(&grid, &data, streams.len(), observe.is_some(), |processor| {
                    let job = Job { data: &data, design, streams };
                    let mut batch = processor.load(job, Some(parts.as_deref().unwrap_or(states)))?;
                    drop(parts);
                    let tallies_at = |&pause: &u32| {
                        match observe {
                            Some(observe) => batch.advance_observed(pause, observe)?,
                            None => batch.advance(pause)?,
                        }
                        batch.tallies()
                    };
                    let tallies = pauses.iter().map(tallies_at).collect::<Result<_>>()?;
                    Ok((tallies, batch.states(streams.len())?))
                })?;
            for (state, advanced) in states.iter_mut().zip(advanced) {
                match &excerpt {
                    Some(excerpt) => excerpt.put_back(advanced, state),
                    None => *state = advanced,
                }
            }
            Ok(tallies)
        };
        let groups = Vec::from_iter(streams.chunks(together).zip(wave.states.chunks_mut(together)));
        // A thread takes a group through the whole window, since the pauses are too close for threads to meet at.
        let found: Result<Vec<_>> =
            if is_split && groups.len() > 1 && data.entries.len() * streams.len() >= LEAST_FOR_THREADS {
                self.engine.cpu.pool.install(|| groups.into_par_iter().map(advance).collect())
            } else {
                groups.into_iter().map(advance).collect()
            };
        let mut tallies = vec![Vec::with_capacity(streams.len()); pauses.len()];
        found?.into_iter().for_each(|own| tallies.iter_mut().zip(own).for_each(|(all, own)| all.extend(own)));
        wave.rounds = rounds.end;
        if design.has_kernel() {
            *kept = window(&mut wave.states, wave.rounds, looks_back, &data, &Picks::none(&data)).data;
        }
        Ok(tallies)
    }

    /// Learns from `fresh` on the CPU, and returns the score that a lone stream gave each round until it stopped.
    pub fn scores_while_learning(&self, lone: &mut Cohort, fresh: &Examples) -> Result<Vec<f32>> {
        let scores = Mutex::new(Vec::new());
        let observe =
            |_, Stretch { rounds, .. }: Stretch| scores.lock().extend(rounds.iter().map(|round| round.score));
        self.advance(lone, fresh, &[lone.wave.rounds + fresh.len()], Some(&observe))?;
        Ok(scores.into_inner())
    }

    /// The scores that stream `at` gives some rows now. It does not average, since online predictions do not.
    pub fn scores(&self, cohort: &Cohort, at: usize, mut rows: Examples) -> Result<Array2<f32>> {
        let (design, whole) =
            (&Design { averages: false, ..self.grid.design.clone() }, &cohort.wave.states[at]);
        let (stream, part) = (
            self.streams(&cohort.wave.streams[at..=at])[0],
            Excerpt::take(design, &mut rows).map(|own| own.of(whole)),
        );
        let function = Function::of(
            Job { data: &cohort.kept, design, streams: &[] },
            &stream,
            part.as_ref().unwrap_or(whole),
        );
        let scoring = Scoring::new(&rows, design.has_kernel().then_some(&cohort.kept)).after(design);
        scoring.scores(Scoring::stream(stream.setting, stream.kernel, function.frequencies), &function)
    }

    pub fn function(&self, cohort: &Cohort, at: usize) -> Function {
        let job = Job { data: &cohort.kept, design: &self.grid.design, streams: &[] };
        Function::of(job, &self.streams(&cohort.wave.streams[at..=at])[0], &cohort.wave.states[at])
    }
}

impl Cohort {
    /// A copy of one of the streams.
    pub(super) fn lone(&self, at: usize) -> Self {
        let Wave { streams, states, rounds, .. } = &self.wave;
        let wave =
            Wave { states: vec![states[at].clone()], rounds: *rounds, ..Wave::fresh(&streams[at..=at]) };
        Self { wave, kept: self.kept.clone() }
    }
}
