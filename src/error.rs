//! Errors, and the wording that their messages share.

use std::fmt;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// What went wrong, for code that handles the error or writes its own advice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Any bad input that has no kind of its own.
    Input,
    /// No option or parameter has this name.
    UnknownName,
    /// The learner has no use for this parameter.
    NoEffect,
    /// An option that takes one value was given a list.
    ListForOne,
    /// Numbers left the range of the arithmetic. Scaling the features fixes this.
    OutOfRange,
    /// Candidates were asked for, but the rows have no groups.
    NoGroups,
    /// Any failure while running that has no kind of its own, such as a lost GPU or a full disk.
    Run,
    /// The user asked for the stop.
    Interrupted,
    /// A GPU buffer could not be allocated. Fewer streams at a time may still fit.
    DeviceMemory,
    /// A stream's result differs between a GPU and the CPU, so no result from that GPU can be trusted.
    WrongBits,
}

impl ErrorKind {
    /// Every kind, for a front end that passes errors between processes.
    pub const ALL: &[Self] = &[
        Self::Input,
        Self::UnknownName,
        Self::NoEffect,
        Self::ListForOne,
        Self::OutOfRange,
        Self::NoGroups,
        Self::Run,
        Self::Interrupted,
        Self::DeviceMemory,
        Self::WrongBits,
    ];

    /// Whether the cause is a bad command, experiment or data file, and not a failure while running.
    pub fn is_input(self) -> bool {
        !matches!(self, Self::Run | Self::Interrupted | Self::DeviceMemory | Self::WrongBits)
    }
}

/// How a front end writes the name of an option.
///
/// Notes, warnings and [`Error::message`] mark an option as `--rank-by`, or with a value as `--scale=standard`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// `--rank-by` and `--scale standard`, as on the command line.
    Flag,
    /// `rank_by` and `scale=standard`, like the fields of Rust and the keywords of Python.
    Name,
}

impl Spelling {
    /// Rewrites the option names in `text` in this spelling. Text in backticks is the user's own, and is left unchanged.
    pub fn apply(self, text: &str) -> String {
        static MARKS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"`[^`]*`|(^|[ (])--([a-z][a-z-]*)(?:=([\w.-]*\w)|( [A-Z]+\b))?")
                .expect("a valid pattern")
        });
        let respell = |found: &Captures| {
            let (Some(before), Some(name)) = (found.get(1), found.get(2)) else { return found[0].to_owned() };
            let value = found.get(3).map_or(String::new(), |value| format!("={}", value.as_str()));
            match self {
                Self::Flag => found[0].replace('=', " "),
                Self::Name => format!("{}`{}{value}`", before.as_str(), name.as_str().replace('-', "_")),
            }
        };
        MARKS.replace_all(text, respell).into()
    }
}

/// Why a sweep could not be set up or finished. The message names the place, the cause and the fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", Spelling::Name.apply(message))]
pub struct Error {
    pub(crate) kind: ErrorKind,
    option: Option<String>,
    message: String,
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Creates an error, for example for a callback to return.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, option: None, message: message.into() }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The option or parameter that caused the error, or that would fix it.
    pub fn option(&self) -> Option<&str> {
        self.option.as_deref()
    }

    /// The message with its options marked, for a [`Spelling`].
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn about(self, kind: ErrorKind, option: &str) -> Self {
        Self { kind, option: Some(option.into()), ..self }
    }

    /// Puts the place in front of the message.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

macro_rules! input_error {
    ($($message:tt)*) => { $crate::error::Error::new($crate::error::ErrorKind::Input, format!($($message)*)) };
}

macro_rules! run_error {
    ($($message:tt)*) => { $crate::error::Error::new($crate::error::ErrorKind::Run, format!($($message)*)) };
}

/// Returns early with an input error. The arguments may start with `ErrorKind, "option";`.
macro_rules! refuse {
    ($kind:ident, $option:expr; $($message:tt)*) => {
        return Err($crate::error::input_error!($($message)*).about($crate::error::ErrorKind::$kind, $option))
    };
    ($($message:tt)*) => { return Err($crate::error::input_error!($($message)*)) };
}

pub(crate) use {input_error, refuse, run_error};

/// The error that a run returns when the user stops it.
pub(crate) fn interruption() -> Error {
    Error::new(ErrorKind::Interrupted, "the run was interrupted")
}

/// An error for a name that is not among `known`. It suggests the closest known name, if one is close.
pub(crate) fn unknown(kind: &str, name: &str, known: &[&str]) -> Error {
    let name = excerpt(name);
    let nearest = known
        .iter()
        .map(|candidate| {
            (strsim::damerau_levenshtein(&name.to_lowercase(), &candidate.to_lowercase()), candidate)
        })
        .min_by_key(|&(distance, _)| distance)
        .filter(|&(distance, candidate)| distance <= candidate.len().div_ceil(3));
    match nearest {
        Some((_, candidate)) => input_error!("unknown {kind} `{name}`; did you mean `{candidate}`?"),
        None => input_error!("unknown {kind} `{name}`; choose from {}", shortlist(known, 40)),
    }
}

/// The start of a piece of user text, safe to print.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 40;
    let mut shown: String =
        text.chars().take(LONGEST).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
    if text.chars().nth(LONGEST).is_some() {
        shown.push('…');
    }
    shown
}

/// The first few items, joined by commas.
pub(crate) fn shortlist(items: &[impl std::fmt::Display], most: usize) -> String {
    let mut shown: Vec<_> = items.iter().take(most).map(|item| excerpt(&item.to_string())).collect();
    if items.len() > most {
        shown.push("…".into());
    }
    shown.join(", ")
}

/// Like `vec![value; len]`, but a failed allocation returns an error instead of aborting the process.
pub(crate) fn filled<T: Clone>(value: T, len: usize, purpose: &str) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| {
        let mebibytes = len.saturating_mul(size_of::<T>()) >> 20;
        run_error!(
            "there is no room in memory for {purpose} ({mebibytes} MiB); use less data or a smaller grid"
        )
    })?;
    values.resize(len, value);
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_spelt_for_each_front_end_and_quoted_text_is_left_alone() {
        let text = "a--b.csv: `x --y` is odd (--rank-by); pass --test FILE, or --scale=standard.";
        assert_eq!(
            Spelling::Flag.apply(text),
            "a--b.csv: `x --y` is odd (--rank-by); pass --test FILE, or --scale standard."
        );
        assert_eq!(
            Spelling::Name.apply(text),
            "a--b.csv: `x --y` is odd (`rank_by`); pass `test`, or `scale=standard`."
        );
    }
}
