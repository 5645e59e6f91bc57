//! One round of a tile: score, settle, update.
//!
//! Plain indexed loops stand where iterator adaptors would, because a closure that is not inlined loses the
//! instruction set.

use super::tile::Tile;
use super::weights::{score, update};
use crate::backend::cpu::logged::Logged;
use crate::data::{Entry, Example, Examples, Row, Task};
use crate::learner::task::{self, Contest, Verdict};
use crate::learner::{Direction, Interval, Setting, choose_step, settle};
use crate::math::Lanes;

impl<V: Lanes, const N: usize> Tile<'_, V, N> {
    /// Counts a round for every stream, and returns the steps with their signs.
    #[inline(always)]
    pub fn settle(
        &mut self,
        task: Task,
        judge: impl Fn(usize, &Setting<V>) -> (Verdict<V>, Direction<V>),
    ) -> [V; N] {
        let zero = V::splat(self.token, 0.0);
        let mut steps = [zero; N];
        if let Some(formula) = &self.job.design.formula {
            let mut intervals = [Interval { loss: zero, q: zero, upper: zero, floor: zero }; N];
            for (at, setting) in self.settings.iter().enumerate() {
                let (verdict, direction) = judge(at, setting);
                intervals[at] = Interval::new(setting, &verdict, &direction);
            }
            steps = formula.propose(&self.settings, &intervals, self.round, &mut self.formula_values);
        }
        for (at, setting) in self.settings.iter().enumerate() {
            let (verdict, direction) = judge(at, setting);
            let verdict = verdict.under(self.job.design.rule);
            let interval = Interval::new(setting, &verdict, &direction);
            let step = choose_step(self.job.design.rule, setting, &verdict, interval, steps[at]);
            steps[at] = verdict.sign * settle(task, &verdict, &step, &direction, &mut self.tallies[at]);
        }
        if let Some(log) = &mut self.log {
            for (at, setting) in self.settings.iter().enumerate() {
                let (verdict, direction) = judge(at, setting);
                log.push(Logged::new(&verdict, steps[at], direction.q, zero));
            }
        }
        steps
    }

    /// Adds steps along a row to an output.
    #[inline(always)]
    pub fn add(&mut self, output: usize, row: &Row, entries: &[Entry], mut steps: [V; N]) {
        let (first, count) = (output * self.job.data.features, self.job.data.weights());
        update(&mut self.weights[first..], row, entries, steps);
        if self.job.design.averages {
            for step in &mut steps {
                *step = *step * step.like((self.round - 1) as f32);
            }
            update(&mut self.weights[count + first..], row, entries, steps);
        }
    }

    /// Binary classification and regression.
    #[inline(always)]
    pub fn one_score_round(&mut self, task: Task, data: &Examples, example: &Example) {
        let token = self.token;
        let row = &data.rows[example.first_row as usize];
        let entries = data.entries_of(row);
        let (y, direction) = (V::splat(token, example.y), Direction::along(token, row));
        let f = score(token, &self.weights, entries);
        let steps = self.settle(
            task,
            #[inline(always)]
            |at, setting| match task {
                Task::Binary => (task::binary(f[at], y), direction),
                _ => (task::regression(f[at], y, setting.theta), direction),
            },
        );
        self.add(0, row, entries, steps);
    }

    /// The tasks that raise one option and lower another.
    #[inline(always)]
    pub fn contest_round(&mut self, task: Task, data: &Examples, example: &Example) {
        let (contests, verdicts) = task::contest(
            task,
            data,
            example,
            &self.settings,
            #[inline(always)]
            |option| self.score_option(data, example, option),
        );
        if data.problem.candidates {
            self.update_candidates(task, data, example, &contests, &verdicts);
        } else {
            self.update_classes(task, data, example, &contests, &verdicts);
        }
    }

    #[inline(always)]
    fn score_option(&self, data: &Examples, example: &Example, option: usize) -> [V; N] {
        let (output, row) = if data.problem.candidates { (0, option) } else { (option, 0) };
        score(
            self.token,
            &self.weights[output * data.features..],
            data.entries_of(&data.rows_of(example)[row]),
        )
    }

    #[inline(always)]
    fn update_classes(
        &mut self,
        task: Task,
        data: &Examples,
        example: &Example,
        contests: &[Contest<V>; N],
        verdicts: &[Verdict<V>; N],
    ) {
        let zero = V::splat(self.token, 0.0);
        let row = &data.rows[example.first_row as usize];
        let along = Direction::along(self.token, row);
        let taus = self.settle(
            task,
            #[inline(always)]
            |at, _| (verdicts[at], along.between_classes(!contests[at].r.eq(contests[at].s))),
        );
        let mut moving = zero.nowhere();
        for tau in taus {
            moving = moving | tau.is_positive();
        }
        if !V::any(moving) {
            return;
        }
        for output in 0..data.outputs {
            let (class, mut steps) = (zero.like(output as f32), [zero; N]);
            for at in 0..N {
                steps[at] = taus[at].keep(contests[at].r.eq(class)) - taus[at].keep(contests[at].s.eq(class));
            }
            self.add(output, row, data.entries_of(row), steps);
        }
    }
}
