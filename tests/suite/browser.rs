//! The pages in a real browser, without a network.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Workspace, say_skipped};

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
    const { data: [{ z, zmin, zmax }], layout } = explorer.children[1];
    return { z, scale: [zmin, zmax], across: layout.xaxis.ticktext };
  };
  const maps = [set("[name=metric]", "support size"), set("input", 1), set("[name=across]", "kernel")];

  let archive;
  save = (name, parts) => (archive = parts);
  await saveAll();
  const bytes = new Uint8Array(await new Blob(archive).arrayBuffer());
  return { orders, maps, archive: bytes.toHex(), legend: document.querySelector("[data-kind=curves] .legend").textContent };"##;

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
        "facets facets curves curves curves lines{0} importance pareto bounds lines{0} explorer",
        " heat".repeat(6)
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

    let hex = found["archive"].as_str().unwrap().as_bytes();
    let bytes = Vec::from_iter(
        hex.chunks(2).map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap()),
    );
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
    assert_eq!(archive.len(), kinds.split(' ').count());
    (0..archive.len()).for_each(|at| {
        assert!(std::io::read_to_string(archive.by_index(at).unwrap()).unwrap().starts_with("<svg"))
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
    let script = r#"return { best: document.querySelectorAll("td.best").length, notes: drawn[0].querySelector(".infolayer").textContent };"#;
    let Some(found) = probe(&workspace, script) else { return };
    assert_eq!(
        (&found["kinds"], &found["best"]),
        (&json!(format!("ranks{}", " curves".repeat(6))), &json!(3))
    );
    assert!(found["notes"].as_str().unwrap().contains("critical difference 1.91"), "{}", found["notes"]);
}
