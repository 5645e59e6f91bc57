//! A comparator g in the coordinates of one projection: u = L⁻¹(g at the support rows).
//!
//! The learner is linear in the projected rows φ, so the theorems hold for any such u, with the loss of u·φ.

use super::{Comparator, Loss, Realised};
use crate::backend::{Round, Stretch};

/// The projected comparator, built round by round. The streams of a dictionary share one.
#[derive(Default)]
pub(crate) struct Projected {
    /// `[output][row]`
    u: Vec<Vec<f64>>,
    rounds: Vec<Met>,
    /// `[round][output]`
    scores: Vec<f64>,
    scalings: Vec<[f64; 2]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Met {
    example: u32,
    loss: f64,
    /// φ is 0, so no step is taken, as with a row that has no features.
    is_blank: bool,
}

impl Met {
    pub fn show(self, round: &Round, realised: &mut Realised) {
        realised.see(&Round { q: if self.is_blank { 0.0 } else { round.q }, ..*round }, self.loss);
    }
}

fn dot(u: &[f64], phi: &[f32]) -> f64 {
    // Several partial sums, added in the same order on every machine.
    let mut sums = [0.0; 8];
    for (u, phi) in u.chunks(8).zip(phi.chunks(8)) {
        sums.iter_mut().zip(u.iter().zip(phi)).for_each(|(sum, (u, &phi))| *sum += u * f64::from(phi));
    }
    sums.iter().sum()
}

impl Projected {
    /// The comparator's loss in each round of a stretch. A round that another stream has reached is not computed again.
    pub fn meet(&mut self, comparator: &Comparator, loss: Loss, stretch: Stretch) -> Vec<Met> {
        let (data, done) = (loss.data, stretch.done as usize);
        self.u.resize(data.outputs, Vec::new());
        for (at, round) in stretch.rounds.iter().enumerate().skip(self.rounds.len().saturating_sub(done)) {
            let (example, phi) = (&data.examples[round.example as usize], (stretch.coordinates)(at));
            for (u, &wanted) in self.u.iter_mut().zip(comparator.scores_of(data, example)) {
                if let Some(&delta) = phi.get(u.len()) {
                    u.push((wanted - dot(u, &phi)) / f64::from(delta));
                }
                self.scores.push(dot(u, &phi));
            }
            let loss = loss.of(example, &self.scores[self.scores.len() - data.outputs..]);
            self.rounds.push(Met { example: round.example, loss, is_blank: phi.iter().all(|&z| z == 0.0) });
        }
        self.rounds.iter().skip(done).take(stretch.rounds.len()).copied().collect()
    }

    /// Returns the pairs (‖u‖, L̂), once a stream has played every round. Frees everything except these pairs.
    pub fn conclude(&mut self, comparator: &Comparator, loss: Loss) -> Vec<[f64; 2]> {
        let Self { u, rounds, scores, scalings } = std::mem::take(self);
        let examples = rounds.iter().map(|met| &loss.data.examples[met.example as usize]);
        let norm = u.iter().flatten().fold(0.0, |sum, u| sum + u * u).sqrt();
        let measure =
            || loss.scalings(examples.zip(scores.chunks(loss.data.outputs)), norm, comparator.is_free);
        self.scalings = if scalings.is_empty() { measure() } else { scalings };
        self.scalings.clone()
    }
}
