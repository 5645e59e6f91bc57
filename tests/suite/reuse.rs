//! `--reuse` and `report --rank-by`.

use crate::formats::copy_of_fixtures;
use crate::support::Workspace;

const FILES: [&str; 6] =
    ["streams.csv", "summary.csv", "curves.csv", "comparisons.csv", "model.json", "summary.md"];

#[track_caller]
fn assert_same_files(workspace: &Workspace, folders: [&str; 2], more: &[&str]) {
    for name in FILES.iter().chain(more) {
        let [a, b] = folders.map(|folder| workspace.read(&format!("{folder}/{name}")));
        assert!(a == b, "{name} of {folders:?}");
    }
}

#[test]
fn a_widened_grid_has_the_bytes_of_a_fresh_run() {
    for (sweep, old, new, reused) in [
        (
            "spambase.svm.gz general --permutations 3 --folds 2 --metrics auc",
            "gamma1=0.5,1 blend=0.1,1",
            "blend=0.1,0.5,1 gamma1=1,0.5",
            "24 of 36",
        ),
        (
            "spambase.svm.gz ogd --task regression",
            "rate=log:1e-9:1e9:190",
            "rate=log:1e-9:1e9:190,0.5",
            "190 of 191",
        ),
        (
            "vehicle.csv pa1 gamma=auto --save-models --scale standard",
            "eta=0.5 c=1,2",
            "eta=0.5,0.7 c=1,2",
            "2 of 4",
        ),
        ("digits.svm.gz pa2 --folds 2 --search halving", "c=log:1e-6:1:70", "c=log:1e-6:1:70,3", "of 32"),
    ] {
        let workspace = Workspace::new();
        workspace.succeed(&format!("sweep @data/{sweep} {old} --out old"));
        workspace.succeed(&format!("sweep @data/{sweep} {new} --out fresh"));
        let stderr = workspace.succeed(&format!("sweep @data/{sweep} {new} --out wide --reuse old")).stderr;
        assert!(
            stderr.contains(&format!("{reused} streams from old")) && !stderr.contains("reusing 0"),
            "{stderr}"
        );
        assert_same_files(
            &workspace,
            ["wide", "fresh"],
            if sweep.contains("models") { &["models/setting-1.json"] } else { &[] },
        );
    }
}

fn rounds_run(workspace: &Workspace, folder: &str) -> u64 {
    let manifest: serde_json::Value =
        serde_json::from_str(&workspace.read(&format!("{folder}/manifest.json"))).unwrap();
    manifest["devices"]
        .as_array()
        .unwrap()
        .iter()
        .map(|device| device["stream_rounds"].as_u64().unwrap())
        .sum()
}

#[test]
fn ranking_again_replays_only_what_the_new_leaders_need() {
    let (workspace, sweep) =
        (Workspace::new(), "sweep @data/spambase.svm.gz pa1 c=log:1e-9:1:150 --permutations 2");
    workspace.succeed(&format!("{sweep} --out out"));
    workspace.succeed("report out --rank-by error_rate");
    assert_eq!(rounds_run(&workspace, "out"), 0);
    workspace.succeed(&format!("{sweep} --rank-by weight_norm --out fresh"));
    assert!(
        workspace
            .succeed("report out --rank-by weight_norm --format markdown")
            .stdout
            .contains("| weight_norm |")
    );
    assert_same_files(&workspace, ["out", "fresh"], &[]);
    assert!((1..=101 * 4601).contains(&rounds_run(&workspace, "out")));
    workspace.refuse("report out --rank-by test_error", &["held-out"]);
}

#[test]
fn a_folder_of_the_first_release_serves_both() {
    let workspace = copy_of_fixtures();
    let run = format!("run experiment.toml {} --ignore-unseen", crate::formats::OLD_DEFAULTS);
    workspace.succeed(&format!("{run} --out fresh"));
    let stderr = workspace.succeed(&format!("{run} --reuse results --out again")).stderr;
    assert!(stderr.contains("reusing 4 of 4"), "{stderr}");
    assert_same_files(&workspace, ["again", "fresh"], &[]);
    workspace.succeed(&format!("{run} --rank-by loss --out fresh"));
    workspace.succeed("report results --rank-by loss --data data.csv");
    assert_same_files(&workspace, ["results", "fresh"], &[]);
}

#[test]
fn a_folder_of_other_data_or_orders_is_refused_with_what_differs() {
    let workspace = Workspace::new()
        .with("a", "1 1:1\n0 2:1\n")
        .with("b", "1 1:1\n0 2:3\n")
        .with("c", "1 1:1\n0 2:1\n1 3:1\n");
    workspace.succeed("sweep a pa1 --permutations 2 --out old");
    for (arguments, fragment) in [
        ("a pa1 --permutations 3", "--permutations is 2 there and 3 here"),
        ("a pa1 --permutations 2 --seed 5", "--seed is not given there and 5 here"),
        ("a pa1 --permutations 2 --intercept", "--intercept"),
        ("b pa1 --permutations 2", "values, labels, weights or held-out rows differ"),
        ("c pa1 --permutations 2", "2 × 2 values there and 3 × 3 here"),
    ] {
        workspace.refuse(&format!("sweep {arguments} --reuse old"), &["--reuse old", fragment]);
    }
    let workspace = workspace.with("old/outcomes.bin", "damaged");
    workspace.refuse("sweep a pa1 --permutations 2 --reuse old", &["outcomes.bin", "damaged"]);
}
