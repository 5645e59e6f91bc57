//! The learners as the papers state them: dense, in f64, one stream at a time. It shares no code with the engine.

use std::collections::HashMap;

use streamsweep::Task;

use crate::generate::{CLASSES, Example, Problem};
use crate::rival_reference::Rival;

/// A row of `streams.csv`, from which the reference takes its algorithm and parameters.
pub struct Setting(pub HashMap<String, String>);

impl Setting {
    pub fn word(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.word(name).parse().ok()
    }
}

/// Sums by column name.
pub type Figures = HashMap<&'static str, f64>;

/// One round, before its step.
pub struct Round {
    pub loss: f64,
    /// |y − f|, for regression.
    pub error: f64,
    pub theta: f64,
    pub mistake: bool,
    /// The update direction: signs, and the options whose feature vectors they multiply.
    pub direction: Vec<(f64, usize)>,
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The first of the options with the largest value.
fn argmax(options: impl Iterator<Item = usize>, value: impl Fn(usize) -> f64) -> Option<usize> {
    options.reduce(|best, option| if value(option) > value(best) { option } else { best })
}

pub fn add(figures: &mut Figures, name: &'static str, amount: impl Into<f64>) {
    *figures.entry(name).or_default() += amount.into();
}

/// What a round's step takes beside its [`Round`].
#[derive(Clone, Copy)]
pub struct Turn {
    pub weight: f64,
    /// From 1.
    pub number: f64,
}

impl Turn {
    pub fn new(setting: &Setting, example: &Example, before: usize) -> Self {
        let positive = setting.number("positive_weight").filter(|_| example.y > 0.0);
        Self { weight: example.weight * positive.unwrap_or(1.0), number: before as f64 + 1.0 }
    }
}

/// Judges the scores `f`, and counts the prediction.
pub fn predict(task: Task, setting: &Setting, example: &Example, f: &[f64], figures: &mut Figures) -> Round {
    let (y, marks, gamma2) = (example.y, &example.marks, setting.number("gamma2").unwrap_or(1.0));
    let round = match task {
        Task::Binary => {
            let mistake = y * f[0] <= 0.0;
            add(figures, "ties", f[0] == 0.0);
            add(figures, "false_positives", mistake && y < 0.0);
            add(figures, "false_negatives", mistake && y > 0.0);
            Round {
                loss: (1.0 - y * f[0]).max(0.0),
                error: 0.0,
                theta: 1.0,
                mistake,
                direction: vec![(y, 0)],
            }
        }
        Task::Regression => {
            let (epsilon, error) = (setting.number("epsilon").unwrap(), y - f[0]);
            let loss = (error.abs() - epsilon).max(0.0);
            add(figures, "mae", error.abs());
            add(figures, "rmse", error * error);
            Round {
                loss,
                error: error.abs(),
                theta: epsilon,
                mistake: loss >= epsilon,
                direction: vec![(error.signum(), 0)],
            }
        }
        Task::CostSensitive => {
            let truth = marks.iter().position(|&cost| cost == 0.0).unwrap();
            let guess = argmax(0..f.len(), |r| f[r]).unwrap();
            let s = if setting.word("update") == "max-loss" {
                argmax(0..f.len(), |r| f[r] + marks[r].sqrt()).unwrap()
            } else {
                guess
            };
            add(figures, "cost", marks[guess]);
            let loss = f[s] - f[truth] + marks[s].sqrt();
            Round {
                loss,
                error: 0.0,
                theta: gamma2,
                mistake: guess != truth,
                direction: vec![(1.0, truth), (-1.0, s)],
            }
        }
        _ => {
            let r = argmax((0..f.len()).filter(|&r| marks[r] > 0.0), |r| -f[r]);
            let s = argmax((0..f.len()).filter(|&s| marks[s] == 0.0), |s| f[s]);
            add(figures, "ties", r.zip(s).is_some_and(|(r, s)| f[r] == f[s]));
            r.zip(s).map_or(
                Round { loss: 0.0, error: 0.0, theta: gamma2, mistake: false, direction: Vec::new() },
                |(r, s)| Round {
                    loss: (1.0 - (f[r] - f[s])).max(0.0),
                    error: 0.0,
                    theta: gamma2,
                    mistake: f[r] <= f[s],
                    direction: vec![(1.0, r), (-1.0, s)],
                },
            )
        }
    };
    add(figures, "rounds", 1);
    add(figures, "mistakes", round.mistake);
    add(figures, "loss", round.loss);
    round
}

/// The step τ along a direction of squared norm `q`.
pub fn step(setting: &Setting, round: &Round, (q, turn): (f64, Turn), figures: &mut Figures) -> f64 {
    let h = turn.weight;
    let gamma1 = setting.number("gamma1").unwrap_or(1.0);
    let Some(kappa) = setting.number("kappa").map(|kappa| h * kappa) else {
        return h * f64::from(round.mistake && q > 0.0);
    };
    let (upper, applies) = (gamma1 * round.loss / q, round.loss >= round.theta);
    let floor = if applies { kappa.min(upper) } else { 0.0 };
    add(figures, "kappa_violations", q > 0.0 && applies && kappa > upper);
    let own = |name| setting.number(name).unwrap();
    match setting.word("algorithm") {
        _ if q == 0.0 || h == 0.0 => 0.0,
        "general" => floor + (h * own("blend")).min(1.0) * (upper - floor),
        "pa" => upper,
        "pa1" => floor.max((h * own("c")).min(upper)),
        "pa2" => floor.max(gamma1 * round.loss / (q + 1.0 / (2.0 * h * own("c")))),
        "custom" => {
            assert_eq!(setting.word("step"), "loss/(q+a*sqrt(round))");
            let formula = round.loss / (q + own("a") * turn.number.sqrt());
            formula.min(setting.number("gamma1").map_or(f64::INFINITY, |_| upper)).max(floor)
        }
        other => panic!("no reference for {other}"),
    }
}

/// Turns the sums for regression into means.
pub fn conclude(mut figures: Figures) -> Figures {
    let rounds = figures["rounds"];
    figures.entry("mae").and_modify(|sum| *sum /= rounds);
    figures.entry("rmse").and_modify(|sum| *sum = (*sum / rounds).sqrt());
    figures
}

/// φ(x, y) for each option.
fn feature_map(problem: &Problem, example: &Example) -> Vec<Vec<f64>> {
    if problem.form.1 || matches!(problem.form.0, Task::Binary | Task::Regression) {
        return example.rows.clone();
    }
    let zeros = |blocks: usize| vec![0.0; blocks * problem.features];
    (0..CLASSES)
        .map(|class| [zeros(class), example.rows[0].clone(), zeros(CLASSES - 1 - class)].concat())
        .collect()
}

/// One pass in file order. Returns the figures, the weights, and the averaged function's scores of the examples.
pub fn linear(problem: &Problem, setting: &Setting) -> (Figures, Vec<f64>, Vec<f64>) {
    linear_scoring(problem, setting, &problem.examples)
}

/// The same, with the scores of other examples.
pub fn linear_scoring(
    problem: &Problem,
    setting: &Setting,
    scored: &[Example],
) -> (Figures, Vec<f64>, Vec<f64>) {
    let mut figures = Figures::new();
    let mut w = vec![0.0; feature_map(problem, &problem.examples[0])[0].len()];
    let mut mean = w.clone();
    let mut rival = Rival::new(setting, w.len());
    for (before, example) in problem.examples.iter().enumerate() {
        let phi = feature_map(problem, example);
        let f: Vec<_> = phi.iter().map(|phi| dot(&w, phi)).collect();
        let round = predict(problem.form.0, setting, example, &f, &mut figures);
        let v: Vec<f64> =
            (0..w.len()).map(|i| round.direction.iter().map(|&(sign, at)| sign * phi[at][i]).sum()).collect();
        let turn = Turn::new(setting, example, before);
        let change = match &mut rival {
            Some(rival) => rival.change(&round, &w, turn, &v),
            None => {
                let tau = step(setting, &round, (dot(&v, &v), turn), &mut figures);
                v.iter().map(|v| tau * v).collect()
            }
        };
        // FTRL's z moves even where its weights stay at 0.
        let is_ftrl = setting.word("algorithm") == "ftrl";
        let has_slope = turn.weight > 0.0 && (round.loss > 0.0 || setting.word("surrogate") != "hinge");
        let moved = if is_ftrl && has_slope { &v } else { &change };
        add(&mut figures, "updates", moved.iter().any(|&change| change != 0.0));
        w.iter_mut().zip(change).for_each(|(w, change)| *w += change);
        mean.iter_mut().zip(&w).for_each(|(mean, w)| *mean += w / problem.examples.len() as f64);
    }
    if setting.word("algorithm") == "ftrl" {
        add(&mut figures, "nonzero", w.iter().filter(|&&w| w != 0.0).count() as f64);
    }
    let scores = scored.iter().flat_map(|example| feature_map(problem, example)).map(|phi| dot(&mean, &phi));
    (conclude(figures), w, scores.collect())
}
