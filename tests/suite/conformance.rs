//! Every learner, on every task, against the f64 reference.
//!
//! Each pipeline takes a software GPU a second to compile. It gets a few tasks here, and all in `streamsweep parity`.

use streamsweep::{Engine, Results};

use crate::generate::{FORMS, Form, Problem, kernel_learners, linear_learners};
use crate::kernel_reference;
use crate::reference::{self, Figures, Setting};
use crate::support::{assert_close, cpu, gpu, sample};

pub fn settings(results: &Results) -> Vec<Setting> {
    let table = results.streams();
    let setting = |row: Vec<_>| {
        Setting(table.columns().iter().cloned().zip(row.iter().map(ToString::to_string)).collect())
    };
    table.rows().map(setting).collect()
}

/// Counts must be equal, and sums close.
pub fn assert_figures(stream: &Setting, expected: &Figures, tolerance: f64, what: &str) {
    assert_eq!(stream.word("status"), "ok", "{what}");
    for (&name, &value) in expected {
        let tolerance =
            if ["loss", "mae", "rmse", "cost", "weight_norm"].contains(&name) { tolerance } else { 0.0 };
        assert_close(stream.number(name).expect(name), value, tolerance, &format!("{name} of {what}"));
    }
}

fn agrees_with_the_reference(engine: &Engine, forms: &[Form], weights_every: usize) {
    for (form, seed) in FORMS.into_iter().zip(1..).filter(|(form, _)| forms.contains(form)) {
        let problem = Problem::random(form, 150, 9, seed);
        let sweep = problem.sweep(&linear_learners(form.0).join(";"), |_| {});
        for (stream, setting) in settings(&sweep.run(engine).unwrap()).iter().enumerate() {
            let what = format!("stream {stream}, {} on {form:?}", setting.word("algorithm"));
            let (figures, weights, _) = reference::linear(&problem, setting);
            assert_figures(setting, &figures, 1e-5, &what);
            let norm = reference::dot(&weights, &weights).sqrt();
            assert_close(setting.number("weight_norm").unwrap(), norm, 1e-5, &what);
            if stream % weights_every == 0 {
                let found = sweep.weights(engine, stream).unwrap();
                assert_eq!(found.len(), weights.len(), "{what}");
                assert!(
                    found.iter().zip(&weights).all(|(&a, b)| (f64::from(a) - b).abs() <= 1e-5 * norm),
                    "{what}"
                );
            }
        }
    }
}

#[test]
fn linear_learners_on_the_cpu_agree_with_the_reference() {
    agrees_with_the_reference(cpu(), &FORMS, 1);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn linear_learners_on_the_gpu_agree_with_the_reference() {
    gpu().inspect(|gpu| agrees_with_the_reference(gpu, &sample([FORMS[6], FORMS[1]], 2), 99));
}

fn kernels_agree_with_the_reference(engine: &Engine, forms: &[Form], every: usize) {
    for (form, seed) in FORMS.into_iter().zip(1..).filter(|(form, _)| forms.contains(form)) {
        let problem = Problem::random(form, 110, 7, seed).in_general_position();
        let sweep = problem.sweep(&sample(kernel_learners(form.0), every).join(";"), |_| {});
        for setting in settings(&sweep.run(engine).unwrap()) {
            let what =
                format!("stream {}, {} on {form:?}", setting.word("stream"), setting.word("algorithm"));
            assert_figures(&setting, &kernel_reference::kernel(&problem, &setting).0, 1e-4, &what);
        }
    }
}

#[test]
fn kernel_learners_on_the_cpu_agree_with_the_reference() {
    kernels_agree_with_the_reference(cpu(), &FORMS[..5], 1);
}

#[test]
#[ignore = "slow: it needs a GPU adapter"]
fn kernel_learners_on_the_gpu_agree_with_the_reference() {
    gpu().inspect(|gpu| kernels_agree_with_the_reference(gpu, &sample([FORMS[0], FORMS[4]], 2), 7));
}
