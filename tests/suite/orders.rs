//! The CPU's layouts for many orders, for values that are all 1 and for dense rows give the bits of a lone stream.

use streamsweep::{Backend, Memory};

use crate::generate::{FORMS, Problem};
use crate::parity::cpu_variants;
use crate::support::{assert_same_lines, engine, tables};

fn with_values(mut problem: Problem, value: impl Fn(f64) -> f64) -> Problem {
    problem.examples.iter_mut().flat_map(|example| &mut example.rows).flatten().for_each(|x| *x = value(*x));
    problem
}

#[test]
fn every_layout_gives_the_bits_of_a_stream_that_runs_alone() {
    let engines = cpu_variants();
    for (form, features) in [(FORMS[0], 5), (FORMS[0], 70), (FORMS[0], 530), (FORMS[1], 33), (FORMS[2], 9)] {
        let problem = Problem::random(form, 150, features, 11);
        let ones = with_values(problem.clone(), |x| f64::from(x > 0.5));
        // Steps along these snap, and some streams stop.
        let uneven = with_values(problem.clone(), |x| x.powi(21) * 1e-3);
        for problem in [ones, uneven, problem.in_general_position()] {
            for (learner, permutations, average) in
                [("pa2", 45, false), ("general kappa=0,0.1", 19, true), ("pa1 c=log:1e-9:9:70", 1, false)]
            {
                let sweep = problem.sweep(learner, |experiment| {
                    (experiment.permutations, experiment.average) = (permutations, average);
                    experiment.epochs = 1 + u32::from(average);
                });
                // There is room for one stream, and not for two.
                let weights =
                    4 * features * (1 + usize::from(average)) * if form == FORMS[2] { 4 } else { 1 };
                let alone =
                    engine(Backend::Cpu, |options| options.memory = Some(Memory(weights as u64 + 384)));
                let expected = tables(&sweep, &alone);
                for (name, engine) in &engines {
                    assert_same_lines(
                        &tables(&sweep, engine),
                        &expected,
                        &format!("{learner}, {features}, {name}"),
                    );
                }
            }
        }
    }
}

#[test]
fn shuffled_classes_and_rules_with_state_give_the_bits_of_a_stream_that_runs_alone() {
    let (engines, alone) =
        (cpu_variants(), engine(Backend::Cpu, |options| options.memory = Some(Memory(1500))));
    for form in FORMS.into_iter().filter(|&(_, candidates)| !candidates) {
        let problem = Problem::random(form, 90, 21, 3);
        let ones = with_values(problem.clone(), |x| f64::from(x > 0.5));
        let uneven = with_values(problem.clone(), |x| x.powi(21) * 1e-3);
        for (at, problem) in [ones, uneven, problem.clone().weighted(), problem].into_iter().enumerate() {
            let learners = "pa1 c=0.1; arow forget=0,0.1; adagrad; ogd rate=1e12; ftrl l1=0.1";
            let learners = learners.split("; ").take(if form == FORMS[0] { 5 } else { 4 });
            let sweep = problem.sweep(&Vec::from_iter(learners).join(";"), |experiment| {
                (experiment.permutations, experiment.average) = (37, at % 2 == 1);
            });
            let expected = tables(&sweep, &alone);
            for (name, engine) in &engines {
                assert_same_lines(&tables(&sweep, engine), &expected, &format!("{form:?}, {at}, {name}"));
            }
        }
    }
}
