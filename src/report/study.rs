//! The page of a study.

use serde_json::{Value, json};

use super::bounds;
use super::grids::scale;
use super::html::{FIGURES, escaped, page, table, warnings};
use super::lines::{Curve, Line, curve_figures, line_figure};
use super::plot::{Figure, INK, Style, Title, describe, in_words, label, parameter_axis, with};
use super::record::{Record, records, short};
use super::sheet::Sheet;
use crate::results::ranking::{Ranking, Standing, standings};
use crate::results::study::{StudyResults, Trial};
use crate::results::{Cell, Metric, Table, curves};
use crate::words::counted;

const TESTS: &str = "<p>Friedman's test asks whether the learners differ at all. <code>p_adjusted</code> is Wilcoxon's test \
                     against the best over the data sets, with Holm's correction. That the best was picked from the same \
                     results makes it optimistic.</p>";

fn sheet_of(table: &Table) -> Sheet {
    let mut sheet = Sheet::new(table.columns(), [], 0);
    table.rows().for_each(|row| sheet.push(row.iter().map(|cell| (short(cell), cell.number()))));
    sheet
}

impl StudyResults {
    /// Words such as ` at budget=100`, or none without `by`.
    fn at(&self, level: &Cell) -> String {
        self.study.by.as_ref().map_or(String::new(), |by| format!(" at {by}={}", short(level)))
    }

    /// Demšar's diagram: the learners by mean rank, with a bar over each group that the test cannot tell apart.
    fn critical_difference_figure(&self, level: &Cell, ranking: &Ranking) -> Option<Figure> {
        let (ranks, reach) = (&ranking.ranks, ranking.critical_difference?);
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
            let style = Style { learner: rank.learner, variant: 0 };
            traces.push(with(
                line(&[rank.mean, rank.mean, x], &[0.0, y, y], 1),
                json!({ "line": style.line(1.5) }),
            ));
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
        let xaxis = json!({ "visible": false, "range": [0.79, (count + 0.21).max(1.1 + reach)] });
        let yaxis = json!({ "visible": false, "range": [top + count / 2.0, -2.2] });
        let title = format!("Mean ranks{}", self.at(level));
        Some(Figure {
            kind: "ranks",
            title: Title::new(&title, &title),
            note: String::new(),
            caption: "A thick bar joins learners that Nemenyi's test at the 5% level cannot tell apart."
                .into(),
            traces,
            layout: json!({ "xaxis": xaxis, "yaxis": yaxis, "annotations": notes, "showlegend": false, "margin": { "l": 180, "r": 180 } }),
        })
    }

    /// The metric against the parameter that `by` names. A learner that lacks it is a flat line.
    fn level_figure(&self, data: usize) -> Option<Figure> {
        let (by, metric) = (self.study.by.as_deref()?, self.first_trial(data)?.metric.name);
        let value = |level: &Cell| level.number().map_or_else(|| json!(escaped(level)), Value::from);
        let values = Vec::from_iter(self.rankings.iter().map(|(level, _)| value(level)));
        let best = self.finished_on(data).min_by(|a, b| a.1.badness().total_cmp(&b.1.badness()))?.0.learner;
        let line = |(learner, name): (usize, &String)| {
            let points = self.rankings.iter().zip(&values).filter_map(|((level, _), x)| {
                let moments =
                    self.row(data, learner, level)?.trial.as_ref().map(Trial::moments).unwrap_or_default();
                Some((x.clone(), [moments.mean(), moments.deviation()]))
            });
            let (x, y) = points.unzip();
            Line { name: name.clone(), learner, is_winner: learner == best, x, y }
        };
        let (name, lines) =
            (&self.entries()[data].name, Vec::from_iter(self.learners.iter().enumerate().map(line)));
        let [text, plain] =
            [&in_words(metric), metric].map(|metric| format!("{name}: {metric} against {}", label(by)));
        let scale = scale(&values);
        let order = if scale == "category" { json!({ "categoryarray": values }) } else { Value::Null };
        let xaxis = with(parameter_axis(by, scale, &Vec::from_iter(&values)), order);
        let mut figure =
            line_figure(Title::new(text, plain), metric, &lines, self.learners.len(), xaxis, 5.0);
        figure.caption += "★ has the best result on this data set.";
        Some(figure)
    }

    /// The learning curves on one data set, at the last value of `by`.
    fn curve_figures(&self, data: usize) -> Vec<Figure> {
        let (Some((level, _)), Some(first)) = (self.rankings.last(), self.first_trial(data)) else {
            return Vec::new();
        };
        let (trials, columns) = (self.trials(data, level), Vec::from_iter(curves::columns()));
        let best = standings(&trials).iter().position(|&own| own == Standing::Best);
        let curve = |(learner, trial): (usize, &Option<&Trial>)| {
            let points = (*trial)?
                .curve
                .iter()
                .map(|cells| Record { columns: &columns, cells: cells.clone() })
                .collect();
            Some(Curve {
                name: self.learners[learner].clone(),
                learner,
                is_winner: best == Some(learner),
                points,
            })
        };
        let (own, name) = (Metric::of_task(first.task)[0].name, &self.entries()[data].name);
        let curves = Vec::from_iter(trials.iter().enumerate().filter_map(curve));
        let title = |words: &str| format!("{name}: {words}{}", self.at(level));
        curve_figures(&curves, own, self.learners.len(), title, |words| format!("{name}: {words}"))
    }

    fn figures(&self, statements: Option<&Table>) -> Vec<Value> {
        let all = || 0..self.entries().len();
        let mut figures = Vec::from_iter(all().filter_map(|data| self.level_figure(data)));
        figures.extend(
            self.rankings
                .iter()
                .filter_map(|(level, ranking)| self.critical_difference_figure(level, ranking)),
        );
        figures.extend(all().flat_map(|data| self.curve_figures(data)));
        let names = Vec::from_iter(self.learners.iter().map(String::as_str));
        let learner_of = |record: &Record| {
            names.iter().position(|name| Cell::text(name) == *record.cell("learner")).unwrap_or(0)
        };
        figures.extend(statements.and_then(|statements| bounds::figure(statements, &names, learner_of)));
        describe(figures)
    }

    fn settings(&self) -> Sheet {
        let table = self.table();
        let parameters =
            table.columns().iter().skip(3).map(String::as_str).take_while(|name| !name.ends_with("_mean"));
        let row = |record: Record| {
            let [data, learner, algorithm, failure] =
                ["data", "learner", "algorithm", "failure"].map(|name| record.cell(name).to_string());
            vec![
                data,
                learner,
                if failure.is_empty() { record.name(&algorithm, parameters.clone()) } else { failure },
            ]
        };
        Sheet::new(["data", "learner", "setting"], records(&table).map(row), 3)
    }

    /// The learners with the best mean rank, averaged over the values of `by` at which they ran.
    fn winners(&self) -> String {
        let mean = |learner: usize| {
            let ranks = self
                .rankings
                .iter()
                .flat_map(|(_, ranking)| &ranking.ranks)
                .filter(|rank| rank.learner == learner);
            let (sum, count) = ranks.fold((0.0, 0.0), |(sum, count), rank| (sum + rank.mean, count + 1.0));
            sum / count
        };
        let best = (0..self.learners.len()).map(mean).fold(f64::INFINITY, f64::min);
        let firsts = self.learners.iter().enumerate().filter(|&(learner, _)| mean(learner) == best);
        match &Vec::from_iter(firsts.map(|(_, name)| name.as_str()))[..] {
            [] => "No learner could be ranked".into(),
            [only] => format!("{only} has the best mean rank, {best:.2}"),
            several => format!("{} share the best mean rank, {best:.2}", several.join(" and ")),
        }
    }

    /// `report.html`
    pub fn html(&self) -> String {
        let size = format!(
            "{} on {}",
            counted(self.learners.len(), "learner"),
            counted(self.entries().len(), "data set")
        );
        let statements = self.bounds();
        let answer = [
            format!(
                "<p class=lead>{size}</p><h1 id=winner>{}</h1><p>{}</p>",
                escaped(self.winners()),
                escaped(self.matrix_caption())
            ),
            table("study", &self.matrix()),
            statements.as_ref().map(bounds::verdict).unwrap_or_default(),
            warnings(&self.warnings),
        ];
        let pairs = "<p>Wilcoxon's test for every pair, with Holm's correction over all pairs.</p>";
        let mut sections = vec![
            ("Figures", FIGURES.into()),
            (
                "Mistakes, support and time",
                format!("<p>{}</p>{}", escaped(self.usual_caption()), table("usual", &self.usual_table())),
            ),
            (
                "Ranks",
                format!(
                    "{TESTS}{}{pairs}{}",
                    table("ranks", &sheet_of(&self.ranks())),
                    table("pairs", &sheet_of(&self.pairs()))
                ),
            ),
            ("Chosen settings", table("chosen", &self.settings())),
        ];
        sections.extend(statements.as_ref().map(bounds::section));
        let (text, version) = (escaped(&self.study.text), env!("CARGO_PKG_VERSION"));
        let file = format!(
            "<p>With <code>streamsweep study</code>:</p><pre id=experiment>{text}</pre><footer>streamsweep {version}</footer>"
        );
        sections.push(("Reproduce it", file));
        let numbers = json!({ "figures": self.figures(statements.as_ref()), "cubes": [] });
        page(&format!("{}: {size}", self.study.stem), &answer.concat(), &sections, &numbers)
    }
}
