//! The threads that a batch runs on.

use rayon::ThreadPool;

use super::shuffled::Shuffled;

#[derive(Clone, Copy)]
pub(super) struct Workers<'a> {
    pub pool: &'a ThreadPool,
    /// The most rounds in a kernel learner's block.
    pub block: usize,
    /// The bytes that a linear batch's weights may take.
    pub room: u64,
    pub shuffled: Option<&'a Shuffled>,
}

impl Workers<'_> {
    pub fn threads(self) -> usize {
        self.pool.current_num_threads()
    }

    /// A size for groups of at most `most`, out of `count`, that gives every thread as many groups.
    pub fn even_share(self, count: usize, most: usize) -> usize {
        count.div_ceil(count.div_ceil(most).next_multiple_of(self.threads()))
    }
}
