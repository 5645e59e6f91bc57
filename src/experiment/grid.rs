//! A checked learner: its settings, computed on demand from their numbers.

use std::ops::Range;

use serde_json::json;

use super::Learner;
use crate::data::Problem;
use crate::error::Result;
use crate::learner::{Algorithm, Design, Outline, Point, Value};

#[derive(Debug, Clone)]
pub(crate) struct Grid {
    pub design: Design,
    /// The numbers of its settings within the experiment.
    pub settings: Range<usize>,
    /// Its axes are those given, then those left at their defaults.
    outline: Outline,
}

impl Grid {
    /// `features` counts those that occur.
    pub(super) fn new(learner: &Learner, problem: Problem, features: usize, first: usize) -> Result<Self> {
        let mut outline = learner.parse(Some(problem.task))?;
        let design = outline.design(problem).map_err(|error| learner.locate(error))?;
        outline.fill_in_defaults(problem.task, features);
        let count: usize = outline.axes.iter().map(|(_, values)| values.len()).product();
        Ok(Self { design, settings: first..first + count, outline })
    }

    pub fn algorithm(&self) -> Algorithm {
        self.outline.algorithm
    }

    /// Whether its formula has this name.
    pub fn mentions(&self, name: &str) -> bool {
        self.outline.mentions(name)
    }

    fn formula(&self) -> Option<Value<'_>> {
        self.design.formula.as_ref().map(|formula| Value::Word(&formula.text))
    }

    /// The values that a parameter sweeps; none if the learner lacks it.
    pub fn values(&self, name: &str) -> impl Iterator<Item = Value<'_>> {
        self.outline.values(name).iter().copied().chain(self.formula().filter(|_| name == "step"))
    }

    /// The parameters that were given or have defaults, and their values.
    pub fn axes(&self) -> &[(String, Vec<Value<'static>>)] {
        &self.outline.axes
    }

    /// The parameters that have an effect on a setting.
    pub fn point(&self, setting: usize) -> Point<'_> {
        let mut point = Point(Vec::with_capacity(self.outline.axes.len() + 1));
        let mut rest = setting - self.settings.start;
        for (name, values) in self.outline.axes.iter().rev() {
            point.0.push((name, values[rest % values.len()]));
            rest /= values.len();
        }
        point.0.extend(self.formula().map(|formula| ("step", formula)));
        if self.design.representation.has_kernel() && !point.is("kernel", "polynomial") {
            let is_linear = point.is("kernel", "linear");
            point.0.retain(|&(name, _)| match name {
                "degree" | "coef0" => false,
                "gamma" | "sigma2" => !is_linear,
                _ => true,
            });
        }
        point
    }

    /// The learner with its ranges expanded and its defaults filled in.
    pub fn resolved(&self) -> serde_json::Value {
        let axes = self.outline.axes.iter().map(|(name, values)| (name.as_str(), json!(values)));
        let formula = self.formula().map(|formula| ("step", json!(formula)));
        [("algorithm", json!(self.algorithm()))].into_iter().chain(formula).chain(axes).collect()
    }
}
