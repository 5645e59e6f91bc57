//! A process takes no more than one stream's does, and a quarter over `--memory`; and its data little over its size.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

use crate::support::{Output, Workspace, shipped};

/// The peak of a sweep's resident memory, in bytes.
fn peak(workspace: &Workspace, arguments: &str) -> u64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_streamsweep"));
    command.current_dir(workspace.path("")).arg("sweep").args(arguments.split(' '));
    command.args("--backend cpu --threads 2 --checkpoint-seconds 0.1 --out out --force".split(' '));
    let (mut child, mut peak) = (command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(), 0);
    // The kernel keeps the peak, but only while the process lives.
    while let Some(status) = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()
        && let Some(line) = status.lines().find(|line| line.starts_with("VmHWM"))
    {
        peak = 1024 * line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert!(child.wait().unwrap().success(), "{arguments}");
    peak
}

#[test]
fn the_cap_holds_for_linear_and_kernel_learners_with_their_checkpoints() {
    const CAP: u64 = 64 << 20;
    let row = |row: usize| {
        (1..=50).fold((row % 2).to_string(), |line, at| format!("{line} {}:1", 50 * row + at)) + "\n"
    };
    let workspace = Workspace::new().with("wide", String::from_iter((0..4000).map(row)));
    let workspace = workspace.with("spam", std::fs::read(shipped("data/spambase.svm.gz")).unwrap());
    for (one, grid) in [
        ("wide pa1 --epochs 8", "c=log:0.01:1:300"),
        ("wide pa1 --average --test wide", "c=0.1,1,10 --permutations 30"),
        ("spam projectron gamma=0.1 eta=0.1 --scale standard", "--permutations 64"),
        (
            "spam pa1 kernel=gaussian gamma=0.1 eta=0.9 join=novel --scale standard",
            "c=0.1,1 --permutations 24",
        ),
    ] {
        let (one, many) = (peak(&workspace, one), peak(&workspace, &format!("{one} {grid} --memory {CAP}")));
        assert!(many <= one + CAP / 4 * 5, "{grid}: {many} bytes, where one stream takes {one}");
    }
}

#[test]
fn reading_takes_at_most_twice_the_examples_and_refuses_what_has_no_room() {
    let (rows, columns) = (40_000, 300);
    let row = |label: usize| {
        (1..=columns).map(|at| format!("{at}:0.{} ", 1 + at % 4)).fold(format!("{label} "), |a, b| a + &b)
    };
    let workspace = Workspace::new().with("data", format!("{}\n{}\n", row(0), row(1)).repeat(rows / 2));
    let [few, all] = ["data pa --rows 10", "data pa"].map(|arguments| peak(&workspace, arguments));
    assert!(all < few + 16 * (rows * columns) as u64, "{all} bytes, and {few} for a few rows");
    let Output { code, stderr, .. } = workspace.run_within(160_000, "inspect data");
    assert!(code == 2 && stderr.contains("does not fit in memory: it needs about 1"), "{stderr}");
}

#[test]
fn a_grid_whose_results_have_no_room_is_refused_before_any_work() {
    let Output { code, stderr, .. } =
        Workspace::new().run_within(2_000_000, "sweep unread pa1 c=log:1e-3:1:49000000");
    assert!(
        code == 2 && stderr.contains("49000000 streams") && stderr.contains("do not fit in memory"),
        "{stderr}"
    );
}

#[test]
fn predicting_takes_less_memory_than_all_the_scores() {
    let (rows, classes) = (40_000, 2000);
    let data = String::from_iter((0..rows).map(|row| format!("{} {}:1\n", row % classes, 1 + row % 3)));
    let workspace = Workspace::new().with("data", data);
    workspace.succeed(&format!("sweep data pa --task multiclass --sample {classes} --backend cpu --out out"));
    let Output { code, stdout, stderr } =
        workspace.run_within(4 * rows * classes / 1024, "predict out/model.json data");
    let lines = Vec::from_iter(stdout.lines());
    assert!(code == 0 && lines.len() == rows, "{stderr}");
    assert!(lines[0] != lines[1] && lines.iter().zip(&lines[3..]).all(|(a, b)| a == b));
}
