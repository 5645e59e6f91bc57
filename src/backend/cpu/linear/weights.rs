//! The two inner loops: a score and an update.

use crate::data::{Entry, Examples, Row};
use crate::math::{LEAST_VALUE, Lanes, snap};

/// f = w · x, summed in ascending order of features.
#[inline(always)]
pub(super) fn score<V: Lanes, const N: usize>(
    token: V::Token,
    weights: &[[V; N]],
    entries: &[Entry],
) -> [V; N] {
    let mut f = [V::splat(token, 0.0); N];
    for entry in entries {
        let (w, x) = (&weights[entry.feature as usize], V::splat(token, entry.value));
        for at in 0..N {
            f[at] = f[at] + w[at] * x;
        }
    }
    f
}

/// The scores that one stream's weights give every row, `[row][output]`.
pub(in crate::backend::cpu) fn scores(data: &Examples, weights: &[f32]) -> Vec<f32> {
    let outputs = weights.as_chunks::<1>().0.chunks_exact(data.features);
    let of_row = |row| outputs.clone().flat_map(move |own| score((), own, data.entries_of(row)));
    data.rows.iter().flat_map(of_row).collect()
}

/// The scores of several streams on rows of their own, interleaved so that no addition waits for the one before.
#[inline(always)]
pub(super) fn score_together<const N: usize>(weights: [&[f32]; N], rows: [&[Entry]; N]) -> [f32; N] {
    let shortest = rows.iter().map(|row| row.len()).min().unwrap_or(0);
    let (mut f, mut heads) = ([0.0; N], rows);
    for head in &mut heads {
        *head = &head[..shortest];
    }
    for position in 0..shortest {
        for at in 0..N {
            f[at] += weights[at][heads[at][position].feature as usize] * heads[at][position].value;
        }
    }
    for at in 0..N {
        for entry in &rows[at][shortest..] {
            f[at] += weights[at][entry.feature as usize] * entry.value;
        }
    }
    f
}

/// w += snap(step · x)
#[inline(always)]
pub(super) fn update<V: Lanes, const N: usize>(
    weights: &mut [[V; N]],
    row: &Row,
    entries: &[Entry],
    steps: [V; N],
) {
    let like = steps[0];
    let (mut moving, mut snapping) = (like.nowhere(), like.nowhere());
    for step in steps {
        let moves = step.abs().is_positive();
        moving = moving | moves;
        snapping = snapping | (moves & (step.abs() * like.like(row.smallest)).lt(like.like(LEAST_VALUE)));
    }
    if V::any(snapping) {
        add_increments::<V, N, true>(weights, entries, steps);
    } else if V::any(moving) {
        add_increments::<V, N, false>(weights, entries, steps);
    }
}

#[inline(always)]
fn add_increments<V: Lanes, const N: usize, const SNAP: bool>(
    weights: &mut [[V; N]],
    entries: &[Entry],
    steps: [V; N],
) {
    for entry in entries {
        let (w, x) = (&mut weights[entry.feature as usize], steps[0].like(entry.value));
        for at in 0..N {
            let increment = steps[at] * x;
            w[at] = w[at] + if SNAP { snap(increment) } else { increment };
        }
    }
}
