//! Errors, and the wording that their messages share.

use std::fmt;

/// Why a sweep could not be set up or finished. The message names the place, the cause and the way out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A bad command, experiment or data file.
    #[error("{0}")]
    Input(String),
    /// A failure while running, such as a lost GPU or a full disk.
    #[error("{0}")]
    Run(String),
}

/// What went wrong, for code that acts on it or words advice of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Any bad input that has no kind of its own.
    Input,
    /// No option or parameter has this name.
    UnknownName,
    /// The learner has no use for this parameter.
    NoEffect,
    /// An option that takes one value was given a list.
    ListForOne,
    /// Numbers left the range of the arithmetic, which scaling mends.
    OutOfRange,
    /// Candidates were asked for, but the rows have no groups.
    NoGroups,
    /// Any failure while running that has no kind of its own.
    Run,
    /// The user asked for the stop.
    Interrupted,
    /// A buffer found no room on a GPU, where fewer streams may still run.
    DeviceMemory,
    /// A GPU's stream differs from the CPU's, so nothing that the GPU has given can stand.
    WrongBits,
}

/// An error with its kind. It becomes an [`Error`] where it leaves the stable API, whose variants have room for a
/// message alone.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// What went wrong.
    pub kind: Kind,
    /// The option or parameter that is at fault, or that mends it.
    pub option: Option<String>,
    message: String,
}

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub(crate) fn new(kind: Kind, message: String) -> Self {
        Self { kind, option: None, message }
    }

    pub(crate) fn about(self, kind: Kind, option: &str) -> Self {
        Self { kind, option: Some(option.into()), ..self }
    }

    /// Puts the place in front of the message.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl From<Failure> for Error {
    fn from(Failure { kind, message, .. }: Failure) -> Self {
        match kind {
            Kind::Run | Kind::Interrupted | Kind::DeviceMemory | Kind::WrongBits => Self::Run(message),
            _ => Self::Input(message),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(message) => Self::new(Kind::Input, message),
            Error::Run(message) => Self::new(Kind::Run, message),
        }
    }
}

macro_rules! input_error {
    ($($message:tt)*) => { $crate::error::Failure::new($crate::error::Kind::Input, format!($($message)*)) };
}

macro_rules! run_error {
    ($($message:tt)*) => { $crate::error::Failure::new($crate::error::Kind::Run, format!($($message)*)) };
}

/// Returns an error of input, which may start with `Kind, "option";`.
macro_rules! refuse {
    ($kind:ident, $option:expr; $($message:tt)*) => {
        return Err($crate::error::input_error!($($message)*).about($crate::error::Kind::$kind, $option).into())
    };
    ($($message:tt)*) => { return Err($crate::error::input_error!($($message)*).into()) };
}

pub(crate) use {input_error, refuse, run_error};

/// The error with which a run ends that the user has stopped.
pub fn interruption() -> Failure {
    Failure::new(Kind::Interrupted, "the run was interrupted".into())
}

/// An error for a name that is not among `known`, with the nearest one if any is near.
pub(crate) fn unknown(kind: &str, name: &str, known: &[&str]) -> Failure {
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

/// A vector of copies, or an error where an allocation would abort the process.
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
