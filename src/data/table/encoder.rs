//! Encodes a table's rows into a data set.

use super::feature::{Feature, Kind};
use super::gaps::Gaps;
use super::labels::LabelColumn;
use super::roles::Roles;
use super::{Batch, Declared, Evidence, Header, Wanted};
use crate::data::block::Pair;
use crate::data::weights::read_weight;
use crate::data::{Dataset, Missing, Task};
use crate::error::{Result, excerpt, refuse};

/// Number of cells converted at a time: few enough to stay in cache.
const WINDOW_CELLS: usize = 1 << 14;

/// A *slot* is an index into the used columns: the features, then the label and the weight if present.
pub(in crate::data) struct Encoder<'a> {
    pub(super) header: &'a Header,
    pub(super) wanted: Wanted<'a>,
    pub(super) roles: Roles,
    pub used: Vec<usize>,
    pub(super) features: Vec<Feature<'a>>,
    are_all_numbers: bool,
    pub(super) labels: LabelColumn,
    pub(super) missing: Option<Missing>,
    pub(super) gaps: Gaps,
    pub(super) evidence: Evidence,
    /// The slots whose value has gone up by one in every row so far, each with its latest value.
    pub(super) counters: Vec<(usize, f64)>,
    /// Number of rows read, including dropped rows.
    pub(super) rows: usize,
    pub(super) data: Dataset,
    pairs: Vec<Pair>,
}

fn has_nan(numbers: &[f64]) -> bool {
    numbers.iter().fold(false, |found, number| found | number.is_nan())
}

impl<'a> Encoder<'a> {
    pub fn new(header: &'a Header, wanted: Wanted<'a>) -> Result<Self> {
        let Wanted { options, known, corrections, .. } = wanted;
        let mut data =
            Dataset { origin: header.origin.clone(), remarks: header.remarks.clone(), ..Dataset::default() };
        let roles = Roles::assign(header, wanted, &mut data.remarks)?;
        let kind = |slot: usize, column: usize| match (&header.declared[column], &corrections.are_text) {
            _ if roles.text.contains(&column) => Kind::Words,
            _ if roles.categorical.contains(&column) => Kind::Levels,
            (Declared::Categories, _) => Kind::Levels,
            (Declared::Numbers, _) => Kind::Numbers,
            (_, Some(are_text)) if are_text.get(slot) == Some(&true) => Kind::Levels,
            (_, Some(_)) => Kind::Numbers,
            (_, None) => Kind::Unknown,
        };
        let features = match known {
            Some(schema) => schema.columns.iter().map(Feature::like).collect(),
            None => roles
                .features
                .iter()
                .enumerate()
                .map(|(slot, &column)| Feature::new(kind(slot, column)))
                .collect(),
        };
        let was_filled =
            known.is_some_and(|schema| schema.columns.iter().all(|column| column.fill.is_some()));
        let marks = options.na.as_deref().or(known.and_then(|schema| schema.na.as_deref()));
        let (labels, evidence, counters, rows, pairs) = Default::default();
        Ok(Self {
            header,
            wanted,
            used: roles.used(),
            roles,
            features,
            are_all_numbers: false,
            labels,
            missing: options.missing.or(was_filled.then_some(Missing::Zero)),
            gaps: Gaps::new(marks.or(header.is_literal.then_some(&[]))),
            evidence,
            counters,
            rows,
            data,
            pairs,
        })
    }

    /// `share` is the fraction of the table that has been read, including this batch.
    pub fn take(&mut self, batch: &dyn Batch, share: Option<f64>) -> Result<()> {
        let (width, mut numbers) = (self.used.len(), Vec::new());
        let step = (WINDOW_CELLS / width.max(1)).max(16);
        for first in (0..batch.rows()).step_by(step) {
            let rows = first..batch.rows().min(first + step);
            numbers.resize(rows.len() * width, 0.0);
            batch.numbers(rows.clone(), &self.used, &mut numbers);
            self.gaps.hide_marks(&mut numbers);
            for row in rows {
                self.take_row(batch, row, &numbers[(row - first) * width..][..width])?;
            }
        }
        let spellings =
            self.features.iter().map(|feature| &feature.spellings).chain([&self.labels.spellings]);
        self.data.check_room(
            spellings.map(|own| own.bytes).sum(),
            share.filter(|_| self.wanted.options.rows.is_none()),
        )
    }

    fn take_row(&mut self, batch: &dyn Batch, row: usize, numbers: &[f64]) -> Result<()> {
        let (own, others) = numbers.split_at(self.features.len());
        if self.rows == 0 {
            self.counters.extend(own.iter().map(|first| first - 1.0).enumerate());
        }
        self.counters.retain_mut(|(slot, last)| std::mem::replace(last, own[*slot]) + 1.0 == own[*slot]);
        self.rows += 1;
        let is_plain = self.are_all_numbers && !has_nan(own);
        if (!is_plain || has_nan(others))
            && !self.admits(batch, row, numbers, if is_plain { own.len() } else { 0 })?
        {
            return Ok(());
        }
        self.evidence.has_point = self.evidence.has_point || batch.has_point(row, &self.used);
        if is_plain {
            self.data.matrix.push(own.iter().enumerate().map(|(slot, &number)| (slot as u64 + 1, number)));
        } else {
            self.take_features(batch, row, own);
        }
        let line = batch.number(row);
        match self.roles.label {
            Some(column) if others[0].is_nan() => self.labels.push_text(&batch.cell(row, column), line),
            Some(_) => self.labels.push_number(others[0]),
            None => {}
        }
        if let Some(column) = self.roles.weight {
            let (cell, place) = (batch.cell(row, column), || self.header.place(line, column));
            let plain = others.last().copied().filter(|number| !number.is_nan());
            let weight = read_weight(&cell, plain.or_else(|| self.evidence.parse(&cell, place)));
            self.data.weights.push(weight.map_err(|error| error.at(place()))?);
        }
        self.data.origin.numbers.push(line);
        Ok(())
    }

    /// Counts a row's missing cells from slot `first` on, and returns whether to keep the row. Only features may be filled in.
    fn admits(&mut self, batch: &dyn Batch, row: usize, numbers: &[f64], first: usize) -> Result<bool> {
        let lists = self.roles.label.filter(|_| self.wanted.options.task == Some(Task::Multilabel));
        let mut is_kept = true;
        for slot in (first..numbers.len()).filter(|&slot| numbers[slot].is_nan()) {
            let (column, feature) = (self.used[slot], self.features.get(slot));
            let cell = batch.cell(row, column);
            let may_be_empty = lists == Some(column) || feature.is_some_and(|own| own.kind == Kind::Words);
            if may_be_empty || !self.gaps.is_missing(&cell) || feature.is_some_and(|own| own.claims(&cell)) {
                continue;
            }
            self.gaps.count(column, &cell);
            match (self.missing, feature) {
                (Some(Missing::Drop), _) => is_kept = false,
                (Some(_), Some(_)) => {}
                _ => refuse!(
                    "{}: the value is missing{}; fill it in, or pass --missing {}{}",
                    self.header.place(batch.number(row), column),
                    if cell.is_empty() { String::new() } else { format!(" (`{}`)", excerpt(&cell)) },
                    if feature.is_some() { "zero, mean or drop" } else { "drop" },
                    self.gaps.way_out(&cell)
                ),
            }
        }
        Ok(is_kept)
    }

    fn take_features(&mut self, batch: &dyn Batch, row: usize, numbers: &[f64]) {
        self.pairs.clear();
        self.are_all_numbers = true;
        for (slot, (feature, &number)) in self.features.iter_mut().zip(numbers).enumerate() {
            let (column, mut give) = (self.used[slot], |value| self.pairs.push((slot as u64 + 1, value)));
            if feature.kind == Kind::Numbers && !number.is_nan() {
                give(number);
                continue;
            }
            let cell = batch.cell(row, column);
            if self.gaps.is_missing(&cell) && !feature.claims(&cell) {
                feature.absent += 1;
                give(f64::NAN);
            } else {
                let place = || self.header.place(batch.number(row), column);
                feature.take(&cell, number, &mut self.evidence, place, give);
            }
            self.are_all_numbers &= feature.kind == Kind::Numbers;
        }
        self.data.matrix.push(self.pairs.iter().copied());
    }
}
