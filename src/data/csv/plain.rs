//! The fast path, for lines that have no quotes and exactly the table's number of cells.
//! Without this splitter, reading a numeric CSV file takes about 40% longer.

use std::borrow::Cow;
use std::ops::Range;

use crate::data::table::{Batch, has_point, plain_number};
use crate::words::{WINDOW, short_number};

pub(super) struct Plain {
    /// The lines, preceded by [`WINDOW`] bytes of padding that end with a line break.
    text: String,
    /// The offset of each delimiter and line break.
    breaks: Vec<u32>,
    /// Every cell's value, or NaN if it is not a plain number, as in [`Batch::numbers`].
    numbers: Vec<f64>,
    cells: usize,
    first_line: usize,
}

/// A mask with one bit per byte, set where the byte is the delimiter or a line break.
fn breaks_in(bytes: [u8; 8], delimiter: u8) -> u64 {
    const EACH: u64 = u64::MAX / 255;
    let differs = |byte: u8| {
        let difference = u64::from_le_bytes(bytes) ^ (EACH * u64::from(byte));
        ((difference & (EACH * 0x7f)) + EACH * 0x7f) | difference
    };
    ((!(differs(delimiter) & differs(b'\n')) >> 7) & EACH).wrapping_mul(0x0102_0408_1020_4080) >> 56
}

impl Plain {
    /// Returns `None` unless every line has exactly `cells` cells.
    pub fn split(lines: &str, first_line: usize, delimiter: u8, cells: usize) -> Option<Self> {
        const BLOCK: usize = u64::BITS as usize;
        let text = [&" ".repeat(WINDOW - 1), "\n", lines, &" ".repeat(BLOCK)].concat();
        u32::try_from(text.len()).ok()?;
        let (bytes, rows) = (text.as_bytes(), memchr::memchr_iter(b'\n', lines.as_bytes()).count());
        let mut breaks = Vec::with_capacity(lines.len().min(rows * cells) + 1);
        for (block, start) in bytes.as_chunks::<BLOCK>().0.iter().zip((0..).step_by(BLOCK)) {
            let words = block.as_chunks().0.iter().enumerate();
            let mut found =
                words.fold(0, |found, (at, &word)| found | breaks_in(word, delimiter) << (8 * at));
            while found != 0 {
                breaks.push(start + found.trailing_zeros());
                found &= found - 1;
            }
        }
        if breaks.len() != rows * cells + 1
            || breaks.iter().step_by(cells).any(|&at| bytes[at as usize] != b'\n')
        {
            return None;
        }
        let spans = || breaks.windows(2).map(|ends| ends[0] as usize + 1..ends[1] as usize);
        let short = |span: Range<usize>| match bytes[span.start..] {
            // `plain_number` looks into a leading zero. One test of both bytes is a branch that the processor can predict.
            [first, second, ..] if (first == b'0') & second.is_ascii_digit() => None,
            _ => short_number(bytes[..span.end].last_chunk()?, span.len()),
        };
        // Parsing and dividing are separate passes, so that the processor can overlap more cells in each pass.
        let parts = Vec::from_iter(
            spans().map(|span| short(span.clone()).unwrap_or_else(|| (plain_number(&bytes[span]), 1.0))),
        );
        let numbers = parts.iter().map(|(digits, power)| digits / power).collect();
        Some(Self { text, breaks, numbers, cells, first_line })
    }

    pub fn truncate(&mut self, rows: usize) {
        self.breaks.truncate(rows.saturating_mul(self.cells).saturating_add(1));
    }

    fn span(&self, row: usize, columns: Range<usize>) -> Range<usize> {
        let first = row * self.cells;
        self.breaks[first + columns.start] as usize + 1..self.breaks[first + columns.end] as usize
    }
}

impl Batch for Plain {
    fn rows(&self) -> usize {
        (self.breaks.len() - 1) / self.cells
    }

    fn numbers(&self, rows: Range<usize>, columns: &[usize], numbers: &mut [f64]) {
        for (row, numbers) in rows.zip(numbers.chunks_mut(columns.len().max(1))) {
            let own = &self.numbers[row * self.cells..];
            numbers.iter_mut().zip(columns).for_each(|(number, &column)| *number = own[column]);
        }
    }

    fn cell(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.text[self.span(row, column..column + 1)].trim().into()
    }

    fn number(&self, row: usize) -> usize {
        self.first_line + row
    }

    fn has_point(&self, row: usize, columns: &[usize]) -> bool {
        self.text[self.span(row, 0..self.cells)].contains('.')
            && columns.iter().any(|&at| has_point(&self.cell(row, at)))
    }
}
