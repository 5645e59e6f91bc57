//! Checks that every shader translates, and that its structs have the same layout as the host's.

use std::collections::HashSet;
use std::mem::offset_of;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, TypeInner, back};

use super::Parameters;
use super::bindings::{Progress, Request};
use super::kernel::arena::{Handout, Kernel, KernelStream, Places};
use super::kernel::members::Member;
use super::layout::{Cache, Layout, MemberLayout, Rows, Stage};
use super::linear::{CURSOR_WORDS, LinearStream};
use super::primitives::Case;
use super::shader::{Dialect, FILES, Shader};
use crate::backend::Slot;
use crate::data::{Cost, Entry, Example, Order, Problem, Row};
use crate::learner::{Algorithm, Design, Formula, Maintenance, Representation, Rule, Setting, Tally};
use crate::math::Total;

pub(super) fn text_of(shader: &Shader) -> String {
    shader.source(Dialect { has_coherent: true, ..Dialect::default() })
}

/// Three shaders that together take every branch that depends on a layout constant.
fn linear_shaders(design: &Design) -> [Shader; 3] {
    let layout = |slots, has_all, rows, stage| {
        Shader::Linear(Layout {
            design: design.clone(),
            outputs: 5,
            parameters: Parameters { has_floor: has_all, has_gamma1: has_all },
            cache: Cache { threads: 64, slots, has_all },
            rows,
            stage,
        })
    };
    let stage = Stage { rounds: 8, quads: 3, has_tails: true };
    [
        layout(12, true, Rows { ones: true, entries: 14, pauses: false }, stage),
        layout(12, false, Rows::default(), Stage::default()),
        layout(0, false, Rows { pauses: true, ..Rows::default() }, Stage::default()),
    ]
}

fn member_shaders(design: Design) -> [Shader; 2] {
    [MemberLayout::UNCACHED, MemberLayout { threads: 192, stripes: 50 }]
        .map(|layout| Shader::Member(design.clone(), layout))
}

pub(super) fn all_shaders() -> Vec<Shader> {
    let every_operation = "max(floor, min(upper, -a * 0.5 + weight * loss / sqrt(q + round))) + pow(abs(score), exp(mistakes)) * log(support + delta)";
    let mut shaders = vec![
        Shader::Primitives,
        Shader::Tile,
        Shader::Slab,
        Shader::Frequencies,
        Shader::Solve(false),
        Shader::Solve(true),
    ];
    for (problem, rule) in Problem::ALL.into_iter().flat_map(|problem| Rule::ALL.map(|rule| (problem, rule)))
    {
        if !rule.entry().tasks.0.contains(&problem.task) {
            continue;
        }
        let formula =
            (rule == Rule::Custom).then(|| Formula::parse(every_operation, |_| Ok(())).unwrap().into());
        let design = |representation| Design {
            has_log_loss: problem.task == crate::data::Task::Binary
                && (rule.entry().slope == crate::learner::catalogue::Slope::Logistic
                    || rule == Rule::Evaluate),
            problem,
            rule,
            representation,
            formula: formula.clone(),
            averages: (rule as usize).is_multiple_of(2),
            is_weighted: (rule as usize).is_multiple_of(3),
            has_two_classes: false,
            forgets: rule.state().has_variances() && (problem.task as usize).is_multiple_of(2),
        };
        let runs_it = |algorithm: Algorithm, representation: Representation| {
            algorithm.fits(problem.task)
                && (algorithm.entry().rule == rule
                    || algorithm.entry().rule.variants().any(|(.., variant)| variant == rule)
                    || (rule == Rule::Evaluate
                        && (representation == Representation::Expansion || representation.is_random())))
                && algorithm.representations().contains(&representation)
        };
        let exists = |&representation: &Representation| {
            representation.has_kernel()
                && !problem.candidates
                && Algorithm::ALL.into_iter().any(|algorithm| runs_it(algorithm, representation))
        };
        shaders.extend(linear_shaders(&design(Representation::Weights)));
        for representation in Representation::ALL.into_iter().filter(exists) {
            if representation.is_shared() {
                shaders.push(Shader::Admit(design(representation)));
                shaders.extend(member_shaders(design(representation)));
                continue;
            }
            shaders.push(Shader::Scan(
                design(representation),
                representation.is_budget_learner() || rule != Rule::Pa,
            ));
            shaders.extend(representation.entry().shared.map(design).into_iter().flat_map(member_shaders));
        }
    }
    shaders
}

#[test]
fn the_text_of_a_formula_never_reaches_a_shader() {
    let formula = Some(Formula::parse("zebra * 0.123 + Quagga", |_| Ok(())).unwrap().into());
    let design = Design { formula, ..Design::plain(Problem::ALL[0], Rule::Custom, Representation::Weights) };
    let source = text_of(&linear_shaders(&design)[0]);
    assert!(
        source.contains("named[1]") && ["zebra", "0.123", "Quagga"].iter().all(|text| !source.contains(text))
    );
}

pub(super) fn parse(source: &str) -> (Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::MEMORY_DECORATION_COHERENT).validate(&module);
    (module, info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(source))))
}

#[test]
fn every_file_in_the_folder_is_part_of_a_checked_shader() {
    let sources: Vec<_> = all_shaders().iter().map(text_of).collect();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).unwrap() {
        let path = file.unwrap().path();
        let listed = FILES.iter().find(|(name, _)| path.file_stem().unwrap() == *name);
        assert!(
            listed.is_some_and(|(_, text)| sources.iter().any(|source| source.contains(text))),
            "{path:?}"
        );
    }
}

#[test]
fn every_shader_translates_to_msl_hlsl_and_spirv() {
    let mut seen = HashSet::new();
    for (shader, has_coherent) in all_shaders().iter().flat_map(|shader| [(shader, false), (shader, true)]) {
        let source = shader.source(Dialect { has_coherent, ..Dialect::default() });
        let hands_over = matches!(shader, Shader::Solve(_) | Shader::Scan(..) | Shader::Admit(_));
        // Later versions of Metal accept whatever the oldest accepts.
        if !seen.insert((source.clone(), has_coherent && hands_over)) {
            continue;
        }
        let (module, info) = parse(&source);
        let lang_version = if has_coherent { (3, 2) } else { (2, 1) };
        let options = back::msl::Options { lang_version, ..Default::default() };
        let (msl, translated) =
            back::msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(
            translated.entry_point_names.iter().all(Result::is_ok) && msl.contains("kernel void"),
            "{shader:?}"
        );

        let (mut hlsl, options, pipeline) = (String::new(), Default::default(), Default::default());
        let translated =
            back::hlsl::Writer::new(&mut hlsl, &options, &pipeline).write(&module, &info, None).unwrap();
        assert!(
            translated.entry_point_names.iter().all(Result::is_ok) && hlsl.contains("[numthreads("),
            "{shader:?}"
        );

        let spirv = back::spv::write_vec(&module, &info, &Default::default(), None).unwrap();
        assert_eq!(spirv[0], 0x0723_0203, "{shader:?}");
        assert_eq!(hlsl.contains("globallycoherent"), has_coherent && hands_over, "{shader:?}");
    }
}

#[test]
fn structs_have_one_layout_in_rust_and_wgsl() {
    let modules: Vec<_> = all_shaders().into_iter().map(|shader| parse(&text_of(&shader)).0).collect();
    let in_wgsl = |name: &str| {
        let mut types = modules.iter().flat_map(|module| module.types.iter());
        let (_, found) = types.find(|(_, ty)| ty.name.as_deref() == Some(name)).expect(name);
        let TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is not a struct") };
        let offsets = members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize));
        (offsets.collect::<Vec<_>>(), *span as usize)
    };
    macro_rules! same_layout {
        ($rust:ident: $($field:ident),+) => {
            let in_rust = (vec![$((stringify!($field), offset_of!($rust, $field))),+], size_of::<$rust>());
            assert_eq!(in_wgsl(stringify!($rust)), in_rust);
        };
    }
    same_layout!(Request: streams, start, until, fuel, examples, slots, outputs, width, block, parts, part_features, bands, rule, features);
    same_layout!(Progress: visits, finished, cut_short, cramped, zero);
    same_layout!(Entry: feature, value);
    same_layout!(Row: start, end, q, inverse, smallest, largest);
    same_layout!(Example: first_row, rows, first_mark, marks, y, weight);
    same_layout!(Cost: rho, root);
    same_layout!(Order: key_low, key_high, permutation);
    same_layout!(Setting: gamma1, kappa, shape, theta, max_loss, must_move, phi, positive_weight, weight, named);
    same_layout!(Total: span, high, low);
    same_layout!(Tally: status, rounds, mistakes, ties, updates, kappa_violations, positives, false_negatives, support, floor_decisions, loss, error, squared_error);
    same_layout!(LinearStream: setting, order, members);
    assert_eq!(in_wgsl("PausedStream").1, size_of::<LinearStream>() + 4 * CURSOR_WORDS);
    same_layout!(Kernel: kind, gamma, coef0, degree);
    same_layout!(Maintenance: eta, u, margin, retention, rate, budget, max_support, window, replaces);
    same_layout!(Places: capacity, table_width, horizon, slots, weights, factor, table, totals, retired, recent, values, recent_values, coordinates, scores, sums, keys, leaders, lines, notes, members, first_member, is_cached);
    same_layout!(Handout: ration, first, end, turns);
    same_layout!(Member: setting, max_support, tally, contest);
    same_layout!(KernelStream: setting, kernel, maintenance, order, places, tally, slack, handout, is_wanted, block, solved, cursor);
    let slot =
        [offset_of!(Slot, example), offset_of!(Slot, born), offset_of!(Slot, statistic), size_of::<Slot>()];
    for (name, bytes) in ["EXAMPLE", "BORN", "STATISTIC", "SLOT_WORDS"].into_iter().zip(slot) {
        assert!(text_of(&Shader::Tile).contains(&format!("const {name} = {}u;", bytes / 4)), "{name}");
    }
    same_layout!(Case: a, b, c, results);
}
