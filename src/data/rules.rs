//! The rules that guess what a column or a label means. `docs/data.md` states each one, and `--literal` turns them off.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::dates;
use super::labels::composed;
use crate::words::parse_number;

/// In a shorter table, a column may be consecutive or free of repeats by chance.
pub(super) const LEAST_ROWS: usize = 20;
/// Whole numbers with at most this many values are classes.
pub(super) const FEW_CLASSES: usize = 10;
/// Whole numbers with more values than this are amounts.
pub(super) const MOST_NUMBERED_CLASSES: usize = 1000;

/// Whether a cell is a code such as `031`, whose zeros would be lost in a number.
#[inline]
pub(super) fn has_leading_zero(cell: &[u8]) -> bool {
    matches!(cell, [b'0', b'0'..=b'9', ..]) && cell.iter().all(u8::is_ascii_digit)
}

/// Whether a column is named like `id`, `user_id`, `itemId` or `ID_store`, but not like `paid` or `mid_price`.
pub(super) fn is_id_name(name: &str) -> bool {
    const JOINED: [&str; 9] =
        ["user", "item", "customer", "product", "movie", "session", "order", "account", "store"];
    let is_id = |word: &str| word.eq_ignore_ascii_case("id");
    let words =
        Vec::from_iter(name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()));
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return false };
    let camel_stem = last.strip_suffix("Id").or(last.strip_suffix("ID"));
    is_id(first)
        || is_id(last)
        || camel_stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || last.to_lowercase().strip_suffix("id").is_some_and(|stem| JOINED.contains(&stem))
}

/// Whether the numbers are consecutive whole numbers, in any order.
pub(super) fn are_consecutive(mut numbers: Vec<f64>) -> bool {
    let (least, most) =
        numbers.iter().fold((f64::MAX, f64::MIN), |(least, most), &x| (least.min(x), most.max(x)));
    if numbers.len() < LEAST_ROWS || least.fract() != 0.0 || most - least + 1.0 != numbers.len() as f64 {
        return false;
    }
    numbers.sort_unstable_by(f64::total_cmp);
    numbers.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
}

/// Whether most cells are dates or times, judged by the first distinct texts and their counts.
pub(super) fn are_dates(texts: &[(&str, usize)]) -> bool {
    const SAMPLE: usize = 200;
    let votes = texts
        .iter()
        .take(SAMPLE)
        .map(|&(text, count)| count as i64 * if dates::is_date(text) { 1 } else { -1 });
    votes.sum::<i64>() > 0
}

/// A word without its case and final full stop, or `None` if those may carry meaning, as in `Aa` or `A1b2`.
pub(super) fn folded(text: &str) -> Option<String> {
    let word = text.trim();
    let word = word.strip_suffix('.').unwrap_or(word);
    if word.contains(char::is_numeric) {
        return None;
    }
    let word = if word.is_ascii() {
        word.to_ascii_lowercase()
    } else {
        word.nfc().collect::<String>().to_lowercase()
    };
    (["yes", "no"].contains(&&*word) || word.chars().filter(|letter| letter.is_alphabetic()).count() >= 4)
        .then_some(word)
}

/// For each distinct text and its count, the position of the text that stands for it.
///
/// Spellings that Unicode calls equal become the first of them. With `folds`, variants of a word become the commonest one.
pub(super) fn representatives(texts: &[(&str, usize)], folds: bool) -> Vec<usize> {
    let mut chosen = Vec::from_iter(0..texts.len());
    if texts.iter().any(|(text, _)| !text.is_ascii()) {
        let mut firsts = HashMap::new();
        chosen.iter_mut().for_each(|at| *at = *firsts.entry(composed(texts[*at].0)).or_insert(*at));
    }
    let mut variants = HashMap::<_, Vec<usize>>::new();
    for (at, (text, _)) in texts.iter().enumerate().filter(|_| folds) {
        folded(text).into_iter().for_each(|word| variants.entry(word).or_default().push(at));
    }
    for variants in variants.values().filter(|variants| variants.len() > 1) {
        let commonest = variants.iter().rev().max_by_key(|&&at| texts[at].1).map_or(0, |&at| chosen[at]);
        variants.iter().for_each(|&at| chosen[at] = commonest);
    }
    chosen
}

/// Whether the first of two sorted labels is the positive class, given their counts. Of two numbers it is the greater.
pub(super) fn is_first_positive(labels: [&str; 2], counts: [usize; 2]) -> bool {
    let affirms =
        |label: &str| folded(label).is_some_and(|word| ["yes", "true", "positive"].contains(&&*word));
    match labels.map(affirms) {
        _ if labels.iter().all(|label| parse_number(label).is_some()) => false,
        [first, second] if first != second => first,
        _ => counts[0] < counts[1],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_known_by_a_whole_word_of_the_name() {
        for name in ["id", "ID", "user_id", "itemId", "UserID", "Store ID", "id_card", "userid", "a.id"] {
            assert!(is_id_name(name), "{name}");
        }
        for name in ["", "paid", "PAID", "mid_price", "valid", "Humid", "idle", "width", "COVID"] {
            assert!(!is_id_name(name), "{name}");
        }
    }

    #[test]
    fn only_words_lose_their_case_and_full_stop() {
        let texts = [
            ("PARIS", 1),
            ("Paris", 3),
            ("paris.", 1),
            ("AA", 1),
            ("Aa", 1),
            ("NO", 1),
            ("no", 1),
            ("Ab12c", 1),
            ("AB12C", 1),
        ];
        assert_eq!(representatives(&texts, true), [1, 1, 1, 3, 4, 5, 5, 7, 8]);
        assert_eq!(representatives(&texts, false), Vec::from_iter(0..9));
    }
}
