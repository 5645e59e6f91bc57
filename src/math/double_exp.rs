//! The exponential in f64. It matches `libm::exp` bit for bit, but has no branches, so the compiler can vectorise it.

/// ln 2 in two parts. The first has so few bits that its multiples are exact.
const LN_2: [f64; 2] = [f64::from_bits(0x3fe6_2e42_fee0_0000), f64::from_bits(0x3dea_39ef_3579_3c76)];
/// (r (exp r + 1)/(exp r − 1) − 2)/r² as a polynomial in r², highest power first.
const SERIES: [u64; 5] = [
    0x3e66_3769_72be_a4d0,
    0xbebb_bd41_c5d2_6bf1,
    0x3f11_566a_af25_de2c,
    0xbf66_c16c_16be_bd93,
    0x3fc5_5555_5555_553e,
];
/// Thresholds on |x|: above them the series is needed, ln 2 is taken out once, and ln 2 is taken out more than once.
const STEPS: [f64; 3] =
    [f64::from_bits(0x3e30_0001 << 32), f64::from_bits(0x3fd6_2e43 << 32), f64::from_bits(0x3ff0_a2b2 << 32)];
/// Between these two the result is subnormal, or nearly so. Below them it is 0.
const FAINT: [f64; 2] = [-746.0, -700.0];
/// Adding this to a small integer leaves that integer, plus the exponent's bias, in the lowest bits.
const BIASED: f64 = (1_u64 << 52) as f64 + 1023.0;

/// For x ≤ 0.
#[inline(always)]
pub(crate) fn double_exp<const N: usize>(x: &[f64; N]) -> [f64; N] {
    let (mut values, mut has_faint) = ([0.0; N], false);
    for (value, &x) in values.iter_mut().zip(x) {
        let once = if -x >= STEPS[1] { -1.0 } else { 0.0 };
        let twos = if -x >= STEPS[2] { (std::f64::consts::LOG2_E * x - 0.5).trunc() } else { once };
        let (high, low) = (x - twos * LN_2[0], twos * LN_2[1]);
        let r = high - low;
        let mut series = f64::from_bits(SERIES[0]);
        for &coefficient in &SERIES[1..] {
            series = f64::from_bits(coefficient) + r * r * series;
        }
        let c = r - r * r * series;
        let scaled =
            (1.0 + (r * c / (2.0 - c) - low + high)) * f64::from_bits((twos + BIASED).to_bits() << 52);
        *value = if -x >= STEPS[0] { scaled } else { 1.0 + x };
        *value = if x < FAINT[1] { 0.0 } else { *value };
        has_faint |= (x < FAINT[1]) & (x > FAINT[0]);
    }
    if has_faint { x.map(libm::exp) } else { values }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_the_bits_of_libm() {
        let spread = (0..2_000_000).map(|step| -libm::exp2(f64::from(step) / 40_000.0 - 39.0));
        let edges = STEPS.into_iter().flat_map(|size| [-size, -size.next_down()]);
        for x in spread.chain(edges).chain(FAINT).chain([0.0, -0.0, -1e300]) {
            assert_eq!(double_exp(&[x])[0].to_bits(), libm::exp(x).to_bits(), "{x}");
        }
    }
}
