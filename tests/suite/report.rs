//! The statistics, the warnings, and the page in a real browser.

use std::process::Command;

use crate::support::{Workspace, assert_close, say_skipped};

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
        ("gamma1=1.99 c=1e9 --rows 1900 --permutations 1", "always predicting the commonest label"),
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

/// Looks the page over once it is drawn, and leaves what it found as the text of the document.
const PROBE: &str = r##"<script>
const timer = setInterval(async () => {
  if (!document.body.dataset.drawn) return;
  clearInterval(timer);
  const column = (at) => [...document.querySelectorAll("#settings tbody tr")].map((row) => parseFloat(row.cells[at].textContent));
  const heading = [...document.querySelectorAll("#settings th")].find((cell) => cell.textContent === "updates");
  const orders = [column(heading.cellIndex)];
  for (const _ of [1, 2]) { heading.click(); orders.push(column(heading.cellIndex)); }
  const drawn = [...document.querySelectorAll("figure")].filter((figure) => figure.querySelector(".hm image, .trace path"));
  const image = await Plotly.toImage(drawn[0].firstChild, { format: "svg" });
  document.documentElement.textContent = JSON.stringify({
    kinds: drawn.map((figure) => figure.dataset.kind), orders, image: image.slice(0, 18),
    heat: document.querySelector("[data-kind=heat]").firstChild.layout.yaxis.type,
    requests: performance.getEntriesByType("resource").length,
    isText: document.querySelector("#notes").textContent.includes("<script>") && !window.pwned,
  });
}, 50);
</script>"##;

#[test]
fn the_page_works_in_a_browser_without_a_network() {
    let Ok(browser) = std::env::var("STREAMSWEEP_BROWSER") else {
        return say_skipped("STREAMSWEEP_BROWSER is not set");
    };
    let row = |at: usize| {
        format!(
            "{},{},{}\n",
            at % 7,
            at * at % 11,
            ["<script>pwned=1</script>", "=1+1"][usize::from(at % 7 > 2)]
        )
    };
    let experiment = "permutations = 3\nbounds = true\n[data]\npath = 'data.csv'\nintercept = true\n\
        [[learner]]\nalgorithm = 'general'\ngamma1 = 'lin:0.5:1.5:4'\nkappa = 'log:1e-4:0.01:5'\n\
        [[learner]]\nalgorithm = 'projectron'\neta = [0.1, 0.5, 0.9]\n";
    let workspace = Workspace::new()
        .with("data.csv", format!("a,b,<script>\n{}", String::from_iter((0..300).map(row))))
        .with("e.toml", experiment);
    workspace.succeed("run e.toml --out out");
    let page = workspace.read("out/report.html") + PROBE;
    let workspace = workspace.with("page.html", page);
    let mut command = Command::new(browser);
    command.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    command.args([
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--enable-logging=stderr",
        "--virtual-time-budget=20000",
        "--dump-dom",
    ]);
    // Chromium does not start as root with its sandbox.
    #[cfg(unix)]
    command.args(
        (std::os::unix::fs::MetadataExt::uid(&workspace.path("").metadata().unwrap()) == 0)
            .then_some("--no-sandbox"),
    );
    let output = command
        .arg(format!("--user-data-dir={}", workspace.path("profile").display()))
        .arg(workspace.path("page.html"))
        .output()
        .unwrap();
    let [dom, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(!log.contains(":CONSOLE"), "{log}");
    let found: serde_json::Value =
        serde_json::from_str(&dom[dom.find('{').unwrap()..=dom.rfind('}').unwrap()]).expect(&log);
    assert_eq!(
        found["kinds"],
        serde_json::json!(["lines", "heat", "curves", "curves", "pareto", "bounds", "lines", "heat"])
    );
    assert_eq!((&found["heat"], &found["image"]), (&"log".into(), &"data:image/svg+xml".into()));
    assert_eq!((&found["requests"], &found["isText"]), (&0.into(), &true.into()));
    let [ranked, up, down]: [Vec<f64>; 3] = serde_json::from_value(found["orders"].clone()).unwrap();
    assert!(!ranked.is_sorted() && up.is_sorted() && down.iter().rev().is_sorted() && up.len() == 23);
}
