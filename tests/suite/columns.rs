//! What columns become, and how other data is matched to them.

use streamsweep::{DataOptions, Dataset, Experiment, Model, Sweep};

use crate::cases::assert_says;
use crate::readers::streams;
use crate::support::{Workspace, cpu, learner};

const SHOP: &str = "zip,note,size,y\n10,Red red wine,1,a\n9,\"white, WINE!\",-999,b\n10,,3,a\n77,NA,2,b\n";
const OPTIONS: &str = "--categorical zip --text note --na -999 --missing mean";

#[test]
fn categories_words_and_marks_become_the_features_on_paper() {
    // 10, 77, 9; na, red, white, wine; size.
    let on_paper = "a 1:1 5:2 7:1 8:1\nb 3:1 6:1 7:1 8:2\na 1:1 8:3\nb 2:1 4:1 8:2\n";
    assert_eq!(streams(SHOP, OPTIONS), streams(on_paper, ""));
    let files = Workspace::new().with("data", SHOP);
    assert_says(
        &files,
        &format!("sweep data pa {OPTIONS}"),
        &["counted as missing: 1 cell of column 3 (`size`)"],
    );
    files.refuse("sweep data pa --text y", &["--text names the label", "--label"]);
    files.refuse("sweep data pa --text zip --categorical zip", &["both name"]);
    files.refuse("sweep data pa --text nite", &["did you mean `note`"]);
}

#[test]
fn a_model_takes_its_columns_by_name_and_remembers_their_encoding() {
    let moved = "size,extra,note,zip\n1,x,wine RED red new,10.0\n-999.0,x,white wine,9\n3,x,,10\n2,x,na,77\n";
    let files = Workspace::new().with("data", SHOP).with("moved", moved);
    files.succeed(&format!("sweep data pa --epochs 3 {OPTIONS} --out out"));
    assert!(files.read("out/model.json").contains("\"format_version\":3"));
    let [own, other] =
        ["data", "moved"].map(|name| files.succeed(&format!("predict out/model.json {name} --scores")));
    assert_eq!((own.stdout.lines().count(), &own.stdout, other.stderr.as_str()), (4, &other.stdout, ""));
    let manifest = files.read("out/manifest.json");
    assert!(
        manifest.contains("--categorical zip")
            && manifest.contains("--text note")
            && manifest.contains("--na=-999"),
        "{manifest}"
    );
}

#[test]
fn a_value_that_training_never_met_is_named_with_its_nearest() {
    let files = Workspace::new()
        .with("data", "paid,y\nTrue,a\nFalse,b\n")
        .with("test", "paid,y\nTrues,a\nTrues,a\nFalse,b\n");
    let fragments = ["test, column 1 (`paid`)", "2 cells", "`Trues`", "`True`"];
    assert_says(&files, "sweep data pa --header true --test test --out out", &fragments);
    assert_says(&files, "predict out/model.json test", &fragments);
}

#[test]
fn spellings_are_one_where_unicode_says_so_and_otherwise_with_a_note() {
    let table = |other: &str| {
        format!("n,town,y\n1,Orl\u{e9}ans,\u{e9}t\u{e9}\n2,Paris,hiver\n1,{other}\n3,Paris,hiver\n")
    };
    let (plain, decomposed) =
        (table("Orl\u{e9}ans,\u{e9}t\u{e9}"), table("Orle\u{301}ans,e\u{301}te\u{301}"));
    assert_eq!(streams(&decomposed, ""), streams(&plain, ""));
    let files =
        Workspace::new().with("data", plain).with("test", "n,town,y\n1,Orle\u{301}ans,e\u{301}te\u{301}\n");
    assert!(!files.succeed("sweep data pa --epochs 9 --test test").stderr.contains("never met"));
    for twin in ["PARIS", "Paris."] {
        let files = Workspace::new().with("data", table(&format!("{twin},hiver")));
        assert_says(&files, "sweep data pa", &[&format!("`{twin}`"), "counts as `Paris`", "--categorical"]);
    }
}

#[test]
fn a_category_that_counts_as_missing_is_reported() {
    let files = Workspace::new().with("data", "n,region,y\n1,EU,a\n2,NA,b\n3,NA,b\n");
    assert_says(
        &files,
        "sweep data pa --missing zero",
        &["2 cells of column 2 (`region`) counted as missing", "--na ''"],
    );
}

#[test]
fn columns_that_their_first_cells_belie_are_read_rightly() {
    let code = |at: usize| if at < 300 { (at % 2).to_string() } else { format!("w{}", at % 2) };
    let table = String::from_iter(
        (0..1000).map(|at| format!("{},{},{}\n", at % 2, code(at), if at < 900 { "" } else { "5" })),
    );
    let row = |at: usize| {
        format!("{} {}:1 9:{}\n", at % 2, 1 + at % 2 + 2 * usize::from(at >= 300), 5 * (at / 900))
    };
    assert_eq!(
        streams(table, "--label 1 --missing zero"),
        streams(String::from_iter((0..1000).map(row)), "")
    );
}

#[test]
fn a_sample_is_drawn_by_the_seed_from_the_whole_file_and_keeps_its_order() {
    let rows = String::from_iter((1..=1000).map(|at| format!("{} {at}:1\n", at % 2)));
    let data = Dataset::parse(rows.as_bytes(), &DataOptions::default()).unwrap();
    let drawn = |seed: u64| {
        let mut experiment = Experiment::new([learner("pa")]);
        (experiment.data.sample, experiment.seed) = (Some(100), seed);
        let sweep = Sweep::new(&experiment, &data).unwrap();
        let model = sweep.run(cpu()).unwrap().best_model().unwrap().to_json();
        let model: serde_json::Value = serde_json::from_str(&model).unwrap();
        serde_json::from_value::<Vec<usize>>(model["features"]["indices"].clone()).unwrap()
    };
    let first = drawn(0);
    assert!(
        first.len() == 100 && (30..70).contains(&first.partition_point(|&at| at <= 500)) && first != drawn(1)
    );
    let chosen = String::from_iter(first.iter().map(|at| format!("{} {at}:1\n", at % 2)));
    assert_eq!(streams(&rows, "--sample 100 --intercept"), streams(chosen, "--intercept"));
    assert_eq!(streams(&rows, "--sample 5000"), streams(&rows, ""));
    let groups = String::from_iter(
        (0..60).map(|at| format!("{} qid:{} {}:1\n", usize::from(at % 3 == 0), at / 3, at % 7)),
    );
    assert!(streams(groups, "--candidates --sample 7").contains(",ok,7,"));
}

#[test]
fn labels_that_a_model_has_as_names_match_a_files_numbers() {
    let files = Workspace::new().with("data", "a 1:1\nb 1:-1\n").with("test", "+1 1:1\n-1 1:-1\n");
    files.succeed("sweep data pa --epochs 2 --out out");
    let model =
        Model::from_json(&files.read("out/model.json").replace("[\"a\",\"b\"]", "[\"+1\",\"-1\"]")).unwrap();
    let test = model.read_data(files.path("test"), &DataOptions::default()).unwrap();
    let found = model.evaluate(&test).unwrap();
    assert_eq!((found.value, found.warning), (Some(0.0), None));
}
