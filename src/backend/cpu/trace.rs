//! Looks inside streams: replays them round by round, and gives the scores of a finished function.

use rayon::prelude::*;

use super::simd::{Instructions, with_lanes};
use super::{Cpu, kernel, linear};
use crate::backend::{Job, State};
use crate::error::Result;
use crate::learner::task::Verdict;
use crate::math::Lanes;

/// One round of one stream.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Round {
    pub example: u32,
    /// f, or f_r − f_s.
    pub score: f32,
    pub loss: f32,
    /// |y − f| for regression, ρ(y, ŷ) for a cost-sensitive task.
    pub error: f32,
    pub mistake: bool,
    /// ℓ ≥ θ.
    pub significant: bool,
    pub tau: f32,
    pub q: f32,
    pub delta: f32,
}

/// Is shown a stream's position in its job, and its next round.
pub(super) type Observer<'a> = dyn FnMut(usize, &Round) + 'a;

/// A round of a vector of streams.
pub(super) struct Logged<V>([V; 8]);

impl<V: Lanes> Logged<V> {
    #[inline(always)]
    pub fn new(verdict: &Verdict<V>, step: V, q: V, delta: V) -> Self {
        let (mistake, significant) =
            (q.like(1.0).keep(verdict.mistake), q.like(1.0).keep(verdict.significant));
        Self([verdict.score, verdict.loss, verdict.error, mistake, significant, step.abs(), q, delta])
    }

    pub fn lane(&self, lane: usize, example: u32) -> Round {
        let [score, loss, error, mistake, significant, tau, q, delta] =
            self.0.each_ref().map(|v| v.lane(lane));
        Round {
            example,
            score,
            loss,
            error,
            mistake: mistake > 0.0,
            significant: significant > 0.0,
            tau,
            q,
            delta,
        }
    }
}

impl Cpu {
    /// The most linear streams that [`Self::trace`] takes at once. It takes kernel streams one at a time.
    pub fn traced_together(&self) -> usize {
        with_lanes!(self.instructions, V, _token => linear::traced_together::<V>())
    }

    /// Runs streams of one order on this thread, each until it stops.
    pub fn trace(&self, job: Job, rounds: u32, observe: &mut Observer) -> Result<()> {
        with_lanes!(self.instructions, V, token => match job.design.has_kernel() {
            true => kernel::trace::<V>(token, job, rounds, observe),
            false => linear::trace::<V>(token, job, rounds, observe),
        })
    }

    /// The scores that a function gives its examples' rows, `[row][output]`.
    pub fn scores(&self, job: Job, state: &State) -> Vec<f32> {
        let data = job.data;
        if !job.design.has_kernel() {
            return linear::scores(data, &state.weights);
        }
        let share = data.len().div_ceil(self.threads() as u32).max(1);
        let part = |thread: u32| {
            let examples = (thread * share).min(data.len())..((thread + 1) * share).min(data.len());
            with_lanes!(self.instructions, V, token => kernel::scores::<V>(token, job, state, examples))
        };
        self.pool.install(|| (0..self.threads() as u32).into_par_iter().flat_map_iter(part).collect())
    }
}
