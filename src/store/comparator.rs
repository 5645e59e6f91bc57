//! The file that `--comparator` names.

use std::path::Path;

use super::model;
use crate::bounds::Supplied;
use crate::data::{Limits, read_text};
use crate::error::{Result, excerpt, refuse};
use crate::words::parse_number;

/// Also gives a hash of the file.
pub(crate) fn read_comparator(path: &Path) -> Result<(Supplied, u64)> {
    let text = read_text(path, Limits { line: u64::MAX, ..Limits::default() })?;
    parse(&text).map_err(|error| error.at(path.display()))
}

fn parse(text: &str) -> Result<(Supplied, u64)> {
    let hash = twox_hash::XxHash3_64::oneshot(text.as_bytes());
    if text.trim_start().starts_with('{') {
        return Ok((Supplied::Model(model::parse(text)?.into()), hash));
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
