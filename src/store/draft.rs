//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use tempfile::TempPath;

use crate::error::{Failure, run_error};

/// A file beside `path`, which is removed again unless it is persisted there.
///
/// One that `must_last` is on the disk when this returns. The others can be drawn again.
pub(super) fn draft(
    path: &Path,
    must_last: bool,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> std::io::Result<TempPath> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let draft = TempPath::try_from_path(path.with_file_name(format!(".{name}.partial")))?;
    let mut writer = BufWriter::with_capacity(1 << 16, File::create(&draft)?);
    write(&mut writer)?;
    let file = writer.into_inner()?;
    if must_last {
        file.sync_all()?;
    }
    Ok(draft)
}

pub(super) fn unwritable(path: &Path, cause: std::io::Error) -> Failure {
    run_error!(
        "{}: cannot write results: {cause}; free some space, or choose another folder with --out",
        path.display()
    )
}
