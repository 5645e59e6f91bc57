//! Files as people save them give the same results as the clean file.

use std::io::Write;

use crate::support::{Output, Workspace, outside_data};

const LIBSVM: &str = "1 1:0.5 2:-1.25 3:2\n-1 1:1.5 3:0.125\n1 2:3\n-1 1:2 2:0.25 3:-1\n1\n-1 1:1 3:4\n";
pub const CSV: &str = "a,b,c,y\n0.5,-1.25,2,1\n1.5,0,0.125,-1\n0,3,0,1\n2,0.25,-1,-1\n0,0,0,1\n1,0,4,-1\n";

#[track_caller]
pub fn streams(contents: impl AsRef<[u8]>, options: &str) -> String {
    let workspace = Workspace::new().with("data", contents);
    workspace.succeed(&format!("sweep data pa1 c=0.1,1 --backend cpu --out out {options}"));
    workspace.read("out/streams.csv")
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

fn relabelled(negative: &str, positive: &str) -> String {
    let relabel = |line: &str| match line.strip_prefix("-1") {
        Some(rest) => format!("{negative}{rest}\n"),
        None => format!("{positive}{}\n", &line[1..]),
    };
    LIBSVM.lines().map(relabel).collect()
}

#[test]
fn libsvm_variants_read_alike() {
    let expected = streams(LIBSVM, "");
    for variant in [
        LIBSVM.replace('\n', "\r\n"),
        LIBSVM.replace('\n', "\r"),
        LIBSVM.replace('\n', "  # note\n\n"),
        LIBSVM.replace(' ', "\t"),
        LIBSVM.trim_end().into(),
        format!("\u{feff}# heading\n{LIBSVM}"),
        LIBSVM.replace("1 1:", "1 qid:99999999999999999999999 1:"),
        LIBSVM.replace(" 1:", " 0:").replace(" 2:", " 1:").replace(" 3:", " 2:"),
        LIBSVM.replace(" 3:", " 4294967297:"),
        LIBSVM.replace("1:1.5 3:0.125", "3:1.25e-1 1:+1.5").replace("\n1\n", "\n1 7:0\n"),
        format!("6 3\n{LIBSVM}"),
        relabelled("0", "1.0"),
        relabelled("2", "10"),
        relabelled("ham", "spam"),
    ] {
        assert_eq!(streams(&variant, ""), expected, "{variant}");
    }
    assert_eq!(streams(utf16(&format!("\u{feff}{LIBSVM}"), u16::to_le_bytes), ""), expected);
    assert_eq!(streams(utf16(LIBSVM, u16::to_be_bytes), ""), expected);
    assert_eq!(streams(format!("{LIBSVM}not read:\n"), "--rows 6"), expected);
}

#[test]
fn csv_variants_read_as_the_libsvm_file_does() {
    let expected = streams(LIBSVM, "");
    let quoted: String = CSV.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect();
    for variant in [
        CSV.into(),
        CSV.replace("a,b,c,y\n", ""),
        CSV.replace(',', "\t"),
        CSV.replace(',', " , "),
        CSV.replace(',', ";").replace('.', ","),
        CSV.replace("a,b,c,y\n", "").replace(',', ";").replace('.', ","),
        CSV.replace('\n', ",\r\n,,,,\r\n"),
        format!("Survey of 2024,,,\n\nexported today\n{CSV}"),
        format!("sep=;\n{}", CSV.replace(',', ";")),
        CSV.replace(",-1\n", ",no\n").replace(",1\n", ",yes\n"),
        CSV.replace(',', " "),
        CSV.replace("a,b,c,y\n", "").replace(',', " "),
        format!("A title of some five words\n  {}", CSV.replace(',', " \t  ").replace('\n', " \n ")),
        CSV.replace(',', " ").replace('.', ","),
        CSV.replace(',', "\t\t"),
        CSV.replace(",0", ",,0").replace(",2", ",,,2").replace(',', "\t"),
        CSV.replace(',', "|"),
        CSV.replace(',', "|").replace('.', ","),
        String::from_iter(
            CSV.replace("y\n", "y\n---,---,---,---\n").lines().map(|line| format!(",{line},\n")),
        )
        .replace(',', " | "),
        String::from_iter(CSV.lines().map(|line| line.replacen(',', ",,", 1) + "\n")),
        quoted.replace(',', " "),
        quoted.replace('.', ","),
        quoted,
    ] {
        assert_eq!(streams(&variant, ""), expected, "{variant}");
    }
    assert_eq!(streams([b"\xe9t\xe9", CSV.as_bytes()].concat(), ""), expected);
}

#[test]
fn csv_columns_can_be_chosen_filled_and_one_hot() {
    let expected = streams("0 1:1 3:2\n1 2:1 3:4\n0 1:1 3:3\n1 2:1 3:3\n", "");
    let table = |gap: &str| format!("id,y,colour,size\n7,0,blue,2\n8,1,red,4\n9,0,blue,{gap}\n10,1,red,3\n");
    assert_eq!(streams(table("3"), "--label y --ignore id"), expected);
    assert_eq!(streams(table("NA"), "--label 2 --ignore 1 --missing mean"), expected);
    assert_eq!(
        streams(table("?"), "--label y --ignore id --missing zero"),
        streams(table("0"), "--label y --ignore id")
    );
    assert_eq!(streams(table("3") + "11,0,green,\n", "--label y --ignore id --missing drop"), expected);
}

#[test]
fn label_lists_read_alike_in_both_formats() {
    let expected = streams("0,2 1:1 2:0.5\n 1:2\n1 2:1\n2,1 1:-1 2:1\n", "");
    assert_eq!(streams("4 2 3\n0, 2 1:1 2:0.5\n 1:2\n1 2:1\n2,  1 1:-1 2:1\n", ""), expected);
    assert_eq!(
        streams("a,b,tags\n1,0.5,\"x,z\"\n2,0,\n0,1,y\n-1,1,\"z, y\"\n", "--task multilabel"),
        expected
    );
}

#[test]
fn commas_between_numbered_labels_are_lists_or_ambiguous() {
    let table = |last: &str| format!("a,b,tags\n1,2,\"1,2\"\n2,0,3\n0,1,\"{last}\"\n");
    assert_eq!(streams(table("1,3,4"), ""), streams("1,2 1:1 2:2\n3 1:2\n1,3,4 2:1\n", ""));
    let said = |text: String| Workspace::new().with("data", text).succeed("inspect data").stdout;
    Workspace::new().with("data", table("1,3")).refuse("inspect data", &["line 2", "--task multilabel"]);
    assert!(!said(table("1,3").replace("2,0,", "\"2,5\",0,")).contains("multilabel"));
}

#[test]
fn a_frames_index_is_left_out_but_an_unnamed_feature_is_not() {
    let indexed = |header: &str, index: fn(usize) -> String| {
        let rows = CSV.lines().skip(1).enumerate().map(|(at, row)| format!("{},{row}\n", index(at)));
        format!("{header}\n{}", String::from_iter(rows))
    };
    for table in [
        indexed(",0,1,2,3", |at| at.to_string()),
        indexed("Unnamed: 0,a,b,c,y", |at| (at * 5 % 7).to_string()),
        indexed(",,a,b,c,y", |at| format!("site {},{at}", at / 4)),
        indexed("a,b,c,y", |at| format!("row {at}")),
    ] {
        assert_eq!(streams(&table, ""), streams(CSV, ""), "{table}");
    }
    let workspace = Workspace::new().with("data", CSV.replace("a,b", ",b"));
    assert!(workspace.succeed("sweep data pa1 c=0.1,1 --out out").stderr.contains("pass --ignore 1"));
    assert_eq!(workspace.read("out/streams.csv"), streams(CSV, ""));
}

#[test]
fn a_long_file_reads_alike_in_every_encoding_and_names_a_late_line() {
    let row = |at: usize| format!("{},caf\u{e9} {},{}\r\n", at % 11, at % 3, at % 11 / 6);
    let table = format!("n,place,y\r\n{}", String::from_iter((0..60_000).map(row)));
    let pairs = |at: usize| format!("{} 1:{} {}:1\n", at % 11 / 6, at % 11, 2 + at % 3);
    let expected = streams(String::from_iter((0..60_000).map(pairs)), "");
    assert_eq!(streams(&table, ""), expected);
    assert_eq!(streams(utf16(&table, u16::to_le_bytes), ""), expected);
    assert_eq!(streams(Vec::from_iter(table.chars().map(|letter| letter as u8)), ""), expected);
    assert_eq!(streams(table.replace("caf\u{e9} 1", "\"caf\u{e9} 1\r\n\r\nx\""), ""), expected);
    assert_eq!(streams(table.replace("10,caf", ",,\r\n10,caf"), ""), expected);
    assert_eq!(
        streams(table.repeat(2), ""),
        streams(String::from_iter((0..120_000).map(|at| pairs(at % 60_000))), "")
    );
    let workspace = Workspace::new().with("data", format!("{table}\r\n1,x,0\r\n7,\"two\r\nlines\"\r\n"));
    workspace.refuse("sweep data pa", &["line 60004", "2 cells"]);
}

#[test]
fn rows_stops_the_reading() {
    for (first, row) in [("", "1 1:1\n0 2:1\n"), ("a,y\n", "1,1\n2,0\n")] {
        let rest = ["\0".as_bytes(), &[0xff; 9]].concat();
        let workspace =
            Workspace::new().with("data", [first.as_bytes(), row.repeat(200_000).as_bytes(), &rest].concat());
        workspace.refuse("sweep data pa", &["line 40000", "--encoding"]);
        workspace.succeed("sweep data pa --rows 1000 --out out");
        assert_eq!(workspace.column("out/streams.csv", "rounds"), ["1000"]);
    }
}

#[test]
fn an_experiment_file_lists_ignored_columns_as_the_command_line_does() {
    let experiment = "path = 'data'\nignore = 'a,3'\n[[learner]]\nalgorithm = 'pa1'\nc = [0.1, 1]";
    let workspace = Workspace::new().with("data", CSV).with("e.toml", experiment);
    workspace.succeed("run e.toml --out out");
    assert_eq!(workspace.read("out/streams.csv"), streams(CSV, "--ignore a,3"));
}

#[test]
fn compression_is_known_by_content() {
    let (expected, text) = (streams(LIBSVM, ""), LIBSVM.as_bytes());
    type Packer = fn(&[u8]) -> std::io::Result<Vec<u8>>;
    let packers: [Packer; 4] = [
        |text| {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            packer.write_all(text).and_then(|()| packer.finish())
        },
        |text| {
            let mut packer = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
            packer.write_all(text).and_then(|()| packer.finish())
        },
        |text| {
            let mut packer = lzma_rust2::XzWriter::new(Vec::new(), Default::default())?;
            packer.write_all(text).and_then(|()| packer.finish())
        },
        |text| zstd::encode_all(text, 0),
    ];
    for pack in packers {
        let whole = pack(text).unwrap();
        assert_eq!(streams(&whole, ""), expected);
        assert_eq!(streams([pack(&text[..30]).unwrap(), pack(&text[30..]).unwrap()].concat(), ""), expected);
        Workspace::new()
            .with("data", &whole[..whole.len() - 9])
            .refuse("sweep data pa", &["data: ", "cut short"]);
    }
}

#[test]
fn a_dash_reads_standard_input() {
    let workspace = Workspace::new();
    assert_eq!(Output::of(workspace.command("sweep - pa1 c=0.1,1 --out out").write_stdin(LIBSVM)).code, 0);
    assert_eq!(workspace.read("out/streams.csv"), streams(LIBSVM, ""));
}

#[test]
fn the_labels_decide_the_task_and_the_choice_is_printed() {
    for (labels, said) in [
        (["2", "1", "2"], "binary: 1 is negative, 2 is positive"),
        (["b", "a", "c"], "multiclass with 3 labels: a, b, c"),
        (["10", "9", "8"], "multiclass with 3 labels: 8, 9, 10"),
        (["1,2", "", "3"], "multilabel with 3 labels"),
        (["0.5", "1", "2"], "regression"),
    ] {
        let workspace = Workspace::new().with("data", labels.map(|label| format!("{label} 1:1\n")).concat());
        let stderr = workspace.succeed("sweep data pa").stderr;
        assert!(stderr.contains(&format!("the task is {said}")), "{stderr}");
    }
}

#[test]
fn a_cost_matrix_may_name_its_labels_in_any_order() {
    let data = "a 1:1\nb 1:-1 2:1\nc 2:2\nb 1:1 2:1\na 2:-1\n";
    let run = |matrix: &str| {
        let workspace = Workspace::new().with("data", data).with("costs.csv", matrix);
        workspace.succeed("sweep data pa update=max-loss --costs costs.csv --out out");
        workspace.read("out/streams.csv")
    };
    assert_eq!(run(";c;a;b\nb;4;3;0\na;2;0;1,5\nc;0;5;6\n"), run("0,1.5,2\n3,0,4\n5,6,0\n"));
    for variant in [
        "Costs, in euros\n\ntrue,a,b,c\na,0,1.5,2\nb,3,0,4\nc,5,6,0\n",
        "true,a,b,c\na,0,1.5,2\nb,3,0,4\nc,5,6,0\nTotal,8,7.5,6\n",
        "Costs\n0,1.5,2\n3,0,4\n5,6,0\n",
        "sep=;\n0;1,5;2\n3;0;4\n5;6;0\n",
        ",true,a,,b,c,\n,a,0,,1.5,2,\n,b,3,,0,4,\n,c,5,,6,0,\n",
        "c,a,b,true\n4,3,0,b\n2,0,1.5,a\n0,5,6,c\n",
        "\"a\" \"b\" \"c\"\n\"a\" 0 1.5 2\n\"b\" 3 0 4\n\"c\" 5 6 0\n",
        "b,a,c\n0,3,4\n1.5,0,2\n6,5,0\n",
    ] {
        assert_eq!(run(variant), run("0,1.5,2\n3,0,4\n5,6,0\n"), "{variant}");
    }
    assert_ne!(run("0,3,5\n1.5,0,6\n2,4,0\n"), run("0,1.5,2\n3,0,4\n5,6,0\n"));
}

#[test]
fn the_sample_files_of_other_tools_are_read() {
    let Some(folder) = outside_data("formats") else { return };
    let read = |name: &str| std::fs::read(folder.join(name)).unwrap();
    for (name, rounds) in [
        ("german_crlf_no_final_newline", "1000"),
        ("heart_scale", "270"),
        ("svmlight_classification.txt", "6"),
        ("svmlight_classification_qid.txt", "3"),
        ("svmlight_multilabel.txt", "4"),
    ] {
        assert!(streams(read(name), "").contains(&format!(",ok,{rounds},")), "{name}");
    }
    assert_eq!(
        streams(read("xgboost_agaricus.txt.test"), ""),
        streams(read("xgboost_agaricus_zero_based.txt.test"), "")
    );
    Workspace::new()
        .with("data", read("svmlight_invalid.txt"))
        .refuse("sweep data pa", &["line 1", "`python`"]);
}

#[test]
fn a_byte_that_does_not_fit_the_encoding_is_an_error_at_its_line() {
    let rows = "Zürich,a\nOslo,b\n";
    let damaged = [format!("town,y\n{}", rows.repeat(20)).as_bytes(), b"Malm\xf6,a\n"].concat();
    let russian = encoding_rs::WINDOWS_1251.encode("town,y\nОмск,да\nУфа,нет\nОмск,да\n").0;
    let workspace = Workspace::new().with("damaged", damaged).with("russian", russian);
    workspace.refuse("sweep damaged pa", &["line 42", "UTF-8", "--encoding"]);
    assert!(workspace.succeed("inspect russian --encoding windows-1251").stdout.contains("нет"));
    workspace.refuse("inspect russian --encoding utf-8", &["line 2"]);
    workspace.refuse("inspect russian --encoding klingon", &["unknown encoding"]);
}
