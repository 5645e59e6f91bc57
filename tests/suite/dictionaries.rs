//! `join=novel`: settings that share one support set.

use streamsweep::ndarray::array;
use streamsweep::{Backend, Dataset, Engine, Labels, Memory};

use crate::generate::{FORMS, Problem};
use crate::support::{Workspace, assert_same_lines, cell, cpu, engine, gpu, number, sweep, tables};

const GRID: &str = "general gamma=0.3 join=novel gamma1=0.3,1,1.7 eta=0.3,0.6 kappa=0,0.01,0.1";

fn backends() -> impl Iterator<Item = &'static Engine> {
    [cpu()].into_iter().chain(gpu())
}

#[test]
fn a_dictionary_works_as_on_paper() {
    // (2, 0) joins, and PA steps by 1/4 to w = 1/2. (4, 3) has z = 4 and δ = 3. Its score of 2 has no loss, and yet it
    // joins. (0, 1) lies in the span, with z = (0, 1), and takes a step of −1.
    let rows = array![[2.0, 0.0], [4.0, 3.0], [0.0, 1.0]];
    let data = Dataset::from_dense(rows.view(), Labels::numbers([1, 1, -1])).unwrap();
    let sweep = sweep(&data, "pa kernel=linear eta=0.5 join=novel", |_| {});
    for engine in backends() {
        let results = sweep.run(engine).unwrap();
        let found = ["support", "updates", "weight_norm"].map(|name| number(&results, 0, name));
        assert_eq!(found, [2.0, 2.0, 1.25_f64.sqrt()]);
        let scores = results.best_model().unwrap().scores(&data).unwrap();
        assert!(scores.iter().zip([1.0, -1.0, -1.0]).all(|(found, f)| (found - f).abs() < 1e-6));
    }
    let mut rounds = Vec::new();
    sweep.trace(cpu(), 0, |cells| rounds.push(cells.map(|cell| cell.to_string()).join(","))).unwrap();
    assert_eq!(rounds, ["1,1,0,1,0.25,2,4,1", "2,2,2,0,0,3,25,0", "3,3,0,1,1,0,1,1"]);
}

#[test]
fn a_stream_has_the_same_bits_alone_as_among_others() {
    for form in [FORMS[0], FORMS[4]] {
        let problem = Problem::random(form, 300, 7, 1);
        let grid = problem.sweep(GRID, |e| e.average = true);
        let together = grid.run(cpu()).unwrap();
        for stream in 0..grid.streams() {
            let own = ["gamma1", "eta", "kappa", "update"]
                .into_iter()
                .filter_map(|name| Some(format!(" {name}={}", together.streams().cell(stream, name)?)));
            let lone =
                problem.sweep(&format!("general gamma=0.3 join=novel{}", String::from_iter(own)), |_| {});
            let alone = lone.run(cpu()).unwrap();
            for name in ["state_hash", "loss", "support"] {
                assert_eq!(cell(&alone, 0, name), cell(&together, stream, name), "{name} of {stream}");
            }
        }
    }
}

#[test]
fn both_joins_can_be_swept_and_update_is_the_default() {
    let problem = Problem::random(FORMS[0], 200, 7, 2);
    let hashes = |learners| {
        let sweep = problem.sweep(learners, |_| {});
        let results = sweep.run(cpu()).unwrap();
        Vec::from_iter((0..sweep.streams()).map(|stream| cell(&results, stream, "state_hash")))
    };
    let both = hashes("pa1 eta=0.3 c=0.1,1 join=update,novel");
    assert_eq!(both, hashes("pa1 eta=0.3 c=0.1,1; pa1 eta=0.3 c=0.1,1 join=novel"));
    assert_ne!(both[0], both[2]);
}

#[test]
fn a_stream_stops_at_its_max_support_and_the_others_finish() {
    let problem = Problem::random(FORMS[0], 400, 7, 3);
    let sweep = problem.sweep("pa1 gamma=1 eta=0.3 join=novel max_support=20,none,100; pa1 gamma=1 eta=0.3 join=novel max_support=70,30", |_| {});
    let free = problem.sweep("pa1 gamma=1 eta=0.3 join=novel", |_| {});
    for engine in backends() {
        let results = sweep.run(engine).unwrap();
        let found = [0, 2, 3, 4]
            .map(|at| format!("{} {}", cell(&results, at, "status"), number(&results, at, "support")));
        assert_eq!(found, ["max_support 20", "max_support 100", "max_support 70", "max_support 30"]);
        assert_eq!(cell(&results, 1, "state_hash"), cell(&free.run(cpu()).unwrap(), 0, "state_hash"));
    }
}

#[test]
fn the_floor_counts_every_round_in_which_it_kept_a_row_out() {
    // The second row is 2⁻⁷ from the first, and is met three times without a loss.
    let rows = array![[1.0, 0.0], [1.0, 0.0078125], [1.0, 0.0078125], [1.0, 0.0078125], [-1.0, 0.0]];
    let data = Dataset::from_dense(rows.view(), Labels::numbers([1, 1, 1, 1, -1])).unwrap();
    let sweep = sweep(&data, "pa kernel=linear eta=0,0.01 join=novel", |_| {});
    for engine in backends() {
        assert_eq!(
            sweep.run(engine).unwrap().streams().numbers("floor_decisions").unwrap().to_vec(),
            [3.0, 0.0]
        );
    }
}

#[test]
fn large_dictionaries_have_the_same_bits_however_they_are_divided() {
    let problem = Problem::random(FORMS[0], 700, 9, 4);
    let learner = "pa1 gamma=2 eta=0.2 join=novel c=log:0.01:1:41";
    let sweep = problem.sweep(learner, |e| e.average = true);
    assert!(number(&sweep.run(cpu()).unwrap(), 0, "support") > 500.0);
    let mut engines = vec![
        engine(Backend::Cpu, |options| (options.threads, options.tuning.block) = (Some(5), Some(7))),
        engine(Backend::Cpu, |options| {
            (options.memory, options.tuning.reload) = (Some(Memory(720_000)), true)
        }),
    ];
    engines.extend(
        gpu().map(|_| engine(Backend::Gpu, |options| options.tuning.binding_bytes = Some(1_350_000))),
    );
    let expected = tables(&sweep, cpu());
    engines
        .iter()
        .chain(gpu())
        .for_each(|engine| assert_same_lines(&tables(&sweep, engine), &expected, learner));
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn dictionaries_that_outgrow_workgroup_memory_keep_their_bits_beside_those_that_fit() {
    let Some(_) = gpu() else { return };
    // This holds the streams of 128 rows.
    let small = engine(Backend::Gpu, |options| options.tuning.cached_stripes = Some(8));
    let sweep = Problem::random(FORMS[0], 400, 9, 4)
        .sweep("pa1 gamma=0.2 eta=0.1,0.9 join=novel c=log:0.01:1:5", |_| {});
    let support = sweep.run(cpu()).unwrap().streams().numbers("support").unwrap();
    assert!(support.iter().any(|&rows| rows > 200.0) && support.iter().any(|&rows| rows < 60.0), "{support}");
    assert_same_lines(&tables(&sweep, &small), &tables(&sweep, cpu()), "spilled");
}

/// More settings than a linear grid records curves for.
const LARGE_GRID: &str =
    "sweep data general gamma=0.3 eta=0.4,0.6 join=novel gamma1=lin:0.1:1.9:20 kappa=log:0.01:1:14";

/// The sum of a count over the manifest's devices.
fn total(workspace: &Workspace, folder: &str, count: &str) -> u64 {
    let manifest: serde_json::Value =
        serde_json::from_str(&workspace.read(&format!("{folder}/manifest.json"))).unwrap();
    manifest["devices"].as_array().unwrap().iter().map(|own| own[count].as_u64().unwrap()).sum()
}

#[test]
fn no_stream_of_a_large_grid_runs_again_for_its_curves_or_the_model() {
    let workspace = with_rows(130);
    for backend in ["cpu"].into_iter().chain(gpu().map(|_| "gpu")) {
        workspace.succeed(&format!("{LARGE_GRID} --permutations 2 --backend {backend} --out {backend}"));
        assert_eq!(total(&workspace, backend, "stream_rounds"), 560 * 2 * 130, "{backend}");
        for file in ["curves.csv", "model.json"] {
            assert_eq!(workspace.read(&format!("{backend}/{file}")), workspace.read(&format!("cpu/{file}")));
        }
    }
}

#[test]
fn a_winner_whose_state_was_not_kept_runs_again_and_gives_the_same_model() {
    let workspace = with_rows(130);
    // States are kept by the result of their first order, and the winner is chosen on all six.
    workspace.succeed(&format!("{LARGE_GRID} --permutations 6 --backend cpu --out roomy"));
    workspace.succeed(&format!("{LARGE_GRID} --permutations 6 --backend cpu --memory 150K --out tight"));
    assert_eq!(["roomy", "tight"].map(|folder| total(&workspace, folder, "streams")), [560 * 6, 560 * 6 + 1]);
    assert_eq!(workspace.read("tight/model.json"), workspace.read("roomy/model.json"));
}

#[test]
fn what_depends_on_the_function_is_refused_with_the_reason() {
    let workspace = Workspace::new().with("tiny", "+1 1:2\n-1 1:1\n");
    for (learner, name) in [
        ("projectron u=2", "`u`"),
        ("projectron++ match_budget=9", "`match_budget`"),
        ("pa eta=0.1 budget=9 when_full=project,replace", "when_full=replace"),
    ] {
        workspace.refuse(&format!("sweep tiny {learner} join=novel"), &[name, "own function", "join=update"]);
    }
    workspace.refuse("sweep tiny pa kernel=gaussian join=novel", &["`join` only with eta"]);
    workspace.refuse("sweep tiny pa eta=0.1 join=new", &["update", "novel"]);
}

fn with_rows(count: usize) -> Workspace {
    let line = |example: &crate::generate::Example| {
        let entries = example.rows[0].iter().zip(1..).map(|(value, index)| format!(" {index}:{value}"));
        format!("{}{}\n", example.y, String::from_iter(entries))
    };
    Workspace::new()
        .with("data", String::from_iter(Problem::random(FORMS[0], count, 9, 5).examples.iter().map(line)))
}

#[test]
fn a_dictionary_that_outgrows_the_memory_is_an_error_and_is_stored_once_to_resume() {
    let workspace = with_rows(900);
    let command = "sweep data pa1 gamma=2 eta=0.1 join=novel c=log:0.01:1:16 --backend cpu";
    workspace.succeed(&format!("{command} --out whole"));
    let output = workspace.run(&format!("{command} --memory 300K --out cut"));
    assert!(output.code == 1 && output.stderr.contains("a dictionary has grown"), "{}", output.stderr);
    let grown: f64 =
        output.stderr.split("grown to ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    let stored = std::fs::metadata(workspace.path("cut/checkpoint/waves.bin")).unwrap().len() as f64;
    assert!(stored < 1.3 * grown, "{stored} bytes for a dictionary of {grown}");
    assert!(workspace.succeed(&format!("{command} --out cut")).stderr.contains("resuming"));
    assert_eq!(workspace.read("cut/streams.csv"), workspace.read("whole/streams.csv"));
}

#[test]
fn a_large_grid_is_told_before_it_starts_that_it_could_share() {
    let workspace = with_rows(4000);
    let is_told = |learner: &str| {
        let output = workspace.succeed(&format!("sweep data {learner} --backend cpu --dry-run"));
        output.stderr.contains("with join=novel 4000 of them")
    };
    assert!(is_told("pa1 eta=0.1,0.2 gamma1=lin:0.1:1.9:4000"));
    for learner in [
        "general eta=0.1,0.2 gamma1=lin:0.1:1.9:4000",
        "general eta=0.1,0.2 gamma1=lin:0.1:1.9:4000 join=update",
        "general eta=0.1,0.2 gamma1=lin:0.1:1.9:4000 join=novel",
        "general eta=0.1 gamma1=lin:0.1:1.9:4000 budget=900 when_full=replace",
    ] {
        assert!(!is_told(learner), "{learner}");
    }
    assert!(
        !workspace.succeed("sweep data pa1 eta=lin:0.1:0.2:4000 --dry-run").stderr.contains("join=novel")
    );
}
