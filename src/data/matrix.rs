//! Sparse rows in f64, stored in blocks that can be freed one by one as the rows become examples.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::block::{Block, Pair};

/// Entries per block: few enough to stay in cache while the block is packed or read.
const BLOCK_ENTRIES: usize = 1 << 15;

pub(super) type Blocks = Vec<Arc<Block>>;

/// Indices ascend within a row, and no value is zero.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "Unpacked", into = "Unpacked")]
pub(super) struct Matrix {
    blocks: Blocks,
    packed_entries: usize,
    packed_bytes: usize,
    /// The entries that are not yet packed into a block.
    tail: Vec<Pair>,
    ends: Vec<usize>,
    largest_index: u64,
    has_index_zero: bool,
}

/// Sorts a row by index. If an index is repeated, returns it as the error.
pub(super) fn sort_row(row: &mut [Pair]) -> Result<(), u64> {
    if row.is_sorted_by(|a, b| a.0 < b.0) {
        return Ok(());
    }
    row.sort_unstable_by_key(|&(index, _)| index);
    row.windows(2).find(|pair| pair[0].0 == pair[1].0).map_or(Ok(()), |pair| Err(pair[0].0))
}

impl Matrix {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn entries(&self) -> usize {
        self.packed_entries + self.tail.len()
    }

    pub fn bytes(&self) -> usize {
        self.packed_bytes + size_of_val(&self.tail[..])
    }

    pub fn largest_index(&self) -> u64 {
        self.largest_index
    }

    pub fn has_index_zero(&self) -> bool {
        self.has_index_zero
    }

    /// Where a row lies among the entries.
    pub fn span(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]
    }

    /// Adds a row whose indices ascend.
    pub fn push(&mut self, row: impl IntoIterator<Item = Pair>) {
        let start = self.tail.len();
        self.tail.extend(row);
        if self.tail[start..].iter().fold(false, |found, pair| found | (pair.1 == 0.0)) {
            let mut end = start;
            for at in start..self.tail.len() {
                let pair = self.tail[at];
                self.tail[end] = pair;
                end += usize::from(pair.1 != 0.0);
            }
            self.tail.truncate(end);
        }
        if let (Some(first), Some(last)) = (self.tail.get(start), self.tail.last()) {
            self.has_index_zero |= first.0 == 0;
            self.largest_index = self.largest_index.max(last.0);
        }
        self.ends.push(self.entries());
        if self.tail.len() >= BLOCK_ENTRIES
            && let Some(block) = Block::pack(self.packed_entries, &self.tail)
        {
            (self.packed_entries, self.packed_bytes) = (block.entries.end, self.packed_bytes + block.bytes());
            self.blocks.push(Arc::new(block));
            self.tail.clear();
        }
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let (mut selected, mut cursor) = (Self::default(), self.cursor());
        if rows.is_sorted() {
            rows.iter().for_each(|&row| selected.push(cursor.row(row).iter().copied()));
        } else {
            // A cursor would unpack a whole block for each row.
            let mut entries = Vec::with_capacity(self.entries());
            self.for_each(0..self.len(), |pair| entries.push(pair));
            rows.iter().for_each(|&row| selected.push(entries[self.span(row)].iter().copied()));
        }
        selected
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { matrix: self, blocks: Cow::Borrowed(&self.blocks), loaded: 0..0, pairs: Vec::new() }
    }

    /// Moves the blocks out of the matrix. After this, only [`Self::using_up`] can read the rows.
    pub fn take_blocks(&mut self) -> Blocks {
        std::mem::take(&mut self.blocks)
    }

    /// A cursor that frees each block once it has unpacked it. Rows must be read in ascending order.
    pub fn using_up(&self, blocks: Blocks) -> Cursor<'_> {
        Cursor { blocks: Cow::Owned(blocks), ..self.cursor() }
    }

    /// Visits each entry of some rows.
    pub fn for_each(&self, rows: impl IntoIterator<Item = usize>, mut visit: impl FnMut(Pair)) {
        let mut cursor = self.cursor();
        rows.into_iter().for_each(|row| cursor.row(row).iter().copied().for_each(&mut visit));
    }
}

/// Reads rows, fastest in order.
pub(super) struct Cursor<'a> {
    matrix: &'a Matrix,
    blocks: Cow<'a, [Arc<Block>]>,
    loaded: Range<usize>,
    pairs: Vec<Pair>,
}

impl Cursor<'_> {
    /// Whether reading frees the blocks, so that their memory is available for the converted rows.
    pub fn frees(&self) -> bool {
        matches!(&self.blocks, Cow::Owned(blocks) if blocks.iter().all(|block| Arc::strong_count(block) == 1))
    }

    pub fn row(&mut self, row: usize) -> &[Pair] {
        let span = self.matrix.span(row);
        if let Some(start) = span.start.checked_sub(self.matrix.packed_entries) {
            return &self.matrix.tail[start..][..span.len()];
        }
        if !self.loaded.contains(&span.start) {
            let at = self.blocks.partition_point(|block| block.entries.end <= span.start);
            self.blocks[at].unpack(&mut self.pairs);
            self.loaded = self.blocks[at].entries.clone();
            if let Cow::Owned(blocks) = &mut self.blocks {
                blocks.drain(..=at);
            }
        }
        &self.pairs[span.start - self.loaded.start..][..span.len()]
    }
}

#[derive(Serialize, Deserialize)]
struct Unpacked {
    entries: Vec<Pair>,
    ends: Vec<usize>,
}

impl From<Matrix> for Unpacked {
    fn from(matrix: Matrix) -> Self {
        let mut entries = Vec::with_capacity(matrix.entries());
        matrix.for_each(0..matrix.len(), |pair| entries.push(pair));
        Self { entries, ends: matrix.ends }
    }
}

impl From<Unpacked> for Matrix {
    fn from(Unpacked { entries, ends }: Unpacked) -> Self {
        let mut matrix = Self::default();
        for (&start, &end) in [0].iter().chain(&ends).zip(&ends) {
            matrix.push(entries.get(start..end).unwrap_or_default().iter().copied());
        }
        matrix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_back_exactly_from_blocks_of_every_width() {
        let row = |at: u64| {
            let (shift, unit) =
                ([0, 8, 20, 50][(at / 3000 % 4) as usize], [0.5, 0.1][(at / 12_000) as usize]);
            Vec::from_iter((0..at % 61).map(|index| (index << shift, unit * (index + at) as f64)))
        };
        let mut matrix = Matrix::default();
        (0..24_000).for_each(|at| matrix.push(row(at)));
        assert!(matrix.blocks.len() > 16 && matrix.bytes() < 11 * matrix.entries());
        let (copy, blocks) = (Matrix::from(Unpacked::from(matrix.clone())), matrix.take_blocks());
        for mut cursor in [copy.cursor(), matrix.using_up(blocks)] {
            (0..24_000).for_each(|at| assert_eq!(cursor.row(at as usize), row(at)));
        }
    }
}
