//! From the bytes of a file, compressed or not and in any usual encoding, to text.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{BufReader, Read};
use std::path::Path;

use super::Limits;
use super::compression::{SIGNATURE_BYTES, decompress};
use crate::error::{Result, input_error, refuse};

const CHUNK: u64 = 1 << 20;
/// Any compressed file may expand to this.
const FREE_EXPANSION: u64 = 1 << 28;

/// The text of a file, or of standard input for `-`. `bytes` stands in for the file's contents.
pub(crate) fn read(path: &Path, limits: &Limits, bytes: Option<&[u8]>) -> Result<String> {
    let unreadable = |cause| input_error!("cannot be read: {cause}; check the path");
    let source: Box<dyn Read> = match bytes {
        Some(bytes) => Box::new(bytes),
        None if path == Path::new("-") => Box::new(std::io::stdin().lock()),
        None => Box::new(std::fs::File::open(path).map_err(unreadable)?),
    };
    let taken = Cell::new(0);
    let (mut source, mut start) = (Counted(source, &taken), Vec::new());
    source.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut start).map_err(unreadable)?;
    let (format, mut unpacked) = decompress(&start, BufReader::new(start.chain(source)))?;

    // A plain file's size is known, which saves copying as the text grows. This is only a hint, so it may fail.
    let size = bytes.map_or_else(|| path.metadata().map_or(0, |file| file.len()), |bytes| bytes.len() as u64);
    let (mut bytes, mut line_start) = (Vec::new(), 0);
    let _ = bytes.try_reserve_exact((size.min(limits.size) + CHUNK) as usize);
    loop {
        let before = bytes.len();
        bytes
            .try_reserve(CHUNK as usize)
            .map_err(|_| input_error!("it does not fit in memory; use a part of it"))?;
        let count = unpacked.by_ref().take(CHUNK.min(limits.line.max(1))).read_to_end(&mut bytes).map_err(
            |cause| match format {
                Some(format) => {
                    input_error!("the {format} data is damaged or cut short ({cause}); get the file again")
                }
                None => unreadable(cause),
            },
        )?;
        // No chunk is longer than the limit, so only a line that reaches across chunks can be.
        let ends_line = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let line_end = bytes[before..].iter().position(ends_line).map_or(bytes.len(), |at| before + at);
        if (line_end - line_start) as u64 > limits.line {
            let line = bytes[..line_start].iter().filter(|&&byte| byte == b'\n').count() + 1;
            refuse!("line {line} is longer than {} bytes; check the file, or raise --max-line", limits.line);
        }
        line_start = bytes[before..].iter().rposition(ends_line).map_or(line_start, |at| before + at + 1);
        if bytes.len() as u64 > limits.size {
            refuse!("it holds over {} bytes of text; check the file, or raise --max-size", limits.size);
        }
        if bytes.len() as u64 > FREE_EXPANSION.max(taken.get().saturating_mul(limits.expansion)) {
            refuse!(
                "it expands to over {} times its size; check the file, or raise --max-expansion",
                limits.expansion
            );
        }
        if count == 0 {
            return decode(bytes);
        }
    }
}

/// A reader that counts its bytes.
struct Counted<'a>(Box<dyn Read + 'a>, &'a Cell<u64>);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.set(self.1.get() + count as u64))
    }
}

/// Text with `\n` line endings and no byte-order mark.
fn decode(bytes: Vec<u8>) -> Result<String> {
    // Released runs depend on this choice, so it is not left to a detector's guess. A byte-order mark overrides it.
    let unmarked = match bytes[..] {
        [1..=255, 0, 1..=255, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=255, 0, 1..=255, ..] => encoding_rs::UTF_16BE,
        _ if str::from_utf8(&bytes).is_ok() => encoding_rs::UTF_8,
        _ => encoding_rs::WINDOWS_1252,
    };
    match unmarked.decode(&bytes) {
        (_, encoding, true) => refuse!("the text is not valid {}; save it again as UTF-8", encoding.name()),
        (text, ..) if text.contains('\0') => refuse!("this is not a text file; save it as text in UTF-8"),
        (text, ..) if text.contains('\r') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        // A large file that is already right is not copied.
        (Cow::Borrowed(text), ..) if text.len() == bytes.len() => {
            Ok(String::from_utf8(bytes).unwrap_or_default())
        }
        (text, ..) => Ok(text.into_owned()),
    }
}

/// The line and column of a byte offset, both from 1.
pub(crate) fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, last_line.chars().count() + 1)
}
