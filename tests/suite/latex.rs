//! The exported tables: their names stay text, and a real LaTeX sets each on one page.

use std::process::Command;

use crate::support::{Workspace, say_skipped, shipped};

const NAMES: [&str; 5] = ["P_50%", "=1+1", "a&b #{c}$", "[x]^2 ~\\ <b>|", "PA-γ₁ *wide*"];

fn workspace() -> Workspace {
    let learner = |name| {
        format!(
            "[[learner]]\nname = '{name}'\nalgorithm = 'general'\ngamma1 = 'lin:0.11:1.9:7'\nkappa = 'log:1e-5:1:8'\n"
        )
    };
    let formula = "[[learner]]\nalgorithm = 'custom'\nstep = 'min(upper,loss/(q+a*sqrt(round)))+max(floor,loss*a/(q+round+round*round))'\n\
                   a = [1, 2]\neta = [0.5, 0.9]\ngamma = [0.1, 1]\n";
    let (learners, path) = (String::from_iter(NAMES.map(learner)) + formula, shipped("data/zoo.svm"));
    let data = String::from_iter(NAMES.map(|name| format!("[[data]]\nname = '{name}'\npath = '{path}'\n")));
    let workspace = Workspace::new()
        .with("e.toml", format!("permutations = 2\nfolds = 2\npath = '{path}'\n{learners}"))
        .with("s.toml", format!("{data}{learners}"));
    for command in [
        "run e.toml --out many",
        "study s.toml --out study",
        "sweep @data/zoo.svm pa1 c=log:1e-4:1:300 --out one",
    ] {
        workspace.succeed(command);
    }
    workspace
}

#[test]
fn names_stay_text_and_every_table_fits_a_page() {
    let workspace = workspace();
    assert_eq!(workspace.column("study/study.csv", "learner")[..2], ["P_50%", " =1+1"]);
    assert!(workspace.column("many/streams.csv", "learner").contains(&" =1+1".into()));
    assert!(workspace.read("study/study.md").contains(r"| \[x\]^2 \~\\ \<b\>\| | PA-γ₁ \*wide\* |"));
    let Ok(latex) = std::env::var("STREAMSWEEP_LATEX") else {
        return say_skipped("STREAMSWEEP_LATEX is not set");
    };
    workspace.succeed("study @studies/small-budgets.toml --out budgets");
    for table in
        ["many/summary.tex", "one/summary.tex", "study/matrix.tex", "study/study.tex", "budgets/study.tex"]
    {
        let (package, floats) = (
            if table.ends_with("study.tex") { r"\usepackage{booktabs}" } else { "" },
            workspace.read(table).matches(r"\begin{table}").count(),
        );
        let document = format!(
            r"\documentclass{{article}}{package}\begin{{document}}\noindent\input{{{table}}}\end{{document}}"
        );
        std::fs::write(workspace.path("page.tex"), document).unwrap();
        let output = Command::new(&latex)
            .args(["-interaction=nonstopmode", "page.tex"])
            .current_dir(workspace.path(""))
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success()
                && log.contains(&format!("({} page", floats.max(1)))
                && !log.contains("Overfull")
                && !log.contains("too large"),
            "{log}\n{}",
            workspace.read(table)
        );
    }
}
