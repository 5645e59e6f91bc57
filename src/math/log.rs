//! The natural logarithm, as one polynomial that `shaders/portable.wgsl` repeats operation for operation.

use super::Lanes;
use super::exp::LN_2;

/// (log(1 + f) − f + f²/2) / f³ for 1 + f from √½ to √2, highest power first.
const SERIES: [u32; 9] = [
    0x3d90_21bb,
    0xbdeb_d1b8,
    0x3def_251a,
    0xbdfe_5d4f,
    0x3e11_e9bf,
    0xbe2a_ae50,
    0x3e4c_ceac,
    0xbe7f_fffc,
    0x3eaa_aaaa,
];

/// log x, for a positive normal x.
#[inline(always)]
pub(crate) fn log<V: Lanes>(x: V) -> V {
    let [mantissa, exponent] = x.split_exponent();
    let (f, mut series) = (mantissa - x.like(1.0), x.like(f32::from_bits(SERIES[0])));
    for &coefficient in &SERIES[1..] {
        series = series * f + x.like(f32::from_bits(coefficient));
    }
    let square = f * f;
    let small = (series * f * square + exponent * x.like(LN_2[1])) - square * x.like(0.5);
    (f + small) + exponent * x.like(LN_2[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logarithm_is_within_one_ulp_of_every_sampled_normal_number() {
        for bits in (f32::MIN_POSITIVE.to_bits()..f32::MAX.to_bits()).step_by(1009) {
            let x = f32::from_bits(bits);
            let (found, exact) = (log(x), f64::from(x).ln());
            assert!(f64::from(found.next_down()) < exact && exact < f64::from(found.next_up()), "{x}");
        }
        assert_eq!(log(1.0), 0.0);
    }
}
