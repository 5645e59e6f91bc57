//! What a page says about `bounds.csv`: a line at the top, a table of outcomes, and a figure.

use std::collections::BTreeMap;

use serde_json::json;

use super::html::{Section, escaped, table};
use super::plot::{Figure, INK, Style, Title, compact, extremes, metric_axis};
use super::record::{Record, records};
use super::sheet::Sheet;
use crate::results::Table;
use crate::words::{counted, number_text, to_digits};

const MOST_MARKERS: usize = 3000;
const FORMS: &str = "A requested bound uses the γ₁ and κ that were asked for, and a realised one the values that the run met.";
const VACUOUS: &str = "A vacuous bound allows an error in every round, so it says nothing.";

fn is(record: &Record, column: &str, word: &str) -> bool {
    record.cell(column).to_string() == word
}

/// Whether any bound failed, and how tight they were.
pub(super) fn verdict(bounds: &Table) -> String {
    let (mut counts, mut ratios) = ([0; 3], Vec::new());
    for record in records(bounds) {
        let events = [("holds", "true"), ("holds", "false"), ("vacuous", "true")];
        counts
            .iter_mut()
            .zip(events)
            .for_each(|(count, (column, word))| *count += usize::from(is(&record, column, word)));
        ratios.extend(record.number("ratio"));
    }
    let [holding, failing, vacuous] = counts;
    let mut text = match (holding, failing) {
        (0, 0) => "No theorem applies, so no bound was checked.".into(),
        (_, 0) => format!("No bound failed, of {holding} checked."),
        _ => format!("{} FAILED, of {} checked.", counted(failing, "bound"), holding + failing),
    };
    ratios.sort_by(f64::total_cmp);
    if !ratios.is_empty() {
        let [least, median] = [0, ratios.len() / 2].map(|at| number_text(to_digits(ratios[at], 3)));
        text += &format!(" The tightest is {least} times what was observed, and the median {median} times.");
    }
    if vacuous > 0 {
        text += &format!(" Vacuous: {vacuous}. {VACUOUS}");
    }
    format!("<p id=verdict{}>{text}</p>", if failing > 0 { " class=failed" } else { "" })
}

pub(super) fn section(bounds: &Table) -> Section {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for record in records(bounds) {
        let outcome = match record.cell("holds").to_string().as_str() {
            "true" if is(&record, "vacuous", "true") => "holds, but is vacuous".into(),
            "true" => "holds".into(),
            "false" => "FAILS".into(),
            _ => format!("no bound: {}", record.cell("reason")),
        };
        *counts
            .entry([record.cell("theorem").to_string(), record.cell("form").to_string(), outcome])
            .or_default() += 1;
    }
    let rows = counts.into_iter().map(|(key, count)| key.into_iter().chain([count.to_string()]).collect());
    let sheet = Sheet::new(["statement", "form", "outcome", "streams"], rows, 3);
    ("Bounds", format!("<p>{FORMS} {VACUOUS}</p>{}", table("bounds", &sheet)))
}

/// Observed against bound. `learner_of` gives a row's index in `learners`.
pub(super) fn figure(
    bounds: &Table,
    learners: &[&str],
    learner_of: impl Fn(&Record) -> usize,
) -> Option<Figure> {
    let (mut series, mut failures) = (BTreeMap::<(usize, String), Vec<[f64; 3]>>::new(), Vec::new());
    for record in records(bounds) {
        let [Some(bound), Some(observed), Some(stream)] =
            ["bound", "observed", "stream"].map(|name| record.number(name))
        else {
            continue;
        };
        let point = [compact(bound), compact(observed), stream];
        if is(&record, "holds", "false") {
            failures.push(point);
        // The lemmas' sums are often negative, which a logarithmic axis cannot show.
        } else if bound.min(observed) > 0.0 {
            let statement = format!("{}, {}", record.cell("theorem"), record.cell("form"));
            series.entry((learner_of(&record), statement)).or_default().push(point);
        }
    }
    let holding: usize = series.values().map(Vec::len).sum();
    for points in series.values_mut() {
        points.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
        *points = points.iter().copied().step_by(holding.div_ceil(MOST_MARKERS)).collect();
    }
    let drawn: usize = series.values().map(Vec::len).sum();
    let ends = extremes(
        series.values().flatten().chain(&failures).flat_map(|&[bound, observed, _]| [bound, observed]),
    );
    let [_, most_observed] = extremes(series.values().flatten().chain(&failures).map(|point| point[1]));
    // Bounds can be far above anything observed, and the line need not follow them there.
    let line = [ends[0], ends[1].min(3.0 * most_observed.abs())];
    let markers = |name: String, points: &[[f64; 3]], marker| {
        let [x, y] = [0, 1].map(|at| Vec::from_iter(points.iter().map(|point| point[at])));
        let text = Vec::from_iter(points.iter().map(|point| format!("stream {}", point[2])));
        json!({ "name": escaped(name), "x": x, "y": y, "text": text, "mode": "markers", "marker": marker })
    };
    let mut traces = vec![
        json!({ "name": "observed = bound", "x": line, "y": line, "mode": "lines", "line": { "color": INK, "width": 1 } }),
    ];
    let styles = Style::of_each(&Vec::from_iter(series.keys().map(|&(learner, _)| learner)), learners.len());
    for (((learner, statement), points), style) in series.iter().zip(styles) {
        let name = if learners.len() > 1 {
            format!("{}: {statement}", learners[*learner])
        } else {
            statement.clone()
        };
        traces.push(markers(name, points, style.marker(drawn)));
    }
    let cross = json!({ "color": "#d00000", "symbol": "x", "size": 11 });
    traces.extend((!failures.is_empty()).then(|| markers("FAILS".into(), &failures, cross)));
    let note = format!(
        "Of {holding} statements that hold, {drawn} are drawn, with the tightest of each kind. Every failure is drawn."
    );
    (drawn + failures.len() > 0).then(|| Figure {
        kind: "bounds",
        title: Title::new("Observed against bound", "Observed against bound"),
        caption: format!("A statement holds on or below the line. Sums below 0 that hold are left out. {FORMS}"),
        note: if drawn < holding { note } else { String::new() },
        traces,
        layout: json!({ "xaxis": metric_axis("bound", ends, 1.0), "yaxis": metric_axis("observed", line, 1.0) }),
    })
}
