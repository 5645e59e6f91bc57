//! Sample weights, class weights and `positive_weight`.

use streamsweep::{Cell, Dataset, Labels, Task};

use crate::conformance::{assert_figures, settings};
use crate::generate::{FORMS, Problem, linear_learners};
use crate::support::{Workspace, assert_same_lines, cell, cpu, gpu, number, sweep, tables};
use crate::{kernel_reference, reference};

const WITH_KERNELS: &str = "pa1 kernel=rbf c=0.2 kappa=0.1; perceptron kernel=rbf; pa2 gamma=0.3 eta=0.4 c=0.5; \
                            general gamma=0.3 eta=0.4 join=novel blend=0.4; arow gamma=0.3 eta=0.4";

#[test]
fn weighted_learners_agree_with_the_reference_and_with_the_gpu() {
    for (form, seed) in FORMS.into_iter().zip(1..) {
        let problem = Problem::random(form, 90, 7, seed).in_general_position().weighted();
        let mut learners = linear_learners(form.0);
        learners.retain(|learner| !learner.starts_with("pa "));
        let algorithm = |learner: &str| learner.split_whitespace().next().map(String::from);
        let fitting = Vec::from_iter(learners.iter().map(|learner| algorithm(learner)));
        let fits = |learner: &&str| !form.1 && fitting.contains(&algorithm(learner));
        learners.extend(WITH_KERNELS.split(';').filter(fits).map(String::from));
        let between = if form.0 == Task::Binary { " positive_weight=0,2.5;" } else { ";" };
        let sweep = problem.sweep(&learners.join(between), |_| {});
        for setting in settings(&sweep.run(cpu()).unwrap()) {
            let expected = match setting.word("kernel") {
                "" => reference::linear(&problem, &setting).0,
                _ => kernel_reference::kernel(&problem, &setting).0,
            };
            assert_figures(&setting, &expected, 1e-4, &format!("{:?} on {form:?}", setting.0));
        }
        if let Some(gpu) = gpu().filter(|_| form == FORMS[0]) {
            assert_same_lines(&tables(&sweep, gpu), &tables(&sweep, cpu()), "gpu");
        }
    }
}

#[test]
fn a_weight_of_one_changes_no_bit() {
    let problem = Problem::random(FORMS[0], 200, 7, 1);
    let mut learners = linear_learners(Task::Binary);
    learners.retain(|learner| !learner.starts_with("pa "));
    learners.extend(WITH_KERNELS.split(';').map(String::from));
    let hashes = |between: &str| {
        let sweep = problem.sweep(&format!("{};pa1", learners.join(between)), |e| e.permutations = 9);
        Vec::from_iter(
            settings(&sweep.run(cpu()).unwrap()).iter().map(|own| own.word("state_hash").to_owned()),
        )
    };
    assert_eq!(hashes(" positive_weight=1;"), hashes(";"));
}

#[test]
fn each_rule_takes_a_weight_as_on_paper() {
    // x = 2 and y = 1 give ℓ = 1 and q = 4, with h = 3. The second row has h = 0, and counts only as a mistake.
    let data = Dataset::from_sparse([[(0, 2.0)], [(0, 1.0)]], Labels::numbers([1, -1])).unwrap();
    let data = data.with_weights([3.0, 0.0]).unwrap();
    for (learner, tau) in [
        ("pa1 c=0.0625", 0.1875),
        ("pa1 c=1", 0.25),
        ("pa1 c=0.01 kappa=0.0625", 0.1875),
        ("pa2 c=0.0416666666667", 0.125),
        ("general blend=0.25", 0.1875),
        ("general blend=0.5", 0.25),
        ("custom step=weight/64", 3.0 / 64.0),
        ("perceptron", 3.0),
        ("ogd rate=0.5", 1.5),
        ("arow r=12", 0.125),
        ("scw c=0.03125", 0.09375),
    ] {
        let sweep = sweep(&data, learner, |_| {});
        let results = sweep.run(cpu()).unwrap();
        assert_eq!(sweep.weights(cpu(), 0).unwrap()[(0, 0)], 2.0 * tau, "{learner}");
        assert_eq!(["mistakes", "updates"].map(|name| number(&results, 0, name)), [2.0, 1.0], "{learner}");
    }
}

#[test]
fn weighted_steps_keep_their_bounds_and_a_perceptron_says_why_it_has_none() {
    let problem = Problem::random(FORMS[0], 300, 6, 3).in_general_position().weighted();
    let learners = "general kappa=0.002 blend=0,0.6 positive_weight=0,1,8; pa1 gamma=0.3 eta=0.3 kappa=0.002; perceptron";
    let sweep = problem.sweep(learners, |experiment| experiment.bounds = true);
    let (results, mut requested) = (sweep.run(cpu()).unwrap(), 0);
    let bounds = results.bounds();
    for row in 0..bounds.rows().len() {
        let text = |column| bounds.cell(row, column).unwrap().to_string();
        assert_ne!(text("holds"), "false", "row {row}");
        assert!(text("algorithm") != "perceptron" || text("reason").contains("weights"));
        // The least positive h is 1/4, and with no blend that makes the least step.
        if text("form") == "requested" && text("holds") == "true" && text("blend") == "0" {
            let figure = |column| text(column).parse::<f64>().unwrap();
            let bound =
                figure("comparator_norm").powi(2) + 2.0 * figure("tau_max") * figure("comparator_loss");
            assert!((figure("bound") * 0.0005 / bound - 1.0).abs() < 1e-5, "row {row}");
            requested += 1;
        }
    }
    assert!(requested >= 3 && cell(&results, 0, "status") == Cell::Text("ok".into()));
}

fn files() -> Workspace {
    Workspace::new()
        .with("plain", "1 1:1\n-1 2:1\n-1 1:1 2:2\n-1 1:3\n")
        .with(
            "weighted",
            "1:2 1:1\n-1:0.6666666666666666 2:1\n-1:0.6666666666666666 1:1 2:2\n-1:0.6666666666666666 1:3\n",
        )
        .with("a.csv", "a;b;y;w\n1;0;1;6\n0;1;-1;0,5\n1;2;-1;0,5\n3;0;-1;0,5\n")
}

#[test]
fn every_way_to_give_the_same_weights_gives_the_same_bits() {
    let workspace = files().with(
        "table.toml",
        "[data]\npath = 'plain'\nclass_weight = { 1 = 2, '-1' = 0.6666666666666666 }\n[[learner]]\nalgorithm = 'ogd'",
    );
    let hash = |arguments: &str| {
        workspace.succeed(&format!("{arguments} --out out --force"));
        workspace.column("out/streams.csv", "state_hash")
    };
    let balanced = hash("sweep plain ogd --class-weight balanced");
    assert_ne!(balanced, hash("sweep plain ogd"));
    for arguments in [
        "sweep weighted ogd --weight label --test weighted",
        "sweep plain ogd positive_weight=2 --class-weight -1=0.6666666666666666",
        "sweep a.csv ogd --weight w --class-weight 1=0.3333333333333333,-1=1.3333333333333333 --test a.csv",
        "run table.toml",
    ] {
        assert_eq!(hash(arguments), balanced, "{arguments}");
        let manifest: serde_json::Value = serde_json::from_str(&workspace.read("out/manifest.json")).unwrap();
        let command = manifest["command"].as_str().unwrap().replace('\'', "");
        assert_eq!(hash(command.strip_prefix("streamsweep ").unwrap()), balanced, "{command}");
    }
    workspace.refuse("sweep plain ogd --out out", &["another"]);
    assert_eq!(workspace.succeed("predict out/model.json weighted --weight label").stdout.lines().count(), 4);
}

#[test]
fn a_bad_weight_names_its_row_and_a_learner_that_takes_none_names_another() {
    let workspace = files()
        .with("negative", "1 1:1\n-1:-2 2:1\n")
        .with("tiny", "1 1:1\n\n-1:1e-9 2:1\n")
        .with("zeros", "1:0 1:1\n-1:0 2:1\n")
        .with("groups", "1:1 qid:1 1:1\n0:2 qid:1 2:1\n")
        .with("inf.csv", "w,x,y\n1,1,0\ninf,2,1\n")
        .with("gap.csv", "w,x,y\n1,1,0\n,2,1\n");
    for (arguments, fragments) in [
        ("negative pa1 --weight label", &["line 2, column 4", "-2 is negative or not finite"][..]),
        ("tiny pa1 --weight label", &["line 3", "from 1e-6 to 1e6"]),
        ("zeros pa1 --weight label", &["every weight is zero"]),
        ("groups pa1 --weight label --candidates", &["line 2", "differ in weight"]),
        ("inf.csv pa1 --weight w", &["line 3, column 1 (`w`)", "not finite"]),
        ("gap.csv pa1 --weight w --missing zero", &["line 3, column 1 (`w`)", "--missing drop"]),
        ("a.csv pa1 --weight y --label y", &["--weight names the label"]),
        ("plain pa1 --weight w", &["--weight label"]),
        ("plain pa1 --class-weight 2=5", &["no label `2`", "-1, 1"]),
        ("plain pa1 --class-weight 1=5,1.0=2", &["given twice"]),
        ("plain pa1 --class-weight even", &["balanced"]),
        ("plain pa1 --class-weight balanced --task regression", &["use --weight"]),
        ("weighted pa1 positive_weight=1e6 --weight label", &["positive_weight=1000000"]),
        ("plain pa --class-weight balanced", &["pa takes no weights", "pa1"]),
        ("weighted projectron --weight label", &["pa1 with `eta`"]),
        ("plain forgetron budget=5 positive_weight=2", &["takes no weights"]),
    ] {
        workspace.refuse(&format!("sweep {arguments}"), fragments);
    }
}
