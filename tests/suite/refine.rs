//! `--search refine`, and a sweep with no algorithm.

use streamsweep::{Backend, ErrorKind, Event, Folder, Search};

use crate::defaults::{best, cases};
use crate::generate::{FORMS, Problem};
use crate::support::{Workspace, assert_same_lines, cpu, engine, outside_data, tables};

const TABLES: [&str; 5] = ["streams.csv", "summary.csv", "curves.csv", "comparisons.csv", "model.json"];

#[track_caller]
fn assert_its_experiment_file_gives_its_tables(workspace: &Workspace) {
    workspace.succeed("run out/experiment.toml --backend cpu --no-report --force --out plain");
    for table in TABLES {
        assert_eq!(
            workspace.read(&format!("out/{table}")),
            workspace.read(&format!("plain/{table}")),
            "{table}"
        );
    }
}

#[test]
fn a_grid_grows_to_its_best_and_has_the_tables_of_a_plain_sweep() {
    let workspace = Workspace::new();
    let sweep = "sweep @data/spambase.svm.gz pa1 --scale standard --permutations 2 --backend cpu";
    workspace.succeed(&format!("{sweep} c=log:1e-4:1000:200 gamma1=lin:0.5:1.5:5 --out out"));
    let dense = best(&workspace, "error_rate");
    let refining = format!("{sweep} c=100,1000 gamma1=1,1.5 --search refine --out out");
    workspace.refuse(&refining, &["another experiment"]);
    let notes = workspace.succeed(&format!("{refining} --force")).stderr;
    assert!(best(&workspace, "error_rate") < dense + 0.001 && notes.contains("were refined"), "{notes}");
    assert!(!workspace.path("out/checkpoint").exists());
    assert_its_experiment_file_gives_its_tables(&workspace);
    let workspace = workspace.with("out/experiment.toml", "# mine");
    workspace.succeed(&refining);
    assert_eq!(workspace.read("out/experiment.toml"), "# mine");
    workspace.refuse(&format!("{refining} --shard 1/2"), &["--search refine", "--shard"]);
}

#[test]
fn what_sets_the_cost_is_never_refined_and_a_main_parameter_starts_from_the_catalogue() {
    let sweep = Problem::random(FORMS[0], 200, 7, 1)
        .sweep("arow gamma=0.1,0.3 frequencies=4,8; pa1 eta=0.3,0.6 budget=5,9", |own| {
            own.search = Search::Refine
        });
    let results = sweep.run(cpu()).unwrap();
    let streams = results.streams();
    let count = |name: &str| {
        let values = streams.numbers(name).unwrap().into_iter().filter(|value| !value.is_nan());
        std::collections::HashSet::<u64>::from_iter(values.map(f64::to_bits)).len()
    };
    assert_eq!(["frequencies", "eta", "budget"].map(count), [2; 3]);
    assert!(["r", "c", "gamma"].map(count).iter().all(|&count| count > 5));
}

#[test]
fn an_interrupted_search_resumes_to_the_same_bytes() {
    let workspace = Workspace::new();
    let sweep = Problem::random(FORMS[0], 400, 7, 1).sweep("pa1 c=100,1000", |own| {
        (own.search, own.output.out) = (Search::Refine, Some(workspace.path("out")))
    });
    let engine = engine(Backend::Cpu, |_| {});
    let stop = |event: Event| {
        if matches!(event, Event::Progress(share) if share > 0.2) {
            engine.interrupter().interrupt();
        }
    };
    assert_eq!(Folder::claim(&sweep).unwrap().run(&engine, stop).unwrap_err().kind(), ErrorKind::Interrupted);
    let mut resumed = 0;
    let count = |event: Event| {
        resumed += usize::from(matches!(event, Event::Note(note) if note.starts_with("resuming")))
    };
    Folder::claim(&sweep).unwrap().run(cpu(), count).unwrap();
    assert!(resumed > 0);
    let plain = sweep.run(cpu()).unwrap();
    assert_same_lines(&tables(plain.sweep(), cpu()), &tables(&sweep, cpu()), "refine");
    let mut expected = Vec::new();
    plain.streams().write_csv(&mut expected).unwrap();
    assert_eq!(workspace.read("out/streams.csv").as_bytes(), expected);
}

#[test]
fn a_search_keeps_its_work_until_its_results_are_written() {
    let workspace = Workspace::new().with("out/.summary.csv.partial/in the way", "");
    let command = "sweep @data/vehicle.csv pa1 c=100,1000 --search refine --scale standard --out out";
    assert!(workspace.run(command).stderr.contains("cannot write results"));
    assert!(workspace.path("out/checkpoint/steps").read_dir().unwrap().count() > 1);
    std::fs::remove_dir_all(workspace.path("out/.summary.csv.partial")).unwrap();
    assert!(workspace.succeed(command).stderr.contains("resuming"));
    assert!(!workspace.path("out/checkpoint").exists());
}

#[test]
fn a_study_refines_each_learner_before_it_scores_it() {
    let study = "permutations = 2\nsearch = 'refine'\nscale = 'standard'\n[[data]]\npath = 'data'\n[[learner]]\nalgorithm = 'pa1'\nc = [100, 1000]";
    let data =
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/data/spambase.svm.gz")).unwrap();
    let workspace = Workspace::new().with("data", data).with("study.toml", study);
    workspace.succeed("study study.toml --backend cpu --out out");
    assert!(workspace.column("out/study.csv", "c")[0].parse::<f64>().unwrap() < 1.0);
}

#[test]
fn with_no_algorithm_every_task_gets_a_model_and_an_experiment_file() {
    let table = |row: usize| {
        let (size, note) = (
            if row.is_multiple_of(9) { String::new() } else { (row * 7 % 23).to_string() },
            ["red", "blue", "green"][row % 3],
        );
        format!("user{row},{size},{note},{}\n", f64::from((row * 7 % 23 + row % 3 * 9) as u32) * 1e3 + 0.5)
    };
    let lists = String::from_iter(
        (0..90).map(|row| format!("{} qid:{} 1:{} 2:1\n", u8::from(row % 3 == 0), row / 3, row % 3)),
    );
    let workspace = cases()
        .with("prices.csv", format!("id,size,colour,price\n{}", String::from_iter((0..150).map(table))))
        .with("costs.csv", "0,1\n4,0\n")
        .with("lists", lists)
        .with(
            "rare",
            String::from_iter(
                (0..300).map(|row| format!("{} 1:{}\n", u8::from(row % 15 == 0), 1 + row % 15)),
            ),
        );
    for (arguments, metric, most) in [
        ("prices.csv", "mae", 3e3),
        ("grades.csv", "error_rate", 0.2),
        ("grades.csv --costs costs.csv", "cost", 30.0),
        ("@data/zoo.svm", "error_rate", 0.45),
        ("lists --candidates", "error_rate", 0.1),
        ("rare", "log_loss", 0.2),
    ] {
        let output =
            workspace.succeed(&format!("sweep {arguments} --backend cpu --no-report --force --out out"));
        assert!(
            best(&workspace, metric) < most && output.stdout.contains("ftrl"),
            "{arguments}: {}",
            output.stdout
        );
        assert_its_experiment_file_gives_its_tables(&workspace);
    }
    assert!(workspace.read("out/manifest.json").contains("\"ranked_by\": \"log_loss\""));
    workspace.succeed("sweep grades.csv --scale none --force --out out");
    assert!(!workspace.read("out/experiment.toml").contains("standard"));
    workspace.refuse("sweep grades.csv c=1", &["needs an algorithm"]);
}

#[test]
fn refining_finds_the_best_of_a_dense_grid_on_a9a() {
    let Some(path) = outside_data("a9a.gz") else { return };
    let workspace = Workspace::new().with("data", std::fs::read(path).unwrap());
    let [refined, dense] = ["c=100,1000 --search refine", "c=log:1e-4:1000:300"].map(|grid| {
        workspace.succeed(&format!("sweep data pa1 {grid} --backend cpu --no-report --force --out out"));
        best(&workspace, "error_rate")
    });
    assert!(refined < dense + 0.001, "{refined} against {dense}");
}
