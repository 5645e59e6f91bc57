//! The commands that write a results folder: `sweep`, `run`, `merge`, `study` and `report --rank-by`.

use streamsweep::{Conditions, Error, ErrorKind, Spelling, Study};
use streamsweep::{Engine, Experiment, Folder, Report, Result, Search, Stored, Sweep};

use super::arguments::{MergeArguments, StudyArguments};
use super::output::{print, tell};
use super::progress::Reporter;
use super::signals;

pub const LEADERS: usize = 10;

pub fn run(experiment: Experiment, is_dry: bool) -> Result<()> {
    experiment.check()?;
    let engine = Engine::new(&experiment.run)?;
    let sweep = Sweep::read_to_resume(&experiment)?;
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
    let mut experiment = arguments.run.over(arguments.moved.over(shards[0].experiment()?)?)?;
    experiment.output.out = Some(arguments.out);
    let sweep = Sweep::read(&experiment)?;
    shards[0].check_matches(&sweep)?;
    finish(&experiment, &sweep, &Engine::new(&experiment.run)?, &shards)
}

/// Ranks a stored experiment by another metric, by running it in its own folder and reusing the streams stored there.
pub fn rank_again(
    stored: &Stored,
    mut experiment: Experiment,
    metric: String,
    shows_leaders: bool,
) -> Result<()> {
    stored.check_matches(&Sweep::read(&experiment)?)?;
    experiment.rank_by = Some(metric);
    let folder = Some(stored.path().to_owned());
    (experiment.output.reuse, experiment.output.out) = (folder.clone(), folder);
    // Halving by another metric drops other settings.
    experiment.output.force = experiment.search == Search::Halving;
    let (sweep, engine) = (Sweep::read(&experiment)?, Engine::new(&experiment.run)?);
    if shows_leaders {
        return finish(&experiment, &sweep, &engine, &[]);
    }
    signals::watch(engine.interrupter(), true);
    Folder::claim(&sweep)?.run(&engine, |_| {}).map(drop)
}

pub fn study(arguments: StudyArguments) -> Result<()> {
    let study = Study::read(&arguments.study, |common| arguments.run.over(common))?;
    let engine = &Engine::new(&study.common.run)?;
    if arguments.dry_run {
        return study.plan(engine)?.iter().try_for_each(|line| print(Spelling::Flag.apply(line)));
    }
    let reporter = Reporter::new(study.common.output.quiet);
    signals::watch(engine.interrupter(), true);
    let (found, folder) = study
        .run(Conditions { data: None, engine, remote: None, writes: true }, |event| reporter.show(event))?;
    drop(reporter);
    print(found.text().trim_end())?;
    folder.inspect(|folder| tell(format!("the results are in {}", folder.display())));
    fail_if(found.has_failed(), "no learner finished on any data set")
}

fn finish(experiment: &Experiment, sweep: &Sweep, engine: &Engine, shards: &[Stored]) -> Result<()> {
    let mut folder = Folder::claim(sweep)?;
    signals::watch(engine.interrupter(), true);
    let reporter = Reporter::start(sweep, experiment.output.quiet);
    let results = match shards {
        [] => folder.run(engine, |event| reporter.show(event))?,
        _ => folder.merge(shards, engine, |event| reporter.show(event))?,
    };
    drop(reporter);
    match experiment.output.shard {
        Some(shard) => tell(format!("shard {shard} is done; `streamsweep merge` joins the shards")),
        None if experiment.chooses_learners() => print(Report::of(&results).best_of_each().trim_end())?,
        None => print(Report::of(&results).text(LEADERS).trim_end())?,
    }
    results.about_bounds().into_iter().for_each(tell);
    let (seconds, path) = (results.elapsed().as_secs_f64(), folder.path().display());
    tell(format!("ran in {seconds:.2} s; the results are in {path}"));
    fail_if(results.has_failed(), "every stream stopped early, so no setting has won")
}

pub fn fail_if(has_failed: bool, cause: &str) -> Result<()> {
    if has_failed {
        Err(Error::new(ErrorKind::Run, format!("{cause}; the warnings above say what to change")))
    } else {
        Ok(())
    }
}
