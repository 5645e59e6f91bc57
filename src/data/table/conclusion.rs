//! Turns a table's provisional columns into final features, once all rows have been read.

use std::collections::HashSet;

use super::feature::{Feature, Kind};
use super::keys::KeyColumn;
use super::screening::{Reason, screen, text_reason};
use super::{Corrections, Encoder, Reading};
use crate::data::hashing::{hash, products};
use crate::data::source::{Column, Schema};
use crate::data::{Dataset, Hashing, Missing, Scale, Source};
use crate::error::{Result, refuse};
use crate::words::counted;

/// Maps a column's provisional entries to its final features.
struct Recoding {
    first: u64,
    fill: f64,
    /// With hashing, the hash of the column's name.
    hash: u64,
    /// For a text column, the level of each spelling, or with hashing its hash.
    levels: Option<Vec<Option<u64>>>,
}

impl Encoder<'_> {
    pub fn finish(mut self) -> Result<Reading> {
        if let Some(corrections) = self.corrected_kinds() {
            return Ok(Reading::Again(corrections));
        }
        let hashing = Hashing::of(self.wanted.options)?;
        let reasons = screen(&self.features, std::mem::take(&mut self.counters), hashing.is_some());
        if let Some(corrections) = self.corrected_drops(&reasons) {
            return Ok(Reading::Again(corrections));
        }
        let kept = Vec::from_iter((0..reasons.len()).filter(|&slot| reasons[slot].is_none()));
        kept.iter().find_map(|&slot| self.features[slot].complaint.take()).map_or(Ok(()), Err)?;
        for (&column, reason) in self.roles.features.iter().zip(&reasons) {
            let Some(reason) = reason else { continue };
            reason.record(&self.header, column, self.wanted.options, &mut self.data.remarks);
            self.gaps.forget(column);
        }
        self.evidence.check_one_mark()?;
        let evidence = std::mem::take(&mut self.evidence);
        self.data.labels = self.conclude_labels(evidence)?;
        self.report_gaps();
        let schema = self.wanted.known.cloned().map_or_else(|| self.schema(&kept, hashing), Ok)?;
        if kept.len() < reasons.len()
            || schema.hashing.is_some()
            || self.features.iter().any(|feature| feature.is_text() || feature.absent > 0)
        {
            let recodings = self.recodings(&schema, &kept);
            let records_gaps = self.missing == Some(Missing::Mean)
                || self.wanted.known.is_some()
                || self.wanted.options.scale == Scale::Running;
            recode(&mut self.data, &schema, &recodings, records_gaps);
        }
        self.data.source = Source::Csv(schema);
        if let Some(column) = self.roles.time {
            let rows = self.times.chronological(|number| self.place(number, column))?;
            self.data
                .remarks
                .notes
                .push(format!("the rows are in the order of {}", self.header.describe(column)));
            if !rows.is_sorted() {
                self.data = self.data.select(&rows);
            }
        }
        Ok(Reading::Done(Box::new(self.data)))
    }

    /// What a second pass must know, if the later rows contradict the guessed kind of a column.
    fn corrected_kinds(&self) -> Option<Corrections> {
        let features = self.roles.features.iter().zip(&self.features);
        let mistaken = features.filter(|(_, feature)| feature.is_mistaken(self.data.matrix.len()));
        let label = self.roles.labels.first().filter(|_| self.has_label_codes());
        let changes = Vec::from_iter(
            mistaken
                .map(|(&column, own)| (column, !own.is_text()))
                .chain(label.map(|&column| (column, true))),
        );
        let surprise =
            format!("{} mixes numbers with words or codes", self.header.describe(changes.first()?.0));
        let mut corrections = Corrections { surprise, ..self.wanted.corrections.clone() };
        corrections.are_text.extend(changes);
        Some(corrections)
    }

    /// What a second pass must know, if rows were dropped for gaps in a column that is left out.
    fn corrected_drops(&self, reasons: &[Option<Reason>]) -> Option<Corrections> {
        let earlier = self.wanted.corrections;
        let left_out =
            self.roles.features.iter().zip(reasons).filter_map(|(&column, reason)| reason.and(Some(column)));
        let has_dropped = |column: &usize| {
            self.missing == Some(Missing::Drop)
                && self.gaps.has_met(*column)
                && !earlier.unused.contains(column)
        };
        let columns = Vec::from_iter(left_out.filter(has_dropped));
        let surprise =
            format!("{} is left out, but has missing cells", self.header.describe(*columns.first()?));
        Some(Corrections {
            surprise,
            unused: earlier.unused.iter().copied().chain(columns).collect(),
            ..earlier.clone()
        })
    }

    fn report_gaps(&mut self) {
        let Self { header, roles, features, labels, data, .. } = self;
        let features = roles.features.iter().zip(features.iter().map(Feature::is_text));
        let columns = features.chain(roles.labels.iter().zip(labels.iter().map(KeyColumn::is_text)));
        let texts: HashSet<_> = columns.filter_map(|(&column, is_text)| is_text.then_some(column)).collect();
        self.gaps.report(header, |column| texts.contains(&column), &mut data.remarks);
        if self.missing == Some(Missing::Drop) {
            let dropped = counted(self.rows - data.matrix.len(), "row");
            data.remarks.notes.push(format!("dropped {dropped} with missing cells"));
        }
    }

    /// The mean of each numeric column, summed in row order.
    fn means(&self) -> Vec<f64> {
        let (matrix, mut sums) = (&self.data.matrix, vec![0.0; self.features.len()]);
        matrix.for_each(0..matrix.len(), |(index, x)| {
            sums[index as usize - 1] += if x.is_nan() { 0.0 } else { x }
        });
        let mean = |(sum, feature): (f64, &Feature)| match feature.is_text() {
            true => 0.0,
            false => sum / (matrix.len() - feature.absent).max(1) as f64,
        };
        sums.into_iter().zip(&self.features).map(mean).collect()
    }

    /// The schema of the features in the `kept` slots.
    fn schema(&mut self, kept: &[usize], mut hashing: Option<Hashing>) -> Result<Schema> {
        for name in hashing.iter_mut().flat_map(|own| &mut own.crosses).flat_map(|(a, b)| [a, b]) {
            let column = self.header.find(name).map_err(|error| error.at("--cross"))?;
            let Some(at) = kept.iter().position(|&slot| self.roles.features[slot] == column) else {
                refuse!("--cross: {} is no feature; name another column", self.header.describe(column));
            };
            *name = self.header.heading(column).key(at);
        }
        let fills = match self.missing {
            Some(Missing::Mean) => self.means(),
            Some(Missing::Zero) => vec![0.0; self.features.len()],
            Some(Missing::Drop) | None => Vec::new(),
        };
        let (header, labels) = (&self.header, &self.roles.labels);
        let column = |&slot: &usize| {
            let (feature, at) = (&self.features[slot], self.roles.features[slot]);
            Column {
                heading: header.heading(at),
                levels: feature.is_text().then(|| match &hashing {
                    Some(Hashing { bits, .. }) => {
                        let (name, remarks) = (header.describe(at), &mut self.data.remarks);
                        remarks.notes.push(format!("{name} is hashed with --bits={bits}"));
                        if text_reason(feature) == Some(Reason::NoRepeats) {
                            remarks.warnings.push(format!(
                                "{name} holds no value twice, so it may only add noise; --ignore leaves it out, \
                                 and --categorical keeps it"
                            ));
                        }
                        Vec::new()
                    }
                    None => feature.levels(header, at, &mut self.data.remarks),
                }),
                fill: fills.get(slot).copied(),
                words: feature.kind == Kind::Words,
                folds_case: feature.folds_case(),
            }
        };
        Ok(Schema {
            columns: kept.iter().map(column).collect(),
            width: header.width() + usize::from(labels.is_empty()),
            label: header.heading(labels.first().copied().unwrap_or(header.width())),
            more_labels: labels.iter().skip(1).map(|&at| header.heading(at)).collect(),
            has_text_labels: self.has_text_labels,
            na: self.wanted.options.na.clone(),
            hashing,
        })
    }

    /// By slot. `None` for a column that is left out.
    fn recodings(&mut self, schema: &Schema, kept: &[usize]) -> Vec<Option<Recoding>> {
        let (mut recodings, mut first) = (Vec::from_iter(self.features.iter().map(|_| None)), 1);
        for (at, (&slot, column)) in kept.iter().zip(&schema.columns).enumerate() {
            let (feature, own) = (&self.features[slot], hash(0, &column.heading.key(at)));
            let matched = |levels| match schema.hashing {
                Some(_) => (feature.hashes(own, column.folds_case), None),
                None => feature.match_to(levels, column.folds_case),
            };
            let (levels, warning) = column.levels.as_deref().map(matched).unzip();
            let placed = |warning| {
                format!(
                    "{}, {}: {warning}",
                    self.header.file(),
                    self.header.describe(self.roles.features[slot])
                )
            };
            self.data.remarks.warnings.extend(warning.flatten().map(placed));
            recodings[slot] = Some(Recoding { first, fill: column.fill.unwrap_or(0.0), hash: own, levels });
            first += column.features();
        }
        recodings
    }
}

fn recode(data: &mut Dataset, schema: &Schema, recodings: &[Option<Recoding>], records_gaps: bool) {
    let (mut provisional, mut pairs) = (std::mem::take(&mut data.matrix), Vec::new());
    let blocks = provisional.take_blocks();
    let (mut cursor, numeric) = (provisional.using_up(blocks), schema.numeric_indices().len() as u64);
    let crosses = schema.hashing.iter().flat_map(|own| &own.crosses);
    let crosses = Vec::from_iter(crosses.map(|(a, b)| [hash(0, a), hash(0, b)]));
    let place = |first: u64, level: u64| {
        schema.hashing.as_ref().map_or_else(|| first + level, |own| own.index(numeric, level))
    };
    for row in 0..provisional.len() {
        let cells = cursor
            .row(row)
            .iter()
            .filter_map(|&(index, x)| Some((recodings[index as usize - 1].as_ref()?, x)));
        pairs.clear();
        pairs.extend(cells.clone().filter_map(|(recoding, x)| match recoding {
            Recoding { first, fill, levels: None, .. } if x.is_nan() => {
                data.gaps.extend(records_gaps.then_some((row, *first)));
                Some((*first, *fill))
            }
            Recoding { first, levels: None, .. } => Some((*first, x)),
            Recoding { .. } if x.is_nan() => None,
            Recoding { first, levels: Some(levels), .. } => {
                Some((place(*first, levels[x as usize - 1]?), 1.0))
            }
        }));
        // A missing cell has no products.
        let entries_of = |column: u64| {
            cells.clone().filter(move |(own, x)| own.hash == column && !x.is_nan()).filter_map(|(own, x)| {
                match &own.levels {
                    Some(hashes) => Some((hashes[x as usize - 1]?, 1.0)),
                    None => Some((own.hash, x)),
                }
            })
        };
        for &[a, b] in &crosses {
            pairs.extend(products(entries_of(a), entries_of(b)).map(|(hash, x)| (place(0, hash), x)));
        }
        data.matrix.push_summed(&mut pairs);
    }
}
