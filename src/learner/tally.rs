//! What a stream has counted so far.

use bytemuck::{Pod, Zeroable};

use super::task::Verdict;
use crate::data::Task;
use crate::math::{Lanes, Total};
use crate::words::word_enum;

word_enum! {
    pub(crate) enum Status as "status" {
        Ok = "ok",
        Overflow = "overflow",
        Underflow = "underflow",
        MaxSupport = "max_support",
        Dropped = "dropped",
    }
}

impl Status {
    pub const ALL: [Self; 5] = [Self::Ok, Self::Overflow, Self::Underflow, Self::MaxSupport, Self::Dropped];

    /// The cause of a failure, and the way out. `is_scaled` says that the run has `--scale` already.
    pub fn advice(self, is_scaled: bool) -> Option<&'static str> {
        Some(match self {
            Self::Ok | Self::Dropped => return None,
            Self::Overflow if is_scaled => "the numbers ran away; try smaller steps or a milder kernel",
            Self::Underflow if is_scaled => {
                "a step or a kernel value was too small for 32-bit numbers; try larger steps or a milder kernel"
            }
            Self::Overflow => "the numbers ran away; try --scale, smaller steps or a milder kernel",
            Self::Underflow => {
                "a step or a kernel value was too small for 32-bit numbers; try --scale, or larger steps"
            }
            Self::MaxSupport => "the support set reached `max_support`; raise it, or set `eta` or `budget`",
        })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Tally<V: Lanes = f32> {
    /// A [`Status`]. Once it is not `Ok`, the tally stays fixed.
    pub status: V::Count,
    pub rounds: V::Count,
    pub mistakes: V::Count,
    pub ties: V::Count,
    pub updates: V::Count,
    pub kappa_violations: V::Count,
    pub positives: V::Count,
    pub false_negatives: V::Count,
    /// Rows in the support set.
    pub support: V::Count,
    /// Rows that η would have let join, but that the floor under η kept out.
    pub floor_decisions: V::Count,
    pub loss: Total<V>,
    /// Σ|y − f| for regression, Σρ for a cost-sensitive task, and the sum of log losses for a binary logistic learner.
    pub error: Total<V>,
    pub squared_error: Total<V>,
}

// SAFETY: with V = f32 this is a `repr(C)` struct of u32 and f32 fields alone. Bytemuck cannot derive for generic
// types.
#[allow(unsafe_code)]
unsafe impl Zeroable for Tally {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl Pod for Tally {}

impl Task {
    /// Whether a tally counts the positive examples, and the mistakes on them.
    #[inline(always)]
    pub(crate) fn counts_positives(self) -> bool {
        matches!(self, Self::Binary | Self::CostSensitive)
    }
}

impl Tally {
    /// The counts and totals of the rounds after `earlier`, which is an earlier tally of the same stream.
    pub fn since(&self, earlier: &Self) -> Self {
        let count = |of: fn(&Self) -> u32| of(self) - of(earlier);
        let total = |of: fn(&Self) -> Total| Total::of(of(self).value() - of(earlier).value());
        Self {
            rounds: count(|own| own.rounds),
            mistakes: count(|own| own.mistakes),
            ties: count(|own| own.ties),
            updates: count(|own| own.updates),
            kappa_violations: count(|own| own.kappa_violations),
            positives: count(|own| own.positives),
            false_negatives: count(|own| own.false_negatives),
            floor_decisions: count(|own| own.floor_decisions),
            loss: total(|own| own.loss),
            error: total(|own| own.error),
            squared_error: total(|own| own.squared_error),
            ..*self
        }
    }

    /// Whether the counts are consistent with each other, and the totals are finite.
    pub fn is_sound(&self) -> bool {
        let totals = [self.loss, self.error, self.squared_error];
        self.false_negatives <= self.mistakes.min(self.positives)
            && self.mistakes.max(self.positives).max(self.updates) <= self.rounds
            && self.ties.max(self.kappa_violations).max(self.floor_decisions) <= self.rounds
            && totals.iter().all(|total| total.value().is_finite())
    }

    pub fn status(&self) -> Status {
        Status::ALL.get(self.status as usize).copied().unwrap_or(Status::Overflow)
    }
}

impl<V: Lanes> Tally<V> {
    #[inline(always)]
    pub fn running(&self) -> V::Mask {
        V::count_is_zero(self.status)
    }

    /// Stops the streams in `lanes` that are still running.
    #[inline(always)]
    pub fn stop(&mut self, lanes: V::Mask, status: Status) {
        let lanes = lanes & self.running();
        V::set_count(&mut self.status, lanes, status as u32);
    }

    /// Counts what depends on the example alone. Like the next two, it keeps only the figures that the task has.
    #[inline(always)]
    pub fn count_example(&mut self, task: Task, verdict: &Verdict<V>, lanes: V::Mask) {
        V::count(&mut self.rounds, lanes);
        if task.counts_positives() {
            V::count(&mut self.positives, lanes & verdict.positive);
        }
    }

    #[inline(always)]
    pub fn add_losses(&mut self, task: Task, verdict: &Verdict<V>, lanes: V::Mask) {
        let error = verdict.error.keep(lanes);
        self.loss.add(verdict.loss.keep(lanes));
        if matches!(task, Task::Regression | Task::CostSensitive) {
            self.error.add(error);
        }
        if task == Task::Regression {
            self.squared_error.add(error * error);
        }
    }

    /// In training, this counts nothing unless the verdict is a mistake.
    #[inline(always)]
    pub fn count_mistake(&mut self, task: Task, verdict: &Verdict<V>, lanes: V::Mask) {
        V::count(&mut self.mistakes, lanes & verdict.mistake);
        if !matches!(task, Task::Regression | Task::CostSensitive) {
            V::count(&mut self.ties, lanes & verdict.tie);
        }
        if task.counts_positives() {
            V::count(&mut self.false_negatives, lanes & verdict.positive & verdict.mistake);
        }
    }

    /// Must be called whenever the number of rounds reaches a multiple of [`SPAN`](crate::math::SPAN).
    #[inline(always)]
    pub fn fold(&mut self, task: Task, has_log_loss: bool) {
        let lanes = self.running();
        self.loss.fold(lanes);
        if matches!(task, Task::Regression | Task::CostSensitive) || has_log_loss {
            self.error.fold(lanes);
            self.squared_error.fold(lanes);
        }
    }

    pub fn gather(token: V::Token, tally: impl Fn(usize) -> Tally) -> Self {
        let count = |get: fn(Tally) -> u32| V::count_from_fn(token, |lane| get(tally(lane)));
        Self {
            status: count(|tally| tally.status),
            rounds: count(|tally| tally.rounds),
            mistakes: count(|tally| tally.mistakes),
            ties: count(|tally| tally.ties),
            updates: count(|tally| tally.updates),
            kappa_violations: count(|tally| tally.kappa_violations),
            positives: count(|tally| tally.positives),
            false_negatives: count(|tally| tally.false_negatives),
            support: count(|tally| tally.support),
            floor_decisions: count(|tally| tally.floor_decisions),
            loss: Total::gather(token, |lane| tally(lane).loss),
            error: Total::gather(token, |lane| tally(lane).error),
            squared_error: Total::gather(token, |lane| tally(lane).squared_error),
        }
    }

    pub fn lane(&self, lane: usize) -> Tally {
        Tally {
            status: V::count_lane(&self.status, lane),
            rounds: V::count_lane(&self.rounds, lane),
            mistakes: V::count_lane(&self.mistakes, lane),
            ties: V::count_lane(&self.ties, lane),
            updates: V::count_lane(&self.updates, lane),
            kappa_violations: V::count_lane(&self.kappa_violations, lane),
            positives: V::count_lane(&self.positives, lane),
            false_negatives: V::count_lane(&self.false_negatives, lane),
            support: V::count_lane(&self.support, lane),
            floor_decisions: V::count_lane(&self.floor_decisions, lane),
            loss: self.loss.lane(lane),
            error: self.error.lane(lane),
            squared_error: self.squared_error.lane(lane),
        }
    }
}
