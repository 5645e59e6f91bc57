//! The columns and rows of the result tables.

use super::metrics::METRICS;
use super::moments::Moments;
use super::{Cell, Metric, Results, Table, curves};
use crate::engine::Outcome;
use crate::experiment::Search;

fn integer(value: usize) -> Cell {
    Cell::Integer(value as u64)
}

/// As `{:016x}` would give it, at a fraction of the cost.
fn hexadecimal(hash: u64) -> String {
    let digit = |at: usize| b"0123456789abcdef"[(hash >> (60 - 4 * at)) as usize & 15];
    String::from_utf8(std::array::from_fn::<_, 16, _>(digit).into()).unwrap_or_default()
}

impl Results<'_> {
    /// One row for each stream, in grid order: `streams.csv`.
    pub fn streams(&self) -> Table<'_> {
        let (sweep, has_folds) = (self.found.sweep, self.found.sweep.folds() > 1);
        let names = ["permutation"].into_iter().chain(has_folds.then_some("fold")).chain(["status"]);
        let held_out = Metric::held_out(sweep);
        let names = names.chain(METRICS.iter().map(|metric| metric.name)).chain(["state_hash"]);
        let columns =
            Vec::from_iter(names.chain(held_out.iter().map(|metric| metric.name)).map(String::from));
        self.table("stream", columns, self.found.outcomes.len(), move |row, cells| {
            let (stream, outcome) = (self.found.streams[row], &self.found.outcomes[row]);
            let design = &sweep.grid_of_stream(stream).design;
            cells.push(Cell::Integer(sweep.permutation_of(stream).into()));
            cells.extend(has_folds.then(|| integer(sweep.fold_of(stream) + 1)));
            cells.push(Cell::text(outcome.tally.status()));
            cells.extend(METRICS.iter().map(|metric| metric.of(design, outcome)));
            cells.push(if outcome.failed() { Cell::Empty } else { Cell::Text(hexadecimal(outcome.hash)) });
            cells.extend(held_out.iter().map(|metric| metric.of(design, outcome)));
            (stream, sweep.setting_of(stream))
        })
    }

    /// One row for each setting, best first, with means and sample standard deviations: `summary.csv`.
    pub fn summary(&self) -> Table<'_> {
        let metrics = METRICS.iter().flat_map(|metric| Moments::columns(metric.name));
        let of_rank = move |rank: usize| {
            let setting = self.found.ranking[rank];
            (setting, &self.found.sweep.grid_of(setting).design, self.found.outcomes_of(setting))
        };
        let counts = |outcomes: &[Outcome]| {
            [outcomes.len(), outcomes.iter().filter(|outcome| outcome.failed()).count()].map(integer)
        };
        let held_out = Metric::held_out(self.found.sweep);
        let later = held_out.iter().flat_map(|metric| Moments::columns(metric.name));
        let sweep = self.found.sweep;
        let has_dropped = sweep.experiment.search == Search::Halving && !sweep.has_own_parameter("dropped");
        let columns = metrics.chain(["streams".into(), "failed".into()]).chain(later);
        let columns = Vec::from_iter(columns.chain(has_dropped.then(|| "dropped".into())));
        let dropped =
            |outcomes: &[Outcome]| integer(outcomes.iter().filter(|outcome| outcome.is_dropped()).count());
        // What each pair of columns shows; `None` is the counts.
        let pairs =
            Vec::from_iter(METRICS.iter().map(Some).chain([None]).chain(held_out.into_iter().map(Some)));
        let cells_of = move |pair: Option<&Metric>, design, outcomes: &[Outcome]| {
            pair.map_or_else(|| counts(outcomes), |metric| metric.over(design, outcomes).cells())
        };
        let in_row = pairs.clone();
        let table = self.table("setting", columns, self.found.ranking.len(), move |rank, cells| {
            let (setting, design, outcomes) = of_rank(rank);
            for &pair in &in_row {
                let [mean, deviation] = cells_of(pair, design, outcomes);
                cells.push(mean);
                cells.push(deviation);
            }
            cells.extend(has_dropped.then(|| dropped(outcomes)));
            (setting, setting)
        });
        let first_metric = 2 + sweep.parameters().len();
        table.with_shortcut(move |rank, column| {
            let (setting, design, outcomes) = of_rank(rank);
            let Some(at) = column.checked_sub(first_metric) else {
                return (column == 0).then(|| integer(setting));
            };
            match pairs.get(at / 2) {
                Some(&pair) => cells_of(pair, design, outcomes).into_iter().nth(at % 2),
                None => (has_dropped && at == 2 * pairs.len()).then(|| dropped(outcomes)),
            }
        })
    }

    /// Cumulative and windowed error against rounds, over permutations, best setting first: `curves.csv`.
    pub fn curves(&self) -> Table<'_> {
        let (columns, borrowed) = (curves::columns(), &self.found.borrowed.curves);
        let points = |&setting: &usize| {
            let length = borrowed
                .get(&setting)
                .map_or_else(|| curves::length(self.found.outcomes_of(setting)), Vec::len);
            (0..length).map(move |at| (setting, at))
        };
        let points: Vec<_> = self.found.with_curves.iter().flat_map(points).collect();
        let settings = Vec::from_iter(points.iter().map(|&(setting, _)| setting));
        let table = self.table("setting", columns, points.len(), move |row, cells| {
            let (setting, at) = points[row];
            if let Some(curve) = borrowed.get(&setting) {
                cells.extend_from_slice(&curve[at]);
                return (setting, setting);
            }
            let (rounds, point) =
                curves::point(&self.found.sweep.grid_of(setting).design, self.found.outcomes_of(setting), at);
            cells.push(Cell::Integer(rounds.into()));
            cells.extend(point.iter().flat_map(Moments::cells));
            cells.push(Cell::Integer(curves::streams_at(self.found.outcomes_of(setting), at) as u64));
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

    /// A table whose rows start with a key, an algorithm and its parameters. `row` adds the rest, and gives the key and
    /// the setting. The learner's label comes last, where there is more to it than one algorithm.
    fn table<'t>(
        &'t self,
        key: &str,
        columns: impl IntoIterator<Item = String>,
        len: usize,
        row: impl Fn(usize, &mut Vec<Cell>) -> (usize, usize) + Send + Sync + 't,
    ) -> Table<'t> {
        let (sweep, parameters) = (self.found.sweep, self.found.sweep.parameters());
        let labels = Some(sweep.experiment.labels()).filter(|labels| {
            *labels != [sweep.grids[0].algorithm.name()] && !sweep.has_own_parameter("learner")
        });
        let columns = columns.into_iter().chain(labels.as_ref().map(|_| "learner".into()));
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
            cells.extend(labels.as_ref().map(|labels| Cell::text(&labels[grid.learner])));
            cells
        };
        Table::new(columns, len, Some(&self.pool), row)
    }
}
