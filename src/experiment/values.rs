//! The values that one parameter sweeps: numbers, words, and linear or logarithmic ranges.

use crate::error::{Result, excerpt, filled, refuse};
use crate::learner::{Name, Value};
use crate::words::{number_text, parse_number, to_digits};

/// The values of a parameter, made from a number or a word, a list of them, or text as on the command line:
/// `"0.1,0.5"`, `"lin:0.05:1.95:32"`, `"log:1e-4:0.1:32"`, `"max-loss"`.
#[derive(Debug, Clone, PartialEq)]
pub struct Values(String);

/// Each type gives one value, and its slices, arrays and vectors give lists.
macro_rules! values_from {
    ($($type:ty: $text:expr;)+) => {$(
        impl From<$type> for Values {
            fn from(value: $type) -> Self {
                [value].into()
            }
        }

        impl From<&[$type]> for Values {
            fn from(values: &[$type]) -> Self {
                Self(Vec::from_iter(values.iter().cloned().map($text)).join(","))
            }
        }

        impl<const N: usize> From<[$type; N]> for Values {
            fn from(values: [$type; N]) -> Self {
                values[..].into()
            }
        }

        impl From<Vec<$type>> for Values {
            fn from(values: Vec<$type>) -> Self {
                values[..].into()
            }
        }
    )+};
}

values_from! {
    f64: number_text;
    i32: |value| value.to_string();
    usize: |value| value.to_string();
    &str: String::from;
    String: String::from;
}

impl Values {
    pub(super) fn text(&self) -> &str {
        &self.0
    }

    fn items(&self) -> impl Iterator<Item = &str> {
        self.0.split(',').map(str::trim)
    }

    /// The number of values, counted without expanding the ranges.
    pub(super) fn count(&self) -> Result<f64> {
        self.items().map(|item| Ok(Spacing::parse(item)?.map_or(1.0, |range| range.count as f64))).sum()
    }

    /// An error message suggests the parameter's word values only if `takes_words` is true.
    pub(super) fn expand(&self, name: &Name, takes_words: bool) -> Result<Vec<Value<'static>>> {
        let (mut values, is_whole) = (Vec::new(), name.range().is_whole);
        let offered = name.range().offering(takes_words);
        let check = |number| offered.check(name.as_str(), number);
        for item in self.items() {
            let Some(range) = Spacing::parse(item)? else {
                values.push(
                    parse_number(item).filter(|_| !takes_words).map_or_else(|| name.parse(item), check)?,
                );
                continue;
            };
            check(range.from).and(check(range.to))?;
            let mut points = filled(Value::Number(0.0), range.count, "the grid")?;
            for (index, point) in points.iter_mut().enumerate() {
                let exact = range.point(index);
                *point = check(if is_whole { exact.round() } else { exact })?;
            }
            if is_whole {
                points.dedup();
            }
            values.append(&mut points);
        }
        Ok(values)
    }
}

struct Spacing {
    logarithmic: bool,
    from: f64,
    to: f64,
    count: usize,
}

impl Spacing {
    /// `None` if the item is not a range.
    fn parse(item: &str) -> Result<Option<Self>> {
        let parts: Vec<_> = item.split(':').map(str::trim).collect();
        let shown = excerpt(item);
        let finite = |text| parse_number(text).filter(|x| x.is_finite());
        let range = match parts[..] {
            [_] => return Ok(None),
            [kind @ ("lin" | "log"), from, to, count] => (finite(from)
                .zip(finite(to))
                .zip(count.parse().ok()))
            .map(|((from, to), count)| Self { logarithmic: kind == "log", from, to, count }),
            _ => None,
        };
        let Some(range) = range else {
            refuse!(
                "`{shown}` is not a range; write lin:FROM:TO:COUNT or log:FROM:TO:COUNT, with a whole COUNT"
            );
        };
        if range.logarithmic && range.from.min(range.to) <= 0.0 {
            refuse!(
                "`{shown}` is logarithmic, so both ends must be above 0; list 0 apart, as in 0,log:1e-4:1:5"
            );
        }
        if range.count < 2 - usize::from(range.from == range.to) {
            refuse!("`{shown}` cannot include both ends; make COUNT at least 2");
        }
        Ok(Some(range))
    }

    /// Inner points are rounded to 12 digits, so that 0.3 is not shown as 0.30000000000000004.
    fn point(&self, index: usize) -> f64 {
        let share = match index {
            0 => return self.from,
            _ if index + 1 == self.count => return self.to,
            _ => index as f64 / (self.count - 1) as f64,
        };
        let between = |from: f64, to: f64| from * (1.0 - share) + to * share;
        let exact = if self.logarithmic {
            libm::exp(between(libm::log(self.from), libm::log(self.to)))
        } else {
            between(self.from, self.to)
        };
        to_digits(exact, 12)
    }
}
