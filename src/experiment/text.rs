//! Writes an experiment out again, as a file and as a command.

use toml::{Table, Value};

use super::file::FORMAT_VERSION;
use super::given::Written;
use super::options::{Form, OPTIONS, OptionEntry};
use super::{Experiment, Learner};
use crate::data::{ClassWeight, Costs};

fn words_of(learner: &Learner) -> impl Iterator<Item = (&str, &str)> {
    learner.assignments.iter().map(|given| (given.name.as_str(), given.values.text()))
}

fn bare(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(bare)).join(","),
        Value::Table(table) => {
            Vec::from_iter(table.iter().map(|(key, item)| format!("{key}={item}"))).join(",")
        }
        other => other.to_string(),
    }
}

impl Experiment {
    fn departures(&self) -> impl Iterator<Item = (&'static OptionEntry, Value)> {
        OPTIONS.iter().filter_map(|option| Some((option, option.departure(self)?)))
    }

    /// Describes each option of the data or its orders in which this stored experiment differs from `here`.
    pub(crate) fn differences(&self, here: &Self) -> Vec<(&'static str, String)> {
        let unrelated = ["search", "rank_by", "metrics", "save_models", "bounds", "comparator", "curves"];
        let options = OPTIONS
            .iter()
            .filter(|option| !unrelated.contains(&option.name) && !option.name.starts_with("max_"));
        let difference = |option: &'static OptionEntry| {
            let [there, here] = [self, here]
                .map(|own| option.departure(own).map_or("not given".into(), |value| bare(&value)));
            (there != here)
                .then(|| (option.name, format!("--{} is {there} there and {here} here", option.flag())))
        };
        // A run records its own choices as options, so only a choice that both name can differ.
        let is_alike = |option: &OptionEntry| match option.name {
            "permutations" => self.permutations == here.permutations,
            "task" | "label" | "positive" => [self, here].iter().any(|own| option.departure(own).is_none()),
            _ => false,
        };
        options.filter(|option| !is_alike(option)).filter_map(difference).collect()
    }

    /// An experiment file that gives the same results, from any folder.
    pub(crate) fn to_toml(&self) -> String {
        let path = self.data.located().unwrap_or_default().written().map(|path| ("path", path));
        let options = path.into_iter().chain(self.departures().map(|(option, value)| (option.name, value)));
        let data: Table = options.map(|(name, value)| (name.into(), value)).collect();
        let table = |learner: &Learner| -> Table {
            let words = [("algorithm", learner.algorithm.as_str())].into_iter().chain(words_of(learner));
            words.map(|(name, text)| (name.into(), text.into())).collect()
        };
        let learners = Vec::from_iter(self.learners.iter().map(table));
        let file =
            [("version", Value::from(FORMAT_VERSION)), ("data", data.into()), ("learner", learners.into())];
        Table::from_iter(file.map(|(name, value)| (name.into(), value))).to_string()
    }

    /// A command that gives the same results: `sweep` if possible, or else `run` on the file from [`Self::to_toml`].
    pub(crate) fn command(&self) -> String {
        let is_unspeakable = |(label, _): &(String, f64)| label.contains(',') || label.trim() != label;
        let has_comma = self.data.named_columns().any(|name| name.contains(','));
        let needs_file = has_comma
            || matches!(self.data.costs, Some(Costs::Matrix(_)))
            || matches!(&self.data.class_weight, Some(ClassWeight::Table(table)) if table.is_empty() || table.iter().any(is_unspeakable));
        let paths = self.data.located().unwrap_or_default();
        let ([learner], [_, ..], false) = (&self.learners[..], &paths[..], needs_file) else {
            let data = if self.data.path.is_none() { " --data FILE" } else { "" };
            return format!("streamsweep run experiment.toml{data}");
        };
        let mut words = vec!["streamsweep".to_owned(), "sweep".into()];
        words.extend(
            paths
                .iter()
                .filter_map(Written::written)
                .map(|path| bare(&path))
                .chain([learner.algorithm.clone()]),
        );
        words.extend(words_of(learner).map(|(name, values)| format!("{name}={values}")));
        for (option, value) in self.departures() {
            let flag = format!("--{}", option.flag());
            match (option.form, &value, bare(&value)) {
                (Form::Switch(_), ..) => words.push(flag),
                (Form::Files(_), Value::Array(paths), _) => {
                    words.extend(paths.iter().flat_map(|path| [flag.clone(), bare(path)]))
                }
                // A value that starts with a dash would be taken for a flag.
                (.., text) if text.starts_with('-') => words.push(format!("{flag}={text}")),
                (.., text) => words.extend([flag, text]),
            }
        }
        // Quoting fails only for a NUL character, which no command can contain.
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}
