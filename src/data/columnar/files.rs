//! Parquet and Arrow IPC files.

use std::io::{BufReader, Cursor, Read, Seek};

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::file::reader::ChunkReader;

use super::cells::{Columns, batch_rows};
use super::guard::guarded;
use super::schema::header;
use crate::data::Format;
use crate::data::dataset::Origin;
use crate::data::input::Whole;
use crate::data::meter::Meter;
use crate::data::relay::relay;
use crate::data::table::{Encoder, Header, Reading, Wanted};
use crate::error::{Result, refuse};

type Batches<'a> = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + 'a>;

pub(in crate::data) fn read(format: Format, whole: Whole, meter: &Meter, wanted: Wanted) -> Result<Reading> {
    meter.packing.set(Some(format.title()));
    meter.take_all();
    match (format, whole) {
        (Format::Parquet, Whole::File(file)) => read_parquet(file, meter, wanted),
        (Format::Parquet, Whole::Bytes(bytes)) => read_parquet(bytes::Bytes::from(bytes), meter, wanted),
        (_, Whole::File(file)) => read_arrow(BufReader::new(file), meter, wanted),
        (_, Whole::Bytes(bytes)) => read_arrow(Cursor::new(bytes), meter, wanted),
    }
}

fn read_parquet(file: impl ChunkReader + 'static, meter: &Meter, wanted: Wanted) -> Result<Reading> {
    let builder = guarded(meter, || ParquetRecordBatchReaderBuilder::try_new(file))?;
    let header = header(Origin::of_file(meter.file, Format::Parquet), builder.schema());
    let encoder = Encoder::new(&header, wanted)?;
    let (about, mut columns) = (builder.metadata().clone(), encoder.used.clone());
    let chunks = || about.row_groups().iter().flat_map(|group| group.columns());
    if chunks().any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO)) {
        refuse!("{}: its compression, Brotli or LZO, is not read; save it with snappy or zstd", meter.file);
    }
    if wanted.options.rows.is_none() {
        meter.reach(
            chunks().map(|chunk| chunk.uncompressed_size().max(0) as u64).fold(0, u64::saturating_add),
        )?;
    }
    columns.sort_unstable();
    columns.dedup();
    let (mask, rows) =
        (ProjectionMask::roots(builder.parquet_schema(), columns.clone()), batch_rows(columns.len()));
    let batches = guarded(meter, || builder.with_projection(mask).with_batch_size(rows).build())?;
    let promised = usize::try_from(about.file_metadata().num_rows()).unwrap_or(0);
    encode(Box::new(batches), &columns, Some(promised), &header, encoder, meter, wanted)
}

fn read_arrow(mut file: impl Read + Seek, meter: &Meter, wanted: Wanted) -> Result<Reading> {
    let mut first = [0];
    file.read_exact(&mut first).and_then(|()| file.rewind()).map_err(|cause| meter.fault(cause))?;
    let (schema, batches) = guarded(meter, || match first {
        [b'A'] => {
            FileReader::try_new(file, None).map(|reader| (reader.schema(), Box::new(reader) as Batches))
        }
        _ => StreamReader::try_new(file, None).map(|reader| (reader.schema(), Box::new(reader) as Batches)),
    })?;
    let header = header(Origin::of_file(meter.file, Format::Arrow), &schema);
    let (encoder, columns) = (Encoder::new(&header, wanted)?, Vec::from_iter(0..header.width()));
    encode(batches, &columns, None, &header, encoder, meter, wanted)
}

/// `columns` gives the table position of each column in the batches. `promised` is the row count in the file's metadata.
fn encode(
    mut batches: Batches,
    columns: &[usize],
    promised: Option<usize>,
    header: &Header,
    mut encoder: Encoder,
    meter: &Meter,
    wanted: Wanted,
) -> Result<Reading> {
    let (most, step) = (wanted.options.rows.unwrap_or(usize::MAX), batch_rows(columns.len()));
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
    relay(next, |(piece, share)| encoder.take(&piece, share).map(|()| true))?;
    encoder.finish()
}
