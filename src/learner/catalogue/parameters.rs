//! The parameters, in the order of the result columns. The bounds near 0 keep the arithmetic clear of subnormals.

use super::declare::{catalogue, named};
use super::range::{NOT_NEGATIVE, POSITIVE, Range, count_or, numbers, whole, within, words};
use crate::data::{Task, is_weight};
use crate::learner::frequencies::MOST_FREQUENCIES;

pub(crate) struct ParameterInfo {
    pub name: &'static str,
    pub help: &'static str,
    pub range: Range,
    pub default: Fallback,
    pub spacing: Spacing,
    /// The tasks on which the parameter has an effect.
    pub tasks: &'static [Task],
    /// Another parameter that sets the same thing. Giving this parameter suppresses the other's default.
    pub instead_of: Option<Parameter>,
    /// Another parameter that must be given for this one to have an effect.
    pub needs: Option<Parameter>,
    /// Values to test with: usual ones, on which f32 stays close to f64, and harsh ones, which may stop streams.
    pub samples: [&'static str; 2],
}

/// A parameter's value when the user does not give one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Fallback {
    Absent,
    Number(f64),
    Word(&'static str),
    OverFeatures,
    /// The smooth loss of the task, or the hinge loss where it has none.
    SmoothLoss,
}

/// How `--search refine` adds values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spacing {
    Logarithmic,
    Linear,
    /// It adds none, because the parameter sets the cost.
    Fixed,
}

const PLAIN: ParameterInfo = ParameterInfo {
    name: "",
    help: "",
    range: words(&[]),
    default: Fallback::Absent,
    spacing: Spacing::Logarithmic,
    tasks: Task::ALL,
    instead_of: None,
    needs: None,
    samples: [""; 2],
};

catalogue! {
    enum Parameter: ParameterInfo {
        Step => ParameterInfo {
            name: "step",
            help: "your formula, with names of its own: 'step=loss/(q+a*sqrt(round))' a=0.1,1",
            samples: ["loss/(q+a*sqrt(round)) a=0.1,3", "max(loss/(q+a*sqrt(round)),min(floor-a,upper)) a=-0.1,0,2"],
            ..PLAIN
        },
        Gamma1 => ParameterInfo {
            name: "gamma1",
            spacing: Spacing::Linear,
            help: "γ₁: no step is above γ₁ℓ/q",
            range: numbers("above 0 (at least 1e-12) and below 2", |x| x >= 1e-12 && (x as f32) < 2.0),
            default: Fallback::Number(1.0),
            samples: ["1.3,0.4", "0.3,1,1.9"],
            ..PLAIN
        },
        Kappa => ParameterInfo {
            name: "kappa",
            help: "κ: the least step on a significant loss",
            range: numbers("0, or from 1e-24 to 1e24", |x| x == 0.0 || within(x, 1e-24, 1e24)),
            default: Fallback::Number(0.0),
            samples: ["0,0.07", "0,0.01,0.4"],
            ..PLAIN
        },
        Blend => ParameterInfo {
            name: "blend",
            help: "the step's place between the least and the largest",
            range: numbers("from 0 to 1 (and not below 1e-12, unless 0)", |x| x == 0.0 || within(x, 1e-12, 1.0)),
            default: Fallback::Number(0.1),
            samples: ["0,1,0.3", "0,0.1,1"],
            ..PLAIN
        },
        C => ParameterInfo {
            name: "c",
            help: "the aggressiveness",
            range: numbers("above 0, from 1e-24 to 1e24", |x| within(x, 1e-24, 1e24)),
            default: Fallback::Number(1.0),
            samples: ["0.03,2", "1e-13,0.05,10"],
            ..PLAIN
        },
        Epsilon => ParameterInfo {
            name: "epsilon",
            help: "ε: an error within it costs nothing",
            range: POSITIVE,
            default: Fallback::Number(0.1),
            tasks: &[Task::Regression],
            samples: ["0.6,0.05", "0.01,0.5"],
            ..PLAIN
        },
        Gamma2 => ParameterInfo {
            name: "gamma2",
            spacing: Spacing::Linear,
            help: "γ₂: a loss is significant from here on",
            range: numbers("above 0 (at least 1e-6) and at most 1", |x| within(x, 1e-6, 1.0)),
            default: Fallback::Number(1.0),
            tasks: &[Task::Multiclass, Task::Multilabel, Task::CostSensitive],
            samples: ["1,0.4", "0.3,1"],
            ..PLAIN
        },
        Update => ParameterInfo {
            name: "update",
            help: "the label that an update lowers",
            range: words(&["prediction", "max-loss"]),
            default: Fallback::Word("prediction"),
            tasks: &[Task::CostSensitive],
            samples: ["prediction,max-loss"; 2],
            ..PLAIN
        },
        Kernel => ParameterInfo {
            name: "kernel",
            help: "one of the kernels above",
            default: Fallback::Word("gaussian"),
            ..PLAIN
        },
        Gamma => ParameterInfo {
            name: "gamma",
            help: "the kernel's scale; auto or auto*0.1 takes it from the data",
            range: numbers("above 0, from 1e-24 to 1e15", |x| within(x, 1e-24, 1e15)),
            default: Fallback::OverFeatures,
            samples: ["0.15", "0.1,3"],
            ..PLAIN
        },
        Sigma2 => ParameterInfo {
            name: "sigma2",
            help: "σ², for gamma = 1/(2σ²)",
            range: numbers("above 0, from 1e-15 to 1e23", |x| within(x, 1e-15, 1e23)),
            instead_of: Some(Parameter::Gamma),
            samples: ["4", "0.2,5"],
            ..PLAIN
        },
        Degree => ParameterInfo {
            name: "degree",
            spacing: Spacing::Fixed,
            help: "the polynomial's power",
            range: whole("a whole number from 1 to 1000", |x| within(x, 1.0, 1e3)),
            default: Fallback::Number(3.0),
            samples: ["3"; 2],
            ..PLAIN
        },
        Coef0 => ParameterInfo {
            name: "coef0",
            help: "the polynomial's constant",
            range: NOT_NEGATIVE,
            default: Fallback::Number(0.0),
            samples: ["1"; 2],
            ..PLAIN
        },
        Eta => ParameterInfo {
            name: "eta",
            spacing: Spacing::Fixed,
            help: "η: a row this near the span of the support set is projected onto it",
            range: NOT_NEGATIVE,
            default: Fallback::Number(0.1),
            samples: ["0.2,0.7", "0,0.4"],
            ..PLAIN
        },
        Join => ParameterInfo {
            name: "join",
            help: "when a row joins a projection; unless given, novel for general without a budget, and else update",
            range: words(&["update", "novel"]),
            ..PLAIN
        },
        Frequencies => ParameterInfo {
            name: "frequencies",
            spacing: Spacing::Fixed,
            help: "D: a row becomes 2D random features of the kernel",
            range: whole("a whole number from 1 to 1e5", |x| within(x, 1.0, MOST_FREQUENCIES)),
            samples: ["9", "1,37"],
            ..PLAIN
        },
        U => ParameterInfo {
            name: "u",
            spacing: Spacing::Fixed,
            help: "a bound on the comparator's norm, from which η follows in each round",
            range: POSITIVE,
            tasks: &[Task::Binary],
            instead_of: Some(Parameter::Eta),
            samples: ["1,3", "1,4"],
            ..PLAIN
        },
        MatchBudget => ParameterInfo {
            name: "match_budget",
            spacing: Spacing::Fixed,
            help: "the u that a Forgetron with this budget competes with",
            range: count_or(&[]),
            tasks: &[Task::Binary],
            instead_of: Some(Parameter::Eta),
            samples: ["200", "20,500"],
            ..PLAIN
        },
        Budget => ParameterInfo {
            name: "budget",
            spacing: Spacing::Fixed,
            help: "the most rows in the support set",
            range: count_or(&["none"]),
            samples: ["none,4,11", "none,1,13"],
            ..PLAIN
        },
        WhenFull => ParameterInfo {
            name: "when_full",
            help: "what a projection at its budget does with a new row",
            range: words(&["project", "replace"]),
            default: Fallback::Word("project"),
            needs: Some(Parameter::Budget),
            samples: ["project,replace"; 2],
            ..PLAIN
        },
        MaxSupport => ParameterInfo {
            name: "max_support",
            spacing: Spacing::Fixed,
            help: "a stream that needs more rows stops",
            range: count_or(&["none"]),
            ..PLAIN
        },
        Beta => ParameterInfo {
            name: "beta",
            help: "a row joins at or below this margin; ftrl adds it to √n",
            range: NOT_NEGATIVE,
            default: Fallback::Number(0.0),
            samples: ["0,0.3", "0,0.5"],
            ..PLAIN
        },
        Window => ParameterInfo {
            name: "window",
            spacing: Spacing::Fixed,
            help: "the latest rounds by which a removal is judged",
            range: count_or(&["all"]),
            default: Fallback::Number(1000.0),
            samples: ["7,70,all", "1,70,all"],
            ..PLAIN
        },
        Rate => ParameterInfo {
            name: "rate",
            help: "the learning rate",
            range: POSITIVE,
            default: Fallback::Number(1.0),
            samples: ["0.05,0.2", "1"],
            ..PLAIN
        },
        Lambda => ParameterInfo {
            name: "lambda",
            help: "the regularisation",
            range: NOT_NEGATIVE,
            default: Fallback::Number(0.001),
            samples: ["0.01,0.2", "0.01,0.3"],
            ..PLAIN
        },
        Margin => ParameterInfo {
            name: "margin",
            spacing: Spacing::Linear,
            help: "the margin that a row should reach",
            range: NOT_NEGATIVE,
            default: Fallback::Number(1.0),
            samples: ["0,0.5,1", "1"],
            ..PLAIN
        },
        Decay => ParameterInfo {
            name: "decay",
            help: "the share that every coefficient loses in a round",
            range: numbers("from 0 to 0.999999", |x| within(x, 0.0, 0.999_999)),
            default: Fallback::Number(0.001),
            samples: ["0.001,0.1", "0,0.05"],
            ..PLAIN
        },
        Surrogate => ParameterInfo {
            name: "surrogate",
            help: "the loss whose gradient is followed",
            range: words(&["hinge", "logistic", "squared"]),
            default: Fallback::Word("hinge"),
            ..PLAIN
        },
        Schedule => ParameterInfo {
            name: "schedule",
            help: "how the rate changes; unless given, as 1/√t",
            range: words(&["sqrt", "constant"]),
            samples: ["sqrt,constant"; 2],
            ..PLAIN
        },
        L1 => ParameterInfo {
            name: "l1",
            help: "the L1 penalty, which sets weights to 0",
            range: NOT_NEGATIVE,
            default: Fallback::Number(0.0),
            samples: ["0,0.7", "0,1e-12,2"],
            ..PLAIN
        },
        L2 => ParameterInfo {
            name: "l2",
            help: "the L2 penalty",
            range: NOT_NEGATIVE,
            default: Fallback::Number(0.0),
            samples: ["2", "0,1e12"],
            ..PLAIN
        },
        R => ParameterInfo {
            name: "r",
            help: "the larger it is, the less one row counts",
            range: POSITIVE,
            default: Fallback::Number(1.0),
            samples: ["0.3,20", "1e-9,1,1e11"],
            ..PLAIN
        },
        Confidence => ParameterInfo {
            name: "confidence",
            spacing: Spacing::Linear,
            help: "the chance with which a row should be predicted rightly",
            range: numbers("from 0.500001 to 0.999999", |x| within(x, 0.500_001, 0.999_999)),
            default: Fallback::Number(0.75),
            samples: ["0.6,0.8", "0.500001,0.75,0.9999"],
            ..PLAIN
        },
        Covariance => ParameterInfo {
            name: "covariance",
            help: "how much of Σ is kept",
            range: words(&["diagonal", "full"]),
            default: Fallback::Word("diagonal"),
            ..PLAIN
        },
        Forget => ParameterInfo {
            name: "forget",
            help: "the share of the way back to I that Σ goes after an update; unless given, 0",
            range: numbers("from 0 to 1 (and not below 1e-12, unless 0)", |x| x == 0.0 || within(x, 1e-12, 1.0)),
            samples: ["0,0.03", "0,1e-12,1"],
            ..PLAIN
        },
        PositiveWeight => ParameterInfo {
            name: "positive_weight",
            help: "the weight of the positive class; unless given, 1",
            range: numbers("0, or from 1e-6 to 1e6", is_weight),
            tasks: &[Task::Binary],
            ..PLAIN
        },
    }
}

named!(Parameter as "parameter");

impl Parameter {
    /// Equal for parameters that set the same thing.
    pub fn role(self) -> Self {
        self.entry().instead_of.unwrap_or(self)
    }
}
