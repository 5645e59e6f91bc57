//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Failure, run_error};

/// A file that has been written beside its place. It is removed again unless it is persisted there.
pub(super) struct Draft {
    file: TempPath,
    place: PathBuf,
}

/// The file comes back open, for [`sync`].
pub(super) fn draft(
    place: PathBuf,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> std::io::Result<(Draft, File)> {
    let file = TempPath::try_from_path(hidden_beside(&place, "partial"))?;
    let mut writer = BufWriter::with_capacity(1 << 15, File::create(&file)?);
    write(&mut writer)?;
    Ok((Draft { file, place }, writer.into_inner()?))
}

impl Draft {
    pub fn persist(self) -> std::io::Result<()> {
        Ok(self.file.persist(self.place)?)
    }
}

fn hidden_beside(path: &Path, ending: &str) -> PathBuf {
    path.with_file_name(format!(".{}.{ending}", path.file_name().unwrap_or_default().to_string_lossy()))
}

/// Puts a file on the disk. Some shared file systems cannot sync at all, which is no reason to lose a run.
pub(super) fn sync(file: &File) -> std::io::Result<()> {
    file.sync_all().or_else(|cause| match cause.kind() {
        ErrorKind::Unsupported | ErrorKind::InvalidInput => Ok(()),
        // macOS refuses with ENOTSUP or ENOTTY, which have no kind of their own.
        _ if cfg!(target_vendor = "apple") && matches!(cause.raw_os_error(), Some(45 | 25)) => Ok(()),
        _ => Err(cause),
    })
}

/// Puts the names in a folder on the disk. Windows cannot open a folder so, and has no need to.
pub(super) fn sync_folder(path: &Path) -> std::io::Result<()> {
    if cfg!(unix) { sync(&File::open(path)?) } else { Ok(()) }
}

/// Takes all of some files out of the way, or none: Windows cannot move one that a spreadsheet has open.
///
/// They are deleted when the result is dropped.
pub(super) fn set_aside(paths: impl Iterator<Item = PathBuf>) -> std::io::Result<Vec<TempPath>> {
    let mut moved = Vec::new();
    for path in Vec::from_iter(paths) {
        let aside = hidden_beside(&path, "old");
        if let Err(cause) = std::fs::rename(&path, &aside) {
            moved.into_iter().rev().try_for_each(|(aside, path)| std::fs::rename(aside, path))?;
            let name = path.file_name().unwrap_or_default().display();
            return Err(std::io::Error::other(format!(
                "{name} cannot be replaced, and may be open in a program: {cause}"
            )));
        }
        moved.push((aside, path));
    }
    moved.into_iter().map(|(aside, _)| TempPath::try_from_path(aside)).collect()
}

pub(super) fn unwritable(path: &Path, cause: std::io::Error) -> Failure {
    run_error!(
        "{}: cannot write results: {cause}; free some space, or choose another folder with --out",
        path.display()
    )
}
