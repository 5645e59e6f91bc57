//! Assembles WGSL: constants that come from Rust, then a file and all that its `//import` lines name.

use std::f32::consts::SQRT_2;
use std::fmt::{Debug, Write};

use super::linear::Layout;
use super::primitives::PRIMITIVES;
use super::{Parameters, WORKGROUP, kernel};
use crate::data::{Problem, Task};
use crate::learner::formula::{self, Node};
use crate::learner::{Design, Kernel, KernelKind, Representation, Rule, Status, budget, projection};
use crate::math;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../../shaders/", $name, ".wgsl")))),*] };
}

pub(super) const FILES: &[(&str, &str)] = files![
    "arena",
    "budget",
    "candidates",
    "cursor",
    "data",
    "formula",
    "request",
    "maintenance",
    "kernel",
    "linear",
    "decision",
    "merge",
    "order",
    "packed",
    "passes",
    "paused",
    "portable",
    "primitives",
    "products",
    "progress",
    "projection",
    "round",
    "rows",
    "scan",
    "setting",
    "solve",
    "stage",
    "step",
    "stream",
    "tally",
    "task",
    "tile",
    "total",
    "weights",
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Shader {
    Primitives,
    Linear(Layout),
    Tile,
    Solve,
    Scan(Design),
}

/// What a device changes in the text of every shader.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Dialect {
    pub has_coherent: bool,
    /// These two are for tests.
    pub negative_zeros: bool,
    pub keeps_zero_signs: bool,
}

impl Shader {
    pub fn source(&self, dialect: Dialect) -> String {
        // For the shaders that serve every design, which still import files that mention one.
        let any = Design {
            problem: Problem::ALL[0],
            rule: Rule::Pa,
            representation: Representation::Weights,
            formula: None,
            averages: false,
        };
        let (file, design) = match self {
            Self::Primitives => ("primitives", &any),
            Self::Linear(layout) => (if layout.rows.pauses { "paused" } else { "linear" }, &layout.design),
            Self::Tile => ("tile", &any),
            Self::Solve => ("solve", &any),
            Self::Scan(design) => ("scan", design),
        };
        let mut source = String::new();
        let zeros =
            [flag("NEGATIVE_ZEROS", dialect.negative_zeros), flag("TIDIES", !dialect.keeps_zero_signs)];
        let own = match self {
            Self::Linear(layout) => layout_constants(layout),
            _ => parameter_constants(Parameters::ANY).into(),
        };
        for (name, value) in [shared_constants(), design_constants(design), own, zeros.into()].concat() {
            let _ = writeln!(source, "const {name} = {value};");
        }
        let mut imported = Vec::new();
        import(file, &mut imported, &mut source);
        if imported.contains(&"formula") {
            write_formula(
                design.formula.as_ref().map_or(&[Node::Number(0)], |formula| &formula.nodes),
                &mut source,
            );
        }
        // The threads of the tile never read what another has written.
        if dialect.has_coherent && *self != Self::Tile { source } else { source.replace("@coherent ", "") }
    }
}

/// Writes `propose` from the parsed operations. No text that the user typed comes near it.
fn write_formula(nodes: &[Node], source: &mut String) {
    source.push_str("fn propose(variables: Variables) -> f32 {\n");
    let lower = |name: &dyn Debug| format!("{name:?}").to_lowercase();
    for (at, node) in nodes.iter().enumerate() {
        let value = match node {
            Node::Number(bits) => format!("bitcast<f32>({bits}u | request.zero)"),
            Node::Variable(variable) => format!("variables.{}", lower(variable)),
            Node::Named(name) => format!("setting.named[{name}]"),
            Node::Root(x) => format!("formula_root(value{x})"),
            Node::Binary(operator, a, b) => format!("formula_{}(value{a}, value{b})", lower(operator)),
        };
        let _ = writeln!(source, "    let value{at} = {value};");
    }
    let _ = writeln!(source, "    return value{};\n}}", nodes.len() - 1);
}

fn import(name: &'static str, imported: &mut Vec<&'static str>, source: &mut String) {
    if imported.contains(&name) {
        return;
    }
    imported.push(name);
    for (_, text) in FILES.iter().filter(|(file, _)| *file == name) {
        text.lines()
            .filter_map(|line| line.strip_prefix("//import "))
            .for_each(|name| import(name, imported, source));
        source.push_str(text);
    }
}

type Constant = (String, String);

fn whole(name: &str, value: usize) -> Constant {
    (name.into(), format!("{value}u"))
}

fn flag(name: &str, value: bool) -> Constant {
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

fn shared_constants() -> Vec<Constant> {
    let mut constants = vec![
        whole("WORKGROUP", WORKGROUP),
        whole("COLUMNS", kernel::COLUMNS),
        whole("TILE_THREADS", kernel::TILE_THREADS),
        whole("TILE_ROWS", kernel::TILE_ROWS),
        whole("PRIMITIVES", PRIMITIVES.len()),
        whole("SPAN", math::SPAN as usize),
        whole("MOST_NAMES", formula::MOST_NAMES),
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
        float("UNCARRY", 1.0 / math::CARRY),
        float("NEAR", Kernel::NEAR),
        float("SQRT_2", SQRT_2),
        float("FLOOR", projection::FLOOR),
        float("USAGE_RATE", projection::USAGE_RATE),
        float("ALLOWANCE", budget::ALLOWANCE),
    ];
    constants.extend(
        [Task::Binary, Task::Regression, Task::CostSensitive].map(|task| variant(task, task as usize)),
    );
    constants.extend(Rule::ALL.map(|rule| variant(rule, rule as usize)));
    constants
        .extend(Representation::ALL.map(|representation| variant(representation, representation as usize)));
    constants.extend(KernelKind::ALL.map(|kind| variant(kind, kind as usize)));
    constants.extend(Status::ALL.map(|status| variant(status, status as usize)));
    constants
}

fn design_constants(&Design { problem, rule, representation, averages, .. }: &Design) -> Vec<Constant> {
    vec![
        whole("TASK", problem.task as usize),
        whole("RULE", rule as usize),
        whole("REPRESENTATION", representation as usize),
        flag("CANDIDATES", problem.candidates),
        flag("AVERAGES", averages),
        flag("PROJECTS", representation.projects()),
        flag("DECAYS", representation.decays()),
        flag("HAS_TABLE", representation.has_table()),
    ]
}

fn parameter_constants(Parameters { has_floor, has_gamma1 }: Parameters) -> [Constant; 2] {
    [flag("HAS_FLOOR", has_floor), flag("HAS_GAMMA1", has_gamma1)]
}

fn layout_constants(&Layout { outputs, parameters, cache, rows, stage, .. }: &Layout) -> Vec<Constant> {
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
