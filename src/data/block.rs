//! Consecutive entries of a matrix, packed into the narrowest types that hold them exactly.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use memmap2::{MmapMut, MmapOptions};

/// An index and its value.
pub(super) type Pair = (u64, f64);

#[derive(Debug)]
pub(super) struct Block {
    /// The block's range among the matrix's entries.
    pub entries: Range<usize>,
    index_bytes: usize,
    value_bytes: usize,
    /// The values, then the indices. Unlike heap memory, a memory map returns to the system as soon as it is dropped.
    bytes: MmapMut,
}

/// Calls a generic function with the block's index and value types.
macro_rules! typed {
    ($block:expr, $function:ident $arguments:tt) => {
        match ($block.index_bytes, $block.value_bytes) {
            (1, 4) => $function::<u8, f32> $arguments,
            (2, 4) => $function::<u16, f32> $arguments,
            (4, 4) => $function::<u32, f32> $arguments,
            (_, 4) => $function::<u64, f32> $arguments,
            (1, _) => $function::<u8, f64> $arguments,
            (2, _) => $function::<u16, f64> $arguments,
            (4, _) => $function::<u32, f64> $arguments,
            _ => $function::<u64, f64> $arguments,
        }
    };
}

trait Narrow<Wide>: Pod + Into<Wide> {
    fn narrow(wide: Wide) -> Self;
}

macro_rules! narrow {
    ($wide:ty: $($type:ty),+) => {$(
        impl Narrow<$wide> for $type {
            fn narrow(wide: $wide) -> Self {
                wide as Self
            }
        }
    )+};
}

narrow!(u64: u8, u16, u32, u64);
narrow!(f64: f32, f64);

fn write<I: Narrow<u64>, V: Narrow<f64>>(pairs: &[Pair], indices: &mut [u8], values: &mut [u8]) {
    let cells = cast_slice_mut(indices).iter_mut().zip(cast_slice_mut(values));
    for ((index, value), pair) in cells.zip(pairs) {
        (*index, *value) = (I::narrow(pair.0), V::narrow(pair.1));
    }
}

fn read<I: Narrow<u64>, V: Narrow<f64>>(indices: &[u8], values: &[u8], pairs: &mut Vec<Pair>) {
    let cells = cast_slice::<_, I>(indices).iter().zip(cast_slice::<_, V>(values));
    pairs.extend(cells.map(|(&index, &value)| (index.into(), value.into())));
}

fn indices_start(count: usize, value_bytes: usize) -> usize {
    (count * value_bytes).next_multiple_of(size_of::<u64>())
}

impl Block {
    /// Returns `None` if the memory cannot be allocated.
    pub fn pack(first: usize, pairs: &[Pair]) -> Option<Self> {
        let bits = pairs.iter().fold(0, |bits, pair| bits | pair.0);
        let index_bytes = [1, 2, 4].into_iter().find(|bytes| bits >> (8 * bytes) == 0).unwrap_or(8);
        let value_bytes = if pairs.iter().all(|&(_, x)| f64::from(x as f32) == x) { 4 } else { 8 };
        let start = indices_start(pairs.len(), value_bytes);
        let bytes = MmapOptions::new().len(start + pairs.len() * index_bytes).populate().map_anon().ok()?;
        let mut block = Self { entries: first..first + pairs.len(), index_bytes, value_bytes, bytes };
        let (values, indices) = block.bytes.split_at_mut(start);
        typed!(block, write(pairs, indices, values));
        Some(block)
    }

    pub fn unpack(&self, pairs: &mut Vec<Pair>) {
        let (values, indices) = self.bytes.split_at(indices_start(self.entries.len(), self.value_bytes));
        pairs.clear();
        typed!(self, read(indices, values, pairs));
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }
}
