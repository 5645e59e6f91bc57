//! Learns a whole grid from batches of rows as they come, and predicts each row with the setting that leads.

use streamsweep::{Dataset, Engine, Experiment, Learner, LiveOptions, LiveSweep, Report, Result};

fn main() -> Result<()> {
    let mut experiment =
        Experiment::new([Learner::new("arow").with("r", "log:0.1:100:4").with("forget", [0.0, 0.01])]);
    (experiment.data.intercept, experiment.data.bits) = (true, Some(4));
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/data/drift.svm.gz");
    let (data, engine) =
        (Dataset::read(path, &LiveSweep::reading_options(&experiment)?)?, Engine::new(&experiment.run)?);

    let mut live = LiveSweep::new(&experiment, &LiveOptions::default(), &data, &engine)?;
    for start in (0..data.rows()).step_by(5000) {
        let forecasts = live.predict_and_learn(&engine, &data.part(start..data.rows().min(start + 5000)))?;
        println!(
            "row {start} was predicted as {}; setting {} leads now",
            forecasts[0].0,
            live.leading_setting(&engine)?
        );
    }
    println!("{}", Report::of(&live.results(&engine)?).about_leader().unwrap_or_default());
    Ok(())
}
