//! What a user should know before relying on the results.

use super::baselines::Baselines;
use super::statistics::{Comparison, LEVEL, Moments};
use super::{Findings, Metric};
use crate::bounds::has_statements;
use crate::data::Task;
use crate::engine::Outcome;
use crate::experiment::Experiment;
use crate::learner::{Axis, Name, Parameter, Status, Value};
use crate::words::{counted, number_text};

pub(super) fn about(findings: &Findings, comparisons: &[Comparison]) -> Vec<String> {
    let mut warnings: Vec<_> =
        Status::ALL.into_iter().filter_map(|status| stopped(findings, status)).collect();
    warnings.extend(share(findings, |outcome| outcome.tally.floor_decisions > 0).map(|share| {
        format!(
            "in {share} the floor under η, √k(x,x)/64, kept out rows that η would have let in; below it, distances \
             are rounding noise, so a smaller η changes nothing. `floor_decisions` counts those rounds"
        )
    }));
    let projects = |stream: usize| findings.sweep.grid_of_stream(stream).design.representation.projects();
    let empty = findings.streams.iter().zip(&findings.outcomes);
    let empty = empty
        .filter(|&(&at, outcome)| outcome.tally.support == 0 && outcome.tally.running() && projects(at))
        .count();
    warnings.extend((empty > 0).then(|| {
        format!(
            "in {} no row joined the support set, so nothing was learnt; lower eta",
            counted(empty, "stream")
        )
    }));
    warnings.extend(about_held_out(findings).into_iter().flatten());
    if let Some(&winner) = findings.ranking.first() {
        // Settings with a failed stream rank last, so if the first setting has one there is no real winner.
        if !findings.outcomes_of(winner).iter().any(Outcome::failed) {
            let doubts = [
                within_noise(findings, comparisons),
                on_edge(findings, winner),
                // With a rare class, a winner by log loss or AUC is useful even if it never predicts that class.
                beaten_by_constant(findings, winner).filter(|_| !findings.metric.judges_scores()),
            ];
            warnings.extend(doubts.into_iter().flatten());
        }
        if !findings.functions.contains_key(&winner) && !findings.reused_models.contains_key(&winner) {
            warnings.push("the best setting's stream stopped early, so there is no model".into());
        }
        if findings.sweep.experiment.wants_bounds() {
            warnings.extend(about_bounds(findings));
        }
    }
    warnings
}

/// Text such as `3 of 40 streams`, or `None` if no stream matches.
fn share(findings: &Findings, belongs: impl Fn(&Outcome) -> bool) -> Option<String> {
    let count = findings.outcomes.iter().filter(|outcome| belongs(outcome)).count();
    (count > 0).then(|| format!("{count} of {}", counted(findings.outcomes.len(), "stream")))
}

fn about_held_out(Findings { sweep, metric, streams, outcomes, .. }: &Findings) -> [Option<String>; 2] {
    let twin = metric.held_out_twin().filter(|_| sweep.folds() > 1).map(|twin| {
        format!(
            "the ranking is by the online {}; for the held-out one, pass --rank-by={}",
            metric.name, twin.name
        )
    });
    let sorts = sweep.experiment.sorts_scores();
    let lacks = |&(&stream, outcome): &(&usize, &Outcome)| {
        outcome.lacks_figures(&sweep.grid_of_stream(stream).design, sorts)
    };
    let lacking = streams.iter().zip(outcomes).filter(lacks).count();
    let lacking = (lacking > 0).then(|| {
        format!(
            "some metrics are empty for {}, whose stored results lack them; run those streams again",
            counted(lacking, "stream")
        )
    });
    [twin, lacking]
}

fn stopped(findings: &Findings, status: Status) -> Option<String> {
    let advice = status.advice(findings.sweep.is_scaled())?;
    let share = share(findings, |outcome| outcome.tally.status() == status)?;
    Some(format!("{share} stopped with status {status}, and rank last: {advice}"))
}

fn within_noise(findings: &Findings, comparisons: &[Comparison]) -> Option<String> {
    let rivals = comparisons.get(1..).filter(|rivals| !rivals.is_empty())?;
    if findings.sweep.orders() == 1 {
        let doubt = "the winner may be within noise, which one order cannot show; pass --permutations=5";
        return match &findings.sweep.experiment {
            Experiment { permutations: 1.., .. } => Some(doubt.into()),
            experiment if experiment.keeps_order() || experiment.data.is_live => None,
            _ => Some(format!("{doubt}. Shuffling suits only data whose order means nothing")),
        };
    }
    let close = rivals.iter().filter(|rival| rival.adjusted.is_some_and(|p| p >= LEVEL)).count();
    (close > 0).then(|| {
        format!(
            "the winner is within noise of {close} of the next {}; more --permutations may tell them apart",
            counted(rivals.len(), "setting")
        )
    })
}

pub(crate) const ON_EDGE: &str = "the winner lies on the edge of the grid";

/// Warns if the winner is at the end of an axis, but only if the parameter can go further and affects the winner.
pub(crate) fn on_edge(findings: &Findings, winner: usize) -> Option<String> {
    // The user gave no grid to extend.
    if findings.sweep.experiment.is_automatic {
        return None;
    }
    let grid = findings.sweep.grid_of(winner);
    let point = grid.point(winner);
    let edge = |Axis { name, values, .. }: &Axis| {
        let (range, own) = (name.range(), point.named(name.as_str())?.number()?);
        let (numbers, words): (Vec<_>, Vec<_>) = values.iter().map(Value::number).partition(Option::is_some);
        let (side, beyond) = match () {
            () if numbers.iter().all(|&other| other == Some(own)) => return None,
            () if numbers.iter().all(|&other| other >= Some(own)) && own != 0.0 => {
                ("lowest", own - own.abs() / 100.0)
            }
            () if numbers.iter().all(|&other| other <= Some(own)) && words.is_empty() => {
                ("highest", own + own.abs() / 100.0)
            }
            () => return None,
        };
        let beyond = if range.is_whole { own + (beyond - own).signum() } else { beyond };
        range.contains(beyond).then(|| format!("{} = {} is the {side}", name.as_str(), number_text(own)))
    };
    let edges: Vec<_> = grid
        .axes
        .iter()
        .filter(|axis| axis.name != Name::Known(Parameter::MaxSupport))
        .filter_map(edge)
        .collect();
    (!edges.is_empty()).then(|| format!("{ON_EDGE} ({}); extend the grid there", edges.join(", ")))
}

fn beaten_by_constant(findings: &Findings, winner: usize) -> Option<String> {
    let (sweep, grid) = (&findings.sweep, findings.sweep.grid_of(winner));
    // The first epoch says little of the model that is scored after the last.
    if findings.metric.needs_held_out && sweep.experiment.epochs > 1 {
        return None;
    }
    let metric = Metric::of_any_learner(sweep);
    let (mut own, mut baseline) = (
        metric.over(&grid.design, findings.outcomes_of(winner)).mean()?,
        Baselines::new(sweep, metric, 0)?.constant()?,
    );
    let constant = match sweep.task() {
        Task::Binary | Task::Multiclass => "the commonest label",
        Task::Multilabel => "the commonest labels",
        Task::Regression => "the median",
        Task::CostSensitive if sweep.experiment.rates_first_epoch() => "the cheapest label",
        Task::CostSensitive => {
            let rounds: Moments =
                findings.outcomes_of(winner).iter().map(|own| own.tally.rounds.into()).collect();
            (own, baseline) = (own / rounds.mean()?, baseline / rounds.mean()?);
            "the cheapest label"
        }
    };
    let (point, is_linear) = (grid.point(winner), !grid.design.has_kernel());
    let has_gamma = point.get(Parameter::Gamma).or(point.get(Parameter::Sigma2)).is_some();
    let remedies = [
        (!sweep.is_scaled(), "--scale"),
        (is_linear && !sweep.experiment.data.intercept, "--intercept"),
        (is_linear, "smaller steps or a kernel"),
        (has_gamma, "other values of gamma, around gamma=auto"),
        (!is_linear && !has_gamma, "kernel=gaussian with gamma=auto"),
    ];
    let advice =
        Vec::from_iter(remedies.into_iter().filter_map(|(fits, remedy)| fits.then_some(remedy))).join(", ");
    (own >= baseline).then(|| {
        format!(
            "online, the winner does no better than always predicting {constant} ({own:.4} a round against \
             {baseline:.4}); try {advice}"
        )
    })
}

pub(crate) fn failed_bounds(findings: &Findings) -> Option<String> {
    let all = findings.certificates.values().flatten();
    let count = all.filter(|found| matches!(found.verdict, Ok((_, false)))).count();
    (count > 0).then(|| {
        format!(
            "{} in bounds.csv FAILED, which points to a fault; please report it",
            counted(count, "statement")
        )
    })
}

fn about_bounds(findings: &Findings) -> Vec<String> {
    let violated = share(findings, |outcome| outcome.tally.kappa_violations > 0);
    let mut warnings = Vec::from_iter(violated.map(|share| {
        let scaling = if findings.sweep.is_scaled() { "" } else { ", or use --scale" };
        format!(
            "the requested κ was not met in {share}, which have only realised bounds; lower kappa{scaling}"
        )
    }));
    warnings.extend(failed_bounds(findings));
    let mut reasons = findings.certificates.values().flatten().map(|found| found.verdict.as_ref().err());
    if let Some(Some(first)) = reasons.next().filter(|_| reasons.all(|reason| reason.is_some())) {
        warnings.push(format!(
            "no theorem applies to any stream, so nothing was checked; the first reason: {first}"
        ));
    }
    let without = findings.sweep.grids.iter().filter(|grid| !has_statements(&grid.design));
    let without = Vec::from_iter(without.map(|grid| grid.algorithm.to_string())).join(", ");
    warnings.extend((!without.is_empty()).then(|| format!("bounds.csv has no statement about {without}")));
    warnings
}
