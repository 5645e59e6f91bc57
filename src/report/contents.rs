//! What a report is made from.

use super::grids::{Grid, grid_of};
use super::record::Record;
use crate::results::{LEADING_COLUMNS, Metric, Overview, Results, Table};

/// The number of settings in the page's table and in the exported tables.
pub(crate) const LEADERS: usize = 200;

/// The report of a run: from [`Report::of`], or from [`Stored::report`](crate::Stored::report).
#[derive(Debug)]
pub struct Report<'a> {
    pub(crate) overview: Overview,
    pub(crate) summary: Table<'a>,
    pub(crate) curves: Table<'a>,
    pub(crate) comparisons: Table<'a>,
    pub(crate) importance: Table<'a>,
    pub(crate) bounds: Option<Table<'a>>,
    pub(crate) leader: Option<Table<'a>>,
}

impl<'a> Report<'a> {
    /// The report of results in memory.
    pub fn of(results: &'a Results) -> Self {
        Self {
            overview: results.overview(),
            summary: results.summary(),
            curves: results.curves(),
            comparisons: results.comparisons(),
            importance: results.importance(),
            bounds: results.found.sweep.experiment.wants_bounds().then(|| results.bounds()),
            leader: results.leader(),
        }
    }

    /// The report's tables, each with the name of its file.
    pub fn tables(&self) -> Vec<(&'static str, &Table<'a>)> {
        let Self { summary, curves, comparisons, importance, bounds, leader, .. } = self;
        let tables = [
            ("summary", summary),
            ("curves", curves),
            ("comparisons", comparisons),
            ("importance", importance),
        ];
        let optional =
            [("bounds", bounds), ("leader", leader)].map(|(name, table)| Some((name, table.as_ref()?)));
        tables.into_iter().chain(optional.into_iter().flatten()).collect()
    }

    /// The text of an experiment file that gives the same results.
    pub fn experiment_file(&self) -> &str {
        &self.overview.experiment_file
    }

    /// How the data was interpreted.
    pub fn notes(&self) -> &[String] {
        &self.overview.notes
    }

    /// Signs that the data or the results may mislead.
    pub fn warnings(&self) -> &[String] {
        &self.overview.warnings
    }

    pub(super) fn held_out_metric(&self) -> &'static str {
        Metric::held_out_of_task(self.overview.task).name
    }

    pub(super) fn metric(&self) -> &str {
        &self.overview.ranked_by
    }

    pub(super) fn online_metric(&self) -> &'static str {
        Metric::of_task(self.overview.task)[0].name
    }

    pub(super) fn swept(&self) -> impl Iterator<Item = &str> {
        self.overview.swept.iter().map(String::as_str)
    }

    /// A setting's name: its learner's label, and its values of the swept parameters.
    pub(super) fn name(&self, grids: &[Grid], record: &Record) -> String {
        record.name(label_of(grids, record), self.swept())
    }

    pub(super) fn name_in_full(&self, grids: &[Grid], record: &Record) -> String {
        let parameters = record
            .columns
            .iter()
            .skip(LEADING_COLUMNS)
            .map(String::as_str)
            .take_while(|name| !name.ends_with("_mean"));
        record.name(label_of(grids, record), parameters)
    }
}

pub(super) fn label_of<'g>(grids: &'g [Grid], record: &Record) -> &'g str {
    let setting = record.number("setting").unwrap_or(0.0) as usize;
    grid_of(grids, setting).map_or("", |grid| grid.label)
}
