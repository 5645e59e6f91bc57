//! A small data set in a stream's order, kept from wave to wave of a pass.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::data::{Examples, Order};

/// More than this would not stay in the last level of cache.
const MOST_BYTES: u64 = 1 << 23;

#[derive(Default)]
pub(super) struct Shuffled(Mutex<Option<(Key, Arc<Examples>)>>);

/// Where the data lies, which does not change during a pass, and the order.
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
