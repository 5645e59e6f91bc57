//! Runs the commands of the README and the tutorials, and checks the output that those pages show.
//!
//! Each `sh` block runs in turn, in one folder. The lines of a `text` block must appear, in order, in the output of the
//! `sh` block before it.

#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use crate::support::{Output, Workspace, say_skipped, shipped};

/// Merges standard error into standard output, and disables `cargo`, which the README uses to install and to test.
const PREAMBLE: &str = "exec 2>&1; cargo() { :; }";

/// The language and the text of each fenced code block.
fn code_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Runs a script with the binary under test first on the path, and returns all that it printed.
fn run_script(workspace: &Workspace, script: &str) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_streamsweep")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut shell = assert_cmd::Command::new("sh");
    shell.args(["-ec", &format!("{PREAMBLE}\n{script}")]).current_dir(workspace.path("")).env("PATH", path);
    let output = Output::of(&mut shell);
    assert_eq!(output.code, 0, "this failed:\n{script}\n\n{}", output.stdout);
    output.stdout
}

fn follow(name: &str) {
    let page = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap();
    let workspace = Workspace::new();
    std::os::unix::fs::symlink(shipped(""), workspace.path("experiments")).unwrap();
    let (mut printed, mut checked_lines) = (String::new(), 0);
    for (language, text) in code_blocks(&page) {
        match language {
            "sh" => printed = run_script(&workspace, text),
            "text" => {
                let mut remaining = printed.lines();
                for shown in text.lines() {
                    let appears = remaining.any(|line| line.trim_end() == shown);
                    assert!(appears, "{name} shows\n{shown}\n\nbut the commands printed\n{printed}");
                    checked_lines += 1;
                }
            }
            _ => {}
        }
    }
    assert!(checked_lines > 0, "{name} shows no output");
}

#[test]
fn the_readme_shows_what_its_commands_print() {
    follow("README.md");
}

#[test]
fn the_paper_tutorial_shows_what_its_commands_print() {
    follow("docs/tutorial-paper.md");
}

#[test]
fn the_logs_tutorial_shows_what_its_commands_print() {
    if Command::new("python3").arg("--version").output().is_err() {
        return say_skipped("there is no python3");
    }
    follow("docs/tutorial-logs.md");
}
