//! Compressed files, known by their content.

use std::io::{BufRead, Read};

use infer::archive::{is_bz2, is_gz, is_xz, is_zip, is_zst};

use crate::error::{Result, input_error, refuse};

/// Enough of a file to tell its format by. Zstd's signature may come after frames of other matter.
pub(super) const SIGNATURE_BYTES: u64 = 1 << 16;

/// The name of the compression that a file's `start` shows, and the file without it.
pub(super) fn decompress<'a>(
    start: &[u8],
    file: impl BufRead + 'a,
) -> Result<(Option<&'static str>, Box<dyn Read + 'a>)> {
    let unusable = |cause| input_error!("cannot be unpacked: {cause}; try again");
    Ok(match start {
        _ if is_gz(start) => (Some("gzip"), Box::new(flate2::bufread::MultiGzDecoder::new(file))),
        _ if is_bz2(start) => (Some("bzip2"), Box::new(bzip2::bufread::MultiBzDecoder::new(file))),
        _ if is_xz(start) => (Some("xz"), Box::new(lzma_rust2::XzReader::new(file, true))),
        _ if is_zst(start) => (Some("zstd"), Box::new(zstd::Decoder::with_buffer(file).map_err(unusable)?)),
        _ if is_zip(start) => refuse!("this is a zip archive or a workbook; unpack it, or save it as CSV"),
        _ => (None, Box::new(file)),
    })
}
