//! The step rules. `learner/step.rs` and `shaders/step.wgsl` have their mathematics.

use super::declare::catalogue;
use super::parameters::Parameter::{
    self, Beta, Blend, C, Confidence, Covariance, Epsilon, Forget, Gamma1, Gamma2, Kappa, L1, L2, R, Rate,
    Schedule, Step, Surrogate,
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
    /// FTRL's −z and √n.
    Proximal,
}

/// The loss whose slope g a gradient rule follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slope {
    Hinge,
    Logistic,
    Squared,
}

impl RuleState {
    pub const ALL: [Self; 5] =
        [Self::Stateless, Self::Gradients, Self::Variances, Self::Covariances, Self::Proximal];
    /// The most words that a rule may keep for each weight.
    pub const MOST_WORDS: usize = 2;

    /// The number of words of state for each weight.
    #[inline]
    pub const fn words(self) -> usize {
        match self {
            Self::Stateless => 0,
            Self::Gradients | Self::Variances | Self::Covariances => 1,
            Self::Proximal => 2,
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
    /// Works out `Setting::shape` from `own_parameter` ahead of the rounds, such as 1/(2C) from the C of PA-II.
    pub shape: fn(f64) -> f64,
    /// Given the shape, whether the rule may choose τ = 0 although ℓ ≥ θ, when κ is 0.
    pub may_rest: fn(f64) -> bool,
    /// The parameters whose values a round finds in `Setting::named`.
    pub named: &'static [Parameter],
    pub other_parameters: &'static [Parameter],
    pub state: RuleState,
    /// The rule may step in a round that has no loss.
    pub moves_without_loss: bool,
    /// With the logistic slope, a binary score is the log odds of the positive class.
    pub slope: Slope,
    /// The rules that replace this one when the parameter is set to a word.
    pub variants: Option<(Parameter, &'static [(&'static str, Rule)])>,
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
    named: &[],
    slope: Slope::Hinge,
    variants: None,
    tasks: (Task::ALL, ""),
};

const ADMISSIBLE: RuleInfo =
    RuleInfo { is_passive_aggressive: true, other_parameters: &[Gamma1, Kappa, Epsilon, Gamma2], ..PLAIN };
const HINGE: RuleInfo =
    RuleInfo { own_parameter: Some(Rate), other_parameters: &[Surrogate, Epsilon], ..PLAIN };
const OGD: RuleInfo = RuleInfo { named: &[Schedule], ..HINGE };
const ADAGRAD: RuleInfo = RuleInfo { state: RuleState::Gradients, ..HINGE };
const FTRL: RuleInfo =
    RuleInfo { shape: |rate| 1.0 / rate, named: &[Beta, L1, L2], state: RuleState::Proximal, ..HINGE };
const AROW: RuleInfo = RuleInfo {
    own_parameter: Some(R),
    named: &[Forget],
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

const fn logistic(hinge: RuleInfo) -> RuleInfo {
    RuleInfo { moves_without_loss: true, slope: Slope::Logistic, tasks: (WITH_A_MARGIN, "a margin"), ..hinge }
}

const fn squared(hinge: RuleInfo) -> RuleInfo {
    RuleInfo {
        moves_without_loss: true,
        slope: Slope::Squared,
        tasks: (&[Task::Regression], "a number to predict"),
        ..hinge
    }
}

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
        Ogd => RuleInfo { variants: Some((Surrogate, &[("logistic", Rule::LogisticOgd), ("squared", Rule::SquaredOgd)])), ..OGD },
        LogisticOgd => logistic(OGD),
        SquaredOgd => squared(OGD),
        /// τ = g, and each increment is then scaled by rate/√G
        Adagrad => RuleInfo {
            variants: Some((Surrogate, &[("logistic", Rule::LogisticAdagrad), ("squared", Rule::SquaredAdagrad)])),
            ..ADAGRAD
        },
        LogisticAdagrad => logistic(ADAGRAD),
        SquaredAdagrad => squared(ADAGRAD),
        /// τ = g, and each weight is then worked out afresh from its z and n
        Ftrl => RuleInfo {
            variants: Some((Surrogate, &[("logistic", Rule::LogisticFtrl), ("squared", Rule::SquaredFtrl)])),
            ..FTRL
        },
        LogisticFtrl => logistic(FTRL),
        SquaredFtrl => squared(FTRL),
        /// τ = ℓ / (V + r), along Σv
        Arow => RuleInfo { variants: Some((Covariance, &[("full", Rule::FullArow)])), ..AROW },
        FullArow => full(AROW),
        /// τ = min(c, the least step that reaches the confidence), along Σv
        Scw => RuleInfo { variants: Some((Covariance, &[("full", Rule::FullScw)])), ..SCW },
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

    /// Whether the rule's steps follow a `schedule`.
    #[inline]
    pub fn is_paced(self) -> bool {
        matches!(self, Self::Ogd | Self::LogisticOgd | Self::SquaredOgd)
    }

    /// Whether the rule sets weights to 0.
    pub fn is_sparse(self) -> bool {
        self.state() == RuleState::Proximal
    }

    pub fn takes(self, parameter: Parameter) -> bool {
        let RuleInfo { own_parameter, named, other_parameters, .. } = self.entry();
        own_parameter.iter().chain(*named).chain(*other_parameters).any(|&own| own == parameter)
    }

    /// Each rule that may replace this one, with the parameter and the word that select it.
    pub fn variants(self) -> impl Iterator<Item = (Parameter, &'static str, Self)> {
        let all = self.entry().variants.into_iter();
        all.flat_map(|(parameter, words)| words.iter().map(move |&(word, rule)| (parameter, word, rule)))
    }
}
