//! Heat maps of pairs of parameters, facets over a third parameter, and the data for the page's interactive explorer.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::grids::{Axis, Grid, Ranked, Shown, scale};
use super::plot::{
    Figure, Title, compact, heading, in_words, label, parameter_axis, short, tick_format, with,
};
use crate::results::{Metric, Table};

/// A longer axis is thinned into this many bands, which keeps the page small.
const MOST_CELLS_A_SIDE: usize = 160;
const MOST_CELLS_A_FACET_SIDE: usize = 48;
const MOST_MAPS: usize = 6;
const MOST_FACETS: usize = 6;
/// The limit on the explorer's cells, summed over all grids.
const MOST_CELLS: usize = 1 << 13;

const CUT_OFF: &str = "The colour scale is cut off: the worst tenth of the cells share one colour.";

/// An axis of a heat map.
struct Side {
    bands: usize,
    /// Each band's first value as text, and where it is drawn; and the edges of the cells.
    texts: Vec<String>,
    places: Vec<Value>,
    edges: Vec<Value>,
    style: Value,
}

impl Side {
    fn new(axis: &Axis, most: usize) -> Self {
        let (ticks, scale) = (axis.ticks(most), scale(axis.sorted.iter().copied()));
        let texts = Vec::from_iter(ticks.iter().map(|tick| short(tick)));
        let style =
            with(parameter_axis(axis.name, scale, &ticks), json!({ "showgrid": false, "ticks": "outside" }));
        let bands = ticks.len();
        if scale == "category" {
            // Positions, since two values may have the same short text.
            let named = Vec::from_iter((0..bands).step_by(bands.div_ceil(10)));
            let ticktext = Vec::from_iter(named.iter().map(|&at| &texts[at]));
            let own = json!({ "type": "linear", "tickvals": named, "ticktext": ticktext, "range": [-0.5, bands as f64 - 0.5] });
            let (places, edges) = (
                (0..bands).map(Value::from).collect(),
                (0..=bands).map(|at| json!(at as f64 - 0.5)).collect(),
            );
            return Self { bands, places, edges, style: with(style, own), texts };
        }
        // Cells reach halfway to their neighbours, on the axis's own scale.
        let at = Vec::from_iter(
            ticks.iter().filter_map(|tick| tick.as_f64()).map(|x| if scale == "log" { x.log10() } else { x }),
        );
        let padded = [&[2.0 * at[0] - at[1]], &at[..], &[2.0 * at[bands - 1] - at[bands - 2]]].concat();
        let edges = Vec::from_iter(padded.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0));
        let style = with(style, json!({ "range": [edges[0], edges[bands]] }));
        let edges =
            edges.into_iter().map(|x| json!(if scale == "log" { 10_f64.powf(x) } else { x })).collect();
        Self { bands, texts, places: ticks.into_iter().cloned().collect(), edges, style }
    }
}

type Cells = Vec<Vec<Option<f64>>>;

/// Two parameters of a grid.
struct Plane<'a> {
    grid: &'a Grid<'a>,
    axes: [&'a Axis<'a>; 2],
    sides: [Side; 2],
}

/// A colour scale shared by `maps`, caption text about blank cells, and a note if the scale is cut off.
fn colour_axis(maps: &[Cells], shown: Shown) -> (Value, String, String) {
    let cells = || maps.iter().flatten().flatten();
    let mut sorted = Vec::from_iter(cells().flatten().copied());
    sorted.sort_by(|a, b| if shown.prefers_low { a.total_cmp(b) } else { b.total_cmp(a) });
    let bar = json!({ "thickness": 14, "tickformat": tick_format(shown.name), "title": { "text": heading(shown.name), "side": "right" } });
    let mut axis = json!({ "colorscale": "Viridis", "reversescale": shown.prefers_low, "colorbar": bar });
    let mut note = String::new();
    let caption =
        if cells().any(Option::is_none) { format!("Blank cells {}. ", shown.blanks) } else { String::new() };
    // A few very bad settings would otherwise use up the whole scale.
    if let [best, .., worst] = sorted[..]
        && let end = sorted[(sorted.len() - 1) * 9 / 10]
        && sorted.len() > 40
        && best != end
        && end != worst
        && shown.name != "support"
    {
        axis = with(axis, json!({ "cmin": best.min(end), "cmax": best.max(end) }));
        note += CUT_OFF;
    }
    (axis, caption, note)
}

impl<'a> Plane<'a> {
    fn new(grid: &'a Grid, axes: [&'a Axis; 2], most: usize) -> Self {
        Self { grid, axes, sides: axes.map(|axis| Side::new(axis, most)) }
    }

    fn place(&self, setting: usize) -> [usize; 2] {
        [0, 1].map(|at| self.axes[at].band(setting, self.sides[at].bands))
    }

    fn cells<'p>(
        &self,
        points: impl Iterator<Item = (usize, &'p Ranked)>,
        value: fn(&Ranked) -> Option<f64>,
    ) -> Cells {
        let mut best = vec![vec![None; self.sides[0].bands]; self.sides[1].bands];
        for (setting, point) in points {
            let [x, y] = self.place(setting);
            best[y][x].get_or_insert(point);
        }
        best.into_iter()
            .map(|row| row.into_iter().map(|point| value(point?).map(compact)).collect())
            .collect()
    }

    fn trace(&self, z: &Cells, shown: Shown) -> Value {
        let ([across, up], [x, y]) = (self.axes.map(|axis| axis.name), &self.sides);
        let text = Vec::from_iter(
            y.texts.iter().map(|y| Vec::from_iter(x.texts.iter().map(|x| format!("{x}, {y}")))),
        );
        let hover = format!("{across}, {up}: %{{text}}<br>{} %{{z:.5g}}<extra></extra>", shown.name);
        json!({ "type": "heatmap", "x": x.edges, "y": y.edges, "z": z, "text": text, "hovertemplate": hover, "coloraxis": "coloraxis" })
    }

    fn star(&self, setting: usize) -> Value {
        let ([x, y], marker) = (
            self.place(setting),
            json!({ "symbol": "star", "size": 14, "color": "#fff", "line": { "color": "#000", "width": 1 } }),
        );
        let [x, y] = [&self.sides[0].places[x], &self.sides[1].places[y]];
        json!({ "x": [x], "y": [y], "mode": "markers", "marker": marker, "hoverinfo": "skip", "cliponaxis": false })
    }

    fn title(&self, shown: Shown, facet: Option<&Axis>) -> Title {
        let ([across, up], by) =
            (self.axes.map(|axis| label(axis.name)), facet.map(|axis| format!(", by {}", label(axis.name))));
        let write = |metric: &str| {
            format!("{}: {metric} over {across} × {up}{}", self.grid.name, by.as_deref().unwrap_or_default())
        };
        Title::new(write(&in_words(shown.name)), write(label(shown.name)))
    }

    fn caption(&self, shown: Shown, facet: Option<&Axis>, colours: &str) -> String {
        let is_shown = |name: &&str| self.axes.iter().chain(&facet).any(|axis| axis.name == *name);
        let others =
            Vec::from_iter(self.grid.axes.iter().map(|axis| axis.name).filter(|name| !is_shown(name)))
                .join(", ");
        let best = in_words(shown.ranked_by);
        let others = if others.is_empty() {
            others
        } else {
            format!("Each cell is the setting with the best {best} over {others}. ")
        };
        format!("{}{others}The star is the setting with the best {best}. {colours}", shown.remark)
    }

    fn map(&self, points: &[Ranked], shown: Shown) -> Figure {
        let cells = [self.cells(self.grid.own(points), |point| Some(point.mean))];
        let ((colours, remarks, note), star) =
            (colour_axis(&cells, shown), self.grid.own(points).next().map(|(at, _)| self.star(at)));
        Figure {
            kind: "heat",
            title: self.title(shown, None),
            note,
            caption: self.caption(shown, None, &remarks),
            traces: [self.trace(&cells[0], shown)].into_iter().chain(star).collect(),
            layout: json!({ "xaxis": self.sides[0].style, "yaxis": self.sides[1].style, "coloraxis": colours, "showlegend": false }),
        }
    }

    /// A map for each of a few values of a third parameter.
    fn facets(
        &self,
        points: &[Ranked],
        third: &Axis,
        shown: Shown,
        value: fn(&Ranked) -> Option<f64>,
    ) -> Figure {
        let (all, count) = (third.sorted.len(), third.sorted.len().min(MOST_FACETS));
        let picks = Vec::from_iter((0..count).map(|at| at * (all - 1) / (count - 1)));
        let within = |pick: usize| self.grid.own(points).filter(move |&(at, _)| third.band(at, all) == pick);
        let maps = Vec::from_iter(picks.iter().map(|&pick| self.cells(within(pick), value)));
        let ((colours, remarks, note), best) = (colour_axis(&maps, shown), self.grid.own(points).next());
        let (mut traces, mut headings) = (Vec::new(), Vec::new());
        let mut layout = json!({ "yaxis": self.sides[1].style, "coloraxis": colours, "showlegend": false });
        for (at, (&pick, map)) in picks.iter().zip(&maps).enumerate() {
            let (number, width) =
                (if at == 0 { String::new() } else { (at + 1).to_string() }, 1.0 / count as f64);
            let domain = [at as f64 * width, (at as f64 + 0.92) * width];
            layout[format!("xaxis{number}")] =
                with(self.sides[0].style.clone(), json!({ "domain": domain, "anchor": "y" }));
            let star = best
                .filter(|&(setting, _)| third.band(setting, all) == pick)
                .map(|(setting, _)| self.star(setting));
            let own = [self.trace(map, shown)].into_iter().chain(star);
            traces.extend(own.map(|trace| with(trace, json!({ "xaxis": format!("x{number}") }))));
            headings.push(json!({
                "text": format!("{} = {}", third.name, short(third.sorted[pick])), "x": (domain[0] + domain[1]) / 2.0, "y": 1,
                "xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom", "showarrow": false,
            }));
        }
        let margin = json!({ "l": 60, "r": 20, "t": 70, "b": 60 });
        Figure {
            kind: "facets",
            title: self.title(shown, Some(third)),
            note,
            caption: self.caption(shown, Some(third), &remarks),
            traces,
            layout: with(layout, json!({ "annotations": headings, "margin": margin })),
        }
    }
}

/// Heat maps of the first grid, and then of the pairs of parameters with the most combinations of values.
pub(super) fn heat_maps(grids: &[&Grid], points: &[Ranked], shown: Shown) -> Vec<Figure> {
    let mut pairs = Vec::new();
    for &grid @ Grid { axes, .. } in grids {
        pairs.extend((0..axes.len()).flat_map(|b| (0..b).map(move |a| (grid, [&axes[a], &axes[b]]))));
    }
    pairs.sort_by_key(|(grid, axes)| {
        (grid.settings != grids[0].settings, Reverse(axes[0].sorted.len() * axes[1].sorted.len()))
    });
    pairs
        .into_iter()
        .take(MOST_MAPS)
        .map(|(grid, axes)| Plane::new(grid, axes, MOST_CELLS_A_SIDE).map(points, shown))
        .collect()
}

/// The indices of a grid's axes, longest first: the first two are a map's sides. η goes third, as it is best seen in slices.
fn by_merit(grid: &Grid) -> Vec<usize> {
    let mut order = Vec::from_iter(0..grid.axes.len());
    order.sort_by_key(|&at| Reverse(grid.axes[at].sorted.len()));
    if let Some(eta) = order.iter().position(|&at| grid.axes[at].name == "eta").filter(|_| order.len() > 2) {
        let eta = order.remove(eta);
        order.insert(2, eta);
    }
    order
}

/// Faceted maps of the ranking metric and the support size, for the first two grids with three or more parameters.
pub(super) fn facet_maps(grids: &[&Grid], points: &[Ranked], shown: Shown) -> Vec<Figure> {
    let mut figures = Vec::new();
    for grid in grids.iter().filter(|grid| grid.axes.len() > 2).take(2) {
        let [x, y, third] = [0, 1, 2].map(|at| &grid.axes[by_merit(grid)[at]]);
        let plane = Plane::new(grid, [x, y], MOST_CELLS_A_FACET_SIDE);
        figures.push(plane.facets(points, third, shown, |point| Some(point.mean)));
        if shown.name != "support" && grid.own(points).any(|(_, point)| point.support.is_some()) {
            figures.push(plane.facets(
                points,
                third,
                Shown { name: "support", prefers_low: true, ..shown },
                |point| point.support,
            ));
        }
    }
    figures
}

/// Every metric of the best setting in each cell of a grid, whose last axis varies fastest.
fn cube(grid: &Grid, points: &[Ranked], summary: &Table, most_cells: usize) -> Option<Value> {
    let mut bands = Vec::from_iter(grid.axes.iter().map(|axis| axis.sorted.len()));
    while bands.iter().product::<usize>() > most_cells {
        let longest = bands.iter_mut().max().filter(|longest| **longest > 2)?;
        *longest = longest.div_ceil(2);
    }
    let mut ranks = vec![None; bands.iter().product()];
    for (setting, point) in grid.own(points) {
        let cell = grid
            .axes
            .iter()
            .zip(&bands)
            .fold(0, |cell, (axis, &bands)| cell * bands + axis.band(setting, bands));
        ranks[cell].get_or_insert(point.rank);
    }
    let (best, rows) = (
        summary.numbers_at(grid.own(points).next()?.1.rank),
        Vec::from_iter(ranks.iter().map(|rank| rank.map(|rank| summary.numbers_at(rank)))),
    );
    let metric = |(column, name): (usize, &String)| {
        let metric = Metric::named(name.strip_suffix("_mean")?).filter(|_| best(column).is_some())?;
        let values = Vec::from_iter(rows.iter().map(|row| row.as_ref()?(column).map(compact)));
        let varies = values.iter().flatten().any(|&value| Some(value) != best(column).map(compact));
        varies.then(|| json!({ "name": metric.name, "label": heading(metric.name), "format": tick_format(metric.name), "prefers_low": !metric.is_higher_better, "values": values }))
    };
    let metrics = Vec::from_iter(summary.columns().iter().enumerate().filter_map(metric));
    let side = |(axis, &bands): (&Axis, &usize)| {
        let Side { texts, edges, style, .. } = Side::new(axis, bands);
        json!({ "name": axis.name, "label": label(axis.name), "texts": texts, "edges": edges, "style": style })
    };
    let (axes, is_thinned) = (
        Vec::from_iter(grid.axes.iter().zip(&bands).map(side)),
        grid.axes.iter().zip(&bands).any(|(axis, &bands)| bands < axis.sorted.len()),
    );
    (!metrics.is_empty()).then(|| {
        json!({ "learner": grid.name, "cut_off": CUT_OFF, "axes": axes, "order": by_merit(grid), "ranks": ranks, "metrics": metrics, "is_thinned": is_thinned })
    })
}

pub(super) fn cubes(grids: &[&Grid], points: &[Ranked], summary: &Table) -> Vec<Value> {
    let wide = Vec::from_iter(grids.iter().filter(|grid| grid.axes.len() > 1).take(MOST_MAPS));
    wide.iter().filter_map(|grid| cube(grid, points, summary, MOST_CELLS / wide.len())).collect()
}
