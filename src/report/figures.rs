//! A sweep's figures, thinned so that the page stays small.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::grids::{Grid, Ranked, Shown, line_figures};
use super::html::escaped;
use super::plot::{Figure, INK, axis, colour, compact, extremes, label, marker, wide_axis, with};
use super::record::{Record, records};
use super::{Report, maps};
use crate::results::Metric;
use crate::results::metrics::SUPPORT;

/// With more settings than this, curves are drawn for a few leaders and the best of each learner.
const MOST_CURVES: usize = 14;
const LEADING_CURVES: usize = 4;
const MOST_MARKERS: usize = 3000;
const MOST_TERMS: usize = 15;

impl Report<'_> {
    /// The figures, and the grids that the page can explore.
    pub(super) fn figures(&self) -> (Vec<Figure>, Vec<Value>) {
        let [mean, sd] = ["mean", "sd"].map(|moment| format!("{}_{moment}", self.metric()));
        let has_dropped = self.summary.position("dropped").is_some();
        let point = |rank: usize, [setting, failed, dropped, mean, sd, support]: [Option<f64>; 6]| {
            let has_finished = failed? == 0.0 && !(has_dropped && dropped > Some(0.0));
            has_finished.then_some(Ranked { setting: setting? as usize, rank, mean: mean?, sd, support })
        };
        let dropped = if has_dropped { "dropped" } else { "failed" };
        let points =
            self.summary.filter_map(["setting", "failed", dropped, &mean, &sd, "support_mean"], point);
        let grids = Grid::all(&self.overview);
        let shown = Shown {
            name: self.metric(),
            prefers_low: Metric::named(self.metric()).is_none_or(|metric| !metric.is_higher_better),
            remark: "",
            blanks: if has_dropped { "were dropped or stopped early" } else { "stopped early" },
        };
        let mut figures = maps::facet_maps(&grids, &points, shown);
        figures.extend(self.curve_figures(&grids, &points));
        figures.extend(line_figures(&grids, &points, shown));
        figures.extend(maps::heat_maps(&grids, &points, shown));
        figures.extend(
            [self.importance_figure(), self.pareto_figure(&grids, &points), self.bounds_figure()]
                .into_iter()
                .flatten(),
        );
        figures.extend(self.ratio_figures(&grids));
        (figures, maps::cubes(&grids, &points, &self.summary))
    }

    /// The tightest ratio of each setting, over the grid.
    fn ratio_figures(&self, grids: &[Grid]) -> Vec<Figure> {
        let Some(bounds) = &self.bounds else { return Vec::new() };
        let orders = (self.overview.streams / self.summary.rows().len().max(1)).max(1);
        let mut points = bounds.filter_map(["stream", "ratio"], |rank, [stream, ratio]| {
            Some(Ranked { setting: stream? as usize / orders, rank, mean: ratio?, sd: None, support: None })
        });
        points.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let remark = "A setting counts with its tightest theorem and order. ";
        let shown = Shown { name: "bound / observed", prefers_low: true, remark, blanks: "have no bound" };
        let figures =
            line_figures(grids, &points, shown).into_iter().chain(maps::heat_maps(grids, &points, shown));
        figures.filter(|_| !points.is_empty()).collect()
    }

    fn importance_figure(&self) -> Option<Figure> {
        let terms = records(&self.importance).filter_map(|record| {
            Some((
                record.cell("learner").to_string(),
                record.cell("term").to_string(),
                record.number("share")?,
            ))
        });
        let mut terms = Vec::from_iter(terms);
        terms.sort_by(|a, b| b.2.total_cmp(&a.2));
        terms.truncate(MOST_TERMS);
        let has_several = terms.iter().any(|(learner, ..)| *learner != terms[0].0);
        let name = |(learner, term, _): &(String, String, f64)| {
            let term = Vec::from_iter(term.split(':').map(label)).join(" × ");
            escaped(if has_several { format!("{learner}: {term}") } else { term })
        };
        let bars = json!({
            "type": "bar", "orientation": "h", "y": Vec::from_iter(terms.iter().map(name)),
            "x": Vec::from_iter(terms.iter().map(|term| compact(term.2))), "hovertemplate": "%{x:.1%}<extra></extra>",
            "marker": { "color": Vec::from_iter(terms.iter().map(|term| colour(term.1.contains(':').into(), 1.0))) },
        });
        let xaxis = with(axis("share of the variance", "linear"), json!({ "tickformat": ".0%" }));
        (!terms.is_empty()).then(|| Figure {
            kind: "importance",
            title: format!("What explains {}", self.metric()),
            caption: "Each parameter alone, and each pair's interaction. The shares depend on the ranges that were swept.".into(),
            traces: vec![bars],
            layout: json!({ "xaxis": xaxis, "yaxis": { "type": "category", "autorange": "reversed", "automargin": true, "ticksuffix": " " } }),
        })
    }

    fn name_of_rank(&self, grids: &[Grid], rank: usize) -> String {
        self.name(grids, &Record { columns: self.summary.columns(), cells: self.summary.row(rank) })
    }

    fn curve_figures(&self, grids: &[Grid], points: &[Ranked]) -> Vec<Figure> {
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
        let figure = |(metric, title): (&str, String)| {
            let line = |(&rank, curve): (&usize, &Vec<Record>)| {
                Record::line(self.name_of_rank(grids, rank), curve, metric)
            };
            Figure::of_curves(title, metric, &Vec::from_iter(curves.iter().map(line)))
        };
        let (own, window) = (self.online_metric(), &format!("window_{}", self.online_metric()));
        let titles = [
            format!("Online {own} against rounds"),
            format!("Windowed {own} against rounds"),
            "Support size against rounds".into(),
        ];
        [own, window, SUPPORT.name].into_iter().zip(titles).filter_map(figure).collect()
    }

    fn pareto_figure(&self, grids: &[Grid], points: &[Ranked]) -> Option<Figure> {
        let points: Vec<_> = points.iter().filter_map(|point| Some((point.support?, point))).collect();
        // From best to worst, a setting is on the front if its support is smaller than that of every earlier setting.
        let mut front: Vec<(f64, &Ranked)> = Vec::new();
        for &(support, point) in &points {
            if front.last().is_none_or(|&(least, _)| support < least) {
                front.pop_if(|(_, last)| last.mean == point.mean);
                front.push((support, point));
            }
        }
        let hover = format!("%{{text}}<br>support %{{x:.5g}}, {} %{{y:.5g}}<extra></extra>", self.metric());
        let series = |name: &str, points: &[(f64, &Ranked)], style: Value| {
            let (x, y): (Vec<_>, Vec<_>) =
                points.iter().map(|(support, point)| (compact(*support), compact(point.mean))).unzip();
            let names =
                Vec::from_iter(points.iter().map(|(_, point)| escaped(self.name_of_rank(grids, point.rank))));
            with(
                json!({ "name": escaped(name), "x": x, "y": y, "text": names, "hovertemplate": hover }),
                style,
            )
        };
        let of_grid = |(at, grid): (usize, &Grid)| {
            let own = Vec::from_iter(
                points.iter().copied().filter(|(_, point)| grid.settings.contains(&point.setting)),
            );
            let own = thinned(own, points.len());
            (!own.is_empty()).then(|| {
                series(&grid.name, &own, json!({ "mode": "markers", "marker": marker(at, own.len()) }))
            })
        };
        let (count, steps) =
            (front.len(), json!({ "mode": "lines", "line": { "color": INK, "width": 1, "shape": "vh" } }));
        let xaxis = wide_axis("support", points.iter().map(|&(support, _)| support), 9.0);
        (points.len() > 1).then(|| Figure {
            kind: "pareto",
            title: format!("{} against support size", self.metric()),
            caption: "No setting is both better and smaller than one on the front.".into(),
            traces: [series("Pareto front", &thinned(front, count), steps)].into_iter().chain(grids.iter().enumerate().filter_map(of_grid)).collect(),
            layout: json!({ "xaxis": xaxis, "yaxis": wide_axis(self.metric(), points.iter().map(|(_, point)| point.mean), 5.0) }),
        })
    }

    fn bounds_figure(&self) -> Option<Figure> {
        let mut statements: BTreeMap<String, Vec<[f64; 3]>> = BTreeMap::new();
        for record in records(self.bounds.as_ref()?) {
            let numbers = ["bound", "observed", "stream"].map(|column| record.number(column));
            // The lemmas' sums are often negative, which a logarithmic axis cannot show.
            if let [Some(bound), Some(observed), Some(stream)] = numbers
                && bound.min(observed) > 0.0
            {
                let name = format!("{}, {}", record.cell("theorem"), record.cell("form"));
                statements.entry(name).or_default().push([compact(bound), compact(observed), stream]);
            }
        }
        let count = statements.values().map(Vec::len).sum();
        let ends =
            extremes(statements.values().flatten().flat_map(|&[bound, observed, _]| [bound, observed]));
        let markers = |(at, (name, points)): (usize, (String, Vec<[f64; 3]>))| {
            let points = thinned(points, count);
            let [x, y] = [0, 1].map(|at| Vec::from_iter(points.iter().map(|point| point[at])));
            let text = Vec::from_iter(points.iter().map(|point| format!("stream {}", point[2])));
            json!({ "name": escaped(name), "x": x, "y": y, "text": text, "mode": "markers", "marker": marker(at, points.len()) })
        };
        let equality = json!({ "name": "observed = bound", "x": ends, "y": ends, "mode": "lines", "line": { "color": INK, "width": 1 } });
        (count > 0).then(|| Figure {
            kind: "bounds",
            title: "Observed against bound".into(),
            caption: "A statement holds on or below the line. Sums below 0 are left out.".into(),
            traces: [equality].into_iter().chain(statements.into_iter().enumerate().map(markers)).collect(),
            layout: json!({ "xaxis": wide_axis("bound", ends, 1.0), "yaxis": wide_axis("observed", ends, 1.0) }),
        })
    }
}

/// Subsamples one group evenly, so that the `total` items of all groups give about `MOST_MARKERS` markers at most.
fn thinned<T>(items: Vec<T>, total: usize) -> Vec<T> {
    items.into_iter().step_by(total.div_ceil(MOST_MARKERS).max(1)).collect()
}
