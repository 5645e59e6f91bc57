//! What the tests share: engines, outside data, and the real binary.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use streamsweep::{Backend, Cell, Dataset, Engine, Experiment, Learner, Results, RunOptions, Sweep};

/// Fails under `STREAMSWEEP_REQUIRE_ALL=1`. It writes past the harness, which hides the output of a test that passes.
pub fn say_skipped(reason: &str) {
    assert!(!is_set("STREAMSWEEP_REQUIRE_ALL"), "STREAMSWEEP_REQUIRE_ALL=1, but {reason}");
    let thread = std::thread::current();
    writeln!(std::io::stderr().lock(), "SKIPPED {}: {reason}", thread.name().unwrap_or("a test")).unwrap();
}

fn is_set(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| value == "1")
}

/// Whether the slow tests are running too: `cargo test -- --include-ignored`.
fn is_slow_run() -> bool {
    std::env::args().any(|argument| ["--include-ignored", "--ignored"].contains(&&*argument))
}

/// A software driver takes seconds to compile each shader, so a GPU test runs one in `every` of its cases, unless
/// `STREAMSWEEP_THOROUGH=1`. The test of `streamsweep parity` always has every learner on every task.
pub fn stride(every: usize) -> usize {
    if is_thorough() { 1 } else { every }
}

pub fn is_thorough() -> bool {
    is_set("STREAMSWEEP_THOROUGH")
}

/// A number that changes with the commit, so that over the commits every case has its turn.
pub fn rotation() -> usize {
    static COMMIT: LazyLock<usize> = LazyLock::new(|| {
        let head = std::process::Command::new("git")
            .args(["rev-parse", "HEAD"])
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .output();
        head.map_or(0, |head| head.stdout.iter().map(|&byte| usize::from(byte)).sum())
    });
    *COMMIT
}

/// Whether a costly case has its turn, which comes once in `every` commits.
pub fn has_turn(every: usize) -> bool {
    rotation().is_multiple_of(stride(every))
}

pub fn sample<T>(cases: impl IntoIterator<Item = T>, every: usize) -> Vec<T> {
    let cases = Vec::from_iter(cases);
    let first = rotation() % stride(every).min(cases.len()).max(1);
    cases.into_iter().skip(first).step_by(stride(every)).collect()
}

pub fn engine(backend: Backend, change: impl FnOnce(&mut RunOptions)) -> Engine {
    let mut options = RunOptions::default();
    options.backend = backend;
    change(&mut options);
    Engine::new(&options).unwrap()
}

pub fn cpu() -> &'static Engine {
    static CPU: LazyLock<Engine> = LazyLock::new(|| engine(Backend::Cpu, |_| {}));
    &CPU
}

/// The GPU, in a slow run. A test that needs nothing else is marked `#[ignore]`.
pub fn gpu() -> Option<&'static Engine> {
    is_slow_run().then(quick_gpu).flatten()
}

/// The GPU, in any run. An adapter that fails its self-test is a failure, not a reason to skip.
pub fn quick_gpu() -> Option<&'static Engine> {
    static GPU: LazyLock<Option<Engine>> =
        LazyLock::new(|| (!streamsweep::devices().is_empty()).then(|| engine(Backend::Gpu, |_| {})));
    if GPU.is_none() {
        assert!(!is_set("STREAMSWEEP_REQUIRE_GPU"), "STREAMSWEEP_REQUIRE_GPU=1, but there is no GPU adapter");
        say_skipped("there is no GPU adapter");
    }
    GPU.as_ref()
}

/// A file of the larger data sets, which do not ship with the project.
pub fn outside_data(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("STREAMSWEEP_DATA");
    if folder.is_none() {
        say_skipped("STREAMSWEEP_DATA is not set");
    }
    folder.map(|folder| Path::new(&folder).join(name))
}

pub fn shipped(name: &str) -> String {
    format!("{}/experiments/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A learner as on the command line: `pa1 c=0.1,1`.
pub fn learner(text: &str) -> Learner {
    let mut words = text.split_whitespace();
    let learner = Learner::new(words.next().unwrap());
    words
        .map(|word| word.split_once('=').unwrap())
        .fold(learner, |learner, (name, values)| learner.with(name, values))
}

pub fn sweep(data: &Dataset, text: &str, change: impl FnOnce(&mut Experiment)) -> Sweep {
    let mut experiment = Experiment::new(text.split(';').map(learner));
    change(&mut experiment);
    Sweep::new(&experiment, data).unwrap()
}

/// The bytes of the three CSV files. They hold every count, and a hash of every stream's state.
pub fn tables(sweep: &Sweep, engine: &Engine) -> String {
    let (results, mut bytes) = (sweep.run(engine).unwrap(), Vec::new());
    for table in [results.streams(), results.summary(), results.curves()] {
        table.write_csv(&mut bytes).unwrap();
    }
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
pub fn assert_same_lines(found: &str, expected: &str, what: &str) {
    for (number, (found, expected)) in found.lines().zip(expected.lines()).enumerate() {
        assert_eq!(found, expected, "{what}, line {number}");
    }
    assert_eq!(found.len(), expected.len(), "{what}");
}

pub fn cell(results: &Results, stream: usize, column: &str) -> Cell {
    results.streams().cell(stream, column).unwrap_or_else(|| panic!("no {column} for stream {stream}"))
}

#[track_caller]
pub fn number(results: &Results, stream: usize, column: &str) -> f64 {
    cell(results, stream, column).number().unwrap_or_else(|| panic!("{column} is not a number"))
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64, what: &str) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "{what}: found {found}, expected {expected}"
    );
}

/// An empty folder in which the real binary runs.
pub struct Workspace(tempfile::TempDir);

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Workspace {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// One column of a CSV file.
    pub fn column(&self, file: &str, name: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_path(self.path(file)).unwrap();
        let at = reader.headers().unwrap().iter().position(|column| column == name).expect(name);
        reader.records().map(|record| record.unwrap()[at].to_owned()).collect()
    }

    /// Arguments are split at spaces. One that starts with `@` is a path within `experiments/`.
    pub fn process(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_streamsweep"));
        command.current_dir(self.0.path());
        command.args(
            arguments.split_whitespace().map(|word| word.strip_prefix('@').map_or(word.into(), shipped)),
        );
        command
    }

    pub fn command(&self, arguments: &str) -> assert_cmd::Command {
        self.process(arguments).into()
    }

    /// Runs with a limit on the memory for data, in KiB.
    #[cfg(target_os = "linux")]
    pub fn run_within(&self, kibibytes: usize, arguments: &str) -> Output {
        let line = format!("ulimit -d {kibibytes}; exec '{}' {arguments}", env!("CARGO_BIN_EXE_streamsweep"));
        Output::of(assert_cmd::Command::new("sh").args(["-c", &line]).current_dir(self.0.path()))
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn succeed(&self, arguments: &str) -> Output {
        let output = self.run(arguments);
        assert_eq!(output.code, 0, "{arguments}: {}", output.stderr);
        output
    }

    /// Expects exit code 2, and an error that holds every fragment.
    #[track_caller]
    pub fn refuse(&self, arguments: &str, fragments: &[&str]) {
        let output = self.run(arguments);
        assert_eq!(output.code, 2, "{arguments}: {}", output.stderr);
        for fragment in fragments {
            assert!(output.stderr.contains(fragment), "{arguments}: no `{fragment}` in: {}", output.stderr);
        }
    }
}

impl Output {
    pub fn of(command: &mut assert_cmd::Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}
