//! The sizes that the shaders and the host agree on.

/// Threads in a workgroup, but for a linear learner's.
pub(super) const WORKGROUP: usize = 64;
/// Along one axis of a dispatch.
pub(super) const MOST_WORKGROUPS: usize = 65_535;
/// The rounds in a kernel learner's full block.
pub(super) const COLUMNS: usize = 64;
/// A workgroup of the tile has this many threads, and covers this many rows.
pub(super) const TILE_THREADS: usize = 256;
pub(super) const TILE_ROWS: usize = 32;
/// What a dictionary notes of a round.
pub(super) const NOTE_WORDS: usize = 4;
