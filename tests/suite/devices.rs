//! The CPU and two adapters on one queue give the CPU's bytes, whatever befalls them.

use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use crate::generate::Random;
use crate::support::{Output, Workspace, assert_same_lines, gpu, say_skipped, shipped};

/// A workspace whose commands see two adapters, and in which `cpu` has the results of `e.toml`.
struct Machine {
    workspace: Workspace,
    drivers: Option<std::ffi::OsString>,
}

impl Machine {
    fn new(learners: &str, epochs: u32) -> Option<Self> {
        gpu()?;
        let both = ["VK_DRIVER_FILES", "STREAMSWEEP_SECOND_DRIVER"].map(std::env::var_os);
        let drivers = both[1].as_ref().map(|_| std::env::join_paths(both.iter().flatten()).unwrap());
        if drivers.is_none() && streamsweep::devices().len() < 2 {
            say_skipped("there is one adapter, and STREAMSWEEP_SECOND_DRIVER is not set");
            return None;
        }
        let data = shipped("data/spambase.svm.gz");
        let text = format!(
            "permutations = 2\nepochs = {epochs}\n[data]\npath = '{data}'\nsample = 2000\nscale = 'standard'\n{learners}"
        );
        let workspace = Workspace::new().with("e.toml", text);
        workspace.succeed("run e.toml --backend cpu --out cpu");
        Some(Self { workspace, drivers })
    }

    fn command(&self, tuning: &str, options: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_streamsweep"));
        command.current_dir(self.workspace.path("")).env("STREAMSWEEP_GPU", tuning);
        command.envs(self.drivers.iter().map(|drivers| ("VK_DRIVER_FILES", drivers)));
        command.args(format!("run e.toml --out out {options}").split(' '));
        command
    }

    fn run(&self, tuning: &str, options: &str) -> Output {
        Output::of(&mut self.command(tuning, options).into())
    }

    /// Checks the files against the CPU's, and gives the manifest's devices and all that the run said.
    #[track_caller]
    fn finish(&self, tuning: &str, options: &str) -> (Vec<Value>, String) {
        let Output { code, stderr, .. } = self.run(tuning, options);
        assert_eq!(code, 0, "{stderr}");
        for file in ["streams.csv", "summary.csv", "curves.csv", "comparisons.csv", "model.json"] {
            let [found, expected] =
                ["out", "cpu"].map(|folder| self.workspace.read(&format!("{folder}/{file}")));
            assert_same_lines(&found, &expected, file);
        }
        let manifest: Value = serde_json::from_str(&self.workspace.read("out/manifest.json")).unwrap();
        (manifest["devices"].as_array().unwrap().clone(), stderr)
    }
}

const LINEAR: &str = "[[learner]]\nalgorithm = 'pa1'\nc = 'log:1e-3:1:150'\n";
const DICTIONARY: &str = "[[learner]]\nalgorithm = 'pa1'\nc = [0.1, 1]\ngamma = 0.01\neta = [0.9, 0.95]\njoin = 'novel'\nbudget = 20\n";
const BOTH: &str = "--backend both --device 0,1";

fn each(devices: &[Value], key: &str) -> Vec<u64> {
    devices.iter().map(|device| device[key].as_u64().unwrap()).collect()
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn every_device_takes_part_and_the_manifest_says_how_much() {
    let Some(machine) = Machine::new(&format!("{LINEAR}{DICTIONARY}"), 1) else { return };
    let (devices, _) = machine.finish("eager=true", BOTH);
    let backends = Vec::from_iter(devices.iter().map(|device| device["backend"].as_str().unwrap()));
    assert_eq!(backends, ["cpu", "gpu", "gpu"]);
    assert!(each(&devices, "streams").iter().all(|&streams| streams > 0), "{devices:?}");
    assert_eq!(each(&devices, "streams").iter().sum::<u64>(), 308);
    assert_eq!(each(&devices, "stream_rounds").iter().sum::<u64>(), 308 * 2000);
    assert!(each(&devices, "audited_waves")[1..].iter().all(|&waves| waves > 0), "{devices:?}");
    // Slow devices may now hand their waves back.
    assert_eq!(machine.finish("", &format!("{BOTH} --memory 200K")).0.len(), 3);
    assert_eq!(machine.finish("", "--backend gpu --device 1,0,1").0.len(), 2);
    let unknown = machine.run("", "--backend both --device 0,9");
    assert!(unknown.code == 2 && unknown.stderr.contains("`9` matches no adapter"), "{}", unknown.stderr);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn auto_calls_in_gpus_only_for_a_long_run() {
    let Some(machine) = Machine::new(LINEAR, 1) else { return };
    assert_eq!(machine.finish("as_hardware=true", "--device all").0.len(), 1);
    let mut endless = machine.command("as_hardware=true", "--epochs 1000000 --force");
    let mut child = endless.stderr(Stdio::piped()).spawn().unwrap();
    let lines =
        std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap())).map(Result::unwrap);
    // Progress is logged after half a minute, which ends the wait.
    let said =
        Vec::from_iter(lines.filter(|line| line.contains("running on") || line.contains("% done")).take(2));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(said[0].contains("on the CPU") && said[1].contains("on the GPU"), "{said:?}");
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_device_that_fails_hands_its_work_to_the_others() {
    let Some(machine) = Machine::new(LINEAR, 1) else { return };
    for backend in ["both", "gpu"] {
        let options = format!("--backend {backend} --device 0,1 --checkpoint-seconds 0");
        let (devices, said) = machine.finish("eager=true,fault=['LostDevice',900],faulty=0", &options);
        let failures = Vec::from_iter(devices.iter().filter_map(|device| device["failure"].as_str()));
        assert!(
            failures.len() == 1 && failures[0].contains("lost") && said.contains("Going on without it"),
            "{said}"
        );
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_wrong_bit_drops_all_that_its_device_has_done_even_from_the_checkpoints() {
    let Some(machine) = Machine::new(LINEAR, 1) else { return };
    let faulty = "eager=true,fault=['WrongBit',900],audit_percent=100000";
    // Unaudited, the fault does reach the results.
    assert_eq!(machine.run("eager=true,fault=['WrongBit',900],audit_percent=0", BOTH).code, 0);
    assert_ne!(machine.workspace.read("out/streams.csv"), machine.workspace.read("cpu/streams.csv"));
    for options in [BOTH, &format!("{BOTH} --checkpoint-seconds 0"), "--backend gpu --device 0,1"] {
        let (devices, said) = machine.finish(&format!("{faulty},faulty=1"), options);
        assert!(said.contains("failed an audit") && said.contains("its results are dropped"), "{said}");
        assert_eq!(each(&devices, "streams").last(), Some(&0));
    }
    // Its first waves pass unseen, and are stored, before an audit finds it out.
    let alone = "--backend gpu --device 1 --memory 200K --checkpoint-seconds 0";
    let Output { code, stderr, .. } = machine.run(&format!("{faulty},unaudited=2"), alone);
    assert!(code == 1 && stderr.contains("failed an audit"), "{stderr}");
    machine.finish("", "--backend cpu");
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn kills_at_random_moments_change_no_byte() {
    let Some(machine) = Machine::new(LINEAR, 6) else { return };
    let (options, started) = (format!("{BOTH} --memory 400K --checkpoint-seconds 0.01"), Instant::now());
    machine.finish("eager=true", &options);
    let (whole, mut random, mut resumes) = (started.elapsed(), Random(2), 0);
    for attempt in 0..10 {
        let mut command = machine.command(["eager=true", ""][attempt % 2], &options);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(whole.mul_f64(0.7 * random.uniform()));
        child.kill().unwrap();
        let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert!(!said.contains("error") && !said.contains("damaged"), "{said}");
        resumes += usize::from(said.contains("resuming"));
    }
    resumes += usize::from(machine.finish("", &options).1.contains("resuming"));
    assert!(resumes > 0);
}
