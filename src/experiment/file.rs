//! The experiment file: TOML whose keys are the options.

use std::collections::HashSet;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::given::{Given, Input};
use super::learner::Assignment;
use super::options::{NAMES, OptionEntry};
use super::{Experiment, Learner};
use crate::data::position;
use crate::error::{Result, input_error, refuse};

pub(super) const FORMAT_VERSION: u32 = 2;

impl Experiment {
    /// Parses `text`, read from `path`, without upgrading an earlier format.
    pub(crate) fn parse_as_written(text: &str, path: &Path) -> Result<Self> {
        let mut reader = Reader::new(text, path, Self::default());
        reader.read_table(&reader.parse()?)?;
        Ok(reader.experiment)
    }

    /// The names of the options, which are the keys of a file.
    pub fn options() -> &'static [&'static str] {
        NAMES
    }

    /// Sets one option to a value that is written as in a file, such as `5` or `"standard"`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let option = OptionEntry::find("option", name, &[])?;
        let value = DeValue::parse(value).map_err(|error| input_error!("{}; correct it", error.message()));
        let done = value.and_then(|value| option.set(self, &value.get_ref().into(), Path::new("")));
        done.map_err(|error| error.at(format!("`{name}`")))
    }
}

pub(super) struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    pub experiment: Experiment,
    seen: HashSet<String>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, path: &'a Path, experiment: Experiment) -> Self {
        Self { path, text, experiment, seen: HashSet::new() }
    }

    pub fn parse(&self) -> Result<DeTable<'a>> {
        DeTable::parse(self.text).map(Spanned::into_inner).map_err(|error| {
            let place = self.place(error.span().map_or(0, |span| span.start));
            input_error!("{place}: this is not valid TOML: {}; correct it", error.message())
        })
    }

    pub fn place(&self, offset: usize) -> String {
        let (line, column) = position(self.text, offset);
        format!("{}, line {line}, column {column}", self.path.display())
    }

    /// An option may appear at the top level or under `[data]`, but only once.
    pub fn read_table(&mut self, table: &DeTable) -> Result<()> {
        // Read `version` first: a later format may have unknown keys, and its version is the more useful error.
        let (version, rest): (Vec<_>, Vec<_>) = table.iter().partition(|(key, _)| key.get_ref() == "version");
        for (key, value) in version.into_iter().chain(rest) {
            let (name, place) = (key.get_ref().replace('-', "_"), self.place(key.span().start));
            let (given, folder) =
                (&Given::from(value.get_ref()), self.path.parent().unwrap_or(Path::new("")));
            match (name.as_str(), value.get_ref()) {
                _ if !self.seen.insert(name.clone()) => refuse!("{place}: `{name}` is set twice; keep one"),
                ("data", DeValue::Table(table)) => self.read_table(table)?,
                ("data", DeValue::Array(_)) | ("tune" | "order" | "by" | "defaults", _) => {
                    refuse!(
                        "{place}: [[data]], `tune`, `order`, `by` and [defaults] make this a study; run it with `streamsweep study`, or write [data]"
                    )
                }
                ("data", _) => refuse!("{place}: `data` must be a table; write [data], then path = \"FILE\""),
                ("learner", DeValue::Array(tables)) => {
                    tables.iter().try_for_each(|table| self.read_learner(table))?
                }
                ("learner", _) => {
                    refuse!("{place}: write [[learner]], with double brackets, above each learner")
                }
                ("version", _)
                    if let Ok(version @ 1..=FORMAT_VERSION) = (Input { given, folder }).whole() =>
                {
                    self.experiment.version = Some(version)
                }
                ("version", _) => refuse!(
                    "{place}: `version`: this streamsweep reads up to version {FORMAT_VERSION}; correct it, or install a newer one"
                ),
                _ => OptionEntry::find("key", &name, &["version", "data", "learner"])
                    .map_err(|error| error.at(&place))?
                    .set(&mut self.experiment, given, folder)
                    .map_err(|error| error.at(format!("{place}: `{name}`")))?,
            }
        }
        Ok(())
    }

    pub fn assignments(&self, table: &DeTable) -> Result<Vec<Assignment>> {
        let assignment = |(key, value): (&Spanned<DeString>, &Spanned<DeValue>)| {
            let (name, place) = (key.get_ref().to_string(), self.place(key.span().start));
            let input = Input { given: &value.get_ref().into(), folder: Path::new("") };
            let values = input.texts().map_err(|error| error.at(&place))?.join(",").into();
            Ok(Assignment { name, values, place: Some(place) })
        };
        table.iter().map(assignment).collect()
    }

    fn read_learner(&mut self, table: &Spanned<DeValue>) -> Result<()> {
        let mut assignments = self.assignments(table.get_ref().as_table().unwrap_or(&DeTable::new()))?;
        let Some(Assignment { values, place, .. }) =
            assignments.extract_if(.., |given| given.name == "algorithm").next()
        else {
            let place = self.place(table.span().start);
            refuse!("{place}: this learner has no `algorithm`; add one, such as algorithm = \"pa1\"");
        };
        self.experiment.learners.push(Learner { algorithm: values.text().into(), place, assignments });
        Ok(())
    }
}
