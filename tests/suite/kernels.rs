//! What is particular to kernel learners: hard data, budgets, large support sets and their limits.

use proptest::prelude::*;
use streamsweep::ndarray::{Array2, array};
use streamsweep::{Backend, Cell, Dataset, Labels, Memory, Sweep};

use crate::generate::{FORMS, Problem, Random, rivals};
use crate::parity::seeded;
use crate::support::{
    assert_close, assert_same_lines, cell, cpu, engine, gpu, has_turn, number, sweep, tables,
};

/// Points in the plane on either side of a wave, which may move along it. Some labels are flipped.
fn plane(count: usize, noise: f64, speed: f64, shift: f64) -> Dataset {
    let mut random = Random(11);
    let mut bell = || ((0..3).map(|_| random.signed()).sum::<f64>() * 128.0).round() / 128.0;
    let points = Array2::from_shape_fn((count, 2), |(at, axis)| {
        bell() + if axis == 0 { speed * at as f64 } else { 0.0 }
    });
    let label = |at: usize| {
        f64::from((points[[at, 1]] > (1.5 * points[[at, 0]]).sin()) != (random.uniform() < noise))
    };
    let labels = Labels::numbers((0..count).map(label));
    Dataset::from_dense((points + shift).view(), labels).unwrap()
}

fn column(sweep: &Sweep, name: &str) -> Vec<f64> {
    let results = sweep.run(cpu()).unwrap();
    assert!(results.summary().numbers("failed").unwrap().iter().all(|&failed| failed == 0.0));
    results.streams().numbers(name).unwrap().to_vec()
}

#[test]
fn a_projectron_works_as_on_paper() {
    // With the linear kernel (1, 0) joins. (1, 0.25) is then a mistake at distance δ = 0.25 from the span. Projected,
    // it leaves w = 0; joined, w = (0, −0.25).
    let data = Dataset::from_dense(array![[1.0, 0.0], [1.0, 0.25]].view(), Labels::numbers([1, -1])).unwrap();
    let sweep = sweep(&data, "projectron kernel=linear eta=0.25,0.24", |_| {});
    assert_eq!((column(&sweep, "support"), column(&sweep, "weight_norm")), (vec![1.0, 2.0], vec![0.0, 0.25]));
}

#[test]
fn a_laplacian_projectron_works_as_on_paper() {
    // The rows are 1 + 2 apart, so k = e^−1.5. Both are mistakes and join, which leaves ‖f‖² = 2 − 2k.
    let data = Dataset::from_dense(array![[1.0, 0.0], [0.0, -2.0]].view(), Labels::numbers([1, -1])).unwrap();
    let k = (-1.5_f64).exp();
    for engine in [Some(cpu()), gpu()].into_iter().flatten() {
        let sweep = sweep(&data, "projectron kernel=laplacian gamma=0.5", |e| e.bounds = true);
        let results = sweep.run(engine).unwrap();
        let stored = streamsweep::Model::from_json(&results.best_model().unwrap().to_json()).unwrap();
        assert_close(stored.scores(&data).unwrap()[[0, 0]].into(), 1.0 - k, 1e-6, "the score");
        assert_close(number(&results, 0, "weight_norm"), (2.0 - 2.0 * k).sqrt(), 1e-6, "the norm");
        // The comparator is a multiple of f.
        let [norm, loss] =
            ["comparator_norm", "comparator_loss"].map(|name| results.bounds().numbers(name).unwrap()[0]);
        assert_close(
            loss,
            2.0 * (1.0 - (1.0 - k) * norm / (2.0 - 2.0 * k).sqrt()),
            1e-6,
            "the comparator's loss",
        );
    }
}

#[test]
fn a_small_eta_makes_the_perceptrons_mistakes_from_few_rows() {
    let sweep = sweep(
        &plane(20_000, 0.15, 0.0, 0.0),
        "perceptron kernel=rbf gamma=1; projectron gamma=1 eta=0.03,0.001,0",
        |_| {},
    );
    let (mistakes, support) = (column(&sweep, "mistakes"), column(&sweep, "support"));
    for stream in 1..4 {
        assert_close(mistakes[stream], mistakes[0], 0.02, "mistakes");
        assert!(support[stream] < support[0] / 20.0, "{support:?}");
    }
    let floored = column(&sweep, "floor_decisions");
    assert!(floored[1] == 0.0 && floored[2] > 0.0, "{floored:?}");
}

#[test]
fn with_a_linear_kernel_the_support_set_stays_at_the_dimension() {
    let sweep =
        Problem::random(FORMS[0], 5000, 30, 1).sweep("perceptron; projectron kernel=linear eta=0", |_| {});
    let mistakes = column(&sweep, "mistakes");
    assert_close(mistakes[1], mistakes[0], 0.02, "mistakes");
    assert_eq!(column(&sweep, "support")[1], 30.0);
}

#[test]
fn duplicate_and_zero_rows_do_no_harm() {
    let (mut problem, mut random) = (Problem::random(FORMS[0], 4000, 5, 2), Random(3));
    for at in 40..4000 {
        problem.examples[at].rows = problem.examples[random.below(40)].rows.clone();
    }
    for kernel in ["gaussian", "polynomial", "linear"] {
        let sweep =
            problem.sweep(&format!("pa1 kernel={kernel} c=0.1; pa1 kernel={kernel} c=0.1 eta=0"), |_| {});
        let loss = column(&sweep, "loss");
        assert_close(loss[1], loss[0], 0.01, kernel);
        assert!(column(&sweep, "support")[1] <= 40.0, "{kernel}");
    }
}

#[test]
fn rows_far_from_the_origin_do_no_harm() {
    let learners = "perceptron kernel=gaussian gamma=1; projectron++ gamma=1";
    let [near, far] = [0.0, 100_000.0]
        .map(|shift| column(&sweep(&plane(20_000, 0.15, 0.0, shift), learners, |_| {}), "mistakes"));
    near.iter().zip(far).for_each(|(&near, far)| assert_close(far, near, 0.01, "mistakes"));
}

#[test]
fn a_gaussian_value_of_two_to_the_minus_79_decides_a_prediction() {
    // exp(−54.76) is 2⁻⁷⁹, and exp(−56.25) is under 2⁻⁸¹.
    let data = Dataset::from_dense(array![[0.0], [7.4], [-7.5]].view(), Labels::numbers([1, 1, -1])).unwrap();
    let sweep = sweep(&data, "perceptron kernel=gaussian gamma=1; projectron gamma=1", |_| {});
    assert_eq!((column(&sweep, "mistakes"), column(&sweep, "ties")), (vec![2.0; 2], vec![2.0; 2]));
}

#[test]
fn one_setting_stops_and_the_others_are_untouched() {
    let data =
        Dataset::from_dense(array![[1.0], [100.0], [-2.0], [3.0]].view(), Labels::numbers([1, -1, 1, 1]))
            .unwrap();
    let learners = "perceptron kernel=polynomial degree=40,2; perceptron kernel=polynomial gamma=1e-12; \
                    perceptron kernel=linear max_support=2,3";
    for engine in [Some(cpu()), gpu()].into_iter().flatten() {
        let sweep = sweep(&data, learners, |_| {});
        let results = sweep.run(engine).unwrap();
        let found = [0, 1, 2, 3, 4]
            .map(|at| format!("{} {}", cell(&results, at, "status"), number(&results, at, "rounds")));
        assert_eq!(found, ["overflow 1", "ok 4", "underflow 1", "max_support 3", "ok 4"]);
        assert_eq!(
            (cell(&results, 3, "support"), cell(&results, 3, "state_hash")),
            (Cell::Integer(2), Cell::Empty)
        );
    }
}

#[test]
fn no_learner_ever_exceeds_its_budget() {
    let names = rivals();
    let check = |(budget, features, seed): (u32, usize, u64)| {
        let others =
            ["pa1", "pa2 eta=0.01 when_full=project,replace", "projectron++ when_full=project,replace"];
        let learners: Vec<_> =
            names.iter().chain(&others).map(|name| format!("{name} budget={budget}")).collect();
        // With 64 rounds, the curves have a point for each.
        let sweep = Problem::random(FORMS[0], 64, features, seed).sweep(&learners.join(";"), |_| {});
        let support = sweep.run(cpu()).unwrap().curves().numbers("support_mean").unwrap();
        prop_assert_eq!(support.len(), 64 * 12);
        prop_assert_eq!(support.fold(0.0, |most, &size| size.max(most)), f64::from(budget));
        Ok(())
    };
    seeded(64).run(&(1..20_u32, 1..12_usize, any::<u64>()), check).unwrap();
}

#[test]
fn replacing_rows_follows_a_drifting_stream_where_projecting_alone_cannot() {
    let learners = "projectron++ gamma=1 eta=0.3 budget=50,200 when_full=replace,project; \
                    forgetron gamma=1 budget=50,200; rbp gamma=1 budget=50,200";
    let mistakes = column(&sweep(&plane(30_000, 0.03, 0.002, 0.0), learners, |_| {}), "mistakes");
    for budget in 0..2 {
        let (replace, project) = (mistakes[2 * budget], mistakes[2 * budget + 1]);
        assert!(replace < 0.9 * mistakes[4 + budget].min(mistakes[6 + budget]), "{mistakes:?}");
        assert!(replace < 0.5 * project, "{mistakes:?}");
    }
}

fn assert_large_support_has_parity(learners: &str, on_gpu: bool) {
    let sweep = Problem::random(FORMS[0], 1700, 9, 4).sweep(learners, |_| {});
    let support = column(&sweep, "support");
    assert!(support.iter().all(|&rows| rows > 1000.0 && rows % 4.0 != 0.0), "{support:?}");
    let spread = engine(Backend::Cpu, |options| (options.threads, options.tuning.block) = (Some(5), Some(7)));
    let expected = tables(&sweep, cpu());
    for engine in [&spread].into_iter().chain(gpu().filter(|_| on_gpu)) {
        assert_same_lines(&tables(&sweep, engine), &expected, learners);
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn support_sets_that_grow_past_a_thousand_rows_have_the_same_bits_everywhere() {
    assert_large_support_has_parity("pa1 gamma=2 c=0.1 kernel=gaussian; pa1 gamma=2 c=0.1 eta=0.2", true);
}

#[test]
fn budgets_past_a_thousand_rows_keep_their_bits() {
    let rivals =
        ["pa1 c=0.1", "norma", "silk", "budget-perceptron beta=9", "tighter-budget beta=9 window=150"];
    let learners = rivals.map(|rival| format!("{rival} gamma=2 budget=1021")).join(";");
    assert_large_support_has_parity(&learners, has_turn(3));
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn swaps_among_over_a_thousand_rows_keep_their_bits() {
    assert_large_support_has_parity("pa1 gamma=2 c=0.1 eta=0.2 budget=1241 when_full=replace", has_turn(3));
}

#[test]
fn a_stream_that_outgrows_its_room_is_an_error_with_advice() {
    let sweep = Problem::random(FORMS[0], 900, 9, 4).sweep("pa1 gamma=2 eta=0.1,0.2", |_| {});
    let mut engines = vec![engine(Backend::Cpu, |options| options.memory = Some(Memory(300_000)))];
    engines
        .extend(gpu().map(|_| engine(Backend::Gpu, |options| options.tuning.binding_bytes = Some(300_000))));
    for engine in engines {
        let error = sweep.run(&engine).unwrap_err();
        assert!(!error.kind().is_input() && error.to_string().contains("`eta` or a `budget`"), "{error}");
    }
}

#[test]
fn support_sets_that_outgrow_the_memory_together_run_in_waves() {
    let sweep =
        Problem::random(FORMS[0], 500, 9, 4).sweep("pa1 gamma=2 eta=0.9,0.1,0.2", |e| e.permutations = 3);
    let mut engines = vec![engine(Backend::Cpu, |options| options.memory = Some(Memory(500_000)))];
    engines
        .extend(gpu().map(|_| engine(Backend::Gpu, |options| options.tuning.binding_bytes = Some(900_000))));
    let expected = tables(&sweep, cpu());
    engines.iter().for_each(|engine| assert_same_lines(&tables(&sweep, engine), &expected, "waves"));
}
