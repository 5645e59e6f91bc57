//! How a study's learners compare: on one data set, and by their ranks over all of them.

use super::LEVEL;
use super::rank_tests::{critical_difference, friedman, ranks, wilcoxon};
use super::statistics::{Moments, holm, p_value};
use super::study::Trial;
use crate::words::{counted, to_digits};

/// With fewer data sets Friedman's χ² is meaningless, and Wilcoxon's test can never be significant.
const LEAST_FOR_FRIEDMAN: usize = 3;
const LEAST_FOR_WILCOXON: usize = 6;

/// How a trial compares with the best one on its data set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Best,
    WithinNoise,
    Other,
}

pub(crate) fn standings(trials: &[Option<&Trial>]) -> Vec<Standing> {
    let best = trials.iter().flatten().min_by(|a, b| a.badness().total_cmp(&b.badness()));
    let beside = |trial: &Option<&Trial>| {
        let (own, best) = trial.zip(best)?;
        let differences: Moments =
            own.values.iter().zip(&best.values).map(|(own, best)| own - best).collect();
        Some((own.badness() == best.badness(), p_value(&differences)))
    };
    let found = Vec::from_iter(trials.iter().map(|trial| beside(trial).unwrap_or((false, None))));
    let adjusted = holm(&Vec::from_iter(found.iter().map(|&(is_best, p)| p.filter(|_| !is_best))));
    let standing = |(&(is_best, _), p): (&(bool, _), Option<f64>)| match p {
        _ if is_best => Standing::Best,
        Some(LEVEL..) => Standing::WithinNoise,
        _ => Standing::Other,
    };
    found.iter().zip(adjusted).map(standing).collect()
}

/// A learner's rank over the data sets on which all ranked learners finished.
#[derive(Debug, Clone)]
pub(crate) struct Rank {
    pub learner: usize,
    pub mean: f64,
    pub wins: usize,
    pub p_adjusted: Option<f64>,
}

/// Wilcoxon's test of two learners.
#[derive(Debug, Clone)]
pub(crate) struct Pair {
    pub learners: [usize; 2],
    /// The data sets on which the first learner is better, equal and worse.
    pub record: [usize; 3],
    pub p_value: f64,
    pub p_adjusted: Option<f64>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Ranking {
    /// Best first.
    pub ranks: Vec<Rank>,
    pub pairs: Vec<Pair>,
    pub friedman_p: Option<f64>,
    pub critical_difference: Option<f64>,
    /// What was left out, and which tests could not be made.
    pub remarks: Vec<String>,
}

/// The fewest data sets with which one of `tests` adjusted p-values can be significant. The least p on n is 2^(1 − n).
fn least_data_sets(tests: usize) -> usize {
    (tests as f64 / LEVEL).log2().floor() as usize + 2
}

fn rounded(p: Option<f64>) -> Option<f64> {
    p.map(|p| to_digits(p, 10))
}

impl Ranking {
    /// `trials` is indexed by data set, then learner. A learner that failed on every data set gets no rank. A data set on
    /// which any other learner failed is left out.
    pub fn of(data: &[&str], trials: &[Vec<Option<&Trial>>]) -> Self {
        let learners =
            Vec::from_iter((0..trials[0].len()).filter(|&at| trials.iter().any(|own| own[at].is_some())));
        let block =
            |own: &Vec<Option<&Trial>>| learners.iter().map(|&at| own[at].map(Trial::badness)).collect();
        let blocks: Vec<Option<Vec<f64>>> = trials.iter().map(block).collect();
        let left_out =
            Vec::from_iter(data.iter().zip(&blocks).filter(|(_, own)| own.is_none()).map(|(name, _)| *name));
        let blocks = Vec::from_iter(blocks.into_iter().flatten());
        let (count, by_data) = (blocks.len(), Vec::from_iter(blocks.iter().map(|own| ranks(own))));
        let rank = |(at, &learner): (usize, &usize)| Rank {
            learner,
            mean: by_data.iter().map(|own| own[at]).sum::<f64>() / count as f64,
            wins: blocks.iter().filter(|own| own.iter().all(|&other| other >= own[at])).count(),
            p_adjusted: None,
        };
        let mut ranks = Vec::from_iter(learners.iter().enumerate().map(rank).filter(|_| count > 0));
        let differences = |a: usize, b: usize| Vec::from_iter(blocks.iter().map(|own| own[a] - own[b]));

        let best = (0..ranks.len()).min_by(|&a, &b| ranks[a].mean.total_cmp(&ranks[b].mean)).unwrap_or(0);
        let against_best =
            |at| (at != best && count >= LEAST_FOR_WILCOXON).then(|| wilcoxon(&differences(at, best)));
        let adjusted = holm(&Vec::from_iter((0..ranks.len()).map(against_best)));
        ranks.iter_mut().zip(adjusted).for_each(|(rank, p)| rank.p_adjusted = rounded(p));

        let pair = |(a, b): (usize, usize)| {
            let own = differences(a, b);
            let [wins, losses] = [-1.0, 1.0].map(|sign| own.iter().filter(|&&gap| sign * gap > 0.0).count());
            let (learners, record) = ([learners[a], learners[b]], [wins, count - wins - losses, losses]);
            Pair { learners, record, p_value: wilcoxon(&own), p_adjusted: None }
        };
        let mut pairs = Vec::from_iter(
            (0..ranks.len()).flat_map(|a| (a + 1..ranks.len()).map(move |b| (a, b))).map(pair),
        );
        let adjusted = holm(&Vec::from_iter(pairs.iter().map(|pair| Some(pair.p_value))));
        for (pair, p) in pairs.iter_mut().zip(adjusted) {
            (pair.p_value, pair.p_adjusted) = (to_digits(pair.p_value, 10), rounded(p));
        }

        ranks.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let has_friedman = count.min(ranks.len()) >= LEAST_FOR_FRIEDMAN;
        let friedman_p = rounded(friedman(&by_data).filter(|_| has_friedman));
        let critical_difference = has_friedman.then(|| critical_difference(ranks.len(), count));
        let mut ranking = Self { ranks, pairs, friedman_p, critical_difference, remarks: Vec::new() };
        let mut metrics = trials.iter().flatten().flatten().map(|trial| trial.metric.name);
        let mixes_metrics = metrics.next().is_some_and(|first| metrics.any(|other| other != first));
        ranking.remarks = ranking.remarks(count, &left_out, mixes_metrics);
        ranking
    }

    fn remarks(&self, count: usize, left_out: &[&str], mixes_metrics: bool) -> Vec<String> {
        let size = format!("{} on {}", counted(self.ranks.len(), "learner"), counted(count, "data set"));
        let [for_ranks, for_pairs] =
            [self.ranks.len().saturating_sub(1), self.pairs.len()].map(least_data_sets);
        let remarks = [
            (!left_out.is_empty()).then(|| format!("the ranks leave out {}, where some learner failed", left_out.join(", "))),
            self.critical_difference.is_none().then(|| {
                format!(
                    "Friedman's test needs {LEAST_FOR_FRIEDMAN} data sets and as many learners, so with {size} it gives \
                     no p-value"
                )
            }),
            (count < for_pairs && !self.pairs.is_empty()).then(|| {
                format!(
                    "Wilcoxon's test has too few data sets: with {size}, no adjusted p {}can reach {LEVEL}; that takes \
                     {for_ranks} data sets against the best learner, and {for_pairs} for all pairs",
                    if count < for_ranks { "" } else { "in pairs.csv " }
                )
            }),
            (mixes_metrics && !self.pairs.is_empty()).then(|| {
                "the data sets have different metrics, whose sizes Wilcoxon's test compares; trust the ranks more".into()
            }),
        ];
        remarks.into_iter().flatten().collect()
    }
}
