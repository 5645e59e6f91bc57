//! What a round of a stream did, for those who look inside it.

/// One round of one stream.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Round {
    pub example: u32,
    /// f, or f_r − f_s.
    pub score: f32,
    pub loss: f32,
    /// |y − f| for regression, ρ(y, ŷ) for a cost-sensitive task.
    pub error: f32,
    pub mistake: bool,
    /// ℓ ≥ θ.
    pub significant: bool,
    pub tau: f32,
    pub q: f32,
    pub delta: f32,
}

/// Is shown a stream, the number of rounds that it had done, and its next rounds. Streams come on any thread.
pub(crate) type Observer<'a> = dyn Fn(usize, u32, &[Round]) + Sync + 'a;
