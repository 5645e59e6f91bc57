//! Kills, faults, waves and shards: whatever happens on the way, the files are those of one unbroken run.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use streamsweep::{Backend, Engine, Event, Folder, Sweep};

use crate::generate::{FORMS, Problem, Random, kernel_learners, linear_learners};
use crate::support::{Workspace, assert_same_lines, cpu, engine, gpu, sample, shipped, stride, tables};

const FILES: [&str; 6] =
    ["streams.csv", "summary.csv", "curves.csv", "comparisons.csv", "bounds.csv", "model.json"];

/// A grid large enough to replay its curves, a projection and a table.
fn mixed(epochs: u32) -> Workspace {
    let text = format!(
        "permutations = 2\nepochs = {epochs}\nbounds = true\n[data]\npath = '{}'\nscale = 'standard'\n\
         [[learner]]\nalgorithm = 'general'\ngamma1 = 'lin:0.1:1.9:27'\nkappa = 'log:1e-5:1e-2:20'\n\
         [[learner]]\nalgorithm = 'projectron++'\ngamma = [0.01, 0.02]\nbudget = 60\nwhen_full = 'replace'\n\
         [[learner]]\nalgorithm = 'tighter-budget'\ngamma = 0.01\nbudget = 40\nwindow = 200\n",
        shipped("data/spambase.svm.gz")
    );
    Workspace::new().with("e.toml", text)
}

#[track_caller]
fn assert_same_files(workspace: &Workspace, folder: &str) {
    for file in FILES {
        assert_same_lines(
            &workspace.read(&format!("{folder}/{file}")),
            &workspace.read(&format!("whole/{file}")),
            file,
        );
    }
    assert!(!workspace.path(&format!("{folder}/checkpoint")).exists());
}

fn start(workspace: &Workspace, arguments: &str) -> std::process::Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_streamsweep"));
    command
        .current_dir(workspace.path(""))
        .args(arguments.split(' '))
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

#[test]
fn a_run_killed_at_twenty_random_moments_ends_with_the_same_bytes() {
    let (workspace, started) = (mixed(16), Instant::now());
    workspace.succeed("run e.toml --out whole --threads 1");
    let (whole, mut random, mut kills, mut resumes) = (started.elapsed(), Random(1), 0, 0);
    while kills < 20 {
        let memory = ["", " --memory 200K"][random.below(2)];
        let mut child = start(
            &workspace,
            &format!("run e.toml --out broken --threads 1 --checkpoint-seconds 0.02{memory}"),
        );
        std::thread::sleep(whole.mul_f64(0.15 * random.uniform()));
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(!stderr.contains("error") && !stderr.contains("damaged"), "{stderr}");
        resumes += usize::from(stderr.contains("resuming"));
        kills += usize::from(!output.status.success());
        if output.status.success() {
            assert_same_files(&workspace, "broken");
        }
    }
    workspace.succeed("run e.toml --out broken");
    assert_same_files(&workspace, "broken");
    assert!(resumes > 0);
}

/// Interrupts at every few reports of progress, and changes engine each time. Gives the streams and the interruptions.
fn run_in_fits(sweep: &Sweep, engines: &[Engine], every: usize) -> (Vec<u8>, usize) {
    for (attempt, engine) in engines.iter().cycle().enumerate().take(2000) {
        let mut seen = 0;
        let interrupt = |event: Event| {
            seen += usize::from(matches!(event, Event::Progress(share) if share < 1.0));
            (seen == every).then(|| engine.interrupter().interrupt());
        };
        if let Ok(results) = Folder::claim(sweep).unwrap().run(engine, interrupt) {
            let mut bytes = Vec::new();
            [results.streams(), results.summary(), results.curves()]
                .iter()
                .for_each(|table| table.write_csv(&mut bytes).unwrap());
            return (bytes, attempt);
        }
    }
    panic!("the run makes no headway");
}

#[test]
fn learners_resume_within_a_stream_and_on_the_other_backend() {
    let mut engines = vec![engine(Backend::Cpu, |_| {})];
    engines.extend(gpu().map(|_| engine(Backend::Gpu, |_| {})));
    let (workspace, task) = (Workspace::new(), FORMS[0].0);
    let every = if engines.len() > 1 { 4 } else { 1 };
    let learners = sample([linear_learners(task), kernel_learners(task)].concat(), every).join(";");
    let sweep = Problem::random(FORMS[0], 64, 6, 3)
        .sweep(&learners, |experiment| experiment.output.out = Some(workspace.path("out")));
    let (bytes, interruptions) = run_in_fits(&sweep, &engines, 27);
    assert_same_lines(&String::from_utf8(bytes).unwrap(), &tables(&sweep, cpu()), "resumed");
    assert!(interruptions > 60 / stride(4), "{interruptions}");
}

#[cfg(unix)]
fn stop_midway(workspace: &Workspace, arguments: &str) -> String {
    let child = start(workspace, &format!("{arguments} --checkpoint-seconds 0.01"));
    while !workspace.path("out/checkpoint/waves.bin").exists() {
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[cfg(unix)]
#[test]
fn a_damaged_checkpoint_or_changed_data_never_reaches_the_results() {
    let workspace = mixed(8);
    workspace.succeed("run e.toml --out whole");
    assert!(stop_midway(&workspace, "run e.toml --out out").contains("the same command resumes"));
    workspace.refuse("report out", &["has not finished"]);
    workspace.refuse("run e.toml --out out --sample 4000", &["the data has changed", "--force"]);
    workspace.refuse("run e.toml --out out --seed 1", &["another experiment"]);
    let mut bytes = std::fs::read(workspace.path("out/checkpoint/waves.bin")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    let workspace = workspace.with("out/checkpoint/waves.bin", bytes);
    assert!(workspace.succeed("run e.toml --out out").stderr.contains("waves.bin is damaged"));
    assert_same_files(&workspace, "out");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_earlier_results_whole() {
    let workspace = mixed(1);
    workspace.succeed("run e.toml --out whole");
    workspace.succeed("run e.toml --out out");
    std::os::unix::fs::symlink("/dev/full", workspace.path("out/.curves.csv.partial")).unwrap();
    let output = workspace.run("run e.toml --out out --seed 1 --force --checkpoint-seconds 1e9");
    assert!(output.code == 1 && output.stderr.contains("free some space"), "{}", output.stderr);
    assert_same_files(&workspace, "out");
}

#[test]
fn waves_and_merged_shards_write_the_same_bytes() {
    let workspace = mixed(1);
    let options = "--folds 2 --rank-by test_error --average";
    workspace.succeed(&format!("run e.toml {options} --out whole"));
    workspace.succeed(&format!("run e.toml {options} --out waves --memory 60K"));
    assert_same_files(&workspace, "waves");
    for part in 1..=3 {
        workspace.succeed(&format!("run e.toml {options} --shard {part}/3 --out {part}"));
        let streams = workspace.column(&format!("{part}/streams.csv"), "stream").len();
        assert!(streams.abs_diff(543 * 4 / 3) <= 3, "{streams}");
    }
    workspace.succeed("merge 3 1 2 --out merged");
    assert_same_files(&workspace, "merged");
}

#[test]
fn a_merge_names_the_shard_that_is_missing_repeated_or_foreign() {
    let workspace = Workspace::new().with("tiny", "1 1:1\n0 2:1\n").with("other", "1 1:2\n0 2:1\n");
    for (folder, arguments) in
        [("a", "tiny pa --shard 1/2"), ("b", "tiny pa --shard 2/2"), ("c", "other pa --shard 2/2")]
    {
        workspace.succeed(&format!("sweep {arguments} --out {folder}"));
    }
    workspace.succeed("sweep tiny pa --shard 2/3 --out d");
    workspace.succeed("sweep tiny pa --out e");
    for (folders, fragments) in [
        ("a", &["shard 2/2 is missing"][..]),
        ("a b a", &["a: shard 1/2 is repeated"]),
        ("a c", &["c: ", "foreign"]),
        ("a d", &["d: ", "another split"]),
        ("a e", &["e: ", "not a shard"]),
        ("a b --data other", &["the data is not what this run had"]),
    ] {
        workspace.refuse(&format!("merge {folders} --out out"), fragments);
    }
    workspace.succeed("sweep tiny pa --shard 2/2 --rank-by loss --out f");
    assert!(workspace.succeed("merge a f --out mixed").stderr.contains("a and f differ in --rank-by"));
    assert!(!workspace.succeed("merge a b --out alike").stderr.contains("differ"));
    workspace.refuse("sweep tiny pa --shard 2/2 --out a", &["holds shard 1/2"]);
    workspace.refuse("sweep tiny pa --shard 3/2", &["I/N"]);
    std::fs::rename(workspace.path("tiny"), workspace.path("moved")).unwrap();
    workspace.refuse("merge a b --out out", &["--data"]);
    workspace.succeed("merge a b --out out --data moved");
    assert_eq!(workspace.read("out/streams.csv"), workspace.read("e/streams.csv"));
}

#[test]
fn earlier_results_stay_whole_if_one_of_their_files_cannot_be_replaced() {
    let workspace = Workspace::new().with("tiny", "+1 1:2\n-1 1:-1\n");
    workspace.succeed("sweep tiny pa --out out");
    let files = |workspace: &Workspace| {
        ["manifest.json", "streams.csv"].map(|name| workspace.read(&format!("out/{name}")))
    };
    // A folder in its way stops the move, as a spreadsheet that has the file open does on Windows.
    let (before, workspace) = (files(&workspace), workspace.with("out/.summary.csv.old/in-the-way", ""));
    let output = workspace.run("sweep tiny pa1 --out out --force");
    assert!(
        output.code == 1 && output.stderr.contains("summary.csv cannot be replaced"),
        "{}",
        output.stderr
    );
    assert_eq!(files(&workspace), before);
}

#[cfg(unix)]
#[test]
fn a_hang_up_stops_a_run_unless_it_is_under_nohup() {
    use std::io::BufRead;
    for (launcher, code) in [("env", 1), ("nohup", 0)] {
        let workspace = Workspace::new().with("tiny", "+1 1:2\n-1 1:-1\n");
        let mut command = Command::new(launcher);
        command.arg(env!("CARGO_BIN_EXE_streamsweep")).current_dir(workspace.path(""));
        command.args("sweep tiny pa --epochs 20000000 --backend cpu --out out".split(' '));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = std::io::BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("running on")));
        assert!(Command::new("kill").args(["-HUP", &child.id().to_string()]).status().unwrap().success());
        // The tests may themselves be under `nohup`.
        let is_inherited = Command::new("sh").args(["-c", "kill -HUP $$"]).status().unwrap().success();
        assert_eq!(child.wait().unwrap().code(), Some(if is_inherited { 0 } else { code }), "{launcher}");
    }
}
