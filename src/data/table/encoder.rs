//! Encodes a table's rows into a data set.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::feature::{Feature, Kind};
use super::gaps::Gaps;
use super::keys::{Cell, KeyColumn};
use super::roles::Roles;
use super::screening::Counters;
use super::spellings::Spellings;
use super::{Batch, Declared, Evidence, Header, Reading, Wanted, plain_number};
use crate::data::block::Pair;
use crate::data::weights::read_weight;
use crate::data::{Dataset, Missing, Scale, Task};
use crate::error::{Error, Result, excerpt, input_error, refuse};
use crate::words::counted;

/// Number of cells converted at a time: few enough to stay in cache.
const WINDOW_CELLS: usize = 1 << 14;

/// A *slot* is an index into the used columns, in the order of [`Roles::used`].
pub(in crate::data) struct Encoder<'a> {
    /// The header of the first file, to which `roles` refer, and that of the file being read.
    pub(super) header: Arc<Header>,
    current: Arc<Header>,
    pub(super) wanted: Wanted<'a>,
    pub(super) roles: Roles,
    /// The column of each slot in the file being read, and in the first file.
    pub used: Vec<usize>,
    first_used: Vec<usize>,
    pub(super) features: Vec<Feature<'a>>,
    are_all_numbers: bool,
    pub(super) labels: Vec<KeyColumn>,
    pub(super) has_text_labels: bool,
    pub(super) times: KeyColumn,
    groups: Spellings,
    pub(super) missing: Option<Missing>,
    pub(super) gaps: Gaps,
    pub(super) evidence: Evidence,
    pub(super) counters: Counters,
    /// Number of rows read, including dropped rows.
    pub(super) rows: usize,
    pub(super) data: Dataset,
    pairs: Vec<Pair>,
}

fn has_nan(numbers: &[f64]) -> bool {
    numbers.iter().fold(false, |found, number| found | number.is_nan())
}

impl<'a> Encoder<'a> {
    pub fn new(header: Arc<Header>, wanted: Wanted<'a>) -> Result<Self> {
        let Wanted { options, known, .. } = wanted;
        let mut data =
            Dataset { origin: header.origin.clone(), remarks: header.remarks.clone(), ..Dataset::default() };
        let roles = Roles::assign(&header, wanted, &mut data.remarks)?;
        let features: Vec<_> = match known {
            Some(schema) => schema.columns.iter().map(Feature::like).collect(),
            None => {
                roles.features.iter().map(|&column| Feature::new(&header, &roles, column, wanted)).collect()
            }
        };
        let was_filled =
            known.is_some_and(|schema| schema.columns.iter().all(|column| column.fill.is_some()));
        let missing = options.missing.or(was_filled.then_some(Missing::Zero));
        let missing = missing.or((options.scale == Scale::Running).then_some(Missing::Mean));
        if options.is_live
            && roles.labels.is_empty()
            && known.is_some_and(|own| wanted.has_label && own.width == header.width())
        {
            refuse!(
                "{}: it lacks the label's column; give it the name that it had in the first rows",
                header.file()
            );
        }
        let marks = options.na.as_deref().or(known.and_then(|schema| schema.na.as_deref()));
        let (times, groups, evidence, rows, pairs) = Default::default();
        let mut encoder = Self {
            current: header.clone(),
            wanted,
            used: roles.used(),
            first_used: roles.used(),
            counters: Counters::new((0..features.len()).filter(|&slot| features[slot].is_open)),
            features,
            are_all_numbers: false,
            labels: roles.labels.iter().map(|_| KeyColumn::default()).collect(),
            has_text_labels: false,
            roles,
            times,
            groups,
            missing: missing.or(options.is_predicting.then_some(Missing::Drop)),
            gaps: Gaps::new(marks.or(header.is_literal.then_some(&[]))),
            header,
            evidence,
            rows,
            data,
            pairs,
        };
        encoder.has_text_labels = encoder.expects_text_labels();
        Ok(encoder)
    }

    /// Goes on with another file of the same table. Its columns are matched by name or, without names, by position.
    pub(super) fn go_on_in(mut self, next: Arc<Header>) -> Result<Self> {
        let (first, file) = (&self.header, next.file());
        let count = |header: &Header| header.declared.iter().filter(|&own| *own != Declared::Index).count();
        let find = |&column: &usize| match (first.name(column), next.name(column)) {
            (Some(name), other) if next.name(0).is_some() && other != Some(name) => match next.has(name) {
                true => next.find(name),
                false => refuse!(
                    "{file}: it lacks the column `{}` of {}; give every file the same columns",
                    excerpt(name),
                    first.file()
                ),
            },
            _ => Ok(column),
        };
        let used = self.first_used.iter().map(find).collect::<Result<Vec<_>>>()?;
        if count(&next) != count(first) || used.iter().any(|&column| column >= next.width()) {
            let columns = counted(next.width(), "column");
            refuse!(
                "{file}: it has {columns}, but {} has {}; give every file the same columns",
                first.file(),
                first.width()
            );
        }
        if let Some(&column) =
            used.iter().find(|&&column| matches!(next.declared[column], Declared::Unusable(_)))
        {
            refuse!(
                "{file}: {} has another type than in {}; give every file the same types",
                next.describe(column),
                first.file()
            );
        }
        self.data.origin.continue_in(&next.origin);
        Ok(Self { used, current: next, ..self })
    }

    /// Names a cell by its row's number among all the files, and its column in the first.
    pub(super) fn place(&self, number: usize, column: usize) -> String {
        format!("{}, {}", self.data.origin.place(number), self.header.describe(column))
    }

    /// Records rows of the current file that are no examples, by their line numbers.
    pub fn skip(&mut self, lines: impl IntoIterator<Item = usize>) {
        let offset = self.data.origin.offset();
        self.data.origin.skipped.extend(lines.into_iter().map(|line| offset + line));
    }

    /// `share` is the fraction of the table that has been read, including this batch.
    pub fn take(&mut self, batch: &dyn Batch, share: Option<f64>) -> Result<()> {
        let Some(sink) = self.wanted.sink else { return self.take_rows(batch, 0..batch.rows(), share) };
        match self.piece(batch, 0..batch.rows()) {
            Ok(piece) => sink(piece),
            // The rows before the bad one still count.
            Err(_) => (0..batch.rows()).try_for_each(|row| sink(self.piece(batch, row..row + 1)?)),
        }
    }

    /// Some rows as a data set of their own. Only what is known of the decimal mark carries over to the next.
    fn piece(&mut self, batch: &dyn Batch, rows: Range<usize>) -> Result<Dataset> {
        let mut own =
            Self { evidence: self.evidence.clone(), ..Self::new(self.header.clone(), self.wanted)? };
        own.take_rows(batch, rows, None)?;
        let evidence = own.evidence.clone();
        match own.finish()? {
            Reading::Done(piece) => {
                self.evidence = evidence;
                Ok(*piece)
            }
            Reading::Again(corrections) => {
                refuse!("{}: {}; correct it", self.header.file(), corrections.surprise)
            }
        }
    }

    fn take_rows(&mut self, batch: &dyn Batch, all: Range<usize>, share: Option<f64>) -> Result<()> {
        let (width, mut numbers) = (self.used.len(), Vec::new());
        let step = (WINDOW_CELLS / width.max(1)).max(16);
        let (slots, mut first) = (self.sparse_slots(batch), all.start);
        while first < all.end {
            if slots.as_ref().is_some_and(|slots| self.gather_sparse(batch, first, slots)) {
                numbers.resize(width, 0.0);
                let others = numbers.iter_mut().zip(&self.used).skip(self.features.len());
                others.for_each(|(number, &column)| {
                    *number = plain_number(batch.cell(first, column).as_bytes())
                });
                self.take_row(batch, first, &numbers, true)?;
                first += 1;
                continue;
            }
            let rows = first..all.end.min(first + step);
            numbers.resize(rows.len() * width, 0.0);
            batch.numbers(rows.clone(), &self.used, &mut numbers);
            self.gaps.hide_marks(&mut numbers);
            for (at, row) in rows.clone().enumerate() {
                self.take_row(batch, row, &numbers[at * width..][..width], false)?;
            }
            first = rows.end;
        }
        let keys = self.labels.iter().chain([&self.times]).map(|column| &column.spellings);
        let spellings =
            self.features.iter().map(|feature| &feature.spellings).chain(keys).chain([&self.groups]);
        self.data.check_room(
            spellings.map(|own| own.bytes).sum(),
            share.filter(|_| self.wanted.options.rows.is_none()),
        )
    }

    /// The slot of each feature's column, if the batch's sparse rows can be taken in time that does not grow with the width.
    fn sparse_slots(&self, batch: &dyn Batch) -> Option<HashMap<usize, usize>> {
        let columns = &self.used[..self.features.len()];
        (batch.omits_zeros(columns) && !self.gaps.has_numeric_marks())
            .then(|| columns.iter().copied().zip(0..).collect())
    }

    /// Puts a sparse row's features in `pairs`. Returns false if the row needs a look at every cell.
    fn gather_sparse(&mut self, batch: &dyn Batch, row: usize, slots: &HashMap<usize, usize>) -> bool {
        let Some(columns) = batch.written(row).filter(|_| self.are_all_numbers && self.counters.is_empty())
        else {
            return false;
        };
        let pair = |&column: &usize| {
            Some((*slots.get(&column)? as u64 + 1, plain_number(batch.cell(row, column).as_bytes())))
        };
        self.pairs.clear();
        self.pairs.extend(columns.iter().filter_map(pair));
        self.pairs.sort_unstable_by_key(|&(index, _)| index);
        !self.pairs.iter().any(|(_, number)| number.is_nan())
    }

    /// If the row `is_gathered`, its features are in `pairs`, and only its other `numbers` count.
    fn take_row(&mut self, batch: &dyn Batch, row: usize, numbers: &[f64], is_gathered: bool) -> Result<()> {
        let (own, others) = numbers.split_at(self.features.len());
        self.counters.take(own);
        self.rows += 1;
        let is_plain = is_gathered || (self.are_all_numbers && !has_nan(own));
        if (!is_plain || has_nan(others))
            && !self.admits(batch, row, numbers, if is_plain { own.len() } else { 0 })?
        {
            self.skip([batch.number(row)]);
            return Ok(());
        }
        let measured = own.len() + self.labels.len() + usize::from(self.roles.weight.is_some());
        self.evidence.has_point = self.evidence.has_point || batch.has_point(row, &self.used[..measured]);
        if is_gathered {
            self.data.matrix.push(self.pairs.iter().copied());
        } else if is_plain {
            self.data.matrix.push(own.iter().enumerate().map(|(slot, &number)| (slot as u64 + 1, number)));
        } else {
            self.take_features(batch, row, own);
        }
        let number = self.data.origin.offset() + batch.number(row);
        self.data.origin.numbers.push(number);
        self.take_others(batch, row, others, number)
    }

    /// Takes the cells that are no features. `number` is the row's among all the files.
    fn take_others(&mut self, batch: &dyn Batch, row: usize, numbers: &[f64], number: usize) -> Result<()> {
        let mut cells = self.used[self.features.len()..].iter().copied().zip(numbers.iter().copied());
        let may_lack_label = self.wanted.options.is_predicting || self.wanted.options.is_live;
        let push = |key: &mut KeyColumn, (column, value): (usize, f64), is_text: bool| {
            if !value.is_nan() && !is_text {
                return key.cells.push(Cell::Number(value));
            }
            match batch.cell(row, column) {
                cell if may_lack_label && self.gaps.is_missing(&cell) => key.cells.push(Cell::Missing),
                cell => key.push_text(&cell, number),
            }
        };
        self.labels.iter_mut().zip(&mut cells).for_each(|(key, cell)| push(key, cell, self.has_text_labels));
        if let Some((column, value)) = self.roles.weight.and_then(|_| cells.next()) {
            let (cell, place) = (batch.cell(row, column), || self.current.place(batch.number(row), column));
            let plain = Some(value).filter(|value| !value.is_nan());
            let weight = read_weight(&cell, plain.or_else(|| self.evidence.parse(&cell, place)));
            self.data.weights.push(weight.map_err(|error| error.at(place()))?);
        }
        if let Some(cell) = self.roles.time.and_then(|_| cells.next()) {
            push(&mut self.times, cell, false);
        }
        if let Some((column, _)) = cells.next() {
            self.data.groups.push(self.groups.meet(&batch.cell(row, column)) as u32);
        }
        Ok(())
    }

    /// Counts a row's missing cells from slot `first` on, and returns whether to keep the row. Only features may be filled in.
    fn admits(&mut self, batch: &dyn Batch, row: usize, numbers: &[f64], first: usize) -> Result<bool> {
        let (options, mut is_kept) = (self.wanted.options, true);
        let labels = self.features.len()..self.features.len() + self.labels.len();
        let may_lack_label = options.is_predicting
            || options.is_live
            || (options.task == Some(Task::Multilabel) && labels.len() == 1);
        for slot in (first..numbers.len()).filter(|&slot| numbers[slot].is_nan()) {
            let (cell, feature) = (batch.cell(row, self.used[slot]), self.features.get(slot));
            let may_be_empty = (may_lack_label && labels.contains(&slot))
                || feature.is_some_and(|own| own.kind == Kind::Words);
            if may_be_empty || !self.gaps.is_missing(&cell) || feature.is_some_and(|own| own.claims(&cell)) {
                continue;
            }
            self.gaps.count(self.first_used[slot], &cell);
            match (self.missing, feature) {
                (Some(Missing::Drop), _) => {
                    is_kept &= self.wanted.corrections.unused.contains(&self.first_used[slot])
                }
                (Some(_), Some(_)) => {}
                // A gap is no fault in a column that turns out to hold dates or ids, and is left out.
                (None, Some(own)) if own.is_open && own.kind != Kind::Numbers => {
                    if own.complaint.is_none() {
                        self.features[slot].complaint = Some(self.gap_error(batch, row, slot));
                    }
                }
                _ => return Err(self.gap_error(batch, row, slot)),
            }
        }
        Ok(is_kept)
    }

    fn gap_error(&self, batch: &dyn Batch, row: usize, slot: usize) -> Error {
        let cell = batch.cell(row, self.used[slot]);
        // A live sweep that has begun has kept no means.
        let has_begun = self.wanted.options.is_live && self.wanted.known.is_some();
        let choices = if has_begun { "zero or drop" } else { "zero, mean or drop" };
        input_error!(
            "{}: the value is missing{}; fill it in, or pass --missing {}{}",
            self.current.place(batch.number(row), self.used[slot]),
            if cell.is_empty() { String::new() } else { format!(" (`{}`)", excerpt(&cell)) },
            if slot < self.features.len() { choices } else { "drop" },
            self.gaps.way_out(&cell)
        )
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
                let place = || self.current.place(batch.number(row), column);
                feature.take(&cell, number, &mut self.evidence, place, give);
            }
            self.are_all_numbers &= feature.kind == Kind::Numbers;
        }
        self.data.matrix.push(self.pairs.iter().copied());
    }
}
