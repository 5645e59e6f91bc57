//! One round of a tile: score, choose the step, update.
//!
//! Indexed loops are used instead of iterator adaptors, because a closure that is not inlined is compiled without the
//! chosen SIMD instruction set.

use super::tile::Tile;
use super::weights::{Features, reach, score, update, update_and_score};
use crate::data::{Entry, Example, Examples, Row, Task};
use crate::learner::task::{self, Contest, Verdict};
use crate::learner::{Direction, Rule, Section};
use crate::math::Lanes;

impl<V: Lanes, const N: usize> Tile<'_, V, N> {
    /// Adds steps along a row to an output.
    #[inline(always)]
    pub fn add(&mut self, output: usize, row: &Row, entries: &[Entry], mut steps: [V; N]) {
        let (first, average) = (output * self.job.data.features, self.start_of(Section::Average));
        let x = Features { entries, are_ones: self.are_ones };
        update(&mut self.weights[first..], x, row, steps);
        if self.job.design.averages {
            for step in &mut steps {
                *step = *step * step.like((self.round - 1) as f32);
            }
            update(&mut self.weights[average + first..], x, row, steps);
        }
    }

    /// Binary classification and regression. `scored` holds this round's scores if the previous round computed them.
    #[inline(always)]
    pub fn one_score_round(
        &mut self,
        task: Task,
        data: &Examples,
        example: &Example,
        next: Option<&Example>,
        scored: &mut Option<[V; N]>,
    ) {
        let token = self.token;
        let row = &data.rows[example.first_row as usize];
        let entries = data.entries_of(row);
        let (y, direction) = (V::splat(token, example.y), Direction::along(token, row));
        let f = match scored.take() {
            Some(f) => f,
            None => score(token, &self.weights, Features { entries, are_ones: self.are_ones }),
        };
        if self.rests(
            task,
            #[inline(always)]
            |at, setting| task::one_score(task, f[at], y, setting),
        ) {
            return;
        }
        let steps = self.settle(
            task,
            #[inline(always)]
            |at, setting| (task::one_score(task, f[at], y, setting), direction),
        );
        if entries.len() == self.weights.len()
            && let Some(next) = next.map(|next| &data.rows[next.first_row as usize])
            && data.entries_of(next).len() == entries.len()
            && reach(row, &steps) == (true, false)
        {
            *scored = Some(update_and_score(&mut self.weights, [entries, data.entries_of(next)], steps));
        } else {
            self.add(0, row, entries, steps);
        }
    }

    /// The tasks that raise one option and lower another.
    #[inline(always)]
    pub fn contest_round<const SCALED: bool>(&mut self, task: Task, data: &Examples, example: &Example) {
        let (contests, verdicts) = task::contest(
            task,
            data,
            example,
            &self.settings,
            #[inline(always)]
            |option| self.score_option(data, example, option),
        );
        if self.rests(
            task,
            #[inline(always)]
            |at, _| verdicts[at],
        ) {
        } else if data.problem.candidates {
            self.update_candidates::<SCALED>(task, data, example, &contests, &verdicts);
        } else if SCALED {
            self.update_scaled_classes(task, data, example, &contests, &verdicts);
        } else {
            self.update_classes(task, data, example, &contests, &verdicts);
        }
        if !SCALED && self.job.design.counts_predictions() {
            self.count_predictions(&contests, &verdicts);
        }
    }

    #[inline(always)]
    fn count_predictions(&mut self, contests: &[Contest<V>; N], verdicts: &[Verdict<V>; N]) {
        let (one, first) = (V::splat(self.token, 1.0), self.start_of(Section::Predictions));
        for at in 0..N {
            let (Contest { r, s, .. }, running) = (contests[at], self.tallies[at].running());
            let place = V::select(verdicts[at].under(Rule::Evaluate).mistake, s + s + one, r + r);
            for (own, counts) in self.weights[first..].iter_mut().enumerate() {
                counts[at] = counts[at] + one.keep(running & place.eq(one.like(own as f32)));
            }
        }
    }

    #[inline(always)]
    fn score_option(&self, data: &Examples, example: &Example, option: usize) -> [V; N] {
        let (output, row) = if data.problem.candidates { (0, option) } else { (option, 0) };
        let x = Features { entries: data.entries_of(&data.rows_of(example)[row]), are_ones: self.are_ones };
        score(self.token, &self.weights[output * data.features..], x)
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
            if !self.are_ones || reach(row, &steps).0 {
                self.add(output, row, data.entries_of(row), steps);
            }
        }
    }
}
