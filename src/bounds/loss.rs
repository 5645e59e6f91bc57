//! A comparator's loss, from its scores, at any scale.

use fearless_simd::{Level, dispatch};

use crate::data::{Example, Examples, Task};

/// The comparator's loss function. For a cost-sensitive task it is always the max-loss.
#[derive(Clone, Copy)]
pub(crate) struct Loss<'a> {
    pub data: &'a Examples,
    pub epsilon: f64,
    /// True if the positive class has a weight of 0.
    pub skips_positives: bool,
}

impl Loss<'_> {
    pub(super) fn of(self, example: &Example, f: &[f64]) -> f64 {
        self.demands(example, f).fold(0.0, |most, (need, has)| f64::max(most, need - has))
    }

    /// Pairs (need, has). The loss is the largest `need − scale · has` among them, or 0 if that is larger.
    fn demands(self, example: &Example, f: &[f64]) -> impl Iterator<Item = (f64, f64)> {
        let (Self { data, epsilon, skips_positives }, y, mut costs) = (self, f64::from(example.y), &[][..]);
        let simple = match data.problem.task {
            _ if example.weight == 0.0 || (skips_positives && y > 0.0) => [None; 2],
            Task::Binary => [Some((1.0, y * f[0])), None],
            Task::Regression => [Some((y - epsilon, f[0])), Some((-y - epsilon, -f[0]))],
            Task::CostSensitive => {
                costs = data.costs_of(example);
                [None; 2]
            }
            Task::Multiclass | Task::Multilabel => {
                let relevant = data.relevant_of(example);
                let lowest = relevant.iter().map(|&r| f[r as usize]).reduce(f64::min);
                let others = (0..f.len()).filter(|&s| relevant.binary_search(&(s as u32)).is_err());
                [lowest.zip(others.map(|s| f[s]).reduce(f64::max)).map(|(r, s)| (1.0, r - s)), None]
            }
        };
        let truth = costs.iter().position(|cost| cost.rho == 0.0).map_or(0.0, |at| f[at]);
        simple
            .into_iter()
            .flatten()
            .chain(costs.iter().zip(f).map(move |(cost, f)| (f64::from(cost.root), truth - f)))
    }

    /// Pairs (‖u‖, L̂) for a comparator with these scores: unscaled first and then, if it `is_free`, at many scales.
    pub(super) fn scalings<'r>(
        self,
        rounds: impl Iterator<Item = (&'r Example, &'r [f64])> + Clone,
        norm: f64,
        is_free: bool,
    ) -> Vec<[f64; 2]> {
        let mut scales = vec![1.0];
        if is_free {
            let demands = rounds.clone().flat_map(|(example, f)| self.demands(example, f));
            let separating = demands
                .filter(|&(_, has)| has > 0.0)
                .fold(0.0, |most, (need, has)| f64::max(most, need / has));
            scales.extend([0.0, separating.min(1e100) * (1.0 + 1e-12)]);
            scales.extend((-160..=80).map(|step| libm::exp2(f64::from(step) / 8.0)));
        }
        let mut sums = vec![0.0; scales.len()];
        dispatch!(Level::new(), _ => self.add_up(rounds, &scales, &mut sums));
        scales.iter().zip(sums).map(|(scale, sum)| [scale * norm, sum]).collect()
    }

    /// Each scale has its own SIMD lane, so the result is the same on every instruction set.
    #[inline(always)]
    fn add_up<'r>(
        self,
        rounds: impl Iterator<Item = (&'r Example, &'r [f64])>,
        scales: &[f64],
        sums: &mut [f64],
    ) {
        let mut losses = vec![0.0; scales.len()];
        for (example, f) in rounds {
            for (need, has) in self.demands(example, f) {
                for (loss, scale) in losses.iter_mut().zip(scales) {
                    let lacking = need - scale * has;
                    *loss = if lacking > *loss { lacking } else { *loss };
                }
            }
            for (sum, loss) in sums.iter_mut().zip(&mut losses) {
                *sum += std::mem::take(loss);
            }
        }
    }
}
