//! The constants that shaders take from Rust.

use std::f32::consts::SQRT_2;
use std::fmt::Debug;

use super::layout::MemberLayout;
use super::primitives::PRIMITIVES;
use super::{Layout, Parameters};
use crate::data::Task;
use crate::experiment::ThreadOrder::{Reversed, Scattered};
use crate::learner::catalogue::Slope;
use crate::learner::{
    CHAINS, Design, Kernel, KernelKind, Representation, Rule, RuleState, Section, Status, budget, confidence,
    formula, frequencies, projection,
};
use crate::math;

type Constant = (String, String);

pub(super) fn whole(name: &str, value: usize) -> Constant {
    (name.into(), format!("{value}u"))
}

pub(super) fn flag(name: &str, value: bool) -> Constant {
    (name.into(), value.to_string())
}

/// `MaxSupport` becomes `MAX_SUPPORT`.
fn variant(variant: impl Debug, value: usize) -> Constant {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        name.extend((letter.is_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_uppercase());
    }
    whole(&name, value)
}

/// A positive number in hexadecimal, which no parser rounds.
fn float(name: &str, value: f32) -> Constant {
    let bits = value.to_bits();
    (name.into(), format!("0x1.{:06x}p{}f", (bits & 0x7f_ffff) << 1, (bits >> 23) as i32 - 127))
}

pub(super) fn shared_constants() -> Vec<Constant> {
    let mut constants = vec![
        whole("WORKGROUP", WORKGROUP),
        whole("COLUMNS", COLUMNS),
        whole("TILE_THREADS", TILE_THREADS),
        whole("TILE_ROWS", TILE_ROWS),
        whole("NOTE_WORDS", NOTE_WORDS),
        whole("DICTIONARY_STRIPS", DICTIONARY_STRIPS),
        whole("STRIPE", STRIPE),
        whole("CHAINS", CHAINS),
        whole("PRIMITIVES", PRIMITIVES.len()),
        whole("SPAN", math::SPAN as usize),
        whole("MOST_NAMES", formula::MOST_NAMES),
        whole("MOST_COVARYING_ROWS", confidence::MOST_COVARYING_ROWS),
        float("LEAST_PRODUCT", confidence::LEAST_PRODUCT),
        float("LEAST_SHARE", confidence::LEAST_SHARE),
        float("LEAST_VARIANCE", confidence::LEAST_VARIANCE),
        float("LEAST_KEPT", confidence::LEAST_KEPT),
        float("MOST_RATE", confidence::MOST_RATE),
        float("MOST_EXCESS", confidence::MOST_EXCESS),
        float("LEAST_VALUE", math::LEAST_VALUE),
        float("LEAST_STEP", math::LEAST_STEP),
        float("LEAST_COEFFICIENT", math::LEAST_COEFFICIENT),
        float("LEAST_RESULT", formula::LEAST_RESULT),
        float("MOST_LOSS", math::MOST_LOSS),
        float("MOST_INCREMENT", math::MOST_INCREMENT),
        float("MOST_KERNEL", math::MOST_KERNEL),
        float("MOST_COORDINATE", math::MOST_COORDINATE),
        float("MOST_RESULT", formula::MOST_RESULT),
        float("MOST_FACTOR", formula::MOST_FACTOR),
        float("MOST_EXPONENT", formula::MOST_EXPONENT),
        float("MOST_INPUT", math::MOST_INPUT),
        float("MOST_TURNS", math::MOST_TURNS),
        float("TURNS_PER_RADIAN", frequencies::TURNS_PER_RADIAN),
        float("CARRY", math::CARRY),
        float("UNCARRY", 1.0 / math::CARRY),
        float("NEAR", Kernel::NEAR),
        float("SQRT_2", SQRT_2),
        float("FLOOR", projection::FLOOR),
        float("USAGE_RATE", projection::USAGE_RATE),
        float("MOST_HELD_OUT_LOG_LOSS", crate::learner::gradient::MOST_HELD_OUT_LOG_LOSS),
        float("ALLOWANCE", budget::ALLOWANCE),
    ];
    constants.extend(Task::ALL.iter().map(|&task| variant(task, task as usize)));
    constants.extend(RuleState::ALL.map(|state| variant(state, state as usize)));
    constants.extend(Rule::ALL.map(|rule| variant(rule, rule as usize)));
    constants
        .extend(Representation::ALL.map(|representation| variant(representation, representation as usize)));
    constants.extend(KernelKind::ALL.map(|kind| variant(kind, kind as usize)));
    constants.extend(Status::ALL.map(|status| variant(status, status as usize)));
    constants.extend([Reversed, Scattered].map(|order| variant(order, order as usize)));
    constants
}

pub(super) fn design_constants(
    design @ &Design { problem, rule, representation, averages, .. }: &Design,
) -> Vec<Constant> {
    vec![
        whole("TASK", problem.task as usize),
        whole("RULE", rule as usize),
        whole("REPRESENTATION", representation as usize),
        flag("CANDIDATES", problem.candidates),
        flag("AVERAGES", averages),
        flag("WEIGHTED", design.is_weighted),
        flag("HAS_LOG_LOSS", design.has_log_loss),
        flag("FORGETS", design.forgets),
        flag("IS_PACED", rule.is_paced()),
        flag("IS_LOGISTIC", rule.entry().slope == Slope::Logistic),
        flag("IS_SQUARED", rule.entry().slope == Slope::Squared),
        flag("COUNTS_PREDICTIONS", design.counts_predictions()),
        flag("MOVES_WITHOUT_LOSS", rule.entry().moves_without_loss),
        whole("RULE_STATE", rule.state() as usize),
        whole("RULE_WORDS", rule.state().words()),
        whole("FIRST_RULE_WORD", design.layout().place(Section::Rule(0))),
        whole("WORDS_PER_WEIGHT", design.layout().words_per_weight()),
        flag("PROJECTS", representation.projects()),
        flag("IS_SHARED", representation.is_shared()),
        flag("LEARNS_MARGINS", representation.learns_margins()),
        flag("DECAYS", representation.decays()),
        flag("HAS_TABLE", representation.has_table()),
    ]
}

pub(super) fn parameter_constants(Parameters { has_floor, has_gamma1 }: Parameters) -> [Constant; 2] {
    [flag("HAS_FLOOR", has_floor), flag("HAS_GAMMA1", has_gamma1)]
}

pub(super) fn member_constants(MemberLayout { threads, stripes }: MemberLayout) -> [Constant; 3] {
    [whole("THREADS", threads), whole("CACHED_STRIPES", stripes), flag("IS_CACHED", stripes > 0)]
}

pub(super) fn layout_constants(
    &Layout { outputs, parameters, cache, rows, stage, .. }: &Layout,
) -> Vec<Constant> {
    let own = [
        whole("OUTPUTS", outputs),
        whole("THREADS", cache.threads),
        whole("CACHED", cache.slots),
        flag("ALL_CACHED", cache.has_all),
        flag("ONES", rows.ones),
        whole("ROW_ENTRIES", rows.entries),
        whole("STAGED", stage.rounds),
        whole("STAGED_QUADS", stage.quads),
        flag("HAS_TAILS", stage.has_tails),
    ];
    own.into_iter().chain(parameter_constants(parameters)).collect()
}

/// Threads in a workgroup, where a shader has no size of its own.
pub(super) const WORKGROUP: usize = 64;
/// The most workgroups along one axis of a dispatch.
pub(super) const MOST_WORKGROUPS: usize = 65_535;
/// The rounds in a kernel learner's full block.
pub(super) const COLUMNS: usize = 64;
/// A workgroup of the tile has this many threads, and covers this many rows.
pub(super) const TILE_THREADS: usize = 256;
pub(super) const TILE_ROWS: usize = 32;
/// Number of words that a dictionary records about each round.
pub(super) const NOTE_WORDS: usize = 8;
/// Number of workgroups that solve a block of one dictionary, each for its own columns.
pub(super) const DICTIONARY_STRIPS: usize = 16;
/// The slots that a stream on a dictionary takes at a time: four of each chain.
pub(super) const STRIPE: usize = 4 * CHAINS;
