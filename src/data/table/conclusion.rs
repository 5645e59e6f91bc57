//! Turns a table's provisional columns into final features, once all rows have been read.

use std::collections::HashSet;

use super::feature::{Feature, Kind};
use super::{Corrections, Encoder, Reading};
use crate::data::matrix::Matrix;
use crate::data::source::{Column, Schema};
use crate::data::{Labels, Missing, Source};
use crate::error::Result;
use crate::words::counted;

/// A column that counts up over fewer rows than this may do so by chance, and gets no warning.
const LEAST_COUNTED_ROWS: usize = 10;

/// Maps a column's provisional entries to its final features.
struct Recoding {
    first: u64,
    fill: f64,
    /// For a text column, the level of each spelling.
    levels: Option<Vec<Option<u64>>>,
}

impl Encoder<'_> {
    pub fn finish(mut self) -> Result<Reading> {
        let (header, rows) = (self.header, self.data.matrix.len());
        if let Some(slot) = self.features.iter().position(|feature| feature.is_mistaken(rows)) {
            let are_text = self.features.iter().map(|feature| feature.is_text() != feature.is_mistaken(rows));
            return Ok(Reading::Again(Corrections {
                are_text: Some(are_text.collect()),
                surprise: format!("{} mixes numbers and words", header.describe(self.used[slot])),
                ..self.wanted.corrections.clone()
            }));
        }
        self.features.iter_mut().find_map(|feature| feature.complaint.take()).map_or(Ok(()), Err)?;
        self.evidence.check_one_mark()?;
        let (evidence, task) = (std::mem::take(&mut self.evidence), self.wanted.options.task);
        self.data.labels = match self.roles.label {
            Some(column) => self.labels.conclude(header, column, task, evidence, &mut self.data.remarks)?,
            None => evidence.notation(header.has_semicolons).map(|_| Labels::none(rows))?,
        };
        self.remark();
        let schema = self.wanted.known.cloned().unwrap_or_else(|| self.schema());
        if self.features.iter().any(|feature| feature.is_text() || feature.absent > 0) {
            let recodings = self.recodings(&schema);
            self.data.matrix = recode(self.data.matrix, &recodings);
        }
        self.data.source = Source::Csv(schema);
        Ok(Reading::Done(Box::new(self.data)))
    }

    fn remark(&mut self) {
        let Self { header, roles, features, labels, data, .. } = self;
        let columns = roles.features.iter().zip(features.iter()).filter(|(_, feature)| feature.is_text());
        let texts: HashSet<_> =
            columns.map(|(&column, _)| column).chain(roles.label.filter(|_| labels.is_text())).collect();
        self.gaps.report(header, |column| texts.contains(&column), &mut data.remarks);
        if self.missing == Some(Missing::Drop) {
            let dropped = counted(self.rows - data.matrix.len(), "row");
            data.remarks.notes.push(format!("dropped {dropped} with missing cells"));
        }
        let counter =
            self.counters.iter().find(|&&(slot, last)| !features[slot].is_text() && last.fract() == 0.0);
        if let Some(&(slot, _)) =
            counter.filter(|_| self.rows >= LEAST_COUNTED_ROWS && self.wanted.known.is_none())
        {
            data.remarks.warnings.push(format!(
                "{} counts the rows, which gives the label away if they are sorted; leave it out with --ignore",
                header.describe(roles.features[slot])
            ));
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

    fn schema(&mut self) -> Schema {
        let fills = match self.missing {
            Some(Missing::Mean) => self.means(),
            Some(Missing::Zero) => vec![0.0; self.features.len()],
            Some(Missing::Drop) | None => Vec::new(),
        };
        let (header, rows) = (self.header, self.data.matrix.len());
        let column = |(slot, (feature, &at)): (usize, (&Feature, &usize))| Column {
            heading: header.heading(at),
            levels: feature
                .is_text()
                .then(|| feature.levels(&header.describe(at), rows, &mut self.data.remarks)),
            fill: fills.get(slot).copied(),
            words: feature.kind == Kind::Words,
        };
        Schema {
            columns: self.features.iter().zip(&self.roles.features).enumerate().map(column).collect(),
            width: header.width() + usize::from(self.roles.label.is_none()),
            label: header.heading(self.roles.label.unwrap_or(header.width())),
            na: self.wanted.options.na.clone(),
        }
    }

    fn recodings(&mut self, schema: &Schema) -> Vec<Recoding> {
        let (header, mut next) = (self.header, 1);
        let recoding = |((feature, column), &at): ((&Feature, &Column), &usize)| {
            let (levels, warning) = column.levels.as_ref().map(|levels| feature.match_to(levels)).unzip();
            let placed = |warning| format!("{}, {}: {warning}", header.file(), header.describe(at));
            self.data.remarks.warnings.extend(warning.flatten().map(placed));
            next += column.features();
            Recoding { first: next - column.features(), fill: column.fill.unwrap_or(0.0), levels }
        };
        self.features.iter().zip(&schema.columns).zip(&self.roles.features).map(recoding).collect()
    }
}

fn recode(mut provisional: Matrix, recodings: &[Recoding]) -> Matrix {
    let (blocks, mut matrix, mut pairs) = (provisional.take_blocks(), Matrix::default(), Vec::new());
    let mut cursor = provisional.using_up(blocks);
    for row in 0..provisional.len() {
        pairs.clear();
        pairs.extend(cursor.row(row).iter().filter_map(|&(index, x)| match &recodings[index as usize - 1] {
            Recoding { first, fill, levels: None } => Some((*first, if x.is_nan() { *fill } else { x })),
            Recoding { .. } if x.is_nan() => None,
            Recoding { first, levels: Some(levels), .. } => Some((first + levels[x as usize - 1]?, 1.0)),
        }));
        // Only columns of word counts produce indices that are out of order or repeated.
        pairs.sort_unstable_by_key(|&(index, _)| index);
        matrix.push(pairs.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same[0].1 * same.len() as f64)));
    }
    matrix
}
