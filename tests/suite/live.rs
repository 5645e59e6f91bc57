//! Live sweeps, and the features for a stream.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use streamsweep::{Backend, Dataset, Engine, Experiment, Learner, LiveOptions, LiveSweep};

use crate::generate::Random;
use crate::support::{Workspace, assert_close, cpu, engine, gpu, outside_data};

const HEADER: &str = "site,device,price,click\n";
const TABLES: [&str; 5] = ["streams.csv", "summary.csv", "curves.csv", "leader.csv", "model.json"];
const CLICKS: &str =
    "ftrl rate=0.03,0.3,1 l1=0,1 --scale running --intercept --cross site:device --bits 12 --no-report";

/// Rows of a table in which a pair of ids and a number decide the label, and the rule turns round halfway.
fn rows(count: usize, label: fn(f64) -> String) -> Vec<String> {
    let mut random = Random(7);
    let row = |at: usize| {
        let (site, device, price) =
            (random.below(20 + at / 100), random.below(3), 100.0 + 9.0 * random.signed());
        let score = f64::from((site + device) % 2 == 0) * 2.0 - 1.0
            + (price - 100.0) / if 2 * at < count { 9.0 } else { -9.0 };
        let price = if at % 50 == 7 { String::new() } else { format!("{price:.3}") };
        format!("s{site},d{device},{price},{}\n", label(score + random.signed()))
    };
    (0..count).map(row).collect()
}

fn clicks(count: usize) -> Vec<String> {
    rows(count, |score| if score > 0.3 { "yes" } else { "no" }.into())
}

fn table(rows: &[String]) -> String {
    HEADER.to_owned() + &rows.concat()
}

#[track_caller]
fn assert_same_results(workspace: &Workspace, [a, b]: [&str; 2]) {
    for name in TABLES {
        assert!(
            workspace.read(&format!("{a}/{name}")) == workspace.read(&format!("{b}/{name}")),
            "{name} of {a} and {b}"
        );
    }
}

#[test]
fn each_stream_has_the_figures_that_it_has_in_a_sweep() {
    let classes =
        |score: f64| ["low", "middle", "high"][usize::from(score > -0.5) + usize::from(score > 0.5)].into();
    let sparse = |at: usize| format!("{} {}:{} {}:1\n", at % 3 % 2, 1 + at % 3, at % 7, 4 + at * 977 % 5000);
    let named =
        |at: usize| format!("{} |user u{} age:{} |ad a{}\n", [-1, 1][at % 5 % 2], at % 5, at % 9, at % 4);
    let workspace = Workspace::new()
        .with("clicks", table(&clicks(3000)))
        .with("classes", table(&rows(700, classes)))
        .with("amounts", table(&rows(700, |score| format!("{score:.3}"))))
        .with("sparse", String::from_iter((0..700).map(sparse)))
        .with("named", String::from_iter((0..700).map(named)));
    for arguments in [
        "clicks ftrl rate=0.1,1 --cross site:device,site:price --class-weight balanced --average",
        "clicks pa1 c=0.1,1 eta=0.3 budget=20,40 when_full=project,replace",
        "clicks tighter-budget gamma=auto budget=10 window=70",
        "classes arow r=1,10 forget=0,0.01 gamma=0.1,1 eta=0.4 budget=30",
        "classes scw gamma=0.2 frequencies=20",
        "amounts ogd surrogate=squared rate=0.1,1e9 --intercept",
        "sparse general gamma1=0.5,1.5",
        "named adagrad --cross user:ad",
    ] {
        let options = "--scale running --bits 10 --backend cpu --no-report --force";
        workspace.succeed(&format!("sweep {arguments} {options} --out swept"));
        workspace.succeed(&format!("live {arguments} {options} --out live"));
        for column in ["status", "rounds", "mistakes", "loss", "updates", "support", "log_loss", "mae"] {
            let [swept, live] =
                ["swept", "live"].map(|out| workspace.column(&format!("{out}/streams.csv"), column));
            assert_eq!(swept, live, "{column} of {arguments}");
        }
    }
}

#[test]
fn the_results_do_not_depend_on_how_the_rows_are_cut_and_no_file_is_learnt_twice() {
    let all = clicks(12_345);
    let workspace = Workspace::new().with("whole", table(&all)).with("days/1", table(&all[..10_001]));
    workspace.succeed(&format!("live whole {CLICKS} --threads 1 --predictions one.txt --out one"));
    let command = format!("live days {CLICKS} --predictions many.txt --out many");
    workspace.succeed(&command);
    // Today's file grows, and the next day's has its columns in another order.
    let swapped = all[11_000..]
        .iter()
        .map(|row| row.split_once(',').map(|(a, b)| format!("{},{a}\n", b.trim_end())).unwrap());
    let workspace = workspace
        .with("days/1", table(&all[..11_000]))
        .with("days/2", "device,price,click,site\n".to_owned() + &String::from_iter(swapped));
    assert!(workspace.succeed(&command).stderr.contains("holds 10001 rows"));
    let workspace = workspace.with("days/copy", table(&all[..11_000]));
    let said = workspace.succeed(&command).stderr;
    assert!(said.contains("3 files were learnt before") && !said.contains("is hashed"), "{said}");
    workspace.succeed(&format!("live whole {CLICKS} --out quiet"));
    ["many", "quiet"].into_iter().for_each(|other| assert_same_results(&workspace, ["one", other]));
    assert!(workspace.read("one.txt") == workspace.read("many.txt"));

    let workspace = workspace.with("days/1", table(&[&all[..5], &all[6..11_900]].concat()));
    workspace.refuse(&command, &["days/1", "have changed since"]);
    workspace.refuse("live whole pa1 --out one", &["other learners or options", "--force"]);
    let other = format!("live whole {} --out one", CLICKS.replace("--bits 12", "--bits 13"));
    workspace.refuse(&other, &["it has `bits = 12`, and not `bits = 13`"]);
    workspace.refuse(&format!("live whole {CLICKS} --half-life 9 --out one"), &["lacks `half_life = 9`"]);
    workspace.refuse(
        &format!("live whole {CLICKS} --predictions one.txt --out new"),
        &["one.txt", "something else"],
    );
}

#[test]
fn a_log_that_is_compressed_or_rotated_is_not_learnt_again() {
    let packed = |rows: &[String]| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packer.write_all(table(rows).as_bytes()).and_then(|()| packer.finish()).unwrap()
    };
    let all = clicks(60_000);
    // The last file begins as the first does, but is another.
    let alike = [&all[..20], &all[59_000..]].concat();
    let workspace = Workspace::new()
        .with("whole", table(&[&all[..59_000], &alike].concat()))
        .with("logs/a", table(&all[..40_000]))
        .with("logs/b", table(&all[40_000..40_003]))
        .with("logs/c", table(&all[40_003..50_000]));
    workspace.succeed(&format!("live whole {CLICKS} --out one"));
    let command = format!("live logs {CLICKS} --out many");
    workspace.succeed(&command);
    std::fs::remove_dir_all(workspace.path("logs")).unwrap();
    let workspace = workspace
        .with("logs/a.gz", packed(&all[..40_000]))
        .with("logs/b.gz", packed(&all[40_000..40_003]))
        .with("logs/c", "")
        .with("logs/d", table(&all[40_003..59_000]))
        .with("logs/e", table(&alike));
    let said = workspace.succeed(&command).stderr;
    assert!(said.contains("2 files were learnt before") && said.contains("over 10020 new rounds"), "{said}");
    assert_same_results(&workspace, ["one", "many"]);
}

#[test]
fn a_treatment_of_missing_cells_can_be_added_at_the_first_such_cell() {
    let (all, command) = (clicks(11_000), "live data pa1 c=0.01,1 --bits 8 --no-report");
    let full = all[..10_900].iter().filter(|row| !row.contains(",,"));
    let workspace =
        Workspace::new().with("data", table(&Vec::from_iter(full.chain(&all[10_900..]).cloned())));
    for missing in ["zero", "drop"] {
        workspace.succeed(&format!("{command} --missing {missing} --out one --force"));
        workspace
            .refuse(&format!("{command} --out two --force"), &["--missing zero or drop", "holds 10689 rows"]);
        workspace.refuse(&format!("{command} --missing mean --out two"), &["other learners or options"]);
        workspace.succeed(&format!("{command} --missing {missing} --out two"));
        assert_same_results(&workspace, ["one", "two"]);
        workspace.refuse(&format!("{command} --out two"), &["it has `missing ="]);
    }
}

#[test]
fn numbers_that_sort_wrongly_in_file_names_draw_a_warning() {
    let rows = clicks(90);
    for (names, is_wrong) in [(["d/day-9", "d/day-10"], true), (["d/day-09", "d/day-10"], false)] {
        let workspace =
            Workspace::new().with(names[0], table(&rows[..40])).with(names[1], table(&rows[40..]));
        for command in ["live", "sweep"] {
            let said = workspace.succeed(&format!("{command} d {CLICKS} --out {command}")).stderr;
            assert_eq!(said.contains("day-10 comes before"), is_wrong, "{said}");
        }
    }
}

#[test]
fn the_leaders_record_is_that_of_its_predictions_and_its_model_predicts_as_it_would() {
    let all = clicks(5000);
    let unlabelled =
        Vec::from_iter(all[..40].iter().map(|row| row.replace("yes\n", "\n").replace("no\n", "\n")));
    let workspace = Workspace::new()
        .with("data", table(&[&all[..], &unlabelled].concat()))
        .with("new", table(&unlabelled));
    let output = workspace.succeed(&format!("live data {CLICKS} --half-life 200 --predictions - --out out"));
    let chances = Vec::from_iter(
        output.stdout.lines().map(|line| line.split_once('\t').unwrap().1.parse::<f64>().unwrap()),
    );
    let loss =
        |(row, chance): (&String, &f64)| -(if row.ends_with("yes\n") { *chance } else { 1.0 - chance }).ln();
    let last =
        |column: &str| workspace.column("out/leader.csv", column).last().unwrap().parse::<f64>().unwrap();
    assert_eq!((chances.len(), last("rounds")), (5040, 5000.0));
    assert_close(
        last("log_loss"),
        all.iter().zip(&chances).map(loss).sum::<f64>() / 5000.0,
        1e-5,
        "log loss",
    );
    assert!(
        last("log_loss") < 0.6
            && workspace.column("out/leader.csv", "rounds")[..8]
                == ["1", "2", "4", "8", "16", "32", "64", "128"]
    );
    let saved = workspace.succeed("predict out/model.json new --probabilities").stdout;
    for (line, chance) in saved.lines().zip(&chances[5000..]) {
        assert!((line.split_once('\t').unwrap().1.parse::<f64>().unwrap() - chance).abs() < 1e-3);
    }
    workspace.succeed("report out");
    assert!(workspace.read("out/report.html").contains("Which setting led when"));
}

#[test]
fn a_rows_label_changes_no_prediction_up_to_that_row() {
    let three = |score: f64| ["a", "b", "c"][usize::from(score > -0.5) + usize::from(score > 0.5)].into();
    for (all, classes, other) in [(clicks(200), "no,yes", "yes"), (rows(200, three), "a,b,c", "c")] {
        let predictions = |rows: &[String]| {
            let command =
                format!("live data --classes {classes} --bits 8 --predictions - --no-report --out out");
            Vec::from_iter(
                Workspace::new().with("data", table(rows)).succeed(&command).stdout.lines().map(String::from),
            )
        };
        let before = predictions(&all);
        for from in [0, 63, 64, 150] {
            let mut changed = all.clone();
            changed[from..]
                .iter_mut()
                .for_each(|row| *row = format!("{},{other}\n", row.rsplit_once(',').unwrap().0));
            let after = predictions(&changed);
            assert!(after[..=from] == before[..=from] && after != before, "{classes} from row {from}");
        }
    }
}

#[test]
fn a_bad_row_names_its_line_and_the_rows_before_it_are_saved() {
    let all = clicks(10_500);
    let clean = Workspace::new().with("data", table(&all));
    clean.succeed(&format!("live data {CLICKS} --out out"));
    for (bad, fragment) in
        [("s1,d1,cheap,no\n", "`cheap`"), ("s1,d1,1,maybe\n", "`maybe` is new"), ("s1,d1\n", "2 cells")]
    {
        let workspace =
            Workspace::new().with("data", table(&[&all[..10_200], &[bad.into()], &all[10_200..]].concat()));
        workspace.refuse(
            &format!("live data {CLICKS} --out out"),
            &["data, line 10202", fragment, "holds 10200 rows"],
        );
        let mended = workspace.with("data", table(&all));
        mended.succeed(&format!("live data {CLICKS} --out out"));
        TABLES
            .map(|name| format!("out/{name}"))
            .iter()
            .for_each(|name| assert!(mended.read(name) == clean.read(name), "{name}"));
    }
    for (header, fragment) in
        [("site,device,cost,click\n", "`price` is missing"), ("site,device,price,label\n", "label's column")]
    {
        let workspace = Workspace::new().with("1", table(&all)).with("2", header.to_owned() + &all[0]);
        workspace.refuse(&format!("live 1 2 {CLICKS} --out out"), &["2: ", fragment, "holds 10500 rows"]);
    }
    let pairs = String::from_iter((0..10_100).map(|at| format!("{} {}:1\n", at % 2, 1 + at % 2)));
    Workspace::new()
        .with("data", pairs + "1 2:x\n1 1:1\n")
        .refuse("live data pa --out out", &["line 10101", "holds 10100 rows"]);
}

#[test]
fn what_a_stream_cannot_have_is_refused() {
    let workspace = Workspace::new().with("data", table(&clicks(99)));
    for (arguments, fragment) in [
        ("pa1 c=log:0.1:1:1000 --memory 100M", "would take"),
        ("projectron", "add a `budget`"),
        ("pa1 --permutations 2", "no --permutations"),
        ("pa1 --scale standard", "--scale running"),
        ("pa1 --rank-by f1", "no sum"),
        ("pa1 --half-life 0", "above 0"),
        ("pa1 --bits 40", "from 1 to 26"),
        ("pa1 --cross site:click", "is no feature"),
    ] {
        workspace.refuse(&format!("live data {arguments} --missing zero --out out"), &[fragment]);
    }
    workspace.refuse("live data pa1", &["--out"]);
    Workspace::new()
        .with("data", "1 1:1\n1 2:1\n")
        .refuse("live data pa1 --out out", &["one label", "--classes"]);
    workspace.refuse("sweep data pa1 --scale running --permutations 2", &["file order"]);
}

#[test]
fn sorted_rows_draw_a_warning_and_no_advice_names_what_a_stream_cannot_have() {
    let said = Workspace::new().succeed("live @data/spambase.svm.gz pa1 c=1,2 --out out").stderr;
    assert!(said.contains("sorted by label") && !said.contains("--permutations"), "{said}");
    let dated =
        String::from_iter((0..99).map(|at| format!("2020-01-{:02},{},{}\n", 1 + at / 4, at % 7, at % 2)));
    let workspace = Workspace::new().with("data", "day,x,y\n".to_owned() + &dated);
    let said = workspace.succeed("live data pa1 --out out").stderr;
    assert!(said.contains("holds dates") && !said.contains("--time"), "{said}");
    workspace.succeed("live data pa1 --categorical day --out kept");
    let help = workspace.succeed("live --help").stdout;
    assert!(
        help.contains("--half-life") && !help.contains("--folds <") && !help.contains("refined"),
        "{help}"
    );
}

#[test]
fn after_kills_the_same_command_gives_the_bytes_of_an_unbroken_run() {
    let workspace = Workspace::new().with("data", table(&clicks(60_000)));
    workspace.succeed(&format!("live data {CLICKS} --predictions whole.txt --out whole"));
    let command = format!("live data {CLICKS} --predictions cut.txt --checkpoint-seconds 0.02 --out cut");
    for milliseconds in [5, 40, 70, 100, 130, 160] {
        let mut child =
            workspace.process(&command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(milliseconds));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    workspace.succeed(&command);
    assert_same_results(&workspace, ["whole", "cut"]);
    assert!(workspace.read("whole.txt") == workspace.read("cut.txt"));
}

#[test]
fn a_row_on_a_slow_pipe_is_predicted_before_the_next_comes() {
    let all = clicks(10_006);
    let workspace = Workspace::new().with("data", table(&all));
    let expected = workspace.succeed(&format!("live data {CLICKS} --predictions - --out whole")).stdout;
    let mut expected = expected.lines();
    // The first command waits for the rows that settle the columns, and the second for none.
    for (first, later) in [(&all[..10_000], &all[10_000..10_003]), (&all[..0], &all[10_003..])] {
        let mut command = workspace.process(&format!("live - {CLICKS} --predictions - --out out"));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut input, mut lines) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for (text, count) in
            [(table(first), first.len())].into_iter().chain(later.iter().map(|row| (row.clone(), 1)))
        {
            input.write_all(text.as_bytes()).unwrap();
            (0..count).for_each(|_| assert_eq!(lines.next().unwrap().unwrap(), expected.next().unwrap()));
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    }
    assert_same_results(&workspace, ["whole", "out"]);
}

/// The tables after learning in batches of `size` rows, with a round trip through bytes after each.
fn tables_in_batches(engine: &Engine, size: usize) -> Vec<Vec<u8>> {
    let kernel = |algorithm| Learner::new(algorithm).with("gamma", [0.2, 1.0]);
    let mut experiment = Experiment::new([
        Learner::new("arow").with("r", [1, 10]).with("forget", 0.01),
        kernel("pa1").with("eta", 0.4).with("budget", 25).with("join", "novel"),
        kernel("ftrl").with("frequencies", 40),
        kernel("rbp").with("budget", 9),
    ]);
    [("scale", "'running'"), ("bits", "6")]
        .into_iter()
        .for_each(|(name, value)| experiment.set(name, value).unwrap());
    let (all, options) = (clicks(300), LiveSweep::reading_options(&experiment).unwrap());
    let first = Dataset::parse(table(&all).as_bytes(), &options).unwrap();
    let mut live = LiveSweep::new(&experiment, &LiveOptions::default(), &first, engine).unwrap();
    for start in (0..all.len()).step_by(size) {
        live.learn(engine, &first.part(start..start + size), |_| {}).unwrap();
        live = LiveSweep::from_bytes(&live.to_bytes(engine).unwrap()).unwrap();
    }
    let results = live.results(engine).unwrap();
    let text = |table: streamsweep::Table| {
        let mut text = Vec::new();
        table.write_csv(&mut text).unwrap();
        text
    };
    [results.streams(), results.curves(), results.leader().unwrap()].map(text).into()
}

#[test]
fn batches_of_any_size_give_the_same_tables() {
    let whole = tables_in_batches(cpu(), 300);
    assert!(tables_in_batches(&engine(Backend::Cpu, |options| options.threads = Some(1)), 37) == whole);
    assert!(tables_in_batches(cpu(), 1) == whole);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn the_gpu_gives_the_tables_of_the_cpu() {
    gpu().inspect(|gpu| assert!(tables_in_batches(gpu, 170) == tables_in_batches(cpu(), 300)));
}

#[test]
fn a_sweeps_model_keeps_its_hashing_and_its_final_statistics() {
    let all = clicks(4000);
    let workspace = Workspace::new().with("data", table(&all[..1500])).with("test", table(&all[1500..2000]));
    let [plain, crossed] = ["", "--cross site:device"].map(|cross| {
        workspace.succeed(&format!(
            "sweep data arow --scale running --bits 14 {cross} --test test --force --out out"
        ));
        let error: f64 = workspace.column("out/streams.csv", "test_error")[0].parse().unwrap();
        let said = workspace.succeed("predict out/model.json test").stderr;
        assert_close(said.split("test_error:").nth(1).unwrap().trim().parse().unwrap(), error, 1e-3, cross);
        error
    });
    assert!(crossed < 0.25 && plain > 0.3, "{crossed} and {plain}");
}

#[test]
fn on_drifting_streams_forgetting_matches_a_prototype_and_the_standard_grid_follows() {
    for (file, learner, mistakes, most) in
        [("elec2.csv.gz", "arow r=0.1", 3606.0, 0.09), ("weather.csv.gz", "arow r=10", 3854.0, 0.225)]
    {
        let Some(path) = outside_data(file) else { return };
        let workspace = Workspace::new().with("data", std::fs::read(path).unwrap());
        workspace
            .succeed(&format!("sweep data {learner} forget=0.01 --scale running --intercept --out swept"));
        assert_close(
            workspace.column("swept/streams.csv", "mistakes")[0].parse().unwrap(),
            mistakes,
            0.01,
            file,
        );
        workspace.succeed("live data --out live");
        assert!(
            workspace.column("live/leader.csv", "error_rate").last().unwrap().parse::<f64>().unwrap() <= most,
            "{file}"
        );
    }
}
