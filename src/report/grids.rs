//! The metric over each learner's grid: heat maps for pairs of parameters, and lines for single ones.
//!
//! Each cell or point is the best setting that has its values. Settings arrive best first, so that is the first.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// A longer axis is thinned into this many bands, which keeps the page small.
const MOST_CELLS_A_SIDE: usize = 160;
const MOST_POINTS_A_LINE: usize = 1000;
const MOST_MAPS: usize = 6;
const MOST_LINES: usize = 24;

/// A setting that has the ranking metric and no stopped stream.
pub(super) struct Ranked {
    pub setting: usize,
    pub rank: usize,
    pub mean: f64,
    pub sd: Option<f64>,
    pub support: Option<f64>,
}

/// Few digits, for a small page.
pub(super) fn compact(value: f64) -> f32 {
    value as f32
}

struct Axis<'m> {
    name: &'m str,
    values: &'m [Value],
    /// The settings between one value and the next.
    stride: usize,
    /// Where each value stands in ascending order, and the distinct values in that order.
    places: Vec<usize>,
    sorted: Vec<&'m Value>,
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

    fn band(&self, setting: usize, most: usize) -> usize {
        self.places[setting / self.stride % self.values.len()] * self.sorted.len().min(most)
            / self.sorted.len()
    }

    /// The first value of each band.
    fn ticks(&self, most: usize) -> Vec<&Value> {
        let bands = self.sorted.len().min(most);
        (0..bands).map(|band| self.sorted[(band * self.sorted.len()).div_ceil(bands)]).collect()
    }
}

/// Plotly's type of axis: `log` where the steps are nearer to equal ratios than to equal differences.
fn scale<'v>(values: impl IntoIterator<Item = &'v Value>) -> &'static str {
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
    pub name: String,
    pub settings: std::ops::Range<usize>,
    /// Those with more than one value.
    axes: Vec<Axis<'m>>,
}

impl<'m> Grid<'m> {
    pub fn all(learners: &'m [Value]) -> Vec<Self> {
        let mut grids = Vec::<Self>::new();
        for learner in learners {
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
            let mut name = learner["algorithm"].as_str().unwrap_or_default().to_owned();
            if learners.iter().filter(|other| other["algorithm"] == learner["algorithm"]).count() > 1 {
                let memory =
                    ["eta", "kernel"].into_iter().find(|&name| !learner[name].is_null()).unwrap_or("weights");
                // One learner becomes several by these, so its number alone would tell nothing.
                let differs = |key: &&str| {
                    learners.iter().any(|other| !other[key].is_null() && other[key] != learner[key])
                };
                let words =
                    ["kernel", "join"].into_iter().filter(differs).filter(|&key| learner[key][1].is_null());
                let words = String::from_iter(
                    words.filter_map(|key| Some(format!(", {}", learner[key][0].as_str()?))),
                );
                name += &format!(" #{} ({memory}{words})", grids.len() + 1);
            }
            let first = grids.last().map_or(0, |grid| grid.settings.end);
            grids.push(Self { name, settings: first..first.saturating_add(count), axes });
        }
        grids
    }

    fn own<'p>(&self, points: &'p [Ranked]) -> impl Iterator<Item = (usize, &'p Ranked)> {
        let settings = self.settings.clone();
        points
            .iter()
            .filter(move |point| settings.contains(&point.setting))
            .map(|point| (point.setting - self.settings.start, point))
    }

    fn numeric_axes(&self) -> Vec<&Axis<'m>> {
        self.axes.iter().filter(|axis| axis.is_numeric()).collect()
    }

    fn heat_map(&self, points: &[Ranked], [across, up]: [&Axis; 2]) -> Value {
        let [x, y] = [across, up].map(|axis| axis.ticks(MOST_CELLS_A_SIDE));
        let mut z = vec![vec![None; x.len()]; y.len()];
        for (setting, point) in self.own(points) {
            z[up.band(setting, MOST_CELLS_A_SIDE)][across.band(setting, MOST_CELLS_A_SIDE)]
                .get_or_insert(compact(point.mean));
        }
        let best = self
            .own(points)
            .next()
            .map(|(at, _)| [x[across.band(at, MOST_CELLS_A_SIDE)], y[up.band(at, MOST_CELLS_A_SIDE)]]);
        let others =
            self.axes.iter().map(|axis| axis.name).filter(|name| ![across.name, up.name].contains(name));
        let [x_axis, y_axis] =
            [across, up].map(|axis| json!({ "name": axis.name, "scale": scale(axis.values) }));
        json!({
            "kind": "heat", "learner": self.name, "best_over": others.collect::<Vec<_>>(),
            "x_axis": x_axis, "y_axis": y_axis, "x": x, "y": y, "z": z, "best": best,
        })
    }

    /// One line for each choice of the parameters that are words.
    fn lines(&self, points: &[Ranked], axis: &Axis) -> Vec<Value> {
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
            let x: Vec<_> = line.values().map(|(x, _)| x).collect();
            let (mean, sd): (Vec<_>, Vec<_>) =
                line.values().map(|(_, point)| (compact(point.mean), point.sd.map(compact))).unzip();
            json!({ "name": name, "x": x, "mean": mean, "sd": sd })
        };
        lines.into_iter().map(line).collect()
    }
}

pub(super) fn figures(grids: &[Grid], points: &[Ranked]) -> Vec<Value> {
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
            let lines: Vec<_> =
                users.iter().flat_map(|(grid, axis)| grid.lines(points, axis)).take(MOST_LINES).collect();
            let x_axis =
                json!({ "name": name, "scale": scale(users.iter().flat_map(|(_, axis)| axis.values)) });
            let has_others = users.iter().any(|(grid, _)| grid.numeric_axes().len() > 1);
            figures
                .push(json!({ "kind": "lines", "x_axis": x_axis, "lines": lines, "has_others": has_others }));
        }
    }
    let mut pairs = Vec::new();
    for grid in grids {
        let axes = grid.numeric_axes();
        pairs.extend(
            (0..axes.len())
                .flat_map(|b| (0..b).map(move |a| (a, b)))
                .map(|(a, b)| (grid, [axes[a], axes[b]])),
        );
    }
    pairs.sort_by_key(|(_, axes)| std::cmp::Reverse(axes[0].sorted.len() * axes[1].sorted.len()));
    figures.extend(pairs.into_iter().take(MOST_MAPS).map(|(grid, axes)| grid.heat_map(points, axes)));
    figures
}
