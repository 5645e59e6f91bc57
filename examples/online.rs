//! One learner that takes its rows in pieces, and is stored in between: `cargo run --release --example online`.

use streamsweep::ndarray::{Array2, array};
use streamsweep::{Dataset, Engine, Experiment, Labels, Learner, Online, Result};

fn main() -> Result<()> {
    let experiment = Experiment::new([Learner::new("arow").with("r", 1)]);
    let engine = Engine::new(&experiment.run)?;
    let mut stored = Online::new(&experiment, 2, Labels::numbers([-1, 1]))?.to_bytes()?;
    for day in 0..3 {
        let x = Array2::from_shape_fn((100, 2), |(row, column)| {
            ((100 * day + row) as f64 + 1.57 * column as f64).cos()
        });
        let y = Labels::numbers(x.column(0).mapv(f64::signum));
        let mut learner = Online::from_bytes(&stored)?;
        learner.learn(&engine, &Dataset::from_dense(x.view(), y)?, |_| {})?;
        println!(
            "day {day}: {:?}, and (1, 0) scores {}",
            learner.counts(),
            learner.scores(array![[1.0, 0.0]].view())?
        );
        stored = learner.to_bytes()?;
    }
    Ok(())
}
