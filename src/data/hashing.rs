//! `--bits` and `--cross`: features whose number is fixed before their values are known.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::block::Pair;
use super::dataset::check_value;
use super::matrix::Matrix;
use super::{DataOptions, Dataset, Labels, Schema, Source};
use crate::error::{Result, excerpt, refuse};

pub(crate) const USUAL_BITS: u8 = 18;
const MOST_BITS: u8 = 26;

/// How a table's text, or a named feature, becomes one of 2ᴺ features. Saved models rely on every hash here.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hashing {
    pub bits: u8,
    /// The pairs of columns or namespaces whose products are features too.
    pub crosses: Vec<(String, String)>,
}

/// The hash of a column's name, with `of` 0; or of a value, with `of` its column's hash.
pub(super) fn hash(of: u64, text: &str) -> u64 {
    XxHash3_64::oneshot_with_seed(of, text.as_bytes())
}

impl Hashing {
    /// `None` if the options ask for none.
    pub fn of(options: &DataOptions) -> Result<Option<Self>> {
        let Some(bits) = options.bits.or(options.cross.first().map(|_| USUAL_BITS)) else { return Ok(None) };
        if !(1..=MOST_BITS).contains(&bits) {
            refuse!("--bits is {bits}, but must be from 1 to {MOST_BITS}");
        }
        let pair = |text: &str| match text.split_once(':') {
            Some((a, b)) => Ok((a.trim().into(), b.trim().into())),
            None => refuse!("--cross: `{}` names no pair; write it like site:device", excerpt(text)),
        };
        let crosses =
            options.cross.iter().flat_map(|list| list.split(',')).map(pair).collect::<Result<_>>()?;
        Ok(Some(Self { bits, crosses }))
    }

    /// The index of a hash, where `numeric` features have indices of their own from 1 on.
    pub(super) fn index(&self, numeric: u64, hash: u64) -> u64 {
        numeric + 1 + (hash & ((1 << self.bits) - 1))
    }
}

/// The product of each pair of entries, which are given by their hashes.
pub(super) fn products(
    these: impl Iterator<Item = Pair>,
    those: impl Iterator<Item = Pair> + Clone,
) -> impl Iterator<Item = Pair> {
    these.flat_map(move |(a, x)| {
        those.clone().map(move |(b, y)| (XxHash3_64::oneshot_with_seed(a, &b.to_le_bytes()), x * y))
    })
}

impl Matrix {
    /// Adds a row whose indices are in any order. The values of one index add up.
    pub fn push_summed(&mut self, pairs: &mut [Pair]) {
        pairs.sort_by_key(|&(index, _)| index);
        self.push(
            pairs.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|pair| pair.1).sum())),
        );
    }
}

impl Dataset {
    /// One example for each list of (name, value) pairs. A name is hashed as Vowpal Wabbit's features are, by the options' `bits`.
    pub fn from_named<N: AsRef<str>>(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (N, f64)>>,
        labels: Labels,
        options: &DataOptions,
    ) -> Result<Self> {
        let hashing = Hashing::of(options)?.unwrap_or(Hashing { bits: USUAL_BITS, crosses: Vec::new() });
        if !hashing.crosses.is_empty() {
            refuse!(
                "--cross names columns, and rows of named features have none; give a table, or add the products as features"
            );
        }
        let mut data = Self { labels, is_sparse: true, ..Self::default() };
        for row in rows {
            let pair = |(name, x): (N, f64)| {
                let x = check_value(x)
                    .map_err(|error| error.at(format!("feature `{}`", excerpt(name.as_ref()))))?;
                Ok((hashing.index(0, hash(0, name.as_ref())), x))
            };
            data.matrix.push_summed(&mut row.into_iter().map(pair).collect::<Result<Vec<_>>>()?);
        }
        data.source = Source::Csv(Schema { hashing: Some(hashing), ..Schema::of_frame(Vec::new(), None) });
        data.check_length(data.labels.len(), "labels").map(|()| data)
    }

    /// A copy in which each index of 2ᴺ or more is hashed to a lower one, if there is such an index. A table's reader hashes.
    pub(super) fn folded(&self, bits: Option<u8>) -> Option<Self> {
        let size = 1_u64 << bits?.clamp(1, MOST_BITS);
        if matches!(self.source, Source::Csv(_)) || self.matrix.largest_index() < size {
            return None;
        }
        let fold = |&(index, x): &Pair| {
            (if index < size { index } else { 1 + XxHash3_64::oneshot(&index.to_le_bytes()) % (size - 1) }, x)
        };
        let (mut matrix, mut cursor) = (Matrix::default(), self.matrix.cursor());
        (0..self.rows())
            .for_each(|row| matrix.push_summed(&mut Vec::from_iter(cursor.row(row).iter().map(fold))));
        Some(Self { matrix, ..self.clone() })
    }
}
