//! What users have stored must open in every later release. Never rewrite a fixture: a new format gets a new folder.

use std::path::{Path, PathBuf};

use crate::support::Workspace;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1").join(name)
}

fn copy_into(mut workspace: Workspace, root: &Path, folder: &Path) -> Workspace {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        workspace = match path.is_dir() {
            true => copy_into(workspace, root, &path),
            false => workspace
                .with(path.strip_prefix(root).unwrap().to_str().unwrap(), std::fs::read(&path).unwrap()),
        };
    }
    workspace
}

pub fn copy_of(folder: &str) -> Workspace {
    copy_into(Workspace::new(), &fixture(folder), &fixture(folder))
}

pub fn copy_of_fixtures() -> Workspace {
    copy_of("")
}

/// What the second release stored.
fn second_release() -> Workspace {
    copy_of("../v2-results")
}

/// Every column of an old table that has values must be there still, under today's name where `renamed` has one.
#[track_caller]
fn assert_same_table(workspace: &Workspace, found: &str, stored: &str, renamed: &[(&str, &str)]) {
    for column in workspace.read(stored).lines().next().unwrap().split(',') {
        let name = renamed.iter().fold(column.to_owned(), |name, (old, new)| name.replace(old, new));
        let cells = workspace.column(stored, column);
        if !cells.concat().is_empty() {
            assert_eq!(workspace.column(found, &name), cells, "{column}");
        }
    }
}

fn assert_same_streams(workspace: &Workspace, folder: &str) {
    assert_same_table(workspace, &format!("{folder}/streams.csv"), "results/streams.csv", &[]);
}

/// The options that the changelog gives for the defaults that the stored experiment relies on.
pub const OLD_DEFAULTS: &str = "--scale standard-all --rates all --literal";

const FORMULA: [(&str, &str); 2] = [("test_f1", "v1_test_f1"), ("test_error", "test_mae")];

#[test]
fn a_stored_formula_whose_names_are_taken_now_opens_traces_and_merges() {
    let workspace = second_release();
    let table = workspace.succeed("report formula --format markdown").stdout;
    assert!(table.contains("| v1_weight | test_mae |"), "{table}");
    let moved = "--data amounts.svm --test amounts.svm";
    assert_eq!(workspace.succeed(&format!("trace formula 3 {moved}")).stdout.lines().count(), 61);
    workspace.succeed(&format!("merge formula-1 formula-2 {moved} --out merged"));
    assert_eq!(
        workspace.column("merged/summary.csv", "v1_weight"),
        workspace.column("formula/summary.csv", "weight")
    );
    for column in ["state_hash", "test_error", "test_rmse", "test_f1"] {
        let name = FORMULA.iter().find(|(old, _)| *old == column).map_or(column, |(_, new)| new);
        assert_eq!(
            workspace.column("merged/streams.csv", name),
            workspace.column("formula/streams.csv", column)
        );
    }
    assert_eq!(
        workspace.column("merged/bounds.csv", "bound"),
        workspace.column("formula/bounds.csv", "bound")
    );
    let stderr = workspace.succeed(&format!("report formula --rank-by rmse {moved}")).stderr;
    assert!(stderr.contains("reusing 4 of 4"), "{stderr}");
}

#[test]
fn a_stored_folder_is_reused_unless_its_figures_contradict_each_other() {
    let workspace = second_release();
    let command = "sweep classes.svm pa1 c=0.1,1 --folds 2 --split dealt --rank-by test_macro_f1 --reuse classes --force --out again";
    assert!(workspace.succeed(command).stderr.contains("reusing 4 of 4"));
    for table in ["streams", "summary", "curves"] {
        let [found, stored] = ["again", "classes"].map(|folder| format!("{folder}/{table}.csv"));
        assert_same_table(&workspace, &found, &stored, &[("test_f1", "test_macro_f1")]);
    }
    assert!(workspace.succeed("report classes --format markdown").stdout.contains("test_macro_f1"));
    let edited = workspace.read("classes/streams.csv").replacen("ok,30,", "ok,31,", 1);
    assert!(workspace.with("classes/streams.csv", edited).succeed(command).stderr.contains("reusing 2 of 4"));
}

#[test]
fn a_stored_shard_without_curves_runs_only_its_leaders_again() {
    let workspace = second_release();
    workspace.succeed("merge dictionary --data signs.svm --out merged");
    workspace.succeed("sweep signs.svm general gamma=1 eta=0.5 join=novel gamma1=lin:0.1:1.9:27 kappa=log:0.01:1:19 --ignore-unseen --out anew");
    for file in ["streams.csv", "curves.csv", "model.json"] {
        assert_eq!(workspace.read(&format!("merged/{file}")), workspace.read(&format!("anew/{file}")));
    }
    assert!(workspace.read("merged/manifest.json").contains("\"streams\": 100,"));
}

#[test]
fn a_stored_checkpoint_with_variances_and_a_stored_study_resume() {
    let workspace = second_release();
    let command = "sweep signs.svm arow r=0.1,1 --average --epochs 150000 --test signs.svm --backend cpu --out interrupted";
    assert!(workspace.succeed(command).stderr.contains("and 2 under way"));
    assert_same_table(&workspace, "interrupted/streams.csv", "uninterrupted/streams.csv", &[]);

    let work = || {
        Vec::from_iter(
            workspace
                .path("study/work")
                .read_dir()
                .unwrap()
                .map(|file| std::fs::read(file.unwrap().path()).unwrap()),
        )
    };
    let (before, stored) = (work(), workspace.read("study/study.csv"));
    workspace.succeed("study study.toml --out study");
    assert!(before.iter().all(|file| work().contains(file)), "some sweep ran again");
    assert_same_table(&workspace.with("stored.csv", stored), "study/study.csv", "stored.csv", &[]);
}

#[test]
fn a_stored_experiment_gives_its_stored_results() {
    let workspace = copy_of_fixtures();
    workspace.succeed(&format!("run experiment.toml {OLD_DEFAULTS} --out again"));
    assert_same_streams(&workspace, "again");
}

#[test]
fn stored_results_can_be_drawn_and_traced() {
    let workspace = copy_of_fixtures();
    workspace.succeed("report results");
    assert!(workspace.read("results/report.html").contains("projectron++"));
    assert_eq!(workspace.succeed("trace results 0 --data data.csv").stdout.lines().count(), 1 + 8 * 40);
}

#[test]
fn stored_models_make_their_stored_predictions() {
    let workspace = copy_of_fixtures();
    let predict = |model: &str| workspace.succeed(&format!("predict {model} data.csv --scores")).stdout;
    assert_eq!(predict("weights.json") + &predict("results/model.json"), workspace.read("predictions.txt"));
}

#[test]
fn stored_shards_merge_and_a_stored_checkpoint_resumes() {
    let workspace = copy_of_fixtures();
    workspace.succeed("merge shard-1 shard-2 --data data.csv --out merged");
    assert_same_streams(&workspace, "merged");
    let stderr = workspace.succeed("run experiment.toml --out interrupted").stderr;
    assert!(stderr.contains("resuming: 2 streams are finished, and 2 under way"), "{stderr}");
    assert_same_streams(&workspace, "interrupted");
    let timings = |folder: &str| {
        let manifest = workspace.read(&format!("{folder}/manifest.json"));
        let timings = serde_json::from_str::<serde_json::Value>(&manifest).unwrap()["timings"].take();
        ["stream_rounds", "run_seconds", "stream_rounds_per_second"].map(|name| timings[name].as_f64())
    };
    // Of four streams of 320 rounds, two were finished and two had 155 behind them.
    let [rounds, seconds, rate] = timings("interrupted").map(Option::unwrap);
    assert_eq!((rounds, (rate * seconds).round(), timings("merged")[2]), (1280.0, 330.0, None));
}

#[test]
fn a_stored_checkpoint_with_a_dictionary_resumes() {
    let stored = |name: &str| std::fs::read(fixture("../v1-dictionary").join(name)).unwrap();
    let workspace = copy_of_fixtures()
        .with("experiment.toml", stored("experiment.toml"))
        .with("results/streams.csv", stored("streams.csv"))
        .with("out/checkpoint/waves.bin", stored("waves.bin"));
    let stderr = workspace.succeed("run experiment.toml --backend cpu --out out").stderr;
    assert!(stderr.contains("and 4 under way"), "{stderr}");
    assert_same_streams(&workspace, "out");
}

#[test]
fn a_model_with_words_and_a_shard_with_held_out_metrics_open() {
    let names = ["data.csv", "model.json", "shard/manifest.json", "shard/shard.bin", "shard/streams.csv"];
    let stored = |name: &str| std::fs::read_to_string(fixture("../v2").join(name));
    let copy = |workspace: Workspace, name: &&str| {
        workspace.with(name, std::fs::read(fixture("../v2").join(name)).unwrap())
    };
    let workspace = names.iter().fold(Workspace::new(), copy);
    assert_eq!(
        workspace.succeed("predict model.json data.csv --scores").stdout,
        stored("predictions.txt").unwrap()
    );
    workspace.succeed("merge shard --data data.csv --test data.csv --out merged");
    for column in ["state_hash", "test_f1", "test_auc"] {
        assert_eq!(
            workspace.column("merged/streams.csv", column),
            workspace.column("shard/streams.csv", column)
        );
    }
}

#[test]
fn a_newer_format_is_named_as_such() {
    let workspace = copy_of_fixtures();
    let newer = |name: &str| {
        workspace.read(name).replace("version\":1", "version\":9").replace("version\": 1", "version\": 9")
    };
    let (model, manifest) = (newer("weights.json"), newer("results/manifest.json"));
    let workspace = workspace.with("weights.json", model).with("results/manifest.json", manifest);
    workspace.refuse("predict weights.json data.csv", &["format 9", "newer"]);
    workspace.refuse("report results", &["format 9", "newer"]);
}

#[test]
fn a_live_state_of_version_3_goes_on_as_an_unbroken_run_would() {
    let workspace = copy_of("../v3");
    let said = workspace.succeed("live later.csv --experiment experiment.toml --out live").stderr;
    assert!(said.contains("holds 150 rows"), "{said}");
    assert_eq!(workspace.read("live/leader.csv"), workspace.read("leader.csv"));
    assert_eq!(workspace.column("live/streams.csv", "rounds"), ["300"; 7]);
}
