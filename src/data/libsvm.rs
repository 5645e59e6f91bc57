//! The LIBSVM text format: `label[,label...][:weight] [qid:group] index:value ...`.

use super::dataset::{Origin, check_value, is_in_range};
use super::matrix::sort_row;
use super::relay::relay;
use super::text::Text;
use super::weights::read_weight;
use super::{DataOptions, Dataset, Format, Source};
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

struct Reader<'a> {
    options: &'a DataOptions,
    data: Dataset,
    group_starts: Vec<usize>,
    last_group: Option<String>,
    all_grouped: bool,
    promised: Option<usize>,
    number: usize,
    pairs: Vec<(u64, f64)>,
}

pub(super) fn read(mut text: Text, options: &DataOptions) -> Result<Dataset> {
    let data = Dataset { origin: Origin::of_file(text.meter.file, Format::Libsvm), ..Dataset::default() };
    let (group_starts, last_group, promised, number, pairs) = Default::default();
    let mut reader =
        Reader { options, data, group_starts, last_group, all_grouped: true, promised, number, pairs };
    relay(
        || Ok(text.next_lines()?.map(|lines| (lines, text.meter.share()))),
        |(lines, share)| reader.take_lines(&lines, share),
    )?;
    let (mut data, rows) = (reader.data, |count| counted(count, "row"));
    if let Some(promised) = reader.promised.filter(|&own| own != data.matrix.len() && options.rows.is_none())
    {
        let (name, found) = (data.name(), rows(data.matrix.len()));
        let warning =
            format!("{name}: its first line counts {}, but {found} follow; check the file", rows(promised));
        data.remarks.warnings.push(warning);
    }
    data.group_starts = reader.all_grouped.then_some(reader.group_starts);
    data.source = Source::Libsvm { first_index: u8::from(!data.matrix.has_index_zero()) };
    Ok(data)
}

impl Reader<'_> {
    /// Returns whether more lines are wanted.
    fn take_lines(&mut self, lines: &str, share: Option<f64>) -> Result<bool> {
        let has_comments = lines.contains('#');
        for line in lines.lines() {
            self.number += 1;
            if !self.take(line, if has_comments { without_comment(line) } else { line })? {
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
        if data.matrix.len() == 0 && self.promised.is_none() {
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
        if options.candidates && group.is_none() {
            refuse!(
                "{}: --candidates needs a `qid:` after the label of every row; add one",
                data.origin.place(*number)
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
        data.labels.push_list(label);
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
