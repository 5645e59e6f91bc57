//! Everything that is computed for a block ahead of its rounds: kernel values, coordinates and scores.

use std::ops::Range;

use super::solve::solve;
use super::tile::{Tile, add_multiple, column_of};
use crate::backend::{Job, State, Stream, Support};
use crate::learner::triangle;
use crate::math::{LEAST_COEFFICIENT, Lanes, snap_at};

pub(super) struct Sheet<'a, V: Lanes, const N: usize> {
    pub tile: Tile<'a, V, N>,
    projects: bool,
    /// A projection's carried coordinates for each support row, and the round in which that row joined.
    z: Vec<[V; N]>,
    born: Vec<u32>,
    /// z·z
    p: [V; N],
    /// The carried scores of each output.
    scores: Vec<[V; N]>,
}

impl<'a, V: Lanes, const N: usize> Sheet<'a, V, N> {
    pub fn new(token: V::Token, job: Job<'a>) -> Self {
        let tile = Tile::new(token, job.data);
        let (p, scores) = (tile.zero, vec![tile.zero; job.data.outputs]);
        Self {
            tile,
            projects: job.design.representation.projects(),
            z: Vec::new(),
            born: Vec::new(),
            p,
            scores,
        }
    }

    pub fn open(&mut self, stream: &Stream, rounds: Range<u32>) {
        self.tile.open(stream.kernel, stream.order, rounds);
        self.born.clear();
        self.p = self.tile.zero;
    }

    /// Updates the sheet for rows that have joined or left the support set, in the columns from `first_column` on.
    pub fn catch_up(&mut self, support: &Support, first_column: usize) {
        // A projection's rows keep their order, so the coordinates stay valid up to the first row that has left.
        let valid =
            self.born.iter().zip(&support.slots).take_while(|(born, slot)| **born == slot.born).count();
        let fresh = &support.slots[valid..];
        self.tile.require(fresh.iter().map(|slot| slot.example));
        if !self.projects {
            return;
        }
        let measured = if valid == self.born.len() { valid } else { 0 };
        self.born.truncate(valid);
        self.born.extend(fresh.iter().map(|slot| slot.born));
        self.z.truncate(valid);
        self.z.extend(fresh.iter().map(|slot| *self.tile.row(slot.example)));
        solve(&support.factor, &mut self.z, valid, first_column);
        let mut p = if measured == 0 { self.tile.zero } else { self.p };
        self.p = V::vectorize(
            p[0].token(),
            #[inline(always)]
            || {
                for row in &self.z[measured..] {
                    for at in 0..N {
                        let z = self.tile.kernel.plain(row[at]);
                        p[at] = p[at] + z * z;
                    }
                }
                p
            },
        );
    }

    /// Updates an output's scores from the slot `first` on. `first` must be 0 unless the earlier slots are unchanged.
    pub fn rescore(&mut self, state: &State, output: usize, first: usize) {
        let weights = state.weights.chunks_exact(self.scores.len()).skip(first);
        self.scores[output] = V::vectorize(
            self.p[0].token(),
            #[inline(always)]
            || {
                let mut sums = if first == 0 { self.tile.zero } else { self.scores[output] };
                if self.projects {
                    for (weights, row) in weights.zip(&self.z[first..]) {
                        add_multiple(&mut sums, weights[output], row);
                    }
                    return sums;
                }
                // Most coefficients of a task with many classes are 0.
                for (weights, slot) in weights.zip(&state.support.slots[first..]) {
                    if weights[output] != 0.0 {
                        add_multiple(&mut sums, weights[output], self.tile.row(slot.example));
                    }
                }
                sums
            },
        );
    }

    pub fn score(&self, output: usize, column: usize) -> f32 {
        snap_at(column_of(&self.scores[output], column), LEAST_COEFFICIENT) * self.tile.kernel.unit()
    }

    pub fn p(&self, column: usize) -> f32 {
        column_of(&self.p, column)
    }

    pub fn carried_coordinates(&self, column: usize) -> impl Iterator<Item = f32> {
        self.z.iter().map(move |row| column_of(row, column))
    }

    pub fn coordinates(&self, column: usize) -> impl Iterator<Item = f32> {
        self.carried_coordinates(column).map(|z| self.tile.kernel.plain(z))
    }

    /// φ of a column, once its block has been scanned. `rounds` is the number of rounds before the block.
    pub fn projected(&self, support: &Support, rounds: u32, column: usize) -> Vec<f32> {
        let round = rounds + column as u32;
        let earlier = support.slots.partition_point(|slot| slot.born < round);
        let joined = support.slots.get(earlier).filter(|slot| slot.born == round);
        let delta = joined.map(|_| support.factor[triangle(earlier) + earlier]);
        self.coordinates(column).take(earlier).chain(delta).collect()
    }

    /// The carried kernel value of an example that is already in the tile.
    #[inline(always)]
    pub fn value(&self, example: u32, column: usize) -> f32 {
        column_of(self.tile.row(example), column)
    }
}
