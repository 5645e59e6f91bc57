//! The ranked table of the best settings.

use comfy_table::{CellAlignment, presets};

use super::Report;
use super::record::{Record, records, short};
use crate::results::metrics::{SUPPORT, TEST_ERROR, UPDATES};
use crate::results::{Cell, Metric};

pub(super) struct Leaders {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The settings that are left out.
    pub more: usize,
}

impl Report<'_> {
    pub(super) fn leaders(&self, most: usize) -> Leaders {
        let records: Vec<_> = records(&self.summary).take(most).collect();
        let has = |column: &str| records.iter().any(|record| *record.cell(column) != Cell::Empty);
        let [own, companion] = Metric::of_task(self.overview.task).map(|metric| metric.name);
        let mut metrics = Vec::new();
        for metric in [self.metric(), own, TEST_ERROR.name, companion, UPDATES.name, SUPPORT.name] {
            metrics.extend((has(&format!("{metric}_mean")) && !metrics.contains(&metric)).then_some(metric));
        }
        let parameters: Vec<_> = self.swept().filter(|name| has(name)).collect();
        let any_failed = records.iter().any(|record| record.number("failed") > Some(0.0));
        let row = |(record, rank): (&Record, usize)| {
            let mut row = vec![rank.to_string(), record.cell("algorithm").to_string()];
            row.extend(parameters.iter().map(|name| short(record.cell(name))));
            row.extend(metrics.iter().map(|metric| spread(record.moments(metric))));
            row.extend(any_failed.then(|| record.cell("failed").to_string()));
            row
        };
        let header = ["rank", "algorithm"]
            .iter()
            .chain(&parameters)
            .chain(&metrics)
            .chain(any_failed.then_some(&"stopped early"));
        Leaders {
            header: header.map(|name| name.to_string()).collect(),
            rows: records.iter().zip(1..).map(row).collect(),
            more: self.summary.rows().len() - records.len(),
        }
    }

    /// The `most` best settings, with mean ± sd, for a terminal.
    pub fn text(&self, most: usize) -> String {
        let (Leaders { header, rows, more }, mut table) = (self.leaders(most), comfy_table::Table::new());
        table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
        table.column_iter_mut().for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        table.trim_fmt()
            + &if more > 0 { format!("\n and {more} more in summary.csv\n") } else { "\n".into() }
    }

    /// The same as a Markdown table.
    pub fn markdown(&self, most: usize) -> String {
        let Leaders { header, rows, more } = self.leaders(most);
        let line = |cells: &Vec<String>| format!("| {} |\n", cells.join(" | ").replace('*', "\\*"));
        let rest = if more > 0 { format!("\nAnd {more} more in summary.csv.\n") } else { String::new() };
        format!(
            "{}|{}\n{}{rest}",
            line(&header),
            "--:|".repeat(header.len()),
            rows.iter().map(line).collect::<String>()
        )
    }

    /// The same as a LaTeX `tabular`, which needs no package.
    pub fn latex(&self, most: usize) -> String {
        let Leaders { header, rows, more } = self.leaders(most);
        let line = |cells: &Vec<String>| {
            format!("{} \\\\\n", cells.join(" & ").replace('_', "\\_").replace('±', "$\\pm$"))
        };
        let (columns, body) = ("r".repeat(header.len()), rows.iter().map(line).collect::<String>());
        let rest = if more > 0 { format!("% And {more} more in summary.csv.\n") } else { String::new() };
        format!(
            "\\begin{{tabular}}{{{columns}}}\n\\hline\n{}\\hline\n{body}\\hline\n\\end{{tabular}}\n{rest}",
            line(&header)
        )
    }
}

/// `mean ± sd`, to four digits of the mean.
pub(super) fn spread([mean, deviation]: [Option<f64>; 2]) -> String {
    let Some(mean) = mean else { return String::new() };
    let decimals = if mean == 0.0 { 0 } else { (3.0 - mean.abs().log10().floor()).max(0.0) as usize };
    match deviation {
        Some(deviation) => format!("{mean:.decimals$} ± {deviation:.decimals$}"),
        None if mean.fract() == 0.0 => mean.to_string(),
        None => format!("{mean:.decimals$}"),
    }
}
