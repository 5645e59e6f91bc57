//! Random features outside the rounds: held-out scores, saved models and bounds.

use crate::defaults::{best, sweep};
use crate::support::{Workspace, assert_close};

#[test]
fn a_saved_model_predicts_as_its_stream_was_scored() {
    let workspace = Workspace::new();
    for (data, learner) in
        [("digits", "pa1 kernel=laplacian --average"), ("spambase", "ftrl rate=3 --scale standard")]
    {
        let file = format!("@data/{data}.svm.gz");
        sweep(
            &workspace,
            &format!("{file} {learner} gamma=auto frequencies=101 --permutations 1 --test {file}"),
        );
        let said = workspace.succeed(&format!("predict out/model.json {file}")).stderr;
        let error: f64 = said.split("test_error:").nth(1).unwrap().trim().parse().unwrap();
        assert_close(error, best(&workspace, "test_error"), 1e-3, data);
        assert!(error < 0.25 && workspace.read("out/model.json").contains("random_features"), "{error}");
    }
}

#[test]
fn a_features_frequencies_do_not_depend_on_the_other_features() {
    let workspace =
        Workspace::new().with("few", "1 5:1\n-1 9:2\n1 5:2 9:1\n").with("test", "1 2:1 5:1\n1 5:1\n");
    // A row with no weight teaches nothing, but makes feature 2 occur.
    let workspace = workspace.with("more", "1 5:1\n-1 9:2\n1 5:2 9:1\n-1 2:1\n");
    let [few, more] = ["few", "more"].map(|file| {
        sweep(
            &workspace,
            &format!("{file} pa1 gamma=0.2 frequencies=7 positive_weight=1 --class-weight=-1=0"),
        );
        workspace.succeed("predict out/model.json test --scores").stdout
    });
    assert_eq!(few, more);
    assert_ne!(few.lines().next(), few.lines().last());
}

#[test]
fn each_draw_has_its_own_comparator_and_its_bounds_hold() {
    let workspace = Workspace::new();
    sweep(
        &workspace,
        "@data/spambase.svm.gz pa1 c=0.1,1 gamma=auto frequencies=20,30 --scale standard --permutations 2 --bounds",
    );
    let holds = workspace.column("out/bounds.csv", "holds");
    assert!(
        holds.iter().filter(|own| *own == "true").count() >= 16 && !holds.contains(&"false".into()),
        "{holds:?}"
    );
}

#[test]
fn what_has_no_random_features_is_refused() {
    let workspace = Workspace::new();
    for (words, fragment) in [
        ("pa1 eta=0.1", "give `eta` or `frequencies`"),
        ("pa1 budget=9", "give `budget` or `frequencies`"),
        ("ogd kernel=polynomial", "kernel=gaussian"),
        ("arow covariance=full", "lower `frequencies`"),
        ("ogd surrogate=squared", "a number to predict"),
    ] {
        workspace.refuse(&format!("sweep @data/spambase.svm.gz {words} frequencies=300"), &[fragment]);
    }
}
