//! A study's two tables for a paper: the matrix of one metric, and the usual table of mistakes, support and time.

use super::leaders::figure_text;
use super::plot::{heading, in_words, is_share};
use super::record::short;
use super::sheet::{Sheet, in_latex};
use crate::experiment::{Entry, Protocol};
use crate::results::Cell;
use crate::results::ranking::{Standing, standings};
use crate::results::study::{StudyResults, Trial, distinct};
use crate::words::{counted, number_text, to_digits};

const BASELINES: [&str; 2] = ["Best constant", "Previous label"];

fn unit_of(trial: &Trial) -> String {
    format!("{}{}", trial.metric.name, if is_share(trial.metric.name) { " in %" } else { "" })
}

/// A trial's figure with its marks, and its exact mean.
fn marked(trial: Option<&Trial>, standing: Standing) -> (String, Option<f64>) {
    let Some(trial) = trial else { return ("failed".into(), None) };
    let (moments, noise) = (trial.moments(), if standing == Standing::WithinNoise { "†" } else { "" });
    let figure = figure_text(trial.metric.name, [moments.mean(), moments.deviation()]);
    (format!("{figure}{noise}{}", if trial.beats_baselines() { "" } else { "‡" }), moments.mean())
}

impl StudyResults {
    /// The metric of the cells, or `None` if it differs between data sets.
    fn metric(&self) -> Option<&'static str> {
        let metrics = distinct(self.finished().map(|(_, trial)| trial.metric.name));
        metrics.first().copied().filter(|_| metrics.len() == 1)
    }

    pub(super) fn first_trial(&self, data: usize) -> Option<&Trial> {
        self.finished_on(data).next().map(|(_, trial)| trial)
    }

    /// Each data set's name, with its metric if they differ in that.
    fn data_names(&self) -> Vec<String> {
        let are_mixed = self.metric().is_none();
        let name = |(data, Entry { name, .. }): (usize, &Entry)| {
            let trial = self.first_trial(data).filter(|_| are_mixed);
            trial.map_or(name.clone(), |trial| format!("{name} ({})", unit_of(trial)))
        };
        self.entries().iter().enumerate().map(name).collect()
    }

    /// Whether tuning chose different budgets, so that learners are compared at different sizes.
    fn budgets_differ(&self) -> bool {
        let budgets =
            self.finished().map(|(_, trial)| trial.cell("budget")).filter(|budget| *budget != Cell::Empty);
        self.study.by.as_deref() != Some("budget") && distinct(budgets).len() > 1
    }

    /// A row for each data set and value of `by`, and a column for each learner. The mean ranks come last.
    pub(super) fn matrix(&self) -> Sheet {
        let (by, shows_budgets) = (self.study.by.as_ref(), self.budgets_differ());
        let header = ["data".to_owned()].into_iter().chain(by.cloned()).chain(self.learners.iter().cloned());
        let mut sheet = Sheet::new(header, [], 1);
        let start = |name: String, level: &Cell| {
            Vec::from_iter([(name, None)].into_iter().chain(by.map(|_| (short(level), level.number()))))
        };
        for (data, data_name) in self.data_names().into_iter().enumerate() {
            for (level, _) in &self.rankings {
                let (trials, mut cells) = (self.trials(data, level), start(data_name.clone(), level));
                for (learner, standing) in standings(&trials).into_iter().enumerate() {
                    sheet
                        .bold
                        .extend((standing == Standing::Best).then_some([sheet.rows.len(), cells.len()]));
                    let mut cell = self
                        .row(data, learner, level)
                        .map_or_else(Default::default, |_| marked(trials[learner], standing));
                    let budget = trials[learner]
                        .map(|trial| trial.cell("budget"))
                        .filter(|own| shows_budgets && *own != Cell::Empty);
                    cell.0.extend(budget.map(|budget| format!(" [{budget}]")));
                    cells.push(cell);
                }
                sheet.push(cells);
            }
        }
        for (level, ranking) in &self.rankings {
            let rank = |at: usize| {
                ranking.ranks.iter().find(|rank| rank.learner == at).map(|rank| format!("{:.2}", rank.mean))
            };
            let ranks = (0..self.learners.len()).map(|at| (rank(at).unwrap_or_default(), None));
            sheet.push(start("mean rank".into(), level).into_iter().chain(ranks));
        }
        Sheet { footer: self.rankings.len(), ..sheet }
    }

    /// The metric, the support size and the time of each trial, with each data set's baselines below its learners.
    pub(super) fn usual_table(&self) -> Sheet {
        let parameters = Vec::from_iter(
            self.study.by.as_deref().into_iter().chain(self.budgets_differ().then_some("budget")),
        );
        let has_support = self.finished().any(|(_, trial)| trial.cell("support_mean") != Cell::Empty);
        let metric = self.metric().map_or("Result".into(), |name| {
            if name == "error_rate" { "Mistakes (%)".into() } else { heading(name) }
        });
        let titles = parameters.iter().map(|&name| if name == "budget" { "Budget" } else { name });
        let header = ["Data", "Learner"]
            .into_iter()
            .chain(titles)
            .chain([&*metric])
            .chain(has_support.then_some("Support"));
        let mut sheet = Sheet::new(header.chain(["Time (s)"]), [], 2);
        for (data, data_name) in self.data_names().into_iter().enumerate() {
            sheet.groups.push(sheet.rows.len());
            for (at, (level, _)) in self.rankings.iter().enumerate() {
                let trials = self.trials(data, level);
                for (learner, standing) in standings(&trials).into_iter().enumerate() {
                    // A learner that lacks the parameter has one row, beside the last value.
                    let is_here = |own: &Cell| own == level || at + 1 == self.rankings.len();
                    let Some(row) = self.row(data, learner, level).filter(|row| is_here(&row.level)) else {
                        continue;
                    };
                    let cell = |column: &str| trials[learner].map_or(Cell::Empty, |trial| trial.cell(column));
                    let mut cells = vec![(data_name.clone(), None), (self.learners[learner].clone(), None)];
                    let values = parameters.iter().map(|&name| {
                        if self.study.by.as_deref() == Some(name) { row.level.clone() } else { cell(name) }
                    });
                    cells.extend(values.map(|value| (short(&value), value.number())));
                    sheet
                        .bold
                        .extend((standing == Standing::Best).then_some([sheet.rows.len(), cells.len()]));
                    cells.push(marked(trials[learner], standing));
                    let support = ["support_mean", "support_sd"].map(|column| cell(column).number());
                    let text =
                        Vec::from_iter(support.iter().flatten().map(|rows| format!("{rows:.0}"))).join(" ± ");
                    cells.extend(has_support.then_some((text, support[0])));
                    let seconds = trials[learner].map(|trial| trial.seconds);
                    cells
                        .push((seconds.map_or(String::new(), |own| number_text(to_digits(own, 2))), seconds));
                    sheet.push(cells);
                }
            }
            let Some(trial) = self.first_trial(data) else { continue };
            for (name, figure) in
                BASELINES.into_iter().zip(trial.baselines).filter(|(_, figure)| figure.is_some())
            {
                let mut cells = vec![(String::new(), None); sheet.header.len()];
                (cells[0].0, cells[1].0) = (data_name.clone(), name.into());
                cells[2 + parameters.len()] = (figure_text(trial.metric.name, [figure, None]), figure);
                sheet.push(cells);
            }
        }
        sheet
    }

    /// How the figures were measured, and what the marks mean.
    pub(super) fn caption(&self) -> String {
        let protocols = distinct(self.entries().iter().map(|entry| entry.protocol));
        let describe = |protocol: &Protocol| {
            let own = self
                .entries()
                .iter()
                .filter(|entry| entry.protocol == *protocol)
                .map(|entry| entry.name.as_str());
            let place = if protocols.len() > 1 {
                format!(" on {}", Vec::from_iter(own).join(", "))
            } else {
                String::new()
            };
            match *protocol {
                Protocol::Shuffled(count) => {
                    let tuning = counted(count as usize, "other shuffle");
                    let fresh = counted(self.study.common.permutations as usize, "shuffle");
                    format!("mean ± sd over {fresh}{place}, after tuning on {tuning}")
                }
                Protocol::FileOrder(share) => {
                    let share = number_text(to_digits(100.0 * share, 4));
                    format!(
                        "in file order{place}, tuned on the first {share}% of the rows and scored on the rest"
                    )
                }
            }
        };
        let metric = self.metric().map_or("Results".into(), heading);
        let mut caption = format!(
            "{metric}: {}. The best is in bold.",
            Vec::from_iter(protocols.iter().map(describe)).join("; ")
        );
        let cells = self.matrix().rows.concat().concat();
        let marks = [
            ('†', " † is within noise of the best, by a paired t-test over shuffles with Holm's correction."),
            ('‡', " ‡ does no better than a baseline that ignores the features."),
        ];
        caption
            .extend(marks.into_iter().filter(|&(mark, _)| cells.contains(mark)).map(|(_, meaning)| meaning));
        let noise = distinct(self.entries().iter().map(|entry| entry.experiment.label_noise));
        if let [Some(share)] = noise[..] {
            caption += &format!(
                " {}% of the training labels are changed.",
                number_text(to_digits(100.0 * share, 4))
            );
        }
        caption
    }

    pub(super) fn matrix_caption(&self) -> String {
        self.caption() + if self.budgets_differ() { " Budgets differ, and are in brackets." } else { "" }
    }

    pub(super) fn usual_caption(&self) -> String {
        let has_support = self.finished().any(|(_, trial)| trial.cell("support_mean") != Cell::Empty);
        let support = if has_support {
            format!(" The {} is that at the end.", in_words("support"))
        } else {
            String::new()
        };
        format!("{}{support} The time is for one stream on one CPU core.", self.caption())
    }

    /// The matrix for a terminal.
    pub fn text(&self) -> String {
        format!("{}\n{}\n", self.matrix().text(), self.matrix_caption().replace(" The best is in bold.", ""))
    }

    /// The matrix of data sets and learners: `study.md`.
    pub fn markdown(&self) -> String {
        format!("{}\n{}\n", self.matrix().markdown(), super::sheet::in_markdown(&self.matrix_caption()))
    }

    /// The same matrix as a `tabular` that needs no package: `matrix.tex`.
    pub fn matrix_latex(&self) -> String {
        format!("{}% {}\n", self.matrix().latex(), in_latex(&self.matrix_caption()))
    }

    /// Mistakes, support and time, as a `table` that needs the booktabs package: `study.tex`.
    pub fn latex(&self) -> String {
        self.usual_table().booktabs(&self.usual_caption())
    }
}
