//! Equal bits, whatever runs a stream and whatever runs beside it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use streamsweep::{Backend, Engine, Memory, Simd, Sweep, Task, instruction_sets};

use crate::conformance::settings;
use crate::generate::{FORMS, Problem, Random, kernel_learners, linear_learners, rivals, scaled_kernels};
use crate::support::{assert_same_lines, cpu, engine, gpu, sample, stride, tables};

fn scalar() -> Engine {
    engine(Backend::Cpu, |options| (options.simd, options.threads) = (Some(Simd::Scalar), Some(1)))
}

/// Every instruction set, several thread counts, small waves, and state that is saved and loaded as it runs.
pub fn cpu_variants() -> Vec<(String, Engine)> {
    let set = |simd: Simd| {
        (simd.to_string(), engine(Backend::Cpu, |o| (o.simd, o.threads) = (Some(simd), Some(1))))
    };
    let mut engines: Vec<_> = instruction_sets().into_iter().map(set).collect();
    engines.push(("7 threads".into(), engine(Backend::Cpu, |options| options.threads = Some(7))));
    engines.push(("waves".into(), engine(Backend::Cpu, |options| options.memory = Some(Memory(200_000)))));
    engines.push(("short blocks".into(), engine(Backend::Cpu, |options| options.tuning.block = Some(3))));
    engines.push(("reloaded".into(), engine(Backend::Cpu, |options| options.tuning.reload = true)));
    engines
}

pub fn assert_parity(sweep: &Sweep, engines: &[(String, Engine)]) {
    let expected = tables(sweep, &scalar());
    for (name, engine) in engines {
        assert_same_lines(&tables(sweep, engine), &expected, name);
    }
}

pub fn seeded(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(2008),
        failure_persistence: None,
        max_shrink_iters: 16,
        ..Config::default()
    })
}

fn every_learner(every: usize) -> impl Iterator<Item = Sweep> {
    FORMS.into_iter().map(move |form| {
        let sweep =
            |experiment: &mut streamsweep::Experiment| (experiment.permutations, experiment.epochs) = (2, 2);
        let mut learners = linear_learners(form.0);
        learners.extend(kernel_learners(form.0).into_iter().filter(|_| !form.1));
        Problem::random(form, 71, 13, 5).sweep(&sample(learners, every).join(";"), sweep)
    })
}

/// Rows differ in scale by up to 2^±`spread`, so that increments snap and streams stop.
pub fn unevenly_scaled(mut problem: Problem, spread: f64, seed: u64) -> Problem {
    let mut random = Random(!seed);
    for row in problem.examples.iter_mut().skip(1).flat_map(|example| &mut example.rows) {
        let scale = (spread * random.signed()).exp2();
        row.iter_mut().for_each(|value| *value *= scale * if random.below(9) == 0 { 1e-9 } else { 1.0 });
    }
    problem
}

fn random_sweeps() -> impl Strategy<Value = Sweep> {
    prop_oneof![random_linear_sweeps(), random_kernel_sweeps()]
}

fn random_kernel_sweeps() -> impl Strategy<Value = Sweep> {
    let sizes = (4..140_usize, prop_oneof![4 => 1..20_usize, 1 => 100..300_usize], 1..40_u32, 0..3_u32);
    let choices = (0..12_usize, 0..9_usize, prop_oneof![Just(0.0), Just(5.0), Just(25.0)], any::<u64>());
    (sizes, choices).prop_map(
        |((examples, features, budget, permutations), (form, learner, spread, seed))| {
            let form = FORMS[form.saturating_sub(7)];
            let problem = unevenly_scaled(Problem::random(form, examples, features, seed), spread, seed);
            let learner = match learner {
                0..7 if form.0 == Task::Binary => rivals()[learner],
                7 if form.0 != Task::Regression => "projectron++ eta=0,0.3 when_full=project,replace",
                _ => ["pa1 c=1e9", "pa1 c=1e9 eta=0,0.3 when_full=replace"][(learner + 1) % 2],
            };
            let kernels = format!("kernel={} gamma=1e-7,0.1,20 degree=1,5", scaled_kernels().join(","));
            problem.sweep(&format!("{learner} {kernels} budget={budget}"), |e| {
                (e.permutations, e.seed) = (permutations, seed)
            })
        },
    )
}

/// Odd sizes of everything.
fn random_linear_sweeps() -> impl Strategy<Value = Sweep> {
    let features = prop_oneof![4 => 1..20_usize, 1 => 200..700_usize];
    let sizes = (4..90_usize, features, 2..70_usize, 0..4_u32, 1..3_u32);
    let choices = (0..FORMS.len(), 0..4_usize, prop_oneof![Just(0.0), Just(12.0), Just(30.0)], any::<u64>());
    (sizes, choices).prop_map(
        |((examples, features, count, permutations, epochs), (form, rule, spread, seed))| {
            let problem =
                unevenly_scaled(Problem::random(FORMS[form], examples, features, seed), spread, seed);
            let rule = ["general blend=1e-9,0.5", "pa", "pa1 c=1e-6,1e9", "pa2 c=1e-20,3"][rule];
            problem.sweep(&format!("{rule} kappa=0,0.01 gamma1=lin:0.01:1.99:{count}"), |experiment| {
                (experiment.permutations, experiment.epochs, experiment.seed) = (permutations, epochs, seed);
            })
        },
    )
}

#[test]
fn every_learner_has_the_same_bits_however_the_cpu_runs_it() {
    let engines = cpu_variants();
    every_learner(1).for_each(|sweep| assert_parity(&sweep, &engines));
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn shuffled_epochs_have_the_same_bits_on_the_gpu() {
    let Some(gpu) = gpu() else { return };
    let some = every_learner(7).step_by(4);
    some.for_each(|sweep| assert_same_lines(&tables(&sweep, gpu), &tables(&sweep, cpu()), "gpu"));
}

#[test]
fn random_sweeps_have_the_same_bits_however_the_cpu_runs_them() {
    let engines = cpu_variants();
    let check = |sweep: Sweep| {
        assert_parity(&sweep, &engines);
        Ok(())
    };
    seeded(96).run(&random_sweeps(), check).unwrap();
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn random_sweeps_have_the_same_bits_on_the_gpu() {
    let Some(gpu) = gpu() else { return };
    let all = std::cell::RefCell::new(String::new());
    let check = |sweep: Sweep| {
        let expected = tables(&sweep, cpu());
        assert_same_lines(&tables(&sweep, gpu), &expected, "gpu");
        all.borrow_mut().push_str(&expected);
        Ok(())
    };
    seeded(96 / stride(4) as u32).run(&random_sweeps(), check).unwrap();
    let all = all.into_inner();
    assert!(
        [",ok,", ",overflow,", ",underflow,"].iter().all(|status| all.contains(status)),
        "the cases are too tame"
    );
    assert!(!all.contains("NaN") && !all.contains("inf"));
}

#[test]
fn a_stream_alone_equals_the_same_stream_in_a_grid() {
    for engine in [Some(cpu()), gpu()].into_iter().flatten() {
        for form in FORMS {
            let problem = Problem::random(form, 77, 6, 9);
            let in_grid =
                problem.sweep("general gamma1=lin:0.1:1.9:19 kappa=0,0.01,0.02,0.05", |e| e.permutations = 3);
            let alone =
                problem.sweep("general gamma1=1.2 kappa=0.02", |experiment| experiment.permutations = 2);
            let mut in_grid = settings(&in_grid.run(engine).unwrap()).swap_remove((11 * 4 + 2) * 3 + 1).0;
            let alone = settings(&alone.run(engine).unwrap()).swap_remove(1).0;
            in_grid.insert("stream".into(), "1".into());
            assert_eq!(in_grid, alone);
        }
    }
}

#[test]
fn a_kernel_stream_alone_equals_the_same_stream_among_others_that_share_its_kernel() {
    for engine in [Some(cpu()), gpu()].into_iter().flatten() {
        let problem = Problem::random(FORMS[2], 150, 6, 9);
        let in_grid = problem.sweep("pa1 kernel=rbf c=0.01,0.1,1,10 gamma=0.1,1", |e| e.permutations = 2);
        let alone = problem.sweep("pa1 kernel=rbf c=1 gamma=1", |experiment| experiment.permutations = 1);
        let mut in_grid = settings(&in_grid.run(engine).unwrap()).swap_remove(10).0;
        in_grid.insert("stream".into(), "0".into());
        assert_eq!(in_grid, settings(&alone.run(engine).unwrap())[0].0);
    }
}

#[test]
fn a_linear_grid_and_a_dictionary_have_the_same_bits_on_the_gpu() {
    let Some(gpu) = crate::support::quick_gpu() else { return };
    let learners =
        "general gamma1=0.5,1.5 kappa=0,0.1; general gamma=0.3 eta=0.3,0.6 join=novel gamma1=0.5,1.5";
    let sweep =
        Problem::random(FORMS[0], 150, 7, 1).sweep(learners, |experiment| experiment.permutations = 2);
    assert_same_lines(&tables(&sweep, gpu), &tables(&sweep, cpu()), "the GPU");
}
