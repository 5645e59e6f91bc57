//! OGD, AdaGrad, AROW and SCW-I as the papers state them, dense and in f64, and their rows on a dictionary.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::generate::{Example, Problem};
use crate::kernel_reference::kernel_value;
use crate::reference::{Figures, Setting, Turn, add, dot, linear_scoring};

pub struct Rival<'a> {
    setting: &'a Setting,
    squares: Vec<f64>,
    sigma: Vec<Vec<f64>>,
}

pub fn is_budget_learner(setting: &Setting) -> bool {
    ["ogd", "adagrad", "arow", "scw"].contains(&setting.word("algorithm"))
}

impl<'a> Rival<'a> {
    pub fn new(setting: &'a Setting, size: usize) -> Option<Self> {
        let sigma = (0..size).map(|row| (0..size).map(|column| f64::from(row == column)).collect()).collect();
        is_budget_learner(setting).then_some(Self { setting, squares: vec![0.0; size], sigma })
    }

    /// What a round adds to w.
    pub fn change(
        &mut self,
        loss: f64,
        margin: f64,
        Turn { weight: h, number }: Turn,
        v: &[f64],
    ) -> Vec<f64> {
        let own = |name| self.setting.number(name).expect(name);
        let is_logistic = self.setting.word("surrogate") == "logistic";
        let g = h * if is_logistic { 1.0 / (1.0 + margin.exp()) } else { f64::from(loss > 0.0) };
        let u = Vec::from_iter(self.sigma.iter().map(|row| dot(row, v)));
        let variance = dot(&u, v);
        let (alpha, beta) = match self.setting.word("algorithm") {
            "ogd" => return v.iter().map(|v| own("rate") / number.sqrt() * g * v).collect(),
            "adagrad" => {
                self.squares.iter_mut().zip(v).for_each(|(squares, v)| *squares += (g * v).powi(2));
                let scaled = |(v, &squares): (_, &f64)| {
                    if squares > 0.0 { own("rate") * g * v / squares.sqrt() } else { 0.0 }
                };
                return v.iter().zip(&self.squares).map(scaled).collect();
            }
            _ if variance == 0.0 || h == 0.0 => (0.0, 0.0),
            "arow" => (loss / (variance + own("r") / h), f64::from(loss > 0.0) / (variance + own("r") / h)),
            _ => {
                let phi = Normal::standard().inverse_cdf(own("confidence"));
                let (psi, zeta) = (1.0 + phi * phi / 2.0, 1.0 + phi * phi);
                let root = (margin * margin * phi.powi(4) / 4.0 + variance * phi * phi * zeta).sqrt();
                let alpha = ((root - margin * psi) / (variance * zeta)).clamp(0.0, h * own("c"));
                let a = alpha * variance * phi;
                (alpha, alpha * phi / (((a * a + 4.0 * variance).sqrt() - a) / 2.0 + a))
            }
        };
        let is_full = self.setting.word("covariance") == "full";
        for (at, row) in self.sigma.iter_mut().enumerate() {
            for (other, entry) in row.iter_mut().enumerate().filter(|&(other, _)| is_full || other == at) {
                *entry -= beta * u[at] * u[other];
            }
        }
        u.iter().map(|u| alpha * u).collect()
    }
}

/// The linear learner on each row's coordinates, which Gram and Schmidt's process gives.
pub fn on_dictionary(problem: &Problem, setting: &Setting) -> (Figures, Vec<f64>) {
    let mut basis: Vec<(&Example, Vec<f64>)> = Vec::new();
    let coordinates = |basis: &[(&Example, Vec<f64>)], x: &Example| {
        let mut z = Vec::new();
        for (row, line) in basis {
            z.push((kernel_value(setting, row, x) - dot(line, &z)) / line[z.len()]);
        }
        z
    };
    let has_classes = !matches!(problem.form.0, streamsweep::Task::Binary | streamsweep::Task::Regression);
    let (eta, budget) = (setting.number("eta").unwrap(), setting.number("budget").unwrap_or(f64::MAX));
    let mut met = Vec::new();
    for x in &problem.examples {
        let (mut z, own) = (coordinates(&basis, x), kernel_value(setting, x, x));
        let delta = (own - dot(&z, &z)).max(0.0).sqrt();
        let distance = if has_classes { 2.0_f64.sqrt() * delta } else { delta };
        if distance > eta && delta > own.sqrt() / 64.0 && (basis.len() as f64) < budget {
            z.push(delta);
            basis.push((x, z.clone()));
        }
        met.push(z);
    }
    let padded = |(x, mut z): (&Example, Vec<f64>)| {
        z.resize(basis.len(), 0.0);
        Example { rows: vec![z], ..x.clone() }
    };
    let examples = problem.examples.iter().zip(met).map(padded).collect();
    let last = Vec::from_iter(problem.examples.iter().map(|x| padded((x, coordinates(&basis, x)))));
    let (mut figures, w, scores) =
        linear_scoring(&Problem { examples, features: basis.len(), ..*problem }, setting, &last);
    add(&mut figures, "support", basis.len() as f64);
    add(&mut figures, "weight_norm", dot(&w, &w).sqrt());
    (figures, scores)
}
