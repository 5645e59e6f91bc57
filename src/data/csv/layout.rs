//! Finds the table in a file: any title rows above it, and its header.

use super::cells::{is_missing, looks_numeric};
use super::records::{Record, SAMPLE, mode, split};
use crate::data::dataset::is_in_range;
use crate::data::source::{Heading, Schema};
use crate::data::{DataOptions, Remarks};
use crate::error::{Result, excerpt, input_error, refuse, unknown};
use crate::words::{counted, leading_number};

pub(super) struct Table<'a> {
    pub file: &'a str,
    header: Option<Record>,
    pub delimiter: u8,
    pub width: usize,
    pub records: Vec<Record>,
    /// Columns whose every cell is a plain number, which need no closer look; and the cells' values, row after row.
    plain: Vec<bool>,
    numbers: Vec<f64>,
}

impl<'a> Table<'a> {
    pub fn read(
        text: &str,
        file: &'a str,
        options: &DataOptions,
        schema: Option<&Schema>,
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let (delimiter, records) = split(text);
        let wanted = options.rows.map_or(usize::MAX, |rows| rows.saturating_add(SAMPLE));
        let records: Vec<_> = records.take(wanted).collect();
        let (cells, _) = mode(records.iter().take(SAMPLE).map(|record| record.cells.len()));
        let regular = records.iter().filter(|record| record.cells.len() == cells);
        let width = regular.map(Record::used).max().unwrap_or(0);
        if width < if schema.is_some() { 1 } else { 2 } {
            refuse!(
                "{file}: there is no table here; give a label and features, separated by commas, semicolons or tabs"
            );
        }
        let mut table =
            Self { file, header: None, delimiter, width, records, plain: Vec::new(), numbers: Vec::new() };
        table.skip_titles(remarks);
        let names =
            || schema.iter().flat_map(|schema| &schema.columns).map(|column| column.heading.name.as_deref());
        let has_names = |first: &Record| names().all(|name| first.filled().any(|cell| Some(cell) == name));
        let is_known =
            (names().next().is_some() && table.records.first().is_some_and(has_names)).then_some(true);
        if is_known.or(options.header).map_or_else(|| table.has_header(options), Ok)?
            && !table.records.is_empty()
        {
            table.header = Some(table.records.remove(0));
        } else {
            remarks.notes.push(
                "there is no header, so the first row is an example; --header true says otherwise".into(),
            );
        }
        table.records.truncate(options.rows.unwrap_or(usize::MAX));
        table.check_shape()?;
        remarks.warnings.extend(table.about_row_numbers(options).filter(|_| schema.is_none()));
        table.parse_plain_columns();
        Ok(table)
    }

    pub fn parse_plain_columns(&mut self) {
        self.plain = vec![true; self.width];
        self.numbers = Vec::with_capacity(self.records.len() * self.width);
        for record in &self.records {
            for (cell, is_plain) in record.cells.as_byte_record().iter().zip(&mut self.plain) {
                let cell = cell.trim_ascii();
                let number = leading_number(cell)
                    .filter(|&(_, length)| *is_plain && length == cell.len())
                    .map(|found| found.0);
                *is_plain = number.is_some_and(is_in_range);
                self.numbers.push(number.unwrap_or(0.0));
            }
        }
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.records.iter().map(move |record| record.cell(column))
    }

    pub fn is_plain(&self, column: usize) -> bool {
        self.plain[column]
    }

    /// The values of a row's cells, which hold for the plain columns.
    pub fn numbers(&self, row: usize) -> &[f64] {
        &self.numbers[row * self.width..][..self.width]
    }

    pub fn heading(&self, position: usize) -> Heading {
        Heading { position, name: self.header.as_ref().map(|header| header.cell(position).into()) }
    }

    /// A title fills at most half of a row, and starts with words.
    fn skip_titles(&mut self, remarks: &mut Remarks) {
        let is_title = |record: &&Record| {
            let short =
                record.cells.len() < self.width || (self.width > 2 && 2 * record.used() <= self.width);
            let lone = record.used() == 1 && record.cell(0).contains(' ');
            (short || lone)
                && !looks_numeric(record.cell(0))
                && 2 * record.filled().count() <= self.width.max(4)
                || record.cell(0).starts_with("# ") && record.used() != self.width
        };
        let titles = self.records.iter().take_while(is_title).count();
        if titles > 0 {
            self.records.drain(..titles);
            remarks.notes.push(format!("skipped {} above the table", counted(titles, "title row")));
        }
    }

    /// Whether at least half of the cells present in a column are numbers.
    pub fn is_numeric(&self, records: &[Record], column: usize) -> bool {
        let present = || records.iter().map(|record| record.cell(column)).filter(|cell| !is_missing(cell));
        2 * present().filter(|cell| looks_numeric(cell)).count() >= present().count()
    }

    fn has_header(&self, options: &DataOptions) -> Result<bool> {
        let [first, rest @ ..] = &self.records[..] else { return Ok(false) };
        let rest = &rest[..rest.len().min(SAMPLE)];
        let names_column = |name: &String| !looks_numeric(name) && first.filled().any(|cell| cell == name);
        if options.label.iter().chain(&options.weight).chain(&options.ignore).any(names_column) {
            return Ok(true);
        }
        let (numeric, text): (Vec<_>, Vec<_>) =
            (0..self.width).partition(|&column| self.is_numeric(rest, column));
        let recurs = |&column: &usize| rest.iter().any(|record| record.cell(column) == first.cell(column));
        let numbers = numeric.iter().filter(|&&column| looks_numeric(first.cell(column))).count();
        let is_word =
            |&&column: &&usize| !is_missing(first.cell(column)) && !looks_numeric(first.cell(column));
        let counts_from = |start: usize| {
            self.width > 3 && (start..self.width).all(|at| first.cell(at) == (at - start).to_string())
        };
        let doubt = "so this row could be a header or an example; pass --header true or --header false";
        match (numeric.iter().find(is_word), numbers) {
            (Some(_), 0) => Ok(true),
            (Some(&column), _) => {
                let cell = excerpt(first.cell(column));
                refuse!("{}: `{cell}` is a word among numbers, {doubt}", self.place(first, column))
            }
            // As pandas writes a frame with an index and no names.
            (None, _) if first.cell(0).is_empty() && counts_from(1) => Ok(true),
            (None, _) if counts_from(0) => {
                refuse!("{}: the cells count from 0, {doubt}", self.place(first, 0))
            }
            (None, 0) => Ok(!text.is_empty() && !text.iter().any(recurs)),
            (None, _) => Ok(false),
        }
    }

    fn check_shape(&self) -> Result<()> {
        for record in &self.records {
            if record.cells.len() < self.width || record.used() > self.width {
                refuse!(
                    "{}, line {}: this row has {}, but the table has {} columns; correct or remove it, and check that \
                     quotes are closed",
                    self.file,
                    record.line,
                    counted(record.cells.len(), "cell"),
                    self.width
                );
            }
            if self.header.as_ref().is_some_and(|header| header.filled().eq(record.filled())) {
                refuse!("{}, line {}: the header is repeated here; remove this row", self.file, record.line);
            }
        }
        Ok(())
    }

    fn about_row_numbers(&self, options: &DataOptions) -> Option<String> {
        let is_first = |name: &str| self.find(name) == Ok(0);
        let is_settled =
            options.label.iter().chain(&options.weight).chain(&options.ignore).any(|name| is_first(name));
        // A name wins over a number, and another column may be named 1.
        let name = if is_first("1") { "1" } else { "''" };
        (self.header.as_ref()?.cell(0).is_empty() && !is_settled)
            .then(|| format!("column 1 has no name; if it only numbers the rows, pass --ignore {name}"))
    }

    pub fn find_by_name(&self, name: &str) -> Result<usize> {
        if self.header.as_ref().is_some_and(|header| header.filled().any(|cell| cell == name)) {
            return self.find(name);
        }
        refuse!("{}: the training file's column `{}` is missing; add it", self.file, excerpt(name))
    }

    /// A column by its name, or by its number from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let names: Vec<_> =
            self.header.iter().flat_map(|header| (0..self.width).map(|at| header.cell(at))).collect();
        if names.iter().filter(|&&known| known == name).count() > 1 {
            refuse!(
                "{}: several columns are named `{}`; give the column's number instead",
                self.file,
                excerpt(name)
            );
        }
        let by_number = name.parse::<usize>().ok().filter(|number| (1..=self.width).contains(number));
        names.iter().position(|&known| known == name).or(by_number.map(|number| number - 1)).ok_or_else(
            || {
                match self.header {
                    Some(_) if name.parse::<usize>().is_err() => unknown("column", name, &names),
                    _ => input_error!(
                        "no column is named `{}`; give a number from 1 to {}",
                        excerpt(name),
                        self.width
                    ),
                }
                .at(self.file)
            },
        )
    }

    pub fn describe(&self, column: usize) -> String {
        match self.header.as_ref().map(|header| header.cell(column)) {
            None | Some("") => format!("column {}", column + 1),
            Some(name) => format!("column {} (`{}`)", column + 1, excerpt(name)),
        }
    }

    pub fn place(&self, record: &Record, column: usize) -> String {
        format!("{}, line {}, {}", self.file, record.line, self.describe(column))
    }
}
