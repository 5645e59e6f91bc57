//! Held-out metrics. The Python tests compare them with scikit-learn's.

use streamsweep::{Backend, Memory};

use crate::generate::{FORMS, Problem};
use crate::support::{Workspace, assert_close, assert_same_lines, cpu, engine, gpu, has_turn, tables};

/// `pa` learns w = (1, −1), and `perceptron` too.
fn files() -> Workspace {
    Workspace::new()
        .with("train", "1 1:1\n0 2:1\n")
        .with("test", "1 1:3\n0 1:2\n1 1:2\n1\n0\n0 2:1\n0 2:1\n")
        .with("strange", "1 1:3\n0 2:1\n7 1:1\n")
}

#[track_caller]
fn assert_cells(workspace: &Workspace, expected: &[(&str, f64)]) {
    for (column, value) in expected {
        assert_close(workspace.column("out/streams.csv", column)[0].parse().unwrap(), *value, 1e-12, column);
    }
}

#[test]
fn binary_metrics_are_as_on_paper() {
    // The positives score 3, 2 and 0, and the negatives 2, 0, −1 and −1. They win 4 + 3.5 + 2.5 of 12 pairs.
    let workspace = files();
    workspace.succeed("sweep train pa --test test --rank-by auc --out out");
    assert_cells(
        &workspace,
        &[
            ("test_precision", 2.0 / 3.0),
            ("test_recall", 2.0 / 3.0),
            ("test_f1", 2.0 / 3.0),
            ("test_macro_f1", (2.0 / 3.0 + 0.75) / 2.0),
            ("test_balanced_error", (1.0 / 3.0 + 0.25) / 2.0),
            ("test_auc", 10.0 / 12.0),
            ("test_average_precision", (1.0 + 2.0 / 3.0 + 0.6) / 3.0),
        ],
    );
    assert_eq!(
        workspace.column("out/summary.csv", "test_auc_mean"),
        workspace.column("out/streams.csv", "test_auc")
    );
    // The stranger is a third class, and is predicted positive.
    workspace.succeed("sweep train pa --test strange --out out --force");
    assert_cells(
        &workspace,
        &[("test_error", 1.0 / 3.0), ("test_precision", 0.5), ("test_macro_f1", 5.0 / 9.0)],
    );
    assert_eq!(workspace.column("out/streams.csv", "test_auc"), [""]);
}

#[test]
fn two_classes_with_costs_keep_their_f1() {
    // Both rows score 0, and a tie goes to the first class.
    let workspace = files().with("costs.csv", "0,1\n4,0\n");
    workspace.succeed("sweep train pa --costs costs.csv --test test --out out");
    assert_cells(
        &workspace,
        &[("false_negatives", 1.0), ("balanced_error", 0.5), ("f1", 0.0), ("test_recall", 2.0 / 3.0)],
    );
}

#[test]
fn ranking_by_an_online_figure_names_the_held_out_one() {
    let workspace = files();
    assert!(
        workspace
            .succeed("sweep @data/spambase.svm.gz pa --folds 2 --rank-by f1")
            .stderr
            .contains("--rank-by test_f1")
    );
    assert!(!workspace.succeed("sweep train pa --test test --rank-by f1").stderr.contains("test_f1"));
    workspace.refuse("sweep train pa --metrics auc", &["--test"]);
    workspace.refuse("sweep train pa --test test --metrics f1", &["auc and average_precision"]);
    workspace.refuse("sweep train pa --test test --metrics auc --task multiclass", &["binary"]);
    workspace.refuse("sweep train pa --test test --rank-by test_rmse", &["none of these learners"]);
}

#[test]
fn a_formulas_parameter_may_not_have_the_name_of_any_column() {
    let workspace = files();
    workspace
        .succeed("sweep train pa1 c=1,2 --test test --permutations 2 --bounds --search halving --out out");
    let files = ["streams", "summary", "curves", "comparisons", "bounds"]
        .map(|name| workspace.read(&format!("out/{name}.csv")));
    let columns = std::collections::BTreeSet::from_iter(
        files.iter().flat_map(|text| text.lines().next().unwrap().split(',')),
    );
    for name in columns.into_iter().filter(|name| !["c", "gamma1", "kappa"].contains(name)) {
        let learner = streamsweep::Learner::new("custom").with("step", format!("q*{name}")).with(name, 1);
        let error = streamsweep::Experiment::new([learner]).check().unwrap_err().to_string();
        assert!(error.contains("choose another name"), "{name}: {error}");
    }
}

#[test]
fn figures_are_the_same_on_any_backend_and_under_any_cap() {
    let small = engine(Backend::Cpu, |options| options.memory = Some(Memory(30_000)));
    for form in [0, 2] {
        let learners = "pa1 c=log:0.01:1:41; arow; pa1 budget=9; adagrad eta=0.5 rate=0.1,1";
        let mut problem = Problem::random(FORMS[form], 150, 6, 2);
        let sweep = problem.sweep(learners, |e| e.metrics.extend((form == 0).then(|| "auc".into())));
        problem.examples.iter_mut().step_by(11).for_each(|example| example.y = 9.0);
        let sweep = sweep.with_test(&problem.dataset()).unwrap();
        assert!(
            sweep.run(cpu()).unwrap().streams().numbers("test_macro_f1").unwrap().iter().all(|&f1| f1 > 0.0)
        );
        for engine in [&small].into_iter().chain(gpu().filter(|_| form == 0 || has_turn(3))) {
            assert_same_lines(&tables(&sweep, engine), &tables(&sweep, cpu()), "figures");
        }
    }
}

#[test]
fn shards_carry_their_figures_and_say_which_they_lack() {
    let workspace = files();
    let sweep = "sweep train pa1 c=log:0.1:1:700 --test test";
    workspace.succeed(&format!("{sweep} --metrics auc --out whole"));
    for (part, folder, metrics) in [(1, "a", "--metrics auc"), (2, "b", "--metrics auc"), (2, "unsorted", "")]
    {
        workspace.succeed(&format!("{sweep} {metrics} --shard {part}/2 --out {folder}"));
    }
    workspace.succeed("merge a b --out merged");
    assert_eq!(workspace.read("merged/streams.csv"), workspace.read("whole/streams.csv"));
    let stderr = workspace.succeed("merge a unsorted --out mixed").stderr;
    assert!(stderr.contains("some metrics are empty for 350 streams"), "{stderr}");
}
