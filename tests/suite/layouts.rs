//! Every layout of the linear shader gives the CPU's bits, and data gets the layout that suits it.

use std::num::NonZeroUsize;

use streamsweep::{Backend, Dataset, Labels, Memory, Tuning};

use crate::generate::Random;
use crate::support::{
    Output, Workspace, assert_same_lines, cpu, engine, gpu, rotation, stride, sweep, tables,
};

/// Rows of 5 to 7 entries, of which a few are much longer if the data is `uneven`. The first features are common.
fn data(classes: usize, ones: bool, uneven: bool, seed: u64) -> Dataset {
    let mut random = Random(seed);
    let row = |at: usize| {
        let length = if uneven && at.is_multiple_of(31) { 90 } else { 5 + random.below(3) };
        let entry = |place: usize| (3 * place + random.below(3), if ones { 1.0 } else { random.signed() });
        (0..length).map(entry).collect::<Vec<_>>()
    };
    let rows: Vec<_> = (0..150).map(row).collect();
    Dataset::from_sparse(rows, Labels::numbers((0..150).map(|row| (row % classes) as f64))).unwrap()
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn each_layout_has_the_same_bits_in_learning_and_in_held_out_scoring() {
    let Some(_) = gpu() else { return };
    let tunings: [fn(&mut Tuning); 6] = [
        |_| {},
        |tuning| (tuning.checked, tuning.default_limits) = (Some(true), Some(true)),
        |tuning| (tuning.cached, tuning.workgroup) = (Some(4), NonZeroUsize::new(24)),
        |tuning| (tuning.cached, tuning.staged) = (Some(0), Some(0)),
        |tuning| (tuning.binding_bytes, tuning.in_flight) = (Some(4096), NonZeroUsize::new(1)),
        |tuning| tuning.fuel = Some(30),
    ];
    for (number, tune) in tunings.into_iter().enumerate() {
        let gpu = engine(Backend::Gpu, |options| tune(&mut options.tuning));
        let shapes = [(2, true, false), (2, false, true), (3, true, true), (7, false, false)];
        for (at, (classes, ones, uneven)) in shapes.into_iter().enumerate() {
            if (number == 4 && classes == 3) || !(number + at + rotation()).is_multiple_of(stride(2)) {
                continue;
            }
            let average = (number + classes) % 3 == 0;
            let sweep =
                sweep(&data(classes, ones, uneven, 1), "general gamma1=lin:0.1:1.9:35 kappa=0,0.1", |e| {
                    (e.permutations, e.average) = (2, average);
                });
            // The held-out rows have another shape, so their pipeline differs.
            let sweep = sweep.with_test(&data(classes, number % 2 == 0, !uneven && number != 4, 2)).unwrap();
            let what = format!("tuning {number} on {classes} classes, ones {ones}");
            assert_same_lines(&tables(&sweep, &gpu), &tables(&sweep, cpu()), &what);
        }
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn waves_that_are_collected_while_the_next_runs_give_the_same_tables() {
    let Some(_) = gpu() else { return };
    let in_waves = engine(Backend::Gpu, |options| options.memory = Some(Memory(200_000)));
    for average in [false, true] {
        let sweep = sweep(&data(2, true, false, 3), "pa1 c=log:0.01:1:530", |experiment| {
            (experiment.permutations, experiment.average) = (2, average);
        });
        let sweep = sweep.with_test(&data(2, true, false, 4)).unwrap();
        assert!(!sweep.plan(&in_waves).unwrap()[0].contains(" 1 wave"));
        assert_same_lines(&tables(&sweep, &in_waves), &tables(&sweep, cpu()), "waves");
    }
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn the_default_limits_still_hold_the_weights_of_census_data_and_a_user_can_choose_another_layout() {
    let Some(_) = gpu() else { return };
    let measure = |workload: &str, tuning: &str| {
        let mut command = Workspace::new().command("bench --backend gpu --size small --json --workload");
        let output = Output::of(command.arg(workload).current_dir(".").env("STREAMSWEEP_GPU", tuning));
        let report: serde_json::Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
        let found = &report["workloads"][0];
        (found["layout"].as_str().unwrap().to_owned(), found["mistakes"].as_u64().unwrap())
    };
    let (layout, mistakes) = measure("linear grid", "default_limits=true");
    assert!(layout.starts_with("workgroup=32,cached=93,") && layout.ends_with("unroll=true"), "{layout}");
    assert!(!layout.contains("staged=0") && measure("linear orders", "").0.contains("staged=0"));
    let chosen = "workgroup=128,cached=20,staged=5,unroll=false";
    assert_eq!(measure("linear grid", chosen), (chosen.into(), mistakes));
}
