//! What work stored by the first two releases meant. Their defaults differed, and some of their results were wrong.

use std::path::Path;

use crate::data::{Scale, Split};
use crate::error::{Result, input_error, refuse};
use crate::experiment::{Experiment, Grid, Learner, Rates, Sweep};
use crate::learner::{Algorithm, Axis, Name, Parameter, Value};
use crate::results::Metric;
use crate::store::Checkpoints;
use crate::store::format::Identity;

/// Gives explicitly each option whose default has changed since.
pub(super) fn with_old_defaults(mut experiment: Experiment) -> Experiment {
    let Experiment { data, learners, folds, .. } = &mut experiment;
    (data.literal, data.unweighted_scores, data.ignore_unseen) = (true, true, true);
    if data.scale == Scale::Standard {
        data.scale = Scale::StandardAll;
    }
    let with_old = |learner: &Learner| match learner.clone() {
        own if own.is(Algorithm::Custom) && !own.gives(Parameter::Gamma1) => {
            own.with(Parameter::Gamma1.name(), 1)
        }
        own if own.with_default_join().gives(Parameter::Join) && !own.gives(Parameter::Join) => {
            own.with(Parameter::Join.name(), "update")
        }
        own => own,
    };
    *learners = learners.iter().map(with_old).collect();
    let split = (*folds > 0).then_some(Split::Dealt);
    Experiment { keep_order: experiment.permutations == 0, rates: Rates::All, split, ..experiment }
}

/// Whether this learner's rule was wrong.
pub(in crate::store) fn is_corrected(grid: &Grid) -> bool {
    grid.design.representation.has_table()
}

/// Today's identity of old work, if that work is of `sweep`. Else the old identity.
pub(in crate::store) fn identity(old: Identity, sweep: &Sweep) -> Identity {
    // `general` needed no `join=update` then.
    let was_implied = |grid: &Grid, axis: &Axis| {
        grid.algorithm == Algorithm::General
            && axis.name == Name::Known(Parameter::Join)
            && axis.values == [Value::Word("update")]
    };
    match Identity::without(sweep, was_implied) {
        implied if implied.plan == old.plan => Identity { plan: Identity::of(sweep).plan, ..old },
        _ => old,
    }
}

/// Why old work on this sweep cannot go on, if its learner or its preparation has been corrected.
fn correction(sweep: &Sweep) -> Option<String> {
    let learner = sweep.grids.iter().find(|grid| is_corrected(grid)).map(|grid| grid.algorithm);
    let has_leaked = sweep.folding.as_ref().is_some_and(|folding| folding.0.has_filled_means());
    let learner = learner
        .map(|algorithm| format!("its {algorithm} added a row before it dropped one, unlike the paper's"));
    learner.or(has_leaked.then(|| "its folds filled in means that included the held-out rows".into()))
}

/// Refuses a sweep whose streams are not those of the `old` work in `folder`, and says why.
pub(in crate::store) fn check_identity(old: &Identity, sweep: &Sweep, folder: &Path) -> Result<()> {
    if let Some(fault) = correction(sweep) {
        refuse!(
            "{}: streamsweep 0.1.0 ran this, and {fault}. That is corrected, so a replay would give other numbers; its \
             tables and models still open, or run the experiment again",
            folder.display()
        );
    }
    identity(old.clone(), sweep).check_is(&Identity::of(sweep), folder).map_err(|error| {
        input_error!(
            "{}. If the files are unchanged, streamsweep 0.1.0 misread them; run the experiment again",
            error.message()
        )
    })
}

impl Sweep {
    /// Like [`Sweep::read`], unless the experiment's `out` folder holds a run of it that release 0.1.0 began. That run keeps
    /// the defaults that it began with, so that it can resume.
    pub fn read_to_resume(experiment: &Experiment) -> Result<Self> {
        let folder = experiment.output.out.as_deref().filter(|_| !experiment.output.force);
        let Some((folder, begun)) =
            folder.and_then(|folder| Some((folder, Checkpoints::old_identity(folder)?)))
        else {
            return Self::read(experiment);
        };
        let Ok(mut sweep) = Self::read(&with_old_defaults(experiment.clone())) else {
            return Self::read(experiment);
        };
        if let Err(error) = check_identity(&begun, &sweep, folder) {
            return if correction(&sweep).is_some() { Err(error) } else { Self::read(experiment) };
        }
        let metric = Metric::of_task(sweep.task())[0].name;
        sweep.experiment.rank_by.get_or_insert(metric.into());
        sweep.note(
            "streamsweep 0.1.0 began this run, so it keeps that release's defaults; --force starts again"
                .into(),
        );
        Ok(sweep)
    }
}
