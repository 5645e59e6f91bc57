//! Finds a data file and hands it to the right reader.

use std::path::{Path, PathBuf};

use super::input::{Content, Input};
use super::source::Schema;
use super::table::{Corrections, Reading, Wanted, until_settled};
use super::{DataOptions, Dataset, Format, Source, arff, columnar, csv, libsvm};
use crate::error::{Result, refuse};

impl Dataset {
    /// Reads a file in any format, or standard input for `-`.
    ///
    /// If the file is missing and has a [`source`](DataOptions::source), it is also looked for in the folder that
    /// `STREAMSWEEP_DATA` names.
    pub fn read(path: impl AsRef<Path>, options: &DataOptions) -> Result<Self> {
        Self::read_own(&DataOptions { path: Some(path.as_ref().into()), ..options.clone() })
    }

    /// Reads the file that the options name.
    pub(crate) fn read_own(options: &DataOptions) -> Result<Self> {
        read(Input::open(&locate(options)?)?, options, None)
    }

    /// Like [`Self::read`], for a file's contents that are already in memory.
    pub fn parse(bytes: &[u8], options: &DataOptions) -> Result<Self> {
        read(Input::of_bytes(bytes), options, None)
    }

    /// Reads a file whose columns are to be matched to those of the training data.
    pub(crate) fn read_like(path: &Path, options: &DataOptions, source: &Source) -> Result<Self> {
        let options = DataOptions { rows: None, ..options.clone() };
        read(Input::open(path)?, &options, if let Source::Csv(schema) = source { Some(schema) } else { None })
    }
}

fn read(mut input: Input, options: &DataOptions, known: Option<&Schema>) -> Result<Dataset> {
    let (name, can_repeat) = (input.name.clone(), input.can_be_read_again());
    let once = |corrections: &Corrections| {
        let wanted = Wanted { options, known, corrections, has_label: true };
        input.read(options, &mut |content| read_content(content, wanted))
    };
    let mut data = until_settled(&name, can_repeat, once)?;
    data.labels.unify();
    Ok(data)
}

fn read_content(content: Content, wanted: Wanted) -> Result<Reading> {
    let mut text = match content {
        Content::Columns(format, whole, meter) => return columnar::read(format, whole, meter, wanted),
        Content::Text(text) => text,
    };
    let (file, options) = (text.meter.file, wanted.options);
    let names_columns =
        [&options.ignore, &options.categorical, &options.text].iter().any(|own| !own.is_empty());
    let detected = detect_format(text.head()?, wanted.known.is_some());
    match options.format.unwrap_or(detected) {
        Format::Csv if detected != Format::Arff => csv::read(text, wanted),
        Format::Csv | Format::Arff => arff::read(text, wanted),
        format @ (Format::Parquet | Format::Arrow) => {
            refuse!("{file}: this is text, and no {} file; leave out --format", format.title())
        }
        Format::Libsvm if options.label.is_some() || names_columns => refuse!(
            "{file}: --label, --ignore, --categorical and --text name columns, but this is a LIBSVM file; leave them out"
        ),
        Format::Libsvm if options.weight.as_ref().is_some_and(|name| name != "label") => refuse!(
            "{file}: a LIBSVM file has no columns; start its rows with `label:weight`, and pass --weight=label"
        ),
        Format::Libsvm => libsvm::read(text, options).map(|data| Reading::Done(Box::new(data))),
    }
}

impl DataOptions {
    /// The data file's actual path, which may have a compression suffix or lie in `STREAMSWEEP_DATA`.
    pub(crate) fn located(&self) -> Option<PathBuf> {
        locate(self).ok()
    }
}

fn locate(options: &DataOptions) -> Result<PathBuf> {
    let Some(path) = &options.path else {
        refuse!("no data file is named; set `path` under [data], or pass --data FILE");
    };
    let Some(source) = options.source.as_ref().filter(|_| !path.exists() && path != Path::new("-")) else {
        return Ok(path.clone());
    };
    let in_data_folder = std::env::var_os("STREAMSWEEP_DATA").zip(path.file_name());
    let places =
        [path.clone()].into_iter().chain(in_data_folder.map(|(folder, name)| Path::new(&folder).join(name)));
    for place in places {
        for ending in ["", ".gz", ".bz2", ".xz", ".zst"] {
            let mut candidate = place.clone().into_os_string();
            candidate.push(ending);
            if Path::new(&candidate).is_file() {
                return Ok(candidate.into());
            }
        }
    }
    refuse!(
        "{}: the file is missing. Get it from {source}, then pass --data FILE or set STREAMSWEEP_DATA to its folder",
        path.display()
    )
}

/// ARFF if the text starts with `@relation`. Otherwise LIBSVM, unless the first lines look more like cells than `index:value`.
fn detect_format(text: &str, expects_csv: bool) -> Format {
    if arff::is_arff(text) {
        return Format::Arff;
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
