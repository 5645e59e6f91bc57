//! `ogd`, `adagrad`, `arow` and `scw`: cases on paper, their limits, and their bits where the numbers are extreme.

use streamsweep::ndarray::array;
use streamsweep::{Backend, Dataset, Labels, Task};

use crate::generate::{FORMS, Problem};
use crate::parity::{assert_parity, cpu_variants, unevenly_scaled};
use crate::support::{Workspace, assert_close, assert_same_lines, cpu, engine, gpu, has_turn, sweep, tables};

#[track_caller]
fn assert_weights(data: &Dataset, task: Task, learner: &str, expected: &[f64]) {
    let sweep = sweep(data, learner, |experiment| experiment.data.task = Some(task));
    for engine in [cpu()].into_iter().chain(gpu()) {
        let found = sweep.weights(engine, 0).unwrap();
        assert_eq!(found.len(), expected.len());
        found
            .iter()
            .zip(expected)
            .for_each(|(&found, &expected)| assert_close(found.into(), expected, 1e-6, learner));
    }
}

#[test]
fn two_binary_rounds_are_as_on_paper() {
    let data = &Dataset::from_dense(array![[1.0, 1.0], [2.0, 0.0]].view(), Labels::numbers([1, -1])).unwrap();
    // After w = (1, 1), the second round steps by 1/√2 along (−2, 0).
    assert_weights(data, Task::Binary, "ogd", &[1.0 - 2.0_f64.sqrt(), 1.0]);
    // g = 1/2 gives w = (1/2, 1/2). Then m = −1.
    let g = 1.0 / (1.0 + (-1.0_f64).exp());
    assert_weights(data, Task::Binary, "ogd surrogate=logistic", &[0.5 - 2.0_f64.sqrt() * g, 0.5]);
    // G = (1, 1) and w = (1, 1). Then G = (5, 1).
    assert_weights(data, Task::Binary, "adagrad rate=1", &[1.0 - 2.0 / 5.0_f64.sqrt(), 1.0]);
    // G = (1/4, 1/4) and w = (1, 1). Then m = −2.
    let g = 1.0 / (1.0 + (-2.0_f64).exp());
    assert_weights(
        data,
        Task::Binary,
        "adagrad rate=1 surrogate=logistic",
        &[1.0 - 2.0 * g / (0.25 + 4.0 * g * g).sqrt(), 1.0],
    );
    // V = 2 and α = β = 1/4 give w = (1/4, 1/4) and σ = 3/4. Then ℓ = 3/2 and V = 3, so α = 3/10 along (−3/2, 0).
    assert_weights(data, Task::Binary, "arow r=2", &[-0.2, 0.25]);
    // With the −1/4 off the diagonal, the second step is along (−3/2, 1/2).
    assert_weights(data, Task::Binary, "arow r=2 covariance=full", &[-0.2, 0.4]);
    // φ = 1 gives α = min(c, √(2V)/(2V)) = 1/2, a = s = 1 and β = 1/4, as AROW had. Then m = −1 and V = 3.
    let alpha = ((1.5 + 6.25_f64.sqrt()) / 6.0).min(0.6);
    let scw = "scw c=0.6 confidence=0.841344746";
    assert_weights(data, Task::Binary, scw, &[0.5 - 1.5 * alpha, 0.5]);
    assert_weights(
        data,
        Task::Binary,
        &format!("{scw} covariance=full"),
        &[0.5 - 1.5 * alpha, 0.5 + 0.5 * alpha],
    );
}

#[test]
fn a_first_step_of_the_other_tasks_is_as_on_paper() {
    // The second row is empty, and only brings in the other class.
    let data = &Dataset::from_dense(array![[2.0], [0.0]].view(), Labels::numbers([3, 7])).unwrap();
    for (task, learner, expected) in [
        // v = (2, −2), so V = 8.
        (Task::Multiclass, "ogd rate=0.25", &[0.5, -0.5][..]),
        (Task::Multiclass, "adagrad rate=0.25 surrogate=logistic", &[0.25, -0.25]),
        (Task::Multiclass, "arow r=2", &[0.2, -0.2]),
        (Task::Multiclass, "scw confidence=0.841344746", &[0.5, -0.5]),
        // ℓ = 3 − 1 and V = 4.
        (Task::Regression, "ogd rate=0.25 epsilon=1", &[0.5]),
        (Task::Regression, "adagrad rate=0.25 epsilon=1", &[0.25]),
        (Task::Regression, "arow r=4 epsilon=1 covariance=full", &[0.5]),
    ] {
        assert_weights(data, task, learner, expected);
    }
}

const EXTREME: &str = "ogd rate=1e-9,1,1e9; adagrad rate=1e-6,1e6; arow r=1e-12,1,1e12";
const WITH_A_MARGIN: &str = "ogd rate=1e-9,1e6 surrogate=logistic; adagrad rate=1,1e9 surrogate=logistic; \
                             scw c=1e-9,1e9 confidence=0.500001,0.999999";

#[test]
fn rows_of_any_scale_give_the_same_bits_everywhere() {
    let (engines, mut all) = (cpu_variants(), String::new());
    let full = "arow r=1e-12,1e12 covariance=full; scw c=1e-9,1e9 confidence=0.51,0.9999 covariance=full";
    for (form, learners) in
        [(0, [EXTREME, WITH_A_MARGIN, full].join(";")), (1, EXTREME.into()), (6, WITH_A_MARGIN.into())]
    {
        for spread in [8.0, 30.0] {
            let problem = unevenly_scaled(Problem::random(FORMS[form], 200, 9, 3), spread, 4);
            let sweep = problem.sweep(&learners, |experiment| experiment.permutations = 2);
            assert_parity(&sweep, &engines);
            let expected = tables(&sweep, cpu());
            let gpu = gpu().filter(|_| form == 0 || has_turn(3));
            gpu.inspect(|gpu| assert_same_lines(&tables(&sweep, gpu), &expected, "gpu"));
            all += &expected;
        }
    }
    assert!([",ok,", ",overflow,", ",underflow,"].iter().all(|status| all.contains(status)));
    assert!(!all.contains("NaN") && !all.contains("inf"));
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn scales_outlast_pauses_moves_and_reloads_on_the_gpu() {
    let Some(_) = gpu() else { return };
    let cramped =
        engine(Backend::Gpu, |options| (options.tuning.fuel, options.tuning.reload) = (Some(7), true));
    let on_dictionary = "gamma=1 eta=0.2 budget=140 r=0.5,2";
    for (form, rows, learners) in [
        (0, 60, "arow; adagrad; scw covariance=full".into()),
        (2, 60, "scw; adagrad surrogate=logistic".into()),
        (7, 60, "arow".into()),
        (0, 300, format!("arow {on_dictionary} covariance=full")),
        (2, 300, format!("arow {on_dictionary}")),
    ] {
        let sweep =
            Problem::random(FORMS[form], rows, 11, 5).weighted().sweep(&learners, |e| e.average = true);
        let engine =
            if rows < 100 { &cramped } else { &engine(Backend::Gpu, |options| options.tuning.reload = true) };
        assert_same_lines(&tables(&sweep, engine), &tables(&sweep, cpu()), &learners);
    }
}

#[test]
fn what_a_rival_cannot_do_is_refused_at_once() {
    let wide = String::from_iter((1..=3000).map(|at| format!("{} {at}:1\n", at % 2)));
    let workspace = Workspace::new().with("wide", wide).with("three", "0 1:1\n1 1:2\n2 1:3\n");
    for (arguments, fragments) in [
        ("wide arow covariance=full", &["at most 2048 features", "17.2 MiB", "covariance=diagonal"][..]),
        ("wide scw covariance=full eta=0.5 budget=600", &["at most 512 rows", "0.7 MiB"]),
        ("three arow covariance=full", &["needs one score", "multiclass"]),
        ("three ogd surrogate=logistic --task regression", &["needs a margin"]),
        ("three scw --task regression", &["scw", "regression"]),
        ("three ogd eta=0.5 join=update", &["shared dictionary"]),
        ("three adagrad kappa=0.1", &["kappa"]),
        ("three arow r=1e13", &["1e12"]),
        ("three scw confidence=0.5", &["0.500001"]),
    ] {
        workspace.refuse(&format!("sweep {arguments}"), fragments);
    }
}

#[test]
fn a_logistic_model_gives_probabilities_and_no_other_does() {
    let workspace = Workspace::new().with("data", "yes 1:2\nno 2:1\n");
    workspace.succeed("sweep data ogd surrogate=logistic --out logistic");
    // w = (1, −1/√8), so the scores are 2 and −1/√8.
    let stdout = workspace.succeed("predict logistic/model.json data --probabilities").stdout;
    for (line, (label, score)) in stdout.lines().zip([("yes", 2.0), ("no", -0.125_f64.sqrt())]) {
        let (found, probability) = line.split_once('\t').unwrap();
        assert_eq!(found, label);
        assert_close(probability.parse().unwrap(), 1.0 / (1.0 + (-score).exp()), 1e-6, label);
    }
    assert_eq!(stdout.lines().count(), 2);
    workspace.succeed("sweep data ogd --out hinge");
    workspace.refuse("predict hinge/model.json data --probabilities", &["surrogate=logistic"]);
}
