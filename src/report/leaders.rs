//! The ranked table of the best settings.

use super::Report;
use super::contents::label_of;
use super::grids::Grid;
use super::plot::is_share;
use super::record::Record;
use super::record::{records, short};
use super::sheet::{PAGE_ROWS, Sheet};
use crate::results::metrics::{SUPPORT, UPDATES};
use crate::results::{Cell, Metric};

/// The most settings in `summary.tex`.
const ON_A_PAGE: usize = 20;

impl Report<'_> {
    /// The table of the `most` best settings, and the number of settings left out.
    pub(super) fn leaders(&self, most: usize) -> (Sheet, usize) {
        let records = Vec::from_iter(records(&self.summary).take(most));
        (self.sheet_of(&records), self.summary.rows().len() - records.len())
    }

    /// The best setting of each learner, for a terminal.
    pub fn best_of_each(&self) -> String {
        let mut seen = std::collections::HashSet::new();
        let bests = records(&self.summary).filter(|record| seen.insert(record.cell("learner").to_string()));
        self.sheet_of(&Vec::from_iter(bests)).text()
    }

    fn sheet_of(&self, records: &[Record]) -> Sheet {
        let grids = Grid::all(&self.overview);
        let has = |column: &str| records.iter().any(|record| *record.cell(column) != Cell::Empty);
        let [own, companion] = Metric::of_task(self.overview.task).map(|metric| metric.name);
        let mut metrics = Vec::new();
        // The sorted metrics have values only if the user asked for them.
        let asked = ["test_auc", "test_average_precision"];
        let first = [self.metric(), own, self.held_out_metric()];
        for metric in first.into_iter().chain(asked).chain([companion, UPDATES.name, SUPPORT.name]) {
            metrics.extend((has(&format!("{metric}_mean")) && !metrics.contains(&metric)).then_some(metric));
        }
        let parameters: Vec<_> = self.swept().filter(|name| has(name)).collect();
        let any_failed = records.iter().any(|record| record.number("failed") > Some(0.0));
        let are_plain =
            records.iter().all(|record| *record.cell("algorithm") == Cell::text(label_of(&grids, record)));
        let first = ["rank", if are_plain { "algorithm" } else { "learner" }];
        let header =
            first.iter().chain(&parameters).chain(&metrics).chain(any_failed.then_some(&"stopped early"));
        let mut sheet = Sheet::new(header.copied(), [], 0);
        for (record, rank) in records.iter().zip(1_usize..) {
            let mut row = vec![(rank.to_string(), None), (label_of(&grids, record).into(), None)];
            row.extend(parameters.iter().map(|name| (short(record.cell(name)), record.number(name))));
            row.extend(
                metrics.iter().map(|metric| (spread(record.moments(metric)), record.moments(metric)[0])),
            );
            row.extend(any_failed.then(|| (record.cell("failed").to_string(), None)));
            sheet.push(row);
        }
        sheet
    }

    /// The `most` best settings, with mean ± sd, for a terminal.
    pub fn text(&self, most: usize) -> String {
        let (sheet, more) = self.leaders(most);
        sheet.text() + &if more > 0 { format!(" and {more} more in summary.csv\n") } else { String::new() }
    }

    /// The `most` best settings as a Markdown table.
    pub fn markdown(&self, most: usize) -> String {
        let (sheet, more) = self.leaders(most);
        sheet.markdown()
            + &if more > 0 { format!("\nAnd {more} more in summary.csv.\n") } else { String::new() }
    }

    /// The `most` best settings as a LaTeX table that needs no package, and fits the width of a page.
    pub fn latex(&self, most: usize) -> String {
        let (sheet, more) = self.leaders(most);
        sheet.latex() + &if more > 0 { format!("% And {more} more in summary.csv.\n") } else { String::new() }
    }

    /// The LaTeX table, cut to the settings that fit the height of a page.
    pub(crate) fn latex_page(&self) -> String {
        let (mut sheet, _) = self.leaders(ON_A_PAGE);
        while sheet.rows.len() > 1 && sheet.latex_lines() > PAGE_ROWS {
            sheet.rows.pop();
        }
        self.latex(sheet.rows.len())
    }
}

/// `mean ± sd`, with four significant digits in the mean.
fn spread([mean, deviation]: [Option<f64>; 2]) -> String {
    let Some(mean) = mean else { return String::new() };
    let decimals = if mean == 0.0 { 0 } else { (3.0 - mean.abs().log10().floor()).max(0.0) as usize };
    match deviation {
        Some(deviation) => format!("{mean:.decimals$} ± {deviation:.decimals$}"),
        None if mean.fract() == 0.0 => mean.to_string(),
        None => format!("{mean:.decimals$}"),
    }
}

/// A metric's `mean ± sd` as a paper gives it, with a share in percent.
pub(super) fn figure_text(metric: &str, moments: [Option<f64>; 2]) -> String {
    if !is_share(metric) {
        return spread(moments);
    }
    Vec::from_iter(moments.iter().flatten().map(|share| format!("{:.2}", 100.0 * share))).join(" ± ")
}
