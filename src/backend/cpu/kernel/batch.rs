//! A batch of kernel streams, in groups that share a tile.

use rayon::prelude::*;

use super::ahead::{Ahead, NARROW, WIDE};
use super::frequencies::FeatureMap;
use super::scan::Scan;
use super::sheet::Sheet;
use crate::backend::cpu::workers::Workers;
use crate::backend::{Batch, Job, Observer, Receive, State, Stream, Stretch, rounds_reached};
use crate::error::Result;
use crate::learner::{NO_LIMIT, Representation, Tally};
use crate::math::Lanes;

/// The most expansions that share one tile.
const MOST_IN_GROUP: usize = 128;

struct Member {
    /// The stream's index in the job.
    index: usize,
    stream: Stream,
    state: State,
}

impl Member {
    fn sharing_key(&self) -> impl Ord + use<> {
        (self.stream.order, self.stream.kernel.key())
    }
}

pub(in crate::backend::cpu) fn load<'a, V: Lanes>(
    workers: Workers<'a>,
    token: V::Token,
    job: Job<'a>,
    saved: Option<&[State]>,
) -> Box<dyn Batch + 'a> {
    let only_grows = |stream: &Stream| stream.maintenance.budget == NO_LIMIT;
    match job.design.representation == Representation::Expansion && job.streams.iter().all(only_grows) {
        true => Box::new(KernelBatch::<V, WIDE>::new(workers, token, job, saved)),
        false => Box::new(KernelBatch::<V, NARROW>::new(workers, token, job, saved)),
    }
}

struct KernelBatch<'a, V: Lanes, const N: usize> {
    workers: Workers<'a>,
    token: V::Token,
    job: Job<'a>,
    /// Sorted so that streams with the same order and kernel are adjacent.
    members: Vec<Member>,
    rounds: u32,
}

impl<'a, V: Lanes, const N: usize> KernelBatch<'a, V, N> {
    fn new(workers: Workers<'a>, token: V::Token, job: Job<'a>, saved: Option<&[State]>) -> Self {
        let member = |(index, &stream): (usize, &Stream)| Member {
            index,
            stream,
            state: saved.map_or_else(State::default, |saved| saved[index].clone()),
        };
        let mut members: Vec<_> = job.streams.iter().enumerate().map(member).collect();
        members.sort_by_key(Member::sharing_key);
        Self { workers, token, job, members, rounds: saved.map_or(0, rounds_reached) }
    }

    fn run(&mut self, until: u32, observe: Option<&Observer>) -> Result<()> {
        let (start, token, job, workers) = (self.rounds, self.token, self.job, self.workers);
        self.rounds = start.max(until);
        // A projection's cost is its own solve, which nothing can share.
        let most = if self.job.design.representation.projects() { 1 } else { MOST_IN_GROUP };
        let group = self.workers.even_share(self.members.len(), most);
        let sharing = self.members.chunk_by_mut(|a, b| a.sharing_key() == b.sharing_key());
        let groups: Vec<_> = sharing.flat_map(|members| members.chunks_mut(group)).collect();
        let threads = workers.threads().div_ceil(groups.len());
        let ahead = || Ahead::<V, N>::new(token, job, workers.block, threads);
        workers.pool.install(|| {
            let groups = groups.into_par_iter().with_max_len(1);
            groups
                .try_for_each_init(ahead, |ahead, group| run_group(job, observe, ahead, group, start..until))
        })
    }

    fn in_order(&self) -> Vec<&State> {
        let mut members: Vec<_> = self.members.iter().collect();
        members.sort_by_key(|member| member.index);
        members.into_iter().map(|member| &member.state).collect()
    }
}

/// Runs streams of one order and kernel.
fn run_group<'a, V: Lanes, const N: usize>(
    job: Job<'a>,
    observe: Option<&Observer>,
    ahead: &mut Ahead<'a, V, N>,
    group: &mut [Member],
    mut rounds: std::ops::Range<u32>,
) -> Result<()> {
    let mut log = observe.map(|_| Vec::new());
    while !rounds.is_empty() && group.iter().any(|member| member.state.tally.running()) {
        for sheet in ahead.prepare(&group[0].stream, &group[0].state.support, &mut rounds) {
            for Member { index, stream, state } in group.iter_mut() {
                let done = state.tally.rounds;
                Scan { job, stream, state, sheet }.run(log.as_mut())?;
                if let Some((observe, log)) = observe.zip(log.as_mut()) {
                    let coordinates = &|column| sheet.projected(&state.support, done, column);
                    observe(*index, Stretch { done, rounds: log, coordinates });
                    log.clear();
                }
            }
        }
    }
    Ok(())
}

/// The scores of a kernel function for each example in turn.
pub(in crate::backend::cpu) fn scores<V: Lanes>(
    token: V::Token,
    job: Job,
    state: &State,
    examples: std::ops::Range<u32>,
) -> Vec<f32> {
    if let Some(mut map) = FeatureMap::<V>::new(token, job, &job.streams[0]) {
        return map.scores(state, examples);
    }
    let (mut sheet, mut scores, outputs) =
        (Sheet::<V, WIDE>::new(token, job), Vec::new(), 0..job.data.outputs);
    for start in examples.clone().step_by(WIDE * V::LEN) {
        sheet.open(&job.streams[0], start..examples.end.min(start + (WIDE * V::LEN) as u32));
        sheet.catch_up(&state.support, 0);
        outputs.clone().for_each(|output| sheet.rescore(state, output, 0));
        for column in 0..sheet.tile.examples.len() {
            scores.extend(outputs.clone().map(|output| sheet.score(output, column)));
        }
    }
    scores
}

impl<V: Lanes, const N: usize> Batch for KernelBatch<'_, V, N> {
    fn advance(&mut self, until: u32) -> Result<()> {
        self.run(until, None)
    }

    fn advance_observed(&mut self, until: u32, observe: &Observer) -> Result<()> {
        self.run(until, Some(observe))
    }

    fn tallies(&mut self) -> Result<Vec<Tally>> {
        Ok(self.in_order().into_iter().map(|state| state.tally).collect())
    }

    fn bytes(&self) -> u64 {
        self.members.iter().flat_map(|member| member.state.sections()).map(|part| part.len() as u64).sum()
    }

    fn read(&mut self, receive: &Receive) -> Result<()> {
        let read = |member: &Member| receive(member.index, member.state.clone());
        self.workers.pool.install(|| self.members.par_iter().for_each(read));
        Ok(())
    }
}
