//! What Arrow's types mean for the encoder.

use arrow_schema::{DataType, Schema};

use crate::data::dataset::Origin;
use crate::data::table::{Declared, Header, is_index_name};

fn declare(kind: &DataType) -> Declared {
    use DataType::*;
    match kind {
        Dictionary(_, values) if !matches!(**values, Dictionary(..)) => match declare(values) {
            own @ (Declared::Text | Declared::Numbers) => {
                Declared::Categories { are_text: own == Declared::Text }
            }
            other => other,
        },
        Utf8 | LargeUtf8 | Utf8View => Declared::Text,
        Null => Declared::Open,
        Date32 | Date64 | Timestamp(..) | Time32(_) | Time64(_) => Declared::Dates,
        _ if kind.is_numeric() || *kind == Boolean => Declared::Numbers,
        _ => Declared::Unusable(
            match kind {
                _ if kind.is_temporal() => "duration",
                Struct(_) | Map(..) | Union(..) => "struct",
                _ if kind.is_nested() => "list",
                _ => "binary",
            }
            .into(),
        ),
    }
}

pub(super) fn header(origin: Origin, schema: &Schema) -> Header {
    let pandas = schema.metadata().get("pandas").and_then(|json| serde_json::from_str(json).ok());
    let pandas: serde_json::Value = pandas.unwrap_or_default();
    let is_index = |name: &str| {
        (origin.format().is_some() && name.starts_with("__") && is_index_name(name))
            || pandas["index_columns"].as_array().is_some_and(|names| names.iter().any(|own| own == name))
    };
    let (names, declared) = (schema.fields().iter())
        .map(|field| {
            let declared = match field.extension_type_name() {
                _ if is_index(field.name()) => Declared::Index,
                Some("pandas.period") => Declared::Dates,
                _ => declare(field.data_type()),
            };
            (field.name().clone(), declared)
        })
        .unzip();
    Header::new(origin, Some(names), declared)
}
