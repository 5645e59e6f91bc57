//! Compressed files, detected by their content.

use std::io::{BufReader, Read};

use infer::archive::{is_bz2, is_gz, is_xz, is_zst};

pub(super) const NO_ARCHIVES: &str = "this build lacks the `archives` feature";

/// Detects the compression format from a file's first bytes.
pub(super) fn compression(start: &[u8]) -> Option<&'static str> {
    let signs =
        [("gzip", is_gz(start)), ("bzip2", is_bz2(start)), ("xz", is_xz(start)), ("zstd", is_zst(start))];
    signs.into_iter().find_map(|(name, is_shown)| is_shown.then_some(name))
}

pub(super) fn decompress<'a>(compression: &str, file: impl Read + 'a) -> std::io::Result<Box<dyn Read + 'a>> {
    let file = BufReader::with_capacity(1 << 15, file);
    Ok(match compression {
        "gzip" => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        #[cfg(feature = "archives")]
        "bzip2" => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        #[cfg(feature = "archives")]
        "xz" => Box::new(lzma_rust2::XzReader::new(file, true)),
        #[cfg(feature = "archives")]
        "zstd" => Box::new(zstd::Decoder::with_buffer(file)?),
        _ => return Err(std::io::Error::other(NO_ARCHIVES)),
    })
}
