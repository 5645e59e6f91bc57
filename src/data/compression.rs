//! Compressed files, detected by their content.

use std::io::{BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;
use infer::archive::{is_bz2, is_gz, is_xz, is_zst};

pub(super) const NO_ARCHIVES: &str = "this build lacks the `archives` feature";

/// Detects the compression format from a file's first bytes.
pub(super) fn compression(start: &[u8]) -> Option<&'static str> {
    let signs =
        [("gzip", is_gz(start)), ("bzip2", is_bz2(start)), ("xz", is_xz(start)), ("zstd", is_zst(start))];
    signs.into_iter().find_map(|(name, is_shown)| is_shown.then_some(name))
}

/// Reads one gzip member after another. Unlike flate2's own reader, it passes over the zeros that block devices pad a file with.
struct PaddedGzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for PaddedGzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        while let Some(member) = &mut self.0 {
            match member.read(buffer)? {
                0 if !buffer.is_empty() => {}
                count => return Ok(count),
            }
            let file = member.get_mut();
            while let zeros @ 1.. = file.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                file.consume(zeros);
            }
            let has_more = !file.fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

pub(super) fn decompress<'a>(compression: &str, file: impl Read + 'a) -> std::io::Result<Box<dyn Read + 'a>> {
    let file = BufReader::with_capacity(1 << 15, file);
    Ok(match compression {
        "gzip" => Box::new(PaddedGzip(Some(GzDecoder::new(file)))),
        #[cfg(feature = "archives")]
        "bzip2" => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        #[cfg(feature = "archives")]
        "xz" => Box::new(lzma_rust2::XzReader::new(file, true)),
        #[cfg(feature = "archives")]
        "zstd" => {
            let mut decoder = zstd::Decoder::with_buffer(file)?;
            // The largest window, which `zstd --long=31` uses.
            decoder.window_log_max(if usize::BITS > 32 { 31 } else { 30 })?;
            Box::new(decoder)
        }
        _ => return Err(std::io::Error::other(NO_ARCHIVES)),
    })
}
