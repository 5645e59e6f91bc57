//! The LIBSVM text format: `label[,label...][:weight] [qid:group] index:value ...`.

use super::dataset::{Origin, check_value, is_in_range};
use super::inflow::Sink;
use super::matrix::sort_row;
use super::relay::relay;
use super::table::Spellings;
use super::text::Text;
use super::weights::read_weight;
use super::{DataOptions, Dataset, Format, Label, Source};
use crate::error::{Error, Result, excerpt, input_error, refuse};
use crate::words::{counted, leading_number, parse_number};

pub(super) const WEIGHTED_LABELS: &str = "if the rows start with `label:weight`, pass --weight=label";

/// Strips a trailing comment. A `#` straight after a letter, as in the label `C#`, does not start one.
pub(super) fn without_comment(line: &str) -> &str {
    let starts_comment = |&(at, _): &(usize, &str)| !line[..at].ends_with(char::is_alphabetic);
    line.match_indices('#').find(starts_comment).map_or(line, |(at, _)| &line[..at])
}

/// A line's first word, which may be a list such as `1, 2`, and the rest.
pub(super) fn split_word(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    let end_from = |start: usize| line[start..].find(char::is_whitespace).map_or(line.len(), |at| start + at);
    let mut end = end_from(0);
    while line[..end].ends_with(',') {
        let next = end_from(line.len() - line[end..].trim_start().len());
        if next == end || line[end..next].contains(':') {
            break;
        }
        end = next;
    }
    line.split_at(end)
}

/// The row count from a header line of counts: rows, features and optionally labels.
fn promised_rows(line: &str) -> Option<usize> {
    let counts = line.split_whitespace().map(|word| word.parse().ok()).collect::<Option<Vec<usize>>>()?;
    (2..=3).contains(&counts.len()).then(|| counts[0])
}

pub(super) struct Reader<'a> {
    options: &'a DataOptions,
    sink: Option<&'a Sink<'a>>,
    data: Dataset,
    /// True once `--rows` examples have been read, and another has begun.
    pub is_full: bool,
    group_starts: Vec<usize>,
    last_group: Option<String>,
    all_grouped: bool,
    /// The distinct values of `qid`, with `--group qid`.
    groups: Spellings,
    /// The current file's first row, and the row count on its first line.
    first_row: usize,
    promised: Option<usize>,
    number: usize,
    pairs: Vec<(u64, f64)>,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a DataOptions, sink: Option<&'a Sink<'a>>) -> Self {
        let (data, is_full, group_starts, last_group, groups, first_row, promised, number, pairs) =
            Default::default();
        Self {
            options,
            sink,
            data,
            is_full,
            group_starts,
            last_group,
            all_grouped: true,
            groups,
            first_row,
            promised,
            number,
            pairs,
        }
    }

    /// Adds the rows of one file.
    pub fn read(&mut self, mut text: Text) -> Result<()> {
        let (file, options) = (text.meter.file, self.options);
        if options.weight.as_ref().is_some_and(|name| name != "label") {
            refuse!(
                "{file}: a LIBSVM file has no columns; start its rows with `label:weight`, and pass --weight=label"
            );
        } else if options.group.as_ref().is_some_and(|name| name != "qid") {
            refuse!("{file}: a LIBSVM file has no columns; give its rows a `qid:`, and pass --group=qid");
        } else if options.named_columns().chain(&options.label).count()
            > options.weight.iter().chain(&options.group).count()
        {
            refuse!(
                "{file}: --label, --ignore, --categorical, --text, --numeric and --time name columns, but this is a LIBSVM file; leave them out"
            );
        }
        self.data.origin.continue_in(&Origin::of_file(file, Format::Libsvm));
        (self.number, self.first_row, self.promised) =
            (self.data.origin.offset(), self.data.matrix.len(), None);
        relay(
            || Ok(text.next_lines()?.map(|lines| (lines, text.meter.share()))),
            |(lines, share)| {
                let taken = self.take_lines(&lines, share);
                if let Some(sink) = self.sink {
                    (self.group_starts, self.promised) = (Vec::new(), None);
                    self.data
                        .pass_on(Source::Libsvm { first_index: options.first_index.unwrap_or(0) }, sink)?;
                }
                taken
            },
        )?;
        let found = self.data.matrix.len() - self.first_row;
        if let Some(promised) = self.promised.filter(|&own| own != found && !self.is_full && !options.literal)
        {
            let [promised, found] = [promised, found].map(|count| counted(count, "row"));
            refuse!(
                "{file}: its first line counts {promised}, but it has {found}; get the file again, or remove that line"
            );
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Dataset> {
        let (mut data, given) = (self.data, self.options.first_index);
        let first_index = match (given, data.matrix.has_index_zero()) {
            (Some(2..), _) => refuse!("--first-index must be 0 or 1"),
            (Some(1), true) => {
                refuse!("{}: it has index 0; pass --first-index=0, or leave that out", data.name())
            }
            (_, has_zero) => given.unwrap_or(u8::from(!has_zero)),
        };
        data.guesses_first_index = given.is_none() && first_index == 1;
        data.group_starts = self.all_grouped.then_some(self.group_starts);
        data.source = Source::Libsvm { first_index };
        Ok(data)
    }

    /// Returns whether more lines are wanted.
    fn take_lines(&mut self, lines: &str, share: Option<f64>) -> Result<bool> {
        let has_comments = lines.contains('#');
        for line in lines.lines() {
            self.number += 1;
            if !self.take(line, if has_comments { without_comment(line) } else { line })? {
                self.is_full = true;
                return Ok(false);
            }
            if self.number.is_multiple_of(1 << 16) {
                self.data.check_room(0, None)?;
            }
        }
        self.data.check_room(0, share.filter(|_| self.options.rows.is_none())).map(|()| true)
    }

    fn take(&mut self, line: &str, content: &str) -> Result<bool> {
        let Self { options, data, number, pairs, .. } = self;
        let (first, after) = split_word(content);
        if first.is_empty() {
            return Ok(true);
        }
        if data.matrix.len() == self.first_row && self.promised.is_none() {
            self.promised = promised_rows(content);
            if self.promised.is_some() {
                data.remarks.notes.push("skipped a line of counts above the rows".into());
                return Ok(true);
            }
        }
        let is_label = !first.contains(':') || (options.weight.is_some() && !first.starts_with("qid:"));
        let (label, rest) = if is_label { (first, after.trim_start()) } else { ("", content.trim_start()) };
        let (label, weight) =
            label.split_once(':').map_or((label, None), |(label, weight)| (label, Some(weight)));
        let (group, rest) = match rest.starts_with("qid:").then(|| split_word(rest)) {
            Some((group, rest)) => (Some(group), rest.trim_start()),
            None => (None, rest),
        };
        let starts_group = group != self.last_group.as_deref();
        let examples = if options.candidates { self.group_starts.len() } else { data.matrix.len() };
        if options.rows == Some(examples) && (starts_group || !options.candidates) {
            return Ok(false);
        }
        if (options.candidates || options.group.is_some()) && group.is_none() {
            refuse!(
                "{}: --{} needs a `qid:` after the label of every row; add one",
                data.origin.place(*number),
                if options.candidates { "candidates" } else { "group" }
            );
        }
        let locate = |token: &str, error: Error| {
            let column = line[..token.as_ptr().addr() - line.as_ptr().addr()].chars().count() + 1;
            let error = if is_label { error } else { input_error!("{error}, or {WEIGHTED_LABELS}") };
            error.at(format!("{}, column {column}", data.origin.place(*number)))
        };
        pairs.clear();
        for token in take_plain_pairs(rest, pairs).split_whitespace() {
            pairs.push(parse_pair(token).map_err(|error| locate(token, error))?);
        }
        if let Err(repeated) = sort_row(pairs) {
            let is_repeated = |token: &&str| parse_pair(token).is_ok_and(|pair| pair.0 == repeated);
            let token = rest.split_whitespace().filter(is_repeated).nth(1).unwrap_or(line);
            return Err(locate(token, input_error!("index {repeated} is repeated; give each feature once")));
        }
        if options.weight.is_some() {
            let read = |text| read_weight(text, parse_number(text)).map_err(|error| locate(text, error));
            data.weights.push(weight.map_or(Ok(1.0), read)?);
        }
        if starts_group {
            self.group_starts.push(data.matrix.len());
            self.last_group = group.map(String::from);
        }
        self.all_grouped &= group.is_some();
        data.matrix.push(pairs.iter().copied());
        data.labels.push_list(label, Label::parse);
        data.groups.extend(options.group.as_ref().and(group).map(|group| self.groups.meet(group) as u32));
        data.origin.numbers.push(*number);
        Ok(true)
    }
}

/// The fast path: takes pairs for as long as they are well formed, and returns the rest of the line.
fn take_plain_pairs<'a>(line: &'a str, pairs: &mut Vec<(u64, f64)>) -> &'a str {
    const MOST_DIGITS: usize = 18;
    let (bytes, mut start) = (line.as_bytes(), 0);
    loop {
        let (mut at, mut index) = (start, 0);
        while let Some(digit @ b'0'..=b'9') = bytes.get(at).filter(|_| at - start < MOST_DIGITS) {
            (at, index) = (at + 1, 10 * index + u64::from(digit - b'0'));
        }
        let value = match bytes[at..] {
            [b':', digit @ b'0'..=b'9', b' ', ..] => Some((f64::from(digit - b'0'), 1)),
            [b':', ..] => leading_number(&bytes[at + 1..]),
            _ => None,
        };
        let Some((value, length)) = value.filter(|&(value, _)| at > start && is_in_range(value)) else {
            break;
        };
        let end = at + 1 + length;
        if !matches!(bytes.get(end), None | Some(b' ' | b'\t')) {
            break;
        }
        pairs.push((index, value));
        start = bytes.len().min(end + 1);
    }
    &line[start..]
}

fn parse_pair(token: &str) -> Result<(u64, f64)> {
    let Some(colon) = token.bytes().position(|byte| byte == b':') else {
        refuse!(
            "expected `index:value`, found `{}`; correct it, or for a table pass --format=csv",
            excerpt(token)
        );
    };
    let (index, value) = (&token[..colon], &token[colon + 1..]);
    let Ok(index) = index.parse() else {
        refuse!("the index `{}` is not a whole number from 0 to 2^64 - 1; correct it", excerpt(index));
    };
    match parse_number(value) {
        Some(value) => Ok((index, check_value(value)?)),
        None if value.is_empty() => refuse!("index {index} has no value; write one straight after the colon"),
        None => refuse!("the value `{}` is not a number; write it like 1.5 or 2e-3", excerpt(value)),
    }
}
