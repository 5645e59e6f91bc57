//! What is certified of a stream.

/// One statement about one stream: a row of `bounds.csv`.
#[derive(Debug, Clone)]
pub(crate) struct Certificate {
    pub theorem: String,
    /// It uses the γ₁ and κ that were asked for, rather than those realised.
    pub is_requested: bool,
    pub observed: f64,
    /// The bound and whether it holds, or why there is none.
    pub verdict: Result<(f64, bool), String>,
    /// κ*, γ* and c*.
    pub realised: [Option<f64>; 3],
    /// The comparator's norm and loss.
    pub comparator: Option<[f64; 2]>,
}
