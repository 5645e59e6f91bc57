//! A row of values with one column for each round of a block, `N` vectors wide.

use crate::math::Lanes;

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
