//! Updates of a dictionary's streams under rules that keep a [`RuleState`]. `shaders/member_scales.wgsl` is the twin.
//!
//! These rules use a row's true coordinates, whereas other rules use the carried (scaled) ones.

use bytemuck::{cast_slice, cast_slice_mut};

use super::line::Run;
use super::member::Member;
use crate::backend::Job;
use crate::learner::confidence::{Spread, factor, faded, lessened, product, relaxed};
use crate::learner::{CHAINS, Push, RuleState, Section, update_coordinate, with_rule_state};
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
    /// The variance V along z and the largest |u|, where u = Σz, for one output or for the two that a step changes.
    #[inline(always)]
    pub fn measure<V: Lanes>(
        &mut self,
        token: V::Token,
        job: Job,
        outputs: &[usize],
        z: &[Run],
    ) -> Spread<f32> {
        let is_full = job.design.rule.state().has_covariances();
        if is_full {
            self.multiply::<V>(token, z);
        }
        let (first_scale, mut chains, mut peaks) =
            (job.design.layout().place(Section::Rule(0)) * job.data.outputs, Run::default(), Run::default());
        for first in (0..CHAINS).step_by(V::LEN) {
            let mut all = Spread::<V>::none(token);
            for output in outputs {
                let (line, mut own) = (&self.lines[first_scale + output], Spread::<V>::none(token));
                for (run, z) in z.iter().enumerate() {
                    let z = self.stream.kernel.plain(V::load(token, &z.0[first..]));
                    let u = match is_full {
                        true => V::load(token, &self.spread[run].0[first..]),
                        false => V::load(token, &line[run].0[first..]) * z,
                    };
                    own.add(u, z);
                }
                all.join(own, V::uniform(token, true));
            }
            all.variance.store(&mut chains.0[first..]);
            all.largest.store(&mut peaks.0[first..]);
        }
        Spread { variance: chains.sum(), largest: peaks.0.into_iter().fold(0.0, f32::max) }
    }

    /// u = Σz, for a full Σ.
    #[inline(always)]
    fn multiply<V: Lanes>(&mut self, token: V::Token, z: &[Run]) {
        self.spread.clear();
        self.spread.resize(z.len(), Run::default());
        for (row, &carried) in self.covariance.iter().zip(cast_slice::<_, f32>(z)) {
            let z = V::splat(token, self.stream.kernel.plain(carried));
            for (Run(u), Run(row)) in self.spread.iter_mut().zip(row) {
                for first in (0..CHAINS).step_by(V::LEN) {
                    let sum = V::load(token, &u[first..]) + product(V::load(token, &row[first..]), z);
                    sum.store(&mut u[first..]);
                }
            }
        }
    }

    #[inline(always)]
    pub fn add_scaled<V: Lanes>(&mut self, token: V::Token, job: Job, z: &[Run], taken: Move) {
        let (Move { round, output, step, beta }, state) = (taken, job.design.rule.state());
        let (step, beta, setting) =
            (V::splat(token, step), V::splat(token, beta), self.stream.setting.splat(token));
        let (forgets, forget) = (job.design.forgets, setting.forget());
        let line_of = |section| job.design.layout().place(section) * job.data.outputs + output;
        let (line, average, root) = (line_of(Section::Rule(0)), line_of(Section::Average), beta.sqrt());
        for (run, z) in z.iter().enumerate() {
            for first in (0..CHAINS).step_by(V::LEN) {
                let mut increment = step;
                with_rule_state!(state, STATE => {
                    let z = self.stream.kernel.plain(V::load(token, &z.0[first..]));
                    let mut words = [z; RuleState::MOST_WORDS];
                    for (word, value) in words[..STATE.words()].iter_mut().enumerate() {
                        *value = V::load(token, &self.lines[line + word * job.data.outputs][run].0[first..]);
                    }
                    let w = V::load(token, &self.lines[output][run].0[first..]);
                    increment = update_coordinate(STATE, &setting, &mut words, [w, z], Push { step, beta, forgets });
                    for (word, &value) in words[..STATE.words()].iter().enumerate() {
                        value.store(&mut self.lines[line + word * job.data.outputs][run].0[first..]);
                    }
                });
                if state.has_covariances() {
                    let (u, variances) =
                        (V::load(token, &self.spread[run].0[first..]), &mut self.lines[line][run].0[first..]);
                    relaxed(lessened(V::load(token, variances), factor(root, u)), forget).store(variances);
                    factor(root, u).store(&mut self.spread[run].0[first..]);
                    increment = snap(step * u);
                }
                let weights = &mut self.lines[output][run].0[first..];
                (V::load(token, weights) + increment).store(weights);
                if job.design.averages {
                    let totals = &mut self.lines[average][run].0[first..];
                    (V::load(token, totals) + increment * step.like((round - 1) as f32)).store(totals);
                }
            }
        }
        let own = cast_slice::<_, f32>(&self.spread).iter().zip(cast_slice(&self.lines[line]));
        for (at, (row, (&factor, &variance))) in self.covariance.iter_mut().zip(own).enumerate() {
            for (Run(row), Run(factors)) in row.iter_mut().zip(&self.spread) {
                for first in (0..CHAINS).step_by(V::LEN) {
                    let less =
                        V::load(token, &row[first..]) - step.like(factor) * V::load(token, &factors[first..]);
                    (if forgets { faded(less, forget) } else { less }).store(&mut row[first..]);
                }
            }
            cast_slice_mut::<_, f32>(row)[at] = variance;
        }
    }
}
