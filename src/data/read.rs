//! Finds a data file and hands it to the right reader.

use std::path::{Path, PathBuf};

use super::source::Schema;
use super::{DataOptions, Dataset, Format, Source, csv, libsvm, text};
use crate::error::{Error, Result, refuse};

impl Dataset {
    /// Reads the LIBSVM or CSV file at `options.path`, plain or compressed with gzip, bzip2, xz or zstd.
    ///
    /// Where a file with a [`source`](DataOptions::source) is missing, the folder that `STREAMSWEEP_DATA` names is
    /// searched for it.
    pub fn read(options: &DataOptions) -> Result<Self, Error> {
        Ok(Self::read_as(&locate(options)?, None, options, None)?)
    }

    /// The same for a file's contents, already in memory.
    pub fn parse(bytes: &[u8], options: &DataOptions) -> Result<Self, Error> {
        Ok(Self::read_as(Path::new("the data"), Some(bytes), options, None)?)
    }

    /// Reads a file whose columns are to be matched to those of the training data.
    pub(crate) fn read_like(path: &Path, options: &DataOptions, source: &Source) -> Result<Self> {
        let options = DataOptions { rows: None, ..options.clone() };
        Self::read_as(
            path,
            None,
            &options,
            if let Source::Csv(schema) = source { Some(schema) } else { None },
        )
    }

    fn read_as(
        path: &Path,
        bytes: Option<&[u8]>,
        options: &DataOptions,
        schema: Option<&Schema>,
    ) -> Result<Self> {
        let file = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
        let text = text::read(path, &options.limits, bytes).map_err(|error| error.at(&file))?;
        match options.format.unwrap_or_else(|| detect_format(&text, schema.is_some())) {
            Format::Csv => csv::parse(&text, file, options, schema),
            Format::Libsvm if options.label.is_some() || !options.ignore.is_empty() => {
                refuse!(
                    "{file}: --label and --ignore name CSV columns, but this is a LIBSVM file; leave them out"
                )
            }
            Format::Libsvm if options.weight.as_ref().is_some_and(|name| name != "label") => {
                refuse!(
                    "{file}: a LIBSVM file has no columns; start its rows with `label:weight`, and pass --weight label"
                )
            }
            Format::Libsvm => libsvm::parse(&text, file, options),
        }
    }
}

impl DataOptions {
    /// Where the data file really is.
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

/// LIBSVM, unless the first lines look more like separated cells than like `index:value` pairs.
fn detect_format(text: &str, expects_csv: bool) -> Format {
    let is_pair = |token: &str| {
        token.split_once(':').is_some_and(|(index, _)| index == "qid" || index.parse::<i128>().is_ok())
    };
    let (mut with_pairs, mut with_cells) = (0, 0);
    for line in text.lines().map(libsvm::without_comment).filter(|line| !line.trim().is_empty()).take(100) {
        // A time of day such as `12:30` also looks like a pair, but then other tokens on the line do not.
        let mut tokens = line.split_whitespace().take(8).peekable();
        tokens.next_if(|token| !is_pair(token));
        let (pairs, others): (Vec<_>, Vec<_>) = tokens.partition(|token| is_pair(token));
        let separated = pairs.iter().all(|pair| pair.contains(';') || pair.matches(',').count() > 1);
        if pairs.len() > others.len() && !separated {
            with_pairs += 1;
        } else if line.trim().contains([',', ';', '\t']) {
            with_cells += 1;
        }
    }
    if with_cells > with_pairs || (expects_csv && with_pairs == 0) { Format::Csv } else { Format::Libsvm }
}
