//! One point of a parameter grid, in the form that a round uses.

use bytemuck::{Pod, Zeroable};
use statrs::distribution::{ContinuousCDF, Normal};

use super::catalogue::Parameter::{
    Confidence, Epsilon, Gamma1, Gamma2, Kappa, PositiveWeight, Schedule, Update,
};
use super::formula::MOST_NAMES;
use super::{Design, Point, Rule};
use crate::data::Task;
use crate::math::{LEAST_VALUE, Lanes, MOST_LANES, two_to};

/// Keeps the product of a step and a feature finite. A step this large overflows the stream on any ordinary row.
const MOST_FORMULA_STEP: f32 = two_to(80);

#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub(crate) struct Setting<V = f32> {
    pub gamma1: V,
    pub kappa: V,
    /// The rule's own parameter: `blend`, `c`, `rate`, `r`, 1/(2c) for PA-II, or 1/rate for FTRL. For a formula it is
    /// the largest step, or 0 if γ₁ limits the step instead.
    pub shape: V,
    /// κ applies when the loss is at least this: 1, ε or γ₂.
    pub theta: V,
    /// For a cost-sensitive task: 1 if an update lowers the label with the largest loss, 0 if it lowers the prediction.
    pub max_loss: V,
    /// 1 if the rule's step is positive whenever ℓ ≥ θ, so that a step that vanishes is an underflow.
    pub must_move: V,
    /// SCW's φ.
    pub phi: V,
    pub positive_weight: V,
    /// The round's example weight h, which is 1 until [`Self::weighted`] sets it.
    pub weight: V,
    /// The values of the names in a custom formula, or of the rule's `named` parameters. A constant schedule is 1.
    pub named: [V; MOST_NAMES],
}

// SAFETY: with V = f32 this is a `repr(C)` struct of f32 fields alone. Bytemuck cannot derive for generic types.
#[allow(unsafe_code)]
unsafe impl Zeroable for Setting {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl Pod for Setting {}

impl Setting {
    pub fn new(design: &Design, point: &Point) -> Self {
        let number = |parameter, otherwise| point.number(parameter).unwrap_or(otherwise);
        let (rule, kappa) = (design.rule.entry(), number(Kappa, 0.0));
        let shape = rule.own_parameter.and_then(|own| point.number(own)).map_or(0.0, rule.shape);
        let is_unclamped = design.rule == Rule::Custom && point.number(Gamma1).is_none();
        let names = design.formula.as_ref().map_or(&[][..], |formula| &formula.names);
        let named = |at: usize| match rule.named.get(at) {
            Some(Schedule) => Some(point.is(Schedule, "constant").into()),
            Some(&parameter) => point.number(parameter),
            None if names.get(at)? == Gamma1.name() => Some(number(Gamma1, 1.0)),
            None => point.named(&names[at])?.number(),
        };
        Self {
            gamma1: number(Gamma1, 1.0) as f32,
            kappa: kappa as f32,
            shape: if is_unclamped { MOST_FORMULA_STEP } else { shape as f32 },
            theta: number(if design.problem.task == Task::Regression { Epsilon } else { Gamma2 }, 1.0) as f32,
            max_loss: f32::from(point.is(Update, "max-loss")),
            must_move: f32::from(!(rule.may_rest)(shape) || kappa > 0.0),
            phi: point.number(Confidence).map_or(0.0, |chance| Normal::standard().inverse_cdf(chance)) as f32,
            positive_weight: number(PositiveWeight, 1.0) as f32,
            weight: 1.0,
            named: std::array::from_fn(|at| named(at).unwrap_or(0.0) as f32),
        }
    }

    /// The same setting in every lane.
    #[inline(always)]
    pub fn splat<V: Lanes>(&self, token: V::Token) -> Setting<V> {
        Setting::from_fields(
            #[inline(always)]
            |get| V::splat(token, get(self)),
        )
    }
}

impl<V: Lanes> Setting<V> {
    /// The setting, adjusted for an example with this label and weight.
    #[inline(always)]
    pub fn weighted(&self, rule: Rule, y: V, weight: V) -> Self {
        let weight = V::select(y.is_positive(), weight * self.positive_weight, weight);
        let shape = match rule {
            Rule::General => (self.shape * weight).min(weight.like(1.0)),
            Rule::Pa1 | Rule::Scw | Rule::FullScw => self.shape * weight,
            Rule::Pa2 | Rule::Arow | Rule::FullArow => self.shape / weight.max(weight.like(LEAST_VALUE)),
            _ => self.shape,
        };
        // With γ₁ = 0 the only admissible step is 0.
        let (gamma1, must_move) =
            (self.gamma1.keep(weight.is_positive()), self.must_move.keep(weight.is_positive()));
        Self { gamma1, kappa: self.kappa * weight, shape, must_move, weight, ..*self }
    }

    #[inline(always)]
    pub fn forget(&self) -> V {
        self.named[0]
    }

    pub fn gather(token: V::Token, setting: impl Fn(usize) -> Setting) -> Self {
        let mut all = [Setting::zeroed(); MOST_LANES];
        all[..V::LEN].iter_mut().enumerate().for_each(|(lane, own)| *own = setting(lane));
        Self::from_fields(|get| V::from_fn(token, |lane| get(&all[lane])))
    }

    #[inline(always)]
    fn from_fields(field: impl Fn(&dyn Fn(&Setting) -> f32) -> V) -> Self {
        let mut named = [field(&|_| 0.0); MOST_NAMES];
        for (at, value) in named.iter_mut().enumerate() {
            *value = field(&|setting| setting.named[at]);
        }
        Self {
            gamma1: field(&|setting| setting.gamma1),
            kappa: field(&|setting| setting.kappa),
            shape: field(&|setting| setting.shape),
            theta: field(&|setting| setting.theta),
            max_loss: field(&|setting| setting.max_loss),
            must_move: field(&|setting| setting.must_move),
            phi: field(&|setting| setting.phi),
            positive_weight: field(&|setting| setting.positive_weight),
            weight: field(&|setting| setting.weight),
            named,
        }
    }
}
