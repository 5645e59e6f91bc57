//! A study: an experiment file with several `[[data]]`. On each, every learner is tuned, and then scored on other rounds.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use super::file::Reader;
use super::given::{Given, Input};
use super::learner::Assignment;
use super::options::{Group, OPTIONS};
use super::{Experiment, Learner, Models};
use crate::data::{Task, read_text};
use crate::error::{Result, excerpt, input_error, refuse};
use crate::learner::Parameter;
use crate::words::word_enum;

const PERMUTATIONS: u32 = 20;
const TUNING_SHARE: f64 = 0.2;
/// Stands for `permutations` until the file and the overrides are read, since giving it chooses the order.
const NOT_GIVEN: u32 = u32::MAX;

word_enum! {
    enum RowOrder as "order" {
        Shuffled = "shuffled",
        File = "file",
    }
}

/// How tuning and scoring are kept apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Protocol {
    /// Tune on this many shuffles, and score on the next ones.
    Shuffled(u32),
    /// Tune on this share of the rows from the start. Then run from the start, and score the rest.
    FileOrder(f64),
}

/// One data set of a study.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub name: String,
    pub experiment: Experiment,
    pub protocol: Protocol,
    /// Whether the user chose the order. If not, the study checks that shuffling does no harm.
    pub has_chosen_order: bool,
}

/// What `streamsweep study` runs.
#[derive(Debug, Clone)]
pub struct Study {
    /// The learners, and the options at the top of the file.
    pub common: Experiment,
    order: Option<RowOrder>,
    tune: Option<f64>,
    /// The parameter that is compared, and not tuned.
    pub(crate) by: Option<String>,
    defaults: Vec<Assignment>,
    /// For each learner, false if it has `defaults = false`.
    takes_defaults: Vec<bool>,
    pub(crate) entries: Vec<Entry>,
    /// The study file's name without its extension, and the file's text.
    pub(crate) stem: String,
    pub(crate) text: String,
}

fn take<T>(
    table: &mut DeTable,
    key: &str,
    reader: &Reader,
    read: fn(Input) -> Result<T>,
) -> Result<Option<T>> {
    let read = |value: toml::Spanned<DeValue>| {
        read(Input { given: &Given::from(value.get_ref()), folder: Path::new("") })
            .map_err(|error| error.at(format!("{}: `{key}`", reader.place(value.span().start))))
    };
    table.remove(key).map(read).transpose()
}

fn read_tune(input: Input) -> Result<f64> {
    match input.number()? {
        share if share > 0.0 && share < 1.0 => Ok(share),
        count if (1.0..1e9).contains(&count) && count.fract() == 0.0 => Ok(count),
        _ => refuse!("give 1 or more shuffles, or with order = \"file\" a share of the rows, such as 0.2"),
    }
}

fn take_defaults(top: &mut DeTable, reader: &Reader) -> Result<Vec<Assignment>> {
    let Some(defaults) = top.remove("defaults") else { return Ok(Vec::new()) };
    let Some(table) = defaults.get_ref().as_table() else {
        refuse!("{}: write [defaults], and the parameters below it", reader.place(defaults.span().start));
    };
    let defaults = reader.assignments(table)?;
    for given in &defaults {
        Parameter::find(&given.name).map_err(|error| given.locate(error))?;
    }
    Ok(defaults)
}

impl Study {
    /// Reads a study file without upgrading an earlier format. `change` overrides the file's top-level options.
    pub(crate) fn read_as_written(
        path: &Path,
        change: impl FnOnce(Experiment) -> Result<Experiment>,
    ) -> Result<Self> {
        let text = read_text(path, Default::default())?;
        let mut reader =
            Reader::new(&text, path, Experiment { permutations: NOT_GIVEN, ..Experiment::default() });
        let mut top = reader.parse()?;
        let mut order = take(&mut top, "order", &reader, |input| input.word())?;
        let tune = take(&mut top, "tune", &reader, read_tune)?;
        let by = take(&mut top, "by", &reader, |input| input.text())?;
        let (defaults, data) = (take_defaults(&mut top, &reader)?, top.remove("data"));
        let mut takes_defaults = Vec::new();
        if let Some(DeValue::Array(learners)) = top.get_mut("learner").map(toml::Spanned::get_mut) {
            for learner in learners.iter_mut() {
                let DeValue::Table(table) = learner.get_mut() else { continue };
                takes_defaults.push(take(table, "defaults", &reader, |input| input.truth())?.unwrap_or(true));
            }
        }
        reader.read_table(&top)?;
        let mut common = change(reader.experiment.clone())?;
        let gives_permutations = common.permutations != NOT_GIVEN;
        if gives_permutations {
            order.get_or_insert(RowOrder::Shuffled);
        } else {
            common.permutations = PERMUTATIONS;
        }
        let stem = path.file_prefix().unwrap_or_default().to_string_lossy().into();
        let mut study = Self {
            common,
            order,
            tune,
            by,
            defaults,
            takes_defaults,
            entries: Vec::new(),
            stem,
            text: text.clone(),
        };
        let tables = match data.as_ref().map(|data| (data.get_ref(), data.span().start)) {
            None => &[][..],
            Some((DeValue::Array(tables), _)) => tables,
            Some((_, at)) => {
                refuse!("{}: write [[data]], with double brackets, above each data set", reader.place(at))
            }
        };
        for table in tables {
            let entry = study.read_entry(table, Reader::new(&text, path, study.common.clone()))?;
            study.entries.push(entry);
        }
        let shuffles = |entry: &Entry| matches!(entry.protocol, Protocol::Shuffled(_));
        if gives_permutations && order == Some(RowOrder::File) && !study.entries.iter().any(shuffles) {
            refuse!(
                "{}: `permutations` asks for shuffles, but `order` is \"file\"; keep one",
                path.display()
            );
        }
        Ok(study)
    }

    fn read_entry(&self, table: &toml::Spanned<DeValue>, mut reader: Reader) -> Result<Entry> {
        let place = reader.place(table.span().start);
        let mut table = table.get_ref().as_table().cloned().unwrap_or_default();
        let name = take(&mut table, "name", &reader, |input| input.text())?;
        let order = take(&mut table, "order", &reader, |input| input.word())?.or(self.order);
        let share = take(&mut table, "tune", &reader, read_tune)?;
        if share.is_some_and(|share| share >= 1.0 || order != Some(RowOrder::File)) {
            refuse!(
                "{place}: a data set's own `tune` is a share, for order = \"file\"; give shuffles at the top"
            );
        }
        if let Some(key) = table.keys().find(|key| is_for_the_whole(&key.get_ref().replace('-', "_"))) {
            let place = reader.place(key.span().start);
            refuse!("{place}: `{}` is for the whole study; move it to the top", key.get_ref());
        }
        reader.read_table(&table)?;
        let file = reader.experiment.data.path.as_deref().and_then(Path::file_prefix);
        let file = file.ok_or_else(|| input_error!("{place}: this data set has no `path`; add one"))?;
        let name = name.unwrap_or_else(|| file.to_string_lossy().into());
        Ok(Entry::new(name, reader.experiment, order, share.or(self.tune)))
    }

    /// Replaces the file's data sets with named data sets that are held in memory.
    pub(crate) fn replace_data(&mut self, names: impl Iterator<Item = String>) {
        self.entries =
            names.map(|name| Entry::new(name, self.common.clone(), self.order, self.tune)).collect();
    }

    /// The learners, each with the defaults that it takes and does not give itself.
    pub(crate) fn learners(&self, task: Option<Task>) -> Vec<Learner> {
        let with_defaults = |(at, learner): (usize, &Learner)| {
            let (mut learner, own) = (learner.clone(), learner.assignments.len());
            if self.takes_defaults.get(at) != Some(&false) {
                let is_new = |default: &&Assignment| learner.text_of(&default.name).is_none();
                let new = Vec::from_iter(self.defaults.iter().filter(is_new).cloned());
                learner.assignments.extend(new);
            }
            learner.without_idle(own, task)
        };
        self.common.learners.iter().enumerate().map(with_defaults).collect()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.entries.is_empty() {
            refuse!("the study has no data; add a [[data]] table with a `path`");
        }
        let learners = self.learners(None);
        let is_given =
            |name: &str| learners.iter().any(|learner| learner.parameters().any(|own| own == name));
        if let Some(idle) = self.defaults.iter().find(|default| !is_given(&default.name)) {
            return Err(idle.locate(input_error!("no learner takes `{}`; leave it out", idle.name)));
        }
        if let Some(by) = self.by.as_deref().filter(|by| !is_given(by)) {
            refuse!("`by`: no learner gives values for `{}`; give them, or correct the name", excerpt(by));
        }
        let takes =
            |tune: f64, entry: &Entry| matches!(entry.protocol, Protocol::FileOrder(_)) == (tune < 1.0);
        if let Some(tune) = self.tune.filter(|&tune| !self.entries.iter().any(|entry| takes(tune, entry))) {
            refuse!(
                "`tune` is {tune}; give a share below 1 with order = \"file\", or else 1 or more shuffles"
            );
        }
        for (at, entry @ Entry { name, .. }) in self.entries.iter().enumerate() {
            if self.entries[..at].iter().any(|earlier| earlier.name == *name) {
                refuse!("two data sets are named `{}`; give each [[data]] its own `name`", excerpt(name));
            } else if name.trim().is_empty() || name.contains(char::is_control) {
                refuse!("data set {}: a name is one line of text; correct it", at + 1);
            }
            entry.check()?;
            Experiment { learners: learners.clone(), ..entry.scoring() }.check()?;
        }
        Ok(())
    }
}

impl Entry {
    /// `tune` is used only if it suits the order, since a study may have data sets of both orders.
    fn new(name: String, mut experiment: Experiment, order: Option<RowOrder>, tune: Option<f64>) -> Self {
        let order = order.or(experiment.data.time.is_some().then_some(RowOrder::File));
        let protocol = if order == Some(RowOrder::File) {
            (experiment.permutations, experiment.keep_order) = (0, true);
            Protocol::FileOrder(tune.filter(|&share| share < 1.0).unwrap_or(TUNING_SHARE))
        } else {
            Protocol::Shuffled(tune.map_or(1, |count| count.max(1.0) as u32))
        };
        Self { name, experiment, protocol, has_chosen_order: order.is_some() }
    }

    /// The experiment on the orders that are scored.
    pub fn scoring(&self) -> Experiment {
        let skip_permutations = if let Protocol::Shuffled(count) = self.protocol { count } else { 0 };
        Experiment { skip_permutations, ..self.experiment.clone() }
    }

    fn check(&self) -> Result<()> {
        let Experiment { output, save_models, skip_permutations, epochs, folds, data, .. } = &self.experiment;
        let keeps_order = matches!(self.protocol, Protocol::FileOrder(_));
        if !keeps_order && self.experiment.permutations == 0 {
            refuse!("`permutations` is 0; set it to 1 or more, or leave it out and write order = \"file\"");
        }
        let unfit = [
            ("a study", "save_models", *save_models != Models::Best(0)),
            ("a study", "skip_permutations", *skip_permutations > 0),
            ("a study", "shard", output.shard.is_some()),
            ("a study", "reuse", output.reuse.is_some()),
            // Each of these would bring rows that tuning has seen into the scored part.
            ("a study in file order", "epochs", keeps_order && *epochs > 1),
            ("a study in file order", "folds", keeps_order && *folds > 0),
            ("a study in file order", "holdout", keeps_order && self.experiment.holdout.is_some()),
            ("a study in file order", "sample", keeps_order && data.sample.is_some()),
        ];
        match unfit.iter().find(|(.., is_given)| *is_given) {
            Some((study, option, _)) => {
                refuse!("{study} does not take `{option}`; leave it out, or run a sweep")
            }
            None => Ok(()),
        }
    }
}

fn is_for_the_whole(key: &str) -> bool {
    let says_how = |group| matches!(group, Group::Output | Group::Run | Group::Machine);
    ["learner", "permutations", "by", "defaults"].contains(&key)
        || OPTIONS.iter().any(|option| option.name == key && says_how(option.group))
}
