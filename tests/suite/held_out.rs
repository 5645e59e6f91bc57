//! Test files, folds, averaging, models and `predict`.

use streamsweep::ndarray::array;
use streamsweep::{Dataset, Engine, Labels, Model, Task};

use crate::conformance::settings;
use crate::generate::{FORMS, Problem, kernel_learners, linear_learners};
use crate::support::{Workspace, assert_close, assert_same_lines, cpu, gpu, number, sample, sweep, tables};
use crate::{kernel_reference, reference};

/// The averaged function of each setting, scored on its own training examples, against the reference's.
fn averages_agree_with_the_reference(engine: &Engine, forms: &[usize]) {
    for &form in forms {
        let (form, task) = (FORMS[form], FORMS[form].0);
        let problem = Problem::random(form, 60, 7, 8).in_general_position();
        let mut learners = linear_learners(task).split_off(3);
        learners.extend(kernel_learners(task).into_iter().filter(|learner| {
            !form.1
                && !learner.starts_with(['g', 'c'])
                && !learner.starts_with("pa ")
                && !learner.starts_with("pa1")
        }));
        let sweep = problem
            .sweep(&learners.join(";"), |e| (e.average, e.save_models) = (true, streamsweep::Models::All));
        let results = sweep.run(engine).unwrap();
        let (settings, data) = (settings(&results), problem.dataset());
        assert_eq!(results.saved_models().count(), settings.len());
        for (at, model) in results.saved_models() {
            let expected = match settings[at].word("kernel") {
                "" => reference::linear(&problem, &settings[at]).2,
                _ => kernel_reference::kernel(&problem, &settings[at]).1,
            };
            let found = Model::from_json(&model.to_json()).unwrap().scores(&data).unwrap();
            let found: Vec<_> = found.iter().collect();
            let size = expected.iter().fold(1e-3, |most, score| score.abs().max(most));
            assert_eq!(found.len(), expected.len());
            for (&found, expected) in found.into_iter().zip(expected) {
                assert!(
                    (f64::from(found) - expected).abs() < 1e-4 * size,
                    "{found} is not {expected}: {:?}",
                    settings[at].0
                );
            }
        }
    }
}

#[test]
fn averaged_functions_on_the_cpu_agree_with_the_reference() {
    averages_agree_with_the_reference(cpu(), &[0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn averaged_functions_on_the_gpu_agree_with_the_reference() {
    gpu().inspect(|gpu| averages_agree_with_the_reference(gpu, &sample([7, 2], 2)));
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn averaged_and_held_out_figures_have_the_same_bits_on_the_gpu() {
    let Some(gpu) = gpu() else { return };
    for form in sample([2, 0, 1, 6, 4].map(|at| FORMS[at]), 3) {
        let learners = if form.1 {
            "pa2 c=0.1,1"
        } else {
            "pa2 c=0.1,1; pa2 budget=none,9; pa2 eta=0.3 budget=none,9 when_full=replace"
        };
        let sweep = Problem::random(form, 330, 6, 2)
            .sweep(learners, |e| (e.average, e.folds, e.permutations) = (true, 3, 1));
        assert_same_lines(&tables(&sweep, gpu), &tables(&sweep, cpu()), "gpu");
        let [ours, theirs] =
            [cpu(), gpu].map(|engine| sweep.run(engine).unwrap().best_model().unwrap().to_json());
        assert_eq!(ours, theirs);
    }
}

#[test]
fn scoring_and_averaging_never_change_a_learner() {
    let problem = Problem::random(FORMS[2], 200, 6, 2);
    let hashes = |average, tests| {
        let sweep = problem
            .sweep("pa1; pa1 budget=9; projectron budget=9 when_full=replace", |e| e.average = average);
        let sweep = if tests { sweep.with_test(&problem.dataset()).unwrap() } else { sweep };
        Vec::from_iter(
            settings(&sweep.run(cpu()).unwrap()).iter().map(|stream| stream.word("state_hash").to_owned()),
        )
    };
    assert_eq!(hashes(true, true), hashes(false, false));
}

#[test]
fn held_out_ties_go_to_the_lowest_label() {
    for (task, labels) in [(Task::Binary, [0, 1, 1]), (Task::Multiclass, [0, 1, 2])] {
        let train = Dataset::from_dense(array![[1.0], [2.0], [3.0]].view(), Labels::numbers(labels)).unwrap();
        // Every score is 0, so three of the four are right.
        let test =
            Dataset::from_dense(array![[0.0], [0.0], [0.0], [0.0]].view(), Labels::numbers([0, 0, 1, 0]))
                .unwrap();
        let sweep =
            sweep(&train, "pa; pa kernel=linear", |e| e.data.task = Some(task)).with_test(&test).unwrap();
        for engine in [Some(cpu()), gpu()].into_iter().flatten() {
            assert_eq!(
                sweep.run(engine).unwrap().streams().numbers("test_error").unwrap().to_vec(),
                [0.25; 2]
            );
        }
    }
}

#[test]
fn a_fold_is_a_run_on_the_other_rows_that_is_tested_on_its_own() {
    let problem = Problem::random(FORMS[1], 90, 6, 2);
    let part = |is_in: &dyn Fn(usize) -> bool| {
        let examples = problem.examples.iter().enumerate().filter(|(at, _)| is_in(*at));
        Problem { examples: examples.map(|(_, example)| example.clone()).collect(), ..problem.clone() }
    };
    let scale =
        |e: &mut streamsweep::Experiment| (e.data.scale, e.permutations) = (streamsweep::Scale::Standard, 2);
    let folded = problem.sweep("pa1", |e| {
        scale(e);
        e.folds = 3;
    });
    // Only the held-out rows are missing from a trace of fold 2, and each row has a target of its own.
    let mut targets = Vec::new();
    let probe = problem.sweep("general blend=0 epsilon=1e-9", |e| e.folds = 3);
    probe.trace(cpu(), 1, |cells| targets.push(cells[3].number().unwrap())).unwrap();
    let is_learnt =
        |at: usize| targets.iter().any(|target| (target - problem.examples[at].y.abs()).abs() < 1e-6);
    let alone =
        part(&is_learnt).sweep("pa1", scale).with_test(&part(&|at| !is_learnt(at)).dataset()).unwrap();
    let (folded, alone) = (folded.run(cpu()).unwrap(), alone.run(cpu()).unwrap());
    assert_eq!(["permutation", "fold", "rounds"].map(|column| number(&folded, 4, column)), [2.0, 2.0, 60.0]);
    for column in ["mae", "weight_norm", "test_mae"] {
        assert_eq!(number(&folded, 4, column), number(&alone, 1, column), "{column}");
    }
}

#[test]
fn predict_reproduces_the_test_error() {
    let text = |name: &str| std::fs::read_to_string(crate::support::shipped(name)).unwrap();
    let vehicle = text("data/vehicle.csv");
    let (header, rows) = vehicle.split_once('\n').unwrap();
    let rows: Vec<_> = rows.lines().collect();
    let file = |rows: &[&str]| format!("{header}\n{}\n", rows.join("\n"));
    let workspace =
        Workspace::new().with("train.csv", file(&rows[..600])).with("test.csv", file(&rows[600..]));
    for learner in [
        "pa1",
        "pa1 --average",
        "pa1 kernel=rbf",
        "projectron++ eta=0.2",
        "pa1 eta=0.1 budget=30 when_full=replace --average",
    ] {
        workspace.succeed(&format!(
            "sweep train.csv {learner} --scale standard --intercept --test test.csv --out out --force"
        ));
        let expected: f64 = workspace.column("out/streams.csv", "test_error")[0].parse().unwrap();
        let output = workspace.succeed("predict out/model.json test.csv");
        let wrong = output
            .stdout
            .lines()
            .zip(&rows[600..])
            .filter(|(guess, row)| !row.ends_with(&format!(",{guess}")))
            .count();
        assert_eq!((wrong as f64 / 246.0, output.stdout.lines().count()), (expected, 246), "{learner}");
        assert!(expected < 0.5 && output.stderr.contains(&format!("test_error: {expected}")), "{learner}");
    }
    workspace.succeed(
        "sweep train.csv pa1 --label 1 --task regression --scale maxabs --test test.csv --out out --force",
    );
    let output = workspace.succeed("predict out/model.json test.csv").stdout;
    let error = |(guess, row): (&str, &&str)| {
        (guess.parse::<f64>().unwrap() - row.split(',').next().unwrap().parse::<f64>().unwrap()).abs()
    };
    let expected = workspace.column("out/streams.csv", "test_mae")[0].parse().unwrap();
    assert_close(output.lines().zip(&rows[600..]).map(error).sum::<f64>() / 246.0, expected, 1e-5, "mae");
}

#[test]
fn a_csv_file_is_matched_to_the_training_file_by_its_names() {
    let workspace = Workspace::new()
        .with("train.csv", "size,colour,y\n1,red,a\n2,blue,b\n1,red,a\n3,blue,b\n")
        .with("reordered.csv", "note;colour;size\nx;blue;2\nx;red;1\nx;green;1\n")
        .with("bare.csv", "2,blue\n1,red\n1,green\n")
        .with("short.csv", "size,y\n1,a\n");
    workspace.succeed("sweep train.csv pa --out out");
    let [reordered, bare] = ["reordered", "bare"]
        .map(|file| workspace.succeed(&format!("predict out/model.json {file}.csv --scores")).stdout);
    assert!(reordered == bare && bare.starts_with("b\t") && bare.contains("\na\t-"), "{reordered}{bare}");
    workspace.refuse("predict out/model.json short.csv", &["column `colour` is missing"]);
    assert!(
        workspace.read("out/model.json").contains(r#""feature_names":["size","colour=blue","colour=red"]"#)
    );
}

#[test]
fn unseen_features_weigh_nothing_and_unseen_labels_are_mistakes() {
    let workspace = Workspace::new().with("train", "a 0:1\nb 1:1\n").with("empty", "\n");
    // Without index 0 the test file must not be shifted: feature 1 is still b's.
    let workspace = workspace.with("test", "b 1:1 7:50\nb 1:2\nb 1:3\nc 1:1\n");
    for learner in ["pa", "projectron"] {
        let stderr = workspace
            .succeed(&format!("sweep train {learner} --ignore-unseen --test test --out out --force"))
            .stderr;
        assert!(stderr.contains("never met the label of 1 example"), "{stderr}");
        assert_eq!(workspace.column("out/streams.csv", "test_error"), ["0.25"]);
    }
    workspace.refuse("sweep train pa --test empty", &["empty: there are no examples"]);
    workspace.refuse("sweep train pa --test test --folds 2", &["pass one of them"]);
    workspace.refuse("sweep train pa --rank-by test_error", &["--test FILE or --folds K"]);
    workspace.refuse("sweep train pa --rank-by mae", &["binary task"]);
    workspace.refuse("sweep train pa --folds 3", &["only 2 examples"]);
    workspace.refuse("predict train test", &["train: this is not a streamsweep model"]);
}

#[test]
fn settings_rank_by_any_metric_and_their_models_are_saved() {
    let workspace = Workspace::new();
    let command = "sweep @data/spambase.svm.gz pa1 c=log:1e-4:10:6 --scale standard --folds 3 --permutations 1 --out out";
    for (metric, sign) in [("test_error", 1.0), ("f1", -1.0), ("updates", 1.0)] {
        workspace.succeed(&format!("{command} --rank-by {metric} --save-models 2"));
        let means = workspace.column("out/summary.csv", &format!("{metric}_mean"));
        assert!(means.iter().map(|mean| sign * mean.parse::<f64>().unwrap()).is_sorted(), "{metric}");
        let best = &workspace.column("out/summary.csv", "setting")[0];
        assert_eq!(
            workspace.read(&format!("out/models/setting-{best}.json")),
            workspace.read("out/model.json")
        );
        assert_eq!(std::fs::read_dir(workspace.path("out/models")).unwrap().count(), 2);
    }
}
