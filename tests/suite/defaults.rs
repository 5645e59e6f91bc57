//! With no extra option a run gives the right result or, where the input is ambiguous, names the way out.

use std::fmt::Write;

use crate::support::{Workspace, assert_close, outside_data};

/// A workspace with every file of `tests/fixtures/cases`.
pub fn cases() -> Workspace {
    crate::formats::copy_of("../cases")
}

/// Runs a sweep into a new folder `out`, and returns its notes.
pub fn sweep(workspace: &Workspace, arguments: &str) -> String {
    workspace.succeed(&format!("sweep {arguments} --backend cpu --no-report --force --out out")).stderr
}

pub fn best(workspace: &Workspace, metric: &str) -> f64 {
    workspace.column("out/summary.csv", &format!("{metric}_mean"))[0].parse().unwrap()
}

pub fn hashes(workspace: &Workspace, arguments: &str) -> Vec<String> {
    sweep(workspace, arguments);
    workspace.column("out/streams.csv", "state_hash")
}

fn manifest(workspace: &Workspace, key: &str) -> String {
    let manifest: serde_json::Value = serde_json::from_str(&workspace.read("out/manifest.json")).unwrap();
    manifest[key].as_str().unwrap().into()
}

/// A table with a header and `rows` rows. `row` gets the row's number and four numbers from 0 to 1 that look random.
fn table(header: &str, rows: usize, row: impl Fn(usize, [f64; 4]) -> String) -> String {
    let noise = |seed: usize| (xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()) % 1000) as f64 / 1000.0;
    (0..rows).fold(format!("{header}\n"), |text, at| {
        text + &row(at, [0, 1, 2, 3].map(|own| noise(4 * at + own))) + "\n"
    })
}

#[test]
fn sorted_rows_are_shuffled_unless_their_order_is_asked_for() {
    let by_target = table("a,y", 60, |at, [a, ..]| format!("{a},{}.5", at / 2));
    let clustered = table("a,y", 2000, |at, [a, ..]| format!("{a},{}", at / 50 % 2));
    let workspace = cases().with("targets.csv", by_target).with("clustered.csv", clustered);
    for file in ["sorted.csv", "targets.csv", "sorted.csv --label-noise 0.3"] {
        let (file, more) = file.split_once(' ').unwrap_or((file, ""));
        assert!(sweep(&workspace, &format!("{file} pa {more}")).contains("shuffled once"), "{file}");
        assert!(manifest(&workspace, "command").contains("--permutations 1"));
        let streams = workspace.read("out/streams.csv");
        sweep(&workspace, &format!("{file} pa --permutations 1 {more}"));
        assert_eq!(workspace.read("out/streams.csv"), streams);
    }
    for kept in
        ["sorted.csv pa --permutations 0", "sorted.csv pa --time width", "clustered.csv pa", "grades.csv pa"]
    {
        sweep(&workspace, kept);
        assert_eq!(workspace.column("out/streams.csv", "permutation"), ["0"], "{kept}");
    }
    assert_eq!([best(&workspace, "mistakes"), best(&workspace, "updates")], [5.0, 16.0]);
    workspace.refuse("sweep sorted.csv pa --rows 40 --permutations 3", &["--sample 40"]);
    sweep(&workspace, "sorted.csv pa --rows 40 --permutations 0");
    assert!(manifest(&workspace, "experiment_file").contains("permutations = 0"));
}

#[test]
fn real_sorted_data_is_shuffled_and_a_drifting_stream_is_not() {
    let Some(folder) = outside_data("") else { return };
    let workspace = Workspace::new();
    for (name, permutation) in
        [("spambase.gz", "1"), ("magic04.gz", "1"), ("w8a.gz", "1"), ("elec2.csv.gz", "0")]
    {
        sweep(&workspace, &format!("{} pa1", folder.join(name).display()));
        assert_eq!(workspace.column("out/streams.csv", "permutation"), [permutation], "{name}");
    }
}

#[test]
fn coin_flips_score_about_a_half_in_every_form() {
    // Each subject has five rows that are nearly equal, and one label.
    let subjects = table("subject,a,b,side", 400, |at, [a, ..]| {
        let own = xxhash_rust::xxh3::xxh3_64(&[(at % 80) as u8]);
        format!("s{},{},{},{}", at % 80, (own % 97) as f64 + a / 100.0, own / 97 % 89, own >> 40 & 1)
    });
    let tripled = cases().read("coin-flips-tripled.csv");
    let apart = (0..3)
        .flat_map(|copy| tripled.lines().skip(1 + copy).step_by(3))
        .fold("a,b,c,d,side\n".to_owned(), |all, row| all + row + "\n");
    let workspace = cases().with("subjects.csv", subjects).with("apart.csv", apart);
    let memoriser = "pa1 kernel=gaussian gamma=10";
    for (file, options, flattering, metric) in [
        ("coin-flips.csv", "--epochs 10", "--epochs 10 --rates all", "error_rate"),
        ("coin-flips-tripled.csv", "--folds 5", "--folds 5 --split dealt", "test_error"),
        ("apart.csv", "--folds 7", "--folds 7 --split dealt", "test_error"),
        ("subjects.csv", "--folds 3 --group subject", "--folds 3 --ignore subject", "test_error"),
        ("subjects.csv", "--holdout 0.4 --group subject", "--holdout 0.4 --ignore subject", "test_error"),
    ] {
        sweep(&workspace, &format!("{file} {memoriser} {options}"));
        assert!((0.35..0.7).contains(&best(&workspace, metric)), "{file} {options}");
        sweep(&workspace, &format!("{file} {memoriser} {flattering}"));
        assert!(best(&workspace, metric) < 0.2, "{file} {flattering}");
    }
    assert!(
        sweep(&workspace, "ticket-numbers.csv pa1 --scale standard").contains("consecutive whole numbers")
    );
    assert!(best(&workspace, "error_rate") > 0.35);
    workspace.refuse("sweep subjects.csv pa --group subject", &["--folds"]);
}

#[test]
fn rates_come_from_the_first_epoch_and_counts_from_all() {
    let workspace = cases();
    for (learner, rates) in [
        ("grades.csv ogd surrogate=logistic", &["error_rate", "f1", "balanced_error", "log_loss"][..]),
        ("counts.csv pa1 --task regression", &["mae", "rmse"]),
        ("counts.csv pa1 --costs absolute", &["mean_cost"]),
    ] {
        let figures = |epochs: u32| {
            sweep(&workspace, &format!("{learner} --epochs {epochs} --permutations 2"));
            (
                Vec::from_iter(rates.iter().map(|rate| best(&workspace, rate))),
                best(&workspace, "rounds") / f64::from(epochs),
            )
        };
        assert_eq!(figures(1), figures(7), "{learner}");
    }
    assert_eq!(manifest(&workspace, "ranked_by"), "mean_cost");
}

#[test]
fn the_ranking_metric_fits_the_run_and_ties_go_to_the_lower_loss() {
    let workspace = cases();
    for (arguments, metric) in [
        ("pa1 --folds 3", "test_error"),
        ("pa1 --test grades.csv", "error_rate"),
        ("adagrad surrogate=logistic", "log_loss"),
        ("adagrad surrogate=logistic --folds 3", "test_log_loss"),
        ("adagrad surrogate=logistic,hinge", "error_rate"),
    ] {
        sweep(&workspace, &format!("grades.csv {arguments}"));
        assert_eq!(manifest(&workspace, "ranked_by"), metric);
        assert!(manifest(&workspace, "command").contains(&format!("--rank-by {metric}")));
    }
    // Steps that never reach the margin give the same mistakes at any size.
    for search in ["grid", "halving"] {
        sweep(&workspace, &format!("grades.csv pa1 c=log:1e-9:1e-4:40 --search {search}"));
        assert_eq!(workspace.column("out/summary.csv", "c")[0], "0.0001", "{search}");
    }
    assert!(workspace.succeed("sweep grades.csv pa --folds 2 --metrics auc").stdout.contains("test_auc"));
}

#[test]
fn the_positive_class_is_the_affirming_or_the_rarer_word_and_the_greater_number() {
    for (common, rare, options, positive) in [
        ("legit", "fraud", "", "fraud"),
        ("legit", "fraud", "--positive legit", "legit"),
        ("Yes", "No", "", "Yes"),
        ("a", "z", "", "z"),
        ("1", "-1", "", "1"),
        ("1", "-1", "--positive -1", "-1"),
    ] {
        let rows = table("a,y", 40, |at, [a, ..]| format!("{a},{}", if at % 4 == 1 { rare } else { common }));
        let workspace = Workspace::new().with("rows.csv", rows);
        assert!(
            sweep(&workspace, &format!("rows.csv pa {options}"))
                .contains(&format!(" {positive} is positive"))
        );
        assert!(manifest(&workspace, "experiment_file").contains(&format!("positive = \"{positive}\"")));
    }
    let workspace = cases().with("costs.csv", ",fraud,legit\nfraud,0,100\nlegit,1,0\n");
    sweep(&workspace, "rare-class.csv pa1 c=1e-6,1 --intercept --folds 4 --rank-by test_f1");
    assert!(best(&workspace, "test_recall") > 0.0);
    sweep(&workspace, "rare-class.csv pa1 --costs costs.csv");
    assert_eq!(
        best(&workspace, "cost"),
        100.0 * best(&workspace, "false_negatives") + best(&workspace, "false_positives")
    );
    workspace.refuse("sweep grades.csv pa --positive maybe", &["maybe", "fail, pass"]);
}

#[test]
fn a_formula_runs_as_written_and_general_shares_its_dictionary() {
    let workspace = cases();
    let formula = "grades.csv custom step=a*loss/q a=1,1.5";
    assert_eq!(
        hashes(&workspace, &format!("{formula} gamma1=1")),
        vec![hashes(&workspace, "grades.csv pa")[0].clone(); 2]
    );
    let found = hashes(&workspace, &format!("{formula} --bounds"));
    assert_ne!(found[0], found[1]);
    assert!(!workspace.column("out/bounds.csv", "holds").contains(&"false".into()));
    let loss: f64 = workspace.column("out/streams.csv", "loss")[1].parse().unwrap();
    sweep(&workspace, "grades.csv pa gamma1=1.5");
    assert_close(loss, best(&workspace, "loss"), 1e-5, "a=1.5");
    for (learner, join) in
        [("general eta=0.3", "novel"), ("general eta=0.3 budget=50", "update"), ("pa1 eta=0.3", "update")]
    {
        let [default, named] = ["", &format!("join={join}")]
            .map(|more| hashes(&workspace, &format!("grades.csv {learner} {more}")));
        assert_eq!(default, named, "{learner}");
    }
}

#[test]
fn standard_scaling_centres_the_target_and_leaves_text_sparse() {
    let rows = table("a,shop,y", 3000, |at, [a, ..]| format!("{a},s{},{}", at % 1500, 1000.0 + a));
    let workspace = Workspace::new().with("rows.csv", rows);
    sweep(&workspace, "rows.csv pa1 epsilon=0.01 --scale standard --folds 2");
    assert!(best(&workspace, "mae") < 0.1 && best(&workspace, "test_mae") < 0.1);
    let first: f64 =
        workspace.succeed("predict out/model.json rows.csv").stdout.lines().next().unwrap().parse().unwrap();
    assert!((999.9..1001.1).contains(&first));
    assert!(workspace.succeed("inspect rows.csv --scale standard").stdout.contains("or 2 a row"));
}

#[test]
fn held_out_rows_give_nothing_to_the_means_and_score_as_a_test_file_does() {
    let rows = table("a,b,y", 50, |at, [a, b, ..]| {
        let cell =
            if at % 5 == 2 { String::new() } else { (a + if at >= 40 { 50.0 } else { 0.0 }).to_string() };
        format!("{cell},{b},{}", a + b + 0.0001)
    });
    let lines = Vec::from_iter(rows.lines());
    let workspace = Workspace::new()
        .with("train.csv", lines[..41].join("\n"))
        .with("test.csv", [&lines[..1], &lines[41..]].concat().join("\n"))
        .with("all.csv", &rows);
    let last = |arguments: &str| {
        sweep(&workspace, &format!("{arguments} --missing mean --scale standard"));
        ["state_hash", "test_mae"].map(|column| workspace.column("out/streams.csv", column).pop())
    };
    assert_eq!(last("all.csv pa1 --holdout 0.2"), last("train.csv pa1 --test test.csv"));
    assert_eq!(last("all.csv pa1 --folds 5 --split blocks"), last("train.csv pa1 --test test.csv"));
    let workspace = cases();
    assert!(sweep(&workspace, "sorted.csv pa --holdout 0.25 --metrics auc").contains("stratified"));
    assert!(best(&workspace, "test_auc") > 0.9);
}

#[test]
fn columns_that_identify_rows_are_left_out_and_time_orders_the_rows() {
    let clean = cases().read("grades.csv");
    let with = |name: &str, cell: &dyn Fn(usize) -> String| {
        let rows = clean.lines().skip(1).enumerate().map(|(at, row)| format!("{},{row}\n", cell(at)));
        format!("{name},width,depth,grade\n{}", String::from_iter(rows))
    };
    let expected = hashes(&cases(), "grades.csv pa");
    for (name, cell, options) in [
        ("n", &(|at: usize| (100 + at * 7 % 60).to_string()) as &dyn Fn(usize) -> String, ""),
        ("user_id", &|at| (at * at + 10_000_000).to_string(), ""),
        ("note", &|at| if at == 3 { String::new() } else { format!("note {at}") }, ""),
        ("day", &|at| format!("{:02}.06.2025", 1 + at / 4), ""),
        (
            "-at",
            &|at| if at == 9 { String::new() } else { format!("6/{}/2025 9:30 AM", 1 + at / 4) },
            "--missing drop",
        ),
    ] {
        let workspace = Workspace::new().with("rows.csv", with(name, cell));
        assert_eq!(hashes(&workspace, &format!("rows.csv pa {options}")), expected, "{name}");
        let command = manifest(&workspace, "command");
        assert!(command.contains(name));
        let words = shlex::split(&command).unwrap();
        assert_eq!(hashes(&workspace, &words[2..].join(" ")), expected, "{command}");
    }
    let dated = with("day", &|at| format!("{}/1/2025 10:{:02}", 10 + at / 6, at % 6));
    let reversed = dated
        .lines()
        .take(1)
        .chain(dated.lines().rev().take(60))
        .fold(String::new(), |all, row| all + row + "\n");
    let vague = with("day", &|at| format!("{}/{}/2025", 1 + at % 5, 1 + at / 5));
    let years = table("year,y", 30, |at, [a, ..]| format!("{},{a}", 1990 + at)).replace('\n', ",1\n");
    let workspace = cases()
        .with("reversed.csv", reversed)
        .with("vague.csv", vague)
        .with("years.csv", years.replacen(",1\n", ",b\n", 1));
    assert_eq!(hashes(&workspace, "reversed.csv pa --time day"), expected);
    assert_eq!(hashes(&workspace, "dates.csv pa"), expected);
    assert!(sweep(&workspace, "dates.csv pa --time day --folds 3").contains("--split blocks"));
    workspace.refuse("sweep vague.csv pa --time day", &["line 2", "day or with the month"]);
    workspace.refuse("sweep grades.csv pa --label width --time grade", &["`pass`", "not a number or a date"]);
    workspace.refuse("sweep years.csv pa --label y", &["`year`", "--ignore", "--numeric"]);
    assert!(sweep(&workspace, "years.csv pa --label y --numeric year").contains("2 features"));
}

#[test]
fn codes_ids_and_declared_types_decide_what_is_a_class_or_a_category() {
    let ids = table("itemId,zip,price,y", 40, |at, [a, ..]| {
        format!("{},{},{a},{}", 9_000_000 + at % 4, ["94103", "02134"][at / 39], at % 2)
    });
    let amounts = "@relation r\n@attribute a numeric\n@attribute y numeric\n@data\n1,1\n2,2\n3,3\n";
    let workspace = cases()
        .with("ids.csv", ids)
        .with("amounts.arff", amounts)
        .with("lists.csv", "a,y\n1,\"1,2\"\n2,3\n4,\"2,3\"\n");
    assert!(sweep(&workspace, "codes.csv pa").contains("with 4 labels"));
    assert!(
        workspace.succeed("predict out/model.json codes.csv").stdout.starts_with("031\n0031\n12.5\n12.50\n")
    );
    assert!(sweep(&workspace, "ids.csv pa").contains("7 features"));
    assert!(sweep(&workspace, "ids.csv pa --numeric zip,itemId").contains("3 features"));
    assert!(sweep(&workspace, "nominal-class.arff pa").contains("multiclass with 4 labels"));
    assert!(sweep(&workspace, "amounts.arff pa").contains("regression"));
    workspace.refuse("sweep counts.csv pa", &["29 whole numbers", "--task regression", "--task multiclass"]);
    workspace.refuse("sweep lists.csv pa", &["line 2", "--task regression", "--task multilabel"]);
    workspace.refuse("sweep unix-times.csv pa", &["32-bit", "--scale standard"]);
}

#[test]
fn spellings_of_one_word_are_one_value() {
    let rows = |cities: [&str; 4], labels: [&str; 4]| {
        table("city,y", 40, |at, _| format!("{},{}", cities[at % 4], labels[at * 3 % 7 % 4]))
    };
    let workspace = cases()
        .with("plain.csv", rows(["Paris", "Paris", "Rome", "Rome"], ["True", "False", "True", "False"]))
        .with("mixed.csv", rows(["Paris", "PARIS", "Rome", "rome."], ["True", "FALSE", "TRUE", "False"]))
        .with("short.csv", rows(["AA", "Aa", "ab1cd", "AB1CD"], ["p", "n", "p", "n"]));
    assert_eq!(hashes(&workspace, "mixed.csv pa"), hashes(&workspace, "plain.csv pa"));
    let scores = |file: &str| workspace.succeed(&format!("predict out/model.json {file} --scores")).stdout;
    assert_eq!(scores("mixed.csv"), scores("plain.csv"));
    assert!(sweep(&workspace, "short.csv pa").contains("4 features"));
    let notes = sweep(&workspace, "mixed.csv pa --categorical city,y");
    assert!(notes.contains("4 features") && notes.contains("4 labels"), "{notes}");
    let notes = sweep(&workspace, "grades.csv pa --test respelled-test.csv");
    assert!(!notes.contains("never met"), "{notes}");
}

#[test]
fn predict_writes_a_line_for_each_row() {
    let workspace = cases()
        .with("one.csv", "a,y\n1,p\n-1,q\n")
        .with("gaps.csv", "a\n1\n\n\"\"\n-1\n")
        .with("none.csv", "width,depth\n,\n");
    sweep(&workspace, "grades.csv pa");
    for options in ["", "--missing drop"] {
        assert_eq!(
            workspace.succeed(&format!("predict out/model.json to-predict.csv {options}")).stdout,
            "pass\n\n\npass\n"
        );
    }
    assert_eq!(
        workspace.succeed("predict out/model.json to-predict.csv --missing zero").stdout,
        "pass\nfail\n\npass\n"
    );
    assert_eq!(workspace.succeed("predict out/model.json none.csv none.csv").stdout, "\n\n");
    sweep(&workspace, "one.csv pa");
    assert_eq!(workspace.succeed("predict out/model.json gaps.csv").stdout, "p\n\n\nq\n");
}

#[test]
fn a_feature_that_training_lacks_counts_in_distances_and_norms() {
    let workspace =
        Workspace::new().with("train.svm", "1 1:1\n-1 3:1\n").with("new.svm", "1 1:1\n1 1:1 2:1\n");
    let ratio = |arguments: &str| {
        sweep(&workspace, &format!("train.svm {arguments}"));
        let lines = workspace.succeed("predict out/model.json new.svm --scores").stdout;
        let scores = Vec::from_iter(
            lines.lines().map(|line| line.split_once('\t').unwrap().1.parse::<f64>().unwrap()),
        );
        scores[1] / scores[0]
    };
    for (arguments, expected) in [
        ("pa kernel=gaussian gamma=1", (-1.0_f64).exp()),
        ("pa kernel=laplacian gamma=1 --scale maxabs --intercept", (-1.0_f64).exp()),
        ("pa kernel=gaussian gamma=1 --scale standard", (-1.0_f64).exp()),
        ("pa --scale unit", 0.5_f64.sqrt()),
        ("pa", 1.0),
        ("pa kernel=gaussian gamma=1 --ignore-unseen", 1.0),
    ] {
        assert_close(ratio(arguments), expected, 1e-5, arguments);
    }
}

#[test]
fn log_loss_is_the_mean_over_the_traced_scores() {
    let workspace = cases();
    let labels = workspace.column("grades.csv", "grade");
    for learner in ["ogd rate=30", "adagrad", "adagrad eta=0.2"] {
        sweep(
            &workspace,
            &format!("grades.csv {learner} surrogate=logistic --positive pass --test grades.csv"),
        );
        let mean = |scores: Vec<f64>| {
            let loss =
                |(score, label): (f64, &String)| (if label == "pass" { -score } else { score }).exp().ln_1p();
            scores.into_iter().zip(&labels).map(loss).sum::<f64>() / 60.0
        };
        let field = |text: String, mark: char, at: usize| {
            Vec::from_iter(text.lines().filter_map(|line| line.split(mark).nth(at)?.parse().ok()))
        };
        assert_close(
            best(&workspace, "log_loss"),
            mean(field(workspace.succeed("trace out 0").stdout, ',', 2)),
            1e-6,
            learner,
        );
        let scores = field(workspace.succeed("predict out/model.json grades.csv --scores").stdout, '\t', 1);
        assert_close(best(&workspace, "test_log_loss"), mean(scores), 1e-6, learner);
    }
}

#[test]
fn a_run_in_which_every_stream_stops_writes_its_tables_and_fails() {
    let workspace = cases();
    let output = workspace.run("sweep grades.csv pa kernel=gaussian max_support=1 --out out");
    assert_eq!((output.code, workspace.column("out/streams.csv", "status")), (1, vec!["max_support".into()]));
    sweep(&workspace, "grades.csv pa kernel=gaussian max_support=1,none");
    let mut advice = sweep(&workspace, "coin-flips.csv pa --scale standard --intercept");
    write!(advice, "{}", workspace.run("sweep grades.csv custom step=1e20*loss --scale standard").stderr)
        .unwrap();
    assert!(advice.contains("no better than") && advice.contains("ran away"), "{advice}");
    assert!(!advice.contains("--scale") && !advice.contains("--intercept"), "{advice}");
}

#[test]
fn the_budget_perceptrons_drop_a_row_before_they_add_one() {
    let Some(a9a) = outside_data("a9a.gz") else { return };
    let workspace = Workspace::new();
    for (algorithm, expected) in [("budget-perceptron", 0.343), ("tighter-budget", 0.276)] {
        sweep(&workspace, &format!("{} {algorithm} gamma=0.02 budget=100 --rows 10000", a9a.display()));
        assert_close(best(&workspace, "error_rate"), expected, 0.03, algorithm);
    }
}
