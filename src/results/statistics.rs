//! Whether the leading settings really differ: intervals, and paired t-tests against the winner.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Cell, Findings};
use crate::words::to_digits;

const LEADERS: usize = 20;
/// The significance level of the tests. Confidence intervals have coverage 1 - `LEVEL`.
pub(crate) const LEVEL: f64 = 0.05;

#[derive(Debug, Clone)]
pub(super) struct Comparison {
    pub setting: usize,
    pub mean: f64,
    pub interval: Option<[f64; 2]>,
    /// This setting's metric minus the winner's, averaged over the orders that they share.
    pub difference: Option<f64>,
    /// The two-sided p-value, and that value adjusted by Holm's method for the number of comparisons.
    pub p_value: Option<f64>,
    pub adjusted: Option<f64>,
}

/// The distributions use the platform's logarithm, so their last digits vary by machine and must not reach a file.
fn rounded(value: f64) -> f64 {
    to_digits(value, 6)
}

/// Student's t distribution for the mean, and the standard error.
fn sampling(moments: &Moments) -> Option<(StudentsT, f64)> {
    let count = f64::from(moments.count);
    Some((StudentsT::new(0.0, 1.0, count - 1.0).ok()?, moments.deviation()? / count.sqrt()))
}

pub(super) fn p_value(differences: &Moments) -> Option<f64> {
    let ((distribution, error), mean) = (sampling(differences)?, differences.mean()?.abs());
    match mean / error {
        _ if mean == 0.0 => Some(1.0),
        t if t.is_finite() => Some(rounded((2.0 * distribution.sf(t)).min(1.0))),
        _ => Some(0.0),
    }
}

pub(super) fn compare_leaders(findings: &Findings) -> Vec<Comparison> {
    let values = |setting: usize| -> Option<Vec<f64>> {
        let (design, outcomes) = (&findings.sweep.grid_of(setting).design, findings.outcomes_of(setting));
        let value = |outcome| {
            findings.metric.of(design, outcome).number().filter(|x| x.is_finite() && outcome.tally.running())
        };
        outcomes.iter().map(value).collect()
    };
    let leaders: Vec<_> =
        findings.ranking.iter().take(LEADERS).map_while(|&at| Some((at, values(at)?))).collect();
    let compare = |(rank, (setting, values)): (usize, &(usize, Vec<f64>))| {
        let own: Moments = values.iter().copied().collect();
        let differences: Moments = values.iter().zip(&leaders[0].1).map(|(own, best)| own - best).collect();
        let (mean, differences) = (own.mean().unwrap_or(0.0), (rank > 0).then_some(differences));
        let reach = sampling(&own)
            .map(|(distribution, error)| rounded(distribution.inverse_cdf(1.0 - LEVEL / 2.0)) * error);
        Comparison {
            setting: *setting,
            mean,
            interval: reach.map(|reach| [mean - reach, mean + reach]),
            difference: differences.and_then(|differences| differences.mean()),
            p_value: differences.as_ref().and_then(p_value),
            adjusted: None,
        }
    };
    let mut comparisons: Vec<_> = leaders.iter().enumerate().map(compare).collect();
    let adjusted = holm(&Vec::from_iter(comparisons.iter().map(|found| found.p_value)));
    comparisons.iter_mut().zip(adjusted).for_each(|(found, p)| found.adjusted = p.map(rounded));
    comparisons
}

/// Holm's correction. Only the comparisons that have a p-value are counted.
pub(super) fn holm(values: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut tests = Vec::from_iter(values.iter().enumerate().filter_map(|(at, p)| Some(((*p)?, at))));
    tests.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut adjusted, mut most) = (vec![None; values.len()], 0.0_f64);
    for (smaller, &(p, at)) in tests.iter().enumerate() {
        most = most.max(p * (tests.len() - smaller) as f64).min(1.0);
        adjusted[at] = Some(most);
    }
    adjusted
}

/// Welford's running moments. Rounding depends on the order of the values, so they are always added in stream order.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    pub count: u32,
    mean: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let offset = value - self.mean;
        self.mean += offset / f64::from(self.count);
        self.squares += offset * (value - self.mean);
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// The sample standard deviation.
    pub fn deviation(&self) -> Option<f64> {
        (self.count > 1).then(|| (self.squares / f64::from(self.count - 1)).sqrt())
    }

    pub fn cells(&self) -> [Cell; 2] {
        [self.mean(), self.deviation()].map(Cell::from)
    }

    pub fn columns(metric: &str) -> [String; 2] {
        [format!("{metric}_mean"), format!("{metric}_sd")]
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }
}
