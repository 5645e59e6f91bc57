//! Cases small enough to work out by hand. Each comment is the working.

use streamsweep::ndarray::{Array2, array};
use streamsweep::{Cell, Costs, Dataset, Experiment, Labels, Scale, Sweep, Task};

use crate::support::{assert_close, cell, cpu, number, sweep};

fn data(rows: Array2<f64>, labels: &[f64]) -> Dataset {
    Dataset::from_dense(rows.view(), Labels::numbers(labels.iter().copied())).unwrap()
}

fn weights(sweep: &Sweep) -> Vec<f32> {
    sweep.weights(cpu(), 0).unwrap().into_iter().collect()
}

fn figures<const N: usize>(sweep: &Sweep, columns: [&str; N]) -> [f64; N] {
    let results = sweep.run(cpu()).unwrap();
    columns.map(|column| number(&results, 0, column))
}

fn task(task: Task) -> impl Fn(&mut Experiment) {
    move |experiment| experiment.data.task = Some(task)
}

#[test]
fn two_classes_and_x_of_one_take_a_step_of_one_half() {
    // ℓ = 1 and q = 2‖x‖² = 2. The second row is empty, and only brings in the other class.
    let sweep = sweep(&data(array![[1.0], [0.0]], &[0.0, 1.0]), "pa", task(Task::Multiclass));
    assert_eq!(weights(&sweep), [0.5, -0.5]);
    assert_eq!(figures(&sweep, ["mistakes", "ties", "updates", "loss"]), [2.0, 2.0, 1.0, 2.0]);
}

#[test]
fn each_rule_takes_its_own_first_step() {
    // x = 2 and y = 1 give ℓ = 1 and q = 4, so upper = γ₁/4 and w = 2τ.
    let data = data(array![[2.0], [0.0]], &[1.0, -1.0]);
    for (learner, tau, violations) in [
        ("pa", 0.25, 0.0),
        ("pa gamma1=1.5", 0.375, 0.0),
        ("pa1 c=0.125", 0.125, 0.0),
        ("pa1 c=0.125 kappa=0.1875", 0.1875, 0.0),
        ("pa2 c=0.125", 1.0 / (4.0 + 4.0), 0.0),
        ("pa2 c=0.125 kappa=0.1875", 0.1875, 0.0),
        ("general kappa=0.125 blend=0.5", 0.125 + 0.5 * 0.125, 0.0),
        ("general kappa=3 blend=0", 0.25, 1.0),
    ] {
        let sweep = sweep(&data, learner, |_| {});
        assert_eq!(
            (weights(&sweep), figures(&sweep, ["kappa_violations"])),
            (vec![2.0 * tau], [violations]),
            "{learner}"
        );
    }
    assert_eq!(weights(&sweep(&data, "perceptron", |_| {})), [2.0]);
}

#[test]
fn a_binary_stream_counts_each_kind_of_mistake() {
    // w goes 0 → 1 (a tie, on a positive) → 1 → −1 (a false positive) → −1 → −1.
    let sweep = sweep(
        &data(array![[1.0], [3.0], [2.0], [1.0], [0.5]], &[1.0, 1.0, 0.0, 0.0, 0.0]),
        "perceptron",
        |_| {},
    );
    let counts = figures(&sweep, ["mistakes", "ties", "false_positives", "false_negatives", "loss", "f1"]);
    assert_eq!(counts, [2.0, 1.0, 1.0, 1.0, 1.0 + 3.0 + 0.5, 0.5]);
    assert_close(
        figures(&sweep, ["balanced_error"])[0],
        (1.0 / 2.0 + 1.0 / 3.0) / 2.0,
        1e-15,
        "balanced error",
    );
}

#[test]
fn regression_steps_to_the_edge_of_the_tube() {
    // ℓ = 4 − 1 and τ = 3/4, so w = 1.5. Then f = 1.5 against 0: ℓ = 0.5 is under ε, and w = 1.
    let sweep = sweep(&data(array![[2.0], [1.0]], &[4.0, 0.0]), "pa epsilon=1", task(Task::Regression));
    assert_eq!(weights(&sweep), [1.0]);
    assert_eq!(
        figures(&sweep, ["mistakes", "loss", "mae", "rmse"]),
        [1.0, 3.5, 2.75, (18.25_f64 / 2.0).sqrt()]
    );
}

#[test]
fn a_multilabel_row_with_all_or_no_labels_teaches_nothing() {
    // Only the last row counts. All scores tie, so r = a and s = b.
    let labels = Labels::sets([vec!["a", "b", "c"], vec![], vec!["a", "c"]]);
    let sweep =
        sweep(&Dataset::from_dense(array![[1.0], [1.0], [1.0]].view(), labels).unwrap(), "pa", |_| {});
    assert_eq!(weights(&sweep), [0.5, -0.5, 0.0]);
    assert_eq!(figures(&sweep, ["rounds", "mistakes", "loss"]), [3.0, 1.0, 1.0]);
}

#[test]
fn the_two_cost_sensitive_updates_lower_different_classes() {
    // For y = 1 the prediction is 0, with √ρ = 1; the largest loss is class 4's, with √ρ = 3. q = 2.
    let data = data(array![[1.0], [0.0], [0.0]], &[1.0, 0.0, 4.0]);
    let run = |learner| sweep(&data, learner, |experiment| experiment.data.costs = Some(Costs::Squared));
    assert_eq!(weights(&run("pa update=prediction")), [-0.5, 0.5, 0.0]);
    assert_eq!(weights(&run("pa update=max-loss")), [0.0, 1.5, -1.5]);
    assert_eq!(figures(&run("pa update=max-loss"), ["cost", "mistakes"]), [1.0 + 0.0 + 16.0, 2.0]);
}

#[test]
fn candidates_step_along_the_difference_of_their_rows() {
    // v = (1, 1, 0) − (0, 1, 1), so q = 2: the shared feature cancels.
    let data = data(array![[1.0, 1.0, 0.0], [0.0, 1.0, 1.0]], &[1.0, 0.0]).with_candidates(&[7, 7]).unwrap();
    assert_eq!(
        weights(&sweep(&data, "pa", |experiment| experiment.data.candidates = true)),
        [0.5, 0.0, -0.5]
    );
}

#[test]
fn the_intercept_counts_in_q() {
    // q = 2 gives w = (0.5, 0.5). Then f = 0.5 against −1: ℓ = 1.5 and q = 1.
    let sweep =
        sweep(&data(array![[1.0], [0.0]], &[1.0, -1.0]), "pa", |experiment| experiment.data.intercept = true);
    assert_eq!(weights(&sweep), [0.5, -1.0]);
}

#[test]
fn scaling_gives_the_rows_that_the_formulas_do() {
    // Only the first round is a mistake, so the Perceptron's weights are the first row as scaled.
    let data = data(array![[3.0, 4.0, 0.0], [-6.0, -8.0, 0.0]], &[1.0, -1.0]);
    for (scale, expected) in
        [(Scale::MaxAbs, [0.5, 0.5]), (Scale::Unit, [0.6, 0.8]), (Scale::Standard, [1.0, 1.0])]
    {
        assert_eq!(
            weights(&sweep(&data, "perceptron", |experiment| experiment.data.scale = scale)),
            expected
        );
    }
}

#[test]
fn epochs_in_file_order_repeat_the_file() {
    let twice =
        sweep(&data(array![[1.0, 2.0], [2.0, 1.0]], &[0.0, 1.0]), "pa2", |experiment| experiment.epochs = 2);
    let doubled = sweep(
        &data(array![[1.0, 2.0], [2.0, 1.0], [1.0, 2.0], [2.0, 1.0]], &[0.0, 1.0, 0.0, 1.0]),
        "pa2",
        |_| {},
    );
    assert_eq!((weights(&twice), figures(&twice, ["rounds"])), (weights(&doubled), [4.0]));
}

#[test]
fn features_near_a_million_learn_as_their_scaled_copies_do() {
    // PA does not depend on scale, and a power of two changes no rounding.
    let rows = Array2::from_shape_fn((200, 5), |(row, column)| ((row * 7 + column * 13) % 11) as f64 - 4.0);
    let labels: Vec<_> = rows.rows().into_iter().map(|row| f64::from(row[0] > row[3])).collect();
    let run = |factor: f64| sweep(&data(&rows * factor, &labels), "pa gamma1=0.25", |_| {});
    assert_eq!(figures(&run(1048576.0), ["mistakes", "rounds"]), figures(&run(1.0), ["mistakes", "rounds"]));
}

#[test]
fn a_stream_that_leaves_the_range_stops_at_its_last_good_round() {
    // Round 2 has q = 1e-20, so PA's increment is 1e10; round 3 then has a loss of 1e14. With c = 1e-3 the
    // increment of round 2 is 1e-13, which vanishes. With c = 1 all is well.
    let data = data(array![[0.0, 1.0], [1e-10, 0.0], [1e4, 0.0], [0.0, 1.0]], &[1.0, 1.0, 0.0, 1.0]);
    let sweep = sweep(&data, "pa1 c=1e24,1e-3,1", |_| {});
    let results = sweep.run(cpu()).unwrap();
    for (stream, status, rounds) in [(0, "overflow", 2.0), (1, "underflow", 1.0), (2, "ok", 4.0)] {
        assert_eq!(
            (cell(&results, stream, "status").to_string(), number(&results, stream, "rounds")),
            (status.into(), rounds)
        );
        assert_eq!(cell(&results, stream, "state_hash") == Cell::Empty, status != "ok");
    }
    assert_eq!(results.summary().numbers("failed").unwrap(), array![0.0, 1.0, 1.0]);
}
