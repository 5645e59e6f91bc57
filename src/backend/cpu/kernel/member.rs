//! Streams on a dictionary: linear learners on the dense rows of a block. `shaders/member.wgsl` is the twin.

use bytemuck::{cast_slice, cast_slice_mut};

use super::encounter::encounter;
use super::line::{Run, add_multiple, dots};
use super::scan::make_room;
use crate::backend::cpu::logged::Logged;
use crate::backend::{Job, Round, State, Stream};
use crate::error::Result;
use crate::learner::{CHAINS, Novelty, Tally};
use crate::math::{LEAST_COEFFICIENT, Lanes, SPAN, snap_at};

/// A round as the dictionary left it.
pub(super) struct Turn {
    pub example: u32,
    /// k(x, x)
    pub own: f32,
    pub novelty: Novelty,
    /// Where its carried coordinates lie among the block's.
    pub runs: std::ops::Range<usize>,
}

#[derive(Default)]
pub(super) struct Block {
    pub turns: Vec<Turn>,
    pub coordinates: Vec<Run>,
}

pub(super) struct Member<'a> {
    /// Its position in the job.
    pub index: usize,
    stream: &'a Stream,
    pub tally: Tally,
    /// The weights of each output, and then any totals of each.
    lines: Vec<Vec<Run>>,
}

impl<'a> Member<'a> {
    pub fn new(job: Job<'a>, index: usize, state: &State) -> Self {
        let outputs = job.data.outputs;
        let line = |lane: usize| {
            let values = if lane < outputs { &state.weights } else { &state.totals };
            let mut line = vec![Run::default(); (values.len() / outputs).div_ceil(CHAINS)];
            let own = values.iter().skip(lane % outputs).step_by(outputs);
            cast_slice_mut(&mut line).iter_mut().zip(own).for_each(|(place, &value)| *place = value);
            line
        };
        let lines = (0..outputs * job.design.layout().words_a_weight()).map(line).collect();
        Self { index, stream: &job.streams[index], tally: state.tally, lines }
    }

    /// All but its dictionary.
    pub fn state(&self, outputs: usize) -> State {
        let by_slot = |lines: &[Vec<Run>]| {
            let slots = 0..self.tally.support as usize;
            slots.flat_map(|slot| lines.iter().map(move |line| cast_slice::<_, f32>(line)[slot])).collect()
        };
        let (weights, totals) = self.lines.split_at(outputs);
        State { tally: self.tally, weights: by_slot(weights), totals: by_slot(totals), ..State::default() }
    }

    pub fn bytes(&self) -> usize {
        self.lines.iter().map(|line| size_of_val(&line[..])).sum()
    }

    /// A row that joins starts with a weight of 0.
    fn lengthen(&mut self, runs: usize) -> Result<()> {
        for line in self.lines.iter_mut().filter(|line| line.len() < runs) {
            let more = runs - line.len();
            make_room(line, more)?;
            line.resize(runs, Run::default());
        }
        Ok(())
    }

    /// Adds a step along z to an output.
    #[inline(always)]
    fn add<V: Lanes>(&mut self, token: V::Token, job: Job, output: usize, step: f32, z: &[Run]) {
        let unit = self.stream.kernel.unit();
        add_multiple::<V>(token, &mut self.lines[output], step * unit, z);
        if job.design.averages {
            let step = step * (self.tally.rounds - 1) as f32;
            add_multiple::<V>(token, &mut self.lines[job.data.outputs + output], step * unit, z);
        }
    }
}

/// Plays a block with `G` streams, whose weights stay in the first-level cache meanwhile.
pub(super) fn play<V: Lanes, const G: usize>(
    token: V::Token,
    job: Job,
    block: &Block,
    members: &mut [Member; G],
    mut logs: Option<&mut [Vec<Round>]>,
) -> Result<()> {
    let longest = block.turns.last().map_or(0, |turn| turn.runs.len());
    members.iter_mut().try_for_each(|member| member.lengthen(longest))?;
    let (mut scores, unit) = (vec![[0.0; G]; job.data.outputs], members[0].stream.kernel.unit());
    V::vectorize(
        token,
        #[inline(always)]
        || {
            for &Turn { example, own, novelty, ref runs } in &block.turns {
                let z = &block.coordinates[runs.clone()];
                for (output, scores) in scores.iter_mut().enumerate() {
                    let mut weights = [z; G];
                    for at in 0..G {
                        weights[at] = &members[at].lines[output];
                    }
                    *scores = dots::<V, G>(token, weights, z);
                }
                for (at, member) in members.iter_mut().enumerate() {
                    let Stream { setting, maintenance, .. } = member.stream;
                    let (seen, (r, s)) = encounter(
                        job,
                        member.stream,
                        example,
                        [own, novelty.p],
                        #[inline(always)]
                        |output: usize| snap_at(scores[output][at], LEAST_COEFFICIENT) * unit,
                    );
                    let change = novelty.decide(job.design, (setting, maintenance), &seen, &mut member.tally);
                    if change.step != 0.0 {
                        member.add::<V>(token, job, r, change.step, z);
                        if let Some(s) = s {
                            member.add::<V>(token, job, s, -change.step, z);
                        }
                    }
                    if member.tally.rounds.is_multiple_of(SPAN) {
                        member.tally.fold(job.design.problem.task);
                    }
                    if let Some(logs) = logs.as_mut().filter(|_| member.tally.running()) {
                        logs[at].push(
                            Logged::new(&seen.verdict, change.step, change.q, change.delta).lane(0, example),
                        );
                    }
                }
            }
        },
    );
    Ok(())
}
