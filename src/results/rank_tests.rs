//! Tests that compare several learners over several data sets (Demšar, 2006), matching SciPy's defaults.

use statrs::distribution::{ChiSquared, Continuous, ContinuousCDF, Normal};

use super::LEVEL;

/// Ranks from 1 for the smallest value. Ties get their mean rank.
pub(super) fn ranks(values: &[f64]) -> Vec<f64> {
    let count = |test: &dyn Fn(f64) -> bool| values.iter().filter(|&&other| test(other)).count() as f64;
    values
        .iter()
        .map(|&own| count(&|other| other < own) + (count(&|other| other == own) + 1.0) / 2.0)
        .collect()
}

/// Friedman's p-value, from the ranks on each data set. `None` if the learners tie on every data set.
pub(super) fn friedman(ranks: &[Vec<f64>]) -> Option<f64> {
    let learners = ranks.first()?.len();
    let offset = |rank: f64| rank - (learners as f64 + 1.0) / 2.0;
    let between: f64 =
        (0..learners).map(|at| ranks.iter().map(|own| offset(own[at])).sum::<f64>().powi(2)).sum();
    let all: f64 = ranks.iter().flatten().map(|&rank| offset(rank).powi(2)).sum();
    let freedom = learners as f64 - 1.0;
    ChiSquared::new(freedom)
        .ok()
        .filter(|_| all > 0.0)
        .map(|distribution| distribution.sf(freedom * between / all))
}

/// Wilcoxon's two-sided p-value, ignoring zero differences. Exact for small samples, else a normal approximation.
pub(super) fn wilcoxon(differences: &[f64]) -> f64 {
    let signed = Vec::from_iter(differences.iter().copied().filter(|&difference| difference != 0.0));
    let ranks = ranks(&Vec::from_iter(signed.iter().map(|difference| difference.abs())));
    let positive: f64 =
        ranks.iter().zip(&signed).filter(|(_, difference)| **difference > 0.0).map(|(rank, _)| rank).sum();
    let (all, squares) = (ranks.iter().sum::<f64>(), ranks.iter().map(|rank| rank * rank).sum::<f64>());
    let least = positive.min(all - positive);
    let is_plain = squares == (1..=differences.len()).map(|rank| (rank * rank) as f64).sum::<f64>();
    if !signed.is_empty() && differences.len() > if is_plain { 50 } else { 13 } {
        return 2.0 * Normal::standard().cdf((2.0 * least - all) / squares.sqrt());
    }
    // The probability of each sum of ranks. Ranks are doubled so that tied ranks are integers too.
    let mut chances = vec![0.0; (2.0 * least) as usize + 1];
    chances[0] = 1.0;
    for rank in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        for sum in (0..chances.len()).rev() {
            chances[sum] = (chances[sum] + sum.checked_sub(rank).map_or(0.0, |rest| chances[rest])) / 2.0;
        }
    }
    f64::min(2.0 * chances.iter().sum::<f64>(), 1.0)
}

/// Nemenyi's critical difference: two mean ranks that are further apart differ significantly.
pub(super) fn critical_difference(learners: usize, data_sets: usize) -> f64 {
    const STEP: f64 = 0.02;
    let (normal, count) = (Normal::standard(), learners as f64);
    // The probability that the range of `learners` standard normal values is at most `range`.
    let within = |range: f64| {
        let density = |z: f64| {
            count * normal.pdf(z) * (normal.cdf(z + range) - normal.cdf(z)).powi(learners as i32 - 1)
        };
        (-400..400).map(|step| density(f64::from(step) * STEP) * STEP).sum::<f64>()
    };
    let halves = (0..24).map(|bit| 8.0 / f64::from(1 << bit));
    let range =
        halves.fold(0.0, |range, half| if within(range + half) < 1.0 - LEVEL { range + half } else { range });
    range * (count * (count + 1.0) / (12.0 * data_sets as f64)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_critical_difference_is_that_of_the_paper() {
        // The paper's example: four learners on fourteen data sets.
        assert!((critical_difference(4, 14) - 2.569 * (20.0_f64 / 84.0).sqrt()).abs() < 1e-3);
    }

    #[test]
    fn wilcoxons_p_is_scipys_with_ties_and_zeros_and_for_many() {
        let differences = |count: i32, cycle: i32| {
            Vec::from_iter((0..count).map(|at| f64::from(at * 7 % cycle - cycle / 3)))
        };
        let distinct =
            |count: i32| Vec::from_iter((1..=count).map(|at| f64::from(if at % 3 == 0 { -at } else { at })));
        let found = [distinct(7), distinct(50), distinct(51), differences(13, 9), differences(14, 9)]
            .map(|own| wilcoxon(&own));
        let expected = [0.46875, 0.026166968171, 0.055852182036, 0.2548828125, 0.32380380535];
        assert!(
            found.iter().zip(expected).all(|(found, p): (_, f64)| (found / p - 1.0).abs() < 1e-8),
            "{found:?}"
        );
    }
}
