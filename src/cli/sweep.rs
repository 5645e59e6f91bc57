//! The commands that write a results folder: `sweep`, `run` and `merge`.

use streamsweep::{Dataset, Engine, Experiment, Folder, Report, Result, Stored, Sweep, frontend};

use super::arguments::MergeArguments;
use super::output::{print, tell};
use super::progress::Reporter;
use super::signals;

const LEADERS: usize = 10;

pub fn run((experiment, is_dry): (Experiment, bool)) -> Result<()> {
    experiment.check()?;
    let engine = Engine::new(&experiment.run)?;
    let sweep = Sweep::new(&experiment, &Dataset::read(&experiment.data)?)?;
    if is_dry {
        drop(Reporter::start(&sweep, true));
        print(format!("streams: {}", sweep.streams()))?;
        return sweep.plan(&engine)?.into_iter().try_for_each(print);
    }
    finish(&experiment, &sweep, &engine, &[])
}

pub fn merge(arguments: MergeArguments) -> Result<()> {
    let shards = arguments.shards.iter().map(Stored::open).collect::<Result<Vec<_>>>()?;
    Stored::check_shards(&shards)?;
    let mut experiment = arguments.run.over(arguments.moved.experiment(&shards[0])?)?;
    experiment.run.out = Some(arguments.out);
    let sweep = Sweep::new(&experiment, &Dataset::read(&experiment.data)?)?;
    shards[0].check_matches(&sweep)?;
    finish(&experiment, &sweep, &Engine::new(&experiment.run)?, &shards)
}

fn finish(experiment: &Experiment, sweep: &Sweep, engine: &Engine, shards: &[Stored]) -> Result<()> {
    let mut folder = Folder::claim(sweep)?;
    signals::watch(engine.interrupter());
    let reporter = Reporter::start(sweep, experiment.run.quiet);
    let results = match shards {
        [] => folder.run(engine, |event| reporter.show(event))?,
        _ => folder.merge(shards, engine, |event| reporter.show(event))?,
    };
    drop(reporter);
    match experiment.run.shard {
        Some(shard) => tell(format!("shard {shard} is done; `streamsweep merge` joins the shards")),
        None => print(Report::of(&results).text(LEADERS).trim_end())?,
    }
    frontend::about_bounds(&results).into_iter().for_each(tell);
    let (seconds, path) = (results.elapsed().as_secs_f64(), folder.path().display());
    tell(format!("ran in {seconds:.2} s; the results are in {path}"));
    Ok(())
}
