//! The distinct texts of a column.

use compact_str::CompactString;
use foldhash::HashMap;

#[derive(Default)]
pub(in crate::data) struct Spellings {
    /// Each text's index and count. A short text lies in the table itself, so that a lookup misses the cache only once.
    places: HashMap<CompactString, (usize, usize)>,
    /// Estimated memory use.
    pub bytes: usize,
}

impl Spellings {
    /// Counts one occurrence of `text`, and returns its index in order of first appearance.
    pub fn meet(&mut self, text: &str) -> usize {
        const BOOKKEEPING: usize = 160;
        if let Some((place, count)) = self.places.get_mut(text) {
            *count += 1;
            return *place;
        }
        self.bytes += 2 * text.len() + BOOKKEEPING;
        self.places.insert(text.into(), (self.places.len(), 1));
        self.places.len() - 1
    }

    /// Each text and its count, in order of first appearance.
    pub fn list(&self) -> Vec<(&str, usize)> {
        let mut list = vec![("", 0); self.places.len()];
        self.places.iter().for_each(|(text, &(place, count))| list[place] = (text, count));
        list
    }
}
