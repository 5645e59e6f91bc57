//! How options and numbers are spelt, in commands, experiment files and results alike.

/// Defines an enum whose variants are parsed from, and shown as, fixed words.
macro_rules! word_enum {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident as $kind:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        $visibility enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+
        }

        impl std::str::FromStr for $name {
            type Err = $crate::error::Error;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::error::unknown($kind, word, &[$($word),+])),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(match self {
                    $(Self::$variant => $word,)+
                })
            }
        }
    };
}

pub(crate) use word_enum;

/// The shortest text that parses back to `value`.
pub(crate) fn number_text(value: f64) -> String {
    Shortest(value).to_string()
}

/// Shows a number as [`number_text`] does, without allocating.
pub(crate) struct Shortest<F>(pub F);

impl<F: ryu::Float> std::fmt::Display for Shortest<F> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(shortest(&mut ryu::Buffer::new(), self.0))
    }
}

pub(crate) fn shortest(buffer: &mut ryu::Buffer, value: impl ryu::Float) -> &str {
    let text = buffer.format(value);
    text.strip_suffix(".0").unwrap_or(text)
}

/// A decimal number. `nan` and `inf` parse too, so that callers can name them in an error.
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    match text.strip_prefix('\u{2212}') {
        Some(magnitude) => fast_float2::parse::<f64, _>(magnitude).ok().map(|value| -value),
        None => fast_float2::parse(text).ok(),
    }
}

/// Rounds `value` to `digits` significant digits.
pub(crate) fn to_digits(value: f64, digits: usize) -> f64 {
    parse_number(&format!("{value:.*e}", digits - 1)).unwrap_or(value)
}

/// An integer of up to 15 digits and these powers of ten are exact in f64, so their quotient is correctly rounded.
const POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

pub(crate) const WINDOW: usize = 16;

/// Parses the last `length` bytes of `window` (digits, with an optional minus sign and point) into a dividend and a
/// divisor. All digits are converted at once, so no branch depends on their count.
/// Without this and [`leading_number`], reading a numeric CSV file takes about a quarter longer.
#[inline]
pub(crate) fn short_number(window: &[u8; WINDOW], length: usize) -> Option<(f64, f64)> {
    const EACH: u128 = u128::MAX / 255;
    let is_negative = *window.get(WINDOW.checked_sub(length)?)? == b'-';
    let length = Some(length - usize::from(is_negative)).filter(|own| (1..WINDOW).contains(own))?;
    let mut digits =
        (u128::from_le_bytes(*window) ^ (EACH * u128::from(b'0'))) & (u128::MAX << (8 * (WINDOW - length)));
    let (others, mut decimals) = ((digits.wrapping_add(EACH * 0x76) | digits) & (EACH * 0x80), 0);
    if others != 0 {
        let point = others.trailing_zeros() as usize / 8;
        if !others.is_power_of_two() || window[point] != b'.' || length == 1 {
            return None;
        }
        let (before, after) = ((others >> 7) - 1, !((others << 1).wrapping_sub(1)));
        (digits, decimals) = ((digits & before) << 8 | (digits & after), WINDOW - 1 - point);
    }
    let eight = |digits: u64| {
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        fours.wrapping_mul(10_000 << 32 | 1) >> 32
    };
    let whole = eight(digits as u64) * 100_000_000 + eight((digits >> 64) as u64);
    Some((whole as i64 as f64, f64::from_bits(POWERS[decimals].to_bits() | u64::from(is_negative) << 63)))
}

/// Parses the number at the start of `bytes`, and returns it with its length. Short decimals take a fast path.
/// Without this and [`short_number`], reading a numeric CSV file takes about a quarter longer.
#[inline]
pub(crate) fn leading_number(bytes: &[u8]) -> Option<(f64, usize)> {
    let first = usize::from(bytes.first() == Some(&b'-'));
    let (mut at, mut digits, mut point) = (first, 0_u64, None);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'0'..=b'9' => digits = digits.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')),
            b'.' if point.is_none() => point = Some(at),
            _ => break,
        }
        at += 1;
    }
    let count = at - first - usize::from(point.is_some());
    if !(1..POWERS.len()).contains(&count) || matches!(bytes.get(at), Some(b'e' | b'E')) {
        return fast_float2::parse_partial(bytes).ok();
    }
    let value = digits as i64 as f64 / POWERS[point.map_or(0, |point| at - point - 1)];
    Some((f64::from_bits(value.to_bits() | (first as u64) << 63), at))
}

/// `0.4 KiB`, `12.5 MiB`.
pub(crate) fn size_text(bytes: u64) -> String {
    let (shift, unit) = if bytes < 1 << 20 { (10, "KiB") } else { (20, "MiB") };
    format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift))
}

/// `0.4 s`, `3.5 minutes`, `12 days`.
pub(crate) fn time_text(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= 2.0 * length).unwrap_or((1.0, "s"));
    format!(
        "{} {unit}",
        number_text(to_digits((seconds / length).max(0.1), if seconds < 1.0 { 1 } else { 2 }))
    )
}

/// Replaces `old` with `new` wherever `old` is a whole word.
pub(crate) fn replace_word(text: &str, old: &str, new: &str) -> String {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let respell = |piece: &str| match piece.strip_prefix(old) {
        Some(end) if !end.starts_with(is_letter) => format!("{new}{end}"),
        _ => piece.into(),
    };
    text.split_inclusive(|letter| !is_letter(letter)).map(respell).collect()
}

/// `1 row`, `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_window_reads_what_the_full_parser_does(before in "[-0-9.,é]{16}", cell in "-?[0-9]{0,9}[.]?[0-9]{0,9}[-./:eé ]?") {
            let text = before + &cell;
            let found = short_number(text.as_bytes().last_chunk().unwrap(), cell.len());
            let is_short = cell.trim_start_matches('-').len() < WINDOW;
            prop_assert_eq!(found.map(|(digits, power)| (digits / power).to_bits()), parse_number(&cell).filter(|_| is_short).map(f64::to_bits));
        }

        #[test]
        fn the_short_cut_reads_what_the_full_parser_does(text in "[-+]?[0-9]{0,12}[.]?[0-9]{0,12}(e-?[0-9]|[.e x])?") {
            let bits = |found: Option<(f64, usize)>| found.map(|(value, length)| (value.to_bits(), length));
            prop_assert_eq!(bits(leading_number(text.as_bytes())), bits(fast_float2::parse_partial(&text).ok()));
        }
    }
}
