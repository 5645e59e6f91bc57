//! What the fuzz targets and the quick property tests both do: feed bytes to a reader, and use whatever it accepts.
//!
//! An error is a fine outcome. A panic is not.

use std::sync::LazyLock;

use streamsweep::{
    Backend, DataOptions, Dataset, Engine, Experiment, Missing, Model, Report, RunOptions, Scale, Sweep,
};

pub const DATA: &str = "1 1:0.5 2:-1\n-1 1:1.5 3:2\n1 2:3\n-1 1:2 3:-1\n1 3:1\n-1 1:1 2:4\n";
/// The sweep that checkpoints are resumed into.
pub const EXPERIMENT: &str = "permutations = 2\nepochs = 3\naverage = true\nbounds = true\n\
    [[learner]]\nalgorithm = 'pa1'\nc = [0.1, 1]\n\
    [[learner]]\nalgorithm = 'projectron++'\nbudget = 3\nwhen_full = 'replace'\n\
    [[learner]]\nalgorithm = 'tighter-budget'\nbudget = 2\nwindow = 4\n";

pub static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut options = RunOptions::default();
    (options.backend, options.threads) = (Backend::Cpu, Some(1));
    Engine::new(&options).unwrap()
});

fn small_data() -> Dataset {
    Dataset::parse(DATA.as_bytes(), &DataOptions::default()).unwrap()
}

fn run(sweep: &Sweep, stored: &[u8]) -> bool {
    let Ok(results) = sweep.resume_from(&ENGINE, stored) else { return false };
    for table in [results.streams(), results.summary(), results.curves(), results.bounds()] {
        table.write_csv(std::io::sink()).unwrap();
    }
    !Report::of(&results).markdown(5).is_empty()
}

/// Each of these says whether the bytes were accepted. The first byte of a data file chooses its options.
pub fn data(bytes: &[u8]) -> bool {
    let Some((&choice, bytes)) = bytes.split_first() else { return false };
    let mut experiment = Experiment::parse("[[learner]]\nalgorithm = 'pa1'").unwrap();
    let options = &mut experiment.data;
    options.scale = [Scale::None, Scale::Standard, Scale::MaxAbs, Scale::Unit][usize::from(choice % 4)];
    options.missing =
        [None, Some(Missing::Zero), Some(Missing::Mean), Some(Missing::Drop)][usize::from(choice / 4 % 4)];
    (options.candidates, options.intercept, options.limits.size) =
        (choice & 16 != 0, choice & 32 != 0, 1 << 16);
    match choice / 64 {
        1 => options.text = vec!["1".into()],
        2 => (options.categorical, options.na) = (vec!["1".into()], Some(vec!["2".into()])),
        3 => options.sample = Some(3),
        _ => {}
    }
    let Ok(data) = Dataset::parse(bytes, options) else { return false };
    data.clone().inspect(options).is_ok()
        && Sweep::new(&experiment, &data).is_ok_and(|sweep| run(&sweep, &[]))
}

pub fn experiment(bytes: &[u8]) -> bool {
    let Ok(mut experiment) = Experiment::parse(&String::from_utf8_lossy(bytes)) else { return false };
    // No file is opened, and no run is long.
    let costs = experiment.data.costs.take().filter(|costs| !matches!(costs, streamsweep::Costs::File(_)));
    (experiment.data.costs, experiment.data.test, experiment.comparator) = (costs, None, None);
    (experiment.max_streams, experiment.epochs) = (64, experiment.epochs.min(3));
    Sweep::new(&experiment, small_data()).is_ok_and(|sweep| run(&sweep, &[]))
}

pub fn model(bytes: &[u8]) -> bool {
    let Ok(model) = Model::from_json(&String::from_utf8_lossy(bytes)) else { return false };
    let _ = (model.predict(&small_data()), model.evaluate(&small_data()), model.weights());
    !model.to_json().is_empty()
}

/// The bytes are a checkpoint's file without its checksum, which no random change would get past.
pub fn checkpoint(bytes: &[u8]) -> bool {
    static SWEEP: LazyLock<Sweep> =
        LazyLock::new(|| Sweep::new(&Experiment::parse(EXPERIMENT).unwrap(), small_data()).unwrap());
    run(&SWEEP, &[bytes, &xxhash_rust::xxh3::xxh3_64(bytes).to_le_bytes()].concat())
}
