//! Parquet and Arrow IPC files.

use std::collections::BTreeSet;
use std::io::{BufReader, Cursor, Read, Seek};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader, StringArray};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, Field, Schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Compression;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::ChunkReader;

use super::cells::{Columns, batch_rows};
use super::guard::guarded;
use super::schema::header;
use super::sizes::{Messages, largest_batch, safe_rows, with_views};
use crate::data::Format;
use crate::data::dataset::Origin;
use crate::data::input::{Columnar, Whole};
use crate::data::meter::Meter;
use crate::data::relay::relay;
use crate::data::table::{Header, Table};
use crate::error::{Result, input_error, refuse};

type Batches<'a> = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + 'a>;

/// `partitions` are the names and values of the constant columns that the file's folders stand for.
pub(in crate::data) fn read(
    columns: Columnar,
    meter: &Meter,
    partitions: &[(String, String)],
    table: &mut Table,
) -> Result<()> {
    let format = columns.format();
    meter.packing.set(Some(format.title()));
    meter.take_all();
    let file = Reader { format, meter, partitions, table };
    match columns {
        Columnar::Parquet(Whole::File(own)) => file.read_parquet(own),
        Columnar::Parquet(Whole::Bytes(bytes)) => file.read_parquet(bytes::Bytes::from(bytes)),
        Columnar::ArrowFile(Whole::File(own)) => file.read_arrow_file(BufReader::new(own)),
        Columnar::ArrowFile(Whole::Bytes(bytes)) => file.read_arrow_file(Cursor::new(bytes)),
        Columnar::ArrowStream(stream) => file.read_arrow_stream(Messages::new(stream, meter)),
    }
}

const JOINED: &str = "it is several files joined into one, and only one of them would be read; give the files themselves, or their folder";

/// Whether one file's closing signature is followed by another's opening one.
fn has_seam(mut file: impl Read, signature: &[u8]) -> std::io::Result<bool> {
    let (seam, mut bytes) = (signature.repeat(2), Vec::new());
    while (&mut file).take(1 << 20).read_to_end(&mut bytes)? > 0 {
        if memchr::memmem::find(&bytes, &seam).is_some() {
            return Ok(true);
        }
        bytes.drain(..bytes.len().saturating_sub(seam.len()));
    }
    Ok(false)
}

/// Whether the file has bytes that its footer does not account for, which spares most files a search for a seam.
fn has_stray_bytes(file: &impl ChunkReader, about: &ParquetMetaData) -> parquet::errors::Result<bool> {
    let tail = file.get_bytes(file.len().saturating_sub(8), 4)?;
    let footer = 8 + u64::from(u32::from_le_bytes(tail.first_chunk().copied().unwrap_or_default()));
    let sizes = about.row_groups().iter().flat_map(|group| group.columns()).flat_map(|chunk| {
        let indexes = [chunk.column_index_length(), chunk.offset_index_length(), chunk.bloom_filter_length()];
        indexes.into_iter().flatten().map(i64::from).chain([chunk.compressed_size()])
    });
    Ok(sizes.fold(4 + footer, |sum, size| sum.saturating_add(size.max(0) as u64)) < file.len())
}

struct Reader<'r, 'a> {
    format: Format,
    meter: &'r Meter<'r>,
    partitions: &'r [(String, String)],
    table: &'r mut Table<'a>,
}

impl Reader<'_, '_> {
    /// Starts the file in the table, with a text column after the file's own for each partition that it lacks.
    fn start(&mut self, schema: &Schema) -> Result<(Arc<Header>, Vec<String>)> {
        let lacking = self.partitions.iter().filter(|(name, _)| schema.column_with_name(name).is_none());
        let (added, values): (Vec<_>, _) = lacking
            .map(|(name, value)| (Arc::new(Field::new(name, DataType::Utf8, true)), value.clone()))
            .unzip();
        let schema =
            Schema::new_with_metadata([&schema.fields()[..], &added].concat(), schema.metadata().clone());
        let header = Arc::new(header(Origin::of_file(self.meter.file, self.format), &schema));
        self.table.start(header.clone()).map(|_| (header, values))
    }

    fn read_parquet(mut self, file: impl ChunkReader + 'static) -> Result<()> {
        let meter = self.meter;
        let load = |options| guarded(meter, || ArrowReaderMetadata::load(&file, options));
        let about = load(ArrowReaderOptions::new()).map_err(|error| {
            match load(ArrowReaderOptions::new().with_skip_arrow_metadata(true)) {
                Ok(_) => input_error!(
                    "{}: a column has a type that is not read, such as Int128; cast it to Int64 or to text",
                    meter.file
                ),
                Err(_) => error,
            }
        })?;
        let search = || {
            parquet::errors::Result::<_>::Ok(
                has_stray_bytes(&file, about.metadata())? && has_seam(file.get_read(0)?, b"PAR1")?,
            )
        };
        if guarded(meter, search)? {
            refuse!("{}: {JOINED}", meter.file);
        }
        let as_views = ArrowReaderOptions::new().with_schema(with_views(about.schema()).into());
        let about = guarded(meter, || ArrowReaderMetadata::try_new(about.metadata().clone(), as_views))?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, about);
        let ((header, constants), about) = (self.start(builder.schema())?, builder.metadata().clone());
        let chunks = || about.row_groups().iter().flat_map(|group| group.columns());
        if chunks().any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO)) {
            refuse!(
                "{}: its compression, Brotli or LZO, is not read; save it with snappy or zstd",
                meter.file
            );
        }
        if self.table.wanted.options.rows.is_none() {
            meter.reach(
                chunks().map(|chunk| chunk.uncompressed_size().max(0) as u64).fold(0, u64::saturating_add),
            )?;
        }
        let used = self.table.encoder.iter().flat_map(|encoder| encoder.used.iter().copied());
        let columns = Vec::from_iter(BTreeSet::from_iter(
            used.filter(|&column| column < builder.schema().fields().len()),
        ));
        let (mask, rows) = (
            ProjectionMask::roots(builder.parquet_schema(), columns.clone()),
            batch_rows(columns.len()).min(safe_rows(&about)),
        );
        let batches = guarded(meter, || builder.with_projection(mask).with_batch_size(rows).build())?;
        let promised = usize::try_from(about.file_metadata().num_rows()).unwrap_or(0);
        self.encode(Box::new(batches), &columns, Some(promised), &header, &constants)
    }

    fn read_arrow_file(mut self, mut file: impl Read + Seek) -> Result<()> {
        let meter = self.meter;
        if has_seam(&mut file, b"ARROW1").map_err(|cause| meter.fault(cause))? {
            refuse!("{}: {JOINED}", meter.file);
        }
        meter.reach(largest_batch(&mut file))?;
        self.read_batches(|| FileReader::try_new(file, None))
    }

    fn read_arrow_stream(mut self, mut stream: impl Read) -> Result<()> {
        self.read_batches(|| StreamReader::try_new(&mut stream, None))?;
        if self.table.rows_left() > 0 && stream.read(&mut [0]).is_ok_and(|count| count > 0) {
            refuse!("{}: {JOINED}", self.meter.file);
        }
        Ok(())
    }

    fn read_batches<R: RecordBatchReader>(
        &mut self,
        open: impl FnOnce() -> Result<R, ArrowError>,
    ) -> Result<()> {
        let batches = guarded(self.meter, open)
            .map_err(|error| input_error!("{}, or cast any Int128 column to Int64", error.message()))?;
        let schema = batches.schema();
        let (header, constants) = self.start(&schema)?;
        self.encode(Box::new(batches), &Vec::from_iter(0..schema.fields().len()), None, &header, &constants)
    }

    /// `columns` gives the table position of each column in the batches, and `constants` the values of the last columns.
    /// `promised` is the row count in the file's metadata.
    fn encode(
        &mut self,
        mut batches: Batches,
        columns: &[usize],
        promised: Option<usize>,
        header: &Header,
        constants: &[String],
    ) -> Result<()> {
        let (meter, most, step) = (self.meter, self.table.rows_left(), batch_rows(columns.len()));
        let Some(encoder) = &mut self.table.encoder else { return Ok(()) };
        let mut is_used = vec![false; header.width()];
        encoder.used.iter().for_each(|&column| is_used[column] = true);
        let (mut rest, mut rows, mut bytes) = (None::<RecordBatch>, 0, 0);
        let next = || {
            if rows < most && rest.is_none() {
                rest = guarded(meter, || batches.next().transpose())?;
            }
            let Some(batch) = rest.take().filter(|_| rows < most) else {
                if promised.is_some_and(|promised| rows < most.min(promised)) {
                    return Err(meter.fault("rows are missing"));
                }
                return Ok(None);
            };
            let count = batch.num_rows().min(step).min(most - rows);
            rest = (count < batch.num_rows()).then(|| batch.slice(count, batch.num_rows() - count));
            let arrays = columns.iter().zip(batch.columns()).filter(|&(&column, _)| is_used[column]);
            let arrays = arrays.map(|(&column, array)| (column, array.slice(0, count)));
            let constant = |value| {
                Arc::new(StringArray::from_iter_values(std::iter::repeat_n(value, count))) as ArrayRef
            };
            let arrays =
                arrays.chain((header.width() - constants.len()..).zip(constants.iter().map(constant)));
            let piece = Columns::new(header.width(), arrays, rows..rows + count);
            let (text, longest) = piece.text_bytes();
            (rows, bytes) = (rows + count, bytes + text.max(count as u64));
            if longest > meter.limits.line {
                refuse!(
                    "{}: a row is longer than {} bytes; check the file, or raise --max-line",
                    meter.file,
                    meter.limits.line
                );
            }
            meter
                .reach(bytes)
                .map(|()| Some((piece, promised.map(|all| rows as f64 / all.max(rows).max(1) as f64))))
        };
        relay(next, |(piece, share)| encoder.take(&piece, share).map(|()| true))
    }
}
