//! A GPU that fails: `gpu` stops with a clear error and can resume, and `auto` ends with the CPU's bytes.

use std::num::NonZeroU32;

use streamsweep::{Backend, Engine, Event, Fault, Folder, Memory, Result, RunOptions, Sweep};

use crate::generate::{FORMS, Problem};
use crate::support::{Output, Workspace, cpu, engine, gpu, tables};

fn faulty(backend: Backend, fault: Fault, round: u32, memory: Option<Memory>) -> Result<Engine> {
    let mut options = RunOptions::default();
    (options.backend, options.memory) = (backend, memory);
    (options.tuning.eager, options.tuning.fault) = (true, Some((fault, round)));
    Engine::new(&options)
}

/// Runs in the sweep's folder, checks the streams against the CPU's, and returns all that the run said.
fn run(sweep: &Sweep, engine: &Engine) -> Result<String> {
    let (mut said, mut bytes) = (String::new(), Vec::new());
    let results = Folder::claim(sweep)?.run(engine, |event| said += &format!("{event:?}"))?;
    results.streams().write_csv(&mut bytes).unwrap();
    assert!(tables(sweep, cpu()).as_bytes().starts_with(&bytes));
    Ok(said)
}

fn sweep_in(workspace: &Workspace, learner: &str, checkpoint_seconds: f64) -> Sweep {
    Problem::random(FORMS[0], 700, 6, 3).sweep(learner, |experiment| {
        experiment.output.out = Some(workspace.path("out"));
        experiment.output.checkpoint_seconds = Some(checkpoint_seconds);
    })
}

const FAULTS: [(Fault, u32, &str); 7] = [
    (Fault::LostDevice, 400, "lost"),
    (Fault::OutOfMemory, 400, "out of memory"),
    (Fault::Hang, 400, "hung"),
    (Fault::DroppedDispatch, 400, "did not run to its end"),
    (Fault::DroppedCopy, 400, "did not arrive"),
    (Fault::WrongArithmetic, 0, "self-test"),
    (Fault::SignedZeros, 0, "self-test"),
];

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn after_a_gpu_fault_auto_goes_on_with_the_cpu_and_gpu_stops_so_that_it_can_resume() {
    let Some(_) = gpu() else { return };
    for (fault, round, cause) in FAULTS {
        for learner in ["pa1 c=0.1,1", "projectron eta=0.5,0.7"] {
            let workspace = Workspace::new();
            let sweep = sweep_in(&workspace, learner, 0.0);
            let error = faulty(Backend::Gpu, fault, round, None).and_then(|engine| run(&sweep, &engine));
            let error = error.unwrap_err().to_string();
            assert!(error.contains(cause) && error.contains("`backend=cpu`"), "{fault:?}: {error}");
            assert_eq!(run(&sweep, cpu()).unwrap().contains("2 under way"), round > 0, "{fault:?}");
            let said = run(&sweep, &faulty(Backend::Auto, fault, round, None).unwrap()).unwrap();
            assert!(said.contains(cause) && said.contains("Going on without it"), "{fault:?}: {said}");
        }
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_fault_that_shows_only_when_a_wave_is_collected_loses_no_stream() {
    let Some(_) = gpu() else { return };
    // Without curves nothing waits for a wave's last submissions, and with this memory there are several waves.
    let (learner, memory) = ("pa1 c=log:0.01:1:600", Some(Memory(100_000)));
    for (fault, _, cause) in &FAULTS[..5] {
        let workspace = Workspace::new();
        let sweep = sweep_in(&workspace, learner, 1e9);
        let error = run(&sweep, &faulty(Backend::Gpu, *fault, 700, memory).unwrap()).unwrap_err();
        assert!(error.to_string().contains(cause), "{fault:?}: {error}");
        let said = run(&sweep, &faulty(Backend::Auto, *fault, 700, memory).unwrap()).unwrap();
        assert!(said.contains(cause) && said.contains("Going on without it"), "{fault:?}: {said}");
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn an_interrupt_ends_the_wait_for_a_hung_device() {
    let Some(_) = gpu() else { return };
    let engine = engine(Backend::Gpu, |options| {
        (options.tuning.fault, options.tuning.timeout_ms) =
            (Some((Fault::Hang, 400)), NonZeroU32::new(u32::MAX));
    });
    let (sweep, interrupter) = (sweep_in(&Workspace::new(), "pa", 1e9), engine.interrupter());
    let (progress, reports) = std::sync::mpsc::channel();
    let error = std::thread::scope(|scope| {
        // The reports end when the device hangs.
        scope.spawn(move || {
            reports.recv().unwrap();
            while reports.recv_timeout(std::time::Duration::from_secs(1)).is_ok() {}
            interrupter.interrupt();
        });
        let report = |event: Event| {
            if let Event::Progress(_) = event {
                let _ = progress.send(());
            }
        };
        sweep.run_with(&engine, report).unwrap_err()
    });
    assert!(error.to_string().contains("interrupted"), "{error}");
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_wave_that_finds_no_room_on_the_gpu_is_halved() {
    let Some(_) = gpu() else { return };
    let cramped = engine(Backend::Gpu, |options| options.tuning.allocation_bytes = Some(100_000));
    let workspace = Workspace::new();
    let said = run(&sweep_in(&workspace, "pa1 c=log:0.01:1:3000", 1e9), &cramped).unwrap();
    assert!(said.contains("waves of 750 streams") && !said.contains("CPU"), "{said}");
    let wide = Problem::random(FORMS[0], 4, 30_000, 1).sweep("pa", |_| {});
    assert!(wide.run(&cramped).unwrap_err().to_string().contains("out of memory"));
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn the_command_reports_a_fault_without_a_panic_and_exits_1() {
    let Some(_) = gpu() else { return };
    let workspace = Workspace::new();
    let with = |tuning: &str, arguments: &str| {
        Output::of(workspace.command(arguments).env("STREAMSWEEP_GPU", tuning))
    };
    let sweep = "sweep @data/spambase.svm.gz pa --scale standard --backend gpu --out out";
    for (fault, _, cause) in &FAULTS[..3] {
        let Output { code, stderr, .. } = with(&format!("fault=['{fault:?}',400]"), sweep);
        assert!(code == 1 && stderr.contains(cause) && !stderr.contains("panic"), "{stderr}");
    }
    let devices = with("fault=['WrongArithmetic',0]", "devices");
    assert!(devices.code == 1 && devices.stdout.contains("FAILED"), "{}", devices.stdout);
    for tuning in ["workgroup=0", "workgrop=64", "staged"] {
        let Output { code, stderr, .. } = with(tuning, sweep);
        assert!(code == 2 && stderr.contains(&format!("STREAMSWEEP_GPU is `{tuning}`")), "{stderr}");
    }
    let hidden =
        Output::of(workspace.command(&format!("{sweep} --device 99")).env("CUDA_VISIBLE_DEVICES", "3"));
    assert!(hidden.stderr.contains("CUDA_VISIBLE_DEVICES is `3`"), "{}", hidden.stderr);
}

#[cfg(unix)]
#[test]
fn a_process_that_was_suspended_does_not_take_its_gpu_for_hung() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};
    use std::time::Duration;

    let Some(_) = gpu() else { return };
    let workspace = Workspace::new().with("tiny", "1 1:1 2:1\n0 2:1 3:2\n1 3:1\n");
    let mut command = Command::new(env!("CARGO_BIN_EXE_streamsweep"));
    command.current_dir(workspace.path("")).env("STREAMSWEEP_GPU", "timeout_ms=10000,in_flight=1");
    command.args("sweep tiny pa1 c=log:0.1:1:64 --epochs 1000000000 --backend gpu".split(' '));
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(|line| line.unwrap());
    lines.find(|line| line.contains("running on the GPU")).unwrap();
    for (after_seconds, signal) in [(0.5, "-STOP"), (10.5, "-CONT"), (0.5, "-TERM")] {
        std::thread::sleep(Duration::from_secs_f64(after_seconds));
        Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap();
    }
    let said: String = lines.collect();
    assert!(child.wait().unwrap().code() == Some(1) && said.contains("was interrupted"), "{said}");
}
