//! The rounds of the rules that keep state for each weight. `shaders/scaled.wgsl` is the twin.

use super::tile::Tile;
use super::weights::{Features, score};
use crate::data::{Entry, Example, Examples, Row, Task};
use crate::learner::confidence::{Spread, beta};
use crate::learner::task::{self, Contest, Verdict};
use crate::learner::{Direction, Push, RuleState, Section, update_coordinate, with_rule_state};
use crate::math::Lanes;

impl<V: Lanes, const N: usize> Tile<'_, V, N> {
    #[inline(always)]
    pub fn scaled_round(&mut self, task: Task, data: &Examples, example: &Example) {
        if !data.problem.has_one_score() {
            return self.contest_round::<true>(task, data, example);
        }
        let (row, y) = (&data.rows[example.first_row as usize], V::splat(self.token, example.y));
        let entries = data.entries_of(row);
        let f = score(self.token, &self.weights, Features { entries, are_ones: self.are_ones });
        let mut verdicts = [task::binary(f[0], y); N];
        for at in 0..N {
            verdicts[at] = task::one_score(task, f[at], y, &self.settings[at]);
        }
        if self.rests(
            task,
            #[inline(always)]
            |at, _| verdicts[at],
        ) {
            return;
        }
        let is_full = self.job.design.rule.state().has_covariances();
        let directions =
            if is_full { self.covarying_directions(entries) } else { self.directions(row, entries) };
        let steps = self.settle_scaled(task, &verdicts, &directions);
        if is_full {
            self.add_covarying(steps, &directions);
        } else {
            self.add_scaled(0, entries, steps, &directions);
        }
    }

    #[inline(always)]
    pub fn update_scaled_classes(
        &mut self,
        task: Task,
        data: &Examples,
        example: &Example,
        contests: &[Contest<V>; N],
        verdicts: &[Verdict<V>; N],
    ) {
        let (zero, row) = (V::splat(self.token, 0.0), &data.rows[example.first_row as usize]);
        let (entries, has_variances) = (data.entries_of(row), self.job.design.rule.state().has_variances());
        let mut spreads = [Spread::none(self.token); N];
        for output in 0..if has_variances { data.outputs } else { 0 } {
            let (class, mut chosen, mut is_wanted) = (zero.like(output as f32), [zero.nowhere(); N], false);
            for at in 0..N {
                chosen[at] = contests[at].r.eq(class) | contests[at].s.eq(class);
                is_wanted |= V::any(chosen[at]);
            }
            let own = self.spreads(output, if is_wanted { entries } else { &[] });
            for at in 0..N {
                spreads[at].join(own[at], chosen[at]);
            }
        }
        let mut directions = [Direction::along(self.token, row); N];
        for at in 0..N {
            let differ = !contests[at].r.eq(contests[at].s);
            directions[at] = if has_variances {
                spreads[at].direction(differ)
            } else {
                directions[at].between_classes(differ)
            };
        }
        let taus = self.settle_scaled(task, verdicts, &directions);
        for output in 0..data.outputs {
            let (class, mut steps) = (zero.like(output as f32), [zero; N]);
            for at in 0..N {
                steps[at] = taus[at].keep(contests[at].r.eq(class)) - taus[at].keep(contests[at].s.eq(class));
            }
            self.add_scaled(output, entries, steps, &directions);
        }
    }

    #[inline(always)]
    pub fn settle_scaled(
        &mut self,
        task: Task,
        verdicts: &[Verdict<V>; N],
        directions: &[Direction<V>; N],
    ) -> [V; N] {
        self.settle_in_full(
            task,
            #[inline(always)]
            |at, _| (verdicts[at], directions[at]),
            [V::splat(self.token, 0.0); N],
        )
    }

    #[inline(always)]
    fn spreads(&self, output: usize, entries: &[Entry]) -> [Spread<V>; N] {
        let variances = &self.weights[self.start_of(Section::Rule(0)) + output * self.job.data.features..];
        let mut spreads = [Spread::none(self.token); N];
        for entry in entries {
            let (own, x) = (&variances[entry.feature as usize], V::splat(self.token, entry.value));
            for at in 0..N {
                spreads[at].add(own[at] * x, x);
            }
        }
        spreads
    }

    /// Each stream's update direction along a row, where there is only one output.
    #[inline(always)]
    pub fn directions(&self, row: &Row, entries: &[Entry]) -> [Direction<V>; N] {
        let mut directions = [Direction::along(self.token, row); N];
        if self.job.design.rule.state().has_variances() {
            let spreads = self.spreads(0, entries);
            for at in 0..N {
                directions[at] = spreads[at].direction(V::uniform(self.token, true));
            }
        }
        directions
    }

    /// The β for each step, or `None` if every step is 0.
    #[inline(always)]
    pub fn betas(&self, steps: [V; N], directions: &[Direction<V>; N]) -> Option<[V; N]> {
        let (rule, mut betas, mut moving) = (self.job.design.rule, steps, steps[0].nowhere());
        for step in steps {
            moving = moving | step.abs().is_positive();
        }
        if !V::any(moving) {
            return None;
        }
        for at in 0..if rule.state().has_variances() { N } else { 0 } {
            betas[at] = beta(rule, &self.settings[at], steps[at].abs(), directions[at].q);
        }
        Some(betas)
    }

    #[inline(always)]
    pub fn add_scaled(
        &mut self,
        output: usize,
        entries: &[Entry],
        steps: [V; N],
        directions: &[Direction<V>; N],
    ) {
        let Some(betas) = self.betas(steps, directions) else { return };
        // A branch on this in the loop over the weights would slow every learner that does not forget.
        if self.job.design.forgets {
            self.push::<true>(output, entries, steps, betas)
        } else {
            self.push::<false>(output, entries, steps, betas)
        }
    }

    #[inline(always)]
    fn push<const FORGETS: bool>(&mut self, output: usize, entries: &[Entry], steps: [V; N], betas: [V; N]) {
        let (first, first_word) = (output * self.job.data.features, self.start_of(Section::Rule(0)));
        let stride = self.job.data.weights();
        with_rule_state!(self.job.design.rule.state(), STATE => for entry in entries {
            let (place, x) = (first + entry.feature as usize, V::splat(self.token, entry.value));
            let mut increments = steps;
            for at in 0..N {
                let mut words = [x; RuleState::MOST_WORDS];
                for (word, value) in words[..STATE.words()].iter_mut().enumerate() {
                    *value = self.weights[first_word + word * stride + place][at];
                }
                let push = Push { step: steps[at], beta: betas[at], forgets: FORGETS };
                increments[at] = update_coordinate(STATE, &self.settings[at], &mut words, [self.weights[place][at], x], push);
                for (word, &value) in words[..STATE.words()].iter().enumerate() {
                    self.weights[first_word + word * stride + place][at] = value;
                }
            }
            self.increase(place, increments);
        });
    }

    /// Adds to a weight, and to its total for averaging.
    #[inline(always)]
    pub fn increase(&mut self, place: usize, increments: [V; N]) {
        let w = &mut self.weights[place];
        for at in 0..N {
            w[at] = w[at] + increments[at];
        }
        if self.job.design.averages {
            let age = V::splat(self.token, (self.round - 1) as f32);
            let first = self.start_of(Section::Average);
            let total = &mut self.weights[first + place];
            for at in 0..N {
                total[at] = total[at] + increments[at] * age;
            }
        }
    }
}
