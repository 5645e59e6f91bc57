//! A batch of linear streams, cut into tiles that share an order.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::scattered::Scattered;
use super::tile::Tile;
use crate::backend::cpu::Cpu;
use crate::backend::{Batch, Job, State, rounds_reached};
use crate::data::{Examples, Order};
use crate::error::Result;
use crate::learner::Tally;
use crate::math::Lanes;

/// Vectors in a full tile: enough independent sums to hide the latency of an addition.
pub(super) const FULL: usize = 8;
const HALF: usize = 4;
/// A block of rows, which should stay in the second-level cache.
const BLOCK_BYTES: usize = 1 << 16;
const MOST_IN_GROUP: usize = 16;

/// A tile for so few streams of an order would leave most of its lanes idle.
const MOST_SCATTERED: usize = 2;

/// Adjacent streams that take their rounds together.
pub(super) trait Unit: Send + Sync {
    /// A unit with one order finds the examples of the rounds laid out in `block`.
    fn run(&mut self, block: &Examples, rounds: Range<u32>);
    fn tallies(&self) -> Vec<Tally>;
    fn states(&self) -> Vec<State>;
}

/// A unit, and its order if it has just one.
type Entry<'a> = (Option<Order>, Box<dyn Unit + 'a>);

pub(in crate::backend::cpu) struct LinearBatch<'a> {
    cpu: &'a Cpu,
    job: Job<'a>,
    units: Vec<Entry<'a>>,
    rounds: u32,
}

impl<'a> LinearBatch<'a> {
    pub fn new<V: Lanes>(
        cpu: &'a Cpu,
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
        let a_thread = job.streams.len().div_ceil(cpu.threads());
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
            let (job, saved) = part(range);
            let tile: Box<dyn Unit> = match job.streams.len().div_ceil(V::LEN) {
                _ if scatters => {
                    return Ok((None, Box::new(Scattered::<V>::new(token, job, saved, labels.clone())?)));
                }
                _ if job.streams.len() == 1 => Box::new(Tile::<f32, 1>::new((), job, saved)?),
                1 => Box::new(Tile::<V, 1>::new(token, job, saved)?),
                ..=HALF => Box::new(Tile::<V, HALF>::new(token, job, saved)?),
                _ => Box::new(Tile::<V, FULL>::new(token, job, saved)?),
            };
            Ok((Some(job.streams[0].order), tile))
        };
        let units = cpu.pool.install(|| ranges.into_par_iter().map(unit).collect::<Result<_>>())?;
        Ok(Self { cpu, job, units, rounds: saved.map_or(0, rounds_reached) })
    }
}

impl Batch for LinearBatch<'_> {
    /// Shuffled rows are scattered in memory, so a group of units copies a block of them together once, and each
    /// unit then reads it from cache.
    fn advance(&mut self, until: u32) -> Result<()> {
        let (data, start) = (self.job.data, self.rounds);
        self.rounds = start.max(until);
        let group = self.cpu.even_share(self.units.len(), MOST_IN_GROUP);
        let groups: Vec<_> = self
            .units
            .chunk_by_mut(|a, b| a.0.is_some() && a.0 == b.0)
            .flat_map(|units| units.chunks_mut(group))
            .collect();
        let work = |block: &mut Examples, group: &mut [Entry]| {
            let mut rounds = start;
            while rounds < until {
                let end = group[0].0.map_or(until, |order| {
                    block.lay_out(data, order, rounds..until, BLOCK_BYTES);
                    rounds + block.len()
                });
                group.iter_mut().for_each(|(_, unit)| unit.run(block, rounds..end));
                rounds = end;
            }
        };
        self.cpu.pool.install(|| groups.into_par_iter().for_each_init(|| data.empty_like(), work));
        Ok(())
    }

    fn tallies(&mut self) -> Result<Vec<Tally>> {
        Ok(self.units.iter().flat_map(|(_, unit)| unit.tallies()).collect())
    }

    fn bytes(&self) -> u64 {
        (self.job.streams.len() * self.job.weights() * size_of::<f32>()) as u64
    }

    fn read(&mut self, receive: &mut dyn FnMut(&[State])) -> Result<()> {
        for units in self.units.chunks(self.cpu.threads()) {
            let states: Vec<_> =
                self.cpu.pool.install(|| units.par_iter().map(|(_, unit)| unit.states()).collect());
            states.iter().for_each(|states| receive(states));
        }
        Ok(())
    }
}
