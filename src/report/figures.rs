//! A sweep's figures, thinned so that the page stays small.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::grids::{Grid, Ranked, Shown, grid_of, learners, line_figures};
use super::html::escaped;
use super::lines::{Curve, curve_figures};
use super::plot::{Figure, INK, Style, Title, axis, capitalised, compact, label, metric_axis, with};
use super::record::{Record, records};
use super::{Report, bounds, maps};
use crate::results::Metric;

/// With more settings than this, curves are drawn for the best of each learner, or for a few of the only learner's best.
const MOST_CURVES: usize = 14;
const LEADING_CURVES: usize = 4;
const MOST_MARKERS: usize = 3000;
const MOST_TERMS: usize = 15;

/// The grids in the order of their best points.
fn best_first<'g, 'm>(grids: &'g [Grid<'m>], points: &[Ranked]) -> Vec<&'g Grid<'m>> {
    let mut sorted = Vec::from_iter(grids);
    sorted.sort_by_cached_key(|grid| {
        points.iter().position(|point| grid.settings.contains(&point.setting)).unwrap_or(usize::MAX)
    });
    sorted
}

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
            ranked_by: self.metric(),
            remark: "",
            blanks: if has_dropped { "were dropped or stopped early" } else { "stopped early" },
        };
        let (sorted, names) = (best_first(&grids, &points), learners(&grids));
        let facets = maps::facet_maps(&sorted, &points, shown);
        let (lines, curves) = (line_figures(&grids, &points, shown, true), self.curve_figures(&grids));
        // What compares several learners comes before what describes one.
        let first = if names.len() > 1 { [lines, curves, facets] } else { [facets, curves, lines] };
        let mut figures =
            Vec::from_iter(self.leader_figures(&grids).into_iter().chain(first.into_iter().flatten()));
        figures.extend(maps::heat_maps(&sorted, &points, shown));
        figures.extend(self.importance_figure(&names));
        figures.extend(self.pareto_figure(&grids, &points));
        let learner_of = |record: &Record| {
            let setting = record.number("stream").unwrap_or(0.0) as usize / self.orders();
            grid_of(&grids, setting).map_or(0, |grid| grid.learner)
        };
        figures.extend(self.bounds.as_ref().and_then(|table| bounds::figure(table, &names, learner_of)));
        figures.extend(self.ratio_figures(&grids));
        (figures, maps::cubes(&sorted, &points, &self.summary))
    }

    fn orders(&self) -> usize {
        (self.overview.streams / self.summary.rows().len().max(1)).max(1)
    }

    /// The tightest ratio of each setting, over the grid.
    fn ratio_figures(&self, grids: &[Grid]) -> Vec<Figure> {
        let Some(bounds) = &self.bounds else { return Vec::new() };
        let orders = self.orders();
        let mut points = bounds.filter_map(["stream", "ratio"], |rank, [stream, ratio]| {
            Some(Ranked { setting: stream? as usize / orders, rank, mean: ratio?, sd: None, support: None })
        });
        points.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let name = "bound / observed";
        let remark = "A setting counts with its tightest theorem and order. ";
        let shown = Shown { name, ranked_by: name, prefers_low: true, remark, blanks: "have no bound" };
        let figures = line_figures(grids, &points, shown, false).into_iter().chain(maps::heat_maps(
            &best_first(grids, &points),
            &points,
            shown,
        ));
        figures.filter(|_| !points.is_empty()).collect()
    }

    fn importance_figure(&self, learners: &[&str]) -> Option<Figure> {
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
        let has_several = learners.len() > 1;
        let name = |(learner, term, _): &(String, String, f64)| {
            let term = Vec::from_iter(term.split(':').map(label)).join(" × ");
            escaped(if has_several { format!("{learner}: {term}") } else { term })
        };
        let colour = |(learner, term, _): &(String, String, f64)| {
            let learner = learners.iter().position(|own| *own == learner.trim()).unwrap_or(0);
            Style { learner, variant: 0 }.colour(if term.contains(':') { 0.45 } else { 1.0 })
        };
        let bars = json!({
            "type": "bar", "orientation": "h", "y": Vec::from_iter(terms.iter().map(name)),
            "x": Vec::from_iter(terms.iter().map(|term| compact(term.2))), "hovertemplate": "%{x:.1%}<extra></extra>",
            "marker": { "color": Vec::from_iter(terms.iter().map(colour)) },
        });
        let xaxis = with(axis("Share of the variance", "linear"), json!({ "tickformat": ".0%" }));
        (!terms.is_empty()).then(|| Figure {
            kind: "importance",
            title: Title::about(self.metric(), |metric| format!("What explains {metric}")),
            note: String::new(),
            caption: "Each parameter alone, and each pair's interaction in a paler colour. The shares depend on the ranges that were swept.".into(),
            traces: vec![bars],
            layout: json!({ "xaxis": xaxis, "yaxis": { "type": "category", "autorange": "reversed", "automargin": true, "ticksuffix": " " } }),
        })
    }

    fn name_of_rank(&self, grids: &[Grid], rank: usize) -> String {
        self.name(grids, &Record::at(&self.summary, rank))
    }

    fn curve_figures(&self, grids: &[Grid]) -> Vec<Figure> {
        let (count, mut curves) = (learners(grids).len(), BTreeMap::new());
        let per_learner = match count {
            _ if self.summary.rows().len() <= MOST_CURVES => MOST_CURVES,
            1 => LEADING_CURVES,
            _ => 1,
        };
        // The table has the best setting first, and each setting's rows together.
        let rows = self.curves.filter_map(["setting"], |row, [setting]| Some((row, setting? as usize)));
        for (rank, own) in rows.chunk_by(|a, b| a.1 == b.1).enumerate() {
            let learner = grid_of(grids, own[0].1).map_or(0, |grid| grid.learner);
            let earlier: &mut Vec<Curve> = curves.entry(learner).or_default();
            if earlier.len() < per_learner {
                let points = Vec::from_iter(own.iter().map(|&(row, _)| Record::at(&self.curves, row)));
                earlier.push(Curve {
                    name: self.name(grids, &points[0]),
                    learner,
                    is_winner: rank == 0,
                    points,
                });
            }
        }
        let title = |words: &str| capitalised(&format!("{words} against rounds"));
        curve_figures(
            &Vec::from_iter(curves.into_values().flatten()),
            self.online_metric(),
            count,
            title,
            title,
        )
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
        let styles =
            Style::of_each(&Vec::from_iter(grids.iter().map(|grid| grid.learner)), learners(grids).len());
        let of_grid = |(at, grid): (usize, &Grid)| {
            let own = Vec::from_iter(
                points.iter().copied().filter(|(_, point)| grid.settings.contains(&point.setting)),
            );
            let own = thinned(own, points.len());
            (!own.is_empty()).then(|| {
                series(&grid.name, &own, json!({ "mode": "markers", "marker": styles[at].marker(own.len()) }))
            })
        };
        let (count, steps) =
            (front.len(), json!({ "mode": "lines", "line": { "color": INK, "width": 1, "shape": "vh" } }));
        let xaxis = metric_axis("support", points.iter().map(|&(support, _)| support), 9.0);
        (points.len() > 1).then(|| Figure {
            kind: "pareto",
            title: Title::about(self.metric(), |metric| format!("{metric} against support size")),
            note: if points.len() > MOST_MARKERS { format!("About {MOST_MARKERS} of the {} settings are drawn.", points.len()) } else { String::new() },
            caption: "No setting is both better and smaller than one on the front.".into(),
            traces: [series("Pareto front", &thinned(front, count), steps)].into_iter().chain(grids.iter().enumerate().filter_map(of_grid)).collect(),
            layout: json!({ "xaxis": xaxis, "yaxis": metric_axis(self.metric(), points.iter().map(|(_, point)| point.mean), 5.0) }),
        })
    }
}

/// Subsamples one group evenly, so that the `total` items of all groups give about `MOST_MARKERS` markers at most.
fn thinned<T>(items: Vec<T>, total: usize) -> Vec<T> {
    items.into_iter().step_by(total.div_ceil(MOST_MARKERS).max(1)).collect()
}
