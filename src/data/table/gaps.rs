//! Which cells are missing, and how many there were.

use std::collections::BTreeMap;

use super::{Header, cells};
use crate::data::Remarks;
use crate::error::excerpt;
use crate::words::{counted, parse_number};

pub(super) struct Gaps {
    /// The markers for a missing cell, or `None` for the defaults.
    marks: Option<Vec<String>>,
    numbers: Vec<f64>,
    /// For each column: the number of missing cells, and the first non-empty marker seen.
    met: BTreeMap<usize, (usize, String)>,
}

impl Gaps {
    pub fn new(marks: Option<&[String]>) -> Self {
        let split = |marks: &[String]| {
            Vec::from_iter(marks.iter().flat_map(|list| list.split(',')).map(|mark| mark.trim().to_owned()))
        };
        let marks = marks.map(split);
        let numbers = marks.iter().flatten().filter_map(|mark| parse_number(mark)).collect();
        Self { marks, numbers, met: BTreeMap::new() }
    }

    pub fn has_numeric_marks(&self) -> bool {
        !self.numbers.is_empty()
    }

    /// Sets numbers that may be markers to NaN, for the slow path. Compares in f32, since an f32 column rounds its markers.
    pub fn hide_marks(&self, numbers: &mut [f64]) {
        for &mark in &self.numbers {
            numbers
                .iter_mut()
                .filter(|number| **number as f32 == mark as f32)
                .for_each(|number| *number = f64::NAN);
        }
    }

    pub fn is_missing(&self, cell: &str) -> bool {
        let Some(marks) = &self.marks else { return cells::is_missing(cell) };
        cell.is_empty()
            || marks.iter().any(|mark| mark == cell)
            || (!self.numbers.is_empty()
                && parse_number(cell).is_some_and(|number| self.numbers.contains(&number)))
    }

    /// The advice to append to an error about a missing cell.
    pub fn way_out(&self, cell: &str) -> String {
        if cell.is_empty() || self.marks.is_some() {
            return String::new();
        }
        format!(". If `{}` is a real value, pass --na ''", excerpt(cell))
    }

    pub fn count(&mut self, column: usize, cell: &str) {
        let (count, mark) = self.met.entry(column).or_default();
        *count += 1;
        if mark.is_empty() {
            mark.push_str(cell);
        }
    }

    pub fn has_met(&self, column: usize) -> bool {
        self.met.contains_key(&column)
    }

    pub fn forget(&mut self, column: usize) {
        self.met.remove(&column);
    }

    /// Reports the missing cells. A marker such as `NA` in a text column gets a warning, since it may be a real value.
    pub fn report(&self, header: &Header, is_text: impl Fn(usize) -> bool, remarks: &mut Remarks) {
        const MOST_NAMED: usize = 8;
        let cells = |column, count| format!("{} of {}", counted(count, "cell"), header.describe(column));
        let mut named = Vec::new();
        for (&column, (count, mark)) in &self.met {
            match self.way_out(mark) {
                way_out if is_text(column) && !way_out.is_empty() && mark != "?" => {
                    let warning =
                        format!("{}: {} counted as missing{way_out}", header.file(), cells(column, *count));
                    remarks.warnings.push(warning);
                }
                _ => named.push(cells(column, *count)),
            }
        }
        if named.len() > MOST_NAMED {
            let more = format!("and cells of {}", counted(named.len() - MOST_NAMED, "more column"));
            named.splice(MOST_NAMED.., [more]);
        }
        remarks
            .notes
            .extend((!named.is_empty()).then(|| format!("counted as missing: {}", named.join(", "))));
    }
}
