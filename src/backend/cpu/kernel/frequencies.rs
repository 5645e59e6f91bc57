//! Lays out the random features of rows as lines, for the streams that share them. `shaders/frequencies.wgsl` is the twin.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::line::{Run, dots};
use super::member::Member;
use super::play::{Block, Turn};
use crate::backend::{Job, State, Stream};
use crate::data::Row;
use crate::learner::{CHAINS, Frequencies, Geometry};
use crate::math::{LEAST_COEFFICIENT, Lanes, snap_at};

/// The rounds in a block.
pub(super) const BLOCK: u32 = 64;
/// Entries of the frequencies are kept up to this size. Those of later features are drawn again each time.
const MOST_KEPT_BYTES: usize = 1 << 24;

/// The random features of one order, kernel and count.
pub(super) struct FeatureMap<'a, V: Lanes> {
    token: V::Token,
    job: Job<'a>,
    stream: &'a Stream,
    frequencies: Frequencies,
    /// For each feature, the end of its entries in `kept`, or 0 if they are not there.
    ends: Vec<u32>,
    kept: Vec<V>,
    /// Scratch space: the phases of a row, and then its cosines and its sines.
    phases: Vec<V>,
    halves: [Vec<Run>; 2],
}

impl<'a, V: Lanes> FeatureMap<'a, V> {
    pub fn new(token: V::Token, job: Job<'a>, stream: &'a Stream) -> Option<Self> {
        let frequencies = stream.frequencies(job.design)?;
        let count = frequencies.count as usize;
        let phases = vec![V::splat(token, 0.0); count.div_ceil(V::LEN)];
        let halves = [(); 2].map(|()| vec![Run::default(); count.div_ceil(CHAINS)]);
        Some(Self {
            token,
            job,
            stream,
            frequencies,
            ends: vec![0; job.data.features],
            kept: Vec::new(),
            phases,
            halves,
        })
    }

    fn runs(&self) -> usize {
        (self.stream.maintenance.budget as usize).div_ceil(CHAINS)
    }

    /// Writes a row's carried coordinates: all the cosines, and then all the sines.
    #[inline(always)]
    fn write(&mut self, row: &Row, line: &mut [Run]) {
        let (data, token, width) = (self.job.data, self.token, self.phases.len());
        self.phases.fill(V::splat(token, 0.0));
        for entry in data.entries_of(row) {
            let (end, before) = (&mut self.ends[entry.feature as usize], self.kept.len());
            if *end == 0 {
                let key = data.feature_keys.of(entry.feature);
                for at in 0..width {
                    self.kept.push(self.frequencies.draw(
                        token,
                        &self.stream.kernel,
                        key,
                        (at * V::LEN) as u32,
                    ));
                }
                *end = self.kept.len() as u32;
            }
            let x = V::splat(token, entry.value);
            for (phase, &u) in self.phases.iter_mut().zip(&self.kept[*end as usize - width..]) {
                *phase = *phase + u * x;
            }
            if size_of_val(&self.kept[..]) > MOST_KEPT_BYTES {
                *end = 0;
                self.kept.truncate(before);
            }
        }
        for (at, &phase) in self.phases.iter().enumerate() {
            for (half, values) in self.halves.iter_mut().zip(self.frequencies.coordinates(phase)) {
                values.store(&mut cast_slice_mut(half)[at * V::LEN..]);
            }
        }
        let count = self.frequencies.count as usize;
        for (places, half) in cast_slice_mut::<_, f32>(line).chunks_exact_mut(count).zip(&self.halves) {
            places.copy_from_slice(&cast_slice(half)[..count]);
        }
    }

    pub fn lay_out(&mut self, rounds: Range<u32>, block: &mut Block) {
        let (Job { data, design, .. }, runs, stream) = (self.job, self.runs(), self.stream);
        let mut examples = vec![0; rounds.len()];
        stream.order.fill(rounds.start, data.len(), &mut examples);
        block.done = rounds.start;
        block.turns.clear();
        block.coordinates.resize(runs * rounds.len(), Run::default());
        V::vectorize(
            self.token,
            #[inline(always)]
            || {
                for (at, &example) in examples.iter().enumerate() {
                    let (own, runs) = (&data.rows[example as usize], at * runs..(at + 1) * runs);
                    self.write(own, &mut block.coordinates[runs.clone()]);
                    let row = Geometry::new(design, &stream.kernel, own.q, 1.0);
                    let (placement, rows) = (row.place(0.0, false), stream.maintenance.budget);
                    block.turns.push(Turn { example, row, placement, rows, runs });
                }
            },
        );
    }

    /// The scores that a stream gives each example in turn.
    pub fn scores(&mut self, state: &State, examples: Range<u32>) -> Vec<f32> {
        let (member, data, token) = (Member::new(self.job, 0, state), self.job.data, self.token);
        let (mut line, mut scores) = (vec![Run::default(); self.runs()], Vec::new());
        V::vectorize(
            token,
            #[inline(always)]
            || {
                for example in examples {
                    self.write(&data.rows[example as usize], &mut line);
                    for weights in &member.lines[..data.outputs] {
                        let [carried] = dots::<V, 1>(token, [weights], &line);
                        scores.push(snap_at(carried, LEAST_COEFFICIENT) * self.stream.kernel.unit());
                    }
                }
            },
        );
        scores
    }
}
