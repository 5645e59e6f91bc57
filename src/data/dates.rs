//! Recognises dates and times in text, and puts them in order.

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// How to read a date such as `1/6/2025`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Convention {
    DayFirst,
    MonthFirst,
}

impl Convention {
    pub const ALL: [Self; 2] = [Self::DayFirst, Self::MonthFirst];
}

pub(super) fn is_date(text: &str) -> bool {
    Convention::ALL.into_iter().any(|convention| seconds(text, convention).is_some())
}

/// A date, a time of day or both, as seconds from a fixed moment.
pub(super) fn seconds(text: &str, convention: Convention) -> Option<f64> {
    let Some(colon) = text.find(':') else { return Some(86_400.0 * f64::from(days(text, convention)?)) };
    let (date, clock) =
        text.split_at(text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
    let date = date.trim_end_matches(['T', ' ', ',']);
    let days = if date.is_empty() { 0 } else { days(date, convention)? };
    Some(86_400.0 * f64::from(days) + time_of_day(clock)?)
}

/// A number with a count of digits in `lengths`.
fn digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<u32> {
    (lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| text.parse().ok())?
}

/// The position from 1 of a name that may be cut to three letters or more.
fn named(word: &str, names: &[&str]) -> Option<u32> {
    let starts = |name: &&str| {
        word.len() >= 3 && name.get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word))
    };
    names.iter().position(starts).map(|at| at as u32 + 1)
}

fn days(text: &str, convention: Convention) -> Option<u32> {
    let parts = text
        .split(['-', '/', '.', ' ', ','])
        .filter(|part| !part.is_empty() && named(part, &WEEKDAYS).is_none());
    let (full_year, small, month_name) =
        (|part| digits(part, 4..=4), |part| digits(part, 1..=2), |part| named(part, &MONTHS));
    let year = |part| {
        full_year(part).or_else(|| digits(part, 2..=2).map(|own| own + if own < 69 { 2000 } else { 1900 }))
    };
    let recent = |part| full_year(part).filter(|year| (1900..2100).contains(year));
    let (year, month, day) = match Vec::from_iter(parts.take(4))[..] {
        _ if let Some((year, quarter)) = text.split_once('Q') => {
            (recent(year.trim_end_matches(['-', ' ']))?, 3 * digits(quarter, 1..=1)?, 1)
        }
        [month, own] if let Some(month) = month_name(month) => (year(own)?, month, 1),
        [own, month] if text.contains(['-', '/']) => (recent(own)?, digits(month, 2..=2)?, 1),
        [own, month, day] if let Some(own) = full_year(own) => {
            (own, small(month).or(month_name(month))?, small(day)?)
        }
        [day, month, own] if let Some(month) = month_name(month) => (year(own)?, month, small(day)?),
        [month, day, own] if let Some(month) = month_name(month) => (year(own)?, month, small(day)?),
        // A short form such as 1.2.10 is more often a version than a date.
        [first, second, own] if !text.contains(' ') && (text.contains('/') || text.len() >= 8) => {
            let is_day_first = convention == Convention::DayFirst || text.contains('.');
            let [day, month] = if is_day_first { [first, second] } else { [second, first] };
            (year(own)?, small(month)?, small(day)?)
        }
        _ => return None,
    };
    if !((1000..3000).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day)) {
        return None;
    }
    // Counting years from March puts the leap day last.
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    Some(365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day)
}

/// `14:05`, `2:05:30.25 PM` or `14:05:30+02:00`, as seconds from midnight in UTC.
fn time_of_day(text: &str) -> Option<f64> {
    let (clock, rest) = text.split_at(
        text.find(|letter: char| !letter.is_ascii_digit() && !":.".contains(letter)).unwrap_or(text.len()),
    );
    let mut parts = clock.splitn(3, ':');
    let (hours, minutes) = (digits(parts.next()?, 1..=2)?, digits(parts.next()?, 2..=2)?);
    let seconds: f64 = parts.next().map_or(Some(0.0), |part| part.parse().ok())?;
    let rest = rest.trim().to_ascii_uppercase();
    let (hours, zone) = match rest.split_at_checked(2) {
        Some(("AM", zone)) => (hours % 12, zone),
        Some(("PM", zone)) => (hours % 12 + 12, zone),
        _ => (hours, &*rest),
    };
    let ahead = match zone.trim_start_matches(|letter: char| letter.is_ascii_alphabetic() || letter == ' ') {
        "" if zone.len() <= 5 => 0.0,
        offset => {
            let (sign, size) = offset.split_at_checked(1).filter(|(sign, _)| ["+", "-"].contains(sign))?;
            let size = digits(&format!("{:0<4}", size.replace(':', "")), 4..=4)?;
            f64::from(size / 100 * 60 + size % 100) * if sign == "+" { 1.0 } else { -1.0 }
        }
    };
    (hours <= 24 && minutes < 60 && seconds < 61.0)
        .then(|| 60.0 * (f64::from(60 * hours + minutes) - ahead) + seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_moment_gives_the_same_seconds() {
        let midnight = seconds("2024-03-01", Convention::DayFirst).unwrap();
        let same = "2024/3/1|01.03.2024|1/3/2024|01-03-24|1 March 2024|Mar 1, 2024|Fri, 01-Mar-24|2024-03|March 2024|2024Q1|\
                    2024-03-01T00:00:00.000Z|2024-03-01 02:30+02:30|2024-02-29 19:00:00 -0500|1/3/2024 12:00 AM|2024-03-01 00:00:00 UTC";
        same.split('|')
            .for_each(|text| assert_eq!(seconds(text, Convention::DayFirst), Some(midnight), "{text}"));
        assert_eq!(seconds("3/1/2024 1:00:01 PM", Convention::MonthFirst), Some(midnight + 46_801.0));
        assert_eq!(seconds("2024-02-28", Convention::DayFirst), Some(midnight - 2.0 * 86_400.0));
    }

    #[test]
    fn codes_versions_ranges_and_words_are_no_dates() {
        for text in [
            "",
            "May",
            "monday",
            "2024",
            "2024.03",
            "10-19",
            "1.2.10",
            "10.0.0.1",
            "555-12-1234",
            "1:2",
            "a:b",
            "Q1",
            "12:30 lunch break",
            "é:00",
        ] {
            assert!(!is_date(text), "{text}");
        }
    }
}
