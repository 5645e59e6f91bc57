//! A checked learner within an experiment: its settings, computed on demand from their numbers.

use std::ops::Range;

use serde_json::json;

use super::Learner;
use crate::data::{Examples, Task, is_weight};
use crate::error::{Result, refuse};
use crate::learner::confidence::{MOST_COVARYING_FEATURES, check_covariance};
use crate::learner::{
    Algorithm, Axis, CheckedLearner, Design, Kernel, KernelKind, Maintenance, Name, Parameter, Point, Value,
    dictionary_key,
};

#[derive(Debug, Clone)]
pub(crate) struct Grid {
    pub algorithm: Algorithm,
    pub design: Design,
    /// The index of the experiment's learner that this grid comes from. One learner may be split into several grids.
    pub learner: usize,
    /// The numbers of its settings within the experiment.
    pub settings: Range<usize>,
    /// The parameters that the user gave, then those left at their defaults.
    pub axes: Vec<Axis>,
}

impl Grid {
    pub(super) fn new(
        CheckedLearner { algorithm, axes, .. }: CheckedLearner,
        design: Design,
        learner: usize,
        first: usize,
    ) -> Self {
        let count: usize = axes.iter().map(|axis| axis.values.len()).product();
        Self { algorithm, design, learner, settings: first..first + count, axes }
    }

    /// Adapts the design to the data's classes and weights, and refuses data that the learner cannot handle.
    pub fn fit_to(&mut self, data: &Examples) -> Result<()> {
        let design = &mut self.design;
        design.has_two_classes |= design.problem.task == Task::CostSensitive && data.outputs == 2;
        if design.rule.state().has_covariances() && !design.has_kernel() {
            check_covariance(data.features, MOST_COVARYING_FEATURES, "features", "use fewer features")?;
        }
        if !data.has_weights() {
            return Ok(());
        }
        self.expect_weights()?;
        let positives = data.examples.iter().filter(|example| example.y > 0.0 && example.weight > 0.0);
        let weights = positives.map(|example| example.weight);
        let extremes = [weights.clone().reduce(f32::min), weights.reduce(f32::max)];
        let swept = self.axes.iter().filter(|axis| axis.name == Name::Known(Parameter::PositiveWeight));
        for factor in swept.flat_map(|axis| &axis.values).filter_map(Value::number) {
            if let Some(own) = extremes.iter().flatten().find(|&&own| !is_weight(factor * f64::from(own))) {
                refuse!(
                    "positive_weight={factor} times a positive row's weight of {own} is not from 1e-6 to 1e6; bring \
                     one of them nearer to 1"
                );
            }
        }
        Ok(())
    }

    pub fn expect_weights(&mut self) -> Result<()> {
        self.design.is_weighted = true;
        self.algorithm.check_takes_weights()
    }

    pub fn point(&self, setting: usize) -> Point<'_> {
        Point::new(&self.axes, setting - self.settings.start)
    }

    /// A learner with just this one setting. A default `gamma` is written out, since it depends on the data.
    pub fn learner_of(&self, setting: usize) -> Learner {
        let (point, mut learner) = (self.point(setting), Learner::new(self.algorithm.name()));
        let axes =
            self.axes.iter().filter(|axis| axis.is_given || axis.name == Name::Known(Parameter::Gamma));
        let values = axes.filter_map(|axis| Some((axis.name.as_str(), point.named(axis.name.as_str())?)));
        for (name, value) in self.formula().into_iter().chain(values) {
            learner = learner.with(name, value.to_string());
        }
        learner
    }

    /// Identifies a setting across sweeps.
    pub fn key(&self, setting: usize) -> String {
        let point = self.point(setting);
        let mut words = Vec::from_iter(
            self.names().filter_map(|name| Some(format!("{name}={}", self.value(&point, name)?))),
        );
        words.sort_unstable();
        format!("{} {}", self.algorithm, words.join(" "))
    }

    /// A sort key that groups the settings which share work on one order: kernel values, or a whole dictionary.
    pub fn sharing_key(&self, setting: usize) -> impl Ord + use<> {
        let (point, representation) = (self.point(setting), self.design.representation);
        let key = |kernel| dictionary_key(&kernel, &Maintenance::new(representation, &point));
        Kernel::new(&point)
            .map(key)
            .map(|(kernel, rest)| (kernel, representation.is_shared().then_some(rest)))
    }

    /// The number of settings with the same kernel, η and budget, which with `join=novel` share one dictionary.
    pub fn settings_per_dictionary(&self) -> usize {
        let shapes_it = |axis: &&Axis| match axis.name {
            Name::Known(Parameter::Kernel | Parameter::Eta | Parameter::Budget | Parameter::Frequencies) => {
                true
            }
            Name::Known(parameter) => KernelKind::taking(parameter).next().is_some(),
            Name::Own(_) => false,
        };
        self.settings.len()
            / self.axes.iter().filter(shapes_it).map(|axis| axis.values.len()).product::<usize>()
    }

    /// Whether any setting has `when_full=replace`, which swaps rows once a projection's support set is full.
    pub fn replaces(&self) -> bool {
        self.values(Parameter::WhenFull.name()).any(|value| value == Value::Word("replace"))
    }

    /// The formula, as the name and value of the `step` parameter.
    pub fn formula(&self) -> Option<(&'static str, Value<'_>)> {
        self.design.formula.as_ref().map(|formula| (Parameter::Step.name(), Value::Word(&formula.text)))
    }

    /// The parameter names: `step` if there is a formula, then each axis.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.formula()
            .map(|(name, _)| name)
            .into_iter()
            .chain(self.axes.iter().map(|axis| axis.name.as_str()))
    }

    /// The values that a parameter sweeps; none if the learner lacks that parameter.
    pub fn values(&self, name: &str) -> impl Iterator<Item = Value<'_>> {
        let axis = self.axes.iter().find(|axis| axis.name.as_str() == name);
        let formula = self.formula().filter(|&(own, _)| own == name);
        axis.into_iter().flat_map(|axis| axis.values.iter().copied()).chain(formula.map(|(_, text)| text))
    }

    /// The algorithm, the formula and the wanted axes, in that order, as a JSON object.
    pub fn resolved(&self, is_wanted: impl Fn(&Axis) -> bool) -> serde_json::Value {
        let axes = self
            .axes
            .iter()
            .filter(|axis| is_wanted(axis))
            .map(|axis| (axis.name.as_str(), json!(axis.values)));
        let formula = self.formula().map(|(name, text)| (name, json!(text)));
        [("algorithm", json!(self.algorithm.name()))].into_iter().chain(formula).chain(axes).collect()
    }

    /// A parameter's value at a point of the grid, if the parameter has an effect there.
    pub fn value(&self, point: &Point, name: &str) -> Option<Value<'_>> {
        point.named(name).or_else(|| self.formula().filter(|&(own, _)| own == name).map(|(_, text)| text))
    }
}
