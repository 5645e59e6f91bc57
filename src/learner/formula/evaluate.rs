//! The value of a formula, which stays finite and normal whatever the formula. `shaders/formula.wgsl` is the twin.

use super::parse::{Formula, Node, Operator, Variable};
use crate::learner::{Interval, Setting};
use crate::math::{Lanes, cap, snap_at, two_to};

/// A result is 0, or has a magnitude between these two limits. Division by 0 divides by the lower limit.
pub(crate) const LEAST_RESULT: f32 = two_to(-100);
pub(crate) const MOST_RESULT: f32 = two_to(126);
pub(crate) const MOST_FACTOR: f32 = two_to(63);

#[inline(always)]
fn limit<V: Lanes>(x: V) -> V {
    snap_at(cap(x, MOST_RESULT), LEAST_RESULT)
}

impl Formula {
    /// Evaluates one operation at a time on `N` vectors of streams. `values` is scratch space for the results.
    #[inline(always)]
    pub fn propose<V: Lanes, const N: usize>(
        &self,
        settings: &[Setting<V>; N],
        intervals: &[Interval<V>; N],
        round: u32,
        values: &mut [[V; N]],
    ) -> [V; N] {
        let zero = intervals[0].q.like(0.0);
        for (node, &operation) in self.nodes.iter().enumerate() {
            let mut result = [zero; N];
            macro_rules! each {
                ($at:ident => $value:expr) => {
                    for $at in 0..N {
                        result[$at] = $value;
                    }
                };
            }
            match operation {
                Node::Number(bits) => result = [zero.like(f32::from_bits(bits)); N],
                Node::Variable(Variable::Round) => result = [zero.like(round as f32); N],
                Node::Variable(Variable::Loss) => each!(at => limit(intervals[at].loss)),
                Node::Variable(Variable::Q) => each!(at => intervals[at].q),
                Node::Variable(Variable::Upper) => each!(at => intervals[at].upper),
                Node::Variable(Variable::Floor) => each!(at => intervals[at].floor),
                Node::Variable(Variable::Weight) => each!(at => settings[at].weight),
                Node::Named(name) => each!(at => settings[at].named[name]),
                Node::Root(x) => each!(at => values[x][at].max(zero).sqrt()),
                Node::Binary(operator, a, b) => {
                    let (a, b) = (&values[a], &values[b]);
                    match operator {
                        Operator::Add => each!(at => limit(a[at] + b[at])),
                        Operator::Subtract => each!(at => limit(a[at] - b[at])),
                        Operator::Multiply => {
                            each!(at => limit(cap(a[at], MOST_FACTOR) * cap(b[at], MOST_FACTOR)))
                        }
                        Operator::Divide => {
                            each!(at => limit(a[at] / V::select(b[at].eq(zero), zero.like(LEAST_RESULT), b[at])))
                        }
                        Operator::Min => each!(at => a[at].min(b[at])),
                        Operator::Max => each!(at => a[at].max(b[at])),
                    }
                }
            }
            values[node] = result;
        }
        values[self.nodes.len() - 1]
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;

    fn value(text: &str) -> f32 {
        let setting = Setting { named: [10.0, 100.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], ..Setting::zeroed() };
        let interval = Interval { loss: 2.0, q: 4.0, upper: 0.5, floor: 0.25 };
        Formula::parse(text, |_| Ok(())).unwrap().propose(&[setting], &[interval], 9, &mut [[0.0]; 128])[0]
    }

    #[test]
    fn formulas_read_as_on_paper() {
        for (text, expected) in [
            ("1 + 2 * 3 - 4 / 8", 6.5),
            ("8 - 2 - 1", 5.0),
            ("8 / 4 / 2", 1.0),
            ("-(1 + 2) * -2", 6.0),
            ("loss / (q + 2 * sqrt(round) - 2)", 0.25),
            ("max(floor, min(a, upper, 3))", 0.5),
            ("b_2 - a + b_2", -80.0),
            ("+.5e1 − 25E-1", 2.5),
        ] {
            assert_eq!(value(text), expected, "{text}");
        }
    }

    #[test]
    fn no_formula_gives_an_infinity_or_a_nan() {
        for (text, expected) in [
            ("0 / 0", 0.0),
            ("1e20 / 0", MOST_RESULT),
            ("-1e20 / 0", -MOST_RESULT),
            ("sqrt(-1)", 0.0),
            ("1e24 * 1e24 * 1e24", MOST_RESULT),
            ("1e-20 * 1e-20", 0.0),
        ] {
            assert_eq!(value(text).to_bits(), expected.to_bits(), "{text}");
        }
    }
}
