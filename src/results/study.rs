//! What a study found: each learner's chosen setting on each data set, and the tables of them.

use super::baselines::Baselines;
use super::ranking::Ranking;
use super::statistics::Moments;
use super::{Cell, LEADING_COLUMNS, Metric, Results, Table, bounds, curves};
use crate::data::Task;
use crate::experiment::{Entry, Protocol, Study};

type Named = Vec<(String, Cell)>;

/// One learner's best setting on the scored rounds of one data set.
#[derive(Debug, Clone)]
pub(crate) struct Trial {
    pub task: Task,
    pub metric: &'static Metric,
    /// The setting's summary row, split into the algorithm with its parameters, and the remaining columns.
    parameters: Named,
    figures: Named,
    /// The metric of each stream.
    pub values: Vec<f64>,
    /// The metric of the best constant prediction, and of repeating the previous label.
    pub baselines: [Option<f64>; 2],
    /// One stream's time on one core.
    pub seconds: f64,
    /// A study numbers the streams of all its trials in one sequence.
    first_stream: usize,
    /// Rows of `curves.csv` and `bounds.csv`, without the columns that name the setting.
    pub curve: Vec<Vec<Cell>>,
    statements: Vec<Vec<Cell>>,
}

impl Trial {
    /// Builds a trial from the results of that one setting, whose first `skipped` rounds are not scored.
    pub fn of(results: &Results, skipped: u32, first_stream: usize, seconds: f64) -> Result<Self, String> {
        let (found, summary, curves) = (&results.found, results.summary(), results.curves());
        let design = &found.sweep.grids[0].design;
        let values = found.outcomes.iter().map(|outcome| found.metric.of(design, outcome).number());
        let values = values
            .collect::<Option<_>>()
            .ok_or_else(|| format!("it has no {}; rank by another metric", found.metric.name))?;
        let first = LEADING_COLUMNS + found.sweep.parameters().len();
        let mut parameters = Vec::from_iter(summary.columns().iter().cloned().zip(summary.row(0)));
        let figures = parameters.split_off(first);
        parameters.drain(..LEADING_COLUMNS - 1);
        let curve = curves.rows().map(|row| row[first..].to_vec()).collect();
        let renumber = |row: Vec<Cell>| {
            let stream = Cell::Integer(first_stream as u64 + row[0].number().unwrap_or(0.0) as u64);
            [&[stream], &row[first..]].concat()
        };
        let statements = results.bounds().rows().map(renumber).collect();
        let baselines = match Baselines::new(&found.sweep, found.metric, skipped) {
            Some(own) => [own.constant(), own.previous_label()],
            None => [(found.metric.name == "test_auc").then_some(0.5), None],
        };
        let (task, metric) = (found.sweep.task(), found.metric);
        Ok(Self {
            task,
            metric,
            parameters,
            figures,
            values,
            baselines,
            seconds,
            first_stream,
            curve,
            statements,
        })
    }

    pub fn moments(&self) -> Moments {
        self.values.iter().copied().collect()
    }

    pub fn badness(&self) -> f64 {
        self.metric.badness(self.moments().mean())
    }

    pub fn beats_baselines(&self) -> bool {
        self.baselines.iter().all(|&baseline| self.badness() < self.metric.badness(baseline))
    }

    /// A parameter or a figure of the setting.
    pub fn cell(&self, column: &str) -> Cell {
        let own = self.parameters.iter().chain(&self.figures).find(|(name, _)| name == column);
        own.map_or(Cell::Empty, |(_, cell)| cell.clone())
    }
}

/// One row of `study.csv`.
#[derive(Debug, Clone)]
pub(crate) struct StudyRow {
    pub data: usize,
    pub learner: usize,
    /// The value of the parameter that `by` names. It is empty if the learner lacks that parameter.
    pub level: Cell,
    /// An error says why the trial failed.
    pub trial: Result<Trial, String>,
}

/// The results of a study.
#[derive(Debug, Clone)]
pub struct StudyResults {
    pub(crate) study: Study,
    pub(crate) learners: Vec<String>,
    /// Sorted by data set, then learner.
    pub(crate) rows: Vec<StudyRow>,
    /// The learners' ranking at each value of `by`, ascending. Without `by` there is one, with an empty value.
    pub(crate) rankings: Vec<(Cell, Ranking)>,
    /// What failed, and what may mislead.
    pub warnings: Vec<String>,
}

/// The items without repeats, in their order.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut found = Vec::new();
    items.into_iter().for_each(|item| found.extend((!found.contains(&item)).then_some(item)));
    found
}

impl StudyResults {
    /// Whether no learner finished on any data set.
    pub fn has_failed(&self) -> bool {
        self.rows.iter().all(|row| row.trial.is_err())
    }

    pub(crate) fn new(study: Study, rows: Vec<StudyRow>) -> Self {
        let mut levels =
            distinct(rows.iter().map(|row| row.level.clone()).filter(|level| *level != Cell::Empty));
        let size = |level: &Cell| level.number().unwrap_or(f64::INFINITY);
        levels.sort_by(|a, b| size(a).total_cmp(&size(b)));
        levels.resize(levels.len().max(1), Cell::Empty);
        let learners = study.common.labels();
        let mut results = Self { study, learners, rows, rankings: Vec::new(), warnings: Vec::new() };
        let data = Vec::from_iter(results.study.entries.iter().map(|entry| entry.name.as_str()));
        let rank = |level: Cell| {
            let ranking =
                Ranking::of(&data, &Vec::from_iter((0..data.len()).map(|at| results.trials(at, &level))));
            (level, ranking)
        };
        results.rankings = levels.into_iter().map(rank).collect();
        results
    }

    /// A learner's row at one value of `by`. A learner that lacks the parameter has the same row at every value.
    pub(crate) fn row(&self, data: usize, learner: usize, level: &Cell) -> Option<&StudyRow> {
        let first = self.rows.partition_point(|row| (row.data, row.learner) < (data, learner));
        let mut own = self.rows[first..].iter().take_while(|row| (row.data, row.learner) == (data, learner));
        own.find(|row| [level, &Cell::Empty].contains(&&row.level))
    }

    /// Each learner's trial, if it has one that finished.
    pub(crate) fn trials(&self, data: usize, level: &Cell) -> Vec<Option<&Trial>> {
        (0..self.learners.len()).map(|learner| self.row(data, learner, level)?.trial.as_ref().ok()).collect()
    }

    pub(crate) fn finished(&self) -> impl Iterator<Item = (&StudyRow, &Trial)> {
        self.rows.iter().filter_map(|row| Some((row, row.trial.as_ref().ok()?)))
    }

    pub(crate) fn finished_on(&self, data: usize) -> impl Iterator<Item = (&StudyRow, &Trial)> {
        let later = &self.rows[self.rows.partition_point(|row| row.data < data)..];
        later
            .iter()
            .take_while(move |row| row.data == data)
            .filter_map(|row| Some((row, row.trial.as_ref().ok()?)))
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.study.entries
    }

    fn names(&self, row: &StudyRow) -> Vec<Cell> {
        vec![Cell::text(&self.entries()[row.data].name), Cell::text(&self.learners[row.learner])]
    }

    /// A table whose rows start with `data`, `learner` and any value of `by`.
    fn of_trials(
        &self,
        columns: impl IntoIterator<Item = String>,
        rows: impl Fn(&Trial) -> Vec<Vec<Cell>>,
    ) -> Table<'static> {
        let keyed = self.finished().flat_map(|(row, trial)| {
            let mut key = self.names(row);
            key.extend(self.study.by.as_ref().map(|_| row.level.clone()));
            rows(trial).into_iter().map(move |cells| [key.clone(), cells].concat())
        });
        let keys = ["data".into(), "learner".into()].into_iter().chain(self.study.by.clone());
        Table::of_rows(keys.chain(columns), keyed.collect())
    }

    /// A table whose rows start with any value of `by`.
    fn of_rankings(&self, columns: &[&str], rows: impl Fn(&Ranking) -> Vec<Vec<Cell>>) -> Table<'static> {
        let keyed = self.rankings.iter().flat_map(|(level, ranking)| {
            let key = Vec::from_iter(self.study.by.as_ref().map(|_| level.clone()));
            rows(ranking).into_iter().map(move |cells| [key.clone(), cells].concat())
        });
        Table::of_rows(self.study.by.as_deref().into_iter().chain(columns.iter().copied()), keyed.collect())
    }

    /// One row for each data set, learner and value of `by`: `study.csv`.
    pub fn table(&self) -> Table<'static> {
        let names = |part: fn(&Trial) -> &Named| {
            self.finished().flat_map(move |(_, trial)| part(trial)).map(|(name, _)| name.as_str())
        };
        let by = self.study.by.as_deref();
        let mut own =
            distinct(names(|trial| &trial.parameters).chain(by).chain(names(|trial| &trial.figures)));
        own.retain(|&name| name != "failed");
        let keeps_order = self.entries().iter().any(|entry| matches!(entry.protocol, Protocol::FileOrder(_)));
        let baselines = &["baseline", "previous_label"][..1 + usize::from(keeps_order)];
        let row = |row: &StudyRow| {
            let (trial, mut cells) = (row.trial.as_ref().ok(), self.names(row));
            let of_trial = |cell: &dyn Fn(&Trial) -> Cell| trial.map_or(Cell::Empty, cell);
            cells.extend(own.iter().map(|&name| {
                if Some(name) == by { row.level.clone() } else { of_trial(&|trial| trial.cell(name)) }
            }));
            cells.push(of_trial(&|trial| Cell::text(trial.metric.name)));
            cells.push(row.trial.as_ref().map_or_else(Cell::text, |_| Cell::Empty));
            cells.extend((0..baselines.len()).map(|at| of_trial(&|trial| trial.baselines[at].into())));
            cells.push(of_trial(&|trial| Cell::Integer(trial.first_stream as u64)));
            cells
        };
        let columns =
            [&["data", "learner"], &own[..], &["ranked_by", "failure"], baselines, &["first_stream"]]
                .concat();
        Table::of_rows(columns, self.rows.iter().map(row).collect())
    }

    /// One row for each learner, best first: `ranks.csv`.
    pub fn ranks(&self) -> Table<'static> {
        self.of_rankings(
            &["learner", "mean_rank", "wins", "friedman_p", "p_adjusted"],
            |Ranking { ranks, friedman_p, .. }| {
                let ranked = ranks.iter().map(|rank| {
                    let (label, wins) =
                        (Cell::text(&self.learners[rank.learner]), Cell::Integer(rank.wins as u64));
                    vec![label, Cell::Number(rank.mean), wins, (*friedman_p).into(), rank.p_adjusted.into()]
                });
                let others = self
                    .learners
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| ranks.iter().all(|rank| rank.learner != *at));
                ranked
                    .chain(others.map(|(_, label)| [vec![Cell::text(label)], vec![Cell::Empty; 4]].concat()))
                    .collect()
            },
        )
    }

    /// Wilcoxon's test for every pair of learners, with Holm's correction: `pairs.csv`.
    pub fn pairs(&self) -> Table<'static> {
        self.of_rankings(
            &["learner", "other", "wins", "ties", "losses", "p_value", "p_adjusted"],
            |ranking| {
                let rows = ranking.pairs.iter().map(|pair| {
                    let names = pair.learners.map(|learner| Cell::text(&self.learners[learner]));
                    let record = pair.record.map(|count| Cell::Integer(count as u64));
                    [&names[..], &record, &[Cell::Number(pair.p_value), pair.p_adjusted.into()]].concat()
                });
                rows.collect()
            },
        )
    }

    /// The chosen settings' learning curves: `curves.csv`.
    pub fn curves(&self) -> Table<'static> {
        self.of_trials(curves::columns(), |trial| trial.curve.clone())
    }

    /// The seconds that one stream of each chosen setting takes, alone on one core: `timing.csv`.
    pub fn timing(&self) -> Table<'static> {
        self.of_trials(["seconds".into()], |trial| vec![vec![Cell::Number(trial.seconds)]])
    }

    /// The theorems checked against the chosen settings' streams, if the study asks for that: `bounds.csv`.
    pub fn bounds(&self) -> Option<Table<'static>> {
        let columns = ["stream"].into_iter().chain(bounds::COLUMNS.split(' ')).map(String::from);
        let is_wanted = self.entries().iter().any(|entry| entry.experiment.wants_bounds());
        is_wanted.then(|| self.of_trials(columns, |trial| trial.statements.clone()))
    }
}
