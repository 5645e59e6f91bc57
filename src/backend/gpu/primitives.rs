//! The first half of the self-test: the portable functions against Rust's own arithmetic, on hard cases.

use bytemuck::{Pod, Zeroable};

use super::constants::WORKGROUP;
use crate::math::{LEAST_STEP, LEAST_VALUE, carried_exp, cosine_and_sine, log, scramble, snap};

type Operation = fn(f32, f32, f32) -> f32;

/// In the order of `shaders/primitives.wgsl`.
pub(super) const PRIMITIVES: [(&str, Operation); 17] = [
    ("an unfused a * b + c", |a, b, c| a * b + c),
    ("(a + b) - a", |a, b, _| (a + b) - a),
    ("(a * b) * c", |a, b, c| a * b * c),
    ("a * b + a * c", |a, b, c| a * b + a * c),
    ("a / b", |a, b, _| a / b),
    ("snapping a tiny product", |a, _, _| snap(a * LEAST_STEP * LEAST_VALUE)),
    ("snapping c", |_, _, c| snap(c)),
    ("a square root", |a, _, _| a.abs().sqrt()),
    ("the exponential", |a, _, _| carried_exp([-a.abs()])[0]),
    ("rounding a count", |a, _, _| a.to_bits() as f32),
    ("an unfused c - a * b on vectors", |a, b, c| c - a * b),
    ("negating c", |_, _, c| -c),
    ("starting a sum at zero", |a, _, c| a * c),
    ("choosing between zeros", |_, _, c| c.min(0.0)),
    ("the logarithm", |a, _, _| log(a.abs())),
    ("the cosine", |a, _, _| cosine_and_sine(a)[0]),
    ("the sine", |a, _, _| cosine_and_sine(a)[1]),
];

pub(super) const CASES: usize = 256 * WORKGROUP;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Case {
    pub a: f32,
    pub b: f32,
    pub c: f32,
    pub results: [f32; PRIMITIVES.len()],
}

/// A number within 2^±20. Half of the operands have extreme mantissas, where roundings tie and carry.
fn operand(seed: u32) -> f32 {
    let (bits, choice) = (scramble(seed), scramble(!seed));
    let mantissa = match choice % 4 {
        0 => bits & 3,
        1 => 0x7f_ffff - (bits & 3),
        _ => bits & 0x7f_ffff,
    };
    f32::from_bits(bits & 0x8000_0000 | (107 + (choice >> 8) % 41) << 23 | mantissa)
}

pub(super) fn case(number: u32) -> Case {
    let (a, b) = (operand(3 * number), operand(3 * number + 1));
    let c = match number % 8 {
        // All that is left of a * b + c is the rounding error that a fused operation would keep.
        0 | 1 => -(a * b),
        2 => LEAST_VALUE,
        3 => -LEAST_VALUE.next_down(),
        4 => 0.0_f32.copysign(b),
        _ => operand(3 * number + 2),
    };
    Case { a, b, c, results: [f32::MAX; PRIMITIVES.len()] }
}

pub(super) fn disagreement(&Case { a, b, c, results }: &Case) -> Option<String> {
    PRIMITIVES.iter().zip(results).find_map(|((name, primitive), found)| {
        // Adding +0 makes a zero of either sign +0, as the shaders must.
        let expected = primitive(a, b, c) + 0.0;
        (found.to_bits() != expected.to_bits()).then(|| {
            format!("it failed the self-test: {name} gave {found:e}, not {expected:e}, for a = {a:e}, b = {b:e}, c = {c:e}")
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cases_catch_a_device_that_fuses_reassociates_divides_loosely_or_lets_a_zero_keep_its_sign() {
        let faults: [(usize, Operation); 7] = [
            (0, f32::mul_add),
            (1, |_, b, _| b),
            (2, |a, b, c| a * (b * c)),
            (3, |a, b, c| a * (b + c)),
            (4, |a, b, _| a * (1.0 / b)),
            (11, |_, _, c| -c),
            (12, |a, _, c| a * c),
        ];
        for (at, fault) in faults {
            let cause = (0..CASES as u32).map(case).find_map(|mut case| {
                case.results = PRIMITIVES.map(|(_, primitive)| primitive(case.a, case.b, case.c) + 0.0);
                assert_eq!(disagreement(&case), None);
                case.results[at] = fault(case.a, case.b, case.c);
                disagreement(&case)
            });
            assert!(cause.is_some_and(|cause| cause.contains(PRIMITIVES[at].0)));
        }
    }
}
