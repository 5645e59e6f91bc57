//! Kernel values of any rows against a block of rounds, computed once for all the streams that need them.

use std::ops::Range;

use prefetch_index::prefetch_index;

use crate::data::{Entry, Examples, Order};
use crate::learner::{Kernel, Pairs};
use crate::math::Lanes;

/// Number of rows evaluated together, so that their sums are still in the first-level cache when the kernel is applied.
const CHUNK: usize = 32;
/// How many rows ahead entries are prefetched. The `Row` records are prefetched twice as far ahead.
const AHEAD: usize = 6;
/// Data with at most this many features gets a line for every feature, which saves a lookup in `line_of`.
const FEW_FEATURES: usize = 1024;

pub(super) struct Tile<'a, V: Lanes, const N: usize> {
    data: &'a Examples,
    pub kernel: Kernel,
    pub zero: [V; N],
    /// The example of each column.
    pub examples: Vec<u32>,
    norms: [V; N],
    /// The least and the largest of the norms.
    extremes: (f32, f32),
    /// The block's values, one line for each feature present. With many features, line 0 is zeros and serves the absent ones.
    lines: Vec<[V; N]>,
    line_of: Vec<u32>,
    features: Vec<u32>,
    /// Carried kernel values of the examples in `known`. `place_of` indexes them from 1, with 0 for an absent example.
    values: Vec<[V; N]>,
    place_of: Vec<u32>,
    known: Vec<u32>,
}

impl<'a, V: Lanes, const N: usize> Tile<'a, V, N> {
    pub fn new(token: V::Token, data: &'a Examples) -> Self {
        let zero = [V::splat(token, 0.0); N];
        Self {
            data,
            kernel: Kernel::UNUSED,
            zero,
            examples: Vec::new(),
            norms: zero,
            extremes: (0.0, 0.0),
            lines: vec![zero; if data.features <= FEW_FEATURES { data.features } else { 1 }],
            line_of: vec![0; data.features],
            features: Vec::new(),
            values: Vec::new(),
            place_of: vec![0; data.rows.len()],
            known: Vec::new(),
        }
    }

    /// Moves on to another block.
    pub fn open(&mut self, kernel: Kernel, order: Order, rounds: Range<u32>) {
        let has_few = self.data.features <= FEW_FEATURES;
        for feature in self.features.drain(..) {
            self.line_of[feature as usize] = 0;
            self.lines[if has_few { feature as usize } else { 0 }] = self.zero;
        }
        self.known.drain(..).for_each(|example| self.place_of[example as usize] = 0);
        self.lines.truncate(if has_few { usize::MAX } else { 1 });
        (self.kernel, self.norms, self.extremes) = (kernel, self.zero, (f32::MAX, 0.0));
        self.examples.resize(rounds.len(), 0);
        order.fill(rounds.start, self.data.len(), &mut self.examples);
        self.examples.iter().for_each(|&example| self.data.prefetch(&self.data.rows[example as usize]));
        for (column, &example) in self.examples.iter().enumerate() {
            let (row, vector, lane) = (&self.data.rows[example as usize], column / V::LEN, column % V::LEN);
            self.norms[vector].set_lane(lane, row.q);
            self.extremes = (self.extremes.0.min(row.q), self.extremes.1.max(row.q));
            for entry in self.data.entries_of(row) {
                let line = &mut self.line_of[entry.feature as usize];
                if *line == 0 {
                    *line = self.lines.len() as u32;
                    self.lines.extend((!has_few).then_some(self.zero));
                    self.features.push(entry.feature);
                }
                let line = if has_few { entry.feature } else { *line };
                self.lines[line as usize][vector].set_lane(lane, entry.value);
            }
        }
        self.features.sort_unstable();
    }

    /// The kernel values of an example that has been passed to [`Self::require`].
    #[inline(always)]
    pub fn row(&self, example: u32) -> &[V; N] {
        &self.values[self.place_of[example as usize] as usize - 1]
    }

    pub fn require(&mut self, examples: impl IntoIterator<Item = u32>) {
        let first = self.known.len();
        for example in examples {
            let place = &mut self.place_of[example as usize];
            if *place == 0 {
                self.known.push(example);
                *place = self.known.len() as u32;
            }
        }
        if self.values.len() < self.known.len() {
            self.values.resize(self.known.len(), self.zero);
        }
        let mut values = std::mem::take(&mut self.values);
        V::vectorize(
            self.zero[0].token(),
            #[inline(always)]
            || {
                for start in (first..self.known.len()).step_by(CHUNK) {
                    self.evaluate(
                        &self.known[start..],
                        &mut values[start..self.known.len().min(start + CHUNK)],
                    );
                }
            },
        );
        self.values = values;
    }

    #[inline(always)]
    fn evaluate(&self, examples: &[u32], values: &mut [[V; N]]) {
        for (at, (&example, value)) in examples.iter().zip(&mut *values).enumerate() {
            if let Some(&later) = examples.get(at + 2 * AHEAD) {
                prefetch_index(&self.data.rows, later as usize);
                self.data.prefetch(&self.data.rows[examples[at + AHEAD] as usize]);
            }
            let row = &self.data.rows[example as usize];
            *value = self.kernel.sums(&Against { tile: self, entries: self.data.entries_of(row), q: row.q });
        }
        self.kernel.carry(values);
    }

    #[inline(always)]
    fn line(&self, feature: u32) -> &[V; N] {
        let line = if self.data.features <= FEW_FEATURES { feature } else { self.line_of[feature as usize] };
        &self.lines[line as usize]
    }
}

/// One row against the block.
struct Against<'t, V: Lanes, const N: usize> {
    tile: &'t Tile<'t, V, N>,
    entries: &'t [Entry],
    q: f32,
}

impl<V: Lanes, const N: usize> Pairs<V, N> for Against<'_, V, N> {
    #[inline(always)]
    fn norms(&self, vector: usize) -> V {
        self.tile.norms[vector] + self.tile.zero[0].like(self.q)
    }

    #[inline(always)]
    fn extreme_norms(&self) -> [f32; 2] {
        [self.tile.extremes.0 + self.q, self.tile.extremes.1 + self.q]
    }

    #[inline(always)]
    fn dots(&self) -> [V; N] {
        let (tile, mut dots) = (self.tile, self.tile.zero);
        // Two copies of the loop, so that the test stands outside it.
        if tile.data.features <= FEW_FEATURES {
            for entry in self.entries {
                add_multiple(&mut dots, entry.value, &tile.lines[entry.feature as usize]);
            }
        } else {
            for entry in self.entries {
                add_multiple(&mut dots, entry.value, tile.line(entry.feature));
            }
        }
        dots
    }

    /// Sums over the union of the row's features and the block's.
    #[inline(always)]
    fn differences(&self, term: impl Fn(V) -> V) -> [V; N] {
        let (tile, mut sums, mut features) = (self.tile, self.tile.zero, &self.tile.features[..]);
        for entry in self.entries {
            while let Some(&feature) = features.first().filter(|&&feature| feature <= entry.feature) {
                if feature < entry.feature {
                    add_terms(&mut sums, tile.line(feature), 0.0, &term);
                }
                features = &features[1..];
            }
            add_terms(&mut sums, tile.line(entry.feature), entry.value, &term);
        }
        for &feature in features {
            add_terms(&mut sums, tile.line(feature), 0.0, &term);
        }
        sums
    }
}

#[inline(always)]
fn add_terms<V: Lanes, const N: usize>(sums: &mut [V; N], line: &[V; N], value: f32, term: &impl Fn(V) -> V) {
    let value = sums[0].like(value);
    for at in 0..N {
        sums[at] = sums[at] + term(line[at] - value);
    }
}

#[inline(always)]
pub(super) fn column_of<V: Lanes, const N: usize>(columns: &[V; N], column: usize) -> f32 {
    columns[column / V::LEN].lane(column % V::LEN)
}

#[inline(always)]
pub(super) fn add_multiple<V: Lanes, const N: usize>(sums: &mut [V; N], weight: f32, row: &[V; N]) {
    let weight = sums[0].like(weight);
    for at in 0..N {
        sums[at] = sums[at] + weight * row[at];
    }
}
