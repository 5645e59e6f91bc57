//! Results of other implementations on public data, in file order and computed in f64.

use crate::support::{Output, Workspace, assert_close, outside_data};

/// Runs the real binary, and returns a column of its one stream.
fn run(file: &str, arguments: &str) -> Option<impl Fn(&str) -> f64 + use<>> {
    let workspace = Workspace::new().with(file, std::fs::read(outside_data(file)?).unwrap());
    workspace.succeed(&format!("sweep {file} {arguments} --backend cpu --out out"));
    Some(move |column: &str| workspace.column("out/streams.csv", column)[0].parse().unwrap())
}

#[test]
fn mistakes_and_weight_norms_match_scikit_learn() {
    for (file, arguments, mistakes, norm) in [
        ("a9a.gz", "pa1 c=0.01", 5219.0, 3.059548),
        ("a9a.gz", "pa1 c=1", 6801.0, 4.576146),
        ("a9a.gz", "pa2 c=0.01", 5503.0, 1.943402),
        ("abalone.gz", "pa1 c=0.1 epsilon=0.5 --task regression", 2247.0, 11.590672),
        ("abalone.gz", "pa2 c=0.1 epsilon=0.5 --task regression", 2189.0, 14.810533),
    ] {
        let Some(column) = run(file, arguments) else { return };
        assert_close(column("mistakes"), mistakes, 0.01, arguments);
        assert_close(column("weight_norm"), norm, 1e-4 / norm, arguments);
    }
}

#[test]
fn the_rivals_match_libol_and_a_prototype_in_c() {
    for (arguments, mistakes, norm) in [
        ("arow r=10 covariance=full", 5021.0, Some(1.798940)),
        ("scw c=0.1 confidence=0.7 covariance=full", 5055.0, Some(1.423286)),
        ("ogd rate=1", 5167.0, Some(3.250368)),
        ("ogd rate=1 surrogate=logistic", 5089.0, Some(4.138442)),
        ("arow r=10", 5047.0, None),
        ("arow r=10 forget=0.001", 5258.0, None),
        ("ftrl rate=0.1", 5087.0, None),
        ("ftrl rate=0.1 l1=10 l2=1", 5215.0, None),
        ("adagrad rate=0.1 surrogate=logistic", 5080.0, None),
    ] {
        let Some(column) = run("a9a.gz", arguments) else { return };
        assert_close(column("mistakes"), mistakes, 0.01, arguments);
        norm.inspect(|&norm| assert_close(column("weight_norm"), norm, 0.01, arguments));
    }
}

#[test]
fn multiclass_mistakes_match_the_dogma_toolbox() {
    for (arguments, mistakes) in [("pa1 c=0.1", 6119.0), ("pa2 c=0.1", 6715.0)] {
        let Some(column) = run("letter.scale.gz", arguments) else { return };
        assert_close(column("mistakes"), mistakes, 0.01, arguments);
    }
}

#[test]
fn kernel_learners_match_the_dogma_toolbox() {
    for (arguments, mistakes, support) in [
        ("perceptron kernel=gaussian --rows 10000", 2141.0, 2141.0),
        ("pa1 kernel=gaussian c=1 --rows 10000", 1833.0, 4037.0),
        ("pa2 kernel=gaussian c=0.1 --rows 10000", 1695.0, 6393.0),
        ("projectron eta=0.16 --rows 10000", 2123.0, 570.0),
        ("projectron eta=0.3 --rows 10000", 2139.0, 136.0),
        ("projectron eta=0.5 --rows 10000", 2350.0, 26.0),
        ("projectron eta=0.16", 6827.0, 845.0),
        ("forgetron budget=100 --rows 10000", 2680.0, 100.0),
        ("forgetron budget=500 --rows 10000", 2314.0, 500.0),
    ] {
        let Some(column) = run("a9a.gz", &format!("{arguments} gamma=0.02")) else { return };
        assert_close(column("mistakes"), mistakes, 0.01, arguments);
        assert_close(column("support"), support, 0.01, arguments);
    }
}

#[test]
fn shared_dictionaries_match_a_prototype_in_numpy() {
    for (arguments, mistakes, support) in [
        ("eta=0.16 c=0.1", 5387.0, 1401.0),
        ("eta=0.3 c=1", 5900.0, 219.0),
        ("eta=0.5 c=0.1 gamma1=1.5 kappa=0.3", 5720.0, 35.0),
    ] {
        let Some(column) = run("a9a.gz", &format!("pa1 gamma=0.02 join=novel {arguments}")) else { return };
        assert_close(column("mistakes"), mistakes, 0.01, arguments);
        assert_close(column("support"), support, 0.01, arguments);
    }
}

#[test]
fn the_projectron_papers_comparison_lands_within_its_noise() {
    let Some(data) = outside_data("a9a.gz") else { return };
    let workspace = Workspace::new();
    let output = Output::of(workspace.command("run @projectron-adult9.toml --out out --data").arg(data));
    assert_eq!(output.code, 0, "{}", output.stderr);
    let column = |name| workspace.column("out/summary.csv", name);
    let names = ["algorithm", "match_budget", "budget"].map(column);
    for (learner, percent, points, support) in [
        ("perceptron", 20.9, 0.4, 6800.0),
        ("pa1", 18.1, 0.4, 12550.0),
        ("projectron1500", 20.9, 0.4, 1098.0),
        ("projectron3000", 21.1, 0.4, 1497.0),
        ("projectron++1500", 19.6, 0.4, 954.0),
        ("projectron++3000", 19.9, 0.4, 1336.0),
        ("forgetron1500", 21.9, 0.4, 1500.0),
        ("forgetron3000", 21.5, 0.4, 3000.0),
        ("stoptron1500", 21.8, 3.0, 1500.0),
        ("stoptron3000", 22.0, 3.0, 3000.0),
    ] {
        let row = (0..names[0].len())
            .find(|&row| names.each_ref().map(|name| &*name[row]).concat() == learner)
            .unwrap();
        let figure = |name| column(name)[row].parse::<f64>().unwrap();
        assert_close(100.0 * figure("error_rate_mean"), percent, points / percent, learner);
        assert_close(figure("support_mean"), support, 0.03, learner);
    }
}

#[test]
fn replacing_rows_beats_the_discarding_rivals_on_a9a() {
    for budget in [50, 200] {
        let mistakes = |learner: &str| {
            Some(run("a9a.gz", &format!("{learner} gamma=0.02 budget={budget}"))?("error_rate"))
        };
        let learners = ["projectron++ eta=0.3 when_full=replace", "projectron++ eta=0.3", "forgetron", "rbp"];
        let [Some(replace), Some(project), Some(forgetron), Some(rbp)] = learners.map(mistakes) else {
            return;
        };
        assert!(
            replace < 0.9 * forgetron.min(rbp) && replace < project + 0.01,
            "{replace} {project} {forgetron} {rbp}"
        );
    }
}

#[test]
fn a_narrow_kernel_does_no_harm_on_a9a() {
    // The mistakes of a kernel Perceptron in NumPy, in f64.
    for learner in ["perceptron kernel=gaussian", "projectron"] {
        let Some(column) = run("a9a.gz", &format!("{learner} gamma=3 --rows 5000")) else { return };
        assert_close(column("mistakes"), 1250.0, 0.01, learner);
    }
}
