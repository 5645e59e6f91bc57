//! A batch of streams with `join=novel` or random features. Each group works out the coordinates of a block of
//! rounds, and then all its streams play that block. `shaders/admit.wgsl` is the twin.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice_mut;
use rayon::prelude::*;

use super::ahead::{Ahead, NARROW};
use super::frequencies::{self, FeatureMap};
use super::line::Run;
use super::member::Member;
use super::play::{Block, QUAD, Turn};
use super::scan::make_room;
use super::sheet::Sheet;
use crate::backend::cpu::workers::Workers;
use crate::backend::{Batch, Job, Observer, Receive, Slot, State, Stream, Support, rounds_reached};
use crate::error::Result;
use crate::learner::{CHAINS, Geometry, Tally};
use crate::math::Lanes;

/// The most streams that a thread takes at once.
const MOST_IN_SHARE: usize = 32;
/// Limits on the number and total size of the blocks that are laid out before the streams play them.
const MOST_BLOCKS: usize = 32;
const MOST_LINE_BYTES: usize = 1 << 22;

pub(in crate::backend::cpu) struct DictionaryBatch<'a, V: Lanes> {
    workers: Workers<'a>,
    token: V::Token,
    job: Job<'a>,
    groups: Vec<Group<'a>>,
    rounds: u32,
}

struct Group<'a> {
    /// The group's first stream, which supplies the order, kernel and maintenance that all have in common.
    stream: &'a Stream,
    dictionary: Support,
    members: Vec<Member<'a>>,
}

impl<'a, V: Lanes> DictionaryBatch<'a, V> {
    pub fn new(workers: Workers<'a>, token: V::Token, job: Job<'a>, saved: Option<&[State]>) -> Self {
        let (fresh, mut next) = (State::default(), 0);
        let state = |index: usize| saved.map_or(&fresh, |saved| &saved[index]);
        let group = |streams: &'a [Stream]| {
            let indices = next..next + streams.len();
            next = indices.end;
            let longest = indices.clone().map(state).max_by_key(|state| state.tally.support);
            let members = indices.map(|index| Member::new(job, index, state(index))).collect();
            Group { stream: &streams[0], dictionary: longest.unwrap_or(&fresh).basis(), members }
        };
        Self {
            workers,
            token,
            job,
            groups: job.groups().map(group).collect(),
            rounds: saved.map_or(0, rounds_reached),
        }
    }

    fn run(&mut self, until: u32, observe: Option<&Observer>) -> Result<()> {
        let (start, token, job, workers) = (self.rounds, self.token, self.job, self.workers);
        self.rounds = start.max(until);
        // Dictionaries differ in cost by orders of magnitude, so each may need every thread.
        let threads = if self.groups.len() > 2 * workers.threads() { 1 } else { workers.threads() };
        let ahead = || Ahead::<V, NARROW>::new(token, job, workers.block, threads);
        workers.pool.install(|| {
            let groups = self.groups.par_iter_mut().with_max_len(1);
            groups
                .try_for_each_init(ahead, |ahead, group| group.run(token, job, observe, ahead, start..until))
        })
    }
}

impl<'a> Group<'a> {
    fn run<V: Lanes>(
        &mut self,
        token: V::Token,
        job: Job<'a>,
        observe: Option<&Observer>,
        ahead: &mut Ahead<'a, V, NARROW>,
        mut rounds: Range<u32>,
    ) -> Result<()> {
        let (mut blocks, count) = (Vec::<Block>::new(), self.members.len());
        let mut map = FeatureMap::<V>::new(token, job, self.stream);
        let share =
            count.div_ceil(4 * rayon::current_num_threads()).next_multiple_of(4 * QUAD).min(MOST_IN_SHARE);
        while !rounds.is_empty() && self.members.iter().any(|member| member.tally.running()) {
            // Threads synchronise once for several blocks, and each keeps its share of the weights in cache meanwhile.
            let (mut filled, mut bytes, mut done) = (0, 0, rounds.start);
            while !rounds.is_empty() && filled < MOST_BLOCKS && bytes < MOST_LINE_BYTES.min(count << 16) {
                if let Some(map) = &mut map {
                    blocks.resize_with(blocks.len().max(filled + 1), Block::default);
                    let end = rounds.end.min(rounds.start + frequencies::BLOCK);
                    map.lay_out(std::mem::replace(&mut rounds.start, end)..end, &mut blocks[filled]);
                    (filled, bytes) = (filled + 1, bytes + size_of_val(&blocks[filled].coordinates[..]));
                    continue;
                }
                for sheet in ahead.prepare(self.stream, &self.dictionary, &mut rounds) {
                    if !blocks[..filled].last().is_some_and(Block::has_room) {
                        blocks.resize_with(blocks.len().max(filled + 1), Block::default);
                        blocks[filled].restart(done);
                        filled += 1;
                    }
                    let block = &mut blocks[filled - 1];
                    let before = block.coordinates.len();
                    self.admit(job, sheet, done, block)?;
                    done += sheet.tile.examples.len() as u32;
                    bytes += size_of_val(&block.coordinates[before..]);
                }
            }
            blocks[..filled]
                .par_iter_mut()
                .for_each(|block| block.prepare::<V>(token, job, &self.stream.kernel));
            self.members.par_chunks_mut(share).with_max_len(1).try_for_each(|members| {
                blocks[..filled].iter().try_for_each(|block| block.play::<V>(token, job, members, observe))
            })?;
        }
        Ok(())
    }

    /// Adds a sheet's novel rows to the dictionary, and each round's coordinates to the block as one line.
    fn admit<V: Lanes>(
        &mut self,
        job: Job,
        sheet: &mut Sheet<V, NARROW>,
        done: u32,
        block: &mut Block,
    ) -> Result<()> {
        let (Stream { kernel, maintenance, .. }, dictionary) = (self.stream, &mut self.dictionary);
        sheet.catch_up(dictionary, 0);
        for column in 0..sheet.tile.examples.len() {
            let (example, rows) = (sheet.tile.examples[column], dictionary.slots.len());
            let q = job.data.rows[example as usize].q;
            let row = Geometry::new(job.design, kernel, q, sheet.p(column));
            let placement = row.place(maintenance.eta, (rows as u32) < maintenance.budget);
            let start = block.coordinates.len();
            let runs = start..start + (rows + usize::from(placement.joins)).div_ceil(CHAINS);
            block.coordinates.resize(runs.end, Run::default());
            let line: &mut [f32] = cast_slice_mut(&mut block.coordinates[runs.clone()]);
            line.iter_mut().zip(sheet.carried_coordinates(column)).for_each(|(place, z)| *place = z);
            if placement.joins {
                line[rows] = row.delta / kernel.unit();
                make_room(&mut dictionary.factor, rows + 1)?;
                dictionary.factor.extend(sheet.coordinates(column).chain([row.delta]));
                dictionary.slots.push(Slot { example, born: done + column as u32, statistic: 0.0 });
                sheet.catch_up(dictionary, column + 1);
            }
            block.turns.push(Turn { example, row, placement, rows: rows as u32, runs });
        }
        Ok(())
    }

    fn dictionary_bytes(&self) -> usize {
        size_of_val(&self.dictionary.factor[..]) + size_of_val(&self.dictionary.slots[..])
    }
}

impl<V: Lanes> Batch for DictionaryBatch<'_, V> {
    fn advance(&mut self, until: u32) -> Result<()> {
        self.run(until, None)
    }

    fn advance_observed(&mut self, until: u32, observe: &Observer) -> Result<()> {
        self.run(until, Some(observe))
    }

    fn tallies(&mut self) -> Result<Vec<Tally>> {
        Ok(self.groups.iter().flat_map(|group| &group.members).map(|member| member.tally).collect())
    }

    fn bytes(&self) -> u64 {
        let of_group =
            |group: &Group| group.dictionary_bytes() + group.members.iter().map(Member::bytes).sum::<usize>();
        self.groups.iter().map(of_group).sum::<usize>() as u64
    }

    fn dictionary_bytes(&self) -> u64 {
        let with_one = |group: &Group| group.dictionary_bytes() + group.members[0].bytes();
        self.groups.iter().map(with_one).max().unwrap_or(0) as u64
    }

    fn read(&mut self, receive: &Receive) -> Result<()> {
        for Group { dictionary, members, .. } in &self.groups {
            let dictionary = Some(Arc::new(dictionary.clone()));
            let state = |member: &Member| State { dictionary: dictionary.clone(), ..member.state(self.job) };
            self.workers
                .pool
                .install(|| members.par_iter().for_each(|member| receive(member.index, state(member))));
        }
        Ok(())
    }
}
