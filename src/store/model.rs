//! Reads and writes `model.json`.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::envelope::version_of_json;
use super::v1::{self, ModelFile, Wire};
use super::v2;
use crate::data::{Column, Heading, Limits, Schema, Source, read_text};
use crate::error::{Error, Failure, Result, input_error, refuse};
use crate::model::Model;

fn damaged(cause: serde_json::Error) -> Failure {
    input_error!("this is not a streamsweep model ({cause}); give the model.json of a run")
}

fn parse_with<S: DeserializeOwned>(text: &str, thaw: impl FnOnce(S) -> Source) -> Result<Model> {
    let model = serde_json::from_str::<ModelFile<S>>(text).map_err(damaged)?.into_model(thaw);
    model.map_err(|part| input_error!("the model's {part} do not fit the rest; save it again"))
}

pub(super) fn parse(text: &str) -> Result<Model> {
    match version_of_json(text.as_bytes()).map_err(damaged)? {
        v1::VERSION => parse_with(text, v1::Source::thaw).map(|model| with_names(model, text)),
        v2::VERSION => parse_with(text, v2::Source::thaw),
        other => refuse!(
            "the model has format {other}, but this streamsweep reads up to {}; install a newer one",
            v2::VERSION
        ),
    }
}

/// Python writes the names of an array's columns beside its source. With them it is a table's.
fn with_names(mut model: Model, text: &str) -> Model {
    #[derive(serde::Deserialize)]
    struct File {
        source: Named,
    }
    #[derive(serde::Deserialize)]
    struct Named {
        names: Vec<String>,
    }
    let coding = &mut model.coding;
    if coding.source == Source::Array
        && let Ok(File { source: Named { names } }) = serde_json::from_str(text)
        && coding.transform.indices.last().is_some_and(|&last| last < names.len() as u64)
    {
        let heading = |name| Heading { position: 0, name: Some(name) };
        let column = |name| Column { heading: heading(name), levels: None, fill: None, words: false };
        coding.source = Source::Csv(Schema::of_frame(names.into_iter().map(column).collect(), None));
        coding.transform.indices.iter_mut().for_each(|index| *index += 1);
    }
    model
}

/// A source as a `model.json` has it.
pub(crate) fn source_json(source: &Source) -> String {
    let first = || serde_json::to_string(&v1::Source::freeze(source));
    v2::Source::freeze(source).map_or_else(first, |second| serde_json::to_string(&second)).unwrap_or_default()
}

impl Model {
    /// Reads a `model.json` of this release or an earlier one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let text = read_text(path.as_ref(), Limits { line: u64::MAX, ..Limits::default() })?;
        Ok(parse(&text).map_err(|error| error.at(path.as_ref().display()))?)
    }

    /// The same for a file's text.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        Ok(parse(text)?)
    }

    /// The text of a `model.json`.
    pub fn to_json(&self) -> String {
        let source = &self.coding.source;
        let json = match v2::Source::freeze(source) {
            Some(second) => serde_json::to_string(&ModelFile::new(self, v2::VERSION, second)),
            None => serde_json::to_string(&ModelFile::new(self, v1::VERSION, v1::Source::freeze(source))),
        };
        json.unwrap_or_default() + "\n"
    }
}
