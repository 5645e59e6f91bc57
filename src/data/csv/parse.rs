//! From a table to a data set.

use super::cells::{Notation, is_missing};
use super::layout::Table;
use super::{Record, columns, labels};
use crate::data::source::Schema;
use crate::data::weights::read_weight;
use crate::data::{DataOptions, Dataset, Labels, Missing, Source, Task};
use crate::error::{Result, excerpt, refuse};
use crate::words::counted;

/// With the `known` schema of a training file, the columns are read as that file's were.
pub(in crate::data) fn parse(
    text: &str,
    file: String,
    options: &DataOptions,
    known: Option<&Schema>,
) -> Result<Dataset> {
    let mut data = Dataset::default();
    let mut table = Table::read(text, &file, options, known, &mut data.remarks)?;
    // Only the rows that are learnt from have weights.
    let weight =
        options.weight.as_ref().filter(|_| known.is_none()).map(|name| table.find(name)).transpose()?;
    let (label, features) = match known {
        Some(schema) => columns::locate(&table, schema)?,
        None => choose_columns(&table, options, weight)?,
    };
    let lists = match options.task {
        Some(task) => task == Task::Multilabel,
        None => label.is_some_and(|label| labels::can_only_be_lists(&table, label)),
    };
    let single_label = label.filter(|_| !lists);
    let was_filled = known.is_some_and(|schema| schema.columns.iter().all(|column| column.fill.is_some()));
    settle_missing(
        &mut table,
        &features,
        &Vec::from_iter(single_label.into_iter().chain(weight)),
        options.missing.or(was_filled.then_some(Missing::Zero)),
        &mut data,
    )?;
    data.remarks.notes.extend(label.map(|label| format!("the label is {}", table.describe(label))));

    let (plain, others): (Vec<_>, Vec<_>) =
        features.iter().chain(&single_label).chain(&weight).partition(|&&at| table.is_plain(at));
    let notation =
        Notation::detect(&table.records, &others, &plain, table.delimiter, |r, c| table.place(r, c))?;
    if notation == Notation::Comma && options.task.is_none() {
        data.remarks.warnings.extend(single_label.and_then(|label| labels::doubt(&table, label, &features)));
    }
    let schema = known.cloned().unwrap_or_else(|| {
        let infer =
            |&column: &usize| columns::infer(&table, column, notation, options.missing, &mut data.remarks);
        let columns = features.iter().map(infer).collect();
        Schema { width: table.width, label: table.heading(label.unwrap_or(0)), columns }
    });
    data.matrix.entries.reserve(table.records.len() * features.len());
    for (row, record) in table.records.iter().enumerate() {
        let (numbers, mut first) = (table.numbers(row), 1);
        for (&at, column) in features.iter().zip(&schema.columns) {
            let (level, value) = match table.is_plain(at) && column.levels.is_none() {
                true => (0, numbers[at]),
                false => columns::entry(&table, record, at, column, notation)?,
            };
            if value != 0.0 {
                data.matrix.entries.push((first + level, value));
            }
            first += column.features();
        }
        data.matrix.ends.push(data.matrix.entries.len());
        if let Some(at) = weight {
            let number = if table.is_plain(at) { Some(numbers[at]) } else { notation.parse(record.cell(at)) };
            data.weights.push(
                read_weight(record.cell(at), number).map_err(|error| error.at(table.place(record, at)))?,
            );
        }
    }
    data.labels =
        label.map_or(Labels::none(table.records.len()), |label| labels::read(&table, label, notation, lists));
    data.origin = Some((file.clone(), table.records.iter().map(|record| record.line).collect()));
    data.source = Source::Csv(schema);
    Ok(data)
}

/// The label's column and the features'.
fn choose_columns(
    table: &Table,
    options: &DataOptions,
    weight: Option<usize>,
) -> Result<(Option<usize>, Vec<usize>)> {
    let last = table.width - 1 - usize::from(weight == Some(table.width - 1));
    let label = options.label.as_ref().map_or(Ok(last), |name| table.find(name))?;
    if weight == Some(label) {
        refuse!("{}: --weight names the label, {}; name another column", table.file, table.describe(label));
    }
    // An experiment file may list columns in one string, as the command line does.
    let names = options.ignore.iter().flat_map(|name| match table.find(name) {
        Ok(_) => vec![name.as_str()],
        Err(_) => name.split(',').map(str::trim).collect(),
    });
    let ignored = names.map(|name| table.find(name)).collect::<Result<Vec<_>>>()?;
    if ignored.contains(&label) {
        refuse!(
            "{}: --ignore names the label, {}; choose another label with --label",
            table.file,
            table.describe(label)
        );
    }
    Ok((
        Some(label),
        (0..table.width)
            .filter(|column| ![Some(label), weight].contains(&Some(*column)) && !ignored.contains(column))
            .collect(),
    ))
}

/// Drops the rows with missing cells, or refuses the cells that no option covers. Labels and weights are `unfilled`.
fn settle_missing(
    table: &mut Table,
    features: &[usize],
    unfilled: &[usize],
    missing: Option<Missing>,
    data: &mut Dataset,
) -> Result<()> {
    let fills = matches!(missing, Some(Missing::Zero | Missing::Mean));
    let needed: Vec<_> = features
        .iter()
        .copied()
        .filter(|_| !fills)
        .chain(unfilled.iter().copied())
        .filter(|&at| !table.is_plain(at))
        .collect();
    let gap = |record: &Record| needed.iter().copied().find(|&column| is_missing(record.cell(column)));
    if missing == Some(Missing::Drop) {
        let before = table.records.len();
        table.records.retain(|record| gap(record).is_none());
        table.parse_plain_columns();
        data.remarks
            .notes
            .push(format!("dropped {} with missing cells", counted(before - table.records.len(), "row")));
    } else if let Some((record, column)) =
        table.records.iter().find_map(|record| Some((record, gap(record)?)))
    {
        let choices = if unfilled.contains(&column) { "drop" } else { "zero, mean or drop" };
        let cell = excerpt(record.cell(column));
        refuse!(
            "{}: the value is missing (`{cell}`); fill it in, or pass --missing {choices}",
            table.place(record, column)
        );
    }
    Ok(())
}
