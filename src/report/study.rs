//! A study as people read it: the paper's table, and its page.

use serde_json::{Value, json};

use super::html::{FIGURES, escaped, page, table, warnings};
use super::leaders::spread;
use super::plot::{Figure, INK, describe};
use super::record::{Record, records, short};
use super::sheet::{Sheet, in_latex};
use crate::results::Metric;
use crate::results::study::{Standing, StudyResults, Trial, standings};
use crate::words::counted;

fn figure_of(trial: &Trial) -> String {
    match [trial.moments().mean(), trial.moments().deviation()] {
        moments if !trial.metric.is_share() => spread(moments),
        moments => {
            Vec::from_iter(moments.iter().flatten().map(|share| format!("{:.2}", 100.0 * share))).join(" ± ")
        }
    }
}

fn unit_of(trial: &Trial) -> String {
    format!("{}{}", trial.metric.name, if trial.metric.is_share() { " in %" } else { "" })
}

impl StudyResults {
    /// The metric and unit of the cells, or `None` if they differ between data sets.
    fn unit(&self) -> Option<String> {
        let mut units = self.trials.iter().flatten().flatten().map(unit_of);
        units.next().filter(|first| units.all(|other| other == *first))
    }

    fn sheet(&self) -> Sheet {
        let mut sheet = Sheet { header: [&["data".into()], &self.learners[..]].concat(), ..Sheet::default() };
        for (row, (name, trials)) in self.data.iter().zip(&self.trials).enumerate() {
            let unit = trials.iter().flatten().next().filter(|_| self.unit().is_none());
            let mut cells = vec![unit.map_or(name.clone(), |trial| format!("{name} ({})", unit_of(trial)))];
            for (trial, standing) in trials.iter().zip(standings(trials)) {
                sheet.bold.extend((standing == Standing::Best).then_some([row, cells.len()]));
                let mark = if standing == Standing::WithinNoise { "†" } else { "" };
                cells.push(trial.as_ref().map_or("failed".into(), |trial| figure_of(trial) + mark));
            }
            sheet.rows.push(cells);
        }
        let rank = |at: usize| {
            self.ranking
                .ranks
                .iter()
                .find(|rank| rank.learner == at)
                .map_or(String::new(), |rank| format!("{:.2}", rank.mean))
        };
        sheet.rows.push(["mean rank".into()].into_iter().chain((0..self.learners.len()).map(rank)).collect());
        sheet
    }

    fn caption(&self) -> String {
        let [tune, fresh] = self.shuffles.map(|count| counted(count as usize, "shuffle"));
        format!(
            "Mean ± sd{} over {fresh}, each learner having been tuned on {tune} besides. The best is in bold. † is within \
             noise of it, by a paired t-test over shuffles with Holm's correction.",
            self.unit().map_or(String::new(), |unit| format!(" of {unit}"))
        )
    }

    /// The table for a terminal.
    pub fn text(&self) -> String {
        format!(
            "{}\n{}\n",
            self.sheet().text(),
            self.caption()
                .replace(" The best is in bold. † is within noise of it", " † is within noise of the best")
        )
    }

    /// `study.md`
    pub fn markdown(&self) -> String {
        format!("{}\n{}\n", self.sheet().markdown(), self.caption())
    }

    /// `study.tex`
    pub fn latex(&self) -> String {
        format!("{}% {}\n", self.sheet().latex(), in_latex(&self.caption()))
    }

    /// Demšar's diagram: the learners by mean rank, with a bar over each group that the test cannot tell apart.
    fn critical_difference_figure(&self) -> Option<Figure> {
        let (ranks, reach) = (&self.ranking.ranks, self.ranking.critical_difference?);
        let line = |x: &[f64], y: &[f64], width: u32| json!({ "x": x, "y": y, "mode": "lines", "line": { "color": INK, "width": width }, "hoverinfo": "skip" });
        let ends = (0..ranks.len())
            .map(|first| (first, ranks.partition_point(|rank| rank.mean - ranks[first].mean <= reach) - 1));
        let mut groups = Vec::from_iter(ends.filter(|(first, last)| last > first));
        groups.dedup_by_key(|(_, last)| *last);
        let (count, top) = (ranks.len() as f64, 0.4 * groups.len() as f64 + 0.8);
        let mut traces = vec![line(&[1.0, 1.0 + reach], &[-1.2; 2], 3)];
        let note = |x: f64, y: f64, text: String, side: &str| json!({ "x": x, "y": y, "text": escaped(text), "xanchor": side, "showarrow": false });
        let mut notes =
            vec![note(1.0 + reach / 2.0, -1.6, format!("critical difference {reach:.2}"), "center")];
        for (at, rank) in ranks.iter().enumerate() {
            let is_left = 2 * at < ranks.len();
            let (y, x) = (
                top + (if is_left { at } else { ranks.len() - 1 - at }) as f64,
                if is_left { 0.8 } else { count + 0.2 },
            );
            traces.push(line(&[rank.mean, rank.mean, x], &[0.0, y, y], 1));
            notes.push(note(
                x,
                y,
                format!("{} ({:.2})", self.learners[rank.learner], rank.mean),
                if is_left { "right" } else { "left" },
            ));
        }
        for (at, &(first, last)) in groups.iter().enumerate() {
            traces.push(line(
                &[ranks[first].mean - 0.04, ranks[last].mean + 0.04],
                &[0.4 * (at + 1) as f64; 2],
                5,
            ));
        }
        traces.push(line(&[1.0, count], &[0.0; 2], 1));
        notes.extend((1..=ranks.len()).map(|rank| note(rank as f64, -0.35, rank.to_string(), "center")));
        let xaxis =
            json!({ "visible": false, "range": [1.0 - 0.35 * count, (1.35 * count).max(1.1 + reach)] });
        let yaxis = json!({ "visible": false, "range": [top + count / 2.0, -2.2] });
        Some(Figure {
            kind: "ranks",
            title: "Mean ranks".into(),
            caption: "A thick bar joins learners that Nemenyi's test at the 5% level cannot tell apart."
                .into(),
            traces,
            layout: json!({ "xaxis": xaxis, "yaxis": yaxis, "annotations": notes, "showlegend": false, "height": 340 }),
        })
    }

    fn figures(&self) -> Vec<Value> {
        let (curves, mut figures) = (self.curves(), Vec::from_iter(self.critical_difference_figure()));
        for (name, trials) in self.data.iter().zip(&self.trials) {
            let Some(metric) =
                trials.iter().flatten().next().map(|trial| Metric::of_task(trial.task)[0].name)
            else {
                continue;
            };
            let curve = |learner: &String| {
                let is_own = |point: &Record| {
                    [point.cell("data"), point.cell("learner")].map(ToString::to_string)
                        == [name.as_str(), learner]
                };
                Vec::from_iter(records(&curves).filter(is_own))
            };
            let own = Vec::from_iter(self.learners.iter().map(curve));
            for (column, kind) in [(metric.into(), "online"), (format!("window_{metric}"), "windowed")] {
                let lines = self
                    .learners
                    .iter()
                    .zip(&own)
                    .map(|(learner, curve)| Record::line(learner.clone(), curve, &column));
                figures.extend(Figure::of_curves(
                    format!("{name}: {kind} {metric}"),
                    &column,
                    &Vec::from_iter(lines),
                ));
            }
        }
        describe(figures)
    }

    fn settings(&self) -> Sheet {
        let table = self.table();
        let parameters = Vec::from_iter(
            table.columns().iter().skip(3).map(String::as_str).take_while(|name| !name.ends_with("_mean")),
        );
        let row = |record: Record| {
            let setting = record.name(&record.cell("algorithm").to_string(), parameters.iter().copied());
            vec![
                record.cell("data").to_string(),
                record.cell("learner").to_string(),
                setting + &record.cell("failure").to_string(),
            ]
        };
        Sheet {
            header: ["data", "learner", "setting"].map(String::from).into(),
            rows: records(&table).map(row).collect(),
            bold: Vec::new(),
        }
    }

    /// `report.html`
    pub fn html(&self) -> String {
        let ranks = self.ranks();
        let rows = ranks.rows().map(|row| row.iter().map(short).collect()).collect();
        let title = format!(
            "{} on {}",
            counted(self.learners.len(), "learner"),
            counted(self.data.len(), "data set")
        );
        let sections = [
            format!("<h1>{title}</h1><p>{}</p>", escaped(self.caption())),
            table("study", &self.sheet()),
            warnings(&self.warnings),
            "<h2>Ranks</h2><p>Friedman's test asks whether the learners differ at all. <code>p_adjusted</code> is Wilcoxon's \
             test against the best over the data sets, with Holm's correction. That the best was picked from the same \
             results makes it optimistic.</p>"
                .into(),
            table("ranks", &Sheet { header: ranks.columns().into(), rows, bold: Vec::new() }),
            FIGURES.into(),
            format!("<h2>Chosen settings</h2>{}", table("chosen", &self.settings())),
            format!("<h2>Reproduce it</h2><p>With <code>streamsweep study</code>:</p><pre id=experiment>{}</pre>", escaped(&self.text)),
            format!("<footer>streamsweep {}</footer>", env!("CARGO_PKG_VERSION")),
        ];
        page(&sections, &json!({ "figures": self.figures(), "cubes": [] }))
    }
}
