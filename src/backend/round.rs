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
    /// h
    pub weight: f32,
}

/// Some rounds of one stream.
#[derive(Clone, Copy)]
pub(crate) struct Stretch<'a> {
    /// The rounds that came before these.
    pub done: u32,
    pub rounds: &'a [Round],
    /// For a projection that keeps its rows: φ in one of these rounds, which is z and then δ if the row joined.
    pub coordinates: &'a dyn Fn(usize) -> Vec<f32>,
}

/// Is shown a stream and its next rounds. Streams come on any thread.
pub(crate) type Observer<'a> = dyn Fn(usize, Stretch) + Sync + 'a;
