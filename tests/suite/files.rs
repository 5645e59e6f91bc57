//! Several files as one data set, Vowpal Wabbit's format, and files that are damaged, joined or packed unusually.

use std::io::Write;

use crate::defaults::{best, cases, hashes, sweep};
use crate::support::outside_data;

#[test]
fn several_files_a_folder_and_a_glob_are_one_data_set_in_name_order() {
    let clean = cases().read("grades.csv");
    let lines = Vec::from_iter(clean.lines());
    let part = |rows: std::ops::Range<usize>| [&lines[..1], &lines[rows]].concat().join("\n") + "\n";
    let swapped = |line: &str| line.split_once(',').map(|(first, rest)| format!("{rest},{first}\n")).unwrap();
    let workspace = cases()
        .with("days/a.csv", part(1..21))
        .with("days/b.csv", String::from_iter(part(21..41).lines().map(swapped)))
        .with("days/c.csv", lines[41..].join("\n"))
        .with("days/d.csv", "")
        .with("days/_SUCCESS", "done")
        .with("days/.a.csv.crc", "crc")
        .with("joined.csv", part(1..31) + "\u{feff}" + &part(31..61))
        .with("other.csv", "width,height,grade\n1,2,pass\n")
        .with("bad.csv", "width,depth,grade\n1,2,pass\n1,,fail\n")
        .with("run.toml", "path = ['days/a.csv', 'days/[bc].csv']\n[[learner]]\nalgorithm = 'pa'");
    let expected = hashes(&workspace, "grades.csv pa");
    for files in [
        "days",
        "days/*.csv",
        "days/c.csv days/a.csv days/b.csv",
        "joined.csv",
        "parts.parquet",
        "weka-tokens.arff",
    ] {
        assert_eq!(hashes(&workspace, &format!("{files} pa")), expected, "{files}");
        workspace.succeed("trace out 0");
    }
    workspace.succeed("run run.toml --out again");
    assert_eq!(workspace.column("again/streams.csv", "state_hash"), expected);
    assert_eq!(hashes(&workspace, "days pa --rows 30"), hashes(&workspace, "grades.csv pa --rows 30"));
    assert!(
        sweep(&workspace, "grades.csv pa --test days/a.csv --test parts.parquet").contains("80 held-out")
    );
    assert!(
        sweep(&workspace, "sparse-rows.svm ninety-features.svm pa --task regression")
            .contains("read 2 files")
    );
    workspace.refuse("sweep grades.csv other.csv pa", &["other.csv", "`depth`"]);
    workspace.refuse("sweep days/a.csv ./bad.csv days/b.csv pa", &["bad.csv, line 3"]);
    workspace.refuse("sweep grades.csv rows.vw pa", &["rows.vw", "one format"]);
    workspace.refuse("sweep days/*.svm pa", &["no data file"]);
}

#[test]
fn a_partitioned_folder_has_its_partitions_as_columns() {
    let part = std::fs::read(cases().path("parts.parquet/part-00000.snappy.parquet")).unwrap();
    let workspace = cases().with("by/site=north/0.parquet", &part).with("by/site=south/0.parquet", &part);
    assert!(sweep(&workspace, "by pa").contains("(`site`)"));
    let workspace = workspace.with("joined.parquet", part.repeat(2));
    workspace.refuse("sweep joined.parquet pa", &["several files joined"]);
}

#[test]
fn vowpal_wabbit_rows_are_a_table_with_named_columns() {
    let workspace = cases()
        .with("rich.vw", "1 2 'first |a x:1 x:0.5 |b:2 y\n-1 tag|a z colour:red\n1 |b y:0.25\n")
        .with("rich.csv", "a^x,b^y,a^z,a^colour=red,w,label\n1.5,2,0,0,2,1\n0,0,1,1,1,-1\n0,0.25,0,0,1,1\n")
        .with("pipes.csv", "1 | 2.5 | yes\n2 | 0.5 | no\n");
    assert_eq!(hashes(&workspace, "rich.vw pa1"), hashes(&workspace, "rich.csv pa1 --weight w"));
    assert_eq!(hashes(&workspace, "grades.csv pa --positive pass"), hashes(&workspace, "rows.vw pa"));
    assert_eq!([best(&workspace, "mistakes"), best(&workspace, "updates")], [5.0, 16.0]);
    let workspace = workspace.with("new.vw", "| depth:-1 other:5\n| depth:1\n");
    assert_eq!(workspace.succeed("predict out/model.json new.vw").stdout, "1\n-1\n");
    assert!(workspace.succeed("inspect pipes.csv").stdout.contains("CSV"));
    for (label, kind) in [
        ("1:0.5 2:1", "cost-sensitive"),
        ("1:2:0.4", "contextual bandit"),
        ("1,2", "multilabel"),
        ("shared", "action-dependent"),
        ("1 1 0.5", "initial prediction"),
    ] {
        cases().with("other.vw", format!("{label} | a:1 b\n")).refuse("sweep other.vw pa", &["line 1", kind]);
    }
}

#[test]
fn several_columns_of_0_and_1_are_sets_of_labels() {
    let rows = "1,0,0.5,'?'\n0,1,-1,x\n1,1,2,x\n";
    let attributes =
        "@attribute p {0,1}\n@attribute q {0,1}\n@attribute a numeric%cm\n@attribute b {'?' x}\n@data\n";
    let workspace = cases()
        .with("meka.arff", format!("@relation 'Two: -C 2'\n{attributes}{rows}"))
        .with("sets.csv", "p,q,a,b\n1,0,0.5,#\n0,1,-1,x\n1,1,2,x\n")
        .with("sets.svm", "1 1:0.5 2:1\n2 1:-1 3:1\n1,2 1:2 3:1\n");
    let expected = hashes(&workspace, "sets.svm pa");
    assert_eq!(hashes(&workspace, "meka.arff pa"), expected);
    assert_eq!(hashes(&workspace, "sets.csv pa --label p,q --test sets.csv"), expected);
    assert_eq!(workspace.succeed("predict out/model.json sets.csv").stdout, "p\nq\np\n");
    workspace.refuse("sweep sets.csv pa --label p,a", &["line 2", "0 or 1"]);
    let Some(music) = outside_data("formats/meka_music.arff") else { return };
    assert!(sweep(&workspace, &format!("{} pa", music.display())).contains("multilabel with 6 labels"));
}

#[test]
fn unusual_packing_is_read_and_damage_is_refused() {
    let clean = cases().read("grades.csv");
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
    };
    let mut long = zstd::Encoder::new(Vec::new(), 1).unwrap();
    long.window_log(31).and_then(|()| long.write_all(clean.as_bytes())).unwrap();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file(
        "rows.csv",
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Bzip2),
    )
    .unwrap();
    zip.write_all(clean.as_bytes()).unwrap();
    // The checksum must be checked even if it lies far behind the archive's one file.
    let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(clean.len() as u64);
    tar.append_data(&mut header, "rows.csv", clean.as_bytes()).unwrap();
    let whole = gzip(&[tar.into_inner().unwrap(), vec![0; 204_800]].concat());
    let mut flipped = whole.clone();
    flipped[whole.windows(4).position(|bytes| bytes == b"1.25").unwrap()] ^= 2;
    let workspace = cases()
        .with(
            "padded.gz",
            [gzip(&clean.as_bytes()[..100]), vec![0; 9], gzip(&clean.as_bytes()[100..]), vec![0; 70_000]]
                .concat(),
        )
        .with("long.zst", long.finish().unwrap())
        .with("bzip2.zip", zip.finish().unwrap().into_inner())
        .with("whole.tgz", whole)
        .with("flipped.tgz", flipped);
    for file in ["padded.gz", "long.zst", "bzip2.zip", "whole.tgz"] {
        assert_eq!(hashes(&workspace, &format!("{file} pa")), hashes(&workspace, "grades.csv pa"), "{file}");
    }
    workspace.refuse("sweep flipped.tgz pa", &["damaged", "checksum"]);
}
