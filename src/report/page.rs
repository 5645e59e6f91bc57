//! The page of a sweep.

use std::collections::BTreeMap;

use serde_json::json;

use super::grids::Grid;
use super::html::{FIGURES, each, escaped, page, table, warnings};
use super::leaders::spread;
use super::plot::describe;
use super::record::{Record, records, short};
use super::sheet::Sheet;
use super::{LEADERS, Report};
use crate::results::LEVEL;
use crate::results::metrics::SUPPORT;

fn sheet<const N: usize>(header: [&str; N], rows: Vec<Vec<String>>) -> Sheet {
    Sheet { header: header.map(String::from).into(), rows, bold: Vec::new() }
}

impl Report<'_> {
    /// The page that `report.html` holds.
    pub fn html(&self) -> String {
        let (overview, (leaders, more), (figures, cubes)) =
            (&self.overview, self.leaders(LEADERS), self.figures());
        let more = if more > 0 { format!(" {more} more are in summary.csv.") } else { String::new() };
        let grids = &Grid::all(overview);
        let sections = [
            self.winner(grids),
            warnings(&overview.warnings),
            FIGURES.into(),
            format!(
                "<h2>Settings</h2><p>Mean ± sd over each setting's streams. Click a heading to sort.{more}</p>"
            ),
            table("settings", &leaders),
            self.comparisons_section(grids),
            self.bounds_section(),
            format!("<h2>Data</h2><ul id=notes>{}</ul>", each("li", &overview.notes)),
            format!("<h2>Reproduce it</h2><pre id=command>{}</pre>", escaped(&overview.command)),
            format!(
                "<p>As <code>experiment.toml</code>:</p><pre id=experiment>{}</pre>",
                escaped(&overview.experiment_file)
            ),
            format!(
                "<footer>streamsweep {}, on {}</footer>",
                escaped(&overview.program_version),
                escaped(&overview.device)
            ),
        ];
        page(&sections, &json!({ "metric": self.metric(), "figures": describe(figures), "cubes": cubes }))
    }

    fn winner(&self, grids: &[Grid]) -> String {
        let Some(best) = records(&self.summary).next() else { return "<h1>No settings</h1>".into() };
        let mut metrics = vec![self.metric(), self.online_metric(), self.held_out_metric(), SUPPORT.name];
        metrics = (0..metrics.len())
            .filter(|&at| !metrics[..at].contains(&metrics[at]))
            .map(|at| metrics[at])
            .collect();
        metrics.retain(|metric| best.moments(metric)[0].is_some());
        let figures = metrics
            .iter()
            .map(|metric| format!("<div><b>{}</b>{}</div>", spread(best.moments(metric)), escaped(metric)));
        let (settings, streams) = (self.summary.rows().len(), self.overview.streams);
        let lead = match settings {
            1 => format!("One setting; streams: {streams}"),
            _ => format!("The best of {settings} settings by {}; streams: {streams}", self.metric()),
        };
        format!(
            "<p class=lead>{}</p><h1 id=winner>{}</h1><div class=scores>{}</div>",
            escaped(lead),
            escaped(if settings == 1 { self.name_in_full(grids, &best) } else { self.name(grids, &best) }),
            figures.collect::<String>()
        )
    }

    fn comparisons_section(&self, grids: &[Grid]) -> String {
        let row = |(record, rank): (Record, usize)| {
            let [mean, low, high, difference, p] =
                ["mean", "interval_low", "interval_high", "difference", "p_adjusted"]
                    .map(|name| short(record.cell(name)));
            let verdict = match record.number("p_adjusted") {
                Some(p) if p < LEVEL => "worse",
                Some(_) => "within noise",
                None => "the winner",
            };
            let cells = [
                rank.to_string(),
                self.name(grids, &record),
                mean,
                format!("{low} to {high}"),
                difference,
                p,
                verdict.into(),
            ];
            record.number("interval_low").map(|_| cells.to_vec())
        };
        let rows: Vec<_> = records(&self.comparisons).zip(1..).filter_map(row).collect();
        let body = match rows.is_empty() {
            true => "<p>One order of the data cannot show how much the order matters. Pass <code>--permutations=5</code>.</p>".into(),
            false => {
                let header = ["rank", "setting", self.metric(), "95% interval", "difference", "adjusted p", "verdict"];
                "<p>Each leader against the winner, by a paired t-test over the orders that they share, with Holm's \
                 correction for the number of comparisons. These measure sensitivity to the order of the data, not to \
                 the sample: other data could rank them differently. The winner was picked from these same runs, which makes \
                 the tests optimistic; <code>streamsweep study</code> reports on fresh shuffles.</p>"
                    .to_owned()
                    + &table("comparisons", &sheet(header, rows))
            }
        };
        format!("<h2>Is the winner really better?</h2>{body}")
    }

    fn bounds_section(&self) -> String {
        let Some(bounds) = &self.bounds else { return String::new() };
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        for record in records(bounds) {
            let outcome = match record.cell("holds").to_string().as_str() {
                "true" if record.cell("vacuous").to_string() == "true" => "holds, but is vacuous".into(),
                "true" => "holds".into(),
                "false" => "FAILS".into(),
                _ => format!("no bound: {}", record.cell("reason")),
            };
            *counts
                .entry([record.cell("theorem").to_string(), record.cell("form").to_string(), outcome])
                .or_default() += 1;
        }
        let rows =
            counts.into_iter().map(|(key, count)| key.into_iter().chain([count.to_string()]).collect());
        format!(
            "<h2>Bounds</h2>{}",
            table("bounds", &sheet(["statement", "form", "outcome", "streams"], rows.collect()))
        )
    }
}
