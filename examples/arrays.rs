//! Learns from an array, and predicts with the best model: `cargo run --release --example arrays`.

use streamsweep::ndarray::{Array2, array};
use streamsweep::{Dataset, Engine, Experiment, Labels, Learner, Model, Prediction, Result, Sweep};

fn best_model(learner: Learner, data: &Dataset) -> Result<Model> {
    let mut experiment = Experiment::new([learner]);
    (experiment.permutations, experiment.data.intercept) = (3, true);
    let results = Sweep::new(&experiment, data)?.run(&Engine::new(&experiment.run)?)?;
    println!("the best setting: {:?}", results.best_params());
    Ok(results.best_model().expect("no stream overflows on these rows"))
}

fn main() -> Result<()> {
    // Points on a circle, which are "north" or "south".
    let x = Array2::from_shape_fn((200, 2), |(row, column)| (row as f64 + 1.57 * column as f64).cos());
    let y = Labels::names(x.column(1).iter().map(|&height| if height > 0.0 { "north" } else { "south" }));
    let data = Dataset::from_dense(x.view(), y)?;
    let new_rows = array![[0.0, 1.0], [0.1, -0.9]];

    let linear = best_model(Learner::new("pa1").with("c", [0.01, 0.1]), &data)?;
    println!("weights: {}", linear.weights().expect("it has no kernel").coefficients);
    println!("scores: {}", linear.scores(new_rows.view())?);

    let learner =
        Learner::new("pa1").with("c", [0.01, 0.1]).with("budget", 100).with("kernel", ["gaussian", "linear"]);
    let predictions = best_model(learner, &data)?.predict(new_rows.view())?;
    assert_eq!(predictions, array![Prediction::Label("north".into()), Prediction::Label("south".into())]);
    Ok(())
}
