//! `--search refine`: extends each learner's grid past a best value at its end, and halves the gaps around any other.

use std::collections::HashMap;

use crate::engine::Outcome;
use crate::error::Result;
use crate::experiment::{Experiment, Grid, Learner, Models, Search, Sweep};
use crate::learner::catalogue::Spacing;
use crate::learner::{Axis, Name, Value};
use crate::results::{Metric, Results};
use crate::store::{Finished, plan_of};
use crate::words::{counted, to_digits};

const MOST_REFINEMENTS: usize = 6;
/// The number of values that are added beyond an end.
const BEYOND: i32 = 3;
/// A learner whose best is at no end stops once it improves by less than this share of itself.
const LEAST_GAIN: f64 = 1e-3;

/// Runs a sweep of the settings that are new. The pair is the share of the search that is done, and this sweep's share.
type RunStep<'a> = dyn FnMut(&Sweep, [f64; 2]) -> Result<Results> + 'a;

/// Each setting's outcomes, by [`Grid::key`].
type Known = HashMap<String, Vec<Outcome>>;

/// A swept number's values so far, ascending, and the values to add.
struct Growth {
    name: String,
    old: Vec<f64>,
    new: Vec<f64>,
}

impl Growth {
    fn all(&self) -> Vec<f64> {
        ascending(self.old.iter().chain(&self.new).copied())
    }
}

fn ascending(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

/// Returns a plain sweep of the final grids, and the outcomes of all its streams.
pub(super) fn refine(first: &Sweep, metric: &Metric, run: &mut RunStep) -> Result<(Sweep, Finished)> {
    let plain = Experiment { search: Search::Grid, ..first.experiment.clone() };
    let with = |learners: Vec<Learner>, experiment: &Experiment| {
        let (mut sweep, experiment) = (first.clone(), Experiment { learners, ..experiment.clone() });
        experiment.check()?;
        sweep.replan(experiment).map(|()| sweep)
    };
    let mut of_step =
        Experiment { rank_by: Some(metric.name.into()), save_models: Models::Best(0), ..plain.clone() };
    (of_step.bounds, of_step.comparator) = (false, None);
    let mut sweep = with(first.starting_learners()?, &plain)?;
    let (mut fresh, mut known) = (sweep.experiment.learners.clone(), Known::new());
    // For each learner that is still being refined, the badness of its best setting before the latest step.
    let mut bests = vec![Some(f64::INFINITY); fresh.len()];
    let mut refinements = 0;
    loop {
        let share = 1.0 / (MOST_REFINEMENTS + 1) as f64;
        let found = run(&with(fresh, &of_step)?, [refinements as f64 * share, share])?.found;
        for (setting, outcomes) in found.outcomes.chunks(sweep.orders()).enumerate() {
            known.insert(found.sweep.grid_of(setting).key(setting), outcomes.into());
        }
        let mut learners = sweep.experiment.learners.clone();
        fresh = Vec::new();
        for ((grids, learner), best) in sweep.by_learner().zip(&mut learners).zip(&mut bests) {
            let growths = grow(Standing::new(grids, metric, &known), learner, best, &sweep);
            fresh.extend((0..growths.len()).filter_map(|at| new_settings(learner, &growths, at)));
            for growth in growths.iter().filter(|growth| !growth.new.is_empty()) {
                learner.replace(&growth.name, growth.all());
            }
        }
        // A grid that would pass --max-streams, or whose new values do not go together, is not refined.
        match with(learners, &plain) {
            Ok(wider) if !fresh.is_empty() && refinements < MOST_REFINEMENTS => sweep = wider,
            _ => break,
        }
        refinements += 1;
    }
    sweep.note(format!(
        "the grids were refined {}, to {}",
        counted(refinements, "time"),
        counted(sweep.settings(), "setting")
    ));
    sweep.refined_from = Some(plan_of(first));
    let outcomes =
        (0..sweep.settings()).flat_map(|setting| known[&sweep.grid_of(setting).key(setting)].clone());
    let finished = Finished { outcomes: outcomes.enumerate().collect(), ..Finished::default() };
    Ok((sweep, finished))
}

/// The settings in which axis `at` is the first to have a new value, as a learner.
fn new_settings(learner: &Learner, growths: &[Growth], at: usize) -> Option<Learner> {
    growths[at].new.first()?;
    let mut part = learner.unnamed();
    part.replace(&growths[at].name, growths[at].new.clone());
    growths[at + 1..].iter().for_each(|later| part.replace(&later.name, later.all()));
    Some(part)
}

/// A learner's best settings: the best, and then those that tie with it.
struct Standing<'a> {
    badness: f64,
    leaders: Vec<(&'a Grid, usize)>,
}

impl<'a> Standing<'a> {
    /// `None` if no setting has the metric.
    fn new(grids: &'a [Grid], metric: &Metric, known: &Known) -> Option<Self> {
        let merit = |(grid, setting): (&'a Grid, usize)| {
            let outcomes = known[&grid.key(setting)].iter();
            (!outcomes.clone().any(Outcome::failed))
                .then(|| (metric.merit(&grid.design, outcomes), (grid, setting)))
        };
        let settings =
            grids.iter().flat_map(|grid| grid.settings.clone().map(move |setting| (grid, setting)));
        let mut all = Vec::from_iter(settings.filter_map(merit));
        all.sort_by_key(|&(merit, _)| merit);
        let badness = Some(all.first()?.0.badness()).filter(|badness| badness.is_finite())?;
        let leaders = all.into_iter().take_while(|(merit, _)| merit.badness() == badness).map(|(_, own)| own);
        Some(Self { badness, leaders: leaders.collect() })
    }
}

/// The values to add to each of a learner's axes. Updates `best`, which becomes `None` when the learner is done.
fn grow(standing: Option<Standing>, learner: &Learner, best: &mut Option<f64>, sweep: &Sweep) -> Vec<Growth> {
    let (Some(before), Some(Standing { badness, leaders })) = (best.take(), standing) else {
        return Vec::new();
    };
    let mut is_at_an_end = false;
    let grow_axis = |axis: &Axis| {
        let name = axis.name.as_str();
        let old = ascending(axis.values.iter().map(Value::number).collect::<Option<Vec<_>>>()?.into_iter());
        let is_logarithmic = match axis.name {
            Name::Known(parameter) if parameter.entry().spacing == Spacing::Fixed => return None,
            Name::Known(parameter) => parameter.entry().spacing == Spacing::Logarithmic,
            Name::Own(_) => old[0] >= 0.0,
        };
        let is_allowed = |&value: &f64| {
            let mut own = learner.clone();
            own.replace(name, value);
            !old.contains(&value) && own.fits(sweep.task())
        };
        let leading =
            Vec::from_iter(leaders.iter().filter_map(|&(grid, at)| grid.point(at).named(name)?.number()));
        let [beyond, between] = neighbours(&old, &leading, is_logarithmic)
            .map(|own| Vec::from_iter(own.into_iter().filter(is_allowed)));
        is_at_an_end |= !beyond.is_empty();
        let new = ascending(if beyond.is_empty() { between } else { beyond }.into_iter());
        Some(Growth { name: name.into(), old, new })
    };
    let growths =
        leaders[0].0.axes.iter().filter(|axis| axis.values.len() > 1).filter_map(grow_axis).collect();
    if !is_at_an_end && before - badness <= LEAST_GAIN * badness.abs() {
        return Vec::new();
    }
    *best = Some(badness);
    growths
}

/// The values beyond each end of `values` that is among the `leading` ones, and the midpoints on both sides of the first.
fn neighbours(values: &[f64], leading: &[f64], is_logarithmic: bool) -> [Vec<f64>; 2] {
    // A logarithmic axis may list 0 apart, which has no neighbours.
    let values = &values[values.partition_point(|&value| is_logarithmic && value <= 0.0)..];
    let along = |from: f64, to: f64, share: f64| {
        to_digits(
            if is_logarithmic { from * libm::pow(to / from, share) } else { from + (to - from) * share },
            6,
        )
    };
    let (mut beyond, mut between) = (Vec::new(), Vec::new());
    // A long run of ties at one end, with worse values elsewhere, shows that the parameter has stopped mattering there.
    let ties = |own: &[f64]| own.iter().all(|value| leading.contains(value));
    let is_open = |outermost: Option<&[f64]>| ties(values) || !outermost.is_some_and(ties);
    let mut runs = values.windows(1 + BEYOND as usize);
    let (has_lower, has_higher) = (is_open(runs.clone().next()), is_open(runs.next_back()));
    for (at, pair) in values.windows(2).enumerate() {
        let ends = [
            (has_lower && at == 0, pair[1], pair[0]),
            (has_higher && at + 2 == values.len(), pair[0], pair[1]),
        ];
        for (_, inner, end) in ends.into_iter().filter(|&(is_end, _, end)| is_end && leading.contains(&end)) {
            beyond.extend((1..=BEYOND).map(|steps| along(inner, end, f64::from(1 + steps))));
        }
        between
            .extend(leading.first().filter(|best| pair.contains(best)).map(|_| along(pair[0], pair[1], 0.5)));
    }
    [beyond, between]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_keep_the_spacing_of_their_axis() {
        assert_eq!(neighbours(&[0.0, 1.0, 100.0], &[1.0], true), [vec![0.01, 1e-4, 1e-6], vec![10.0]]);
        assert_eq!(neighbours(&[0.0, 1.0, 100.0], &[0.0], true), [[0.0; 0]; 2]);
        assert_eq!(neighbours(&[1.0, 2.0, 4.0], &[2.0, 4.0], false), [vec![6.0, 8.0, 10.0], vec![1.5, 3.0]]);
    }

    #[test]
    fn a_long_plateau_is_not_extended_unless_the_whole_axis_is_flat() {
        let values = [1.0, 2.0, 3.0, 4.0, 5.0];
        assert_eq!(neighbours(&values, &values[1..], false), [vec![], vec![1.5, 2.5]]);
        assert_eq!(neighbours(&values, &values, false)[0].len(), 6);
    }
}
