//! The theorems hold, and say so only where their premises do.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use streamsweep::{Backend, Engine, Memory, Results, Scale, Task};

use crate::generate::{CLASSES, FORMS, Problem, Random, linear_learners};
use crate::parity::seeded;
use crate::reference::dot;
use crate::support::{Workspace, assert_close, cpu, engine};

const PROJECTIONS: &str = ";pa1 kernel=linear kappa=0.002 eta=0,0.9 budget=none,3 join=update,novel \
                           ;general gamma1=1.9 blend=1 gamma=0.4,30 eta=0.5 join=update,novel";

/// Each row of `bounds.csv` as its theorem, form, verdict and reason.
fn verdicts(results: &Results) -> Vec<[String; 4]> {
    let bounds = results.bounds();
    let places = ["theorem", "form", "holds", "reason"]
        .map(|name| bounds.columns().iter().position(|own| own == name).unwrap());
    bounds.rows().map(|row| places.map(|at| row[at].to_string())).collect()
}

/// Relabels a problem so that `u` has no loss on it.
fn separated(mut problem: Problem, u: &[f64]) -> Problem {
    let ((task, candidates), features) = (problem.form, problem.features);
    problem.examples.retain_mut(|example| {
        let scores: Vec<_> = match candidates {
            true => example.rows.iter().map(|row| dot(u, row)).collect(),
            false => u.chunks(features).map(|block| dot(block, &example.rows[0])).collect(),
        };
        let best = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap();
        example.y = match task {
            Task::Binary => scores[0].signum(),
            Task::Regression => scores[0],
            _ => best as f64,
        };
        let lead =
            scores.iter().enumerate().filter(|&(at, _)| at != best).map(|(_, other)| scores[best] - other);
        let mark = |at: usize| {
            if task == Task::CostSensitive { f64::from(at != best) } else { f64::from(at == best) }
        };
        example.marks = (0..example.marks.len()).map(mark).collect();
        task == Task::Regression || lead.reduce(f64::min).unwrap_or(scores[0].abs()) > 1.8
    });
    problem
}

#[test]
fn every_statement_holds_on_random_problems_with_random_comparators() {
    let seen = RefCell::new(BTreeSet::new());
    let check = |(form, is_separable, size, seed): (usize, bool, f64, u64)| {
        let (form, mut random) = (FORMS[form], Random(seed));
        let blocks = if form.1 || matches!(form.0, Task::Binary | Task::Regression) { 1 } else { CLASSES };
        let u: Vec<_> =
            (0..5 * blocks).map(|_| random.signed() * if is_separable { 9.0 } else { size }).collect();
        let problem = Problem::random(form, 400, 5, seed);
        let problem = if is_separable { separated(problem, &u) } else { problem };
        let classes = BTreeSet::from_iter(problem.examples.iter().map(|example| example.y.to_bits()));
        prop_assume!(form.1 || classes.len() >= if form.0 == Task::Binary { 2 } else { CLASSES });

        let workspace =
            Workspace::new().with("u", String::from_iter(u.iter().map(|weight| format!("{weight}\n"))));
        let mut learners = linear_learners(form.0).join(";").replace("kappa=0,0.07", "kappa=0,0.002");
        learners += if form.1 { "" } else { ";pa1 kernel=linear kappa=0.002; pa2 kernel=gaussian" };
        learners += if form.1 { "" } else { PROJECTIONS };
        for comparator in [Some(workspace.path("u")), None] {
            let sweep = problem.sweep(&learners, |e| {
                (e.bounds, e.comparator, e.permutations, e.epochs) = (true, comparator, 1, 2)
            });
            for [theorem, form, holds, reason] in verdicts(&sweep.run(cpu()).unwrap()) {
                prop_assert!(holds != "false" && holds.is_empty() != reason.is_empty(), "{theorem} {form}");
                seen.borrow_mut().extend((holds == "true").then_some((theorem, form)));
            }
        }
        Ok(())
    };
    seeded(64).run(&(0..FORMS.len(), any::<bool>(), 0.0..3.0, any::<u64>()), check).unwrap();
    // A lemma, and two theorems in two forms, for each of four tasks.
    assert_eq!(seen.borrow().len(), 20, "{seen:?}");
}

#[test]
fn the_mistake_bounds_hold_on_random_problems() {
    let check = |(examples, seed): (usize, u64)| {
        let learners = "perceptron; perceptron kernel=gaussian; projectron eta=0,0.05,0.4; projectron u=1,3; \
                        projectron++ u=1,3; projectron kernel=linear eta=0.01; projectron eta=0.05,0.4 join=novel";
        let sweep = Problem::random(FORMS[0], examples, 8, seed)
            .sweep(learners, |e| (e.bounds, e.data.scale) = (true, Scale::Unit));
        let verdicts = verdicts(&sweep.run(cpu()).unwrap());
        prop_assert_eq!(verdicts.len(), 12);
        prop_assert!(
            verdicts.iter().all(|[_, _, holds, reason]| holds == "true" || reason.contains("floor")),
            "{verdicts:?}"
        );
        Ok(())
    };
    seeded(32).run(&(20..500_usize, any::<u64>()), check).unwrap();
}

#[test]
fn the_worked_example_of_the_manual_comes_out_as_on_paper() {
    // PA steps by 1/4 on x = 2, to w = 1/2. On x = −1 it has loss 1/2 and steps by 1/2. u = 1 has no loss.
    let workspace = Workspace::new().with("tiny", "+1 1:2\n-1 1:-1\n").with("u", "1\n");
    workspace.succeed("sweep tiny pa kappa=0.125 --comparator u --out out");
    let column = |name| workspace.column("out/bounds.csv", name);
    assert_eq!(column("theorem"), ["Lemma 2.2", "Theorem 2.3", "Theorem 2.4", "Theorem 2.3", "Theorem 2.4"]);
    assert_eq!(
        (column("observed"), column("bound")),
        (
            ["0.5", "1", "1", "1", "1"].map(String::from).into(),
            ["1", "4", "4", "8", "8"].map(String::from).into()
        )
    );
    assert_eq!(
        ["kappa_realised", "gamma1_realised", "tau_max"].map(|name| column(name).remove(0)),
        ["0.25", "1", "0.5"]
    );
    let trace = workspace.succeed("trace out 0").stdout;
    assert_eq!(
        trace,
        "round,example,score,loss,tau,delta,q,mistake\n1,1,0,1,0.25,,4,1\n2,2,-0.5,0.5,0.5,,1,0\n"
    );
    workspace.refuse("trace out 1", &["no stream 1"]);
}

#[test]
fn a_statement_whose_premise_fails_gets_a_reason_and_no_verdict() {
    let workspace =
        Workspace::new().with("tiny", "+1 1:2\n-1 1:1\n+1 2:1\n").with("u", "3\n3\n").with("short", "1\n");
    workspace.succeed("sweep tiny projectron --out model");
    for (arguments, reason) in [
        ("pa kappa=9", "the requested κ was not met"),
        ("pa", "the requested κ is 0"),
        ("pa", "the comparator's loss is not 0"),
        ("general blend=0", "κ* is 0"),
        ("pa eta=0.1 budget=2 when_full=replace", "a budget that removes rows"),
        ("pa eta=1.1 join=novel", "no row joined"),
        ("pa budget=2", "a budget that removes rows"),
        ("pa kernel=rbf max_support=1", "stopped early"),
        ("perceptron", "k(x,x) above 1"),
        ("projectron++", "only with `u`"),
        ("projectron gamma=9 --comparator model/model.json", "another kernel"),
        ("projectron kernel=linear eta=0.4 --scale unit --comparator u", "η is not below"),
        ("projectron kernel=linear u=2 --scale unit --comparator u", "above U"),
    ] {
        let output = workspace.run(&format!("sweep tiny {arguments} --bounds --out out --force"));
        assert_eq!(output.code, i32::from(reason == "stopped early"), "{}", output.stderr);
        let stderr = output.stderr;
        let [reasons, bounds, holds] =
            ["reason", "bound", "holds"].map(|name| workspace.column("out/bounds.csv", name));
        let row = reasons
            .iter()
            .position(|found| found.contains(reason))
            .unwrap_or_else(|| panic!("{arguments}: {reasons:?}"));
        assert_eq!(
            (&*bounds[row], &*holds[row], stderr.contains("κ was not met")),
            ("", "", arguments == "pa kappa=9")
        );
    }
    workspace.refuse("sweep tiny pa --comparator short", &["--comparator short", "needs 2"]);
    workspace.refuse("sweep tiny pa --comparator tiny", &["line 1", "one weight a line"]);
}

#[test]
fn a_projection_is_held_against_the_comparator_in_its_own_coordinates() {
    // Only (3, 4) joins, so g = (1, 2) becomes u = 11/5. The rows become 5 and 3/5, on which u has the losses 0 and
    // 1 + 33/25. PA steps by 1/25 to w = 1/5, and then by 28/25.
    let workspace = Workspace::new().with("tiny", "+1 1:3 2:4\n-1 1:1\n").with("g", "1\n2\n");
    let stderr = workspace
        .succeed("sweep tiny pa kernel=linear eta=0.9 join=update,novel --comparator g --out out")
        .stderr;
    let column = |name| workspace.column("out/bounds.csv", name);
    let bound = (2.2 * 2.2 + 2.0 * 1.12 * 2.32) / 0.04;
    // Each stream has a lemma, and two theorems in two forms.
    for row in [2, 7] {
        let figures =
            [("comparator_norm", 2.2), ("comparator_loss", 2.32), ("bound", bound), ("ratio", bound / 2.12)];
        for (name, expected) in figures {
            assert_close(column(name)[row].parse().unwrap(), expected, 1e-6, name);
        }
        assert_eq!(
            [&column("theorem")[row], &column("holds")[row], &column("vacuous")[row]],
            ["Theorem 2.4", "true", "true"]
        );
    }
    assert_eq!(
        [&column("ratio")[0], &column("vacuous")[0], &column("eta")[0], &column("join")[7]],
        ["", "", "0.9", "novel"]
    );
    for line in [
        "10 statements about 2 streams; 4 hold, 0 fail, and 6 have no bound",
        "the tightest bound is 118 times what was observed: Theorem 2.4, realised",
        "an error in every round: 2 of 2 bounds",
        "no bound in 4 statements: the requested κ is 0",
    ] {
        assert!(stderr.contains(line), "{stderr}");
    }
}

#[test]
fn a_bound_is_vacuous_once_it_allows_an_error_in_every_round() {
    // u = 1 has no loss, and κ* = 1/4, so the bound is 4 errors.
    let workspace = Workspace::new().with("tiny", "+1 1:2\n-1 1:-1\n").with("u", "1\n");
    for (epochs, vacuous) in [(2, "true"), (3, "false")] {
        workspace.succeed(&format!("sweep tiny pa --comparator u --epochs {epochs} --out out --force"));
        let found =
            ["bound", "ratio", "vacuous"].map(|name| workspace.column("out/bounds.csv", name).remove(1));
        assert_eq!(found, ["4", "4", vacuous]);
    }
}

#[test]
fn a_run_to_which_no_theorem_applies_says_so() {
    let workspace = Workspace::new().with("tiny", "+1 1:2\n-1 1:-1\n");
    let stderr = workspace.succeed("sweep tiny pa budget=1 --bounds --out out").stderr;
    assert!(
        stderr.contains("nothing was checked") && stderr.contains("no bound in 5 statements"),
        "{stderr}"
    );
}

#[test]
fn certificates_do_not_depend_on_who_shares_a_dictionary() {
    let sweep = Problem::random(FORMS[2], 600, 7, 1)
        .sweep("pa1 gamma=0.3 eta=0.4 join=novel max_support=9,none c=log:0.01:1:9", |e| e.bounds = true);
    let rows = |engine: &Engine| Vec::from_iter(sweep.run(engine).unwrap().bounds().rows());
    let cramped =
        engine(Backend::Cpu, |options| (options.threads, options.memory) = (Some(3), Some(Memory(150_000))));
    assert_eq!(rows(&cramped), rows(cpu()));
}
