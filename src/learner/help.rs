//! The catalogue as help text and as lists, for the command and for Python.

use std::fmt::Write;

use super::catalogue::{Algorithm, Choices, Fallback, KernelKind, Parameter, Representation};
use crate::data::Task;

const OF_ALL_KERNEL_LEARNERS: [Parameter; 3] = [Parameter::Kernel, Parameter::Budget, Parameter::MaxSupport];

/// Each algorithm's name and tasks.
pub fn algorithms() -> Vec<(&'static str, &'static [Task])> {
    Algorithm::ALL.map(|algorithm| (algorithm.name(), algorithm.entry().tasks)).into()
}

/// Each parameter's name, and the tasks on which it has an effect.
pub fn parameters() -> Vec<(&'static str, &'static [Task])> {
    Parameter::ALL.map(|parameter| (parameter.name(), parameter.entry().tasks)).into()
}

/// Each spelling of a kernel, and the parameters that only other kernels have.
pub fn kernels() -> Vec<(&'static str, Vec<&'static str>)> {
    let spellings = |kind: KernelKind| {
        let lacking = Parameter::ALL.into_iter().filter(move |&parameter| kind.lacks(parameter));
        let names = [kind.name()].into_iter().chain(kind.entry().alias);
        names.map(move |name| (name, lacking.clone().map(Parameter::name).collect()))
    };
    KernelKind::ALL.into_iter().flat_map(spellings).collect()
}

fn listed(names: impl Iterator<Item = impl ToString>, between: &str) -> String {
    Vec::from_iter(names.map(|name| name.to_string())).join(between)
}

fn default_text(default: Fallback) -> Option<String> {
    match default {
        Fallback::Absent => None,
        Fallback::Number(number) => Some(number.to_string()),
        Fallback::Word(word) => Some(word.into()),
        Fallback::SmoothLoss => Some("logistic".into()),
        Fallback::OverFeatures => Some("1/features".into()),
    }
}

fn algorithm_line(algorithm: Algorithm) -> String {
    let entry = algorithm.entry();
    let representation = entry.representation.unwrap_or(Representation::Weights);
    let is_shown = |parameter: &Parameter| {
        !OF_ALL_KERNEL_LEARNERS.contains(parameter) && *parameter != Parameter::PositiveWeight
    };
    let taken = Parameter::ALL.into_iter().filter(|&parameter| algorithm.takes(parameter, representation));
    let spelt = |parameter| match entry.defaults.iter().find(|&&(other, _)| other == parameter) {
        Some(&(_, default)) => format!("{parameter}={}", default_text(default).unwrap_or_default()),
        None => parameter.to_string(),
    };
    format!("{:<19}{:<29}{}", algorithm, entry.help, listed(taken.filter(is_shown).map(spelt), " "))
}

fn parameter_line(parameter: Parameter) -> String {
    let entry = parameter.entry();
    let heading =
        default_text(entry.default).map_or(parameter.to_string(), |value| format!("{parameter}={value}"));
    let mut line = format!("{heading:<19}{}", entry.help);
    if !entry.range.words.is_empty() {
        let _ = write!(line, ", {}", if entry.range.is_whole { "or " } else { "" });
        line += &entry.range.words.join(" or ");
    }
    if entry.tasks != Task::ALL {
        let _ = write!(line, " ({})", listed(entry.tasks.iter(), ", "));
    }
    line
}

/// The algorithms, kernels and parameters, for `sweep --help`.
pub fn help() -> String {
    let kernel_line = |kind: KernelKind| {
        let name = listed([kind.name()].into_iter().chain(kind.entry().alias), ", ");
        format!("{name:<19}{:<29}{}", kind.entry().help, listed(kind.entry().parameters.iter(), " "))
    };
    let (free, fixed): (Vec<_>, Vec<_>) =
        Algorithm::ALL.into_iter().partition(|algorithm| algorithm.entry().representation.is_none());
    let linear = |choices: Choices| {
        let own = free.iter().copied().filter(|algorithm| algorithm.entry().choices == choices);
        let choosers = listed(choices.iter().flat_map(|(_, by)| *by), " or ");
        (
            format!("Algorithms that are linear, unless given {choosers}"),
            Vec::from_iter(own.map(algorithm_line)),
        )
    };
    let sections = [
        linear(Representation::CHOICES),
        linear(Representation::WITH_COORDINATES),
        (
            format!("Algorithms that always take {}", listed(OF_ALL_KERNEL_LEARNERS.iter(), ", ")),
            fixed.into_iter().map(algorithm_line).collect(),
        ),
        ("Kernels".into(), KernelKind::ALL.map(kernel_line).into()),
        ("Parameters, with their defaults".into(), Parameter::ALL.map(parameter_line).into()),
    ];
    let section = |(heading, lines): (String, Vec<String>)| {
        lines.iter().fold(heading + ":\n", |text, line| format!("{text}  {}\n", line.trim_end()))
    };
    sections.map(section).join("\n")
}
