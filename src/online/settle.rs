//! What the first rows of a live sweep settle, and the learners and options that a stream cannot have.

use std::collections::HashSet;

use crate::data::{Coding, Dataset, Prepared, Running, Scale, USUAL_BITS};
use crate::error::{Result, refuse};
use crate::experiment::{Experiment, Models, Search, Sweep};
use crate::learner::{Maintenance, NO_LIMIT, Parameter};
use crate::words::{counted, size_text};

/// The number of rows that settle the task, the labels, the columns, `gamma` and balanced weights.
pub(super) const FIRST_ROWS: usize = 10_000;

type IsGiven = fn(&Experiment) -> bool;

/// The options that need all the rows first, or a second pass.
pub(super) const UNFIT: [(&str, IsGiven); 16] = [
    ("permutations", |own| own.permutations > 0),
    ("epochs", |own| own.epochs > 1),
    ("folds", |own| own.folds > 0),
    ("holdout", |own| own.holdout.is_some()),
    ("test", |own| own.data.test.is_some()),
    ("label-noise", |own| own.label_noise.is_some()),
    ("bounds", Experiment::wants_bounds),
    ("search", |own| own.search != Search::Grid && !own.chooses_learners()),
    ("save-models", |own| own.save_models != Models::Best(0)),
    ("shard", |own| own.output.shard.is_some()),
    ("reuse", |own| own.output.reuse.is_some()),
    ("rows", |own| own.data.rows.is_some()),
    ("sample", |own| own.data.sample.is_some()),
    ("time", |own| own.data.time.is_some()),
    ("group", |own| own.data.group.is_some()),
    ("candidates", |own| own.data.candidates),
];

/// The experiment with a live sweep's defaults, unless it asks for what one pass cannot give.
pub(super) fn for_stream(given: &Experiment) -> Result<Experiment> {
    let (mut own, data) = (given.clone(), &given.data);
    if let Some((option, _)) = UNFIT.iter().find(|(_, is_given)| is_given(given)) {
        refuse!(
            "a live sweep reads each row once, as it comes, so it has no --{option}; leave that out, or use `sweep`"
        );
    } else if !matches!(data.scale, Scale::None | Scale::Unit | Scale::Running) {
        refuse!("--scale={} needs all the rows first; use --scale=running", data.scale);
    }
    if own.chooses_learners() && !own.gives_scale && data.scale == Scale::None {
        own.data.scale = Scale::Running;
    }
    (own.search, own.data.is_live, own.data.bits) = (Search::Grid, true, data.bits.or(Some(USUAL_BITS)));
    own.check().map(|()| own)
}

/// The sweep of a stream that begins with `first`, and its statistics of no rows. The sweep's data has no examples.
pub(super) fn settle(
    mut experiment: Experiment,
    first: &Dataset,
    classes: &[String],
) -> Result<(Sweep, Option<Running>)> {
    let (coding, mut remarks) = Coding::of_stream(first, &experiment.data, classes)?;
    let running = Running::new(&coding, first.is_sparse, &experiment.data);
    let unweighted = crate::data::DataOptions { class_weight: None, ..experiment.data.clone() };
    // A bad row is reported when it is due to be learnt, after the rows before it.
    let (pieces, _) = coding.pieces(first, &unweighted, &mut running.clone());
    let mut examples = coding.no_examples();
    for piece in &pieces {
        let labelled = (0..piece.examples.len()).filter(|&at| piece.are_labelled[at as usize]);
        labelled.for_each(|at| examples.push_number(&piece.examples, at));
    }
    if let Some(wish) = &experiment.data.class_weight {
        experiment.data.class_weight = Some(coding.settled(wish, &examples, &coding.classes)?);
    }
    if experiment.chooses_learners() {
        remarks.notes.push(experiment.choose_live_learners(&examples, !classes.is_empty()));
    }
    let occurring = HashSet::<u32>::from_iter(examples.entries.iter().map(|entry| entry.feature)).len();
    experiment.learners = experiment.learners_on(Some(&examples))?;
    for grid in
        experiment.grids(coding.problem, occurring.saturating_sub(experiment.data.intercept.into()))?
    {
        let (gamma, learner) = (Parameter::Gamma, &mut experiment.learners[grid.learner]);
        if let Some(value) = grid.values(gamma.name()).next().filter(|_| !learner.gives(gamma)) {
            *learner = learner.clone().with(gamma.name(), value.to_string());
        }
    }
    experiment.data.set_paths([]);
    experiment.data.task = Some(coding.problem.task);
    remarks.notes.insert(
        0,
        format!(
            "{}: its first {} settled the columns and the labels",
            first.name(),
            counted(first.rows(), "row")
        ),
    );
    Ok((assemble(experiment, coding, remarks)?, running))
}

pub(super) fn assemble(
    experiment: Experiment,
    coding: Coding,
    remarks: crate::data::Remarks,
) -> Result<Sweep> {
    let examples = coding.no_examples();
    Sweep::assemble(experiment, Prepared { examples, coding, held_out: None }, None, remarks)
}

/// Refuses learners whose memory grows with the rows, and a state of more than `memory` bytes.
pub(super) fn check_size(sweep: &Sweep, memory: u64) -> Result<()> {
    let mut bytes = 0;
    for grid in &sweep.grids {
        let (layout, algorithm) = (grid.design.layout(), grid.algorithm);
        for setting in grid.settings.clone() {
            let maintenance = Maintenance::new(grid.design.representation, &grid.point(setting));
            if layout.grows() && maintenance.most_support() == NO_LIMIT {
                refuse!(
                    "{algorithm}: its support set would grow with the rows; add a `budget`, or `frequencies`"
                );
            } else if maintenance.window == NO_LIMIT || (layout.grows() && layout.retires(&maintenance)) {
                refuse!("{algorithm}: with window=all or --average it would keep every row; leave those out");
            }
            let (rows, window) = (maintenance.most_support() as usize, maintenance.window as usize);
            let sizes = layout.sizes(
                &sweep.whole.examples,
                crate::learner::Extent { rows: if layout.grows() { rows } else { 0 }, window, retired: 0 },
            );
            let sharers =
                if grid.design.representation.is_shared() { grid.settings_per_dictionary() } else { 1 };
            let words =
                [sizes.weights, sizes.extra, sizes.factor / sharers, sizes.table_rows * sizes.table_width];
            bytes = words.into_iter().fold(bytes, |sum: u64, words| sum.saturating_add(4 * words as u64));
        }
    }
    if bytes > memory {
        refuse!(
            "the state of {} would take {}, but --memory is {}; use fewer settings or fewer --bits, or raise it",
            counted(sweep.settings(), "setting"),
            size_text(bytes),
            size_text(memory)
        );
    }
    Ok(())
}
