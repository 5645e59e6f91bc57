//! The weights of one stream on a dictionary.

use std::array::from_fn;

use bytemuck::{cast_slice, cast_slice_mut};

use super::line::{Run, add_multiple};
use super::scan::make_room;
use crate::backend::{Job, State, Stream};
use crate::error::Result;
use crate::learner::confidence::{restored, stored};
use crate::learner::{CHAINS, Section, Tally, triangle};
use crate::math::Lanes;

pub(super) struct Member<'a> {
    /// The stream's index in the job.
    pub index: usize,
    pub stream: &'a Stream,
    pub tally: Tally,
    /// One line of weights for each output, then likewise any totals for averaging and any rule state.
    pub lines: Vec<Vec<Run>>,
    /// With a full Σ: all its rows, including both triangles, and a scratch buffer for Σz.
    pub covariance: Vec<Vec<Run>>,
    pub spread: Vec<Run>,
}

/// Index of the first line that holds variances σ, or `usize::MAX` if the rule keeps none.
fn first_variance(job: Job) -> usize {
    match job.design.rule.state().has_variances() {
        true => job.data.outputs * job.design.layout().place(Section::Rule(0)),
        false => usize::MAX,
    }
}

impl<'a> Member<'a> {
    pub fn new(job: Job<'a>, index: usize, state: &State) -> Self {
        let (outputs, count) = (job.data.outputs, state.weights.len());
        let runs = (count / outputs).div_ceil(CHAINS);
        let line = |lane: usize| {
            let values =
                (lane / outputs).checked_sub(1).map_or(&state.weights[..], |at| &state.extra[at * count..]);
            let mut line = vec![Run::default(); runs];
            let (own, places) = (values[..count].iter().skip(lane % outputs), cast_slice_mut(&mut line));
            places.iter_mut().zip(own.step_by(outputs)).for_each(|(place, &value)| *place = value);
            if lane >= first_variance(job) {
                places.iter_mut().for_each(|place| *place = restored(*place));
            }
            line
        };
        let lines = Vec::from_iter((0..outputs * job.design.layout().words_per_weight()).map(line));
        let below = state.starting_at(job.design.layout(), Section::Covariances);
        let entry = |row: usize, column: usize| match (row.min(column), row.max(column)) {
            _ if row == column => cast_slice(&lines[lines.len() - 1])[row],
            (low, high) if high < count => below[triangle(high - 1) + low],
            _ => 0.0,
        };
        let row =
            |row| Vec::from_iter((0..runs).map(|run| Run(from_fn(|chain| entry(row, run * CHAINS + chain)))));
        let rows = if job.design.rule.state().has_covariances() { runs * CHAINS } else { 0 };
        let covariance = (0..rows).map(row).collect();
        Self { index, stream: &job.streams[index], tally: state.tally, lines, covariance, spread: Vec::new() }
    }

    /// The stream's state, without its dictionary.
    pub fn state(&self, job: Job) -> State {
        let (outputs, rows) = (job.data.outputs, self.tally.support as usize);
        let by_slot = |first: usize| {
            let value = move |slot: usize, lane: usize| match cast_slice(&self.lines[lane])[slot] {
                variance if lane >= first_variance(job) => stored(variance),
                value => value,
            };
            (0..rows).flat_map(move |slot| (first..first + outputs).map(move |lane| value(slot, lane)))
        };
        let below =
            self.covariance.iter().take(rows).enumerate().flat_map(|(at, row)| &cast_slice(row)[..at]);
        let extra =
            (outputs..self.lines.len()).step_by(outputs).flat_map(by_slot).chain(below.copied()).collect();
        State { tally: self.tally, weights: by_slot(0).collect(), extra, ..State::default() }
    }

    pub fn bytes(&self) -> usize {
        self.lines.iter().chain(&self.covariance).map(|line| size_of_val(&line[..])).sum()
    }

    /// A row that joins starts with a weight of 0, and extends Σ with a row and column of the identity.
    pub fn lengthen(&mut self, job: Job, runs: usize) -> Result<()> {
        let extend = |line: &mut Vec<Run>, value: f32| {
            let more = runs.saturating_sub(line.len());
            make_room(line, more).map(|()| line.resize(line.len() + more, Run([value; CHAINS])))
        };
        for (lane, line) in self.lines.iter_mut().enumerate() {
            extend(line, f32::from(lane >= first_variance(job)))?;
        }
        let before = self.covariance.len();
        if job.design.rule.state().has_covariances() && before < runs * CHAINS {
            self.covariance.resize(runs * CHAINS, Vec::new());
            self.covariance.iter_mut().try_for_each(|row| extend(row, 0.0))?;
            (before..runs * CHAINS).for_each(|row| cast_slice_mut(&mut self.covariance[row])[row] = 1.0_f32);
        }
        Ok(())
    }

    /// Adds a round's step along z to an output.
    #[inline(always)]
    pub fn add<V: Lanes>(
        &mut self,
        token: V::Token,
        job: Job,
        round: u32,
        z: &[Run],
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
