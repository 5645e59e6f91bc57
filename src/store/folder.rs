//! The rules for every results folder. Only one run holds it at a time, files are written atomically, and another
//! experiment's results are never overwritten without `--force`.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result, refuse, run_error};

const LOCK: &str = ".lock";

/// A folder that this run holds.
pub(super) struct Claim {
    pub path: PathBuf,
    lock: File,
}

impl Claim {
    pub fn new(path: PathBuf) -> Result<Self> {
        let shown = path.display();
        if path.is_file() {
            refuse!("{shown}: this is a file; name a folder with --out");
        }
        // Windows cannot lock a file that is open only to append.
        let open = |()| File::options().create(true).write(true).truncate(false).open(path.join(LOCK));
        let lock = std::fs::create_dir_all(&path).and_then(open).map_err(|cause| unwritable(&path, cause))?;
        // Some network file systems have no locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            refuse!("{shown}: another run is using this folder; wait for it, or choose another with --out");
        }
        Ok(Self { path, lock })
    }

    /// Describes the first file in `names` that exists. Used when no manifest or checkpoint identifies the folder's owner.
    pub fn first_of<'n>(&self, mut names: impl Iterator<Item = &'n str>) -> Option<String> {
        names.find(|name| self.path.join(name).exists()).map(|name| format!("another {name}"))
    }

    /// Refuses a folder that holds `foreign` work, unless the user has asked to replace it.
    pub fn check_is_free(&self, foreign: Option<&String>, force: bool) -> Result<()> {
        match foreign.filter(|_| !force) {
            Some(what) => refuse!(
                "{}: this folder holds {what}; choose another --out, or pass --force",
                self.path.display()
            ),
            None => Ok(()),
        }
    }

    /// Replaces the `outdated` files with the drafts. A manifest must come first in `outdated` and last in `drafts`, so that
    /// it is never present beside a mixture of old and new files.
    pub fn replace(
        &self,
        outdated: impl Iterator<Item = PathBuf>,
        drafts: Vec<Draft>,
    ) -> std::io::Result<()> {
        let folders =
            BTreeSet::from_iter(drafts.iter().filter_map(|draft| draft.place.parent().map(Path::to_owned)));
        let _deleted_on_return = set_aside(outdated.filter(|path| path.exists()))?;
        drafts.into_iter().try_for_each(Draft::persist)?;
        folders.iter().try_for_each(|folder| sync_folder(folder))
    }
}

impl Drop for Claim {
    /// Closing the file is not enough: a child process that another thread is just starting shares it for a moment.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

/// A temporary file beside its destination, `place`. It is deleted on drop unless it has been persisted.
pub(super) struct Draft {
    file: TempPath,
    place: PathBuf,
}

/// Writes a draft. Also returns the open file, for [`sync`].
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

/// Flushes a file to disk. Some shared file systems cannot sync at all, which is no reason to lose a run.
pub(super) fn sync(file: &File) -> std::io::Result<()> {
    file.sync_all().or_else(|cause| match cause.kind() {
        ErrorKind::Unsupported | ErrorKind::InvalidInput => Ok(()),
        // macOS refuses with ENOTSUP or ENOTTY, which have no kind of their own.
        _ if cfg!(target_vendor = "apple") && matches!(cause.raw_os_error(), Some(45 | 25)) => Ok(()),
        _ => Err(cause),
    })
}

/// Flushes drafts of one folder to disk. Each flush waits for the disk, so Linux flushes the file system once for many.
pub(super) fn sync_all(drafts: &[Draft]) -> std::io::Result<()> {
    let open = |draft: &Draft| File::options().write(true).open(&draft.file);
    // That also flushes what other programs have written, which does not pay for a few files.
    #[cfg(target_os = "linux")]
    if drafts.len() > 32 && rustix::fs::syncfs(open(&drafts[0])?).is_ok() {
        return Ok(());
    }
    drafts.iter().try_for_each(|draft| sync(&open(draft)?))
}

/// Flushes a folder's entries to disk. Windows cannot open a folder as a file, and does not need this.
fn sync_folder(path: &Path) -> std::io::Result<()> {
    if cfg!(unix) { sync(&File::open(path)?) } else { Ok(()) }
}

/// Moves all the files aside, or none if one fails: Windows cannot move a file that a spreadsheet has open.
///
/// The files are deleted when the result is dropped.
fn set_aside(paths: impl Iterator<Item = PathBuf>) -> std::io::Result<Vec<TempPath>> {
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

pub(super) fn unwritable(path: &Path, cause: std::io::Error) -> Error {
    let way_out = match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some space, or ",
        ErrorKind::PermissionDenied => "get the right to write there, or ",
        ErrorKind::ReadOnlyFilesystem => "make it writable, or ",
        _ => "",
    };
    run_error!("{}: cannot write results: {cause}; {way_out}choose another folder with --out", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_full_disk_is_met_with_the_advice_to_free_space() {
        let advice = |kind: ErrorKind| unwritable(Path::new("out"), kind.into()).message().to_owned();
        assert!(advice(ErrorKind::StorageFull).contains("free some space"));
        assert!(advice(ErrorKind::PermissionDenied).contains("the right to write"));
        for kind in [ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem, ErrorKind::NotADirectory] {
            assert!(!advice(kind).contains("space"), "{kind}");
        }
    }
}
