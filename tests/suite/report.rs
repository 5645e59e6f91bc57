//! The statistics, the warnings, the labels, and what explains a grid.

use crate::support::{Workspace, assert_close};

const SPAM: &str = "sweep @data/spambase.svm.gz pa1 --scale standard --out out --force";

#[test]
fn leaders_are_compared_by_a_paired_t_test_with_holms_correction() {
    let workspace = Workspace::new();
    workspace.succeed(&format!("{SPAM} c=0.003,0.01,1 --permutations 3"));
    let numbers = |file: &str, name| {
        Vec::from_iter(workspace.column(file, name).iter().map(|x| x.parse().unwrap_or(f64::NAN)))
    };
    let (errors, column) =
        (numbers("out/streams.csv", "error_rate"), |name| numbers("out/comparisons.csv", name));
    let of_rank = |rank: usize| &errors[3 * column("setting")[rank] as usize..][..3];
    let mean_and_error = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / 3.0;
        (mean, (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 6.0).sqrt())
    };
    let (mean, error) = mean_and_error(of_rank(0));
    assert_close(column("interval_high")[0], mean + 4.302_65 * error, 1e-6, "the interval");
    // With two degrees of freedom, p = 1 − t/√(t² + 2).
    let p = [1, 2].map(|rank| {
        let (mean, error) =
            mean_and_error(&Vec::from_iter(of_rank(rank).iter().zip(of_rank(0)).map(|(a, b)| a - b)));
        1.0 - mean / error / (mean / error).hypot(2.0_f64.sqrt())
    });
    assert!(p[1] < p[0]);
    assert_close(column("p_value")[1], p[0], 1e-5, "p");
    assert_close(column("p_adjusted")[2], 2.0 * p[1], 1e-5, "the smaller p");
    assert_close(column("p_adjusted")[1], p[0].max(2.0 * p[1]), 1e-5, "the larger p");
}

#[test]
fn a_doubtful_winner_gets_a_warning_and_a_clear_one_none() {
    for (arguments, warning) in [
        ("c=0.01,0.0101 --permutations 3", "within noise of 1 of the next 1"),
        ("c=0.01,1 --permutations 1", "one order cannot show"),
        ("c=0.1,1,10 --permutations 9", "edge of the grid (c = 0.1 is the lowest)"),
        ("gamma1=1.99 c=1e9 --label-noise 0.5 --permutations 1", "always predicting the commonest label"),
    ] {
        let stderr = Workspace::new().succeed(&format!("{SPAM} {arguments}")).stderr;
        assert!(stderr.contains(warning), "{stderr}");
    }
    let stderr = Workspace::new().succeed(&format!("{SPAM} c=1e-7,0.02,100 --permutations 9")).stderr;
    assert!(!stderr.contains("warning"), "{stderr}");
}

#[test]
fn a_stored_folder_gives_the_same_page_and_tables_again() {
    let workspace = Workspace::new();
    workspace.succeed(&format!("{SPAM} c=0.01,1 gamma=0.01,0.1 eta=0.5 --permutations 2 --bounds"));
    let files =
        || ["report.html", "summary.md", "summary.tex"].map(|name| workspace.read(&format!("out/{name}")));
    let before = files();
    std::fs::remove_file(workspace.path("out/report.html")).unwrap();
    workspace.succeed("report out");
    assert!(files() == before);
    let [markdown, latex] = ["markdown", "latex"]
        .map(|format| workspace.succeed(&format!("report out --format {format} --top 1")).stdout);
    assert!(
        markdown.starts_with("| rank | algorithm | c | gamma | error_rate |")
            && markdown.contains("\n| 1 | pa1 | 1 | "),
        "{markdown}"
    );
    assert!(
        latex.contains("error\\_rate & ") && latex.contains(" $\\pm$ ") && latex.contains("\\end{tabular}"),
        "{latex}"
    );
}

#[test]
fn the_page_of_a_very_large_grid_stays_small() {
    let workspace = Workspace::new().with("tiny", "1 1:1\n0 2:1\n1 1:2 2:1\n");
    workspace.succeed("sweep tiny general gamma1=lin:0.1:1.9:300 kappa=log:1e-4:1:300 blend=0.1,1 --out out");
    assert!(workspace.read("out/report.html").len() < 5_500_000);
}

#[test]
fn learners_have_distinct_labels() {
    let learners = [
        "perceptron",
        "perceptron'\nkernel = 'rbf",
        "pa",
        "pa",
        "pa1'\nname = 'pa #3",
        "custom'\nstep = 'a'\na = '0.5",
    ];
    let learners =
        String::from_iter(learners.map(|learner| format!("[[learner]]\nalgorithm = '{learner}'\n")));
    let workspace =
        Workspace::new().with("tiny", "1 1:1\n0 2:1\n").with("e.toml", format!("path = 'tiny'\n{learners}"));
    assert!(workspace.succeed("run e.toml --out out --no-report").stdout.contains("perceptron kernel=rbf"));
    assert_eq!(workspace.column("out/streams.csv", "learner")[..2], ["perceptron", "perceptron kernel=rbf"]);
    assert_eq!(
        std::collections::BTreeSet::from_iter(workspace.column("out/summary.csv", "learner")).len(),
        6
    );
    assert!(
        workspace.column("out/streams.csv", "a")[5] == "0.5" && !workspace.path("out/report.html").exists()
    );
}

#[test]
fn importance_splits_a_grids_variance_as_on_paper() {
    // One step along x = 1, so ‖w‖ is a + b·c: 1, 1, 1, 2, 3, 3, 3, 4 in quarters. Its squares sum to 9.5 about the mean.
    let workspace = Workspace::new().with("tiny", "1 1:1\n0\n");
    workspace.succeed("sweep tiny custom step=(a+b*c)/4 a=1,3 b=0,1 c=0,1 --rank-by weight_norm --out out");
    assert_eq!(workspace.column("out/importance.csv", "term"), ["a", "b", "c", "a:b", "a:c", "b:c"]);
    for (share, squares) in
        workspace.column("out/importance.csv", "share").iter().zip([8.0, 0.5, 0.5, 0.0, 0.0, 0.5])
    {
        assert_close(share.parse().unwrap(), squares / 9.5, 1e-12, "a share");
    }
    workspace.succeed("sweep tiny ogd rate=1,2 surrogate=hinge,logistic --out split");
    assert_eq!(workspace.column("split/importance.csv", "term"), ["rate", "surrogate", "rate:surrogate"]);
}
