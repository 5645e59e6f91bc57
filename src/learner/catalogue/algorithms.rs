//! The learners that users name: each is a step rule on a representation.

use super::declare::{catalogue, named};
use super::parameters::{Fallback, Parameter};
use super::representations::Representation;
use super::rules::Rule;
use crate::data::Task;
use crate::error::{Result, refuse};

/// The largest value of a parameter in a grid, unless it has a word among its values.
type Largest<'a> = &'a dyn Fn(Parameter) -> Option<f64>;

pub(crate) struct Entry {
    pub name: &'static str,
    pub help: &'static str,
    pub rule: Rule,
    /// Without one, the parameters choose from [`Representation::CHOICES`].
    pub representation: Option<Representation>,
    pub tasks: &'static [Task],
    /// Beside those of its rule and its representation.
    pub parameters: &'static [Parameter],
    /// Where they are not the parameters' own.
    pub defaults: &'static [(Parameter, f64)],
    /// Refuses values that are wrong only together.
    pub check: fn(Largest) -> Result<()>,
}

const fn stepping(name: &'static str, help: &'static str, rule: Rule) -> Entry {
    Entry {
        name,
        help,
        rule,
        representation: None,
        tasks: Task::ALL,
        parameters: &[],
        defaults: &[],
        check: |_| Ok(()),
    }
}

const fn perceptron(name: &'static str, help: &'static str, representation: Option<Representation>) -> Entry {
    let tasks = &[Task::Binary, Task::Multiclass, Task::Multilabel, Task::CostSensitive];
    Entry { representation, tasks, ..stepping(name, help, Rule::Perceptron) }
}

const fn projectron(name: &'static str, help: &'static str, representation: Representation) -> Entry {
    Entry {
        parameters: &[Parameter::U, Parameter::MatchBudget],
        ..perceptron(name, help, Some(representation))
    }
}

const fn rival(name: &'static str, help: &'static str, representation: Representation) -> Entry {
    Entry { tasks: &[Task::Binary], ..perceptron(name, help, Some(representation)) }
}

catalogue! {
    enum Algorithm: Entry {
        General => stepping("general", "any admissible step", Rule::General),
        Pa => stepping("pa", "the largest admissible step", Rule::Pa),
        Pa1 => stepping("pa1", "PA-I", Rule::Pa1),
        Pa2 => stepping("pa2", "PA-II", Rule::Pa2),
        Custom => stepping("custom", "your own step", Rule::Custom),
        Perceptron => perceptron("perceptron", "a step of 1 on a mistake", None),
        Projectron => projectron("projectron", "projects its mistakes", Representation::Projection),
        ProjectronPlus => projectron("projectron++", "and its margin errors", Representation::MarginProjection),
        Stoptron => rival("stoptron", "stops when full", Representation::Stoptron),
        Rbp => rival("rbp", "drops a random row", Representation::Rbp),
        Forgetron => rival("forgetron", "shrinks, drops the oldest", Representation::Forgetron),
        BudgetPerceptron => rival("budget-perceptron", "drops the largest margin", Representation::BudgetPerceptron),
        TighterBudget => rival("tighter-budget", "drops the least missed", Representation::TighterBudget),
        Norma => Entry { check: keeps_some_of_itself, ..rival("norma", "decays", Representation::Norma) },
        Silk => Entry {
            defaults: &[(Parameter::C, 0.5)],
            ..rival("silk", "decays, steps implicitly", Representation::Silk)
        },
    }
}

named!(Algorithm as "algorithm");

fn keeps_some_of_itself(largest: Largest) -> Result<()> {
    match largest(Parameter::Rate).zip(largest(Parameter::Lambda)) {
        Some((rate, lambda)) if rate * lambda >= 1.0 => {
            refuse!("rate is {rate} and lambda is {lambda}, but their product must be below 1; lower one")
        }
        _ => Ok(()),
    }
}

impl Algorithm {
    pub fn fits(self, task: Task) -> bool {
        self.entry().tasks.contains(&task)
    }

    /// Whether it has a parameter with this representation, on some task. A kernel's own are not counted.
    pub fn takes(self, parameter: Parameter, representation: Representation) -> bool {
        let Entry { rule, parameters, .. } = self.entry();
        rule.takes(parameter) || representation.takes(parameter) || parameters.contains(&parameter)
    }

    pub fn representations(self) -> Vec<Representation> {
        let choices = || Representation::CHOICES.map(|(representation, _)| representation).into();
        self.entry().representation.map_or_else(choices, |own| vec![own])
    }

    pub fn default_of(self, parameter: Parameter) -> Fallback {
        let own = self.entry().defaults.iter().find(|&&(other, _)| other == parameter);
        own.map_or(parameter.entry().default, |&(_, value)| Fallback::Number(value))
    }
}
