//! Assembles WGSL: constants that come from Rust, then a file and all that its `//import` lines name.

use std::fmt::{Debug, Write};

use super::constants::{
    design_constants, flag, layout_constants, member_constants, parameter_constants, shared_constants, whole,
};
use super::layout::MemberLayout;
use super::{Layout, Parameters};
use crate::data::Problem;
use crate::experiment::ThreadOrder;
use crate::learner::formula::Node;
use crate::learner::{Design, Representation, Rule};

macro_rules! files {
    ($($name:ident)*) => {
        &[$((stringify!($name), include_str!(concat!("../../../shaders/", stringify!($name), ".wgsl")))),*]
    };
}

pub(super) const FILES: &[(&str, &str)] = files![
    admit arena block budget candidates confidence coordinate covariance cursor data decision dictionary discard formula frequencies
    gradient kernel lead linear maintenance member member_scales member_weights merge order packed passes paused phases play
    portable primitives products progress projection replace request round rows scaled scan scanned setting
    sheet slab solve stage step stream tally task tile total update victim weights
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Shader {
    Primitives,
    Linear(Layout),
    Tile,
    Slab,
    Frequencies,
    /// The flag is true for a dictionary's solve.
    Solve(bool),
    /// The flag is true if any row ever leaves a support set.
    Scan(Design, bool),
    Admit(Design),
    Member(Design, MemberLayout),
}

/// What a device changes in the text of every shader.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Dialect {
    pub has_coherent: bool,
    /// This field and the following ones are for tests.
    pub negative_zeros: bool,
    pub keeps_zero_signs: bool,
    pub thread_order: ThreadOrder,
    pub dropped_barrier: Option<usize>,
}

impl Shader {
    /// The name of the shader's file, which is also the name of its stage.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Primitives => "primitives",
            Self::Linear(layout) if layout.rows.pauses => "paused",
            Self::Linear(_) => "linear",
            Self::Tile => "tile",
            Self::Slab => "slab",
            Self::Frequencies => "frequencies",
            Self::Solve(_) => "solve",
            Self::Scan(..) => "scan",
            Self::Admit(_) => "admit",
            Self::Member(..) => "member",
        }
    }

    pub fn source(&self, dialect: Dialect) -> String {
        // A placeholder for the shaders that serve every design, since they still import files that use a design's constants.
        let any = |representation| Design::plain(Problem::ALL[0], Rule::Pa, representation);
        let design = match self {
            Self::Linear(Layout { design, .. })
            | Self::Scan(design, _)
            | Self::Admit(design)
            | Self::Member(design, _) => design,
            Self::Solve(true) => &any(Representation::Dictionary),
            _ => &any(Representation::Weights),
        };
        let mut source = String::new();
        let flags = [
            flag("NEGATIVE_ZEROS", dialect.negative_zeros),
            flag("TIDIES", !dialect.keeps_zero_signs),
            whole("THREAD_ORDER", dialect.thread_order as usize),
            flag("DISCARDS", matches!(self, Self::Scan(_, true))),
        ];
        let own = match self {
            Self::Linear(layout) => layout_constants(layout),
            Self::Member(_, layout) => {
                [&parameter_constants(Parameters::ANY)[..], &member_constants(*layout)].concat()
            }
            _ => parameter_constants(Parameters::ANY).into(),
        };
        for (name, value) in [shared_constants(), design_constants(design), own, flags.into()].concat() {
            let _ = writeln!(source, "const {name} = {value};");
        }
        let mut imported = Vec::new();
        import(self.name(), &mut imported, &mut source);
        if let Some((file, dropped)) = dialect.dropped_barrier.and_then(without_barrier) {
            source = source.replace(file, &dropped);
        }
        if imported.contains(&"formula") {
            write_formula(
                design.formula.as_ref().map_or(&[Node::Number(0)], |formula| &formula.nodes),
                &mut source,
            );
        }
        if imported.contains(&"scanned") {
            for name in ["places", "setting", "maintenance", "tally"] {
                source = source.replace(&format!("var<private> {name}:"), &format!("var<workgroup> {name}:"));
            }
        }
        if dialect.has_coherent && self.hands_over() { source } else { source.replace("@coherent ", "") }
    }

    /// Whether a thread reads from the arena what another has written in the same dispatch.
    fn hands_over(&self) -> bool {
        matches!(self, Self::Solve(_) | Self::Scan(..) | Self::Admit(_))
    }
}

/// Finds barrier `number`, counting through all the files, and returns its file's text with and without that barrier.
/// Tests use this to show that they would notice the loss of each barrier.
fn without_barrier(number: usize) -> Option<(&'static str, String)> {
    let lines = FILES.iter().flat_map(|&(_, text)| text.lines().enumerate().map(move |line| (text, line)));
    let waits = |line: &str| line.contains("Barrier()") || line.contains("workgroupUniformLoad(");
    let (text, (at, line)) = lines.filter(|(_, (_, line))| waits(line)).nth(number)?;
    let plain =
        if line.contains("Barrier()") { String::new() } else { line.replace("workgroupUniformLoad(&", "(") };
    let mut lines = Vec::from_iter(text.lines());
    lines[at] = &plain;
    Some((text, lines.join("\n") + "\n"))
}

/// Writes `propose` from the parsed operations. No text that the user typed reaches the shader.
fn write_formula(nodes: &[Node], source: &mut String) {
    source.push_str("fn propose(variables: Variables) -> f32 {\n");
    let lower = |name: &dyn Debug| format!("{name:?}").to_lowercase();
    for (at, node) in nodes.iter().enumerate() {
        let value = match node {
            Node::Number(bits) => format!("bitcast<f32>({bits}u | zero)"),
            Node::Variable(variable) => format!("variables.{}", lower(variable)),
            Node::Named(name) => format!("setting.named[{name}]"),
            Node::Unary(function, x) => format!("formula_{}(value{x})", lower(function)),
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
