//! What the CPU gives a batch: its threads, and a shuffled copy of the data that lasts from wave to wave.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::data::{Examples, Order};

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

    /// A lone item stays on the caller's thread, here and below, since its work may be shorter than waking another.
    pub fn map<A: Send, B: Send>(self, items: Vec<A>, work: impl Fn(A) -> B + Sync + Send) -> Vec<B> {
        match items.len() == 1 {
            true => items.into_iter().map(work).collect(),
            false => self.pool.install(|| items.into_par_iter().map(work).collect()),
        }
    }

    /// Works on each item. Items on one thread may share a scratch value that `init` makes.
    pub fn for_each_init<A: Send, S>(
        self,
        items: Vec<A>,
        init: impl Fn() -> S + Sync + Send,
        work: impl Fn(&mut S, A) + Sync + Send,
    ) {
        match items.len() == 1 {
            true => items.into_iter().for_each(|item| work(&mut init(), item)),
            false => self.pool.install(|| items.into_par_iter().with_max_len(1).for_each_init(init, work)),
        }
    }

    /// A group size of at most `most` that splits `count` items into the same number of groups for every thread.
    pub fn even_share(self, count: usize, most: usize) -> usize {
        count.div_ceil(count.div_ceil(most).next_multiple_of(self.threads()))
    }
}

/// A larger shuffled copy would not stay in the last-level cache.
const MOST_BYTES: u64 = 1 << 23;

#[derive(Default)]
pub(super) struct Shuffled(Mutex<Option<(Key, Arc<Examples>)>>);

/// The data's address, which does not change during a pass, and the order.
type Key = (usize, Order);

impl Shuffled {
    /// The first epoch's examples in their order, if the rounds lie within it and there is `room` for a copy.
    pub fn get(
        &self,
        data: &Examples,
        order: Order,
        rounds: &Range<u32>,
        room: u64,
    ) -> Option<Arc<Examples>> {
        if rounds.end > data.len() || data.bytes() as u64 > MOST_BYTES.min(room) {
            return None;
        }
        let (key, mut kept) = ((std::ptr::from_ref(data).addr(), order), self.0.lock());
        if kept.as_ref().is_none_or(|(own, _)| *own != key) {
            let earlier = kept.take().and_then(|(_, examples)| Arc::into_inner(examples));
            let mut examples = earlier.unwrap_or_else(|| data.empty_like());
            examples.entries.reserve_exact(data.entries.len().saturating_sub(examples.entries.len()));
            examples.lay_out(data, order, 0..data.len(), usize::MAX);
            *kept = Some((key, examples.into()));
        }
        kept.as_ref().map(|(_, examples)| examples.clone())
    }
}
