//! A study: an experiment file with several `[[data]]`. On each, every learner is tuned and then run on fresh shuffles.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use super::file::Reader;
use super::given::{Given, Input};
use super::options::{Group, OPTIONS};
use super::{Experiment, Models};
use crate::data::read_text;
use crate::error::{Result, excerpt, input_error, refuse};

const PERMUTATIONS: u32 = 20;

/// What `streamsweep study` runs.
#[derive(Debug, Clone)]
pub struct Study {
    /// The learners, and the options at the top of the file.
    pub common: Experiment,
    /// The number of shuffles used for tuning.
    pub(crate) tune: u32,
    /// Each data set's name, and the experiment on it.
    pub(crate) entries: Vec<(String, Experiment)>,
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

impl Study {
    /// Reads a study file without upgrading an earlier format. `change` overrides the file's top-level options.
    pub(crate) fn read_as_written(
        path: &Path,
        change: impl FnOnce(Experiment) -> Result<Experiment>,
    ) -> Result<Self> {
        let text = read_text(path, Default::default())?;
        let mut reader =
            Reader::new(&text, path, Experiment { permutations: PERMUTATIONS, ..Experiment::default() });
        let mut top = reader.parse()?;
        let (tune, data) = (take(&mut top, "tune", &reader, |input| input.whole())?, top.remove("data"));
        reader.read_table(&top)?;
        let (common, mut entries) = (change(reader.experiment.clone())?, Vec::new());
        let tables = match data.as_ref().map(|data| (data.get_ref(), data.span().start)) {
            None => &[][..],
            Some((DeValue::Array(tables), _)) => tables,
            Some((_, at)) => {
                refuse!("{}: write [[data]], with double brackets, above each data set", reader.place(at))
            }
        };
        for table in tables {
            let place = reader.place(table.span().start);
            let mut table = table.get_ref().as_table().cloned().unwrap_or_default();
            let name = take(&mut table, "name", &reader, |input| input.text())?;
            if let Some(key) = table.keys().find(|key| is_for_the_whole(&key.get_ref().replace('-', "_"))) {
                refuse!(
                    "{}: `{}` is for the whole study; move it to the top",
                    reader.place(key.span().start),
                    key.get_ref()
                );
            }
            let mut own = Reader::new(&text, path, common.clone());
            own.read_table(&table)?;
            let file = own.experiment.data.path.as_deref().and_then(Path::file_prefix);
            let file = file.ok_or_else(|| input_error!("{place}: this data set has no `path`; add one"))?;
            entries.push((name.unwrap_or_else(|| file.to_string_lossy().into()), own.experiment));
        }
        let stem = path.file_prefix().unwrap_or_default().to_string_lossy().into();
        Ok(Self { common, tune: tune.unwrap_or(1), entries, stem, text })
    }

    /// Replaces the file's data sets with named data sets that are held in memory.
    pub(crate) fn replace_data(&mut self, names: impl Iterator<Item = String>) {
        self.entries = names.map(|name| (name, self.common.clone())).collect();
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.entries.is_empty() {
            refuse!("the study has no data; add a [[data]] table with a `path`");
        }
        for (at, (name, experiment)) in self.entries.iter().enumerate() {
            if self.entries[..at].iter().any(|(earlier, _)| earlier == name) {
                refuse!("two data sets are named `{}`; give each [[data]] its own `name`", excerpt(name));
            } else if name.trim().is_empty() || name.contains(char::is_control) {
                refuse!("data set {}: a name is one line of text; correct it", at + 1);
            } else if self.tune == 0 || experiment.permutations == 0 {
                refuse!(
                    "a study tunes on some shuffles and runs on others; set `tune` and `permutations` to 1 or more"
                );
            }
            let Experiment { output, save_models, skip_permutations, .. } = experiment;
            let unfit = [
                ("bounds", experiment.wants_bounds()),
                ("save_models", *save_models != Models::Best(0)),
                ("skip_permutations", *skip_permutations > 0),
                ("shard", output.shard.is_some()),
                ("reuse", output.reuse.is_some()),
            ];
            if let Some((option, _)) = unfit.iter().find(|(_, is_given)| *is_given) {
                refuse!("a study does not take `{option}`; leave it out, or run a sweep");
            }
            Experiment { skip_permutations: self.tune, ..experiment.clone() }.check()?;
        }
        Ok(())
    }
}

fn is_for_the_whole(key: &str) -> bool {
    let says_how = |group| matches!(group, Group::Output | Group::Run | Group::Machine);
    ["learner", "tune", "permutations"].contains(&key)
        || OPTIONS.iter().any(|option| option.name == key && says_how(option.group))
}
