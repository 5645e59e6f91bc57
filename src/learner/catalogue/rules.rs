//! The step rules. `learner/step.rs` and `shaders/step.wgsl` have their mathematics.

use super::declare::catalogue;
use super::parameters::Parameter::{
    self, Blend, C, Confidence, Covariance, Epsilon, Gamma1, Gamma2, Kappa, R, Rate, Step, Surrogate,
};
use crate::data::Task;

pub(super) const WITH_A_MARGIN: &[Task] = &[Task::Binary, Task::Multiclass, Task::Multilabel];

/// What a rule keeps beside the weights. `learner/coordinate.rs` updates it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RuleState {
    Stateless,
    /// G, the sum of a weight's squared gradients.
    Gradients,
    /// σ, the diagonal of Σ.
    Variances,
    /// σ, and the triangle of Σ below it.
    Covariances,
}

impl RuleState {
    pub const ALL: [Self; 4] = [Self::Stateless, Self::Gradients, Self::Variances, Self::Covariances];
    /// The most words that a rule may keep for each weight.
    pub const MOST_WORDS: usize = 2;

    /// The number of words of state for each weight.
    #[inline]
    pub const fn words(self) -> usize {
        match self {
            Self::Stateless => 0,
            Self::Gradients | Self::Variances | Self::Covariances => 1,
        }
    }

    /// Whether a step goes along Σv. The first word of each weight is then its σ.
    #[inline]
    pub fn has_variances(self) -> bool {
        matches!(self, Self::Variances | Self::Covariances)
    }

    #[inline]
    pub fn has_covariances(self) -> bool {
        self == Self::Covariances
    }
}

pub(crate) struct RuleInfo {
    /// The rule's step is admissible, so the parameters and the theorems of the γ₁, κ framework apply.
    pub is_passive_aggressive: bool,
    pub own_parameter: Option<Parameter>,
    /// Converts `own_parameter` to the form that a round uses, `Setting::shape`.
    pub shape: fn(f64) -> f64,
    /// Given the shape, whether the rule may choose τ = 0 although ℓ ≥ θ, when κ is 0.
    pub may_rest: fn(f64) -> bool,
    pub other_parameters: &'static [Parameter],
    pub state: RuleState,
    /// The rule may step in a round that has no loss.
    pub moves_without_loss: bool,
    /// The rule follows the logistic loss, so a binary score is the log odds of the positive class.
    pub is_logistic: bool,
    /// The rule that replaces this one when the parameter is set to the word.
    pub variant: Option<(Parameter, &'static str, Rule)>,
    /// For a variant: the tasks that it supports, and what it needs from a task, for the error message.
    pub tasks: (&'static [Task], &'static str),
}

const PLAIN: RuleInfo = RuleInfo {
    is_passive_aggressive: false,
    own_parameter: None,
    shape: |value| value,
    may_rest: |_| false,
    other_parameters: &[],
    state: RuleState::Stateless,
    moves_without_loss: false,
    is_logistic: false,
    variant: None,
    tasks: (Task::ALL, ""),
};

const ADMISSIBLE: RuleInfo =
    RuleInfo { is_passive_aggressive: true, other_parameters: &[Gamma1, Kappa, Epsilon, Gamma2], ..PLAIN };
const HINGE: RuleInfo =
    RuleInfo { own_parameter: Some(Rate), other_parameters: &[Surrogate, Epsilon], ..PLAIN };
const LOGISTIC: RuleInfo =
    RuleInfo { moves_without_loss: true, is_logistic: true, tasks: (WITH_A_MARGIN, "a margin"), ..HINGE };
const AROW: RuleInfo = RuleInfo {
    own_parameter: Some(R),
    other_parameters: &[Covariance, Epsilon],
    state: RuleState::Variances,
    ..PLAIN
};
const SCW: RuleInfo = RuleInfo {
    own_parameter: Some(C),
    other_parameters: &[Confidence, Covariance],
    moves_without_loss: true,
    ..AROW
};

const fn full(diagonal: RuleInfo) -> RuleInfo {
    RuleInfo {
        state: RuleState::Covariances,
        tasks: (&[Task::Binary, Task::Regression], "one score"),
        ..diagonal
    }
}

catalogue! {
    enum Rule: RuleInfo {
        /// τ = floor + blend · (upper − floor)
        General => RuleInfo { own_parameter: Some(Blend), may_rest: |blend| blend == 0.0, ..ADMISSIBLE },
        /// τ = upper
        Pa => ADMISSIBLE,
        /// τ = max(floor, min(c, upper))
        Pa1 => RuleInfo { own_parameter: Some(C), ..ADMISSIBLE },
        /// τ = max(floor, γ₁ℓ / (q + 1/(2c)))
        Pa2 => RuleInfo { own_parameter: Some(C), shape: |c| 0.5 / c, ..ADMISSIBLE },
        /// τ = 1 on a mistake
        Perceptron => PLAIN,
        /// τ = max(floor, the user's formula), and at most upper if γ₁ is given
        Custom => RuleInfo { own_parameter: Some(Step), may_rest: |_| true, ..ADMISSIBLE },
        /// τ = 0, for scoring held-out rows.
        Evaluate => PLAIN,
        /// τ = g · rate/√t
        Ogd => RuleInfo { variant: Some((Surrogate, "logistic", Rule::LogisticOgd)), ..HINGE },
        LogisticOgd => LOGISTIC,
        /// τ = g, and each increment is then scaled by rate/√G
        Adagrad => RuleInfo {
            state: RuleState::Gradients,
            variant: Some((Surrogate, "logistic", Rule::LogisticAdagrad)),
            ..HINGE
        },
        LogisticAdagrad => RuleInfo { state: RuleState::Gradients, ..LOGISTIC },
        /// τ = ℓ / (V + r), along Σv
        Arow => RuleInfo { variant: Some((Covariance, "full", Rule::FullArow)), ..AROW },
        FullArow => full(AROW),
        /// τ = min(c, the least step that reaches the confidence), along Σv
        Scw => RuleInfo { variant: Some((Covariance, "full", Rule::FullScw)), ..SCW },
        FullScw => full(SCW),
    }
}

impl Rule {
    pub fn is_passive_aggressive(self) -> bool {
        self.entry().is_passive_aggressive
    }

    #[inline]
    pub fn state(self) -> RuleState {
        self.entry().state
    }

    /// Whether the rule's steps shrink as 1/√t.
    #[inline]
    pub fn is_paced(self) -> bool {
        matches!(self, Self::Ogd | Self::LogisticOgd)
    }

    pub fn takes(self, parameter: Parameter) -> bool {
        self.entry().own_parameter == Some(parameter) || self.entry().other_parameters.contains(&parameter)
    }
}
