//! Every learner of the catalogue with values to try it on, for `parity` and for the tests.

use super::catalogue::{Algorithm, Fallback, KernelKind, Parameter};
use crate::data::Task;

/// Which values the parameters get.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Samples {
    /// Values on which f32 results stay close to f64 results.
    Usual,
    /// Extreme values, which may stop streams.
    Harsh,
}

/// An algorithm on one representation. Its parameters are words of the command line, such as `c=0.1,1`.
#[derive(Debug, Clone)]
pub struct Case {
    /// The algorithm's name on the command line.
    pub algorithm: &'static str,
    /// The parameter that distinguishes this case from the algorithm's other cases, if there is one.
    pub variant: Option<&'static str>,
    /// The word that selects a variant of the step rule, such as `surrogate=logistic`. `rule` also contains this word.
    pub form: Option<String>,
    /// True if the case must be combined with one of [`kernel_cases`].
    pub has_kernel: bool,
    /// The kernels to combine it with instead, if it does not take them all.
    pub own_kernels: Option<String>,
    /// The parameters of the step rule.
    pub rule: Vec<String>,
    /// All other parameters.
    pub representation: Vec<String>,
}

impl Case {
    fn in_form(mut self, word: String) -> Self {
        self.rule.push(word.clone());
        Self { form: Some(word), ..self }
    }

    fn on_dictionary(mut self) -> Self {
        self.representation.retain(|word| !word.starts_with(Parameter::WhenFull.name()));
        self.representation.push(format!("{}=novel", Parameter::Join));
        Self { variant: Some(Parameter::Join.name()), ..self }
    }
}

fn word(parameter: Parameter, samples: Samples) -> Option<String> {
    let values = parameter.entry().samples[samples as usize];
    (!values.is_empty()).then(|| format!("{parameter}={values}"))
}

/// The plain parameters, then one list for each alternative (such as `sigma2` for `gamma`), paired with that alternative.
fn variants(parameters: &[Parameter]) -> impl Iterator<Item = (Option<Parameter>, Vec<Parameter>)> {
    let (plain, stand_ins): (Vec<_>, Vec<_>) = parameters.iter().partition(|&&own| own.role() == own);
    [None].into_iter().chain(stand_ins.into_iter().map(Some)).map(move |stand_in: Option<Parameter>| {
        let swapped = |&own: &Parameter| stand_in.filter(|other| other.role() == own).unwrap_or(own);
        (stand_in, plain.iter().map(swapped).collect())
    })
}

/// Every algorithm that fits a task, on every representation that it can have.
pub fn cases(task: Task, samples: Samples) -> Vec<Case> {
    let mut cases = Vec::new();
    for algorithm in Algorithm::ALL.into_iter().filter(|algorithm| algorithm.fits(task)) {
        for representation in algorithm.representations() {
            let has =
                |&own: &Parameter| algorithm.takes(own, representation) && own.entry().tasks.contains(&task);
            let chosen_by = algorithm.entry().choices.iter().find(|(choice, _)| *choice == representation);
            for (stand_in, parameters) in variants(&Vec::from_iter(Parameter::ALL.into_iter().filter(has))) {
                let (of_rule, others): (Vec<_>, Vec<_>) =
                    parameters.into_iter().partition(|&own| algorithm.entry().rule.takes(own));
                // A budget learner needs a budget, so `none` is removed from its samples.
                let unlimited = if representation.is_budget_learner() { "none," } else { "" };
                let words = |parameters: Vec<_>| {
                    let words = parameters.into_iter().filter_map(|own| word(own, samples));
                    words.map(|word| word.replace(unlimited, "")).collect()
                };
                let case = Case {
                    algorithm: algorithm.name(),
                    variant: stand_in
                        .or(chosen_by.and_then(|(_, by)| by.first().copied()))
                        .map(Parameter::name),
                    form: None,
                    has_kernel: representation.has_kernel(),
                    own_kernels: representation
                        .is_random()
                        .then(|| with_kernels("gaussian,laplacian", vec![Parameter::Gamma], samples)),
                    rule: words(of_rule),
                    representation: words(others),
                };
                let case = if representation.is_shared() && representation.projects() {
                    case.on_dictionary()
                } else {
                    case
                };
                // A task has at most one form beside the default one.
                let smooth = algorithm.default_of(Parameter::Surrogate) == Fallback::SmoothLoss;
                let variants = algorithm
                    .entry()
                    .rule
                    .variants()
                    .filter(|(.., rule)| rule.entry().tasks.0.contains(&task));
                let other_form = variants
                    .map(|(name, word, _)| {
                        case.clone().in_form(format!("{name}={}", if smooth { "hinge" } else { word }))
                    })
                    .next();
                let can_share = stand_in.is_none() && representation.entry().shared.is_some();
                let shared = can_share.then(|| case.clone().on_dictionary());
                cases.extend([case].into_iter().chain(shared).chain(other_form));
            }
        }
    }
    cases
}

fn with_kernels(names: &str, parameters: Vec<Parameter>, samples: Samples) -> String {
    let words = parameters.into_iter().filter_map(|own| word(own, samples));
    words.fold(format!("kernel={names}"), |text, word| format!("{text} {word}"))
}

/// Each kernel, once for each way to give its parameters.
pub fn kernel_cases(samples: Samples) -> Vec<String> {
    let ways = |kind: KernelKind| {
        variants(kind.entry().parameters)
            .map(move |(_, parameters)| with_kernels(kind.name(), parameters, samples))
    };
    KernelKind::ALL.into_iter().flat_map(ways).collect()
}

/// All kernels in one grid.
pub fn all_kernels(samples: Samples) -> String {
    let is_plain = |&own: &Parameter| own.role() == own && KernelKind::taking(own).next().is_some();
    let parameters = Parameter::ALL.into_iter().filter(is_plain).collect();
    with_kernels(&KernelKind::ALL.map(KernelKind::name).join(","), parameters, samples)
}
