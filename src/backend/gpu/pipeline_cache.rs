//! Compiled pipelines on disk, one file each, so that a later run need not compile them again. wgpu has this for Vulkan.
//!
//! The cache only saves time. A file that cannot be read or written is passed over, and its pipeline is compiled.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use etcetera::BaseStrategy;
use twox_hash::XxHash3_64;

/// Linear pipelines are fitted to their data, so their number has no bound. The least recently used files are deleted first.
const MOST_FILES: usize = 256;

pub(super) struct PipelineCache {
    folder: PathBuf,
    /// Names the card and its driver.
    adapter: String,
}

fn user_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("streamsweep").join("pipelines"))
}

/// Whether an earlier run has left pipelines, so that a card is likely to be ready sooner.
pub(crate) fn has_cached_pipelines() -> bool {
    user_folder().and_then(|folder| folder.read_dir().ok()?.next()).is_some()
}

impl PipelineCache {
    pub fn new(adapter: &wgpu::AdapterInfo) -> Option<Self> {
        let key = wgpu::util::pipeline_cache_key(adapter)?;
        Some(Self {
            folder: user_folder()?,
            adapter: format!("{key} {} {}", adapter.driver, adapter.driver_info),
        })
    }

    /// The file for a shader's text, compiled with or without bounds checks.
    pub fn path(&self, source: &str, is_checked: bool) -> PathBuf {
        let key = format!("{} {} {is_checked} {source}", env!("CARGO_PKG_VERSION"), self.adapter);
        self.folder.join(format!("{:016x}", XxHash3_64::oneshot(key.as_bytes())))
    }

    /// A driver may crash on damaged bytes, so a file starts with the hash of the rest.
    pub fn read(path: &Path) -> Option<Vec<u8>> {
        let bytes = std::fs::read(path).ok()?;
        let (hash, data) = bytes.split_first_chunk()?;
        let _ = std::fs::File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        (XxHash3_64::oneshot(data) == u64::from_le_bytes(*hash)).then(|| data.into())
    }

    pub fn write(&self, path: &Path, data: &[u8]) -> std::io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&[&XxHash3_64::oneshot(data).to_le_bytes(), data].concat())?;
        draft.persist(path)?;
        let dated = |file: std::fs::DirEntry| Some((file.metadata().ok()?.modified().ok()?, file.path()));
        let mut files = Vec::from_iter(self.folder.read_dir()?.flatten().filter_map(dated));
        files.sort_unstable();
        files.iter().rev().skip(MOST_FILES).try_for_each(|(_, path)| std::fs::remove_file(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_file_is_not_used_and_the_least_recent_files_go() {
        let folder = tempfile::tempdir().unwrap();
        let cache = PipelineCache { folder: folder.path().join("new"), adapter: "card".into() };
        let path = |number: usize| cache.path(&number.to_string(), true);
        for number in 0..MOST_FILES {
            cache.write(&path(number), b"code").unwrap();
            let file = std::fs::File::options().write(true).open(path(number)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(number as u64))
                .unwrap();
        }
        assert_eq!(PipelineCache::read(&path(0)).unwrap(), b"code");
        cache.write(&path(MOST_FILES), b"code").unwrap();
        assert_eq!([0, 1, 2, MOST_FILES].map(|number| path(number).exists()), [true, false, true, true]);

        let whole = std::fs::read(path(0)).unwrap();
        for damaged in [&whole[..3], &whole[..11], &[&whole[..11], b"x"].concat()] {
            std::fs::write(path(0), damaged).unwrap();
            assert_eq!(PipelineCache::read(&path(0)), None);
        }
    }
}
