//! Runs an experiment file with checkpoints, and opens its folder again: `cargo run --release --example folder`.

use streamsweep::{Engine, Event, Experiment, Folder, Stored, Sweep};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = tempfile::tempdir()?;
    let mut experiment = Experiment::read("experiments/quickstart.toml")?;
    experiment.output.out = Some(out.path().into());
    let sweep = Sweep::read(&experiment)?;
    Folder::claim(&sweep)?.run(&Engine::new(&experiment.run)?, |event| {
        if let Event::Warning(warning) = event {
            eprintln!("warning: {warning}");
        }
    })?;
    print!("{}", Stored::open(out.path())?.report()?.markdown(3));
    Ok(())
}
