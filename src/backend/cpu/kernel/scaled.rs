//! Updates of a dictionary's streams under rules that keep a [`RuleState`]. `shaders/member_scales.wgsl` is the twin.
//!
//! Here z is a row's true coordinates, whereas other rules use the carried (scaled) ones.

use bytemuck::{cast_slice, cast_slice_mut};

use super::line::Run;
use super::member::Member;
use crate::backend::Job;
use crate::learner::confidence::{Spread, factor, faded, lessened, product, relaxed};
use crate::learner::{CHAINS, Push, RuleState, Section, Setting, update_coordinate, with_rule_state};
use crate::math::{Lanes, snap};

/// A step of one stream along z.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub round: u32,
    pub output: usize,
    pub step: f32,
    pub beta: f32,
}

impl Member<'_> {
    /// The chains of the variance V along z and of the largest |u|, where u = Σz, for one output or for the two that a step changes.
    #[inline(always)]
    pub fn measure<V: Lanes>(&mut self, token: V::Token, job: Job, outputs: &[usize], z: &[Run]) -> [Run; 2] {
        let is_full = job.design.rule.state().has_covariances();
        if is_full {
            self.multiply::<V>(token, z);
        }
        let first_variance = job.design.layout().place(Section::Rule(0)) * job.data.outputs;
        let (mut chains, mut peaks) = (Run::default(), Run::default());
        for first in (0..CHAINS).step_by(V::LEN) {
            let mut all = Spread::<V>::none(token);
            for output in outputs {
                let mut own = Spread::<V>::none(token);
                if is_full {
                    for (u, z) in self.spread.iter().zip(z) {
                        own.add(u.get(token, first), z.get(token, first));
                    }
                } else {
                    for (variances, z) in self.lines[first_variance + output].iter().zip(z) {
                        own.add_diagonal(variances.get(token, first), z.get(token, first));
                    }
                }
                all.join(own, V::uniform(token, true));
            }
            chains.set(first, all.variance);
            peaks.set(first, all.largest);
        }
        [chains, peaks]
    }

    /// u = Σz, for a full Σ.
    #[inline(always)]
    fn multiply<V: Lanes>(&mut self, token: V::Token, z: &[Run]) {
        self.spread.clear();
        self.spread.resize(z.len(), Run::default());
        for (row, &z) in self.covariance.iter().zip(cast_slice::<_, f32>(z)) {
            for (u, row) in self.spread.iter_mut().zip(row) {
                for first in (0..CHAINS).step_by(V::LEN) {
                    u.add(first, product(row.get(token, first), V::splat(token, z)));
                }
            }
        }
    }

    #[inline(always)]
    pub fn add_scaled<V: Lanes>(&mut self, token: V::Token, job: Job, z: &[Run], taken: Move) {
        let (step, beta, forgets) =
            (V::splat(token, taken.step), V::splat(token, taken.beta), job.design.forgets);
        let (setting, age) = (self.stream.setting.splat(token), step.like((taken.round - 1) as f32));
        // The output's line of each section, in the order of the sections.
        let mut lines = self.lines[taken.output..].iter_mut().step_by(job.data.outputs);
        let mut next =
            |is_kept: bool| is_kept.then(|| lines.next()).flatten().map_or(&mut [][..], |own| &mut own[..]);
        let (weights, totals, mut state) =
            (&mut next(true)[..z.len()], next(job.design.averages), [next(true), next(true)]);
        let push = Push { step, beta, forgets };
        with_rule_state!(job.design.rule.state(), STATE => match forgets || job.design.averages {
            true => update_line(STATE, &setting, [weights, totals], &mut state, z, push, age),
            // The usual case gets a loop without their branches.
            false => update_line(STATE, &setting, [weights, &mut []], &mut state, z, Push { forgets: false, ..push }, age),
        });
        if !job.design.rule.state().has_covariances() {
            return;
        }
        let ([variances, _], root, forget) = (state, beta.sqrt(), setting.forget());
        for (run, (w, spread)) in weights.iter_mut().zip(&mut self.spread).enumerate() {
            for first in (0..CHAINS).step_by(V::LEN) {
                let (u, variance) = (spread.get::<V>(token, first), variances[run].get(token, first));
                variances[run].set(first, relaxed(lessened(variance, factor(root, u)), forget));
                spread.set(first, factor(root, u));
                increase(w, totals.get_mut(run), first, [snap(step * u), age]);
            }
        }
        let own = cast_slice::<_, f32>(&self.spread).iter().zip(cast_slice::<_, f32>(variances));
        for (at, (row, (&factor, &variance))) in self.covariance.iter_mut().zip(own).enumerate() {
            for (row, factors) in row.iter_mut().zip(&self.spread) {
                for first in (0..CHAINS).step_by(V::LEN) {
                    let less = row.get::<V>(token, first) - step.like(factor) * factors.get(token, first);
                    row.set(first, if forgets { faded(less, forget) } else { less });
                }
            }
            cast_slice_mut::<_, f32>(row)[at] = variance;
        }
    }
}

/// Updates a line of weights, their totals if there are any, and the lines of their rule state.
#[inline(always)]
fn update_line<V: Lanes>(
    state: RuleState,
    setting: &Setting<V>,
    [weights, totals]: [&mut [Run]; 2],
    [first_line, second_line]: &mut [&mut [Run]; RuleState::MOST_WORDS],
    z: &[Run],
    push: Push<V>,
    age: V,
) {
    let (token, length) = (age.token(), z.len());
    let second_length = if state.words() > 1 { length } else { 0 };
    let (weights, lines) =
        (&mut weights[..length], [&mut first_line[..length], &mut second_line[..second_length]]);
    for run in 0..length {
        for first in (0..CHAINS).step_by(V::LEN) {
            let mut words = [age; RuleState::MOST_WORDS];
            for word in 0..state.words() {
                words[word] = lines[word][run].get(token, first);
            }
            let coordinate = [weights[run].get(token, first), z[run].get(token, first)];
            let increment = update_coordinate(state, setting, &mut words, coordinate, push);
            increase(&mut weights[run], totals.get_mut(run), first, [increment, age]);
            for word in 0..state.words() {
                lines[word][run].set(first, words[word]);
            }
        }
    }
}

/// Adds to some weights, and to their totals if the stream averages. `age` is the number of earlier rounds.
#[inline(always)]
fn increase<V: Lanes>(weights: &mut Run, totals: Option<&mut Run>, first: usize, [increment, age]: [V; 2]) {
    weights.add(first, increment);
    if let Some(totals) = totals {
        totals.add(first, increment * age);
    }
}
