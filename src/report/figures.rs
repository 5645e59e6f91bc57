//! The numbers behind each figure, thinned so that the page stays small. `report.js` draws them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Report;
use super::grids::{self, Grid, Ranked, compact};
use super::record::{Record, records};
use crate::results::metrics::SUPPORT;

/// With more settings than this, curves are drawn for a few leaders and the best of each learner.
const MOST_CURVES: usize = 14;
const LEADING_CURVES: usize = 4;
const MOST_MARKERS: usize = 3000;

impl Report<'_> {
    pub(super) fn figures(&self) -> Vec<Value> {
        let [mean, sd] = ["mean", "sd"].map(|moment| format!("{}_{moment}", self.metric()));
        let point = |rank: usize, [setting, failed, mean, sd, support]: [Option<f64>; 5]| {
            (failed? == 0.0).then_some(Ranked { setting: setting? as usize, rank, mean: mean?, sd, support })
        };
        let points = self.summary.filter_map(["setting", "failed", &mean, &sd, "support_mean"], point);
        let grids = Grid::all(&self.overview.learners);
        let mut figures = grids::figures(&grids, &points);
        figures.extend(self.curve_figures(&grids, &points));
        figures.extend([self.pareto_figure(&grids, &points), self.bounds_figure()].into_iter().flatten());
        figures.extend(self.ratio_figures(&grids));
        figures
    }

    /// The tightest ratio of each setting, over the grid.
    fn ratio_figures(&self, grids: &[Grid]) -> Vec<Value> {
        let Some(bounds) = &self.bounds else { return Vec::new() };
        let orders = (self.overview.streams / self.summary.rows().len().max(1)).max(1);
        let mut points = bounds.filter_map(["stream", "ratio"], |rank, [stream, ratio]| {
            Some(Ranked { setting: stream? as usize / orders, rank, mean: ratio?, sd: None, support: None })
        });
        points.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let mut figures = if points.is_empty() { Vec::new() } else { grids::figures(grids, &points) };
        figures.iter_mut().for_each(|figure| figure["is_ratio"] = true.into());
        figures
    }

    fn name_of_rank(&self, rank: usize) -> String {
        self.name(&Record { columns: self.summary.columns(), cells: self.summary.row(rank) })
    }

    fn curve_figures(&self, grids: &[Grid], points: &[Ranked]) -> Vec<Value> {
        let leaders =
            points.iter().take(if points.len() <= MOST_CURVES { MOST_CURVES } else { LEADING_CURVES });
        let best_of_each = grids
            .iter()
            .filter_map(|grid| points.iter().find(|point| grid.settings.contains(&point.setting)));
        let ranks: BTreeMap<_, _> = leaders
            .chain(best_of_each.take(2 * MOST_CURVES))
            .map(|point| (point.setting, point.rank))
            .collect();
        let mut curves: BTreeMap<usize, Vec<Record>> = BTreeMap::new();
        let drawn = |row, [setting]: [Option<f64>; 1]| Some((*ranks.get(&(setting? as usize))?, row));
        for (rank, row) in self.curves.filter_map(["setting"], drawn) {
            curves
                .entry(rank)
                .or_default()
                .push(Record { columns: self.curves.columns(), cells: self.curves.row(row) });
        }
        let figure = |metric: &str| {
            let line = |(&rank, curve): (&usize, &Vec<Record>)| {
                let x: Vec<_> = curve.iter().map(|record| record.number("rounds")).collect();
                let [mean, sd] = [0, 1].map(|at| {
                    Vec::from_iter(curve.iter().map(|record| record.moments(metric)[at].map(compact)))
                });
                json!({ "name": self.name_of_rank(rank), "x": x, "mean": mean, "sd": sd })
            };
            let has_any = curves.values().any(|curve| curve[0].moments(metric)[0].is_some());
            has_any.then(|| json!({ "kind": "curves", "metric": metric, "lines": curves.iter().map(line).collect::<Vec<_>>() }))
        };
        [self.online_metric(), SUPPORT.name].into_iter().filter_map(figure).collect()
    }

    fn pareto_figure(&self, grids: &[Grid], points: &[Ranked]) -> Option<Value> {
        let points: Vec<_> = points.iter().filter_map(|point| Some((point.support?, point))).collect();
        // Going from the best to the worst, a setting is on the front if it is smaller than all before it.
        let mut front: Vec<(f64, &Ranked)> = Vec::new();
        for &(support, point) in &points {
            if front.last().is_none_or(|&(least, _)| support < least) {
                front.pop_if(|(_, last)| last.mean == point.mean);
                front.push((support, point));
            }
        }
        let series = |name: &str, points: &[(f64, &Ranked)]| {
            let (x, y): (Vec<_>, Vec<_>) =
                points.iter().map(|(support, point)| (compact(*support), compact(point.mean))).unzip();
            let names: Vec<_> = points.iter().map(|(_, point)| self.name_of_rank(point.rank)).collect();
            json!({ "name": name, "x": x, "y": y, "names": names })
        };
        let of_grid = |grid: &Grid| {
            let own: Vec<_> =
                points.iter().copied().filter(|(_, point)| grid.settings.contains(&point.setting)).collect();
            (!own.is_empty()).then(|| series(&grid.name, &thinned(own, points.len())))
        };
        let (groups, count) = (grids.iter().filter_map(of_grid).collect::<Vec<_>>(), front.len());
        (points.len() > 1).then(|| json!({ "kind": "pareto", "groups": groups, "front": series("Pareto front", &thinned(front, count)) }))
    }

    fn bounds_figure(&self) -> Option<Value> {
        let mut statements: BTreeMap<String, Vec<[f32; 3]>> = BTreeMap::new();
        for record in records(self.bounds.as_ref()?) {
            let numbers = ["bound", "observed", "stream"].map(|column| record.number(column));
            // The lemmas' sums are often negative, which a logarithmic axis cannot show.
            if let [Some(bound), Some(observed), Some(stream)] = numbers
                && bound.min(observed) > 0.0
            {
                let name = format!("{}, {}", record.cell("theorem"), record.cell("form"));
                statements.entry(name).or_default().push([bound, observed, stream].map(compact));
            }
        }
        let count = statements.values().map(Vec::len).sum();
        let groups = statements
            .into_iter()
            .map(|(name, points)| json!({ "name": name, "points": thinned(points, count) }));
        (count > 0).then(|| json!({ "kind": "bounds", "groups": groups.collect::<Vec<_>>() }))
    }
}

/// A group's even share of the markers, out of `total` items in all groups.
fn thinned<T>(items: Vec<T>, total: usize) -> Vec<T> {
    items.into_iter().step_by(total.div_ceil(MOST_MARKERS).max(1)).collect()
}
