//! The winner's stored state is the one that learning again would give.

use streamsweep::{Folder, Online, Stored};

use crate::generate::{FORMS, Problem, kernel_learners, linear_learners};
use crate::support::{Workspace, cpu};

#[test]
fn every_learner_goes_on_from_its_stored_state_as_if_it_had_learnt_again() {
    let (form, mut resumed) = (FORMS[0], 0);
    let (mut first, later) = (Problem::random(form, 60, 6, 3), Problem::random(form, 30, 6, 4).dataset());
    // One column first occurs after the sweep.
    first.examples.iter_mut().for_each(|example| example.rows[0][2] = 0.0);
    let learners = [linear_learners(form.0), kernel_learners(form.0)].concat();
    for (at, learner) in learners.iter().enumerate() {
        let sweep = first.sweep(learner, |experiment| {
            (experiment.permutations, experiment.epochs) = (at as u32 % 3, 2);
            (experiment.average, experiment.folds) = (at % 2 == 0, if at % 5 == 0 { 2 } else { 0 });
        });
        let results = sweep.run(cpu()).unwrap();
        let Some(bytes) = results.winner().and_then(|winner| winner.learner(Some(6)).unwrap()) else {
            assert!(results.best_model().is_none() || learner.contains("full"), "{learner}");
            continue;
        };
        let setting = results.summary().numbers("setting").unwrap()[0] as usize;
        let both = [Online::from_bytes(&bytes), Online::after(&sweep, setting, cpu(), Some(6))];
        let [stored, again] = both.map(|own| {
            let mut own = own.unwrap();
            let before = own.state_hash();
            let ended = own.learn(cpu(), &later, |_| {});
            (before, ended, own.state_hash(), own.counts(), own.scores(&later).unwrap())
        });
        assert_eq!(stored.0, again.0, "{learner}");
        assert_eq!((stored.1, stored.2, stored.3), (again.1, again.2, again.3), "{learner}");
        assert!(
            stored.4.iter().zip(&again.4).all(|(a, b)| (a - b).abs() <= 1e-3 * (1.0 + b.abs())),
            "{learner}"
        );
        resumed += 1;
    }
    assert!(2 * resumed > learners.len(), "{resumed}");
}

#[test]
fn a_folder_has_the_state_of_its_winner_even_of_a_large_grid() {
    let workspace = Workspace::new();
    let sweep = Problem::random(FORMS[0], 60, 6, 3)
        .sweep("pa1 c=log:0.001:1:600", |experiment| experiment.output.out = Some(workspace.path("out")));
    let results = Folder::claim(&sweep).unwrap().run(cpu(), |_| {}).unwrap();
    let winner = Stored::open(workspace.path("out")).unwrap().winner().unwrap().unwrap();
    let learner = Online::from_bytes(&winner.learner(None).unwrap().unwrap()).unwrap();
    let stream = results.summary().numbers("setting").unwrap()[0] as usize * sweep.streams() / 600;
    assert_eq!(learner.state_hash(), results.streams().cell(stream, "state_hash").unwrap().to_string());
}
