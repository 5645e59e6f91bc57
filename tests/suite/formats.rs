//! What users have stored must open in every later release. Never rewrite a fixture: a new format gets a new folder.

use std::path::{Path, PathBuf};

use crate::support::Workspace;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1").join(name)
}

pub fn copy_of_fixtures() -> Workspace {
    let mut workspace = Workspace::new();
    for folder in ["", "results", "shard-1", "shard-2", "interrupted/checkpoint"] {
        for file in std::fs::read_dir(fixture(folder))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
        {
            let name = Path::new(folder).join(file.file_name().unwrap());
            workspace = workspace.with(name.to_str().unwrap(), std::fs::read(&file).unwrap());
        }
    }
    workspace
}

/// Later releases may add columns.
fn assert_same_streams(workspace: &Workspace, folder: &str) {
    for column in workspace.read("results/streams.csv").lines().next().unwrap().split(',') {
        let [found, stored] =
            [folder, "results"].map(|folder| workspace.column(&format!("{folder}/streams.csv"), column));
        assert_eq!(found, stored, "{column}");
    }
}

#[test]
fn a_stored_experiment_gives_its_stored_results() {
    let workspace = copy_of_fixtures();
    workspace.succeed("run experiment.toml --out again");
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
        workspace.read(name).replace("version\":1", "version\":3").replace("version\": 1", "version\": 3")
    };
    let (model, manifest) = (newer("weights.json"), newer("results/manifest.json"));
    let workspace = workspace.with("weights.json", model).with("results/manifest.json", manifest);
    workspace.refuse("predict weights.json data.csv", &["format 3", "newer"]);
    workspace.refuse("report results", &["format 3", "newer"]);
}
