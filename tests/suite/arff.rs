//! ARFF files, dense and sparse.

use crate::readers::streams;
use crate::support::{Workspace, outside_data};

const HEADER: &str = "% A shop\n@RELATION 'a shop'\n\n@attribute 'floor area' REAL\n@attribute\tdoors {2, 4,'5, or more'}\n\
                      @attribute region {NA,EU}\n@attribute y {no,yes} % the label\n@Data\n";
const DENSE: &str = "1.5,2,NA,no\n% between\n0, '5, or more', EU, yes\n?,4,\"NA\",yes % after\n-2,2,EU,no\n";
const SPARSE: &str = "{0 1.5}\n{1 '5, or more', 2 EU, 3 yes}\n{0 ?,1 4,3 yes}\n{0 -2, 2 EU}\n";

pub fn samples() -> [String; 2] {
    [DENSE, SPARSE].map(|rows| format!("{HEADER}{rows}"))
}

#[test]
fn dense_and_sparse_rows_are_the_features_on_paper() {
    let expected = streams("no 1:1.5 2:1 6:1\nyes 4:1 5:1\nyes 3:1 6:1\nno 1:-2 2:1 5:1\n", "");
    for sample in samples() {
        assert_eq!(streams(&sample, "--missing zero --label y"), expected);
        let lines = Workspace::new().with("data", sample).succeed("inspect data --missing zero").stdout;
        assert!(lines.contains("ARFF") && lines.contains("floor area, doors=2, doors=4"), "{lines}");
    }
}

#[test]
fn a_sparse_file_keeps_its_flags_sparse() {
    let header =
        "@relation r\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute c real\n@attribute y {0,1}\n@data\n";
    let [sparse, dense] =
        ["{0 1}\n{1 1,2 0.5,3 1}\n1,1,0,0\n{2 2,3 1}\n", "1,0,0,0\n0,1,0.5,1\n1,1,0,0\n0,0,2,1\n"]
            .map(|rows| format!("{header}{rows}"));
    assert_eq!(streams(&sparse, ""), streams("0 1:1\n1 2:1 3:0.5\n0 1:1 2:1\n1 3:2\n", ""));
    for options in ["--literal", "--categorical a,b"] {
        assert_eq!(streams(&sparse, options), streams(&dense, ""));
    }
    // A model that has two features for each flag still reads it.
    let workspace = Workspace::new().with("sparse", sparse).with("dense", dense);
    workspace.succeed("sweep dense pa --out out");
    let [found, expected] = ["sparse", "dense"]
        .map(|file| workspace.succeed(&format!("predict out/model.json {file} --scores")).stdout);
    assert_eq!(found, expected);
}

#[test]
fn many_sparse_rows_give_the_bits_of_the_same_rows_in_full() {
    let attributes = String::from_iter((0..40).map(|at| format!("@attribute x{at} real\n")));
    let header = format!("@relation r\n{attributes}@attribute y {{no,yes}}\n@data\n");
    let cell = |row: usize, column: usize| match (row * 7 + column * 5) % 11 {
        _ if column == 40 => ["no", "yes"][row % 3 % 2].to_owned(),
        0 if row % 1000 == 700 => "?".into(),
        0 | 1 => format!("{}.5", (row + column) % 4),
        _ => "0".into(),
    };
    let dense = |row| Vec::from_iter((0..41).map(|column| cell(row, column))).join(",") + "\n";
    let sparse = |row| {
        let cells = (0..41).map(|column| (column, cell(row, column)));
        let written =
            cells.filter(|(_, cell)| cell != "0" && cell != "no").map(|(at, cell)| format!("{at} {cell}"));
        format!("{{{}}}\n", Vec::from_iter(written).join(","))
    };
    let [dense, sparse] = [&dense as &dyn Fn(usize) -> String, &sparse]
        .map(|row| header.clone() + &String::from_iter((0..3000).map(row)));
    for options in ["--missing mean", "--missing drop --ignore x3", "--missing drop --label x9"] {
        assert_eq!(streams(&sparse, options), streams(&dense, options), "{options}");
    }
    Workspace::new().with("data", sparse).refuse("sweep data pa", &["line 744", "missing"]);
}

#[test]
fn a_damaged_or_cut_file_is_refused_at_its_line() {
    for (text, fragments) in [
        (HEADER.replace("@Data\n", ""), &["ends before `@data`"][..]),
        (format!("{HEADER}1,2,NA,no\n1,2,EU,ye"), &["line 10", "`ye` is not among", "no, yes"]),
        (format!("{HEADER}1,2"), &["line 9", "2 values", "4 attributes"]),
        (format!("{HEADER}1,'5, or"), &["line 9", "quote"]),
        (format!("{HEADER}{{0 1, 2 EU"), &["line 9", "braces"]),
        (format!("{HEADER}{{2 EU, 0 1}}"), &["line 9", "index `0`"]),
        (format!("{HEADER}ten,2,NA,no"), &["line 9", "`ten` is a word"]),
        (format!("{HEADER}?,2,NA,no"), &["line 9", "--missing"]),
        (HEADER.into(), &["there are no examples"]),
        (HEADER.replace("REAL", "relational"), &["line 4", "`relational`"]),
    ] {
        Workspace::new().with("data", text).refuse("sweep data pa", fragments);
    }
}

#[test]
fn wekas_sonar_file_is_its_rows_as_csv() {
    let Some(path) = outside_data("formats/sonar.arff") else { return };
    let text = std::fs::read_to_string(path).unwrap();
    let rows = text.lines().filter(|line| line.starts_with('0')).map(|line| format!("{line}\n"));
    let found = streams(&text, "");
    assert!(found.contains(",ok,208,"));
    assert_eq!(found, streams(String::from_iter(rows), ""));
}
