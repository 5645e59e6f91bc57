//! `--search halving`.

use streamsweep::{Backend, Engine, Experiment, Memory, Search, Sweep};

use crate::conformance::settings;
use crate::generate::{FORMS, Problem};
use crate::support::{Workspace, assert_same_lines, cpu, engine, gpu, outside_data, tables};

const LEARNERS: &str = "general gamma1=lin:0.1:1.9:20 kappa=log:1e-3:1:15; ogd rate=log:0.01:1e12:10 surrogate=hinge,logistic; pa";

fn sweep(search: Search, change: impl FnOnce(&mut Experiment)) -> Sweep {
    Problem::random(FORMS[0], 403, 7, 5).sweep(LEARNERS, |experiment| {
        (experiment.search, experiment.permutations) = (search, 2);
        change(experiment);
    })
}

#[test]
fn each_learner_keeps_its_best_quarter_twice_and_a_finished_stream_has_its_bits() {
    let [full, halved] = [Search::Grid, Search::Halving].map(|search| sweep(search, |_| {}));
    let results = halved.run(cpu()).unwrap();
    let (all, streams) = (settings(&full.run(cpu()).unwrap()), settings(&results));
    // What each stream has counted after 26 and 101 of its rounds. The loss breaks ties.
    let mistakes = |setting: usize, rounds: usize| {
        let (mut count, mut loss) = (0.0, 0.0);
        for stream in [2 * setting, 2 * setting + 1] {
            let mut left = rounds;
            let mut see = |cells: [streamsweep::Cell; 8]| {
                let counted = |column: usize| f64::from(left > 0) * cells[column].number().unwrap();
                (count, loss, left) = (count + counted(7), loss + counted(3), left.saturating_sub(1))
            };
            full.trace(cpu(), stream, &mut see).unwrap();
        }
        (count as u32, (loss * 100.0) as u64)
    };
    let mut kept = Vec::from_iter(0..300);
    for (rounds, count) in [(26, 75), (101, 19)] {
        // Losses that differ only by rounding may be in either order.
        let has_left = |setting: usize| streams[2 * setting].number("rounds") == Some(rounds as f64);
        kept.sort_by_cached_key(|&setting| (mistakes(setting, rounds), has_left(setting)));
        for setting in kept.split_off(count) {
            let [first, second] = [&streams[2 * setting], &streams[2 * setting + 1]];
            assert_eq!((first.word("status"), first.number("rounds")), ("dropped", Some(rounds as f64)));
            assert_eq!(
                (first.number("mistakes").unwrap() + second.number("mistakes").unwrap()) as u32,
                mistakes(setting, rounds).0
            );
        }
    }
    let finished = Vec::from_iter((0..streams.len()).filter(|&at| streams[at].word("status") == "ok"));
    assert_eq!(finished.len(), 2 * (19 + 16 + 1));
    finished.iter().for_each(|&at| assert_eq!(streams[at].0, all[at].0));
    let standings = results.summary().numbers("rounds_mean").unwrap();
    assert!(standings.iter().take(36).all(|&rounds| rounds == 403.0) && standings[36] == 101.0);
}

#[test]
fn the_result_is_the_same_on_any_backend_and_under_any_cap() {
    let halved =
        sweep(Search::Halving, |e| (e.folds, e.rank_by, e.bounds) = (2, Some("test_f1".into()), true));
    let small =
        engine(Backend::Cpu, |options| (options.memory, options.threads) = (Some(Memory(20_000)), Some(3)));
    for engine in [&small].into_iter().chain(gpu()).collect::<Vec<&Engine>>() {
        assert_same_lines(&tables(&halved, engine), &tables(&halved, cpu()), "halving");
    }
}

#[test]
fn a_run_that_is_interrupted_at_every_rung_ends_with_the_same_bytes() {
    let workspace = Workspace::new();
    let halved = sweep(Search::Halving, |e| e.output.out = Some(workspace.path("out")));
    let (small, mut stops) = (engine(Backend::Cpu, |options| options.memory = Some(Memory(80_000))), 0);
    let streams = loop {
        let mut events = 0;
        let interrupt = |event: streamsweep::Event| {
            events += usize::from(matches!(event, streamsweep::Event::Progress(share) if share < 1.0));
            if events == 3 {
                small.interrupter().interrupt();
            }
        };
        match streamsweep::Folder::claim(&halved).unwrap().run(&small, interrupt) {
            Ok(results) => break Vec::from_iter(results.streams().rows()),
            Err(error) => assert!(error.to_string().contains("interrupted") && stops < 200, "{error}"),
        }
        stops += 1;
    };
    assert!(stops > 6 && streams.into_iter().eq(halved.run(cpu()).unwrap().streams().rows()), "{stops}");
    workspace.refuse("sweep @data/zoo.svm pa1 --search halving --shard 1/2", &["cannot be split"]);
}

#[test]
fn on_real_data_its_winner_is_as_good_in_a_fifth_of_the_rounds() {
    for file in ["a9a.gz", "phishing.gz", "letter.scale.gz"] {
        let Some(path) = outside_data(file) else { return };
        let workspace = Workspace::new().with(file, std::fs::read(path).unwrap());
        let [full, halved] = ["grid", "halving"].map(|search| {
            let grid = "general gamma1=lin:0.1:1.9:10 kappa=log:1e-4:1:20 blend=log:0.01:1:5";
            workspace.succeed(&format!(
                "sweep {file} {grid} --permutations 2 --search {search} --backend cpu --out {search}"
            ));
            let numbers = |file, name| {
                Vec::from_iter(
                    workspace
                        .column(&format!("{search}/{file}"), name)
                        .iter()
                        .map(|x| x.parse::<f64>().unwrap()),
                )
            };
            (
                numbers("summary.csv", "error_rate_mean")[0],
                numbers("streams.csv", "rounds").iter().sum::<f64>(),
            )
        });
        assert!(halved.0 - full.0 <= 0.001 && halved.1 <= full.1 / 5.0, "{file}: {halved:?} {full:?}");
    }
}
