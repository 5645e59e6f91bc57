//! Sweeps γ₁ × κ × η on a data file, and prints the best settings: `cargo run --release --example sweep`.

use streamsweep::{Dataset, Engine, Experiment, Learner, Report, Result, Results, Scale, Sweep};

/// The results own all that they need, so a function can return them.
fn sweep(path: &str) -> Result<Results> {
    let learner = Learner::new("general")
        .with("gamma", "auto")
        .with("join", "novel")
        .with("gamma1", "lin:0.2:1.8:5")
        .with("kappa", [0.01, 0.1])
        .with("eta", [0.5, 0.7]);
    let mut experiment = Experiment::new([learner]);
    experiment.permutations = 3;
    experiment.data.scale = Scale::Standard;
    let data = Dataset::read(path, &experiment.data)?;
    Sweep::new(&experiment, data)?.run(&Engine::new(&experiment.run)?)
}

fn main() -> Result<()> {
    let results = sweep("experiments/data/spambase.svm.gz")?;
    print!("{}", Report::of(&results).text(5));
    let best = results.best_params();
    println!("the best has gamma1 = {}, kappa = {} and eta = {}", best["gamma1"], best["kappa"], best["eta"]);
    Ok(())
}
