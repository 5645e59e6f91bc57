//! Each learner's grid, and line plots of a metric against single parameters.
//!
//! Each cell or point shows the best setting with those parameter values. Settings arrive best first, so the first is kept.

use std::collections::BTreeMap;

use serde_json::Value;

use super::lines::{Line, line_figure};
use super::plot::{Figure, Title, label, parameter_axis, short};
use crate::results::Overview;

const MOST_POINTS_A_LINE: usize = 1000;
/// With more lines than this, a figure keeps only the first line of each learner beyond it.
const MOST_LINES: usize = 24;

/// A setting that has finished, with the ranking metric.
pub(super) struct Ranked {
    pub setting: usize,
    pub rank: usize,
    pub mean: f64,
    pub sd: Option<f64>,
    pub support: Option<f64>,
}

/// Describes the quantity that a figure shows.
#[derive(Clone, Copy)]
pub(super) struct Shown<'a> {
    pub name: &'a str,
    pub prefers_low: bool,
    /// The quantity that orders the settings, and so places the star.
    pub ranked_by: &'a str,
    /// The start of the caption, and the words that explain blank cells.
    pub remark: &'a str,
    pub blanks: &'a str,
}

pub(super) struct Axis<'m> {
    pub name: &'m str,
    values: &'m [Value],
    /// The difference in setting number between one value and the next.
    stride: usize,
    /// Each value's index in `sorted`, which holds the distinct values in ascending order.
    places: Vec<usize>,
    pub sorted: Vec<&'m Value>,
}

impl<'m> Axis<'m> {
    fn new(name: &'m str, values: &'m [Value], stride: usize) -> Self {
        let key = |value: &Value| (value.as_f64().unwrap_or(f64::INFINITY), value.as_str().map(String::from));
        let order = |a: &&Value, b: &&Value| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal);
        let mut sorted: Vec<_> = values.iter().collect();
        sorted.sort_by(order);
        sorted.dedup();
        let places =
            values.iter().map(|value| sorted.partition_point(|other| order(other, &value).is_lt())).collect();
        Self { name, values, stride, places, sorted }
    }

    fn is_numeric(&self) -> bool {
        self.sorted.iter().any(|value| value.is_number())
    }

    fn value(&self, setting: usize) -> &Value {
        &self.values[setting / self.stride % self.values.len()]
    }

    pub fn band(&self, setting: usize, most: usize) -> usize {
        self.places[setting / self.stride % self.values.len()] * self.sorted.len().min(most)
            / self.sorted.len()
    }

    /// The first value of each band.
    pub fn ticks(&self, most: usize) -> Vec<&Value> {
        let bands = self.sorted.len().min(most);
        (0..bands).map(|band| self.sorted[(band * self.sorted.len()).div_ceil(bands)]).collect()
    }
}

/// Plotly's type of axis: `log` where the steps are nearer to equal ratios than to equal differences.
pub(super) fn scale<'v>(values: impl IntoIterator<Item = &'v Value>) -> &'static str {
    let Some(mut numbers) = values.into_iter().map(Value::as_f64).collect::<Option<Vec<_>>>() else {
        return "category";
    };
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    let unevenness = |numbers: &[f64], map: fn(f64) -> f64| {
        let steps = || numbers.windows(2).map(|pair| map(pair[1]) - map(pair[0]));
        steps().fold(0.0, f64::max) / steps().fold(f64::INFINITY, f64::min)
    };
    let positive = &numbers[numbers.partition_point(|&x| x <= 0.0)..];
    let spans_a_decade =
        positive.first().zip(positive.last()).is_some_and(|(first, last)| last / first >= 9.0);
    match spans_a_decade && unevenness(positive, f64::ln) <= unevenness(positive, |x| x) {
        true if positive.len() == numbers.len() => "log",
        // A logarithmic axis has no place for 0.
        true => "category",
        false => "linear",
    }
}

pub(super) struct Grid<'m> {
    /// The learner's label, and a name that also tells this grid from the learner's other grids.
    pub label: &'m str,
    pub name: String,
    /// The learner's index among the page's learners.
    pub learner: usize,
    pub settings: std::ops::Range<usize>,
    /// The parameters with more than one value.
    pub axes: Vec<Axis<'m>>,
}

impl<'m> Grid<'m> {
    pub fn all(Overview { learners, labels, .. }: &'m Overview) -> Vec<Self> {
        let mut grids = Vec::<Self>::new();
        for (at, learner) in learners.iter().enumerate() {
            let lists = learner
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(name, list)| Some((name, list.as_array()?)));
            let (mut axes, mut count) = (Vec::new(), 1_usize);
            for (name, values) in lists.rev().filter(|(_, values)| values.len() > 1) {
                axes.insert(0, Axis::new(name, values, count));
                count = count.saturating_mul(values.len());
            }
            axes.retain(|axis| axis.sorted.len() > 1);
            let label =
                labels.get(at).map_or(learner["algorithm"].as_str().unwrap_or_default(), String::as_str);
            // A learner's grids are next to one another.
            let is_own = |&other: &usize| labels.get(other).is_some_and(|own| own == label);
            let siblings = || (0..at).rev().take_while(is_own).chain((at..learners.len()).take_while(is_own));
            let words = learner.as_object().into_iter().flatten().filter(|(key, values)| {
                values[0].is_string()
                    && values[1].is_null()
                    && siblings().any(|other| learners[other][key] != **values)
            });
            let name =
                words.fold(label.to_owned(), |name, (_, values)| format!("{name}, {}", short(&values[0])));
            let first = grids.last().map_or(0, |grid| grid.settings.end);
            let learner = grids.last().map_or(0, |last| last.learner + usize::from(last.label != label));
            grids.push(Self { label, name, learner, settings: first..first.saturating_add(count), axes });
        }
        grids
    }

    pub fn own<'p>(&self, points: &'p [Ranked]) -> impl Iterator<Item = (usize, &'p Ranked)> {
        let settings = self.settings.clone();
        points
            .iter()
            .filter(move |point| settings.contains(&point.setting))
            .map(|point| (point.setting - self.settings.start, point))
    }

    fn numeric_axes(&self) -> Vec<&Axis<'m>> {
        self.axes.iter().filter(|axis| axis.is_numeric()).collect()
    }

    /// One line for each combination of the non-numeric parameters.
    fn lines(&self, points: &[Ranked], axis: &Axis, scale: &str, is_ranking: bool) -> Vec<Line> {
        let mut lines: BTreeMap<String, BTreeMap<usize, (&Value, &Ranked)>> = BTreeMap::new();
        for (setting, point) in self.own(points) {
            let words = self
                .axes
                .iter()
                .filter(|axis| !axis.is_numeric())
                .filter_map(|axis| axis.value(setting).as_str());
            let line = lines
                .entry(words.fold(self.name.clone(), |name, word| format!("{name}, {word}")))
                .or_default();
            line.entry(axis.band(setting, MOST_POINTS_A_LINE)).or_insert((axis.value(setting), point));
        }
        let line = |(name, line): (String, BTreeMap<usize, (&Value, &Ranked)>)| {
            let x =
                line.values().map(|&(x, _)| if scale == "category" { short(x).into() } else { x.clone() });
            Line {
                name,
                learner: self.learner,
                is_winner: line.values().any(|(_, point)| point.rank == 0) && is_ranking,
                x: x.collect(),
                y: line.values().map(|(_, point)| [Some(point.mean), point.sd]).collect(),
            }
        };
        lines.into_iter().map(line).collect()
    }
}

pub(super) fn grid_of<'g, 'm>(grids: &'g [Grid<'m>], setting: usize) -> Option<&'g Grid<'m>> {
    grids.get(grids.partition_point(|grid| grid.settings.end <= setting))
}

/// The labels of the page's learners. `grids` must be in the experiment's order.
pub(super) fn learners<'m>(grids: &[Grid<'m>]) -> Vec<&'m str> {
    grids.chunk_by(|a, b| a.label == b.label).map(|own| own[0].label).collect()
}

/// `is_ranking` says that `points` are in the order of the ranking, so that the first is the winner.
pub(super) fn line_figures(grids: &[Grid], points: &[Ranked], shown: Shown, is_ranking: bool) -> Vec<Figure> {
    let mut by_parameter: BTreeMap<&str, Vec<(&Grid, &Axis)>> = BTreeMap::new();
    for grid in grids {
        grid.numeric_axes()
            .into_iter()
            .for_each(|axis| by_parameter.entry(axis.name).or_default().push((grid, axis)));
    }
    let mut figures = Vec::new();
    for (name, users) in by_parameter {
        // A heat map says more about a parameter, unless a line compares learners along it.
        let is_alone = users.iter().any(|(grid, _)| grid.numeric_axes().len() == 1);
        if (is_alone && (grids.len() == 1 || users.iter().any(|(_, axis)| axis.sorted.len() > 2)))
            || users.iter().filter(|(_, axis)| axis.sorted.len() > 2).count() > 1
        {
            let mut values = Vec::from_iter(users.iter().flat_map(|(_, axis)| axis.sorted.iter().copied()));
            values.sort_by(|a, b| a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(std::cmp::Ordering::Equal));
            values.dedup();
            let scale = scale(values.iter().copied());
            let mut lines = Vec::<Line>::new();
            for line in users.iter().flat_map(|(grid, axis)| grid.lines(points, axis, scale, is_ranking)) {
                let is_first = lines.iter().all(|other| other.learner != line.learner);
                lines.extend((lines.len() < MOST_LINES || is_first || line.is_winner).then_some(line));
            }
            let title = Title::about(shown.name, |metric| format!("{metric} against {}", label(name)));
            let xaxis = parameter_axis(name, scale, &values);
            let mut figure = line_figure(title, shown.name, &lines, learners(grids).len(), xaxis, 5.0);
            if users.iter().any(|(grid, _)| grid.numeric_axes().len() > 1) {
                figure.caption += "Each point is the best over the learner's other parameters.";
            }
            figures.push(figure);
        }
    }
    figures
}
