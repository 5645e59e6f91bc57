//! Converts between two layouts: one vector for each stream, and one stream in each lane.

use crate::math::{Lanes, MOST_LANES};

/// Exchanges the rows and columns of the first [`Lanes::LEN`] vectors.
#[inline(always)]
pub(super) fn transposed<V: Lanes>(square: [V; MOST_LANES]) -> [V; MOST_LANES] {
    /// One interleaving pass. A transposition takes log₂ of the lane count of these passes.
    #[inline(always)]
    fn shuffled<V: Lanes>(before: [V; MOST_LANES], bit: u32) -> [V; MOST_LANES] {
        let mut after = before;
        for at in 0..if bit < V::LEN.ilog2() { V::LEN / 2 } else { 0 } {
            [after[2 * at], after[2 * at + 1]] = before[at].interleave(before[at + V::LEN / 2]);
        }
        after
    }
    shuffled(shuffled(shuffled(shuffled(square, 0), 1), 2), 3)
}

/// The weights of the first `streams` lanes of one vector of a tile.
pub(super) fn by_stream<V: Lanes, const N: usize>(
    token: V::Token,
    weights: &[[V; N]],
    vector: usize,
    streams: usize,
) -> Vec<Vec<f32>> {
    // Storing to each stream's weights in turn would thrash the cache, so weights are copied out in runs of this length.
    const RUN: usize = 16 * MOST_LANES;
    let mut all = Vec::from_iter((0..streams).map(|_| Vec::with_capacity(weights.len())));
    V::vectorize(
        token,
        #[inline(always)]
        || {
            let mut runs = [[0.0; RUN]; MOST_LANES];
            for run in weights.chunks(RUN) {
                for first in (0..run.len()).step_by(V::LEN) {
                    let mut square = [V::splat(token, 0.0); MOST_LANES];
                    for (at, line) in square.iter_mut().enumerate().take(V::LEN) {
                        *line = run[(first + at).min(run.len() - 1)][vector];
                    }
                    let square = transposed(square);
                    for at in 0..V::LEN {
                        square[at].store(&mut runs[at][first..]);
                    }
                }
                for (own, values) in all.iter_mut().zip(&runs) {
                    own.extend_from_slice(&values[..run.len()]);
                }
            }
        },
    );
    all
}
