//! The two inner loops: a score and an update.

use crate::data::{Entry, Row};
use crate::math::{LEAST_VALUE, Lanes, snap};

/// The entries of a row.
#[derive(Clone, Copy)]
pub(super) struct Features<'a> {
    pub entries: &'a [Entry],
    /// Every value is known to be 1.
    pub are_ones: bool,
}

/// An item in the list of features that a round visits.
pub(super) trait Values<V: Lanes, const N: usize> {
    /// The feature, and its value in each lane of a tile. `index` is the item's place in the list.
    fn get(&self, token: V::Token, index: usize) -> (usize, [V; N]);
}

impl<V: Lanes, const N: usize> Values<V, N> for Entry {
    #[inline(always)]
    fn get(&self, token: V::Token, _: usize) -> (usize, [V; N]) {
        (self.feature as usize, [V::splat(token, self.value); N])
    }
}

/// f = w · x, summed in ascending order of features.
#[inline(always)]
pub(super) fn score<V: Lanes, const N: usize>(
    token: V::Token,
    weights: &[[V; N]],
    Features { entries, are_ones }: Features,
) -> [V; N] {
    let mut f = [V::splat(token, 0.0); N];
    if are_ones {
        for entry in entries {
            let w = &weights[entry.feature as usize];
            for at in 0..N {
                f[at] = f[at] + w[at];
            }
        }
        return keep_in_registers(f);
    }
    for entry in entries {
        let (w, x) = (&weights[entry.feature as usize], V::splat(token, entry.value));
        for at in 0..N {
            f[at] = f[at] + w[at] * x;
        }
    }
    keep_in_registers(f)
}

/// Adds +0, which changes no sum, since one that starts at +0 is never −0. Without this copy the compiler keeps the sums
/// in the caller's memory, and stores them for every feature.
#[inline(always)]
pub(super) fn keep_in_registers<V: Lanes, const N: usize>(sums: [V; N]) -> [V; N] {
    let mut apart = [sums[0].like(0.0); N];
    for at in 0..N {
        apart[at] = apart[at] + sums[at];
    }
    apart
}

/// The scores of several streams on rows of their own, interleaved so that no addition waits for the one before.
#[inline(always)]
pub(super) fn score_together<W: Lanes, const N: usize>(weights: [&[W]; N], rows: [&[Entry]; N]) -> [f32; N] {
    let shortest = rows.iter().map(|row| row.len()).min().unwrap_or(0);
    let (mut f, mut heads) = ([0.0; N], rows);
    for head in &mut heads {
        *head = &head[..shortest];
    }
    for position in 0..shortest {
        for at in 0..N {
            f[at] += weights[at][heads[at][position].feature as usize].lane(0) * heads[at][position].value;
        }
    }
    for at in 0..N {
        for entry in &rows[at][shortest..] {
            f[at] += weights[at][entry.feature as usize].lane(0) * entry.value;
        }
    }
    f
}

/// w += snap(step · x)
#[inline(always)]
pub(super) fn update<V: Lanes, const N: usize>(
    weights: &mut [[V; N]],
    x: Features,
    row: &Row,
    steps: [V; N],
) {
    if x.are_ones {
        // A nonzero step is too large to snap to 0.
        for entry in x.entries {
            let w = &mut weights[entry.feature as usize];
            for at in 0..N {
                w[at] = w[at] + steps[at];
            }
        }
        return;
    }
    match reach(row, &steps) {
        (_, true) => add_increments::<V, N, true>(weights, x.entries, steps),
        (true, _) => add_increments::<V, N, false>(weights, x.entries, steps),
        _ => {}
    }
}

/// Whether any step along a row is nonzero, and whether any makes an increment that is small enough to snap to 0.
#[inline(always)]
pub(super) fn reach<V: Lanes, const N: usize>(row: &Row, steps: &[V; N]) -> (bool, bool) {
    let like = steps[0];
    let (mut moving, mut snapping) = (like.nowhere(), like.nowhere());
    for step in steps {
        let moves = step.abs().is_positive();
        moving = moving | moves;
        snapping = snapping | (moves & (step.abs() * like.like(row.smallest)).lt(like.like(LEAST_VALUE)));
    }
    (V::any(moving), V::any(snapping))
}

/// An update that needs no snapping and the next round's score, on two rows that have every feature. Each weight is
/// loaded once.
#[inline(always)]
pub(super) fn update_and_score<V: Lanes, const N: usize>(
    weights: &mut [[V; N]],
    [entries, next]: [&[Entry]; 2],
    steps: [V; N],
) -> [V; N] {
    let mut f = [steps[0].like(0.0); N];
    for ((w, entry), next) in weights.iter_mut().zip(entries).zip(next) {
        let (x, next) = (steps[0].like(entry.value), steps[0].like(next.value));
        for at in 0..N {
            w[at] = w[at] + steps[at] * x;
            f[at] = f[at] + w[at] * next;
        }
    }
    f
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
