//! How a support set is kept within bounds: the parameters of a representation, in the form that a round uses.

use bytemuck::{Pod, Zeroable};

use super::catalogue::Parameter::{
    Beta, Budget, C, Covariance, Decay, Eta, Frequencies, Lambda, Margin, MatchBudget, MaxSupport, Rate, U,
    WhenFull, Window,
};
use super::catalogue::Representation;
use super::confidence::MOST_COVARYING_ROWS;
use super::{Kernel, Point};

pub(crate) const NO_LIMIT: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Maintenance {
    pub eta: f32,
    /// U, or 0 where η is fixed.
    pub u: f32,
    /// A budget learner steps when y f is at or below this margin.
    pub margin: f32,
    /// The factor that multiplies every coefficient in each round.
    pub retention: f32,
    /// NORMA's step, or SILK's largest step.
    pub rate: f32,
    /// The most rows of the support set, or the number of random features.
    pub budget: u32,
    pub max_support: u32,
    /// The number of recent rounds on which the Tighter Budget Perceptron judges a removal; 1 for other learners.
    pub window: u32,
    /// 1 if a projection at its budget replaces an old row with the new one.
    pub replaces: u32,
}

impl Maintenance {
    pub fn new(representation: Representation, point: &Point) -> Self {
        let number = |parameter| point.number(parameter).unwrap_or(0.0);
        let limit = |parameter| point.number(parameter).map_or(NO_LIMIT, |limit| limit as u32);
        let matched = point.number(MatchBudget).map(|b| ((b + 1.0) / libm::log(b + 1.0)).sqrt() / 4.0);
        let (retention, rate) = match representation {
            Representation::Norma => (1.0 - number(Rate) * number(Lambda), number(Rate)),
            Representation::Silk => (1.0 - number(Decay), (1.0 - number(Decay)) * number(C)),
            _ => (1.0, 1.0),
        };
        let most_rows = if point.is(Covariance, "full") { MOST_COVARYING_ROWS as u32 } else { NO_LIMIT };
        Self {
            eta: number(Eta) as f32,
            u: matched.unwrap_or(number(U)) as f32,
            margin: point.number(Beta).unwrap_or(number(Margin)) as f32,
            retention: retention as f32,
            rate: rate as f32,
            budget: point.number(Frequencies).map_or(limit(Budget), |count| 2 * count as u32),
            max_support: limit(MaxSupport).min(most_rows),
            window: if representation.takes(Window) { limit(Window) } else { 1 },
            replaces: point.is(WhenFull, "replace").into(),
        }
    }

    /// No budget, no `max_support`, and neutral values for the other fields.
    pub fn unlimited() -> Self {
        Self::new(Representation::Expansion, &Point::new(&[], 0))
    }

    /// The most rows that the support set holds between rounds.
    pub fn most_support(&self) -> u32 {
        self.budget.min(self.max_support)
    }
}

/// All that a dictionary depends on, beside the data and its order.
pub(crate) fn dictionary_key(kernel: &Kernel, maintenance: &Maintenance) -> ([u32; 4], [u32; 2]) {
    (kernel.key(), [maintenance.eta.to_bits(), maintenance.budget])
}
