//! Rounds that are logged for an observer.

use crate::backend::Round;
use crate::learner::task::Verdict;
use crate::math::Lanes;

/// A round of a vector of streams.
pub(super) struct Logged<V>([V; 10]);

impl<V: Lanes> Logged<V> {
    #[inline(always)]
    pub fn new(verdict: &Verdict<V>, step: V, q: V, delta: V, weight: V) -> Self {
        let (mistake, significant) =
            (q.like(1.0).keep(verdict.mistake), q.like(1.0).keep(verdict.significant));
        let &Verdict { score, loss, error, rival, .. } = verdict;
        Self([score, loss, error, mistake, significant, step.abs(), q, delta, weight, rival])
    }

    pub fn lane(&self, lane: usize, example: u32) -> Round {
        let [score, loss, error, mistake, significant, tau, q, delta, weight, rival] =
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
            weight,
            rival: rival as u32,
        }
    }
}
