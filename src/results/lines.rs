//! Formats rows as CSV. A million rows have about thirty million cells, so this avoids the cost of `Display`.

use super::Cell;
use crate::words::shortest;

/// The size of the cache of formatted numbers. Parameter values and rates repeat often.
const REMEMBERED: usize = 256;

pub(super) fn csv_lines(rows: impl IntoIterator<Item = Vec<Cell>>) -> Vec<u8> {
    let (mut lines, mut rows) = (Vec::new(), rows.into_iter());
    // Each entry has a number's bits, and the start and end of its text in `lines`.
    let mut seen = [(0, 0, 0); REMEMBERED];
    while let Some(row) = rows.next() {
        let is_first = lines.is_empty();
        for cell in &row {
            match *cell {
                Cell::Empty => {}
                Cell::Integer(value) => lines.extend(itoa::Buffer::new().format(value).as_bytes()),
                Cell::Number(value) if f64::from(value as u32).to_bits() == value.to_bits() => {
                    lines.extend(itoa::Buffer::new().format(value as u32).as_bytes());
                }
                Cell::Number(value) => {
                    let bits = value.to_bits();
                    let place = &mut seen[(bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize];
                    if place.0 == bits {
                        lines.extend_from_within(place.1..place.2);
                    } else {
                        let start = lines.len();
                        lines.extend(shortest(&mut ryu::Buffer::new(), value).as_bytes());
                        *place = (bits, start, lines.len());
                    }
                }
                Cell::Text(ref text) => push_text(&mut lines, text),
            }
            lines.push(b',');
        }
        lines.pop();
        lines.push(b'\n');
        if is_first {
            lines.reserve(lines.len() * rows.size_hint().0 * 5 / 4);
        }
    }
    lines
}

fn push_text(lines: &mut Vec<u8>, text: &str) {
    // A spreadsheet would run text that starts like a formula.
    let guard = if text.starts_with(['+', '-', '=', '@']) { " " } else { "" };
    if guard.is_empty() && !text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n')) {
        lines.extend(text.as_bytes());
    } else {
        let mut writer =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(&mut *lines);
        // Writing to memory does not fail.
        let _ = writer.write_record([format!("{guard}{text}")]);
        drop(writer);
        lines.pop();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_number_is_written_as_its_cell_displays(any: Vec<f64>, whole: Vec<i64>, small: Vec<i8>) {
            let whole = whole.iter().map(|&value| (value >> (value & 63)) as f64);
            let small = small.iter().map(|&value| f64::from(value) / 8.0);
            let row = Vec::from_iter(any.into_iter().chain(whole).chain(small).chain([0.0, -0.0]).map(Cell::Number));
            let line = Vec::from_iter(row.iter().map(Cell::to_string)).join(",") + "\n";
            prop_assert_eq!(csv_lines([row.clone(), row]), line.repeat(2).into_bytes());
        }
    }
}
