//! Opens a path or a byte buffer, and unwraps any compression and archive around the content.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use infer::archive::{is_tar, is_zip};

use super::compression::{compression, decompress};
use super::meter::Meter;
use super::pipe::{Pipe, read_until_pause};
use super::text::Text;
use super::{DataOptions, Format, Limits};
use crate::error::{Result, input_error, refuse};

/// Number of bytes read to detect the format. Zstd's signature may come after skippable frames.
const SIGNATURE_BYTES: u64 = 1 << 16;
const ARROW_STREAM: [u8; 4] = [0xff; 4];
/// Piped input up to this size is buffered, so that it can be read again.
const KEPT_BYTES: u64 = 1 << 24;
const MOST_LAYERS: usize = 4;

/// Content with random access, for readers that need to seek.
pub(super) enum Whole {
    File(File),
    Bytes(Vec<u8>),
}

/// A table of typed columns. Parquet and Arrow files have their index at the end, but an Arrow stream is read in order.
#[cfg_attr(not(feature = "arrow"), allow(dead_code))]
pub(super) enum Columnar<'a> {
    Parquet(Whole),
    ArrowFile(Whole),
    ArrowStream(&'a mut dyn Read),
}

impl Columnar<'_> {
    pub fn format(&self) -> Format {
        if matches!(self, Self::Parquet(_)) { Format::Parquet } else { Format::Arrow }
    }
}

pub(super) enum Content<'a> {
    Text(Text<'a>),
    Columns(Columnar<'a>, &'a Meter<'a>),
}

enum Source<'a> {
    /// It is opened for each pass, since a data set may have more files than can be open at once.
    File(PathBuf, u64),
    Bytes(Cow<'a, [u8]>),
    Pipe(Box<dyn Read>),
    /// A live sweep's pipe, and the number of rows to read if they are to be read again.
    Live(&'a mut Pipe, Option<usize>),
}

pub(super) struct Input<'a> {
    pub name: String,
    source: Source<'a>,
}

impl<'a> Input<'a> {
    pub fn of_bytes(bytes: &'a [u8]) -> Self {
        Self { name: "the data".into(), source: Source::Bytes(bytes.into()) }
    }

    pub fn of_pipe(path: &Path, pipe: &'a mut Pipe, rows: Option<usize>) -> Self {
        let name = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
        Self { name, source: Source::Live(pipe, rows) }
    }

    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let piped = |mut pipe: Box<dyn Read>| {
            let mut kept = Vec::new();
            let is_all = (pipe.by_ref().take(KEPT_BYTES).read_to_end(&mut kept)? as u64) < KEPT_BYTES;
            Ok(if is_all {
                Source::Bytes(kept.into())
            } else {
                Source::Pipe(Box::new(Cursor::new(kept).chain(pipe)))
            })
        };
        let opened = |file: File| match file.metadata()? {
            about if about.is_file() => Ok(Source::File(path.into(), about.len())),
            _ => piped(Box::new(file)),
        };
        let (name, source) = match path == Path::new("-") {
            true => ("standard input".into(), piped(Box::new(std::io::stdin()))),
            false => (path.display().to_string(), File::open(path).and_then(opened)),
        };
        let unreadable =
            |cause: std::io::Error| input_error!("{name}: cannot be read: {cause}; check the path");
        Ok(Self { source: source.map_err(unreadable)?, name })
    }

    pub fn can_be_read_again(&self) -> bool {
        !matches!(self.source, Source::Pipe(_))
    }

    pub fn read<T>(
        &mut self,
        options: &DataOptions,
        take: &mut dyn FnMut(Content) -> Result<T>,
    ) -> Result<T> {
        let meter = |size| Meter::new(&self.name, size, options);
        match &mut self.source {
            Source::File(path, size) => {
                let meter = meter(Some(*size));
                let file = File::open(path).map_err(|cause| meter.fault(cause))?;
                unwrap(&mut meter.raw(&file), Some(&file), &meter, 0, take)
            }
            Source::Bytes(bytes) => {
                let meter = meter(Some(bytes.len() as u64));
                unwrap(&mut meter.raw(&bytes[..]), None, &meter, 0, take)
            }
            Source::Live(pipe, rows) => {
                let meter = meter(None);
                pipe.rewind(*rows);
                unwrap(&mut meter.raw(pipe), None, &meter, 0, take)
            }
            Source::Pipe(pipe) => {
                let meter = meter(None);
                unwrap(&mut meter.raw(pipe), None, &meter, 0, take)
            }
        }
    }
}

/// `file` is the file behind `reader`, if no compression or archive lies between them.
fn unwrap<T>(
    reader: &mut dyn Read,
    file: Option<&File>,
    meter: &Meter,
    layers: usize,
    take: &mut dyn FnMut(Content) -> Result<T>,
) -> Result<T> {
    if layers > MOST_LAYERS {
        refuse!("{}: it is packed more than {MOST_LAYERS} times over; unpack it first", meter.file);
    }
    let (mut start, fault) = (Vec::new(), |cause| meter.fault(cause));
    // An Arrow stream is known by its first bytes, and on a slow pipe must not wait for more.
    read_until_pause(&mut *reader, ARROW_STREAM.len() as u64, &mut start).map_err(fault)?;
    if start == ARROW_STREAM {
        return take(Content::Columns(Columnar::ArrowStream(&mut start.chain(reader)), meter));
    }
    read_until_pause(&mut *reader, SIGNATURE_BYTES, &mut start).map_err(fault)?;
    let mut all = start.chain(reader);
    let mut whole = || match file {
        Some(file) => file.try_clone().and_then(|mut file| file.rewind().map(|()| Whole::File(file))),
        None => {
            let mut bytes = Vec::new();
            all.read_to_end(&mut bytes).map(|_| Whole::Bytes(bytes))
        }
    };
    match start[..] {
        // A CSV header could also start with `PAR1`, but would have no control characters.
        [b'P', b'A', b'R', b'1', next, ..] if next == 0x15 || start.contains(&0) => {
            return take(Content::Columns(Columnar::Parquet(whole().map_err(fault)?), meter));
        }
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => {
            return take(Content::Columns(Columnar::ArrowFile(whole().map_err(fault)?), meter));
        }
        _ => {}
    }
    let mut inner =
        |reader: &mut dyn Read| unwrap(&mut meter.unpacking(reader), None, meter, layers + 1, take);
    match compression(&start) {
        Some(name) => {
            meter.packing.set(Some(name));
            inner(&mut decompress(name, all).map_err(fault)?)
        }
        #[cfg(not(feature = "archives"))]
        None if is_zip(&start) || (is_tar(&start) && start.contains(&0)) => {
            Err(meter.fault(super::compression::NO_ARCHIVES))
        }
        #[cfg(feature = "archives")]
        None if is_zip(&start) => match whole().map_err(fault)? {
            Whole::File(file) => super::archive::in_zip(BufReader::new(meter.raw(file)), meter, inner),
            Whole::Bytes(bytes) => super::archive::in_zip(Cursor::new(bytes), meter, inner),
        },
        // Text could contain tar's signature by chance, but would have no zero byte.
        #[cfg(feature = "archives")]
        None if is_tar(&start) && start.contains(&0) => super::archive::in_tar(all, meter, inner),
        None => take(Content::Text(Text::new(&mut all, meter)?)),
    }
}

/// All the text of a file. An error names the file.
pub(crate) fn read_text(path: &Path, limits: Limits) -> Result<String> {
    Input::open(path)?.read(&DataOptions { limits, ..DataOptions::default() }, &mut |content| match content {
        Content::Text(mut text) => std::iter::from_fn(|| text.next_lines().transpose()).collect(),
        Content::Columns(.., meter) => {
            refuse!("{}: this is not a text file; save it as text in UTF-8", meter.file)
        }
    })
}
