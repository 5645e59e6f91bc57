//! The columns and rows of the result tables.

use super::statistics::Moments;
use super::{Cell, Metric, Results, Table, curves};
use crate::engine::Outcome;
use crate::experiment::Search;

/// A key, `learner` and `algorithm` come before the parameters.
pub(crate) const LEADING_COLUMNS: usize = 3;

fn integer(value: usize) -> Cell {
    Cell::Integer(value as u64)
}

/// The same text as `{:016x}`, at a fraction of the cost.
fn hexadecimal(hash: u64) -> String {
    let digit = |at: usize| b"0123456789abcdef"[(hash >> (60 - 4 * at)) as usize & 15];
    String::from_utf8(std::array::from_fn::<_, 16, _>(digit).into()).unwrap_or_default()
}

impl Results {
    /// One row for each stream, in grid order: `streams.csv`.
    pub fn streams(&self) -> Table<'_> {
        let (sweep, has_folds) = (&self.found.sweep, self.found.sweep.folds() > 1);
        let names = ["permutation"].into_iter().chain(has_folds.then_some("fold")).chain(["status"]);
        let metrics = Metric::shown(sweep);
        let names = names.chain(metrics.iter().map(|metric| metric.name)).chain(["state_hash"]);
        let columns = Vec::from_iter(names.map(String::from));
        self.table("stream", columns, self.found.outcomes.len(), move |row, cells| {
            let (stream, outcome) = (self.found.streams[row], &self.found.outcomes[row]);
            let design = &sweep.grid_of_stream(stream).design;
            cells.push(Cell::Integer(sweep.permutation_of(stream).into()));
            cells.extend(has_folds.then(|| integer(sweep.fold_of(stream) + 1)));
            cells.push(Cell::text(outcome.tally.status()));
            cells.extend(metrics.iter().map(|metric| metric.of(design, outcome)));
            cells.push(if outcome.failed() { Cell::Empty } else { Cell::Text(hexadecimal(outcome.hash)) });
            (stream, sweep.setting_of(stream))
        })
    }

    /// One row for each setting, best first, with means and sample standard deviations: `summary.csv`.
    pub fn summary(&self) -> Table<'_> {
        let (sweep, metrics) = (&self.found.sweep, Metric::shown(&self.found.sweep));
        let counts =
            &["streams", "failed", "dropped"][..2 + usize::from(sweep.experiment.search == Search::Halving)];
        let columns = metrics.iter().flat_map(|metric| Moments::columns(metric.name));
        let columns = Vec::from_iter(columns.chain(counts.iter().map(|&name| name.into())));
        let of_rank = move |rank: usize| {
            let setting = self.found.ranking[rank];
            (setting, &sweep.grid_of(setting).design, self.found.outcomes_of(setting))
        };
        let count = |outcomes: &[Outcome], at: usize| {
            integer(
                outcomes.iter().filter(|outcome| [true, outcome.failed(), outcome.is_dropped()][at]).count(),
            )
        };
        let in_row = metrics.clone();
        let table = self.table("setting", columns, self.found.ranking.len(), move |rank, cells| {
            let (setting, design, outcomes) = of_rank(rank);
            for metric in &in_row {
                let [mean, deviation] = metric.over(design, outcomes).cells();
                cells.push(mean);
                cells.push(deviation);
            }
            cells.extend((0..counts.len()).map(|at| count(outcomes, at)));
            (setting, setting)
        });
        let first_metric = LEADING_COLUMNS + sweep.parameters().len();
        table.with_shortcut(move |rank, column| {
            let (setting, design, outcomes) = of_rank(rank);
            let Some(at) = column.checked_sub(first_metric) else {
                return (column == 0).then(|| integer(setting));
            };
            match metrics.get(at / 2) {
                Some(metric) => metric.over(design, outcomes).cells().into_iter().nth(at % 2),
                None => Some(count(outcomes, at - 2 * metrics.len())),
            }
        })
    }

    /// Cumulative and windowed error against rounds, over permutations, best setting first: `curves.csv`.
    pub fn curves(&self) -> Table<'_> {
        let points = |&setting: &usize| {
            (0..curves::length(self.found.outcomes_of(setting))).map(move |at| (setting, at))
        };
        let points: Vec<_> = self.found.with_curves.iter().flat_map(points).collect();
        let settings = Vec::from_iter(points.iter().map(|&(setting, _)| setting));
        let table = self.table("setting", curves::columns(), points.len(), move |row, cells| {
            let (setting, at) = points[row];
            let (rounds, point) =
                curves::point(&self.found.sweep.grid_of(setting).design, self.found.outcomes_of(setting), at);
            cells.push(Cell::Integer(rounds.into()));
            cells.extend(point.iter().flat_map(Moments::cells));
            cells.push(Cell::Integer(curves::streams_at(self.found.outcomes_of(setting), at) as u64));
            cells.extend(curves::loss_and_regret(&self.found, setting, at).iter().flat_map(Moments::cells));
            (setting, setting)
        });
        table.with_shortcut(move |row, column| (column == 0).then(|| integer(settings[row])))
    }

    /// The leading settings' 95% intervals, and their paired comparisons with the winner: `comparisons.csv`.
    ///
    /// These measure sensitivity to the order of the data, not to the sample.
    pub fn comparisons(&self) -> Table<'_> {
        let columns = ["mean", "interval_low", "interval_high", "difference", "p_value", "p_adjusted"];
        self.table("setting", columns.map(String::from), self.comparisons.len(), move |rank, cells| {
            let found = &self.comparisons[rank];
            let [low, high] = [0, 1].map(|end| found.interval.map(|interval| interval[end]));
            cells.extend(
                [Some(found.mean), low, high, found.difference, found.p_value, found.adjusted]
                    .map(Cell::from),
            );
            (found.setting, found.setting)
        })
    }

    /// A table whose rows start with a key, a learner, its algorithm and its parameters. `row` appends the other cells, and
    /// returns the key and the setting.
    pub(super) fn table<'t>(
        &'t self,
        key: &str,
        columns: impl IntoIterator<Item = String>,
        len: usize,
        row: impl Fn(usize, &mut Vec<Cell>) -> (usize, usize) + Send + Sync + 't,
    ) -> Table<'t> {
        let (sweep, parameters) = (&self.found.sweep, self.found.sweep.parameters());
        let (labels, leading): (_, [_; LEADING_COLUMNS]) =
            (sweep.experiment.labels(), [key, "learner", "algorithm"]);
        let columns =
            Vec::from_iter(leading.iter().chain(&parameters).map(|&name| name.into()).chain(columns));
        let width = columns.len();
        let row = move |index| {
            let mut cells = Vec::with_capacity(width);
            cells.resize(LEADING_COLUMNS + parameters.len(), Cell::Empty);
            let (key, setting) = row(index, &mut cells);
            let grid = self.found.sweep.grid_of(setting);
            let point = grid.point(setting);
            (cells[0], cells[1], cells[2]) =
                (integer(key), Cell::text(&labels[grid.learner]), Cell::text(grid.algorithm));
            cells[LEADING_COLUMNS..]
                .iter_mut()
                .zip(&parameters)
                .for_each(|(cell, name)| *cell = Cell::parameter(grid.value(&point, name)));
            cells
        };
        Table::new(columns, len, Some(&self.pool), row)
    }
}
