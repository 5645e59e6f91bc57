//! The results as people read them: a page, and the leading settings as text, Markdown and LaTeX.
//!
//! It is made from the tables and the manifest alone, so that a stored folder can be drawn again without its data.

mod figures;
mod grids;
mod leaders;
mod page;

use serde_json::Value;

use crate::data::Task;
use crate::results::{Cell, Results, Table, own_metric};
use crate::words::{number_text, to_digits};

/// The settings in the page's table and in the exported ones.
const LEADERS: usize = 200;

/// The report of a run: from [`Report::of`], or from [`Stored::report`](crate::Stored::report).
#[derive(Debug)]
pub struct Report<'a> {
    manifest: Value,
    summary: Table<'a>,
    curves: Table<'a>,
    comparisons: Table<'a>,
    bounds: Option<Table<'a>>,
}

/// A row whose cells are found by name.
struct Record<'t> {
    columns: &'t [String],
    cells: Vec<Cell>,
}

impl Record<'_> {
    fn cell(&self, column: &str) -> &Cell {
        self.columns
            .iter()
            .zip(&self.cells)
            .find(|(name, _)| *name == column)
            .map_or(&Cell::Empty, |(_, cell)| cell)
    }

    fn number(&self, column: &str) -> Option<f64> {
        self.cell(column).number().filter(|number| number.is_finite())
    }

    fn moments(&self, metric: &str) -> [Option<f64>; 2] {
        ["mean", "sd"].map(|moment| self.number(&format!("{metric}_{moment}")))
    }

    fn name<'n>(&self, parameters: impl Iterator<Item = &'n str>) -> String {
        let own = parameters.filter(|name| *self.cell(name) != Cell::Empty);
        own.fold(self.cell("algorithm").to_string(), |text, name| {
            format!("{text} {name}={}", short(self.cell(name)))
        })
    }

    fn setting(&self) -> usize {
        self.number("setting").unwrap_or(0.0) as usize
    }
}

fn records<'t>(table: &'t Table) -> impl ExactSizeIterator<Item = Record<'t>> {
    table.rows().map(|cells| Record { columns: table.columns(), cells })
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// A parameter, to four digits unless it is whole.
fn short(cell: &Cell) -> String {
    match cell {
        Cell::Number(value) if value.fract() != 0.0 => number_text(to_digits(*value, 4)),
        other => other.to_string(),
    }
}

impl<'a> Report<'a> {
    /// The report of results in memory.
    pub fn of(results: &'a Results) -> Self {
        let bounds = results.sweep.wants_bounds().then(|| results.bounds());
        Self::new(results.manifest(), [results.summary(), results.curves(), results.comparisons()], bounds)
    }

    pub(crate) fn new(
        manifest: Value,
        [summary, curves, comparisons]: [Table<'a>; 3],
        bounds: Option<Table<'a>>,
    ) -> Self {
        Self { manifest, summary, curves, comparisons, bounds }
    }

    pub(crate) fn files(&self) -> [(&'static str, String); 3] {
        [
            ("report.html", self.html()),
            ("summary.md", self.markdown(LEADERS)),
            ("summary.tex", self.latex(LEADERS)),
        ]
    }

    fn metric(&self) -> &str {
        self.manifest["ranked_by"].as_str().unwrap_or("error_rate")
    }

    fn online_metric(&self) -> &'static str {
        let task = self.manifest["experiment"]["task"].as_str().and_then(|task| task.parse().ok());
        own_metric(task.unwrap_or(Task::Binary))
    }

    /// The algorithm, and the parameters that tell a setting from the others.
    fn name(&self, record: &Record) -> String {
        record.name(texts(&self.manifest["swept"]))
    }

    fn name_in_full(&self, record: &Record) -> String {
        record.name(
            record.columns.iter().skip(2).map(String::as_str).take_while(|name| !name.ends_with("_mean")),
        )
    }
}
