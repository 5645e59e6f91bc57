//! How a raw row becomes a learner's row: which features count, and their scaling, in f64. A model stores it.

use std::ops::RangeInclusive;

use super::matrix::Matrix;
use super::{DataOptions, Scale};
use crate::error::{Result, refuse};

/// The most values that standardising may fill in.
const MOST_FILLED: usize = 1 << 29;

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Transform {
    pub scale: Scale,
    /// The indices that occur, ascending. A learner's feature is a position here, and the intercept comes last.
    pub indices: Vec<u64>,
    /// A value becomes (x − centre) / spread. Each list is empty if the scaling does not use it.
    pub centres: Vec<f64>,
    pub spreads: Vec<f64>,
    pub intercept: bool,
}

/// Whether a lookup table for all indices up to `largest` is small enough to use instead of a search.
fn suits_table(largest: u64, values: usize) -> bool {
    largest <= 4 * values as u64 + (1 << 16)
}

impl Transform {
    pub(super) fn fit(matrix: &Matrix, rows: &[usize], options: &DataOptions) -> Result<Self> {
        let (largest, all) = (matrix.largest_index(), || rows.iter().copied());
        let mut indices = Vec::new();
        if suits_table(largest, matrix.entries()) {
            let mut occurs = vec![false; largest as usize + 1];
            let (mut cursor, mut unmet) = (matrix.cursor(), largest + u64::from(matrix.has_index_zero()));
            // Dense data shows every index in its first rows.
            for row in all() {
                for &(index, _) in cursor.row(row) {
                    unmet -= u64::from(!std::mem::replace(&mut occurs[index as usize], true));
                }
                if unmet == 0 {
                    break;
                }
            }
            indices.extend((0..=largest).filter(|&index| occurs[index as usize]));
        } else {
            let settle = |indices: &mut Vec<u64>| {
                indices.sort_unstable();
                indices.dedup();
            };
            matrix.for_each(all(), |(index, _)| {
                if indices.len() == indices.capacity() {
                    settle(&mut indices);
                    indices.reserve(indices.len().max(1 << 16));
                }
                indices.push(index);
            });
            settle(&mut indices);
        }
        let (centres, spreads) = Default::default();
        let mut transform =
            Self { scale: options.scale, indices, centres, spreads, intercept: options.intercept };
        if matches!(options.scale, Scale::MaxAbs | Scale::Standard) {
            let (lookup, mut spreads) = (transform.lookup(), vec![0.0_f64; transform.indices.len()]);
            let known = Known { matrix, rows, lookup: &lookup };
            known.for_each(|at, x| spreads[at] = spreads[at].max(x.abs()));
            if options.scale == Scale::Standard {
                if rows.len().saturating_mul(spreads.len()) > MOST_FILLED.max(2 * matrix.entries()) {
                    refuse!(
                        "--scale=standard would fill in {} × {} values; use --scale=maxabs, which keeps rows sparse",
                        rows.len(),
                        spreads.len()
                    );
                }
                let moments = moments(&known, &spreads);
                let varying =
                    transform.indices.iter().zip(moments).filter(|(_, (_, deviation))| *deviation > 0.0);
                let (indices, (centres, spreads)): (Vec<u64>, _) = varying.unzip();
                return Ok(Self { indices, centres, spreads, ..transform });
            }
            transform.spreads = spreads;
        }
        Ok(transform)
    }

    pub(super) fn unscaled(columns: usize, intercept: bool) -> Self {
        let (centres, spreads) = Default::default();
        Self { scale: Scale::None, indices: (0..columns as u64).collect(), centres, spreads, intercept }
    }

    pub fn features(&self) -> usize {
        self.indices.len() + usize::from(self.intercept)
    }

    /// The indices as a range, if they have no gaps.
    fn run(&self) -> Option<RangeInclusive<u64>> {
        let (&first, &last) = self.indices.first().zip(self.indices.last())?;
        (last - first == self.indices.len() as u64 - 1).then_some(first..=last)
    }

    pub(super) fn lookup(&self) -> Lookup<'_> {
        let largest = self.indices.last().copied().unwrap_or(0);
        let mut table = Vec::new();
        if self.run().is_none() && suits_table(largest, self.indices.len()) {
            table.resize(largest as usize + 1, u32::MAX);
            self.indices.iter().zip(0..).for_each(|(&index, at)| table[index as usize] = at);
        }
        Lookup { transform: self, run: self.run(), table }
    }
}

/// The values of some rows, by the position of their feature.
struct Known<'a> {
    matrix: &'a Matrix,
    rows: &'a [usize],
    lookup: &'a Lookup<'a>,
}

impl Known<'_> {
    fn for_each(&self, mut visit: impl FnMut(usize, f64)) {
        self.matrix.for_each(self.rows.iter().copied(), |(index, x)| {
            if let Some(at) = self.lookup.find(index) {
                visit(at, x);
            }
        });
    }
}

/// Each feature's mean and population standard deviation, as scikit-learn's `StandardScaler` has them.
///
/// Dividing by the `largest` value first keeps the squares in range, and gives a constant feature exactly 0.
fn moments(values: &Known, largest: &[f64]) -> Vec<(f64, f64)> {
    let rows = values.rows.len();
    let (mut means, mut zeros) = (vec![0.0; largest.len()], vec![rows; largest.len()]);
    values.for_each(|at, x| {
        means[at] += x / largest[at];
        zeros[at] -= 1;
    });
    means.iter_mut().for_each(|sum| *sum /= rows as f64);
    let mut squares: Vec<_> =
        means.iter().zip(&zeros).map(|(mean, &zeros)| mean * mean * zeros as f64).collect();
    values.for_each(|at, x| {
        let offset = x / largest[at] - means[at];
        squares[at] += offset * offset;
    });
    (0..largest.len())
        .map(|at| (means[at] * largest[at], (squares[at] / rows as f64).sqrt() * largest[at]))
        .collect()
}

/// A transform with a fast map from raw indices to feature positions.
pub(super) struct Lookup<'a> {
    transform: &'a Transform,
    run: Option<RangeInclusive<u64>>,
    table: Vec<u32>,
}

impl Lookup<'_> {
    fn find(&self, index: u64) -> Option<usize> {
        if let Some(run) = &self.run {
            return run.contains(&index).then(|| (index - run.start()) as usize);
        }
        if self.table.is_empty() {
            return self.transform.indices.binary_search(&index).ok();
        }
        self.table.get(usize::try_from(index).ok()?).filter(|&&at| at != u32::MAX).map(|&at| at as usize)
    }

    /// Adds `shift` to a row's indices and scales its values. Unknown features are dropped. The intercept is not added.
    pub fn apply(&self, row: &[(u64, f64)], shift: i64, scaled: &mut Vec<(usize, f64)>) {
        let Transform { scale, centres, spreads, .. } = self.transform;
        let known =
            row.iter().filter_map(|&(index, x)| Some((self.find(index.checked_add_signed(shift)?)?, x)));
        let place =
            |pair: Option<&(u64, f64)>| self.run.as_ref().and(self.find(pair?.0.checked_add_signed(shift)?));
        scaled.clear();
        match scale {
            // If a row's first and last indices are in the gapless range, so are all the others.
            Scale::None if let Some(first) = place(row.first()).filter(|_| place(row.last()).is_some()) => {
                scaled.extend(row.iter().map(|&(index, x)| (first + (index - row[0].0) as usize, x)));
            }
            Scale::None => scaled.extend(known),
            Scale::MaxAbs => scaled.extend(known.map(|(at, x)| (at, x / spreads[at]))),
            Scale::Standard => {
                scaled.extend((0..spreads.len()).map(|at| (at, 0.0)));
                known.for_each(|(at, x)| scaled[at].1 = x);
                scaled.iter_mut().for_each(|(at, x)| *x = (*x - centres[*at]) / spreads[*at]);
            }
            Scale::Unit => {
                scaled.extend(known);
                // Dividing by the largest value first keeps the squares in range.
                let largest = scaled.iter().map(|(_, x)| x.abs()).fold(0.0, f64::max);
                let norm =
                    largest * scaled.iter().map(|(_, x)| (x / largest) * (x / largest)).sum::<f64>().sqrt();
                scaled.iter_mut().for_each(|(_, x)| *x /= norm);
            }
        }
    }
}
