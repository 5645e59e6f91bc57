//! A table's column names and declared types, known before its rows are encoded.

use std::collections::HashMap;

use crate::data::Remarks;
use crate::data::dataset::Origin;
use crate::data::source::Heading;
use crate::error::{Result, excerpt, input_error, refuse, unknown};

/// A column's type, as declared by the file format.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::data) enum Declared {
    /// The type is inferred from the cells.
    Open,
    Numbers,
    /// Strings. As a feature they are inferred like cells of no type, but as labels they keep their spelling.
    Text,
    /// A fixed set of strings, or of numbers.
    Categories {
        are_text: bool,
    },
    /// Dates, times or periods.
    Dates,
    /// A data frame's row names.
    Index,
    /// An empty column without a name.
    Spacer,
    /// A type that cannot be turned into features.
    Unusable(String),
}

/// The names that pandas, pyarrow and readr give to an index.
pub(in crate::data) fn is_index_name(name: &str) -> bool {
    ["", "...1"].contains(&name) || name.starts_with("Unnamed: ") || name.starts_with("__index_level_")
}

pub(in crate::data) struct Header {
    pub origin: Origin,
    names: Option<Vec<String>>,
    /// The position of each column name, or `None` if several columns have that name.
    positions: HashMap<String, Option<usize>>,
    pub declared: Vec<Declared>,
    pub has_semicolons: bool,
    /// True if the format has its own marker for missing cells, so that a word such as `NA` is a real value.
    pub is_literal: bool,
    /// The number of label columns that the file declares: the first ones, or if negative the last.
    pub label_columns: Option<isize>,
    pub remarks: Remarks,
}

impl Header {
    pub fn new(origin: Origin, names: Option<Vec<String>>, declared: Vec<Declared>) -> Self {
        let mut positions = HashMap::new();
        for (position, name) in names.iter().flatten().enumerate() {
            positions.entry(name.trim().to_owned()).and_modify(|own| *own = None).or_insert(Some(position));
        }
        let (has_semicolons, is_literal, label_columns, remarks) = Default::default();
        Self { origin, names, positions, declared, has_semicolons, is_literal, label_columns, remarks }
    }

    pub fn file(&self) -> &str {
        self.origin.name()
    }

    pub fn width(&self) -> usize {
        self.declared.len()
    }

    pub fn name(&self, column: usize) -> Option<&str> {
        Some(self.names.as_ref()?.get(column)?)
    }

    pub fn has(&self, name: &str) -> bool {
        self.positions.contains_key(name.trim())
    }

    /// How an option names a column: by its name if that is safe in a comma list, or else by its number.
    pub fn option_name(&self, column: usize) -> String {
        let is_safe = |name: &&str| !name.is_empty() && !name.contains(',') && self.find(name) == Ok(column);
        self.name(column).filter(is_safe).map_or_else(|| (column + 1).to_string(), String::from)
    }

    pub fn heading(&self, position: usize) -> Heading {
        Heading { position, name: self.name(position).map(String::from) }
    }

    /// A column by its name, or by its number from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let (file, width) = (self.file(), self.width());
        match (self.positions.get(name.trim()), name.parse::<usize>(), &self.names) {
            (Some(&Some(position)), ..) => Ok(position),
            (Some(None), ..) => {
                refuse!(
                    "{file}: several columns are named `{}`; give the column's number instead",
                    excerpt(name)
                )
            }
            (None, Ok(number), _) if (1..=width).contains(&number) => Ok(number - 1),
            (None, Err(_), Some(names)) => {
                Err(unknown("column", name, &Vec::from_iter(names.iter().map(String::as_str))).at(file))
            }
            _ => Err(input_error!(
                "{file}: no column is named `{}`; give a number from 1 to {width}",
                excerpt(name)
            )),
        }
    }

    pub fn describe(&self, column: usize) -> String {
        match self.name(column) {
            None | Some("") => format!("column {}", column + 1),
            Some(name) if self.origin.format().is_none() => format!("column `{}`", excerpt(name)),
            Some(name) => format!("column {} (`{}`)", column + 1, excerpt(name)),
        }
    }

    pub fn place(&self, number: usize, column: usize) -> String {
        format!("{}, {}", self.origin.place(number), self.describe(column))
    }
}
