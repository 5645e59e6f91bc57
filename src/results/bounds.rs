//! The theorems checked against a run: the table of statements, and a short summary.

use std::collections::BTreeMap;

use super::{Cell, Findings, Results, Table};
use crate::bounds::{Certificate, has_statements};
use crate::engine::stream_of;
use crate::words::{counted, number_text, to_digits};

pub(super) const COLUMNS: &str = "theorem form observed bound holds kappa_realised gamma1_realised tau_max \
                       comparator_norm comparator_loss reason ratio vacuous";

/// One statement about one stream.
#[derive(Clone, Copy)]
struct Statement<'a> {
    stream: usize,
    found: &'a Certificate,
}

impl Statement<'_> {
    fn form(self) -> &'static str {
        if self.found.is_requested { "requested" } else { "realised" }
    }

    /// `None` for a lemma, which does not bound a count of errors, so has no ratio and cannot be vacuous.
    fn bound_on_errors(self) -> Option<f64> {
        self.found
            .verdict
            .as_ref()
            .ok()
            .filter(|_| !self.found.theorem.starts_with("Lemma"))
            .map(|&(bound, _)| bound)
    }

    fn ratio(self) -> Option<f64> {
        self.bound_on_errors().filter(|_| self.found.observed != 0.0).map(|bound| bound / self.found.observed)
    }

    /// Whether the bound allows an error in every round.
    fn is_vacuous(self, Findings { sweep, outcomes, .. }: &Findings) -> Option<bool> {
        let (bound, grid) = (self.bound_on_errors()?, sweep.grid_of_stream(self.stream));
        let theta = grid
            .design
            .rule
            .is_passive_aggressive()
            .then(|| stream_of(sweep, grid, self.stream).setting.theta);
        Some(bound / theta.map_or(1.0, f64::from) >= f64::from(outcomes[self.stream].tally.rounds))
    }
}

fn statements<'a>(findings: &'a Findings) -> impl Iterator<Item = Statement<'a>> {
    findings
        .certificates
        .iter()
        .flat_map(|(&stream, all)| all.iter().map(move |found| Statement { stream, found }))
}

impl Results {
    /// One row for each stream and each statement that applies to it: `bounds.csv`. Empty without `bounds`.
    pub fn bounds(&self) -> Table<'_> {
        let (sweep, rows) = (&self.found.sweep, Vec::from_iter(statements(&self.found)));
        self.table("stream", COLUMNS.split(' ').map(String::from), rows.len(), move |row, cells| {
            let statement @ Statement { stream, found } = rows[row];
            cells.extend([Cell::text(&found.theorem), Cell::text(statement.form())]);
            cells.push(Cell::Number(found.observed));
            cells.extend(found.verdict.as_ref().map_or([Cell::Empty, Cell::Empty], |&(bound, holds)| {
                [Cell::Number(bound), Cell::text(holds)]
            }));
            let comparator = [0, 1].map(|at| found.comparator.map(|pair| pair[at]));
            cells.extend(found.realised.into_iter().chain(comparator).map(Cell::from));
            cells.push(found.verdict.as_ref().map_or_else(Cell::text, |_| Cell::Empty));
            cells.extend([
                statement.ratio().into(),
                statement.is_vacuous(&self.found).map_or(Cell::Empty, Cell::text),
            ]);
            (stream, sweep.setting_of(stream))
        })
    }

    /// Summary lines: what was checked, the tightest ratio, how many bounds are vacuous, and why any statement has no bound.
    pub fn about_bounds(&self) -> Vec<String> {
        let is_wanted = self.found.sweep.experiment.wants_bounds() && !self.found.ranking.is_empty();
        if is_wanted { digest(&self.found) } else { Vec::new() }
    }
}

fn digest(findings: &Findings) -> Vec<String> {
    let all = || statements(findings);
    let with =
        |verdict| all().filter(|own| matches!(own.found.verdict, Ok((_, holds)) if holds == verdict)).count();
    let (count, [holding, failing]) = (all().count(), [true, false].map(with));
    let mut lines = vec![format!(
        "bounds: {} about {}; {holding} hold, {failing} fail, and {} have no bound",
        counted(count, "statement"),
        counted(findings.certificates.len(), "stream"),
        count - holding - failing
    )];
    let tightest = all().filter_map(|own| Some((own.ratio()?, own))).min_by(|a, b| a.0.total_cmp(&b.0));
    lines.extend(tightest.map(|(ratio, own)| {
        let (ratio, theorem, form) = (number_text(to_digits(ratio, 3)), &own.found.theorem, own.form());
        format!(
            "  the tightest bound is {ratio} times what was observed: {theorem}, {form}, for stream {}",
            own.stream
        )
    }));
    let vacuous = Vec::from_iter(all().filter_map(|own| own.is_vacuous(findings)));
    lines.extend((!vacuous.is_empty()).then(|| {
        let (count, of) = (vacuous.iter().filter(|&&is| is).count(), counted(vacuous.len(), "bound"));
        format!("  vacuous, as they allow an error in every round: {count} of {of} on errors")
    }));
    let mut reasons = BTreeMap::<&String, usize>::new();
    all()
        .filter_map(|own| own.found.verdict.as_ref().err())
        .for_each(|reason| *reasons.entry(reason).or_default() += 1);
    lines.extend(
        reasons
            .iter()
            .map(|(reason, &count)| format!("  no bound in {}: {reason}", counted(count, "statement"))),
    );
    let without = findings.sweep.grids.iter().filter(|grid| !has_statements(&grid.design));
    lines.extend(without.map(|grid| format!("  no theorem here is about {}", grid.algorithm)));
    lines
}
