//! Which parameters matter: a grid's variance, split into main effects and the interactions of pairs.

use super::{Cell, Findings, Results, Table};
use crate::experiment::Grid;

/// A swept parameter, and its level in each setting of a learner.
struct Factor<'a> {
    name: &'a str,
    count: usize,
    levels: Vec<u32>,
}

/// A parameter such as `join` splits a learner into several grids. Its levels are its word values across those grids.
fn factors(grids: &[Grid]) -> Vec<Factor<'_>> {
    let mut factors = Vec::new();
    for name in grids[0].axes.iter().map(|axis| axis.name.as_str()) {
        let (mut words, mut levels) = (Vec::new(), Vec::new());
        for grid in grids {
            let at = grid.axes.iter().position(|axis| axis.name.as_str() == name);
            let stride: usize =
                at.map_or(1, |at| grid.axes[at + 1..].iter().map(|axis| axis.values.len()).product());
            let values = at.map_or(&[][..], |at| &grid.axes[at].values);
            let word = values.first().filter(|value| values.len() == 1 && value.number().is_none());
            words.extend((!words.contains(&word)).then_some(word));
            let first = words.iter().position(|other| *other == word).unwrap_or(0);
            levels.extend(
                (0..grid.settings.len()).map(|at| (first + at / stride % values.len().max(1)) as u32),
            );
        }
        let count = levels.iter().max().map_or(0, |&most| most as usize + 1);
        factors.extend((count > 1).then_some(Factor { name, count, levels }));
    }
    factors
}

/// The between-groups sum of squares. `values` must have a mean of 0.
fn between(values: &[f64], groups: usize, group_of: impl Fn(usize) -> usize) -> f64 {
    let mut sums = vec![(0.0, 0.0); groups];
    for (at, value) in values.iter().enumerate() {
        let (sum, count) = &mut sums[group_of(at)];
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    sums.iter().map(|(sum, count)| sum * sum / f64::max(*count, 1.0)).sum()
}

/// Each setting's mean ranking metric, minus the overall mean. A setting without a value counts as the worst.
fn centred(found: &Findings, grids: &[Grid]) -> Vec<f64> {
    let of_grid = |grid: &'_ Grid| {
        Vec::from_iter(
            grid.settings.clone().map(|at| found.metric.over(&grid.design, found.outcomes_of(at)).mean()),
        )
    };
    let means = Vec::from_iter(grids.iter().flat_map(of_grid));
    let badness = |mean: &f64| found.metric.badness(Some(*mean));
    let worst =
        means.iter().flatten().copied().max_by(|a, b| badness(a).total_cmp(&badness(b))).unwrap_or(0.0);
    // Subtract the worst first, so that values which are all equal come out as exactly 0.
    let values = Vec::from_iter(means.iter().map(|mean| mean.unwrap_or(worst) - worst));
    let centre = values.iter().sum::<f64>() / values.len() as f64;
    values.into_iter().map(|value| value - centre).collect()
}

impl Results {
    /// For each learner that sweeps several parameters, the share of the variance in its settings' ranking metric that
    /// each parameter and each pair explains: `importance.csv`.
    pub fn importance(&self) -> Table<'static> {
        let (sweep, mut rows) = (&self.found.sweep, Vec::new());
        for (grids, label) in
            sweep.by_learner().zip(sweep.experiment.labels()).filter(|_| !self.found.ranking.is_empty())
        {
            let factors @ [_, _, ..] = &factors(grids)[..] else { continue };
            let values = centred(&self.found, grids);
            let total: f64 = values.iter().map(|value| value * value).sum();
            let main = |factor: &Factor| between(&values, factor.count, |at| factor.levels[at] as usize);
            let mains = Vec::from_iter(factors.iter().map(main));
            let mut terms =
                Vec::from_iter(factors.iter().map(|factor| factor.name.to_owned()).zip(mains.clone()));
            for (first, a) in factors.iter().enumerate() {
                for (second, b) in factors.iter().enumerate().skip(first + 1) {
                    let both = between(&values, a.count * b.count, |at| {
                        a.levels[at] as usize * b.count + b.levels[at] as usize
                    });
                    terms.push((
                        format!("{}:{}", a.name, b.name),
                        (both - mains[first] - mains[second]).max(0.0),
                    ));
                }
            }
            let row = |(term, squares): (String, f64)| {
                vec![Cell::text(&label), Cell::Text(term), (total > 0.0).then(|| squares / total).into()]
            };
            rows.extend(terms.into_iter().map(row));
        }
        Table::of_rows(["learner", "term", "share"], rows)
    }
}
