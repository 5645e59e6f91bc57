//! The sequence of stages that every sweep goes through, whether it is new, resumed or merged.

use std::time::Instant;

use super::advance::Run;
use super::halving::halve;
use super::plan::{Plan, records_curves, runs_of};
use super::score::{Scored, score};
use super::shortlist::Shortlist;
use super::work::WorkDone;
use crate::engine::{Engine, Event, Outcome, Session};
use crate::error::{ErrorKind, Result, run_error};
use crate::experiment::Search;
use crate::results::{Findings, Results};
use crate::store::{Checkpoints, Finished, SavedWork};
use crate::words::counted;

/// Work that need not be done again.
#[derive(Default)]
pub(super) struct Earlier {
    pub checkpoint: SavedWork,
    pub shards: Vec<Finished>,
}

pub(super) fn run(
    plan: &Plan,
    engine: &Engine,
    earlier: Earlier,
    checkpoints: Option<&mut Checkpoints>,
    observer: &mut dyn FnMut(Event),
) -> Result<Results> {
    let (sweep, started) = (plan.sweep, Instant::now());
    let work = WorkDone::new(sweep, Shortlist::new(sweep, plan.metric, engine.memory()), checkpoints)?;
    let mut run = Run { session: Session::new(engine, sweep, observer), work };
    let streams = sweep.streams_of(sweep.experiment.output.shard);

    plan.metric.note(sweep).inspect(|note| run.session.tell(Event::Note(note)));
    load(&mut run, earlier);
    let mut earlier_rounds = run.work.rounds_done();
    let scored = loop {
        match advance_and_score(&mut run, plan, &streams, &mut earlier_rounds) {
            Err(audit) if audit.kind == ErrorKind::WrongBits => {
                let suspects = std::mem::take(&mut run.session.suspects);
                // With halving, a faulty device's results may have decided which settings survived, so discard every stream.
                run.work.forget(if sweep.experiment.search == Search::Halving {
                    &streams
                } else {
                    &suspects
                })?;
                run.session.go_on_after(audit)?;
            }
            ended => break ended?,
        }
    };
    run.session.report_stages();
    summarise(run, plan, streams, scored, started, earlier_rounds)
}

fn advance_and_score(
    run: &mut Run,
    plan: &Plan,
    streams: &[usize],
    earlier_rounds: &mut u64,
) -> Result<Scored> {
    let (sweep, memory) = (plan.sweep, run.session.engine.memory());
    expect(run, plan, streams);
    let survivors = (sweep.experiment.search == Search::Halving).then(|| halve(run)).transpose()?;
    let streams = survivors.as_deref().unwrap_or(streams);
    *earlier_rounds += reuse(run, plan, streams);
    let begun_without = run.work.settings_without_curves(sweep);
    let has_curves = |setting| {
        plan.has_curves
            && !begun_without.contains(&setting)
            && !plan.reused.outcomes.contains_key(&setting)
            && records_curves(sweep, sweep.grid_of(setting))
    };
    run.find_outcomes(streams, &has_curves, &|stream| plan.keeps_function(stream, memory))?;
    if plan.is_shard() { Ok(Scored::default()) } else { score(run, plan) }
}

/// Copies the outcomes that the `--reuse` folder has for `streams`, and returns their total rounds.
fn reuse(Run { session, work }: &mut Run, Plan { sweep, reused, .. }: &Plan, streams: &[usize]) -> u64 {
    let Some(folder) = &sweep.experiment.output.reuse else { return 0 };
    let (mut count, mut rounds) = (0, 0);
    for &stream in streams {
        let stored = reused.outcomes.get(&sweep.setting_of(stream)).map(|own| &own[stream % sweep.orders()]);
        if let Some(outcome) =
            stored.filter(|_| work.outcomes[stream].as_ref().is_none_or(Outcome::is_dropped))
        {
            work.outcomes[stream] = Some(outcome.clone());
            session.done += sweep.typical_cost(sweep.grid_of_stream(stream));
            (count, rounds) = (count + 1, rounds + u64::from(outcome.tally.rounds));
        }
    }
    session.tell(Event::Note(&format!(
        "reusing {count} of {} from {}",
        counted(streams.len(), "stream"),
        folder.display()
    )));
    reused.remark.iter().for_each(|remark| session.tell(Event::Note(remark)));
    rounds
}

fn load(Run { session, work }: &mut Run, Earlier { checkpoint, shards }: Earlier) {
    for path in &checkpoint.damaged {
        let warning = format!("the checkpoint {} is damaged, so its work is done again", path.display());
        session.tell(Event::Warning(&warning));
    }
    let (sweep, sorts) = (session.sweep, session.sweep.experiment.sorts_scores());
    for mut finished in checkpoint.finished {
        let is_whole =
            |stream, outcome: &Outcome| !outcome.lacks_figures(&sweep.grid_of_stream(stream).design, sorts);
        finished.outcomes.retain(|(stream, outcome)| *stream < sweep.streams() && is_whole(*stream, outcome));
        work.restore(finished, sorts);
    }
    work.waves = checkpoint.waves;
    work.note_resumed();
    let finished = work.outcomes.iter().flatten().count();
    let under_way: usize = work.waves.1.iter().map(|wave| wave.streams.len()).sum();
    if finished + under_way > 0 {
        session.tell(Event::Note(&format!(
            "resuming: {finished} streams are finished, and {under_way} under way"
        )));
    }
    shards.into_iter().for_each(|finished| work.restore(finished, sorts));
}

/// Estimates the total work and the work already done, for reporting progress.
fn expect(Run { session, work }: &mut Run, plan: &Plan, streams: &[usize]) {
    (session.expected, session.done) = (0.0, 0.0);
    for grid in &plan.sweep.grids {
        let (own, cost) = (plan.sweep.within(grid, streams), plan.sweep.typical_cost(grid));
        session.expected += cost * runs_of(plan.sweep, grid, own.len()) as f64;
        let rounds: f64 = own
            .iter()
            .flat_map(|&stream| &work.outcomes[stream])
            .map(|own| f64::from(own.tally.rounds))
            .sum();
        session.done += cost * rounds / f64::from(plan.sweep.rounds_on(&plan.sweep.whole.examples));
    }
}

fn summarise(
    Run { mut session, work }: Run,
    plan: &Plan,
    streams: Vec<usize>,
    Scored { ranking, with_curves, functions, best_state, reused_models, comparator_losses }: Scored,
    started: Instant,
    earlier_rounds: u64,
) -> Result<Results> {
    let own = work.outcomes.into_iter().enumerate().filter(|(at, _)| streams.binary_search(at).is_ok());
    let outcomes: Vec<_> = own.filter_map(|(_, outcome)| outcome).collect();
    if outcomes.len() != streams.len() {
        return Err(run_error!("some streams gave no outcome; run again with --force"));
    }
    let certified = work.certificates.into_iter().filter(|_| plan.certifier.is_some() && !plan.is_shard());
    let certificates = certified.map(|(stream, (_, found))| (stream, found)).collect();
    let Plan { sweep, metric, .. } = *plan;
    let found = Findings {
        sweep: sweep.clone(),
        streams,
        outcomes,
        metric,
        ranking,
        with_curves,
        certificates,
        comparator_losses,
        functions,
        reused_models,
        leader: None,
    };
    let (mut used, pool) = (std::mem::take(&mut session.used), session.engine.cpu.pool.clone());
    used.retain(|usage| usage.waves > 0 || usage.failure.is_some());
    let mut results = Results::summarise(found, used, started.elapsed(), earlier_rounds, pool);
    results.best_state = best_state;
    session.tell(Event::Progress(1.0));
    results
        .warnings()
        .iter()
        .filter(|_| plan.is_whole)
        .for_each(|warning| session.tell(Event::Warning(warning)));
    Ok(results)
}
