//! From the paths that a user gives to the files of one data set.

use std::path::{Path, PathBuf};

use super::DataOptions;
use crate::error::{Result, input_error, refuse};

/// One file of a data set.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Part {
    pub path: PathBuf,
    /// The columns and values that its folders stand for, such as `year=2024`.
    pub partitions: Vec<(String, String)>,
}

/// Spark and file managers leave such files beside the data.
fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '_']) || ["Thumbs.db", "desktop.ini"].contains(&&*name)
}

fn is_glob(path: &Path) -> bool {
    !path.exists() && path.to_str().is_some_and(|text| text.contains(['*', '?', '[']))
}

fn add(path: PathBuf, partitions: &[(String, String)], depth: usize, parts: &mut Vec<Part>) -> Result<()> {
    /// Stops a link that leads back to its own folder.
    const DEEPEST: usize = 16;
    if !path.is_dir() {
        parts.push(Part { path, partitions: partitions.into() });
        return Ok(());
    } else if depth > DEEPEST {
        refuse!("{}: the folders are nested over {DEEPEST} deep; name the files themselves", path.display());
    }
    let unreadable = |cause| input_error!("{}: cannot be read: {cause}; check the path", path.display());
    for entry in path.read_dir().map_err(unreadable)? {
        let inner = entry.map_err(unreadable)?.path();
        let name = inner.file_name().unwrap_or_default().to_string_lossy();
        let own = name.split_once('=').filter(|_| inner.is_dir());
        let own = own.map(|(column, value)| (column.into(), value.replace("__HIVE_DEFAULT_PARTITION__", "")));
        if !is_hidden(&inner) {
            add(inner.clone(), &[partitions, own.as_slice()].concat(), depth + 1, parts)?;
        }
    }
    Ok(())
}

/// The files that some paths, folders and globs stand for, in name order.
pub(super) fn expand(paths: &[PathBuf]) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for path in paths {
        let before = parts.len();
        if is_glob(path) {
            let unfit =
                |cause: &dyn std::fmt::Display| input_error!("{}: {cause}; check the path", path.display());
            for found in glob::glob(&path.to_string_lossy()).map_err(|cause| unfit(&cause))? {
                let found = found.map_err(|cause| unfit(&cause))?;
                if !is_hidden(&found) {
                    add(found, &[], 0, &mut parts)?;
                }
            }
        } else {
            add(path.clone(), &[], 0, &mut parts)?;
        }
        if parts.len() == before {
            refuse!("{}: there is no data file there; check the path", path.display());
        }
    }
    parts.sort();
    Ok(parts)
}

/// A warning if name order goes against the numbers in the names, as it does for `day-10` and `day-9`.
pub(super) fn about_order<'a>(paths: impl Iterator<Item = &'a Path> + Clone) -> Option<String> {
    let runs = |path: &'a Path| {
        path.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
    };
    let words = |path| runs(path).filter(|run| !run[0].is_ascii_digit());
    let is_reversed = |&(a, b): &(&'a Path, &'a Path)| {
        words(a).eq(words(b))
            && runs(a).zip(runs(b)).find(|(a, b)| a != b).is_some_and(|(a, b)| a.len() > b.len())
    };
    let (a, b) = paths.clone().zip(paths.skip(1)).find(is_reversed)?;
    Some(format!(
        "files are read in name order, so {} comes before {}; if the order matters, pad the numbers with zeros",
        a.display(),
        b.display()
    ))
}

impl DataOptions {
    /// The data's actual paths. The first may have a compression suffix, or lie in `STREAMSWEEP_DATA`.
    pub(crate) fn located(&self) -> Result<Vec<PathBuf>> {
        Ok([locate(self)?].into_iter().chain(self.more_paths.iter().cloned()).collect())
    }

    /// The first of the data's paths that leads to nothing.
    pub fn missing_path(&self) -> Option<&Path> {
        let is_there = |path: &&PathBuf| {
            path.exists()
                || path.as_os_str() == "-"
                || (is_glob(path) && expand(std::slice::from_ref(path)).is_ok())
        };
        self.path.iter().chain(&self.more_paths).find(|path| !is_there(path)).map(PathBuf::as_path)
    }
}

fn locate(options: &DataOptions) -> Result<PathBuf> {
    let Some(path) = &options.path else {
        refuse!("no data file is named; set `path` under [data], or pass --data FILE");
    };
    let Some(source) = options.source.as_ref().filter(|_| options.missing_path() == Some(path)) else {
        return Ok(path.clone());
    };
    let in_data_folder = std::env::var_os("STREAMSWEEP_DATA").zip(path.file_name());
    let places =
        [path.clone()].into_iter().chain(in_data_folder.map(|(folder, name)| Path::new(&folder).join(name)));
    for place in places {
        for ending in ["", ".gz", ".bz2", ".xz", ".zst"] {
            let mut candidate = place.clone().into_os_string();
            candidate.push(ending);
            if Path::new(&candidate).is_file() {
                return Ok(candidate.into());
            }
        }
    }
    refuse!(
        "{}: the file is missing. Get it from {source}, then pass --data FILE or set STREAMSWEEP_DATA to its folder",
        path.display()
    )
}
