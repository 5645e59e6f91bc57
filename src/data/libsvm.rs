//! The LIBSVM text format: `label[,label...][:weight] [qid:group] index:value ...`.

use super::dataset::{check_value, is_in_range};
use super::weights::read_weight;
use super::{DataOptions, Dataset, Source};
use crate::error::{Failure, Result, excerpt, input_error, refuse};
use crate::words::{leading_number, parse_number};

const SEPARATE_CELLS: &str = "separate the cells by commas, semicolons or tabs";

/// A `#` inside a label, as in `C#`, starts no comment.
pub(super) fn without_comment(line: &str) -> &str {
    let starts_comment = |&(at, _): &(usize, &str)| !line[..at].ends_with(char::is_alphabetic);
    line.match_indices('#').find(starts_comment).map_or(line, |(at, _)| &line[..at])
}

pub(super) fn parse(text: &str, file: String, options: &DataOptions) -> Result<Dataset> {
    let mut data = Dataset::default();
    if options.rows.is_none() {
        // Growing by steps would copy every entry again. This is only a hint, so it may fail.
        let _ = data.matrix.entries.try_reserve(text.len() / 4);
    }
    let (mut lines, mut group_starts, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
    let (mut last_group, mut all_grouped, has_comments) = (None, true, text.contains('#'));
    for (line, number) in text.lines().zip(1..) {
        let content = if has_comments { without_comment(line) } else { line };
        let mut tokens = content.split_whitespace().peekable();
        if tokens.peek().is_none() {
            continue;
        }
        let locate = |token: &str, error: Failure| {
            let column = line[..token.as_ptr().addr() - line.as_ptr().addr()].chars().count() + 1;
            error.at(format!("{file}, line {number}, column {column}"))
        };
        let is_label =
            |token: &&str| !token.contains(':') || (options.weight.is_some() && !token.starts_with("qid:"));
        let label = tokens.next_if(is_label).unwrap_or_default();
        let (label, weight) =
            label.split_once(':').map_or((label, None), |(label, weight)| (label, Some(weight)));
        let group = tokens.next_if(|token| token.starts_with("qid:"));
        let starts_group = group != last_group;
        let examples = if options.candidates { group_starts.len() } else { lines.len() };
        if options.rows == Some(examples) && (starts_group || !options.candidates) {
            break;
        }
        if options.candidates && group.is_none() {
            refuse!(
                "{file}, line {number}: --candidates needs a `qid:` after the label of every row; add one"
            );
        }
        pairs.clear();
        let rest =
            tokens.peek().map_or("", |token| &content[token.as_ptr().addr() - content.as_ptr().addr()..]);
        for token in take_plain_pairs(rest, &mut pairs).split_whitespace() {
            pairs.push(parse_pair(token).map_err(|error| locate(token, error))?);
        }
        if let Err(repeated) = data.matrix.push(&mut pairs) {
            let token = tokens.filter(|token| parse_pair(token).is_ok_and(|pair| pair.0 == repeated)).nth(1);
            let error = input_error!("index {repeated} is repeated; give each feature once");
            return Err(locate(token.unwrap_or(line), error));
        }
        if starts_group {
            group_starts.push(lines.len());
        }
        all_grouped &= group.is_some();
        last_group = group;
        data.labels.push_list(label);
        if options.weight.is_some() {
            let read = |text| read_weight(text, parse_number(text)).map_err(|error| locate(text, error));
            data.weights.push(weight.map_or(Ok(1.0), read)?);
        }
        lines.push(number);
    }
    if data.matrix.entries.is_empty() && text.lines().any(|line| without_comment(line).contains('|')) {
        refuse!("{file}: there is no `index:value` here, and `|` is no delimiter; {SEPARATE_CELLS}");
    }
    data.group_starts = all_grouped.then_some(group_starts);
    let has_zero = (0..lines.len()).any(|row| data.matrix.row(row).first().is_some_and(|entry| entry.0 == 0));
    data.source = Source::Libsvm { first_index: u8::from(!has_zero) };
    data.origin = Some((file, lines));
    Ok(data)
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
            "expected `index:value`, found `{}`; correct it, or for a table {SEPARATE_CELLS} and pass --format csv",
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
