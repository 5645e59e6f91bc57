//! The pages in a real browser, without a network.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Workspace, say_skipped, shipped};

/// Runs a script once the page is drawn, and gives what it returns.
fn probe(workspace: &Workspace, script: &str) -> Option<Value> {
    let Ok(browser) = std::env::var("STREAMSWEEP_BROWSER") else {
        say_skipped("STREAMSWEEP_BROWSER is not set");
        return None;
    };
    let probe = r#"<script>
const timer = setInterval(async () => {
  if (!document.body.dataset.drawn) return;
  clearInterval(timer);
  const drawn = [...document.querySelectorAll("figure")].filter((figure) => figure.querySelector(".hm image, .trace path"));
  const found = await (async () => { SCRIPT })();
  document.documentElement.textContent = JSON.stringify({
    ...found, kinds: drawn.map((figure) => figure.dataset.kind).join(" "),
    isAlone: performance.getEntriesByType("resource").length === 0 && !window.pwned && !document.querySelector("svg a[target]"),
  });
}, 50);
</script>"#;
    std::fs::write(
        workspace.path("page.html"),
        workspace.read("out/report.html") + &probe.replace("SCRIPT", script),
    )
    .unwrap();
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
    let found: Value =
        serde_json::from_str(&dom[dom.find('{').unwrap()..=dom.rfind('}').unwrap()]).expect(&log);
    assert_eq!(found["isAlone"], true);
    Some(found)
}

fn from_hex(text: &Value) -> Vec<u8> {
    let pairs = text.as_str().unwrap().as_bytes().chunks(2);
    pairs.map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap()).collect()
}

const HOSTILE: &str = "<a href=\"https://example.invalid\">x</a><script>pwned=1</script>";

fn with_data(experiment: String) -> Workspace {
    let row = |at: usize| {
        format!(
            "{},{},{}\n",
            at % 7,
            at * at % 11,
            ["<script>pwned=1</script>", "=1+1"][usize::from(at % 7 > 2)]
        )
    };
    Workspace::new()
        .with("data.csv", format!("a,b,<script>\n{}", String::from_iter((0..300).map(row))))
        .with("e.toml", experiment)
}

const SWEEP_SCRIPT: &str = r##"
  const column = (at) => [...document.querySelectorAll("#settings tbody tr")].map((row) => parseFloat(row.cells[at].textContent));
  const heading = [...document.querySelectorAll("#settings th")].find((cell) => cell.textContent === "updates");
  const orders = [column(heading.cellIndex)];
  for (const _ of [1, 2]) { heading.click(); orders.push(column(heading.cellIndex)); }

  const explorer = document.querySelector("[data-kind=explorer]");
  const set = (selector, value) => {
    const control = explorer.querySelector(selector);
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
    const { data: [{ z, zmin, zmax }], layout } = explorer.querySelector(".plot");
    return { z, scale: [zmin, zmax], across: layout.xaxis.ticktext };
  };
  const maps = [set("[name=metric]", "Support size"), set("input", 1), set("[name=across]", "kernel")];
  const ranges = () => [...explorer.querySelector(".plot")._fullLayout.xaxis.range];
  const resets = [ranges()];
  explorer.querySelector(".modebar-btn").click();
  await new Promise((resolve) => setTimeout(resolve, 100));
  resets.push(ranges());
  const captions = [...document.querySelectorAll("[data-kind=facets] figcaption")].map((caption) => caption.textContent);

  let archive;
  save = (name, parts) => (archive = parts);
  await saveAll();
  // Reading a Blob would wait in real time, while the browser's virtual time ran out.
  const hex = archive.map((part) => new Uint8Array(part.buffer).toHex()).join("");
  return { orders, maps, resets, captions, archive: hex, legend: document.querySelector("[data-kind=curves] .legend").textContent };"##;

#[test]
fn a_sweeps_page_draws_explores_sorts_and_saves() {
    let workspace = with_data(format!(
        "permutations = 3\nbounds = true\n[data]\npath = 'data.csv'\nintercept = true\n\
         [[learner]]\nname = '{HOSTILE}'\nalgorithm = 'general'\ngamma1 = 'lin:0.5:1.5:4'\nkappa = 'log:1e-4:0.01:3'\n\
         kernel = 'rbf,laplacian'\neta = [0.3, 0.9]\njoin = 'novel'\n\
         [[learner]]\nalgorithm = 'projectron'\neta = [0.1, 0.5, 0.9]\n"
    ));
    workspace.succeed("run e.toml --out out");
    let Some(found) = probe(&workspace, SWEEP_SCRIPT) else { return };
    let kinds = format!(
        "lines{1} facets facets{0} importance pareto bounds lines{0} explorer",
        " heat".repeat(6),
        " curves".repeat(5)
    );
    assert!(
        found["kinds"] == kinds && found["legend"].as_str().unwrap().contains("pwned=1"),
        "{}",
        found["kinds"]
    );
    let [ranked, up, down]: [Vec<f64>; 3] = serde_json::from_value(found["orders"].clone()).unwrap();
    assert!(!ranked.is_sorted() && up.is_sorted() && down.iter().rev().is_sorted() && up.len() == 51);

    // The first cell is the best kernel's at the least gamma1 and kappa.
    let column = |name| workspace.column("out/summary.csv", name);
    let [gamma1, kappa, eta, support] = ["gamma1", "kappa", "eta", "support_mean"].map(column);
    for (map, own) in ["0.3", "0.9"].into_iter().enumerate() {
        let row =
            (0..51).find(|&row| [&gamma1[row], &kappa[row], &eta[row]] == ["0.5", "0.0001", own]).unwrap();
        assert!(
            (found["maps"][map]["z"][0][0].as_f64().unwrap() - support[row].parse::<f64>().unwrap()).abs()
                < 0.01
        );
    }
    assert_eq!(found["maps"][0]["scale"], found["maps"][1]["scale"]);
    assert_eq!(found["maps"][2]["across"], json!(["gaussian", "laplacian"]));
    assert_eq!(found["resets"], json!([[-0.5, 1.5], [-0.5, 1.5]]));
    assert!(
        found["captions"][1].as_str().unwrap().contains("The star is the setting with the best online error")
    );

    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(from_hex(&found["archive"]))).unwrap();
    assert_eq!(archive.len(), kinds.split(' ').count());
    (0..archive.len()).for_each(|at| {
        let image = std::io::read_to_string(archive.by_index(at).unwrap()).unwrap();
        assert!(image.starts_with("<svg") && image[..300].contains(r#"width="336""#), "{}", &image[..300]);
    });
}

#[test]
fn a_studys_page_has_its_diagram_and_curves() {
    let data = ["none", "unit", "standard"]
        .map(|scale| format!("[[data]]\nname = '{scale}{HOSTILE}'\npath = 'data.csv'\nscale = '{scale}'\n"));
    let learners = ["pa", "arow", "ogd"]
        .map(|algorithm| format!("[[learner]]\nname = '{algorithm}{HOSTILE}'\nalgorithm = '{algorithm}'\n"));
    let workspace = with_data(data.concat() + &learners.concat());
    workspace.succeed("study e.toml --out out");
    let script = r##"document.querySelectorAll("#study th")[1].click();
      return { last: [...document.querySelectorAll("#study tr")].at(-1).cells[0].textContent, title: document.title,
        best: document.querySelectorAll("#study td.best").length, notes: drawn[0].querySelector(".infolayer").textContent };"##;
    let Some(found) = probe(&workspace, script) else { return };
    assert_eq!(
        (&found["kinds"], &found["best"]),
        (&json!(format!("ranks{}", " curves".repeat(9))), &json!(3))
    );
    assert_eq!([&found["last"], &found["title"]], ["mean rank", "e: 3 learners on 3 data sets"]);
    assert!(found["notes"].as_str().unwrap().contains("critical difference 1.91"), "{}", found["notes"]);
}

/// Narrows the page to a phone's width, and lists the text of figures that is cut off or printed over other text.
const NARROW_SCRIPT: &str = r#"
  document.querySelector("main").style.cssText = "width: 396px; padding: 12px";
  await refit();
  const flaws = [];
  for (const figure of document.querySelectorAll("figure")) {
    const [frame, title] = [figure.querySelector(".plot").getBoundingClientRect(), figure.querySelector("h3")];
    if (title.scrollWidth > 396 || frame.width > 396) flaws.push(`${figure.id} is too wide`);
    // A slanted label's box is much larger than its letters.
    const texts = [...figure.querySelectorAll("svg text")].filter((text) => text.textContent && !/rotate\(-?(30|45)/.test(text.getAttribute("transform")));
    const boxes = texts.map((text) => text.getBoundingClientRect());
    boxes.forEach((a, at) => {
      if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1) flaws.push(`${figure.id}: ${texts[at].textContent} is cut off`);
      const shared = (b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
      const other = boxes.slice(0, at).findIndex((b) => shared(b, "left", "right") > 3 && shared(b, "top", "bottom") > 3);
      if (other >= 0) flaws.push(`${figure.id}: ${texts[at].textContent} overprints ${texts[other].textContent}`);
    });
  }"#;

#[test]
fn the_drift_page_opens_with_its_answer_and_keeps_each_learners_style() {
    let workspace = Workspace::new();
    workspace.succeed("run @budgets-drift.toml --out out");
    let script = r##"
      const top = (selector) => document.querySelector(selector).getBoundingClientRect().top;
      const lines = (plot) => plot.data.filter(({ meta }) => meta);
      const plots = [...document.querySelectorAll(":is([data-kind=lines], [data-kind=curves]) .plot")];
      const styles = new Set(plots.flatMap(lines).map(({ meta, line }) => `${meta.learner} ${line.color} ${line.dash}`));
      const first = document.querySelector("#figure-error_rate-against-budget .plot");
      const ends = lines(first).map(({ y }) => y.at(-1)).sort((a, b) => a - b).map((y) => first._fullLayout.yaxis.d2p(y));
      const found = {
        tops: ["#winner", "#learners", "#contents", "figure"].map(top), styles: [styles.size, new Set([...styles].map((own) => own.replace(/^\d+/, ""))).size],
        curves: lines(document.querySelector("[data-kind=curves] .plot")).length, on_top: plots.map((plot) => plot.data.at(-1).name[0]).join(""),
        spread: ends[0] - ends[11], axis: first.layout.yaxis.title.text, title: document.title, winner: document.querySelector("#winner").textContent,
        links: [...document.querySelectorAll("#contents a")].every(({ hash }) => document.getElementById(hash.slice(1))),
        image: (await image(frames.get("error_rate-against-budget").shown)).toHex(),
      };"##;
    let Some(found) = probe(&workspace, &format!("{script}{NARROW_SCRIPT} return {{ ...found, flaws }};"))
    else {
        return;
    };
    let tops: Vec<f64> = serde_json::from_value(found["tops"].clone()).unwrap();
    assert!(tops.is_sorted() && tops[1] < 250.0, "{tops:?}");
    assert_eq!(
        (&found["styles"], &found["curves"], &found["links"]),
        (&json!([11, 11]), &json!(11), &json!(true))
    );
    assert!(found["on_top"].as_str().unwrap().ends_with("★★★★"), "{}", found["on_top"]);
    assert!(
        found["spread"].as_f64() > Some(80.0) && found["axis"] == "Online error (%)",
        "{}",
        found["spread"]
    );
    assert_eq!(found["title"], format!("drift.svm.gz: {}", found["winner"].as_str().unwrap()));
    assert_eq!(found["flaws"], json!([]));

    let image = String::from_utf8(from_hex(&found["image"])).unwrap();
    assert!(image.contains("The axis is cut off"));
    let Ok(converter) = std::env::var("STREAMSWEEP_SVG_TO_PDF") else {
        return say_skipped("STREAMSWEEP_SVG_TO_PDF is not set");
    };
    let workspace = workspace.with("figure.svg", image);
    let output =
        Command::new(converter).args(["--format", "pdf"]).arg(workspace.path("figure.svg")).output().unwrap();
    assert!(output.status.success() && output.stdout.starts_with(b"%PDF") && output.stdout.len() > 5000);
}

#[test]
fn a_large_sweeps_page_sorts_exactly_and_shows_a_bound_that_fails() {
    let workspace = Workspace::new().with(
        "e.toml",
        format!(
            "permutations = 3\nbounds = true\n[data]\npath = '{}'\nscale = 'unit'\nsample = 500\n\
             [[learner]]\nalgorithm = 'general'\ngamma1 = 'lin:0.9:1.1:20'\nkappa = 'log:1e-4:0.01:10'\nblend = [0.5, 1]\n\
             [[learner]]\nalgorithm = 'general'\nblend = 0.1\n",
            shipped("data/spambase.svm.gz")
        ),
    );
    workspace.succeed("run e.toml --rank-by loss --out out");
    // No real run breaks a theorem, so one row is edited, and the page is drawn again from the tables.
    let mut rows = Vec::from_iter(workspace.read("out/bounds.csv").lines().map(String::from));
    let row =
        rows.iter_mut().filter(|row| row.contains("Theorem") && row.contains(",true,")).nth(1001).unwrap();
    *row = row.replacen(",true,", ",false,", 1);
    let stream = format!("stream {}", row.split(',').next().unwrap());
    std::fs::write(workspace.path("out/bounds.csv"), rows.join("\n")).unwrap();
    workspace.succeed("report out");
    let script = r##"
      const text = (selector) => document.querySelector(selector).textContent;
      const heading = [...document.querySelectorAll("#settings th")].find((cell) => cell.textContent === "loss");
      for (const _ of [1, 2, 3]) heading.click();
      const rows = [...document.querySelectorAll("#settings tbody tr")];
      const found = {
        ranks: rows.map((row) => Number(row.cells[0].textContent)), texts: new Set(rows.map((row) => parseFloat(row.cells[heading.cellIndex].textContent))).size,
        failures: document.querySelector("[data-kind=bounds] .plot").data.at(-1).text, caption: text("[data-kind=bounds] figcaption"),
        verdict: text("#verdict.failed"), winner: text("#winner"), says: text("main").includes("covers only the best 200"),
        is_noted: new TextDecoder().decode(await image([...frames.values()].find(({ shown }) => shown.kind === "heat").shown)).includes("colour scale is cut off"),
      };"##;
    let Some(found) = probe(&workspace, &format!("{script}{NARROW_SCRIPT} return {{ ...found, flaws }};"))
    else {
        return;
    };
    assert!(
        found["ranks"] == json!(Vec::from_iter(1..=200)) && found["texts"].as_u64() < Some(200),
        "{}",
        found["ranks"]
    );
    assert_eq!(
        (&found["failures"], &found["says"], &found["is_noted"]),
        (&json!([stream]), &json!(true), &json!(true))
    );
    let [caption, verdict, winner] = ["caption", "verdict", "winner"].map(|key| found[key].as_str().unwrap());
    assert!(caption.contains("Every failure is drawn") && caption.contains("a realised one"), "{caption}");
    assert!(verdict.starts_with("1 bound FAILED") && verdict.contains("The tightest is"), "{verdict}");
    assert_eq!(winner.matches("blend=").count(), 1, "{winner}");
    assert_eq!(found["flaws"], json!([]));
}
