//! Reads the single file in a zip or tar archive.

use std::io::{Read, Seek};

use super::meter::Meter;
use crate::error::{Result, refuse, shortlist};

/// False for folders, and for the metadata files that file managers add.
fn is_content(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    !(["", ".DS_Store", "Thumbs.db"].contains(&name)
        || name.starts_with("._")
        || path.starts_with("__MACOSX"))
}

fn check_alone(names: &[String], meter: &Meter) -> Result<()> {
    match names.len() {
        0 => refuse!("{}: the archive holds no file; get it again", meter.file),
        1 => Ok(()),
        count => refuse!(
            "{}: the archive holds {count} files: {}; unpack it, and name one",
            meter.file,
            shortlist(names, 12)
        ),
    }
}

pub(super) fn in_zip<T>(
    file: impl Read + Seek,
    meter: &Meter,
    read: impl FnOnce(&mut dyn Read) -> Result<T>,
) -> Result<T> {
    meter.packing.set(Some("zip"));
    let mut archive = zip::ZipArchive::new(file).map_err(|cause| meter.fault(cause))?;
    let (mut names, mut chosen) = (Vec::new(), 0);
    for at in 0..archive.len() {
        let member = archive.by_index_raw(at).map_err(|cause| meter.fault(cause))?;
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        if ["[Content_Types].xml", "mimetype"].contains(&name.as_str()) {
            refuse!("{}: this is a workbook; save the sheet as CSV", meter.file);
        }
        if is_content(&name) {
            chosen = at;
            names.push(name);
        }
    }
    check_alone(&names, meter)?;
    match archive.by_index(chosen) {
        Ok(mut member) => read(&mut member),
        Err(cause) => {
            refuse!("{}: the zip archive cannot be unpacked here ({cause}); unpack it first", meter.file)
        }
    }
}

/// A tar archive has no index, so its first file is read before it is known whether there are others.
pub(super) fn in_tar<T>(
    file: impl Read,
    meter: &Meter,
    read: impl FnOnce(&mut dyn Read) -> Result<T>,
) -> Result<T> {
    meter.packing.set(Some("tar"));
    let (mut archive, mut names, mut read, mut found) =
        (tar::Archive::new(file), Vec::new(), Some(read), None);
    // Reading past the end mark finds any archive that was appended, and lets a decompressor verify its checksum.
    archive.set_ignore_zeros(true);
    for member in archive.entries().map_err(|cause| meter.fault(cause))? {
        let mut member = member.map_err(|cause| meter.fault(cause))?;
        let name = String::from_utf8_lossy(&member.path_bytes()).into_owned();
        if member.header().entry_type().is_file() && is_content(&name) {
            names.push(name);
            found = found.or_else(|| read.take().map(|read| read(&mut member)));
        }
    }
    check_alone(&names, meter)?;
    found.unwrap_or_else(|| Err(meter.fault("no file was found")))
}
