//! Runs the sweeps that a study or a refining search is made of, here or elsewhere, and keeps what each has found.

use super::plan::Plan;
use super::refine::refine;
use super::stages::{self, Earlier};
use crate::engine::{Engine, Event};
use crate::error::Result;
use crate::experiment::{Search, Sweep};
use crate::results::Results;
use crate::store::{SavedWork, Steps, unpack_parts};

/// Runs a sweep elsewhere, and returns each shard's [`Results::part`].
pub type Remote<'a> = dyn FnMut(&Sweep) -> Result<Vec<Vec<u8>>> + 'a;

pub(super) struct Series<'a, 'r> {
    pub engine: &'a Engine,
    pub remote: Option<&'a mut Remote<'r>>,
    pub steps: Option<&'a mut Steps>,
}

impl Series<'_, '_> {
    /// Runs a plan, whose sweep may have a refining search.
    pub fn run(&mut self, plan: &Plan, observer: &mut dyn FnMut(Event)) -> Result<Results> {
        if plan.sweep.experiment.search != Search::Refine {
            return self.run_once(plan, observer);
        }
        let started = std::time::Instant::now();
        let (mut used, mut earlier_rounds) = (Vec::new(), 0);
        let (last, finished) = refine(plan.sweep, plan.metric, &mut |step, [done, share]| {
            let show = &mut |event: Event| match event {
                Event::Progress(own) => observer(Event::Progress(done + own * share)),
                Event::Note(note) if !note.starts_with("resuming") => {}
                _ => observer(event),
            };
            let results = self
                .run_once(&Plan { has_curves: plan.has_curves, is_whole: false, ..Plan::new(step)? }, show)?;
            used.extend_from_slice(&results.used);
            earlier_rounds += results.earlier_rounds;
            Ok(results)
        })?;
        last.notes().last().inspect(|note| observer(Event::Note(note)));
        let plan = Plan { has_curves: plan.has_curves, is_whole: plan.is_whole, ..Plan::new(&last)? };
        let earlier = Earlier { shards: vec![finished], ..Earlier::default() };
        Ok(stages::run(&plan, self.engine, earlier, None, observer)?.after_steps(
            used,
            earlier_rounds,
            started.elapsed(),
        ))
    }

    fn run_once(&mut self, plan: &Plan, observer: &mut dyn FnMut(Event)) -> Result<Results> {
        let (Self { engine, remote, steps }, sweep) = (self, plan.sweep);
        if let Some(finished) = steps.as_mut().and_then(|steps| steps.finished(sweep)) {
            return stages::run(
                plan,
                engine,
                Earlier { checkpoint: SavedWork::of(finished), ..Earlier::default() },
                None,
                observer,
            );
        }
        let remote = remote.as_mut().filter(|_| sweep.experiment.search == Search::Grid);
        let shards =
            unpack_parts(sweep, &remote.map(|remote| remote(sweep)).transpose()?.unwrap_or_default())?;
        let (mut checkpoints, checkpoint) =
            steps.as_ref().map(|steps| steps.checkpoints(sweep)).transpose()?.unzip();
        let earlier = Earlier { checkpoint: checkpoint.unwrap_or_default(), shards };
        let results = stages::run(plan, engine, earlier, checkpoints.as_mut(), observer)?;
        steps.iter_mut().try_for_each(|steps| steps.keep(&results))?;
        checkpoints.iter().try_for_each(|checkpoints| checkpoints.discard())?;
        Ok(results)
    }
}
