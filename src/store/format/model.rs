//! `model.json`. `docs/models.md` describes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::data::{Label, Source, Transform};
use super::wire::{VERSION, Wire};
use crate::backend::Function;
use crate::data::{self, Coding, Cost, Entry, Examples, Problem, Scale, Task};
use crate::learner::{Frequencies, Kernel, KernelKind, Parameter};
use crate::math::{MOST_INPUT, snap};
use crate::model::Model;

#[derive(Serialize, Deserialize)]
pub(in crate::store) struct ModelFile {
    format_version: u32,
    learner: serde_json::Value,
    task: Task,
    candidates: bool,
    labels: Vec<Label>,
    /// The cost matrix, in row-major order.
    costs: Vec<f32>,
    source: Source,
    /// For people who read the file. Loading a model ignores these names.
    feature_names: Vec<String>,
    features: Transform,
    function: StoredFunction,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredFunction {
    /// One list for each output.
    Weights(Vec<Vec<f32>>),
    Expansion {
        kernel: StoredKernel,
        support: Vec<StoredRow>,
    },
    #[serde(rename = "random_features")]
    RandomFeatures {
        kernel: StoredKernel,
        key: [u32; 2],
        /// For each cosine and then each sine, a weight for each output.
        weights: Vec<Vec<f32>>,
    },
}

/// A map with one entry, from the kernel's name to its parameters.
type StoredKernel = BTreeMap<String, KernelParameters>;

#[derive(Serialize, Deserialize)]
struct KernelParameters {
    gamma: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    coef0: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    degree: Option<u32>,
}

fn store_kernel(Kernel { kind, gamma, coef0, degree }: Kernel) -> StoredKernel {
    let (coef0, degree) =
        (kind.takes(Parameter::Coef0).then_some(coef0), kind.takes(Parameter::Degree).then_some(degree));
    [(kind.name().into(), KernelParameters { gamma, coef0, degree })].into()
}

fn restore_kernel(stored: StoredKernel) -> Option<Kernel> {
    let [(name, KernelParameters { gamma, coef0, degree })] = Vec::from_iter(stored).try_into().ok()?;
    let kind = KernelKind::find(&name).ok().filter(|kind| kind.takes(Parameter::Gamma))?;
    let coef0 = if kind.takes(Parameter::Coef0) { coef0? } else { 0.0 };
    let degree = if kind.takes(Parameter::Degree) { degree?.max(1) } else { 0 };
    [gamma, coef0].iter().all(|x| (0.0..=2e15).contains(x)).then_some(Kernel { kind, gamma, coef0, degree })
}

#[derive(Serialize, Deserialize)]
struct StoredRow {
    alpha: Vec<f32>,
    features: Vec<u32>,
    values: Vec<f32>,
}

/// The error names the part of the model that is invalid.
type Checked<T> = std::result::Result<T, &'static str>;

fn ensure(holds: bool, part: &'static str) -> Checked<()> {
    if holds { Ok(()) } else { Err(part) }
}

fn check(Coding { problem, classes, costs, source, transform }: &Coding) -> Checked<()> {
    let (&Problem { task, candidates }, labels) = (problem, classes.len());
    let fitting = match task {
        Task::Binary => labels == 2 && !candidates,
        Task::Regression => labels == 0 && !candidates,
        _ => (labels >= 2 && !candidates) || (labels == 0 && candidates),
    };
    ensure(fitting && !data::ClassIndex::new(classes).has_repeats(), "labels")?;
    let cells = if task == Task::CostSensitive { labels * labels } else { 0 };
    ensure(costs.len() == cells && costs.iter().all(|cost| (0.0..=2e12).contains(&cost.rho)), "costs")?;
    let data::Transform { scale, indices, centres, spreads, .. } = transform;
    let lists = match scale {
        Scale::Standard | Scale::StandardAll | Scale::Running => (indices.len(), indices.len()),
        Scale::MaxAbs => (0, indices.len()),
        Scale::None | Scale::Unit => (0, 0),
    };
    let is_sound = indices.is_sorted_by(|a, b| a < b)
        && spreads.iter().all(|&spread| spread > 0.0)
        && transform.target_mean.abs() <= f32::MAX.into();
    ensure(is_sound && (centres.len(), spreads.len()) == lists && transform.features() > 0, "features")?;
    if let data::Source::Csv(schema) = source {
        ensure(schema.hashing.as_ref().is_none_or(|own| (1..32).contains(&own.bits)), "bits")?;
        let headings = schema.columns.iter().map(|column| &column.heading).chain([&schema.label]);
        let mut positions: Vec<_> = headings.map(|heading| heading.position).chain([schema.width]).collect();
        positions.sort_unstable();
        ensure(positions.is_sorted_by(|a, b| a < b) && positions.last() == Some(&schema.width), "columns")?;
    }
    Ok(())
}

impl ModelFile {
    pub fn new(model: &Model) -> Self {
        let Coding { problem, classes, costs, source, transform } = model.coding.clone();
        let function = match (model.kernel, model.frequencies) {
            (Some(kernel), Some(Frequencies { key, .. })) => {
                let weights = model.weights.chunks(model.coding.outputs()).map(Vec::from).collect();
                StoredFunction::RandomFeatures { kernel: store_kernel(kernel), key, weights }
            }
            (None, _) => {
                StoredFunction::Weights(model.weights.chunks(transform.features()).map(Vec::from).collect())
            }
            (Some(kernel), None) => {
                let row = |(row, alpha): (_, &[f32])| {
                    let (features, values) =
                        model.support.entries_of(row).iter().map(|e| (e.feature, e.value)).unzip();
                    StoredRow { alpha: alpha.into(), features, values }
                };
                let support = model
                    .support
                    .rows
                    .iter()
                    .zip(model.weights.chunks(model.support.outputs))
                    .map(row)
                    .collect();
                StoredFunction::Expansion { kernel: store_kernel(kernel), support }
            }
        };
        Self {
            format_version: VERSION,
            learner: model.learner.clone(),
            task: problem.task,
            candidates: problem.candidates,
            labels: Wire::freeze(&classes),
            costs: costs.iter().map(|cost| cost.rho).collect(),
            feature_names: source.feature_names(&transform.indices),
            source: Wire::freeze(&source),
            features: Wire::freeze(&transform),
            function,
        }
    }

    pub fn into_model(self) -> Checked<Model> {
        let coding = Coding {
            problem: Problem { task: self.task, candidates: self.candidates },
            classes: self.labels.thaw(),
            costs: self.costs.iter().map(|&rho| Cost { rho, root: rho.sqrt() }).collect(),
            source: self.source.thaw(),
            transform: self.features.thaw(),
        };
        check(&coding)?;
        let (features, outputs) = (coding.transform.features(), coding.outputs());
        let mut support = Examples::empty(coding.problem, features, outputs);
        let mut frequencies = None;
        let (kernel, weights) = match self.function {
            StoredFunction::RandomFeatures { kernel, key, weights } => {
                let has_features =
                    |kernel: &Kernel| kernel.kind.entry().distance.is_some() && kernel.gamma >= 1e-24;
                let kernel = restore_kernel(kernel).filter(has_features).ok_or("kernel parameters")?;
                let fits = |list: &Vec<f32>| list.len() == outputs && list.iter().all(|w| w.abs() < 1e25);
                let (count, has_pairs) = (weights.len() / 2, weights.len().is_multiple_of(2));
                ensure(
                    count > 0 && has_pairs && weights.iter().all(fits) && !coding.problem.candidates,
                    "weights",
                )?;
                frequencies = Some(Frequencies { key, count: count as u32 });
                (Some(kernel), weights.concat())
            }
            StoredFunction::Weights(lists) => {
                let fits = |list: &Vec<f32>| list.len() == features && list.iter().all(|w| w.abs() < 1e25);
                ensure(lists.len() == outputs && lists.iter().all(fits), "weights")?;
                (None, lists.concat())
            }
            StoredFunction::Expansion { kernel, support: rows } => {
                let kernel = restore_kernel(kernel)
                    .filter(|_| !coding.problem.candidates)
                    .ok_or("kernel parameters")?;
                for row in &rows {
                    let ascends = row.features.is_sorted_by(|a, b| a < b)
                        && row.features.iter().all(|&at| (at as usize) < features);
                    let is_in_range = row.values.iter().all(|x| x.abs() <= MOST_INPUT);
                    ensure(
                        ascends
                            && is_in_range
                            && row.features.len() == row.values.len()
                            && row.alpha.len() == outputs,
                        "support rows",
                    )?;
                    support.push_row(
                        row.features
                            .iter()
                            .zip(&row.values)
                            .map(|(&feature, &x)| Entry { feature, value: snap(x) }),
                    );
                }
                (
                    Some(kernel),
                    rows.iter()
                        .flat_map(|row| &row.alpha)
                        .map(|&alpha| Function::coefficient(alpha))
                        .collect(),
                )
            }
        };
        Ok(Model { learner: self.learner, coding, kernel, frequencies, support, weights })
    }
}
