//! Work that is too long for one dispatch, or too large for one buffer.

use streamsweep::{Backend, Dataset, Engine, Labels, Sweep};

use crate::generate::{FORMS, Problem, Random, kernel_learners};
use crate::support::{assert_same_lines, cpu, engine, gpu, sample, sweep, tables};

fn assert_same_as_cpu(sweep: &Sweep, gpu: &Engine) {
    let expected = tables(sweep, cpu());
    assert!(expected.contains(",ok,"));
    assert_same_lines(&tables(sweep, gpu), &expected, "gpu");
}

/// Lavapipe 22 silently ends a thread's loops after this many iterations.
const LOOP_LIMIT: usize = 65_535;

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_stream_may_be_longer_than_the_loop_limit() {
    let Some(gpu) = gpu() else { return };
    let problem = Problem::random(FORMS[0], 2 * LOOP_LIMIT + 3, 6, 1);
    assert_same_as_cpu(&problem.sweep("pa2 c=0.01,1", |experiment| experiment.permutations = 9), gpu);
    let sweep = problem.sweep("pa2", |experiment| experiment.epochs = 3);
    assert_eq!(sweep.weights(gpu, 0), sweep.weights(cpu(), 0));
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_row_may_be_wider_than_the_loop_limit() {
    let Some(gpu) = gpu() else { return };
    for form in sample([FORMS[0], FORMS[2], FORMS[5]], 2) {
        let problem = Problem::random(form, 6, LOOP_LIMIT + 4000, 2);
        assert_same_as_cpu(
            &problem.sweep(
                if form.1 { "pa gamma1=0.5,1.5" } else { "pa gamma1=0.5,1.5; pa eta=0.1 gamma=1e-5,3e-4" },
                |experiment| experiment.permutations = 3,
            ),
            gpu,
        );
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_batch_may_be_wider_than_the_default_binding_limit() {
    let Some(gpu) = gpu() else { return };
    // 1,201 streams of 30,000 weights are 137 MiB, against 128.
    let mut random = Random(3);
    let rows: Vec<Vec<_>> = (0..60)
        .map(|row| (0..600).map(|at| ((row * 500 + at) % 30_000, random.signed())).collect())
        .collect();
    let data = Dataset::from_sparse(rows, Labels::numbers((0..60).map(|row| row % 2))).unwrap();
    assert_same_as_cpu(&sweep(&data, "pa gamma1=lin:0.1:1.9:1201", |_| {}), gpu);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_round_can_pause_anywhere_and_state_can_be_reloaded() {
    let Some(_) = gpu() else { return };
    let starved =
        engine(Backend::Gpu, |options| (options.tuning.fuel, options.tuning.reload) = (Some(7), true));
    for form in sample(FORMS, 2) {
        let problem = Problem::random(form, 21, 11, 4);
        assert_same_as_cpu(
            &problem.sweep("pa2 c=log:0.01:1:5", |experiment| experiment.permutations = 2),
            &starved,
        );
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn data_and_weights_are_split_to_fit_small_bindings() {
    let Some(_) = gpu() else { return };
    let cramped = engine(Backend::Gpu, |options| options.tuning.binding_bytes = Some(2048));
    for form in sample(FORMS, 2) {
        let problem = Problem::random(form, 400, 11, 5);
        let sweep = problem
            .sweep("pa2 c=log:0.01:1:13", |experiment| (experiment.permutations, experiment.epochs) = (2, 2));
        assert_same_as_cpu(&sweep, &cramped);
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_stream_that_fits_no_binding_is_an_error_rather_than_a_quiet_run_on_the_cpu() {
    let Some(_) = gpu() else { return };
    let cramped = engine(Backend::Gpu, |options| options.tuning.binding_bytes = Some(2048));
    let error = Problem::random(FORMS[0], 5, 600, 6).sweep("pa", |_| {}).run(&cramped).unwrap_err();
    assert!(!error.kind().is_input() && error.to_string().contains("`backend=cpu`"), "{error}");
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_loop_that_the_driver_cuts_short_is_an_error_never_a_wrong_result() {
    let Some(_) = gpu() else { return };
    let reckless = engine(Backend::Gpu, |options| options.tuning.fuel = Some(1 << 22));
    let sweep = Problem::random(FORMS[0], 40, LOOP_LIMIT + 4000, 7).sweep("pa", |_| {});
    match sweep.weights(&reckless, 0) {
        Ok(weights) => assert_eq!(weights, sweep.weights(cpu(), 0).unwrap()),
        Err(error) => assert!(error.to_string().contains("ended a loop early"), "{error}"),
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_kernel_stream_can_pause_anywhere_and_take_blocks_of_any_size() {
    let Some(_) = gpu() else { return };
    let starved =
        engine(Backend::Gpu, |options| (options.tuning.fuel, options.tuning.block) = (Some(7), Some(13)));
    let reloaded =
        engine(Backend::Gpu, |options| (options.tuning.reload, options.tuning.block) = (true, Some(1)));
    let mut learners = kernel_learners(FORMS[0].0);
    // `rivals.rs` has their pauses.
    learners.retain(|learner| !["ogd", "adagrad", "scw"].iter().any(|name| learner.starts_with(name)));
    // Neither the step rule nor the kernel changes where a stream pauses.
    learners.retain(|learner| !learner.starts_with("general") && !learner.starts_with("pa"));
    learners.dedup_by(|a, b| a.split(" kernel=").next() == b.split(" kernel=").next());
    let short = Problem::random(FORMS[0], 33, 9, 4).sweep(&sample(learners, 3).join(";"), |_| {});
    [&starved, &reloaded].into_iter().for_each(|gpu| assert_same_as_cpu(&short, gpu));
    let learners = "pa1 gamma=2 eta=0.1 budget=70 when_full=replace; pa1 budget=70";
    assert_same_as_cpu(&Problem::random(FORMS[4], 120, 9, 4).sweep(learners, |_| {}), &starved);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn a_tile_that_exceeds_its_ration_goes_in_bands() {
    let Some(_) = gpu() else { return };
    let rationed = engine(Backend::Gpu, |options| options.tuning.fuel = Some(9));
    let sweep = Problem::random(FORMS[0], 150, 3, 8).sweep("pa kernel=gaussian gamma=1,2,3,4,5,6,7", |_| {});
    assert_same_as_cpu(&sweep, &rationed);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn kernel_learners_take_data_past_a_binding_in_windows() {
    let Some(_) = gpu() else { return };
    let cramped = engine(Backend::Gpu, |options| options.tuning.binding_bytes = Some(70_000));
    let binary = "; rbp budget=9; tighter-budget budget=9 window=20; pa1 eta=0.5 budget=9 when_full=replace";
    for (form, others) in [(FORMS[0], binary), (FORMS[4], "")] {
        // The entries take over 100 kB.
        let learners = format!(
            "pa1 c=0.1,1 budget=20; pa1 c=0.1,1 eta=0.8 budget=30 join=novel max_support=9,none{others}"
        );
        let problem = Problem::random(form, 500, 50, 9);
        assert_same_as_cpu(&problem.sweep(&learners, |e| (e.epochs, e.average) = (2, true)), &cramped);
        let shuffled = problem.sweep(&learners, |e| e.permutations = 2);
        assert_same_as_cpu(&shuffled.with_test(&problem.dataset()).unwrap(), &cramped);
    }
}
