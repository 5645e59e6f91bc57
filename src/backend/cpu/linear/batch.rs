//! A batch of linear streams, cut into tiles that share an order.

use std::ops::Range;

use super::cuts::{Cutter, FULL, Form, HALF};
use super::scattered::Scattered;
use super::spread::{Spread, bitmaps};
use super::tile::Tile;
use crate::backend::cpu::workers::Workers;
use crate::backend::{Batch, Job, Observer, Receive, Round, State, Stretch, rounds_reached};
use crate::data::{Example, Examples, Order};
use crate::error::Result;
use crate::learner::Tally;
use crate::math::Lanes;

/// Size of a block of rows, which should stay in the second-level cache.
const BLOCK_BYTES: usize = 1 << 16;
const MOST_IN_GROUP: usize = 32;

/// Logged rounds go to the observer this often, before the log outgrows the cache.
const MOST_LOGGED: u32 = 64;

struct PlacedUnit<'a> {
    /// Index in the job of the unit's first stream.
    first: usize,
    /// The order of the unit's streams, if they all have the same one.
    order: Option<Order>,
    unit: Box<dyn Unit + 'a>,
}

pub(in crate::backend::cpu) struct LinearBatch<'a> {
    workers: Workers<'a>,
    job: Job<'a>,
    units: Vec<PlacedUnit<'a>>,
    rounds: u32,
}

impl<'a> LinearBatch<'a> {
    pub fn new<V: Lanes>(
        workers: Workers<'a>,
        token: V::Token,
        job: Job<'a>,
        saved: Option<&[State]>,
    ) -> Result<Self> {
        let part = |range: Range<usize>| {
            (Job { streams: &job.streams[range.clone()], ..job }, saved.map(|saved| &saved[range]))
        };
        let are_ones = job.data.are_ones();
        let cuts = Cutter { job, workers, vector: V::LEN, are_ones, only_tiles: false }.cut();
        let is_spread = cuts.first().is_some_and(|(form, _)| *form == Form::Spread);
        let bitmaps = (are_ones && is_spread).then(|| bitmaps(job.data));
        let unit = |(form, range): (Form, Range<usize>)| -> Result<PlacedUnit<'a>> {
            let (first, (job, saved)) = (range.start, part(range));
            let unit: Box<dyn Unit> = match form {
                Form::Scattered => {
                    Box::new(Scattered::<V, f32, false>::new((token, ()), job, saved, are_ones)?)
                }
                Form::Classes => {
                    Box::new(Scattered::<V, V, true>::new((token, token), job, saved, are_ones)?)
                }
                Form::Spread => Box::new(Spread::<V>::new(token, job, saved, bitmaps.clone())?),
                Form::Lone => Box::new(Tile::<f32, 1>::new((), job, saved)?.on_ones(are_ones)),
                Form::Tile(FULL) => Box::new(Tile::<V, FULL>::new(token, job, saved)?.on_ones(are_ones)),
                Form::Tile(HALF) => Box::new(Tile::<V, HALF>::new(token, job, saved)?.on_ones(are_ones)),
                Form::Tile(_) => Box::new(Tile::<V, 1>::new(token, job, saved)?.on_ones(are_ones)),
            };
            let has_one_order = matches!(form, Form::Lone | Form::Tile(_));
            Ok(PlacedUnit { first, order: has_one_order.then_some(job.streams[0].order), unit })
        };
        let units = workers.map(cuts, unit).into_iter().collect::<Result<_>>()?;
        Ok(Self { workers, job, units, rounds: saved.map_or(0, rounds_reached) })
    }

    /// Shuffled rows are scattered in memory, so they are copied together first: all of them if they are few and every
    /// unit has one order, and else a block at a time for a group of units, which then each read it from cache.
    fn run(&mut self, until: u32, observe: Option<&Observer>) {
        let (data, start, Workers { room, shuffled, .. }) = (self.job.data, self.rounds, self.workers);
        self.rounds = start.max(until);
        let common = self.units[0]
            .order
            .filter(|_| self.units.iter().all(|placed| placed.order == self.units[0].order));
        let copy = common.filter(|order| order.permutation != 0 && self.units.len() > 1).zip(shuffled);
        let copy = copy.and_then(|(order, shuffled)| shuffled.get(data, order, &(start..until), room / 4));
        let is_in_order = common.is_some_and(|order| order.permutation == 0) && until <= data.len();
        let whole = copy.as_deref().or(is_in_order.then_some(data));
        let size = if whole.is_some() { 1 } else { self.workers.even_share(self.units.len(), MOST_IN_GROUP) };
        let sharing = self.units.chunk_by_mut(|a, b| a.order.is_some() && a.order == b.order);
        let groups: Vec<_> = sharing.flat_map(|units| units.chunks_mut(size)).collect();
        let work = |own: &mut Examples, group: &mut [PlacedUnit]| {
            let mut rounds = start;
            while rounds < until {
                let end = observe.map_or(until, |_| until.min(rounds + MOST_LOGGED));
                let block = match (whole, group[0].order) {
                    (Some(data), _) => {
                        Block { data, examples: &data.examples[rounds as usize..end as usize] }
                    }
                    (None, Some(order)) => {
                        own.lay_out(data, order, rounds..end, BLOCK_BYTES);
                        Block { data: own, examples: &own.examples }
                    }
                    (None, None) => Block { data, examples: &[] },
                };
                let end = if block.examples.is_empty() { end } else { rounds + block.examples.len() as u32 };
                for PlacedUnit { first, unit, .. } in group.iter_mut() {
                    observe.inspect(|_| unit.counts().start_log((end - rounds) as usize));
                    unit.run(block, rounds..end);
                    let Some(observe) = observe else { continue };
                    unit.counts().show_log(rounds..end, &mut |at, log| {
                        observe(
                            *first + at,
                            Stretch { done: rounds, rounds: log, coordinates: &|_| Vec::new() },
                        )
                    });
                }
                rounds = end;
            }
        };
        self.workers.for_each_init(groups, || data.empty_like(), work);
    }
}

impl Batch for LinearBatch<'_> {
    fn advance(&mut self, until: u32) -> Result<()> {
        self.run(until, None);
        Ok(())
    }

    fn advance_observed(&mut self, until: u32, observe: &Observer) -> Result<()> {
        self.run(until, Some(observe));
        Ok(())
    }

    fn tallies(&mut self) -> Result<Vec<Tally>> {
        Ok(self.units.iter_mut().flat_map(|placed| placed.unit.counts().tallies()).collect())
    }

    fn bytes(&self) -> u64 {
        (self.job.streams.len() * self.job.weights() * size_of::<f32>()) as u64
    }

    fn read(&mut self, receive: &Receive) -> Result<()> {
        let read = |PlacedUnit { first, unit, .. }: &PlacedUnit| {
            let mut places = *first..;
            unit.states(&mut |state| receive(places.next().unwrap_or(*first), state));
        };
        self.workers.map(Vec::from_iter(&self.units), read);
        Ok(())
    }
}

/// Callback for a stream's index in its unit and its rounds.
pub(super) type Receiver<'a> = dyn FnMut(usize, &[Round]) + 'a;

/// Examples in the order of some rounds, and the data that has their rows.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub data: &'a Examples,
    pub examples: &'a [Example],
}

pub(super) trait Unit: Send + Sync {
    /// Runs the `rounds`. A unit with one order reads their examples from `block`.
    fn run(&mut self, block: Block, rounds: Range<u32>);
    fn counts(&mut self) -> &mut dyn Counts;
    fn states(&self, receive: &mut dyn FnMut(State));
}

/// The part of a unit that counts its rounds.
pub(super) trait Counts {
    fn tallies(&self) -> Vec<Tally>;
    fn start_log(&mut self, rounds: usize);
    /// Passes `receive` the logged rounds that each stream counted, and ends the log.
    fn show_log(&mut self, rounds: Range<u32>, receive: &mut Receiver);
}
