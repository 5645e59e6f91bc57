//! Zip and tar archives of one file.

use std::io::{Cursor, Write};

use crate::readers::{CSV, streams};
use crate::support::Workspace;

pub fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn tarred(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, contents) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.len() as u64);
        archive.append_data(&mut header, name, *contents).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn an_archive_of_one_file_is_that_file() {
    let (expected, table) = (streams(CSV, ""), CSV.as_bytes());
    let packed = zstd::encode_all(table, 0).unwrap();
    for archive in [zipped, tarred] {
        let alone = archive(&[("shop/._a.csv", b"\0\x05"), ("shop/a.csv", table), ("shop/.DS_Store", b"\0")]);
        assert_eq!(streams(&alone, ""), expected);
        assert_eq!(streams(zstd::encode_all(&alone[..], 0).unwrap(), ""), expected);
        assert_eq!(streams(archive(&[("a.csv.zst", &packed)]), ""), expected);
        let several = Workspace::new().with("data", archive(&[("README", b"Hello"), ("a.csv", table)]));
        several.refuse("sweep data pa", &["2 files: README, a.csv", "unpack it"]);
    }
    Workspace::new()
        .with("data", zipped(&[("[Content_Types].xml", b"")]))
        .refuse("sweep data pa", &["workbook", "CSV"]);
}

#[test]
fn a_damaged_or_cut_archive_is_refused() {
    let table = CSV.to_owned() + &"1,2,3,1\n".repeat(200);
    let (mut zip, tar) = (zipped(&[("a", table.as_bytes())]), tarred(&[("a", table.as_bytes())]));
    let cut = [zip[..zip.len() - 30].to_vec(), tar[..512 + CSV.len() + 800].to_vec()];
    zip[50] ^= 1;
    for bytes in cut.into_iter().chain([zip]) {
        Workspace::new().with("data", bytes).refuse("sweep data pa", &["data: ", "damaged or cut short"]);
    }
}

#[test]
fn the_limits_hold_within_archives() {
    let table = CSV.to_owned() + &"1,2,3,1\n".repeat(2000);
    let workspace = Workspace::new().with("data", zipped(&[("a", table.as_bytes())]));
    workspace.refuse("sweep data pa --max-size 8K", &["--max-size"]);
    workspace.refuse("sweep data pa --max-line 9", &["line 2", "--max-line"]);
    let nested = (0..9).fold(table.into_bytes(), |inner, _| zipped(&[("a", &inner)]));
    Workspace::new().with("data", nested).refuse("sweep data pa", &["times over"]);
}
