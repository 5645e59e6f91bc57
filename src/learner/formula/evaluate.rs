//! The value of a formula, which stays finite and normal whatever the formula. `shaders/formula.wgsl` is the twin.

use super::parse::{Formula, Function, Node, Operator, Variable};
use crate::data::Task;
use crate::learner::task::Verdict;
use crate::learner::{Interval, Setting, Tally};
use crate::math::{CARRY, Lanes, MOST_TURNS, cap, carried_exp, fraction, log, snap_at, two_to};

/// A result is 0, or has a magnitude between these two limits. Division by 0 divides by the lower limit.
pub(crate) const LEAST_RESULT: f32 = two_to(-100);
pub(crate) const MOST_RESULT: f32 = two_to(126);
pub(crate) const MOST_FACTOR: f32 = two_to(63);
pub(crate) const MOST_EXPONENT: f32 = 55.0;

#[inline(always)]
fn limit<V: Lanes>(x: V) -> V {
    snap_at(cap(x, MOST_RESULT), LEAST_RESULT)
}

/// exp(x), which is 0 below e⁻⁵⁵ and stops growing at e⁵⁵.
#[inline(always)]
fn exponential<V: Lanes>(x: V) -> V {
    let [falling] = carried_exp([-cap(x, MOST_EXPONENT).abs()]);
    let small = (falling * x.like(1.0 / CARRY)).keep(x.ge(x.like(-MOST_EXPONENT)));
    V::select(x.is_positive(), x.like(CARRY) / falling, small)
}

#[inline(always)]
fn logarithm<V: Lanes>(x: V) -> V {
    log(x.max(x.like(LEAST_RESULT)))
}

/// aᵇ, or 0 where that is no real number.
#[inline(always)]
fn power<V: Lanes>(a: V, b: V) -> V {
    let (b, zero) = (cap(b, MOST_TURNS), a.like(0.0));
    let size = exponential(limit(b * logarithm(a.abs())));
    let (is_whole, is_even) = (fraction(b).eq(zero), fraction(b * a.like(0.5)).eq(zero));
    let signed = V::select(a.lt(zero), V::select(is_even, size, zero - size).keep(is_whole), size);
    signed.keep(!(a.eq(zero) & b.is_positive()))
}

/// The values of a formula's variables for a vector of streams, apart from the round and its weight.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<V: Lanes> {
    pub interval: Interval<V>,
    score: V,
    mistakes: V::Count,
    support: V::Count,
    delta: f32,
}

impl<V: Lanes> Inputs<V> {
    /// `tally` has the counts before the round.
    #[inline(always)]
    pub fn new(
        task: Task,
        interval: Interval<V>,
        verdict: &Verdict<V>,
        tally: &Tally<V>,
        delta: f32,
    ) -> Self {
        let score = if task == Task::Regression { verdict.score } else { verdict.margin() };
        Self { interval, score, mistakes: tally.mistakes, support: tally.support, delta }
    }
}

impl Formula {
    /// Evaluates one operation at a time on `N` vectors of streams. `values` is scratch space for the results.
    ///
    /// `inputs` gives a vector's variables. It is a function so that only those that the formula uses are worked out.
    #[inline(always)]
    pub fn propose<V: Lanes, const N: usize>(
        &self,
        settings: &[Setting<V>; N],
        inputs: impl Fn(usize) -> Inputs<V>,
        round: u32,
        values: &mut [[V; N]],
    ) -> [V; N] {
        let zero = settings[0].weight.like(0.0);
        let number = |count: &V::Count| V::from_fn(zero.token(), |lane| V::count_lane(count, lane) as f32);
        // Inside the loop over nodes, the compiler would work out every variable ahead of the loop, used or not.
        macro_rules! load {
            ($variable:ident, $at:pat => $value:expr) => {
                if let Some(node) = self.first_uses[Variable::$variable as usize] {
                    for ($at, value) in values[node].iter_mut().enumerate() {
                        *value = $value;
                    }
                }
            };
        }
        load!(Round, _ => zero.like(round as f32));
        load!(Loss, at => limit(inputs(at).interval.loss));
        load!(Q, at => inputs(at).interval.q);
        load!(Upper, at => inputs(at).interval.upper);
        load!(Floor, at => inputs(at).interval.floor);
        load!(Weight, at => settings[at].weight);
        load!(Score, at => limit(inputs(at).score));
        load!(Mistakes, at => number(&inputs(at).mistakes));
        load!(Support, at => number(&inputs(at).support));
        load!(Delta, at => zero.like(inputs(at).delta));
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
                Node::Variable(variable) => match self.first_uses[variable as usize] {
                    Some(first) if first < node => result = values[first],
                    _ => continue,
                },
                Node::Named(name) => each!(at => settings[at].named[name]),
                Node::Unary(Function::Root, x) => each!(at => values[x][at].max(zero).sqrt()),
                Node::Unary(Function::Exp, x) => each!(at => exponential(values[x][at])),
                Node::Unary(Function::Log, x) => each!(at => logarithm(values[x][at])),
                Node::Unary(Function::Abs, x) => each!(at => values[x][at].abs()),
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
                        Operator::Power => each!(at => power(a[at], b[at])),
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
        let inputs = Inputs { interval, score: -3.0, mistakes: 5, support: 7, delta: 0.125 };
        Formula::parse(text, |_| Ok(())).unwrap().propose(&[setting], |_| inputs, 9, &mut [[0.0]; 128])[0]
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
            ("loss * q - loss / q + round - round", 7.5),
            ("+.5e1 − 25E-1", 2.5),
            ("abs(score) + mistakes * support + delta", 38.125),
            ("exp(0) + log(1) + pow(0, 0) + pow(0, 0.5)", 2.0),
        ] {
            assert_eq!(value(text), expected, "{text}");
        }
        for (text, expected) in [
            ("exp(2)", 2.0_f32.exp()),
            ("exp(score)", (-3.0_f32).exp()),
            ("log(a)", std::f32::consts::LN_10),
            ("pow(round, -0.5)", 1.0 / 3.0),
            ("pow(score, 2)", 9.0),
            ("pow(score, 3)", -27.0),
        ] {
            assert!((value(text) / expected - 1.0).abs() < 5e-7, "{text}");
        }
    }

    #[test]
    fn no_formula_gives_an_infinity_or_a_nan() {
        for (text, expected) in [
            ("0 / 0", 0.0),
            ("1e20 / 0", MOST_RESULT),
            ("-1e20 / 0", -MOST_RESULT),
            ("sqrt(-1)", 0.0),
            ("pow(-1, 0.5)", 0.0),
            ("exp(-1e24)", 0.0),
            ("exp(1e24)", value("exp(55)")),
            ("pow(0, -1e24)", value("exp(55)")),
            ("log(-1)", log(LEAST_RESULT)),
            ("1e24 * 1e24 * 1e24", MOST_RESULT),
            ("1e-20 * 1e-20", 0.0),
        ] {
            assert_eq!(value(text).to_bits(), expected.to_bits(), "{text}");
        }
    }
}
