//! OGD, AdaGrad, FTRL, AROW and SCW-I as the papers state them, dense and in f64, and their rows on a dictionary
//! or on random features.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::generate::{Example, Problem};
use crate::kernel_reference::{kernel_value, murmur};
use crate::reference::{Figures, Round, Setting, Turn, add, dot, linear_scoring};

pub struct Rival<'a> {
    setting: &'a Setting,
    squares: Vec<f64>,
    z: Vec<f64>,
    sigma: Vec<Vec<f64>>,
}

pub fn is_rival(setting: &Setting) -> bool {
    ["ogd", "adagrad", "ftrl", "arow", "scw"].contains(&setting.word("algorithm"))
}

impl<'a> Rival<'a> {
    pub fn new(setting: &'a Setting, size: usize) -> Option<Self> {
        let sigma = (0..size).map(|row| (0..size).map(|column| f64::from(row == column)).collect()).collect();
        is_rival(setting).then_some(Self { setting, squares: vec![0.0; size], z: vec![0.0; size], sigma })
    }

    /// What a round adds to w.
    pub fn change(
        &mut self,
        round: &Round,
        w: &[f64],
        Turn { weight: h, number }: Turn,
        v: &[f64],
    ) -> Vec<f64> {
        let own = |name| self.setting.number(name).expect(name);
        let (loss, margin) = (round.loss, dot(w, v));
        let g = h * match self.setting.word("surrogate") {
            "logistic" => 1.0 / (1.0 + margin.exp()),
            "squared" => round.error,
            _ => f64::from(loss > 0.0),
        };
        let pace = if self.setting.word("schedule") == "constant" { 1.0 } else { 1.0 / number.sqrt() };
        let u = Vec::from_iter(self.sigma.iter().map(|row| dot(row, v)));
        let variance = dot(&u, v);
        let (alpha, beta) = match self.setting.word("algorithm") {
            "ogd" => return v.iter().map(|v| own("rate") * pace * g * v).collect(),
            "adagrad" => {
                self.squares.iter_mut().zip(v).for_each(|(squares, v)| *squares += (g * v).powi(2));
                let scaled = |(v, &squares): (_, &f64)| {
                    if squares > 0.0 { own("rate") * g * v / squares.sqrt() } else { 0.0 }
                };
                return v.iter().zip(&self.squares).map(scaled).collect();
            }
            "ftrl" => {
                let (rate, gradient) = (own("rate"), |at: usize| -g * v[at]);
                let mut change = vec![0.0; v.len()];
                for at in (0..v.len()).filter(|&at| gradient(at) != 0.0) {
                    let (z, n) = (&mut self.z[at], &mut self.squares[at]);
                    *z += gradient(at) - w[at] * ((*n + gradient(at).powi(2)).sqrt() - n.sqrt()) / rate;
                    *n += gradient(at).powi(2);
                    let size = (z.abs() - own("l1")).max(0.0) / (own("l2") + (own("beta") + n.sqrt()) / rate);
                    change[at] = -z.signum() * size - w[at];
                }
                return change;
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
                if alpha > 0.0 && (is_full || v[at] != 0.0) {
                    *entry +=
                        self.setting.number("forget").unwrap_or(0.0) * (f64::from(at == other) - *entry);
                }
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

/// The linear learner on each row's random features, drawn as `docs/kernels.md` defines them for seed 0 and file order.
pub fn on_random_features(problem: &Problem, setting: &Setting) -> (Figures, Vec<f64>) {
    let (count, gamma) = (setting.number("frequencies").unwrap(), setting.number("gamma").unwrap());
    let key = xxhash_rust::xxh3::xxh3_64_with_seed(&[0; 4], 0);
    let entry = |j: u32, column: u32| {
        let seed = murmur(murmur(column ^ key as u32).wrapping_add((key >> 32) as u32));
        let [a, b] = [1, 2].map(|n| f64::from(murmur(seed ^ murmur(2 * j + n)) >> 8 | 1) / 2.0_f64.powi(24));
        let angle = std::f64::consts::TAU * a;
        if setting.word("kernel") == "laplacian" {
            gamma * angle.tan()
        } else {
            (-4.0 * gamma * b.ln()).sqrt() * angle.cos()
        }
    };
    let mapped = |x: &Example| {
        let phases = (0..count as u32)
            .map(|j| x.rows[0].iter().zip(0..).map(|(x, column)| entry(j, column) * x).sum());
        let z = phases.clone().map(f64::cos).chain(phases.map(f64::sin)).map(|value| value / count.sqrt());
        Example { rows: vec![z.collect()], ..x.clone() }
    };
    let mapped = Problem {
        examples: problem.examples.iter().map(mapped).collect(),
        features: 2 * count as usize,
        ..*problem
    };
    let (mut figures, w, scores) = linear_scoring(&mapped, setting, &mapped.examples);
    add(&mut figures, "support", 2.0 * count);
    add(&mut figures, "weight_norm", dot(&w, &w).sqrt());
    (figures, scores)
}
