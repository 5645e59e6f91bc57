//! What a study found: each learner's chosen setting on each data set, and how the learners rank.

use super::rank_tests::{critical_difference, friedman, ranks, wilcoxon};
use super::statistics::{Moments, holm, p_value};
use super::{Cell, LEADING_COLUMNS, LEVEL, Metric, Results, Table, curves};
use crate::data::Task;
use crate::words::{counted, to_digits};

/// With fewer data sets Friedman's χ² is meaningless, and Wilcoxon's test can never be significant.
const LEAST_FOR_FRIEDMAN: usize = 3;
const LEAST_FOR_WILCOXON: usize = 6;

type Named = Vec<(String, Cell)>;

/// One learner's best setting on the fresh shuffles of one data set.
#[derive(Debug, Clone)]
pub(crate) struct Trial {
    pub task: Task,
    pub metric: &'static Metric,
    /// The setting's summary row, split into the algorithm with its parameters, and the remaining columns.
    parameters: Named,
    figures: Named,
    /// The metric of each stream.
    values: Vec<f64>,
    /// In the order of [`curves::columns`].
    curve: Vec<Vec<Cell>>,
}

impl Trial {
    /// Builds a trial from the results of that one setting. The error says why they cannot be used.
    pub fn of(results: &Results) -> Result<Self, String> {
        let (found, summary, curves) = (&results.found, results.summary(), results.curves());
        if let Some((status, advice)) =
            found.outcomes.iter().find_map(|own| Some((own.tally.status(), own.tally.status().advice()?)))
        {
            return Err(format!("its best setting stopped with status {status}: {advice}"));
        }
        let values = found
            .outcomes
            .iter()
            .map(|outcome| found.metric.of(&found.sweep.grids[0].design, outcome).number());
        let values = values
            .collect::<Option<_>>()
            .ok_or_else(|| format!("it has no {}; rank by another metric", found.metric.name))?;
        let first = LEADING_COLUMNS + found.sweep.parameters().len();
        let mut parameters = Vec::from_iter(summary.columns().iter().cloned().zip(summary.row(0)));
        let figures = parameters.split_off(first);
        parameters.drain(..LEADING_COLUMNS - 1);
        let curve = curves.rows().map(|row| row[first..].to_vec()).collect();
        Ok(Self { task: found.sweep.task(), metric: found.metric, parameters, figures, values, curve })
    }

    pub fn moments(&self) -> Moments {
        self.values.iter().copied().collect()
    }

    fn badness(&self) -> f64 {
        self.metric.badness(self.moments().mean())
    }
}

/// How a trial compares with the best one on its data set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Best,
    WithinNoise,
    Other,
}

/// A learner's rank over the data sets on which all ranked learners finished.
#[derive(Debug, Clone)]
pub(crate) struct Rank {
    pub learner: usize,
    pub mean: f64,
    pub wins: usize,
    pub p_adjusted: Option<f64>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Ranking {
    /// Best first.
    pub ranks: Vec<Rank>,
    pub friedman_p: Option<f64>,
    pub critical_difference: Option<f64>,
    /// What was left out, and which tests could not be made.
    pub remarks: Vec<String>,
}

/// The results of a study.
#[derive(Debug, Clone)]
pub struct StudyResults {
    pub(crate) data: Vec<String>,
    pub(crate) learners: Vec<String>,
    /// Indexed by data set, then learner. An error says why the trial failed.
    pub(crate) trials: Vec<Vec<Result<Trial, String>>>,
    pub(crate) ranking: Ranking,
    /// The number of shuffles for tuning, and the number of fresh ones for evaluation.
    pub(crate) shuffles: [u32; 2],
    pub(crate) text: String,
    /// What failed, and what may mislead.
    pub warnings: Vec<String>,
}

pub(crate) fn standings(trials: &[Result<Trial, String>]) -> Vec<Standing> {
    let best = trials.iter().flatten().min_by(|a, b| a.badness().total_cmp(&b.badness()));
    let beside = |trial: &'_ Result<Trial, String>| {
        let (own, best) = trial.as_ref().ok().zip(best)?;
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

impl Ranking {
    /// A learner that failed on every data set gets no rank. A data set on which any other learner failed is left out.
    pub fn of(data: &[String], trials: &[Vec<Result<Trial, String>>]) -> Self {
        let learners =
            Vec::from_iter((0..trials[0].len()).filter(|&at| trials.iter().any(|own| own[at].is_ok())));
        let block = |own: &Vec<Result<Trial, String>>| {
            learners.iter().map(|&at| own[at].as_ref().ok().map(Trial::badness)).collect()
        };
        let blocks: Vec<Option<Vec<f64>>> = trials.iter().map(block).collect();
        let left_out = Vec::from_iter(
            data.iter().zip(&blocks).filter(|(_, own)| own.is_none()).map(|(name, _)| name.as_str()),
        );
        let mut remarks = Vec::from_iter(
            (!left_out.is_empty())
                .then(|| format!("the ranks leave out {}, where some learner failed", left_out.join(", "))),
        );
        let blocks = Vec::from_iter(blocks.into_iter().flatten());
        let (count, by_data) = (blocks.len(), Vec::from_iter(blocks.iter().map(|own| ranks(own))));
        let rank = |(at, &learner): (usize, &usize)| Rank {
            learner,
            mean: by_data.iter().map(|own| own[at]).sum::<f64>() / count as f64,
            wins: blocks.iter().filter(|own| own.iter().all(|&other| other >= own[at])).count(),
            p_adjusted: None,
        };
        let mut ranks = Vec::from_iter(learners.iter().enumerate().map(rank).filter(|_| count > 0));
        let best = (0..ranks.len()).min_by(|&a, &b| ranks[a].mean.total_cmp(&ranks[b].mean)).unwrap_or(0);
        let against_best =
            |at: usize| wilcoxon(&Vec::from_iter(blocks.iter().map(|own| own[at] - own[best])));
        let tests = Vec::from_iter(
            (0..ranks.len()).map(|at| (at != best && count >= LEAST_FOR_WILCOXON).then(|| against_best(at))),
        );
        ranks
            .iter_mut()
            .zip(holm(&tests))
            .for_each(|(rank, p)| rank.p_adjusted = p.map(|p| to_digits(p, 10)));
        ranks.sort_by(|a, b| a.mean.total_cmp(&b.mean));

        let has_friedman = count.min(ranks.len()) >= LEAST_FOR_FRIEDMAN;
        let too_few = |test: &str, least: String| {
            format!(
                "there are too few for {test} test, which needs {least}, so it gives no p-value: {} on {}",
                counted(ranks.len(), "learner"),
                counted(count, "data set")
            )
        };
        remarks.extend(
            (!has_friedman).then(|| {
                too_few("Friedman's", format!("{LEAST_FOR_FRIEDMAN} data sets and as many learners"))
            }),
        );
        remarks.extend(
            (count < LEAST_FOR_WILCOXON)
                .then(|| too_few("Wilcoxon's", format!("{LEAST_FOR_WILCOXON} data sets"))),
        );
        let mut metrics = trials.iter().flatten().flatten().map(|trial| trial.metric.name);
        if count >= LEAST_FOR_WILCOXON
            && metrics.next().is_some_and(|first| metrics.any(|other| other != first))
        {
            remarks.push("the data sets have different metrics, whose sizes Wilcoxon's test compares; trust the ranks more".into());
        }
        let friedman_p = friedman(&by_data).filter(|_| has_friedman).map(|p| to_digits(p, 10));
        let critical_difference = has_friedman.then(|| critical_difference(ranks.len(), count));
        Self { ranks, friedman_p, critical_difference, remarks }
    }
}

impl StudyResults {
    fn each(&self) -> impl Iterator<Item = ([Cell; 2], &Result<Trial, String>)> {
        let of_data = self.data.iter().zip(&self.trials);
        of_data.flat_map(|(data, own)| {
            self.learners.iter().map(move |learner| [data, learner].map(Cell::text)).zip(own)
        })
    }

    /// One row for each data set and learner: `study.csv`.
    pub fn table(&self) -> Table<'static> {
        let names = |part: fn(&Trial) -> &Named| {
            let mut names = Vec::new();
            for (name, _) in self.trials.iter().flatten().flatten().flat_map(part) {
                names.extend((!names.contains(&name)).then_some(name));
            }
            names
        };
        let (parameters, mut figures) = (names(|trial| &trial.parameters), names(|trial| &trial.figures));
        figures.retain(|name| *name != "failed");
        let columns = ["data".into(), "learner".into()]
            .into_iter()
            .chain(parameters.iter().copied().cloned())
            .chain(figures.iter().copied().cloned());
        let row = |(key, trial): ([Cell; 2], &Result<Trial, String>)| {
            let pick = |part: fn(&Trial) -> &Named, name: &String| {
                let own = trial.iter().flat_map(part).find(|(own, _)| own == name);
                own.map_or(Cell::Empty, |(_, cell)| cell.clone())
            };
            let mut cells = Vec::from(key);
            cells.extend(parameters.iter().map(|name| pick(|trial| &trial.parameters, name)));
            cells.extend(figures.iter().map(|name| pick(|trial| &trial.figures, name)));
            cells.extend(match trial {
                Ok(trial) => [Cell::text(trial.metric.name), Cell::Empty],
                Err(failure) => [Cell::Empty, Cell::text(failure)],
            });
            cells
        };
        Table::of_rows(columns.chain(["ranked_by".into(), "failure".into()]), self.each().map(row).collect())
    }

    /// One row for each learner, best first: `ranks.csv`.
    pub fn ranks(&self) -> Table<'static> {
        let Ranking { ranks, friedman_p, .. } = &self.ranking;
        let ranked = ranks.iter().map(|rank| {
            let (label, wins) = (Cell::text(&self.learners[rank.learner]), Cell::Integer(rank.wins as u64));
            vec![label, Cell::Number(rank.mean), wins, (*friedman_p).into(), rank.p_adjusted.into()]
        });
        let others =
            self.learners.iter().enumerate().filter(|(at, _)| ranks.iter().all(|rank| rank.learner != *at));
        let others = others.map(|(_, label)| [vec![Cell::text(label)], vec![Cell::Empty; 4]].concat());
        Table::of_rows(
            ["learner", "mean_rank", "wins", "friedman_p", "p_adjusted"],
            ranked.chain(others).collect(),
        )
    }

    /// The chosen settings' learning curves: `curves.csv`.
    pub fn curves(&self) -> Table<'static> {
        let points = self.each().flat_map(|(key, trial)| {
            trial.iter().flat_map(|trial| &trial.curve).map(move |point| [&key[..], point].concat())
        });
        Table::of_rows(
            ["data".into(), "learner".into()].into_iter().chain(curves::columns()),
            points.collect(),
        )
    }
}
