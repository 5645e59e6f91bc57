//! Reads and writes `model.json`.

use std::path::Path;

use super::envelope::version_of_json;
use super::v1::{ModelFile, VERSION};
use crate::data::{Limits, read_text};
use crate::error::{Error, Result, input_error, refuse};
use crate::model::Model;

pub(super) fn parse(text: &str) -> Result<Model> {
    let damaged =
        |cause| input_error!("this is not a streamsweep model ({cause}); give the model.json of a run");
    match version_of_json(text.as_bytes()).map_err(damaged)? {
        VERSION => serde_json::from_str::<ModelFile>(text)
            .map_err(damaged)?
            .into_model()
            .map_err(|part| input_error!("the model's {part} do not fit the rest; save it again")),
        other => {
            refuse!("the model has format {other}, but this streamsweep reads {VERSION}; install a newer one")
        }
    }
}

impl Model {
    /// Reads a `model.json` of this release or an earlier one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let text = read_text(path.as_ref(), &Limits { line: u64::MAX, ..Limits::default() }, None);
        Ok(text.and_then(|text| parse(&text)).map_err(|error| error.at(path.as_ref().display()))?)
    }

    /// The same for a file's text.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        Ok(parse(text)?)
    }

    /// The text of a `model.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&ModelFile::new(self)).unwrap_or_default() + "\n"
    }
}
