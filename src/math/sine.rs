//! The sine and cosine, as one polynomial that `shaders/portable.wgsl` repeats operation for operation.

use super::{Lanes, cap, snap, two_to};

/// sin(2πr) / r as a polynomial in r², for r up to ¼, highest power first.
const SERIES: [u32; 5] = [0x421f_0c29, 0xc299_29b2, 0x42a3_3479, 0xc225_5de2, 0x40c9_0fdb];
/// [`fraction`] takes a larger number to be this one.
pub(crate) const MOST_TURNS: f32 = two_to(22);

/// x minus the nearest whole number, exactly.
#[inline(always)]
pub(crate) fn fraction<V: Lanes>(x: V) -> V {
    let (x, rounder) = (cap(x, MOST_TURNS), x.like(3.0 * MOST_TURNS));
    x - ((x + rounder) - rounder)
}

#[inline(always)]
fn quarter_sine<V: Lanes>(r: V) -> V {
    let (square, mut series) = (r * r, r.like(f32::from_bits(SERIES[0])));
    for &coefficient in &SERIES[1..] {
        series = series * square + r.like(f32::from_bits(coefficient));
    }
    series * r
}

/// The cosine and the sine of an angle in whole turns. In turns, unlike radians, the angle can be reduced exactly.
#[inline(always)]
pub(crate) fn cosine_and_sine<V: Lanes>(turns: V) -> [V; 2] {
    let r = snap(fraction(turns));
    let folded = r.min(r.like(0.5) - r).max(r.like(-0.5) - r);
    [quarter_sine(r.like(0.25) - r.abs()), quarter_sine(folded)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cosine_and_sine_are_within_three_ten_millionths() {
        for step in -1_000_000..=1_000_000 {
            let turns = step as f32 * if step % 2 == 0 { 1.1e-6 } else { 3.7e-3 };
            let angle = std::f64::consts::TAU * f64::from(turns);
            for (found, exact) in cosine_and_sine(turns).into_iter().zip([angle.cos(), angle.sin()]) {
                assert!((f64::from(found) - exact).abs() < 3e-7, "{turns}");
            }
        }
        assert_eq!(cosine_and_sine(1e30_f32), cosine_and_sine(0.0));
    }
}
