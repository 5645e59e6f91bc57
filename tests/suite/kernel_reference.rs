//! The kernel learners as the papers state them, in f64. A projection keeps α and K⁻¹, so it checks the engine's
//! Cholesky form independently. Every score is summed afresh.

use streamsweep::Task;

use crate::generate::{CLASSES, Example, Problem};
use crate::reference::{Figures, Round, Setting, Turn, add, conclude, dot, predict, step};
use crate::rival_reference::{is_rival, on_dictionary, on_random_features};

struct Member<'a> {
    example: &'a Example,
    alpha: Vec<f64>,
    born: usize,
    usage: f64,
}

struct Learner<'a> {
    setting: &'a Setting,
    support: Vec<Member<'a>>,
    inverse: Vec<Vec<f64>>,
    /// The Forgetron's Q.
    damage: f64,
    figures: Figures,
}

/// One pass in file order, with seed 0. Returns the figures, and the averaged function's scores of the examples.
pub fn kernel(problem: &Problem, setting: &Setting) -> (Figures, Vec<f64>) {
    if setting.number("frequencies").is_some() {
        return on_random_features(problem, setting);
    } else if is_rival(setting) {
        return on_dictionary(problem, setting);
    }
    let task = problem.form.0;
    let outputs = if matches!(task, Task::Binary | Task::Regression) { 1 } else { CLASSES };
    let mut learner =
        Learner { setting, support: Vec::new(), inverse: Vec::new(), damage: 0.0, figures: Figures::new() };
    let projects = ["eta", "u", "match_budget"].iter().any(|name| setting.number(name).is_some());
    let mut mean = vec![vec![0.0; outputs]; problem.examples.len()];
    for (born, example) in problem.examples.iter().enumerate() {
        if setting.word("join") == "novel" {
            learner.admit(Member { example, alpha: vec![0.0; outputs], born, usage: 0.0 });
        }
        let f: Vec<_> = (0..outputs).map(|output| learner.score(example, output)).collect();
        let round = predict(task, setting, example, &f, &mut learner.figures);
        let mut signs = vec![0.0; outputs];
        round.direction.iter().for_each(|&(sign, output)| signs[output] += sign);
        let newcomer = Member { example, alpha: signs, born, usage: 0.0 };
        let tau = match projects {
            true => learner.project(newcomer, &round),
            false => learner.expand(newcomer, &round, f[0], &problem.examples[..=born]),
        };
        add(&mut learner.figures, "updates", tau > 0.0);
        for member in &learner.support {
            mean[member.born]
                .iter_mut()
                .zip(&member.alpha)
                .for_each(|(mean, alpha)| *mean += alpha / problem.examples.len() as f64);
        }
    }
    add(&mut learner.figures, "support", learner.support.len() as f64);
    if projects {
        let terms =
            learner.support.iter().flat_map(|member| (0..outputs).map(move |output| (member, output)));
        let norm =
            terms.map(|(member, c)| member.alpha[c] * learner.score(member.example, c)).sum::<f64>().sqrt();
        add(&mut learner.figures, "weight_norm", norm);
    }
    let member = |(born, (example, alpha))| Member { example, alpha, born, usage: 0.0 };
    learner.support = problem.examples.iter().zip(mean).enumerate().map(member).collect();
    let scores = problem.examples.iter().flat_map(|x| (0..outputs).map(move |output| (x, output)));
    let scores = scores.map(|(x, output)| learner.score(x, output)).collect();
    (conclude(learner.figures), scores)
}

impl<'a> Learner<'a> {
    fn own(&self, name: &str) -> f64 {
        self.setting.number(name).expect(name)
    }

    fn budget(&self) -> usize {
        self.setting.number("budget").map_or(usize::MAX, |budget| budget as usize)
    }

    fn k(&self, a: &Example, b: &Example) -> f64 {
        kernel_value(self.setting, a, b)
    }

    fn score(&self, x: &Example, output: usize) -> f64 {
        self.support.iter().map(|member| member.alpha[output] * self.k(member.example, x)).sum()
    }

    fn step(&mut self, newcomer: &Member, round: &Round, q: f64) -> f64 {
        step(
            self.setting,
            round,
            (q, Turn::new(self.setting, newcomer.example, newcomer.born)),
            &mut self.figures,
        )
    }

    fn scale(&mut self, factor: f64) {
        self.support.iter_mut().for_each(|member| member.alpha[0] *= factor);
    }

    /// The row with the least key; among equals, the oldest.
    fn least(&self, key: impl Fn(usize, &Member) -> f64) -> usize {
        let keyed = self.support.iter().enumerate().map(|(at, member)| (key(at, member), member.born, at));
        keyed.min_by(|a, b| a.partial_cmp(b).unwrap()).unwrap().2
    }

    fn expand(&mut self, mut newcomer: Member<'a>, round: &Round, f: f64, seen: &[Example]) -> f64 {
        let (x, algorithm) = (newcomer.example, self.setting.word("algorithm"));
        let (own, margin) = (self.k(x, x), x.y * f);
        let tau = match algorithm {
            "stoptron" if self.support.len() == self.budget() => 0.0,
            "budget-perceptron" | "tighter-budget" => f64::from(margin <= self.own("beta")),
            "norma" => {
                self.scale(1.0 - self.own("rate") * self.own("lambda"));
                self.own("rate") * f64::from(margin <= self.own("margin"))
            }
            "silk" => {
                let kept = 1.0 - self.own("decay");
                self.scale(kept);
                ((self.own("margin") - kept * margin) / own).clamp(0.0, kept * self.own("c"))
            }
            _ => self.step(&newcomer, round, own * dot(&newcomer.alpha, &newcomer.alpha)),
        };
        if tau == 0.0 || own == 0.0 {
            return 0.0;
        }
        newcomer.alpha.iter_mut().for_each(|alpha| *alpha *= tau);
        if algorithm.contains("budget") && self.support.len() == self.budget() {
            let victim = self.choose_victim(seen);
            self.support.swap_remove(victim);
        }
        self.support.push(newcomer);
        if self.support.len() > self.budget() {
            let victim = self.choose_victim(seen);
            self.support.swap_remove(victim);
        }
        tau
    }

    fn choose_victim(&mut self, seen: &[Example]) -> usize {
        let without = |member: &Member, x: &Example| {
            x.y * (self.score(x, 0) - member.alpha[0] * self.k(member.example, x))
        };
        match self.setting.word("algorithm") {
            "rbp" => documented_random_number(seen.len() as u32) as usize % self.budget(),
            "silk" => self.least(|_, member| member.alpha[0].abs()),
            "budget-perceptron" => self.least(|at, member| {
                let others = self.support.iter().enumerate().filter(|&(other, _)| other != at);
                -member.example.y
                    * others
                        .map(|(_, other)| other.alpha[0] * self.k(other.example, member.example))
                        .sum::<f64>()
            }),
            "tighter-budget" => {
                let window = self.setting.number("window").map_or(usize::MAX, |window| window as usize);
                self.least(|_, member| {
                    seen.iter().rev().take(window).filter(|x| without(member, x) <= 0.0).count() as f64
                })
            }
            "forgetron" => {
                let oldest = self.least(|_, _| 0.0);
                let Member { example, alpha, .. } = &self.support[oldest];
                let (sigma, mu) = (alpha[0].abs(), example.y * self.score(example, 0));
                let (a, b) = (sigma * sigma - 2.0 * sigma * mu, 2.0 * sigma);
                let c = self.damage - 15.0 * self.figures["mistakes"] / 32.0;
                let phi = if a + b + c <= 0.0 { 1.0 } else { -2.0 * c / (b + (b * b - 4.0 * a * c).sqrt()) };
                self.scale(phi);
                self.damage += a * phi * phi + b * phi;
                oldest
            }
            _ => self.least(|_, _| 0.0),
        }
    }

    /// The dictionary test, before the round.
    fn admit(&mut self, newcomer: Member<'a>) {
        let k: Vec<_> = self.support.iter().map(|member| self.k(member.example, newcomer.example)).collect();
        let d: Vec<_> = self.inverse.iter().map(|row| dot(row, &k)).collect();
        let own = self.k(newcomer.example, newcomer.example);
        let (delta, s) = ((own - dot(&k, &d)).max(0.0).sqrt(), (newcomer.alpha.len().min(2) as f64).sqrt());
        if s * delta > self.own("eta") && delta > own.sqrt() / 64.0 && self.support.len() < self.budget() {
            self.join(newcomer, &d, delta);
        }
    }

    fn join(&mut self, newcomer: Member<'a>, d: &[f64], delta: f64) {
        self.support.push(newcomer);
        self.inverse.iter_mut().for_each(|row| row.push(0.0));
        self.inverse.push(vec![0.0; self.support.len()]);
        self.add_outer_product(&[d, &[-1.0]].concat(), 1.0 / (delta * delta));
    }

    fn project(&mut self, mut newcomer: Member<'a>, round: &Round) -> f64 {
        let k: Vec<_> = self.support.iter().map(|member| self.k(member.example, newcomer.example)).collect();
        self.support.iter_mut().zip(&k).for_each(|(member, k)| member.usage += 0.03 * (k * k - member.usage));
        let d: Vec<_> = self.inverse.iter().map(|row| dot(row, &k)).collect();
        let (own, classes) =
            (self.k(newcomer.example, newcomer.example), dot(&newcomer.alpha, &newcomer.alpha));
        let delta = (own - dot(&k, &d)).max(0.0).sqrt();
        let (loss, p, distance) = (round.loss, classes * dot(&k, &d), classes.sqrt() * delta);
        let matched = self.setting.number("match_budget").map(|b| 0.25 * ((b + 1.0) / (b + 1.0).ln()).sqrt());
        let u = self.setting.number("u").or(matched);
        let eta = u.map_or_else(|| self.own("eta"), |u| (2.0 * loss - p - 0.5) / (2.0 * u));

        let is_margin_error = self.setting.word("algorithm") == "projectron++" && !round.mistake;
        let tau = match u {
            _ if !is_margin_error => self.step(&newcomer, round, classes * own),
            _ if p == 0.0 || eta == 0.0 => 0.0,
            Some(u) => Some((loss / p).min(1.0))
                .filter(|tau| 2.0 * loss - tau * p - 2.0 * u * delta >= 0.0)
                .unwrap_or(0.0),
            None => (loss / p).min(2.0 * (loss - distance / eta) / p).clamp(0.0, 1.0),
        };
        let has_room = self.support.len() < self.budget() || self.setting.word("when_full") == "replace";
        let may_join = has_room && self.setting.word("join") != "novel";
        newcomer.alpha.iter_mut().for_each(|alpha| *alpha *= tau);
        if tau == 0.0 || is_margin_error || !may_join || distance <= eta || delta <= own.sqrt() / 64.0 {
            self.spread(&newcomer.alpha, &d);
            return if p > 0.0 { tau } else { 0.0 };
        }
        newcomer.usage = self.support.iter().map(|member| member.usage).fold(0.0, f64::max);
        self.join(newcomer, &d, delta);
        if self.support.len() > self.budget() {
            self.replace();
        }
        tau
    }

    fn spread(&mut self, alpha: &[f64], shares: &[f64]) {
        for (member, share) in self.support.iter_mut().zip(shares) {
            member.alpha.iter_mut().zip(alpha).for_each(|(own, alpha)| *own += share * alpha);
        }
    }

    fn add_outer_product(&mut self, vector: &[f64], factor: f64) {
        for (row, a) in self.inverse.iter_mut().zip(vector) {
            row.iter_mut().zip(vector).for_each(|(entry, b)| *entry += factor * a * b);
        }
    }

    fn replace(&mut self) {
        // Gaussian elimination leaves on the diagonal each row's squared distance from the span of the older ones.
        let line = |a: &Member| self.support.iter().map(|b| self.k(a.example, b.example)).collect::<Vec<_>>();
        let mut gram: Vec<_> = self.support.iter().map(line).collect();
        for pivot in 0..gram.len() {
            let above = gram[pivot].clone();
            for row in &mut gram[pivot + 1..] {
                let factor = row[pivot] / above[pivot];
                row.iter_mut().zip(&above).for_each(|(entry, above)| *entry -= factor * above);
            }
        }
        let victim = self.least(|at, member| member.usage * dot(&member.alpha, &member.alpha) * gram[at][at]);
        let (column, alpha) = (self.inverse[victim].clone(), self.support[victim].alpha.clone());
        self.spread(&alpha, &column.iter().map(|entry| -entry / column[victim]).collect::<Vec<_>>());
        self.add_outer_product(&column, -1.0 / column[victim]);
        self.support.remove(victim);
        self.inverse.remove(victim);
        self.inverse.iter_mut().for_each(|row| _ = row.remove(victim));
    }
}

pub fn murmur(bits: u32) -> u32 {
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}

/// RBP's random number for a round, as `docs/kernels.md` defines it.
fn documented_random_number(round: u32) -> u32 {
    let key = xxhash_rust::xxh3::xxh3_64_with_seed(&[0; 4], 0);
    murmur(murmur(round ^ (key >> 32) as u32).wrapping_add(key as u32))
}

pub fn kernel_value(setting: &Setting, a: &Example, b: &Example) -> f64 {
    let own = |name| setting.number(name).expect(name);
    let (a, b) = (&a.rows[0], &b.rows[0]);
    let gamma = || setting.number("gamma").unwrap_or_else(|| 1.0 / (2.0 * own("sigma2")));
    match setting.word("kernel") {
        "gaussian" => (-gamma() * a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>()).exp(),
        "laplacian" => (-gamma() * a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f64>()).exp(),
        "polynomial" => (gamma() * dot(a, b) + own("coef0")).powf(own("degree")),
        _ => dot(a, b),
    }
}
