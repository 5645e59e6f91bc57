//! Reads an option's value from a flag, a file or Python, and writes it back as TOML.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use ndarray::Array2;
use toml::Value;
use toml::de::DeValue;

use super::{Curves, Memory, Models, Rates, Search};
use crate::data::{ClassWeight, Costs, Format, Missing, Scale, Split, Task, TextEncoding};
use crate::error::{Error, ErrorKind, Result, excerpt, input_error, refuse};
use crate::words::parse_number;

/// A value before its option gives it a type.
#[derive(Debug, Clone)]
pub enum Given {
    /// True or false.
    Truth(bool),
    /// A string or a number, as it was written.
    Text(OsString),
    /// Several values.
    List(Vec<Given>),
    /// Values by name.
    Table(Vec<(String, Given)>),
    /// The name of a TOML type that no option accepts.
    Other(&'static str),
}

impl From<&DeValue<'_>> for Given {
    fn from(value: &DeValue) -> Self {
        match value {
            DeValue::Boolean(truth) => Self::Truth(*truth),
            DeValue::String(text) => Self::Text(text.as_ref().into()),
            DeValue::Float(number) => Self::Text(number.as_str().into()),
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_or(Self::Other("oversized integer"), |number| Self::Text(number.to_string().into())),
            DeValue::Array(items) => Self::List(items.iter().map(|item| item.get_ref().into()).collect()),
            DeValue::Table(table) => Self::Table(
                table.iter().map(|(key, item)| (key.get_ref().to_string(), item.get_ref().into())).collect(),
            ),
            other => Self::Other(other.type_str()),
        }
    }
}

/// A value, and the folder that relative paths in it are resolved against.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub given: &'a Given,
    pub folder: &'a Path,
}

impl<'a> Input<'a> {
    fn scalar(self) -> Result<&'a OsString> {
        let (kind, found) = match self.given {
            Given::Text(text) => return Ok(text),
            Given::Truth(_) => (ErrorKind::Input, "boolean"),
            Given::List(_) => (ErrorKind::ListForOne, "array"),
            Given::Table(_) => (ErrorKind::Input, "table"),
            Given::Other(found) => (ErrorKind::Input, *found),
        };
        Err(Error::new(kind, format!("expected a number or a quoted string, found this {found}; correct it")))
    }

    fn items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        let Given::List(items) = self.given else { return None };
        Some(items.iter().map(move |given| Self { given, ..self }))
    }

    pub fn text(self) -> Result<String> {
        self.scalar()?.to_str().map(String::from).ok_or_else(|| input_error!("this is not UTF-8; correct it"))
    }

    pub fn texts(self) -> Result<Vec<String>> {
        self.items().map_or_else(|| Ok(vec![self.text()?]), |items| items.map(Self::text).collect())
    }

    /// A comma-separated list, given either as one value or as several.
    pub fn joined(self) -> Result<String> {
        Ok(self.texts()?.join(","))
    }

    pub fn path(self) -> Result<PathBuf> {
        let path = self.scalar()?;
        Ok(if path == "-" { path.into() } else { self.folder.join(path) })
    }

    pub fn paths(self) -> Result<Vec<PathBuf>> {
        self.items().map_or_else(|| Ok(vec![self.path()?]), |items| items.map(Self::path).collect())
    }

    pub fn truth(self) -> Result<bool> {
        let Given::Truth(truth) = *self.given else {
            refuse!("expected true or false, without quotes; correct it")
        };
        Ok(truth)
    }

    pub fn word<T: FromStr<Err = Error>>(self) -> Result<T> {
        self.text()?.parse()
    }

    pub fn whole<T: FromStr>(self) -> Result<T> {
        let (text, bits) = (self.text()?, 8 * size_of::<T>());
        text.parse().map_err(|_| {
            input_error!("expected a whole number from 0 to 2^{bits} - 1, found `{text}`; correct it")
        })
    }

    pub fn number(self) -> Result<f64> {
        parse_number(&self.text()?).ok_or_else(|| input_error!("expected a number; correct it"))
    }

    pub fn bytes(self) -> Result<u64> {
        self.word().map(|Memory(bytes)| bytes)
    }

    pub fn models(self) -> Result<Models> {
        self.truth().map_or_else(|_| self.word(), |all| Ok(if all { Models::All } else { Models::Best(0) }))
    }

    pub fn class_weight(self) -> Result<ClassWeight> {
        if let Given::Table(table) = self.given {
            let weigh =
                |(label, given): &(String, Given)| Ok((label.clone(), Input { given, ..self }.number()?));
            return table.iter().map(weigh).collect::<Result<_>>().map(ClassWeight::Table);
        }
        let text = self.text()?;
        let weigh = |pair: &str| {
            let (label, weight) = pair.rsplit_once('=')?;
            Some((label.trim().into(), parse_number(weight.trim())?))
        };
        let table = text.split(',').map(weigh).collect::<Option<_>>().map(ClassWeight::Table);
        table.or((text == "balanced").then_some(ClassWeight::Balanced)).ok_or_else(|| {
            input_error!(
                "`{}` gives no weights; write balanced, or labels with theirs, such as spam=5,ham=1",
                excerpt(&text)
            )
        })
    }

    pub fn costs(self) -> Result<Costs> {
        let Some(rows) = self.items() else {
            return Ok(match Costs::from(self.scalar()?.to_str().unwrap_or_default()) {
                Costs::File(_) => Costs::File(self.path()?),
                named => named,
            });
        };
        let (size, mut cells) = (rows.len(), Vec::new());
        for row in rows {
            let Some(row) = row.items().filter(|row| row.len() == size) else {
                refuse!("expected a square matrix, such as [[0, 1], [2, 0]]; correct it");
            };
            cells.extend(row.map(Self::number).collect::<Result<Vec<_>>>()?);
        }
        Ok(Costs::Matrix(Array2::from_shape_fn((size, size), |(row, column)| cells[row * size + column])))
    }
}

/// Converts a field to its value in an experiment file. Paths become absolute, so the file works from any folder.
pub(super) trait Written {
    fn written(&self) -> Option<Value>;
}

macro_rules! written {
    ($($($type:ty),+: |$own:ident| $value:expr;)+) => {$($(
        impl Written for $type {
            fn written(&self) -> Option<Value> {
                let $own = self;
                Some($value)
            }
        }
    )+)+};
}

written! {
    bool, Vec<String>: |own| own.to_owned().into();
    String, TextEncoding, Format, Missing, Task, Scale, Split, Rates, Curves, Models, Search: |own| own.to_string().into();
    u8, u32, u64, usize: |own| i64::try_from(*own as u128).map_or_else(|_| own.to_string().into(), Value::from);
    PathBuf: |own| {
        let full = std::path::absolute(own).ok().filter(|_| own != Path::new("-"));
        full.as_ref().unwrap_or(own).to_string_lossy().as_ref().into()
    };
    ClassWeight: |own| match own {
        ClassWeight::Balanced => "balanced".into(),
        ClassWeight::Table(table) => Value::Table(table.iter().map(|(label, weight)| (label.clone(), (*weight).into())).collect()),
    };
    Costs: |own| match own {
        Costs::Absolute => "absolute".into(),
        Costs::Squared => "squared".into(),
        Costs::File(path) => path.written()?,
        Costs::Matrix(matrix) => Vec::from_iter(matrix.rows().into_iter().map(|row| row.to_vec())).into(),
    };
}

impl Written for [PathBuf] {
    fn written(&self) -> Option<Value> {
        match self {
            [] => None,
            [only] => only.written(),
            _ => Some(Vec::from_iter(self.iter().filter_map(Written::written)).into()),
        }
    }
}

impl Written for f64 {
    fn written(&self) -> Option<Value> {
        Some((*self).into())
    }
}

impl<T: Written> Written for Option<T> {
    fn written(&self) -> Option<Value> {
        self.as_ref()?.written()
    }
}
