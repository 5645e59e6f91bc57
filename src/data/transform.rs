//! How a raw row becomes a learner's row: which features count, and their scaling, in f64. A model stores it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::matrix::Matrix;
use super::{DataOptions, Dataset, Scale, Source};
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
    /// Subtracted from a regression's targets, and added to its predictions.
    pub target_mean: f64,
    /// True if features that training lacks still count in a row's norm, and in a kernel's distances.
    pub counts_unseen: bool,
    /// The indices and values of the features that standardising dropped, since they never varied.
    pub constants: Vec<(u64, f64)>,
    /// For rows that are no table's: an index of 2ᴺ or more is hashed to a lower one.
    pub bits: Option<u8>,
}

/// Whether a lookup table for all indices up to `largest` is small enough to use instead of a search.
fn suits_table(largest: u64, values: usize) -> bool {
    largest <= 4 * values as u64 + (1 << 16)
}

impl Transform {
    pub(super) fn fit(
        Dataset { matrix, source, .. }: &Dataset,
        rows: &[usize],
        options: &DataOptions,
    ) -> Result<Self> {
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
        let (scale, counts_unseen) = (options.scale, !options.ignore_unseen);
        let mut transform = Self {
            scale,
            indices,
            counts_unseen,
            bits: options.bits,
            ..Self::unscaled(0, options.intercept)
        };
        if scale == Scale::MaxAbs || (scale.centres() && scale != Scale::Running) {
            let (lookup, mut spreads) =
                (transform.lookup(matrix.entries()), vec![0.0_f64; transform.indices.len()]);
            let known = Known { matrix, rows, lookup: &lookup };
            known.for_each(|at, x| spreads[at] = spreads[at].max(x.abs()));
            if scale.centres() {
                let moments = moments(&known, &spreads);
                transform.standardise(moments, source);
                let filled = transform.centres.iter().filter(|&&centre| centre != 0.0).count();
                if rows.len().saturating_mul(filled) > MOST_FILLED.max(2 * matrix.entries()) {
                    let rows = rows.len();
                    refuse!(
                        "--scale={scale} would fill in {rows} × {filled} values; use --scale=maxabs, which keeps rows sparse"
                    );
                }
            } else {
                transform.spreads = spreads;
            }
        }
        Ok(transform)
    }

    /// Takes each feature's mean and deviation. A table's one-hot features and counts of words stay sparse.
    fn standardise(&mut self, moments: Vec<(f64, f64)>, source: &Source) {
        let numeric = match source {
            Source::Csv(schema) if self.scale == Scale::Standard => Some(schema.numeric_indices()),
            _ => None,
        };
        let is_text = |index| {
            numeric.as_ref().is_some_and(|all| all.binary_search_by_key(&index, |own| own.0).is_err())
        };
        for (index, moments) in std::mem::take(&mut self.indices).into_iter().zip(moments) {
            let (centre, spread) = if is_text(index) { (0.0, 1.0) } else { moments };
            if spread > 0.0 {
                self.indices.push(index);
                self.centres.push(centre);
                self.spreads.push(spread);
            } else {
                self.constants.push((index, centre));
            }
        }
    }

    pub(super) fn unscaled(columns: usize, intercept: bool) -> Self {
        let ((centres, spreads, constants), indices) = (Default::default(), (0..columns as u64).collect());
        Self {
            scale: Scale::None,
            indices,
            centres,
            spreads,
            intercept,
            target_mean: 0.0,
            counts_unseen: true,
            constants,
            bits: None,
        }
    }

    /// This transform with the features of `rows` that it lacks, or `None` if there are none. As in scikit-learn's scalers,
    /// such a feature is measured from its constant value in training, and is not divided.
    pub(super) fn widened(
        &self,
        matrix: &Matrix,
        rows: impl Iterator<Item = usize>,
        shift: i64,
    ) -> Option<Self> {
        let (lookup, mut unseen) =
            (self.lookup(matrix.entries()), BTreeSet::from_iter(self.constants.iter().map(|own| own.0)));
        matrix.for_each(rows, |(index, _)| {
            unseen.extend(index.checked_add_signed(shift).filter(|&own| lookup.find(own).is_none()))
        });
        unseen.first()?;
        let mut indices = Vec::from_iter(self.indices.iter().copied().chain(unseen));
        indices.sort_unstable();
        let constant = |index: u64| {
            self.constants.binary_search_by_key(&index, |own| own.0).map_or(0.0, |at| self.constants[at].1)
        };
        let extended = |own: &[f64], otherwise: &dyn Fn(u64) -> f64| {
            let value = |&index: &u64| lookup.find(index).map_or_else(|| otherwise(index), |at| own[at]);
            indices.iter().map(value).collect()
        };
        let centres = if self.scale.centres() { extended(&self.centres, &constant) } else { Vec::new() };
        let spreads = if self.scale.centres() || self.scale == Scale::MaxAbs {
            extended(&self.spreads, &|_| 1.0)
        } else {
            Vec::new()
        };
        Some(Self { indices, centres, spreads, constants: Vec::new(), ..*self })
    }

    /// A score on the scale of the targets.
    pub fn with_target_mean(&self, score: f32) -> f32 {
        if self.target_mean == 0.0 { score } else { (f64::from(score) + self.target_mean) as f32 }
    }

    pub fn features(&self) -> usize {
        self.indices.len() + usize::from(self.intercept)
    }

    /// The indices as a range, if they have no gaps.
    fn run(&self) -> Option<RangeInclusive<u64>> {
        let (&first, &last) = self.indices.first().zip(self.indices.last())?;
        (last - first == self.indices.len() as u64 - 1).then_some(first..=last)
    }

    /// A search is quicker than filling a table if there are few `values` to look up.
    pub(super) fn lookup(&self, values: usize) -> Lookup<'_> {
        let largest = self.indices.last().copied().unwrap_or(0);
        let mut table = Vec::new();
        if self.run().is_none()
            && values >= self.indices.len() / 32
            && suits_table(largest, self.indices.len())
        {
            table.resize(largest as usize + 1, u32::MAX);
            self.indices.iter().zip(0..).for_each(|(&index, at)| table[index as usize] = at);
        }
        let centred = (0..self.centres.len()).filter(|&at| self.centres[at] != 0.0).collect();
        Lookup { transform: self, run: self.run(), table, centred }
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
    /// The features that are not 0 where a row lacks them.
    pub centred: Vec<usize>,
}

impl Lookup<'_> {
    pub fn find(&self, index: u64) -> Option<usize> {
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
            // While it learns, the statistics are still those of `Running`.
            Scale::Running if centres.is_empty() => scaled.extend(known),
            Scale::MaxAbs => scaled.extend(known.map(|(at, x)| (at, x / spreads[at]))),
            Scale::Standard | Scale::StandardAll | Scale::Running => {
                let mut centred = self.centred.iter().copied().peekable();
                for (at, x) in known {
                    while let Some(earlier) = centred.next_if(|&own| own <= at).filter(|&own| own < at) {
                        scaled.push((earlier, 0.0));
                    }
                    scaled.push((at, x));
                }
                scaled.extend(centred.map(|at| (at, 0.0)));
                scaled.iter_mut().for_each(|(at, x)| *x = (*x - centres[*at]) / spreads[*at]);
            }
            Scale::Unit => {
                scaled.extend(known);
                let norm = match self.transform.counts_unseen {
                    true => norm(row.iter().map(|pair| pair.1)),
                    false => norm(scaled.iter().map(|pair| pair.1)),
                };
                scaled.iter_mut().for_each(|(_, x)| *x /= norm);
            }
        }
    }
}

/// Dividing by the largest value first keeps the squares in range.
fn norm(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = values.clone().map(f64::abs).fold(0.0, f64::max);
    largest * values.map(|x| (x / largest) * (x / largest)).sum::<f64>().sqrt()
}
