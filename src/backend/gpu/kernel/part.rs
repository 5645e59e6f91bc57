//! Streams that share an arena: uploading them, moving them to a larger arena, and reading them back.

use std::sync::Arc;

use rayon::prelude::*;

use super::arena::KernelStream;
use super::members::{self, Member};
use super::room::Room;
use super::stages::Stages;
use crate::backend::gpu::Gpu;
use crate::backend::gpu::bindings::Buffers;
use crate::backend::gpu::constants::TILE_ROWS;
use crate::backend::{Job, Receive, SMALLER_SUPPORT, State, Stream, gather};
use crate::error::{Result, filled};
use crate::learner::Tally;

/// With this many support sets, or streams on dictionaries, a dispatch stays well under a second on a slow card.
const MOST_GROUPS: usize = 4096;
const MOST_MEMBERS: usize = 1 << 16;
/// The most buffer copies in one submission.
const MOST_COPIES: usize = 1 << 14;

/// The streams of one support set, and its record.
type Group<'a> = (&'a [Stream], KernelStream);

pub(super) struct Part<'a> {
    /// The records date from when the part was built, and do not follow the device's.
    pub groups: Vec<Group<'a>>,
    pub buffers: Buffers,
    state_words: usize,
    /// Bytes that the part's largest dictionary would take with one stream.
    pub dictionary_bytes: u64,
    /// Number of workgroups that cover the tallest tile.
    pub tile_groups: usize,
    /// The round that all its streams are known to have reached.
    pub rounds: u32,
}

/// Builds and reads the parts of one job.
#[derive(Clone, Copy)]
pub(super) struct Arenas<'s, 'a> {
    pub gpu: &'a Gpu,
    pub job: Job<'a>,
    pub stages: &'s Stages<'a>,
}

/// The state that holds all of a group's support set.
fn longest(states: &[State]) -> &State {
    states
        .iter()
        .fold(&states[0], |best, state| if state.tally.support > best.tally.support { state } else { best })
}

impl<'a> Arenas<'_, 'a> {
    fn room(&self, (streams, record): &Group) -> Room<'a> {
        Room::fitting(
            self.job,
            record,
            streams.len(),
            self.gpu.binding_bytes as usize / 4,
            self.stages.cached_rows,
        )
    }

    /// Whether these numbers of words, support sets and dictionary members fit in one part.
    fn holds(&self, [words, groups, members]: [usize; 3]) -> bool {
        let bytes = (4 * words).max(groups * size_of::<KernelStream>()).max(members * size_of::<Member>());
        bytes as u64 <= self.gpu.binding_bytes
            && groups <= MOST_GROUPS.min(self.stages.tile_ration)
            && members <= MOST_MEMBERS
    }

    fn fits(&self, group: &Group) -> bool {
        let room = self.room(group);
        self.holds([room.words(), 1, room.members])
    }

    /// Parts with room for the groups, and nothing in their arenas yet.
    fn allocate(&self, mut groups: &[Group<'a>]) -> Result<Vec<Part<'a>>> {
        let mut parts = Vec::new();
        while let Some((_, first)) = groups.first() {
            let mut sums = [0; 3];
            let rooms = Vec::from_iter(groups.iter().map(|group| self.room(group)).take_while(|room| {
                sums = [sums[0] + room.words(), sums[1] + 1, sums[2] + room.members];
                self.holds(sums)
            }));
            if rooms.is_empty() {
                return Err(self.gpu.fail(format!(
                    "a stream with {} support rows has outgrown a buffer, which holds {} bytes; {SMALLER_SUPPORT}",
                    first.tally.support, self.gpu.binding_bytes
                )));
            }
            let (own, later) = groups.split_at(rooms.len());
            parts.push(self.allocate_one(own.into(), &rooms)?);
            groups = later;
        }
        Ok(parts)
    }

    fn allocate_one(&self, mut groups: Vec<Group<'a>>, rooms: &[Room]) -> Result<Part<'a>> {
        let state_words = rooms.iter().map(Room::state_words).sum();
        let (mut next, members) = ([0, state_words, 0], rooms.iter().map(|room| room.members).sum());
        for ((_, record), room) in groups.iter_mut().zip(rooms) {
            (record.places, record.handout.ration) =
                (room.claim(&mut next), self.stages.member_ration(members, room.is_cached));
        }
        let buffers = Buffers {
            streams: self.gpu.upload(&Vec::from_iter(groups.iter().map(|&(_, record)| record)))?,
            functions: self.gpu.zeros(4 * next[1])?,
            tallies: self.gpu.zeros(members.max(1) * size_of::<Member>())?,
        };
        let most = |of: fn(&Room<'_>) -> usize| rooms.iter().map(of).max().unwrap_or(0);
        let (tile_groups, dictionary_bytes) =
            (most(|room| room.lines()).div_ceil(TILE_ROWS), 4 * most(|room| room.dictionary_words()) as u64);
        Ok(Part { groups, buffers, state_words, dictionary_bytes, tile_groups, rounds: 0 })
    }

    /// If a dictionary and its streams do not fit in one part, splits the streams among several copies of the dictionary.
    fn divide(&self, streams: &'a [Stream], states: &[State], groups: &mut Vec<Group<'a>>) {
        let State { tally, support, .. } = longest(states);
        let running = states.iter().find(|state| state.tally.running()).map_or(tally, |state| &state.tally);
        let rows = if self.job.design.representation.is_random() {
            streams[0].maintenance.budget
        } else {
            tally.support
        };
        let group = (streams, KernelStream::new(streams, Tally { support: rows, ..*running }, support.slack));
        if streams.len() == 1 || self.fits(&group) {
            return groups.push(group);
        }
        let half = streams.len() / 2;
        self.divide(&streams[..half], &states[..half], groups);
        self.divide(&streams[half..], &states[half..], groups);
    }

    pub fn upload(
        &self,
        sharing: impl Iterator<Item = &'a [Stream]>,
        mut states: &[State],
    ) -> Result<Vec<Part<'a>>> {
        let (mut groups, mut first) = (Vec::new(), 0);
        for streams in sharing {
            self.divide(streams, &states[first..][..streams.len()], &mut groups);
            first += streams.len();
        }
        let parts = self.allocate(&groups)?;
        for part in &parts {
            let (mut arena, mut records) = (filled(0, part.state_words, "the support sets")?, Vec::new());
            for (streams, record) in &part.groups {
                let own;
                (own, states) = states.split_at(streams.len());
                record.write(longest(own), &mut arena);
                for (at, (stream, state)) in
                    streams.iter().zip(own).take(record.places.members as usize).enumerate()
                {
                    members::write(self.job, &record.places, at, state, &mut arena);
                    records.push(Member::new(stream, state.tally));
                }
            }
            self.gpu.write(&part.buffers.functions, 0, &arena)?;
            self.gpu.write(&part.buffers.tallies, 0, &records)?;
        }
        Ok(parts)
    }

    /// Moves streams that are between two rounds to larger arenas, on the device unless a dictionary must be divided.
    pub fn enlarge(&self, part: Part<'a>) -> Result<Vec<Part<'a>>> {
        let records = self.records(&part)?;
        let afresh = |(&(streams, _), old): (&Group<'a>, &KernelStream)| {
            (streams, KernelStream::new(streams, old.tally, old.slack))
        };
        let groups = Vec::from_iter(part.groups.iter().zip(&records).map(afresh));
        if groups.iter().any(|group| group.0.len() > 1 && !self.fits(group)) {
            let states = gather(part.streams(), |receive| self.read(&part, receive), |_, state| state)?;
            drop(part);
            return self.upload(groups.iter().map(|&(streams, _)| streams), &states);
        }
        let (parts, mut copies) = (self.allocate(&groups)?, Vec::new());
        let moved = parts.iter().flat_map(|new| new.groups.iter().map(|(_, record)| (&new.buffers, record)));
        for (old, (buffers, new)) in records.iter().zip(moved) {
            let arenas = [&part.buffers.functions, &buffers.functions];
            let moves = old.moves(self.job, new).into_iter();
            copies
                .extend(moves.map(|(from, to, words)| {
                    (arenas, [from.into(), to.into(), words as u64].map(|n| 4 * n))
                }));
            let members = [old.places.first_member, new.places.first_member, old.places.members];
            let members = members.map(|count| u64::from(count) * size_of::<Member>() as u64);
            copies.extend(
                (old.places.members > 0).then_some(([&part.buffers.tallies, &buffers.tallies], members)),
            );
        }
        for copies in copies.chunks(MOST_COPIES) {
            let mut encoder = self.gpu.encoder();
            for &([source, target], [from, to, bytes]) in copies {
                encoder.copy_buffer_to_buffer(source, from, target, to, bytes);
            }
            self.gpu.receive(self.gpu.submit(encoder, &[])?, |_| ())?;
        }
        Ok(parts)
    }

    fn records(&self, part: &Part) -> Result<Vec<KernelStream>> {
        self.gpu.download(&part.buffers.streams, part.groups.len())
    }

    pub fn tallies(&self, part: &Part) -> Result<Vec<Tally>> {
        Ok(match part.groups.iter().map(|(_, record)| record.places.members as usize).sum() {
            0 => self.records(part)?.iter().map(|record| record.tally).collect(),
            members => self
                .gpu
                .download::<Member>(&part.buffers.tallies, members)?
                .iter()
                .map(|own| own.tally)
                .collect(),
        })
    }

    pub fn read(&self, part: &Part, receive: &Receive) -> Result<()> {
        let (job, arena) = (self.job, self.gpu.download(&part.buffers.functions, part.state_words)?);
        if !job.design.representation.is_shared() {
            let (records, read) = (self.records(part)?, |(at, record): (_, &KernelStream)| {
                receive(at, record.read(job, &arena))
            });
            self.gpu.pool.install(|| records.par_iter().enumerate().for_each(read));
            return Ok(());
        }
        let tallies = self.tallies(part)?;
        for record in self.records(part)? {
            let (places, dictionary) = (&record.places, Some(Arc::new(record.support(job, &arena))));
            let own =
                tallies[places.first_member as usize..][..places.members as usize].par_iter().enumerate();
            let state = |at, tally| State {
                dictionary: dictionary.clone(),
                ..members::read(job, places, at, tally, &arena)
            };
            let read = |(at, &tally)| receive(places.first_member as usize + at, state(at, tally));
            self.gpu.pool.install(|| own.for_each(read));
        }
        Ok(())
    }
}

impl Part<'_> {
    pub fn streams(&self) -> usize {
        self.groups.iter().map(|(streams, _)| streams.len()).sum()
    }
}
