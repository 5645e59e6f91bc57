//! Finds the columns that identify rows rather than describe them. A learner could read the label from them.

use super::Header;
use super::feature::{Feature, Kind};
use crate::data::rules::{LEAST_ROWS, are_consecutive, are_dates};
use crate::data::{DataOptions, Remarks};

/// Why a column is left out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    Dates,
    Consecutive,
    NoRepeats,
}

impl Reason {
    pub fn record(self, header: &Header, column: usize, options: &DataOptions, remarks: &mut Remarks) {
        let (cause, way_out) = match self {
            Self::Dates if options.is_live => ("dates or times", "--categorical keeps it"),
            Self::Dates => ("dates or times", "--time orders the rows by it"),
            Self::Consecutive => ("consecutive whole numbers", "--numeric keeps it"),
            Self::NoRepeats => ("no value twice", "--text counts its words, and --categorical keeps it"),
        };
        let name = header.describe(column);
        remarks.notes.push(format!("{name} holds {cause}, and is left out; {way_out}"));
        remarks.ignored.push(header.option_name(column));
        if self == Self::Consecutive {
            remarks.counter.get_or_insert(name);
        }
    }
}

/// The columns whose cells have so far been distinct whole numbers, each by its slot and with those numbers.
#[derive(Default)]
pub(super) struct Counters(Vec<(usize, Vec<f64>)>);

impl Counters {
    pub fn new(slots: impl Iterator<Item = usize>) -> Self {
        Self(slots.map(|slot| (slot, Vec::new())).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes a row's numbers, even if the row is then dropped.
    #[inline]
    pub fn take(&mut self, numbers: &[f64]) {
        /// No table has this many rows.
        const WIDEST: f64 = 1e10;
        self.0.retain_mut(|(slot, seen)| {
            seen.push(numbers[*slot]);
            // Looking for repeats at these lengths rules out most columns early, at little cost.
            let has_repeats = [8, 64, 4096, 1 << 17].contains(&seen.len()) && {
                seen.sort_unstable_by(f64::total_cmp);
                seen.windows(2).any(|pair| pair[0] == pair[1])
            };
            numbers[*slot].fract() == 0.0 && (numbers[*slot] - seen[0]).abs() < WIDEST && !has_repeats
        });
    }
}

/// Why a column of text does not describe its rows, if it seems not to.
pub(super) fn text_reason(feature: &Feature) -> Option<Reason> {
    let texts = (feature.kind == Kind::Levels && feature.is_open).then(|| feature.spellings.list())?;
    let never_repeats = texts.len() >= LEAST_ROWS && texts.iter().all(|&(_, count)| count == 1);
    are_dates(&texts).then_some(Reason::Dates).or(never_repeats.then_some(Reason::NoRepeats))
}

/// For each feature column, the reason to leave it out, if there is one. Hashed text may repeat in later rows.
pub(super) fn screen(features: &[Feature], counters: Counters, hashes: bool) -> Vec<Option<Reason>> {
    let of_text =
        |feature: &Feature| text_reason(feature).filter(|&reason| !hashes || reason == Reason::Dates);
    let mut reasons = Vec::from_iter(features.iter().map(of_text));
    for (slot, numbers) in counters.0 {
        reasons[slot] = reasons[slot]
            .or((!features[slot].is_text() && are_consecutive(numbers)).then_some(Reason::Consecutive));
    }
    // With no other feature, such a column is what the user means to learn from.
    if reasons.iter().all(Option::is_some) {
        reasons.iter_mut().for_each(|reason| *reason = reason.filter(|&reason| reason == Reason::Dates));
    }
    reasons
}
