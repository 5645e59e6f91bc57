//! The library's interface from end to end, with the hashes that every release has given.

use std::path::Path;

use streamsweep::ndarray::{Array2, array};
use streamsweep::{
    Backend, Bench, Cell, Costs, Curves, DataOptions, Dataset, Effort, Engine, Event, Experiment, Folder,
    Format, Labels, Learner, Limits, Memory, Missing, Model, Models, Online, Report, Result, RunOptions,
    Scale, Shard, Simd, Stored, Sweep, Task, Values, instruction_sets,
};

fn data() -> Result<Dataset> {
    let rows = Array2::from_shape_fn((60, 3), |(row, column)| ((row * 7 + column * 13) % 11) as f32 - 5.0);
    Dataset::from_dense(rows.view(), Labels::names((0..60).map(|row| ["cat", "dog"][row % 11 % 2])))
}

fn engine() -> Result<Engine> {
    let mut options = RunOptions::default();
    (options.backend, options.threads, options.simd) = (Backend::Cpu, Some(2), Some(Simd::Scalar));
    options.memory = Some("64M".parse::<Memory>()?);
    Engine::new(&options)
}

fn experiment() -> Result<Experiment> {
    let kernel = Learner::new("projectron").with("gamma", 0.05).with("eta", Values::from("0.1,0.5"));
    let mut experiment = Experiment::new([Learner::new("pa1").with("c", [0.01, 1.0]), kernel]);
    (experiment.permutations, experiment.seed, experiment.bounds) = (3, 7, true);
    (experiment.curves, experiment.save_models) = (Curves::All, Models::Best(2));
    (experiment.data.scale, experiment.data.intercept) = (Scale::MaxAbs, true);
    experiment.set("epochs", "2")?;
    experiment.check()?;
    Ok(experiment)
}

fn hashes(sweep: &Sweep, results: &streamsweep::Results) -> String {
    let table = results.streams();
    let hash = |stream| table.cell(stream, "state_hash").map(|cell| cell.to_string()[..4].to_owned());
    (0..sweep.streams()).filter_map(hash).collect::<Vec<_>>().join(" ")
}

const HASHES: &str = "c484 9d46 f824 11d9 e10c 8210 30d2 98b6 c743 9801 07fd 721b";

#[test]
fn a_sweep_runs_and_is_looked_into() -> Result<()> {
    let (data, engine) = (data()?, engine()?);
    let sweep = Sweep::new(&experiment()?, &data)?.with_test(&data)?;
    assert_eq!((sweep.task(), sweep.settings(), sweep.streams()), (Task::Binary, 4, 12));
    assert_eq!((sweep.swept_parameters(), sweep.plan(&engine)?.len()), (vec!["c", "eta"], 2));

    let mut done = 0.0;
    let results = sweep.run_with(&engine, |event| {
        if let Event::Progress(share) = event {
            done = share;
        }
    })?;
    assert_eq!((done, results.ranked_by()), (1.0, "error_rate"));
    assert_eq!(hashes(&sweep, &results), HASHES);
    let tables = [results.summary(), results.curves(), results.comparisons(), results.bounds()];
    assert_eq!(tables.map(|table| table.rows().len()), [4, 256, 4, 36]);
    assert_eq!(results.saved_models().count(), 2);
    assert!(Report::of(&results).markdown(4).contains("projectron"));

    let mut mistakes = 0.0;
    sweep.trace(&engine, 7, |cells: [Cell; Sweep::TRACE_COLUMNS.len()]| {
        mistakes += cells[7].number().unwrap()
    })?;
    assert_eq!(mistakes, results.streams().numbers("mistakes").unwrap()[7]);
    assert_eq!(sweep.weights(&engine, 0)?.dim(), (1, 4));

    let model = Model::from_json(&results.best_model().unwrap().to_json())?;
    assert_eq!((model.task(), model.labels()), (Task::Binary, vec!["cat".into(), "dog".into()]));
    assert_eq!(model.predict(&data)?[1].to_string(), "dog");
    assert_eq!(model.evaluate(&data)?.value, Some(0.25));
    Ok(())
}

#[test]
fn shards_merge_as_bytes_and_as_folders() -> Result<()> {
    let (data, engine, root) = (data()?, engine()?, tempfile::tempdir().unwrap());
    let in_folder = |name: &str, shard: Option<Shard>| {
        let mut experiment = experiment()?;
        (experiment.output.out, experiment.output.shard) = (Some(root.path().join(name)), shard);
        Sweep::new(&experiment, &data)
    };
    let (whole, mut parts, mut stored) = (in_folder("whole", None)?, Vec::new(), Vec::new());
    for part in ["1", "2"] {
        let shard: Shard = format!("{part}/2").parse()?;
        parts.push(Sweep::unpack(&whole.pack()?, shard)?.run(&engine)?.part());
        Folder::claim(&in_folder(part, Some(shard))?)?.run(&engine, |_| {})?;
        stored.push(Stored::open(root.path().join(part))?);
    }
    Stored::check_shards(&stored)?;
    stored[0].check_matches(&whole)?;
    let (mut folder, from_bytes) = (Folder::claim(&whole)?, whole.merge(&engine, &parts, |_| {})?);
    folder.write(&from_bytes)?;
    assert_eq!(hashes(&whole, &from_bytes), HASHES);
    assert_eq!(hashes(&whole, &folder.merge(&stored, &engine, |_| {})?), HASHES);

    let merged = Stored::open(folder.path())?;
    merged.redraw()?;
    assert_eq!(
        (merged.experiment()?.epochs, merged.report()?.latex(1)),
        (2, Report::of(&from_bytes).latex(1))
    );
    assert_eq!(Model::read(merged.path().join("model.json"))?.predict(&data)?.len(), data.rows());
    Ok(())
}

#[test]
fn a_learner_takes_its_data_in_pieces() -> Result<()> {
    let experiment = Experiment::parse("[[learner]]\nalgorithm = 'rbp'\nbudget = 5")?;
    let (data, engine) = (data()?, engine()?);
    let mut first = Online::new(&experiment, 3, Labels::names(["cat", "dog"]))?;
    first.learn(&engine, &data, |_| {})?;
    let mut second = Online::from_bytes(&first.to_bytes()?)?;
    second.learn_epochs(&engine, &data, |_| {})?;
    assert_eq!((second.counts()["rounds"], second.parameter("budget")), (120, Some(5.0)));
    assert_eq!((second.state_hash().as_str(), second.model().task()), ("6d2223be9f79e93a", Task::Binary));
    Ok(())
}

#[test]
fn data_is_read_as_its_options_say() -> Result<()> {
    let mut options = DataOptions::default();
    (options.format, options.missing, options.limits) =
        (Some(Format::Csv), Some(Missing::Mean), Limits::default());
    options.costs = Some(Costs::Matrix(array![[0.0, 1.0], [2.0, 0.0]]));
    let data = Dataset::parse(b"a,y\n1,0\n,1\n3,1\n", &options)?;
    assert!(data.has_labels() && data.inspect(&options)?.contains(&("task", "cost-sensitive".into())));
    assert!(Experiment::options().contains(&"save_models") && instruction_sets().contains(&Simd::Scalar));
    assert!(!Bench::new(&RunOptions::default(), Some(Effort::Small))?.device().1.is_empty());
    Ok(())
}

#[test]
fn every_error_is_one_of_input_or_of_running() -> Result<()> {
    let check = |learner: Learner| Experiment::new([learner]).check().err();
    let huge =
        Dataset::from_sparse([[(0, 1e30)], [(0, 1.0)]], Labels::numbers([0, 1]))?.with_candidates(&[0, 1])?;
    let inputs = [
        check(Learner::new("pa").with("kapa", 1.0)),
        check(Learner::new("pa").with("c", 1.0)),
        Experiment::default().set("scale", "['none', 'unit']").err(),
        Experiment::read(Path::new("absent.toml")).err(),
        Sweep::new(&Experiment::new([Learner::new("pa")]), &huge).err(),
        "lots".parse::<Memory>().err(),
        "poly".parse::<Task>().err(),
    ];
    assert!(inputs.iter().all(|error| error.as_ref().is_some_and(|error| error.kind().is_input())));

    let engine = engine()?;
    engine.interrupter().interrupt();
    let error = Sweep::new(&experiment()?, &data()?)?.run(&engine).unwrap_err();
    assert_eq!(error.kind(), streamsweep::ErrorKind::Interrupted);
    Ok(())
}
