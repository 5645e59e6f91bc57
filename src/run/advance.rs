//! Runs streams for their outcomes or functions, skipping those whose results are already in [`WorkDone`].

use std::collections::BTreeMap;

use super::work::WorkDone;
use crate::backend::{Function, State};
use crate::data::Prepared;
use crate::engine::{Outcome, Pass, Session};
use crate::error::Result;
use crate::results::curves;
use crate::store::Purpose;

pub(super) struct Run<'a, 'k> {
    pub session: Session<'a>,
    pub work: WorkDone<'k>,
}

impl Run<'_, '_> {
    fn finish(&mut self, purpose: Purpose, pass: &Pass, mut streams: Vec<usize>) -> Result<()> {
        let sweep = self.session.sweep;
        (self.work.purpose, self.work.drops) = (purpose, pass.last < sweep.rounds_on(pass.data));
        let records_first_epoch = purpose == Purpose::Outcome && sweep.experiment.rates_first_epoch();
        let pass = &Pass { records_first_epoch, ..*pass };
        let paused = self.work.take_waves(sweep, pass, &mut streams);
        self.session.advance(pass, streams, paused, sweep.rounds_on(pass.data), &mut self.work).map(drop)
    }

    /// Runs each of the ascending `streams` to its fold's round in `last`, and marks it as dropped there.
    pub fn drop_at(&mut self, streams: &[usize], last: &[u32]) -> Result<()> {
        let sweep = self.session.sweep;
        for (fold, &last) in last.iter().enumerate() {
            let own = Vec::from_iter(streams.iter().copied().filter(|&stream| sweep.fold_of(stream) == fold));
            let Some(data) = (!own.is_empty()).then(|| sweep.data_of(fold)).transpose()? else { continue };
            for grid in &sweep.grids {
                let pass = Pass { last, ..Pass::new(grid, &data.examples) };
                self.finish(Purpose::Outcome, &pass, sweep.within(grid, &own).into())?;
            }
        }
        Ok(())
    }

    /// Runs each of the ascending `streams` that lacks a final outcome, or lacks the history that its curves need.
    pub fn find_outcomes(
        &mut self,
        streams: &[usize],
        has_curves: &dyn Fn(usize) -> bool,
        wants_function: &(dyn Fn(usize) -> bool + Sync),
    ) -> Result<()> {
        let sweep = self.session.sweep;
        let stops = curves::stops_by_fold(sweep);
        let has_history = |stream: usize| {
            stream % sweep.orders() < curves::MOST_ORDERS && has_curves(sweep.setting_of(stream))
        };
        let mut by_fold = vec![Vec::new(); sweep.folds()];
        for &stream in streams {
            let fold = sweep.fold_of(stream);
            let is_whole = |outcome: &Outcome| {
                let reached = stops[fold].partition_point(|&stop| stop <= outcome.tally.rounds);
                !outcome.is_dropped() && (!has_history(stream) || outcome.history.len() == reached)
            };
            by_fold[fold]
                .extend((!self.work.outcomes[stream].as_ref().is_some_and(is_whole)).then_some(stream));
        }
        for (fold, streams) in by_fold.iter().enumerate().filter(|(_, streams)| !streams.is_empty()) {
            let data = &sweep.data_of(fold)?;
            for grid in &sweep.grids {
                let pass = Pass {
                    held_out: data.held_out.as_ref(),
                    wants_function,
                    wants_state: wants_function,
                    defers_functions: true,
                    ..Pass::new(grid, &data.examples)
                };
                let (with, without) =
                    sweep.within(grid, streams).iter().partition(|&&stream| has_history(stream));
                self.finish(Purpose::Outcome, &Pass { stops: &stops[fold], ..pass }, with)?;
                self.finish(Purpose::Outcome, &pass, without)?;
            }
        }
        Ok(())
    }

    /// The functions that some streams learn from `data`, and the first one's state if it is at hand. A stream that stops
    /// early has neither.
    pub fn find_functions(
        &mut self,
        purpose: Purpose,
        data: &Prepared,
        streams: &[usize],
    ) -> Result<(BTreeMap<usize, Function>, Option<State>)> {
        let sweep = self.session.sweep;
        let mut missing =
            Vec::from_iter(streams.iter().copied().filter(|at| !self.work.functions.contains_key(at)));
        missing.sort_unstable();
        self.work.functions.extend(self.work.shortlist.functions(&data.examples, &missing));
        missing.retain(|stream| !self.work.functions.contains_key(stream));
        let first = streams.first().copied().filter(|_| purpose == Purpose::Model);
        let wants_state = &|stream| Some(stream) == first;
        // The first stream's state must not be crowded out.
        if first.is_some_and(|first| missing.contains(&first)) {
            self.work.shortlist.clear();
        }
        for grid in &sweep.grids {
            let pass = Pass { wants_function: &|_| true, wants_state, ..Pass::new(grid, &data.examples) };
            self.finish(purpose, &pass, sweep.within(grid, &missing).into())?;
        }
        let state = first.and_then(|first| self.work.shortlist.get(first));
        let found =
            streams.iter().filter_map(|&at| Some((at, self.work.functions.get(&at)?.clone()))).collect();
        // With folds, one stream number can mean a function of a fold or of all the data, so functions are not cached.
        if sweep.folds() > 1 {
            self.work.functions.clear();
            self.work.shortlist.clear();
        }
        Ok((found, state))
    }
}
