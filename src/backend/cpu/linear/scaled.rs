//! The rounds of the rules that keep state for each weight. `shaders/scaled.wgsl` is the twin.

use super::tile::Tile;
use super::weights::{Features, Values, score};
use crate::data::{Example, Examples, Task};
use crate::learner::confidence::{Spread, beta};
use crate::learner::task::{self, Contest, Verdict};
use crate::learner::{Direction, Push, RuleState, Section, update_coordinate, with_rule_state};
use crate::math::Lanes;

impl<V: Lanes, const N: usize> Tile<'_, V, N> {
    /// A round of a task that has one score.
    #[inline(always)]
    pub fn scaled_round(&mut self, task: Task, data: &Examples, example: &Example) {
        let (row, y) = (&data.rows[example.first_row as usize], V::splat(self.token, example.y));
        let entries = data.entries_of(row);
        let f = score(self.token, &self.weights, Features { entries, are_ones: self.are_ones });
        let verdicts = self.verdicts(task, f, [y; N]);
        if self.rests(
            task,
            #[inline(always)]
            |at, _| verdicts[at],
        ) {
            return;
        }
        let is_full = self.job.design.rule.state().has_covariances();
        let directions = match is_full {
            true => self.covarying_directions(entries),
            false => self.directions([Direction::along(self.token, row); N], entries),
        };
        let plain = match task {
            Task::Binary => self.settle_plainly::<true>(
                task,
                #[inline(always)]
                |at, _| (verdicts[at], directions[at]),
                &[V::splat(self.token, 0.0); N],
            ),
            _ => None,
        };
        let steps = match plain {
            Some(steps) => steps,
            None => self.settle_scaled(task, &verdicts, &directions),
        };
        if is_full {
            self.add_covarying(steps, &directions);
        } else {
            self.add_scaled(0, entries, steps, &directions);
        }
    }

    #[inline(always)]
    pub fn verdicts(&self, task: Task, f: [V; N], y: [V; N]) -> [Verdict<V>; N] {
        let mut verdicts = [task::binary(f[0], y[0]); N];
        for at in 0..N {
            verdicts[at] = task::one_score(task, f[at], y[at], &self.settings[at]);
        }
        verdicts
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
    pub fn spreads(&self, output: usize, entries: &[impl Values<V, N>]) -> [Spread<V>; N] {
        let variances = &self.weights[self.start_of(Section::Rule(0)) + output * self.job.data.features..];
        let mut spreads = [Spread::none(self.token); N];
        for (index, entry) in entries.iter().enumerate() {
            let (feature, x) = entry.get(self.token, index);
            let own = &variances[feature];
            for at in 0..N {
                spreads[at].add_diagonal(own[at], x[at]);
            }
        }
        spreads
    }

    /// Each stream's update direction, where there is only one output. `directions` are those of the rows themselves.
    #[inline(always)]
    pub fn directions(
        &self,
        mut directions: [Direction<V>; N],
        entries: &[impl Values<V, N>],
    ) -> [Direction<V>; N] {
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
        entries: &[impl Values<V, N>],
        steps: [V; N],
        directions: &[Direction<V>; N],
    ) {
        if let Some(betas) = self.betas(steps, directions) {
            self.push(output, entries, steps, betas);
        }
    }

    /// Updates an output's weights and their rule state.
    #[inline(always)]
    pub fn push(&mut self, output: usize, entries: &[impl Values<V, N>], steps: [V; N], betas: [V; N]) {
        let (token, design, features) = (self.token, self.job.design, self.job.data.features);
        let age = V::splat(token, (self.round - 1) as f32);
        // The output's part of each section, in the order of the sections.
        let mut sections = self.weights.chunks_exact_mut(self.section_length);
        let mut next = |is_kept: bool| {
            let section = is_kept.then(|| sections.next()).flatten();
            section.map_or(&mut [][..], |own| &mut own[output * features..][..features])
        };
        let (weights, totals, state) = (next(true), next(design.averages), [next(true), next(true)]);
        macro_rules! push {
            ($forgets:literal $(; $only:ident)?) => {
                with_rule_state!(design.rule.state(), STATE => for (index, entry) in entries.iter().enumerate() {
                    let (feature, x) = entry.get(token, index);
                    let (w, mut increments) = (&mut weights[feature], steps);
                    for at in 0..N {
                        let mut words = [age; RuleState::MOST_WORDS];
                        for (word, value) in words[..STATE.words()].iter_mut().enumerate() {
                            *value = state[word][feature][at];
                        }
                        let push = Push { step: steps[at], beta: betas[at], forgets: $forgets };
                        increments[at] = update_coordinate(STATE, &self.settings[at], &mut words, [w[at], x[at]], push);
                        w[at] = w[at] + increments[at];
                        for (word, &value) in words[..STATE.words()].iter().enumerate() {
                            state[word][feature][at] = value;
                        }
                    }
                    add_to_average(totals.get_mut(feature), increments, age);
                } $(; $only)?)
            };
        }
        // A branch on this in the loop over the weights would slow every learner that does not forget.
        if design.forgets && design.rule.state().has_variances() {
            push!(true; Variances)
        } else {
            push!(false)
        }
    }
}

/// Adds a weight's increments to its totals, if the streams average. `age` is the number of earlier rounds.
#[inline(always)]
pub(super) fn add_to_average<V: Lanes, const N: usize>(
    totals: Option<&mut [V; N]>,
    increments: [V; N],
    age: V,
) {
    if let Some(totals) = totals {
        for at in 0..N {
            totals[at] = totals[at] + increments[at] * age;
        }
    }
}
