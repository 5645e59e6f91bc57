//! The exponential, as one polynomial that `shaders/portable.wgsl` repeats operation for operation.

use super::{Lanes, snap, two_to};

/// Radial kernel values are "carried": multiplied by this, so that values down to 2⁻⁸⁰ still decide the sign of a score.
pub(crate) const CARRY: f32 = two_to(40);

/// Adding this rounds to a whole number, and leaves that number plus 40 in the lowest bits.
const ROUNDER: f32 = 1.5 * two_to(23) + 40.0;
/// ln 2 in two parts. The first has so few bits that its multiples are exact.
pub(super) const LN_2: [f32; 2] = [f32::from_bits(0x3f31_8000), f32::from_bits(0xb95e_8083)];
/// (exp r − 1 − r) / r², highest power first.
const SERIES: [u32; 6] = [0x3950_6967, 0x3ab7_43ce, 0x3c08_8908, 0x3d2a_a9c1, 0x3e2a_aaaa, 0x3f00_0000];

/// [`CARRY`] · exp(x), snapped, for x ≤ 0. `N` vectors are interleaved, because each is one long chain of operations.
#[inline(always)]
pub(crate) fn carried_exp<V: Lanes, const N: usize>(x: [V; N]) -> [V; N] {
    let like = x[0];
    let (mut rounded, mut r, mut series) = (x, x, [like.like(f32::from_bits(SERIES[0])); N]);
    for at in 0..N {
        let x = x[at].max(like.like(-60.0));
        rounded[at] = x * like.like(std::f32::consts::LOG2_E) + like.like(ROUNDER);
        let n = rounded[at] - like.like(ROUNDER);
        r[at] = (x - n * like.like(LN_2[0])) - n * like.like(LN_2[1]);
    }
    for &coefficient in &SERIES[1..] {
        for at in 0..N {
            series[at] = series[at] * r[at] + like.like(f32::from_bits(coefficient));
        }
    }
    for at in 0..N {
        series[at] = snap((series[at] * r[at] * r[at] + r[at] + like.like(1.0)).add_to_exponent(rounded[at]));
    }
    series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_within_one_ulp_down_to_two_to_the_minus_80() {
        for step in 0..=1_000_000 {
            let x = step as f32 * -55.4e-6;
            let (found, exact) = (carried_exp([x])[0], f64::from(CARRY) * f64::from(x).exp());
            assert!(f64::from(found.next_down()) < exact && exact < f64::from(found.next_up()), "{x}");
        }
        assert_eq!(carried_exp([0.0, -55.5, -1e30]), [CARRY, 0.0, 0.0]);
    }
}
