//! The HTML page: one file that needs no network.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde_json::json;

use super::leaders::spread;
use super::record::{Record, records, short};
use super::{LEADERS, Report};
use crate::results::metrics::{SUPPORT, TEST_ERROR};
use crate::results::{LEVEL, Metric};

fn escaped(text: impl Display) -> String {
    text.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn each(tag: &str, items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!("<{tag}>{}</{tag}>", escaped(item))).collect()
}

fn table(
    id: &str,
    header: impl IntoIterator<Item = impl Display>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let body: String = rows.into_iter().map(|row| format!("<tr>{}</tr>\n", each("td", row))).collect();
    format!(
        "<div class=scroll><table id={id}><thead><tr>{}</tr></thead><tbody>\n{body}</tbody></table></div>",
        each("th", header)
    )
}

impl Report<'_> {
    /// The page that `report.html` holds.
    pub fn html(&self) -> String {
        let overview = &self.overview;
        let leaders = self.leaders(LEADERS);
        let more = if leaders.more > 0 {
            format!(" {} more are in summary.csv.", leaders.more)
        } else {
            String::new()
        };
        let warnings = each("li", &overview.warnings);
        let is_lower_better = Metric::named(self.metric()).is_none_or(|metric| !metric.is_higher_better);
        let figures =
            json!({ "metric": self.metric(), "is_lower_better": is_lower_better, "figures": self.figures() })
                .to_string()
                .replace('<', "\\u003c");
        let sections = [
            self.winner(),
            if warnings.is_empty() { warnings } else { format!("<ul id=warnings>{warnings}</ul>") },
            "<div id=figures></div><noscript>The figures need JavaScript.</noscript>".into(),
            format!(
                "<h2>Settings</h2><p>Mean ± sd over each setting's streams. Click a heading to sort.{more}</p>"
            ),
            table("settings", leaders.header, leaders.rows),
            self.comparisons_section(),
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
        format!(
            "<!doctype html>\n<html lang=en><head><meta charset=utf-8><title>streamsweep report</title>\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\"><link rel=icon href=\"data:,\">\n\
             <style>{}</style></head><body><main>\n{}\n</main>\n\
             <script type=application/json id=numbers>{figures}</script>\n\
             <script>{}</script><script>{}</script></body></html>\n",
            include_str!("report.css"),
            sections.join("\n"),
            include_str!("plotly/plotly-cartesian.min.js"),
            include_str!("report.js"),
        )
    }

    fn winner(&self) -> String {
        let Some(best) = records(&self.summary).next() else { return "<h1>No settings</h1>".into() };
        let mut metrics = vec![self.metric(), self.online_metric(), TEST_ERROR.name, SUPPORT.name];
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
            escaped(if settings == 1 { self.name_in_full(&best) } else { self.name(&best) }),
            figures.collect::<String>()
        )
    }

    fn comparisons_section(&self) -> String {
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
                self.name(&record),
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
            true => "<p>One order of the data cannot show how much the order matters. Pass <code>--permutations 5</code>.</p>".into(),
            false => {
                let header = ["rank", "setting", self.metric(), "95% interval", "difference", "adjusted p", "verdict"];
                "<p>Each leader against the winner, by a paired t-test over the orders that they share, with Holm's \
                 correction for the number of comparisons. These measure sensitivity to the order of the data, not to \
                 the sample: other data could rank them differently.</p>"
                    .to_owned()
                    + &table("comparisons", header, rows)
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
        format!("<h2>Bounds</h2>{}", table("bounds", ["statement", "form", "outcome", "streams"], rows))
    }
}
