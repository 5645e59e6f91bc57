//! `gamma=auto`

use crate::support::{Workspace, assert_close};

/// Two rows are equal. The other pairs are 1, 1, 13, 13 and 10 apart when squared, and 1, 1, 5, 5 and 4 in L1.
const ROWS: &str = "+1 1:1\n+1 1:1\n-1 1:2\n-1 1:3 2:3\n";

fn gammas(workspace: &Workspace, arguments: &str) -> Vec<String> {
    workspace.succeed(&format!("sweep data pa1 {arguments} --backend cpu --out out --force"));
    let mut gammas = workspace.column("out/streams.csv", "gamma");
    gammas.dedup();
    gammas
}

#[test]
fn it_is_one_over_the_median_distance_between_distinct_rows() {
    let workspace = Workspace::new().with("data", ROWS);
    assert_eq!(gammas(&workspace, "eta=0.1 gamma=auto"), ["0.1"]);
    let hashes = workspace.column("out/streams.csv", "state_hash");
    assert_eq!(workspace.succeed("trace out 0").stdout.lines().count(), 5);
    gammas(&workspace, "eta=0.1 gamma=0.1");
    assert_eq!(workspace.column("out/streams.csv", "state_hash"), hashes);
    assert_eq!(gammas(&workspace, "kernel=rbf,laplacian gamma=auto*2,7"), ["0.2", "7", "0.5", "7"]);
    assert_eq!(gammas(&workspace, "kernel=rbf gamma=log:auto*0.1:auto*10:3"), ["0.01", "0.1", "1"]);
    assert_eq!(gammas(&workspace, "kernel=rbf gamma=auto --folds 2 --seed 9 --permutations 2"), ["0.1"]);
    assert_eq!(gammas(&workspace, "kernel=rbf gamma=auto --rows 3"), ["1"]);
    assert_ne!(gammas(&workspace, "kernel=rbf gamma=auto --scale unit"), ["0.1"]);
}

#[test]
fn a_sample_stands_for_the_pairs_of_many_rows() {
    // Half of all pairs in an even spread over 1,000 are within 1,000 (1 − 1/√2).
    let workspace =
        Workspace::new().with("data", String::from_iter((0..1000).map(|at| format!("{} 1:{at}\n", at % 2))));
    let found = gammas(&workspace, "kernel=laplacian gamma=auto");
    assert_close(1.0 / found[0].parse::<f64>().unwrap(), 292.9, 0.03, "the median");
    assert_eq!(gammas(&workspace, "kernel=laplacian gamma=auto --seed 5 --permutations 1"), found);
}

#[test]
fn where_it_has_no_meaning_it_is_refused() {
    let workspace = Workspace::new().with("data", ROWS).with("same", "+1 1:1\n-1 1:1\n");
    for (arguments, fragment) in [
        ("data pa1 kernel=gaussian,polynomial gamma=auto", "the polynomial kernel measures none"),
        ("data pa1 kernel=gaussian sigma2=auto", "give gamma=auto"),
        ("data pa1 kernel=gaussian gamma=auto/2", "auto*0.1"),
        ("data pa1 kernel=gaussian gamma=0.1*auto", "auto*0.1"),
        ("data pa1 kernel=gaussian gamma=auto*1e20", "gamma is 1e19"),
        ("data pa1 kernel=gaussian gamma=auto*-1", "above 0"),
        ("data pa1 gamma=auto", "only with kernel="),
        ("same pa1 kernel=gaussian gamma=auto", "all are equal"),
    ] {
        workspace.refuse(&format!("sweep {arguments}"), &[fragment]);
    }
}
