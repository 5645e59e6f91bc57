//! The label column, in which a comma may mark decimals or separate labels.

use super::Header;
use super::notation::{Evidence, Notation};
use super::spellings::Spellings;
use crate::data::labels::Label;
use crate::data::{Labels, Remarks, Task};
use crate::error::Result;

enum Cell {
    Number(f64),
    /// An index into the column's spellings.
    Text(usize),
}

#[derive(Default)]
pub(super) struct LabelColumn {
    cells: Vec<Cell>,
    pub spellings: Spellings,
    /// The line on which each spelling first occurs.
    first_lines: Vec<usize>,
}

impl LabelColumn {
    pub fn push_number(&mut self, number: f64) {
        self.cells.push(Cell::Number(number));
    }

    pub fn push_text(&mut self, text: &str, line: usize) {
        let place = self.spellings.meet(text);
        self.first_lines.extend((place == self.first_lines.len()).then_some(line));
        self.cells.push(Cell::Text(place));
    }

    pub fn is_text(&self) -> bool {
        !self.first_lines.is_empty()
    }

    fn lists_whole_numbers(&self, texts: &[(&str, usize)]) -> bool {
        texts.iter().all(|(text, _)| text.split(',').all(|part| part.trim().parse::<u64>().is_ok()))
            && self.cells.iter().all(|cell| !matches!(cell, Cell::Number(x) if *x < 0.0 || x.fract() != 0.0))
    }

    /// Builds the labels. `evidence` is what the other columns show about the decimal mark.
    pub fn conclude(
        &self,
        header: &Header,
        column: usize,
        task: Option<Task>,
        mut evidence: Evidence,
        remarks: &mut Remarks,
    ) -> Result<Labels> {
        let (texts, others_have_commas) = (self.spellings.list(), evidence.has_comma());
        let may_be_lists = self.is_text() && self.lists_whole_numbers(&texts);
        // True for text such as `1,2,3`, whose commas can be neither decimal marks nor thousands separators.
        let is_no_number =
            |text: &str| text.matches(',').count() > 1 && text.split(',').skip(1).any(|part| part.len() != 3);
        let are_lists = task
            .map_or(may_be_lists && texts.iter().any(|(text, _)| is_no_number(text)), |task| {
                task == Task::Multilabel
            });
        for ((text, _), &line) in texts.iter().zip(&self.first_lines).filter(|_| !are_lists) {
            evidence.parse(text, || header.place(line, column));
        }
        let notation = evidence.notation(header.has_semicolons)?;
        if notation == Notation::Comma && task.is_none() && may_be_lists && !others_have_commas {
            remarks.warnings.push(format!(
                "the commas in {} are read as decimal marks; if they separate labels, pass --task=multilabel",
                header.describe(column)
            ));
        }
        let (are_lists, mut labels) =
            (are_lists || (may_be_lists && notation == Notation::Point), Labels::default());
        let read = |text| notation.parse(text).map_or_else(|| Label::parse(text), Label::number);
        let singles = Vec::from_iter(texts.iter().map(|&(text, _)| read(text)));
        for cell in &self.cells {
            match *cell {
                Cell::Number(number) => labels.push([Label::number(number)]),
                Cell::Text(place) if are_lists => labels.push_list(texts[place].0),
                Cell::Text(place) => labels.push([singles[place].clone()]),
            }
        }
        Ok(labels)
    }
}
