//! An outcome from its row of `streams.csv`, which is all that a finished folder keeps of it.

use super::metrics::METRICS;
use crate::engine::{Figures, Outcome};
use crate::learner::{Design, Status, Tally};
use crate::math::Total;

fn total_of(value: f64) -> Total {
    let high = value as f32;
    let low = (value - f64::from(high)) as f32;
    Total { high, low, span: (value - f64::from(high) - f64::from(low)) as f32 }
}

/// A sum that gives a stored figure again. Undoing the figure's arithmetic lands within a few ulps of one.
fn sum_behind(figure: Option<f64>, undo: impl Fn(f64) -> f64, redo: impl Fn(f64) -> f64) -> Option<f64> {
    let nearby = (-8..=8)
        .map(|ulps| f64::from_bits(undo(figure.unwrap_or(0.0)).to_bits().saturating_add_signed(ulps)));
    nearby.into_iter().find(|&sum| Some(redo(sum)) == figure)
}

/// `cell` gives a column's number. There is no outcome unless it gives every stored figure again, bit for bit.
pub(crate) fn revive(
    design: &Design,
    (status, hash): (Status, u64),
    has_figures: bool,
    cell: impl Fn(&str) -> Option<f64>,
) -> Option<Outcome> {
    let count = |name| cell(name).unwrap_or(0.0) as u32;
    let (rounds, mistakes) = (cell("rounds")?, cell("mistakes")?);
    // F1 is 2TP / (2TP + mistakes), and without a mistake any split of the rounds will do.
    let found = cell("f1").map_or(0.0, |f1| if f1 < 1.0 { f1 * mistakes / (2.0 - 2.0 * f1) } else { 1.0 });
    let error = cell("cost").or_else(|| sum_behind(cell("mae"), |mae| mae * rounds, |sum| sum / rounds));
    let squares = sum_behind(cell("rmse"), |rmse| rmse * rmse * rounds, |sum| (sum / rounds).sqrt());
    let tally = Tally {
        status: status as u32,
        rounds: count("rounds"),
        mistakes: count("mistakes"),
        ties: count("ties"),
        updates: count("updates"),
        kappa_violations: count("kappa_violations"),
        positives: (found.round() as u32).saturating_add(count("false_negatives")),
        false_negatives: count("false_negatives"),
        support: count("support"),
        floor_decisions: count("floor_decisions"),
        loss: total_of(cell("loss")?),
        error: total_of(error.unwrap_or(0.0)),
        squared_error: total_of(squares.unwrap_or(0.0)),
    };
    let figures = || Figures {
        balanced_error: cell("test_balanced_error"),
        f1: cell("test_f1"),
        macro_f1: cell("test_macro_f1"),
        precision: cell("test_precision"),
        recall: cell("test_recall"),
        rmse: cell("test_rmse"),
        auc: cell("test_auc"),
        average_precision: cell("test_average_precision"),
    };
    let (norm, test_error) = (cell("weight_norm").unwrap_or(0.0), cell("test_error"));
    let figures = test_error.filter(|_| has_figures).map(|_| figures().into());
    let outcome = Outcome { tally, hash, norm, test_error, figures, history: Box::default() };
    let agrees = || METRICS.iter().all(|metric| metric.of(design, &outcome).number() == cell(metric.name));
    (tally.is_sound() && agrees()).then_some(outcome)
}
