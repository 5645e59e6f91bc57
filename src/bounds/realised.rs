//! The realised quantities that the theorems use, gathered while a stream is replayed, and the resulting certificates.

use crate::backend::Round;
use crate::data::Task;

#[derive(Debug, Clone)]
pub(crate) struct Realised {
    /// γ₂², for a cost-sensitive task.
    least_cost: Option<f32>,
    /// |E|, and the sum over E of ℓ or of √ρ.
    pub errors: f64,
    pub error_sum: f64,
    /// κ*, γ* and c*.
    pub least_step: f64,
    pub most_gamma: f64,
    pub most_step: f64,
    /// Σ τ (2ℓ − τq − 2ℓ̂), and the sum of the magnitudes of its terms.
    pub progress: f64,
    pub turnover: f64,
    /// The largest ‖v‖².
    pub most_q: f64,
    /// The smallest positive example weight h.
    pub least_weight: Option<f32>,
}

impl Realised {
    pub fn new(task: Task, theta: f32) -> Self {
        Self {
            least_cost: (task == Task::CostSensitive).then_some(theta * theta),
            errors: 0.0,
            error_sum: 0.0,
            least_step: f64::INFINITY,
            most_gamma: 0.0,
            most_step: 0.0,
            progress: 0.0,
            turnover: 0.0,
            most_q: 0.0,
            least_weight: None,
        }
    }

    #[inline]
    pub fn see(&mut self, round: &Round, comparator_loss: f64) {
        if round.weight == 0.0 {
            return;
        }
        self.least_weight = Some(self.least_weight.map_or(round.weight, |least| least.min(round.weight)));
        let [loss, tau, q] = [round.loss, round.tau, round.q].map(f64::from);
        let is_error = self.least_cost.map_or(round.significant, |least| round.error >= least);
        if is_error {
            self.errors += 1.0;
            self.error_sum += if self.least_cost.is_some() { f64::from(round.error).sqrt() } else { loss };
            if q > 0.0 {
                self.least_step = self.least_step.min(tau);
            }
        }
        self.most_q = self.most_q.max(q);
        if tau > 0.0 {
            self.most_step = self.most_step.max(tau);
            if tau * q > self.most_gamma * loss {
                self.most_gamma = tau * q / loss;
            }
            self.progress += tau * (2.0 * loss - tau * q - 2.0 * comparator_loss);
            self.turnover += tau * (2.0 * loss + tau * q + 2.0 * comparator_loss);
        }
    }
}

/// One statement about one stream: a row of `bounds.csv`.
#[derive(Debug, Clone)]
pub(crate) struct Certificate {
    pub theorem: String,
    /// True if the statement uses the requested γ₁ and κ, rather than the realised values.
    pub is_requested: bool,
    pub observed: f64,
    /// The bound and whether it holds, or why there is none.
    pub verdict: Result<(f64, bool), String>,
    /// κ*, γ* and c*.
    pub realised: [Option<f64>; 3],
    /// The comparator's norm and loss.
    pub comparator: Option<[f64; 2]>,
}
