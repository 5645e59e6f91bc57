//! Figures in Plotly's JSON, which the page draws and the Python package exposes.

use serde_json::{Value, json};

use super::html::escaped;
use crate::results::Metric;
use crate::words::{number_text, to_digits};

/// Mostly Okabe and Ito's colours and Tol's, which colour-blind readers can tell apart.
const COLOURS: [[u8; 3]; 12] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [230, 159, 0],
    [136, 34, 85],
    [51, 34, 136],
    [85, 85, 85],
    [86, 180, 233],
    [153, 153, 51],
    [170, 68, 200],
    [0, 80, 60],
];
/// Five dashes and twelve colours give 60 learners a pair each.
const DASHES: [&str; 5] = ["solid", "7px,3px", "2px,2px", "8px,2px,2px,2px", "13px,4px"];
const SYMBOLS: [&str; 6] = ["circle", "diamond-open", "square", "cross", "triangle-up-open", "hourglass"];
pub(super) const INK: &str = "#1d2330";

#[derive(Default)]
pub(super) struct Figure {
    pub kind: &'static str,
    pub title: Title,
    /// Plain text. The note says what the axes or colours cut off, and is drawn into a saved figure.
    pub caption: String,
    pub note: String,
    pub traces: Vec<Value>,
    pub layout: Value,
}

/// A title for readers, and the same with a column's name, from which the figure gets its file name.
#[derive(Default)]
pub(super) struct Title {
    text: String,
    name: String,
}

impl Title {
    pub fn new(text: impl Into<String>, name: impl Into<String>) -> Self {
        Self { text: text.into(), name: name.into() }
    }

    pub fn about(column: &str, write: impl Fn(&str) -> String) -> Self {
        Self { text: capitalised(&write(&in_words(column))), name: write(label(column)) }
    }
}

/// How a line or a set of markers is drawn.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Style {
    /// Chooses the colour and the dash, which a learner keeps on the whole page.
    pub learner: usize,
    /// Tells several series of one learner apart, by their markers.
    pub variant: usize,
}

impl Style {
    /// The style of each series of a figure, given its learner. A page with one learner can spend the colours on series.
    pub fn of_each(series: &[usize], learners: usize) -> Vec<Self> {
        let style = |(at, &learner): (usize, &usize)| match learners {
            1 => Self { learner: at, variant: 0 },
            _ => Self { learner, variant: series[..at].iter().filter(|&&other| other == learner).count() },
        };
        series.iter().enumerate().map(style).collect()
    }

    pub fn colour(self, opacity: f64) -> String {
        let [red, green, blue] = COLOURS[self.learner % COLOURS.len()];
        format!("rgba({red},{green},{blue},{opacity})")
    }

    pub fn line(self, width: f64) -> Value {
        json!({ "color": self.colour(1.0), "dash": DASHES[self.learner % DASHES.len()], "width": width })
    }

    pub fn marker(self, points: usize) -> Value {
        let symbol = SYMBOLS[(self.variant + 3 * (self.learner / COLOURS.len())) % SYMBOLS.len()];
        json!({ "color": self.colour(1.0), "symbol": symbol, "size": if points > 100 { 4 } else { 6 } })
    }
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

/// A parameter's name, with its symbol.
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

/// A metric's column in words, such as `held-out error` for `test_error`.
pub(super) fn in_words(column: &str) -> String {
    let (prefix, name) = match column.split_once('_') {
        Some(("test", name)) => ("held-out ", name),
        Some(("window", name)) => ("windowed ", name),
        _ if ["error_rate", "balanced_error", "f1", "mae", "rmse"].contains(&column) => ("online ", column),
        _ if ["loss", "cost"].contains(&column) => ("cumulative ", column),
        _ => ("", column),
    };
    let words = match name {
        "error_rate" => "error",
        "mae" => "mean absolute error",
        "rmse" => "RMS error",
        "f1" => "F1",
        "macro_f1" => "macro F1",
        "auc" => "AUC",
        other => label(other),
    };
    format!("{prefix}{}", words.replace('_', " "))
}

pub(super) fn capitalised(text: &str) -> String {
    let first = text.chars().next().filter(char::is_ascii_lowercase).map_or(0, char::len_utf8);
    text[..first].to_ascii_uppercase() + &text[first..]
}

pub(super) fn is_share(column: &str) -> bool {
    Metric::named(column.trim_start_matches("window_")).is_some_and(Metric::is_share)
}

/// The heading of a metric's axis or column, such as `Online error (%)`.
pub(super) fn heading(column: &str) -> String {
    capitalised(&in_words(column)) + if is_share(column) { " (%)" } else { "" }
}

/// The tick format of a metric's axis or colour bar. The data stays in the units of the tables.
pub(super) fn tick_format(column: &str) -> &'static str {
    if is_share(column) { ".4~p" } else { "" }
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

pub(super) fn axis(title: &str, scale: &str) -> Value {
    json!({
        "title": { "text": title, "standoff": 8 }, "type": scale, "zeroline": false, "gridcolor": "#e6e9ef",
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
    with(axis(if name == "budget" { "Budget" } else { label(name) }, scale), ticks)
}

/// A metric's axis. It is logarithmic if the values span a factor of `times`, so that poor settings do not flatten the rest.
pub(super) fn metric_axis(column: &str, values: impl IntoIterator<Item = f64>, times: f64) -> Value {
    let own = |scale| with(axis(&heading(column), scale), json!({ "tickformat": tick_format(column) }));
    match extremes(values) {
        [least, most] if least <= 0.0 || most < times * least => own("linear"),
        [least, most] if most < 1000.0 * least => {
            let format = if is_share(column) { tick_format(column) } else { "~g" };
            with(own("log"), json!({ "dtick": "D2", "tickformat": format }))
        }
        _ => own("log"),
    }
}

impl Figure {
    fn full_layout(&self) -> Value {
        let named =
            self.traces.iter().filter(|trace| trace["showlegend"] != false && trace["name"].is_string());
        let common = json!({
            "title": { "text": escaped(&self.title.text), "x": 0, "xref": "paper", "font": { "size": 15 } },
            "margin": { "l": 60, "r": 20, "t": 60, "b": 60 }, "plot_bgcolor": "#fff", "showlegend": named.count() > 1,
            "font": { "family": "Helvetica, Arial, sans-serif", "color": INK }, "legend": { "tracegroupgap": 0 },
        });
        with(common, self.layout.clone())
    }
}

/// Each figure as JSON, with a unique name that can serve as a file name.
pub(super) fn describe(figures: Vec<Figure>) -> Vec<Value> {
    let mut names: Vec<String> = Vec::new();
    let describe = |figure: Figure| {
        let words =
            figure.title.name.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_+".contains(letter));
        let plain = Vec::from_iter(words.filter(|word| !word.is_empty()).take(16)).join("-").to_lowercase();
        let mut candidates =
            [plain.clone()].into_iter().chain((2..).map(|number| format!("{plain}-{number}")));
        names.extend(candidates.find(|name| !names.contains(name)));
        json!({
            "name": names.last(), "kind": figure.kind, "title": figure.title.text, "caption": figure.caption.trim_end(),
            "note": figure.note, "layout": figure.full_layout(), "data": figure.traces,
        })
    };
    figures.into_iter().map(describe).collect()
}
