//! A model, and its predictions.

use std::path::Path;

use bytemuck::Zeroable;
use serde_json::json;

use crate::backend::{Function, Stream};
use crate::data::{Coding, DataOptions, Dataset, Example, Examples, Label, Prepared, Task};
use crate::engine::{Engine, Scoring};
use crate::error::{Error, Result, refuse};
use crate::experiment::Grid;
use crate::learner::{Kernel, Parameter, Setting};
use crate::words::Shortest;

/// A learnt function. It comes from [`Results::model`](crate::Results::model), or from a `model.json`.
#[derive(Debug, Clone)]
pub struct Model {
    /// The algorithm and its parameters. No score depends on them.
    pub(crate) learner: serde_json::Value,
    pub(crate) coding: Coding,
    pub(crate) kernel: Option<Kernel>,
    /// The rows of an expansion.
    pub(crate) support: Examples,
    /// As in a [`Function`].
    pub(crate) weights: Vec<f32>,
}

/// What a model makes of one example.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// A label, a number, a comma list of labels, or the position of a candidate from 1.
    pub text: String,
    /// One score, or one for each label in sorted order, or one for each candidate.
    pub scores: Vec<f32>,
}

impl Model {
    pub(crate) fn new(data: &Prepared, grid: &Grid, setting: usize, function: &Function) -> Self {
        let (point, mut support) = (grid.point(setting), data.examples.empty_like());
        for &row in &function.rows {
            support.copy_row(&data.examples, &data.examples.rows[row as usize]);
        }
        let (learner, kernel) = (Self::describe(grid, setting), Kernel::new(&point));
        Self { learner, coding: data.coding.clone(), kernel, support, weights: function.weights.clone() }
    }

    pub(crate) fn describe(grid: &Grid, setting: usize) -> serde_json::Value {
        let point = grid.point(setting);
        let values = grid.names().filter_map(|name| Some((name, json!(grid.value(&point, name)?))));
        let parameters = serde_json::Value::from_iter(values);
        json!({ "algorithm": grid.algorithm.name(), "averaged": grid.design.averages, "parameters": parameters })
    }

    /// The task that it learnt.
    pub fn task(&self) -> Task {
        self.coding.problem.task
    }

    /// Its labels in sorted order; none for regression and for candidates.
    pub fn labels(&self) -> Vec<String> {
        self.coding.classes.iter().map(Label::text).collect()
    }

    /// Reads a data file as the training file was read. Its labels may be absent.
    pub fn read_data(&self, path: impl AsRef<Path>, options: &DataOptions) -> Result<Dataset, Error> {
        let options = DataOptions {
            task: Some(self.task()),
            candidates: self.coding.problem.candidates,
            ..options.clone()
        };
        Ok(Dataset::read_like(path.as_ref(), &options, &self.coding.source)?)
    }

    /// A warning if its features could be matched to those of `data` in more than one way.
    pub fn warning(&self, data: &Dataset) -> Option<String> {
        self.coding.doubt_about(data)
    }

    fn scoring<'a>(&self, examples: &'a Examples) -> Scoring<'a> {
        Scoring::new(examples, self.kernel.map(|_| &self.support))
    }

    fn stream(&self) -> Stream {
        Scoring::stream(Setting::zeroed(), self.kernel.unwrap_or(Kernel::UNUSED))
    }

    fn function(&self) -> Function {
        Function { rows: (0..self.support.rows.len() as u32).collect(), weights: self.weights.clone() }
    }

    /// Predicts each example, on the CPU. Features that training never met weigh nothing.
    pub fn predict(&self, engine: &Engine, data: &Dataset) -> Result<Vec<Prediction>, Error> {
        let examples = self.coding.unlabelled(data)?;
        let scoring = self.scoring(&examples);
        let scores = engine.cpu.scores(scoring.job(&[self.stream()]), &scoring.state(&self.function()));
        let predict = |example: &Example| {
            let scores = &scores[example.first_row as usize * examples.outputs..]
                [..example.rows as usize * examples.outputs];
            Prediction { text: self.name(scores), scores: scores.to_vec() }
        };
        Ok(examples.examples.iter().map(predict).collect())
    }

    /// The probability of the positive class at a score. Only a binary model with `surrogate=logistic` has one.
    pub fn probability(&self, score: f32) -> Result<f64, Error> {
        if self.task() != Task::Binary {
            refuse!("probabilities need a binary model, but this one is {}; use its scores", self.task());
        }
        if self.learner["parameters"][Parameter::Surrogate.name()] != "logistic" {
            refuse!("this model's scores are no probabilities; train ogd or adagrad with surrogate=logistic");
        }
        Ok(1.0 / (1.0 + libm::exp(-f64::from(score))))
    }

    /// A score of 0 is negative, and a tie goes to the lowest label.
    fn name(&self, scores: &[f32]) -> String {
        let best = (0..scores.len())
            .reduce(|best, at| if scores[at] > scores[best] { at } else { best })
            .unwrap_or(0);
        let option =
            |at: usize| self.coding.classes.get(at).map_or_else(|| (at + 1).to_string(), Label::text);
        match self.task() {
            Task::Binary => option(usize::from(scores[0] > 0.0)),
            Task::Regression => Shortest(scores[0]).to_string(),
            Task::Multiclass | Task::CostSensitive => option(best),
            Task::Multilabel => {
                let chosen = (0..scores.len()).filter(|&at| at == best || scores[at] > 0.0);
                chosen.map(option).collect::<Vec<_>>().join(",")
            }
        }
    }

    /// The `test_error` of labelled data, and a warning if it has labels that training never met.
    pub fn test_error(
        &self,
        engine: &Engine,
        data: &Dataset,
    ) -> Result<(Option<f64>, Option<String>), Error> {
        let held_out = self.coding.held_out(data)?;
        let scoring = self.scoring(&held_out.examples).knowing(held_out.known());
        let scored = scoring.of(&engine.cpu, &[self.stream()], &[self.function()])?;
        Ok((scoring.error(&scored[0].tally), held_out.warning(data, &self.coding.classes)))
    }
}
