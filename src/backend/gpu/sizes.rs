//! The sizes that the shaders and the host agree on.

use crate::learner::CHAINS;

/// Threads in a workgroup, where a shader has no size of its own.
pub(super) const WORKGROUP: usize = 64;
/// Along one axis of a dispatch.
pub(super) const MOST_WORKGROUPS: usize = 65_535;
/// The rounds in a kernel learner's full block.
pub(super) const COLUMNS: usize = 64;
/// A workgroup of the tile has this many threads, and covers this many rows.
pub(super) const TILE_THREADS: usize = 256;
pub(super) const TILE_ROWS: usize = 32;
/// What a dictionary notes of a round.
pub(super) const NOTE_WORDS: usize = 8;
/// The workgroups that solve a block of one dictionary, each for its own columns.
pub(super) const DICTIONARY_STRIPS: usize = 16;
/// The slots that a stream on a dictionary takes at a time: four of each chain.
pub(super) const STRIPE: usize = 4 * CHAINS;
