//! Bad input exits 2, with a message that names the place, the cause and the way out.

use proptest::prelude::*;
use streamsweep::ndarray::array;
use streamsweep::{Dataset, Experiment, Labels, Scale, Sweep};

use crate::parity::seeded;
use crate::support::{Workspace, cpu, learner};

const THREE_CLASSES: &str = "1 1:1\n2 2:1\n3 1:1 2:1\n";

#[test]
fn what_needs_the_rows_again_is_refused_on_a_live_sweeps_folder() {
    let workspace = Workspace::new().with("tiny", "1 1:1 2:1\n0 2:1 3:2\n");
    workspace.succeed("live tiny pa --bits 4 --out out");
    for command in ["trace out 0", "report out --rank-by loss"] {
        workspace.refuse(command, &["a live sweep keeps no rows", "run `sweep`"]);
    }
}

#[test]
fn bad_parameters_are_refused_before_the_data_is_read() {
    for (arguments, fragments) in [
        ("pa gamma1=2", &["gamma1 is 2", "below 2"][..]),
        ("pa gamma1=lin:0:1:5", &["gamma1 is 0", "above 0"]),
        ("pa1 c=-1", &["c is -1", "above 0"]),
        ("pa1 c=nan", &["c is NaN"]),
        ("pa1 c=", &["not a number"]),
        ("general blend=1.5", &["from 0 to 1"]),
        ("pa kappa=log:0:1:5", &["`kappa`", "above 0"]),
        ("pa kappa=lin:0:1", &["lin:FROM:TO:COUNT"]),
        ("pa kappa=lin:0:1:1", &["at least 2"]),
        ("pa kapa=1", &["did you mean `kappa`?"]),
        ("pa c=1", &["pa has no parameter `c`", "gamma1, kappa"]),
        ("pa kappa=1 kappa=2", &["twice"]),
        ("pa update=maxloss", &["did you mean `max-loss`?"]),
        ("pa task=binary", &["--task"]),
        ("pa --gamma1 0.5", &["NAME=VALUES, like"]),
        ("pa max_support=5", &["only with a kernel"]),
        ("pa kappa", &["NAME=VALUES"]),
        ("projectron eta=-1", &["eta is -1", "0, or from"]),
        ("rbp budget=0", &["budget is 0", "whole number from 1"]),
        ("forgetron budget=0", &["must be a whole number from 1 to 1e9\n"]),
        ("pa1 budget=0", &["1e9, or none"]),
        ("rbp budget=2.5", &["whole number"]),
        ("rbp", &["needs a budget"]),
        ("forgetron budget=none", &["needs a budget"]),
        ("forgetron budget=5 eta=1", &["no parameter `eta`"]),
        ("projectron eta=0.1 u=2", &["`eta` and `u`", "give one"]),
        ("projectron gamma=1 sigma2=2", &["`gamma` and `sigma2`"]),
        ("projectron degree=2", &["only with kernel=polynomial"]),
        ("projectron kernel=poly", &["gaussian, polynomial, linear"]),
        ("projectron when_full=replace", &["only with a budget"]),
        ("pa1 budget=5 when_full=replace", &["only with eta and a budget"]),
        ("pa1 gamma=1", &["only with kernel=gaussian"]),
        ("pa1 step=upper", &["no parameter `step`"]),
        ("norma budget=5 rate=1,2 lambda=0.5", &["product must be below 1"]),
        ("silk budget=5 decay=1", &["decay is 1"]),
        ("custom", &["needs a formula"]),
        ("genral", &["did you mean `general`?"]),
        ("pa gamma1=lin:0.1:1:1000000 kappa=lin:0:1:1000000", &["1000000000000 streams", "--max-streams"]),
        ("pa --epochs 0", &["at least 1"]),
        ("pa --threads 0", &["--threads"]),
        ("pa --scale standart", &["did you mean `standard`?"]),
        ("pa --memory lots", &["8M or 2G"]),
        ("pa --device no-such-card", &["streamsweep devices"]),
        ("pa", &["absent.svm", "check the path"]),
    ] {
        Workspace::new().refuse(&format!("sweep absent.svm {arguments}"), fragments);
    }
}

#[test]
fn options_that_do_not_fit_the_data_are_refused() {
    let workspace = Workspace::new().with("data", THREE_CLASSES).with("small.csv", "0,1\n1,0\n");
    let workspace =
        workspace.with("diagonal.csv", "0,1,1\n1,2,1\n1,1,0\n").with("free.csv", "0,1,1\n1,0,1\n0,1,0\n");
    for (arguments, fragments) in [
        ("pa epsilon=1", &["no parameter `epsilon` on a multiclass task"][..]),
        ("perceptron --task regression", &["cannot do regression"]),
        ("rbp budget=5", &["rbp is for the binary task"]),
        ("projectron u=2", &["no parameter `u` on a multiclass task"]),
        ("pa --task binary", &["two labels", "--task multiclass"]),
        ("pa --task cost-sensitive", &["--costs"]),
        ("pa --costs small.csv", &["small.csv", "2 × 2", "3 × 3"]),
        ("pa --costs diagonal.csv", &["true label 2, prediction 2", "must cost 0"]),
        ("pa --costs free.csv", &["true label 3, prediction 1", "positive"]),
        ("pa --candidates", &["line 1", "qid:"]),
        ("pa --rows 1", &["only one label"]),
        ("pa --label y", &["LIBSVM"]),
        ("pa --out small.csv", &["small.csv: this is a file"]),
        ("pa --memory 10", &["one stream needs"]),
        ("pa --epochs 4000000000", &["lower --epochs"]),
    ] {
        workspace.refuse(&format!("sweep data {arguments}"), fragments);
    }
    workspace.refuse("sweep pa data", &["write `sweep data pa`"]);
    workspace.refuse("sweep small.csv pa --header true --label 3", &["a number from 1 to 2"]);
}

#[test]
fn malformed_files_are_refused_at_the_place() {
    for (contents, fragments) in [
        ("1 1:1\n\n0 1:1 2:x\n", &["data, line 3, column 7", "`x` is not a number"][..]),
        ("0 1:1\n1 2:1 2:1\n", &["line 2, column 7", "index 2 is repeated"]),
        ("0 1:1\n1 1:nan\n", &["line 2, column 3", "finite"]),
        ("0 1:1\n1 1:1e39\n", &["line 2, column 3", "finite"]),
        ("0 1:1\n1 1:\n", &["line 2", "no value"]),
        ("0 1:1\n1 -3:1\n", &["line 2", "`-3`"]),
        ("0 1:1\n1 1:1 7\n", &["line 2, column 7", "index:value"]),
        ("0 1:0,5\n1 1:1,5\n", &["line 1", "`0,5`"]),
        ("0 1:1\n1 1:2e19\n", &["line 2", "--scale"]),
        ("0 1:1e-25\n1 1:2e-25\n", &["too small", "--scale"]),
        ("0 1:1\ninf 1:1\n", &["line 2", "label `inf`"]),
        ("0 1:1\n1 1:1\none 1:1\n", &["line 3", "`one` is a word"]),
        ("0 1:1\n1 1:1\n 1:1\n", &["line 3", "0 labels", "--task multilabel"]),
        ("# nothing\n", &["no examples"]),
        ("1:2 3:1\n0:0.5 4:1\n", &["no row has a label", "--weight label"]),
        ("1:2 1:1\n0:0.5 2:1\n", &["line 1", "--weight label"]),
        ("-1:2 1:1\n1:0.5 2:1\n", &["line 1", "--weight label"]),
        ("0\n1\n", &["no row has a feature"]),
        ("\0\0\x01\x02", &["not a text file"]),
        ("a,y\n1,0\n\n2,1\nten,1\n", &["line 5, column 1 (`a`)", "`ten` is a word"]),
        ("a,y\n1,0\nNA,1\n", &["line 3, column 1", "--missing"]),
        ("a,b,y\n1,2,0\n1,1\n3,4,1\n", &["line 3", "2 cells", "3 columns"]),
        ("a,y\n\"1,200\",0\n\"3,400\",1\n", &["line 2", "decimals or thousands"]),
        ("a,y\n5-,0\n7-,1\n", &["line 2", "not a plain number"]),
        ("a,y\n$5,0\n$7,1\n", &["line 2", "not a plain number"]),
        ("1,x,0\n1,2,1\n3,4,0\n", &["line 1, column 2", "--header"]),
    ] {
        Workspace::new().with("data", contents).refuse("sweep data pa", fragments);
    }
}

#[test]
fn data_beyond_the_range_runs_once_it_is_scaled() {
    for contents in ["0 1:1e19\n1 1:-2e19\n0 1:1e19\n", "0 1:1e-25\n1 1:-2e-25\n0 1:1e-25\n"] {
        for scale in ["standard", "maxabs", "unit"] {
            let workspace = Workspace::new().with("data", contents);
            workspace.succeed(&format!("sweep data pa --scale {scale} --out out"));
            assert_eq!(workspace.column("out/streams.csv", "mistakes"), ["1"], "{scale}");
        }
    }
}

#[test]
fn faults_in_an_experiment_file_are_refused_at_their_line() {
    for (text, fragments) in [
        ("permutation = 5", &["line 1", "did you mean `permutations`?"][..]),
        ("seed = -1", &["line 1", "whole number"]),
        ("seed = = 1", &["line 1", "not valid TOML"]),
        ("novelty = 1\nversion = 3", &["line 2", "version 2"]),
        ("rows = 2\n[data]\nrows = 3", &["line 3", "twice"]),
        ("[data]\nintercept = 'yes'", &["line 2", "true or false"]),
        ("[learner]\nalgorithm = 'pa'", &["line 1", "[[learner]]"]),
        ("[[learner]]\nc = 1", &["line 1", "`algorithm`"]),
        ("[[learner]]\nalgorithm = 'pa1'\nc = [1, 0]", &["line 3", "c is 0"]),
        ("[[learner]]\nalgorithm = 'pa'\n\nepsilon = 1", &["line 4", "multiclass"]),
        ("", &["no learner"]),
    ] {
        Workspace::new()
            .with("e.toml", text)
            .with("data", THREE_CLASSES)
            .refuse("run e.toml --data data", fragments);
    }
}

#[test]
fn bad_arrays_are_errors() {
    let message = |data: streamsweep::Result<Dataset>| data.unwrap_err().to_string();
    assert!(
        message(Dataset::from_dense(array![[1.0, f64::NAN]].view(), Labels::numbers([1])))
            .contains("row 0, column 1")
    );
    assert!(message(Dataset::from_dense(array![[1.0]].view(), Labels::numbers([1, 2]))).contains("2 labels"));
    assert!(message(Dataset::from_sparse([[(3, 1.0), (3, 2.0)]], Labels::numbers([1]))).contains("repeated"));
}

#[test]
fn any_text_is_either_refused_or_gives_finite_results() {
    let pieces = [
        "1", "0", "-1", "2.5", "1e30", "1e-30", "a", "é", ":", ",", ";", "\t", " ", " 1:", " 2:", "\n",
        "\n1 ", "\n0,", "\"", "#", "qid:1", "NA",
    ];
    let text = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..14)
        .prop_map(|pieces| pieces.concat());
    let start =
        prop::sample::select(vec!["", "0 1:1\n1 2:1\n", "a,b\n1,2\n3,4\n", "0 qid:1 1:1\n1 qid:1 2:1\n"]);
    let (workspace, ran) = (Workspace::new(), std::cell::Cell::new(0));
    let check = |(start, text, candidates, scaled): (&str, String, bool, bool)| {
        let mut experiment = Experiment::new([learner("pa gamma1=1,1.99")]);
        (experiment.data.path, experiment.data.candidates) = (Some(workspace.path("data")), candidates);
        experiment.data.scale = if scaled { Scale::Standard } else { Scale::None };
        std::fs::write(workspace.path("data"), format!("{start}{text}")).unwrap();
        if let Ok(sweep) = Sweep::read(&experiment) {
            let results = sweep.run(cpu()).unwrap();
            prop_assert!(
                results.streams().rows().flatten().filter_map(|cell| cell.number()).all(f64::is_finite)
            );
            ran.set(ran.get() + 1);
        }
        Ok(())
    };
    seeded(5000).run(&(start, text, prop::bool::weighted(0.2), any::<bool>()), check).unwrap();
    assert!(ran.get() > 200, "only {} files were valid", ran.get());
}

#[test]
fn data_past_a_limit_is_refused_until_a_flag_raises_it() {
    let workspace = Workspace::new().with("data", format!("{THREE_CLASSES}1{}1:1\n", " ".repeat(3000)));
    for (flag, low, high, cause) in [
        ("--max-line", "2K", "3K", "line 4 is longer than 2048 bytes"),
        ("--max-size", "2K", "3K", "over 2048 bytes"),
        ("--max-features", "1", "2", "2 features"),
        ("--max-classes", "2", "3", "3 classes"),
    ] {
        workspace.refuse(&format!("sweep data pa {flag} {low}"), &[cause, flag]);
        workspace.succeed(&format!("sweep data pa {flag} {high}"));
    }
}

#[test]
fn a_small_archive_that_expands_without_end_is_refused_early() {
    // Each of these frames is a mebibyte, and there are 100 GiB of them.
    for (text, flag) in [("1 1:1\n0 2:1\n", "--max-expansion"), ("1 1:1 2:1 3:", "--max-line")] {
        let frame = zstd::encode_all(text.repeat((1 << 20) / 12).as_bytes(), 3).unwrap();
        Workspace::new().with("bomb", frame.repeat(100 << 10)).refuse("sweep bomb pa", &[flag]);
    }
}

#[test]
fn a_size_is_read_in_every_usual_spelling() {
    let bytes = |text: &str| text.parse::<streamsweep::Memory>().ok().map(|size| size.0);
    for text in ["512M", "512 MiB", "512mb", ".5G", "+0.5g", "5.12e2M", "536870912", " 524288K "] {
        assert_eq!(bytes(text), Some(1 << 29), "{text}");
    }
    assert_eq!(
        ["1e30", "0", "-1M", "G", "", "nan"].map(bytes),
        [Some(u64::MAX), None, None, None, None, None]
    );
}
