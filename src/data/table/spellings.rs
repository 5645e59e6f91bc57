//! The distinct texts of a column.

use foldhash::HashMap;

#[derive(Default)]
pub(in crate::data) struct Spellings {
    places: HashMap<Box<str>, usize>,
    counts: Vec<usize>,
    /// Estimated memory use.
    pub bytes: usize,
}

impl Spellings {
    /// Counts one occurrence of `text`, and returns its index in order of first appearance.
    pub fn meet(&mut self, text: &str) -> usize {
        const BOOKKEEPING: usize = 160;
        let place = self.places.get(text).copied().unwrap_or_else(|| {
            self.places.insert(text.into(), self.counts.len());
            self.counts.push(0);
            self.bytes += 2 * text.len() + BOOKKEEPING;
            self.counts.len() - 1
        });
        self.counts[place] += 1;
        place
    }

    /// Each text and its count, in order of first appearance.
    pub fn list(&self) -> Vec<(&str, usize)> {
        let mut list = vec![("", 0); self.counts.len()];
        self.places.iter().for_each(|(text, &place)| list[place] = (text, self.counts[place]));
        list
    }
}
