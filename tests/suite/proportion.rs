//! Work that is large in one direction: very many learners, models or held-out rows, and a very wide model.

use streamsweep::ndarray::{Array2, s};
use streamsweep::{Backend, Dataset, ErrorKind, Event, Folder, Labels, Models};

use crate::generate::{FORMS, Problem, Random};
use crate::support::{Workspace, cpu, engine, sweep};

const TINY: &str = "1 1:1 2:1\n0 2:1 3:2\n1 1:2\n0 3:1\n";

#[test]
fn each_of_many_learners_has_a_label_of_its_own() {
    let learner = |at: usize| format!("[[learner]]\nalgorithm = 'pa1'\nc = {}\n", 1 + at.min(298));
    let text = format!("[data]\npath = 'tiny'\n{}", String::from_iter((0..300).map(learner)));
    let workspace = Workspace::new().with("tiny", TINY).with("e.toml", text);
    workspace.succeed("run e.toml --backend cpu --out out");
    let expected =
        (1..=298).map(|c| format!("pa1 c={c}")).chain([299, 300].map(|at| format!("pa1 c=299 #{at}")));
    assert_eq!(workspace.column("out/streams.csv", "learner"), Vec::from_iter(expected));
}

#[test]
fn an_interrupt_while_models_are_saved_leaves_none_and_the_next_run_saves_all() {
    let (workspace, engine) = (Workspace::new(), engine(Backend::Cpu, |_| {}));
    let sweep = Problem::random(FORMS[0], 200, 6, 3).sweep("pa1 c=log:1e-9:1e-8:100", |experiment| {
        (experiment.output.out, experiment.save_models) = (Some(workspace.path("out")), Models::All);
    });
    let models = || std::fs::read_dir(workspace.path("out/models")).map_or(0, Iterator::count);
    // The warnings about the results come after all the streams, and before any file.
    let interrupt =
        |event: Event| _ = matches!(event, Event::Warning(_)).then(|| engine.interrupter().interrupt());
    let stop = Folder::claim(&sweep).unwrap().run(&engine, interrupt).unwrap_err();
    assert_eq!(
        (stop.kind(), models(), workspace.path("out/manifest.json").exists()),
        (ErrorKind::Interrupted, 0, false)
    );
    Folder::claim(&sweep).unwrap().run(&engine, |_| {}).unwrap();
    assert_eq!(models(), 100);
}

#[test]
fn a_wave_that_takes_long_to_score_is_recorded_in_parts_with_the_same_figures() {
    let row = |row: usize| format!("{} {}:1\n", row % 2, 1 + row % 3);
    let workspace =
        Workspace::new().with("tiny", TINY).with("test", String::from_iter((0..400_000).map(row)));
    let waves = |options: &str, out: &str| {
        let sweep = "sweep tiny pa1 c=log:0.01:1:130 --test test --metrics auc --backend cpu";
        workspace.succeed(&format!("{sweep} {options} --out {out}"));
        let manifest: serde_json::Value =
            serde_json::from_str(&workspace.read(&format!("{out}/manifest.json"))).unwrap();
        manifest["devices"][0]["waves"].clone()
    };
    // One thread learns one wave, and scores it as two more.
    assert_eq!([waves("--threads 2", "whole"), waves("--threads 1", "parts")], [1, 3]);
    assert_eq!(workspace.read("parts/streams.csv"), workspace.read("whole/streams.csv"));
}

#[test]
fn a_wide_model_gives_one_row_the_bits_that_it_has_among_many() {
    let mut random = Random(1);
    let mut cell = |(row, column)| {
        if row > 0 && column % 7 > 0 && random.below(40) == 0 { random.signed() } else { 0.0 }
    };
    let rows = Array2::from_shape_fn((600, 400), &mut cell);
    let data =
        Dataset::from_dense(rows.view(), Labels::numbers((0..600).map(|row| f64::from(row % 3)))).unwrap();
    let model = sweep(&data, "pa1", |_| {}).run(cpu()).unwrap().best_model().unwrap();
    let all = model.scores(&data).unwrap();
    assert!(all.iter().any(|&score| score != 0.0));
    for row in 0..20 {
        assert_eq!(model.scores(rows.slice(s![row..=row, ..])).unwrap().row(0), all.row(row));
    }
}

#[cfg(unix)]
#[test]
fn a_signal_ends_a_phase_that_never_looks_for_one() {
    use std::process::{Command, Stdio};

    let workspace =
        Workspace::new().with("s.toml", "[[data]]\npath = 'pipe'\n[[learner]]\nalgorithm = 'pa'\n");
    assert!(Command::new("mkfifo").arg(workspace.path("pipe")).status().unwrap().success());
    let child = workspace.process("study s.toml --backend cpu").stderr(Stdio::piped()).spawn().unwrap();
    // This waits until the study has begun to read, which it then does for as long as the pipe is open.
    let _pipe = std::fs::File::create(workspace.path("pipe")).unwrap();
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("was interrupted")
    );
}
