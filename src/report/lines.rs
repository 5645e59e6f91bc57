//! Figures of lines: a metric against rounds, or against a parameter.

use serde_json::{Value, json};

use super::html::escaped;
use super::plot::{Figure, Style, Title, axis, compact, extremes, in_words, metric_axis, with};
use super::record::Record;
use crate::results::Metric;

/// A mean and its standard deviation along an axis.
pub(super) struct Line {
    pub name: String,
    pub learner: usize,
    pub is_winner: bool,
    pub x: Vec<Value>,
    pub y: Vec<[Option<f64>; 2]>,
}

/// The points of one setting's learning curves.
pub(super) struct Curve<'t> {
    pub name: String,
    pub learner: usize,
    pub is_winner: bool,
    pub points: Vec<Record<'t>>,
}

fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    sorted.get((sorted.len().saturating_sub(1) as f64 * share).round() as usize).copied().unwrap_or(f64::NAN)
}

impl Line {
    fn means(&self) -> impl Iterator<Item = f64> {
        self.y.iter().filter_map(|&[mean, _]| mean)
    }

    fn band(&self, at: usize, style: Style) -> Option<Value> {
        let edge = |sign: f64| self.y.iter().map(move |&[mean, sd]| Some(compact(mean? + sign * sd?)));
        let y = edge(1.0).chain(edge(-1.0).rev()).collect::<Option<Vec<_>>>()?;
        Some(json!({
            "x": Vec::from_iter(self.x.iter().chain(self.x.iter().rev())), "y": y, "mode": "none", "fill": "toself",
            "fillcolor": style.colour(0.1), "hoverinfo": "skip", "showlegend": false, "legendgroup": at.to_string(),
        }))
    }

    fn trace(&self, at: usize, style: Style) -> Value {
        let has_markers = self.x.len() <= 12 || style.variant > 0;
        json!({
            "name": escaped(format!("{}{}", if self.is_winner { "★ " } else { "" }, self.name)),
            "x": self.x, "y": Vec::from_iter(self.y.iter().map(|[mean, _]| mean.map(compact))),
            "mode": if has_markers { "lines+markers" } else { "lines" },
            "line": style.line(if self.is_winner { 3.0 } else { 1.5 }),
            "marker": with(style.marker(0), json!({ "maxdisplayed": 12 })),
            "legendgroup": at.to_string(), "legendrank": if self.is_winner { 0 } else { at + 1 },
            "meta": { "learner": self.learner }, "hoverlabel": { "namelength": -1 },
        })
    }
}

/// The best and worst value to show, if a few failing lines or early points would take up much of a full axis.
/// `sign` is 1 where low values are good, and otherwise −1.
fn useful_range(lines: &[&Line], sign: f64) -> Option<[f64; 2]> {
    let badness =
        Vec::from_iter(lines.iter().map(|line| Vec::from_iter(line.means().map(|mean| sign * mean))));
    let typical = Vec::from_iter(badness.iter().map(|own| quantile(own.iter().copied(), 0.5)));
    let ([best, _], middle) = (extremes(typical.iter().copied()), quantile(typical.iter().copied(), 0.49));
    let limit = middle + 3.0 * (middle - best).max(0.35 * middle.abs());
    let good = || badness.iter().zip(&typical).filter(|&(_, &own)| own <= limit);
    // A good line is always in view at its middle and at its end.
    let kept = good().flat_map(|(own, &typical)| [typical, own[own.len() - 1]]);
    let end = kept.fold(quantile(good().flat_map(|(own, _)| own.iter().copied()), 0.9), f64::max);
    let [least, most] = extremes(badness.iter().flatten().copied());
    let end = end + 0.25 * (end - least);
    (lines.len() > 1 && end > least && end - least < 0.6 * (most - least))
        .then_some([sign * least, sign * end])
}

/// `learners` counts those of the whole page. The axis is logarithmic if the values span a factor of `times`.
pub(super) fn line_figure(
    title: Title,
    column: &str,
    lines: &[Line],
    learners: usize,
    xaxis: Value,
    times: f64,
) -> Figure {
    let styles = Style::of_each(&Vec::from_iter(lines.iter().map(|line| line.learner)), learners);
    let mut drawn =
        Vec::from_iter(lines.iter().enumerate().filter(|(_, line)| line.means().next().is_some()));
    drawn.sort_by_key(|(_, line)| line.is_winner);
    let bands = Vec::from_iter(drawn.iter().filter_map(|&(at, line)| line.band(at, styles[at])));
    let caption = if bands.is_empty() { "" } else { "Bands are ± one sd over orders. " }.into();
    let traces =
        bands.into_iter().chain(drawn.iter().map(|&(at, line)| line.trace(at, styles[at]))).collect();

    let sign = if Metric::named(column).is_some_and(|metric| metric.is_higher_better) { -1.0 } else { 1.0 };
    let range = useful_range(&Vec::from_iter(drawn.iter().map(|&(_, line)| line)), sign)
        .filter(|_| column != "support");
    let (mut yaxis, mut note) =
        (metric_axis(column, lines.iter().flat_map(Line::means), times), String::new());
    if let Some(ends @ [_, end]) = range {
        yaxis = metric_axis(column, ends, times);
        let [low, high] =
            extremes(ends).map(|value| if yaxis["type"] == "log" { value.log10() } else { value });
        yaxis["range"] = json!([low - 0.05 * (high - low), high + 0.05 * (high - low)]);
        let is_beyond = |line: &&Line| sign * quantile(line.means(), 0.5) > sign * end;
        let beyond = Vec::from_iter(lines.iter().filter(is_beyond).map(|line| line.name.as_str())).join("; ");
        note = "The axis is cut off.".to_owned()
            + &if beyond.is_empty() { beyond } else { format!(" Mostly beyond it: {beyond}.") };
    }
    Figure { kind: "lines", title, caption, note, traces, layout: json!({ "xaxis": xaxis, "yaxis": yaxis }) }
}

/// The task's online `metric` so far and in windows, then the support size, loss and regret, where the curves have them.
/// `title` and `name` put the words for a quantity into the figure's title and its file name.
pub(super) fn curve_figures(
    curves: &[Curve],
    metric: &str,
    learners: usize,
    title: impl Fn(&str) -> String,
    name: impl Fn(&str) -> String,
) -> Vec<Figure> {
    let figure = |(column, plain): (String, String)| {
        let (title, column) = (Title::new(title(&in_words(&column)), name(&plain)), column.as_str());
        let line = |Curve { name, learner, is_winner, points }: &Curve| Line {
            name: name.clone(),
            learner: *learner,
            is_winner: *is_winner,
            x: points.iter().map(|point| point.number("rounds").into()).collect(),
            y: points.iter().map(|point| point.moments(column)).collect(),
        };
        let lines = Vec::from_iter(curves.iter().map(line));
        let xaxis = with(axis("Rounds", "linear"), json!({ "rangemode": "tozero" }));
        let mut figure =
            Figure { kind: "curves", ..line_figure(title, column, &lines, learners, xaxis, f64::INFINITY) };
        figure.caption += match column {
            "loss" => {
                "The loss is the task's own, such as the hinge loss. It depends on the size of a learner's scores."
            }
            "regret" => "Regret is the cumulative loss, less that of the comparator on the same rounds.",
            _ if column.starts_with("window_") => {
                "Each point covers the rounds since the one before, so drift shows."
            }
            _ => "",
        };
        (!figure.traces.is_empty()).then_some(figure)
    };
    let own = [
        (metric.into(), format!("online {metric}")),
        (format!("window_{metric}"), format!("windowed {metric}")),
    ];
    own.into_iter()
        .chain(["support", "loss", "regret"].map(|column| (column.into(), in_words(column))))
        .filter_map(figure)
        .collect()
}
