//! How a function is stored, and what a round does to the support set of a kernel learner.

use bytemuck::{Pod, Zeroable};

use super::task::Verdict;
use super::{
    Design, Direction, Interval, Point, Rule, Setting, Status, Tally, budget, choose_step, projection, settle,
};
use crate::math::{LEAST_COEFFICIENT, LEAST_VALUE, MOST_KERNEL};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Representation {
    Weights,
    /// f = Σ αᵢ k(xᵢ, ·). Over budget, the oldest row leaves.
    Expansion,
    /// f in the orthonormal basis that the Cholesky factor of the support set defines.
    Projection,
    /// A projection that also learns from margin errors: Projectron++.
    MarginProjection,
    // The rest are expansions with policies of their own; see `budget`.
    Stoptron,
    Rbp,
    Forgetron,
    BudgetPerceptron,
    TighterBudget,
    Norma,
    Silk,
}

impl Representation {
    pub const WITH_KERNEL: [Self; 10] = [
        Self::Expansion,
        Self::Projection,
        Self::MarginProjection,
        Self::Stoptron,
        Self::Rbp,
        Self::Forgetron,
        Self::BudgetPerceptron,
        Self::TighterBudget,
        Self::Norma,
        Self::Silk,
    ];

    pub fn has_kernel(self) -> bool {
        self != Self::Weights
    }

    pub fn projects(self) -> bool {
        matches!(self, Self::Projection | Self::MarginProjection)
    }

    pub fn is_rival(self) -> bool {
        !matches!(self, Self::Weights | Self::Expansion) && !self.projects()
    }

    pub fn decays(self) -> bool {
        matches!(self, Self::Norma | Self::Silk)
    }

    /// It keeps the kernel values of its rows against some others.
    pub fn has_table(self) -> bool {
        matches!(self, Self::BudgetPerceptron | Self::TighterBudget)
    }
}

pub(crate) const NO_LIMIT: u32 = u32::MAX;

/// The parameters of a memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Maintenance {
    pub eta: f32,
    /// U, or 0 where η is fixed.
    pub u: f32,
    /// The y f at or below which a rival steps.
    pub margin: f32,
    /// What every coefficient is multiplied by in each round.
    pub retention: f32,
    /// NORMA's step, or SILK's largest.
    pub rate: f32,
    pub budget: u32,
    pub max_support: u32,
    /// The rounds that the Tighter Budget Perceptron judges by; 1 for the others.
    pub window: u32,
    /// 1 if a full projection swaps rows.
    pub replaces: u32,
}

impl Maintenance {
    pub fn new(representation: Representation, point: &Point) -> Self {
        let number = |name| point.number(name).unwrap_or(0.0);
        let limit = |name| point.number(name).map_or(NO_LIMIT, |limit| limit as u32);
        let matched = point.number("match_budget").map(|b| ((b + 1.0) / libm::log(b + 1.0)).sqrt() / 4.0);
        let (retention, rate) = match representation {
            Representation::Norma => (1.0 - number("rate") * number("lambda"), number("rate")),
            Representation::Silk => (1.0 - number("decay"), (1.0 - number("decay")) * number("c")),
            _ => (1.0, 1.0),
        };
        Self {
            eta: number("eta") as f32,
            u: matched.unwrap_or(number("u")) as f32,
            margin: point.number("beta").unwrap_or(number("margin")) as f32,
            retention: retention as f32,
            rate: rate as f32,
            budget: limit("budget"),
            max_support: limit("max_support"),
            window: if representation == Representation::TighterBudget { limit("window") } else { 1 },
            replaces: point.is("when_full", "replace").into(),
        }
    }

    /// No limits, and nothing else.
    pub fn unlimited() -> Self {
        Self::new(Representation::Expansion, &Point(Vec::new()))
    }

    /// The most rows that the support set holds between rounds.
    pub fn most_support(&self) -> u32 {
        self.budget.min(self.max_support)
    }
}

/// What a round has found out about its row.
pub(crate) struct Encounter {
    pub verdict: Verdict<f32>,
    /// The score, or that of the class to raise.
    pub f: f32,
    /// k(x, x), and whether the row has any features.
    pub own: f32,
    pub has_features: bool,
    /// The squared norm of the row's projection onto the support set.
    pub p: f32,
    /// For a task with classes, whether the one to raise differs from the one to lower.
    pub classes_differ: Option<bool>,
}

/// What is to be done to the function.
#[derive(Default)]
pub(crate) struct Change {
    /// τ, with its sign.
    pub step: f32,
    pub joins: bool,
    /// The row's distance from the span of the support set.
    pub delta: f32,
    /// ‖v‖²
    pub q: f32,
}

/// Chooses the step, decides whether the row joins the support set, and counts the round or stops the stream.
pub(crate) fn decide(
    design: &Design,
    (setting, maintenance): (&Setting, &Maintenance),
    seen: &Encounter,
    tally: &mut Tally,
) -> Change {
    let (representation, verdict) = (design.representation, &seen.verdict);
    // One faint row among others does no harm, but a stream that sees nothing of it is too faint to learn.
    let is_faint = seen.has_features && seen.own == 0.0;
    let learns = design.rule != Rule::Evaluate;
    tally.stop(
        learns && is_faint && tally.support > 0 && seen.f == 0.0 && verdict.loss > 0.0,
        Status::Underflow,
    );
    tally.stop(seen.own >= MOST_KERNEL, Status::Overflow);

    let own = if is_faint { LEAST_VALUE } else { seen.own };
    let inverse = if own > 0.0 { 1.0 / own } else { 0.0 };
    // The cap keeps a step that moves from being snapped as a coefficient.
    let mut direction =
        Direction { q: own, inverse, largest: own.sqrt().min(LEAST_VALUE / LEAST_COEFFICIENT) };
    if let Some(differ) = seen.classes_differ {
        direction = direction.between_classes(differ);
    }
    let interval = Interval::new(setting, verdict, &direction);
    let proposal =
        design.formula.as_ref().map_or(0.0, |f| f.propose_one(setting, interval, tally.rounds + 1));
    let mut step = choose_step(design.rule, setting, verdict, interval, proposal);

    let is_full = tally.support >= maintenance.budget;
    let mut placement = projection::Placement { joins: true, ..Default::default() };
    if representation.projects() {
        placement = projection::place(representation, maintenance, seen, own, is_full, &mut step);
    } else if representation.is_rival() {
        step.tau = budget::step(representation, maintenance, verdict.sign * seen.f, own, is_full);
        step.is_due = step.tau > 0.0
            && (representation != Representation::Silk || verdict.mistake && maintenance.margin >= 1.0);
    }
    let grows = placement.joins && direction.moves(step.tau) && !is_full;
    tally.stop(grows && tally.support >= maintenance.max_support, Status::MaxSupport);

    let tau = settle(design.problem.task, verdict, &step, &direction, tally);
    tally.support += u32::from(tau > 0.0 && grows);
    tally.floor_decisions += u32::from(tau > 0.0 && placement.floor_decided);
    Change {
        step: verdict.sign * tau,
        joins: tau > 0.0 && placement.joins,
        delta: placement.delta,
        q: direction.q,
    }
}
