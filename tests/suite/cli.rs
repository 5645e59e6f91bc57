//! The real binary: its commands, its output and its folder.

use crate::support::{Output, Workspace, gpu, shipped};

const SPAM: &str =
    "sweep @data/spambase.svm.gz general gamma1=lin:0.1:1.9:9 kappa=0,0.01 --scale standard --permutations 2";
const TINY: &str = "1 1:1\n0 2:1\n1 1:2 2:1\n";

fn manifest(workspace: &Workspace, folder: &str) -> serde_json::Value {
    serde_json::from_str(&workspace.read(&format!("{folder}/manifest.json"))).unwrap()
}

/// Runs with every graphics API hidden.
fn without_adapter(workspace: &Workspace, arguments: &str) -> Output {
    Output::of(workspace.command(arguments).env("WGPU_BACKEND", "noop"))
}

#[test]
fn a_sweep_prints_a_ranked_table_and_writes_its_folder() {
    let workspace = Workspace::new();
    let output = workspace.succeed(&format!("{SPAM} --backend cpu --out out"));
    let lines: Vec<_> = output.stdout.lines().collect();
    assert_eq!(
        lines[0].split_whitespace().take(5).collect::<Vec<_>>(),
        ["rank", "algorithm", "gamma1", "kappa", "error_rate"]
    );
    let best = ["mean", "sd"].map(|name| {
        workspace.column("out/summary.csv", &format!("error_rate_{name}"))[0].parse::<f64>().unwrap()
    });
    assert!(
        best[0] < 0.15 && lines[1].contains(&format!("{:.3}", best[0])[..4]) && lines[1].contains(" ± "),
        "{}",
        output.stdout
    );
    assert_eq!(workspace.column("out/streams.csv", "status"), ["ok"; 36]);
    assert_eq!(workspace.column("out/curves.csv", "rounds").last().unwrap(), "4601");
    let manifest = manifest(&workspace, "out");
    assert_eq!((&manifest["format_version"], &manifest["devices"][0]["backend"]), (&2.into(), &"cpu".into()));
    assert_eq!(manifest["experiment"]["learner"][0]["blend"], serde_json::json!([0.1]));
    assert_eq!(manifest["timings"]["stream_rounds"], 36 * 4601);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn both_backends_write_the_same_bytes() {
    let Some(_) = gpu() else { return };
    let workspace = Workspace::new();
    for backend in ["cpu", "gpu"] {
        workspace.succeed(&format!("{SPAM} --backend {backend} --out {backend}"));
        assert_eq!(manifest(&workspace, backend)["devices"][0]["backend"], backend);
    }
    for file in ["streams.csv", "summary.csv", "curves.csv"] {
        assert!(workspace.read(&format!("cpu/{file}")) == workspace.read(&format!("gpu/{file}")), "{file}");
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn parity_and_devices_report_a_working_adapter() {
    let Some(_) = gpu() else { return };
    assert!(Workspace::new().succeed("devices").stdout.contains("self-test: passed"));
    let report = Workspace::new().succeed("parity").stdout;
    assert!(
        report.contains("cost-sensitive with candidates: pa2") && report.contains("equal, bit for bit"),
        "{report}"
    );
}

#[test]
fn without_an_adapter_auto_uses_the_cpu_and_gpu_fails() {
    let workspace = Workspace::new();
    // Large enough for `auto` to look for a GPU.
    let large = "sweep @data/spambase.svm.gz pa gamma1=lin:0.1:1.9:600 --scale standard --epochs 26 --threads 1 --out out";
    assert_eq!(without_adapter(&workspace, large).code, 0);
    assert_eq!(manifest(&workspace, "out")["devices"][0]["backend"], "cpu");
    for arguments in [&format!("{SPAM} --backend gpu"), "parity"] {
        let output = without_adapter(&workspace, arguments);
        assert!(output.code == 1 && output.stderr.contains("no GPU adapter"), "{}", output.stderr);
    }
    assert!(without_adapter(&workspace, "devices").stdout.contains("no adapter"));
}

#[test]
fn an_experiment_file_equals_its_command_line() {
    let text = "permutations = 3\nseed = 0x10\n[data]\npath = 'tiny.svm'\nintercept = true\nepochs = 2\n\
                [[learner]]\nalgorithm = 'pa1'\nkappa = [0, 1e-2]\nc = ['log:0.1:10:3', 1_000]\n";
    let workspace = Workspace::new().with("inner/tiny.svm", TINY).with("inner/e.toml", text);
    workspace.succeed("run inner/e.toml --out a");
    workspace.succeed("sweep inner/tiny.svm pa1 kappa=0,0.01 c=0.1,1,10,1000 --permutations 3 --seed 16 --intercept --epochs 2 --out b");
    assert_eq!(workspace.read("a/streams.csv"), workspace.read("b/streams.csv"));
}

#[test]
fn missing_data_is_sought_in_the_data_folder_and_else_its_source_is_named() {
    let text = "[data]\npath = 'tiny'\nsource = 'the archive'\n[[learner]]\nalgorithm = 'pa'";
    let workspace = Workspace::new().with("e.toml", text).with("store/tiny.gz", TINY);
    workspace.refuse("run e.toml", &["the archive", "--data", "STREAMSWEEP_DATA"]);
    assert_eq!(Output::of(workspace.command("run e.toml").env("STREAMSWEEP_DATA", "store")).code, 0);
}

fn needs_own_data(experiment: &str) -> bool {
    std::fs::read_to_string(shipped(experiment)).unwrap().contains("\nsource = ")
}

#[test]
fn an_experiment_on_outside_data_says_where_to_get_it_and_runs_on_a_stand_in() {
    let names =
        ["projectron-adult9.toml", "projectron-vehicle.toml", "budgets-adult9.toml", "grid-adult9.toml"];
    for name in names {
        let workspace = Workspace::new().with("tiny", TINY);
        let output = Output::of(workspace.command(&format!("run @{name}")).env_remove("STREAMSWEEP_DATA"));
        assert!(
            needs_own_data(name) && output.code == 2 && output.stderr.contains("LIBSVM"),
            "{}",
            output.stderr
        );
        workspace.succeed(&format!("run @{name} --data tiny"));
    }
}

#[test]
fn every_shipped_experiment_runs_cleanly() {
    let names = std::fs::read_dir(shipped(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| name.ends_with(".toml") && !needs_own_data(name)).collect();
    assert!(names.len() >= 7);
    for name in names {
        let workspace = Workspace::new();
        let output = workspace.succeed(&format!("run @{name} --out out"));
        assert!(
            !output.stderr.replace("warning: the winner", "").contains("warning"),
            "{name}: {}",
            output.stderr
        );
        assert!(workspace.column("out/streams.csv", "status").iter().all(|status| status == "ok"), "{name}");
    }
}

#[test]
fn a_folder_is_reused_by_its_own_experiment_and_refused_to_another() {
    let workspace = Workspace::new()
        .with("tiny", TINY)
        .with("other", TINY.replace("1:2", "1:3"))
        .with("mine/summary.csv", "notes");
    workspace.succeed("sweep tiny pa --out out");
    workspace.succeed("sweep tiny pa --out out --threads 1");
    let before = workspace.read("out/streams.csv");
    for arguments in ["tiny pa1 --out out", "other pa --out out", "tiny pa --out mine"] {
        workspace.refuse(&format!("sweep {arguments}"), &["--force"]);
    }
    assert_eq!(
        (workspace.read("out/streams.csv"), workspace.read("mine/summary.csv")),
        (before, "notes".into())
    );
    workspace.succeed("sweep tiny pa1 --out out --force");
    assert_eq!(workspace.column("out/streams.csv", "algorithm"), ["pa1"]);
}

#[test]
fn a_rerun_keeps_the_bounds_and_models_that_it_does_not_ask_for() {
    let (workspace, command) =
        (Workspace::new().with("tiny", TINY), "sweep tiny pa1 c=0.1,1 --scale standard --out out");
    let extras = ["out/bounds.csv", "out/models/setting-0.json", "out/models/setting-1.json"];
    for (options, remain) in
        [("", true), ("--rank-by loss", true), ("--force", false), ("--seed 1 --force", false)]
    {
        workspace.succeed(&format!("{command} --bounds --save-models --force"));
        workspace.succeed(&format!("{command} {options}"));
        assert_eq!(extras.map(|file| workspace.path(file).exists()), [remain; 3], "{options}");
    }
    workspace.succeed(&format!("{command} --save-models --force"));
    let relabelled = workspace.with("tiny", TINY.replace("0 ", "-1 "));
    relabelled.succeed(command);
    assert!(!relabelled.path(extras[1]).exists());
}

#[test]
fn a_winner_is_not_judged_by_max_support_or_when_every_stream_stopped() {
    let workspace = Workspace::new().with("tiny", TINY);
    assert!(!workspace.succeed("sweep tiny projectron max_support=50,60").stderr.contains("edge"));
    let output = workspace.run("sweep tiny pa1 c=1e-21,1e-20");
    let stderr = output.stderr;
    assert!(
        output.code == 1 && stderr.contains("there is no model") && !stderr.contains("winner"),
        "{stderr}"
    );
}

#[test]
fn without_out_each_experiment_gets_a_folder_of_its_own() {
    let workspace = Workspace::new().with("tiny.svm", TINY);
    for algorithm in ["pa", "pa1", "pa"] {
        assert!(workspace.succeed(&format!("sweep tiny.svm {algorithm}")).stderr.contains("tiny-"));
    }
    assert_eq!(std::fs::read_dir(workspace.path("results")).unwrap().count(), 2);
}

#[test]
fn a_folder_that_is_in_use_or_unwritable_is_reported() {
    let workspace = Workspace::new().with("tiny", TINY).with("busy/.lock", "");
    let lock = std::fs::File::open(workspace.path("busy/.lock")).unwrap();
    lock.lock().unwrap();
    workspace.refuse("sweep tiny pa --out busy", &["another run"]);
    let output = workspace.run("sweep tiny pa --out tiny/out");
    assert!(output.code == 1 && output.stderr.contains("cannot write results"), "{}", output.stderr);
}

#[test]
fn data_that_would_mislead_gets_advice() {
    let workspace = Workspace::new().with("sparse", format!("{TINY}0\n"));
    assert!(workspace.succeed("sweep @data/spambase.svm.gz pa").stderr.contains("sorted by label"));
    assert!(!workspace.succeed("sweep @data/digits.svm.gz pa").stderr.contains("warning"));
    assert!(workspace.succeed("sweep sparse pa").stderr.contains("--intercept"));
    assert!(workspace.run("sweep sparse pa1 c=1e-20").stderr.contains("status underflow"));
}

#[test]
fn inspect_shows_how_a_file_was_read() {
    let stdout =
        Workspace::new().with("data.csv", "a;b;y\n3;4;x\n0;1;z\n0;2;z\n").succeed("inspect data.csv").stdout;
    let lines = [
        "rows:     3",
        "features: 2 (a, b)",
        "task:     binary",
        "labels:   z (2), x (1)",
        "1 to 5, median 2",
        "0 to 0.04 ×",
    ];
    assert!(lines.iter().all(|line| stdout.contains(line)), "{stdout}");
    let stdout = Workspace::new().with("data", "-1 5:2.5 2:-5.2\n").succeed("inspect data").stdout;
    assert!(stdout.contains("features: 2 (2, 5)") && stdout.contains("only one label"), "{stdout}");
}

#[test]
fn a_dry_run_prints_the_plan_and_writes_nothing() {
    let workspace = Workspace::new().with("tiny", TINY);
    let stdout = workspace
        .succeed("sweep tiny pa gamma1=lin:0.1:1:100 --memory 4K --backend cpu --dry-run --out out")
        .stdout;
    assert!(stdout.contains("100 streams in 34 waves") && stdout.contains("backend cpu"), "{stdout}");
    assert!(stdout.contains("of at most 4.0 KiB"), "{stdout}");
    assert!(!workspace.path("out").exists());
    let vast =
        "sweep @data/spambase.svm.gz pa1 c=log:0.1:1:7000 gamma1=lin:0.1:1:7000 --backend cpu --dry-run";
    let stdout = workspace.succeed(&format!("{vast} --shard 2/7")).stdout;
    assert!(stdout.contains("7000000 streams") && stdout.contains("from a short trial"), "{stdout}");
}

#[test]
fn bench_reports_rates_and_counts_the_traffic_of_a_gpu() {
    Workspace::new().refuse("bench --backend cpu --workload projectrn", &["did you mean `projectron`"]);
    for backend in ["cpu"].into_iter().chain(gpu().map(|_| "gpu")) {
        let output = Workspace::new().succeed(&format!("bench --backend {backend} --size small --json"));
        let report: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!((&report["backend"], report["workloads"].as_array().unwrap().len()), (&backend.into(), 7));
        assert_eq!(report["software"] == true, output.stderr.contains("not GPU speed"));
        for workload in report["workloads"].as_array().unwrap() {
            let figure = |name: &str| workload[name].as_f64().unwrap();
            assert!(figure("multiply_adds_per_second") > figure("stream_rounds_per_second"), "{workload}");
            let stamped = workload["timestamp_seconds"].as_f64();
            assert!(stamped.is_none_or(|seconds| backend == "gpu" && seconds > 0.0), "{workload}");
            assert!(
                ["dispatches", "readbacks", "bytes_uploaded"]
                    .iter()
                    .all(|name| (figure(name) > 0.0) == (backend == "gpu"))
            );
        }
    }
}

#[test]
fn completions_and_the_man_page_cover_the_flags() {
    for arguments in ["completions bash", "completions zsh", "completions fish", "man"] {
        let stdout = Workspace::new().succeed(arguments).stdout;
        assert!(["permutations", "shard", "scores"].iter().all(|flag| stdout.contains(flag)), "{arguments}");
    }
}

#[test]
fn the_stored_experiment_and_command_reproduce_a_run() {
    let workspace = Workspace::new().with("t.csv", "id,y,a\n1,1,1\n2,2,NA\n3,3,2\n4,1,4\n");
    let options = "--label y --ignore id --missing mean --costs squared --scale maxabs --intercept --folds 2 --seed 18446744073709551615";
    workspace.succeed(&format!(
        "sweep t.csv custom step=-a+upper a=lin:0:1:3 {options} --average --rank-by test_error --out a"
    ));
    let stored = manifest(&workspace, "a");
    let workspace = workspace.with("inner/e.toml", stored["experiment_file"].as_str().unwrap());
    workspace.succeed("run inner/e.toml --out b");
    workspace.succeed(
        &(stored["command"].as_str().unwrap().replacen("streamsweep ", "", 1).replace('\'', "") + " --out c"),
    );
    assert!(["b", "c"].iter().all(|folder| workspace.read(&format!("{folder}/summary.csv")) == workspace.read("a/summary.csv")));
    assert_eq!(
        workspace.column("a/summary.csv", "step")[0],
        " -a+upper",
        "a spreadsheet must not take it for a formula"
    );
}
