//! A study's data: every file read once, prepared for tuning and for scoring, and checked for an order that matters.

use std::borrow::Cow;

use crate::data::{DataOptions, Dataset, Scale, with_means_of};
use crate::engine::Engine;
use crate::error::{ErrorKind, Result, input_error, refuse};
use crate::experiment::{Entry, Experiment, Learner, Protocol, Search, Sweep};
use crate::results::Metric;
use crate::results::statistics::Moments;
use crate::words::{number_text, to_digits};

/// One data set as two sweeps with no learners yet.
pub(super) struct Prepared {
    pub tuning: Sweep,
    pub scoring: Sweep,
}

impl Prepared {
    pub fn plan_tuning(&mut self, entry: &Entry, learner: Learner) -> Result<()> {
        let own = Experiment { learners: vec![learner], ..entry.experiment.clone() };
        self.scoring.replan(own.clone())?;
        Metric::for_ranking(&self.scoring)?;
        self.tuning.replan(Experiment {
            permutations: entry.scoring().skip_permutations,
            folds: 0,
            split: None,
            rank_by: Some(Metric::online(&self.scoring).name.into()),
            metrics: Vec::new(),
            bounds: false,
            comparator: None,
            data: DataOptions { test: None, ..own.data.clone() },
            ..own
        })
    }

    /// Whether the learner that is planned for tuning has a choice of settings.
    pub fn needs_tuning(&self) -> bool {
        self.tuning.settings() > 1 || self.tuning.experiment.search == Search::Refine
    }

    pub fn plan_scoring(&mut self, entry: &Entry, best: Learner) -> Result<()> {
        self.scoring.replan(Experiment { learners: vec![best], search: Search::Grid, ..entry.scoring() })
    }
}

/// The inner error is for unusable data, and the outer for an unreadable file.
pub(super) fn prepare(entry: &Entry, data: &Dataset, test: Option<&Dataset>) -> Result<Result<Prepared>> {
    let experiment = Experiment { learners: Vec::new(), ..entry.experiment.clone() };
    let whole = match Sweep::without_test(&experiment, Cow::Borrowed(data)) {
        Ok(whole) => whole,
        Err(fault) => return Ok(Err(fault)),
    };
    let read = whole.read_test()?;
    let tuning = match entry.protocol {
        Protocol::Shuffled(_) => Ok(whole.clone()),
        Protocol::FileOrder(share) => first_part(&whole, data, share),
    };
    Ok(tuning.and_then(|mut tuning| {
        tuning.folding = None;
        let scoring = match test.or(read.as_ref()) {
            Some(test) => whole.with_test(test)?,
            None => whole,
        };
        Ok(Prepared { tuning, scoring })
    }))
}

/// The first rows alone, prepared as with `--rows`, so that not even their scaling depends on the rows that are scored.
fn first_part(whole: &Sweep, data: &Dataset, share: f64) -> Result<Sweep> {
    let count = whole.whole.examples.len() as usize;
    let rows = (share * count as f64).round() as usize;
    if rows == 0 || rows == count {
        refuse!("`tune` = {share} of {count} examples leaves none to tune on or to score; change it");
    }
    let mut experiment = whole.experiment.clone();
    (experiment.data.rows, experiment.data.task) = (Some(rows), Some(whole.task()));
    let data = with_means_of(data, std::slice::from_ref(&(0..rows)), &experiment.data);
    Sweep::without_test(&experiment, data)
        .map_err(|error| error.at(format!("the first {rows} examples, for tuning")))
}

/// Equal for options that read the same rows.
fn reading_key(options: &DataOptions) -> String {
    let mut own = options.clone();
    (own.test, own.class_weight, own.costs) = (None, None, None);
    (own.scale, own.intercept) = (Scale::None, false);
    format!("{own:?}")
}

/// Reads each file once. The error lists every file that cannot be read.
pub(super) fn read_all(entries: &[Entry]) -> Result<Vec<Result<Prepared>>> {
    let (mut all, mut faults) = (Vec::from_iter(entries.iter().map(|_| None)), Vec::new());
    let keys = Vec::from_iter(entries.iter().map(|entry| reading_key(&entry.experiment.data)));
    let is_alike = |a: usize, b: usize| keys[a] == keys[b];
    for first in (0..entries.len()).filter(|&at| !(0..at).any(|earlier| is_alike(earlier, at))) {
        let read = Dataset::read_own(&entries[first].experiment.data).and_then(|data| {
            let mut users = (first..entries.len()).filter(|&at| is_alike(first, at));
            users.try_for_each(|at| prepare(&entries[at], &data, None).map(|own| all[at] = Some(own)))
        });
        faults.extend(read.err().map(|fault| fault.message().to_owned()));
    }
    if faults.is_empty() {
        Ok(all.into_iter().flatten().collect())
    } else {
        Err(input_error!("{}", faults.join("\n")))
    }
}

/// Shuffles that the order check compares with the file's order.
const PROBE_SHUFFLES: u32 = 4;
/// The order matters if it lowers the error by this share, by this many standard deviations over the shuffles, and by
/// more than chance explains in so many rounds.
const LEAST_GAIN: f64 = 0.15;
const LEAST_DEVIATIONS: f64 = 4.0;
/// An error rate must also fall by this much. Easy data sets that are stored in clusters gain less.
const LEAST_POINTS: f64 = 0.02;

/// Refuses to shuffle data on which a simple learner does clearly better in the file's order, as it does under drift.
pub(super) fn check_order(name: &str, data: &Prepared, learners: &[Learner], engine: &Engine) -> Result<()> {
    // Rows sorted by label are trivial in file order, and need the shuffle.
    if data.tuning.is_sorted_by_label {
        return Ok(());
    }
    let mut sweep = data.tuning.clone();
    let kernel = learners.iter().any(Learner::has_kernel).then_some("pa1 gamma=auto budget=50");
    for probe in ["pa1"].into_iter().chain(kernel) {
        let mut errors = |permutations| -> Result<Moments> {
            sweep.replan(Experiment { permutations, ..Experiment::new([Learner::from_words(probe)]) })?;
            let found = super::study::run_quietly(&sweep, engine)?.found;
            Ok(Metric::online(&sweep).over(&sweep.grids[0].design, &found.outcomes))
        };
        let (kept, shuffled) = match errors(0).and_then(|kept| Ok((kept, errors(PROBE_SHUFFLES)?))) {
            Ok(both) => both,
            Err(stop) if stop.kind == ErrorKind::Interrupted => return Err(stop),
            // The probe does not suit this task.
            Err(_) => continue,
        };
        let (Some(kept), Some(mean), Some(deviation)) = (kept.mean(), shuffled.mean(), shuffled.deviation())
        else {
            continue;
        };
        let chance = mean / f64::from(sweep.whole.examples.len()).sqrt();
        let least = if Metric::online(&sweep).is_share() { LEAST_POINTS } else { 0.0 };
        if mean - kept > least.max(LEAST_GAIN * mean).max(LEAST_DEVIATIONS * deviation.max(chance)) {
            let [kept, mean] = [kept, mean].map(|figure| number_text(to_digits(figure, 3)));
            refuse!(
                "{name}: the order of the rows matters: `{probe}` has {} {kept} in file order, and {mean} on shuffles; \
                 write order = \"file\" to keep it, or order = \"shuffled\" to shuffle anyway",
                Metric::online(&sweep).name
            );
        }
    }
    Ok(())
}
