//! Joins an experiment to its data: settles the rows' order, the held-out rows and the folds, and records each choice.

use std::borrow::Cow;

use super::Experiment;
use crate::data::{
    Dataset, Prepared, Remarks, Split, Task, add_label_noise, arrange, assign_folds, hold_out, prepare,
};
use crate::error::{Result, refuse};

/// An experiment's data, ready for its streams.
pub(super) struct Preparation {
    /// The experiment, with an explicit option for each choice that was made for the user.
    pub experiment: Experiment,
    pub whole: Prepared,
    /// For cross-validation: the data, and the fold of each example.
    pub folding: Option<(Dataset, Vec<u32>)>,
    /// The rows that `--holdout` took.
    pub held_out: Option<Dataset>,
    pub is_sorted: bool,
    pub remarks: Remarks,
}

impl Preparation {
    pub fn new(given: &Experiment, data: Cow<Dataset>) -> Result<Self> {
        let mut experiment = given.clone();
        experiment.choose_scale(&data);
        let options = &experiment.data.clone();
        let mut data = arrange(data, options, given.seed)?;
        if data.has_groups() && given.folds == 0 && given.holdout.is_none() {
            refuse!(NoGroups, "group"; "groups keep rows in one fold, but there are no folds; pass --folds K, or leave out --group");
        }
        let is_sorted = !options.candidates && data.is_sorted(options.rows);
        let needs_shuffle = is_sorted && !given.keeps_order();
        if let Some(rows) = options.rows.filter(|&rows| {
            needs_shuffle && rows <= data.rows() && options.sample.is_none() && !options.literal
        }) {
            refuse!(
                "{}: the rows are sorted by label, so the first {rows} are unlike the whole; to draw from all of it, pass \
                 --sample {rows} in place of --rows",
                data.name()
            );
        }
        let mut held_out = None;
        if let Some(share) = given.holdout {
            let seed = (is_sorted && options.time.is_none()).then_some(given.seed);
            let [training, test] = hold_out(&data, options, share, seed)?;
            (data, held_out) = (training.into(), Some(test));
        }
        if let Some(share) = given.label_noise {
            add_label_noise(data.to_mut(), options, share, given.seed)?;
        }
        let folded = (given.folds > 0).then(|| Dataset::clone(&data));
        let (whole, mut remarks) = prepare(&mut data, options)?;
        drop(data);
        let (count, epochs) = (whole.examples.len(), given.epochs);
        if count.checked_mul(epochs).is_none_or(|rounds| rounds > 4_000_000_000) {
            refuse!("{epochs} epochs of {count} examples are over 4e9 rounds; lower --epochs");
        }
        if needs_shuffle && given.permutations == 0 {
            experiment.permutations = 1;
            remarks.notes.push(
                "the rows are sorted by label, so they are shuffled once; --permutations=0 keeps their order"
                    .into(),
            );
        }
        if given.rates_first_epoch() {
            remarks
                .notes
                .push("online rates are those of the first epoch; counts and `loss` cover all".into());
        }
        let mut folding = None;
        if let Some(data) = folded {
            let usual = if options.time.is_some() { Split::Blocks } else { Split::Distinct };
            let split = *experiment.split.get_or_insert(usual);
            remarks
                .notes
                .extend(given.split.is_none().then(|| format!("the folds are those of --split={split}")));
            let folds =
                assign_folds(&data, &whole.examples, options, split, given.folds, given.seed, &mut remarks)?;
            folding = Some((data, folds));
        }
        if given.chooses_learners() {
            remarks.notes.push(experiment.choose_learners(&whole.examples));
            experiment.check()?;
        }
        record_choices(&mut experiment, &whole, &remarks);
        Ok(Self { experiment, whole, folding, held_out, is_sorted, remarks })
    }
}

fn record_choices(
    Experiment { data, .. }: &mut Experiment,
    Prepared { coding, .. }: &Prepared,
    remarks: &Remarks,
) {
    let task = *data.task.insert(coding.problem.task);
    if let ([_, positive], Task::Binary | Task::CostSensitive) = (&coding.classes[..], task) {
        data.positive = Some(positive.text());
    }
    data.label = data.label.take().or(remarks.label.clone());
    data.ignore.extend_from_slice(&remarks.ignored);
    data.categorical.extend_from_slice(&remarks.categorical);
}
