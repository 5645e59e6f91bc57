//! The rounds of a block, one after another, for one stream.

use std::array::from_ref;

use super::replace;
use super::sheet::Sheet;
use crate::backend::cpu::logged::Logged;
use crate::backend::{Job, Round, SMALLER_SUPPORT, Slot, State, Stream};
use crate::data::{Example, Task};
use crate::error::{Result, run_error};
use crate::learner::projection::update_usage;
use crate::learner::task::{self, Verdict};
use crate::learner::{Geometry, RoundInputs, Setting, Streams, decide};
use crate::math::{Lanes, SPAN, snap};

pub(super) struct Scan<'s, 'a, V: Lanes, const N: usize> {
    pub job: Job<'a>,
    pub stream: &'s Stream,
    pub state: &'s mut State,
    pub sheet: &'s mut Sheet<'a, V, N>,
}

/// The update that a round makes to the function.
struct Change {
    /// τ, with its sign.
    step: f32,
    joins: bool,
    /// The row's distance from the span of the support set.
    delta: f32,
    /// ‖v‖²
    q: f32,
}

/// The output to raise, and for a task with classes the one to lower.
type Outputs = (usize, Option<usize>);

impl<V: Lanes, const N: usize> Scan<'_, '_, V, N> {
    pub fn run(&mut self, mut log: Option<&mut Vec<Round>>) -> Result<()> {
        if !self.state.tally.running() {
            return Ok(());
        }
        self.sheet.catch_up(&self.state.support, 0);
        self.rescore_all();
        let mut formula_values = vec![[0.0]; self.job.design.formula_length()];
        for column in 0..self.sheet.tile.examples.len() {
            let (verdict, change, outputs) = self.count_round(column, &mut formula_values);
            if !self.state.tally.running() {
                break;
            }
            if let Some(log) = &mut log {
                log.push(
                    Logged::new(&verdict, change.step, change.q, change.delta, self.setting(column).weight)
                        .lane(0, self.sheet.tile.examples[column]),
                );
            }
            if let (r, Some(s)) = outputs
                && self.job.design.counts_predictions()
            {
                self.state.extra.resize(2 * self.job.data.outputs, 0.0);
                self.state.extra[if verdict.mistake { 2 * s + 1 } else { 2 * r }] += 1.0;
            }
            if self.job.design.averages {
                self.accumulate()?;
            }
            self.update(column, &change, outputs)?;
            if self.state.tally.rounds.is_multiple_of(SPAN) {
                self.state.tally.fold(self.job.design.problem.task, self.job.design.has_log_loss);
            }
        }
        Ok(())
    }

    fn rescore_all(&mut self) {
        (0..self.job.data.outputs).for_each(|output| self.sheet.rescore(self.state, output, 0));
    }

    /// The stream's setting in a column's round, adjusted for the example's weight.
    fn setting(&self, column: usize) -> Setting {
        let (Job { data, design, .. }, setting) = (self.job, &self.stream.setting);
        let example = &data.examples[self.sheet.tile.examples[column] as usize];
        if design.is_weighted { setting.weighted(design.rule, example.y, example.weight) } else { *setting }
    }

    fn count_round(
        &mut self,
        column: usize,
        formula_values: &mut [[f32; 1]],
    ) -> (Verdict<f32>, Change, Outputs) {
        let (Job { data, design, .. }, stream) = (self.job, self.stream);
        let example = self.sheet.tile.examples[column] as usize;
        let (verdict, (r, s)) = self.judge(&data.examples[example], column);
        let (verdict, rows) = (verdict.under(design.rule), self.state.tally.support);
        let row = Geometry::new(design, &stream.kernel, data.rows[example].q, self.sheet.p(column));
        let seen = RoundInputs {
            round: self.state.tally.rounds + 1,
            row,
            placement: row.place_for_one(design, &stream.maintenance, &verdict, rows),
            rows,
            verdict: &verdict,
            f: self.sheet.score(r, column),
            classes_differ: s.map(|s| s != r),
            spread: None,
        };
        let (setting, max_support) = (&self.setting(column), stream.maintenance.max_support as f32);
        let streams = Streams { setting, max_support, tally: &mut self.state.tally, formula_values };
        let change = decide(design, &stream.maintenance, streams, &seen);
        let joins = change.step != 0.0 && seen.placement.joins;
        (verdict, Change { step: change.step, joins, delta: row.delta, q: change.q }, (r, s))
    }

    fn judge(&self, example: &Example, column: usize) -> (Verdict<f32>, Outputs) {
        let (data, setting) = (self.job.data, &self.stream.setting);
        let f = |output| self.sheet.score(output, column);
        match data.problem.task {
            Task::Binary => (task::binary(f(0), example.y), (0, None)),
            Task::Regression => (task::regression(f(0), example.y, setting.theta), (0, None)),
            task => {
                let ([contest], [verdict]) =
                    task::contest(task, data, example, from_ref(setting), |option| [f(option)]);
                (verdict, (contest.r as usize, Some(contest.s as usize)))
            }
        }
    }

    /// Adds every weight to its total, by Kahan's summation.
    fn accumulate(&mut self) -> Result<()> {
        let State { weights, extra: totals, support, tally, .. } = self.state;
        for (&weight, [total, excess]) in weights.iter().zip(totals.as_chunks_mut().0) {
            let term = weight - *excess;
            let sum = *total + term;
            (*total, *excess) = (sum, (sum - *total) - term);
        }
        if self.job.retires(self.stream) {
            make_room(&mut support.retired, self.job.data.outputs)?;
            support.retired.resize(tally.rounds as usize * self.job.data.outputs, 0.0);
        }
        Ok(())
    }

    fn update(&mut self, column: usize, change: &Change, (r, s): Outputs) -> Result<()> {
        let (representation, before) = (self.job.design.representation, self.state.support.slots.len());
        if representation.projects() {
            self.project(column, change, (r, s))?;
        } else {
            self.observe(column);
        }
        if change.joins {
            self.join(column, change, (r, s))?;
        }
        let overflows = self.state.support.slots.len() > self.stream.maintenance.budget as usize;
        if overflows && representation.projects() {
            replace::remove_least_worth(self.state, self.job.data.outputs);
        } else if overflows {
            self.discard();
        }
        if change.joins && representation.projects() {
            self.sheet.catch_up(&self.state.support, column + 1);
        }
        if overflows || representation.decays() {
            self.rescore_all();
        } else if change.step != 0.0 {
            for output in [r].into_iter().chain(s) {
                self.sheet.rescore(self.state, output, if representation.projects() { 0 } else { before });
            }
        }
        Ok(())
    }

    /// w += τ z, and L gains the row (z, δ) if the example joins.
    fn project(&mut self, column: usize, change: &Change, (r, s): Outputs) -> Result<()> {
        let State { weights, support, .. } = self.state;
        if self.stream.maintenance.replaces != 0 {
            for slot in &mut support.slots {
                let k = self.stream.kernel.plain(self.sheet.value(slot.example, column));
                slot.statistic = update_usage(slot.statistic, k);
            }
        }
        if change.step != 0.0 {
            for (w, z) in weights.chunks_exact_mut(self.job.data.outputs).zip(self.sheet.coordinates(column))
            {
                let increment = snap(change.step * z);
                w[r] += increment;
                s.inspect(|&s| w[s] -= increment);
            }
        }
        if change.joins {
            make_room(&mut support.factor, support.slots.len() + 1)?;
            support.factor.extend(self.sheet.coordinates(column).chain([change.delta]));
        }
        Ok(())
    }

    fn join(&mut self, column: usize, change: &Change, (r, s): Outputs) -> Result<()> {
        let (State { weights, extra: totals, support, tally, .. }, outputs) =
            (&mut *self.state, self.job.data.outputs);
        let projects = self.job.design.representation.projects();
        let weight = if projects { snap(change.step * change.delta) } else { change.step };
        make_room(weights, outputs)?;
        weights.extend((0..outputs).map(|output| match output {
            _ if output == r => weight,
            _ if Some(output) == s => 0.0 - weight,
            _ => 0.0,
        }));
        totals.resize(weights.len() * (self.job.design.layout().words_per_weight() - 1), 0.0);
        let statistic = match self.stream.maintenance.replaces {
            0 => 0.0,
            _ => support.slots.iter().fold(0.0, |most, slot| slot.statistic.max(most)),
        };
        let example = self.sheet.tile.examples[column];
        support.slots.push(Slot { example, born: tally.rounds - 1, statistic });
        self.sheet.tile.require([example]);
        self.enrol(column, weight)
    }
}

/// Grows by a quarter at a time, and fails with advice where a push would abort the process.
pub(super) fn make_room<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    if values.capacity() - values.len() >= more {
        return Ok(());
    }
    let reserved = values.try_reserve_exact(more.max(values.len() / 4));
    reserved.map_err(|_| run_error!("a support set has outgrown this machine's memory; {SMALLER_SUPPORT}"))
}
