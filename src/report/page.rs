//! The page of a sweep.

use std::path::Path;

use serde_json::json;

use super::grids::{Grid, grid_of, learners};
use super::html::{FIGURES, Section, each, escaped, page, table, warnings};
use super::leaders::figure_text;
use super::plot::{describe, heading, in_words};
use super::record::{Record, records, short};
use super::sheet::Sheet;
use super::{LEADERS, Report, bounds};
use crate::results::LEVEL;
use crate::results::metrics::SUPPORT;
use crate::results::study::distinct;

impl Report<'_> {
    /// The page that `report.html` holds.
    pub fn html(&self) -> String {
        let (overview, (leaders, more), (figures, cubes)) =
            (&self.overview, self.leaders(LEADERS), self.figures());
        let more = match more {
            0 => String::new(),
            _ => format!(
                " The table, and so its sorting, covers only the best {LEADERS}. The other {more} are in summary.csv."
            ),
        };
        let grids = &Grid::all(overview);
        let best = records(&self.summary).next();
        let name = best.as_ref().map_or("No settings".into(), |best| match self.summary.rows().len() {
            1 => self.name_in_full(grids, best),
            _ => self.name(grids, best),
        });
        let answer = [
            best.map(|best| self.winner(&name, &best)),
            self.about_leader().map(|text| each("p", [text])),
            self.learners_table(grids),
            self.bounds.as_ref().map(bounds::verdict),
            Some(warnings(&overview.warnings)),
        ];
        let settings =
            format!("<p>Mean ± sd over each setting's streams. Click a heading to sort.{more}</p>");
        let reproduction = format!(
            "<pre id=command>{}</pre><p>As <code>experiment.toml</code>:</p><pre id=experiment>{}</pre>\
             <footer>streamsweep {}, on {}</footer>",
            escaped(&overview.command),
            escaped(&overview.experiment_file),
            escaped(&overview.program_version),
            escaped(&overview.device)
        );
        let mut sections = vec![
            ("Figures", FIGURES.into()),
            ("Settings", settings + &table("settings", &leaders)),
            self.comparisons_section(grids),
        ];
        sections.extend(self.bounds.as_ref().map(bounds::section));
        sections.extend([
            ("Data", format!("<ul id=notes>{}</ul>", each("li", &overview.notes))),
            ("Reproduce it", reproduction),
        ]);
        // The first note starts with the data's path.
        let data = overview.notes.first().and_then(|note| Path::new(note.rsplit_once(": ")?.0).file_name());
        let title = format!("{}: {name}", data.unwrap_or_default().display());
        let numbers = json!({ "metric": self.metric(), "figures": describe(figures), "cubes": cubes });
        page(&title, &String::from_iter(answer.into_iter().flatten()), &sections, &numbers)
    }

    /// The metrics that describe a setting at the top of the page.
    fn chief_metrics(&self) -> Vec<&str> {
        distinct([self.metric(), self.online_metric(), self.held_out_metric(), SUPPORT.name])
    }

    fn winner(&self, name: &str, best: &Record) -> String {
        let metrics = self.chief_metrics().into_iter().filter(|metric| best.moments(metric)[0].is_some());
        let figures = metrics.map(|metric| {
            format!("<div><b>{}</b>{}</div>", figure_text(metric, best.moments(metric)), heading(metric))
        });
        let (settings, streams) = (self.summary.rows().len(), self.overview.streams);
        let lead = match settings {
            1 => format!("One setting; streams: {streams}"),
            _ => {
                format!("The best of {settings} settings by {}; streams: {streams}", in_words(self.metric()))
            }
        };
        let (lead, name, figures) = (escaped(lead), escaped(name), String::from_iter(figures));
        format!("<p class=lead>{lead}</p><h1 id=winner>{name}</h1><div class=scores>{figures}</div>")
    }

    /// Each learner's best setting, best first.
    fn learners_table(&self, grids: &[Grid]) -> Option<String> {
        let mut waiting = vec![true; Some(learners(grids).len()).filter(|&count| count > 1)?];
        let ranked = self.summary.filter_map(["setting"], |rank, [setting]| {
            Some((rank, grid_of(grids, setting? as usize)?.learner))
        });
        let firsts = ranked.into_iter().filter(|&(_, learner)| std::mem::take(&mut waiting[learner]));
        let bests = Vec::from_iter(firsts.map(|(rank, _)| (rank, Record::at(&self.summary, rank))));
        let mut metrics = self.chief_metrics();
        metrics.retain(|metric| bests.iter().any(|(_, best)| best.moments(metric)[0].is_some()));
        let header = ["Best setting of each learner".into(), "Rank".into()]
            .into_iter()
            .chain(metrics.iter().map(|metric| heading(metric)));
        let mut sheet = Sheet::new(header, [], 1);
        for (rank, best) in &bests {
            let remark = if best.number("failed") > Some(0.0) { " (stopped early)" } else { "" };
            let figures = metrics
                .iter()
                .map(|metric| (figure_text(metric, best.moments(metric)), best.moments(metric)[0]));
            sheet.push(
                [(self.name(grids, best) + remark, None), ((rank + 1).to_string(), None)]
                    .into_iter()
                    .chain(figures),
            );
        }
        Some(table("learners", &sheet))
    }

    fn comparisons_section(&self, grids: &[Grid]) -> Section {
        let header =
            ["rank", "setting", self.metric(), "95% interval", "difference", "adjusted p", "verdict"];
        let mut sheet = Sheet::new(header, [], 2);
        for (record, rank) in
            records(&self.comparisons).zip(1_usize..).filter(|(own, _)| own.number("interval_low").is_some())
        {
            let [mean, low, high, difference, p] =
                ["mean", "interval_low", "interval_high", "difference", "p_adjusted"]
                    .map(|name| (short(record.cell(name)), record.number(name)));
            let verdict = match p.1 {
                Some(p) if p < LEVEL => "worse",
                Some(_) => "within noise",
                None => "the winner",
            };
            let interval = (format!("{} to {}", low.0, high.0), low.1);
            sheet.push([
                (rank.to_string(), None),
                (self.name(grids, &record), None),
                mean,
                interval,
                difference,
                p,
                (verdict.into(), None),
            ]);
        }
        let body = if self.leader.is_some() {
            "<p>A live sweep has one order, so there is no test. The leader's figure is the honest one.</p>"
                .into()
        } else if sheet.rows.is_empty() {
            "<p>One order of the data cannot show how much the order matters. Pass <code>--permutations 5</code>.</p>".into()
        } else {
            "<p>Each leader against the winner, by a paired t-test over the orders that they share, with Holm's \
             correction for the number of comparisons. These measure sensitivity to the order of the data, not to \
             the sample: other data could rank them differently. The winner was picked from these same runs, which makes \
             the tests optimistic; <code>streamsweep study</code> reports on fresh shuffles.</p>"
                .to_owned()
                + &table("comparisons", &sheet)
        };
        ("Is the winner really better?", body)
    }
}
