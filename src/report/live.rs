//! What a live sweep adds to the page: its leader's record, and which setting led when.

use serde_json::json;

use super::Report;
use super::grids::Grid;
use super::html::escaped;
use super::plot::{Figure, Style, Title, axis, compact, metric_axis};
use super::record::{Record, records};

/// The figure names at most this many settings.
const MOST_NAMED: usize = 30;

impl Report<'_> {
    /// The last row of `leader.csv`, and the column of it that matters most.
    fn present_leader(&self) -> Option<(Record<'_>, &'static str)> {
        let last = records(self.leader.as_ref()?).last()?;
        let metric = ["log_loss", "mae", "mean_cost"].into_iter().find(|name| last.number(name).is_some());
        Some((last, metric.unwrap_or("error_rate")))
    }

    /// For a live sweep, a sentence with the leader's own figure.
    pub fn about_leader(&self) -> Option<String> {
        let (last, metric) = self.present_leader()?;
        let (figure, rounds) = (compact(last.number(metric)?), last.cell("rounds"));
        Some(format!(
            "Predicting with the leader gave {metric} = {figure} over {rounds} rounds, before it saw each label."
        ))
    }

    pub(super) fn leader_figures(&self, grids: &[Grid]) -> Vec<Figure> {
        let (Some(table), Some((_, metric))) = (&self.leader, self.present_leader()) else {
            return Vec::new();
        };
        let column =
            |name: &str| Vec::from_iter(records(table).map(|record| record.number(name).map(compact)));
        let (rounds, window) = (
            Vec::from_iter(records(table).map(|record| record.number("rounds"))),
            format!("window_{metric}"),
        );
        let line = |(learner, (name, shown)): (usize, (&str, &str))| json!({ "x": rounds, "y": column(name), "name": shown, "mode": "lines", "line": Style { learner, variant: 0 }.line(1.5) });
        let record = Figure {
            kind: "leader",
            title: Title::about(metric, |name| format!("{name} of the leader")),
            traces: [(metric, "so far"), (&window, "since the point before")]
                .into_iter()
                .enumerate()
                .map(line)
                .collect(),
            layout: json!({ "xaxis": axis("rounds", "linear"), "yaxis": metric_axis(metric, column(metric).into_iter().flatten(), 1.0) }),
            ..Figure::default()
        };
        let (settings, mut led) = (column("setting"), Vec::new());
        let summary =
            records(&self.summary).filter(|record| settings.contains(&record.number("setting").map(compact)));
        led.extend(
            summary.map(|record| (record.number("setting").map(compact), escaped(self.name(grids, &record)))),
        );
        let name = |setting| {
            led.iter().take(MOST_NAMED).find(|own| own.0 == setting).map_or("another setting", |own| &own.1)
        };
        let names = Vec::from_iter(settings.iter().copied().map(name));
        let changes = Figure {
            kind: "leader",
            title: Title::new("Which setting led when", "leading setting"),
            traces: vec![
                json!({ "x": rounds, "y": names, "mode": "markers", "marker": Style::default().marker(names.len()) }),
            ],
            layout: json!({ "xaxis": axis("rounds", "linear"), "yaxis": { "type": "category", "automargin": true } }),
            ..Figure::default()
        };
        vec![changes, record]
    }
}
