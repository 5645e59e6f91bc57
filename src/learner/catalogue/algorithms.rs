//! The learners that users name: each is a step rule on a representation.

use super::declare::{catalogue, named};
use super::parameters::{Fallback, Parameter};
use super::representations::{Choices, Representation};
use super::rules::{Rule, WITH_A_MARGIN};
use crate::data::Task;
use crate::error::{Result, refuse};

/// The least and the largest value of a parameter in a grid, or `None` if any value is a word.
type Extremes<'a> = &'a dyn Fn(Parameter) -> Option<[f64; 2]>;

pub(crate) struct AlgorithmInfo {
    pub name: &'static str,
    pub help: &'static str,
    pub rule: Rule,
    /// If `None`, the given parameters select a representation from `choices`.
    pub representation: Option<Representation>,
    pub choices: Choices,
    pub tasks: &'static [Task],
    /// Parameters in addition to the rule's and the representation's.
    pub parameters: &'static [Parameter],
    /// Defaults that override the parameters' usual ones.
    pub defaults: &'static [(Parameter, Fallback)],
    /// Refuses values that are in range, but invalid for this algorithm or in combination.
    pub check: fn(Extremes) -> Result<()>,
}

const fn stepping(name: &'static str, help: &'static str, rule: Rule) -> AlgorithmInfo {
    AlgorithmInfo {
        name,
        help,
        rule,
        representation: None,
        choices: Representation::CHOICES,
        tasks: Task::ALL,
        parameters: &[Parameter::PositiveWeight],
        defaults: &[],
        check: |_| Ok(()),
    }
}

const fn perceptron(
    name: &'static str,
    help: &'static str,
    representation: Option<Representation>,
) -> AlgorithmInfo {
    let tasks = &[Task::Binary, Task::Multiclass, Task::Multilabel, Task::CostSensitive];
    AlgorithmInfo { representation, tasks, ..stepping(name, help, Rule::Perceptron) }
}

const fn projectron(name: &'static str, help: &'static str, representation: Representation) -> AlgorithmInfo {
    AlgorithmInfo {
        parameters: &[Parameter::U, Parameter::MatchBudget],
        ..perceptron(name, help, Some(representation))
    }
}

const fn rival(name: &'static str, help: &'static str, representation: Representation) -> AlgorithmInfo {
    AlgorithmInfo { tasks: &[Task::Binary], parameters: &[], ..perceptron(name, help, Some(representation)) }
}

const NOVEL: (Parameter, Fallback) = (Parameter::Join, Fallback::Word("novel"));

const fn on_coordinates(name: &'static str, help: &'static str, rule: Rule) -> AlgorithmInfo {
    AlgorithmInfo {
        choices: Representation::WITH_COORDINATES,
        defaults: &[NOVEL],
        ..stepping(name, help, rule)
    }
}

catalogue! {
    enum Algorithm: AlgorithmInfo {
        General => stepping("general", "any admissible step", Rule::General),
        Pa => AlgorithmInfo { parameters: &[], ..stepping("pa", "the largest admissible step", Rule::Pa) },
        Pa1 => stepping("pa1", "PA-I", Rule::Pa1),
        Pa2 => stepping("pa2", "PA-II", Rule::Pa2),
        Custom => AlgorithmInfo {
            defaults: &[(Parameter::Gamma1, Fallback::Absent)],
            ..stepping("custom", "your own step", Rule::Custom)
        },
        Perceptron => perceptron("perceptron", "a step of 1 on a mistake", None),
        Projectron => projectron("projectron", "projects its mistakes", Representation::Projection),
        ProjectronPlus => projectron("projectron++", "and its margin errors", Representation::MarginProjection),
        Stoptron => rival("stoptron", "stops when full", Representation::Stoptron),
        Rbp => rival("rbp", "drops a random row", Representation::Rbp),
        Forgetron => rival("forgetron", "shrinks, drops the oldest", Representation::Forgetron),
        BudgetPerceptron => rival("budget-perceptron", "drops the largest margin", Representation::BudgetPerceptron),
        TighterBudget => rival("tighter-budget", "drops the least missed", Representation::TighterBudget),
        Norma => AlgorithmInfo { check: keeps_some_of_itself, ..rival("norma", "decays", Representation::Norma) },
        Silk => AlgorithmInfo {
            defaults: &[(Parameter::C, Fallback::Number(0.5))],
            ..rival("silk", "decays, steps implicitly", Representation::Silk)
        },
        Ogd => on_coordinates("ogd", "online gradient descent", Rule::Ogd),
        Adagrad => AlgorithmInfo {
            defaults: &[NOVEL, (Parameter::Rate, Fallback::Number(0.1))],
            check: moves_its_weights,
            ..on_coordinates("adagrad", "a rate for each weight", Rule::Adagrad)
        },
        Ftrl => AlgorithmInfo {
            defaults: &[
                NOVEL,
                (Parameter::Rate, Fallback::Number(0.1)),
                (Parameter::Beta, Fallback::Number(1.0)),
                (Parameter::Surrogate, Fallback::SmoothLoss),
            ],
            check: moves_its_weights,
            ..on_coordinates("ftrl", "FTRL-Proximal", Rule::Ftrl)
        },
        Arow => on_coordinates("arow", "a variance for each weight", Rule::Arow),
        Scw => AlgorithmInfo { tasks: WITH_A_MARGIN, ..on_coordinates("scw", "soft confidence-weighted", Rule::Scw) },
    }
}

named!(Algorithm as "algorithm");

/// AdaGrad's and FTRL's increments are a fraction of the rate, whatever the data's scale, and vanish below 2⁻⁴⁰.
fn moves_its_weights(extremes: Extremes) -> Result<()> {
    match extremes(Parameter::Rate) {
        Some([rate, _]) if rate < 1e-6 => {
            refuse!("rate is {rate:e}, but must be at least 1e-6 for adagrad and ftrl; raise it")
        }
        _ => Ok(()),
    }
}

fn keeps_some_of_itself(extremes: Extremes) -> Result<()> {
    match extremes(Parameter::Rate).zip(extremes(Parameter::Lambda)) {
        Some(([_, rate], [_, lambda])) if rate * lambda >= 1.0 => {
            refuse!("rate is {rate} and lambda is {lambda}, but their product must be below 1; lower one")
        }
        _ => Ok(()),
    }
}

impl Algorithm {
    pub fn fits(self, task: Task) -> bool {
        self.entry().tasks.contains(&task)
    }

    /// Whether the algorithm takes a parameter with this representation, on some task. A kernel's parameters are not counted.
    pub fn takes(self, parameter: Parameter, representation: Representation) -> bool {
        let AlgorithmInfo { rule, parameters, .. } = self.entry();
        rule.takes(parameter) || representation.takes(parameter) || parameters.contains(&parameter)
    }

    pub fn representations(self) -> Vec<Representation> {
        let choices = || self.entry().choices.iter().map(|&(representation, _)| representation).collect();
        self.entry().representation.map_or_else(choices, |own| vec![own])
    }

    /// The main parameter, with the values that `--search refine` starts from if it is given none.
    pub fn start(self) -> Option<(Parameter, &'static str)> {
        Some(match self {
            Self::General => (Parameter::Blend, "log:0.001:1:4"),
            Self::Pa => (Parameter::Gamma1, "lin:0.1:1.9:5"),
            Self::Pa1 | Self::Pa2 | Self::Scw | Self::Silk => (Parameter::C, "log:0.001:10:5"),
            Self::Ogd | Self::Adagrad | Self::Ftrl | Self::Norma => (Parameter::Rate, "log:0.01:10:4"),
            Self::Arow => (Parameter::R, "log:0.1:1000:5"),
            Self::Custom => return None,
            _ => (Parameter::Gamma, "log:auto*0.25:auto*4:3"),
        })
    }

    pub fn default_of(self, parameter: Parameter) -> Fallback {
        let own = self.entry().defaults.iter().find(|&&(other, _)| other == parameter);
        own.map_or(parameter.entry().default, |&(_, default)| default)
    }

    /// Refuses example weights if the algorithm cannot use them.
    pub fn check_takes_weights(self) -> Result<()> {
        if self.entry().parameters.contains(&Parameter::PositiveWeight) {
            return Ok(());
        }
        let other = match self.entry().representation {
            None => "pa1, which is pa with a limit on its step",
            Some(representation) if representation.projects() => "pa1 with `eta`",
            Some(_) => "pa1 with `eta` and a `budget`",
        };
        refuse!("{self} takes no weights; leave them out, or use {other}")
    }
}
