//! Keeps a small Parquet or Arrow file from filling the memory before its first rows have been metered.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use parquet::basic::Encoding;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use crate::data::meter::Meter;

/// The schema with text as views, which refer to a repeated string where an array would copy it for each row.
pub(super) fn with_views(schema: &Schema) -> Schema {
    let viewed = |field: &Arc<Field>| match field.data_type() {
        DataType::Utf8 | DataType::LargeUtf8 => Field::clone(field).with_data_type(DataType::Utf8View).into(),
        _ => field.clone(),
    };
    Schema::new_with_metadata(Vec::from_iter(schema.fields().iter().map(viewed)), schema.metadata().clone())
}

/// The most rows to decode at once. A string that repeats the start of the one before it is copied, and may be as long as
/// its whole column.
pub(super) fn safe_rows(about: &ParquetMetaData) -> usize {
    const MOST_BYTES: u64 = 1 << 26;
    /// Smaller batches would make an ordinary file slow to read.
    const LEAST_ROWS: u64 = 64;
    let longest_row = |group: &RowGroupMetaData| {
        let copied =
            group.columns().iter().filter(|own| own.encodings().any(|own| own == Encoding::DELTA_BYTE_ARRAY));
        copied.map(|own| own.uncompressed_size().max(0) as u64).fold(1, u64::saturating_add)
    };
    (MOST_BYTES / about.row_groups().iter().map(longest_row).max().unwrap_or(1)).max(LEAST_ROWS) as usize
}

/// The size that the largest compressed batch of an Arrow file declares. It ignores damage, which the reader reports.
pub(super) fn largest_batch(file: &mut (impl Read + Seek)) -> u64 {
    const SIGNATURE: u64 = 8;
    let mut next = SIGNATURE;
    std::iter::from_fn(|| unpacked_size(file, &mut next)).max().unwrap_or(0)
}

/// An Arrow stream that holds each message back until its unpacked size has been metered.
pub(super) struct Messages<'a> {
    stream: &'a mut dyn Read,
    meter: &'a Meter<'a>,
    message: Cursor<Vec<u8>>,
}

impl<'a> Messages<'a> {
    pub fn new(stream: &'a mut dyn Read, meter: &'a Meter<'a>) -> Self {
        Self { stream, meter, message: Cursor::default() }
    }

    /// A message has a marker, the length of its header, the header and a body. Damage is left for the reader to report.
    fn fetch(&mut self) -> std::io::Result<()> {
        const PREFIX: usize = 8;
        let bytes = self.message.get_mut();
        bytes.clear();
        self.stream.take(PREFIX as u64).read_to_end(bytes)?;
        let header = bytes.last_chunk().map_or(0, |&length| i32::from_le_bytes(length).max(0));
        self.stream.take(header as u64).read_to_end(bytes)?;
        let message = bytes.get(PREFIX..).and_then(|header| arrow_ipc::root_as_message(header).ok());
        let body = message.map_or(0, |message| message.bodyLength().max(0));
        self.stream.take(body as u64).read_to_end(bytes)?;
        let size = unpacked_size(&mut self.message, &mut 0).unwrap_or(0);
        self.meter.reach(size).map_err(std::io::Error::other).and_then(|()| self.message.rewind())
    }
}

impl Read for Messages<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.message.position() == self.message.get_ref().len() as u64 {
            self.fetch()?;
        }
        self.message.read(buffer)
    }
}

/// The unpacked size of the message at `place`, which then moves on to the next.
fn unpacked_size(file: &mut (impl Read + Seek), place: &mut u64) -> Option<u64> {
    file.seek(SeekFrom::Start(*place)).ok()?;
    // Padding and a marker may come before the length of the header.
    let length = std::iter::from_fn(|| take(file).map(i32::from_le_bytes)).take(16).find(|&word| word > 0)?;
    let mut header = Vec::new();
    file.take(length as u64).read_to_end(&mut header).ok()?;
    let (message, body) = (arrow_ipc::root_as_message(&header).ok()?, file.stream_position().ok()?);
    *place = body.checked_add(message.bodyLength().try_into().ok()?)?;
    let batch = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data());
    let buffers = batch.filter(|batch| batch.compression().is_some()).and_then(|batch| batch.buffers());
    let (mut size, mut offset) = (0_u64, 0);
    // Each compressed buffer starts with its unpacked length.
    for buffer in buffers.into_iter().flatten().filter(|buffer| buffer.length() >= 8) {
        file.seek_relative(buffer.offset().checked_sub(offset)?).ok()?;
        size = size.saturating_add(i64::from_le_bytes(take(file)?).max(0) as u64);
        offset = buffer.offset().checked_add(8)?;
    }
    Some(size)
}

fn take<const N: usize>(file: &mut impl Read) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).ok().map(|()| bytes)
}
