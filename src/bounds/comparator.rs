//! The comparator u of the theorems: its norm, and its loss on each example at any scale.

use super::expansion::expansion_scores;
use super::loss::Loss;
use crate::data::Scale;
use crate::data::{Entry, Example, Examples, Prepared, Transform};
use crate::engine::Interrupter;
use crate::error::{Result, refuse};
use crate::learner::{Frequencies, Kernel};
use crate::model::Model;

/// A comparator that the user gave.
pub(crate) enum Supplied {
    Model(Box<Model>),
    /// For each output in turn: the weights from the data's first feature index on, then the intercept's weight.
    Weights(Vec<f64>),
}

impl Supplied {
    /// Reports the errors that [`Self::comparator`] would, without scoring the data.
    pub fn check(&self, data: &Prepared) -> Result<()> {
        let examples = data.examples.empty_like();
        match self {
            Self::Model(model) => check_fits(model, data),
            Self::Weights(weights) => Comparator::of_weights(
                weights,
                &Prepared { examples, coding: data.coding.clone(), held_out: None },
            )
            .map(drop),
        }
    }

    pub fn comparator(&self, data: &Prepared, interrupter: &Interrupter) -> Result<Comparator> {
        match self {
            Self::Model(model) => Comparator::of(model, data, None, interrupter),
            Self::Weights(weights) => Comparator::of_weights(weights, data),
        }
    }
}

pub(crate) struct Comparator {
    pub kernel: Option<Kernel>,
    frequencies: Option<Frequencies>,
    pub squared_norm: f64,
    /// `[row][output]`
    scores: Vec<f64>,
    /// True if the user did not supply the comparator, so it may be rescaled.
    pub(super) is_free: bool,
}

/// What decides which functions a stream can have.
pub(crate) type Space = (Option<Kernel>, Option<Frequencies>);

/// The linear kernel spans the same functions as weights do.
fn space(kernel: Option<Kernel>) -> Option<Kernel> {
    kernel.filter(|&kernel| kernel != Kernel::LINEAR)
}

fn check_fits(model: &Model, data: &Prepared) -> Result<()> {
    if model.coding.problem.candidates != data.coding.problem.candidates
        || model.coding.classes != data.coding.classes
        || model.coding.outputs() != data.examples.outputs
    {
        refuse!(
            "the model has other labels or another task than the data; give a model of the same problem, and the same --positive"
        );
    }
    let scaling = |t: &Transform| {
        (t.scale == Scale::Unit, t.intercept, t.centres.clone(), t.spreads.clone(), t.target_mean)
    };
    if scaling(&data.coding.transform) != scaling(&model.coding.transform) {
        refuse!(
            "the model's features are scaled differently from the data's; use the same data, --scale and --intercept"
        );
    }
    Ok(())
}

impl Comparator {
    /// `own_rows` marks a model learnt from `data` itself, which may be rescaled. With a kernel, it lists the support rows.
    pub fn of(
        model: &Model,
        data: &Prepared,
        own_rows: Option<&[u32]>,
        interrupter: &Interrupter,
    ) -> Result<Self> {
        let is_free = own_rows.is_some();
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
        let frequencies = model.frequencies;
        if frequencies.is_some() {
            let mut scores = Vec::new();
            for block in model.blocks(data.examples.len()) {
                interrupter.fail_if_stopping()?;
                scores.extend(model.random_scores(&data.examples.part(block))?.into_iter().map(f64::from));
            }
            let squared_norm = weights.iter().map(|w| w * w).sum();
            return Ok(Self { kernel: model.kernel, frequencies, squared_norm, scores, is_free });
        }
        let scores = expansion_scores(model, kernel, &data.examples, &features, interrupter)?;
        let outputs = data.examples.outputs;
        let on_itself = match own_rows {
            Some(rows) => {
                rows.iter().flat_map(|&row| &scores[row as usize * outputs..][..outputs]).copied().collect()
            }
            None => expansion_scores(
                model,
                kernel,
                &model.support,
                &Vec::from_iter((0..theirs.features()).map(Some)),
                interrupter,
            )?,
        };
        let squared_norm =
            weights.iter().zip(on_itself).map(|(alpha, score)| alpha * score).sum::<f64>().max(0.0);
        Ok(Self { kernel: model.kernel, frequencies, squared_norm, scores, is_free })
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
            frequencies: None,
            squared_norm: weights.iter().map(|w| w * w).sum(),
            scores: scores.collect(),
            is_free: false,
        }
    }

    pub fn shares_space_with(&self, (kernel, frequencies): Space) -> bool {
        space(self.kernel) == space(kernel) && self.frequencies == frequencies
    }

    /// The comparator's scores for an example's options.
    pub(super) fn scores_of(&self, data: &Examples, example: &Example) -> &[f64] {
        &self.scores[example.first_row as usize * data.outputs..][..example.rows as usize * data.outputs]
    }

    /// ℓ̂ of each example.
    pub fn losses(&self, loss: Loss) -> Vec<f64> {
        loss.data
            .examples
            .iter()
            .map(|example| loss.of(example, self.scores_of(loss.data, example)))
            .collect()
    }

    /// Like [`Self::losses`], but examples without weight count too, as they do in a stream's own `loss`.
    pub fn unweighted_losses(&self, loss: Loss) -> Vec<f64> {
        let loss = Loss { skips_positives: false, ..loss };
        let of = |&example| loss.of(&Example { weight: 1.0, ..example }, self.scores_of(loss.data, &example));
        loss.data.examples.iter().map(of).collect()
    }

    /// The pairs (‖u‖, L̂) to choose from, with L̂ summed over `epochs` passes through the data.
    pub fn scalings(&self, loss: Loss, epochs: u32) -> Vec<[f64; 2]> {
        let rounds = loss.data.examples.iter().map(|example| (example, self.scores_of(loss.data, example)));
        let once = loss.scalings(rounds, self.squared_norm.sqrt(), self.is_free).into_iter();
        once.map(|[norm, loss]| [norm, f64::from(epochs) * loss]).collect()
    }
}
