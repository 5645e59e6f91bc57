//! A data frame in memory, which Python hands over through Arrow's C stream interface.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::SchemaRef;

use super::cells::{Columns, batch_rows};
use super::schema::header;
use crate::data::dataset::Origin;
use crate::data::source::Schema;
use crate::data::table::{Corrections, Encoder, Wanted, until_settled};
use crate::data::{DataOptions, Dataset, Label, Source};
use crate::error::{Result, input_error, refuse};

/// The columns of a frame, without its labels.
#[derive(Debug)]
pub struct Frame {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

/// A frame's features, as the arrays of a CSR matrix.
#[derive(Debug, Default)]
pub struct Encoded {
    /// The offset at which each row starts, followed by the end of the last row.
    pub starts: Vec<i64>,
    /// Feature indices, counted from 0.
    pub indices: Vec<i64>,
    /// One value for each index.
    pub values: Vec<f64>,
    /// The rows of the frame that were not dropped.
    pub rows: Vec<usize>,
    /// Warnings from reading the frame, each with advice.
    pub warnings: Vec<String>,
}

/// How a model's training data was encoded. Parsing it takes far longer than encoding a row, so keep it.
#[derive(Debug)]
pub struct FrameCoding(Schema);

impl FrameCoding {
    /// `json` has a model's list of columns, in the frames' order, and its hashing.
    pub fn parse(json: &str) -> Result<Self> {
        let unknown = |cause| input_error!("the model's columns cannot be read ({cause}); save it again");
        let (columns, hashing) = serde_json::from_str(json).map_err(unknown)?;
        let mut schema = Schema { hashing, ..Schema::of_frame(columns, None) };
        // The columns match by position, unless their names are hashed.
        if schema.hashing.is_none() {
            schema.columns.iter_mut().for_each(|column| column.heading.name = None);
        }
        Ok(Self(schema))
    }
}

impl Frame {
    /// Takes all the batches. Their buffers are shared, not copied.
    pub fn new(reader: impl RecordBatchReader) -> Result<Self> {
        let (schema, batches) = (reader.schema(), reader.collect::<Result<_, _>>());
        Ok(Self {
            schema,
            batches: batches.map_err(|cause| input_error!("the frame cannot be read: {cause}"))?,
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    fn read(&self, options: &DataOptions, known: Option<&Schema>) -> Result<Dataset> {
        let header = Arc::new(header(Origin::default(), &self.schema));
        let rows = options
            .rows
            .filter(|_| known.is_none() && !options.candidates)
            .unwrap_or(usize::MAX)
            .min(self.rows());
        until_settled(header.file(), true, |corrections: &Corrections| {
            let mut encoder = Encoder::new(
                header.clone(),
                Wanted { options, known, corrections, has_label: false, sink: None },
            )?;
            let (step, mut first) = (batch_rows(header.width()), 0);
            for batch in &self.batches {
                for start in (0..batch.num_rows().min(rows - first)).step_by(step) {
                    let count = step.min(batch.num_rows() - start).min(rows - first);
                    let arrays =
                        encoder.used.iter().map(|&column| (column, batch.column(column).slice(start, count)));
                    let piece = Columns::new(header.width(), arrays, first..first + count);
                    first += count;
                    encoder.take(&piece, Some(first as f64 / rows as f64))?;
                }
            }
            encoder.finish()
        })
    }

    /// Builds training data. `beside` has each row's label, and any weight and group. `label` names the label column in files.
    pub fn dataset(&self, beside: &Dataset, label: Option<String>, options: &DataOptions) -> Result<Dataset> {
        let mut data = self.joined(beside, options, None)?;
        if let Source::Csv(schema) = &mut data.source {
            schema.label.name = label;
            schema.has_text_labels = data.labels.len() > 0 && data.labels.of(0).iter().any(Label::is_name);
        }
        Ok(data)
    }

    /// Like [`Self::dataset`], with the columns of earlier rows.
    pub(crate) fn dataset_like(
        &self,
        beside: &Dataset,
        options: &DataOptions,
        source: &Source,
    ) -> Result<Dataset> {
        match source {
            Source::Csv(schema) if !schema.columns.is_empty() => self.joined(beside, options, Some(schema)),
            _ => refuse!("the first rows were no table; give rows of the same kind"),
        }
    }

    fn joined(&self, beside: &Dataset, options: &DataOptions, known: Option<&Schema>) -> Result<Dataset> {
        if beside.matrix.len() != self.rows() {
            refuse!(
                "there are {} rows but {} labels; give one for each row",
                self.rows(),
                beside.matrix.len()
            );
        }
        let mut data = self.read(options, known)?;
        let kept = beside.select(&data.origin.numbers);
        if !data.weights.is_empty() && !kept.weights.is_empty() {
            refuse!("`weight` and `sample_weight` both give the weights; pass one of them");
        }
        if data.has_groups() && kept.has_groups() {
            refuse!("`group` and `groups` both give the groups; pass one of them");
        }
        data.weights.extend(kept.weights);
        data.groups.extend(kept.groups);
        Ok(Dataset { labels: kept.labels, group_starts: kept.group_starts, ..data })
    }

    /// Encodes the frame like the training data.
    pub fn encode(&self, coding: &FrameCoding, options: &DataOptions) -> Result<Encoded> {
        let data = self.read(options, Some(&coding.0))?;
        let (mut encoded, rows) = (Encoded::default(), 0..data.matrix.len());
        encoded
            .starts
            .extend([0].into_iter().chain(rows.clone().map(|row| data.matrix.span(row).end as i64)));
        data.matrix.for_each(rows, |(index, value)| {
            encoded.indices.push(index as i64 - 1);
            encoded.values.push(value);
        });
        Ok(Encoded { rows: data.origin.numbers, warnings: data.remarks.warnings, ..encoded })
    }
}
