//! Reads and writes `model.json`, and reads the model or weights that `--comparator` names.

use std::path::Path;

use super::envelope::version_of_json;
use super::format::{self, ModelFile, VERSION, Wire};
use crate::bounds::Supplied;
use crate::data::{Column, Dataset, Limits, Schema, Source, read_text};
use crate::error::{Error, Result, excerpt, input_error, refuse};
use crate::model::Model;
use crate::words::parse_number;

fn damaged(cause: serde_json::Error) -> Error {
    input_error!("this is not a streamsweep model ({cause}); give the model.json of a run")
}

/// Every format version so far can be parsed as the newest.
pub(super) fn parse(text: &str) -> Result<Model> {
    let version = version_of_json(text.as_bytes()).map_err(damaged)?;
    if !(1..=VERSION).contains(&version) {
        refuse!(
            "the model has format {version}, but this streamsweep reads up to {VERSION}; install a newer one"
        );
    }
    let model = serde_json::from_str::<ModelFile>(text).map_err(damaged)?.into_model();
    Ok(with_names(
        model.map_err(|part| input_error!("the model's {part} do not fit the rest; save it again"))?,
        text,
    ))
}

/// Python may add an array's column names to `source`. If they are present, the source becomes a table with those columns.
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
        let column = |name| Column::named(name, None);
        coding.source = Source::Csv(Schema::of_frame(names.into_iter().map(column).collect(), None));
        coding.transform.indices.iter_mut().for_each(|index| *index += 1);
    }
    model
}

impl Dataset {
    /// What the feature indices mean, as the JSON of the `source` field of a `model.json`.
    pub fn source_json(&self) -> String {
        serde_json::to_string(&format::Source::freeze(&self.source)).unwrap_or_default()
    }
}

impl Model {
    /// Reads a `model.json` of this release or an earlier one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let text = read_text(path.as_ref(), Limits { line: u64::MAX, ..Limits::default() })?;
        parse(&text).map_err(|error| error.at(path.as_ref().display()))
    }

    /// Like [`Model::read`], but from the file's text.
    pub fn from_json(text: &str) -> Result<Self> {
        parse(text)
    }

    /// The text of a `model.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&ModelFile::new(self)).unwrap_or_default() + "\n"
    }
}

/// Reads the `--comparator` file. Also returns a hash of its text.
pub(crate) fn read_comparator(path: &Path) -> Result<(Supplied, u64)> {
    let text = read_text(path, Limits { line: u64::MAX, ..Limits::default() })?;
    parse_comparator(&text).map_err(|error| error.at(path.display()))
}

fn parse_comparator(text: &str) -> Result<(Supplied, u64)> {
    let hash = twox_hash::XxHash3_64::oneshot(text.as_bytes());
    if text.trim_start().starts_with('{') {
        return Ok((Supplied::Model(parse(text)?.into()), hash));
    }
    let mut weights = Vec::new();
    for (line, number) in text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()) {
        let Some(weight) = parse_number(line).filter(|weight| weight.abs() < 1e100) else {
            refuse!(
                "line {number}: `{}` is not a finite number; give one weight a line, or a model.json",
                excerpt(line)
            );
        };
        weights.push(weight);
    }
    Ok((Supplied::Weights(weights), hash))
}
