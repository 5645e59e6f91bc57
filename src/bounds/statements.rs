//! The statements of Censor, Reich and Zaslavski (2008), of the Perceptron, and of the Projectron paper.

use super::{Certificate, Realised};
use crate::backend::Stream;
use crate::data::Task;
use crate::learner::projection::FLOOR;
use crate::learner::{Design, NO_LIMIT, Rule, Tally};

/// The relative tolerance for rounding, which is needed because the lemmas can hold with equality.
const ROUNDING: f64 = 1e-4;

pub(crate) const STOPPED: &str = "the stream stopped early";

/// The stream to certify, with its counts and its realised quantities.
pub(crate) struct Subject<'a> {
    pub design: &'a Design,
    pub stream: &'a Stream,
    pub tally: &'a Tally,
    pub realised: &'a Realised,
    /// The comparator's (‖u‖, L̂) as it was given, then at any other scales; or why there is none.
    pub scalings: Result<&'a [[f64; 2]], &'a str>,
}

pub(crate) fn has_statements(design: &Design) -> bool {
    design.rule.is_passive_aggressive()
        || (design.rule == Rule::Perceptron && !design.representation.is_budget_learner())
}

/// Whether a premise holds, and the message to show if it does not.
type Premise<'a> = (bool, &'a str);

/// Computes a bound from the comparator's norm and loss. The message is shown if there is no bound.
type Bound<'a> = (&'a dyn Fn(f64, f64) -> Option<f64>, &'a str);

/// A theorem, and whether it is stated with the requested γ₁ and κ.
struct Title {
    theorem: String,
    is_requested: bool,
}

impl Subject<'_> {
    /// Takes the least bound among the scalings that admit one.
    fn state(
        &self,
        Title { theorem, is_requested }: Title,
        observed: f64,
        premises: &[Premise],
        (bound, otherwise): Bound,
    ) -> Certificate {
        let stopped = (self.tally.running(), STOPPED);
        let failed = [stopped].iter().chain(premises).find(|(holds, _)| !holds).map(|&(_, reason)| reason);
        let best = failed.map_or(self.scalings, Err).and_then(|scalings| {
            let bounds = scalings.iter().filter_map(|&[norm, loss]| Some((bound(norm, loss)?, [norm, loss])));
            bounds.filter(|(bound, _)| bound.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0)).ok_or(otherwise)
        });
        let &Realised { least_step, most_gamma, most_step, .. } = self.realised;
        let is_known = self.tally.running() && self.design.rule.is_passive_aggressive();
        Certificate {
            theorem,
            is_requested,
            observed,
            verdict: best
                .map(|(bound, _)| (bound, observed <= bound * (1.0 + ROUNDING)))
                .map_err(String::from),
            realised: [least_step, most_gamma, most_step]
                .map(|value| (is_known && value.is_finite()).then_some(value)),
            comparator: best.map(|(_, pair)| pair).ok().or(self.scalings.ok().map(|scalings| scalings[0])),
        }
    }

    fn passive_aggressive(&self) -> Vec<Certificate> {
        let section = match self.design.problem.task {
            Task::Binary => 2,
            Task::Regression => 3,
            Task::Multiclass | Task::Multilabel => 4,
            Task::CostSensitive => 5,
        };
        let (realised, setting) = (self.realised, &self.stream.setting);
        let only_projects = self.design.representation.projects() && self.stream.maintenance.replaces == 0;
        let exact =
            (only_projects || !self.has_budget(), "it does not hold under a budget that removes rows");
        let as_given = Subject { scalings: self.scalings.map(|scalings| &scalings[..1]), ..*self };
        let lemma = Title { theorem: format!("Lemma {section}.2"), is_requested: false };
        let mut lemma =
            as_given.state(lemma, realised.progress, &[exact], (&|norm, _| Some(norm * norm), ""));
        // With a small comparator the terms cancel, and only their rounding error is left.
        if let Ok((bound, holds)) = &mut lemma.verdict {
            *holds |= realised.progress - *bound <= f64::from(f32::EPSILON) * realised.turnover;
        }

        let premises_met = [
            exact,
            (
                !only_projects || self.tally.support > 0,
                "no row joined the support set, so nothing was learnt",
            ),
            (realised.least_step.is_finite(), "κ* is undefined: no round with features is in E"),
            (realised.least_step > 0.0, "κ* is 0: a round in E took no step"),
            (realised.most_gamma < 2.0, "γ* is not below 2"),
        ];
        let requested = [
            exact,
            (self.design.rule != Rule::Custom || setting.shape == 0.0, "no γ₁ was requested"),
            (setting.kappa > 0.0, "the requested κ is 0"),
            (self.tally.kappa_violations == 0, "the requested κ was not met"),
        ];
        let forms = [
            (false, realised.least_step, realised.most_gamma, &premises_met[..]),
            (
                true,
                (setting.kappa * realised.least_weight.unwrap_or(1.0)).into(),
                setting.gamma1.into(),
                &requested[..],
            ),
        ];
        let (mut certificates, theta) = (vec![lemma], f64::from(setting.theta));
        for (is_requested, kappa, gamma, premises) in forms {
            let name = |number| Title { theorem: format!("Theorem {section}.{number}"), is_requested };
            let (gain, most_step) = (kappa * (2.0 - gamma), realised.most_step.max(kappa));
            let separable = |norm: f64, loss| (loss == 0.0).then_some(norm * norm / gain);
            certificates.push(self.state(
                name(3),
                theta * realised.errors,
                premises,
                (&separable, "the comparator's loss is not 0"),
            ));
            let general = |norm: f64, loss: f64| Some((norm * norm + 2.0 * most_step * loss) / gain);
            let mut general =
                self.state(name(4), realised.error_sum, premises, (&general, "the bound is not finite"));
            if let Ok((_, holds)) = &mut general.verdict {
                *holds &= theta * realised.errors <= realised.error_sum * (1.0 + ROUNDING);
            }
            certificates.push(general);
        }
        certificates
    }

    fn has_budget(&self) -> bool {
        self.stream.maintenance.budget != NO_LIMIT && !self.design.representation.is_random()
    }

    fn mistake_bound(&self) -> Certificate {
        let (maintenance, most_q) = (&self.stream.maintenance, self.realised.most_q);
        let mut premises = vec![
            (self.design.problem.task == Task::Binary, "it is for the binary task"),
            (!self.design.is_weighted, "it is for steps of 1, which weights change"),
            (!self.has_budget(), "it does not hold under a budget"),
            (most_q <= 1.0 + 1e-5, "a row has k(x,x) above 1; --scale=unit mends that"),
        ];
        let (u, eta) =
            (f64::from(maintenance.u), f64::from(maintenance.eta).max(f64::from(FLOOR) * most_q.sqrt()));
        let plain = |norm: f64, loss: f64| Some(norm * norm + 2.0 * loss);
        let fixed = |norm: f64, loss| {
            plain(norm, loss).filter(|_| 2.0 * eta * norm < 1.0).map(|b| b / (1.0 - 2.0 * eta * norm))
        };
        let within = |norm: f64, loss| plain(norm, loss).filter(|_| norm <= u).map(|bound| 2.0 * bound);
        let (theorem, bound): (_, Bound) = match self.design.representation {
            representation if representation.projects() && u > 0.0 => {
                premises.push((self.tally.floor_decisions == 0, "the floor under η decided"));
                ("Projectron with U", (&within, "the comparator's norm is above U"))
            }
            representation if representation.projects() => {
                premises.push((
                    !representation.learns_margins(),
                    "Projectron++ has a bound only with `u` or `match_budget`",
                ));
                ("Projectron with fixed eta", (&fixed, "η is not below 1/(2‖u‖)"))
            }
            _ => ("Perceptron", (&plain, "the bound is not finite")),
        };
        self.state(
            Title { theorem: theorem.into(), is_requested: false },
            self.tally.mistakes.into(),
            &premises,
            bound,
        )
    }
}

pub(crate) fn certify(subject: &Subject) -> Vec<Certificate> {
    if subject.design.rule.is_passive_aggressive() {
        subject.passive_aggressive()
    } else {
        vec![subject.mistake_bound()]
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use ndarray::array;

    use super::*;
    use crate::backend::Stretch;
    use crate::backend::cpu::Cpu;
    use crate::backend::{Job, Processor};
    use crate::data::{Dataset, Labels, Order};
    use crate::experiment::{Experiment, Learner, Sweep};

    /// The verdicts on a stream that was asked for γ₁ = 1 and κ = 0.01, but steps as if γ₁ were `real_gamma1`.
    fn verdicts(real_gamma1: f32) -> Vec<Option<bool>> {
        // u = 1 has no loss here.
        let data = Dataset::from_dense(array![[1.0], [-2.0]].view(), Labels::numbers([1, -1])).unwrap();
        let sweep = Sweep::new(&Experiment::new([Learner::from_words("pa kappa=0.01")]), &data).unwrap();
        let (design, data) = (&sweep.grids[0].design, &sweep.whole.examples);
        let claimed = Stream::new(design, &sweep.grids[0].point(0), Order::new(0, 0));
        let (mut real, realised) = (claimed, Mutex::new(Realised::new(Task::Binary, 1.0)));
        (real.setting.gamma1, real.setting.must_move) = (real_gamma1, 0.0);
        let job = Job { data, design, streams: &[real] };
        let see =
            |_, seen: Stretch| seen.rounds.iter().for_each(|round| realised.lock().unwrap().see(round, 0.0));
        Cpu::new(None, Some(1)).unwrap().load(job, None).unwrap().advance_observed(4000, &see).unwrap();
        let realised = realised.into_inner().unwrap();
        let tally = &Tally::default();
        let subject =
            Subject { design, stream: &claimed, tally, realised: &realised, scalings: Ok(&[[1.0, 0.0]]) };
        certify(&subject).into_iter().map(|found| found.verdict.ok().map(|(_, holds)| holds)).collect()
    }

    #[test]
    fn an_inadmissible_step_fails_the_check() {
        assert_eq!(verdicts(1.0), [Some(true); 5]);
        // With no step at all there is no usable κ*, and the theorems with the requested values fail.
        assert_eq!(verdicts(0.0)[1..], [None, None, Some(false), Some(false)]);
        // Above γ₁ = 2 the theorems with the realised values give no bound.
        assert_eq!(verdicts(3.0)[1..3], [None, None]);
    }
}
