//! `streamsweep study`. The Python tests compare its statistics with SciPy's.

use crate::support::{Workspace, shipped};

fn study(top: &str, data: &[(&str, &str)], learners: &[&str]) -> String {
    let data = data
        .iter()
        .map(|(file, more)| format!("[[data]]\npath = '{}'\n{more}\n", shipped(&format!("data/{file}"))));
    let learners = learners.iter().map(|learner| format!("[[learner]]\n{}\n", learner.replace(';', "\n")));
    [format!("{top}\n")].into_iter().chain(data).chain(learners).collect()
}

#[test]
fn a_study_has_the_figures_of_its_sweeps_run_one_by_one() {
    let test = shipped("data/spambase.svm.gz");
    let data = [
        ("spambase.svm.gz", &*format!("scale = 'maxabs'\ntest = '{test}'\nrank_by = 'test_f1'")),
        ("digits.svm.gz", "name = 'd'"),
    ];
    let learners = [
        "algorithm = 'pa1';c = 'log:1e-5:10:7'",
        "name = 'OGD';algorithm = 'ogd';rate = [0.01, 1, 100];surrogate = 'hinge,logistic'",
    ];
    let workspace = Workspace::new().with("s.toml", study("tune = 2\npermutations = 3", &data, &learners));
    workspace.succeed("study s.toml --out out");
    let column = |name| workspace.column("out/study.csv", name);
    assert_eq!(
        (column("data"), column("learner")[..2].to_vec()),
        (["spambase", "spambase", "d", "d"].map(String::from).into(), vec!["pa1".into(), "OGD".to_owned()])
    );
    let sweeps = ["spambase.svm.gz ? --scale maxabs", "digits.svm.gz ?"];
    let grids = [
        ("pa1 c=log:1e-5:10:7", &["c"][..]),
        ("ogd rate=0.01,1,100 surrogate=hinge,logistic", &["rate", "surrogate"]),
    ];
    for (row, (sweep, (grid, names))) in
        sweeps.iter().flat_map(|sweep| grids.map(|grid| (sweep, grid))).enumerate()
    {
        workspace.succeed(&format!(
            "sweep @data/{} --permutations 2 --out tuned --force",
            sweep.replace('?', grid)
        ));
        let mut best = grid.split(' ').next().unwrap().to_owned();
        for name in names {
            assert_eq!(workspace.column("tuned/summary.csv", name)[0], column(name)[row]);
            best += &format!(" {name}={}", column(name)[row]);
        }
        let (sweep, metric) =
            (sweep.replace('?', &best), if row < 2 { "--test @data/spambase.svm.gz" } else { "" });
        workspace.succeed(&format!(
            "sweep @data/{sweep} {metric} --skip-permutations 2 --permutations 3 --out fresh --force"
        ));
        for name in
            ["error_rate_mean", "loss_sd", "test_f1_mean"].into_iter().take(if row < 2 { 3 } else { 2 })
        {
            assert_eq!(workspace.column("fresh/summary.csv", name)[0], column(name)[row], "{name}");
        }
        workspace.succeed(&format!("sweep @data/{sweep} --permutations 5 --out all --force"));
        assert_eq!(
            workspace.column("all/streams.csv", "state_hash")[2..],
            workspace.column("fresh/streams.csv", "state_hash")
        );
    }
}

#[test]
fn what_fails_is_named_and_the_rest_finish() {
    let data =
        [("zoo.svm", ""), ("digits.svm.gz", "task = 'binary'"), ("spambase.svm.gz", "task = 'regression'")];
    let workspace = Workspace::new()
        .with("s.toml", study("", &data, &["algorithm = 'scw'", "algorithm = 'pa'", "algorithm = 'pa1'"]));
    let stderr = workspace.succeed("study s.toml --out out --no-report").stderr;
    for fragment in [
        "digits is left out",
        "scw on spambase failed",
        "too few for Friedman's test",
        "too few for Wilcoxon's",
    ] {
        assert!(stderr.contains(fragment), "{stderr}");
    }
    let finished =
        workspace.column("out/study.csv", "failure").iter().map(String::is_empty).collect::<Vec<_>>();
    assert_eq!(finished, [true, true, true, false, false, false, false, true, true]);
    assert!(
        ["friedman_p", "p_adjusted"].iter().all(|name| workspace.column("out/ranks.csv", name) == [""; 3])
    );
    assert!(
        workspace.read("out/study.md").contains("| spambase (mae) | failed |")
            && !workspace.path("out/report.html").exists()
    );
}

#[test]
fn every_file_is_checked_before_any_work() {
    let files = "[[data]]\npath = 'good'\n[[data]]\npath = 'absent'\n[[data]]\npath = 'bad'\n";
    let workspace = Workspace::new().with("good", "1 1:1\n0 2:1\n").with("bad", "1 1:x\n");
    let with = |text: &str| {
        std::fs::write(workspace.path("s.toml"), format!("{text}[[learner]]\nalgorithm = 'pa'")).unwrap()
    };
    with(files);
    workspace.refuse("study s.toml --out out", &["absent", "bad, line 1"]);
    workspace.refuse("run s.toml", &["streamsweep study"]);
    for (text, fragment) in [
        ("[[data]]\npath = 'good'\n[[data]]\npath = './good'\n", "two data sets are named `good`"),
        ("[[data]]\npath = 'good'\nthreads = 1\n", "line 3, column 1: `threads` is for the whole study"),
        ("[data]\npath = 'good'\n", "double brackets"),
        ("bounds = true\n[[data]]\npath = 'good'\n", "does not take `bounds`"),
        ("tune = 0\n[[data]]\npath = 'good'\n", "1 or more"),
    ] {
        with(text);
        workspace.refuse("study s.toml --out out", &[fragment]);
    }
    assert!(!workspace.path("out").exists());
}

#[test]
fn a_file_that_two_data_sets_share_is_read_once() {
    let text = "[[data]]\npath = '-'\n[[data]]\npath = '-'\nname = 'unit'\nscale = 'unit'\n[[learner]]\nalgorithm = 'pa'";
    let workspace = Workspace::new().with("s.toml", text);
    workspace.command("study s.toml --out out").write_stdin("1 1:1\n0 2:1\n").assert().success();
    assert_eq!(workspace.column("out/study.csv", "rounds_mean"), ["2", "2"]);
}

#[test]
fn a_study_that_is_killed_resumes_with_the_same_bytes_and_guards_its_folder() {
    let workspace = Workspace::new();
    workspace.succeed("study @studies/small.toml --out whole");
    for milliseconds in [60, 110, 170] {
        let mut command = workspace.command("study @studies/small.toml --out out --checkpoint-seconds 0.02");
        let _ = command.timeout(std::time::Duration::from_millis(milliseconds)).output();
    }
    workspace.succeed("study @studies/small.toml --out out");
    for name in ["study.csv", "ranks.csv", "curves.csv", "study.tex", "report.html"] {
        assert!(workspace.read(&format!("out/{name}")) == workspace.read(&format!("whole/{name}")), "{name}");
    }
    // Finished sweeps are not run again, so their files stay as they are.
    let times = || {
        Vec::from_iter(
            workspace
                .path("out/work")
                .read_dir()
                .unwrap()
                .map(|file| file.unwrap().metadata().unwrap().modified().unwrap()),
        )
    };
    let before = times();
    workspace.succeed("study @studies/small.toml --out out");
    assert_eq!((times(), before.len()), (before, 27));
    workspace.refuse("sweep @data/zoo.svm pa --out out", &["--force"]);
    let workspace = workspace.with("s.toml", study("", &[("zoo.svm", "")], &["algorithm = 'pa'"]));
    workspace.refuse("study s.toml --out out", &["another study", "--force"]);
}
