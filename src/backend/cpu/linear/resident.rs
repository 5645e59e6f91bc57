//! Linear streams on one order whose weights stay in their tiles while one window of rows follows another.

use std::ops::Range;

use super::batch::{Block, Counts, Unit};
use super::cuts::{Cutter, FULL, Form, HALF};
use super::tile::{Tile, variances};
use crate::backend::cpu::workers::Workers;
use crate::backend::{Job, State};
use crate::error::Result;
use crate::learner::Tally;
use crate::learner::confidence::{restored, stored};
use crate::math::Lanes;

/// Fewer multiply-adds than this take less time than waking a thread.
const LEAST_FOR_THREADS: usize = 1 << 18;

/// The words of some streams. Their tallies stay in the [`State`]s that the words came from.
pub(crate) struct Resident {
    tiles: Vec<(Range<usize>, Box<dyn Words>)>,
    /// The number of a stream's weights, that of all its words, and where its variances are among them.
    weights: usize,
    words: usize,
    variances: Range<usize>,
}

/// A tile's words, whatever its instruction set and size.
trait Words: Send + Sync {
    /// Returns the tallies at each of the `pauses`. The job's examples are those of the rounds from `start` on.
    fn advance(&mut self, job: Job, states: &[State], start: u32, pauses: &[u32]) -> Vec<Vec<Tally>>;
    fn of_stream(&self, stream: usize, places: &[usize]) -> Vec<f32>;
    fn put(&mut self, stream: usize, words: &[f32]);
    fn boxed(&self) -> Box<dyn Words>;
}

#[derive(Clone)]
struct InLanes<V: Lanes, const N: usize>(V::Token, Vec<[V; N]>);

impl<V: Lanes, const N: usize> InLanes<V, N> {
    fn load(token: V::Token, job: Job, states: &[State]) -> Result<Box<dyn Words>> {
        Ok(Box::new(Self(token, Tile::<V, N>::new(token, job, Some(states))?.weights)))
    }
}

impl<V: Lanes, const N: usize> Words for InLanes<V, N> {
    fn advance(&mut self, job: Job, states: &[State], start: u32, pauses: &[u32]) -> Vec<Vec<Tally>> {
        let mut tile = Tile::<V, N>::without_weights(self.0, job, Some(states)).on_ones(job.data.are_ones());
        std::mem::swap(&mut tile.weights, &mut self.1);
        let mut done = start;
        let tallies_at = |&pause: &u32| {
            let examples = &job.data.examples[(done - start) as usize..(pause - start) as usize];
            tile.run(Block { data: job.data, examples }, std::mem::replace(&mut done, pause)..pause);
            tile.tallies()
        };
        let tallies = pauses.iter().map(tallies_at).collect();
        self.1 = tile.weights;
        tallies
    }

    fn of_stream(&self, stream: usize, places: &[usize]) -> Vec<f32> {
        places.iter().map(|&place| self.1[place][stream / V::LEN].lane(stream % V::LEN)).collect()
    }

    fn put(&mut self, stream: usize, words: &[f32]) {
        self.1
            .iter_mut()
            .zip(words)
            .for_each(|(own, &word)| own[stream / V::LEN].set_lane(stream % V::LEN, word));
    }

    fn boxed(&self) -> Box<dyn Words> {
        Box::new(self.clone())
    }
}

impl Resident {
    /// Takes the words out of the `states`, a tile at a time, so that no more than a tile is held twice. A state without
    /// words has learnt nothing.
    pub(in crate::backend::cpu) fn new<V: Lanes>(
        workers: Workers,
        token: V::Token,
        job: Job,
        states: &mut [State],
    ) -> Result<Self> {
        let mut tiles = Vec::new();
        for (form, range) in
            (Cutter { job, workers, vector: V::LEN, are_ones: false, only_tiles: true }).cut()
        {
            let (job, own) =
                (Job { streams: &job.streams[range.clone()], ..job }, &mut states[range.clone()]);
            let words = match form {
                Form::Lone => InLanes::<f32, 1>::load((), job, own),
                Form::Tile(FULL) => InLanes::<V, FULL>::load(token, job, own),
                Form::Tile(HALF) => InLanes::<V, HALF>::load(token, job, own),
                _ => InLanes::<V, 1>::load(token, job, own),
            };
            tiles.push((range, words?));
            own.iter_mut().for_each(|state| *state = State { tally: state.tally, ..State::default() });
        }
        Ok(Self { tiles, weights: job.data.weights(), words: job.weights(), variances: variances(job) })
    }

    /// Returns each stream's tally at each of the `pauses`. The job's examples are those of the rounds from `start` on.
    pub(in crate::backend::cpu) fn advance(
        &mut self,
        workers: Workers,
        job: Job,
        states: &[State],
        start: u32,
        pauses: &[u32],
    ) -> Vec<Vec<Tally>> {
        // A thread takes a tile through the whole window, since the pauses are too close for threads to meet at.
        let advance = |(range, words): &mut (Range<usize>, Box<dyn Words>)| {
            let job = Job { streams: &job.streams[range.clone()], ..job };
            words.advance(job, &states[range.clone()], start, pauses)
        };
        let of_tiles = match job.data.entries.len() * job.data.outputs * states.len() < LEAST_FOR_THREADS {
            true => self.tiles.iter_mut().map(advance).collect(),
            false => workers.map(Vec::from_iter(&mut self.tiles), advance),
        };
        let at_pause = |pause: usize| of_tiles.iter().flat_map(|own| &own[pause]).copied().collect();
        (0..pauses.len()).map(at_pause).collect()
    }

    fn tile_of(&self, stream: usize) -> usize {
        self.tiles.partition_point(|(range, _)| range.end <= stream)
    }

    /// Moves the words of a state to a stream's lane.
    pub fn put(&mut self, stream: usize, state: &mut State) {
        let (mut words, tile) = (std::mem::take(&mut state.weights), self.tile_of(stream));
        words.extend(std::mem::take(&mut state.extra));
        words[self.variances.clone()].iter_mut().for_each(|variance| *variance = restored(*variance));
        let (range, tile) = &mut self.tiles[tile];
        tile.put(stream - range.start, &words);
    }

    /// The words at some `places` of a stream's state, which count through its weights and then its other sections.
    pub fn words_at(&self, stream: usize, places: &[usize]) -> Vec<f32> {
        let (range, tile) = &self.tiles[self.tile_of(stream)];
        let mut words = tile.of_stream(stream - range.start, places);
        let variances = words.iter_mut().zip(places).filter(|(_, place)| self.variances.contains(place));
        variances.for_each(|(variance, _)| *variance = stored(*variance));
        words
    }

    pub fn state(&self, stream: usize, tally: Tally) -> State {
        const AT_ONCE: usize = 1 << 12;
        let [weights, extra] = [0..self.weights, self.weights..self.words].map(|all| {
            let mut words = Vec::with_capacity(all.len());
            for first in all.clone().step_by(AT_ONCE) {
                words.extend(self.words_at(stream, &Vec::from_iter(first..all.end.min(first + AT_ONCE))));
            }
            words
        });
        State { tally, weights, extra, ..State::default() }
    }
}

impl Clone for Resident {
    fn clone(&self) -> Self {
        let tiles = self.tiles.iter().map(|(range, words)| (range.clone(), words.boxed())).collect();
        Self { tiles, variances: self.variances.clone(), ..*self }
    }
}

impl std::fmt::Debug for Resident {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Resident").finish_non_exhaustive()
    }
}
