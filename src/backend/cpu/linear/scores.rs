//! The scores of finished weights, which learn nothing more.

use super::transpose::by_stream;
use super::weights::{Features, score};
use crate::data::{Examples, Row};
use crate::math::Lanes;

/// The scores that one stream's weights give every row, `[row][output]`.
pub(in crate::backend::cpu) fn scores(data: &Examples, weights: &[f32]) -> Vec<f32> {
    let outputs = weights.as_chunks::<1>().0.chunks_exact(data.features);
    let features = |row| Features { entries: data.entries_of(row), are_ones: false };
    let of_row = |row| outputs.clone().flat_map(move |own| score((), own, features(row)));
    data.rows.iter().flat_map(of_row).collect()
}

/// The scores of some `rows` under the weights of at most a vector of streams with one output, `[stream][row]`.
pub(in crate::backend::cpu) fn scores_by_stream<V: Lanes>(
    token: V::Token,
    data: &Examples,
    rows: &[Row],
    streams: &[&[f32]],
) -> Vec<Vec<f32>> {
    let mut scores = Vec::with_capacity(rows.len());
    V::vectorize(
        token,
        #[inline(always)]
        || {
            let mut weights = Vec::with_capacity(data.features);
            for feature in 0..data.features {
                weights.push([V::from_fn(token, |lane| streams.get(lane).map_or(0.0, |own| own[feature]))]);
            }
            for row in rows {
                scores.push(score(
                    token,
                    &weights,
                    Features { entries: data.entries_of(row), are_ones: false },
                ));
            }
        },
    );
    by_stream::<V, 1>(token, &scores, 0, streams.len())
}
