//! The comparator u of the theorems: its norm, and its loss on each example at any scale.

use rayon::prelude::*;

use crate::data::{Entry, Examples, Prepared, Row, Task, Transform};
use crate::error::{Result, refuse};
use crate::learner::Kernel;
use crate::model::Model;

/// A comparator that the user gave.
pub(crate) enum Supplied {
    Model(Box<Model>),
    /// Weights from the data's first feature index on, then the intercept's; and so on for each output.
    Weights(Vec<f64>),
}

impl Supplied {
    /// Finds the faults that [`Self::comparator`] would, without its work.
    pub fn check(&self, data: &Prepared) -> Result<()> {
        let examples = data.examples.empty_like();
        match self {
            Self::Model(model) => check_fits(model, data),
            Self::Weights(_) => {
                self.comparator(&Prepared { examples, coding: data.coding.clone(), held_out: None }).map(drop)
            }
        }
    }

    pub fn comparator(&self, data: &Prepared) -> Result<Comparator> {
        match self {
            Self::Model(model) => Comparator::of(model, data, false),
            Self::Weights(weights) => Comparator::of_weights(weights, data),
        }
    }
}

pub(crate) struct Comparator {
    pub kernel: Option<Kernel>,
    pub squared_norm: f64,
    /// `[row][output]`
    scores: Vec<f64>,
    /// It was not the user's choice, so it may be rescaled.
    is_free: bool,
}

/// The linear kernel spans the same functions as weights do.
fn space(kernel: Option<Kernel>) -> Option<Kernel> {
    kernel.filter(|&kernel| kernel != Kernel::LINEAR)
}

fn check_fits(model: &Model, data: &Prepared) -> Result<()> {
    if model.coding.problem.candidates != data.coding.problem.candidates
        || model.coding.classes != data.coding.classes
        || model.coding.outputs() != data.examples.outputs
    {
        refuse!("the model has other labels or another task than the data; give a model of the same problem");
    }
    let scaling = |t: &Transform| (t.scale, t.intercept, t.centres.clone(), t.spreads.clone());
    if scaling(&data.coding.transform) != scaling(&model.coding.transform) {
        refuse!(
            "the model's features are scaled differently from the data's; use the same data, --scale and --intercept"
        );
    }
    Ok(())
}

impl Comparator {
    pub fn of(model: &Model, data: &Prepared, is_free: bool) -> Result<Self> {
        let (own, theirs) = (&data.coding.transform, &model.coding.transform);
        check_fits(model, data)?;
        let mut features: Vec<_> =
            own.indices.iter().map(|index| theirs.indices.binary_search(index).ok()).collect();
        features.push(Some(theirs.indices.len()));
        let weights: Vec<_> = model.weights.iter().map(|&w| f64::from(w)).collect();
        let Some(kernel) = model.kernel else {
            return Ok(Self {
                is_free,
                ..Self::linear(&weights, theirs.features(), &features, &data.examples)
            });
        };
        let scores = expansion_scores(model, kernel, &data.examples, &features);
        let on_itself = expansion_scores(
            model,
            kernel,
            &model.support,
            &Vec::from_iter((0..theirs.features()).map(Some)),
        );
        let squared_norm =
            weights.iter().zip(on_itself).map(|(alpha, score)| alpha * score).sum::<f64>().max(0.0);
        Ok(Self { kernel: model.kernel, squared_norm, scores, is_free })
    }

    fn of_weights(weights: &[f64], data: &Prepared) -> Result<Self> {
        let (Transform { indices, intercept, .. }, outputs) = (&data.coding.transform, data.examples.outputs);
        let (width, customary) = (weights.len() / outputs, data.coding.source.first_index());
        let needed = |first: u64| {
            indices.last().map_or(0, |last| (last - first).saturating_add(1 + u64::from(*intercept)))
        };
        let first =
            indices.first().copied().filter(|&least| needed(least) == width as u64).unwrap_or(customary);
        if !weights.len().is_multiple_of(outputs) || (width as u64) < needed(first).max(1) {
            let each = if outputs > 1 { format!(" for each of {outputs} labels") } else { String::new() };
            refuse!(
                "it has {} weights, but the data needs {}{each}; give one a line, from index {first} on",
                weights.len(),
                needed(first)
            );
        }
        let features: Vec<_> =
            indices.iter().map(|index| (index - first) as usize).chain([width - 1]).map(Some).collect();
        Ok(Self::linear(weights, width, &features, &data.examples))
    }

    /// `features` says where each of the data's features lies among the `width` weights of an output.
    fn linear(weights: &[f64], width: usize, features: &[Option<usize>], data: &Examples) -> Self {
        let score = |row, weights: &[f64]| {
            let term = |entry: &Entry| {
                features[entry.feature as usize].map_or(0.0, |at| weights[at] * f64::from(entry.value))
            };
            data.entries_of(row).iter().map(term).sum()
        };
        let scores =
            data.rows.iter().flat_map(|row| weights.chunks(width).map(move |weights| score(row, weights)));
        Self {
            kernel: None,
            squared_norm: weights.iter().map(|w| w * w).sum(),
            scores: scores.collect(),
            is_free: false,
        }
    }

    pub fn shares_space_with(&self, kernel: Option<Kernel>) -> bool {
        space(self.kernel) == space(kernel)
    }

    /// ℓ̂ of each example for `scale` · u. For a cost-sensitive task it is always the max-loss.
    pub fn losses(&self, data: &Examples, scale: f64, epsilon: f64) -> impl Iterator<Item = f64> {
        self.demands(data, epsilon)
            .map(move |demands| demands.fold(0.0, |most, (need, has)| f64::max(most, need - scale * has)))
    }

    /// Each example's loss is the largest of some `need − scale · has`, or 0.
    fn demands(
        &self,
        data: &Examples,
        epsilon: f64,
    ) -> impl Iterator<Item = impl Iterator<Item = (f64, f64)>> {
        data.examples.iter().map(move |example| {
            let f = &self.scores[example.first_row as usize * data.outputs..]
                [..example.rows as usize * data.outputs];
            let (y, mut costs) = (f64::from(example.y), &[][..]);
            let simple = match data.problem.task {
                Task::Binary => [Some((1.0, y * f[0])), None],
                Task::Regression => [Some((y - epsilon, f[0])), Some((-y - epsilon, -f[0]))],
                Task::CostSensitive => {
                    costs = data.costs_of(example);
                    [None; 2]
                }
                Task::Multiclass | Task::Multilabel => {
                    let relevant = data.relevant_of(example);
                    let lowest = relevant.iter().map(|&r| f[r as usize]).reduce(f64::min);
                    let others = (0..f.len()).filter(|&s| relevant.binary_search(&(s as u32)).is_err());
                    [lowest.zip(others.map(|s| f[s]).reduce(f64::max)).map(|(r, s)| (1.0, r - s)), None]
                }
            };
            let truth = costs.iter().position(|cost| cost.rho == 0.0).map_or(0.0, |at| f[at]);
            simple
                .into_iter()
                .flatten()
                .chain(costs.iter().zip(f).map(move |(cost, f)| (f64::from(cost.root), truth - f)))
        })
    }

    /// Pairs (‖u‖, L̂) to choose from: the comparator as it is and, if it is free, at many scales.
    pub fn scalings(&self, data: &Examples, epochs: u32, epsilon: f64) -> Vec<[f64; 2]> {
        let mut scales = vec![1.0];
        if self.is_free {
            let demands = self.demands(data, epsilon).flatten().filter(|&(_, has)| has > 0.0);
            let separating = demands.fold(0.0, |most, (need, has)| f64::max(most, need / has));
            scales.extend([0.0, separating.min(1e100) * (1.0 + 1e-12)]);
            scales.extend((-160..=80).map(|step| libm::exp2(f64::from(step) / 8.0)));
        }
        let pair = |&scale: &f64| {
            [
                scale * self.squared_norm.sqrt(),
                f64::from(epochs) * self.losses(data, scale, epsilon).fold(0.0, |sum, loss| sum + loss),
            ]
        };
        scales.par_iter().map(pair).collect()
    }
}

/// `features` says which of the model's features each of the data's is.
fn expansion_scores(model: &Model, kernel: Kernel, data: &Examples, features: &[Option<usize>]) -> Vec<f64> {
    let support = &model.support;
    let size = |data: &Examples, row: &Row| {
        kernel.exact_size(data.entries_of(row).iter().map(|entry| entry.value.into()))
    };
    let sizes: Vec<f64> = support.rows.iter().map(|row| size(support, row)).collect();
    let score = |dense: &mut Vec<f64>, row: &Row| {
        let known = || {
            data.entries_of(row)
                .iter()
                .filter_map(|entry| Some((features[entry.feature as usize]?, entry.value)))
        };
        known().for_each(|(at, value)| dense[at] = value.into());
        let (own, mut scores): (f64, _) = (size(data, row), vec![0.0; support.outputs]);
        for ((other, &other_size), alphas) in
            support.rows.iter().zip(&sizes).zip(model.weights.chunks(support.outputs))
        {
            let pairs = support.entries_of(other).iter().map(|s| (dense[s.feature as usize], s.value.into()));
            let k = kernel.exact(pairs, [own, other_size]);
            scores.iter_mut().zip(alphas).for_each(|(score, &alpha)| *score += f64::from(alpha) * k);
        }
        known().for_each(|(at, _)| dense[at] = 0.0);
        scores
    };
    data.rows.par_iter().map_init(|| vec![0.0; support.features], score).flatten_iter().collect()
}
