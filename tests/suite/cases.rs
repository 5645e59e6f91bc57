//! Files that other tools' users have reported as misread. `clean.csv` is what most of them hold.

use std::path::Path;

use crate::readers::streams;
use crate::support::{Workspace, outside_data};

pub fn case(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/cases").join(name)).unwrap()
}

fn workspace(names: &[&str]) -> Workspace {
    names.iter().fold(Workspace::new(), |workspace, name| workspace.with(name, case(name)))
}

#[track_caller]
pub fn assert_says(workspace: &Workspace, arguments: &str, fragments: &[&str]) {
    let stderr = workspace.succeed(arguments).stderr;
    fragments.iter().for_each(|fragment| assert!(stderr.contains(fragment), "no `{fragment}` in: {stderr}"));
}

#[test]
fn each_form_of_the_clean_table_gives_its_results() {
    let clean = workspace(&["clean.csv"]);
    clean.succeed("sweep clean.csv pa --out out");
    let figures =
        ["rounds", "mistakes", "updates"].map(|name| clean.column("out/streams.csv", name).concat());
    assert_eq!(figures, ["40", "2", "15"]);
    let expected = streams(case("clean.csv"), "");
    for name in
        ["short-header.csv", "numbered-header.csv", "spaces.txt", "table.arff", "counted.svm", "one-file.zip"]
    {
        assert_eq!(streams(case(name), ""), expected, "{name}");
    }
    assert_eq!(streams(case("real-na.csv"), "--na="), expected);
}

#[test]
fn a_doubtful_file_draws_a_remark_that_names_the_way_out() {
    for (name, fragments) in [
        ("short-header.csv", &["column 1 is a data frame's index"][..]),
        ("row-numbers.csv", &["(`entry`) holds consecutive whole numbers", "--numeric"]),
    ] {
        assert_says(&workspace(&[name]), &format!("sweep {name} pa"), fragments);
    }
    let files = workspace(&["clean.csv", "unix-times.csv"]);
    assert!(!files.succeed("sweep clean.csv pa").stderr.contains("warning"));
    assert!(!files.succeed("sweep unix-times.csv pa --scale standard").stderr.contains("32-bit"));
    assert_says(&files, "sweep clean.csv pa1 c=1,2", &["order means nothing"]);
    assert_says(&files, "sweep clean.csv projectron gamma=1e9", &["no better than", "gamma=auto"]);
}

#[test]
fn a_file_that_cannot_be_read_rightly_is_refused() {
    let files = workspace(&["clean.csv", "stray-quote.tsv", "real-na.csv"]);
    files.refuse("sweep stray-quote.tsv pa", &["line 11", "quote"]);
    files.refuse("sweep real-na.csv pa", &["line 2", "--na ''"]);
    let rows = String::from_utf8(case("clean.csv")).unwrap();
    let files = files.with("spectra", rows.replace("width,depth", "400,410"));
    files.refuse("sweep spectra pa", &["line 1", "--header"]);
    let files = files.with("open", rows.replacen(",no", ",\"no", 1));
    files.refuse("sweep open pa", &["line 4", "quote"]);
}

#[test]
fn quoted_line_breaks_stay_within_their_cells() {
    let table = |note: &str| {
        String::from_iter(
            (0..12).map(|at| format!("{},{}\n", [note, "plain"][at % 2], ["ham", "spam"][at / 2 % 2])),
        )
    };
    assert_eq!(
        streams(table("\"hello, you\nbye\""), "--header false"),
        streams(table("hello"), "--header false")
    );
}

#[test]
fn the_first_rows_of_a_sorted_file_are_no_sample_of_it() {
    let Some(path) = outside_data("magic04.gz") else { return };
    let files = Workspace::new().with("data", std::fs::read(path).unwrap());
    let sweep = "sweep data pa1 c=0.01 --scale standard --intercept --permutations 1";
    files.refuse(&format!("{sweep} --rows 13000"), &["unlike the whole", "--sample 13000"]);
    files.refuse(&format!("{sweep} --rows 1000"), &["only one label", "--sample"]);
    files.succeed(&format!("{sweep} --sample 13000 --out out"));
    let error: f64 = files.column("out/streams.csv", "error_rate")[0].parse().unwrap();
    assert!((0.19..0.24).contains(&error), "{error}");
}
