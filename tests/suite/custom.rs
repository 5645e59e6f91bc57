//! The user's own step formula.

use proptest::prelude::*;

use crate::conformance::settings;
use crate::generate::{FORMS, Problem};
use crate::parity::{assert_parity, cpu_variants, seeded};
use crate::support::{Workspace, assert_same_lines, cpu, gpu, stride, tables};

#[test]
fn the_formula_of_pa1_gives_its_bits_on_every_task_and_memory() {
    for form in FORMS {
        let memories = ["", "kernel=gaussian", "eta=0.3 budget=9 when_full=replace"];
        for memory in &memories[..if form.1 { 1 } else { 3 }] {
            let grid = format!("c=log:0.01:10:9 kappa=0,0.05 {memory}");
            let sweep = Problem::random(form, 90, 7, 1)
                .sweep(&format!("pa1 {grid}; custom step=min(c,upper) {grid}"), |_| {});
            let mut streams = settings(&sweep.run(cpu()).unwrap());
            streams.iter_mut().for_each(|stream| {
                stream.0.retain(|name, _| {
                    !["stream", "learner", "algorithm", "step", "gamma1"].contains(&&**name)
                })
            });
            (0..18).for_each(|at| assert_eq!(streams[at].0, streams[at + 18].0));
        }
    }
}

fn formulas() -> impl Strategy<Value = String> {
    let leaves = vec![
        "loss", "q", "upper", "floor", "round", "score", "mistakes", "support", "delta", "a", "b", "gamma1",
        "0", "0.3", "7", "1e-24", "1e24",
    ];
    prop::sample::select(leaves).prop_map(String::from).prop_recursive(5, 24, 2, |inner| {
        (inner.clone(), inner, 0..12).prop_map(|(a, b, operation)| match operation {
            0..4 => format!("({a}{}{b})", ["+", "-", "*", "/"][operation as usize]),
            4 => format!("min({a},{b})"),
            5 => format!("max({a},{b})"),
            6 => format!("sqrt({a})"),
            7..10 => format!("{}({a})", ["exp", "log", "abs"][operation as usize - 7]),
            10 => format!("pow({a},{b})"),
            _ => format!("-{a}"),
        })
    })
}

#[test]
fn random_formulas_have_the_same_bits_everywhere() {
    let (engines, gpu) = (cpu_variants(), gpu());
    let check = |(formula, form, memory): (String, usize, usize)| {
        let memory = if FORMS[form].1 {
            ""
        } else {
            ["", "frequencies=5", "eta=0.3 join=novel", "budget=9", "eta=0.3"][memory]
        };
        // The outer part keeps a formula of any size from being clamped to one end of the interval.
        let step = format!("upper*(b+1/(2+sqrt(max({formula},-({formula})))))+min(a,{formula})");
        let learner = format!("custom step={step} a=-1e-3,0,1e-20,0.02,1e24 b=0,0.4 {memory}");
        let sweep = Problem::random(FORMS[form], 60, 7, 2).sweep(&learner, |_| {});
        assert_parity(&sweep, &engines);
        gpu.inspect(|gpu| assert_same_lines(&tables(&sweep, gpu), &tables(&sweep, cpu()), &learner));
        Ok(())
    };
    let short = formulas().prop_filter("too long", |formula| formula.len() < 90);
    seeded(40 / stride(3) as u32).run(&(short, 0..FORMS.len(), 0..5_usize), check).unwrap();
}

#[test]
fn a_bad_formula_is_refused_at_the_place() {
    let deep = format!("{}1", "(".repeat(9000));
    for (formula, fragments) in [
        ("loss/(q+1", &["column 10", "expected `)`", "\n    loss/(q+1\n             ^"][..]),
        ("loss/q)", &["column 7", "closes nothing"]),
        ("2q", &["column 2", "product with *"]),
        ("q^2", &["column 2", "pow(x, 2)"]),
        ("loss/", &["column 6", "expected a number"]),
        ("", &["column 1"]),
        ("κ*2", &["column 1", "Latin"]),
        ("1+sqr(q)", &["column 3", "did you mean `sqrt`?"]),
        ("pow(q)", &["column 6", "exponent"]),
        ("min(q)", &["column 6", "two values"]),
        ("upper,floor", &["column 6", "not a list"]),
        ("1e99", &["column 1", "1e24"]),
        ("eta/round", &["column 1", "`eta` is a parameter with another meaning"]),
        ("join*q", &["`join` is a parameter"]),
        ("out*q", &["`out` is an option"]),
        ("q*weight weight=2", &["`weight` is a variable"]),
        ("1/rounds", &["column 3", "a column of the results"]),
        ("los/q", &["`los` has no value", "loss"]),
        ("upper a=1", &["`a`", "does not mention it"]),
        ("a+b+c+d+e+f+g+h+i", &["column 17", "over 8"]),
        ("upper;}fn", &["column 6"]),
        (&deep, &["nested"]),
        (&["1"; 200].join("+"), &["shorten"]),
    ] {
        Workspace::new().refuse(&format!("sweep absent custom step={formula}"), fragments);
    }
}

#[test]
fn the_formula_and_its_names_are_columns_and_cannot_repeat_another() {
    let text = "[data]\npath = 'tiny'\n[[learner]]\nalgorithm = 'custom'\nstep = 'min(a, upper)'\na = [1, 2]";
    let workspace = Workspace::new().with("tiny", "1 1:1\n0 2:1\n").with("e.toml", text);
    workspace.succeed("run e.toml --out out");
    assert_eq!(workspace.column("out/streams.csv", "step"), ["min(a, upper)"; 2]);
    assert_eq!(workspace.column("out/summary.csv", "a"), ["1", "2"]);
    let headers = ["streams", "summary", "curves"].map(|file| workspace.read(&format!("out/{file}.csv")));
    for name in headers.iter().flat_map(|text| text.lines().next().unwrap().split(',')) {
        let learner = streamsweep::Learner::new("custom").with("step", name).with(name, 1.0);
        let is_refused = streamsweep::Experiment::new([learner]).check().is_err();
        assert_eq!(is_refused, !["gamma1", "kappa", "a"].contains(&name), "{name}");
    }
}
