//! A batch of linear streams, cut into tiles that share an order.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::scattered::Scattered;
use super::tile::Tile;
use super::unit::Unit;
use crate::backend::cpu::workers::Workers;
use crate::backend::{Batch, Job, Observer, State, Stretch, rounds_reached};
use crate::data::{Examples, Order};
use crate::error::Result;
use crate::learner::Tally;
use crate::math::Lanes;

/// Vectors in a full tile: enough independent sums to hide the latency of an addition.
const FULL: usize = 8;
const HALF: usize = 4;
/// A block of rows, which should stay in the second-level cache.
const BLOCK_BYTES: usize = 1 << 16;
const MOST_IN_GROUP: usize = 16;

/// A tile for so few streams of an order would leave most of its lanes idle.
const MOST_SCATTERED: usize = 2;

/// Observed rounds are shown before their log outgrows the cache.
const MOST_LOGGED: u32 = 64;

struct Entry<'a> {
    /// The position of its first stream in the job.
    first: usize,
    /// If it has just one.
    order: Option<Order>,
    unit: Box<dyn Unit + 'a>,
}

pub(in crate::backend::cpu) struct LinearBatch<'a> {
    workers: Workers<'a>,
    job: Job<'a>,
    units: Vec<Entry<'a>>,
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
        let orders: Vec<_> = job.streams.chunk_by(|a, b| a.order == b.order).map(<[_]>::len).collect();
        let scatters = !job.design.averages
            && job.design.problem.has_one_score()
            && orders.len() > 1
            && job.streams.len() <= MOST_SCATTERED * orders.len();
        // Narrow units do less in a cycle, but a wide one keeps only one core busy.
        let a_thread = job.streams.len().div_ceil(workers.threads());
        let (mut ranges, mut start) = (Vec::new(), 0);
        for mut sharing in if scatters { vec![job.streams.len()] } else { orders } {
            while sharing > 0 {
                let count = sharing.min(match sharing.min(a_thread).div_ceil(V::LEN) {
                    _ if scatters => V::LEN.min(a_thread),
                    ..=2 => V::LEN,
                    3..=5 => HALF * V::LEN,
                    _ => FULL * V::LEN,
                });
                ranges.push(start..start + count);
                (sharing, start) = (sharing - count, start + count);
            }
        }
        let labels: Arc<[_]> =
            job.data.examples.iter().take_while(|_| scatters).map(|example| example.y).collect();
        let unit = |range: Range<usize>| -> Result<Entry<'a>> {
            let (first, (job, saved)) = (range.start, part(range));
            let unit: Box<dyn Unit> = match job.streams.len().div_ceil(V::LEN) {
                _ if scatters => Box::new(Scattered::<V>::new(token, job, saved, labels.clone())?),
                _ if job.streams.len() == 1 => Box::new(Tile::<f32, 1>::new((), job, saved)?),
                1 => Box::new(Tile::<V, 1>::new(token, job, saved)?),
                ..=HALF => Box::new(Tile::<V, HALF>::new(token, job, saved)?),
                _ => Box::new(Tile::<V, FULL>::new(token, job, saved)?),
            };
            Ok(Entry { first, order: (!scatters).then_some(job.streams[0].order), unit })
        };
        let units = workers.pool.install(|| ranges.into_par_iter().map(unit).collect::<Result<_>>())?;
        Ok(Self { workers, job, units, rounds: saved.map_or(0, rounds_reached) })
    }

    /// Shuffled rows are scattered in memory, so a group of units copies a block of them together once, and each
    /// unit then reads it from cache.
    fn run(&mut self, until: u32, observe: Option<&Observer>) {
        let (data, start) = (self.job.data, self.rounds);
        self.rounds = start.max(until);
        let size = self.workers.even_share(self.units.len(), MOST_IN_GROUP);
        let sharing = self.units.chunk_by_mut(|a, b| a.order.is_some() && a.order == b.order);
        let groups: Vec<_> = sharing.flat_map(|units| units.chunks_mut(size)).collect();
        let work = |block: &mut Examples, group: &mut [Entry]| {
            let mut rounds = start;
            while rounds < until {
                let mut end = observe.map_or(until, |_| until.min(rounds + MOST_LOGGED));
                if let Some(order) = group[0].order {
                    block.lay_out(data, order, rounds..end, BLOCK_BYTES);
                    end = rounds + block.len();
                }
                for Entry { first, unit, .. } in group.iter_mut() {
                    match observe {
                        None => unit.run(block, rounds..end),
                        Some(observe) => unit.run_observed(block, rounds..end, &mut |at, log| {
                            observe(
                                *first + at,
                                Stretch { done: rounds, rounds: log, coordinates: &|_| Vec::new() },
                            )
                        }),
                    }
                }
                rounds = end;
            }
        };
        self.workers.pool.install(|| groups.into_par_iter().for_each_init(|| data.empty_like(), work));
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
        Ok(self.units.iter().flat_map(|entry| entry.unit.tallies()).collect())
    }

    fn bytes(&self) -> u64 {
        (self.job.streams.len() * self.job.weights() * size_of::<f32>()) as u64
    }

    fn read(&mut self, receive: &mut dyn FnMut(&[State])) -> Result<()> {
        for units in self.units.chunks(self.workers.threads()) {
            let states: Vec<_> =
                self.workers.pool.install(|| units.par_iter().map(|entry| entry.unit.states()).collect());
            states.iter().for_each(|states| receive(states));
        }
        Ok(())
    }
}
