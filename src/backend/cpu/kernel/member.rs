//! The weights of one stream on a dictionary.

use bytemuck::{cast_slice, cast_slice_mut};

use super::line::{Run, add_multiple};
use super::scan::make_room;
use crate::backend::{Job, State, Stream};
use crate::error::Result;
use crate::learner::{CHAINS, Tally};
use crate::math::Lanes;

pub(super) struct Member<'a> {
    /// Its position in the job.
    pub index: usize,
    pub stream: &'a Stream,
    pub tally: Tally,
    /// The weights of each output, and then any totals of each.
    pub lines: Vec<Vec<Run>>,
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
    pub fn lengthen(&mut self, runs: usize) -> Result<()> {
        for line in self.lines.iter_mut().filter(|line| line.len() < runs) {
            let more = runs - line.len();
            make_room(line, more)?;
            line.resize(runs, Run::default());
        }
        Ok(())
    }

    /// Adds a round's step along z to an output.
    #[inline(always)]
    pub fn add<V: Lanes>(
        &mut self,
        token: V::Token,
        job: Job,
        (round, z): (u32, &[Run]),
        output: usize,
        step: f32,
    ) {
        let unit = self.stream.kernel.unit();
        add_multiple::<V>(token, &mut self.lines[output], step * unit, z);
        if job.design.averages {
            let step = step * (round - 1) as f32;
            add_multiple::<V>(token, &mut self.lines[job.data.outputs + output], step * unit, z);
        }
    }
}
