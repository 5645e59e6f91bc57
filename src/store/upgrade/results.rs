//! Version 1 of a results folder. Its columns had other names and positions, and only a shard kept its outcomes in binary.

use std::path::Path;

use serde_json::{Value, json};

use super::experiment::{metric_name, new_name, upgrade};
use crate::data::Task;
use crate::engine::{Figures, Outcome};
use crate::experiment::{Experiment, Grid};
use crate::learner::{Design, Status, Tally};
use crate::math::Total;
use crate::results::metrics::METRICS;
use crate::results::{Cell, Table};
use crate::store::Finished;
use crate::store::format::Manifest;

pub(in crate::store) const OLD_OUTCOMES: &str = "shard.bin";

/// Reads a version 1 manifest. Also returns the old names of the parameters that were renamed.
pub(in crate::store) fn manifest(bytes: &[u8]) -> serde_json::Result<(Manifest, Vec<String>)> {
    let mut old: serde_json::Map<String, Value> = serde_json::from_slice(bytes)?;
    let field = |name: &str| old.get(name).cloned().unwrap_or_default();
    let text = |name: &str| field(name).as_str().unwrap_or_default().to_owned();
    let mut experiment =
        Experiment::parse_as_written(&text("experiment_file"), Path::new("")).unwrap_or_default();
    let (renamed, mut plan) = (upgrade(&mut experiment), field("experiment"));
    let rename = |name: &String| if renamed.contains(name) { new_name(name) } else { name.clone() };
    let learners = plan.get_mut("learner").and_then(Value::as_array_mut).into_iter().flatten();
    for learner in learners.filter_map(Value::as_object_mut).filter(|learner| learner.contains_key("step")) {
        *learner = learner.iter().map(|(name, values)| (rename(name), values.clone())).collect();
    }
    let swept = Vec::from_iter(serde_json::from_value::<Vec<String>>(field("swept"))?.iter().map(rename));
    let ranked_by = metric_name(&text("ranked_by"), serde_json::from_value(plan["task"].clone())?);
    // The first release named one device, and no labels.
    let device = json!({
        "backend": field("backend"), "device": field("device"), "streams": field("streams"),
        "stream_rounds": field("timings")["stream_rounds"], "waves": 0, "audited_waves": 0,
    });
    old.entry("devices").or_insert(json!([device]));
    old.entry("labels").or_insert(experiment.labels().into());
    old.extend([
        ("experiment".into(), plan),
        ("swept".into(), swept.into()),
        ("ranked_by".into(), ranked_by.into()),
    ]);
    Ok((serde_json::from_value(old.into())?, renamed))
}

/// Maps a table's old columns to the current ones, each paired with its position in the old file.
pub(in crate::store) fn columns(old: Vec<String>, task: Task, renamed: &[String]) -> Vec<(String, usize)> {
    let Some(algorithm) = old.iter().position(|name| name == "algorithm") else {
        return old.into_iter().zip(0..).collect();
    };
    let is_repeat = |name: &str| task == Task::Multiclass && name.starts_with("test_f1");
    let upgrade = |(name, at): (String, usize)| match name.strip_prefix("parameter_").unwrap_or(&name) {
        own if at > algorithm && renamed.iter().any(|other| other == own) => Some((new_name(own), at)),
        _ => (!is_repeat(&name)).then(|| (metric_name(&name, task), at)),
    };
    let mut columns = Vec::from_iter(old.into_iter().zip(0..).filter_map(upgrade));
    let learner = columns.iter().position(|(name, _)| name == "learner").map(|at| columns.remove(at));
    columns.insert(1, learner.unwrap_or(("learner".into(), algorithm)));
    columns
}

/// The outcomes that can be recovered from a `streams.csv` with `orders` streams per setting.
pub(in crate::store) fn outcomes_of_table(streams: &Table, grids: &[Grid], orders: usize) -> Finished {
    let has_figures = streams.position("test_balanced_error").is_some();
    let outcome = |(stream, row): (usize, Vec<Cell>)| {
        let cell = |name: &str| streams.position(name).and_then(|at| row.get(at));
        let design = &grids.iter().find(|grid| grid.settings.contains(&(stream / orders)))?.design;
        let status: Status = cell("status")?.to_string().parse().ok()?;
        let hash = u64::from_str_radix(&cell("state_hash")?.to_string(), 16)
            .ok()
            .or((status != Status::Ok).then_some(0))?;
        let outcome = outcome_of_row(design, status, hash, has_figures, |name| cell(name)?.number())?;
        (*cell("stream")? == Cell::Integer(stream as u64)).then_some((stream, outcome))
    };
    Finished { outcomes: streams.rows().enumerate().filter_map(outcome).collect(), certificates: Vec::new() }
}

fn total_of(value: f64) -> Total {
    let high = value as f32;
    let low = (value - f64::from(high)) as f32;
    Total { high, low, span: (value - f64::from(high) - f64::from(low)) as f32 }
}

/// Recovers a sum that reproduces a stored metric exactly. Inverting the metric's formula lands within a few ulps of one.
fn sum_behind(figure: Option<f64>, undo: impl Fn(f64) -> f64, redo: impl Fn(f64) -> f64) -> Option<f64> {
    let nearby = (-8..=8)
        .map(|ulps| f64::from_bits(undo(figure.unwrap_or(0.0)).to_bits().saturating_add_signed(ulps)));
    nearby.into_iter().find(|&sum| Some(redo(sum)) == figure)
}

/// `cell` looks up a column's value. Returns `None` unless the outcome reproduces every stored metric, bit for bit.
fn outcome_of_row(
    design: &Design,
    status: Status,
    hash: u64,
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
        false_predictions: None,
        balanced_error: cell("test_balanced_error"),
        f1: cell("test_f1"),
        macro_f1: cell("test_macro_f1"),
        precision: cell("test_precision"),
        recall: cell("test_recall"),
        rmse: cell("test_rmse"),
        log_loss: None,
        auc: cell("test_auc"),
        average_precision: cell("test_average_precision"),
    };
    let (norm, test_error) = (cell("weight_norm").unwrap_or(0.0), cell("test_error"));
    let test_loss = cell("test_mae").or(cell("test_cost"));
    let figures = test_error.or(test_loss).filter(|_| has_figures).map(|_| figures().into());
    let nonzero = cell("nonzero").unwrap_or(0.0) as u64;
    let outcome =
        Outcome { tally, hash, norm, nonzero, test_error, test_loss, figures, ..Outcome::default() };
    let agrees = || {
        METRICS
            .iter()
            .filter(|metric| metric.name != "mean_cost")
            .all(|metric| metric.of(design, &outcome).number() == cell(metric.name))
    };
    (tally.is_sound() && agrees()).then_some(outcome)
}
