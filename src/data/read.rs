//! Hands each file of a data set to the right reader.

use std::path::{Path, PathBuf};

use super::files::{Part, about_order, expand};
use super::inflow::Sink;
use super::input::{Content, Input};
use super::source::Schema;
use super::table::{Corrections, Reading, Table, Wanted, until_settled};
use super::{DataOptions, Dataset, Format, Source, arff, columnar, csv, libsvm, vw};
use crate::error::{Result, refuse};
use crate::words::counted;

impl Dataset {
    /// Reads a file in any format, a folder or a glob of such files, or standard input for `-`. Any
    /// [`more_paths`](DataOptions::more_paths) are read with it.
    ///
    /// If the file is missing and has a [`source`](DataOptions::source), it is also looked for in the folder that
    /// `STREAMSWEEP_DATA` names.
    pub fn read(path: impl AsRef<Path>, options: &DataOptions) -> Result<Self> {
        Self::read_own(&DataOptions { path: Some(path.as_ref().into()), ..options.clone() })
    }

    /// Reads the files that the options name.
    pub(crate) fn read_own(options: &DataOptions) -> Result<Self> {
        read_files(&options.located()?, options, None)
    }

    /// Like [`Self::read`], for a file's contents that are already in memory.
    pub fn parse(bytes: &[u8], options: &DataOptions) -> Result<Self> {
        read(vec![(Input::of_bytes(bytes), Vec::new())], options, None, None)
    }

    /// Reads files whose columns are to be matched to those of the training data.
    pub(crate) fn read_like(paths: &[PathBuf], options: &DataOptions, source: &Source) -> Result<Self> {
        let options = DataOptions { rows: None, group: None, ..options.clone() };
        read_files(paths, &options, if let Source::Csv(schema) = source { Some(schema) } else { None })
    }
}

fn read_files(paths: &[PathBuf], options: &DataOptions, known: Option<&Schema>) -> Result<Dataset> {
    let open = |Part { path, partitions }| Ok((Input::open(&path)?, partitions));
    let parts = expand(paths)?;
    let about_order = about_order(parts.iter().map(|part| part.path.as_path()));
    let inputs = parts.into_iter().map(open).collect::<Result<Vec<_>>>()?;
    let (count, first) = (inputs.len(), inputs[0].0.name.clone());
    let mut data = read(inputs, options, known, None)?;
    data.remarks.warnings.extend(about_order);
    if count > 1 {
        data.origin.title =
            Some(format!("{}{}", paths[0].display(), if paths.len() > 1 { " and the others" } else { "" }));
        data.remarks.notes.insert(0, format!("read {} in name order, from {first}", counted(count, "file")));
    }
    Ok(data)
}

pub(super) fn read(
    mut inputs: Vec<(Input, Vec<(String, String)>)>,
    options: &DataOptions,
    known: Option<&Schema>,
    sink: Option<&Sink>,
) -> Result<Dataset> {
    let (name, can_repeat) = (
        inputs[0].0.name.clone(),
        sink.is_none() && inputs.iter().all(|(input, _)| input.can_be_read_again()),
    );
    until_settled(&name, can_repeat, |corrections: &Corrections| {
        let table =
            Table { wanted: Wanted { options, known, corrections, has_label: true, sink }, encoder: None };
        let (mut readers, mut files_left) = (Readers { table, libsvm: None, vw: None }, inputs.len());
        for (input, partitions) in &mut inputs {
            files_left -= 1;
            let take = &mut |content: Content| readers.take(content, partitions, files_left == 0);
            if let Some(corrections) = input.read(options, take)? {
                return Ok(Reading::Again(corrections));
            } else if readers.is_full() {
                break;
            }
        }
        readers.finish()
    })
}

/// A reader for each family of formats. The files of one data set must all go to the same one.
struct Readers<'a> {
    table: Table<'a>,
    libsvm: Option<libsvm::Reader<'a>>,
    vw: Option<vw::Reader<'a>>,
}

impl Readers<'_> {
    fn started(&self) -> [bool; 3] {
        [self.table.encoder.is_some(), self.libsvm.is_some(), self.vw.is_some()]
    }

    fn is_full(&self) -> bool {
        self.table.rows_left() == 0
            || self.libsvm.as_ref().is_some_and(|own| own.is_full)
            || self.vw.as_ref().is_some_and(vw::Reader::is_full)
    }

    fn check_family(&self, file: &str, format: Format) -> Result<()> {
        let own =
            [![Format::Libsvm, Format::Vw].contains(&format), format == Format::Libsvm, format == Format::Vw];
        if self.started().contains(&true) && self.started() != own {
            refuse!(
                "{file}: this is {}, unlike the files before it; give files of one format, or pass --format",
                format.title()
            );
        }
        Ok(())
    }

    /// Returns corrections if the data set must be read again.
    fn take(
        &mut self,
        content: Content,
        partitions: &[(String, String)],
        is_last: bool,
    ) -> Result<Option<Corrections>> {
        let mut text = match content {
            Content::Columns(columns, meter) => {
                self.check_family(meter.file, columns.format())?;
                return columnar::read(columns, meter, partitions, &mut self.table).map(|()| None);
            }
            Content::Text(text) => text,
        };
        let (file, Wanted { options, known, sink, .. }, head) =
            (text.meter.file, self.table.wanted, text.head()?);
        if head.trim().is_empty() && (!is_last || sink.is_some() || self.started().contains(&true)) {
            return Ok(None);
        }
        let detected = detect_format(head, known.is_some() || self.table.encoder.is_some());
        let format = options
            .format
            .filter(|&format| (format, detected) != (Format::Csv, Format::Arff))
            .unwrap_or(detected);
        self.check_family(file, format)?;
        match format {
            Format::Csv => return csv::read(text, &mut self.table),
            Format::Arff => arff::read(text, &mut self.table)?,
            Format::Libsvm => {
                self.libsvm.get_or_insert_with(|| libsvm::Reader::new(options, sink)).read(text)?
            }
            Format::Vw => self.vw.get_or_insert_with(|| vw::Reader::new(options, known, sink)).read(text)?,
            Format::Parquet | Format::Arrow => {
                refuse!("{file}: this is text, and no {} file; leave out --format", format.title())
            }
        }
        Ok(None)
    }

    fn finish(self) -> Result<Reading> {
        if self.table.wanted.sink.is_some() {
            return Ok(Reading::Done(Box::default()));
        } else if let Some(encoder) = self.table.encoder {
            return encoder.finish();
        }
        let mut data = self
            .libsvm
            .map(libsvm::Reader::finish)
            .or(self.vw.map(|own| Ok(own.finish())))
            .transpose()?
            .unwrap_or_default();
        data.is_sparse = true;
        data.labels.keeps_spellings = self.table.wanted.options.literal;
        Ok(Reading::Done(Box::new(data)))
    }
}

/// ARFF if the text starts with `@relation`, and Vowpal Wabbit's if it has namespaces. Otherwise LIBSVM, unless the first lines look more like cells than `index:value`.
fn detect_format(text: &str, expects_csv: bool) -> Format {
    if arff::is_arff(text) {
        return Format::Arff;
    } else if vw::is_vw(text) {
        return Format::Vw;
    }
    let is_pair = |token: &str| {
        token.split_once(':').is_some_and(|(index, _)| index == "qid" || index.parse::<i128>().is_ok())
    };
    let (mut with_pairs, mut with_cells) = (0, 0);
    for line in text.lines().map(libsvm::without_comment).filter(|line| !line.trim().is_empty()).take(100) {
        // A time of day such as `12:30` also looks like a pair, but then other tokens on the line do not.
        let (first, rest) = libsvm::split_word(line);
        let is_list = first.split(',').all(|label| label.trim().parse::<i64>().is_ok());
        let mut tokens = if is_list { rest } else { line }.split_whitespace().take(8).peekable();
        tokens.next_if(|token| !is_list && !is_pair(token));
        let (pairs, others): (Vec<_>, Vec<_>) = tokens.partition(|token| is_pair(token));
        let separated = pairs.iter().all(|pair| pair.contains(';') || pair.matches(',').count() > 1);
        if pairs.len() > others.len() && !separated {
            with_pairs += 1;
        } else if line.trim().contains([',', ';', '\t', '|']) || (pairs.len() < others.len()) {
            with_cells += 1;
        }
    }
    if with_cells > with_pairs || (expects_csv && with_pairs == 0) { Format::Csv } else { Format::Libsvm }
}
