//! The columns and rows of the result tables.

use super::metrics::METRICS;
use super::moments::Moments;
use super::{Cell, Results, Table, curves};

fn integer(value: usize) -> Cell {
    Cell::Integer(value as u64)
}

impl Results<'_> {
    /// One row for each stream, in grid order: `streams.csv`.
    pub fn streams(&self) -> Table<'_> {
        let (sweep, has_folds) = (self.found.sweep, self.found.sweep.folds() > 1);
        let names = ["permutation"].into_iter().chain(has_folds.then_some("fold")).chain(["status"]);
        let columns =
            names.chain(METRICS.iter().map(|metric| metric.name)).chain(["state_hash"]).map(String::from);
        self.table("stream", columns, self.found.outcomes.len(), move |row, cells| {
            let (stream, outcome) = (self.found.streams[row], &self.found.outcomes[row]);
            let design = &sweep.grid_of_stream(stream).design;
            cells.push(Cell::Integer(sweep.permutation_of(stream).into()));
            cells.extend(has_folds.then(|| integer(sweep.fold_of(stream) + 1)));
            cells.push(Cell::text(outcome.tally.status()));
            cells.extend(METRICS.iter().map(|metric| metric.of(design, outcome)));
            cells.push(if outcome.failed() {
                Cell::Empty
            } else {
                Cell::Text(format!("{:016x}", outcome.hash))
            });
            (stream, sweep.setting_of(stream))
        })
    }

    /// One row for each setting, best first, with means and sample standard deviations: `summary.csv`.
    pub fn summary(&self) -> Table<'_> {
        let metrics = METRICS.iter().flat_map(|metric| Moments::columns(metric.name));
        self.table(
            "setting",
            metrics.chain(["streams".into(), "failed".into()]),
            self.found.ranking.len(),
            move |rank, cells| {
                let setting = self.found.ranking[rank];
                let (design, outcomes) =
                    (&self.found.sweep.grid_of(setting).design, self.found.outcomes_of(setting));
                cells.extend(METRICS.iter().flat_map(|metric| metric.over(design, outcomes).cells()));
                cells.extend(
                    [outcomes.len(), outcomes.iter().filter(|outcome| outcome.failed()).count()].map(integer),
                );
                (setting, setting)
            },
        )
    }

    /// Cumulative and windowed error against rounds, over permutations, best setting first: `curves.csv`.
    pub fn curves(&self) -> Table<'_> {
        let metrics = curves::columns();
        let columns = ["rounds".into()].into_iter().chain(metrics).chain(["streams".into()]);
        let points = |&setting: &usize| {
            (0..curves::length(self.found.outcomes_of(setting))).map(move |at| (setting, at))
        };
        let points: Vec<_> = self.found.with_curves.iter().flat_map(points).collect();
        self.table("setting", columns, points.len(), move |row, cells| {
            let (setting, at) = points[row];
            let (rounds, point) =
                curves::point(&self.found.sweep.grid_of(setting).design, self.found.outcomes_of(setting), at);
            cells.push(Cell::Integer(rounds.into()));
            cells.extend(point.iter().flat_map(Moments::cells));
            cells.push(Cell::Integer(curves::streams_at(self.found.outcomes_of(setting), at) as u64));
            (setting, setting)
        })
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

    /// A table whose rows start with a key, an algorithm and its parameters. `row` adds the rest, and gives the key and
    /// the setting.
    fn table<'t>(
        &'t self,
        key: &str,
        columns: impl IntoIterator<Item = String>,
        len: usize,
        row: impl Fn(usize, &mut Vec<Cell>) -> (usize, usize) + Send + Sync + 't,
    ) -> Table<'t> {
        let parameters = self.found.sweep.parameters();
        let columns: Vec<_> =
            [key, "algorithm"].iter().chain(&parameters).map(|&name| name.into()).chain(columns).collect();
        let width = columns.len();
        let row = move |index| {
            let mut cells = Vec::with_capacity(width);
            cells.resize(2 + parameters.len(), Cell::Empty);
            let (key, setting) = row(index, &mut cells);
            let grid = self.found.sweep.grid_of(setting);
            let point = grid.point(setting);
            (cells[0], cells[1]) = (integer(key), Cell::text(grid.algorithm));
            cells[2..]
                .iter_mut()
                .zip(&parameters)
                .for_each(|(cell, name)| *cell = Cell::parameter(grid.value(&point, name)));
            cells
        };
        Table::new(columns, len, Some(&self.pool), row)
    }
}
