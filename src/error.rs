//! The one error type, and the wording that its messages share.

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

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Puts the place in front of the message.
    pub(crate) fn at(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Input(message) => Self::Input(format!("{place}: {message}")),
            Self::Run(message) => Self::Run(format!("{place}: {message}")),
        }
    }
}

macro_rules! input_error {
    ($($message:tt)*) => { $crate::error::Error::Input(format!($($message)*)) };
}

macro_rules! run_error {
    ($($message:tt)*) => { $crate::error::Error::Run(format!($($message)*)) };
}

/// Returns an [`Error::Input`].
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::error::input_error!($($message)*)) };
}

pub(crate) use {input_error, refuse, run_error};

pub(crate) fn interruption() -> Error {
    run_error!("the run was interrupted")
}

/// An error for a name that is not among `known`, with the nearest one if any is near.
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
