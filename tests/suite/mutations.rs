//! Seeded damage to each kind of file that the program reads. `fuzz/` does the same at length.

use streamsweep::{Backend, Dataset, Event, Experiment, Folder, Sweep};

use crate::archives::{tarred, zipped};
use crate::arff;
use crate::formats::fixture;
use crate::generate::Random;
use crate::hostile;
use crate::support::{Workspace, engine};

const PIECES: [&str; 16] = [
    "0",
    "-1",
    "1e39",
    "4294967297",
    "nan",
    ",",
    ";",
    "\"",
    "\n",
    ":",
    " ",
    "[",
    "]",
    "\u{feff}",
    "é",
    "99999999999999999999",
];

/// `read` must accept each sample, never panic on a damaged one, and accept some of those but not all.
pub fn damage(samples: &[Vec<u8>], read: fn(&[u8]) -> bool) {
    assert!(samples.iter().all(|sample| read(sample)));
    let (mut random, mut accepted) = (Random(7), 0);
    for _ in 0..3000 {
        let mut bytes = samples[random.below(samples.len())].clone();
        for _ in 0..=random.below(3) {
            let start = random.below(bytes.len());
            let end = bytes.len().min(start + random.below(4));
            let piece = match random.below(3) {
                0 => PIECES[random.below(PIECES.len())].into(),
                1 => bytes[start..end].iter().map(|byte| byte ^ (1 << random.below(8))).collect(),
                _ => bytes[random.below(bytes.len())..].iter().take(end - start).copied().collect::<Vec<_>>(),
            };
            bytes.splice(start..end, piece);
        }
        accepted += usize::from(read(&bytes));
    }
    assert!((30..2990).contains(&accepted), "{accepted}");
}

#[test]
fn damaged_data_never_panics() {
    let csv = "title\na;b;y\n1,5;x;p\n2;\"y\";q\n3;x;p\n";
    let candidates = "1 qid:1 1:1\n0 qid:1 2:1\n0 qid:2 1:2\n1 qid:2 2:2\n";
    let samples = [
        (0, hostile::DATA),
        (33, hostile::DATA),
        (0, "1 2 'tag |a:2 x:1 y |b z:red\n-1 |a x:-1\n1 t| y:2\n"),
        (0, "day,user_id,y\n2025-06-01 10:00,01,Yes\n1/6/2025,2,no\nJun 1 2025,2,YES\n"),
        (10, csv),
        (74, csv),
        (138, csv),
        (19, candidates),
        (0, "1,2 1:1\n 2:1\n3 1:2\n"),
    ];
    damage(&samples.map(|(options, text)| [&[options], text.as_bytes()].concat()), hostile::data);
}

#[test]
fn damaged_arff_files_and_archives_never_panic() {
    let files = [("a", hostile::DATA.as_bytes())];
    let samples = arff::samples().map(String::into_bytes).into_iter().chain([zipped(&files), tarred(&files)]);
    damage(&Vec::from_iter(samples.map(|file| [&[4], &file[..]].concat())), hostile::data);
}

#[test]
fn damaged_experiments_never_panic() {
    let custom = "folds = 2\ncosts = [[0, 1], [2, 0]]\n[[learner]]\nalgorithm = 'custom'\nstep = 'a/sqrt(round)'\na = 'log:1:9:2'";
    damage(&[hostile::EXPERIMENT.into(), custom.into()], hostile::experiment);
}

#[test]
fn damaged_models_never_panic() {
    damage(
        &["weights.json", "results/model.json"].map(|name| std::fs::read(fixture(name)).unwrap()),
        hostile::model,
    );
}

/// The files of a run that was interrupted at each of some reports of progress.
fn checkpoint_files(moments: &[usize]) -> Vec<Vec<u8>> {
    let files = |&moment: &usize| {
        let (workspace, mut experiment) = (Workspace::new(), Experiment::parse(hostile::EXPERIMENT).unwrap());
        experiment.output.out = Some(workspace.path("out"));
        let sweep =
            Sweep::new(&experiment, Dataset::parse(hostile::DATA.as_bytes(), &experiment.data).unwrap())
                .unwrap();
        let (engine, mut seen) = (engine(Backend::Cpu, |_| {}), 0);
        let interrupt = |event: Event| {
            seen += usize::from(matches!(event, Event::Progress(_)));
            (seen == moment).then(|| engine.interrupter().interrupt());
        };
        Folder::claim(&sweep).unwrap().run(&engine, interrupt).unwrap_err();
        let files = std::fs::read_dir(workspace.path("out/checkpoint")).unwrap();
        files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect::<Vec<_>>()
    };
    let mut all: Vec<_> = moments.iter().flat_map(files).collect();
    all.sort();
    all
}

#[test]
fn damaged_checkpoints_never_panic() {
    let mut samples = checkpoint_files(&[9, 27, 45]);
    samples.iter_mut().for_each(|sample| sample.truncate(sample.len() - 8));
    damage(&samples, hostile::checkpoint);
}
