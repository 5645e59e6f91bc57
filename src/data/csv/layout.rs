//! Finds the table in a file's first records: any title rows above it, its header, and columns that hold no data.

use super::dialect::mode;
use super::first_row::{distinct, has_fractions, is_header};
use super::records::{Record, SAMPLE};
use crate::data::dataset::Origin;
use crate::data::table::{Declared, Header, Table, Wanted, is_index_name, looks_numeric};
use crate::data::{Format, Missing};
use crate::error::{Result, refuse};
use crate::words::counted;

pub(super) struct Layout {
    pub header: Header,
    pub header_row: Option<Record>,
    /// Number of cells in a typical record, including trailing empty ones.
    pub cells: usize,
    /// The first data rows, without titles and header.
    pub records: Vec<Record>,
}

/// A title fills at most half of a row, and starts with words.
fn is_title(record: &Record, width: usize) -> bool {
    let short = record.cells.len() < width || (width > 2 && 2 * record.used() <= width);
    let lone = record.used() == 1 && record.cell(0).contains(' ');
    (short || lone) && !looks_numeric(record.cell(0)) && 2 * record.filled().count() <= width.max(4)
        || record.cell(0).starts_with('#') && record.used() != width && record.cell(0).contains(' ')
}

fn could_name_rows(records: &[Record], column: usize) -> bool {
    2 * distinct(records, column) > records.len() && !has_fractions(records, column)
}

impl Layout {
    pub fn find(mut records: Vec<Record>, file: &str, delimiter: u8, table: &Table) -> Result<Self> {
        let wanted = table.wanted;
        let (cells, _) = mode(records.iter().take(SAMPLE).map(|record| record.cells.len()));
        let regular = records.iter().filter(|record| record.cells.len() == cells);
        let width = regular.map(Record::used).max().unwrap_or(0).max(wanted.corrections.least_width);
        if width < if wanted.known.is_some() { 1 } else { 2 } {
            refuse!(
                "{file}: there is no table here; give a label and features, separated by commas, semicolons or tabs"
            );
        }
        // In a space-separated file, a title splits into one cell per word.
        let is_prose =
            |record: &Record| delimiter == b' ' && record.used() != width && !looks_numeric(record.cell(0));
        let mut titles =
            records.iter().take_while(|record| is_title(record, width) || is_prose(record)).count();
        let is_headed = |records: &[Record]| {
            let names =
                || wanted.known.iter().flat_map(|own| &own.columns).map(|own| own.heading.name.as_deref());
            let cells =
                std::collections::HashSet::<&str>::from_iter(records.iter().take(1).flat_map(Record::filled));
            let is_known = names().next().is_some()
                && names().all(|name| name.is_some_and(|own| cells.contains(own.trim())));
            // A later file of the table has a header if its first row has a name of the first file's.
            let as_earlier = table
                .first_header()
                .map(|first| 2 * cells.iter().filter(|cell| first.has(cell)).count() > cells.len());
            as_earlier
                .or(is_known.then_some(true))
                .or(wanted.options.header)
                .map_or_else(|| is_header(records, width, file, wanted.options), Ok)
        };
        // R writes no header cell above the row names, so its header is one cell short.
        let is_short_header = |at: &usize| {
            let [first, rest @ ..] = &records[*at..] else { return false };
            let is_short = width > 2 && first.cells.len() == width - 1 && first.filled().count() == width - 1;
            let has_other = || *at < titles && is_header(rest, width, file, wanted.options) != Ok(false);
            is_short
                && wanted.options.header != Some(false)
                && !looks_numeric(first.cell(width - 2))
                && could_name_rows(rest, 0)
                && !has_other()
        };
        let short_header = [titles, titles.saturating_sub(1)].into_iter().find(is_short_header);
        if let Some(at) = short_header {
            titles = at;
            records[at].cells = [""].into_iter().chain(&records[at].cells).collect();
        }
        records.drain(..titles);
        let has_header = short_header.is_some() || (!records.is_empty() && is_headed(&records)?);
        let header_row = has_header.then(|| records.remove(0));
        let names =
            header_row.as_ref().map(|row| Vec::from_iter((0..width).map(|at| row.cell(at).to_owned())));
        let declared = declare(names.as_deref(), &records, width, wanted);
        let mut header = Header::new(Origin::of_file(file, Format::Csv), names, declared);
        header.has_semicolons = delimiter == b';';
        let notes = &mut header.remarks.notes;
        notes.extend(
            (titles > 0).then(|| format!("skipped {} above the table", counted(titles, "title row"))),
        );
        let unheaded = "there is no header, so the first row is an example; --header=true says otherwise";
        notes.extend((!has_header).then(|| unheaded.into()));
        Ok(Self { header, header_row, cells, records })
    }
}

fn declare(names: Option<&[String]>, records: &[Record], width: usize, wanted: Wanted) -> Vec<Declared> {
    let fills = matches!(wanted.options.missing, Some(Missing::Zero | Missing::Mean));
    let indices =
        names.unwrap_or_default().iter().take(width - 1).take_while(|name| is_index_name(name)).count();
    // In a multi-level index, only the last level has to tell the rows apart.
    let has_index = (0..indices).any(|column| could_name_rows(records, column));
    let declare = |column: usize| {
        let is_empty = names.is_none_or(|names| names[column].is_empty())
            && records.iter().all(|record| record.cell(column).is_empty());
        match () {
            () if is_empty && !fills && wanted.known.is_none() && column + 1 < width => Declared::Spacer,
            () if column < indices && has_index && !has_fractions(records, column) => Declared::Index,
            () => Declared::Open,
        }
    };
    (0..width).map(declare).collect()
}
