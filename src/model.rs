//! A trained function with all that it needs to predict: its labels, its features and their scaling.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use bytemuck::Zeroable;
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};
use serde_json::json;

use crate::backend::cpu::Cpu;
use crate::backend::{Function, State, Stream};
use crate::data::{
    Coding, DataOptions, Dataset, Entry, Example, Examples, HeldOut, Label, Labels, Prepared, ScoringNeeds,
    Source, Task, Transform,
};
use crate::engine::Scoring;
use crate::error::{Result, refuse};
use crate::experiment::Grid;
use crate::learner::{Design, Frequencies, Kernel, Parameter, Representation, Rule, Setting};
use crate::words::Shortest;

/// A learnt function. It comes from [`Results::best_model`](crate::Results::best_model), or from a `model.json`.
#[derive(Debug, Clone)]
pub struct Model {
    /// The algorithm and its parameters. They are not used to compute scores.
    pub(crate) learner: serde_json::Value,
    pub(crate) coding: Coding,
    pub(crate) kernel: Option<Kernel>,
    pub(crate) frequencies: Option<Frequencies>,
    /// The support rows of a kernel model.
    pub(crate) support: Examples,
    /// Laid out like the weights of a [`Function`].
    pub(crate) weights: Vec<f32>,
}

/// All that one stream needs to continue training on new data.
#[derive(Debug, Clone)]
pub(crate) struct Resumable {
    pub coding: Coding,
    /// Which features have occurred.
    pub seen: Vec<bool>,
    /// The rows that the state refers to: the support set, and any recent examples that the learner revisits.
    pub kept: Examples,
    pub state: State,
}

/// A model's prediction for one example. It displays as `streamsweep predict` prints it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Prediction {
    /// The label of a class.
    Label(String),
    /// The value of a regression.
    Number(f32),
    /// The labels of a multilabel task.
    Labels(Vec<String>),
    /// The positions of the chosen candidates, from 1. Only a multilabel task chooses several.
    Candidates(Vec<usize>),
}

impl Prediction {
    /// A score of 0 predicts the negative class, and a tie goes to the lowest label.
    pub(crate) fn of(coding: &Coding, scores: &[f32]) -> Self {
        let best = (0..scores.len())
            .reduce(|best, at| if scores[at] > scores[best] { at } else { best })
            .unwrap_or(0);
        let is_multilabel = coding.problem.task == Task::Multilabel;
        let chosen = (0..scores.len()).filter(|&at| at == best || (is_multilabel && scores[at] > 0.0));
        let label = |at: usize| coding.classes[at].text();
        match coding.problem.task {
            _ if coding.problem.candidates => Self::Candidates(chosen.map(|at| at + 1).collect()),
            Task::Binary => Self::Label(label(usize::from(scores[0] > 0.0))),
            Task::Regression => Self::Number(scores[0]),
            Task::Multiclass | Task::CostSensitive => Self::Label(label(best)),
            Task::Multilabel => Self::Labels(chosen.map(label).collect()),
        }
    }
}

/// The probability of the positive class, given its log odds.
pub(crate) fn probability_of(score: f32) -> f64 {
    1.0 / (1.0 + libm::exp(-f64::from(score)))
}

impl fmt::Display for Prediction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Label(label) => formatter.write_str(label),
            Self::Number(value) => write!(formatter, "{}", Shortest(*value)),
            Self::Labels(labels) => formatter.write_str(&labels.join(",")),
            Self::Candidates(all) => {
                formatter.write_str(&Vec::from_iter(all.iter().map(usize::to_string)).join(","))
            }
        }
    }
}

/// Rows to predict: a two-dimensional array view, or a reference to a [`Dataset`].
pub trait Rows<'a> {
    /// The rows as a data set.
    fn into_dataset(self) -> Result<Cow<'a, Dataset>>;
}

impl<'a> Rows<'a> for &'a Dataset {
    fn into_dataset(self) -> Result<Cow<'a, Dataset>> {
        Ok(Cow::Borrowed(self))
    }
}

impl<'a, T: Copy + Into<f64>> Rows<'a> for ArrayView2<'a, T> {
    fn into_dataset(self) -> Result<Cow<'a, Dataset>> {
        Dataset::from_dense(self, Labels::none(self.nrows())).map(Cow::Owned)
    }
}

/// A linear model's weights for the original features, before any centring and scaling.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Weights {
    /// The features that occurred in training, as columns counted from 0. Any other has weight 0.
    pub columns: Vec<u64>,
    /// A row for each of the labels, or a single row, with a weight for each of those columns.
    pub coefficients: Array2<f64>,
    /// One for each row of the coefficients.
    pub intercepts: Array1<f64>,
}

/// How a model does on labelled data.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Evaluation {
    /// `test_error`, `test_mae` or `test_cost`, depending on the task.
    pub metric: &'static str,
    /// The metric's value, or `None` if a score left the range of the arithmetic.
    pub value: Option<f64>,
    /// A warning if some labels were not seen in training.
    pub warning: Option<String>,
}

impl Model {
    pub(crate) fn new(data: &Prepared, grid: &Grid, setting: usize, function: &Function) -> Self {
        let (point, mut support) = (grid.point(setting), data.examples.empty_like());
        for &row in &function.rows {
            support.copy_row(&data.examples, &data.examples.rows[row as usize]);
        }
        let (learner, kernel) = (Self::describe(grid, setting), Kernel::new(&point));
        let (frequencies, weights) = (function.frequencies, function.weights.clone());
        Self { learner, coding: data.coding.clone(), kernel, frequencies, support, weights }
    }

    pub(crate) fn describe(grid: &Grid, setting: usize) -> serde_json::Value {
        let point = grid.point(setting);
        let values = grid.names().filter_map(|name| Some((name, json!(grid.value(&point, name)?))));
        let parameters = serde_json::Value::from_iter(values);
        json!({ "algorithm": grid.algorithm.name(), "averaged": grid.design.averages, "parameters": parameters })
    }

    /// The task that the model was trained for.
    pub fn task(&self) -> Task {
        self.coding.problem.task
    }

    /// The class labels in sorted order, except that the positive one of two comes last. Empty for regression and for
    /// candidates.
    pub fn labels(&self) -> Vec<String> {
        self.coding.classes.iter().map(Label::text).collect()
    }

    /// Reads a data file, and any [`more_paths`](DataOptions::more_paths), in the same way as the training file.
    ///
    /// Labels may be missing. A row that lacks a value is left out, unless the model or the options fill it in;
    /// [`Dataset::kept_rows`] says which rows are there.
    pub fn read_data(&self, path: impl AsRef<Path>, options: &DataOptions) -> Result<Dataset> {
        let options = DataOptions {
            task: Some(self.task()),
            candidates: self.coding.problem.candidates,
            is_predicting: true,
            ..options.clone()
        };
        Dataset::read_like(
            &[&[path.as_ref().into()], &options.more_paths[..]].concat(),
            &options,
            &self.coding.source,
        )
    }

    fn scoring<'a>(&self, rows: &'a HeldOut) -> Scoring<'a> {
        self.adapted(Scoring::of_held_out(rows, self.kernel.map(|_| &self.support)))
    }

    fn adapted<'a>(&self, scoring: Scoring<'a>) -> Scoring<'a> {
        match self.frequencies {
            Some(_) => scoring.after(&Design::plain(
                self.coding.problem,
                Rule::Evaluate,
                Representation::RandomFeatures,
            )),
            None => scoring,
        }
    }

    /// The scores that a model with random features gives some prepared examples.
    pub(crate) fn random_scores(&self, examples: &Examples) -> Result<Array2<f32>> {
        self.adapted(Scoring::new(examples, None)).scores(self.stream(), &self.function())
    }

    fn stream(&self) -> Stream {
        Scoring::stream(Setting::zeroed(), self.kernel.unwrap_or(Kernel::UNUSED), self.frequencies)
    }

    fn function(&self) -> Function {
        Function {
            rows: (0..self.support.rows.len() as u32).collect(),
            weights: self.weights.clone(),
            frequencies: self.frequencies,
        }
    }

    /// The scores of each row: a single score, or with several classes one for each of [`Self::labels`]. A feature that
    /// training lacks has weight 0, but counts in distances and norms.
    pub fn scores<'a>(&self, rows: impl Rows<'a>) -> Result<Array2<f32>> {
        self.scores_of(&mut self.coding.unlabelled(&*rows.into_dataset()?, self.kernel.is_some())?)
    }

    fn scores_of(&self, rows: &mut HeldOut) -> Result<Array2<f32>> {
        let is_wide = self.kernel.is_none() && rows.examples.entries.len() < rows.examples.features;
        let function = if is_wide { self.narrowed_to(&mut rows.examples) } else { self.function() };
        let scores = self.scoring(rows).scores(self.stream(), &function)?;
        Ok(scores.mapv_into(|score| self.coding.transform.with_target_mean(score)))
    }

    /// Makes each entry a feature of its own, and returns the weights of those. A few rows then cost no copy of all the weights.
    fn narrowed_to(&self, examples: &mut Examples) -> Function {
        let renumber = |(entry, at): (&mut Entry, u32)| std::mem::replace(&mut entry.feature, at) as usize;
        // There must be a feature, even with no entries.
        let features = Vec::from_iter(examples.entries.iter_mut().zip(0..).map(renumber).chain([0]));
        let outputs = self.weights.chunks(std::mem::replace(&mut examples.features, features.len()));
        let weights = outputs.flat_map(|own| features.iter().map(|&at| own[at])).collect();
        Function { weights, ..Function::default() }
    }

    /// Divides `count` examples into blocks whose scores take little memory, and well under a second.
    pub(crate) fn blocks(&self, count: u32) -> impl Iterator<Item = Range<u32>> + use<> {
        const SCORES: usize = 1 << 18;
        const MULTIPLY_ADDS: usize = 1 << 32;
        let per_row = self.kernel.map_or(1, |_| 1 + self.support.entries.len() + 32 * self.weights.len());
        let size = (SCORES / self.coding.outputs()).min(MULTIPLY_ADDS / per_row).max(256);
        (0..count).step_by(size).map(move |first| first..count.min(first.saturating_add(size as u32)))
    }

    /// A prediction for each example.
    pub fn predict<'a>(&self, rows: impl Rows<'a>) -> Result<Array1<Prediction>> {
        self.predictions(rows)?.map(|found| Ok(found?.0)).collect()
    }

    /// Each example's prediction, with the scores of its classes or candidates.
    pub fn predict_with_scores<'a>(&self, rows: impl Rows<'a>) -> Result<Vec<(Prediction, Vec<f32>)>> {
        self.predictions(rows)?.collect()
    }

    /// Like [`Self::predict_with_scores`], but works a block of examples at a time, so that the scores are never all in memory.
    pub fn predictions<'a>(
        &self,
        rows: impl Rows<'a>,
    ) -> Result<impl Iterator<Item = Result<(Prediction, Vec<f32>)>> + Send> {
        let data = rows.into_dataset()?;
        let are_all_dropped = data.rows() == 0 && !data.kept_rows().is_empty();
        let rows = match are_all_dropped {
            true => HeldOut::unlabelled(self.support.empty_like(), None),
            false => self.coding.unlabelled(&data, self.kernel.is_some())?,
        };
        Ok(self.blocks(rows.examples.len()).flat_map(move |block| {
            let mut own = rows.part(block);
            let mut scores = match self.scores_of(&mut own) {
                Ok(scores) => scores.into_iter(),
                Err(error) => return vec![Err(error)],
            };
            let predict = |example: &Example| {
                let scores =
                    Vec::from_iter(scores.by_ref().take(example.rows as usize * own.examples.outputs));
                Ok((Prediction::of(&self.coding, &scores), scores))
            };
            own.examples.examples.iter().map(predict).collect()
        }))
    }

    /// The weights of a linear model, or `None` for a kernel model.
    pub fn weights(&self) -> Option<Weights> {
        let Transform { indices, centres, spreads, .. } = &self.coding.transform;
        let shape = (self.coding.outputs(), self.coding.transform.features());
        let own = ArrayView2::from_shape(shape, &self.weights)
            .ok()
            .filter(|_| self.kernel.is_none())?
            .mapv(f64::from);
        let (scaled, constant) = own.view().split_at(Axis(1), indices.len());
        let coefficients = if spreads.is_empty() { scaled.to_owned() } else { &scaled / &aview1(spreads) };
        let mut intercepts = constant.sum_axis(Axis(1)) + self.coding.transform.target_mean;
        if !centres.is_empty() {
            intercepts -= &coefficients.dot(&aview1(centres));
        }
        Some(Weights { columns: self.columns(), coefficients, intercepts })
    }

    /// The features that occurred in training, as columns counted from 0.
    pub fn columns(&self) -> Vec<u64> {
        let first = match self.coding.source {
            Source::Array => 0,
            Source::Libsvm { first_index } => first_index.into(),
            Source::Csv(_) => 1,
        };
        self.coding.transform.indices.iter().map(|index| index.saturating_sub(first)).collect()
    }

    /// The cost of each prediction, with a row for each true label, if the task has such a matrix.
    pub fn costs(&self) -> Option<Array2<f32>> {
        let (classes, costs) = (self.coding.classes.len(), self.coding.costs.iter().map(|cost| cost.rho));
        Array2::from_shape_vec((classes, classes), costs.collect()).ok().filter(|costs| !costs.is_empty())
    }

    /// The probability of the positive class, given a score. Requires a binary model with `surrogate=logistic`.
    pub fn probability(&self, score: f32) -> Result<f64> {
        if self.task() != Task::Binary {
            refuse!("probabilities need a binary model, but this one is {}; use its scores", self.task());
        }
        if self.learner["parameters"][Parameter::Surrogate.name()] != "logistic" {
            refuse!(
                "this model's scores are no probabilities; train ftrl, ogd or adagrad with surrogate=logistic"
            );
        }
        Ok(probability_of(score))
    }

    /// The same linear model, without the features whose weights are all 0.
    pub(crate) fn without_idle_features(mut self) -> Self {
        let (width, Transform { indices, centres, spreads, .. }) =
            (self.coding.transform.features(), &mut self.coding.transform);
        let is_used = |at: usize| {
            at == 0 || at >= indices.len() || self.weights.iter().skip(at).step_by(width).any(|&w| w != 0.0)
        };
        let Some(are_used) = self.kernel.is_none().then(|| Vec::from_iter((0..width).map(is_used))) else {
            return self;
        };
        fn keep<T>(items: &mut Vec<T>, are_used: &[bool]) {
            let mut are_used = are_used.iter().cycle();
            items.retain(|_| are_used.next() == Some(&true));
        }
        keep(indices, &are_used);
        keep(centres, &are_used);
        keep(spreads, &are_used);
        keep(&mut self.weights, &are_used);
        self.support.features = self.coding.transform.features();
        self
    }

    /// Scores the rows that have labels, without weights, by the task's held-out metric.
    pub fn evaluate(&self, data: &Dataset) -> Result<Evaluation> {
        let needs = ScoringNeeds { weighs: false, has_kernel: self.kernel.is_some() };
        let held_out = self.coding.held_out(&data.labelled(self.task() == Task::Multilabel), needs)?;
        let scoring = self.scoring(&held_out);
        let scored = scoring.of(&Cpu::new(None, None)?, &[self.stream()], &[self.function()])?;
        let [rate, loss] = scoring.errors(&scored[0].tally);
        let (metric, value) = match self.task() {
            Task::Regression => ("test_mae", loss),
            Task::CostSensitive => ("test_cost", loss),
            _ => ("test_error", rate),
        };
        Ok(Evaluation { metric, value, warning: held_out.warning(data, &self.coding.classes) })
    }
}
