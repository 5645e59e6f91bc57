//! Races between the threads of a workgroup.
//!
//! A software driver runs threads in order, eight at a time, so a shader that lacks a barrier often still works. With the
//! threads renumbered, it does not.

use std::path::Path;
use std::time::Duration;

use crate::support::{Output, Workspace, gpu, sample};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const ORDERS: [&str; 2] = ["Reversed", "Scattered"];

/// A line of `tests/shader-sweeps.txt`, with the CPU's result.
struct Case {
    shaders: &'static str,
    arguments: &'static str,
    expected: String,
}

fn cases() -> Vec<Case> {
    let lines = include_str!("../shader-sweeps.txt").lines().filter(|line| !line.starts_with('#'));
    let case =
        |(shaders, arguments)| Case { shaders, arguments, expected: streams(arguments, "cpu", "").unwrap() };
    lines.map(|line| case(line.split_once(':').unwrap())).collect()
}

/// A sweep's `streams.csv`, or its error. It runs as a process of its own, because a race can make a shader loop for ever.
fn streams(arguments: &str, backend: &str, tuning: &str) -> Result<String, String> {
    let workspace = Workspace::new();
    let mut command = workspace.command(&format!("sweep {arguments} --backend {backend} --out"));
    command.arg(workspace.path("out")).current_dir(ROOT).env("STREAMSWEEP_GPU", tuning);
    let output = Output::of(command.timeout(Duration::from_secs(120)));
    if output.code == 0 { Ok(workspace.read("out/streams.csv")) } else { Err(output.stderr) }
}

impl Case {
    fn check(&self, tuning: &str) -> Result<(), String> {
        let is_same = streams(self.arguments, "gpu", tuning)? == self.expected;
        is_same.then_some(()).ok_or_else(|| "the streams differ".into())
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn every_shader_gives_the_same_bits_with_its_threads_in_another_order() {
    let Some(_) = gpu() else { return };
    let cases = cases();
    for (case, order) in sample(cases.iter().flat_map(|case| ORDERS.map(|order| (case, order))), 3) {
        assert_eq!(case.check(&format!("thread_order='{order}'")), Ok(()), "{order}: {}", case.arguments);
    }
}

/// The shader and line of each barrier, in the order of the key `dropped_barrier`, and whether a software driver needs it.
fn barriers() -> Vec<(String, usize, bool)> {
    let folder = Path::new(ROOT).join("shaders").read_dir().unwrap();
    let mut files = Vec::from_iter(folder.map(|file| file.unwrap().path()));
    files.sort_by_key(|path| path.file_stem().map(ToOwned::to_owned));
    let mut found = Vec::new();
    for path in files {
        let (shader, text) = (path.file_stem().unwrap().display(), std::fs::read_to_string(&path).unwrap());
        let lines = Vec::from_iter(text.lines());
        for (at, line) in lines.iter().enumerate() {
            if line.contains("Barrier()") || line.contains("workgroupUniformLoad(") {
                found.push((shader.to_string(), at + 1, !lines[at - 1].contains("// Hardware only:")));
            }
        }
    }
    found
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn without_any_one_barrier_that_test_fails() {
    let Some(_) = gpu() else { return };
    let (cases, barriers) = (cases(), barriers());
    assert!(barriers.len() > 20, "{barriers:?}");
    let mut unnoticed = Vec::new();
    for (number, (shader, line, _)) in barriers.iter().enumerate().filter(|(_, (.., is_needed))| *is_needed) {
        let own = cases.iter().filter(|case| case.shaders.split(' ').any(|name| name == shader));
        let failure = own.flat_map(|case| ORDERS.map(|order| (case, order))).find_map(|(case, order)| {
            let tuning =
                format!("thread_order='{order}',dropped_barrier={number},timeout_ms=20000,in_flight=1");
            case.check(&tuning).err()
        });
        match failure {
            Some(failure) => {
                println!("{shader}.wgsl:{line}: {}", failure.lines().last().unwrap_or("it never ends"));
                assert!(!failure.contains("compile"), "{shader}.wgsl:{line} proves nothing: {failure}");
            }
            None => unnoticed.push(format!("{shader}.wgsl:{line}")),
        }
    }
    assert_eq!(unnoticed, [""; 0]);
}
