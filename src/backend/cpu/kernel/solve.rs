//! Z = L⁻¹K: a triangular solve with a block of columns.

use crate::learner::projection::coordinate;
use crate::learner::triangle;
use crate::math::Lanes;

/// A tile of this many rows by two vectors fills the 16 registers of AVX2.
const ROWS: usize = 6;

/// Solves the rows from `first` on, which hold kernel values, for the columns from `first_column` on.
pub(super) fn solve<V: Lanes, const N: usize>(
    factor: &[f32],
    z: &mut [[V; N]],
    first: usize,
    first_column: usize,
) {
    let Some(token) = z.first().map(|row| row[0].token()) else { return };
    V::vectorize(
        token,
        #[inline(always)]
        || {
            let (mut row, pairs) = (first, first_column / (2 * V::LEN)..N / 2);
            while row + ROWS <= z.len() {
                for pair in pairs.clone() {
                    solve_tile::<V, N, ROWS>(factor, z, row, pair);
                }
                row += ROWS;
            }
            for row in row..z.len() {
                for pair in pairs.clone() {
                    solve_tile::<V, N, 1>(factor, z, row, pair);
                }
            }
        },
    );
}

#[inline(always)]
fn solve_tile<V: Lanes, const N: usize, const R: usize>(
    factor: &[f32],
    z: &mut [[V; N]],
    first: usize,
    pair: usize,
) {
    let (solved, rows) = z.split_at_mut(first);
    let (left, right) = (2 * (pair % (N / 2)), 2 * (pair % (N / 2)) + 1);
    let mut lines = [&factor[..0]; R];
    let mut sums = [[rows[0][0]; 2]; R];
    for r in 0..R {
        lines[r] = &factor[triangle(first + r)..][..solved.len()];
        sums[r] = [rows[r][left], rows[r][right]];
    }
    for (j, known) in solved.iter().enumerate() {
        let known = [known[left], known[right]];
        for r in 0..R {
            subtract(&mut sums[r], lines[r][j], known);
        }
    }
    for r in 0..R {
        let diagonal = factor[triangle(first + r) + first + r];
        let known = [coordinate(sums[r][0], diagonal), coordinate(sums[r][1], diagonal)];
        (rows[r][left], rows[r][right]) = (known[0], known[1]);
        for below in r + 1..R {
            subtract(&mut sums[below], factor[triangle(first + below) + first + r], known);
        }
    }
}

#[inline(always)]
fn subtract<V: Lanes>(sums: &mut [V; 2], entry: f32, known: [V; 2]) {
    let entry = known[0].like(entry);
    *sums = [sums[0] - entry * known[0], sums[1] - entry * known[1]];
}
