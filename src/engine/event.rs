//! What a run tells its caller.

/// What a running sweep reports.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The share of the work that is done, from 0 to 1.
    Progress(f64),
    /// A fact, such as the device in use.
    Note(&'a str),
    /// Something that the user may want to act on.
    Warning(&'a str),
}
