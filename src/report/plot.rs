//! Figures in Plotly's JSON, which the page draws and the Python package exposes.

use serde_json::{Value, json};

use super::html::escaped;
use crate::words::{number_text, to_digits};

const COLOURS: [[u8; 3]; 8] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [230, 159, 0],
    [86, 180, 233],
    [51, 34, 136],
    [85, 85, 85],
];
const DASHES: [&str; 4] = ["solid", "dash", "dot", "dashdot"];
const SYMBOLS: [&str; 4] = ["circle", "diamond", "square", "cross"];
pub(super) const INK: &str = "#1d2330";

pub(super) struct Figure {
    pub kind: &'static str,
    /// Plain text, as is the caption.
    pub title: String,
    pub caption: String,
    pub traces: Vec<Value>,
    pub layout: Value,
}

/// A mean and its standard deviation along an axis.
pub(super) struct Line {
    pub name: String,
    pub x: Vec<Value>,
    pub y: Vec<[Option<f64>; 2]>,
}

/// Rounds to about five significant digits, which keeps the page small.
pub(super) fn compact(value: f64) -> f64 {
    match 4.0 - value.abs().log10().floor() {
        decimals @ 1.0..=22.0 => {
            (value * 10_f64.powi(decimals as i32)).round() / 10_f64.powi(decimals as i32)
        }
        _ if value.abs() >= 1.0 => value.round(),
        _ => value,
    }
}

pub(super) fn label(name: &str) -> &str {
    match name {
        "gamma1" => "γ₁ (gamma1)",
        "gamma2" => "γ₂ (gamma2)",
        "kappa" => "κ (kappa)",
        "eta" => "η (eta)",
        "support" => "support size",
        other => other,
    }
}

pub(super) fn short(value: &Value) -> String {
    value
        .as_f64()
        .map_or_else(|| value.as_str().unwrap_or_default().into(), |number| number_text(to_digits(number, 3)))
}

/// Merges the keys of `more` into `base`.
pub(super) fn with(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

pub(super) fn colour(at: usize, opacity: f64) -> String {
    let [red, green, blue] = COLOURS[at % COLOURS.len()];
    format!("rgba({red},{green},{blue},{opacity})")
}

pub(super) fn marker(at: usize, points: usize) -> Value {
    let symbol = SYMBOLS[at / COLOURS.len() % SYMBOLS.len()];
    json!({ "color": colour(at, 0.8), "symbol": symbol, "size": if points > 100 { 4 } else { 8 } })
}

pub(super) fn axis(name: &str, scale: &str) -> Value {
    json!({
        "title": { "text": label(name), "standoff": 8 }, "type": scale, "zeroline": false, "gridcolor": "#e6e9ef",
        "automargin": true, "exponentformat": "power", "minexponent": 5,
    })
}

pub(super) fn extremes(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values
        .into_iter()
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], x| [least.min(x), most.max(x)])
}

/// A logarithmic axis is labelled at powers of ten, unless it has too few values.
pub(super) fn parameter_axis(name: &str, scale: &str, distinct: &[&Value]) -> Value {
    let [least, most] = extremes(distinct.iter().filter_map(|value| value.as_f64()));
    let ticks = match scale {
        "category" => json!({ "nticks": 10 }),
        _ if distinct.len() <= 8 => {
            json!({ "tickvals": distinct, "ticktext": Vec::from_iter(distinct.iter().map(|value| short(value))) })
        }
        "log" if most / least >= 100.0 => json!({ "dtick": ((most / least).log10() / 8.0).ceil() }),
        "log" => json!({ "dtick": "D2" }),
        _ => Value::Null,
    };
    with(axis(name, scale), ticks)
}

/// An axis that is logarithmic if the values span a factor of `times`, so that a few poor settings do not flatten the rest.
pub(super) fn wide_axis(name: &str, values: impl IntoIterator<Item = f64>, times: f64) -> Value {
    match extremes(values) {
        [least, most] if least <= 0.0 || most < times * least => axis(name, "linear"),
        [least, most] if most < 1000.0 * least => {
            with(axis(name, "log"), json!({ "dtick": "D2", "tickformat": "~g" }))
        }
        _ => axis(name, "log"),
    }
}

impl Line {
    fn traces(&self, at: usize, mode: &str) -> impl Iterator<Item = Value> + use<> {
        let edge = |sign: f64| self.y.iter().map(move |&[mean, sd]| Some(compact(mean? + sign * sd?)));
        let band = edge(1.0).chain(edge(-1.0).rev()).collect::<Option<Vec<_>>>().map(|y| {
            json!({
                "x": Vec::from_iter(self.x.iter().chain(self.x.iter().rev())), "y": y, "mode": "none", "fill": "toself",
                "fillcolor": colour(at, 0.13), "hoverinfo": "skip", "showlegend": false, "legendgroup": at.to_string(),
            })
        });
        band.into_iter().chain([json!({
            "name": escaped(&self.name), "x": self.x, "y": Vec::from_iter(self.y.iter().map(|[mean, _]| mean.map(compact))),
            "mode": mode, "line": { "color": colour(at, 1.0), "dash": DASHES[at / COLOURS.len() % DASHES.len()], "width": 2 },
            "marker": { "size": 5 }, "legendgroup": at.to_string(), "hoverlabel": { "namelength": -1 },
        })])
    }
}

impl Figure {
    /// A line without values is not drawn but still uses up a colour, so the other lines keep theirs.
    pub fn of_lines(kind: &'static str, title: String, lines: &[Line], [xaxis, yaxis]: [Value; 2]) -> Self {
        let traces =
            lines.iter().enumerate().filter(|(_, line)| line.y.iter().any(|[mean, _]| mean.is_some()));
        let mode =
            |line: &Line| if kind == "curves" || line.x.len() > 60 { "lines" } else { "lines+markers" };
        let has_bands = lines.iter().flat_map(|line| &line.y).any(|[_, sd]| sd.is_some());
        let caption = if has_bands { "Bands are ± one sd over orders. " } else { "" }.into();
        let traces = traces.flat_map(|(at, line)| line.traces(at, mode(line))).collect();
        Self { kind, title, caption, traces, layout: json!({ "xaxis": xaxis, "yaxis": yaxis }) }
    }

    pub fn of_curves(title: String, metric: &str, lines: &[Line]) -> Option<Self> {
        let axes = [with(axis("rounds", "linear"), json!({ "rangemode": "tozero" })), axis(metric, "linear")];
        let mut figure = Self::of_lines("curves", title, lines, axes);
        if metric.starts_with("window_") {
            figure.caption += "Each point covers the rounds since the one before, so drift shows.";
        }
        (!figure.traces.is_empty()).then_some(figure)
    }

    fn full_layout(&self) -> Value {
        let shown = self
            .traces
            .iter()
            .filter(|trace| trace["showlegend"] != false && self.layout["showlegend"] != false);
        let lengths = Vec::from_iter(shown.filter_map(|trace| Some(trace["name"].as_str()?.chars().count())));
        let columns = (1040 / (90 + 11 * lengths.iter().max().unwrap_or(&0))).max(1);
        let legend = if lengths.len() > 1 { 20 * lengths.len().div_ceil(columns) } else { 0 };
        let common = json!({
            "title": { "text": escaped(&self.title), "x": 0, "xref": "paper", "font": { "size": 15 } },
            "height": 400 + legend, "margin": { "l": 60, "r": 20, "t": 40, "b": 60 + legend },
            "font": { "family": "system-ui, sans-serif", "color": INK }, "plot_bgcolor": "#fff", "showlegend": lengths.len() > 1,
            "legend": { "orientation": "h", "yanchor": "top", "y": -0.19, "tracegroupgap": 0, "font": { "size": 11 } },
        });
        with(common, self.layout.clone())
    }
}

/// Each figure as JSON, with a unique name that can serve as a file name.
pub(super) fn describe(figures: Vec<Figure>) -> Vec<Value> {
    let mut names: Vec<String> = Vec::new();
    let describe = |figure: Figure| {
        let words =
            figure.title.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_+".contains(letter));
        let plain = Vec::from_iter(words.filter(|word| !word.is_empty()).take(16)).join("-").to_lowercase();
        let mut candidates =
            [plain.clone()].into_iter().chain((2..).map(|number| format!("{plain}-{number}")));
        names.extend(candidates.find(|name| !names.contains(name)));
        json!({
            "name": names.last(), "kind": figure.kind, "caption": figure.caption.trim_end(),
            "layout": figure.full_layout(), "data": figure.traces,
        })
    };
    figures.into_iter().map(describe).collect()
}
