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
    let workspace = Workspace::new().with(
        "s.toml",
        study("permutations = 20", &data, &["algorithm = 'scw'", "algorithm = 'pa'", "algorithm = 'pa1'"]),
    );
    let stderr = workspace.succeed("study s.toml --out out --no-report").stderr;
    for fragment in [
        "digits is left out",
        "scw on spambase failed",
        "Friedman's test needs 3 data sets",
        "Wilcoxon's test has too few data sets",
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
        ("save_models = 2\n[[data]]\npath = 'good'\n", "does not take `save_models`"),
        ("order = 'file'\nepochs = 2\n[[data]]\npath = 'good'\n", "in file order does not take `epochs`"),
        ("order = 'file'\npermutations = 2\n[[data]]\npath = 'good'\n", "asks for shuffles"),
        ("order = 'file'\ntune = 2\n[[data]]\npath = 'good'\n", "give a share below 1"),
        ("tune = 0.3\n[[data]]\npath = 'good'\n", "give a share below 1"),
        ("order = 'time'\n[[data]]\npath = 'good'\n", "line 1, column 9: `order`"),
        ("by = 'budget'\n[[data]]\npath = 'good'\n", "no learner gives values for `budget`"),
        ("[defaults]\nrate = 1\n[[data]]\npath = 'good'\n", "line 2, column 1: no learner takes `rate`"),
        ("[defaults]\nbudgte = 1\n[[data]]\npath = 'good'\n", "budget"),
        ("label_noise = 2\n[[data]]\npath = 'good'\n", "a share from 0 to 1"),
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
    for name in ["study.csv", "ranks.csv", "curves.csv", "pairs.csv", "study.md", "matrix.tex"] {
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

fn numbers(workspace: &Workspace, file: &str, column: &str) -> Vec<f64> {
    workspace.column(file, column).iter().map(|cell| cell.parse().unwrap()).collect()
}

/// Labels in runs of five, which one feature gives away in the first 40 rows, and after them only if `is_stationary`.
fn runs(is_stationary: bool) -> String {
    let row = |at: usize| {
        let label = if (at / 5).is_multiple_of(3) { 1 } else { -1 };
        let feature = if at < 40 || is_stationary { label } else { -1000 * label };
        format!("{label} 1:{feature} 2:{}\n", at * at % 7)
    };
    (0..200).map(row).collect()
}

#[test]
fn file_order_tunes_on_the_first_rows_alone_and_scores_the_rest() {
    let text = "order = 'file'\nscale = 'standard'\n[[data]]\npath = 'same'\n[[data]]\npath = 'changed'\n\
                [[learner]]\nalgorithm = 'pa1'\ngamma = 'auto*0.1,auto'\nc = 'log:1e-3:10:5'\nbudget = 10";
    let workspace =
        Workspace::new().with("same", runs(true)).with("changed", runs(false)).with("s.toml", text);
    workspace.succeed("study s.toml --out out");
    let column = |name| workspace.column("out/study.csv", name);
    let [c, gamma] = ["c", "gamma"].map(column);
    assert_eq!((&c[0], &gamma[0]), (&c[1], &gamma[1]));
    workspace.succeed("sweep changed pa1 gamma=auto*0.1,auto c=log:1e-3:10:5 budget=10 --scale standard --rows 40 --out tuned");
    assert_eq!(
        [&c[1], &gamma[1]],
        ["c", "gamma"].map(|name| workspace.column("tuned/summary.csv", name).remove(0)).each_ref()
    );

    workspace.succeed(&format!(
        "sweep changed pa1 gamma={} c={} budget=10 --scale standard --out whole",
        gamma[1], c[1]
    ));
    let trace = workspace.succeed("trace whole 0").stdout;
    assert_eq!(workspace.succeed(&format!("trace out {}", column("first_stream")[1])).stdout, trace);
    let mistakes = trace.lines().skip(41).filter(|line| line.ends_with(",1")).count();
    assert_eq!(
        [&column("rounds_mean")[1], &column("mistakes_mean")[1]],
        [&"160".to_owned(), &mistakes.to_string()]
    );
    // Of the 160 scored rows, 55 are positive, and 21 differ from the row before.
    assert_eq!(numbers(&workspace, "out/study.csv", "baseline"), [55.0 / 160.0; 2]);
    assert_eq!(numbers(&workspace, "out/study.csv", "previous_label"), [21.0 / 160.0; 2]);
    workspace.refuse("trace out 2", &["no stream 2", "first_stream"]);
    workspace.refuse("trace out 1 --data same", &["not what this run had"]);
}

#[test]
fn an_order_that_matters_is_not_shuffled_unasked() {
    let text = |top| study(top, &[("drift.svm.gz", "rows = 6000")], &["algorithm = 'rbp';budget = 50"]);
    let workspace = Workspace::new().with("s.toml", text("")).with("t.toml", text("order = 'shuffled'"));
    workspace.refuse("study s.toml --out out", &["drift: the order of the rows matters", "order = \"file\""]);
    assert!(!workspace.path("out").exists());
    workspace.succeed("study s.toml --permutations 2 --out given");
    workspace.succeed("study t.toml --out chosen");
}

#[test]
fn a_compared_parameter_gets_a_row_for_each_value() {
    let workspace = Workspace::new();
    let said = workspace.succeed("study @studies/small-budgets.toml --out out").stderr;
    assert!(
        said.contains(
            "no adjusted p can reach 0.05; that takes 7 data sets against the best learner, and 8 for all"
        ),
        "{said}"
    );
    let column = |name| workspace.column("out/study.csv", name);
    assert_eq!(column("budget")[..10], ["20", "50", "100", "20", "50", "100", "20", "50", "100", ""]);
    assert_eq!((&*column("gamma")[9], column("data").len()), ("", 20));
    workspace.succeed(&format!(
        "sweep @data/spambase.svm.gz forgetron budget=50 gamma={} --scale maxabs --skip-permutations 1 --permutations 5 --out cell",
        column("gamma")[4]
    ));
    assert_eq!(workspace.column("cell/summary.csv", "error_rate_mean")[0], column("error_rate_mean")[4]);
    assert_eq!(workspace.succeed("trace out 23").stdout, workspace.succeed("trace cell 3").stdout);
    let seconds = numbers(&workspace, "out/timing.csv", "seconds");
    assert!(seconds.len() == 20 && seconds.iter().all(|&own| own > 0.0));
    assert_eq!(
        workspace.column("out/pairs.csv", "budget"),
        ["20", "50", "100"].map(|level| [level; 6]).concat()
    );
    let table = workspace.read("out/study.tex");
    assert!(
        table.contains(r"Data & Learner & Budget & Mistakes (\%) & Support & Time (s)")
            && table.contains("Previous label")
    );
}

#[test]
fn a_table_shows_unequal_budgets_and_marks_what_a_constant_beats() {
    let learners = ["algorithm = 'rbp';budget = 1", "algorithm = 'projectron';budget = 200;eta = 0.3"];
    let text = study(
        "permutations = 2\n[defaults]\ngamma = 2",
        &[("spambase.svm.gz", "scale = 'maxabs'")],
        &learners,
    );
    let workspace = Workspace::new().with("s.toml", text);
    workspace.succeed("study s.toml --out out");
    assert_eq!(workspace.column("out/study.csv", "gamma"), ["2", "2"]);
    assert_eq!(numbers(&workspace, "out/study.csv", "baseline"), [1813.0 / 4601.0; 2]);
    let row = workspace.read("out/study.md").lines().nth(2).unwrap().to_owned();
    assert!(
        row.contains(r"‡ \[1\]") && row.contains(r" \[200\]**") && row.matches('‡').count() == 1,
        "{row}"
    );
}

#[test]
fn label_noise_changes_its_share_of_training_labels_and_no_held_out_one() {
    // One feature gives the label away, so a learner that gets past the noise makes no held-out mistake.
    let rows = String::from_iter((0..1000).map(|at| ["1 1:1\n", "-1 1:-1\n"][at % 2]));
    let workspace = Workspace::new().with("rows", rows);
    let run = |options: &str| {
        workspace.succeed(&format!("sweep rows pa1 c=0.001 --label-noise 0.2 {options} --out out --force"));
        let [mistakes, errors] =
            ["mistakes", "test_error"].map(|name| numbers(&workspace, "out/streams.csv", name));
        assert!(errors.iter().all(|&error| error == 0.0), "{errors:?}");
        (mistakes[0], workspace.succeed("trace out 0").stdout)
    };
    let (first, again, other) = (run("--test rows"), run("--test rows"), run("--test rows --seed 1"));
    assert!((200.0..210.0).contains(&first.0) && first == again && first.1 != other.1, "{}", first.0);
    assert!(run("--folds 2").0 > 70.0);
}

#[test]
fn curves_have_the_loss_and_with_bounds_the_regret() {
    let rows = "1 1:2\n-1 1:-1\n1:0 1:-4\n1 1:-1\n";
    let workspace = Workspace::new().with("rows", rows).with("u", "0.5\n");
    workspace.succeed("sweep rows pa1 c=0.25 --weight label --comparator u --out out");
    // The weight goes 0, 0.5, 0.75, 0.75, and the comparator loses 0, 0.5, 3 and 1.5. A row without weight has a loss too.
    assert_eq!(numbers(&workspace, "out/curves.csv", "loss_mean"), [1.0, 1.5, 5.5, 7.25]);
    assert_eq!(numbers(&workspace, "out/curves.csv", "regret_mean"), [1.0, 1.0, 2.0, 2.25]);

    let workspace = workspace.with(
        "s.toml",
        study("permutations = 2", &[("zoo.svm", "")], &["algorithm = 'pa'", "algorithm = 'pa1'"]),
    );
    workspace.succeed("study s.toml --bounds --out study");
    workspace.succeed("sweep @data/zoo.svm pa1 --bounds --skip-permutations 1 --permutations 2 --out cell");
    assert_eq!(
        workspace.column("study/curves.csv", "regret_mean")[64..],
        workspace.column("cell/curves.csv", "regret_mean")
    );
    assert!(
        workspace
            .column("study/bounds.csv", "bound")
            .ends_with(&workspace.column("cell/bounds.csv", "bound"))
    );
}

#[test]
fn a_compared_word_drops_the_parameters_that_it_leaves_idle() {
    let learner = "algorithm = 'pa1';kernel = 'gaussian,polynomial';degree = [2, 3];budget = 20";
    let text = study("permutations = 2\nby = 'kernel'", &[("zoo.svm", "scale = 'unit'")], &[learner]);
    let workspace = Workspace::new().with("s.toml", text);
    workspace.succeed("study s.toml --out out");
    let column = |name| workspace.column("out/study.csv", name);
    assert!(
        column("kernel") == ["gaussian", "polynomial"]
            && column("failure") == [""; 2]
            && column("degree")[0].is_empty()
    );
    // A sweep that takes the folder over is what `trace` then replays.
    workspace.succeed("sweep @data/zoo.svm pa --rows 30 --out out --force");
    assert_eq!(workspace.succeed("trace out 0").stdout.lines().count(), 31);
}

#[test]
fn a_baseline_that_is_a_total_counts_the_rounds_that_a_stream_has() {
    let data = [("spambase.svm.gz", "rank_by = 'mistakes'\nepochs = 3\nfolds = 4")];
    let workspace = Workspace::new().with("s.toml", study("permutations = 1", &data, &["algorithm = 'pa'"]));
    workspace.succeed("study s.toml --out out");
    assert_eq!(numbers(&workspace, "out/study.csv", "baseline"), [1813.0 * 3.0 * 0.75]);
}

#[test]
fn a_dry_run_counts_the_streams_and_report_prints_a_finished_studys_tables() {
    let text = "tune = 2\npermutations = 3\n[[data]]\npath = 'tiny'\n[[learner]]\nalgorithm = 'pa1'\nc = [0.1, 1]\n\
                [[learner]]\nalgorithm = 'pa'\n[[learner]]\nalgorithm = 'pa2'\nepsilon = 0.1\n";
    let workspace =
        Workspace::new().with("tiny", "1 1:1 2:1\n0 2:1 3:2\n1 1:2\n0 3:1\n").with("s.toml", text);
    let plan = workspace.succeed("study s.toml --out out --dry-run").stdout;
    assert!(
        plan.contains("tiny: 10 streams; time about") && plan.contains("pa2 on tiny will fail"),
        "{plan}"
    );
    assert!(!workspace.path("out").exists());
    workspace.succeed("study s.toml --out out");
    assert!(workspace.succeed("report out").stdout.trim_end().ends_with("report.html"));
    for (format, file) in [("markdown", "out/study.md"), ("latex", "out/matrix.tex")] {
        assert_eq!(workspace.succeed(&format!("report out --format {format}")).stdout, workspace.read(file));
    }
    workspace.refuse("report out --rank-by loss", &["give --rank-by to `study`"]);
    workspace.refuse("merge out --out other", &["this is a study"]);
}
