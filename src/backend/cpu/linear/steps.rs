//! The middle of a tile's round: from verdicts to steps, and the counts.

use super::tile::Tile;
use crate::backend::cpu::logged::Logged;
use crate::data::Task;
use crate::learner::formula::Inputs;
use crate::learner::task::Verdict;
use crate::learner::{
    Direction, Interval, Rule, Setting, choose_step, count_step, gradient, overflows, settle,
};
use crate::math::{LEAST_VALUE, Lanes};

impl<V: Lanes, const N: usize> Tile<'_, V, N> {
    /// Counts a round for every stream, and returns the steps with their signs.
    #[inline(always)]
    pub fn settle(
        &mut self,
        task: Task,
        judge: impl Fn(usize, &Setting<V>) -> (Verdict<V>, Direction<V>) + Copy,
    ) -> [V; N] {
        let zero = V::splat(self.token, 0.0);
        let mut proposals = [zero; N];
        if self.job.design.rule.is_paced() {
            proposals = [zero.like(gradient::pace(self.round)); N];
        }
        if let Some(formula) = &self.job.design.formula {
            let (settings, tallies) = (&self.settings, &self.tallies);
            proposals = formula.propose(
                settings,
                #[inline(always)]
                |at| {
                    let (verdict, direction) = judge(at, &settings[at]);
                    Inputs::new(
                        task,
                        Interval::new(&settings[at], &verdict, &direction),
                        &verdict,
                        &tallies[at],
                        0.0,
                    )
                },
                self.round,
                &mut self.formula_values,
            );
        }
        match self.settle_plainly::<false>(task, judge, &proposals) {
            Some(steps) => steps,
            None => self.settle_in_full(task, judge, proposals),
        }
    }

    /// Fast path for a round in which no stream is stopped, stopping or observed. Its loops have no branches, so they
    /// unroll, and it compares the extremes of all the vectors once. Each rule gets a copy of the first loop, so only the
    /// commonest have this path. `SCALED` rules are those that keep state for each weight.
    #[inline(always)]
    pub fn settle_plainly<const SCALED: bool>(
        &mut self,
        task: Task,
        judge: impl Fn(usize, &Setting<V>) -> (Verdict<V>, Direction<V>),
        proposals: &[V; N],
    ) -> Option<[V; N]> {
        let zero = proposals[0].like(0.0);
        let (mut taus, mut uppers) = (*proposals, *proposals);
        macro_rules! choose_by {
            ($($rule:ident)+; $($logistic:ident)+) => {
                match self.job.design.rule {
                    _ if self.has_stopped || self.log.is_some() => return None,
                    $(Rule::$rule => choose_by!($rule, false),)+
                    $(Rule::$logistic if task == Task::Binary => choose_by!($logistic, true),)+
                    _ => return None,
                }
            };
            ($rule:ident, $is_logistic:literal) => {
                for at in 0..N {
                    let (setting, (verdict, direction)) = (&self.settings[at], judge(at, &self.settings[at]));
                    let interval = Interval::new(setting, &verdict, &direction);
                    taus[at] = choose_step(Rule::$rule, setting, &verdict, interval, proposals[at]).tau;
                    uppers[at] = interval.upper;
                    // Here the log loss shares its exponential with the step.
                    if $is_logistic {
                        self.log_losses[at] = gradient::log_loss(verdict.margin(), false);
                    }
                }
            };
        }
        if SCALED {
            choose_by!(Adagrad Arow; LogisticAdagrad LogisticFtrl);
        } else {
            choose_by!(General Pa Pa1 Pa2 Perceptron Custom Ogd; LogisticOgd);
        }
        let (mut loss, mut largest, mut least_due, mut flagged) =
            (zero, zero, zero.like(1.0), zero.nowhere());
        for (at, setting) in self.settings.iter().enumerate() {
            let (verdict, direction) = judge(at, setting);
            let (increment, is_due) = (taus[at] * direction.largest, verdict.significant | verdict.mistake);
            (loss, largest, flagged) = (loss.max(verdict.loss), largest.max(increment), flagged | is_due);
            least_due = V::select(is_due, least_due.min(increment), least_due);
        }
        if V::any(overflows(loss, largest) | least_due.lt(zero.like(LEAST_VALUE))) {
            return None;
        }
        let all = !zero.nowhere();
        for (at, setting) in self.settings.iter().enumerate() {
            let (verdict, direction) = judge(at, setting);
            taus[at] =
                verdict.sign * count_step(task, &verdict, taus[at], &direction, all, &mut self.tallies[at]);
        }
        if task == Task::Binary && self.job.design.has_log_loss {
            for (tally, &log_loss) in self.tallies.iter_mut().zip(&self.log_losses) {
                tally.error.add(log_loss);
            }
        }
        if V::any(flagged) {
            for (at, setting) in self.settings.iter().enumerate() {
                let verdict = judge(at, setting).0;
                self.tallies[at].count_mistake(task, &verdict, all);
                // Every significant round moves, so it has a direction.
                V::count(
                    &mut self.tallies[at].kappa_violations,
                    verdict.significant & setting.kappa.gt(uppers[at]),
                );
            }
        }
        self.count_example(
            task,
            #[inline(always)]
            |at, setting| judge(at, setting).0,
        );
        Some(taus)
    }

    /// Counts the round's example for streams that are all running. Streams on one order need only one count between them.
    #[inline(always)]
    fn count_example(&mut self, task: Task, judge: impl Fn(usize, &Setting<V>) -> Verdict<V>) {
        if let Some([rounds, positives]) = &mut self.shared_counts {
            *rounds += 1;
            *positives += u32::from(task.counts_positives() && V::any(judge(0, &self.settings[0]).positive));
            return;
        }
        for (at, setting) in self.settings.iter().enumerate() {
            self.tallies[at].count_example(task, &judge(at, setting), V::uniform(self.token, true));
        }
    }

    /// Moves the shared counts to the tallies. That must happen before a stream stops, and before the tallies are read.
    #[inline(always)]
    pub fn hand_out_counts(&mut self) {
        if let Some([rounds, positives]) = self.shared_counts.as_mut().map(std::mem::take)
            && rounds > 0
        {
            for tally in &mut self.tallies {
                V::add_to_count(&mut tally.rounds, rounds);
                V::add_to_count(&mut tally.positives, positives);
            }
        }
    }

    #[inline(always)]
    pub fn settle_in_full(
        &mut self,
        task: Task,
        judge: impl Fn(usize, &Setting<V>) -> (Verdict<V>, Direction<V>),
        mut steps: [V; N],
    ) -> [V; N] {
        self.hand_out_counts();
        for (at, setting) in self.settings.iter().enumerate() {
            let (verdict, direction) = judge(at, setting);
            let verdict = verdict.under(self.job.design.rule);
            let interval = Interval::new(setting, &verdict, &direction);
            let step = choose_step(self.job.design.rule, setting, &verdict, interval, steps[at]);
            steps[at] = verdict.sign
                * settle(self.job.design, task, &verdict, &step, &direction, &mut self.tallies[at]);
            self.has_stopped |= V::any(!self.tallies[at].running());
            if let Some(log) = &mut self.log {
                log.push(Logged::new(
                    &verdict,
                    steps[at],
                    direction.q,
                    direction.q.like(0.0),
                    setting.weight,
                ));
            }
        }
        steps
    }

    /// If no stream has a loss, counts the round and returns true. This skips most of the work of [`Self::settle`].
    #[inline(always)]
    pub fn rests(&mut self, task: Task, judge: impl Fn(usize, &Setting<V>) -> Verdict<V>) -> bool {
        if self.plays_every_round {
            return false;
        }
        let zero = V::splat(self.token, 0.0);
        let (mut loss, mut flagged) = (zero, zero.nowhere());
        for (at, setting) in self.settings.iter().enumerate() {
            let verdict = judge(at, setting);
            loss = loss.max(verdict.loss);
            // In a binary task, a mistake or a significant round always has a loss.
            if task != Task::Binary {
                flagged = flagged | verdict.significant | verdict.mistake;
            }
        }
        if V::any(flagged | loss.is_positive()) || self.has_stopped || self.log.is_some() {
            return false;
        }
        // A regression has errors even without a loss.
        if task == Task::Regression {
            for (at, setting) in self.settings.iter().enumerate() {
                self.tallies[at].add_losses(task, &judge(at, setting), !zero.nowhere());
            }
        }
        self.count_example(task, judge);
        true
    }
}
